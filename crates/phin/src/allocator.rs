//! The global allocator: an arena for the main thread and for one other, and the C library's `malloc` for everything else.
//!
//! The main thread does most of a start, which makes many small records that last. Its arena needs no locks, and lies in
//! huge pages, each of which costs as much as about fifty faults on small ones. Blocks are reused only within their size
//! class and never go back to the OS, so the arena is bounded; when it is full, `malloc` takes over.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::Once;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const ARENA_SIZE: usize = 64 << 20;
const ARENAS: usize = 2;
const ALL_ARENAS: usize = ARENAS * ARENA_SIZE;
const HUGE_PAGE: usize = 2 << 20;
const GRANULE: usize = 16;
const LARGEST_BLOCK: usize = 64 << 10;
/// Each doubling of size has `1 << STEP_BITS` classes.
const STEP_BITS: u32 = 3;
const CLASSES: usize = size_class(LARGEST_BLOCK).0 + 1;

/// Where no block can be.
const NO_ARENA: usize = usize::MAX - ALL_ARENAS;

static ARENA_START: AtomicUsize = AtomicUsize::new(NO_ARENA);
/// The blocks that other threads have freed, which an owner takes a whole list at a time.
static RETURNED: [AtomicPtr<FreeBlock>; CLASSES] = [const { AtomicPtr::new(null_mut()) }; CLASSES];

thread_local! {
    static OWN: Arena = const { Arena { top: Cell::new(0), end: Cell::new(0), free: [const { Cell::new(null_mut()) }; CLASSES] } };
}

struct FreeBlock {
    next: *mut FreeBlock,
}

/// Empty, except in an owner's thread. Its free lists may hold blocks of either arena.
struct Arena {
    top: Cell<usize>,
    end: Cell<usize>,
    free: [Cell<*mut FreeBlock>; CLASSES],
}

/// The index and the block size for a request of at least one byte.
const fn size_class(size: usize) -> (usize, usize) {
    let last_granule = (size - 1) / GRANULE;
    let shift = (last_granule | 1).ilog2().saturating_sub(STEP_BITS);
    let steps = last_granule >> shift;
    (((shift as usize) << STEP_BITS) + steps, ((steps + 1) << shift) * GRANULE)
}

fn is_in_arena(block: *mut u8) -> bool {
    (block as usize).wrapping_sub(ARENA_START.load(Relaxed)) < ALL_ARENAS
}

/// Gives an arena to the calling thread, if one is left.
pub fn claim_arena() {
    static RESERVED: Once = Once::new();
    static CLAIMS: AtomicUsize = AtomicUsize::new(0);
    RESERVED.call_once(reserve_arenas);
    let (first, index) = (ARENA_START.load(Relaxed), CLAIMS.fetch_add(1, Relaxed));
    if first != NO_ARENA && index < ARENAS {
        let start = first + index * ARENA_SIZE;
        OWN.with(|arena| (arena.top.set(start), arena.end.set(start + ARENA_SIZE)));
    }
}

fn reserve_arenas() {
    let (protection, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
    // SAFETY: the mapping is new, and the advice changes no contents.
    unsafe {
        let mapping = libc::mmap(null_mut(), ALL_ARENAS + HUGE_PAGE, protection, flags, -1, 0);
        if mapping != libc::MAP_FAILED {
            let start = (mapping as usize).next_multiple_of(HUGE_PAGE);
            libc::madvise(start as *mut _, ALL_ARENAS, libc::MADV_HUGEPAGE);
            ARENA_START.store(start, Relaxed);
        }
    }
}

impl Arena {
    #[inline]
    fn is_owned(&self) -> bool {
        self.end.get() != 0
    }

    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        if !self.is_owned() || layout.size() > LARGEST_BLOCK || layout.align() > GRANULE {
            return None;
        }
        let (class, size) = size_class(layout.size());
        if self.free[class].get().is_null() && !RETURNED[class].load(Relaxed).is_null() {
            self.free[class].set(RETURNED[class].swap(null_mut(), Acquire));
        }
        // SAFETY: a list holds free blocks, each of which starts with its link.
        match unsafe { self.free[class].get().as_ref() } {
            Some(block) => Some(self.free[class].replace(block.next).cast()),
            None => {
                (size <= self.end.get() - self.top.get()).then(|| self.top.replace(self.top.get() + size) as *mut u8)
            }
        }
    }

    /// # Safety
    /// The block is of this class, lies in the arena, and is no longer used.
    #[inline]
    unsafe fn give_back(&self, block: *mut FreeBlock, class: usize) {
        let link_to = |next| {
            // SAFETY: the block is free, and every class has room for a link.
            unsafe { block.write(FreeBlock { next }) };
            block
        };
        if self.is_owned() {
            self.free[class].update(link_to);
        } else {
            _ = RETURNED[class].fetch_update(Release, Relaxed, |next| Some(link_to(next)));
        }
    }
}

