//! A range that fills from the bottom up, and knows which of its pages are still fresh.

use std::ops::Range;

use super::os::{self, HUGE_PAGE};
use crate::object::Object;

/// As a class word or a reference, this leads to unmapped memory.
const POISON: u8 = 0xdb;

pub(crate) struct Space {
    span: Range<usize>,
    /// The start of the span, except under stress.
    bottom: usize,
    top: usize,
    /// Memory from here up is zero.
    touched: usize,
    peak: usize,
    huge: bool,
}

/// Memory that belongs to one thread, which zeroes it after releasing the heap's lock.
#[must_use]
pub(crate) struct Claim {
    range: Range<usize>,
    stale_end: usize,
}

impl Claim {
    pub fn start(&self) -> usize {
        self.range.start
    }

    pub fn into_zeroed(self) -> Range<usize> {
        // SAFETY: `Space::claim` gave this mapped range to nobody else.
        unsafe { os::fill(self.range.start..self.stale_end, 0) };
        self.range
    }

    pub fn into_copy_of(self, bytes: &[u8]) -> Range<usize> {
        assert_eq!(bytes.len(), self.range.len());
        os::populate(self.range.clone());
        // SAFETY: as in `into_zeroed`, and the lengths are equal.
        unsafe { (self.range.start as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.range
    }
}

impl Space {
    pub(super) fn new(span: Range<usize>) -> Space {
        Space { bottom: span.start, top: span.start, touched: span.start, peak: 0, huge: false, span }
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    pub fn occupied(&self) -> Range<usize> {
        self.bottom..self.top
    }

    pub fn top(&self) -> usize {
        self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.bottom
    }

    pub fn peak(&self) -> usize {
        self.peak.max(self.used())
    }

    /// The bytes that may be resident.
    pub fn footprint(&self) -> usize {
        self.touched - self.bottom
    }

    pub fn claim(&mut self, bytes: usize) -> Claim {
        let range = self.top..self.top + bytes;
        assert!(range.end + Object::COPY_OVERRUN <= self.span.end, "the policy overfilled a space");
        if range.end > self.span.start + HUGE_PAGE {
            self.use_huge_pages();
        }
        let stale_end = self.touched.min(range.end);
        self.top = range.end;
        self.touched = self.touched.max(range.end);
        Claim { range, stale_end }
    }

    /// The first huge page's worth stays in small pages, so that a space that holds little costs little.
    pub fn use_huge_pages(&mut self) {
        if !std::mem::replace(&mut self.huge, true) {
            os::prefer_huge_pages(self.span.start + HUGE_PAGE..self.span.end);
        }
    }

    /// Records what a collection left in the space.
    pub fn set_occupied(&mut self, range: Range<usize>) {
        self.peak = self.peak();
        if !range.is_empty() {
            self.touched = self.touched.max(range.end + Object::COPY_OVERRUN);
        }
        self.touched = self.touched.max(range.end);
        (self.bottom, self.top) = (range.start, range.end);
    }

    pub fn restart_at(&mut self, bottom: usize) {
        self.set_occupied(bottom..bottom);
    }

    /// Forgets all objects. When poisoning, it moves on to other addresses, so that stale references keep meeting the
    /// poison rather than new objects.
    pub fn empty(&mut self, poison: bool) {
        if poison {
            self.poison(self.occupied());
        }
        let moves_on = poison && self.top < self.span.start + HUGE_PAGE;
        self.restart_at(if moves_on { self.top } else { self.span.start });
    }

    /// Overwrites a part of the space that objects have left.
    pub fn poison(&mut self, range: Range<usize>) {
        assert!(range.is_empty() || (self.span.start <= range.start && range.end <= self.touched));
        // SAFETY: the range is mapped, and the collector is done with it.
        unsafe { os::fill(range, POISON) };
    }

    /// Gives back the memory beyond the objects and beyond the first `kept` bytes.
    pub fn shrink_to(&mut self, kept: usize) {
        let end = self.top.max(self.bottom + kept).next_multiple_of(HUGE_PAGE);
        if end < self.touched {
            // SAFETY: the range is mapped and lies above every object.
            unsafe { os::discard(end..self.touched.next_multiple_of(HUGE_PAGE)) };
            self.touched = end;
        }
    }
}
