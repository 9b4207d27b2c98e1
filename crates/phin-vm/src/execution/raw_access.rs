//! Surviving a bus error in an access through `Unsafe`, as when a mapped file has been truncated.
//!
//! The access is given up, the thread goes on, and its next poll throws `InternalError`. Generated code skips the
//! instruction. Native code is left as if it had returned zero, so it must own nothing and hold no lock.

use std::hint::black_box;

use libc::{REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RAX, REG_RBP, REG_RBX, REG_RCX};
use libc::{REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP, c_int};

use super::decode::Access;
use super::faults::Registers;
use super::native_stack::{Caller, GENERATED_CODE, PRESERVED};

/// By their numbers in an instruction.
const GENERAL_REGISTERS: [c_int; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11, REG_R12,
    REG_R13, REG_R14, REG_R15,
];

/// Lets an entry touch raw memory as a leaf may: a bus error cuts `access` short.
#[inline(never)]
pub fn access_raw_memory(access: &mut dyn FnMut()) {
    black_box(access)();
    // This frame must be there during the call.
    black_box(());
}

/// Changes `registers` to go on after the faulting access, unless no Java code has asked for it.
pub(super) fn give_up(registers: &mut Registers<'_>) -> Option<()> {
    let pc = registers.get(REG_RIP);
    if GENERATED_CODE.contains(&pc) {
        // SAFETY: the processor has just decoded these bytes.
        let access = Access::decode((pc..).map(|address| unsafe { *(address as *const u8) }))?;
        // The optimiser may rely on the range of a loaded value.
        access.loaded.into_iter().for_each(|register| registers.set(GENERAL_REGISTERS[register], 0));
        registers.set(REG_RIP, pc + access.length);
    } else {
        let caller = Caller::find(Some(access_raw_memory as *const () as usize))?;
        (caller.has_called_leaf() || !GENERATED_CODE.contains(&caller.pc)).then_some(())?;
        PRESERVED.into_iter().zip(caller.preserved).for_each(|((_, register), value)| registers.set(register, value));
        registers.set(REG_RAX, 0);
        registers.set(REG_RSP, caller.sp);
        registers.set(REG_RIP, caller.pc);
    }
    Some(())
}
