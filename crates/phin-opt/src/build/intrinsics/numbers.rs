//! Intrinsics on numbers.

use super::{Builder, Built, Member, Outcome};
use crate::ir::*;
use crate::leaves::math;
use crate::runtime::{ClassId, Reason};

const TWO: i64 = 2_f64.to_bits() as i64;

impl Builder<'_> {
    /// As one node, a box that is only unboxed again can go without a trace.
    fn box_number(&mut self, class: ClassId, number: Value) -> Outcome {
        let (Some(cache), Some(offset)) = (self.vm.box_cache(class), self.vm.field_offset(class, b"value")) else {
            return Outcome::Declined;
        };
        let boxing =
            Boxing { class, cache, size: self.vm.class_word(class, phin_abi::class::SIZE) as u8, offset: offset as u8 };
        let shared = self.graph.object(cache);
        let count = self.length(shared);
        Outcome::Value(self.append_at(Op::Box(boxing), Ty::Ref, &[number, count], Resume::Before))
    }

    pub(super) fn number_intrinsic(&mut self, member: Member, args: &[Value], ty: Ty) -> Built<Outcome> {
        let unary = |builder: &mut Self, op| builder.pure(Op::Unary(op), ty, &args[..1]);
        Ok(Outcome::Value(match member.class {
            b"java/lang/Math" | b"java/lang/StrictMath" => match (member.name, ty.is_float()) {
                (b"sqrt", _) => unary(self, Unary::Sqrt),
                (b"floor", _) => unary(self, Unary::Floor),
                (b"ceil", _) => unary(self, Unary::Ceil),
                (b"rint", _) => unary(self, Unary::Rint),
                (b"abs", true) => unary(self, Unary::Abs),
                (b"abs", false) => {
                    let (negated, is_negative) = (unary(self, Unary::Neg), self.compared(Cond::Lt, args[0], 0));
                    self.select(is_negative, negated, args[0])
                }
                (b"min", false) => self.select(Condition::int(Cond::Lt, args[0], args[1]), args[0], args[1]),
                (b"max", false) => self.select(Condition::int(Cond::Gt, args[0], args[1]), args[0], args[1]),
                (b"min", true) => self.binary(Binary::Min, args[0], args[1]),
                (b"max", true) => self.binary(Binary::Max, args[0], args[1]),
                (b"fma", _) if std::arch::is_x86_feature_detected!("fma") => self.pure(Op::FusedMultiplyAdd, ty, args),
                (b"multiplyHigh", _) => self.binary(Binary::MulHigh, args[0], args[1]),
                (b"pow", _) if member.info.is_built_in && self.graph.as_constant(args[1]) == Some(TWO) => {
                    self.binary(Binary::Mul, args[0], args[0])
                }
                (name, _) if member.info.is_built_in && member.class == b"java/lang/Math" => {
                    let Some(function) = math::named(name) else { return Ok(Outcome::Declined) };
                    self.leaf(function, 0, ty, args)
                }
                _ => return Ok(Outcome::Declined),
            },
            b"java/lang/Integer" | b"java/lang/Long" => match member.name {
                b"numberOfLeadingZeros" => unary(self, Unary::LeadingZeros),
                b"numberOfTrailingZeros" => unary(self, Unary::TrailingZeros),
                b"bitCount" => unary(self, Unary::BitCount),
                b"reverseBytes" => unary(self, Unary::ReverseBytes),
                b"valueOf" if args.len() == 1 && self.graph[args[0]].ty != Ty::Ref => {
                    return Ok(self.box_number(member.info.class, args[0]));
                }
                b"rotateLeft" => self.binary(Binary::RotateLeft, args[0], args[1]),
                b"rotateRight" => {
                    let count = self.pure(Op::Unary(Unary::Neg), Ty::Int, &args[1..]);
                    self.binary(Binary::RotateLeft, args[0], count)
                }
                _ => return Ok(Outcome::Declined),
            },
            b"java/lang/Short" | b"java/lang/Character" if member.name == b"reverseBytes" => {
                let reversed = unary(self, Unary::ReverseBytes);
                self.binary_with(
                    if member.class == b"java/lang/Short" { Binary::Shr } else { Binary::Ushr },
                    reversed,
                    16,
                )
            }
            b"java/lang/Float" | b"java/lang/Double" => match member.name {
                b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble" => {
                    unary(self, Unary::Reinterpret)
                }
                _ => return Ok(Outcome::Declined),
            },
            b"jdk/internal/util/Preconditions" if member.name == b"checkIndex" => {
                let is_length = self.compared(Cond::Ge, args[1], 0);
                self.guard(is_length, Reason::Exception)?;
                self.guard(Condition::int(Cond::Below, args[0], args[1]), Reason::Exception)?;
                args[0]
            }
            _ => return Ok(Outcome::Declined),
        }))
    }
}
