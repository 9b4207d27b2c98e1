//! Bare references, and reading and writing the objects behind them.
//!
//! An [`Obj`] borrows its thread, so no collection can come while it exists. Using a null one panics. That an offset
//! suits the object is the caller's claim, which debug builds check as far as the object's size.

use std::cell::Cell;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use phin_abi::object::MIRROR_CLASS;
use phin_classfile::descriptor::Kind;
use phin_heap::{Ref, Scalar};

use crate::{ClassRef, KnownField, Thread};

/// The type of a [`KnownField`] that holds an object.
pub enum Reference {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Obj<'t>(Ref, PhantomData<&'t Thread>);

impl Thread {
    /// Makes the identity hashes that this thread gives out next independent of how many it has given out so far.
    pub fn restart_identity_hashes(&self, seed: NonZeroU32) {
        HASH_STATE.set(seed.get());
    }

    /// # Safety
    /// The low half of `word` is null or a reference that was read from a root or an object since the last safepoint.
    #[inline]
    pub unsafe fn obj_from_word(&self, word: u64) -> Obj<'_> {
        Obj(Ref(word as u32), PhantomData)
    }
}

thread_local!(static HASH_STATE: Cell<u32> = const { Cell::new(0) });

fn fresh_hash() -> u32 {
    static SEEDS: AtomicU32 = AtomicU32::new(1);
    let mut state = match HASH_STATE.get() {
        0 => SEEDS.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9) | 1,
        state => state,
    };
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    HASH_STATE.set(state);
    state
}

impl<'t> Obj<'t> {
    pub const NULL: Obj<'static> = Obj(Ref::NULL, PhantomData);

    /// # Safety
    /// `raw` is null or valid, and no collection runs during `'t`.
    #[inline]
    pub unsafe fn from_raw(raw: Ref) -> Obj<'t> {
        Obj(raw, PhantomData)
    }

    #[inline]
    pub fn raw(self) -> Ref {
        self.0
    }

    /// The reference as a word of the calling convention.
    #[inline]
    pub fn word(self) -> u64 {
        self.0.0.into()
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline]
    pub fn non_null(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    #[inline]
    pub(super) fn valid(self) -> Ref {
        assert!(!self.is_null(), "a null object is used");
        self.0
    }

    #[inline]
    pub fn class(self) -> ClassRef {
        // SAFETY: the object is valid, and keeps its class loaded.
        unsafe { ClassRef::from_address(self.valid().class_address()).unwrap_unchecked() }
    }

    /// False for null.
    #[inline]
    pub fn is_instance_of(self, class: ClassRef) -> bool {
        !self.is_null() && self.class().is_subtype_of(class)
    }

    /// The class that this `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class(self) -> ClassRef {
        debug_assert_eq!(self.class().name(), b"java/lang/Class");
        // SAFETY: a mirror holds the address of its class, and keeps it loaded.
        unsafe { ClassRef::from_address(self.load(MIRROR_CLASS as usize, Relaxed)) }.expect("a mirror has a class")
    }

    /// The size in bytes, header included.
    pub fn size(self) -> usize {
        // SAFETY: the object is valid.
        unsafe { self.valid().size() }
    }

    #[inline]
    pub fn identity_hash(self) -> u32 {
        // SAFETY: the object is valid.
        unsafe { self.valid().identity_hash(fresh_hash) }
    }

    pub(crate) fn mark(self) -> &'t AtomicU32 {
        // SAFETY: the object stays valid for `'t`.
        unsafe { self.valid().mark() }
    }

    #[inline]
    fn holding<T>(self, offset: usize) -> Ref {
        debug_assert!(offset.is_multiple_of(size_of::<T>()) && offset + size_of::<T>() <= self.size());
        self.valid()
    }

    #[inline]
    pub fn load<T: Scalar>(self, offset: usize, order: Ordering) -> T {
        // SAFETY: the object is valid, and has a `T` at this offset.
        unsafe { self.holding::<T>(offset).load(offset, order) }
    }

    #[inline]
    pub fn store<T: Scalar>(self, offset: usize, value: T, order: Ordering) {
        // SAFETY: the object is valid, and has a `T` at this offset.
        unsafe { self.holding::<T>(offset).store(offset, value, order) }
    }

    #[inline]
    pub fn load_reference(self, offset: usize, order: Ordering) -> Obj<'t> {
        Obj(self.load(offset, order), PhantomData)
    }

    /// Reads a field or element as a word of the calling convention.
    pub fn load_word(self, kind: Kind, offset: usize, order: Ordering) -> u64 {
        match kind {
            Kind::Boolean => self.load::<u8>(offset, order).into(),
            Kind::Byte => (self.load::<i8>(offset, order) as u32).into(),
            Kind::Char => self.load::<u16>(offset, order).into(),
            Kind::Short => (self.load::<i16>(offset, order) as u32).into(),
            Kind::Int | Kind::Float | Kind::Reference => self.load::<u32>(offset, order).into(),
            Kind::Long | Kind::Double => self.load(offset, order),
            Kind::Void => 0,
        }
    }

    /// The counterpart of [`load_word`](Self::load_word). A reference must be null or valid.
    pub fn store_word(self, kind: Kind, offset: usize, word: u64, order: Ordering) {
        match kind {
            Kind::Boolean => self.store(offset, word as u8 & 1, order),
            Kind::Byte => self.store(offset, word as u8, order),
            Kind::Char | Kind::Short => self.store(offset, word as u16, order),
            Kind::Int | Kind::Float => self.store(offset, word as u32, order),
            Kind::Long | Kind::Double => self.store(offset, word, order),
            Kind::Reference => self.store(offset, Ref(word as u32), order),
            Kind::Void => {}
        }
    }

    #[inline]
    pub fn get<T: Scalar>(self, field: &KnownField<T>) -> T {
        self.load(field.offset(), Relaxed)
    }

    #[inline]
    pub fn set<T: Scalar>(self, field: &KnownField<T>, value: T) {
        self.store(field.offset(), value, Relaxed);
    }

    #[inline]
    pub fn get_volatile<T: Scalar>(self, field: &KnownField<T>) -> T {
        self.load(field.offset(), SeqCst)
    }

    #[inline]
    pub fn set_volatile<T: Scalar>(self, field: &KnownField<T>, value: T) {
        self.store(field.offset(), value, SeqCst);
    }

    #[inline]
    pub fn reference(self, field: &KnownField<Reference>) -> Obj<'t> {
        self.load_reference(field.offset(), Ordering::Acquire)
    }

    #[inline]
    pub fn set_reference(self, field: &KnownField<Reference>, value: Obj<'_>) {
        self.store(field.offset(), value.0, Ordering::Release);
    }
}
