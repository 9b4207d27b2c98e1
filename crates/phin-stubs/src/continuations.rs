//! Putting frozen frames back on a stack. Freezing needs no stub.

use phin_abi::thread;
use phin_asm::Reg::*;
use phin_asm::Size::S64;
use phin_asm::THREAD;

use crate::transitions::{call_vm, open_exit_frame};
use crate::{Emitter, Stubs};

pub struct ContinuationStubs {
    /// An entry that calls the VM, which replaces the stub's frame by the thawed ones.
    pub thaw: usize,
    /// Where those go on. Their innermost is an exit frame, as it was on calling the VM; this calls the VM again.
    pub proceed: usize,
}

impl ContinuationStubs {
    /// The callbacks take only the thread; see [`crate::Callbacks`].
    pub fn generate(e: &mut Emitter, stubs: &Stubs, on_thaw: usize, on_proceed: usize) -> ContinuationStubs {
        let thaw = e.stub(|a| {
            open_exit_frame(a, false, 0);
            call_vm(a, on_thaw, stubs.resume);
            a.trap();
        });
        let proceed = e.stub(|a| {
            a.store(S64, THREAD.at(thread::EXIT_FRAME), Rbp);
            a.mov(S64, Rdi, THREAD);
            a.mov_imm(Rax, on_proceed as i64);
            a.jump_indirect(Rax);
        });
        ContinuationStubs { thaw, proceed }
    }
}
