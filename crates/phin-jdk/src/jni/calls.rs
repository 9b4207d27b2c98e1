//! `Call*Method` and `NewObject`. One function serves every primitive result, since it fills both result registers.

use phin_classfile::descriptor::{self, Kind};
use phin_vm::{Handle, JResult, MethodRef, Thread, Value};
use smallvec::SmallVec;

use super::Answer;
use super::abi::{Returned, VaList};
use super::classes::MethodId;
use super::objects::allocate;
use crate::boundary::Zero;

/// Where C code has put the arguments.
pub(super) trait Source {
    /// The bits of the next argument, which is of this kind. Those beyond its size are undefined.
    fn next(&mut self, kind: Kind) -> u64;
}

/// A `va_list`.
#[repr(transparent)]
pub(super) struct List<'a>(&'a mut VaList);

/// A `jvalue *`.
#[repr(transparent)]
pub(super) struct Array(*const u64);

impl Source for List<'_> {
    fn next(&mut self, kind: Kind) -> u64 {
        // SAFETY: only C makes a `List`, and it passes the arguments that the method takes.
        let word = unsafe { self.0.next(matches!(kind, Kind::Float | Kind::Double)) };
        if kind == Kind::Float { (f64::from_bits(word) as f32).to_bits().into() } else { word }
    }
}

impl Source for Array {
    fn next(&mut self, _: Kind) -> u64 {
        self.0 = self.0.wrapping_add(1);
        // SAFETY: only C makes an `Array`, and it passes the arguments that the method takes.
        unsafe { self.0.sub(1).read() }
    }
}

/// What C code expects of a call.
pub(super) trait Expected: Answer {
    fn from_value(t: &Thread, value: Value) -> Self;
}

impl Expected for Handle {
    fn from_value(_: &Thread, value: Value) -> Handle {
        value.object()
    }
}

impl Zero for Returned {
    const ZERO: Returned = Returned { integer: 0, float: 0.0 };
}

impl Answer for Returned {}

impl Expected for Returned {
    fn from_value(t: &Thread, value: Value) -> Returned {
        let word = t.word_of(value);
        Returned { integer: word, float: f64::from_bits(word) }
    }
}

fn gather(method: MethodRef, receiver: Option<Handle>, mut source: impl Source) -> SmallVec<[Value; 8]> {
    let parameters = descriptor::parameters(method.descriptor()).map(Kind::of).map(|kind| {
        let word = source.next(kind);
        match kind {
            Kind::Boolean => (word as u8 != 0).into(),
            Kind::Byte => (word as i8).into(),
            Kind::Char => (word as u16).into(),
            Kind::Short => (word as i16).into(),
            Kind::Int | Kind::Void => (word as i32).into(),
            Kind::Long => (word as i64).into(),
            Kind::Float => f32::from_bits(word as u32).into(),
            Kind::Double => f64::from_bits(word).into(),
            // SAFETY: C passes null or a valid reference.
            Kind::Reference => unsafe { Handle::from_address(word as usize) }.into(),
        }
    });
    receiver.filter(|_| !method.flags().is_static()).map(Value::from).into_iter().chain(parameters).collect()
}

/// Follows a weak reference once, so that the receiver cannot die between the check and the call.
fn receiver(t: &mut Thread, object: Handle) -> JResult<Option<Handle>> {
    t.handle(t.get(object)).non_null().map(Some).ok_or_else(|| t.throw_null_pointer())
}

jni! {
    entry fn call_virtual[R: Expected, S: Source](t, object: Handle, method: MethodId, source: S) -> R {
        let arguments = gather(method.get(), receiver(t, object)?, source);
        t.invoke_virtual(method.get(), &arguments).map(|value| R::from_value(t, value))
    }

    entry fn call_nonvirtual[R: Expected, S: Source](t, object: Handle, _: Handle, method: MethodId, source: S) -> R {
        let arguments = gather(method.get(), receiver(t, object)?, source);
        t.invoke(method.get(), &arguments).map(|value| R::from_value(t, value))
    }

    entry fn call_static[R: Expected, S: Source](t, _: Handle, method: MethodId, source: S) -> R {
        t.initialise(method.get().class())?;
        t.invoke(method.get(), &gather(method.get(), None, source)).map(|value| R::from_value(t, value))
    }

    /// The constructor may be a superclass's.
    entry fn new_object[S: Source](t, class: Handle, constructor: MethodId, source: S) -> Handle {
        let object = allocate(t, class)?;
        t.invoke(constructor.get(), &gather(constructor.get(), Some(object), source)).map(|_| object)
    }
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_virtual_variadic<R: Expected>() {
    forward_variadic!(3, "rcx", call_virtual::<R, List<'static>>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_nonvirtual_variadic<R: Expected>() {
    forward_variadic!(4, "r8", call_nonvirtual::<R, List<'static>>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_static_variadic<R: Expected>() {
    forward_variadic!(3, "rcx", call_static::<R, List<'static>>)
}

#[unsafe(naked)]
pub(super) unsafe extern "C" fn new_object_variadic() {
    forward_variadic!(3, "rcx", new_object::<List<'static>>)
}
