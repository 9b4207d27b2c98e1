//! Bounds-checked reading of binary formats.

use std::io;

use crate::MAX_RESOURCE_SIZE;

pub(crate) fn corrupt(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

/// Checks a size that a file states against [`MAX_RESOURCE_SIZE`].
pub(crate) fn checked_size(size: u64) -> io::Result<usize> {
    usize::try_from(size).ok().filter(|&size| size <= MAX_RESOURCE_SIZE).ok_or_else(|| corrupt("larger than 2 GiB"))
}

/// The bytes not yet read. Integers are little-endian.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, count: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| corrupt("truncated"))
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub fn u8(&mut self) -> io::Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> io::Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> io::Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Continues the big-endian number `high` with `count` more bytes.
    pub fn big_endian(&mut self, high: u64, count: usize) -> io::Result<u64> {
        Ok(self.take(count)?.iter().fold(high, |value, &byte| value << 8 | u64::from(byte)))
    }
}
