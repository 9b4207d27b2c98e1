//! Tells the cache which files the program opens, so that it can find the classes of loaders that name no code source.

use std::ffi::CStr;

use phin_vm::execution::{Arguments, Native, NativeTable};
use phin_vm::{KnownMethod, Thread, vm};

/// Makes a table for `open0`, which looks at a call before the JDK's own code gets it.
macro_rules! watched {
    ($class:literal, $descriptor:literal, $note:ident) => {
        NativeTable {
            class: $class,
            methods: &[(
                "open0",
                $descriptor,
                Native::Entry(|t, arguments| {
                    static METHOD: KnownMethod = KnownMethod::new($class, "open0", $descriptor);
                    $note(t, arguments);
                    METHOD.resolve(t).and_then(|method| crate::jni::call_native(t, method, arguments))
                }),
            )],
        }
    };
}

pub(super) static STREAM: NativeTable = watched!("java/io/FileInputStream", "(Ljava/lang/String;)V", note_name);
pub(super) static FILE: NativeTable = watched!("java/io/RandomAccessFile", "(Ljava/lang/String;I)V", note_name);
pub(super) static CHANNEL: NativeTable = watched!("sun/nio/fs/UnixNativeDispatcher", "(JII)I", note_path);

fn note_name(t: &Thread, arguments: &Arguments<'_>) {
    // SAFETY: the argument after the receiver is the file's name, and no safepoint has passed.
    let name = unsafe { t.obj_from_word(arguments.word(1)) };
    name.non_null().inspect(|name| vm().cache.note_opened(name.to_rust_string().as_bytes()));
}

fn note_path(_: &Thread, arguments: &Arguments<'_>) {
    // SAFETY: the first argument is the address of a terminated path, which the native is about to read too.
    let path = unsafe { CStr::from_ptr(arguments.word(0) as *const _) };
    vm().cache.note_opened(path.to_bytes());
}
