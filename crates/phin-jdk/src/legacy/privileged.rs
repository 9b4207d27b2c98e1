//! `AccessController.doPrivileged`, where it is a native method.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, Thread, errors, natives};

const WRAPPER: &str = "java/security/PrivilegedActionException";
static RUN: KnownMethod = KnownMethod::new("java/security/PrivilegedAction", "run", "()Ljava/lang/Object;");
static RUN_CHECKED: KnownMethod =
    KnownMethod::new("java/security/PrivilegedExceptionAction", "run", "()Ljava/lang/Object;");
static WRAP: KnownMethod = KnownMethod::new(WRAPPER, "<init>", "(Ljava/lang/Exception;)V");

pub(super) static NATIVES: NativeTable = natives! { "java/security/AccessController";
    entry "doPrivileged" "(Ljava/security/PrivilegedAction;)Ljava/lang/Object;"
        => |t: &mut Thread, action: Handle| run_privileged(t, &RUN, action, Handle::NULL);
    entry "doPrivileged" "(Ljava/security/PrivilegedAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;"
        => |t: &mut Thread, action: Handle, context: Handle| run_privileged(t, &RUN, action, context);
    entry "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;)Ljava/lang/Object;"
        => |t: &mut Thread, action: Handle| run_privileged(t, &RUN_CHECKED, action, Handle::NULL);
    entry "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;"
        => |t: &mut Thread, action: Handle, context: Handle| run_privileged(t, &RUN_CHECKED, action, context);
};

thread_local! {
    /// The caller and the context of each `doPrivileged` on the stack.
    static PRIVILEGED: RefCell<Vec<(Option<ClassRef>, Handle)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn innermost_privileged() -> Option<(Option<ClassRef>, Handle)> {
    PRIVILEGED.with_borrow(|calls| calls.last().copied())
}

fn run_privileged(t: &mut Thread, run: &KnownMethod, action: Handle, context: Handle) -> JResult<Handle> {
    let action = action.non_null().ok_or_else(|| t.throw(errors::NULL_POINTER, "Null action"))?;
    let caller = t.walk_stack(|frame| match frame.method {
        method if method.is_privileged_call() || crate::reflect::is_go_between(method) => Continue(()),
        method => Break(method.class()),
    });
    // A thread may get here while it ends, after its list has gone.
    _ = PRIVILEGED.try_with(|calls| calls.borrow_mut().push((caller, context)));
    let result = run.call(t, &[action.into()]);
    _ = PRIVILEGED.try_with(|calls| calls.borrow_mut().pop());
    result.map(|value| value.object()).map_err(|thrown| {
        if !t.pending_is(&thrown, "java/lang/Exception") || t.pending_is(&thrown, "java/lang/RuntimeException") {
            return thrown;
        }
        let checked = t.catch(thrown);
        t.throw_made(WRAPPER, |t| WRAP.construct(t, &[checked.into()]))
    })
}
