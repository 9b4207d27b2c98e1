//! Signals that Java code handles, and the thread dump on SIGQUIT.
//!
//! The C handler only counts and posts a semaphore. The process's first thread waits on that, and attaches to the
//! VM when the first signal comes.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Once, OnceLock};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use libc::{SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM};
use phin_vm::object::Strength;
use phin_vm::observer::Milestone;
use phin_vm::thread::ThreadRecord;
use phin_vm::{Handle, KnownMethod, Thread, vm};

use super::lifecycle;
use crate::boundary::CText;
use crate::management;

/// How `jdk.internal.misc.Signal` names a handler written in Java, and a refusal.
const JAVA_HANDLER: usize = 2;
const REFUSED: usize = usize::MAX;

/// In the order of their numbers, from 1.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];
const ALIASES: [(&str, c_int); 3] = [("IOT", libc::SIGABRT), ("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

static DISPATCH: KnownMethod = KnownMethod::new("jdk/internal/misc/Signal", "dispatch", "(I)V");
static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];

/// A global handle to the dispatcher's thread group.
static GROUP: OnceLock<usize> = OnceLock::new();

struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: a POSIX semaphore is made to be shared.
unsafe impl Sync for Semaphore {}

static ARRIVALS: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));

/// The first call comes before any handler is installed.
fn arrivals() -> *mut libc::sem_t {
    static READY: Once = Once::new();
    // SAFETY: the semaphore is initialised once, before any other use.
    READY.call_once(|| _ = unsafe { libc::sem_init(ARRIVALS.0.get().cast(), 0, 0) });
    ARRIVALS.0.get().cast()
}

extern "C" fn on_signal(signal: c_int) {
    PENDING.get(signal as usize).inspect(|count| _ = count.fetch_add(1, SeqCst));
    end_wait();
}

/// Gives the previous handler. With `None`, changes nothing.
fn exchange_handler(signal: c_int, handler: Option<usize>) -> Option<usize> {
    arrivals();
    // SAFETY: all-zero actions are valid, and a handler is one of the constants or a C function.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { ptr::null() };
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// A shell ignores some signals on a program's behalf, as `nohup` does, and the VM respects that.
fn is_left_alone(signal: c_int) -> bool {
    matches!(signal, SIGHUP | SIGINT | SIGTERM) && exchange_handler(signal, None) == Some(libc::SIG_IGN)
}

fn is_reserved(signal: c_int) -> bool {
    matches!(signal, SIGHUP | SIGINT | SIGTERM) && vm().options.reduce_signal_usage
}

/// Until now, signals have been left pending.
pub(super) fn enable(t: &Thread) {
    GROUP.get_or_init(|| vm().globals.create(t.get(lifecycle::system_group(t)), Strength::Strong).address());
    if !vm().options.reduce_signal_usage {
        exchange_handler(SIGQUIT, Some(on_signal as *const () as usize));
    }
    if any_pending() {
        end_wait();
    }
}

/// Returns once a signal has come or [`end_wait`] is called, and sometimes for no reason.
pub(super) fn wait(timeout: Option<Duration>) {
    let deadline = timeout.and_then(|timeout| (SystemTime::now() + timeout).duration_since(UNIX_EPOCH).ok());
    let deadline =
        deadline.map(|time| libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() });
    // SAFETY: the semaphore is initialised.
    unsafe {
        deadline.map_or_else(|| libc::sem_wait(arrivals()), |deadline| libc::sem_timedwait(arrivals(), &deadline))
    };
}

pub(super) fn end_wait() {
    // SAFETY: the semaphore is initialised, and posting is safe even in a handler.
    unsafe { libc::sem_post(arrivals()) };
}

fn any_pending() -> bool {
    PENDING.iter().any(|count| count.load(SeqCst) > 0)
}

/// It stays on one OS thread.
#[derive(Default)]
pub(super) struct Dispatcher {
    attached: Option<&'static ThreadRecord>,
    not_send: PhantomData<*const ()>,
}

impl Dispatcher {
    pub(super) fn dispatch(&mut self) {
        let Some(&group) = GROUP.get().filter(|_| any_pending()) else { return };
        // SAFETY: the handle is global, and is never deleted.
        let group = unsafe { Handle::from_address(group) };
        let attach = || lifecycle::attach_current_thread(Some(b"Signal Dispatcher"), group, true).ok();
        self.attached = self.attached.or_else(attach);
        // SAFETY: attaching left this thread in native code.
        self.attached
            .inspect(|thread| unsafe { thread.enter_from_native(|t| t.scope(|t| dispatch_pending(t, group))) });
    }
}

fn dispatch_pending(t: &mut Thread, group: Handle) {
    for (signal, count) in (0..).zip(&PENDING) {
        for _ in 0..count.swap(0, SeqCst) {
            if signal == SIGQUIT && crate::instrument::listen_if_asked(group) {
                continue;
            }
            if signal == SIGQUIT {
                management::print_thread_dump(t);
                t.reach(Milestone::Queried);
            } else if let Err(thrown) = DISPATCH.call(t, &[signal.into()]) {
                let exception = t.get(t.catch(thrown)).class();
                eprintln!("phin: warning: Exception {exception:?} occurred dispatching signal {signal} to its handler");
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindSignal(name: CText<'_>) -> c_int {
    let name = name.bytes().unwrap_or_default();
    let name = name.strip_prefix(b"SIG").unwrap_or(name);
    NAMES.into_iter().zip(1..).chain(ALIASES).find(|known| known.0.as_bytes() == name).map_or(-1, |known| known.1)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: c_int, handler: usize) -> usize {
    let ours = on_signal as *const () as usize;
    if matches!(signal, SIGFPE | SIGILL | SIGSEGV | SIGBUS | SIGQUIT) || is_reserved(signal) {
        return REFUSED;
    }
    if is_left_alone(signal) {
        return libc::SIG_IGN;
    }
    let old = exchange_handler(signal, Some(if handler == JAVA_HANDLER { ours } else { handler }));
    old.map_or(REFUSED, |old| if old == ours { JAVA_HANDLER } else { old })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> bool {
    let refused = is_reserved(signal) || is_left_alone(signal) || signal == SIGQUIT && vm().options.reduce_signal_usage;
    // SAFETY: `raise` has no preconditions.
    !refused && unsafe { libc::raise(signal) } == 0
}
