//! The loops inside `String`. Text is a `byte[]` of Latin-1, or a `byte[]` or `char[]` of UTF-16.

use super::arrays::first_difference;
use super::{Reference, checked};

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
        let (a, b) = (a.whole()?, b.whole()?);
        Some(first_difference(a, b).map_or(a.len() as i32 - b.len() as i32, |at| i32::from(a[at]) - i32::from(b[at])))
    })
}

/// A hash that happens to equal `FAILED` is merely computed again by baseline code.
pub extern "C" fn hash_latin1(text: Reference) -> i32 {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    checked(|| {
        let (quads, rest) = text.whole()?.as_chunks::<4>();
        let hash = quads
            .iter()
            .fold(0_i32, |hash, quad| hash.wrapping_mul(31_i32.pow(4)).wrapping_add(quad.iter().fold(0, step)));
        Some(rest.iter().fold(hash, step))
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
            wanted.slice(0, length)?,
        );
        Some(memchr::memmem::find(text, wanted).map_or(-1, |index| from + index as i32))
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
