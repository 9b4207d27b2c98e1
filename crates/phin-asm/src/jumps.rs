//! Labels, jumps and calls.

use crate::Size::{S32, S64};
use crate::{Assembler, Operand, Reg};

const UNBOUND: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Condition {
    Overflow, NoOverflow, Below, AboveEqual, Equal, NotEqual, BelowEqual, Above,
    Sign, NoSign, Parity, NoParity, Less, GreaterEqual, LessEqual, Greater,
}

impl Condition {
    pub const fn negated(self) -> Condition {
        use Condition::*;
        #[rustfmt::skip]
        const NEGATED: [Condition; 16] = [
            NoOverflow, Overflow, AboveEqual, Below, NotEqual, Equal, Above, BelowEqual,
            NoSign, Sign, NoParity, Parity, GreaterEqual, Less, Greater, LessEqual,
        ];
        NEGATED[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// A forward jump over at most 127 bytes, to be ended by [`Assembler::land`].
#[must_use]
pub struct ShortJump(u32);

impl Assembler {
    pub fn label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.position();
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Label {
        self.label_at(self.position())
    }

    pub fn label_at(&mut self, position: u32) -> Label {
        self.labels.push(position);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn position_of(&self, label: Label) -> Option<u32> {
        Some(self.labels[label.0 as usize]).filter(|&position| position != UNBOUND)
    }

    pub fn jump(&mut self, to: Label) {
        self.branch(0xeb, &[0xe9], to);
    }

    pub fn jump_if(&mut self, condition: Condition, to: Label) {
        self.branch(0x70 | condition as u8, &[0x0f, 0x80 | condition as u8], to);
    }

    pub fn call_label(&mut self, to: Label) {
        self.byte(0xe8);
        self.displacement_to(to);
    }

    #[inline]
    pub fn skip_if(&mut self, condition: Condition) -> ShortJump {
        self.bytes(&[0x70 | condition as u8, 0]);
        ShortJump(self.position())
    }

    pub fn skip(&mut self) -> ShortJump {
        self.bytes(&[0xeb, 0]);
        ShortJump(self.position())
    }

    #[inline]
    pub fn land(&mut self, jump: ShortJump) {
        let distance = i8::try_from(self.position() - jump.0).expect("a short jump spans at most 127 bytes");
        self.code[jump.0 as usize - 1] = distance as u8;
    }

    #[inline]
    pub fn call(&mut self, target: impl Into<Operand>) {
        self.instruction(S32, &[0xff], 2, target.into());
    }

    pub fn jump_indirect(&mut self, target: impl Into<Operand>) {
        self.instruction(S32, &[0xff], 4, target.into());
    }

    /// Calls a fixed address within 2 GiB of where the code will lie.
    pub fn call_address(&mut self, address: usize) {
        self.byte(0xe8);
        self.displacement_to_address(address);
    }

    pub fn jump_address(&mut self, address: usize) {
        self.byte(0xe9);
        self.displacement_to_address(address);
    }

    pub fn lea_label(&mut self, to: Reg, label: Label) {
        // Register 5 without a displacement means rip-relative.
        self.instruction(S64, &[0x8d], to as u8, Operand::Register(5));
        *self.code.last_mut().expect("just emitted") &= 0x3f;
        self.displacement_to(label);
    }

    /// Emits the 32-bit distance from the end of these four bytes to the label.
    pub fn displacement_to(&mut self, label: Label) {
        self.label_uses.push((self.position(), label));
        self.word(0);
    }

    pub fn ret(&mut self) {
        self.byte(0xc3);
    }

    /// `ud2`, for a place that execution never reaches.
    pub fn trap(&mut self) {
        self.bytes(&[0x0f, 0x0b]);
    }

    /// Completes position-independent code.
    pub fn finish(&mut self) -> &[u8] {
        assert!(self.address_uses.is_empty(), "this code depends on its address");
        self.finish_at(0)
    }

    /// Completes code that will lie at `origin`.
    pub fn finish_at(&mut self, origin: usize) -> &[u8] {
        while let Some((position, label)) = self.label_uses.pop() {
            let target = self.position_of(label).expect("every used label is bound");
            self.patch_word(position, target as i32 - (position as i32 + 4));
        }
        while let Some((position, address)) = self.address_uses.pop() {
            let distance = address as i64 - (origin as i64 + i64::from(position) + 4);
            self.patch_word(position, i32::try_from(distance).expect("the target is within 2 GiB"));
        }
        &self.code
    }

    fn displacement_to_address(&mut self, address: usize) {
        self.address_uses.push((self.position(), address));
        self.word(0);
    }

    fn branch(&mut self, short: u8, long: &[u8], to: Label) {
        let back = self.position_of(to).map(|target| i8::try_from(target as i32 - (self.position() as i32 + 2)));
        if let Some(Ok(distance)) = back {
            self.bytes(&[short, distance as u8]);
        } else {
            self.bytes(long);
            self.displacement_to(to);
        }
    }
}
