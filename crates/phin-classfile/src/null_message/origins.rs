//! Finds which instruction pushed each operand, and which parameters have been overwritten.
//!
//! The code is swept in order until the sweep arrives at the failing instruction. That is no fixed point, but it is
//! as far as HotSpot looks: an assignment later in a loop does not change a message.

use crate::bytecode::{self, Instruction, Kind};
use crate::{ClassFile, Code, descriptor};

/// Bounds time and memory, in stack slots copied and instructions visited. Beyond it, origins are unknown.
const BUDGET: usize = 4_000_000;

/// The state before an instruction.
#[derive(Clone, Default)]
struct Frame {
    /// For each slot, the bci that pushed it, unless paths disagree.
    stack: Vec<Option<u16>>,
    /// A bit for each of the first 64 locals that has been stored to.
    assigned: u64,
}

pub(super) struct Origins<'a> {
    code: &'a [u8],
    frames: Vec<Option<Frame>>,
    spent: usize,
}

impl<'a> Origins<'a> {
    pub fn trace(class: &ClassFile, code: Code<'a>, goal: usize) -> Self {
        let mut origins = Self { code: code.bytes, frames: vec![None; code.bytes.len().min(1 << 16)], spent: 0 };
        origins.flow(0, &mut Frame::default());
        for row in code.handlers() {
            origins.flow(row.handler, &mut Frame { stack: vec![Some(row.handler as u16)], assigned: 0 });
        }
        while origins.sweep(class, goal) == Some(true) {}
        origins
    }

    /// The bci and instruction that pushed the operand `depth` slots down at `bci`.
    pub fn source(&self, bci: usize, depth: usize) -> Option<(usize, Instruction<'a>)> {
        let origin = usize::from((*self.frame(bci)?.stack.iter().nth_back(depth)?)?);
        Some((origin, bytecode::decode(self.code, origin).ok()?.0))
    }

    pub fn was_assigned(&self, bci: usize, slot: u16) -> bool {
        slot >= 64 || self.frame(bci).is_some_and(|frame| frame.assigned >> slot & 1 != 0)
    }

    fn frame(&self, bci: usize) -> Option<&Frame> {
        self.frames.get(bci)?.as_ref()
    }

    /// Whether any instruction was reached for the first time. `None` at the goal, or if there is no going on.
    fn sweep(&mut self, class: &ClassFile, goal: usize) -> Option<bool> {
        let (mut bci, mut progressed) = (0, false);
        while bci < self.code.len() {
            self.spent += 1;
            if self.spent > BUDGET || (bci == goal && self.frame(bci).is_some()) {
                return None;
            }
            let (instruction, next) = bytecode::decode(self.code, bci).ok()?;
            if let Some(mut frame) = self.frame(bci).cloned() {
                frame.execute(class, bci as u16, instruction)?;
                if instruction.falls_through() {
                    progressed |= self.flow(next, &mut frame);
                }
                instruction.for_each_target(|target| progressed |= self.flow(target, &mut frame));
            }
            bci = next;
        }
        Some(progressed)
    }

    /// Merges `frame` with what is known at `target`, and returns whether nothing was.
    fn flow(&mut self, target: usize, frame: &mut Frame) -> bool {
        self.spent += frame.stack.len();
        let Some(known) = self.frames.get_mut(target).filter(|_| self.spent <= BUDGET) else { return false };
        if let Some(known) = known {
            frame.assigned |= known.assigned;
            for (origin, other) in frame.stack.iter_mut().zip(&known.stack) {
                origin.take_if(|origin| Some(*origin) != *other);
            }
        }
        known.replace(frame.clone()).is_none()
    }
}

impl Frame {
    /// `None` if the code is not verifiable.
    fn execute(&mut self, class: &ClassFile, bci: u16, instruction: Instruction<'_>) -> Option<()> {
        use Instruction::*;
        let call = |descriptor, receiver: bool| {
            (
                descriptor::parameter_slots(descriptor) + usize::from(receiver),
                descriptor::return_kind(descriptor).slots(),
            )
        };
        let (popped, pushed) = match instruction {
            Dup => return self.duplicate(1, 0),
            DupX1 => return self.duplicate(1, 1),
            DupX2 => return self.duplicate(1, 2),
            Dup2 => return self.duplicate(2, 0),
            Dup2X1 => return self.duplicate(2, 1),
            Dup2X2 => return self.duplicate(2, 2),
            Swap => return self.stack.last_chunk_mut::<2>().map(|top| top.reverse()),
            Store(value, slot) => {
                let slots = if value.slots() == 2 { 0b11u64 } else { 0b1 };
                self.assigned |= slots.unbounded_shl(slot.into());
                (value.slots(), 0)
            }
            // A cast leaves the expression as it was.
            Nop | Increment(..) | CheckCast(_) | Goto(_) | Ret(_) | Return(_) | Throw => (0, 0),
            Null | Int(_) | Float(_) | Ldc(_) | New(_) | Jsr(_) => (0, 1),
            Long(_) | Double(_) | Ldc2(_) => (0, 2),
            Pop | Switch(_) | MonitorEnter | MonitorExit => (1, 0),
            Pop2 => (2, 0),
            NewArray(_) | NewReferenceArray(_) | ArrayLength | InstanceOf(_) => (1, 1),
            MultiNewArray(_, dimensions) => (dimensions.into(), 1),
            Load(value, _) => (0, value.slots()),
            ArrayLoad(kind) => (2, kind.slots()),
            ArrayStore(kind) => (2 + kind.slots(), 0),
            Binary(op, value) => (value.slots() + if op.is_shift() { 1 } else { value.slots() }, value.slots()),
            Negate(value) => (value.slots(), value.slots()),
            Convert(from, to) => (from.slots(), to.slots()),
            Compare(value, _) => (2 * value.slots(), 1),
            If { operands: bytecode::Operands::Zero | bytecode::Operands::Null, .. } => (1, 0),
            If { .. } => (2, 0),
            Field(op, index) => {
                let (receiver, value) =
                    (usize::from(!op.is_static()), Kind::of(class.member_ref(index)?.descriptor).slots());
                if op.is_put() { (receiver + value, 0) } else { (receiver, value) }
            }
            Invoke(kind, index) => call(class.member_ref(index)?.descriptor, kind.has_receiver()),
            InvokeDynamic(index) => call(class.invoke_dynamic(index)?.descriptor, false),
        };
        self.stack.truncate(self.stack.len().checked_sub(popped)?);
        self.stack.extend(std::iter::repeat_n(Some(bci), pushed));
        Some(())
    }

    /// Copies the top `count` slots to beneath the `skipped` slots under them.
    fn duplicate(&mut self, count: usize, skipped: usize) -> Option<()> {
        let bottom = self.stack.len().checked_sub(count + skipped)?;
        self.stack.extend_from_within(bottom + skipped..);
        self.stack[bottom..].rotate_right(count);
        Some(())
    }
}
