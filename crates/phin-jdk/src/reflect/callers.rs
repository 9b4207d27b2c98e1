//! `jdk.internal.reflect.Reflection`, and the other questions about who is calling.

use std::ops::ControlFlow::{Break, Continue};

use phin_vm::execution::NativeTable;
use phin_vm::versions::modern_name;
use phin_vm::{ClassRef, Handle, JResult, MethodRef, Obj, Thread, errors, natives};

use super::{class_array, export, mirror_or_null};

const METHOD_ACCESSOR: &[u8] = b"jdk/internal/reflect/MethodAccessorImpl";
const CONSTRUCTOR_ACCESSOR: &[u8] = b"jdk/internal/reflect/ConstructorAccessorImpl";

pub(super) static NATIVES: NativeTable = natives! { "jdk/internal/reflect/Reflection";
    entry "getCallerClass" "()Ljava/lang/Class;" => caller_class;
    leaf "getClassAccessFlags" "(Ljava/lang/Class;)I" => access_flags;
    entry "areNestMates" "(Ljava/lang/Class;Ljava/lang/Class;)Z" => are_nest_mates;
};

export! {
    JVM_GetCallerClass() -> Handle = caller_class;
    JVM_GetClassAccessFlags(class: Handle) -> i32 = |t: &Thread, class| Ok(access_flags(t.get(class)));
    JVM_AreNestMates(one: Handle, other: Handle) -> bool = are_nest_mates;
    JVM_GetClassContext() -> Handle = class_context;
    JVM_LatestUserDefinedLoader() -> Handle = latest_user_defined_loader;
}

fn is_accessor(class: ClassRef, base: &[u8]) -> bool {
    (class.is_magic_accessor() || class.name().starts_with(b"jdk/internal/reflect/"))
        && class.lineage().any(|class| modern_name(class.name()) == base)
}

/// Whether the method merely passes on a reflective call or that of a method handle.
pub fn is_go_between(method: MethodRef) -> bool {
    let class = method.class();
    class.name() == b"java/lang/reflect/Method" && method.name() == b"invoke"
        || is_accessor(class, METHOD_ACCESSOR)
        || method.is_lambda_form()
}

/// Frame 0 is `getCallerClass` itself, and frame 1 the method that asks.
fn caller_class(t: &mut Thread) -> JResult<Handle> {
    let mut depth = 0;
    let caller = t.walk_stack(|frame| {
        depth += 1;
        match depth - 1 {
            1 if !frame.method.is_caller_sensitive() => Break(None),
            2.. if !is_go_between(frame.method) => Break(Some(frame.method.class())),
            _ => Continue(()),
        }
    });
    match caller {
        Some(None) => Err(t.throw(errors::INTERNAL, "CallerSensitive annotation expected at frame 1")),
        caller => Ok(mirror_or_null(t, caller.flatten())),
    }
}

fn access_flags(class: Obj<'_>) -> i32 {
    class.mirrored_class().flags().bits().into()
}

fn are_nest_mates(t: &mut Thread, one: Handle, other: Handle) -> JResult<bool> {
    Ok(t.nest_host(t.class_of_mirror(one))? == t.nest_host(t.class_of_mirror(other))?)
}

fn class_context(t: &mut Thread) -> JResult<Handle> {
    let mut classes = Vec::new();
    t.walk_stack::<()>(|frame| {
        if !frame.method.flags().is_native() && !is_go_between(frame.method) {
            classes.push(frame.method.class());
        }
        Continue(())
    });
    class_array(t, &classes)
}

fn latest_user_defined_loader(t: &mut Thread) -> JResult<Handle> {
    let loader = t.walk_stack(|frame| {
        let class = frame.method.class();
        let reflective = is_accessor(class, METHOD_ACCESSOR) || is_accessor(class, CONSTRUCTOR_ACCESSOR);
        if class.loader().is_privileged() || reflective { Continue(()) } else { Break(class.loader()) }
    });
    Ok(loader.map_or(Handle::NULL, |loader| t.handle(loader.object(t))))
}
