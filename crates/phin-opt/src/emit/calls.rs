//! Entering and leaving the code, and calling Java, C and the VM.

use super::memory::field;
use super::moves::Spot;
use super::{Emitter, Operation, SCRATCH, SlowPath, size_of};
use crate::ir::{Callee, Op, Service};
use crate::regalloc::{Location, Move};
use phin_abi::{Stub, method, object, thread};
use phin_asm::Size::{S32, S64};
use phin_asm::{Alu, Condition, JAVA_ARGUMENTS, Label, Reg, THREAD, Xmm};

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
        match callee {
            Callee::Direct(method) | Callee::Dispatch(method) => self.asm.mov_imm(Reg::Rax, method.0.into()),
            Callee::Virtual(offset) => {
                self.asm.mov(S32, Reg::Rax, field(JAVA_ARGUMENTS[0], object::CLASS));
                self.asm.mov(S32, Reg::Rax, Reg::Rax.at(offset));
            }
        }
        self.asm.call(Reg::Rax.at(if let Callee::Dispatch(_) = callee { method::DISPATCH } else { method::ENTRY }));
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
        if let Op::New(class, _) = operation.node.op {
            self.asm.store_imm(S64, Reg::Rsp.at(0), class.0 as i32);
        }
        let count = if service == Service::NewArray { super::SERVICE_WORDS } else { operation.inputs.len() };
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
        self.asm.jump_if(condition, entry);
        self.slow_paths.push(SlowPath { entry, back, service, placed: operation.placed });
        back
    }

    pub(super) fn poll(&mut self, operation: Operation<'a>) {
        self.asm.alu(Alu::Cmp, S64, Reg::Rsp, THREAD.at(thread::POLL));
        let back = self.slow_path_if(Condition::Below, operation, Service::Poll);
        self.asm.bind(back);
    }

    pub(super) fn lock(&mut self, operation: Operation<'a>, service: Service) {
        self.move_to(Reg::Rax, operation.inputs[0], operation.node.args[0]);
        self.asm.call(THREAD.at(if service == Service::Lock { Stub::Lock } else { Stub::Unlock }.offset()));
        let back = self.slow_path_if(Condition::NotEqual, operation, service);
        self.asm.bind(back);
    }
}
