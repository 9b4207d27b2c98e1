//! What a worker has yet to trace, and how the others get some of it.
//!
//! Each worker's backlog is private, so using it takes no atomic instruction. A worker that runs out says so, and the
//! next one to look up from its work parts with the older half of its own, which leads to the most objects.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::crew::{lock, wait_until};
use crate::object::SLOT_SIZE;

/// Scanning long arrays this many bytes at a time keeps the backlog short and warm.
const SLICE: usize = 128 * SLOT_SIZE;
/// Fewer items are likely to be a list's next node and some leaves.
const FEWEST_TO_SPLIT: usize = 4;

pub(super) struct Backlog<T> {
    pub items: Vec<T>,
    /// The unscanned parts of arrays.
    pub slots: Vec<Range<usize>>,
}

impl<T> Backlog<T> {
    pub fn new() -> Self {
        Backlog { items: Vec::new(), slots: Vec::new() }
    }

    /// Returns the part of `slots` to scan now, and keeps the rest.
    #[inline(always)]
    pub fn first_slice(&mut self, slots: Range<usize>) -> Range<usize> {
        let end = slots.end.min(slots.start + SLICE);
        if end < slots.end {
            self.slots.push(end..slots.end);
        }
        slots.start..end
    }

    pub fn can_split(&self) -> bool {
        self.items.len() >= FEWEST_TO_SPLIT || self.slots.len() > 1 || self.slots.iter().any(|it| it.len() > SLICE)
    }

    fn split(&mut self) -> Self {
        let slots = match &mut self.slots[..] {
            [only] => {
                let middle = only.start + only.len() / SLOT_SIZE / 2 * SLOT_SIZE;
                Vec::from([middle..std::mem::replace(&mut only.end, middle); 1])
            }
            _ => older_half(&mut self.slots),
        };
        Backlog { items: older_half(&mut self.items), slots }
    }
}

fn older_half<T>(stack: &mut Vec<T>) -> Vec<T> {
    stack.drain(..stack.len() / 2).collect()
}

/// Where the workers of one job trade. It lies on a cache line of its own, since they all read it often.
#[repr(align(64))]
pub(super) struct Exchange<T> {
    offers: Mutex<Vec<Backlog<T>>>,
    /// The length of `offers`.
    offered: AtomicUsize,
    hungry: AtomicUsize,
    /// The workers that may still make an offer.
    busy: AtomicUsize,
}

impl<T> Exchange<T> {
    /// The calling worker has already joined.
    pub fn open() -> Self {
        Exchange { offers: Mutex::default(), offered: 0.into(), hungry: 0.into(), busy: 1.into() }
    }

    pub fn join(&self) {
        self.busy.fetch_add(1, SeqCst);
    }

    pub fn feed_from(&self, backlog: &mut Backlog<T>) {
        if self.hungry.load(Relaxed) > self.offered.load(Relaxed) && backlog.can_split() {
            let half = backlog.split();
            let mut offers = lock(&self.offers);
            offers.push(half);
            self.offered.store(offers.len(), SeqCst);
        }
    }

    /// For a worker that has run out. `None` once all have.
    pub fn steal(&self) -> Option<Backlog<T>> {
        self.hungry.fetch_add(1, Relaxed);
        self.busy.fetch_sub(1, SeqCst);
        loop {
            wait_until(|| self.offered.load(SeqCst) > 0 || self.busy.load(SeqCst) == 0);
            let mut offers = lock(&self.offers);
            if let Some(backlog) = offers.pop() {
                self.join();
                self.hungry.fetch_sub(1, Relaxed);
                self.offered.store(offers.len(), SeqCst);
                return Some(backlog);
            }
            if self.busy.load(SeqCst) == 0 {
                return None;
            }
        }
    }
}
