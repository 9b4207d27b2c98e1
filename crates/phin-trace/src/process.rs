//! The two things that a report needs from the C library.
#![allow(unsafe_code)]

/// Has `exit` call `handler`.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, which lasts as long as the process.
    unsafe { libc::atexit(handler) };
}

/// Ends the process after `seconds`. A crashed thread may hold a lock, such as the allocator's, for good.
pub fn end_within(seconds: u32) {
    // SAFETY: neither call has preconditions.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(seconds);
    }
}
