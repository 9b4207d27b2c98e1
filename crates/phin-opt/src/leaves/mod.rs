//! Functions that compiled code calls directly. None reaches a safepoint, so no object moves while one runs.
//!
//! Each takes references as compiled code holds them, typed as its Java method's descriptor says. It checks nulls and
//! bounds itself, and returns [`FAILED`] before writing anything if they are wrong. Java threads may race on an
//! array; then the numbers read are unspecified, as in Java, and nothing here depends on them for its safety.

pub(crate) mod aes;
pub mod arrays;
pub(crate) mod base64;
pub(crate) mod digests;
pub(crate) mod ghash;
pub(crate) mod integers;
pub mod math;
pub mod strings;

use phin_abi::{class, object};
use std::ptr::{self, NonNull};

pub const FAILED: i32 = i32::MIN;

#[inline(always)]
fn checked(body: impl FnOnce() -> Option<i32>) -> i32 {
    body().unwrap_or(FAILED)
}

/// Null or a live object. Only compiled code makes these.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Reference(u32);

/// The address of a class record.
#[derive(Clone, Copy, PartialEq)]
struct Class(u32);

impl Reference {
    /// # Safety
    /// `reference` is null or a live object for as long as the result is used.
    pub unsafe fn from_raw(reference: u32) -> Reference {
        Reference(reference)
    }

    fn address(self, offset: i64) -> *mut u8 {
        (((self.0 as usize) << object::REFERENCE_SHIFT).wrapping_add_signed(offset as isize)) as *mut u8
    }

    fn class(self) -> Option<Class> {
        // SAFETY: every object has a class word.
        (self.0 != 0).then(|| Class(unsafe { self.address(object::CLASS.into()).cast::<u32>().read() }))
    }

    /// The bytes of `count` elements from `start`, each of `1 << shift` bytes, if the array has
    /// them. The array's own elements may be of another size.
    #[inline(always)]
    fn bytes(self, start: i32, count: i32, shift: u32) -> Option<NonNull<[u8]>> {
        let (start, count) =
            ((u32::try_from(start).ok()? as usize) << shift, (u32::try_from(count).ok()? as usize) << shift);
        let data = self.address(i64::from(object::ARRAY_DATA) + start as i64);
        if start + count <= self.byte_length()? {
            NonNull::new(ptr::slice_from_raw_parts_mut(data, count))
        } else {
            None
        }
    }

    #[inline(always)]
    fn byte_length(self) -> Option<usize> {
        let class = self.class()?;
        // SAFETY: the object is an array, by the descriptor or because the caller has checked.
        let length = unsafe { self.address(object::ARRAY_LENGTH.into()).cast::<u32>().read() };
        Some((length as usize) << class.word(class::SIZE))
    }

    /// Elements of a primitive array, for the length of one leaf call.
    #[inline(always)]
    fn slice<'a, T: Number>(self, start: i32, count: i32) -> Option<&'a [T]> {
        let bytes = self.bytes(start, count, size_of::<T>().ilog2())?;
        // SAFETY: the range is inside the array, whose data is 8-byte aligned, and any bits are a valid `T`.
        Some(unsafe { NonNull::slice_from_raw_parts(bytes.cast(), count as usize).as_ref() })
    }

    /// As `slice`, unless the array is one of `others`, which the caller is reading.
    #[inline(always)]
    fn slice_mut<'a, T: Number>(self, start: i32, count: i32, others: &[Reference]) -> Option<&'a mut [T]> {
        (!others.contains(&self)).then_some(())?;
        let bytes = self.bytes(start, count, size_of::<T>().ilog2())?;
        // SAFETY: as in `slice`, and the caller holds no other slice of this array.
        Some(unsafe { NonNull::slice_from_raw_parts(bytes.cast(), count as usize).as_mut() })
    }

    /// A `byte[]` in words. What follows its last element, up to the end of the object, is zero.
    #[inline(always)]
    fn words<'a>(self) -> Option<(usize, &'a [u64])> {
        let bytes = self.whole::<u8>()?;
        // SAFETY: an array's data and its size are both aligned to 8 bytes.
        Some((bytes.len(), unsafe {
            std::slice::from_raw_parts(self.address(object::ARRAY_DATA.into()).cast(), bytes.len().div_ceil(8))
        }))
    }

    #[inline(always)]
    fn whole<'a, T: Number>(self) -> Option<&'a [T]> {
        self.slice(0, i32::try_from(self.byte_length()? / size_of::<T>()).ok()?)
    }
}

/// A type for which any bits are valid.
pub(crate) trait Number: Copy {}
impl Number for i8 {}
impl Number for i16 {}
impl Number for i32 {}
impl Number for u8 {}
impl Number for u16 {}
impl Number for u32 {}
impl Number for u64 {}

impl Class {
    fn word(self, offset: i32) -> u32 {
        // SAFETY: the offset is one from `phin_abi::class`, and the class of a live object is live.
        unsafe { ((self.0 + offset as u32) as usize as *const u32).read() }
    }

    fn component(self) -> Option<Class> {
        Some(Class(self.word(class::COMPONENT))).filter(|component| component.0 != 0)
    }

    fn is_primitive(self) -> bool {
        self.word(class::FLAGS) & class::FLAG_PRIMITIVE != 0
    }

    fn is_subtype(self, other: Class) -> bool {
        match other.word(class::DISPLAY_OFFSET) {
            0 => {
                let list = Class(self.word(class::SECONDARIES));
                (0..).map(|index| list.word(4 * index)).take_while(|&entry| entry != 0).any(|entry| entry == other.0)
            }
            offset => self.word(offset as i32) == other.0,
        }
    }
}
