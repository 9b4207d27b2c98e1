//! Faults. One in generated code on a null reference becomes an exception; any other ends the process with a report.

use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{io, mem, panic, process, ptr};

use libc::{REG_RBP, REG_RIP, REG_RSP};
use phin_abi::{Stub, space};
use phin_baseline::Reason;

use super::{BaselineFrame, Frames};
use crate::observer::observer;
use crate::{Event, Thread, jit, vm};

const SHOWN_FRAMES: usize = 40;

/// Ends the process because the VM cannot go on, through no fault of its own.
#[cold]
pub fn fatal(reason: impl Display) -> ! {
    eprintln!("Error: phin cannot continue: {reason}");
    print_java_stack();
    observer().inspect(|observer| observer.observe(Event::Aborting(&reason)));
    // SAFETY: `_exit` has no preconditions. Other threads are still running, so exit handlers must not.
    unsafe { libc::_exit(1) }
}

fn crash(what: impl Display) -> ! {
    static CRASHED: AtomicBool = AtomicBool::new(false);
    if !CRASHED.swap(true, SeqCst) {
        eprintln!("#\n# phin {} has crashed: {what}", env!("CARGO_PKG_VERSION"));
        eprintln!("# Unless native code or Unsafe is at fault, please report this with the command that was run.\n#");
        // Walking the stack may well fault again, so it comes last.
        observer().inspect(|observer| observer.observe(Event::Aborting(&what)));
        eprintln!("Native frames:\n{}", std::backtrace::Backtrace::force_capture());
        // Last, since a leaf native has no exit frame, and the stale one may lead anywhere.
        print_java_stack();
    }
    // SAFETY: resets one signal's action, so that a program's own handler cannot stop the abort.
    unsafe { libc::signal(libc::SIGABRT, libc::SIG_DFL) };
    process::abort()
}

fn print_java_stack() {
    let Some(thread) = Thread::current_record().filter(|thread| thread.exit_frame.get() != 0) else { return };
    eprintln!("Java frames:");
    for frame in Frames::of(thread).take(SHOWN_FRAMES) {
        _ = frame.activations::<()>(&mut |frame| {
            eprintln!("\tat {:?}, offset {}", frame.method, frame.bci);
            ControlFlow::Continue(())
        });
    }
}

pub(super) fn install_signal_handlers() -> io::Result<()> {
    panic::set_hook(Box::new(|panic| crash(panic)));
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
        // SAFETY: an all-zero action is valid, and the handler has the type that `SA_SIGINFO` asks for.
        let failed = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO);
            libc::sigaction(signal, &action, ptr::null_mut()) != 0
        };
        if failed {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these two records.
    let (address, registers) =
        unsafe { ((*info).si_addr() as usize, &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    let [pc, sp, fp] = [REG_RIP, REG_RSP, REG_RBP].map(|register| registers[register as usize] as usize);
    let in_baseline = space::BASELINE_CODE.contains(&pc);
    // SAFETY: baseline code touches objects only once its frame is built.
    let is_null_check =
        || unsafe { BaselineFrame::at(fp, pc + 1) }.is_some_and(|frame| frame.site.reason() == Reason::NullCheck);
    let stub = match signal == libc::SIGSEGV && address < space::NULL_LIMIT {
        true if in_baseline => is_null_check().then(|| vm().machine.stubs.table[Stub::Slow as usize]),
        true if space::OPTIMISED_CODE.contains(&pc) => jit::null_trap(pc),
        _ => None,
    };
    if let Some(stub) = stub {
        // Go on as if the instruction's first byte had been a call to the stub.
        // SAFETY: the word below the stack pointer is in the red zone, which the kernel has skipped.
        unsafe { ((sp - 8) as *mut usize).write(pc + 1) };
        (registers[REG_RSP as usize], registers[REG_RIP as usize]) = ((sp - 8) as i64, stub as i64);
        return;
    }
    // In generated code the exit frame is stale. One made up here lets the report list the faulting frame's callers.
    let mut exit_frame = [0; 3];
    if let Some(thread) = Thread::current_record().filter(|_| pc < space::METADATA.start) {
        // SAFETY: generated code keeps a frame pointer, which leads to the caller's and to the return address.
        exit_frame[1..].copy_from_slice(unsafe { &*(fp as *const [usize; 2]) });
        thread.exit_frame.set(&raw const exit_frame[1] as usize);
    }
    crash(format_args!("signal {signal} at pc {pc:#x}, address {address:#x}"))
}
