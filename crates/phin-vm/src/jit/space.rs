//! The memory of optimised code, and the way from an address in it to its [`Code`].

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use phin_abi::space::OPTIMISED_CODE;

use super::code::Code;
use crate::metadata::Mapping;

/// Each piece of code has whole granules.
const GRANULE: usize = 128;

pub(super) struct Space {
    _memory: Mapping,
    /// For each granule, its code.
    owners: Mapping,
    free: Mutex<FreeRanges>,
}

/// No two ranges touch.
#[derive(Default)]
struct FreeRanges {
    by_start: BTreeSet<(usize, usize)>,
    by_length: BTreeSet<(usize, usize)>,
}

impl FreeRanges {
    fn insert(&mut self, start: usize, length: usize) {
        if length > 0 {
            self.by_start.insert((start, length));
            self.by_length.insert((length, start));
        }
    }

    fn remove(&mut self, start: usize, length: usize) {
        self.by_start.remove(&(start, length));
        self.by_length.remove(&(length, start));
    }

    /// From the smallest range that will do.
    fn take(&mut self, wanted: usize) -> Option<Range<usize>> {
        let &(length, start) = self.by_length.range((wanted, 0)..).next()?;
        self.remove(start, length);
        self.insert(start + wanted, length - wanted);
        Some(start..start + wanted)
    }

    fn give_back(&mut self, mut range: Range<usize>) {
        let before = self.by_start.range(..(range.start, 0)).next_back().filter(|free| free.0 + free.1 == range.start);
        let after = self.by_start.range((range.end, 0)..).next().filter(|free| free.0 == range.end);
        for (start, length) in [before.copied(), after.copied()].into_iter().flatten() {
            self.remove(start, length);
            range = range.start.min(start)..range.end.max(start + length);
        }
        self.insert(range.start, range.len());
    }
}

impl Space {
    pub fn reserve() -> io::Result<Space> {
        let mut free = FreeRanges::default();
        free.give_back(OPTIMISED_CODE);
        let owners = Mapping::anywhere(OPTIMISED_CODE.len() / GRANULE * size_of::<usize>())?;
        Ok(Space { _memory: Mapping::at(OPTIMISED_CODE, true)?, owners, free: Mutex::new(free) })
    }

    pub fn allocate(&self, length: usize) -> Option<Range<usize>> {
        self.free.lock().take(length.next_multiple_of(GRANULE))
    }

    /// No thread may run the code in `range` again.
    pub fn free(&self, range: Range<usize>) {
        // A profiler cannot tell apart two pieces of code that had one address.
        if !crate::vm().options.switches.perf_map {
            self.free.lock().give_back(range);
        }
    }

    fn owner(&self, address: usize) -> &AtomicPtr<Code> {
        assert!(OPTIMISED_CODE.contains(&address), "{address:#x} is not in optimised code");
        // SAFETY: the table has a word for each granule.
        unsafe {
            &*(self.owners.range().start as *const AtomicPtr<Code>).add((address - OPTIMISED_CODE.start) / GRANULE)
        }
    }

    pub fn publish(&self, code: &Code) {
        code.range
            .clone()
            .step_by(GRANULE)
            .for_each(|address| self.owner(address).store(std::ptr::from_ref(code).cast_mut(), Release));
    }

    /// Takes no lock, so a signal handler may ask.
    ///
    /// # Safety
    /// `address` is in code that is running, and the result is used only while it is.
    pub unsafe fn code_at<'a>(&self, address: usize) -> &'a Code {
        // SAFETY: code is published before it runs, and freed only when it has no frames.
        unsafe { &*self.owner(address).load(Acquire) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_ranges_join_their_neighbours() {
        let mut free = FreeRanges::default();
        free.give_back(0..30);
        let pieces = [(); 3].map(|()| free.take(10).unwrap());
        assert_eq!(free.take(1), None);
        [0, 2, 1].into_iter().for_each(|piece| free.give_back(pieces[piece].clone()));
        assert_eq!(free.take(30), Some(0..30));
    }
}
