//! Helpers for arguments as bytes.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{fs, io};

/// The most that an @argfile or options file may hold. Linux allows a command line only a few megabytes.
const MAX_FILE_SIZE: u64 = 256 << 20;

pub(crate) fn os(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

pub(crate) fn after<'a>(bytes: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    bytes.strip_prefix(prefix.as_bytes())
}

/// The part before the first `separator`, and the part after it if there is one.
pub(crate) fn split(bytes: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    match bytes.iter().position(|&byte| byte == separator) {
        Some(at) => (&bytes[..at], Some(&bytes[at + 1..])),
        None => (bytes, None),
    }
}

pub(crate) fn paths(list: &[u8]) -> impl Iterator<Item = PathBuf> {
    list.split(|&byte| byte == b':').filter(|path| !path.is_empty()).map(|path| os(path).into())
}

/// A decimal or `0x` number, with an optional `k`, `m`, `g` or `t`.
pub(crate) fn size(text: &[u8]) -> Option<u64> {
    let (digits, shift) = match text.split_last()? {
        (b'k' | b'K', digits) => (digits, 10),
        (b'm' | b'M', digits) => (digits, 20),
        (b'g' | b'G', digits) => (digits, 30),
        (b't' | b'T', digits) => (digits, 40),
        _ => (text, 0),
    };
    let (digits, radix) = after(digits, "0x").or(after(digits, "0X")).map_or((digits, 10), |hex| (hex, 16));
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    u64::from_str_radix(digits, radix).ok()?.checked_mul(1 << shift)
}

/// Splits a variable at white space outside quotes, and drops the quotes. `None` if a quote is unmatched.
pub(crate) fn words(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for &byte in text {
        match quote {
            None if byte.is_ascii_whitespace() => words.extend(word.take()),
            None if matches!(byte, b'"' | b'\'') => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            Some(open) if byte == open => quote = None,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

/// Reads a file of options, which may be a pipe.
pub(crate) fn read_file(path: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let size = fs::File::open(OsStr::from_bytes(path))?.take(MAX_FILE_SIZE + 1).read_to_end(&mut text)?;
    if size as u64 > MAX_FILE_SIZE { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(text) }
}
