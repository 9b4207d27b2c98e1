//! Soft, weak, final and phantom references, for both collectors.
//!
//! Tracing sets aside each active `Reference` whose referent it has not reached yet. Once it is done, those whose
//! referents stayed unreached are notified, in order of strength. An object is scanned once in a pass, so the lists can
//! live outside the heap and `discovered` is only ever the link of the pending list.

use super::worker::{Collector, Worker};
use crate::object::{Object, Ref, Strength, Tracer};

/// Decides which softly reachable objects to keep.
#[derive(Clone, Copy)]
pub(crate) struct SoftPolicy {
    /// A reference last used before this time gives up its referent.
    used_since: i64,
    /// Whether the pass kept a referent only because it was used lately.
    pub kept_any: bool,
}

impl SoftPolicy {
    pub fn keeping_since(used_since: i64) -> SoftPolicy {
        SoftPolicy { used_since, kept_any: false }
    }
}

/// The references that one worker has set aside.
pub(super) struct Discovered {
    soft: SoftPolicy,
    /// Indexed by `Strength`.
    lists: [Vec<Ref>; 4],
    /// As in HotSpot, references reached only through objects awaiting finalisation are strong for this pass.
    closed: bool,
}

impl Discovered {
    pub fn new(soft: SoftPolicy) -> Discovered {
        Discovered { soft, lists: Default::default(), closed: false }
    }

    pub fn fork(&self) -> Discovered {
        Discovered { lists: Default::default(), ..*self }
    }

    pub fn absorb(&mut self, fork: Discovered) {
        self.soft.kept_any |= fork.soft.kept_any;
        self.lists.iter_mut().zip(fork.lists).for_each(|(list, more)| list.extend(more));
    }
}

impl<C: Collector> Worker<C> {
    /// Returns whether the referent's fate is left to `process_references`.
    #[inline(never)]
    pub fn set_aside(&mut self, reference: Object, strength: Strength) -> bool {
        let (layout, discovered) = (self.layout.reference, &mut self.discovered);
        if self.collector.is_reached(reference.slot(layout.referent).get()) {
            return false;
        }
        let is_strong = match strength {
            _ if discovered.closed => true,
            Strength::Soft => {
                let is_recent = reference.read::<i64>(layout.timestamp as usize) >= discovered.soft.used_since;
                discovered.soft.kept_any |= is_recent;
                is_recent
            }
            // A final reference keeps its referent when notified, and is told from an active one by `next`.
            Strength::Final => !reference.slot(layout.next).get().is_null(),
            Strength::Weak | Strength::Phantom => false,
        };
        if !is_strong {
            discovered.lists[strength as usize].push(reference.reference());
        }
        !is_strong
    }

    /// Notifies references by putting them in front of the `pending` list. Call this once strong tracing is done.
    pub fn process_references(&mut self, pending: &mut Ref, mut drain: impl FnMut(&mut Self)) -> SoftPolicy {
        let layout = self.layout.reference;
        self.discovered.closed = true;
        for strength in [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom] {
            let list = std::mem::take(&mut self.discovered.lists[strength as usize]);
            for &reference in &list {
                let object = Object::from(reference);
                if self.collector.is_reached(object.slot(layout.referent).get()) {
                    continue;
                }
                if strength == Strength::Final {
                    object.slot(layout.next).set_and_remember(reference);
                } else {
                    object.slot(layout.referent).set(Ref::NULL);
                }
                object.slot(layout.discovered).set_and_remember(std::mem::replace(pending, reference));
            }
            // Only now may referents be resurrected, so that objects which die together are finalised together.
            for reference in list {
                self.slot(Object::from(reference).slot(layout.referent));
            }
            drain(self);
        }
        self.discovered.soft
    }
}
