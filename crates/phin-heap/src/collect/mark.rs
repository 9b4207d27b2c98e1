//! The first half of a full collection: finds the live objects, metadata units and stacks.
//!
//! An unmarked object is pushed without touching it, and then waits in a short queue while it is prefetched. The worker
//! that marks it scans it. What an object keeps alive in the VM is traced between drains.

use super::Pass;
use super::crew::Crew;
use super::worker::{Collector, Worker};
use crate::memory::LiveMap;
use crate::object::{Object, Ref, Slot, Tracer};
use crate::roots::{IdSet, Reached, RootVisitor, Roots, Scope};

const PREFETCH_DEPTH: usize = 8;

pub(super) struct Marked {
    /// Every root with the value that it had. Updating from these spares the VM a second walk of its stacks, and makes
    /// it harmless to visit a slot twice.
    pub roots: Vec<(Slot, Ref)>,
    pub reached: Reached,
}

pub(super) fn mark(pass: &mut Pass<'_>) -> Marked {
    let mut worker = Worker::new(Marker::new(&pass.spaces.live), pass.layout, *pass.soft);
    let marked = Marked { roots: Vec::new(), reached: Reached::default() };
    let mut lead = Lead { vm: pass.roots, crew: pass.crew, marked };
    worker.backlog.items.extend(Some(*pass.pending).filter(|pending| !pending.is_null()));
    lead.add_roots(&mut worker, |vm, visitor| vm.strong_roots(Scope::Full, visitor));
    lead.drain(&mut worker);
    *pass.soft = worker.process_references(pass.pending, |worker| lead.drain(worker));
    lead.marked
}

/// The collecting thread's dealings with the VM.
struct Lead<'a> {
    vm: &'a mut dyn Roots,
    crew: &'a mut Crew,
    marked: Marked,
}

impl Lead<'_> {
    fn add_roots(&mut self, worker: &mut Worker<Marker<'_>>, list: impl FnOnce(&mut dyn Roots, &mut RootVisitor<'_>)) {
        let known = self.marked.roots.len();
        let mut record = |slot: Slot| self.marked.roots.push((slot, slot.get()));
        list(self.vm, &mut RootVisitor::new(&mut record, &mut |unit| worker.unit(unit)));
        self.marked.roots[known..].iter().for_each(|&(slot, _)| worker.slot(slot));
    }

    fn drain(&mut self, worker: &mut Worker<Marker<'_>>) {
        loop {
            while let Some(stack) = worker.collector.stacks.pop() {
                if self.marked.reached.stacks.insert(stack) {
                    self.add_roots(worker, |vm, visitor| vm.trace_stack(stack, visitor));
                }
            }
            while let Some(unit) = worker.collector.units.pop() {
                if self.marked.reached.units.insert(unit) {
                    self.add_roots(worker, |vm, visitor| vm.trace_unit(unit, visitor));
                }
            }
            if worker.backlog.items.is_empty() {
                return;
            }
            worker.drain(self.crew);
        }
    }
}

struct Marker<'a> {
    live: &'a LiveMap,
    /// The units that this worker has ever put in `units`.
    known_units: IdSet,
    /// Reached, and not yet traced.
    units: Vec<u32>,
    stacks: Vec<u32>,
}

impl<'a> Marker<'a> {
    fn new(live: &'a LiveMap) -> Self {
        Marker { live, known_units: IdSet::default(), units: Vec::new(), stacks: Vec::new() }
    }
}

impl Collector for Marker<'_> {
    type Item = Ref;

    #[inline(always)]
    fn item_for(&self, slot: Slot) -> Option<Ref> {
        Some(slot.get()).filter(|&target| !self.is_reached(target))
    }

    #[inline(always)]
    fn process(worker: &mut Worker<Self>, limit: usize) -> usize {
        let (live, layout, contended) = (worker.collector.live, worker.layout, worker.contended);
        let mut queue = [Ref::NULL; PREFETCH_DEPTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail < limit.min(head + PREFETCH_DEPTH)
                && let Some(reference) = worker.backlog.items.pop()
            {
                Object::from(reference).prefetch();
                queue[tail % PREFETCH_DEPTH] = reference;
                tail += 1;
            }
            if head == tail {
                return tail;
            }
            let object = Object::from(queue[head % PREFETCH_DEPTH]);
            head += 1;
            if live.mark(object.reference(), object.size(), contended) {
                object.scan(&layout, worker);
            }
        }
    }

    #[inline(always)]
    fn is_reached(&self, reference: Ref) -> bool {
        reference.is_null() || self.live.is_marked(reference)
    }

    #[inline(always)]
    fn reach_unit(&mut self, unit: u32) {
        if self.known_units.insert(unit) {
            self.units.push(unit);
        }
    }

    fn reach_stack(&mut self, stack: u32) {
        self.stacks.push(stack);
    }

    fn fork(&self) -> Self {
        Marker::new(self.live)
    }

    fn absorb(&mut self, fork: Self) {
        self.units.extend(fork.units);
        self.stacks.extend(fork.stacks);
    }
}
