//! Lets the library's reader of the JDK's image share the VM's mapping, which spares it `libjimage` and the C++ runtime.

use std::os::unix::ffi::OsStrExt;

use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, Thread, natives, vm};

use crate::jni;

pub(super) static IMAGE_BUFFER: NativeTable = natives! { "jdk/internal/jimage/NativeImageBuffer";
    leaf "<clinit>" "()V" => || ();
    entry "getNativeMap" "(Ljava/lang/String;)Ljava/nio/ByteBuffer;" => native_map;
};

/// Null tells the library to map the file itself.
fn native_map(t: &mut Thread, path: Handle) -> JResult<Handle> {
    let is_ours = t.get(path).to_mutf8() == vm().jdk.library_folder().join("modules").as_os_str().as_bytes();
    let Some(bytes) = vm().loaders.library().image().map(|image| image.bytes()) else { return Ok(Handle::NULL) };
    match i32::try_from(bytes.len()) {
        Ok(length) if is_ours => jni::new_direct_buffer(t, bytes.as_ptr().cast_mut().cast(), length),
        _ => Ok(Handle::NULL),
    }
}
