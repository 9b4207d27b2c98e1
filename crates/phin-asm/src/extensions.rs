//! Instructions that only the optimiser uses. Most need SSE4.1, POPCNT, LZCNT or BMI.

use crate::Size::{S32, S64};
use crate::vector::{Prefix, Vex};
use crate::{Assembler, Operand, Precision, Reg, Shift, Size, Xmm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitCount {
    Ones = 0xb8,
    TrailingZeros = 0xbc,
    LeadingZeros = 0xbd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// Ties go to the even integer.
    Nearest,
    Down,
    Up,
}

impl Assembler {
    pub fn count_bits(&mut self, count: BitCount, size: Size, to: Reg, from: Reg) {
        self.sse(0xf3, size, count as u8, to as u8, from.into());
    }

    pub fn bswap(&mut self, size: Size, register: Reg) {
        self.bytes(&[0x40 | u8::from(size == S64) << 3 | register as u8 >> 3, 0x0f, 0xc8 | register as u8 & 7]);
    }

    /// `shlx`, `shrx` or `sarx`.
    pub fn shift_by(&mut self, op: Shift, size: Size, to: Reg, from: Reg, count: Reg) {
        let prefix = match op {
            Shift::Shl => Prefix::X66,
            Shift::Sar => Prefix::Xf3,
            Shift::Shr => Prefix::Xf2,
            Shift::Rol | Shift::Ror => panic!("a rotation takes its count in cl"),
        };
        self.vex(Vex { prefix, map: 2, wide: size == S64, long: false }, 0xf7, to as u8, count as u8, from.into());
    }

    pub fn round_double(&mut self, rounding: Rounding, to: Xmm, from: Xmm) {
        self.byte(0x66);
        self.instruction(S32, &[0x0f, 0x3a, 0x0b], to.0, Operand::from(from));
        self.byte(rounding as u8);
    }

    /// `vfmadd231`, which needs FMA.
    pub fn add_product(&mut self, precision: Precision, sum: Xmm, a: Xmm, b: Xmm) {
        let vex = Vex { prefix: Prefix::X66, map: 2, wide: precision == Precision::Double, long: false };
        self.vex(vex, 0xb9, sum.0, a.0, b.into());
    }

    pub fn orps(&mut self, to: Xmm, from: Xmm) {
        self.sse(0, S32, 0x56, to.0, from.into());
    }

    pub fn andps(&mut self, to: Xmm, from: Xmm) {
        self.sse(0, S32, 0x54, to.0, from.into());
    }
}
