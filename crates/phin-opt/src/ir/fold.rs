//! Constant folding, algebraic identities and integer ranges: what is true wherever a value is used.

use super::{Access, Args, Binary, Boxing, Cond, Graph, Kind, Op, Test, Ty, Unary, Value};
use std::ops::RangeInclusive;

/// How far `range` looks through the operations that made a value.
const RANGE_DEPTH: u32 = 4;

impl Graph {
    /// An existing value that the operation equals; failing that, puts it in canonical form.
    pub(super) fn fold(&mut self, op: &mut Op, ty: Ty, args: &mut Args) -> Option<Value> {
        match *op {
            Op::Unary(unary) => self.fold_unary(unary, ty, args[0]),
            Op::Binary(_) if !ty.is_float() => self.fold_binary(op, ty, args),
            Op::Compare(_) if self[args[0]].ty == Ty::Long => {
                let order = self.as_constant(args[0])?.cmp(&self.as_constant(args[1])?);
                Some(self.constant(Ty::Int, order as i64))
            }
            Op::Select(_) if args[2] == args[3] => Some(args[2]),
            Op::Load(access) => match (self[args[0]].op, access) {
                (Op::New(class, _) | Op::Box(Boxing { class, .. }), Access::CLASS) => {
                    Some(self.constant(Ty::Int, class.0.into()))
                }
                (Op::NewArray, Access::CLASS) => Some(self.resolve(self[args[0]].args[0])),
                (Op::NewArray, Access::LENGTH) => Some(self.resolve(self[args[0]].args[1])),
                _ => None,
            },
            Op::IsSubtype if args[0] == args[1] => Some(self.constant(Ty::Int, 1)),
            _ => None,
        }
    }

    fn fold_unary(&mut self, unary: Unary, ty: Ty, operand: Value) -> Option<Value> {
        let from = self[operand].ty;
        let Some(bits) = self.as_constant(operand) else {
            return match (unary, self[operand].op) {
                (Unary::Narrow(kind), _) => {
                    let (have, want) = (self.range(operand), kind_range(kind));
                    (want.contains(have.start()) && want.contains(have.end())).then_some(operand)
                }
                (Unary::Convert, Op::Unary(Unary::Convert | Unary::ZeroExtend))
                    if (from, ty) == (Ty::Long, Ty::Int) =>
                {
                    Some(self.resolve(self[operand].args[0])).filter(|&inner| self[inner].ty == Ty::Int)
                }
                _ => None,
            };
        };
        let unsigned = if from.is_wide() { bits as u64 } else { u64::from(bits as u32) };
        let result = match (unary, from, ty) {
            (Unary::Reinterpret, ..) => bits,
            _ if from.is_float() => return None,
            (Unary::Neg, ..) => bits.wrapping_neg(),
            (Unary::Convert, _, Ty::Float) => (bits as f32).to_bits().into(),
            (Unary::Convert, _, Ty::Double) => (bits as f64).to_bits() as i64,
            (Unary::Convert, ..) => bits,
            (Unary::ZeroExtend, ..) => unsigned as i64,
            (Unary::Narrow(Kind::Boolean), ..) => bits & 1,
            (Unary::Narrow(Kind::Byte), ..) => (bits as i8).into(),
            (Unary::Narrow(Kind::Char), ..) => (bits as u16).into(),
            (Unary::Narrow(Kind::Short), ..) => (bits as i16).into(),
            (Unary::LeadingZeros, ..) => i64::from(unsigned.leading_zeros()) - (64 - from.bits()),
            (Unary::TrailingZeros, ..) => i64::from(unsigned.trailing_zeros()).min(from.bits()),
            (Unary::BitCount, ..) => unsigned.count_ones().into(),
            _ => return None,
        };
        Some(self.constant(ty, result))
    }

