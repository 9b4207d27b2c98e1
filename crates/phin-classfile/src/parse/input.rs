//! A cursor over the file that reports truncation, and makes the errors that name the class.

use std::borrow::Cow;
use std::fmt::Arguments;

use crate::raw::{tail, u16_at};
use crate::{ErrorKind, FormatError, mutf8};

/// Boxed, so that success is returned in registers.
pub(super) type Parsed<T = ()> = Result<T, Box<FormatError>>;

/// HotSpot formats its messages into a buffer that holds this many bytes.
const LONGEST_MESSAGE: usize = 1023;

#[cold]
pub(super) fn error(kind: ErrorKind, message: Arguments<'_>) -> Box<FormatError> {
    let mut message = message.to_string();
    message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
    Box::new(FormatError { kind, message, class_name: Vec::new(), interfaces: Vec::new() })
}

#[cold]
pub(super) fn format_error(message: Arguments<'_>) -> Box<FormatError> {
    error(ErrorKind::ClassFormat, message)
}

#[cold]
fn truncated() -> Box<FormatError> {
    format_error(format_args!("Truncated class file"))
}

pub(super) struct Input<'a> {
    /// No longer than `u32::MAX`, so every offset fits the tables.
    bytes: &'a [u8],
    rest: &'a [u8],
    pub class_name: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8], class_name: &'a [u8]) -> Self {
        let bytes = &bytes[..bytes.len().min(u32::MAX as usize)];
        Self { bytes, rest: bytes, class_name }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        (self.bytes.len() - self.rest.len()) as u32
    }

    pub fn seek(&mut self, offset: u32) {
        self.rest = tail(self.bytes, offset as usize);
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Reports truncation ahead of any fault within the next `length` bytes.
    #[inline]
    pub fn need(&self, length: usize) -> Parsed {
        if length <= self.rest.len() { Ok(()) } else { Err(truncated()) }
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(truncated)
    }

    #[inline]
    pub fn skip(&mut self, length: u32) -> Parsed {
        self.take(length as usize).map(drop)
    }

    #[inline]
    pub fn u8(&mut self) -> Parsed<u8> {
        Ok(self.take(1)?[0])
    }

    #[inline]
    pub fn u16(&mut self) -> Parsed<u16> {
        self.row().map(|[value]| value)
    }

    #[inline]
    pub fn u32(&mut self) -> Parsed<u32> {
        self.row().map(|[high, low]| u32::from(high) << 16 | u32::from(low))
    }

    /// `N` two-byte values.
    #[inline]
    pub fn row<const N: usize>(&mut self) -> Parsed<[u16; N]> {
        let row = self.take(2 * N)?;
        Ok(std::array::from_fn(|column| u16_at(row, 2 * column)))
    }

    /// A count and that many rows, all of which must be present before any is looked at.
    #[inline]
    pub fn table<const N: usize>(&mut self) -> Parsed<impl ExactSizeIterator<Item = [u16; N]> + Clone + use<'a, N>> {
        let count = usize::from(u16_at(self.rest, 0));
        self.take(2 + 2 * N * count).map(crate::raw::rows)
    }

    pub fn name(&self) -> Cow<'a, str> {
        mutf8::to_string_lossy(self.class_name)
    }

    #[cold]
    pub fn malformed(&self, problem: Arguments<'_>) -> Box<FormatError> {
        format_error(format_args!("{problem} in class file {}", self.name()))
    }
}
