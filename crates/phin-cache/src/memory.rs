//! The calls to the system. Mappings last as long as the process, and are executable, because records may be machine
//! code.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU8;

const PAGE: usize = 4096;

/// `address` 0 means anywhere.
fn map(address: usize, length: usize, protection: i32, flags: i32, file: i32) -> io::Result<*mut u8> {
    let fixed = if address == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
    let protection = protection | libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: no flag lets the call replace an existing mapping.
    match unsafe { libc::mmap(address as *mut _, length, protection, flags | fixed | libc::MAP_PRIVATE, file, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.cast()),
    }
}

/// Packs are replaced, never rewritten, so the bytes do not change.
pub(crate) fn map_file(file: &File, length: usize, address: usize) -> io::Result<&'static [u8]> {
    // SAFETY: the mapping has this length and is never removed.
    map(address, length, 0, 0, file.as_raw_fd()).map(|start| unsafe { std::slice::from_raw_parts(start, length) })
}

/// Unmaps the whole pages of `part` until they are next read. It must lie in what [`map_file`] gave.
pub(crate) fn release(part: &'static [u8]) {
    let skipped = part.as_ptr().align_offset(PAGE).min(part.len());
    // SAFETY: the pages are a file's that never changes, so they read the same afterwards.
    unsafe { libc::madvise(part[skipped..].as_ptr() as *mut _, part.len() - skipped, libc::MADV_DONTNEED) };
}

pub(crate) fn map_flags(length: usize) -> io::Result<&'static [AtomicU8]> {
    // SAFETY: the bytes are borrowed exclusively and for ever, and an `AtomicU8` is laid out as one.
    map_zeros(length, 0).map(|bytes| unsafe { std::slice::from_raw_parts(bytes.as_mut_ptr().cast(), length) })
}

pub(crate) fn map_zeros(length: usize, address: usize) -> io::Result<&'static mut [u8]> {
    let start = map(address, length, libc::PROT_WRITE, libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)?;
    // SAFETY: the mapping has this length, is never removed, and is handed out once.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, length) })
}

pub(crate) fn effective_user() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

/// Writing past this limit raises a signal.
pub(crate) fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: the call writes one `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
