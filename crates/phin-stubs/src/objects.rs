//! The fast paths of allocation, type checks and locking. `phin_abi::Stub` gives each one's contract.

use std::mem::offset_of;

use phin_abi::{TypeCounts, class, object, thread};
use phin_asm::Condition::*;
use phin_asm::Reg::*;
use phin_asm::Size::{S8, S32, S64};
use phin_asm::{Alu, Assembler, Shift, THREAD};

use crate::field;

/// Claims the buffer up to `rdx` for an object at `rcx`, unless that is past its end.
fn claim(a: &mut Assembler) -> phin_asm::ShortJump {
    a.mov(S64, Rcx, THREAD.at(thread::TLAB_TOP));
    a.alu(Alu::Add, S64, Rdx, Rcx);
    a.alu(Alu::Cmp, S64, Rdx, THREAD.at(thread::TLAB_END));
    let full = a.skip_if(Above);
    a.store(S64, THREAD.at(thread::TLAB_TOP), Rdx);
    full
}

/// Gives the object at `rcx` the class `eax`, and returns its reference.
fn publish(a: &mut Assembler) {
    a.store(S32, Rcx.at(object::CLASS), Rax);
    a.shift_imm(Shift::Shr, S64, Rcx, object::REFERENCE_SHIFT as u8);
    a.mov(S32, Rax, Rcx);
    a.ret();
}

pub(crate) fn new_instance(a: &mut Assembler, slow: usize) {
    a.mov(S32, Rdx, Rax.at(class::SIZE));
    let full = claim(a);
    publish(a);
    a.land(full);
    a.jump_address(slow);
}

pub(crate) fn new_array(a: &mut Assembler, slow: usize) {
    // A negative length reads as a size that no buffer holds. Class and length share rax, to free a register.
    a.mov(S32, Rdx, Rcx);
    a.mov(S32, Rcx, Rax.at(class::SIZE));
    a.shift_imm(Shift::Shl, S64, Rax, 32);
    a.alu(Alu::Or, S64, Rax, Rdx);
    a.shift(Shift::Shl, S64, Rdx);
    a.alu_imm(Alu::Add, S64, Rdx, object::ARRAY_DATA + object::ALIGNMENT as i32 - 1);
    a.alu_imm(Alu::And, S64, Rdx, -(object::ALIGNMENT as i32));
    let full = claim(a);
    a.store(S32, Rcx.at(object::ARRAY_LENGTH), Rax);
    a.shift_imm(Shift::Shr, S64, Rax, 32);
    publish(a);
    a.land(full);
    a.shift_imm(Shift::Shr, S64, Rax, 32);
    a.jump_address(slow);
}

pub(crate) fn object_constructor(a: &mut Assembler, native: usize) {
    a.mov(S32, Rcx, field(Rdi, object::CLASS));
    a.test_imm(S8, Rcx.at(class::FLAGS), class::FLAG_FINALIZER as i32);
    let finalizable = a.skip_if(NotEqual);
    a.ret();
    a.land(finalizable);
    a.jump_address(native);
}

pub(crate) fn current_thread(a: &mut Assembler) {
    a.mov(S32, Rax, THREAD.at(thread::JAVA_THREAD));
    a.ret();
}

pub(crate) fn profile_type(a: &mut Assembler) {
    let count = |a: &mut Assembler, offset: usize| {
        a.inc(S32, Rcx.at(offset as i32));
        a.ret();
    };
    a.test(S32, Rax, Rax);
    let not_null = a.skip_if(NotEqual);
    count(a, offset_of!(TypeCounts, nulls));
    a.land(not_null);
    a.mov(S32, Rax, field(Rax, object::CLASS));
    for row in [0, 8].map(|row| offset_of!(TypeCounts, classes) + row) {
        a.mov(S32, Rdx, Rcx.at(row as i32));
        a.alu(Alu::Cmp, S32, Rdx, Rax);
        let seen = a.skip_if(Equal);
        a.test(S32, Rdx, Rdx);
        let taken = a.skip_if(NotEqual);
        a.store(S32, Rcx.at(row as i32), Rax);
        a.land(seen);
        count(a, row + 4);
        a.land(taken);
    }
    count(a, offset_of!(TypeCounts, others));
}

/// Returns with ZF clear.
fn fail(a: &mut Assembler) {
    a.test(S64, Rsp, Rsp);
    a.ret();
}