pub struct Allocator;

// SAFETY: a block of the arena is aligned to a granule, holds its class's size, and is handed out again only after it was
// freed. Its address tells it from those of the system, and the layout that it is freed with tells its class.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        OWN.with(|arena| arena.take(layout)).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a block has room for its layout.
        unsafe {
            let block = OWN.with(|arena| arena.take(layout)).inspect(|block| block.write_bytes(0, layout.size()));
            block.unwrap_or_else(|| System.alloc_zeroed(layout))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, and the block goes back to where it came from.
        unsafe {
            if is_in_arena(block) {
                OWN.with(|arena| arena.give_back(block.cast(), size_class(layout.size()).0));
            } else {
                System.dealloc(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises, and a new block is apart from the old.
        unsafe {
            if !is_in_arena(block) {
                return System.realloc(block, layout, new_size);
            }
            if size_class(new_size) == size_class(layout.size()) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_hold_their_requests_with_little_waste() {
        let mut previous = (0, GRANULE);
        for size in 1..=LARGEST_BLOCK {
            let (class, block) = size_class(size);
            assert!(block >= size && block - size < GRANULE.max(size / 8 + 1) && block.is_multiple_of(GRANULE));
            assert!((class, block) == previous || class == previous.0 + 1 && size == previous.1 + 1);
            previous = (class, block);
        }
    }

    struct Filled(usize, Layout, u8);

    impl Filled {
        fn new(size: usize, byte: u8) -> Filled {
            let layout = Layout::from_size_align(size, 8).unwrap();
            // SAFETY: the size is not zero.
            let empty = Filled(unsafe { Allocator.alloc_zeroed(layout) } as usize, layout, 0);
            empty.resized(size, byte)
        }

        fn resized(mut self, size: usize, byte: u8) -> Filled {
            // SAFETY: the block has this layout, and then the new size.
            unsafe {
                let block = Allocator.realloc(self.0 as *mut u8, self.1, size);
                assert!(std::slice::from_raw_parts(block, size.min(self.1.size())).iter().all(|&old| old == self.2));
                block.write_bytes(byte, size);
                (self.0, self.1, self.2) = (block as usize, Layout::from_size_align(size, 8).unwrap(), byte);
            }
            self
        }
    }

    impl Drop for Filled {
        fn drop(&mut self) {
            // SAFETY: the block has this layout.
            unsafe { Allocator.dealloc(self.0 as *mut u8, self.1) }
        }
    }

    #[test]
    fn blocks_keep_their_contents_and_are_reused_whoever_frees_them() {
        claim_arena();
        let mut random = fastrand::Rng::with_seed(1);
        let mut size = move || {
            let bits = random.u32(..18);
            random.usize(1..=1 << bits)
        };
        let mut live: Vec<Filled> = Vec::new();
        // Far more passes through the arena than it could hold.
        for round in 0..=255 {
            live.extend((0..200).map(|_| Filled::new(size(), round)));
            live = live.into_iter().map(|block| block.resized(size(), !round)).collect();
            let leaving = live.split_off(100);
            std::thread::spawn(|| leaving.into_iter().for_each(|block| drop(block.resized(24, 1)))).join().unwrap();
        }
        assert!(is_in_arena(Filled::new(LARGEST_BLOCK, 0).0 as *mut u8));
        assert!(OWN.with(|arena| arena.end.get() - arena.top.get()) > ARENA_SIZE / 2);
    }
}
