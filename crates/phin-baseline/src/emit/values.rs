//! Constants, locals, and where the operand stack lives.

use phin_abi::baseline_frame;
use phin_asm::Reg::{Rax, Rbp, Rcx};
use phin_asm::Size::{self, S8, S32, S64};
use phin_asm::{Alu, JAVA_ARGUMENTS, Mem, Operand, Reg};
use phin_classfile::bytecode::ValueType;
use phin_classfile::{Constant, CpIndex};

use super::Emitter;
use crate::effect::{Effect, constant_type};

pub(super) fn size_of(value: ValueType) -> Size {
    if value.slots() == 2 { S64 } else { S32 }
}

/// The register of a stack value, or `scratch` for one that lives in the frame.
pub(super) fn register_of(value: usize, scratch: Reg) -> Reg {
    JAVA_ARGUMENTS.get(value).copied().unwrap_or(scratch)
}

impl Emitter<'_> {
    pub(super) fn home(&self, value: usize) -> Mem {
        Rbp.at(self.frame.stack(value))
    }

    pub(super) fn operand(&self, value: usize) -> Operand {
        JAVA_ARGUMENTS.get(value).map_or_else(|| self.home(value).into(), |&register| register.into())
    }

    /// A register that holds the value: its own, or else `scratch`.
    pub(super) fn read(&mut self, value: usize, scratch: Reg) -> Reg {
        let register = register_of(value, scratch);
        self.copy_to(register, value);
        register
    }

    pub(super) fn copy_to(&mut self, register: Reg, value: usize) {
        let from = self.operand(value);
        if from != register.into() {
            self.a.mov(S64, register, from);
        }
    }

    pub(super) fn write(&mut self, value: usize, from: Reg) {
        match JAVA_ARGUMENTS.get(value) {
            Some(&register) if register == from => {}
            Some(&register) => self.a.mov(S64, register, from),
            None => self.a.store(S64, self.home(value), from),
        }
    }

    /// Has `compute` put a result in the register that it is given, and makes that the stack value.
    pub(super) fn produce(&mut self, value: usize, compute: impl FnOnce(&mut Self, Reg)) {
        let register = register_of(value, Rax);
        compute(self, register);
        self.write(value, register);
    }

    pub(super) fn push_constant(&mut self, bits: i64) {
        self.produce(
            self.depth,
            |e, to| if bits == 0 { e.a.alu(Alu::Xor, S32, to, to) } else { e.a.mov_imm(to, bits) },
        );
    }

    pub(super) fn load_constant(&mut self, index: CpIndex) {
        match self.class.constant(index) {
            Constant::Integer(value) => self.push_constant((value as u32).into()),
            Constant::Float(value) => self.push_constant(value.to_bits().into()),
            Constant::Long(value) => self.push_constant(value),
            Constant::Double(value) => self.push_constant(value.to_bits() as i64),
            _ => {
                let size = constant_type(self.class, index).map_or(S32, size_of);
                self.resolve(Some(index), 1);
                self.produce(self.depth, |e, to| e.a.mov(size, to, Rax.at(0)));
            }
        }
    }

    pub(super) fn local(&mut self, value: ValueType, index: u16) -> Mem {
        self.malformed |= usize::from(index) + value.slots() > self.frame.max_locals.into();
        Rbp.at(baseline_frame::local(index.into()))
    }

    pub(super) fn load_local(&mut self, value: ValueType, index: u16) {
        let local = self.local(value, index);
        self.produce(self.depth, |e, to| e.a.mov(size_of(value), to, local));
    }

    pub(super) fn store_local(&mut self, value: ValueType, index: u16) {
        let from = self.read(self.depth - 1, Rax);
        self.set_local(value, index, from);
    }

    pub(super) fn set_local(&mut self, value: ValueType, index: u16, from: Reg) {
        let local = self.local(value, index);
        self.a.store(size_of(value), local, from);
        for slot in (usize::from(index)..).take(if self.frame.tagged { value.slots() } else { 0 }) {
            self.a.store_imm(S8, Rbp.at(self.frame.tag(slot)), (value == ValueType::Reference).into());
        }
    }

    pub(super) fn increment(&mut self, index: u16, amount: i16) {
        let local = self.local(ValueType::Int, index);
        self.a.alu_imm(Alu::Add, S32, local, amount.into());
    }

    pub(super) fn shuffle(&mut self, effect: Effect) {
        let depth = self.depth;
        let mut copy = |to: usize, from: usize| {
            let register = self.read(from, Rax);
            self.write(to, register);
        };
        match effect {
            Effect::Duplicate { copied, under: 0 } => {
                (depth - copied..depth).for_each(|from| copy(from + copied, from))
            }
            Effect::Duplicate { copied, under } => {
                let bottom = depth - copied - under;
                (bottom..depth).rev().for_each(|from| copy(from + copied, from));
                (0..copied).for_each(|index| copy(bottom + index, depth + index));
            }
            Effect::Swap | Effect::Replace { .. } => {
                self.copy_to(Rax, depth - 1);
                self.copy_to(Rcx, depth - 2);
                self.write(depth - 2, Rax);
                self.write(depth - 1, Rcx);
            }
        }
    }
}
