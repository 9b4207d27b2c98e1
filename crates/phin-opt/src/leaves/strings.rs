//! The loops inside `String`. Text is a `byte[]` of Latin-1, or a `byte[]` or `char[]` of UTF-16.

use super::arrays::{first_difference, hash_elements};
use super::{Number, Reference, checked};
use crate::ir::set_bits;
use std::arch::x86_64::*;

/// Up to this many bytes, a loop is quicker than the C library.
const SHORT: usize = 32;

pub extern "C" fn equals(a: Reference, b: Reference) -> i32 {
    checked(|| {
        let ((length, a), (other_length, b)) = (a.words()?, b.words()?);
        Some(
            (length == other_length && if length <= SHORT { a.iter().zip(b).all(|(a, b)| a == b) } else { a == b })
                .into(),
        )
    })
}

pub extern "C" fn compare_latin1(a: Reference, b: Reference) -> i32 {
    checked(|| {
        let (a, b) = (a.whole::<u8>()?, b.whole::<u8>()?);
        Some(first_difference(a, b).map_or(a.len() as i32 - b.len() as i32, |at| i32::from(a[at]) - i32::from(b[at])))
    })
}

/// A hash that happens to equal `FAILED` is merely computed again by baseline code.
pub extern "C" fn hash_latin1(text: Reference) -> i32 {
    checked(|| Some(hash_elements::<u8>(0, text.whole()?)))
}

pub extern "C" fn compare_utf16(a: Reference, b: Reference) -> i32 {
    checked(|| {
        let (at, a, b) = (first_difference(a.whole()?, b.whole()?), a.whole::<u16>()?, b.whole::<u16>()?);
        Some(at.map_or(a.len() as i32 - b.len() as i32, |at| i32::from(a[at / 2]) - i32::from(b[at / 2])))
    })
}

/// Where `wanted`, which is not empty, first occurs. A vector of places at a time is sifted by its first and last
/// characters. Unlike `memmem`, this prepares nothing, which matters more since most searches are short.
#[inline(always)]
fn find<T: Number + PartialEq + From<W> + Into<u16>, W: Number>(text: &[T], wanted: &[W]) -> Option<usize> {
    let (ends, lanes) = ([*wanted.first()?, *wanted.last()?].map(T::from), 16 / size_of::<T>());
    let places = (text.len() + 1).checked_sub(wanted.len())?;
    let matches = |&at: &usize| wanted.iter().zip(&text[at..]).all(|(&a, &b)| T::from(a) == b);
    let equal_bytes = |at: usize, character: T| {
        let (row, character) = (text[at..at + lanes].as_ptr(), character.into());
        // SAFETY: the row is 16 bytes, and every x86-64 processor has SSE2.
        unsafe {
            let row = _mm_loadu_si128(row.cast());
            _mm_movemask_epi8(match size_of::<T>() {
                1 => _mm_cmpeq_epi8(row, _mm_set1_epi8(character as i8)),
                _ => _mm_cmpeq_epi16(row, _mm_set1_epi16(character as i16)),
            })
        }
    };
    let mut start = 0;
    while start + lanes <= places {
        let candidates = equal_bytes(start, ends[0]) & equal_bytes(start + wanted.len() - 1, ends[1]);
        for byte in set_bits(candidates as u64) {
            if matches(&(start + byte / size_of::<T>())) {
                return Some(start + byte / size_of::<T>());
            }
        }
        start += lanes;
    }
    (start..places).find(matches)
}

pub extern "C" fn index_of_utf16(text: Reference, wanted: i32, from: i32, end: i32) -> i32 {
    checked(|| {
        let text = text.slice(from, end.checked_sub(from)?)?;
        let found = u16::try_from(wanted).ok().and_then(|wanted| find::<u16, u16>(text, &[wanted]));
        Some(found.map_or(-1, |index| from + index as i32))
    })
}

