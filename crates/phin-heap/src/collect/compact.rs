//! The full collection: marks, then slides all live objects, young ones last, to the bottom of the old space. Objects
//! keep their order, the nursery ends up empty, and so all cards end up clean.
//!
//! Workers take regions in order. Updating a region's references needs only the marks. Moving it must wait until the
//! earlier regions that lie where it is going have moved, and the earliest unfinished region never waits.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::Pass;
use super::crew::{Crew, wait_until};
use super::mark::mark;
use crate::config::Layout;
use crate::memory::cards::{self, CARD_SIZE};
use crate::memory::{LiveMap, Spaces};
use crate::object::{Object, Ref, Slot, Tracer};
use crate::roots::Survivors;

/// Small enough that a region is still in the cache from being updated when it is moved.
const REGION_SIZE: usize = 128 << 10;
/// Compacting this many bytes takes about as long as tracing one object.
const BYTES_PER_STEP: usize = 128;

pub(crate) fn collect_full(mut pass: Pass<'_>) {
    let marked = mark(&mut pass);
    let Pass { spaces, roots, crew, layout, pending, stressed, .. } = pass;
    let sources = spaces.occupied();
    let old = spaces.old.occupied();
    let bottom = if stressed { spaces.old.span().start.max(old.start - CARD_SIZE) } else { old.start };
    spaces.old.use_huge_pages();
    let top = compact(spaces, &layout, crew, bottom);

    let live = &spaces.live;
    let forward = |reference| if live.is_marked(reference) { live.destination(reference) } else { Ref::NULL };
    for (slot, target) in marked.roots {
        let moved = forward(target);
        if moved != target {
            slot.set(moved);
        }
    }
    *pending = forward(*pending);
    roots.sweep(&Survivors { forward: &forward, reached: Some(&marked.reached) });

    sources.iter().for_each(|source| spaces.live.clear(source));
    cards::clean(old.clone());
    spaces.old.set_occupied(bottom..top);
    if stressed {
        spaces.old.poison(top..old.end);
    }
    spaces.eden.empty(stressed);
    spaces.survivor.empty(stressed);
}

/// Updates and moves every marked object, and returns the new top of the old space.
fn compact(spaces: &mut Spaces, layout: &Layout, crew: &mut Crew, bottom: usize) -> usize {
    let mut top = bottom;
    for source in spaces.occupied() {
        top = with_popcnt(
            #[inline(always)]
            || spaces.live.plan(&source, top),
        );
    }
    let old = spaces.old.occupied();
    let settled_end = if bottom == old.start { spaces.live.find(old, false) } else { bottom };
    let regions = divide(spaces, top);
    let compactor = Compactor { spaces, layout, regions, next: 0.into(), first_moved: Ref::from_address(settled_end) };
    let work = || {
        with_popcnt(
            #[inline(always)]
            || compactor.work(),
        )
    };
    let steps = (top - bottom) / BYTES_PER_STEP;
    if crew.is_worth_calling(steps, steps) {
        crew.run(&work, work)
    } else {
        work()
    }
    top
}

/// Runs `work`, which must be inlined, with the instruction that counts bits if the processor has it.
#[inline(always)]
fn with_popcnt<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has the instruction.
        return unsafe { run(work) };
    }
    work()
}

struct Region {
    /// Starts with a live object, and cuts through none.
    source: Range<usize>,
    destination: Range<usize>,
    has_moved: AtomicBool,
}

/// Gives the regions in the order of their destinations, which end at `top`. Those of the old space come first.
fn divide(spaces: &Spaces, top: usize) -> Vec<Region> {
    let (live, mut regions) = (&spaces.live, Vec::<Region>::new());
    for Range { mut start, end } in spaces.occupied() {
        let is_old = !Ref::from_address(start).is_young();
        for limit in (start..end).step_by(REGION_SIZE).map(|address| address + REGION_SIZE) {
            // Only the old space has a table of where objects start.
            let cut = match () {
                () if limit >= end => end,
                () if is_old => spaces.starts.covering(limit).address(),
                () => live.find(limit.max(start)..end, false),
            };
            let first = live.find(start..cut, true);
            if first < cut {
                let destination = live.destination(Ref::from_address(first)).address();
                regions.last_mut().into_iter().for_each(|previous| previous.destination.end = destination);
                regions.push(Region { source: first..cut, destination: destination..top, has_moved: false.into() });
            }
            start = cut;
        }
    }
    regions
}

struct Compactor<'a> {
    spaces: &'a Spaces,
    layout: &'a Layout,
    regions: Vec<Region>,
    /// The first region that no worker has taken.
    next: AtomicUsize,
    first_moved: Ref,
}

impl Compactor<'_> {
    #[inline(always)]
    fn work(&self) {
        let mut runs = Vec::new();
        loop {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(region) = self.regions.get(index) else { return };
            self.update(region, &mut runs);

            let earlier = &self.regions[..index];
            let in_the_way = earlier[earlier.partition_point(|other| other.source.end <= region.destination.start)..]
                .iter()
                .take_while(|other| other.source.start < region.destination.end);
            in_the_way.for_each(|other| wait_until(|| other.has_moved.load(Acquire)));
            let mut top = region.destination.start;
            for run in runs.drain(..) {
                if run.start != top {
                    Object::at(run.start).slide_to(top, run.len());
                }
                top += run.len();
            }
            region.has_moved.store(true, Release);
        }
    }

    /// Updates the references in a region, and lists its runs of adjacent live objects.
    #[inline(always)]
    fn update(&self, region: &Region, runs: &mut Vec<Range<usize>>) {
        let Spaces { live, starts, .. } = self.spaces;
        let mut updater = Updater { live, first_moved: self.first_moved };
        let (Range { mut start, end }, mut top) = (region.source.clone(), region.destination.start);
        while start < end {
            let run = start..live.find(start..end, false);
            while start < run.end {
                let object = Object::at(start);
                let size = object.size();
                object.scan(self.layout, &mut updater);
                starts.record(top, size);
                (start, top) = (start + size, top + size);
            }
            start = live.find(run.end..end, true);
            runs.push(run);
        }
        assert_eq!(top, region.destination.end, "marks and object sizes disagree");
    }
}

struct Updater<'a> {
    live: &'a LiveMap,
    /// Objects below the first gap stay where they are. Null is below them all.
    first_moved: Ref,
}

impl Tracer for Updater<'_> {
    #[inline(always)]
    fn slot(&mut self, slot: Slot) {
        let target = slot.get();
        if target >= self.first_moved {
            slot.set(self.live.destination(target));
        }
    }
}