    fn fold_binary(&mut self, op: &mut Op, ty: Ty, args: &mut Args) -> Option<Value> {
        let Op::Binary(binary) = *op else { return None };
        if binary.commutes() && self.as_constant(args[0]).is_some() {
            args.swap(0, 1);
        }
        let left = args[0];
        let Some(right) = self.as_constant(args[1]) else {
            return match binary {
                Binary::Sub | Binary::Xor if left == args[1] => Some(self.constant(ty, 0)),
                Binary::And | Binary::Or if left == args[1] => Some(left),
                _ => None,
            };
        };
        if let Some(left) = self.as_constant(left) {
            return evaluate(binary, ty, left, right).map(|result| self.constant(ty, result));
        }
        let mut rewrite = |graph: &mut Graph, binary, left, right_ty, right| {
            *op = Op::Binary(binary);
            (args[0], args[1]) = (left, graph.constant(right_ty, right));
            graph.fold_binary(op, ty, args)
        };
        match (binary, right) {
            (Binary::Add | Binary::Or | Binary::Xor, 0) | (Binary::Mul | Binary::Div, 1) => Some(left),
            (Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateLeft, _) if right % ty.bits() == 0 => Some(left),
            (Binary::Mul | Binary::And, 0) => Some(self.constant(ty, 0)),
            (Binary::And, -1) => Some(left),
            (Binary::And, 1..) if right & right.wrapping_add(1) == 0 => {
                let range = self.range(left);
                (*range.start() >= 0 && *range.end() <= right).then_some(left)
            }
            (Binary::Sub, _) => rewrite(self, Binary::Add, left, ty, right.wrapping_neg()),
            (Binary::Mul, 2..) if right.count_ones() == 1 => {
                rewrite(self, Binary::Shl, left, Ty::Int, right.trailing_zeros().into())
            }
            (Binary::Add, _) if self[left].op == Op::Binary(Binary::Add) => {
                let (inner, addend) = (self.resolve(self[left].args[0]), self.as_constant(self[left].args[1])?);
                rewrite(self, Binary::Add, inner, ty, right.wrapping_add(addend))
            }
            _ => None,
        }
    }

    /// Bounds on an `Int` or `Long`.
    pub fn range(&self, value: Value) -> RangeInclusive<i64> {
        let (low, high) = self.bounds(value, RANGE_DEPTH);
        low..=high
    }

