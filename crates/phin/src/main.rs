//! A drop-in java that starts in milliseconds and explains class loading.
//!
//! The entry point is C's `main`. Rust's would install signal handlers that the VM replaces, read `/proc/self/maps`,
//! and ignore SIGPIPE, which every process that a Java program starts would inherit.

#![no_main]

mod launcher;

use std::ffi::c_int;

use phin::allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    survive_broken_pipes();
    launcher::launch(std::env::args_os().skip(1)) as c_int
}

/// Makes writing to a closed pipe an error rather than the end of the process. A handler is reset by `exec`.
fn survive_broken_pipes() {
    extern "C" fn do_nothing(_signal: c_int) {}
    // SAFETY: the handler has the right signature, and an empty function is async-signal-safe.
    unsafe { libc::signal(libc::SIGPIPE, do_nothing as *const () as libc::sighandler_t) };
}
