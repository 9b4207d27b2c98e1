//! The Java Native Interface: calls from Java to C, and the two tables through which C calls back.
//!
//! A `jobject` is a [`Handle`], a `jmethodID` the address of a method's record, and a `jfieldID` a class's address with
//! the field's index. Like HotSpot, these functions trust C code to pass what the specification asks for.

/// Defines JNI functions. Each body has the thread in place of the `JNIEnv *`. An `entry` gives a `JResult` and may do
/// anything; see [`enter`]. A `leaf` neither throws nor collects, and must make its result with `new_local`.
macro_rules! jni {
    ($($(#[$meta:meta])* $kind:ident fn $name:ident $([$($generic:tt)*])?
        ($t:pat_param $(, $parameter:tt: $type:ty)* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$meta])*
        pub(super) unsafe extern "C" fn $name $(<$($generic)*>)?
            (env: $crate::boundary::Env $(, $parameter: $type)*) $(-> $result)? {
            jni!(@$kind env, $t, $body)
        }
    )*};
    (@entry $env:ident, $t:pat_param, $body:block) => {{
        let body = |$t: &mut phin_vm::Thread| -> phin_vm::JResult<_> { $body };
        // SAFETY: C code passes the environment of its own thread.
        unsafe { $crate::jni::enter($env, body) }
    }};
    (@leaf $env:ident, $t:pat_param, $body:block) => {{
        let body = |$t: &phin_vm::Thread| $body;
        // SAFETY: C code passes the environment of its own thread.
        unsafe { $env.enter(|t| Ok(body(t))) }
    }};
}

pub(crate) use jni;

#[macro_use]
mod abi;
mod arrays;
mod binding;
mod calls;
mod classes;
mod exceptions;
mod fields;
mod invocation;
mod libraries;
mod native_call;
mod objects;
mod printing;
mod strings;
mod table;

pub use invocation::java_vm;
pub use libraries::{libjava_symbol, load_libjava};
pub use native_call::{call_native, narrow_word};
pub use objects::new_direct_buffer;
use phin_vm::{Handle, JResult, Thread};
pub(crate) use table::row;
pub use table::{Function, equip};

use crate::boundary::{Env, Zero};

/// What an entry gives to C code.
pub trait Answer: Zero + Sized {
    /// The local reference in the answer, which must outlive the function's other handles.
    fn local(&mut self) -> Option<&mut Handle> {
        None
    }
}

impl Answer for () {}
impl Answer for u64 {}
impl<T> Answer for *mut T {}

impl Answer for Handle {
    fn local(&mut self) -> Option<&mut Handle> {
        Some(self)
    }
}

/// `JNI_OK`, or a reason for failure.
#[repr(transparent)]
struct Status(i32);

impl Status {
    const OK: Status = Status(jni_sys::JNI_OK);
    const ERROR: Status = Status(jni_sys::JNI_ERR);
}

impl Zero for Status {
    const ZERO: Status = Status::ERROR;
}

impl Answer for Status {}

/// Runs `body` in the VM, in a handle scope of its own. An exception that is already pending is put aside meanwhile,
/// and stays pending unless `body` throws another.
///
/// # Safety
/// As for [`Env::enter`].
#[inline]
pub unsafe fn enter<R: Answer>(env: Env, body: impl FnOnce(&mut Thread) -> JResult<R>) -> R {
    let scoped = |t: &mut Thread| {
        let mark = t.handle_mark();
        let earlier = t.check_pending().err().map(|thrown| t.catch(thrown));
        let mut result = body(t);
        if let (Some(earlier), Ok(())) = (earlier, t.check_pending()) {
            t.throw_object(t.get(earlier));
        }
        let kept = result.as_mut().ok().and_then(R::local).map(|local| (t.get(*local), local));
        t.release_handles(mark);
        if let Some((object, local)) = kept {
            *local = t.new_local(object);
        }
        result
    };
    // SAFETY: as the caller promises.
    unsafe { env.enter(scoped) }
}

/// A `jboolean *isCopy`.
type IsCopy<'a> = Option<&'a mut std::mem::MaybeUninit<bool>>;

fn tell_copy(is_copy: IsCopy<'_>, answer: bool) {
    if let Some(is_copy) = is_copy {
        is_copy.write(answer);
    }
}

/// A copy on the C heap with a zero after it, or null if there is no room.
fn c_copy<T: Copy>(length: usize, fill: impl FnOnce(&mut [T])) -> *mut T {
    // SAFETY: the block has room for the items and one more, and zeros are valid values of JNI's primitives.
    unsafe {
        let copy: *mut T = libc::calloc(length + 1, size_of::<T>()).cast();
        if !copy.is_null() {
            fill(std::slice::from_raw_parts_mut(copy, length));
        }
        copy
    }
}

/// The items that C code passed. `start` may be null if there are none.
///
/// # Safety
/// `start` leads to `length` items, which last for `'a`.
unsafe fn c_slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}
