//! Entering, leaving and invoking methods, and the locks that go with them.

use phin_abi::{REGISTER_ARGUMENTS, Stub, baseline_frame, class, method, object, thread};
use phin_asm::Condition::*;
use phin_asm::Reg::{Rax, Rbp, Rbx, Rcx, Rdx, Rsp};
use phin_asm::Size::{S8, S32, S64};
use phin_asm::{Alu, JAVA_ARGUMENTS, THREAD};
use phin_classfile::bytecode::{InvokeKind, Kind, ValueType};
use phin_classfile::{CpIndex, descriptor};

use super::Emitter;
use super::objects::field;
use super::values::register_of;
use crate::Reason;
use crate::effect::Effect;
use crate::profile::INVOCATIONS;

/// A frame up to this size fits in the reserve below the stack limit, so it can be built before it is checked.
const UNCHECKED_FRAME: usize = 8 << 10;
/// The part of a frame that `Stub::Slow` writes to.
const FRAME_HEAD: i32 = 64;

impl Emitter<'_> {
    pub(super) fn prologue(&mut self) -> Option<()> {
        let size = self.frame.size() as i32;
        self.a.enter();
        self.a.mov(S32, Rbx, Rax.at(method::TABLE));
        self.a.push(Rbx);
        if self.frame.size() > UNCHECKED_FRAME {
            self.a.lea(S64, Rsp, Rbp.at(-FRAME_HEAD));
            self.a.lea(S64, Rax, Rbp.at(-size));
            self.a.alu(Alu::Cmp, S64, Rax, THREAD.at(thread::STACK_LIMIT));
            self.call_vm_unless(AboveEqual, Reason::Overflow);
            self.a.lea(S64, Rsp, Rbp.at(-size));
        } else {
            self.a.alu_imm(Alu::Sub, S64, Rsp, size - 8);
        }
        for local in 0..if self.frame.tagged { self.frame.max_locals.into() } else { 0 } {
            self.a.store_imm(S8, Rbp.at(self.frame.tag(local)), 0);
        }
        self.store_arguments()?;
        if self.frame.locks {
            self.lock_height();
            self.a.store(S32, Rbp.at(baseline_frame::LOCK_HEIGHT), Rax);
        }
        if let Some(address) = self.profile_word(|_| Some(INVOCATIONS)) {
            self.a.inc(S32, address);
        }
        let expired = self.tick();
        let fine = self.a.skip_if(AboveEqual);
        self.a.land(expired);
        self.call_vm(Reason::Entry);
        self.a.land(fine);
        if self.method.flags().is_synchronized() {
            if self.method.flags().is_static() {
                self.a.mov(S32, Rax, Rbx.at(baseline_frame::TABLE_CLASS));
                self.a.mov(S32, Rax, Rax.at(class::MIRROR));
            } else {
                self.a.mov(S32, Rax, Rbp.at(baseline_frame::local(0)));
            }
            self.call_stub(Stub::Lock);
            self.call_vm_unless(Equal, Reason::MethodLock);
        }
        Some(())
    }

    fn store_arguments(&mut self) -> Option<()> {
        let receiver = (!self.method.flags().is_static()).then_some(Some(ValueType::Reference));
        let parameters = descriptor::parameters(self.method.descriptor()).map(|p| Kind::of(p).value_type());
        let mut local = 0u16;
        for (index, value) in receiver.into_iter().chain(parameters).enumerate() {
            if let Some(word) = index.checked_sub(REGISTER_ARGUMENTS) {
                self.a.mov(S64, Rax, Rbp.at(16 + 8 * word as i32));
            }
            self.set_local(value?, local, register_of(index, Rax));
            local = local.checked_add(value?.slots() as u16)?;
        }
        Some(())
    }

    /// Leaves the height of the lock stack in `rax`.
    fn lock_height(&mut self) {
        self.a.mov(S64, Rax, THREAD.at(thread::LOCK_TOP));
        self.a.alu(Alu::Sub, S64, Rax, THREAD.at(thread::LOCK_BASE));
    }

    /// Compares the number of locks that this frame holds with `count`.
    fn compare_locks_held(&mut self, count: i32) {
        self.lock_height();
        self.a.alu(Alu::Sub, S32, Rax, Rbp.at(baseline_frame::LOCK_HEIGHT));
        self.a.alu_imm(Alu::Cmp, S32, Rax, 8 * count);
    }

    pub(super) fn epilogue(&mut self, has_result: bool) {
        if self.frame.locks {
            let synchronized = self.method.flags().is_synchronized();
            self.compare_locks_held(synchronized.into());
            if synchronized {
                let unbalanced = self.a.skip_if(NotEqual);
                self.a.mov(S64, Rax, THREAD.at(thread::LOCK_TOP));
                self.a.mov(S32, Rax, Rax.at(-8));
                self.call_stub(Stub::Unlock);
                self.a.land(unbalanced);
            }
            self.call_vm_unless(Equal, Reason::MethodUnlock);
        }
        if has_result {
            self.copy_to(Rax, self.depth - 1);
            self.narrow(descriptor::return_kind(self.method.descriptor()), Rax);
        }
        self.a.leave();
        self.a.ret();
    }

    pub(super) fn monitor(&mut self, stub: Stub) {
        let target = self.read(self.depth - 1, Rdx);
        self.null_check_next();
        self.a.test(S32, Rax, field(target, object::MARK));
        // A frame may release only its own locks.
        let none_held = (stub == Stub::Unlock).then(|| {
            self.compare_locks_held(1);
            self.a.skip_if(Less)
        });
        self.a.mov(S32, Rax, target);
        self.call_stub(stub);
        none_held.into_iter().for_each(|jump| self.a.land(jump));
        self.call_vm_unless(Equal, Reason::Perform);
    }

    /// Without a `callee` this is `invokedynamic`, whose every site has a slot, and is linked to a static method.
    pub(super) fn invoke(&mut self, callee: Option<(InvokeKind, CpIndex)>, effect: Effect) {
        let Effect::Replace { pops: count, push: result } = effect else {
            unreachable!("a call replaces its arguments")
        };
        let (first, kind) = (self.depth - count, callee.map_or(InvokeKind::Static, |callee| callee.0));
        let selects = matches!(kind, InvokeKind::Virtual | InvokeKind::Interface);
        self.malformed |= count > 255;
        if selects {
            self.count_type(first)
        } else {
            self.count(0)
        }
        self.resolve(callee.map(|callee| callee.1), 1);
        // A constructor's receiver is never null.
        let is_constructor = kind == InvokeKind::Special
            && callee.and_then(|callee| self.class.member_ref(callee.1)).is_some_and(|member| member.name == b"<init>");
        if kind.has_receiver() && !is_constructor {
            let receiver = self.read(first, Rcx);
            self.null_check_next();
            self.a.test(S32, Rax, field(receiver, object::CLASS));
        }

        let waiting = JAVA_ARGUMENTS.into_iter().enumerate().take(first);
        for (value, register) in waiting.clone() {
            self.a.store(S64, self.home(value), register);
        }
        for (word, value) in (0..).zip(first + REGISTER_ARGUMENTS..self.depth) {
            self.copy_to(Rcx, value);
            self.a.store(S64, Rsp.at(8 * word), Rcx);
        }
        for (register, value) in JAVA_ARGUMENTS.into_iter().zip(first..self.depth) {
            self.copy_to(register, value);
        }
        self.a.call(Rax.at(if selects { method::DISPATCH } else { method::ENTRY }));
        self.site(Reason::Call, self.bci, first);

        self.a.mov(S32, Rbx, Rbp.at(baseline_frame::TABLE));
        for (value, register) in waiting {
            self.a.mov(S64, register, self.home(value));
        }
        if result.is_some() {
            self.write(first, Rax);
        }
    }
}
