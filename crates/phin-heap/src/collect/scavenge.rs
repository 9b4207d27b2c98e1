//! The young collection: copies what is live in eden and the survivor space, depth first, so that objects land beside
//! those that refer to them.
//!
//! The backlog holds slots within the heap whose targets may still have to be copied. A target is prefetched when its
//! slot is pushed. The worker that forwards an object copies and scans it; the others need only its new address. Old
//! objects count as live, and an old `Reference` holds its referent strongly.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Pass;
use super::destination::{Buffer, Destination, Refusal};
use super::worker::{Collector, Worker};
use crate::memory::cards::{self, CARD_SIZE, ObjectStarts};
use crate::object::{Object, Ref, Slot, Tracer};
use crate::roots::{RootVisitor, Scope, Survivors};

/// Workers search the old space for dirty cards this many bytes at a time.
const STRIPE: usize = 512 * CARD_SIZE;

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
    let Pass { spaces, roots, crew, layout, soft, pending, stressed } = pass;
    spaces.old.use_huge_pages();
    spaces.spare.use_huge_pages();
    let (old, to) = (spaces.old.occupied(), spaces.spare.top());
    let condemned = Condemned::spanning(spaces.eden.span(), spaces.survivor.span());
    let survivor_space = Destination::new(to..to + tenuring.capacity, None);
    let old_space = Destination::new(old.end..spaces.old.span().end, Some(&spaces.starts));
    let stripes = Stripes { next: old.start.into(), end: old.end / CARD_SIZE * CARD_SIZE };
    let scavenger = Scavenger {
        condemned,
        young: survivor_space.buffer(),
        old: old_space.buffer(),
        tenuring_age: tenuring.age,
        ages: AgeTable::default(),
        starts: &spaces.starts,
        stripes: &stripes,
        stripe: 0..0,
    };
    let mut worker = Worker::new(scavenger, layout, *soft);

    // Objects being promoted share the last card, so it is never cleaned.
    if stripes.end < old.end && cards::is_dirty(stripes.end) {
        worker.scan_cards(stripes.end..old.end);
    }
    if condemned.contains(*pending) {
        *pending = worker.evacuate_root(*pending);
    }
    let mut update_root = |slot: Slot| {
        // Slots that need no change are left unwritten, so that their pages stay clean.
        if condemned.contains(slot.get()) {
            slot.set(worker.evacuate_root(slot.get()));
        }
    };
    roots.strong_roots(Scope::Young, &mut RootVisitor::new(&mut update_root, &mut |_| {}));
    worker.drain(crew);
    *soft = worker.process_references(pending, |worker| worker.drain(crew));
    let ages = worker.collector.retire();

    let forward = |reference| condemned.survivor(reference).unwrap_or(Ref::NULL);
    roots.sweep(&Survivors { forward: &forward, reached: None });

    spaces.old.set_occupied(old.start..old_space.top());
    spaces.spare.set_occupied(to..survivor_space.top());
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
        if self.contains(reference) { Object::from(reference).header().forwarded() } else { Some(reference) }
    }
}

/// The whole cards of the old space that no worker has claimed yet.
struct Stripes {
    next: AtomicUsize,
    end: usize,
}

impl Stripes {
    fn claim(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(STRIPE, Relaxed);
        (start < self.end).then(|| start..self.end.min(start + STRIPE))
    }
}

struct Scavenger<'a> {
    condemned: Condemned,
    young: Buffer<'a>,
    old: Buffer<'a>,
    tenuring_age: u32,
    ages: AgeTable,
    starts: &'a ObjectStarts,
    stripes: &'a Stripes,
    /// What is left of the stripe that this worker has claimed.
    stripe: Range<usize>,
}

