//! The heap's address space and its side tables.
//!
//! ```text
//! HEAP.start                               YOUNG_START                              HEAP.end
//! | old, as large as -Xmx ... unmapped ... | survivor 0 |      eden      | survivor 1 |
//! ```
//!
//! The nursery lies at the top, so one comparison tells young from old and null. Eden lies between the survivor spaces,
//! so what a young collection empties is one range. Address space is plentiful and only touched pages cost memory:
//! objects together never exceed `-Xmx` and the old space alone could hold that much, so promotion cannot fail.

pub(crate) mod cards;
mod live_map;
mod os;
mod space;

use std::io;
use std::ops::Range;

use phin_abi::space::{CARDS, HEAP};

use cards::ObjectStarts;
pub(crate) use live_map::LiveMap;
use os::{HUGE_PAGE, Mapping};
pub(crate) use space::Space;

use crate::Config;

pub(crate) const MAX_EDEN: usize = 1 << 30;
const SURVIVOR_SPAN: usize = MAX_EDEN / 3 / HUGE_PAGE * HUGE_PAGE;
const EDEN_SPAN: usize = MAX_EDEN + 8 * HUGE_PAGE;
pub(crate) const YOUNG_START: usize = HEAP.end - EDEN_SPAN - 2 * SURVIVOR_SPAN;
/// Under stress the old space starts this high and sinks with every full collection, so that all objects move.
const STRESS_DESCENT: usize = 64 << 20;
/// Room in the old space for the gaps that a young collection's workers leave.
const GAP_ALLOWANCE: usize = MAX_EDEN / 8;

const _: () = assert!(HEAP.start + STRESS_DESCENT + Config::MAX_SIZE + GAP_ALLOWANCE <= YOUNG_START);

pub(crate) struct Spaces {
    pub old: Space,
    pub eden: Space,
    /// Holds the survivors of the last young collection.
    pub survivor: Space,
    /// The other survivor space, which is empty between collections.
    pub spare: Space,
    pub starts: ObjectStarts,
    pub live: LiveMap,
    _mappings: [Mapping; 3],
}

impl Spaces {
    pub fn reserve(max_size: usize, stressed: bool) -> io::Result<Spaces> {
        let descent = if stressed { STRESS_DESCENT } else { 0 };
        let old = HEAP.start..HEAP.start + descent + max_size.next_multiple_of(HUGE_PAGE) + GAP_ALLOWANCE;
        let eden = YOUNG_START + SURVIVOR_SPAN..HEAP.end - SURVIVOR_SPAN;
        let mut spaces = Spaces {
            _mappings: [Mapping::fixed(CARDS)?, Mapping::fixed(old.clone())?, Mapping::fixed(YOUNG_START..HEAP.end)?],
            starts: ObjectStarts::reserve(old.end)?,
            live: LiveMap::reserve()?,
            old: Space::new(old),
            survivor: Space::new(YOUNG_START..eden.start),
            spare: Space::new(eden.end..HEAP.end),
            eden: Space::new(eden),
        };
        spaces.old.restart_at(HEAP.start + descent);
        Ok(spaces)
    }

    pub fn used(&self) -> usize {
        self.old.used() + self.survivor.used() + self.eden.used()
    }

    pub fn footprint(&self) -> usize {
        [&self.old, &self.eden, &self.survivor, &self.spare].map(Space::footprint).iter().sum()
    }

    /// As [`Space::shrink_to`], with the table that describes the space.
    pub fn shrink_old_to(&mut self, kept: usize) {
        let (bottom, before) = (self.old.occupied().start, self.old.footprint());
        self.old.shrink_to(kept);
        self.starts.forget(bottom + self.old.footprint()..bottom + before);
    }

    /// The ranges that hold objects, oldest first.
    pub fn occupied(&self) -> [Range<usize>; 3] {
        [self.old.occupied(), self.survivor.occupied(), self.eden.occupied()]
    }
}
