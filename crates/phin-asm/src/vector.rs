//! AVX2 instructions, and a masked move from AVX-512. An [`Xmm`] here names the whole 256-bit register.

use crate::Size::{S16, S32, S64};
use crate::{Assembler, FloatOp, Mem, Operand, Reg, Shift, Size, Xmm};

pub const VECTOR_BYTES: i32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackedOp {
    Add,
    Sub,
    /// For 16-bit and 32-bit lanes.
    Mul,
    And,
    Or,
    Xor,
    Float(FloatOp),
}

/// The mandatory prefix that a VEX prefix stands for.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub(crate) enum Prefix { None, X66, Xf3, Xf2 }

/// The rest of a VEX prefix. Maps 1, 2 and 3 are the opcodes after `0f`, `0f 38` and `0f 3a`.
#[derive(Clone, Copy)]
pub(crate) struct Vex {
    pub prefix: Prefix,
    pub map: u8,
    pub wide: bool,
    pub long: bool,
}

const fn long(prefix: Prefix, map: u8) -> Vex {
    Vex { prefix, map, wide: false, long: true }
}

impl Assembler {
    /// `third` is the operand that the prefix holds, or 0 if there is none.
    pub(crate) fn vex(&mut self, vex: Vex, opcode: u8, register: u8, third: u8, operand: Operand) {
        let (index, base) = operand.index_and_base();
        let high_bits = !((register >> 3) << 2 | (index >> 3) << 1 | base >> 3) << 5;
        let last = u8::from(vex.wide) << 7 | (!third & 15) << 3 | u8::from(vex.long) << 2 | vex.prefix as u8;
        self.bytes(&[0xc4, high_bits | vex.map, last, opcode]);
        self.modrm(register, operand);
    }

    pub fn load_vector(&mut self, to: Xmm, from: Mem) {
        self.vex(long(Prefix::Xf3, 1), 0x6f, to.0, 0, from.into());
    }

    pub fn store_vector(&mut self, to: Mem, from: Xmm) {
        self.vex(long(Prefix::Xf3, 1), 0x7f, from.0, 0, to.into());
    }

    /// Fills every lane with the lowest one of `from`.
    pub fn broadcast(&mut self, lane: Size, to: Xmm, from: Xmm) {
        self.vex(long(Prefix::X66, 2), [0x78, 0x79, 0x58, 0x59][lane as usize], to.0, 0, from.into());
    }

    pub fn packed(&mut self, op: PackedOp, lane: Size, to: Xmm, left: Xmm, right: Xmm) {
        let integer = |opcode| (long(Prefix::X66, 1), opcode);
        let (vex, opcode) = match op {
            PackedOp::Add => integer([0xfc, 0xfd, 0xfe, 0xd4][lane as usize]),
            PackedOp::Sub => integer(0xf8 + lane as u8),
            PackedOp::Mul if lane == S16 => integer(0xd5),
            PackedOp::Mul => (long(Prefix::X66, 2), 0x40),
            PackedOp::And => integer(0xdb),
            PackedOp::Or => integer(0xeb),
            PackedOp::Xor => integer(0xef),
            PackedOp::Float(op) => (long(if lane == S64 { Prefix::X66 } else { Prefix::None }, 1), op as u8),
        };
        self.vex(vex, opcode, to.0, left.0, right.into());
    }

    /// For 32-bit lanes, and for 64-bit ones unless it is `Sar`.
    pub fn shift_lanes(&mut self, op: Shift, lane: Size, to: Xmm, from: Xmm, count: u8) {
        let extension = match op {
            Shift::Shr => 2,
            Shift::Sar => 4,
            Shift::Shl => 6,
            Shift::Rol | Shift::Ror => panic!("AVX2 has no rotation"),
        };
        self.vex(long(Prefix::X66, 1), if lane == S64 { 0x73 } else { 0x72 }, extension, to.0, from.into());
        self.byte(count);
    }

    /// Moves the upper half of the lowest `2 * bytes` of `from` to the bottom of `to`.
    pub fn upper_half(&mut self, to: Xmm, from: Xmm, bytes: u8) {
        if bytes == 16 {
            self.vex(long(Prefix::X66, 3), 0x39, from.0, 0, to.into());
            self.byte(1);
        } else {
            self.vex(long(Prefix::X66, 1), 0x73, 3, to.0, from.into());
            self.byte(bytes);
        }
    }

    /// Has the masked moves below take the first `count` bytes. Overwrites `scratch` and `k1`.
    pub fn mask_low_bytes(&mut self, scratch: Reg, count: Reg) {
        let short = |prefix, map| Vex { prefix, map, wide: false, long: false };
        self.store_imm(S32, scratch, -1);
        self.vex(short(Prefix::None, 2), 0xf5, scratch as u8, count as u8, scratch.into()); // bzhi
        self.vex(short(Prefix::Xf2, 1), 0x92, 1, 0, scratch.into()); // kmovd
    }

    /// Loads `ymm16`, which does not slow SSE instructions down.
    pub fn load_masked(&mut self, from: Mem) {
        self.masked_move(0x6f, true, from);
    }

    pub fn store_masked(&mut self, to: Mem) {
        self.masked_move(0x7f, false, to);
    }

    /// `vmovdqu8`.
    fn masked_move(&mut self, opcode: u8, zeroes_the_rest: bool, memory: Mem) {
        assert!(memory.base.is_none(), "EVEX would scale a short displacement");
        let index = memory.index.map_or(0, |index| index as u8);
        self.bytes(&[0x62, 0xe1 ^ (index >> 3) << 6, 0x7f, 0x29 | u8::from(zeroes_the_rest) << 7, opcode]);
        self.modrm(0, memory.into());
    }

    /// Needed before SSE instructions run again at full speed.
    pub fn vzeroupper(&mut self) {
        self.bytes(&[0xc5, 0xf8, 0x77]);
    }
}
