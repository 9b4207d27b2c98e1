//! Branches, switches and subroutines. Every backward jump counts, and polls for a safepoint.

use phin_abi::{Stub, baseline_frame, thread};
use phin_asm::Condition::*;
use phin_asm::Reg::{Rax, Rbx, Rcx, Rsp};
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Label, ShortJump, THREAD};
use phin_classfile::bytecode::{Condition, Operands, Switch, ValueType};

use super::Emitter;
use crate::Reason;
use crate::profile::{BRANCH_FALLS, BRANCH_RUNS, SWITCH_CASES, SWITCH_DEFAULT};

impl Emitter<'_> {
    /// Counts down and polls. The jump is taken if the counter ran out; otherwise "below" means that the poll tripped.
    pub(super) fn tick(&mut self) -> ShortJump {
        self.a.dec(S32, Rbx.at(baseline_frame::TABLE_COUNTER));
        let expired = self.a.skip_if(Sign);
        self.a.alu(Alu::Cmp, S64, Rsp, THREAD.at(thread::POLL));
        expired
    }

    pub(super) fn go_to(&mut self, target: usize) {
        let label = self.label_of(target);
        if target <= self.bci {
            let expired = self.tick();
            self.a.jump_if(AboveEqual, label);
            self.a.land(expired);
            self.call_stub(Stub::Slow);
            self.site(Reason::BackEdge, target, self.work.stack.len());
        }
        self.a.jump(label);
    }

    fn go_to_if(&mut self, condition: phin_asm::Condition, target: usize) {
        if target > self.bci {
            let label = self.label_of(target);
            self.a.jump_if(condition, label);
        } else {
            let stay = self.a.skip_if(condition.negated());
            self.go_to(target);
            self.a.land(stay);
        }
    }

    pub(super) fn branch(&mut self, condition: Condition, operands: Operands, target: usize) {
        self.count(BRANCH_RUNS);
        if matches!(operands, Operands::Zero | Operands::Null) {
            let value = self.read(self.depth - 1, Rax);
            self.a.test(S32, value, value);
        } else {
            let left = self.read(self.depth - 2, Rax);
            self.a.alu(Alu::Cmp, S32, left, self.operand(self.depth - 1));
        }
        self.go_to_if([Equal, NotEqual, Less, GreaterEqual, Greater, LessEqual][condition as usize], target);
        self.count(BRANCH_FALLS);
    }

    pub(super) fn switch(&mut self, switch: Switch<'_>) {
        // An edge that counts or polls goes through a pad of its own.
        let mut pads = Vec::new();
        let mut edge = |word: usize, target: usize| {
            if self.profile.is_none() && target > self.bci {
                return self.label_of(target);
            }
            let pad = self.a.label();
            pads.push((pad, word, target));
            pad
        };
        let default = edge(SWITCH_DEFAULT, switch.default_target());
        let cases: Vec<_> =
            (SWITCH_CASES..).zip(switch.cases()).map(|(word, (key, to))| (key, edge(word, to))).collect();
        self.copy_to(Rax, self.depth - 1);
        if switch.is_table() && cases.len() > 3 {
            self.jump_table(&cases, default);
        } else {
            self.search(&cases, default);
        }
        for (pad, word, target) in pads {
            self.a.bind(pad);
            self.count(word);
            self.go_to(target);
        }
    }

    fn jump_table(&mut self, cases: &[(i32, Label)], default: Label) {
        let table = self.a.label();
        self.a.alu_imm(Alu::Sub, S32, Rax, cases[0].0);
        self.a.alu_imm(Alu::Cmp, S32, Rax, cases.len() as i32);
        self.a.jump_if(AboveEqual, default);
        self.a.lea_label(Rcx, table);
        self.a.lea(S64, Rcx, Rcx.at(4).indexed(Rax, 2));
        self.a.movsx(S32, Rax, Rcx.at(-4));
        self.a.alu(Alu::Add, S64, Rax, Rcx);
        self.a.jump_indirect(Rax);
        self.a.bind(table);
        cases.iter().for_each(|&(_, label)| self.a.displacement_to(label));
    }

    fn search(&mut self, cases: &[(i32, Label)], default: Label) {
        if cases.len() <= 4 {
            for &(key, label) in cases {
                self.a.alu_imm(Alu::Cmp, S32, Rax, key);
                self.a.jump_if(Equal, label);
            }
            return self.a.jump(default);
        }
        let ((lower, upper), in_upper) = (cases.split_at(cases.len() / 2), self.a.label());
        self.a.alu_imm(Alu::Cmp, S32, Rax, upper[0].0);
        self.a.jump_if(GreaterEqual, in_upper);
        self.search(lower, default);
        self.a.bind(in_upper);
        self.search(upper, default);
    }

    /// A return address is the bci to return to, which is too small to be taken for a reference.
    pub(super) fn call_subroutine(&mut self, target: usize, next: usize) {
        self.push_constant(next as i64);
        self.go_to(target);
    }

    pub(super) fn return_from_subroutine(&mut self, local: u16) {
        let address = self.local(ValueType::Reference, local);
        let targets = self.subroutines.as_ref().map(|maps| maps.return_targets(self.method, self.bci, local));
        for target in targets.unwrap_or_default() {
            self.a.alu_imm(Alu::Cmp, S32, address, target as i32);
            self.go_to_if(Equal, target);
        }
        self.a.trap();
    }
}
