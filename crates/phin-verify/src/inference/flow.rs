//! The data-flow analysis itself: which instruction runs next, and where its outcome goes.

use phin_classfile::bytecode::{Instruction, InvokeKind};

use super::state::{Stack, State, WORD_EFFORT};
use super::subroutines::Subroutines;
use super::{Handler, Inferrer};
use crate::context::Name;
use crate::error::Verdict;
use crate::types::Type;

/// No instruction pushes more items than `dup2_x2`, and few push more than one. Each takes two words.
const STEP_EFFORT: usize = 4 * WORD_EFFORT;

impl Inferrer<'_> {
    pub(super) fn infer(&mut self) -> Verdict {
        self.scratch.clear();
        self.result = self.cx.enter(&self.method, &self.code, &mut self.scratch).widened();
        for index in 0..self.scratch.len() {
            self.meet(self.scratch[index])?;
        }
        self.meet(self.result)?;
        let is_constructed = self.scratch.first() != Some(&Type::UNINITIALISED_THIS);
        let (locals, stack, subroutines) = (self.take_locals()?, Stack::EMPTY, Subroutines::NONE);
        self.changed.clear();
        self.changed.resize(self.steps.len().div_ceil(64), 0);
        self.flow_to(0, State { locals, stack, subroutines, is_constructed, construction_failed: false })?;
        let mut next = 0;
        while let Some(number) = self.next_changed(next).or_else(|| self.next_changed(0)) {
            self.cx.spend(STEP_EFFORT + self.handlers.len() + number.abs_diff(next) / 64)?;
            self.changed[number / 64] &= !(1 << (number % 64));
            self.run(number)?;
            next = number + 1;
        }
        Ok(())
    }

    /// Merges `arriving` into the state before an instruction.
    #[inline]
    pub(super) fn flow_to(&mut self, number: usize, arriving: State) -> Verdict {
        let step = self.steps.get(number).ok_or_else(|| self.refuse("Falling off the end of the code"))?;
        let known = step.state;
        let merged = Some(known.map_or(Ok(arriving), |known| self.merge_states(known, arriving))?);
        if merged != known {
            self.steps[number].state = merged;
            self.mark_changed(number);
        }
        Ok(())
    }

    #[inline]
    fn mark_changed(&mut self, number: usize) {
        self.changed[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    fn next_changed(&self, from: usize) -> Option<usize> {
        let mut wanted = u64::MAX << (from % 64);
        self.changed.iter().enumerate().skip(from / 64).find_map(|(index, word)| {
            let bits = word & std::mem::replace(&mut wanted, u64::MAX);
            (bits != 0).then(|| index * 64 + bits.trailing_zeros() as usize)
        })
    }

    fn run(&mut self, number: usize) -> Verdict {
        let step = self.steps[number];
        let Some(before) = step.state else { return Ok(()) };
        let mut after = before;
        self.apply(step.instruction, step.bci, &mut after)?;
        if !self.handlers.is_empty() {
            self.flow_to_handlers(number, before, after)?;
        }
        match step.instruction {
            Instruction::If { target, .. } => {
                self.flow_to(number + 1, after)?;
                self.jump(target, after)
            }
            Instruction::Goto(target) => self.jump(target, after),
            Instruction::Switch(switch) => {
                self.cx.spend(switch.len())?;
                self.jump(switch.default_target(), after)?;
                switch.cases().try_for_each(|(_, target)| self.jump(target, after))
            }
            Instruction::Jsr(target) => {
                if let Some(ret) = step.returned_from {
                    self.mark_changed(ret as usize);
                }
                self.forget_new_objects(&mut after)?;
                self.jump(target, after)
            }
            Instruction::Ret(local) => {
                self.forget_new_objects(&mut after)?;
                self.return_from(number, self.arena.local(after.locals, local.into()).id as usize, after)
            }
            Instruction::Return(_) | Instruction::Throw => Ok(()),
            _ => self.flow_to(number + 1, after),
        }
    }

    fn jump(&mut self, target: usize, state: State) -> Verdict {
        self.flow_to(self.number_at(target).unwrap_or(usize::MAX), state)
    }

    fn flow_to_handlers(&mut self, number: usize, mut before: State, mut after: State) -> Verdict {
        let mut is_constructor_call = false;
        match self.steps[number].instruction {
            Instruction::Jsr(_) | Instruction::Ret(_) => self.forget_new_objects(&mut before)?,
            Instruction::Invoke(InvokeKind::Special, index) => {
                let method = self.member_at(index)?;
                is_constructor_call = method.name == Name::Constructor;
                let receiver = self.arena.values(before.stack).nth(method.parameters().len());
                after.construction_failed |= receiver == Some(Type::UNINITIALISED_THIS);
            }
            _ => {}
        }
        for index in 0..self.handlers.len() {
            let Handler { start, end, target, stack } = self.handlers[index];
            if (start..end).contains(&number) {
                self.flow_to(target, State { stack, ..before })?;
                // Nobody knows how far a constructor got, so its object is unusable in the handler.
                if is_constructor_call {
                    self.flow_to(target, State { stack, ..after })?;
                }
            }
        }
        Ok(())
    }
}
