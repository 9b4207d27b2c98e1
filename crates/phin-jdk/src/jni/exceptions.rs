//! Throwing, and looking at the pending exception.

use std::io::{self, Write};

use phin_classfile::mutf8;
use phin_vm::observer::Milestone;
use phin_vm::{Handle, KnownField, KnownMethod, Reference, Thread};

use super::Status;
use crate::boundary::CText;
use crate::management;

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");
static THREAD_NAME: KnownField<Reference> = KnownField::new("java/lang/Thread", "name");

fn clear(t: &Thread) {
    let mark = t.handle_mark();
    _ = t.check_pending().map_err(|thrown| t.catch(thrown));
    t.release_handles(mark);
}

/// Prints and clears the pending exception.
pub(super) unsafe extern "C" fn exception_describe(env: crate::boundary::Env) {
    let describe = |t: &mut Thread| {
        let Err(thrown) = t.check_pending() else { return };
        let is_silent = t.pending_is(&thrown, "java/lang/ThreadDeath");
        let exception = t.catch(thrown);
        if !is_silent {
            let name = t.java_thread().reference(&THREAD_NAME).to_rust_string();
            _ = write!(io::stderr(), "Exception in thread \"{name}\" ");
            _ = PRINT_STACK_TRACE.call(t, &[exception.into()]);
            clear(t);
            t.reach(Milestone::Uncaught(exception));
        }
    };
    // SAFETY: C code passes the environment of its own thread.
    unsafe {
        env.enter(|t| {
            t.scope(describe);
            Ok(())
        })
    }
}

jni! {
    entry fn throw(t, exception: Handle) -> Status {
        match t.get(exception).is_null() {
            true => t.throw_null_pointer(),
            false => t.throw_object(t.get(exception)),
        };
        Ok(Status::OK)
    }

    /// Like HotSpot, reports success even if what is thrown is a failure to make the exception.
    entry fn throw_new(t, class: Handle, message: CText<'_>) -> Status {
        let class = t.class_of_mirror(class);
        t.throw_made("the exception that native code throws", |t| {
            let message = message.bytes().map(|message| t.new_string_from_mutf8(message)).transpose()?;
            super::objects::check_instantiable(t, class)?;
            t.new_exception(class, message, Handle::NULL)
        });
        Ok(Status::OK)
    }

    leaf fn exception_occurred(t) -> Handle {
        t.new_local(t.pending_exception())
    }

    leaf fn exception_check(t) -> bool {
        t.check_pending().is_err()
    }

    leaf fn exception_clear(t) {
        clear(t)
    }

    entry fn fatal_error(t, message: CText<'_>) {
        let message = mutf8::to_string_lossy(message.bytes().unwrap_or_default());
        let stack = management::describe_current_stack(t);
        _ = write!(io::stdout(), "FATAL ERROR in native method: {message}\n{stack}");
        std::process::abort()
    }
}
