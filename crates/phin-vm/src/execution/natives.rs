//! Methods that are built into the VM, and the shims that unpack their arguments.
//!
//! An *entry* is a `fn(&mut Thread, ...) -> JResult<R>` over handles, and may do anything. A *leaf* is a
//! `fn(...) -> R` over bare [`Obj`]s, of at most six arguments; it is called without a frame, so it must not throw,
//! allocate objects or block. Either takes the Java method's arguments in order, the receiver first, and no class for
//! a static method.
//!
//! An *attempt* is a leaf that stands in for a method with bytecode, and returns an `int` or less. On anything unusual
//! it gives [`FAILED`] or `None`, having done nothing. Then the bytecode runs instead, from that call on.

use std::marker::PhantomData;

use phin_abi::REGISTER_ARGUMENTS;
use phin_heap::Ref;
use phin_opt::leaves::{self, FAILED};

use crate::{Handle, JResult, MethodRef, Obj, Thread};

pub type NativeFn = fn(&mut Thread, &Arguments<'_>) -> JResult<u64>;

type LeafShim = extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

#[derive(Clone, Copy)]
pub enum Native {
    Entry(NativeFn),
    Leaf(LeafShim),
    Attempt(LeafShim),
}

/// The built-in methods of one class, as `(name, descriptor, implementation)`.
pub struct NativeTable {
    pub class: &'static str,
    pub methods: &'static [(&'static str, &'static str, Native)],
}

impl NativeTable {
    pub fn find(&self, method: MethodRef) -> Option<Native> {
        let (name, descriptor) = (method.name(), method.descriptor());
        self.methods.iter().find(|row| row.0.as_bytes() == name && row.1.as_bytes() == descriptor).map(|row| row.2)
    }
}

/// Makes a [`NativeTable`]: `natives! { "java/lang/Object"; leaf "hashCode" "()I" => hash_code; entry ... }`.
#[macro_export]
macro_rules! natives {
    ($class:expr; $($kind:ident $name:literal $descriptor:literal => $function:expr;)*) => {
        $crate::execution::NativeTable { class: $class, methods: &[$(($name, $descriptor, $crate::natives!(@$kind $function))),*] }
    };
    (@entry $function:expr) => {
        $crate::execution::Native::Entry(|t, arguments| $crate::execution::EntryFn::call($function, t, arguments))
    };
    (@leaf $function:expr) => { $crate::execution::Native::Leaf($crate::natives!(@shim $function)) };
    (@attempt $function:expr) => { $crate::execution::Native::Attempt($crate::natives!(@shim $function)) };
    (@shim $function:expr) => {{
        extern "C" fn shim(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> u64 {
            $crate::execution::LeafFn::call($function, [a, b, c, d, e, f])
        }
        shim
    }};
}

/// The words that a native method was called with. References among them are valid until the next safepoint.
pub struct Arguments<'a> {
    registers: *const u64,
    stack: *const u64,
    count: usize,
    frame: PhantomData<&'a u64>,
}

impl Arguments<'_> {
    /// # Safety
    /// The pointers lead to the first six words and to the rest of `count`, for as long as the result lives.
    pub(super) unsafe fn new(registers: *const u64, stack: *const u64, count: usize) -> Self {
        Arguments { registers, stack, count, frame: PhantomData }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        assert!(index < self.count);
        // SAFETY: the index is that of an argument.
        unsafe {
            *index
                .checked_sub(REGISTER_ARGUMENTS)
                .map_or_else(|| self.registers.add(index), |word| self.stack.add(word))
        }
    }
}

/// A parameter of an entry.
pub trait FromWord {
    fn from_word(t: &Thread, word: u64) -> Self;
}

/// The result of an entry.
pub trait IntoWord {
    fn into_word(self, t: &Thread) -> u64;
}

/// A parameter or the result of a leaf.
pub trait LeafValue {
    fn from_word(word: u64) -> Self;
    fn into_word(self) -> u64;
}

