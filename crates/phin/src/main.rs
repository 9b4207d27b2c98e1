//! A drop-in java that starts in milliseconds and explains class loading.
//!
//! The entry point is C's `main`. Rust's would install signal handlers that the VM replaces, read `/proc/self/maps`,
//! and ignore SIGPIPE, which every process that a Java program starts would inherit.

#![no_main]

mod cache;
mod commands;
mod completion;
mod home;
mod launcher;
mod trace;

use std::ffi::c_int;

use phin::allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    survive_broken_pipes();
    let mut arguments = std::env::args_os().peekable();
    let program = arguments.next().unwrap_or_default();
    match arguments.peek().and_then(|word| commands::named(&program, word)) {
        Some(command) => command(&mut arguments.skip(1)).into(),
        None => launcher::launch(arguments) as c_int,
    }
}

/// Makes writing to a closed pipe an error rather than the end of the process. A handler is reset by `exec`.
fn survive_broken_pipes() {
    extern "C" fn do_nothing(_signal: c_int) {}
    // SAFETY: the handler has the right signature, and an empty function is async-signal-safe.
    unsafe { libc::signal(libc::SIGPIPE, do_nothing as *const () as libc::sighandler_t) };
}
