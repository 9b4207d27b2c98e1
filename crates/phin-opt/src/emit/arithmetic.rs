//! Arithmetic. A result may share its register with an operand that dies.

use super::moves::{Spot, precision};
use super::{Emitter, Operation, SCRATCH, SCRATCH_VECTOR, size_of};
use crate::ir::{Binary, Kind, Ty, Unary};
use crate::regalloc::Location;
use phin_asm::Size::{S8, S16, S32, S64};
use phin_asm::{Alu, Condition, FloatOp, Precision, Reg, Shift, Xmm};

pub(super) fn float_op(binary: Binary) -> FloatOp {
    match binary {
        Binary::Add => FloatOp::Add,
        Binary::Sub => FloatOp::Sub,
        Binary::Mul => FloatOp::Mul,
        Binary::Min => FloatOp::Min,
        Binary::Max => FloatOp::Max,
        _ => FloatOp::Div,
    }
}

pub(super) fn shift_op(binary: Binary) -> Shift {
    match binary {
        Binary::Shl => Shift::Shl,
        Binary::Shr => Shift::Sar,
        Binary::Ushr => Shift::Shr,
        _ => Shift::Rol,
    }
}

impl Emitter<'_> {
    pub(super) fn unary(&mut self, operation: Operation, unary: Unary) {
        let (from_ty, to_ty) = (self.ty(operation.node.args[0]), operation.node.ty);
        let (size, to_size) = (size_of(from_ty), size_of(to_ty));
        match (unary, Spot::from(operation.result()), Spot::from(operation.register(0))) {
            (Unary::Reinterpret, to, from) => self.transfer(size, to, from),
            (_, Spot::General(to), Spot::General(from)) => self.integer_unary(unary, size, to, from),
            (_, Spot::Vector(to), Spot::General(from)) => self.asm.int_to_float(precision(to_size), size, to, from),
            (_, Spot::General(to), Spot::Vector(from)) => {
                // JVMS 2.8.3: NaN gives zero, and a value out of range the nearest integer.
                self.asm.truncate_float(precision(size), to_size, to, from);
                self.asm.alu_imm(Alu::Cmp, to_size, to, 1);
                let in_range = self.asm.skip_if(Condition::NoOverflow);
                self.asm.xorps(SCRATCH_VECTOR, SCRATCH_VECTOR);
                self.asm.alu(Alu::Xor, S32, SCRATCH, SCRATCH);
                self.asm.compare_floats(precision(size), from, SCRATCH_VECTOR);
                self.asm.cmov(Condition::Parity, to_size, to, SCRATCH);
                let not_positive = self.asm.skip_if(Condition::BelowEqual);
                self.asm.dec(to_size, to);
                [in_range, not_positive].into_iter().for_each(|jump| self.asm.land(jump));
            }
            (_, Spot::Vector(to), Spot::Vector(from)) => {
                // These merge into their destination; copying first breaks the dependency on its old value.
                self.transfer(size, Spot::Vector(to), Spot::Vector(from));
                match unary {
                    Unary::Neg | Unary::Abs => {
                        let sign = 1_u64 << (from_ty.bits() - 1);
                        self.asm.mov_imm(SCRATCH, (if unary == Unary::Neg { sign } else { sign - 1 }) as i64);
                        self.asm.bits_to_float(size, SCRATCH_VECTOR, SCRATCH);
                        if unary == Unary::Neg {
                            self.asm.xorps(to, SCRATCH_VECTOR)
                        } else {
                            self.asm.andps(to, SCRATCH_VECTOR)
                        }
                    }
                    Unary::Sqrt => self.asm.float(FloatOp::Sqrt, precision(size), to, to),
                    Unary::Rint => self.asm.round_double(phin_asm::Rounding::Nearest, to, to),
                    Unary::Floor => self.asm.round_double(phin_asm::Rounding::Down, to, to),
                    Unary::Ceil => self.asm.round_double(phin_asm::Rounding::Up, to, to),
                    _ => self.asm.float(FloatOp::Convert, precision(size), to, to),
                }
            }
            _ => unreachable!("registers are general or vector"),
        }
    }

    /// `size` is the operand's.
    fn integer_unary(&mut self, unary: Unary, size: phin_asm::Size, to: Reg, from: Reg) {
        match unary {
            Unary::Convert if size == S32 => self.asm.movsx(S32, to, from),
            Unary::Convert => self.asm.mov(S32, to, from),
            Unary::Narrow(Kind::Byte) => self.asm.movsx(S8, to, from),
            Unary::Narrow(Kind::Short) => self.asm.movsx(S16, to, from),
            Unary::Narrow(Kind::Char) => self.asm.movzx(S16, to, from),
            Unary::LeadingZeros => self.asm.count_bits(phin_asm::BitCount::LeadingZeros, size, to, from),
            Unary::TrailingZeros => self.asm.count_bits(phin_asm::BitCount::TrailingZeros, size, to, from),
            Unary::BitCount => self.asm.count_bits(phin_asm::BitCount::Ones, size, to, from),
            _ => {
                self.transfer(size, Spot::General(to), Spot::General(from));
                match unary {
                    Unary::Neg => self.asm.unary(phin_asm::Unary::Neg, size, to),
                    Unary::ReverseBytes => self.asm.bswap(size, to),
                    Unary::Narrow(_) => self.asm.alu_imm(Alu::And, S32, to, 1),
                    // An `Int` is already zero-extended.
                    _ => debug_assert_eq!(unary, Unary::ZeroExtend),
                }
            }
        }
    }

    pub(super) fn binary(&mut self, operation: Operation, binary: Binary) {
        let (size, to) = (size_of(operation.node.ty), Location::Register(operation.result()));
        let (mut left, mut right) = (operation.inputs[0], operation.inputs[1]);
        if right == to && binary.commutes() {
            (left, right) = (right, left);
        }
        match binary {
            _ if operation.node.ty.is_float() => {
                let work = if right == to && left != to { SCRATCH_VECTOR } else { operation.result().as_vector() };
                self.transfer(size, Spot::Vector(work), self.spot(left));
                match (binary, self.spot(right)) {
                    (Binary::Min | Binary::Max, Spot::Vector(right)) => {
                        self.extremum(binary, precision(size), work, right)
                    }
                    _ => self.asm.float(
                        float_op(binary),
                        precision(size),
                        work,
                        self.operand(right).expect("floats have no immediates"),
                    ),
                }
                self.transfer(size, self.spot(to), Spot::Vector(work));
            }
            Binary::Div | Binary::Rem | Binary::MulHigh => self.through_rdx(operation, binary),
            Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateLeft => self.shift(operation, binary),
            _ => self.two_address(binary, size, operation.general_result(), self.spot(left), right),
        }
    }

    pub(super) fn fused_multiply_add(&mut self, operation: Operation) {
        let [a, b, c] = [0, 1, 2].map(|index| operation.register(index).as_vector());
        self.asm.movaps(SCRATCH_VECTOR, c);
        self.asm.add_product(precision(size_of(operation.node.ty)), SCRATCH_VECTOR, a, b);
        self.asm.movaps(operation.result().as_vector(), SCRATCH_VECTOR);
    }

    /// Unlike the instructions, Java keeps a NaN, and takes -0.0 as less than 0.0.
    fn extremum(&mut self, binary: Binary, precision: Precision, to: Xmm, other: Xmm) {
        self.asm.compare_floats(precision, to, other);
        let ordinary = self.asm.skip_if(Condition::NotEqual);
        let equal = self.asm.skip_if(Condition::NoParity);
        self.asm.float(FloatOp::Add, precision, to, other);
        let nan = self.asm.skip();
        self.asm.land(equal);
        if binary == Binary::Min {
            self.asm.orps(to, other)
        } else {
            self.asm.andps(to, other)
        }
        let done = self.asm.skip();
        self.asm.land(ordinary);
        self.asm.float(float_op(binary), precision, to, other);
        [nan, done].into_iter().for_each(|jump| self.asm.land(jump));
    }

    fn two_address(&mut self, binary: Binary, size: phin_asm::Size, to: Reg, left: Spot, right: Location) {
        let constant =
            self.operand(right).err().and_then(|value| self.graph.as_constant(value)).map(|bits| bits as i32);
        match (binary, left, self.spot(right), constant) {
            (Binary::Add, Spot::General(left), _, Some(addend)) if left != to => {
                return self.asm.lea(size, to, left.at(addend));
            }
            (Binary::Add, Spot::General(left), Spot::General(right), _) if left != to => {
                return self.asm.lea(size, to, left.at(0).indexed(right, 0));
            }
            (Binary::Mul, Spot::General(left), _, Some(factor)) => return self.asm.imul_imm(size, to, left, factor),
            (Binary::And, Spot::General(left), _, Some(0xff)) => return self.asm.movzx(S8, to, left),
            _ => {}
        }
        let work = if self.spot(right) == Spot::General(to) && left != Spot::General(to) { SCRATCH } else { to };
        self.transfer(size, Spot::General(work), left);
        let alu = match binary {
            Binary::Add => Alu::Add,
            Binary::Sub => Alu::Sub,
            Binary::And => Alu::And,
            Binary::Or => Alu::Or,
            _ => Alu::Xor,
        };
        match self.operand(right) {
            Ok(right) if binary == Binary::Mul => self.asm.imul(size, work, right),
            Ok(right) => self.asm.alu(alu, size, work, right),
            Err(constant) => self.with_immediate(constant, |asm, word| asm.alu_imm(alu, size, work, word)),
        }
        self.transfer(size, Spot::General(to), Spot::General(work));
    }

    fn shift(&mut self, operation: Operation, binary: Binary) {
        let (ty, to, from) = (operation.node.ty, operation.general_result(), operation.general(0));
        let op = shift_op(binary);
        let (size, count) =
            (size_of(ty), self.graph.as_constant(operation.node.args[1]).map(|count| (count & (ty.bits() - 1)) as u8));
        match count {
            None if op != Shift::Rol => return self.asm.shift_by(op, size, to, from, operation.general(1)),
            None => self.asm.mov(S32, Reg::Rcx, operation.general(1)),
            Some(_) => {}
        }
        self.transfer(size, Spot::General(to), Spot::General(from));
        match count {
            Some(count) => self.asm.shift_imm(op, size, to, count),
            None => self.asm.shift(op, size, to),
        }
    }

    fn through_rdx(&mut self, operation: Operation, binary: Binary) {
        let (size, right) = (size_of(operation.node.ty), operation.general(1));
        self.asm.mov(size, Reg::Rax, operation.general(0));
        if binary == Binary::MulHigh {
            self.asm.unary(phin_asm::Unary::Imul, S64, right);
        } else {
            // Dividing the least integer by -1 would fault; in Java it wraps.
            self.asm.alu_imm(Alu::Cmp, size, right, -1);
            let ordinary = self.asm.skip_if(Condition::NotEqual);
            self.asm.unary(phin_asm::Unary::Neg, size, Reg::Rax);
            self.asm.alu(Alu::Xor, S32, Reg::Rdx, Reg::Rdx);
            let done = self.asm.skip();
            self.asm.land(ordinary);
            self.asm.extend_dividend(size);
            self.asm.unary(phin_asm::Unary::Idiv, size, right);
            self.asm.land(done);
        }
        self.asm.mov(size, operation.general_result(), if binary == Binary::Div { Reg::Rax } else { Reg::Rdx });
    }

    pub(super) fn three_way(&mut self, operation: Operation, nan: i8) {
        let ty = self.ty(operation.node.args[0]);
        self.asm.mov_imm(SCRATCH, (i32::from(nan) as u32).into());
        let (unordered, less) = if ty == Ty::Long {
            self.asm.alu(Alu::Cmp, S64, operation.general(0), operation.general(1));
            (None, Condition::Less)
        } else {
            self.asm.compare_floats(
                precision(size_of(ty)),
                operation.register(0).as_vector(),
                operation.register(1).as_vector(),
            );
            (Some(self.asm.skip_if(Condition::Parity)), Condition::Below)
        };
        self.asm.mov_imm(SCRATCH, u32::MAX.into());
        let is_less = self.asm.skip_if(less);
        self.asm.set(Condition::NotEqual, SCRATCH);
        self.asm.movzx(S8, SCRATCH, SCRATCH);
        unordered.into_iter().chain([is_less]).for_each(|jump| self.asm.land(jump));
        self.asm.mov(S32, operation.general_result(), SCRATCH);
    }
}