macro_rules! primitives {
    ($($type:ty: $from:expr, $into:expr;)*) => {$(
        impl LeafValue for $type {
            #[inline]
            fn from_word(word: u64) -> Self {
                $from(word)
            }

            #[inline]
            fn into_word(self) -> u64 {
                $into(self)
            }
        }

        impl FromWord for $type {
            #[inline]
            fn from_word(_: &Thread, word: u64) -> Self {
                LeafValue::from_word(word)
            }
        }

        impl IntoWord for $type {
            #[inline]
            fn into_word(self, _: &Thread) -> u64 {
                LeafValue::into_word(self)
            }
        }
    )*};
}

primitives! {
    (): |_| (), |()| 0;
    bool: |word| word as u8 != 0, u64::from;
    i8: |word| word as i8, |value| u64::from(value as u32);
    u16: |word| word as u16, u64::from;
    i16: |word| word as i16, |value| u64::from(value as u32);
    i32: |word| word as i32, |value| u64::from(value as u32);
    i64: |word| word as i64, |value| value as u64;
    f32: |word| f32::from_bits(word as u32), |value: f32| u64::from(value.to_bits());
    f64: f64::from_bits, f64::to_bits;
    Option<i32>: |word| Some(word as i32), |value: Option<i32>| u64::from(value.unwrap_or(FAILED) as u32);
}

impl LeafValue for Obj<'_> {
    #[inline]
    fn from_word(word: u64) -> Self {
        // SAFETY: a table gives this type only to reference parameters, and no collection comes during a leaf.
        unsafe { Obj::from_raw(Ref(word as u32)) }
    }

    #[inline]
    fn into_word(self) -> u64 {
        self.word()
    }
}

impl From<Obj<'_>> for leaves::Reference {
    #[inline]
    fn from(object: Obj<'_>) -> Self {
        // SAFETY: the object is null or live, and the result is only good for passing to a leaf at once.
        unsafe { leaves::Reference::from_raw(object.raw().0) }
    }
}

impl FromWord for Handle {
    #[inline]
    fn from_word(t: &Thread, word: u64) -> Self {
        t.handle(LeafValue::from_word(word))
    }
}

impl IntoWord for Handle {
    #[inline]
    fn into_word(self, t: &Thread) -> u64 {
        t.get(self).word()
    }
}

pub trait EntryFn<Parameters> {
    fn call(self, t: &mut Thread, arguments: &Arguments<'_>) -> JResult<u64>;
}

pub trait LeafFn<Parameters> {
    fn call(self, words: [u64; REGISTER_ARGUMENTS]) -> u64;
}

macro_rules! entry_shims {
    ($([$($type:ident $index:literal)*])*) => {$(
        impl<Function: FnOnce(&mut Thread, $($type),*) -> JResult<R>, R: IntoWord, $($type: FromWord),*> EntryFn<($($type,)*)> for Function {
            #[inline]
            fn call(self, t: &mut Thread, _arguments: &Arguments<'_>) -> JResult<u64> {
                #[allow(non_snake_case)]
                let ($($type,)*) = ($($type::from_word(t, _arguments.word($index)),)*);
                self(t, $($type),*).map(|result| result.into_word(t))
            }
        }
    )*};
}

macro_rules! leaf_shims {
    ($([$($type:ident $index:literal)*])*) => {$(
        impl<Function: FnOnce($($type),*) -> R, R: LeafValue, $($type: LeafValue),*> LeafFn<($($type,)*)> for Function {
            #[inline]
            fn call(self, _words: [u64; REGISTER_ARGUMENTS]) -> u64 {
                self($($type::from_word(_words[$index])),*).into_word()
            }
        }

        entry_shims!([$($type $index)*]);
    )*};
}

leaf_shims!([] [A 0] [A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4] [A 0 B 1 C 2 D 3 E 4 F 5]);
entry_shims!([A 0 B 1 C 2 D 3 E 4 F 5 G 6] [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7]);
