//! Crossing between Java code and Rust.
//!
//! Java code reaches Rust through an *exit frame*, which the thread's `EXIT_FRAME` names. Rust reaches Java code
//! through an *entry frame*, which remembers the exit frame before it. A stack walk alternates between the two.

use std::mem::offset_of;

use phin_abi::{REGISTER_ARGUMENTS, Resume, baseline_frame, method, thread};
use phin_asm::Reg::*;
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Assembler, Condition, JAVA_ARGUMENTS, THREAD};

use crate::dispatch;

/// In an exit frame: the native method being called, or 0.
pub const EXIT_METHOD: i32 = -8;
/// In an entry frame: the previous exit frame, or 0.
pub const ENTRY_LINK: i32 = -48;

pub const ARGUMENT_BYTES: i32 = 8 * REGISTER_ARGUMENTS as i32;

/// Builds an exit frame with `bytes` of room at `rsp`, a multiple of 16. If `native`, `rax` is the method called.
pub fn open_exit_frame(a: &mut Assembler, native: bool, bytes: i32) {
    a.enter();
    a.alu_imm(Alu::Sub, S64, Rsp, bytes + 16);
    if native {
        a.store(S64, Rbp.at(EXIT_METHOD), Rax);
    } else {
        a.store_imm(S64, Rbp.at(EXIT_METHOD), 0);
    }
    a.store(S64, THREAD.at(thread::EXIT_FRAME), Rbp);
}

/// Calls one of the VM's callbacks, whose arguments after the thread are in place, and falls through if it returns.
pub fn call_vm(a: &mut Assembler, callback: usize, resume: usize) {
    a.mov(S64, Rdi, THREAD);
    a.mov_imm(Rax, callback as i64);
    a.call(Rax);
    a.test(S32, Rdx, Rdx);
    let returned = a.skip_if(Condition::Equal);
    a.jump_address(resume);
    a.land(returned);
}

fn save_arguments(a: &mut Assembler) {
    for (index, register) in (0..).zip(JAVA_ARGUMENTS) {
        a.store(S64, Rsp.at(8 * index), register);
    }
}

fn load_arguments(a: &mut Assembler, from: phin_asm::Mem) {
    for (index, register) in (0..).zip(JAVA_ARGUMENTS) {
        a.mov(S64, register, from.offset(8 * index));
    }
}

pub(crate) fn resume(a: &mut Assembler) {
    let saved = |offset: usize| THREAD.at(thread::RESUME + offset as i32);
    a.mov(S64, Rsp, saved(offset_of!(Resume, sp)));
    a.mov(S64, Rcx, saved(offset_of!(Resume, image_length)));
    a.test(S64, Rcx, Rcx);
    let no_image = a.skip_if(Condition::Equal);
    a.mov(S64, Rsi, saved(offset_of!(Resume, image)));
    a.mov(S64, Rdi, Rsp);
    a.rep_movsb();
    a.land(no_image);
    a.mov(S64, Rbp, saved(offset_of!(Resume, fp)));
    a.mov(S64, Rax, saved(offset_of!(Resume, rax)));
    a.mov(S64, Rbx, saved(offset_of!(Resume, rbx)));
    load_arguments(a, saved(offset_of!(Resume, arguments)));
    a.jump_indirect(saved(offset_of!(Resume, pc)));
}

pub(crate) fn baseline_slow(a: &mut Assembler, callback: usize, resume: usize) {
    let homes = JAVA_ARGUMENTS.into_iter().enumerate().map(|(i, r)| (Rbp.at(baseline_frame::stack(i, 0)), r));
    for (home, register) in homes.clone() {
        a.store(S64, home, register);
    }
    open_exit_frame(a, false, 0);
    a.mov(S64, Rsi, Rax);
    call_vm(a, callback, resume);
    a.leave();
    for (home, register) in homes {
        a.mov(S64, register, home);
    }
    a.ret();
}

pub(crate) fn native(a: &mut Assembler, callback: usize, resume: usize) {
    open_exit_frame(a, true, ARGUMENT_BYTES);
    save_arguments(a);
    a.mov(S32, Rsi, Rax);
    a.mov(S64, Rdx, Rsp);
    a.lea(S64, Rcx, Rbp.at(16));
    call_vm(a, callback, resume);
    a.leave();
    a.ret();
}