fn succeed(a: &mut Assembler) {
    a.alu(Alu::Xor, S32, Rax, Rax);
    a.ret();
}

pub(crate) fn is_subtype(a: &mut Assembler) {
    a.mov(S32, Rdx, Rcx.at(class::DISPLAY_OFFSET));
    a.test(S32, Rdx, Rdx);
    let secondary = a.skip_if(Equal);
    a.alu(Alu::Cmp, S32, Rcx, Rax.at(0).indexed(Rdx, 0));
    let answered = a.here();
    a.ret();
    a.land(secondary);
    a.mov(S64, Rdx, Rcx.at(class::OWN_BIT));
    a.test(S64, Rdx, Rax.at(class::SECONDARY_BITS));
    let absent = a.skip_if(Equal);
    a.mov(S32, Rax, Rax.at(class::SECONDARIES));
    let scan = a.here();
    a.mov(S32, Rdx, Rax.at(0));
    a.alu_imm(Alu::Add, S32, Rax, 4);
    a.alu(Alu::Cmp, S32, Rdx, Rcx);
    a.jump_if(Equal, answered);
    a.test(S32, Rdx, Rdx);
    a.jump_if(NotEqual, scan);
    a.land(absent);
    fail(a);
}

pub(crate) fn can_store(a: &mut Assembler) {
    a.test(S32, Rax, Rax);
    let not_null = a.skip_if(NotEqual);
    a.ret();
    a.land(not_null);
    a.mov(S32, Rax, field(Rax, object::CLASS));
    a.mov(S32, Rcx, field(Rcx, object::CLASS));
    a.mov(S32, Rcx, Rcx.at(class::COMPONENT));
    is_subtype(a);
}

pub(crate) fn lock(a: &mut Assembler) {
    let (top, mark) = (THREAD.at(thread::LOCK_TOP), field(Rcx, object::MARK));
    a.mov(S32, Rcx, Rax);
    a.mov(S64, Rdx, top);
    a.alu(Alu::Cmp, S64, Rdx, THREAD.at(thread::LOCK_END));
    let full = a.skip_if(AboveEqual);
    a.mov(S32, Rax, mark);
    a.test_imm(S8, Rax, object::LOCKED as i32);
    let locked = a.skip_if(NotEqual);
    a.lea(S32, Rdx, Rax.at(object::LOCKED as i32));
    a.lock_cmpxchg(S32, mark, Rdx);
    let raced = a.skip_if(NotEqual);
    let push = a.here();
    a.mov(S64, Rdx, top);
    a.store(S64, Rdx.at(0), Rcx);
    a.alu_imm(Alu::Add, S64, Rdx, 8);
    a.store(S64, top, Rdx);
    succeed(a);

    a.land(locked);
    let scan = a.here();
    a.alu_imm(Alu::Sub, S64, Rdx, 8);
    a.mov(S32, Rax, Rdx.at(0));
    a.test(S32, Rax, Rax);
    let not_ours = a.skip_if(Equal);
    a.alu(Alu::Cmp, S32, Rax, Rcx);
    a.jump_if(NotEqual, scan);
    a.btc_imm(S64, Rcx, thread::LOCK_RECURSIVE.trailing_zeros() as u8);
    a.jump(push);

    [full, raced, not_ours].into_iter().for_each(|jump| a.land(jump));
    fail(a);
}

pub(crate) fn unlock(a: &mut Assembler) {
    let (top, mark) = (THREAD.at(thread::LOCK_TOP), field(Rcx, object::MARK));
    a.mov(S32, Rcx, Rax);
    a.mov(S64, Rdx, top);
    a.alu(Alu::Cmp, S32, Rcx, Rdx.at(-8));
    let not_on_top = a.skip_if(NotEqual);
    a.alu_imm(Alu::Cmp, S32, Rdx.at(-4), 0);
    let recursive = a.skip_if(NotEqual);
    a.mov(S32, Rax, mark);
    a.test_imm(S8, Rax, object::QUEUED as i32);
    let queued = a.skip_if(NotEqual);
    a.lea(S32, Rdx, Rax.at(-(object::LOCKED as i32)));
    a.lock_cmpxchg(S32, mark, Rdx);
    let raced = a.skip_if(NotEqual);
    a.land(recursive);
    a.alu_imm(Alu::Sub, S64, top, 8);
    succeed(a);

    [not_on_top, queued, raced].into_iter().for_each(|jump| a.land(jump));
    fail(a);
}
