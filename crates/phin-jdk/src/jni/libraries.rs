//! Loading native libraries, and the small services that the JDK's own ones ask of the VM.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use phin_vm::{Thread, errors, vm};

use crate::boundary::{CText, Env};
use crate::versions::QUIET_LIBRARY_LOADING;

static LIBJAVA: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

fn dlopen(path: &Path) -> Result<*mut c_void, String> {
    // This executable is the process's `libjvm.so`, and HotSpot's must not join it. It also does the work of
    // `libinstrument.so`, which needs JVMTI.
    let is_vm = path.file_name().is_some_and(|name| name == "libjvm.so" || name == "libinstrument.so");
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the name is terminated, and after a failure `dlerror` has a message. What the library's initialisers
    // do is the responsibility of the program that asks for it.
    unsafe {
        let library = libc::dlopen(if is_vm { ptr::null() } else { path.as_ptr() }, libc::RTLD_LAZY);
        if library.is_null() {
            Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        } else {
            Ok(library)
        }
    }
}

/// A library may need one of the JDK's, which `bin/java` finds through its RPATH. Here those are loaded as the dynamic
/// linker misses them.
fn open(path: &Path) -> Result<*mut c_void, String> {
    let mut supplied = Vec::new();
    loop {
        let error = match dlopen(path) {
            Ok(library) => return Ok(library),
            Err(error) => error,
        };
        let missing = error.split(':').next().filter(|name| !name.contains('/')).map(str::to_owned);
        match missing.filter(|name| !supplied.contains(name)) {
            Some(name) if dlopen(&vm().jdk.library_folder().join(&name)).is_ok() => supplied.push(name),
            _ => return Err(error),
        }
    }
}

fn find(library: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: the library is open, and the name is terminated.
    Some(unsafe { libc::dlsym(library, name.as_ptr()) } as usize).filter(|&address| address != 0)
}

/// Opens the library that holds most of the boot classes' natives.
pub fn load_libjava() -> Result<(), String> {
    type OnLoad = unsafe extern "C" fn(*mut jni_sys::JavaVM, *mut c_void) -> i32;
    let library = dlopen(&vm().jdk.library_folder().join("libjava.so"))?;
    LIBJAVA.store(library, Release);
    if let Some(on_load) = find(library, c"JNI_OnLoad") {
        // SAFETY: this is the function's type. In libjava it only states a version.
        unsafe { std::mem::transmute::<usize, OnLoad>(on_load)(super::java_vm(), ptr::null_mut()) };
    }
    Ok(())
}

pub fn libjava_symbol(name: &CStr) -> Option<usize> {
    find(Some(LIBJAVA.load(Acquire)).filter(|library| !library.is_null())?, name)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(name: CText<'_>, throws: u8) -> *mut c_void {
    let path = Path::new(OsStr::from_bytes(name.bytes().unwrap_or_default()));
    open(path).unwrap_or_else(|error| {
        if let Some(record) = Thread::current_record().filter(|_| throws != 0 || !QUIET_LIBRARY_LOADING.apply()) {
            let throw = |t: &mut Thread| Err(t.throw(errors::UNSATISFIED_LINK, format!("{}: {error}", path.display())));
            // SAFETY: a native method of the JDK calls this.
            unsafe { Env::of(record).enter::<()>(throw) };
        }
        ptr::null_mut()
    })
}

/// For `libjimage.so`, when the image is compressed.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    open(&vm().jdk.library_folder().join("libzip.so")).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the JDK passes a library that it has loaded, and no longer uses.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the JDK passes an open library and a terminated name.
    unsafe { libc::dlsym(library, name) }
}

/// Paths need no conversion on Unix.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Option<Box<RawMutex>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock() }
}
