//! Tells the cache which files the program opens, so that it can find the classes of loaders that name no code source.

use std::ffi::CStr;

use phin_vm::execution::Arguments;
use phin_vm::{MethodRef, Thread, vm};

/// Looks at a call of a native method before it is made.
#[inline]
pub(crate) fn note_call(t: &Thread, method: MethodRef, arguments: &Arguments<'_>) {
    if !method.class().loader().is_boot() || method.name() != b"open0" {
        return;
    }
    match method.class().name() {
        b"java/io/FileInputStream" | b"java/io/RandomAccessFile" => {
            // SAFETY: the argument after the receiver is the file's name, and no safepoint has passed.
            let name = unsafe { t.obj_from_word(arguments.word(1)) };
            name.non_null().inspect(|name| vm().cache.note_opened(name.to_rust_string().as_bytes()));
        }
        b"sun/nio/fs/UnixNativeDispatcher" => {
            // SAFETY: the first argument is the address of a terminated path, which the native is about to read too.
            let path = unsafe { CStr::from_ptr(arguments.word(0) as *const _) };
            vm().cache.note_opened(path.to_bytes());
        }
        _ => {}
    }
}
