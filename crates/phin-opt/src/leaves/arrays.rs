//! Copying and comparing arrays.

use super::{Class, FAILED, Reference};
use phin_abi::{class, object, space};

/// `System.arraycopy`.
pub extern "C" fn copy(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> i32 {
    try_copy(source, from, target, to, count).map_or(FAILED, |()| 0)
}

#[inline(always)]
fn try_copy(source: Reference, from: i32, target: Reference, to: i32, count: i32) -> Option<()> {
    let (source_class, target_class) = (source.class()?, target.class()?);
    let component = |class: Class| Some(Class(class.word(class::COMPONENT))).filter(|component| component.0 != 0);
    let is_reference = |component: Class| component.word(class::FLAGS) & class::FLAG_PRIMITIVE == 0;
    let (held, wanted) = (component(source_class)?, component(target_class)?);
    let shift = target_class.word(class::SIZE);
    let (read, written) = (source.bytes(from, count, shift)?, target.bytes(to, count, shift)?);
    if held != wanted {
        let fits = |&element: &u32| Reference(element).class().is_none_or(|class| class.is_subtype(wanted));
        (is_reference(held) && is_reference(wanted)).then_some(())?;
        if !held.is_subtype(wanted) {
            // Each element is read once, so that a racing store cannot slip past the check.
            let elements = source.slice::<u32>(from, count)?.to_vec();
            elements.iter().all(fits).then_some(())?;
            target.slice_mut(to, count, &[])?.copy_from_slice(&elements);
            mark_cards(written.addr().get(), written.len());
            return Some(());
        }
    }
    // SAFETY: both ranges were checked. They are aligned to their elements, which `memmove` then never splits.
    unsafe { written.cast::<u8>().copy_from(read.cast(), read.len()) };
    if is_reference(wanted) {
        mark_cards(written.addr().get(), written.len());
    }
    Some(())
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
    let words = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
    let equal = 16 * words.take_while(|(a, b)| a == b).count();
    a[equal..].iter().zip(&b[equal..]).position(|(a, b)| a != b).map(|index| equal + index)
}
