//! The card table, and the table that finds the objects on a card.
//!
//! Between collections, every old slot that holds a young reference lies on a dirty card. The cards of the nursery mean
//! nothing: compiled code marks them, and nobody reads them.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use phin_abi::object::{CARD_DIRTY, CARD_SHIFT};
use phin_abi::space::{CARDS, HEAP};

use super::os::{self, Mapping};
use crate::object::{Object, Ref};

pub(crate) const CARD_SIZE: usize = 1 << CARD_SHIFT;

#[inline(always)]
fn card_of(address: usize) -> usize {
    CARDS.start + (address >> CARD_SHIFT)
}

/// The table entries of all the cards that overlap `range`.
fn cards_of(range: Range<usize>) -> Range<usize> {
    card_of(range.start)..card_of(range.end + CARD_SIZE - 1)
}

/// Records that a reference was stored at `address`.
///
/// # Safety
/// A heap exists and `address` lies in it.
#[inline(always)]
pub unsafe fn mark_card(address: usize) {
    // SAFETY: the table has a byte for every address in the heap.
    unsafe { AtomicU8::from_ptr(card_of(address) as *mut u8) }.store(CARD_DIRTY, Relaxed);
}

/// Records that references were stored anywhere in the `bytes` bytes from `address`.
///
/// # Safety
/// A heap exists and the range lies in it.
#[inline]
pub unsafe fn mark_cards(address: usize, bytes: usize) {
    if bytes > 0 {
        for card_start in (address & !(CARD_SIZE - 1)..address + bytes).step_by(CARD_SIZE) {
            // SAFETY: the caller's promise.
            unsafe { mark_card(card_start) };
        }
    }
}

// The functions below are for the collector: they need a stopped world and addresses in the heap.

pub(crate) fn is_dirty(address: usize) -> bool {
    // SAFETY: the table is mapped and nobody writes to it now.
    unsafe { *(card_of(address) as *const u8) != 0 }
}

pub(crate) fn clean(range: Range<usize>) {
    // SAFETY: as in `is_dirty`.
    unsafe { os::discard(cards_of(range)) }
}

/// Cleans the first run of dirty cards in a range of whole cards that is the caller's alone, and moves the start of the
/// range past it.
pub(crate) fn take_dirty_run(range: &mut Range<usize>) -> Option<Range<usize>> {
    /// Bounds the work that one run puts in a backlog.
    const LONGEST_RUN: usize = 16;
    const STRIDE: usize = 64;
    let start = std::mem::replace(&mut range.start, range.end);
    // SAFETY: the table is mapped, and nothing else uses these entries until this function returns.
    let cards = unsafe { std::slice::from_raw_parts_mut(card_of(start) as *mut u8, (range.end - start) / CARD_SIZE) };
    let is_clean = |chunk: &&[u8; STRIDE]| chunk.iter().fold(0, |any, card| any | card) == 0;
    let skipped = cards.as_chunks().0.iter().take_while(is_clean).count() * STRIDE;
    let first = skipped + cards[skipped..].iter().position(|&card| card != 0)?;
    let end = first + cards[first..].iter().take(LONGEST_RUN).take_while(|&&card| card != 0).count();
    cards[first..end].fill(0);
    range.start = start + end * CARD_SIZE;
    Some(start + first * CARD_SIZE..range.start)
}

/// For each card of the old space, the object or gap that covers its first byte.
pub(crate) struct ObjectStarts(Mapping);

impl ObjectStarts {
    pub(super) fn reserve(old_end: usize) -> io::Result<ObjectStarts> {
        Mapping::anywhere((old_end - HEAP.start) / CARD_SIZE * size_of::<Ref>()).map(ObjectStarts)
    }

    #[inline(always)]
    fn entry(&self, address: usize) -> *mut Ref {
        (self.0.start() as *mut Ref).wrapping_add((address - HEAP.start) / CARD_SIZE)
    }

    /// Notes an object that the caller has placed in the old space.
    #[inline(always)]
    pub fn record(&self, address: usize, size: usize) {
        let mut card_start = (address + CARD_SIZE - 1) & !(CARD_SIZE - 1);
        while card_start < address + size {
            // SAFETY: the table has an entry for every card of the old space, and only one object covers its start.
            unsafe { self.entry(card_start).write(Ref::from_address(address)) };
            card_start += CARD_SIZE;
        }
    }

    /// Gives back the entries of cards that hold no objects.
    pub(super) fn forget(&mut self, cards: Range<usize>) {
        // SAFETY: the entries lie in the table, which `&mut self` makes ours.
        unsafe { os::discard(self.entry(cards.start) as usize..self.entry(cards.end) as usize) }
    }

    /// Needs a card in the occupied part of the old space.
    pub fn covering(&self, card_start: usize) -> Object {
        // SAFETY: as in `record`.
        unsafe { self.entry(card_start).read() }.into()
    }
}
