//! Where a young collection puts its copies: each worker fills a buffer of its own, cut from the top of a space.
//!
//! A buffer that still ends at the top grows in place, so a lone worker packs its copies without a gap. Otherwise
//! what is left of a buffer becomes a gap, and these take under a sixteenth of the space, plus a buffer for each worker.

use std::ops::Range;
use std::sync::Mutex;

use super::crew::lock;
use crate::memory::cards::ObjectStarts;
use crate::object::{Object, Ref};

const BUFFER_SIZE: usize = 32 << 10;
/// A buffer with more than this left is kept, and an object that does not fit goes beside it.
const LARGEST_GAP: usize = BUFFER_SIZE / 32;

/// The free part of the survivor space or the old space.
pub(super) struct Destination<'a> {
    top: Mutex<usize>,
    end: usize,
    /// For a space that must stay walkable.
    starts: Option<&'a ObjectStarts>,
}

impl<'a> Destination<'a> {
    pub fn new(free: Range<usize>, starts: Option<&'a ObjectStarts>) -> Self {
        Destination { top: Mutex::new(free.start), end: free.end, starts }
    }

    pub fn buffer(&'a self) -> Buffer<'a> {
        Buffer { top: 0, end: 0, destination: self }
    }

    /// Where the copies end, once all buffers are retired.
    pub fn top(&self) -> usize {
        *lock(&self.top)
    }
}

/// Its last `Object::COPY_OVERRUN` bytes hold no object.
pub(super) struct Buffer<'a> {
    top: usize,
    end: usize,
    destination: &'a Destination<'a>,
}

/// Why an object was not given a place.
pub(super) enum Refusal {
    Full,
    /// Another worker was first, and this is its copy.
    Copied(Ref),
}

impl<'a> Buffer<'a> {
    pub fn fork(&self) -> Buffer<'a> {
        self.destination.buffer()
    }

    /// Offers an address to `claim`, and takes `size` bytes there only if that succeeds.
    #[inline(always)]
    pub fn place(&mut self, size: usize, claim: impl FnOnce(usize) -> Result<(), Ref>) -> Result<usize, Refusal> {
        let address = self.top;
        if address + size + Object::COPY_OVERRUN > self.end {
            return self.place_beyond(size, claim);
        }
        claim(address).map_err(Refusal::Copied)?;
        self.top += size;
        Ok(address)
    }

    #[cold]
    #[inline(never)]
    fn place_beyond(&mut self, size: usize, claim: impl FnOnce(usize) -> Result<(), Ref>) -> Result<usize, Refusal> {
        let mut top = lock(&self.destination.top);
        if self.end != *top && self.end - self.top <= LARGEST_GAP {
            self.leave_gap();
            (self.top, self.end) = (*top, *top);
        }
        let grows = self.end == *top;
        let address = if grows { self.top } else { *top };
        if address + size + Object::COPY_OVERRUN > self.destination.end {
            return Err(Refusal::Full);
        }
        claim(address).map_err(Refusal::Copied)?;
        if grows {
            self.top += size;
            self.end = self.destination.end.min(self.top + BUFFER_SIZE);
            *top = self.end;
        } else {
            // An object this large is copied exactly.
            *top += size;
        }
        Ok(address)
    }

    pub fn retire(self) {
        let mut top = lock(&self.destination.top);
        if self.end == *top { *top = self.top } else { self.leave_gap() }
    }

    fn leave_gap(&self) {
        if let Some(starts) = self.destination.starts.filter(|_| self.top < self.end) {
            Object::at(self.top).make_gap(self.end - self.top);
            starts.record(self.top, self.end - self.top);
        }
    }
}
