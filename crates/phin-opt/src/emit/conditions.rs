//! Tests, and what acts on them: branches, guards, selections and jump tables.

use super::memory::field;
use super::moves::precision;
use super::{Emitter, Operation, SCRATCH, size_of};
use crate::ir::{BlockId, Cond, Op, Test};
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Condition, Label, Operand, Reg};

fn flags(cond: Cond) -> Condition {
    use Condition::*;
    [Equal, NotEqual, Less, GreaterEqual, LessEqual, Greater, Below, AboveEqual, BelowEqual, Above][cond as usize]
}

impl Emitter<'_> {
    pub(super) fn label_of(&self, block: BlockId) -> Label {
        self.labels[self.layout.target(block).index()]
    }

    pub(super) fn jump(&mut self, to: BlockId) {
        if self.next != Some(self.layout.target(to)) {
            self.go(None, self.label_of(to));
        }
    }

    /// Sets the flags for a test that is not floating-point, and gives those that mean it holds.
    fn compare(&mut self, operation: Operation, test: Test) -> Condition {
        let (size, left) = (size_of(self.ty(operation.node.args[1])), operation.general(0));
        match (test, self.operand(operation.inputs[1])) {
            (Test::Bits(_), Ok(right)) => self.asm.test(size, left, right),
            (Test::Bits(_), Err(mask)) => self.with_immediate(mask, |asm, word| asm.test_imm(size, left, word)),
            (Test::Field(_, offset), Ok(_)) => {
                self.asm.alu_memory(Alu::Cmp, S32, field(left, offset), operation.general(1))
            }
            (Test::Field(_, offset), Err(right)) => {
                self.with_immediate(right, |asm, word| asm.alu_imm(Alu::Cmp, S32, field(left, offset), word))
            }
            (_, Ok(right)) => self.asm.alu(Alu::Cmp, size, left, right),
            (_, Err(right)) if self.graph[right].op == Op::Const(0) => self.asm.test(size, left, left),
            (_, Err(right)) => self.with_immediate(right, |asm, word| asm.alu_imm(Alu::Cmp, size, left, word)),
        }
        let (Test::Int(cond) | Test::Bits(cond) | Test::Field(cond, _) | Test::Float { cond, .. }) = test;
        flags(cond)
    }

    fn jump_if(&mut self, operation: Operation, test: Test, to: Label) {
        let Test::Float { cond, unordered } = test else {
            let condition = self.compare(operation, test);
            return self.go_if(condition, to);
        };
        // NaN reads as "below" and as "equal", so the operands go in the order that makes that the right answer.
        let is_less = matches!(cond, Cond::Lt | Cond::Le);
        let [left, right] =
            if is_less == unordered { [0, 1] } else { [1, 0] }.map(|index| operation.register(index).as_vector());
        self.asm.compare_floats(precision(size_of(self.ty(operation.node.args[0]))), left, right);
        let is_strict = matches!(cond, Cond::Lt | Cond::Gt);
        match (cond, unordered) {
            (Cond::Eq | Cond::Ne, true) => {
                [Condition::Parity, flags(cond)].into_iter().for_each(|condition| self.go_if(condition, to))
            }
            (Cond::Eq | Cond::Ne, false) => {
                let nan = self.asm.skip_if(Condition::Parity);
                self.go_if(flags(cond), to);
                self.asm.land(nan);
            }
            (_, true) => self.go_if(if is_strict { Condition::Below } else { Condition::BelowEqual }, to),
            (_, false) => self.go_if(if is_strict { Condition::Above } else { Condition::AboveEqual }, to),
        }
    }

    pub(super) fn guard(&mut self, operation: Operation, test: Test) {
        let exit = self.exit(operation.placed);
        self.jump_if(operation, test.negated(), exit);
    }

    pub(super) fn branch(&mut self, operation: Operation, test: Test) {
        let &[then, otherwise] = self.graph[operation.node.block].succs.as_slice() else {
            unreachable!("a branch has two successors")
        };
        if self.layout.target(then) == self.layout.target(otherwise) {
            return self.jump(then);
        }
        let is_next = |block| self.next == Some(self.layout.target(block));
        let flips =
            is_next(then) || !is_next(otherwise) && self.graph[otherwise].frequency > self.graph[then].frequency;
        let (test, then, otherwise) = if flips { (test.negated(), otherwise, then) } else { (test, then, otherwise) };
        self.jump_if(operation, test, self.label_of(then));
        self.jump(otherwise);
    }

    pub(super) fn select(&mut self, operation: Operation, test: Test) {
        let (size, to, condition) =
            (size_of(operation.node.ty), operation.general_result(), self.compare(operation, test));
        let (then, otherwise) = (operation.general(2), operation.general(3));
        if to == then {
            return self.asm.cmov(condition.negated(), size, to, otherwise);
        }
        if to != otherwise {
            self.asm.mov(size, to, otherwise);
        }
        self.asm.cmov(condition, size, to, then);
    }

    pub(super) fn switch(&mut self, operation: Operation, table: u32) {
        // Each entry is the distance from its own end to its target.
        let entries = self.asm.label();
        self.asm.lea_label(SCRATCH, entries);
        self.asm.lea(S64, SCRATCH, SCRATCH.at(4).indexed(operation.general(0), 2));
        self.asm.movsx(S32, Reg::Rcx, SCRATCH.at(-4));
        self.asm.alu(Alu::Add, S64, SCRATCH, Reg::Rcx);
        self.asm.jump_indirect(Operand::from(SCRATCH));
        self.asm.trap();
        self.bind(entries);
        for &successor in &self.graph.jump_tables[table as usize] {
            self.asm.displacement_to(self.label_of(self.graph[operation.node.block].succs[successor as usize]));
        }
    }
}
