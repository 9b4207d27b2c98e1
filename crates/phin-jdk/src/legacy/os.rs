//! The calls of the C library that JDK 8's own libraries make through the VM. Each leaves `errno` for its caller.

use std::ffi::{c_char, c_int, c_void};
use std::io;

use libc::{sockaddr, socklen_t};

/// The JDK's own flag for a file that is to be deleted once it is open.
const DELETE_WHEN_OPEN: c_int = 0x1_0000;
const ALREADY_EXISTS: c_int = -100;

fn errno() -> c_int {
    io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

/// Repeats a call that a signal has interrupted.
fn restarting(call: impl Fn() -> c_int) -> c_int {
    loop {
        let result = call();
        if result != -1 || errno() != libc::EINTR {
            return result;
        }
    }
}

macro_rules! forward {
    ($($name:ident($($parameter:ident: $type:ty),*) = $call:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> c_int {
            // SAFETY: the JDK passes what the C function of the same meaning needs.
            unsafe { $call }
        }
    )*};
}

forward! {
    JVM_Close(file: c_int) = libc::close(file);
    JVM_Socket(domain: c_int, kind: c_int, protocol: c_int) = libc::socket(domain, kind, protocol);
    JVM_SocketClose(socket: c_int) = libc::close(socket);
    JVM_SocketShutdown(socket: c_int, how: c_int) = libc::shutdown(socket, how);
    JVM_SocketAvailable(socket: c_int, count: *mut c_int) = (libc::ioctl(socket, libc::FIONREAD, count) >= 0).into();
    JVM_Listen(socket: c_int, backlog: c_int) = libc::listen(socket, backlog);
    JVM_Connect(socket: c_int, to: *const sockaddr, size: socklen_t) = restarting(|| libc::connect(socket, to, size));
    JVM_Send(socket: c_int, bytes: *const c_void, count: c_int, flags: c_int)
        = restarting(|| libc::send(socket, bytes, count as usize, flags) as c_int);
    JVM_GetSockName(socket: c_int, name: *mut sockaddr, size: *mut socklen_t) = libc::getsockname(socket, name, size);
    JVM_GetSockOpt(socket: c_int, level: c_int, option: c_int, value: *mut c_void, size: *mut socklen_t)
        = libc::getsockopt(socket, level, option, value, size);
    JVM_SetSockOpt(socket: c_int, level: c_int, option: c_int, value: *const c_void, size: socklen_t)
        = libc::setsockopt(socket, level, option, value, size);
    JVM_GetHostName(name: *mut c_char, room: c_int) = libc::gethostname(name, room as usize);
}

/// Sockets need no setting up on Unix.
#[unsafe(no_mangle)]
extern "C" fn JVM_InitializeSocketLibrary() -> c_int {
    0
}

/// Unlike `open`, it refuses a folder.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_Open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: the path is terminated, a `stat` may be all zeros, and `errno` is this thread's.
    unsafe {
        let file = restarting(|| libc::open(path, flags & !DELETE_WHEN_OPEN | libc::O_CLOEXEC, mode));
        if file < 0 {
            return if errno() == libc::EEXIST { ALREADY_EXISTS } else { -1 };
        }
        let mut facts: libc::stat = std::mem::zeroed();
        if libc::fstat(file, &mut facts) == 0 && facts.st_mode & libc::S_IFMT == libc::S_IFDIR {
            libc::close(file);
            *libc::__errno_location() = libc::EISDIR;
            return -1;
        }
        if flags & DELETE_WHEN_OPEN != 0 {
            libc::unlink(path);
        }
        file
    }
}

/// Gives the length of the text, which is cut to fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GetLastErrorString(text: *mut c_char, room: c_int) -> c_int {
    if errno() == 0 || room <= 0 {
        return 0;
    }
    // SAFETY: the caller has this much room, and `strerror_r` terminates what it writes.
    unsafe {
        libc::strerror_r(errno(), text, room as usize);
        libc::strlen(text) as c_int
    }
}