impl Scavenger<'_> {
    /// Forwards and copies an object. If it has a copy already, that is the error.
    #[inline(always)]
    fn copy(&mut self, object: Object, contended: bool) -> Result<Object, Ref> {
        let header = object.header();
        if let Some(copy) = header.forwarded() {
            return Err(copy);
        }
        let (size, age) = (object.size_by(header), header.age());
        let claim = move |address| object.forward(header, Object::at(address), contended);
        if age < self.tenuring_age {
            match self.young.place(size, claim) {
                Ok(address) => {
                    self.ages[age as usize] += size;
                    return Ok(object.copy_to(address, size, header.older()));
                }
                Err(Refusal::Copied(copy)) => return Err(copy),
                // Smaller objects might still fit, unless this one is small itself.
                Err(Refusal::Full) if size > CARD_SIZE => {}
                Err(Refusal::Full) => self.tenuring_age = 0,
            }
        }
        match self.old.place(size, claim) {
            Ok(address) => {
                self.starts.record(address, size);
                Ok(object.copy_to(address, size, header))
            }
            Err(Refusal::Copied(copy)) => Err(copy),
            Err(Refusal::Full) => unreachable!("the old space has room for every object"),
        }
    }

    fn retire(self) -> AgeTable {
        self.young.retire();
        self.old.retire();
        self.ages
    }
}

impl Worker<Scavenger<'_>> {
    #[inline(always)]
    fn evacuate(&mut self, reference: Ref) -> Ref {
        match self.collector.copy(reference.into(), self.contended) {
            Ok(copy) => {
                let layout = self.layout;
                copy.scan(&layout, self);
                copy.reference()
            }
            Err(copy) => copy,
        }
    }

    #[inline(never)]
    fn evacuate_root(&mut self, reference: Ref) -> Ref {
        self.evacuate(reference)
    }

    fn scan_cards(&mut self, run: Range<usize>) {
        let (layout, mut object) = (self.layout, self.collector.starts.covering(run.start));
        while object.address() < run.end {
            let size = object.gap_size().unwrap_or_else(|| {
                object.scan(&layout, &mut Clipped { tracer: self, bounds: run.clone() });
                object.size()
            });
            object = Object::at(object.address() + size);
        }
    }
}

impl Collector for Scavenger<'_> {
    type Item = Slot;

    #[inline(always)]
    fn item_for(&self, slot: Slot) -> Option<Slot> {
        let target = slot.get();
        self.condemned.contains(target).then(|| {
            Object::from(target).prefetch();
            slot
        })
    }

    #[inline(always)]
    fn process(worker: &mut Worker<Self>, limit: usize) -> usize {
        for taken in 0..limit {
            let Some(slot) = worker.backlog.items.pop() else { return taken };
            slot.set_and_remember(worker.evacuate(slot.get()));
        }
        limit
    }

    fn is_reached(&self, reference: Ref) -> bool {
        self.condemned.survivor(reference).is_some()
    }

    #[inline(never)]
    fn find_work(worker: &mut Worker<Self>) -> bool {
        let Scavenger { stripe, stripes, .. } = &mut worker.collector;
        loop {
            if let Some(run) = cards::take_dirty_run(stripe) {
                worker.scan_cards(run);
                return true;
            }
            let Some(next) = stripes.claim() else { return false };
            *stripe = next;
        }
    }

    fn has_unclaimed_work(&self) -> bool {
        self.stripes.next.load(Relaxed) < self.stripes.end
    }

    fn fork(&self) -> Self {
        Scavenger { young: self.young.fork(), old: self.old.fork(), ages: AgeTable::default(), stripe: 0..0, ..*self }
    }

    fn absorb(&mut self, fork: Self) {
        self.ages.iter_mut().zip(fork.retire()).for_each(|(bytes, more)| *bytes += more);
    }
}

/// Passes on only the slots that lie on a run of dirty cards.
struct Clipped<'a, T> {
    tracer: &'a mut T,
    bounds: Range<usize>,
}

impl<T: Tracer> Tracer for Clipped<'_, T> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        if self.bounds.contains(&slot.address()) {
            self.tracer.slot(slot);
        }
    }

    #[inline(always)]
    fn slots(&mut self, addresses: Range<usize>) {
        self.tracer.each_slot(addresses.start.max(self.bounds.start)..addresses.end.min(self.bounds.end));
    }
}
