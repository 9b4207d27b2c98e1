//! Instructions on general registers.

use crate::Size::{S8, S16, S32, S64};
use crate::{Assembler, Condition, Mem, Operand, Reg, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Alu { Add, Or, Adc, Sbb, And, Sub, Xor, Cmp }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Shift { Rol = 0, Ror = 1, Shl = 4, Shr = 5, Sar = 7 }

/// One-operand instructions. The multiplications and divisions also use `rax` and `rdx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Unary { Not = 2, Neg, Mul, Imul, Div, Idiv }

/// Most opcodes come in pairs: an even one for bytes and the next for all wider sizes.
#[inline(always)]
fn sized(byte_opcode: u8, size: Size) -> u8 {
    byte_opcode | u8::from(size != S8)
}

impl Assembler {
    #[inline]
    pub fn mov(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        self.instruction(size, &[sized(0x8a, size)], to as u8, from.into());
    }

    #[inline]
    pub fn store(&mut self, size: Size, to: Mem, from: Reg) {
        self.instruction(size, &[sized(0x88, size)], from as u8, to.into());
    }

    /// Loads a constant by the shortest encoding that leaves the flags alone. A value that fits `u32` is the last
    /// four bytes of the instruction.
    #[inline]
    pub fn mov_imm(&mut self, to: Reg, value: i64) {
        if let Ok(word) = u32::try_from(value) {
            self.short_form(false, 0xb8, to);
            self.word(word as i32);
        } else if let Ok(word) = i32::try_from(value) {
            self.store_imm(S64, to, word);
        } else {
            self.short_form(true, 0xb8, to);
            self.bytes(&value.to_le_bytes());
        }
    }

    #[inline]
    pub fn store_imm(&mut self, size: Size, to: impl Into<Operand>, value: i32) {
        self.instruction(size, &[sized(0xc6, size)], 0, to.into());
        self.immediate(size, value);
    }

    /// Zero-extends a value of `size` to 64 bits.
    #[inline]
    pub fn movzx(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        match size {
            S8 => self.instruction(S8, &[0x0f, 0xb6], to as u8, from.into()),
            S16 => self.instruction(S32, &[0x0f, 0xb7], to as u8, from.into()),
            S32 | S64 => self.mov(size, to, from),
        }
    }

    /// Sign-extends a byte or a short to 32 bits, or 32 bits to 64.
    #[inline]
    pub fn movsx(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        match size {
            S8 => self.instruction(S8, &[0x0f, 0xbe], to as u8, from.into()),
            S16 => self.instruction(S32, &[0x0f, 0xbf], to as u8, from.into()),
            S32 => self.instruction(S64, &[0x63], to as u8, from.into()),
            S64 => self.mov(size, to, from),
        }
    }

    #[inline]
    pub fn lea(&mut self, size: Size, to: Reg, address: Mem) {
        self.instruction(size, &[0x8d], to as u8, address.into());
    }

    #[inline]
    pub fn alu(&mut self, op: Alu, size: Size, to: Reg, from: impl Into<Operand>) {
        self.instruction(size, &[sized((op as u8) << 3 | 2, size)], to as u8, from.into());
    }

    #[inline]
    pub fn alu_memory(&mut self, op: Alu, size: Size, to: Mem, from: Reg) {
        self.instruction(size, &[sized((op as u8) << 3, size)], from as u8, to.into());
    }

    #[inline]
    pub fn alu_imm(&mut self, op: Alu, size: Size, to: impl Into<Operand>, value: i32) {
        if size != S8 && i8::try_from(value).is_ok() {
            self.instruction(size, &[0x83], op as u8, to.into());
            self.byte(value as u8);
        } else {
            self.instruction(size, &[sized(0x80, size)], op as u8, to.into());
            self.immediate(size, value);
        }
    }

    #[inline]
    pub fn test(&mut self, size: Size, left: Reg, right: impl Into<Operand>) {
        self.instruction(size, &[sized(0x84, size)], left as u8, right.into());
    }

    #[inline]
    pub fn test_imm(&mut self, size: Size, left: impl Into<Operand>, mask: i32) {
        self.instruction(size, &[sized(0xf6, size)], 0, left.into());
        self.immediate(size, mask);
    }

    pub fn inc(&mut self, size: Size, operand: impl Into<Operand>) {
        self.instruction(size, &[sized(0xfe, size)], 0, operand.into());
    }

    pub fn dec(&mut self, size: Size, operand: impl Into<Operand>) {
        self.instruction(size, &[sized(0xfe, size)], 1, operand.into());
    }

    pub fn unary(&mut self, op: Unary, size: Size, operand: impl Into<Operand>) {
        self.instruction(size, &[sized(0xf6, size)], op as u8, operand.into());
    }

    pub fn imul(&mut self, size: Size, to: Reg, from: impl Into<Operand>) {
        self.instruction(size, &[0x0f, 0xaf], to as u8, from.into());
    }

    pub fn imul_imm(&mut self, size: Size, to: Reg, from: impl Into<Operand>, factor: i32) {
        self.instruction(size, &[0x69], to as u8, from.into());
        self.immediate(size, factor);
    }

    /// `cdq` or `cqo`: sign-extends `rax` into `rdx` before a division.
    pub fn extend_dividend(&mut self, size: Size) {
        self.bytes(if size == S64 { &[0x48, 0x99] } else { &[0x99] });
    }

    /// Shifts by `cl`.
    pub fn shift(&mut self, op: Shift, size: Size, operand: impl Into<Operand>) {
        self.instruction(size, &[sized(0xd2, size)], op as u8, operand.into());
    }

    pub fn shift_imm(&mut self, op: Shift, size: Size, operand: impl Into<Operand>, count: u8) {
        self.instruction(size, &[sized(0xc0, size)], op as u8, operand.into());
        self.byte(count);
    }

    /// Flips one bit.
    pub fn btc_imm(&mut self, size: Size, operand: impl Into<Operand>, bit: u8) {
        self.instruction(size, &[0x0f, 0xba], 7, operand.into());
        self.byte(bit);
    }

    /// Writes only the low byte of `to`.
    pub fn set(&mut self, condition: Condition, to: Reg) {
        self.instruction(S8, &[0x0f, 0x90 | condition as u8], 0, to.into());
    }

    pub fn cmov(&mut self, condition: Condition, size: Size, to: Reg, from: impl Into<Operand>) {
        self.instruction(size, &[0x0f, 0x40 | condition as u8], to as u8, from.into());
    }

    pub fn xchg(&mut self, size: Size, left: Reg, right: impl Into<Operand>) {
        self.instruction(size, &[sized(0x86, size)], left as u8, right.into());
    }

    /// Atomically stores `new` if memory equals `rax`, setting ZF; otherwise loads `rax`.
    pub fn lock_cmpxchg(&mut self, size: Size, memory: Mem, new: Reg) {
        self.byte(0xf0);
        self.instruction(size, &[0x0f, sized(0xb0, size)], new as u8, memory.into());
    }

    pub fn lock_xadd(&mut self, size: Size, memory: Mem, addend: Reg) {
        self.byte(0xf0);
        self.instruction(size, &[0x0f, sized(0xc0, size)], addend as u8, memory.into());
    }

    /// Orders earlier stores before later loads. A locked add below the stack pointer is quicker than `mfence`.
    pub fn fence(&mut self) {
        self.byte(0xf0);
        self.alu_imm(Alu::Add, S32, Reg::Rsp.at(-64), 0);
    }

    /// Copies `rcx` bytes from `[rsi]` to `[rdi]`.
    pub fn rep_movsb(&mut self) {
        self.bytes(&[0xf3, 0xa4]);
    }

    #[inline]
    pub fn push(&mut self, register: Reg) {
        self.short_form(false, 0x50, register);
    }

    pub fn push_memory(&mut self, memory: Mem) {
        self.instruction(S32, &[0xff], 6, memory.into());
    }

    pub fn pop(&mut self, register: Reg) {
        self.short_form(false, 0x58, register);
    }

    /// `push rbp; mov rbp, rsp`
    pub fn enter(&mut self) {
        self.bytes(&[0x55, 0x48, 0x89, 0xe5]);
    }

    pub fn leave(&mut self) {
        self.byte(0xc9);
    }

    /// An opcode with the register in its low bits.
    #[inline]
    fn short_form(&mut self, wide: bool, opcode: u8, register: Reg) {
        let rex = u8::from(wide) << 3 | register as u8 >> 3;
        if rex != 0 {
            self.byte(0x40 | rex);
        }
        self.byte(opcode | register as u8 & 7);
    }

    #[inline]
    fn immediate(&mut self, size: Size, value: i32) {
        match size {
            S8 => self.byte(value as u8),
            S16 => self.bytes(&(value as u16).to_le_bytes()),
            S32 | S64 => self.word(value),
        }
    }
}
