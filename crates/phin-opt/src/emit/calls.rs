//! Entering and leaving the code, and calling Java, C and the VM.

use super::memory::field;
use super::moves::Spot;
use super::{Emitter, Operation, SCRATCH, SlowPath, size_of};
use crate::ir::{Boxing, Callee, Op, Service};
use crate::regalloc::{Location, Move};
use crate::runtime::MethodId;
use phin_abi::{Stub, method, object, thread};
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Condition, JAVA_ARGUMENTS, Label, Reg, THREAD, Xmm};

/// A rarer interface call is not worth the bytes of a probe.
const PROBE_FREQUENCY: f32 = 0.1;

impl<'a> Emitter<'a> {
    pub(super) fn parameter(&mut self, operation: Operation, index: usize) {
        let on_stack = || Spot::Memory(Reg::Rbp.at(16 + 8 * (index - JAVA_ARGUMENTS.len()) as i32));
        let from = JAVA_ARGUMENTS.get(index).map_or_else(on_stack, |&register| Spot::General(register));
        self.transfer(size_of(operation.node.ty), operation.result().into(), from);
    }

    pub(super) fn leave(&mut self, operation: Operation) {
        if let [result] = *operation.inputs {
            self.move_to(Reg::Rax, result, operation.node.args[0]);
        }
        self.asm.leave();
        self.asm.ret();
    }

    /// Moves `rax` to the node's result, if it has one.
    pub(super) fn take_result(&mut self, operation: Operation) {
        if let Some(result) = operation.placed.output {
            self.transfer(size_of(operation.node.ty), result.into(), Spot::General(Reg::Rax));
        }
    }

    pub(super) fn call(&mut self, operation: Operation<'a>, callee: Callee) {
        let class = field(JAVA_ARGUMENTS[0], object::CLASS);
        match callee {
            Callee::Direct(method) => self.call_entry(method, method::ENTRY),
            Callee::Interface(method, hash) if self.graph[operation.node.block].frequency >= PROBE_FREQUENCY => {
                self.asm.mov(S32, Reg::Rcx, class);
                self.call_interface(method, hash);
            }
            Callee::Dispatch(method) | Callee::Interface(method, _) => self.call_entry(method, method::DISPATCH),
            Callee::Virtual(offset) => {
                self.asm.mov(S32, Reg::Rax, class);
                self.asm.mov(S32, Reg::Rax, Reg::Rax.at(offset));
                self.asm.call(Reg::Rax.at(method::ENTRY));
            }
        }
        let block = &self.graph[operation.node.block];
        match *block.nodes.as_slice() {
            [.., call, last] if call == operation.placed.node && self.graph[last].op == Op::Landing => {
                self.caught_calls.push((self.asm.position(), operation.placed, block.succs[1]));
            }
            _ => {
                let record = self.describe(operation.placed, None, None);
                self.sites.place(self.asm.position(), record);
            }
        }
        self.take_result(operation);
    }

    fn call_entry(&mut self, method: MethodId, entry: i32) {
        self.asm.mov_imm(Reg::Rax, method.0.into());
        self.asm.call(Reg::Rax.at(entry));
    }

    /// Makes the first probe here, so that the call has a prediction of its own. `ecx` is the receiver's class.
    fn call_interface(&mut self, method: MethodId, hash: u32) {
        let (entry, asm) = (Reg::Rcx.at(8).indexed(Reg::Rdx, 0), &mut self.asm);
        asm.mov(S32, Reg::Rcx, Reg::Rcx.at(phin_abi::class::ITABLE));
        asm.mov_imm(Reg::Rdx, hash.into());
        asm.alu(Alu::And, S32, Reg::Rdx, Reg::Rcx.at(0));
        asm.mov_imm(Reg::Rax, method.0.into());
        asm.mov_imm(Reg::Rbx, (method::DISPATCH - method::ENTRY).into());
        asm.alu(Alu::Cmp, S32, Reg::Rax, entry);
        let missed = asm.skip_if(Condition::NotEqual);
        asm.mov(S32, Reg::Rax, entry.offset(4));
        asm.alu(Alu::Xor, S32, Reg::Rbx, Reg::Rbx);
        asm.land(missed);
        asm.call(Reg::Rax.at(method::ENTRY).indexed(Reg::Rbx, 0));
    }

    pub(super) fn leaf(&mut self, operation: Operation, address: usize) {
        self.asm.mov_imm(SCRATCH, address as i64);
        self.asm.call(SCRATCH);
        match operation.placed.output {
            Some(result) if operation.node.ty.is_float() => {
                self.transfer(size_of(operation.node.ty), result.into(), Spot::Vector(Xmm(0)))
            }
            _ => self.take_result(operation),
        }
    }

    pub(super) fn service(&mut self, operation: Operation, service: Service) {
        if let Op::New(class, _) | Op::Box(Boxing { class, .. }) = operation.node.op {
            self.asm.store_imm(S64, Reg::Rsp.at(0), class.0 as i32);
        }
        let count = match service {
            Service::New => 0,
            Service::NewArray => super::SERVICE_WORDS,
            _ => operation.inputs.len(),
        };
        for (word, (&from, &value)) in (0..).zip(operation.inputs[..count].iter().zip(&operation.node.args)) {
            self.move_value(Move { to: Location::Outgoing(word), from, value });
        }
        let record = self.describe(operation.placed, Some(service), None);
        self.call_stub(self.options.service_stub, record);
        self.take_result(operation);
    }

    /// Gives the label to bind where the slow path comes back.
    pub(super) fn slow_path_if(&mut self, condition: Condition, operation: Operation<'a>, service: Service) -> Label {
        let (entry, back) = (self.asm.label(), self.asm.label());
        self.go_if(condition, entry);
        self.slow_paths.push(SlowPath { entry, back, service, placed: operation.placed });
        back
    }

    pub(super) fn poll(&mut self, operation: Operation<'a>) {
        self.asm.alu(Alu::Cmp, S64, Reg::Rsp, THREAD.at(thread::POLL));
        let back = self.slow_path_if(Condition::Below, operation, Service::Poll);
        self.bind(back);
    }

    pub(super) fn lock(&mut self, operation: Operation<'a>, service: Service) {
        self.move_to(Reg::Rax, operation.inputs[0], operation.node.args[0]);
        self.asm.call(THREAD.at(if service == Service::Lock { Stub::Lock } else { Stub::Unlock }.offset()));
        let back = self.slow_path_if(Condition::NotEqual, operation, service);
        self.bind(back);
    }
}
