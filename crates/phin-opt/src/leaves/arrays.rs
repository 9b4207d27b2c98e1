//! Copying, comparing and hashing arrays.

use super::{Class, FAILED, Number, Reference, checked};
use phin_abi::{class, object, space};
use smallvec::SmallVec;
use std::arch::x86_64::*;

const HASH_LANES: usize = 32;
/// The weight of each lane in a hash: the powers of 31, falling to 1.
const POWERS: [i32; HASH_LANES] = {
    let (mut powers, mut lane) = ([1_i32; HASH_LANES], HASH_LANES - 1);
    while lane > 0 {
        powers[lane - 1] = powers[lane].wrapping_mul(31);
        lane -= 1;
    }
    powers
};

/// `System.arraycopy`.
pub extern "C" fn copy(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> i32 {
    try_copy(source, from, target, to, count).map_or(FAILED, |()| 0)
}

/// As [`copy`], for primitive arrays of one class, once compiled code has checked everything.
pub(crate) extern "C" fn copy_checked(
    source: Reference,
    from: u32,
    target: Reference,
    to: u32,
    count: u32,
    shift: u32,
) {
    let element =
        |array: Reference, index: u32| array.address(i64::from(object::ARRAY_DATA) + (i64::from(index) << shift));
    // SAFETY: both ranges were checked.
    unsafe { move_bytes(element(source, from), element(target, to), (count as usize) << shift) };
}

#[inline(always)]
fn try_copy(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> Option<()> {
    let (source_class, target_class) = (source.class()?, target.class()?);
    let wanted = target_class.component()?;
    if source_class != target_class && !source_class.is_subtype(target_class) {
        return copy_checking_each(source, from, target, to, count, wanted);
    }
    let shift = target_class.word(class::SIZE);
    let (read, written) = (source.bytes(from, count, shift)?, target.bytes(to, count, shift)?);
    // SAFETY: both ranges were checked.
    unsafe { move_bytes(read.as_ptr().cast(), written.as_ptr().cast(), read.len()) };
    if !wanted.is_primitive() {
        mark_cards(written.addr().get(), written.len());
    }
    Some(())
}

#[inline(never)]
fn copy_checking_each(
    source: Reference,
    from: i32,
    target: Reference,
    to: i32,
    count: i32,
    wanted: Class,
) -> Option<()> {
    (!source.class()?.component()?.is_primitive() && !wanted.is_primitive()).then_some(())?;
    // Each element is read once, so that a racing store cannot slip past the check.
    let elements = SmallVec::<[u32; 64]>::from_slice(source.slice(from, count)?);
    let (written, mut accepted) = (target.slice_mut::<u32>(to, count, &[])?, wanted);
    for class in elements.iter().filter_map(|&element| Reference(element).class()) {
        accepted = (class == accepted || class.is_subtype(wanted)).then_some(class)?;
    }
    written.copy_from_slice(&elements);
    mark_cards(written.as_ptr() as usize, size_of_val(written));
    Some(())
}

/// `memmove`, without the call for the short lengths that strings mostly have. Neither splits an aligned element.
///
/// # Safety
/// Both ranges are valid.
#[inline(always)]
unsafe fn move_bytes(from: *const u8, to: *mut u8, length: usize) {
    /// # Safety
    /// As above, and the ranges hold from one to two `T`s.
    #[inline(always)]
    unsafe fn ends<T>(from: *const u8, to: *mut u8, length: usize) {
        // SAFETY: as the caller promises.
        unsafe {
            let ends =
                [0, length - size_of::<T>()].map(|offset| (offset, from.add(offset).cast::<T>().read_unaligned()));
            ends.into_iter().for_each(|(offset, end)| to.add(offset).cast::<T>().write_unaligned(end));
        }
    }
    // SAFETY: as the caller promises.
    unsafe {
        match length {
            17.. => to.copy_from(from, length),
            8.. => ends::<u64>(from, to, length),
            4.. => ends::<u32>(from, to, length),
            2.. => ends::<u16>(from, to, length),
            1 => *to = *from,
            0 => {}
        }
    }
}

#[inline(always)]
fn mark_cards(address: usize, length: usize) {
    for card in address >> object::CARD_SHIFT..(address + length).div_ceil(1 << object::CARD_SHIFT) {
        // SAFETY: the card table covers the heap.
        unsafe { ((space::CARDS.start + card) as *mut u8).write_volatile(object::CARD_DIRTY) };
    }
}

/// `ArraysSupport.vectorizedMismatch`: the index of the first element that differs, or the complement of the number
/// of elements left unchecked.
pub extern "C" fn mismatch(a: Reference, a_offset: i64, b: Reference, b_offset: i64, count: i32, shift: u32) -> i32 {
    let length = (count.max(0) as usize) << shift;
    if length == 0 {
        return !0;
    }
    // SAFETY: the method is as unchecked as `Unsafe`; its callers in the JDK have checked both ranges.
    let [a, b] = [(a, a_offset), (b, b_offset)]
        .map(|(base, offset)| unsafe { std::slice::from_raw_parts(base.address(offset), length) });
    first_difference(a, b).map_or(!0, |byte| (byte >> shift) as i32)
}

/// Within the shorter slice.
#[inline(always)]
pub(super) fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    #[inline(always)]
    fn skip_equal<const N: usize>(a: &[u8], b: &[u8], start: usize) -> usize {
        let chunks = a[start..].as_chunks::<N>().0.iter().zip(b[start..].as_chunks::<N>().0);
        start + N * chunks.take_while(|(a, b)| a == b).count()
    }
    // The C library compares the long chunks, with the widest vectors that there are.
    let equal = skip_equal::<16>(a, b, skip_equal::<512>(a, b, 0));
    a[equal..].iter().zip(&b[equal..]).position(|(a, b)| a != b).map(|index| equal + index)
}

/// Adds `count` elements from `from` to a hash, as `Arrays.hashCode` does. A hash that happens to equal `FAILED` is
/// merely computed again by baseline code.
pub(crate) extern "C" fn hash<T: Number + Into<i32>>(array: Reference, from: i32, count: i32, first: i32) -> i32 {
    checked(|| Some(hash_elements(first, array.slice::<T>(from, count)?)))
}

#[inline(always)]
pub(super) fn hash_elements<T: Number + Into<i32>>(first: i32, elements: &[T]) -> i32 {
    #[target_feature(enable = "avx2")]
    fn wide<T: Number + Into<i32>>(first: i32, rows: &[[T; HASH_LANES]]) -> i32 {
        let stride = _mm256_set1_epi32(POWERS[0].wrapping_mul(31));
        let mut sums = [_mm256_setzero_si256(); HASH_LANES / 8];
        sums[HASH_LANES / 8 - 1] = _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, first);
        for row in rows {
            for (sum, eight) in sums.iter_mut().zip(row.as_chunks::<8>().0) {
                let at = |index: usize| eight[index].into();
                let widened = _mm256_setr_epi32(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
                *sum = _mm256_add_epi32(_mm256_mullo_epi32(*sum, stride), widened);
            }
        }
        // SAFETY: the sizes are equal, and any bits are valid.
        let lanes: [i32; HASH_LANES] = unsafe { std::mem::transmute(sums) };
        lanes.iter().zip(POWERS).fold(0, |hash, (lane, power)| hash.wrapping_add(lane.wrapping_mul(power)))
    }
    let (first, elements) = match elements.as_chunks() {
        // SAFETY: the processor has AVX2.
        (rows @ [_, ..], rest) if is_x86_feature_detected!("avx2") => (unsafe { wide(first, rows) }, rest),
        _ => (first, elements),
    };
    let step = |hash: i32, &element: &T| hash.wrapping_mul(31).wrapping_add(element.into());
    let (quads, rest) = elements.as_chunks::<4>();
    let hash =
        quads.iter().fold(first, |hash, quad| hash.wrapping_mul(31_i32.pow(4)).wrapping_add(quad.iter().fold(0, step)));
    rest.iter().fold(hash, step)
}
