//! The marks of a full collection: one bit for each word of a live object, and for each block of 64 words, where its
//! first live word goes. An object's new address is then a count of bits, so objects need no forwarding word and can be
//! updated and moved in one pass (the scheme of Kermany and Petrank's Compressor).
//!
//! All bits are clear between collections. Every address given to this module lies in the heap.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use phin_abi::object::ALIGNMENT;
use phin_abi::space::HEAP;

use super::os::{self, Mapping};
use crate::object::Ref;

const WORDS: usize = u64::BITS as usize;
/// Blocks are numbered from address 0, which spares a subtraction.
const BLOCKS: usize = HEAP.end / ALIGNMENT / WORDS;

pub(crate) struct LiveMap(Mapping);

fn blocks_of(range: &Range<usize>) -> Range<usize> {
    range.start / ALIGNMENT / WORDS..range.end.div_ceil(ALIGNMENT * WORDS)
}

impl LiveMap {
    pub(super) fn reserve() -> io::Result<LiveMap> {
        Mapping::anywhere(BLOCKS * (size_of::<u64>() + size_of::<u32>())).map(LiveMap)
    }

    #[inline(always)]
    fn bits_entry(&self, block: usize) -> *mut u64 {
        (self.0.start() as *mut u64).wrapping_add(block)
    }

    #[inline(always)]
    fn destination_entry(&self, block: usize) -> *mut u32 {
        self.bits_entry(BLOCKS).cast::<u32>().wrapping_add(block)
    }

    #[inline(always)]
    fn cell(&self, block: usize) -> &AtomicU64 {
        // SAFETY: the table has an entry for every block that a reference can reach.
        unsafe { AtomicU64::from_ptr(self.bits_entry(block)) }
    }

    #[inline(always)]
    fn bits(&self, block: usize) -> u64 {
        self.cell(block).load(Relaxed)
    }

    /// Returns the bits that were set before.
    #[inline(always)]
    fn add_bits(&self, block: usize, bits: u64, contended: bool) -> u64 {
        if contended {
            return self.cell(block).fetch_or(bits, Relaxed);
        }
        let before = self.bits(block);
        self.cell(block).store(before | bits, Relaxed);
        before
    }

    #[inline(always)]
    pub fn is_marked(&self, reference: Ref) -> bool {
        self.bits(reference.0 as usize / WORDS) >> (reference.0 as usize % WORDS) & 1 != 0
    }

    /// Marks the first `size` bytes of an object, and returns whether it was unmarked. Of threads that race to mark one,
    /// all of which must say that it is `contended`, one succeeds.
    #[inline(always)]
    pub fn mark(&self, reference: Ref, size: usize, contended: bool) -> bool {
        let (first, last) = (reference.0 as usize, reference.0 as usize + size / ALIGNMENT - 1);
        let (head, tail) = (u64::MAX << (first % WORDS), u64::MAX >> (WORDS - 1 - last % WORDS));
        let is_split = first / WORDS != last / WORDS;
        let bits = if is_split { head } else { head & tail };
        let is_new = self.add_bits(first / WORDS, bits, contended) & bits == 0;
        if is_split && is_new {
            (first / WORDS + 1..last / WORDS).for_each(|block| self.cell(block).store(u64::MAX, Relaxed));
            self.add_bits(last / WORDS, tail, contended);
        }
        is_new
    }

    /// Plans to pack the live words of `range` from `destination` up, and returns where they will end.
    #[inline(always)]
    pub fn plan(&mut self, range: &Range<usize>, destination: usize) -> usize {
        let mut next = Ref::from_address(destination).0;
        for block in blocks_of(range) {
            let bits = self.bits(block);
            if bits != 0 {
                // SAFETY: as in `cell`.
                unsafe { self.destination_entry(block).write(next) };
                next += bits.count_ones();
            }
        }
        Ref(next).address()
    }

    /// Where `plan` put a marked object.
    #[inline(always)]
    pub fn destination(&self, reference: Ref) -> Ref {
        let (block, word) = (reference.0 as usize / WORDS, reference.0 as usize % WORDS);
        // SAFETY: as in `cell`.
        let first = unsafe { self.destination_entry(block).read() };
        Ref(first + (self.bits(block) & !(u64::MAX << word)).count_ones())
    }

    /// The first address in `range` whose word is live, or dead if not `live`; failing that, the range's end.
    #[inline(always)]
    pub fn find(&self, range: Range<usize>, live: bool) -> usize {
        let mut wanted = u64::MAX << (range.start / ALIGNMENT % WORDS);
        for block in blocks_of(&range) {
            let bits = wanted & if live { self.bits(block) } else { !self.bits(block) };
            if bits != 0 {
                return range.end.min((block * WORDS + bits.trailing_zeros() as usize) * ALIGNMENT);
            }
            wanted = u64::MAX;
        }
        range.end
    }

    pub fn clear(&mut self, range: &Range<usize>) {
        let Range { start, end } = blocks_of(range);
        // SAFETY: both ranges lie in the table, which `&mut self` makes ours.
        unsafe {
            os::discard(self.bits_entry(start) as usize..self.bits_entry(end) as usize);
            os::discard(self.destination_entry(start) as usize..self.destination_entry(end) as usize);
        }
    }
}
