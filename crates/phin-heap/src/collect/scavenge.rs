//! The young collection: copies what is live in eden and the survivor space, depth first, so that objects land beside
//! those that refer to them.
//!
//! The stack holds slots within the heap whose targets may still have to be copied. A target is prefetched when its
//! slot is pushed. Old objects count as live, and an old `Reference` holds its referent strongly.

use std::ops::Range;

use super::references::{Collector, Discovered};
use super::{Backlog, Pass};
use crate::config::Layout;
use crate::memory::cards::{self, ObjectStarts};
use crate::object::{Object, Ref, Slot, Strength, Tracer};
use crate::roots::{RootVisitor, Scope, Survivors};

/// The bytes that stay young, by the age that they had before the pass.
pub(crate) type AgeTable = [usize; Object::MAX_AGE as usize + 1];

/// When objects are promoted.
#[derive(Clone, Copy)]
pub(crate) struct Tenuring {
    /// At this age, which is at most `Object::MAX_AGE`.
    pub age: u32,
    /// When the survivor space holds this many bytes.
    pub capacity: usize,
}

pub(crate) fn collect_young(pass: Pass<'_>, tenuring: Tenuring) -> AgeTable {
    let Pass { spaces, roots, layout, soft, pending, stressed } = pass;
    spaces.old.use_huge_pages();
    spaces.spare.use_huge_pages();
    let (old, to) = (spaces.old.occupied(), spaces.spare.top());
    let mut scavenger = Scavenger {
        condemned: Condemned::spanning(spaces.eden.span(), spaces.survivor.span()),
        stack: Vec::with_capacity(1024),
        backlog: Backlog::default(),
        young_top: to,
        young_end: to + tenuring.capacity,
        old_top: old.end,
        tenuring_age: tenuring.age,
        ages: AgeTable::default(),
        starts: &mut spaces.starts,
        layout: &layout,
        discovered: Discovered::new(layout.reference, soft),
    };

    *pending = scavenger.root(*pending);
    let mut update_root = |slot: Slot| {
        // Slots that need no change are left unwritten, so that their pages stay clean.
        if scavenger.condemned.contains(slot.get()) {
            slot.set(scavenger.root(slot.get()));
        }
    };
    roots.strong_roots(Scope::Young, &mut RootVisitor::new(&mut update_root, &mut |_| {}));
    scavenger.drain();
    scavenger.scan_dirty_cards(old.clone());
    scavenger.process_references(pending);

    let Scavenger { condemned, young_top, old_top, ages, .. } = scavenger;
    let forward = |reference| condemned.survivor(reference).unwrap_or(Ref::NULL);
    roots.sweep(&Survivors { forward: &forward, units: None });

    spaces.old.set_occupied(old.start..old_top);
    spaces.spare.set_occupied(to..young_top);
    spaces.eden.empty(stressed);
    spaces.survivor.empty(stressed);
    std::mem::swap(&mut spaces.survivor, &mut spaces.spare);
    ages
}

/// The references that this pass must forward.
#[derive(Clone, Copy)]
struct Condemned {
    first: u32,
    count: u32,
}

impl Condemned {
    fn spanning(eden: Range<usize>, survivor: Range<usize>) -> Condemned {
        let first = Ref::from_address(eden.start.min(survivor.start)).0;
        Condemned { first, count: Ref::from_address(eden.len() + survivor.len()).0 }
    }

    #[inline(always)]
    fn contains(self, reference: Ref) -> bool {
        reference.0.wrapping_sub(self.first) < self.count
    }

    #[inline(always)]
    fn survivor(self, reference: Ref) -> Option<Ref> {
        if self.contains(reference) { Object::from(reference).forwarded() } else { Some(reference) }
    }
}

struct Scavenger<'a> {
    condemned: Condemned,
    stack: Vec<Slot>,
    backlog: Backlog,
    young_top: usize,
    young_end: usize,
    old_top: usize,
    tenuring_age: u32,
    ages: AgeTable,
    starts: &'a mut ObjectStarts,
    layout: &'a Layout,
    discovered: Discovered<'a>,
}

impl Scavenger<'_> {
    fn root(&mut self, reference: Ref) -> Ref {
        if self.condemned.contains(reference) { self.evacuate(reference.into()) } else { reference }
    }

    #[inline(always)]
    fn evacuate(&mut self, object: Object) -> Ref {
        if let Some(copy) = object.forwarded() {
            return copy;
        }
        let (size, age) = (object.size(), object.age());
        let copy;
        if age < self.tenuring_age && self.young_top + size <= self.young_end {
            copy = object.copy_to(self.young_top, size);
            copy.grow_older();
            self.young_top += size;
            self.ages[age as usize] += size;
        } else {
            copy = object.copy_to(self.old_top, size);
            self.starts.record(self.old_top, size);
            self.old_top += size;
        }
        object.forward_to(copy);
        copy.scan(self.layout, self);
        copy.reference()
    }

    fn scan_dirty_cards(&mut self, mut old: Range<usize>) {
        let layout = self.layout;
        while let Some(run) = cards::take_dirty_run(old.clone()) {
            let mut object = self.starts.covering(run.start);
            old.start = run.end;
            while object.address() < run.end {
                object.scan(layout, &mut Clipped { scavenger: self, bounds: run.clone() });
                object = Object::at(object.address() + object.size());
            }
            self.drain();
        }
    }
}

impl Tracer for Scavenger<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        let target = slot.get();
        if self.condemned.contains(target) {
            Object::from(target).prefetch();
            self.stack.push(slot);
        }
    }

    #[inline(always)]
    fn slots(&mut self, addresses: Range<usize>) {
        let slice = self.backlog.first_slice(addresses);
        self.each_slot(slice);
    }

    #[inline(always)]
    fn discover(&mut self, reference: Object, strength: Strength) -> bool {
        self.set_aside(reference, strength)
    }
}

impl<'a> Collector<'a> for Scavenger<'a> {
    fn is_reached(&self, reference: Ref) -> bool {
        self.condemned.survivor(reference).is_some()
    }

    fn drain(&mut self) {
        loop {
            while let Some(slot) = self.stack.pop() {
                slot.set_and_remember(self.evacuate(slot.get().into()));
            }
            let Some(rest) = self.backlog.pop() else { return };
            self.slots(rest);
        }
    }

    fn discovered(&mut self) -> &mut Discovered<'a> {
        &mut self.discovered
    }
}

/// Passes on only the slots that lie on a run of dirty cards.
struct Clipped<'s, 'a> {
    scavenger: &'s mut Scavenger<'a>,
    bounds: Range<usize>,
}

impl Tracer for Clipped<'_, '_> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        if self.bounds.contains(&slot.address()) {
            self.scavenger.slot(slot);
        }
    }

    #[inline(always)]
    fn slots(&mut self, addresses: Range<usize>) {
        self.scavenger.each_slot(addresses.start.max(self.bounds.start)..addresses.end.min(self.bounds.end));
    }
}
