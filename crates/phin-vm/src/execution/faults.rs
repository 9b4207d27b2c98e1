//! The handler of faults. A null dereference in generated code becomes `NullPointerException`, and a bus error in raw
//! memory `InternalError`. Any other fault is a crash.

use std::ffi::{c_int, c_void};
use std::{io, mem, panic, ptr};

use libc::{REG_RBP, REG_RIP, REG_RSP};
use phin_abi::{Stub, space};
use phin_baseline::Reason;

use super::crash::{self, Fault};
use super::{BaselineFrame, raw_access};
use crate::{Thread, jit, vm};

/// The registers with which the thread goes on after the handler.
pub(super) struct Registers<'a>(&'a mut [libc::greg_t]);

impl Registers<'_> {
    pub fn get(&self, register: c_int) -> usize {
        self.0[register as usize] as usize
    }

    pub fn set(&mut self, register: c_int, value: usize) {
        self.0[register as usize] = value as libc::greg_t;
    }
}

pub(super) fn install_handlers() -> io::Result<()> {
    panic::set_hook(Box::new(|panic| crash::crash(panic)));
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
    let (info, context) = unsafe { (&*info, &mut *context.cast::<libc::ucontext_t>()) };
    // SAFETY: the record of each of these signals has an address.
    let (address, mut registers) = (unsafe { info.si_addr() } as usize, Registers(&mut context.uc_mcontext.gregs));
    let [pc, sp] = [REG_RIP, REG_RSP].map(|register| registers.get(register));
    let survived = match signal {
        libc::SIGSEGV if address < space::NULL_LIMIT => throw_null_pointer(&mut registers),
        // What lies below the heap's end is the VM's own.
        libc::SIGBUS if info.si_code == libc::BUS_ADRERR && address >= space::HEAP.end => Thread::current_record()
            .and_then(|thread| raw_access::give_up(&mut registers).map(|()| thread.note_access_fault())),
        _ => None,
    };
    if survived.is_none() {
        if signal == libc::SIGSEGV && address == pc {
            // A call has gone astray. Its caller's stack can still be walked.
            // SAFETY: the top of the stack is mapped.
            registers.set(REG_RIP, unsafe { *(sp as *const usize) });
            registers.set(REG_RSP, sp + 8);
        }
        crash::crash(Fault { signal, pc, address })
    }
}

/// Goes on as if the instruction's first byte had been a call to the stub that throws, if it is a null check.
fn throw_null_pointer(registers: &mut Registers<'_>) -> Option<()> {
    let [pc, sp, fp] = [REG_RIP, REG_RSP, REG_RBP].map(|register| registers.get(register));
    let stub = if space::BASELINE_CODE.contains(&pc) {
        // SAFETY: baseline code touches objects only once its frame is built.
        unsafe { BaselineFrame::at(fp, pc + 1) }.filter(|frame| frame.site.reason() == Reason::NullCheck)?;
        vm().machine.stubs.table[Stub::Slow as usize]
    } else {
        space::OPTIMISED_CODE.contains(&pc).then(|| jit::null_trap(pc))??
    };
    // SAFETY: the word below the stack pointer is in the red zone, which the kernel has skipped.
    unsafe { ((sp - 8) as *mut usize).write(pc + 1) };
    registers.set(REG_RSP, sp - 8);
    registers.set(REG_RIP, stub);
    Some(())
}
