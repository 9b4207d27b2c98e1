//! The loops inside `String`. Text is a `byte[]` of Latin-1, or a `byte[]` or `char[]` of UTF-16.

use super::arrays::{first_difference, hash_elements};
use super::{Number, Reference, checked};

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

/// The first index that `confirm` accepts, of those with the two `wanted` characters `distance` apart.
#[inline(always)]
fn scan(text: &[u16], distance: usize, wanted: [u16; 2], confirm: impl Fn(usize) -> bool) -> Option<usize> {
    const LANES: usize = 16;
    let (firsts, lasts) = (&text[..text.len().checked_sub(distance)?], &text[distance..]);
    let is_candidate = |(&first, &last): (&u16, &u16)| (first == wanted[0]) & (last == wanted[1]);
    let find_in =
        |mut range: std::ops::Range<usize>| range.find(|&at| is_candidate((&firsts[at], &lasts[at])) && confirm(at));
    let rows = firsts.as_chunks::<LANES>().0.iter().zip(lasts.as_chunks::<LANES>().0).enumerate();
    // Without an early exit, the test of a row is vectorised.
    rows.filter(|(_, (firsts, lasts))| firsts.iter().zip(*lasts).fold(false, |any, pair| any | is_candidate(pair)))
        .find_map(|(row, _)| find_in(row * LANES..(row + 1) * LANES))
        .or_else(|| find_in(firsts.len() / LANES * LANES..firsts.len()))
}

pub extern "C" fn index_of_utf16(text: Reference, wanted: i32, from: i32, end: i32) -> i32 {
    checked(|| {
        let text = text.slice(from, end.checked_sub(from)?)?;
        let found = u16::try_from(wanted).ok().and_then(|wanted| scan(text, 0, [wanted; 2], |_| true));
        Some(found.map_or(-1, |index| from + index as i32))
    })
}

/// Finds Latin-1 or UTF-16 text, which is not empty, in UTF-16.
pub(crate) extern "C" fn find_utf16<T: Number + Into<u16>>(
    text: Reference,
    end: i32,
    wanted: Reference,
    length: i32,
    from: i32,
) -> i32 {
    checked(|| {
        let (text, wanted) = (text.slice::<u16>(from, end.checked_sub(from)?)?, wanted.slice::<T>(0, length)?);
        let matches = |at: usize| wanted.iter().zip(&text[at..]).all(|(&a, &b)| a.into() == b);
        let found = scan(text, wanted.len().checked_sub(1)?, [wanted[0].into(), (*wanted.last()?).into()], matches);
        Some(found.map_or(-1, |index| from + index as i32))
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
