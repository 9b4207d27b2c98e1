//! The work of the process's first thread, whose stack is the size that the shell chose and so is no place for `main`.
//!
//! While the VM starts, it does ahead of time what would otherwise hold up the main thread. After that it wakes the
//! dormant threads and dispatches signals.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Once;

use phin_options::Options;

use super::{dormant, machine, signals};

/// To be called by the thread that has spawned the one which calls [`create_vm`](super::create_vm).
pub fn serve_vm(options: &Options, library_folder: &Path) -> ! {
    preload(library_folder, "libjava.so");
    machine::processors();
    set_locale();
    // JDK 8 always starts with both. Later, `ZipFile` asks the file system provider for a jar's attributes.
    if options.feature_version <= 8 {
        ["libzip.so", "libnio.so"].into_iter().for_each(|name| preload(library_folder, name));
    } else if options.property("java.class.path").is_some_and(|path| path.to_string_lossy().contains(".jar")) {
        preload(library_folder, "libnio.so");
    }
    let (mut dispatcher, mut patience) = (signals::Dispatcher::default(), Some(dormant::LONGEST_SLEEP));
    loop {
        signals::wait(patience.take());
        dormant::wake();
        dispatcher.dispatch();
    }
}

/// Has the first thread wake the dormant ones. This may be called anywhere, even with the world stopped.
pub(crate) fn wake_dormant_threads() {
    if dormant::any() {
        signals::end_wait();
    }
}

/// Reads the locale's files, which the JDK will then find loaded. It must not overlap the JDK's own calls, so the main
/// thread calls this too, before them.
pub(super) fn set_locale() {
    static SET: Once = Once::new();
    // SAFETY: nothing uses the locale until the first call has returned.
    SET.call_once(|| _ = unsafe { libc::setlocale(libc::LC_ALL, c"".as_ptr()) });
}

/// A failure is left for whoever needs the library to report.
fn preload(folder: &Path, name: &str) {
    if let Ok(path) = CString::new(folder.join(name).into_os_string().into_vec()) {
        // SAFETY: the name is terminated, and the initialisers of the JDK's libraries do not call the VM.
        unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    }
}
