//! Hands out zeroed chunks of a fixed address range, in sizes that are powers of two.

use std::io;
use std::ops::Range;

use parking_lot::Mutex;

use super::Mapping;

const PAGE: usize = 4096;
const SMALLEST: usize = 64;

#[derive(Debug)]
pub struct Chunk(Range<usize>);

impl Chunk {
    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

pub struct Region {
    mapping: Mapping,
    state: Mutex<State>,
}

struct State {
    /// Where the pages that were never handed out begin.
    top: usize,
    /// By the logarithm of their size.
    free: [Vec<usize>; 32],
    used: usize,
}

impl Region {
    pub fn reserve(range: Range<usize>, executable: bool) -> io::Result<Region> {
        let state = Mutex::new(State { top: range.start, free: Default::default(), used: 0 });
        Ok(Region { mapping: Mapping::at(range, executable)?, state })
    }

    /// A chunk of at least `size` bytes, aligned to its size or to a page. `None` if the region is full.
    pub fn take(&self, size: usize) -> Option<Chunk> {
        let size = size.max(SMALLEST).next_power_of_two();
        let mut state = self.state.lock();
        let start = match state.free.get_mut(size.ilog2() as usize)?.pop() {
            Some(start) => start,
            None => {
                let (start, end) = (state.top, state.top + size.max(PAGE));
                if end > self.mapping.range().end {
                    return None;
                }
                state.top = end;
                state.free[size.ilog2() as usize].extend((start + size..end).step_by(size).rev());
                start
            }
        };
        state.used += size;
        Some(Chunk(start..start + size))
    }

    /// # Safety
    /// The chunk came from this region, and nothing will use its memory again.
    pub unsafe fn give_back(&self, Chunk(range): Chunk) {
        // SAFETY: the chunk is ours and unused; one of a page or more consists of whole pages.
        unsafe {
            if range.len() >= PAGE {
                self.mapping.discard(range.clone());
            } else {
                (range.start as *mut u8).write_bytes(0, range.len());
            }
        }
        let mut state = self.state.lock();
        state.used -= range.len();
        state.free[range.len().ilog2() as usize].push(range.start);
    }

    pub fn used(&self) -> usize {
        self.state.lock().used
    }
}
