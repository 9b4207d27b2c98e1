//! The last words of a process that cannot go on: what happened, the stacks, and what to report.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{env, mem, process, thread};

use phin_abi::space;
use phin_stubs::transitions::ARGUMENT_BYTES;

use super::native_stack::{Caller, GENERATED_CODE};
use super::{BaselineFrame, Frames, JavaFrame};
use crate::observer::observer;
use crate::thread::ThreadRecord;
use crate::{Event, Thread, Vm, jit, vm};

const SHOWN_FRAMES: usize = 40;
/// How long a thread that crashes waits for the report of one that did so first.
const REPORT_TIME: Duration = Duration::from_secs(10);

pub(super) struct Fault {
    pub signal: c_int,
    pub pc: usize,
    pub address: usize,
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { signal, pc, address } = *self;
        let name = match signal {
            libc::SIGSEGV => "SIGSEGV",
            libc::SIGBUS => "SIGBUS",
            libc::SIGILL => "SIGILL",
            _ => "SIGFPE",
        };
        write!(f, "{name} at address {address:#x}, pc {pc:#x}, in ")?;
        // SAFETY: all zeroes are a valid record.
        let mut library: libc::Dl_info = unsafe { mem::zeroed() };
        match pc {
            _ if space::BASELINE_CODE.contains(&pc) => f.write_str("baseline code"),
            _ if space::OPTIMISED_CODE.contains(&pc) => f.write_str("optimised code"),
            _ if space::STUBS.contains(&pc) => f.write_str("a stub"),
            // SAFETY: the address is only looked up.
            _ if unsafe { libc::dladdr(pc as *const _, &mut library) } == 0 => f.write_str("no known code"),
            _ => {
                // SAFETY: `dladdr` has succeeded, so this is a C string.
                let file = unsafe { CStr::from_ptr(library.dli_fname) };
                write!(f, "{}+{:#x}", file.to_string_lossy(), pc - library.dli_fbase as usize)
            }
        }
    }
}

/// Ends the process because the VM cannot go on, through no fault of its own.
#[cold]
pub fn fatal(reason: impl Display) -> ! {
    eprintln!("Error: phin cannot continue: {reason}");
    print_java_stack();
    observer().inspect(|observer| observer.observe(Event::Aborting(&reason)));
    // SAFETY: `_exit` has no preconditions. Other threads are still running, so exit handlers must not.
    unsafe { libc::_exit(1) }
}

pub(super) fn crash(what: impl Display) -> ! {
    static CRASHED: AtomicBool = AtomicBool::new(false);
    thread_local!(static REPORTING: Cell<bool> = const { Cell::new(false) });
    if !CRASHED.swap(true, SeqCst) {
        REPORTING.set(true);
        eprintln!("#\n# phin {} has crashed: {what}", env!("CARGO_PKG_VERSION"));
        eprintln!("# Command: {:?}", env::args_os().collect::<Vec<_>>());
        if Vm::exists() {
            eprintln!("# JDK {} at {}", vm().jdk.feature_version(), vm().jdk.home().display());
        }
        eprintln!("# Unless a native library or Unsafe is at fault, please report all of this text, and whether");
        eprintln!("# PHIN_OPTIONS=--no-cache or PHIN_OPTIONS=--optimise=never avoids the crash.\n#");
        // Walking a stack may well fault again, so that comes last.
        observer().inspect(|observer| observer.observe(Event::Aborting(&what)));
        eprintln!("Native frames:\n{}", Backtrace::force_capture());
        print_java_stack();
    } else if !REPORTING.get() {
        thread::sleep(REPORT_TIME);
    }
    // SAFETY: resets one signal's action, so that a program's own handler cannot stop the abort.
    unsafe { libc::signal(libc::SIGABRT, libc::SIG_DFL) };
    process::abort()
}

fn print_java_stack() {
    let Some(thread) = Thread::current_record() else { return };
    let caller = Caller::find(None);
    if caller.is_none() && thread.exit_frame.get() == 0 {
        return;
    }
    eprintln!("Java frames:");
    match caller {
        // SAFETY: the unwinder has found this frame in the calling thread's stack.
        Some(caller) if !has_exit_frame(thread, &caller) => unsafe { print_without_exit_frame(&caller) },
        _ => print_frames(Frames::of(thread)),
    }
}

fn has_exit_frame(thread: &ThreadRecord, caller: &Caller) -> bool {
    !caller.has_called_leaf() && caller.fp() == thread.exit_frame.get()
}

/// After a fault in generated code or in a leaf, where the thread's exit frame is stale.
///
/// # Safety
/// `caller` is the calling thread's innermost frame of generated code.
unsafe fn print_without_exit_frame(caller: &Caller) {
    let stubs = &vm().machine.stubs;
    // SAFETY: generated code keeps a frame pointer, which leads to the caller's and to the return address. A stub
    // without a frame has its return address above what it has pushed.
    unsafe {
        let (fp, word) = (caller.fp(), |address: usize| *(address as *const usize));
        let pc = match caller.pc {
            pc if stubs.attempts.contains(&pc) => word(caller.sp + ARGUMENT_BYTES as usize + 8),
            pc if space::STUBS.contains(&pc) && pc != stubs.call_java_return => word(caller.sp),
            pc => pc,
        };
        // Only a site says which activations a frame holds.
        let unknown = match pc {
            _ if pc == stubs.call_java_return => None,
            _ if space::OPTIMISED_CODE.contains(&pc) => match jit::method_at(pc) {
                (_, true) => None,
                (method, false) => Some(format!("{method:?}, optimised, or a method inlined into it")),
            },
            _ if space::STUBS.contains(&pc) || !GENERATED_CODE.contains(&pc) => Some("an unknown method".to_owned()),
            _ => BaselineFrame::at(fp, pc).is_none().then(|| format!("{:?}", BaselineFrame::method_of(fp))),
        };
        let exit_frame = match unknown {
            Some(innermost) => {
                eprintln!("\tat {innermost}");
                [0, word(fp), word(fp + 8)]
            }
            None => [0, fp, pc],
        };
        print_frames(Frames::starting_at(exit_frame.as_ptr().add(1) as usize));
    }
}

fn print_frames(frames: Frames) {
    for frame in frames.take(SHOWN_FRAMES) {
        _ = frame.activations::<()>(&mut |JavaFrame { method, bci }| {
            match method.declaration().code().and_then(|code| code.line_of(bci as _)) {
                Some(line) => eprintln!("\tat {method:?}, line {line}"),
                None if method.flags().is_native() => eprintln!("\tat {method:?}, native"),
                None => eprintln!("\tat {method:?}, offset {bci}"),
            }
            ControlFlow::Continue(())
        });
    }
}
