//! Anonymous memory that costs nothing until it is touched.

use std::io;
use std::ops::Range;

pub struct Mapping {
    start: usize,
    length: usize,
}

impl Mapping {
    pub fn anywhere(length: usize) -> io::Result<Mapping> {
        Mapping::map(0, length, 0, 0)
    }

    /// Fails if any of the range is in use.
    pub fn at(range: Range<usize>, executable: bool) -> io::Result<Mapping> {
        let protection = if executable { libc::PROT_EXEC } else { 0 };
        Mapping::map(range.start, range.len(), protection, libc::MAP_FIXED_NOREPLACE)
            .map_err(|error| io::Error::other(format!("cannot reserve memory at {range:#x?}: {error}")))
    }

    fn map(address: usize, length: usize, protection: i32, flags: i32) -> io::Result<Mapping> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let protection = protection | libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: no flag lets the call replace an existing mapping.
        match unsafe { libc::mmap(address as *mut _, length, protection, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Mapping { start: start as usize, length }),
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.length
    }

    /// Gives whole pages back to the system; they read as zeros afterwards.
    ///
    /// # Safety
    /// `pages` lies within the mapping, and nothing refers to its contents.
    pub unsafe fn discard(&self, pages: Range<usize>) {
        // SAFETY: as the caller promises.
        unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and its owner hands out no address that outlives it.
        unsafe { libc::munmap(self.start as *mut _, self.length) };
    }
}
