//! The edge between C code and the VM.

use std::ffi::{CStr, c_char};

use phin_vm::thread::ThreadRecord;
use phin_vm::{Handle, JResult, Thread};

/// A `JNIEnv *`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*const ());

impl Env {
    pub fn of(thread: &ThreadRecord) -> Env {
        Env(thread.jni_functions.as_ptr().cast_const().cast())
    }

    pub fn as_ptr(self) -> *mut jni_sys::JNIEnv {
        self.0.cast_mut().cast()
    }

    /// Runs `body` in the VM. If it throws, the exception stays pending and C gets a zero.
    ///
    /// # Safety
    /// This is the calling thread's environment, and the caller is native code that the VM has called or attached.
    #[inline]
    pub unsafe fn enter<R: Zero>(self, body: impl FnOnce(&mut Thread) -> JResult<R>) -> R {
        // SAFETY: as the caller promises.
        unsafe { ThreadRecord::from_jni_env(self.0).enter_from_native(|t| body(t).unwrap_or(R::ZERO)) }
    }
}

/// What a function returns to C when it has thrown.
pub trait Zero {
    const ZERO: Self;
}

macro_rules! zeros {
    ($($type:ty = $zero:expr),*) => {$(
        impl Zero for $type {
            const ZERO: Self = $zero;
        }
    )*};
}

zeros!(
    () = (),
    bool = false,
    u8 = 0,
    i8 = 0,
    u16 = 0,
    i16 = 0,
    i32 = 0,
    i64 = 0,
    u64 = 0,
    usize = 0,
    f32 = 0.0,
    f64 = 0.0
);
zeros!(Handle = Handle::NULL);

impl<T> Zero for *mut T {
    const ZERO: Self = std::ptr::null_mut();
}

impl<T> Zero for *const T {
    const ZERO: Self = std::ptr::null();
}

/// A C string that lasts for the call in which it was passed, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText<'a>(Option<&'a c_char>, std::marker::PhantomData<&'a CStr>);

impl<'a> CText<'a> {
    pub fn bytes(self) -> Option<&'a [u8]> {
        // SAFETY: only C makes a `CText`, and it passes a terminated string.
        self.0.map(|start| unsafe { CStr::from_ptr(start) }.to_bytes())
    }
}

/// Exports `JVM_*` functions whose first parameter is the `JNIEnv *`. Each body has the thread instead, under the name
/// given, and gives a `JResult`. Its handles last until the native method that called it returns.
macro_rules! jvm {
    ($($(#[$meta:meta])* fn $name:ident($t:pat_param $(, $parameter:tt: $type:ty)* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$meta])*
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(env: $crate::boundary::Env $(, $parameter: $type)*) $(-> $result)? {
            let body = |$t: &mut phin_vm::Thread| -> phin_vm::JResult<_> { $body };
            // SAFETY: only the JDK's native methods call this, with their own environment.
            unsafe { env.enter(body) }
        }
    )*};
}

pub(crate) use jvm;