    fn bounds(&self, value: Value, depth: u32) -> (i64, i64) {
        let node = &self[value];
        let full = if node.ty == Ty::Long { (i64::MIN, i64::MAX) } else { (i32::MIN.into(), i32::MAX.into()) };
        let operand = |index: usize| -> (i64, i64) { self.bounds(node.args[index], depth - 1) };
        let count = || self.as_constant(node.args[1]).map(|count| count & (node.ty.bits() - 1));
        let found: Option<(i64, i64)> = match node.op {
            Op::Const(bits) => Some((bits, bits)),
            Op::Load(Access::LENGTH) => Some((0, full.1)),
            // Unsafe may have put any byte in a boolean.
            Op::Load(Access { kind: Kind::Boolean, alias, .. }) if !alias.is_tracked() => Some((0, 255)),
            Op::Load(Access { kind, .. }) | Op::Unary(Unary::Narrow(kind)) => Some(kind_range(kind).into_inner()),
            Op::IsSubtype => Some((0, 1)),
            Op::Compare(_) => Some((-1, 1)),
            Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount) => Some((0, 64)),
            Op::Unary(Unary::ZeroExtend) => Some((0, u32::MAX.into())),
            _ if depth == 0 => None,
            Op::Unary(Unary::Convert) if !self[node.args[0]].ty.is_float() => Some(operand(0)),
            Op::Select(_) => {
                let (a, b) = (operand(2), operand(3));
                Some((a.0.min(b.0), a.1.max(b.1)))
            }
            Op::Binary(Binary::And) => {
                [operand(0), operand(1)].iter().filter(|side| side.0 >= 0).map(|side| (0, side.1)).min()
            }
            Op::Binary(Binary::Add) => {
                let (a, b) = (operand(0), operand(1));
                a.0.checked_add(b.0).zip(a.1.checked_add(b.1))
            }
            Op::Binary(Binary::Shr) => {
                let (low, high) = operand(0);
                Some(count().map_or((low.min(0), high.max(0)), |count| (low >> count, high >> count)))
            }
            Op::Binary(Binary::Ushr) => count().filter(|&count| count > 0).map(|count| match operand(0) {
                (low @ 0.., high) => (low >> count, high >> count),
                _ => (0, full.1 >> (count - 1)),
            }),
            _ => None,
        };
        found.filter(|found| found.0 >= full.0 && found.1 <= full.1).unwrap_or(full)
    }

    fn is_never_null(&self, value: Value) -> bool {
        use Op::*;
        matches!(
            self[value].op,
            Object(_) | New(..) | Box(_) | NewArray | NewMultiArray | Fault(_) | Caught | HeldLock(_) | ThreadField(_)
        )
    }

    /// The answer to a test, if it is the same everywhere.
    pub(super) fn fold_test(&self, test: Test, a: Value, b: Value) -> Option<bool> {
        let Test::Int(cond) = test else { return None };
        if a == b {
            return Some(matches!(cond, Cond::Eq | Cond::Ge | Cond::Le | Cond::AboveEq | Cond::BelowEq));
        }
        if self[a].ty == Ty::Ref {
            let is_fixed =
                |value: Value| matches!(self[value].op, Op::Const(_) | Op::Object(_) | Op::New(..) | Op::NewArray);
            let differ = is_fixed(a) && is_fixed(b) || self.is_never_null(a) && self[b].op == Op::Const(0);
            return differ.then_some(cond == Cond::Ne);
        }
        let (a, b) = (self.bounds(a, RANGE_DEPTH), self.bounds(b, RANGE_DEPTH));
        let less = |a: (i64, i64), b: (i64, i64)| (a.1 < b.0 || a.0 >= b.1).then_some(a.1 < b.0);
        let below = |a: (i64, i64), b: (i64, i64)| less(a, b).filter(|_| a.0 >= 0 && b.0 >= 0);
        let equal = (a.1 < b.0 || b.1 < a.0).then_some(false).or((a.0 == a.1 && a == b).then_some(true));
        match cond {
            Cond::Eq => equal,
            Cond::Lt => less(a, b),
            Cond::Gt => less(b, a),
            Cond::Below => below(a, b),
            Cond::Above => below(b, a),
            Cond::Ne => equal.map(|answer| !answer),
            Cond::Ge => less(a, b).map(|answer| !answer),
            Cond::Le => less(b, a).map(|answer| !answer),
            Cond::AboveEq => below(a, b).map(|answer| !answer),
            Cond::BelowEq => below(b, a).map(|answer| !answer),
        }
    }
}

fn kind_range(kind: Kind) -> RangeInclusive<i64> {
    match kind {
        Kind::Boolean => 0..=1,
        Kind::Byte => -0x80..=0x7f,
        Kind::Char => 0..=0xffff,
        Kind::Short => -0x8000..=0x7fff,
        _ => i64::MIN..=i64::MAX,
    }
}

/// The result before it is wrapped to the width of `ty`.
fn evaluate(binary: Binary, ty: Ty, a: i64, b: i64) -> Option<i64> {
    let count = (b & (ty.bits() - 1)) as u32;
    Some(match binary {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Rem if b == 0 => return None,
        Binary::Min | Binary::Max => return None,
        Binary::Div => a.wrapping_div(b),
        Binary::Rem => a.wrapping_rem(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::Ushr if ty.is_wide() => (a as u64 >> count) as i64,
        Binary::Ushr => (a as u32 >> count).into(),
        Binary::RotateLeft if ty.is_wide() => a.rotate_left(count),
        Binary::RotateLeft => (a as u32).rotate_left(count).into(),
        Binary::MulHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
    })
}