/// Asks the VM which method to enter. The saved arguments are not roots, so the VM may collect only if it throws.
pub(crate) fn redirect(a: &mut Assembler, callback: usize, resume: usize) {
    open_exit_frame(a, false, ARGUMENT_BYTES);
    save_arguments(a);
    a.mov(S32, Rsi, Rax);
    a.mov(S32, Rdx, Rdi);
    call_vm(a, callback, resume);
    load_arguments(a, Rsp.at(0));
    a.leave();
    dispatch::enter(a);
}

fn pass_to_c(a: &mut Assembler) {
    for (to, from) in phin_asm::C_ARGUMENTS.into_iter().zip(JAVA_ARGUMENTS).filter(|(to, from)| to != from) {
        a.mov(S64, to, from);
    }
}

pub(crate) fn leaf(a: &mut Assembler) {
    pass_to_c(a);
    a.jump_indirect(Rax.at(method::TARGET));
}

/// Returns the `int` that `call` gives. If that is `i32::MIN`, it falls through with the registers as on entry.
fn try_leaf(a: &mut Assembler, call: impl FnOnce(&mut Assembler)) {
    a.push(Rax);
    a.alu_imm(Alu::Sub, S64, Rsp, ARGUMENT_BYTES);
    save_arguments(a);
    pass_to_c(a);
    call(a);
    a.alu_imm(Alu::Cmp, S32, Rax, i32::MIN);
    let failed = a.skip_if(Condition::Equal);
    a.alu_imm(Alu::Add, S64, Rsp, ARGUMENT_BYTES + 8);
    a.ret();
    a.land(failed);
    load_arguments(a, Rsp.at(0));
    a.alu_imm(Alu::Add, S64, Rsp, ARGUMENT_BYTES);
    a.pop(Rax);
}

pub(crate) fn attempt(a: &mut Assembler, first_call: usize) {
    try_leaf(a, |a| a.call(Rax.at(method::TARGET)));
    a.mov_imm(Rcx, first_call as i64);
    a.store(S64, Rax.at(method::ENTRY), Rcx);
    a.jump_address(first_call);
}

pub(crate) fn copy_array(a: &mut Assembler, function: usize, native: usize) {
    try_leaf(a, |a| {
        a.mov_imm(Rax, function as i64);
        a.call(Rax);
    });
    a.jump_address(native);
}

/// Gives the position at which the Java method returns.
pub(crate) fn call_java(a: &mut Assembler) -> u32 {
    const PRESERVED: [phin_asm::Reg; 5] = [Rbx, R12, R13, R14, R15];
    a.enter();
    PRESERVED.into_iter().for_each(|register| a.push(register));
    a.mov(S64, THREAD, Rdi);
    a.push_memory(THREAD.at(thread::EXIT_FRAME));

    // A word for every argument leaves room for those on the stack, and for the spare word after them.
    a.lea(S64, Rax, Rcx.scaled(3, 0));
    a.alu(Alu::Sub, S64, Rsp, Rax);
    a.alu_imm(Alu::And, S64, Rsp, -16);
    let copy = a.here();
    a.alu_imm(Alu::Cmp, S64, Rcx, REGISTER_ARGUMENTS as i32);
    let copied = a.skip_if(Condition::BelowEqual);
    a.dec(S64, Rcx);
    a.mov(S64, Rax, Rdx.at(0).indexed(Rcx, 3));
    a.store(S64, Rsp.at(-ARGUMENT_BYTES).indexed(Rcx, 3), Rax);
    a.jump(copy);
    a.land(copied);

    a.mov(S32, Rax, Rsi);
    a.mov(S32, Rcx, R8);
    load_arguments(a, Rdx.at(0));
    a.call(Rax.at(0).indexed(Rcx, 0));
    let returned = a.position();
    a.mov(S64, Rcx, Rbp.at(ENTRY_LINK));
    a.store(S64, THREAD.at(thread::EXIT_FRAME), Rcx);
    for (index, register) in (1..).zip(PRESERVED) {
        a.mov(S64, register, Rbp.at(-8 * index));
    }
    a.leave();
    a.ret();
    returned
}
