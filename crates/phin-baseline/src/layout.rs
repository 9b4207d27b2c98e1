//! The size of a method's frame, and which optional parts it has.

use phin_abi::{REGISTER_ARGUMENTS, baseline_frame};
use phin_classfile::bytecode::{Instruction, instructions, opcode};
use phin_classfile::{Code, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    pub max_locals: u16,
    pub(crate) max_stack: u16,
    /// The frame holds `LOCK_HEIGHT`.
    pub locks: bool,
    /// The method uses `jsr`. A local's type then depends on the caller of the subroutine, so the frame has a tag
    /// byte for each local, which is 1 while it holds a reference or a return address.
    pub tagged: bool,
}

impl FrameLayout {
    pub fn of(method: Method<'_>, code: &Code<'_>) -> Self {
        let (mut locks, mut tagged) = (method.flags().is_synchronized(), false);
        // Few methods contain these bytes at all, and only those need decoding.
        let suspect =
            |byte: u8| matches!(byte, opcode::MONITORENTER | opcode::MONITOREXIT | opcode::JSR | opcode::JSR_W);
        if code.bytes.iter().fold(false, |found, &byte| found | suspect(byte)) {
            for (_, instruction) in instructions(code.bytes).flatten() {
                locks |= matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
                tagged |= matches!(instruction, Instruction::Jsr(_));
            }
        }
        FrameLayout { max_locals: code.max_locals, max_stack: code.max_stack, locks, tagged }
    }

    /// The offset from `rbp` of a stack value's home.
    pub fn stack(&self, index: usize) -> i32 {
        baseline_frame::stack(index, self.max_locals.into())
    }

    /// The offset from `rbp` of a local's tag.
    pub fn tag(&self, local: usize) -> i32 {
        self.stack(self.stack_words()) + 7 - local as i32
    }

    /// The distance from `rbp` down to `rsp`.
    pub fn size(&self) -> usize {
        let tags = if self.tagged { usize::from(self.max_locals) } else { 0 };
        let outgoing = (usize::from(self.max_stack) + 1).saturating_sub(REGISTER_ARGUMENTS).min(256);
        (-self.stack(self.stack_words()) as usize - 8 + tags + 8 * outgoing).next_multiple_of(16)
    }

    fn stack_words(&self) -> usize {
        usize::from(self.max_stack).max(REGISTER_ARGUMENTS)
    }
}
