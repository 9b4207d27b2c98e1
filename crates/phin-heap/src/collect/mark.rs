//! The first half of a full collection: finds the live objects and metadata units.
//!
//! An object's first word is marked when it is pushed, without touching it. It then waits in a short queue while it is
//! prefetched, and its other words are marked when it is scanned.

use std::ops::Range;

use super::references::{Collector, Discovered};
use super::{Backlog, Pass};
use crate::config::Layout;
use crate::memory::LiveMap;
use crate::object::{Object, Ref, Slot, Strength, Tracer};
use crate::roots::{RootVisitor, Roots, Scope, UnitSet};

const PREFETCH_DEPTH: usize = 8;

pub(super) struct Marked {
    /// Every root with the value that it had. Updating from these spares the VM a second walk of its stacks, and makes
    /// it harmless to visit a slot twice.
    pub roots: Vec<(Slot, Ref)>,
    pub units: UnitSet,
}

pub(super) fn mark(pass: &mut Pass<'_>) -> Marked {
    let mut marker = Marker {
        live: &mut pass.spaces.live,
        stack: Vec::with_capacity(1024),
        backlog: Backlog::default(),
        marked: Marked { roots: Vec::new(), units: UnitSet::default() },
        untraced_units: Vec::new(),
        vm: pass.roots,
        layout: &pass.layout,
        discovered: Discovered::new(pass.layout.reference, pass.soft),
    };
    marker.reach(*pass.pending);
    marker.add_roots(|vm, visitor| vm.strong_roots(Scope::Full, visitor));
    marker.drain();
    marker.process_references(pass.pending);
    marker.marked
}

struct Marker<'a> {
    live: &'a mut LiveMap,
    stack: Vec<Ref>,
    backlog: Backlog,
    marked: Marked,
    untraced_units: Vec<u32>,
    vm: &'a mut dyn Roots,
    layout: &'a Layout,
    discovered: Discovered<'a>,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, reference: Ref) {
        if !reference.is_null() && self.live.mark(reference) {
            self.stack.push(reference);
        }
    }

    fn add_roots(&mut self, list: impl FnOnce(&mut dyn Roots, &mut RootVisitor<'_>)) {
        let (known, mut units) = (self.marked.roots.len(), Vec::new());
        let mut record = |slot: Slot| self.marked.roots.push((slot, slot.get()));
        list(self.vm, &mut RootVisitor::new(&mut record, &mut |unit| units.push(unit)));
        for index in known..self.marked.roots.len() {
            self.reach(self.marked.roots[index].1);
        }
        units.into_iter().for_each(|unit| self.unit(unit));
    }

    fn drain_stack(&mut self) {
        let mut queue = [Ref::NULL; PREFETCH_DEPTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCH_DEPTH
                && let Some(reference) = self.stack.pop()
            {
                Object::from(reference).prefetch();
                queue[tail % PREFETCH_DEPTH] = reference;
                tail += 1;
            }
            if head == tail {
                return;
            }
            let object = Object::from(queue[head % PREFETCH_DEPTH]);
            head += 1;
            self.live.mark_extent(object.reference(), object.size());
            object.scan(self.layout, self);
        }
    }
}

impl Tracer for Marker<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        self.reach(slot.get());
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

    #[inline(always)]
    fn unit(&mut self, unit: u32) {
        if self.marked.units.insert(unit) {
            self.untraced_units.push(unit);
        }
    }
}

impl<'a> Collector<'a> for Marker<'a> {
    fn is_reached(&self, reference: Ref) -> bool {
        reference.is_null() || self.live.is_marked(reference)
    }

    fn drain(&mut self) {
        loop {
            self.drain_stack();
            if let Some(rest) = self.backlog.pop() {
                self.slots(rest);
            } else if let Some(unit) = self.untraced_units.pop() {
                self.add_roots(|vm, visitor| vm.trace_unit(unit, visitor));
            } else {
                return;
            }
        }
    }

    fn discovered(&mut self) -> &mut Discovered<'a> {
        &mut self.discovered
    }
}
