//! Scalar SSE2 instructions.

use crate::Size::{S32, S64};
use crate::{Assembler, Mem, Operand, Reg, Size, Xmm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub const fn size(self) -> Size {
        match self {
            Precision::Single => S32,
            Precision::Double => S64,
        }
    }

    const fn prefix(self) -> u8 {
        match self {
            Precision::Single => 0xf3,
            Precision::Double => 0xf2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Load = 0x10,
    Sqrt = 0x51,
    Add = 0x58,
    Mul = 0x59,
    /// From the given precision to the other.
    Convert = 0x5a,
    Sub = 0x5c,
    Min = 0x5d,
    Div = 0x5e,
    Max = 0x5f,
}

impl Assembler {
    /// An instruction of the form `prefix 0f opcode modrm`; a zero prefix is left out.
    pub fn sse(&mut self, prefix: u8, size: Size, opcode: u8, register: u8, operand: Operand) {
        if prefix != 0 {
            self.byte(prefix);
        }
        self.instruction(size, &[0x0f, opcode], register, operand);
    }

    pub fn float(&mut self, op: FloatOp, precision: Precision, to: Xmm, from: impl Into<Operand>) {
        self.sse(precision.prefix(), S32, op as u8, to.0, from.into());
    }

    pub fn store_float(&mut self, precision: Precision, to: Mem, from: Xmm) {
        self.sse(precision.prefix(), S32, 0x11, from.0, to.into());
    }

    /// Sets the flags as an unsigned comparison would; if either is NaN, sets ZF, PF and CF.
    pub fn compare_floats(&mut self, precision: Precision, left: Xmm, right: impl Into<Operand>) {
        self.sse(if precision == Precision::Double { 0x66 } else { 0 }, S32, 0x2e, left.0, right.into());
    }

    /// Moves raw bits from a general register or memory.
    pub fn bits_to_float(&mut self, size: Size, to: Xmm, from: impl Into<Operand>) {
        self.sse(0x66, size, 0x6e, to.0, from.into());
    }

    pub fn float_to_bits(&mut self, size: Size, to: Reg, from: Xmm) {
        self.sse(0x66, size, 0x7e, from.0, to.into());
    }

    pub fn int_to_float(&mut self, precision: Precision, size: Size, to: Xmm, from: impl Into<Operand>) {
        // The conversion merges into its destination; clearing that first breaks the dependency.
        self.xorps(to, to);
        self.sse(precision.prefix(), size, 0x2a, to.0, from.into());
    }

    /// Rounds towards zero. NaN and values out of range give the least integer.
    pub fn truncate_float(&mut self, precision: Precision, size: Size, to: Reg, from: impl Into<Operand>) {
        self.sse(precision.prefix(), size, 0x2c, to as u8, from.into());
    }

    pub fn xorps(&mut self, to: Xmm, from: Xmm) {
        self.sse(0, S32, 0x57, to.0, from.into());
    }

    pub fn movaps(&mut self, to: Xmm, from: Xmm) {
        self.sse(0, S32, 0x28, to.0, from.into());
    }
}
