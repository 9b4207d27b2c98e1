//! The full collection: marks, then slides all live objects, young ones last, to the bottom of the old space. Objects
//! keep their order, the nursery ends up empty, and so all cards end up clean.

use std::ops::Range;

use super::Pass;
use super::mark::mark;
use crate::config::Layout;
use crate::memory::cards::{self, CARD_SIZE};
use crate::memory::{LiveMap, Spaces};
use crate::object::{Object, Ref, Slot, Tracer};
use crate::roots::Survivors;

/// Adjacent objects are moved together, in batches that are still in the cache from being updated.
const BATCH: usize = 8 << 10;

pub(crate) fn collect_full(mut pass: Pass<'_>) {
    let marked = mark(&mut pass);
    let Pass { spaces, roots, layout, pending, stressed, .. } = pass;
    let sources = spaces.occupied();
    let old = spaces.old.occupied();
    let bottom = if stressed { spaces.old.span().start.max(old.start - CARD_SIZE) } else { old.start };
    spaces.old.use_huge_pages();
    let top = compact(spaces, &layout, bottom);

    let live = &spaces.live;
    let forward = |reference| if live.is_marked(reference) { live.destination(reference) } else { Ref::NULL };
    for (slot, target) in marked.roots {
        let moved = forward(target);
        if moved != target {
            slot.set(moved);
        }
    }
    *pending = forward(*pending);
    roots.sweep(&Survivors { forward: &forward, units: Some(&marked.units) });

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
fn compact(spaces: &mut Spaces, layout: &Layout, bottom: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "popcnt")]
        fn with_popcnt(spaces: &mut Spaces, layout: &Layout, bottom: usize) -> usize {
            plan_and_slide(spaces, layout, bottom)
        }
        // SAFETY: the processor has the instruction.
        return unsafe { with_popcnt(spaces, layout, bottom) };
    }
    plan_and_slide(spaces, layout, bottom)
}

#[inline(always)]
fn plan_and_slide(spaces: &mut Spaces, layout: &Layout, bottom: usize) -> usize {
    let sources = spaces.occupied();
    let mut planned = bottom;
    for source in &sources {
        planned = spaces.live.plan(source, planned);
    }
    let old = spaces.old.occupied();
    let settled_end = if bottom == old.start { spaces.live.find(old, false) } else { bottom };
    let mut updater = Updater { live: &spaces.live, first_moved: Ref::from_address(settled_end) };

    let mut top = bottom;
    for Range { start: mut next, end } in sources {
        while next < end {
            let start = spaces.live.find(next..end, true);
            let batch_end = spaces.live.find(start..end.min(start + BATCH), false);
            next = start;
            while next < batch_end {
                let object = Object::at(next);
                let size = object.size();
                object.scan(layout, &mut updater);
                spaces.starts.record(top + (next - start), size);
                next += size;
            }
            if start != top {
                Object::at(start).slide_to(top, next - start);
            }
            top += next - start;
        }
    }
    assert_eq!(top, planned, "marks and object sizes disagree");
    top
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
