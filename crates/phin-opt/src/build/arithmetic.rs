//! Arithmetic, with division by constants turned into multiplication.

use super::{Builder, Built};
use crate::ir::*;
use crate::leaves::math;
use phin_classfile::bytecode::BinaryOp;

impl Builder<'_> {
    pub(super) fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.pure(Op::Binary(op), self.graph[left].ty, &[left, right])
    }

    pub(super) fn binary_with(&mut self, op: Binary, left: Value, right: i64) -> Value {
        let is_shift = matches!(op, Binary::Shl | Binary::Shr | Binary::Ushr);
        let right = self.graph.constant(if is_shift { Ty::Int } else { self.graph[left].ty }, right);
        self.binary(op, left, right)
    }

    pub(super) fn convert(&mut self, value: Value, to: Ty) -> Value {
        self.pure(Op::Unary(Unary::Convert), to, &[value])
    }

    pub(super) fn narrow(&mut self, value: Value, kind: Kind) -> Value {
        if kind.shift() < 2 { self.pure(Op::Unary(Unary::Narrow(kind)), Ty::Int, &[value]) } else { value }
    }

    pub(super) fn compared(&mut self, cond: Cond, value: Value, constant: i64) -> Condition {
        Condition::int(cond, value, self.graph.constant(self.graph[value].ty, constant))
    }

    pub(super) fn select(&mut self, condition: Condition, then: Value, otherwise: Value) -> Value {
        self.pure(Op::Select(condition.test), self.graph[then].ty, &[condition.a, condition.b, then, otherwise])
    }

    pub(super) fn truth(&mut self, condition: Condition) -> Value {
        let (one, zero) = (self.int(1), self.int(0));
        self.select(condition, one, zero)
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Built<Value> {
        use Binary::*;
        let (op, ty) = ([Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor][op as usize], self.graph[left].ty);
        Ok(match (op, self.graph.as_constant(right)) {
            (Rem, _) if ty.is_float() => {
                let function = if ty == Ty::Float {
                    math::float_remainder as *const ()
                } else {
                    math::double_remainder as *const ()
                };
                self.append(Op::Leaf(function as usize, 0), ty, &[left, right])
            }
            _ if ty.is_float() => self.binary(op, left, right),
            (Rem, Some(divisor @ 2..)) if divisor.count_ones() == 1 && *self.graph.range(left).start() >= 0 => {
                self.binary_with(And, left, divisor - 1)
            }
            (Div, Some(divisor @ 2..)) => self.divide(left, divisor),
            (Rem, Some(divisor @ 2..)) => {
                let quotient = self.divide(left, divisor);
                let product = self.binary(Mul, quotient, right);
                self.binary(Sub, left, product)
            }
            (Div | Rem, _) => {
                let is_not_zero = self.compared(Cond::Ne, right, 0);
                self.check(is_not_zero, Fault::Divide, &[])?;
                self.binary(op, left, right)
            }
            _ => self.binary(op, left, right),
        })
    }

    /// Granlund and Montgomery, "Division by invariant integers using multiplication", section 5.
    fn divide(&mut self, dividend: Value, divisor: i64) -> Value {
        let ty = self.graph[dividend].ty;
        let (bits, log) = (ty.bits(), i64::from((divisor - 1).ilog2()) + 1);
        let is_natural = *self.graph.range(dividend).start() >= 0;
        let sign =
            if is_natural { self.graph.constant(ty, 0) } else { self.binary_with(Binary::Shr, dividend, bits - 1) };
        if divisor.count_ones() == 1 {
            let bias = self.binary_with(Binary::Ushr, sign, bits - log);
            let biased = self.binary(Binary::Add, dividend, bias);
            return self.binary_with(Binary::Shr, biased, log);
        }
        let multiplier = ((1_u128 << (bits + log - 1)) / divisor as u128 + 1) as i64;
        let floor = if ty == Ty::Int {
            let wide = self.convert(dividend, Ty::Long);
            let product = self.binary_with(Binary::Mul, wide, multiplier);
            let shifted = self.binary_with(Binary::Shr, product, bits + log - 1);
            self.convert(shifted, Ty::Int)
        } else {
            // The multiplier has its top bit set, so as a signed number it is short by 2^64.
            let high = self.binary_with(Binary::MulHigh, dividend, multiplier);
            let sum = self.binary(Binary::Add, high, dividend);
            self.binary_with(Binary::Shr, sum, log - 1)
        };
        self.binary(Binary::Sub, floor, sign)
    }
}
