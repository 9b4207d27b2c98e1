//! The marks of a full collection: one bit for each word of a live object, and for each block of 64 words, where its
//! first live word goes. An object's new address is then a count of bits, so objects need no forwarding word and can be
//! updated and moved in one pass (the scheme of Kermany and Petrank's Compressor).
//!
//! All bits are clear between collections. Every address given to this module lies in the heap.

use std::io;
use std::ops::Range;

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
    fn bits(&self, block: usize) -> u64 {
        // SAFETY: the table has an entry for every block that a reference can reach.
        unsafe { self.bits_entry(block).read() }
    }

    #[inline(always)]
    fn add_bits(&mut self, block: usize, bits: u64) {
        // SAFETY: as in `bits`.
        unsafe { *self.bits_entry(block) |= bits }
    }

    #[inline(always)]
    pub fn is_marked(&self, reference: Ref) -> bool {
        self.bits(reference.0 as usize / WORDS) >> (reference.0 as usize % WORDS) & 1 != 0
    }

    /// Marks an object's first word, and returns whether it was unmarked.
    #[inline(always)]
    pub fn mark(&mut self, reference: Ref) -> bool {
        let is_new = !self.is_marked(reference);
        if is_new {
            self.add_bits(reference.0 as usize / WORDS, 1 << (reference.0 as usize % WORDS));
        }
        is_new
    }

    /// Marks all the words of an object.
    #[inline(always)]
    pub fn mark_extent(&mut self, reference: Ref, size: usize) {
        let first = reference.0 as usize;
        let last = first + size / ALIGNMENT - 1;
        let mut bits = u64::MAX << (first % WORDS);
        for block in first / WORDS..last / WORDS {
            self.add_bits(block, bits);
            bits = u64::MAX;
        }
        self.add_bits(last / WORDS, bits & u64::MAX >> (WORDS - 1 - last % WORDS));
    }

    /// Plans to pack the live words of `range` from `destination` up, and returns where they will end.
    #[inline(always)]
    pub fn plan(&mut self, range: &Range<usize>, destination: usize) -> usize {
        let mut next = Ref::from_address(destination).0;
        for block in blocks_of(range) {
            let bits = self.bits(block);
            if bits != 0 {
                // SAFETY: as in `bits`.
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
        // SAFETY: as in `bits`.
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
