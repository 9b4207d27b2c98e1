//! An x86-64 assembler, shared by both compilers and the stubs. Of Java it knows only the calling convention.
//!
//! Operands are in Intel order, destination first. Code is assembled into a buffer and is position-independent
//! unless [`Assembler::call_address`] or its kin are used; those are fixed up by [`Assembler::finish_at`].
#![forbid(unsafe_code)]

mod encode;
mod extensions;
mod float;
mod integer;
mod jumps;
mod operand;
mod vector;

pub use encode::Assembler;
pub use extensions::{BitCount, Rounding};
pub use float::{FloatOp, Precision};
pub use integer::{Alu, Shift, Unary};
pub use jumps::{Condition, Label, ShortJump};
pub use operand::{Mem, Operand, Reg, Size, Xmm};
pub use vector::{PackedOp, VECTOR_BYTES};

/// The registers of the first arguments in a call between Java methods.
pub const JAVA_ARGUMENTS: [Reg; 6] = [Reg::Rdi, Reg::Rsi, Reg::R8, Reg::R9, Reg::R10, Reg::R11];
/// The registers of the first integer arguments in a System V call.
pub const C_ARGUMENTS: [Reg; 6] = [Reg::Rdi, Reg::Rsi, Reg::Rdx, Reg::Rcx, Reg::R8, Reg::R9];
/// Holds the current thread in all generated code.
pub const THREAD: Reg = Reg::R15;
