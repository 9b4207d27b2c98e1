//! Compressed references, and access to the objects behind them. Java threads may race, so every access is atomic.
//!
//! # Safety
//! A reference is *valid* if it is not null and no collection has run since it was allocated or loaded from a root or
//! from a valid object. Every unsafe method here needs a valid `self`, and an `offset` at which the object has an
//! aligned field or element of the type accessed.

use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use phin_abi::object::{ARRAY_LENGTH, CLASS, HASH_SHIFT, MARK, REFERENCE_SHIFT};

use super::{Object, Shape};
use crate::memory::{YOUNG_START, cards};

/// An object's address shifted right by three, or 0 for null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Ref(pub u32);

impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline]
    pub const fn from_address(address: usize) -> Ref {
        Ref((address >> REFERENCE_SHIFT) as u32)
    }

    #[inline]
    pub const fn address(self) -> usize {
        (self.0 as usize) << REFERENCE_SHIFT
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Whether a young collection may move the object. False for null.
    #[inline]
    pub const fn is_young(self) -> bool {
        self.0 >= Ref::from_address(YOUNG_START).0
    }

    /// The word that holds the lock bits and the hash. Writers must keep `COLLECTOR_BITS` as they are.
    ///
    /// # Safety
    /// `self` is valid for as long as the result is used.
    #[inline]
    pub unsafe fn mark<'a>(self) -> &'a AtomicU32 {
        // SAFETY: every object starts with an aligned header.
        unsafe { AtomicU32::from_ptr((self.address() + MARK as usize) as *mut u32) }
    }

    /// The address of the class record.
    ///
    /// # Safety
    /// `self` is valid.
    #[inline]
    pub unsafe fn class_address(self) -> u32 {
        // SAFETY: every object has a class word.
        unsafe { self.load(CLASS as usize, Relaxed) }
    }

    /// # Safety
    /// `self` is valid, and its class stays loaded for as long as the result is used.
    #[inline]
    pub unsafe fn shape<'a>(self) -> &'a Shape {
        // SAFETY: a class record starts with its shape.
        unsafe { &*(self.class_address() as usize as *const Shape) }
    }

    /// # Safety
    /// `self` is a valid array.
    #[inline]
    pub unsafe fn array_length(self) -> u32 {
        // SAFETY: every array has a length.
        unsafe { self.load(ARRAY_LENGTH as usize, Relaxed) }
    }

    /// The size in bytes, header and padding included.
    ///
    /// # Safety
    /// `self` is valid.
    #[inline]
    pub unsafe fn size(self) -> usize {
        // This reads only words that never change, so the world need not be stopped.
        Object::from(self).size()
    }

    /// The identity hash. If there is none yet, the low 27 bits of `fresh()` become it, unless another thread is first.
    ///
    /// # Safety
    /// `self` is valid.
    #[inline]
    pub unsafe fn identity_hash(self, fresh: impl FnOnce() -> u32) -> u32 {
        // SAFETY: the caller's promise.
        let mark = unsafe { self.mark() };
        let known = mark.load(Relaxed) >> HASH_SHIFT;
        if known != 0 {
            return known;
        }
        let hash = (fresh() & (u32::MAX >> HASH_SHIFT)).max(1);
        let assign = |word: u32| (word >> HASH_SHIFT == 0).then_some(word | hash << HASH_SHIFT);
        mark.fetch_update(Relaxed, Relaxed, assign).map_or_else(|word| word >> HASH_SHIFT, |_| hash)
    }

    /// # Safety
    /// `self` is valid and has a `T` at `offset`.
    #[inline]
    pub unsafe fn load<T: Scalar>(self, offset: usize, order: Ordering) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::load(self.address() + offset, order) }
    }

    /// Storing a `Ref` marks the card.
    ///
    /// # Safety
    /// `self` is valid and has a `T` at `offset`. A `Ref` value is null or valid.
    #[inline]
    pub unsafe fn store<T: Scalar>(self, offset: usize, value: T, order: Ordering) {
        // SAFETY: the caller's promise.
        unsafe {
            T::store(self.address() + offset, value, order);
            self.after_store::<T>(offset);
        }
    }

    /// Compares bits, sequentially consistently, and gives the previous value either way.
    ///
    /// # Safety
    /// As for [`Ref::store`].
    #[inline]
    pub unsafe fn compare_exchange<T: Scalar>(self, offset: usize, expected: T, new: T) -> Result<T, T> {
        // SAFETY: the caller's promise.
        unsafe {
            T::compare_exchange(self.address() + offset, expected, new).inspect(|_| self.after_store::<T>(offset))
        }
    }

    /// Records that `bytes` bytes from `offset` were filled with references in bulk, as by an array copy or a clone.
    ///
    /// # Safety
    /// `self` is valid and spans the range.
    #[inline]
    pub unsafe fn mark_cards(self, offset: usize, bytes: usize) {
        if !self.is_young() {
            // SAFETY: the range lies in an object, so in the heap.
            unsafe { cards::mark_cards(self.address() + offset, bytes) }
        }
    }

    #[inline]
    unsafe fn after_store<T: Scalar>(self, offset: usize) {
        if T::IS_REFERENCE && !self.is_young() {
            // SAFETY: the caller just stored at this address in the heap.
            unsafe { cards::mark_card(self.address() + offset) }
        }
    }
}

