//! What JDK 8 asks about classes, stack traces and callers.

use std::ops::ControlFlow::{Break, Continue};

use phin_vm::exception::Backtrace;
use phin_vm::execution::{JavaFrame, NativeTable};
use phin_vm::{ClassRef, Handle, JResult, KnownField, Obj, Reference, Thread, natives};

use crate::boundary::jvm;
use crate::reflect::{self, is_go_between, mirror_or_null, require};

static COMPONENT: KnownField<Reference> = KnownField::new("java/lang/Class", "componentType");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");

pub(super) static CLASS: NativeTable = natives! { "java/lang/Class";
    entry "getName0" "()Ljava/lang/String;" => reflect::class_name;
    leaf "getComponentType" "()Ljava/lang/Class;" => component;
};

pub(super) static THROWABLE: NativeTable = natives! { "java/lang/Throwable";
    leaf "getStackTraceDepth" "()I" => |throwable: Obj<'_>| throwable.get(&DEPTH);
    entry "getStackTraceElement" "(I)Ljava/lang/StackTraceElement;" => trace_element;
};

pub(super) static REFLECTION: NativeTable = natives! { "jdk/internal/reflect/Reflection";
    entry "getCallerClass" "(I)Ljava/lang/Class;" => caller_at;
};

fn component(class: Obj<'_>) -> Obj<'_> {
    class.reference(&COMPONENT)
}

fn trace_element(t: &mut Thread, throwable: Handle, index: i32) -> JResult<Handle> {
    match Backtrace::of(t.get(throwable)).and_then(|trace| trace.entries.get(index as usize).copied()) {
        Some(entry) => reflect::new_trace_element(t, entry.method, entry.bci),
        None => Err(t.throw_with("java/lang/IndexOutOfBoundsException", None, Handle::NULL)),
    }
}

/// The first frame that `is_wanted`, and its depth among those that are `counted`.
fn find_frame(
    t: &Thread,
    counted: impl Fn(&JavaFrame) -> bool,
    is_wanted: impl Fn(i32, &JavaFrame) -> bool,
) -> Option<(i32, JavaFrame)> {
    let mut depth = -1;
    t.walk_stack(|frame| {
        depth += i32::from(counted(&frame));
        if counted(&frame) && is_wanted(depth, &frame) { Break((depth, frame)) } else { Continue(()) }
    })
}

fn caller_at(t: &mut Thread, wanted: i32) -> JResult<Handle> {
    let found = find_frame(t, |frame| !is_go_between(frame.method), |depth, _| depth == wanted);
    Ok(mirror_or_null(t, found.map(|(_, frame)| frame.method.class())))
}

/// The nearest class whose loader is neither the system loader nor one of its ancestors, short of a `doPrivileged`.
fn nearest_foreign_class(t: &Thread) -> Option<(i32, ClassRef)> {
    let is_foreign = |frame: &JavaFrame| !frame.method.class().loader().is_built_in();
    let counted = |frame: &JavaFrame| !frame.method.flags().is_native() || frame.method.is_privileged_call();
    let (depth, frame) = find_frame(t, counted, |_, frame| frame.method.is_privileged_call() || is_foreign(frame))?;
    is_foreign(&frame).then(|| (depth, frame.method.class()))
}

// The deprecated methods of `SecurityManager`.
jvm! {
    fn JVM_CurrentLoadedClass(t) -> Handle {
        Ok(mirror_or_null(t, nearest_foreign_class(t).map(|(_, class)| class)))
    }

    fn JVM_CurrentClassLoader(t) -> Handle {
        Ok(nearest_foreign_class(t).map_or(Handle::NULL, |(_, class)| t.handle(class.loader().object(t))))
    }

    fn JVM_ClassLoaderDepth(t) -> i32 {
        Ok(nearest_foreign_class(t).map_or(-1, |(depth, _)| depth))
    }

    fn JVM_ClassDepth(t, name: Handle) -> i32 {
        let name = require(t, name).map(|name| reflect::internal_name(t, name))?;
        let found = find_frame(t, |frame| !frame.method.flags().is_native(), |_, frame| frame.method.class().name() == name);
        Ok(found.map_or(-1, |(depth, _)| depth))
    }
}
