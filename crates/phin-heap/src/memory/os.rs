//! The calls to the operating system.

use std::io;
use std::ops::Range;

pub(super) const PAGE: usize = 4 << 10;
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Zeroed address space that costs memory only where it is touched.
pub(super) struct Mapping(Range<usize>);

impl Mapping {
    pub fn anywhere(bytes: usize) -> io::Result<Mapping> {
        Mapping::map(0, bytes, 0)
    }

    /// Fails if anything is already mapped in `range`.
    pub fn fixed(range: Range<usize>) -> io::Result<Mapping> {
        let mapping = Mapping::map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE)?;
        // Kernels before 4.17 take the address as a hint.
        if mapping.0 == range { Ok(mapping) } else { Err(io::ErrorKind::AddrInUse.into()) }
    }

    fn map(address: usize, bytes: usize, flags: i32) -> io::Result<Mapping> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED, no existing mapping is replaced.
        let start = unsafe { libc::mmap(address as *mut _, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping(start as usize..start as usize + bytes))
    }

    #[inline(always)]
    pub fn start(&self) -> usize {
        self.0.start
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

/// # Safety
/// The range is empty, or is mapped and not in use.
pub(super) unsafe fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(byte, range.len()) }
}

/// Zeroes a range, by giving its pages back if there are enough of them to be worth the faults that follow.
///
/// # Safety
/// As for `fill`.
pub(super) unsafe fn discard(range: Range<usize>) {
    let pages = range.start.next_multiple_of(PAGE)..range.end / PAGE * PAGE;
    // SAFETY: the caller's promise. Private anonymous pages read as zero after MADV_DONTNEED.
    unsafe {
        if pages.len() >= 64 * PAGE && libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) == 0 {
            fill(range.start..pages.start, 0);
            fill(pages.end..range.end, 0);
        } else {
            fill(range, 0);
        }
    }
}

/// Backs a range with memory in one call, which costs less than a fault for each page. Old kernels refuse.
pub(super) fn populate(range: Range<usize>) {
    let start = range.start / PAGE * PAGE;
    // SAFETY: this changes no contents.
    unsafe { libc::madvise(start as *mut _, range.end - start, libc::MADV_POPULATE_WRITE) };
}

/// Only advice, so a kernel without huge pages may refuse it.
pub(super) fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: this changes no contents.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_HUGEPAGE) };
}
