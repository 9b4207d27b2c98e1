//! Arithmetic, conversions and comparisons. Floating-point values visit the vector registers only to be worked on.

use phin_asm::Condition::*;
use phin_asm::Reg::{Rax, Rcx, Rdx};
use phin_asm::Size::{S8, S16, S32, S64};
use phin_asm::{Alu, FloatOp, Precision, Reg, Shift, Unary, Xmm};
use phin_classfile::bytecode::{BinaryOp, Kind, Unordered, ValueType};

use super::Emitter;
use super::values::size_of;
use crate::Reason;

fn precision_of(value: ValueType) -> Option<Precision> {
    match value {
        ValueType::Float => Some(Precision::Single),
        ValueType::Double => Some(Precision::Double),
        _ => None,
    }
}

impl Emitter<'_> {
    /// Changes a stack value in place.
    fn update(&mut self, value: usize, change: impl FnOnce(&mut Self, Reg)) {
        let register = self.read(value, Rax);
        change(self, register);
        self.write(value, register);
    }

    fn read_float(&mut self, precision: Precision, to: Xmm, value: usize) {
        self.a.bits_to_float(precision.size(), to, self.operand(value));
    }

    fn write_float(&mut self, precision: Precision, value: usize) {
        self.produce(value, |e, to| e.a.float_to_bits(precision.size(), to, Xmm(0)));
    }

    pub(super) fn binary(&mut self, op: BinaryOp, value: ValueType) {
        if let Some(precision) = precision_of(value) {
            return self.float_binary(op, precision);
        }
        let (size, left, right) = (size_of(value), self.depth - 2, self.operand(self.depth - 1));
        let alu = |e: &mut Self, op| e.update(left, |e, to| e.a.alu(op, size, to, right));
        let shift = |e: &mut Self, op| {
            e.a.mov(S32, Rcx, right);
            e.update(left, |e, to| e.a.shift(op, size, to));
        };
        match op {
            BinaryOp::Add => alu(self, Alu::Add),
            BinaryOp::Sub => alu(self, Alu::Sub),
            BinaryOp::And => alu(self, Alu::And),
            BinaryOp::Or => alu(self, Alu::Or),
            BinaryOp::Xor => alu(self, Alu::Xor),
            BinaryOp::Mul => self.update(left, |e, to| e.a.imul(size, to, right)),
            BinaryOp::Shl => shift(self, Shift::Shl),
            BinaryOp::Shr => shift(self, Shift::Sar),
            BinaryOp::Ushr => shift(self, Shift::Shr),
            BinaryOp::Div | BinaryOp::Rem => {
                self.a.alu_imm(Alu::Cmp, size, right, 0);
                self.call_vm_unless(NotEqual, Reason::Fail);
                self.copy_to(Rax, left);
                // The least value divided by -1 would trap.
                self.a.alu_imm(Alu::Cmp, size, right, -1);
                let ordinary = self.a.skip_if(NotEqual);
                self.a.unary(Unary::Neg, size, Rax);
                self.a.alu(Alu::Xor, S32, Rdx, Rdx);
                let done = self.a.skip();
                self.a.land(ordinary);
                self.a.extend_dividend(size);
                self.a.unary(Unary::Idiv, size, right);
                self.a.land(done);
                self.write(left, if op == BinaryOp::Div { Rax } else { Rdx });
            }
        }
    }

    fn float_binary(&mut self, op: BinaryOp, precision: Precision) {
        let left = self.depth - 2;
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Div => FloatOp::Div,
            _ => {
                self.call_vm(Reason::Perform);
                return self.write(left, Rax);
            }
        };
        self.read_float(precision, Xmm(0), left);
        self.read_float(precision, Xmm(1), left + 1);
        self.a.float(op, precision, Xmm(0), Xmm(1));
        self.write_float(precision, left);
    }

    pub(super) fn negate(&mut self, value: ValueType) {
        let size = size_of(value);
        self.update(self.depth - 1, |e, register| match precision_of(value) {
            Some(_) => e.a.btc_imm(size, register, (8 << size.shift()) - 1),
            None => e.a.unary(Unary::Neg, size, register),
        });
    }

    /// Reduces an int to the range of `kind`.
    pub(super) fn narrow(&mut self, kind: Kind, register: Reg) {
        match kind {
            Kind::Boolean => self.a.alu_imm(Alu::And, S32, register, 1),
            Kind::Byte => self.a.movsx(S8, register, register),
            Kind::Char => self.a.movzx(S16, register, register),
            Kind::Short => self.a.movsx(S16, register, register),
            _ => {}
        }
    }

    pub(super) fn convert(&mut self, from: ValueType, kind: Kind) {
        let (top, to) = (self.depth - 1, kind.value_type().unwrap_or(ValueType::Int));
        match (precision_of(from), precision_of(to)) {
            (None, None) => self.update(top, |e, register| match kind {
                Kind::Long => e.a.movsx(S32, register, register),
                Kind::Int => e.a.mov(S32, register, register),
                _ => e.narrow(kind, register),
            }),
            (None, Some(precision)) => {
                self.a.int_to_float(precision, size_of(from), Xmm(0), self.operand(top));
                self.write_float(precision, top);
            }
            (Some(from), Some(to)) => {
                self.read_float(from, Xmm(0), top);
                self.a.float(FloatOp::Convert, from, Xmm(0), Xmm(0));
                self.write_float(to, top);
            }
            (Some(from), None) => {
                self.read_float(from, Xmm(0), top);
                self.a.truncate_float(from, size_of(to), Rax, Xmm(0));
                // Only the least integer, which is also the answer for NaN and overflow, overflows here.
                self.a.alu_imm(Alu::Cmp, size_of(to), Rax, 1);
                self.call_vm_unless(NoOverflow, Reason::Perform);
                self.write(top, Rax);
            }
        }
    }

    pub(super) fn compare(&mut self, value: ValueType, unordered: Unordered) {
        let (left, right) = (self.depth - 2, self.depth - 1);
        // NaN reads as "below", so `fcmpg` compares the other way round and negates.
        let swapped = precision_of(value).is_some() && unordered == Unordered::Greater;
        let (greater, less) = if let Some(precision) = precision_of(value) {
            self.read_float(precision, Xmm(swapped.into()), left);
            self.read_float(precision, Xmm((!swapped).into()), right);
            self.a.compare_floats(precision, Xmm(0), Xmm(1));
            if swapped { (Below, Above) } else { (Above, Below) }
        } else {
            let register = self.read(left, Rax);
            self.a.alu(Alu::Cmp, S64, register, self.operand(right));
            (Greater, Less)
        };
        self.a.set(greater, Rax);
        self.a.set(less, Rcx);
        self.a.alu(Alu::Sub, S8, Rax, Rcx);
        self.produce(left, |e, to| e.a.movsx(S8, to, Rax));
    }
}
