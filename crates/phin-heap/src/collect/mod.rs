//! The two collectors, and the reference processing that they share. Everything here runs with the world stopped.

mod compact;
mod mark;
mod references;
mod scavenge;

use std::ops::Range;

pub(crate) use compact::collect_full;
pub(crate) use references::SoftPolicy;
pub(crate) use scavenge::{AgeTable, Tenuring, collect_young};

use crate::config::Layout;
use crate::memory::Spaces;
use crate::object::{Ref, SLOT_SIZE};
use crate::roots::Roots;

/// What one young or full pass works on.
pub(crate) struct Pass<'a> {
    pub spaces: &'a mut Spaces,
    pub roots: &'a mut dyn Roots,
    pub layout: Layout,
    pub soft: &'a mut SoftPolicy,
    /// The head of the pending list, which is a strong root.
    pub pending: &'a mut Ref,
    pub stressed: bool,
}

/// The unscanned parts of long arrays. Scanning them a slice at a time keeps the tracers' stacks short and warm.
#[derive(Default)]
struct Backlog(Vec<Range<usize>>);

impl Backlog {
    const SLICE: usize = 128 * SLOT_SIZE;

    /// Returns the part of `slots` to scan now, and keeps the rest.
    #[inline(always)]
    fn first_slice(&mut self, slots: Range<usize>) -> Range<usize> {
        let end = slots.end.min(slots.start + Backlog::SLICE);
        if end < slots.end {
            self.0.push(end..slots.end);
        }
        slots.start..end
    }

    fn pop(&mut self) -> Option<Range<usize>> {
        self.0.pop()
    }
}
