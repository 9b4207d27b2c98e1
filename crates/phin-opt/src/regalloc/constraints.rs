//! What each operation asks of the allocator. The emitter relies on exactly this.

use super::{Location, Register};
use crate::ir::{Binary, FIRST_VECTOR_REGISTER, Graph, Node, Op, Test, Ty};
use phin_asm::{C_ARGUMENTS, JAVA_ARGUMENTS, Reg, Xmm};

/// In order of preference. `rcx` and `rdx` come last because stubs and division overwrite them.
#[rustfmt::skip]
const GENERAL: [Reg; 12] = {
    use Reg::*;
    [Rbx, R12, R13, R14, R11, R10, R9, R8, Rsi, Rdi, Rdx, Rcx]
};
const VECTORS: u8 = 15;

const fn mask(registers: &[Reg]) -> u32 {
    match registers {
        [] => 0,
        [first, rest @ ..] => Register::general(*first).bit() | mask(rest),
    }
}

const STUB_SCRATCH: u32 = mask(&[Reg::Rcx, Reg::Rdx]);
const KEPT_BY_C: u32 = mask(&[Reg::Rbx, Reg::R12, Reg::R13, Reg::R14]);

/// The registers that can hold a value of this type.
pub fn class_of(ty: Ty) -> u32 {
    if ty.is_float() { ((1 << VECTORS) - 1) << 16 } else { const { mask(&GENERAL) } }
}

/// The best of a set of registers of one class.
pub fn best_of(set: u32) -> Option<Register> {
    let general =
        GENERAL.iter().map(|&register| Register::general(register)).find(|register| set & register.bit() != 0);
    general.or((set != 0).then(|| Register(set.trailing_zeros() as u8)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Register,
    RegisterOrImmediate,
    /// A register, an immediate or a slot; a register if the value will be used again.
    Operand,
    /// Wherever it already is.
    Nothing,
}

pub fn need(node: &Node, index: usize) -> Need {
    match (node.op, index) {
        (Op::Binary(Binary::Div | Binary::Rem | Binary::MulHigh), _) if !node.ty.is_float() => Need::Register,
        (Op::Binary(Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateLeft), 1) => Need::RegisterOrImmediate,
        (Op::Binary(Binary::Min | Binary::Max), _) => Need::Register,
        (Op::Guard(Test::Float { .. }) | Op::Branch(Test::Float { .. }), _) => Need::Register,
        (Op::Guard(Test::Field(..)) | Op::Branch(Test::Field(..)), 1) => Need::RegisterOrImmediate,
        (Op::Binary(_) | Op::Guard(_) | Op::Branch(_) | Op::Select(_), 1) => Need::Operand,
        (Op::Store(_), _) if index == node.args.len() - 1 => Need::RegisterOrImmediate,
        (Op::NewArray, _) | (Op::Box(_), 1) => Need::RegisterOrImmediate,
        (Op::IsSubtype | Op::NewMultiArray | Op::Fault(_) | Op::Lock | Op::Unlock, _) => Need::Nothing,
        (Op::KeepAlive | Op::Fence(_) | Op::Return | Op::Throw, _) => Need::Nothing,
        _ => Need::Register,
    }
}

pub fn is_immediate(node: &Node) -> bool {
    match node.op {
        Op::Const(bits) => !node.ty.is_float() && i32::try_from(bits).is_ok(),
        op => op.is_constant(),
    }
}

/// The registers that the node overwrites. Neither its operands nor its result are in them, unless it is a call.
pub fn clobbers(graph: &Graph, node: &Node) -> u32 {
    match node.op {
        Op::Call(_) => u32::MAX,
        Op::Leaf(..) => !KEPT_BY_C,
        Op::IsSubtype | Op::StoreCheck | Op::Lock | Op::Unlock => STUB_SCRATCH,
        Op::Binary(Binary::Div | Binary::Rem | Binary::MulHigh) if !node.ty.is_float() => mask(&[Reg::Rdx]),
        Op::Binary(Binary::RotateLeft) if graph.as_constant(node.args[1]).is_none() => mask(&[Reg::Rcx]),
        Op::VectorLoop(_) => mask(&[Reg::Rdx]) | u32::MAX << Register::vector(Xmm(FIRST_VECTOR_REGISTER)).0,
        Op::Switch(_) => mask(&[Reg::Rcx]),
        _ => 0,
    }
}

/// Whether the result is written while the operands and the site's values are still needed.
pub fn writes_early(op: Op) -> bool {
    matches!(op, Op::New(..) | Op::Box(_) | Op::NewArray | Op::NewMultiArray | Op::Fault(_))
}

/// Where a call wants an argument. A leaf's arguments are all integers or all floating-point.
pub fn argument(graph: &Graph, call: &Node, index: usize) -> Location {
    let registers = match call.op {
        Op::Leaf(..) if graph[call.args[index]].ty.is_float() => {
            return Location::Register(Register::vector(Xmm(index as u8)));
        }
        Op::Leaf(..) => &C_ARGUMENTS,
        _ => &JAVA_ARGUMENTS,
    };
    let on_stack = || Location::Outgoing((index - registers.len()) as u32);
    registers.get(index).map_or_else(on_stack, |&register| Location::Register(Register::general(register)))
}
