//! Registers, addresses and operand sizes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Reg { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15 }

impl Reg {
    /// In the order of their encodings.
    pub const ALL: [Reg; 16] = {
        use Reg::*;
        [Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, R12, R13, R14, R15]
    };

    /// `[self + displacement]`
    pub const fn at(self, displacement: i32) -> Mem {
        Mem { base: Some(self), index: None, shift: 0, displacement }
    }

    /// `[(self << shift) + displacement]`
    pub const fn scaled(self, shift: u8, displacement: i32) -> Mem {
        Mem::absolute(displacement).indexed(self, shift)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Xmm(pub u8);

/// `[base + (index << shift) + displacement]`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub shift: u8,
    pub displacement: i32,
}

impl Mem {
    pub const fn absolute(address: i32) -> Mem {
        Mem { base: None, index: None, shift: 0, displacement: address }
    }

    pub const fn indexed(self, index: Reg, shift: u8) -> Mem {
        Mem { index: Some(index), shift, ..self }
    }

    pub const fn offset(self, bytes: i32) -> Mem {
        Mem { displacement: self.displacement + bytes, ..self }
    }
}

/// What an instruction's r/m field names. Whether a register is general or vector depends on the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Memory(Mem),
}

impl Operand {
    /// The register numbers whose high bits go in a prefix.
    #[inline(always)]
    pub(crate) fn index_and_base(self) -> (u8, u8) {
        match self {
            Operand::Register(number) => (0, number),
            Operand::Memory(mem) => (mem.index.map_or(0, |r| r as u8), mem.base.map_or(0, |r| r as u8)),
        }
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Operand::Register(register as u8)
    }
}

impl From<Xmm> for Operand {
    fn from(register: Xmm) -> Self {
        Operand::Register(register.0)
    }
}

impl From<Mem> for Operand {
    fn from(memory: Mem) -> Self {
        Operand::Memory(memory)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    S8,
    S16,
    S32,
    S64,
}

impl Size {
    /// The base-2 logarithm of the size in bytes.
    pub const fn shift(self) -> u8 {
        self as u8
    }
}
