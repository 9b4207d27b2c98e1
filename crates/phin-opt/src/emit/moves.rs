//! Moves between registers, slots and constants, one at a time or all at once.

use super::{Emitter, SCRATCH, SCRATCH_VECTOR, size_of};
use crate::ir::{Op, Value};
use crate::regalloc::{Location, Move, Register};
use crate::runtime::ObjectId;
use phin_asm::{Alu, Mem, Operand, Precision, Reg, Size, Xmm};
use smallvec::SmallVec;

/// Stands for a reference until the code is installed. It needs all four bytes of any immediate.
const OBJECT_PLACEHOLDER: i32 = i32::MAX;

/// A location as the machine sees it. Two values may share one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spot {
    General(Reg),
    Vector(Xmm),
    Memory(Mem),
    Constant(Value),
}

pub(super) fn precision(size: Size) -> Precision {
    if size == Size::S64 { Precision::Double } else { Precision::Single }
}

impl From<Register> for Spot {
    fn from(register: Register) -> Spot {
        register.as_general().map_or_else(|| Spot::Vector(register.as_vector()), Spot::General)
    }
}

impl Emitter<'_> {
    pub(super) fn spot(&self, location: Location) -> Spot {
        match location {
            Location::Register(register) => register.into(),
            Location::Slot(value) => Spot::Memory(Reg::Rbp.at(self.slot(value))),
            Location::Constant(value) => Spot::Constant(value),
            Location::Outgoing(word) => Spot::Memory(Reg::Rsp.at(8 * word as i32)),
        }
    }

    pub(super) fn slot(&self, value: Value) -> i32 {
        let offset = self.allocation.slots[value.index()];
        assert!(offset != 0, "{value:?} is read from a slot that it was never given");
        offset
    }

    /// A register or slot as an instruction's operand, or else the constant.
    pub(super) fn operand(&self, location: Location) -> Result<Operand, Value> {
        match self.spot(location) {
            Spot::General(register) => Ok(register.into()),
            Spot::Vector(register) => Ok(register.into()),
            Spot::Memory(memory) => Ok(memory.into()),
            Spot::Constant(value) => Err(value),
        }
    }

    pub(super) fn object_index(&mut self, object: ObjectId) -> u32 {
        let index = self.objects.iter().position(|&known| known == object).unwrap_or(self.objects.len());
        if index == self.objects.len() {
            self.objects.push(object);
        }
        index as u32
    }

    /// Has `instruction` emit something that ends with the constant as its immediate.
    pub(super) fn with_immediate(&mut self, constant: Value, instruction: impl FnOnce(&mut phin_asm::Assembler, i32)) {
        let Op::Object(object) = self.graph[constant].op else {
            return instruction(&mut self.asm, self.graph.as_constant(constant).expect("a constant") as i32);
        };
        self.with_object(object, instruction);
    }

    pub(super) fn with_object(&mut self, object: ObjectId, instruction: impl FnOnce(&mut phin_asm::Assembler, i32)) {
        instruction(&mut self.asm, OBJECT_PLACEHOLDER);
        let index = self.object_index(object);
        self.object_uses.push((self.asm.position() - 4, index));
    }

    pub(super) fn move_value(&mut self, step: Move) {
        self.move_all(&[step]);
    }

    pub(super) fn move_to(&mut self, to: Reg, from: Location, value: Value) {
        self.transfer(size_of(self.ty(value)), Spot::General(to), self.spot(from));
    }

    /// A constant may overwrite `rax`, and nothing else does. The flags may change.
    pub(super) fn transfer(&mut self, size: Size, to: Spot, from: Spot) {
        match (to, from) {
            _ if to == from => {}
            (Spot::General(to), Spot::General(from)) => self.asm.mov(size, to, from),
            (Spot::General(to), Spot::Vector(from)) => self.asm.float_to_bits(size, to, from),
            (Spot::General(to), Spot::Memory(from)) => self.asm.mov(size, to, from),
            (Spot::Vector(to), Spot::General(from)) => self.asm.bits_to_float(size, to, from),
            (Spot::Vector(to), Spot::Vector(from)) => self.asm.movaps(to, from),
            (Spot::Vector(to), Spot::Memory(from)) => self.asm.bits_to_float(size, to, from),
            (Spot::Memory(to), Spot::General(from)) if to.base == Some(Reg::Rsp) => self.asm.store(Size::S64, to, from),
            (Spot::Memory(to), Spot::General(from)) => self.asm.store(size, to, from),
            // Outgoing words are zero-extended, and the rest of a vector register may hold anything.
            (Spot::Memory(to), Spot::Vector(from)) => {
                self.asm.store_float(precision(size), to, from);
                self.clear_upper_half(size, to);
            }
            (Spot::Memory(_), Spot::Memory(_)) => {
                self.transfer(size, Spot::Vector(SCRATCH_VECTOR), from);
                self.transfer(size, to, Spot::Vector(SCRATCH_VECTOR));
            }
            (_, Spot::Constant(value)) => self.load_constant(size, to, value),
            (Spot::Constant(_), _) => unreachable!("nothing is moved to a constant"),
        }
    }

    fn clear_upper_half(&mut self, size: Size, word: Mem) {
        if size == Size::S32 && word.base == Some(Reg::Rsp) {
            self.asm.store_imm(Size::S32, word.offset(4), 0);
        }
    }

    fn load_constant(&mut self, size: Size, to: Spot, value: Value) {
        let bits = self.graph.as_constant(value);
        match (to, bits) {
            (Spot::General(to), Some(0)) => self.asm.alu(Alu::Xor, Size::S32, to, to),
            (Spot::Vector(to), Some(0)) => self.asm.xorps(to, to),
            (Spot::General(to), Some(bits)) if size == Size::S64 => self.asm.mov_imm(to, bits),
            (Spot::General(to), _) => self.with_immediate(value, |asm, word| asm.mov_imm(to, (word as u32).into())),
            (Spot::Memory(to), _)
                if to.base != Some(Reg::Rsp) && bits.is_none_or(|bits| i32::try_from(bits).is_ok()) =>
            {
                self.with_immediate(value, |asm, word| asm.store_imm(size, to, word));
            }
            _ => {
                self.load_constant(size, Spot::General(SCRATCH), value);
                self.transfer(size, to, Spot::General(SCRATCH));
            }
        }
    }

    /// Every move reads what its source held before any of them.
    pub(super) fn move_all(&mut self, moves: &[Move]) {
        let all = moves.iter().map(|step| (size_of(self.ty(step.value)), self.spot(step.to), self.spot(step.from)));
        let (constants, mut pending): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
            all.filter(|step| step.1 != step.2).partition(|step| matches!(step.2, Spot::Constant(_)));
        while !pending.is_empty() {
            if let Some(ready) = pending.iter().position(|step| pending.iter().all(|other| other.2 != step.1)) {
                let (size, to, from) = pending.swap_remove(ready);
                self.transfer(size, to, from);
            } else {
                // Only cycles are left. Parking one source opens its cycle, which then drains completely.
                let (size, _, parked) = pending[0];
                self.transfer(size, Spot::General(SCRATCH), parked);
                pending.iter_mut().filter(|step| step.2 == parked).for_each(|step| step.2 = Spot::General(SCRATCH));
            }
        }
        constants.into_iter().for_each(|(size, to, from)| self.transfer(size, to, from));
    }
}
