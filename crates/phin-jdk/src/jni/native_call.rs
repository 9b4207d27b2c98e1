//! Calling a native method's C function.

use phin_classfile::descriptor::Kind;
use phin_vm::execution::Arguments;
use phin_vm::{Handle, JResult, MethodRef, Thread};

use super::abi::{Outgoing, Returned};
use super::binding::{Binding, Passing};
use crate::boundary::Env;

pub fn call_native(t: &mut Thread, method: MethodRef, arguments: &Arguments<'_>) -> JResult<u64> {
    let local = |word| {
        // SAFETY: only reference arguments come here, and nothing has collected since the call.
        t.handle(unsafe { t.obj_from_word(word) })
    };
    let (flags, binding) = (method.flags(), Binding::of(method));
    let subject = if flags.is_static() { t.mirror(method.class()) } else { local(arguments.word(0)) };
    let mut outgoing = Outgoing::default();
    outgoing.push_integer(Env::of(t.record()).as_ptr() as u64);
    outgoing.push_integer(subject.address() as u64);
    let mut index = usize::from(!flags.is_static());
    binding.for_each_parameter(method, |passing| {
        let word = arguments.word(index);
        index += 1;
        match passing {
            Passing::Integer => outgoing.push_integer(word),
            Passing::Float => outgoing.push_float(word),
            Passing::Reference => outgoing.push_integer(local(word).address() as u64),
        }
    });

    let function = binding.function().map_or_else(|| Binding::look_up(t, method), Ok)?;
    let run = |t: &mut Thread| {
        let depth = t.open_local_frame(false);
        // SAFETY: the function is bound to the method, whose descriptor the arguments follow.
        let returned = t.in_native(|| unsafe { outgoing.call(function) });
        t.close_local_frames(depth);
        t.check_pending().map(|()| returned)
    };
    let returned = if flags.is_synchronized() { t.synchronized(subject, run) } else { run(t) }?;
    Ok(narrow(t, method.result(), returned))
}

#[inline]
fn narrow(t: &Thread, kind: Kind, Returned { integer, float }: Returned) -> u64 {
    match kind {
        Kind::Float | Kind::Double => narrow_word(kind, float.to_bits()),
        // SAFETY: a native method returns null or a reference that is still valid.
        Kind::Reference => t.get(unsafe { Handle::from_address(integer as usize) }).word(),
        _ => narrow_word(kind, integer),
    }
}

/// C leaves the bits beyond a value's type undefined.
#[inline]
pub fn narrow_word(kind: Kind, word: u64) -> u64 {
    match kind {
        Kind::Void => 0,
        Kind::Boolean => (word as u8 != 0).into(),
        Kind::Byte => (word as i8 as u32).into(),
        Kind::Char => (word as u16).into(),
        Kind::Short => (word as i16 as u32).into(),
        Kind::Int | Kind::Float | Kind::Reference => (word as u32).into(),
        Kind::Long | Kind::Double => word,
    }
}