/// A type that a field or an element can have. The methods take any address, so they also serve off-heap access; they
/// mark no cards.
pub trait Scalar: Copy {
    const IS_REFERENCE: bool;

    /// # Safety
    /// `address` is readable and aligned.
    unsafe fn load(address: usize, order: Ordering) -> Self;

    /// # Safety
    /// `address` is writable and aligned.
    unsafe fn store(address: usize, value: Self, order: Ordering);

    /// # Safety
    /// `address` is writable and aligned.
    unsafe fn compare_exchange(address: usize, expected: Self, new: Self) -> Result<Self, Self>;
}

macro_rules! scalars {
    ($($type:ty: $atomic:ty, $is_reference:literal, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Scalar for $type {
            const IS_REFERENCE: bool = $is_reference;

            #[inline]
            unsafe fn load(address: usize, order: Ordering) -> Self {
                // SAFETY: the caller's promise.
                $from_bits(unsafe { <$atomic>::from_ptr(address as *mut _) }.load(order))
            }

            #[inline]
            unsafe fn store(address: usize, value: Self, order: Ordering) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(address as *mut _) }.store($to_bits(value), order)
            }

            #[inline]
            unsafe fn compare_exchange(address: usize, expected: Self, new: Self) -> Result<Self, Self> {
                // SAFETY: the caller's promise.
                let cell = unsafe { <$atomic>::from_ptr(address as *mut _) };
                let result = cell.compare_exchange($to_bits(expected), $to_bits(new), SeqCst, SeqCst);
                result.map($from_bits).map_err($from_bits)
            }
        }
    )*};
}

scalars! {
    u8: AtomicU8, false, u8::from, u8::from;
    u16: AtomicU16, false, u16::from, u16::from;
    u32: AtomicU32, false, u32::from, u32::from;
    u64: AtomicU64, false, u64::from, u64::from;
    i8: AtomicU8, false, i8::cast_unsigned, u8::cast_signed;
    i16: AtomicU16, false, i16::cast_unsigned, u16::cast_signed;
    i32: AtomicU32, false, i32::cast_unsigned, u32::cast_signed;
    i64: AtomicU64, false, i64::cast_unsigned, u64::cast_signed;
    f32: AtomicU32, false, f32::to_bits, f32::from_bits;
    f64: AtomicU64, false, f64::to_bits, f64::from_bits;
    Ref: AtomicU32, true, reference_bits, Ref;
}

#[inline]
fn reference_bits(reference: Ref) -> u32 {
    reference.0
}
