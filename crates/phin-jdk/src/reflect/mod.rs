//! What Java code can learn about classes and stacks, and how it defines classes and modules.
//!
//! Each operation is a plain function. `export!` gives it its `JVM_*` name, and the hot ones are also in [`NATIVES`],
//! which spares them the trip through JNI.

mod annotations;
mod array;
mod assertions;
mod call;
mod callers;
mod class;
mod constant_pool;
mod loaders;
mod members;
mod modules;
mod nesting;
mod security;
mod stack_trace;
mod stack_walk;
mod widening;

pub use callers::is_go_between;
pub use class::name as class_name;
pub use loaders::{class_for_name, define_class, define_class_in};
pub use members::{field_of, is_trusted_final, method_of, new_executable, new_field};
use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, Handle, JResult, KnownField, Reference, Thread, Thrown, classes, errors};
pub use security::{check_package_access, has_security_manager};
pub use stack_trace::{new_trace_element, stack_trace_elements};

pub static NATIVES: &[&NativeTable] = &[
    &array::NATIVES,
    &call::METHOD_NATIVES,
    &call::CONSTRUCTOR_NATIVES,
    &callers::NATIVES,
    &class::NATIVES,
    &loaders::NATIVES,
    &modules::NATIVES,
    &security::NATIVES,
    &stack_trace::NATIVES,
    &stack_trace::ELEMENT_NATIVES,
    &stack_walk::NATIVES,
];

/// Exports functions that take the thread and then a `JVM_*` function's own parameters.
macro_rules! export {
    ($($name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? = $function:expr;)*) => {
        $crate::boundary::jvm! {$(
            fn $name(t $(, $parameter: $type)*) $(-> $result)? {
                $function(t $(, $parameter)*)
            }
        )*}
    };
}

use export;

/// Fills a field of a new object. `make` may collect.
fn fill(
    t: &mut Thread,
    object: Handle,
    field: &KnownField<Reference>,
    make: impl FnOnce(&mut Thread) -> JResult<Handle>,
) -> JResult<()> {
    t.scope(|t| make(t).map(|value| t.get(object).set_reference(field, t.get(value))))
}

fn class_array(t: &mut Thread, members: &[ClassRef]) -> JResult<Handle> {
    let class = classes::CLASS.load(t)?;
    t.new_object_array(class, members, |t, &member| Ok(t.mirror(member)))
}

fn string_array<S: AsRef<[u8]>>(t: &mut Thread, texts: &[S]) -> JResult<Handle> {
    let string = classes::STRING.load(t)?;
    t.new_object_array(string, texts, |t, text| t.new_string_from_mutf8(text.as_ref()))
}

pub(crate) fn mirror_or_null(t: &Thread, class: Option<ClassRef>) -> Handle {
    class.map_or(Handle::NULL, |class| t.mirror(class))
}

fn string_or_null(t: &mut Thread, text: Option<&[u8]>) -> JResult<Handle> {
    text.map_or(Ok(Handle::NULL), |text| t.new_string_from_mutf8(text))
}

fn interned_or_null(t: &mut Thread, text: Option<&[u8]>) -> JResult<Handle> {
    text.map_or(Ok(Handle::NULL), |text| t.intern(text))
}

/// A class's or package's name with slashes, from a string with dots.
pub(crate) fn internal_name(t: &Thread, dotted: Handle) -> Vec<u8> {
    let mut name = t.get(dotted).to_mutf8();
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

pub(crate) fn require(t: &mut Thread, object: Handle) -> JResult<Handle> {
    object.non_null().ok_or_else(|| t.throw_null_pointer())
}

/// The class of a mirror that Java code may have left null.
pub(crate) fn require_class(t: &mut Thread, mirror: Handle) -> JResult<ClassRef> {
    require(t, mirror).map(|mirror| t.class_of_mirror(mirror))
}

pub(crate) fn throw_illegal_argument(t: &mut Thread) -> Thrown {
    t.throw_with(errors::ILLEGAL_ARGUMENT, None, Handle::NULL)
}
