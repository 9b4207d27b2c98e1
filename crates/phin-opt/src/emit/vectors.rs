//! Vector code: loops in AVX2, where `edx` counts, and short copies in AVX-512.

use super::moves::Spot;
use super::{Emitter, Operation, SCRATCH, size_of};
use crate::ir::{Binary, Elements, FIRST_VECTOR_REGISTER, Kind, Lane, Ty, VectorLoop};
use phin_abi::object::{ARRAY_DATA, REFERENCE_SHIFT};
use phin_asm::Size::{S8, S16, S32, S64};
use phin_asm::{Alu, Condition, Mem, PackedOp, Reg, Size, VECTOR_BYTES, Xmm};

const COUNTER: Reg = Reg::Rdx;

fn register(lane: u8) -> Xmm {
    Xmm(FIRST_VECTOR_REGISTER + lane)
}

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, operation: Operation, program: &VectorLoop) {
        let (size, done) = ([S8, S16, S32, S64][usize::from(program.shift)], self.asm.label());
        let steps = || (0..).map(register).zip(program.lanes.iter().copied());
        let reduction =
            steps().find_map(|(sum, lane)| if let Lane::Reduce(op, _) = lane { Some((sum, op)) } else { None });
        reduction.inspect(|&(sum, _)| self.asm.xorps(sum, sum));
        self.asm.mov(S32, COUNTER, operation.general(0));
        self.asm.alu(Alu::Cmp, S32, COUNTER, operation.general(1));
        self.go_if(Condition::Equal, done);
        // The moves come first, because they are SSE instructions, which are slow once a wide register is in use.
        for (to, lane) in steps() {
            if let Lane::Broadcast(operand) = lane {
                let size = size_of(self.ty(operation.node.args[usize::from(operand)]));
                self.transfer(size, Spot::Vector(to), operation.register(operand.into()).into());
            }
        }
        for (to, lane) in steps() {
            match lane {
                Lane::Broadcast(_) => self.asm.broadcast(size, to, to),
                Lane::Reduce(..) => self.asm.packed(PackedOp::Xor, size, to, to, to),
                _ => {}
            }
        }
        self.align();
        let again = self.asm.here();
        steps().for_each(|(to, lane)| self.vector_step(operation, size, to, lane));
        self.asm.alu_imm(Alu::Add, S32, COUNTER, VECTOR_BYTES >> program.shift);
        self.asm.alu(Alu::Cmp, S32, COUNTER, operation.general(1));
        self.go_if(Condition::NotEqual, again);
        if let Some((sum, op)) = reduction {
            for bytes in [16, 8, 4].into_iter().filter(|&bytes| bytes >= 1 << program.shift) {
                // A reduction is never the first step.
                self.asm.upper_half(register(0), sum, bytes);
                self.asm.packed(packed(op, Ty::Int), size, sum, sum, register(0));
            }
        }
        self.asm.vzeroupper();
        self.bind(done);
        reduction.inspect(|&(sum, _)| self.asm.float_to_bits(size, operation.general_result(), sum));
    }

    fn vector_step(&mut self, operation: Operation, size: Size, to: Xmm, lane: Lane) {
        match lane {
            Lane::Broadcast(_) => {}
            Lane::Load(elements) => {
                let from = self.elements(operation, elements, size.shift());
                self.asm.load_vector(to, from);
            }
            Lane::Store(elements, from) => {
                let to = self.elements(operation, elements, size.shift());
                self.asm.store_vector(to, register(from));
            }
            Lane::Binary(op, ty, a, b) => self.asm.packed(packed(op, ty), size, to, register(a), register(b)),
            Lane::Shift(op, from, count) => {
                self.asm.shift_lanes(super::arithmetic::shift_op(op), size, to, register(from), count)
            }
            Lane::Reduce(op, from) => self.asm.packed(packed(op, Ty::Int), size, to, to, register(from)),
        }
    }

    fn elements(&mut self, operation: Operation, Elements { array, offset }: Elements, shift: u8) -> Mem {
        let index = offset.map_or(COUNTER, |offset| {
            self.asm.lea(S32, SCRATCH, COUNTER.at(0).indexed(operation.general(offset.into()), 0));
            SCRATCH
        });
        self.element(operation.general(array.into()), index, shift)
    }

    fn element(&mut self, array: Reg, index: Reg, shift: u8) -> Mem {
        self.asm.lea(S64, SCRATCH, index.at(0).indexed(array, REFERENCE_SHIFT as u8 - shift));
        SCRATCH.scaled(shift, ARRAY_DATA)
    }

    /// One masked load and store, so the length costs no branch and the ranges may overlap.
    pub(super) fn short_copy(&mut self, operation: Operation, kind: Kind) {
        self.asm.mask_low_bytes(SCRATCH, operation.general(4));
        let from = self.element(operation.general(0), operation.general(1), kind.shift());
        self.asm.load_masked(from);
        let to = self.element(operation.general(2), operation.general(3), kind.shift());
        self.asm.store_masked(to);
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
