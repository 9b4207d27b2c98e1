//! Natives that take the place of the usual ones under an observer, to tell it what only the library knows.

use std::ops::ControlFlow::{Break, Continue};

use phin_vm::execution::{Native, NativeTable};
use phin_vm::observer::{Activity, wants_everything};
use phin_vm::{Handle, JResult, MethodRef, Thread, natives};

static NATIVES: NativeTable = natives! { "java/lang/Class";
    entry "getModifiers" "()I" => modifiers;
};

pub(crate) fn observed_builtin(method: MethodRef) -> Option<Native> {
    (wants_everything() && method.class().name() == NATIVES.class.as_bytes()).then(|| NATIVES.find(method))?
}

/// Every `ServiceLoader` starts by checking that its caller may use the service, which is its one call into the VM.
fn modifiers(t: &mut Thread, class: Handle) -> JResult<i32> {
    let class = t.class_of_mirror(class);
    let caller =
        t.walk_stack(|frame| if frame.method.flags().is_native() { Continue(()) } else { Break(frame.method) });
    if caller.is_some_and(|it| it.class().name() == b"java/util/ServiceLoader" && it.name() == b"checkCaller") {
        t.announce(Activity::ServiceSought(class));
    }
    Ok(class.modifiers() as i32)
}
