//! What the collector asks of the VM. The heap is locked during every call, so none may call a `Heap` method.
//!
//! # Metadata units
//! A unit is a set of classes that are unloaded together. Units are small, dense numbers, since they index a table.
//! Unit 0 is permanent: it is never traced, so its cells are ordinary strong roots.
//!
//! # Stacks
//! A `Kind::Stack` object owns frames that lie outside the heap. It names them by a small, dense key, or 0 for none.
//!
//! All calls come from the thread that called the heap.

use crate::object::{Ref, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Young,
    Full,
}

/// One `Heap::collect` may run several passes, each of which calls `strong_roots` once and `sweep` once. The verifier
/// and `Heap::walk` call `strong_roots` with `Scope::Full`, `trace_unit` and `trace_stack`, but not `sweep`.
pub trait Roots {
    /// Visits the strong roots. For `Scope::Young`, those are all the slots that might hold a young reference, the
    /// units' cells and the stacks included. For `Scope::Full`, the cells of units that can be unloaded are left to
    /// `trace_unit`, and stacks to `trace_stack`.
    fn strong_roots(&mut self, scope: Scope, visitor: &mut RootVisitor<'_>);

    /// Visits the cells of `unit`. A full pass calls this once, when it first reaches the unit's loader, or an instance
    /// or the mirror of one of its classes.
    fn trace_unit(&mut self, unit: u32, visitor: &mut RootVisitor<'_>);

    /// Visits the frames of `stack`. A full pass calls this once, when it reaches their owner.
    fn trace_stack(&mut self, stack: u32, visitor: &mut RootVisitor<'_>);

    /// Ends a pass: liveness is known, objects have moved and strong roots are up to date. The VM must put each weak
    /// slot through [`Survivors::forward`] exactly once, and may free the units and stacks that died.
    fn sweep(&mut self, survivors: &Survivors<'_>);
}

pub struct RootVisitor<'a> {
    on_slot: &'a mut dyn FnMut(Slot),
    on_unit: &'a mut dyn FnMut(u32),
}

impl<'a> RootVisitor<'a> {
    pub(crate) fn new(on_slot: &'a mut dyn FnMut(Slot), on_unit: &'a mut dyn FnMut(u32)) -> Self {
        RootVisitor { on_slot, on_unit }
    }

    /// Keeps the object in `slot` alive and updates the slot. It may hold null, be unaligned and be visited twice.
    ///
    /// # Safety
    /// `slot` lies outside the heap and holds null or a valid reference. It may be written **at any time until
    /// [`Roots::sweep`]**, so it must stay where it is until then: a temporary copy will not do.
    #[inline]
    pub unsafe fn visit(&mut self, slot: *mut u32) {
        let slot = Slot::at(slot as usize);
        if !slot.get().is_null() {
            (self.on_slot)(slot);
        }
    }

    /// Keeps a unit alive, for instance because one of its methods is running.
    pub fn keep_unit(&mut self, unit: u32) {
        (self.on_unit)(unit);
    }
}

/// Who survived a pass. Weak slots have phantom strength: an object that awaits finalisation is still alive.
pub struct Survivors<'a> {
    pub(crate) forward: &'a dyn Fn(Ref) -> Ref,
    /// Known only after a full pass.
    pub(crate) reached: Option<&'a Reached>,
}

impl Survivors<'_> {
    pub fn scope(&self) -> Scope {
        if self.reached.is_some() { Scope::Full } else { Scope::Young }
    }

    /// Where an object is now, or null if it died. A young pass leaves old objects as they are.
    ///
    /// # Safety
    /// `reference` is null or was valid when the pass began.
    #[inline]
    pub unsafe fn forward(&self, reference: Ref) -> Ref {
        (self.forward)(reference)
    }

    /// Always true after a young pass.
    pub fn is_unit_live(&self, unit: u32) -> bool {
        self.reached.is_none_or(|reached| reached.units.contains(unit))
    }

    /// Always true after a young pass.
    pub fn is_stack_live(&self, stack: u32) -> bool {
        self.reached.is_none_or(|reached| reached.stacks.contains(stack))
    }
}

/// What a full pass has reached outside the heap.
#[derive(Default)]
pub(crate) struct Reached {
    pub units: IdSet,
    pub stacks: IdSet,
}

/// A set of units or of stacks, which always holds 0.
#[derive(Default)]
pub(crate) struct IdSet {
    reached: Vec<bool>,
}

impl IdSet {
    #[inline]
    pub fn contains(&self, id: u32) -> bool {
        id == 0 || self.reached.get(id as usize) == Some(&true)
    }

    /// Returns whether `id` is new to the set.
    #[inline]
    pub fn insert(&mut self, id: u32) -> bool {
        if self.contains(id) {
            return false;
        }
        let index = id as usize;
        self.reached.resize(self.reached.len().max(index + 1), false);
        self.reached[index] = true;
        true
    }
}
