//! The invocation interface: the `JavaVM`, through which foreign threads come and go.

use std::mem::MaybeUninit;
use std::ptr;

use jni_sys::{JNI_EDETACHED, JNI_EVERSION, JNIEnv, JavaVM};
use phin_vm::{Handle, Thread, Vm};

use super::Status;
use super::table::Function;
use crate::boundary::{CText, Env};
use crate::system;
use crate::versions::{has_jni_version as is_supported, jni_version};

/// A pointer through which a function gives its result.
type Out<'a, T> = &'a mut MaybeUninit<T>;

static FUNCTIONS: [Function; 8] = [
    Function::RESERVED,
    Function::RESERVED,
    Function::RESERVED,
    Function(destroy_java_vm as _),
    Function(attach_current_thread::<false> as _),
    Function(detach_current_thread as _),
    Function(get_env as _),
    Function(attach_current_thread::<true> as _),
];

static JAVA_VM: &[Function; 8] = &FUNCTIONS;

pub fn java_vm() -> *mut JavaVM {
    ptr::from_ref(&JAVA_VM).cast_mut().cast()
}

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct Attachment<'a> {
    version: i32,
    name: CText<'a>,
    group: Handle,
}

extern "C" fn attach_current_thread<const DAEMON: bool>(
    _: *mut JavaVM,
    env: Out<'_, *mut JNIEnv>,
    attachment: Option<&Attachment<'_>>,
) -> Status {
    let attach = || {
        let attachment = attachment.filter(|attachment| is_supported(attachment.version));
        let (name, group) = attachment.map_or((None, Handle::NULL), |given| (given.name.bytes(), given.group));
        let record = system::attach_current_thread(name, group, DAEMON).ok()?;
        // SAFETY: the thread has just attached, and is in native code.
        unsafe { record.enter_from_native(|t| t.open_local_frame(false)) };
        Some(record)
    };
    let record = Thread::current_record().or_else(attach);
    env.write(record.map_or(ptr::null_mut(), |record| Env::of(record).as_ptr()));
    record.map_or(Status::ERROR, |_| Status::OK)
}

/// Hands over the current thread, unless Java code is waiting for it to return.
fn give_up_thread(take: fn(Thread)) -> Status {
    let Some(record) = Thread::current_record() else { return Status::OK };
    // SAFETY: only native code calls the invocation interface.
    let t = unsafe { record.return_from_native() };
    if t.frames().next().is_some() {
        t.leave_for_native();
        return Status::ERROR;
    }
    take(t);
    Status::OK
}

extern "C" fn detach_current_thread(_: *mut JavaVM) -> Status {
    give_up_thread(system::detach_current_thread)
}

extern "C" fn destroy_java_vm(_: *mut JavaVM) -> Status {
    if Thread::current_record().is_none()
        && system::attach_current_thread(Some(b"DestroyJavaVM"), Handle::NULL, false).is_err()
    {
        return Status::ERROR;
    }
    give_up_thread(system::destroy_vm)
}

extern "C" fn get_env(_: *mut JavaVM, env: Out<'_, *mut JNIEnv>, version: i32) -> Status {
    let (found, status) = match Thread::current_record() {
        None => (ptr::null_mut(), Status(JNI_EDETACHED)),
        Some(_) if !is_supported(version) => (ptr::null_mut(), Status(JNI_EVERSION)),
        Some(record) => (Env::of(record).as_ptr(), Status::OK),
    };
    env.write(found);
    status
}

pub(super) extern "C" fn get_java_vm(_: Env, vm: Out<'_, *mut JavaVM>) -> Status {
    vm.write(java_vm());
    Status::OK
}

pub(super) extern "C" fn get_version(_: Env) -> i32 {
    jni_version()
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(vms: Option<Out<'_, *mut JavaVM>>, room: i32, count: Option<Out<'_, i32>>) -> i32 {
    if let Some(count) = count {
        count.write(Vm::exists().into());
    }
    if let Some(first) = vms.filter(|_| room > 0 && Vm::exists()) {
        first.write(java_vm());
    }
    jni_sys::JNI_OK
}

/// Whatever calls this has been loaded by the one VM that a process can have.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM() -> i32 {
    jni_sys::JNI_EEXIST
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    is_supported(version)
}
