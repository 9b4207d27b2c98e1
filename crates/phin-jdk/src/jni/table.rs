//! The function table behind every `JNIEnv`, in the order of `jni.h`.

use phin_vm::Handle;
use phin_vm::thread::ThreadRecord;

use super::abi::Returned;
use super::arrays::*;
use super::binding::*;
use super::calls::*;
use super::classes::*;
use super::exceptions::*;
use super::fields::*;
use super::invocation::*;
use super::objects::*;
use super::strings::*;

/// An entry of a table that C code calls through.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Function(pub *const ());

// SAFETY: the pointer leads to code.
unsafe impl Sync for Function {}
// SAFETY: as above.
unsafe impl Send for Function {}

impl Function {
    pub const RESERVED: Function = Function(std::ptr::null());
}

const LENGTH: usize = 234;

/// A run of a table's entries.
macro_rules! row {
    ($($function:expr),* $(,)?) => {
        &[$(Function($function as *const ())),*]
    };
}

pub(crate) use row;

/// The three forms of a call, for one type of result.
macro_rules! call_forms {
    ($variadic:ident, $function:ident, $result:ty) => {
        row![$variadic::<$result>, $function::<$result, List<'_>>, $function::<$result, Array>]
    };
}

macro_rules! field_rows {
    ($static:literal: $($type:ty),*) => {
        row![
            get_object_field::<$static>, get_field::<u8, $static>, $(get_field::<$type, $static>,)*
            set_object_field::<$static>, set_boolean_field::<$static>, $(set_field::<$type, $static>,)*
        ]
    };
}

const PRIMITIVES: usize = 8;
const PRIMITIVES_AND_VOID: usize = PRIMITIVES + 1;

/// Each run of functions, and how often it repeats.
#[rustfmt::skip]
const RUNS: &[(usize, &[Function])] = &[
    (4, &[Function::RESERVED]),
    (1, row![
        get_version, define_class, find_class, from_reflected_method, from_reflected_field, to_reflected_method,
        get_superclass, is_assignable_from, to_reflected_field,
        throw, throw_new, exception_occurred, exception_describe, exception_clear, fatal_error,
        push_local_frame, pop_local_frame, new_global_ref, delete_global_ref, delete_local_ref, is_same_object,
        new_local_ref, ensure_local_capacity,
        alloc_object, new_object_variadic, new_object::<List<'_>>, new_object::<Array>,
        get_object_class, is_instance_of, get_method_id::<false>,
    ]),
    (1, call_forms!(call_virtual_variadic, call_virtual, Handle)),
    (PRIMITIVES_AND_VOID, call_forms!(call_virtual_variadic, call_virtual, Returned)),
    (1, call_forms!(call_nonvirtual_variadic, call_nonvirtual, Handle)),
    (PRIMITIVES_AND_VOID, call_forms!(call_nonvirtual_variadic, call_nonvirtual, Returned)),
    (1, row![get_field_id::<false>]),
    (1, field_rows!(false: i8, u16, i16, i32, i64, f32, f64)),
    (1, row![get_method_id::<true>]),
    (1, call_forms!(call_static_variadic, call_static, Handle)),
    (PRIMITIVES_AND_VOID, call_forms!(call_static_variadic, call_static, Returned)),
    (1, row![get_field_id::<true>]),
    (1, field_rows!(true: i8, u16, i16, i32, i64, f32, f64)),
    (1, row![
        new_string, get_string_length, get_string_chars, release_chars,
        new_string_utf, get_string_utf_length, get_string_utf_chars, release_chars,
        get_array_length, new_object_array, get_object_array_element, set_object_array_element,
        new_array::<b'Z'>, new_array::<b'B'>, new_array::<b'C'>, new_array::<b'S'>,
        new_array::<b'I'>, new_array::<b'J'>, new_array::<b'F'>, new_array::<b'D'>,
    ]),
    (PRIMITIVES, row![get_elements]),
    (PRIMITIVES, row![release_elements]),
    (PRIMITIVES, row![get_region]),
    (PRIMITIVES, row![set_region]),
    (1, row![
        register_natives, unregister_natives, monitor_enter, monitor_exit, get_java_vm,
        get_string_region, get_string_utf_region, get_critical, release_critical, get_string_chars, release_chars,
        new_weak_global_ref, delete_global_ref, exception_check,
        new_direct_byte_buffer, get_direct_buffer_address, get_direct_buffer_capacity, get_object_ref_type, get_module,
    ]),
];

static FUNCTIONS: [Function; LENGTH] = {
    let (mut table, mut filled, mut run) = ([Function::RESERVED; LENGTH], 0, 0);
    while run < RUNS.len() {
        let (mut index, (repeats, functions)) = (0, RUNS[run]);
        while index < repeats * functions.len() {
            table[filled + index] = functions[index % functions.len()];
            index += 1;
        }
        (filled, run) = (filled + index, run + 1);
    }
    assert!(filled == LENGTH);
    table
};

/// Gives a thread its `JNIEnv`.
pub fn equip(thread: &ThreadRecord) {
    thread.jni_functions.set(FUNCTIONS.as_ptr().cast());
}
