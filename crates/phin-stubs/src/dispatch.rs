//! The code behind `method::DISPATCH`: `eax` is the resolved method and `edi` the receiver.

use phin_abi::{class, method, object};
use phin_asm::Reg::*;
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Assembler, Condition, Shift};

use crate::field;

pub(crate) fn enter(a: &mut Assembler) {
    a.jump_indirect(Rax.at(method::ENTRY));
}

pub(crate) fn forward(a: &mut Assembler) {
    a.mov(S32, Rax, Rax.at(method::TARGET));
    enter(a);
}

pub(crate) fn by_vtable(a: &mut Assembler) {
    a.mov(S32, Rcx, field(Rdi, object::CLASS));
    a.alu(Alu::Add, S32, Rcx, Rax.at(method::VTABLE_OFFSET));
    a.mov(S32, Rax, Rcx.at(0));
    enter(a);
}

pub(crate) fn by_itable(a: &mut Assembler, miss: usize) {
    a.mov(S32, Rcx, field(Rdi, object::CLASS));
    a.mov(S32, Rcx, Rcx.at(class::ITABLE));
    a.mov(S32, Rdx, Rax.at(method::ITABLE_HASH));
    let probe = a.here();
    a.alu(Alu::And, S32, Rdx, Rcx.at(0));
    a.mov(S64, Rbx, Rcx.at(8).indexed(Rdx, 0));
    a.alu(Alu::Cmp, S32, Rbx, Rax);
    let other = a.skip_if(Condition::NotEqual);
    a.shift_imm(Shift::Shr, S64, Rbx, 32);
    a.mov(S32, Rax, Rbx);
    enter(a);
    a.land(other);
    a.alu_imm(Alu::Add, S32, Rdx, 8);
    a.test(S32, Rbx, Rbx);
    a.jump_if(Condition::NotEqual, probe);
    a.jump_address(miss);
}
