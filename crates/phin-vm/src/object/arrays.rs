//! Array elements. Indexes and element sizes are checked, and a wrong one panics.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use phin_abi::object::ARRAY_DATA;
use phin_classfile::descriptor::Kind;
use phin_heap::Scalar;

use crate::Obj;

const PIECE_BYTES: usize = 2048;

impl<'t> Obj<'t> {
    #[inline]
    pub fn length(self) -> usize {
        assert!(self.class().is_array());
        // SAFETY: the object is a valid array.
        unsafe { self.valid().array_length() as usize }
    }

    #[inline]
    fn element_shift(self) -> u32 {
        self.class().shape().size()
    }

    /// The byte offset of an element; `index` may be the length.
    #[inline]
    pub fn element_offset(self, index: usize) -> usize {
        assert!(index <= self.length());
        ARRAY_DATA as usize + (index << self.element_shift())
    }

    /// Where the elements lie, until the next collection.
    #[inline]
    pub fn data(self) -> *mut u8 {
        (self.valid().address() + ARRAY_DATA as usize) as *mut u8
    }

    fn checked_data<T: Scalar>(self, range: &Range<usize>) -> *mut T {
        assert!(range.start <= range.end && range.end <= self.length() && 1 << self.element_shift() == size_of::<T>());
        assert!(!T::IS_REFERENCE && self.class().element_kind() != Some(Kind::Reference));
        self.data().cast::<T>().wrapping_add(range.start)
    }

    /// The elements of a primitive array. If Java code writes to it meanwhile, the values read are unspecified.
    pub fn elements<T: Scalar>(self) -> &'t [T] {
        let all = 0..self.length();
        // SAFETY: the elements are `T`s, valid for any bits, and do not move during `'t`.
        unsafe { std::slice::from_raw_parts(self.checked_data(&all), all.end) }
    }

    pub fn write_elements<T: Scalar>(self, start: usize, values: &[T]) {
        // SAFETY: the range was checked to lie within the array.
        unsafe { self.checked_data::<T>(&(start..start + values.len())).copy_from(values.as_ptr(), values.len()) }
    }

    pub fn element(self, index: usize) -> Obj<'t> {
        assert!(index < self.length() && self.class().element_kind() == Some(Kind::Reference));
        self.load_reference(self.element_offset(index), Relaxed)
    }

    /// Makes no store check.
    pub fn set_element(self, index: usize, value: Obj<'_>) {
        assert!(index < self.length() && self.class().element_kind() == Some(Kind::Reference));
        self.store(self.element_offset(index), value.raw(), Relaxed);
    }

    /// Copies as `memmove` does, between arrays of one element size, with no store checks.
    #[inline]
    pub fn copy_elements(self, start: usize, to: Obj<'_>, to_start: usize, count: usize) {
        let shift = self.element_shift();
        assert!(shift == to.element_shift() && start + count <= self.length() && to_start + count <= to.length());
        let (from_offset, to_offset, bytes) = (start << shift, to_start << shift, count << shift);
        let references = to.class().element_kind() == Some(Kind::Reference);
        // SAFETY: both ranges were checked to lie within their arrays.
        unsafe {
            let (from, into) = (self.data().add(from_offset), to.data().add(to_offset));
            if references {
                copy_whole::<u32>(from.cast(), into.cast(), count);
                to.raw().mark_cards(ARRAY_DATA as usize + to_offset, bytes);
            } else {
                into.copy_from(from, bytes);
            }
        }
    }
}

/// Copies so that a racing reader never sees half an element. The C library's `memmove` does that for aligned elements
/// with its vector loops, but for very large blocks it may use `rep movsb`, so the copy goes in pieces.
///
/// # Safety
/// As for `ptr::copy`.
#[inline]
unsafe fn copy_whole<T>(from: *const T, to: *mut T, count: usize) {
    let piece = PIECE_BYTES / size_of::<T>();
    let starts = (0..count).step_by(piece);
    // SAFETY: each piece lies within both ranges, and the order suits their overlap.
    let copy = |start: usize| unsafe { to.add(start).copy_from(from.add(start), piece.min(count - start)) };
    if to.cast_const() <= from { starts.for_each(copy) } else { starts.rev().for_each(copy) }
}
