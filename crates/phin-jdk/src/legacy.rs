//! The natives of JDK 11 that later JDKs have dropped, renamed or written in Java.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};

use phin_classfile::{Constant, CpIndex};
use phin_vm::execution::{Native, NativeTable};
use phin_vm::loading::{Definition, Hidden, Source};
use phin_vm::{ClassRef, Handle, JResult, KnownField, KnownMethod, MethodRef, Obj, Thread, errors, natives, vm};

use crate::{system, versions};

const UNSAFE: &str = "jdk/internal/misc/Unsafe";
const WRAPPER: &str = "java/security/PrivilegedActionException";
/// It loads native libraries, and knows the class that has asked for the one that it is loading.
pub(crate) const NATIVE_LIBRARY: &str = "java/lang/ClassLoader$NativeLibrary";
pub(crate) static FROM_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARY, "getFromClass", "()Ljava/lang/Class;");
static INTERRUPTED: KnownField<u8> = KnownField::new("java/lang/Thread", "interrupted");
static RUN: KnownMethod = KnownMethod::new("java/security/PrivilegedAction", "run", "()Ljava/lang/Object;");
static RUN_CHECKED: KnownMethod =
    KnownMethod::new("java/security/PrivilegedExceptionAction", "run", "()Ljava/lang/Object;");
static WRAP: KnownMethod = KnownMethod::new(WRAPPER, "<init>", "(Ljava/lang/Exception;)V");

static NATIVES: &[&NativeTable] = &[
    &natives! { UNSAFE;
        leaf "addressSize0" "()I" => || 8i32;
        leaf "pageSize" "()I" => || 4096i32;
        leaf "isBigEndian0" "()Z" => || false;
        leaf "unalignedAccess0" "()Z" => || true;
        entry "defineAnonymousClass0" "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;" => define_anonymous;
    },
    &natives! { "java/lang/Thread";
        leaf "interrupt0" "()V" => interrupt;
        leaf "isInterrupted" "(Z)Z" => is_interrupted;
        entry "countStackFrames" "()I" => refuse_count;
    },
    &natives! { "java/security/AccessController";
        entry "doPrivileged" "(Ljava/security/PrivilegedAction;)Ljava/lang/Object;"
            => |t: &mut Thread, action: Handle| run_privileged(t, &RUN, action, Handle::NULL);
        entry "doPrivileged" "(Ljava/security/PrivilegedAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;"
            => |t: &mut Thread, action: Handle, context: Handle| run_privileged(t, &RUN, action, context);
        entry "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;)Ljava/lang/Object;"
            => |t: &mut Thread, action: Handle| run_privileged(t, &RUN_CHECKED, action, Handle::NULL);
        entry "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;"
            => |t: &mut Thread, action: Handle, context: Handle| run_privileged(t, &RUN_CHECKED, action, context);
    },
    &natives! { "jdk/internal/misc/VM";
        leaf "initializeFromArchive" "(Ljava/lang/Class;)V" => || ();
    },
];

thread_local! {
    /// The caller and the context of each `doPrivileged` on the stack.
    static PRIVILEGED: RefCell<Vec<(Option<ClassRef>, Handle)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn builtin(method: MethodRef) -> Option<Native> {
    let class = versions::LEGACY.apply().then(|| method.class().name())?;
    let own = NATIVES.iter().filter(|table| table.class.as_bytes() == class).find_map(|table| table.find(method));
    // `getObject` has become `getReference`, and so on.
    own.or_else(|| {
        let name =
            str::from_utf8(method.name()).ok().filter(|_| class == UNSAFE.as_bytes())?.replace("Object", "Reference");
        let mut rows = system::UNSAFE_ACCESS.methods.iter();
        rows.find(|row| row.0 == name && row.1.as_bytes() == method.descriptor()).map(|row| row.2)
    })
}

/// JVM_INTERFACE_VERSION, which `libjava.so` compares with its own.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetInterfaceVersion() -> i32 {
    6
}

fn interrupt(thread: Obj<'_>) {
    if let Some(record) = vm().threads.record_of(thread) {
        thread.set_volatile(&INTERRUPTED, 1);
        record.interrupt();
    }
}

fn is_interrupted(thread: Obj<'_>, clear: bool) -> bool {
    let is_set = thread.get_volatile(&INTERRUPTED) != 0 && vm().threads.record_of(thread).is_some();
    if is_set && clear {
        thread.set_volatile(&INTERRUPTED, 0);
    }
    is_set
}

fn refuse_count(t: &mut Thread) -> JResult<i32> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not support Thread.countStackFrames"))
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

/// `patches` is indexed like the constant pool. The library only ever replaces strings, by any object.
fn define_anonymous(t: &mut Thread, _: Handle, host: Handle, bytes: Handle, patches: Handle) -> JResult<Handle> {
    let host = t.class_of_mirror(host);
    let hidden = Some(Hidden { nest_host: Some(t.nest_host(host)?), strong: false, class_data: Handle::NULL });
    let (bytes, protection_domain) =
        (t.get(bytes).elements::<u8>().to_vec().into(), t.handle(host.protection_domain(t)));
    let host_name = host.external_name_bytes();
    let (loader, source) = (host.loader(), Source::Stated(&host_name));
    let class = t.define_class(Definition { loader, name: None, bytes, protection_domain, source, hidden })?;
    for index in 0..t.get(patches).non_null().map_or(0, Obj::length) {
        let Some(object) = t.get(patches).element(index).non_null() else { continue };
        let index = CpIndex(u16::try_from(index).unwrap_or(0));
        if !matches!(class.file().map(|file| file.constant(index)), Some(Constant::String(_))) {
            return Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin can patch only the strings of a constant pool"));
        }
        t.patch_string_constant(class, index, object);
    }
    t.link(class).map(|()| t.mirror(class))
}