/// Finds Latin-1 or UTF-16 text, which is not empty, in UTF-16.
pub(crate) extern "C" fn find_utf16<T: Number>(
    text: Reference,
    end: i32,
    wanted: Reference,
    length: i32,
    from: i32,
) -> i32
where
    u16: From<T>,
{
    checked(|| {
        let (text, wanted) = (text.slice::<u16>(from, end.checked_sub(from)?)?, wanted.slice::<T>(0, length)?);
        (length > 0).then(|| find(text, wanted).map_or(-1, |index| from + index as i32))
    })
}

/// `StringUTF16.getChars`.
pub extern "C" fn copy_utf16(source: Reference, from: i32, end: i32, target: Reference, to: i32) -> i32 {
    checked(|| {
        let count = end.checked_sub(from)?;
        target.slice_mut::<u16>(to, count, &[source])?.copy_from_slice(source.slice(from, count)?);
        Some(0)
    })
}

/// How many bytes come before the first negative one.
pub extern "C" fn count_positives(bytes: Reference, start: i32, count: i32) -> i32 {
    checked(|| {
        let bytes = bytes.slice::<u8>(start, count)?;
        Some(if bytes.is_ascii() { count } else { bytes.iter().take_while(|byte| byte.is_ascii()).count() as i32 })
    })
}

pub extern "C" fn index_of_latin1(text: Reference, wanted: i32, from: i32, end: i32) -> i32 {
    checked(|| {
        let Ok(wanted) = u8::try_from(wanted) else { return Some(-1) };
        let found = memchr::memchr(wanted, text.slice(from, end.checked_sub(from)?)?);
        Some(found.map_or(-1, |index| from + index as i32))
    })
}

pub extern "C" fn has_negatives(bytes: Reference, start: i32, count: i32) -> i32 {
    checked(|| Some((!bytes.slice::<u8>(start, count)?.is_ascii()).into()))
}

pub extern "C" fn inflate(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> i32 {
    checked(|| {
        let (narrow, wide) = (source.slice::<u8>(from, count)?, target.slice_mut::<u16>(to, count, &[source])?);
        wide.iter_mut().zip(narrow).for_each(|(wide, &narrow)| *wide = narrow.into());
        Some(0)
    })
}

/// Gives `count` if every character is Latin-1. Otherwise what it wrote means nothing.
pub extern "C" fn compress(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> i32 {
    checked(|| {
        let (wide, narrow) = (source.slice::<u16>(from, count)?, target.slice_mut::<u8>(to, count, &[source])?);
        let all_bits = narrow.iter_mut().zip(wide).fold(0, |bits, (narrow, &wide)| {
            *narrow = wide as u8;
            bits | wide
        });
        (all_bits <= 0xff).then_some(count)
    })
}

pub extern "C" fn find_latin1(text: Reference, end: i32, wanted: Reference, length: i32, from: i32) -> i32 {
    checked(|| {
        let (text, wanted) = (
            text.slice::<u8>(0, end)?.get(usize::try_from(from).ok()?..).unwrap_or_default(),
            wanted.slice::<u8>(0, length)?,
        );
        Some(if wanted.is_empty() { from } else { find(text, wanted).map_or(-1, |index| from + index as i32) })
    })
}

/// Copies characters to bytes until one exceeds `LAST`, and gives their number.
pub extern "C" fn encode<const LAST: u16>(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> i32 {
    checked(|| {
        let (wide, narrow) = (source.slice::<u16>(from, count)?, target.slice_mut::<u8>(to, count, &[source])?);
        let chunks =
            wide.as_chunks::<16>().0.iter().take_while(|chunk| chunk.iter().fold(0, |bits, wide| bits | wide) <= LAST);
        let start = 16 * chunks.count();
        let fitting = start + wide[start..].iter().take_while(|&&wide| wide <= LAST).count();
        narrow[..fitting].iter_mut().zip(wide).for_each(|(narrow, &wide)| *narrow = wide as u8);
        Some(fitting as i32)
    })
}
