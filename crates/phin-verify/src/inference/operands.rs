//! The static constraints (JVMS 4.9.1), which hold for dead code too.

use phin_classfile::bytecode::{DecodeError, Instruction, InvokeKind, Kind, Switch, decode, opcode};
use phin_classfile::{CpIndex, MemberKind};

use super::state::Stack;
use super::{Handler, Inferrer, Step};
use crate::context::{Member, Name};
use crate::error::{Stop, Verdict};
use crate::scan::{has_rising_keys, has_zero_padding, next_bci};
use crate::types::{MAX_DIMENSIONS, Type};

impl Inferrer<'_> {
    pub(super) fn check_structure(&mut self) -> Verdict {
        self.split_code()?;
        self.calls.clear();
        for number in 0..self.steps.len() {
            self.check_operands(number)?;
        }
        self.calls.sort_unstable();
        self.read_handlers()
    }

    pub(super) fn class_at(&mut self, index: CpIndex) -> Verdict<Type> {
        let class = self.cx.class_at(index).ok_or_else(|| self.refuse_constant(index))?;
        self.meet(class)
    }

    pub(super) fn member_at(&mut self, index: CpIndex) -> Verdict<Member> {
        self.cx.member_at(index).ok_or_else(|| self.refuse_constant(index))
    }

    pub(super) fn constant_at(&mut self, index: CpIndex, is_wide: bool) -> Verdict<Type> {
        let constant = self.cx.loadable_at(index).filter(|constant| constant.is_wide() == is_wide);
        constant.ok_or_else(|| self.refuse_constant(index))
    }

    fn split_code(&mut self) -> Verdict {
        let code = self.code.bytes;
        self.require(!code.is_empty(), "Empty code")?;
        self.steps.clear();
        self.numbers.clear();
        self.numbers.resize(code.len(), 0);
        let mut bci = 0;
        while bci < code.len() {
            let (instruction, next) = match decode(code, bci) {
                Ok(decoded) => decoded,
                // Refused in its turn, with the other operands.
                Err(DecodeError::BadArrayType(_)) => (Instruction::NewArray(Kind::Void), bci + 2),
                Err(error) => return Err(self.refuse_instruction(bci, error)),
            };
            self.steps.push(Step { instruction, bci, state: None, returned_from: None });
            self.numbers[bci] = self.steps.len() as u16;
            bci = next;
        }
        Ok(())
    }

    #[cold]
    fn refuse_instruction(&self, bci: usize, error: DecodeError) -> Box<Stop> {
        let code = self.code.bytes;
        // The length must be known for the code to stop short of it.
        let header_end = match code[bci] {
            opcode::TABLESWITCH => ((bci + 4) & !3) + 12,
            opcode::LOOKUPSWITCH => ((bci + 4) & !3) + 8,
            _ if next_bci(code, bci).is_ok() => bci,
            _ => bci + 2,
        };
        self.refuse(&if error == DecodeError::Truncated && header_end <= code.len() {
            format!("Code stops in the middle of instruction  starting at offset {bci}")
        } else {
            format!("Illegal instruction found at offset {bci}")
        })
    }

    fn check_operands(&mut self, number: usize) -> Verdict {
        use Instruction as I;
        let Step { instruction, bci, .. } = self.steps[number];
        match instruction {
            I::If { target, .. } | I::Goto(target) | I::Jsr(target) => {
                if matches!(instruction, I::Jsr(_)) {
                    self.calls.push((target, number));
                }
                self.require(self.number_at(target).is_some(), "Illegal target of jump or branch")
            }
            I::Switch(switch) => self.check_switch(bci, switch),
            I::Ldc(index) => self.constant_at(index, false).map(drop),
            I::Ldc2(index) => self.constant_at(index, true).map(drop),
            I::Load(value, index) | I::Store(value, index) => self.check_local(index, value.slots()),
            I::Increment(index, _) | I::Ret(index) => self.check_local(index, 1),
            I::Field(op, index) => {
                self.check_member(index, MemberKind::Field)?;
                if op.is_static() { Ok(()) } else { self.cx.is_foreign_protected(index).map(drop) }
            }
            I::Invoke(kind, index) => self.check_call(bci, kind, index),
            I::InvokeDynamic(_) => {
                Err(self.refuse("invokedynamic bytecode is not supported in this class file version"))
            }
            I::New(index) => {
                let class = self.class_at(index)?;
                self.require(class.is_class(), "Illegal creation of multi-dimensional array")
            }
            I::NewArray(kind) => self.require(kind != Kind::Void, "Bad type passed to newarray"),
            I::NewReferenceArray(index) => {
                let component = self.class_at(index)?;
                self.require(component.dimensions < MAX_DIMENSIONS, "Array with too many dimensions")
            }
            I::MultiNewArray(index, dimensions) => {
                let array = self.class_at(index)?;
                self.require((1..=array.dimensions).contains(&dimensions.into()), "Illegal dimension argument")
            }
            I::CheckCast(index) | I::InstanceOf(index) => self.class_at(index).map(drop),
            _ => Ok(()),
        }
    }

    fn check_local(&self, index: u16, slots: usize) -> Verdict {
        self.require(usize::from(index) + slots <= self.code.max_locals.into(), "Illegal local variable number")
    }

    fn check_switch(&self, bci: usize, switch: Switch<'_>) -> Verdict {
        self.require(has_zero_padding(self.code.bytes, bci), "Non zero padding bytes in switch")?;
        self.require(has_rising_keys(switch), "Unsorted lookup switch")?;
        self.require(self.number_at(switch.default_target()).is_some(), "Illegal default target in switch")?;
        self.require(
            switch.cases().all(|(_, target)| self.number_at(target).is_some()),
            "Illegal branch in tableswitch",
        )
    }

    fn check_member(&mut self, index: CpIndex, kind: MemberKind) -> Verdict<Member> {
        let member = self.member_at(index)?;
        if member.kind != Some(kind) {
            return Err(self.refuse_constant(index));
        }
        self.meet(member.class)?;
        Ok(member)
    }

    fn check_call(&mut self, bci: usize, kind: InvokeKind, index: CpIndex) -> Verdict {
        let constant = if kind == InvokeKind::Interface { MemberKind::InterfaceMethod } else { MemberKind::Method };
        let Member { name, class, parameter_slots, .. } = self.check_member(index, constant)?;
        self.require(name != Name::Internal, "Illegal call to internal method")?;
        if name == Name::Constructor {
            self.require(kind == InvokeKind::Special, "Must call initializers using invokespecial")?;
        } else if kind == InvokeKind::Special && class != self.cx.this {
            let is_superclass = self.cx.names_superclass(class)? && self.cx.is_subclass(self.cx.this, class)?;
            self.require(is_superclass, "Illegal use of nonvirtual function call")?;
        }
        match kind {
            InvokeKind::Static => Ok(()),
            InvokeKind::Virtual | InvokeKind::Special => self.cx.is_foreign_protected(index).map(drop),
            InvokeKind::Interface => {
                let (count, zero) = (self.code.bytes[bci + 3], self.code.bytes[bci + 4]);
                self.require(u32::from(count) == parameter_slots + 1, "Inconsistent args_size for invokeinterface")?;
                self.require(zero == 0, "Fourth operand byte of invokeinterface must be zero")
            }
        }
    }

    fn read_handlers(&mut self) -> Verdict {
        self.handlers.clear();
        // Last first, as HotSpot loads their classes.
        for row in self.code.handlers().rev() {
            self.require(self.code.max_stack > 0, "Stack size too large")?;
            let end = if row.end == self.numbers.len() { Some(self.steps.len()) } else { self.number_at(row.end) };
            let range = self.number_at(row.start).zip(end).filter(|(start, end)| start < end);
            let (start, end) = range.ok_or_else(|| self.malformed("Illegal exception table range"))?;
            let target = self.number_at(row.handler).filter(|&target| target > 0);
            let target = target.ok_or_else(|| self.malformed("Illegal exception table handler"))?;
            let caught = row.catch_type.map_or(Ok(Type::THROWABLE), |index| self.class_at(index))?;
            self.require_assignable(caught, Type::THROWABLE, "catch_type not a subclass of Throwable")?;
            let stack = self.arena.push(Stack::EMPTY, caught);
            self.handlers.push(Handler { start, end, target, stack });
        }
        Ok(())
    }

    #[cold]
    fn refuse_constant(&self, index: CpIndex) -> Box<Stop> {
        let is_in_range = (1..self.cx.file.constant_count()).contains(&index.index());
        self.refuse(if is_in_range { "Illegal type in constant pool" } else { "Illegal constant pool index" })
    }
}
