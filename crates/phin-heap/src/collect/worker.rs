//! The tracing loop of both collectors, for any number of threads.
//!
//! The collecting thread's worker lasts for a whole pass and starts each drain alone. If the drain goes on for long, it
//! forks a worker for each helper, and absorbs what they found when all work is done. Only the collecting thread calls
//! the VM, between drains.

use std::ops::Range;
use std::sync::Mutex;

use super::crew::{Crew, lock};
use super::references::{Discovered, SoftPolicy};
use super::stealing::{Backlog, Exchange};
use crate::config::Layout;
use crate::object::{Object, Ref, Slot, Strength, Tracer};

/// The steps between two looks at the other workers.
const BATCH: usize = 128;
/// What scanning a slice of an array, or a run of cards, counts as.
const SCAN_STEPS: usize = 16;

/// What a young or a full pass does with the objects that it reaches. Each worker has its own.
pub(super) trait Collector: Sized + Send + Sync {
    type Item: Send + Sync;

    /// The work that a slot leads to, if any.
    fn item_for(&self, slot: Slot) -> Option<Self::Item>;

    /// Takes up to `limit` items from the backlog, scans their objects with `worker`, and returns how many it took.
    fn process(worker: &mut Worker<Self>, limit: usize) -> usize;

    /// Whether the object is known to survive. True for null.
    fn is_reached(&self, reference: Ref) -> bool;

    /// Looks for work outside the backlogs, and returns false if there is no more.
    fn find_work(_worker: &mut Worker<Self>) -> bool {
        false
    }

    /// Whether `find_work` may give a helper something.
    fn has_unclaimed_work(&self) -> bool {
        false
    }

    fn reach_unit(&mut self, _unit: u32) {}

    fn reach_stack(&mut self, _stack: u32) {}

    /// One for another worker, which has found nothing yet.
    fn fork(&self) -> Self;

    fn absorb(&mut self, fork: Self);
}

pub(super) struct Worker<C: Collector> {
    pub collector: C,
    pub backlog: Backlog<C::Item>,
    pub discovered: Discovered,
    /// Whether other workers may reach the same objects, so that claiming one takes an atomic instruction.
    pub contended: bool,
    pub layout: Layout,
}

impl<C: Collector> Worker<C> {
    pub fn new(collector: C, layout: Layout, soft: SoftPolicy) -> Self {
        Worker { collector, backlog: Backlog::new(), discovered: Discovered::new(soft), contended: false, layout }
    }

    /// Traces everything that is reachable from the slots given so far.
    pub fn drain(&mut self, crew: &mut Crew) {
        let mut steps = 0;
        while self.run_batch() {
            steps += BATCH;
            if (self.backlog.can_split() || self.collector.has_unclaimed_work()) && crew.is_worth_calling(steps, BATCH)
            {
                return self.drain_with(crew);
            }
        }
    }

    fn drain_with(&mut self, crew: &mut Crew) {
        self.contended = true;
        let (model, exchange, finished) = (self.fork(), Exchange::open(), Mutex::new(Vec::new()));
        let help = || {
            let mut worker = model.fork();
            exchange.join();
            worker.drain_through(&exchange);
            lock(&finished).push(worker);
        };
        crew.run(&help, || self.drain_through(&exchange));
        for worker in lock(&finished).drain(..) {
            self.collector.absorb(worker.collector);
            self.discovered.absorb(worker.discovered);
        }
        self.contended = false;
    }

    fn fork(&self) -> Self {
        Worker {
            collector: self.collector.fork(),
            backlog: Backlog::new(),
            discovered: self.discovered.fork(),
            ..*self
        }
    }

    fn drain_through(&mut self, exchange: &Exchange<C::Item>) {
        loop {
            while self.run_batch() {
                exchange.feed_from(&mut self.backlog);
            }
            let Some(stolen) = exchange.steal() else { return };
            self.backlog = stolen;
        }
    }

    /// Returns false if the work ran out.
    #[inline(never)]
    fn run_batch(&mut self) -> bool {
        let mut steps = 0;
        while steps < BATCH {
            if !self.backlog.items.is_empty() {
                steps += C::process(self, BATCH - steps);
                continue;
            }
            match self.backlog.slots.pop() {
                Some(rest) => self.slots(rest),
                None if C::find_work(self) => {}
                None => return false,
            }
            steps += SCAN_STEPS;
        }
        true
    }
}

impl<C: Collector> Tracer for Worker<C> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        if let Some(item) = self.collector.item_for(slot) {
            self.backlog.items.push(item);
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

    #[inline(always)]
    fn unit(&mut self, unit: u32) {
        self.collector.reach_unit(unit);
    }

    #[inline(always)]
    fn stack(&mut self, stack: u32) {
        self.collector.reach_stack(stack);
    }
}
