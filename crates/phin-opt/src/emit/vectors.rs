//! The code of a vector loop, in AVX2. `rdx` counts, and `rcx` is the last count at which a whole vector fits.

use super::moves::Spot;
use super::{Emitter, Operation, SCRATCH, size_of};
use crate::ir::{Binary, FIRST_VECTOR_REGISTER, Lane, Ty, VectorLoop};
use phin_abi::object::{ARRAY_DATA, REFERENCE_SHIFT};
use phin_asm::Size::{S8, S16, S32, S64};
use phin_asm::{Alu, Condition, Mem, PackedOp, Reg, VECTOR_BYTES, Xmm};

fn register(lane: u8) -> Xmm {
    Xmm(FIRST_VECTOR_REGISTER + lane)
}

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, operation: Operation, program: &VectorLoop) {
        let (size, count, done) =
            ([S8, S16, S32, S64][usize::from(program.shift)], VECTOR_BYTES >> program.shift, self.asm.label());
        self.asm.movsx(S32, Reg::Rdx, operation.general(0));
        self.asm.movsx(S32, Reg::Rcx, operation.general(1));
        self.asm.alu_imm(Alu::Sub, S64, Reg::Rcx, count);
        self.asm.alu(Alu::Cmp, S64, Reg::Rdx, Reg::Rcx);
        self.go_if(Condition::Greater, done);
        let broadcasts = || {
            (0..).zip(&program.lanes).filter_map(|(index, lane)| {
                if let Lane::Broadcast(operand) = *lane { Some((register(index), usize::from(operand))) } else { None }
            })
        };
        // The moves come first, because they are SSE instructions, which are slow once a wide register is in use.
        for (to, operand) in broadcasts() {
            self.transfer(
                size_of(self.ty(operation.node.args[operand])),
                Spot::Vector(to),
                operation.register(operand).into(),
            );
        }
        broadcasts().for_each(|(to, _)| self.asm.broadcast(size, to, to));
        let again = self.asm.here();
        for (index, &lane) in (0..).zip(&program.lanes) {
            match lane {
                Lane::Broadcast(_) => {}
                Lane::Load(array) => {
                    let from = self.elements(operation.general(array.into()), program.shift);
                    self.asm.load_vector(register(index), from);
                }
                Lane::Store(array, from) => {
                    let to = self.elements(operation.general(array.into()), program.shift);
                    self.asm.store_vector(to, register(from));
                }
                Lane::Binary(op, ty, a, b) => {
                    self.asm.packed(packed(op, ty), size, register(index), register(a), register(b))
                }
            }
        }
        self.asm.alu_imm(Alu::Add, S64, Reg::Rdx, count);
        self.asm.alu(Alu::Cmp, S64, Reg::Rdx, Reg::Rcx);
        self.go_if(Condition::LessEqual, again);
        self.asm.vzeroupper();
        self.bind(done);
        self.asm.mov(S32, operation.general_result(), Reg::Rdx);
    }

    fn elements(&mut self, array: Reg, shift: u8) -> Mem {
        self.asm.lea(S64, SCRATCH, Reg::Rdx.at(0).indexed(array, REFERENCE_SHIFT as u8 - shift));
        SCRATCH.scaled(shift, ARRAY_DATA)
    }
}

fn packed(op: Binary, ty: Ty) -> PackedOp {
    match op {
        _ if ty.is_float() => PackedOp::Float(super::arithmetic::float_op(op)),
        Binary::Add => PackedOp::Add,
        Binary::Sub => PackedOp::Sub,
        Binary::Mul => PackedOp::Mul,
        Binary::And => PackedOp::And,
        Binary::Or => PackedOp::Or,
        _ => PackedOp::Xor,
    }
}
