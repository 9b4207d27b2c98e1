//! The functions that the stubs call. Each runs in a handle scope of its own, and an exception that it throws is
//! unwound before it returns to generated code.

use phin_abi::Resume;
use phin_heap::Ref;
use phin_stubs::Callbacks;

use super::natives::NativeFn;
use super::{Arguments, slow};
use crate::class::{itable_miss, vtable_miss};
use crate::thread::ThreadRecord;
use crate::{ClassRef, JResult, MethodRef, Obj, Thread, vm};

/// What a stub does after its callback: return `value`, or continue at the thread's `Resume` record.
#[repr(C)]
pub struct Outcome {
    value: u64,
    resume: u64,
}

impl Outcome {
    pub fn returning(value: u64) -> Outcome {
        Outcome { value, resume: 0 }
    }

    pub fn resuming(t: &Thread, resume: Resume) -> Outcome {
        t.record().resume.set(resume);
        Outcome { value: 0, resume: 1 }
    }

    /// The frame of every callback.
    ///
    /// # Safety
    /// Generated code on the thread of `record` has called, through an exit frame.
    #[inline(always)]
    pub unsafe fn of(record: *const ThreadRecord, body: impl FnOnce(&mut Thread) -> JResult<Outcome>) -> Outcome {
        // SAFETY: generated code runs only on a running thread, whose outer `Thread` is borrowed by the call into it.
        let mut thread = unsafe { Thread::from_record(record) };
        thread.scope(|t| {
            body(t).unwrap_or_else(|thrown| {
                let resume = t.unwind(thrown);
                Outcome::resuming(t, resume)
            })
        })
    }
}

pub(super) fn addresses() -> Callbacks {
    Callbacks {
        baseline_slow: baseline_slow as *const () as usize,
        native: native as *const () as usize,
        first_call: first_call as *const () as usize,
        vtable_miss: on_vtable_miss as *const () as usize,
        itable_miss: on_itable_miss as *const () as usize,
        null_receiver: null_receiver as *const () as usize,
        copy_array: phin_opt::leaves::arrays::copy as *const () as usize,
    }
}

unsafe extern "C" fn baseline_slow(record: *const ThreadRecord, rax: u64) -> Outcome {
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, |t| slow::serve(t, rax)) }
}

unsafe extern "C" fn native(
    record: *const ThreadRecord,
    method: MethodRef,
    registers: *const u64,
    stack: *const u64,
) -> Outcome {
    // SAFETY: only the stub calls this, with the method's arguments. A native entry's target is null or a `NativeFn`.
    unsafe {
        let arguments = Arguments::new(registers, stack, method.argument_count());
        let builtin: Option<NativeFn> = std::mem::transmute(method.target.load(std::sync::atomic::Ordering::Relaxed));
        Outcome::of(record, |t| {
            let result = match builtin {
                Some(function) => function(t, &arguments),
                None => vm().host.call_native(t, method, &arguments),
            };
            result.map(Outcome::returning)
        })
    }
}

fn entering(method: MethodRef) -> Outcome {
    Outcome::returning(method.address().into())
}

/// # Safety
/// `receiver` is a valid reference.
unsafe fn class_of(receiver: Ref) -> ClassRef {
    // SAFETY: as the caller promises.
    unsafe { Obj::from_raw(receiver) }.class()
}

unsafe extern "C" fn first_call(record: *const ThreadRecord, method: MethodRef) -> Outcome {
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, |t| t.prepare_method(method).map(|()| entering(method))) }
}

unsafe extern "C" fn on_vtable_miss(record: *const ThreadRecord, placeholder: u32, receiver: Ref) -> Outcome {
    // SAFETY: only the stub calls this, with the receiver that it dispatched on.
    unsafe { Outcome::of(record, |t| t.obey(vtable_miss(class_of(receiver), placeholder)).map(entering)) }
}

unsafe extern "C" fn on_itable_miss(record: *const ThreadRecord, method: MethodRef, receiver: Ref) -> Outcome {
    // SAFETY: only the stub calls this, with the receiver that it dispatched on.
    unsafe { Outcome::of(record, |t| t.obey(itable_miss(class_of(receiver), method)).map(entering)) }
}

unsafe extern "C" fn null_receiver(record: *const ThreadRecord) -> Outcome {
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, |t| Err(t.throw_null_pointer())) }
}
