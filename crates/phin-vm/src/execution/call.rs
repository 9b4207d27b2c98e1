//! Calling Java code from Rust.

use std::sync::atomic::Ordering::{Acquire, SeqCst};

use phin_abi::{REGISTER_ARGUMENTS, method};
use phin_classfile::descriptor::Kind;
use smallvec::SmallVec;

use crate::thread::ThreadRecord;
use crate::{Handle, JResult, MethodRef, Obj, Thread, vm};

type CallJava = unsafe extern "C" fn(*const ThreadRecord, u32, *const u64, usize, i32) -> u64;

const RECURSION_ALLOWANCE: usize = 64 << 10;

/// A Java value. `boolean`, `byte`, `char` and `short` are `Int`s.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Handle),
}

macro_rules! conversions {
    ($($variant:ident: $($type:ty),+;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value.into())
            }
        }
    )+)*};
}

conversions! { Int: i32, bool, i8, u16, i16; Long: i64; Float: f32; Double: f64; Object: Handle; }

impl Value {
    /// Null unless the value is an object.
    pub fn object(self) -> Handle {
        if let Value::Object(object) = self { object } else { Handle::NULL }
    }

    /// Zero unless the value is an `Int`.
    pub fn int(self) -> i32 {
        if let Value::Int(value) = self { value } else { 0 }
    }
}

impl Thread {
    /// The value as a word of the calling convention. A reference in it is valid until the next safepoint.
    #[inline]
    pub fn word_of(&self, value: Value) -> u64 {
        match value {
            Value::Void => 0,
            Value::Int(value) => (value as u32).into(),
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Object(object) => self.get(object).word(),
        }
    }

    /// The counterpart of [`word_of`](Self::word_of).
    ///
    /// # Safety
    /// If `kind` is `Reference`, the word is null or a valid reference.
    #[inline]
    pub unsafe fn value_of(&self, kind: Kind, word: u64) -> Value {
        match kind {
            Kind::Void => Value::Void,
            Kind::Long => Value::Long(word as i64),
            Kind::Float => Value::Float(f32::from_bits(word as u32)),
            Kind::Double => Value::Double(f64::from_bits(word)),
            // SAFETY: as the caller promises.
            Kind::Reference => Value::Object(self.handle(unsafe { self.obj_from_word(word) })),
            _ => Value::Int(word as i32),
        }
    }

    /// Reads a field or an element of this `kind`.
    pub fn load_value(&self, object: Obj<'_>, kind: Kind, offset: usize) -> Value {
        // SAFETY: the word has just been read from an object.
        unsafe { self.value_of(kind, object.load_word(kind, offset, Acquire)) }
    }

    /// Writes a field or an element of this `kind`, as if it were volatile.
    pub fn store_value(&self, object: Obj<'_>, kind: Kind, offset: usize, value: Value) {
        object.store_word(kind, offset, self.word_of(value), SeqCst);
    }

    /// Throws `StackOverflowError` if the stack has no more room for Java code.
    #[inline]
    pub fn check_stack(&mut self) -> JResult<()> {
        if self.is_past_stack_limit(0) && !self.may_use_reserved_stack() {
            Err(self.throw_stack_overflow())
        } else {
            Ok(())
        }
    }

    /// For Rust code that recurses. It may go some way past the limit, so that a class which is first used on a full
    /// stack fails to initialise only if Java code has to run.
    #[inline]
    pub(crate) fn check_recursion(&mut self) -> JResult<()> {
        if self.is_past_stack_limit(RECURSION_ALLOWANCE) { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    #[inline]
    fn is_past_stack_limit(&self, by: usize) -> bool {
        let marker = 0u8;
        (&raw const marker as usize) + by < self.record().stack_limit.get()
    }

    /// Runs this very method. The arguments must suit it, a receiver must not be null, and the class of a static
    /// method must be initialised.
    pub fn invoke(&mut self, method: MethodRef, arguments: &[Value]) -> JResult<Value> {
        self.call(method, arguments, method::ENTRY)
    }

    /// As [`invoke`](Self::invoke), but selects the method on the receiver, if there is one.
    pub fn invoke_virtual(&mut self, method: MethodRef, arguments: &[Value]) -> JResult<Value> {
        self.call(method, arguments, method::DISPATCH)
    }

    /// Initialises the constructor's class, which must be instantiable, and creates an instance.
    pub fn construct(&mut self, constructor: MethodRef, arguments: &[Value]) -> JResult<Handle> {
        self.initialise(constructor.class())?;
        let object = self.new_instance(constructor.class())?;
        let arguments: SmallVec<[Value; 8]> = [object.into()].iter().chain(arguments).copied().collect();
        self.invoke(constructor, &arguments).map(|_| object)
    }

    /// # Safety
    /// `cell` holds the address of code that may be called as a method without arguments.
    pub(crate) unsafe fn call_through_cell(&mut self, cell: u32) -> JResult<()> {
        // SAFETY: the stub has this type, and reads no more of a method than the word that it calls through.
        unsafe {
            let call_java: CallJava = std::mem::transmute(vm().machine.stubs.call_java);
            call_java(self.record(), cell, [0; REGISTER_ARGUMENTS].as_ptr(), 0, 0);
        }
        self.check_pending()
    }

    fn call(&mut self, method: MethodRef, arguments: &[Value], through: i32) -> JResult<Value> {
        assert_eq!(arguments.len(), method.argument_count(), "arguments of {method:?}");
        debug_assert!(self.check_pending().is_ok(), "{method:?} is called while an exception is pending");
        self.check_stack()?;
        let mut words: SmallVec<[u64; 16]> = arguments.iter().map(|&value| self.word_of(value)).collect();
        words.resize(words.len().max(REGISTER_ARGUMENTS), 0);
        // SAFETY: the stub has this type. The callee puts the references into its frame before any safepoint.
        let word = unsafe {
            let call_java: CallJava = std::mem::transmute(vm().machine.stubs.call_java);
            call_java(self.record(), method.address(), words.as_ptr(), arguments.len(), through)
        };
        self.check_pending()?;
        // SAFETY: the method has just returned a value of this kind.
        Ok(unsafe { self.value_of(method.result(), word) })
    }
}
