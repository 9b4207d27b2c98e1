//! How optimised code enters the VM. These stubs save every register in their exit frame, where the collector can
//! update references and deoptimisation can read values.

use phin_asm::Size::S64;
use phin_asm::{Alu, Assembler, Mem, Precision, Reg, Xmm};

use crate::transitions::{call_vm, open_exit_frame};
use crate::{Emitter, Stubs};

/// General registers by their encoding, then the low halves of the vector registers.
pub const SAVED_BYTES: i32 = 8 * 32;

/// Where an exit frame of these stubs holds a register, from its `rbp`.
pub const fn saved_register(number: u8) -> i32 {
    -16 - SAVED_BYTES + 8 * number as i32
}

pub struct OptimisedStubs {
    /// Calls the VM and returns its value in `rax`, keeping the other registers.
    pub service: usize,
    /// Calls the VM, which replaces the calling frame.
    pub trap: usize,
    /// As `trap`, for a frame to return to.
    pub lazy_trap: usize,
}

fn generals() -> impl Iterator<Item = (Reg, Mem)> {
    let allocated = Reg::ALL.into_iter().filter(|register| !matches!(register, Reg::Rsp | Reg::Rbp | Reg::R15));
    allocated.map(|register| (register, Reg::Rbp.at(saved_register(register as u8))))
}

fn vectors() -> impl Iterator<Item = (Xmm, Mem)> {
    (0..16).map(|number| (Xmm(number), Reg::Rbp.at(saved_register(16 + number))))
}

fn save_and_call(a: &mut Assembler, callback: usize, resume: usize) {
    open_exit_frame(a, false, SAVED_BYTES);
    generals().for_each(|(register, word)| a.store(S64, word, register));
    vectors().for_each(|(register, word)| a.store_float(Precision::Double, word, register));
    call_vm(a, callback, resume);
}

impl OptimisedStubs {
    /// The callbacks take only the thread; see [`crate::Callbacks`].
    pub fn generate(e: &mut Emitter, stubs: &Stubs, on_service: usize, on_trap: usize) -> OptimisedStubs {
        let service = e.stub(|a| {
            save_and_call(a, on_service, stubs.resume);
            generals().filter(|saved| saved.0 != Reg::Rax).for_each(|(register, word)| a.mov(S64, register, word));
            vectors().for_each(|(register, word)| a.bits_to_float(S64, register, word));
            a.leave();
            a.ret();
        });
        let trap = e.stub(|a| {
            save_and_call(a, on_trap, stubs.resume);
            a.trap();
        });
        let lazy_trap = e.stub(|a| {
            // The address that was just popped is still there, in the red zone.
            a.alu_imm(Alu::Sub, S64, Reg::Rsp, 8);
            a.jump_address(trap);
        });
        OptimisedStubs { service, trap, lazy_trap }
    }
}
