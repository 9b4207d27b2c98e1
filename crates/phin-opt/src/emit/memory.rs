//! Loads, stores, allocation and type checks.

use super::moves::{Spot, precision};
use super::{Emitter, Operation, SCRATCH, size_of};
use crate::ir::{Access, Atomic, Boxing, Kind, LEAST_CACHED, Op, Service, Ty};
use crate::runtime::ClassId;
use phin_abi::{Stub, class, object, space, thread};
use phin_asm::Size::{S8, S16, S32, S64};
use phin_asm::{Alu, Condition, Label, Mem, Reg, Shift, Size, THREAD};

const REFERENCE_SHIFT: u8 = object::REFERENCE_SHIFT as u8;

pub(super) fn field(reference: Reg, offset: i32) -> Mem {
    reference.scaled(REFERENCE_SHIFT, offset)
}

fn width(kind: Kind) -> Size {
    [S8, S16, S32, S64][usize::from(kind.shift())]
}

impl<'a> Emitter<'a> {
    /// May use `rax`. Routes a fault in the next instruction to the node's site, if it has one.
    fn address(&mut self, operation: Operation, access: Access, is_indexed: bool) -> Mem {
        let (base, index) = (operation.general(0), is_indexed.then(|| operation.general(1)));
        if operation.node.site.is_some() {
            let record = self.describe(operation.placed, None, None);
            self.sites.place(self.asm.position() + 1, record);
        }
        match (self.ty(operation.node.args[0]), index) {
            (Ty::Ref, None) => field(base, access.offset),
            (Ty::Ref, Some(index)) if access.shift == 0 => index.at(access.offset).indexed(base, REFERENCE_SHIFT),
            // Adding the index to the reference, before scaling, takes a simpler instruction.
            (Ty::Ref, Some(index)) if access.shift == REFERENCE_SHIFT => {
                self.asm.lea(S64, SCRATCH, base.at(0).indexed(index, 0));
                field(SCRATCH, access.offset)
            }
            (Ty::Ref, Some(index)) => {
                self.asm.lea(S64, SCRATCH, index.at(0).indexed(base, REFERENCE_SHIFT - access.shift));
                SCRATCH.scaled(access.shift, access.offset)
            }
            (_, None) => base.at(access.offset),
            (_, Some(index)) => base.at(access.offset).indexed(index, access.shift),
        }
    }

    pub(super) fn load(&mut self, operation: Operation, access: Access) {
        let (from, size) = (self.address(operation, access, operation.inputs.len() == 2), width(access.kind));
        match (access.kind, Spot::from(operation.result())) {
            (Kind::Byte | Kind::Short, Spot::General(to)) => self.asm.movsx(size, to, from),
            (_, Spot::General(to)) => self.asm.movzx(size, to, from),
            _ => self.asm.float(phin_asm::FloatOp::Load, precision(size), operation.result().as_vector(), from),
        }
    }

    pub(super) fn store(&mut self, operation: Operation, access: Access) {
        let (to, size) = (self.address(operation, access, operation.inputs.len() == 3), width(access.kind));
        match self.spot(operation.inputs[operation.inputs.len() - 1]) {
            Spot::General(from) => self.asm.store(size, to, from),
            Spot::Vector(from) => self.asm.store_float(precision(size), to, from),
            Spot::Constant(value) => self.with_immediate(value, |asm, word| asm.store_imm(size, to, word)),
            Spot::Memory(_) => unreachable!("the constraints ask for a register or an immediate"),
        }
    }

    pub(super) fn mark_card(&mut self, operation: Operation, access: Access) {
        let mut shift = object::CARD_SHIFT as u8;
        if operation.inputs.len() == 1 {
            // In units of references, the sum needs no scaling.
            self.asm.lea(S32, SCRATCH, operation.general(0).at(access.offset >> REFERENCE_SHIFT));
            shift -= REFERENCE_SHIFT;
        } else {
            let address = self.address(operation, access, true);
            self.asm.lea(S64, SCRATCH, address);
        }
        self.asm.shift_imm(Shift::Shr, S64, SCRATCH, shift);
        self.asm.store_imm(S8, SCRATCH.at(space::CARDS.start as i32), object::CARD_DIRTY.into());
    }

    pub(super) fn atomic(&mut self, operation: Operation, atomic: Atomic, kind: Kind) {
        let (size, address) = (width(kind), operation.general(1).at(0).indexed(operation.general(0), REFERENCE_SHIFT));
        self.asm.mov(size, SCRATCH, operation.general(2));
        match atomic {
            Atomic::Exchange => self.asm.xchg(size, SCRATCH, address),
            Atomic::Add => self.asm.lock_xadd(size, address, SCRATCH),
            Atomic::CompareAndSet | Atomic::CompareAndExchange => {
                self.asm.lock_cmpxchg(size, address, operation.general(3))
            }
        }
        if atomic == Atomic::CompareAndSet { self.take_zero_flag(operation) } else { self.take_result(operation) }
    }

    fn take_zero_flag(&mut self, operation: Operation) {
        self.asm.set(Condition::Equal, SCRATCH);
        self.asm.movzx(S8, operation.general_result(), SCRATCH);
    }

    pub(super) fn held_lock(&mut self, operation: Operation, depth: u32) {
        self.asm.mov(S64, SCRATCH, THREAD.at(thread::LOCK_TOP));
        self.asm.mov(S32, operation.general_result(), SCRATCH.at(-8 - 8 * depth as i32));
    }

    pub(super) fn allocate(&mut self, operation: Operation<'a>) {
        let (end, is_array) = (operation.general_result(), operation.node.op == Op::NewArray);
        self.asm.mov(S64, SCRATCH, THREAD.at(thread::TLAB_TOP));
        match (operation.node.op, operation.inputs.get(2).map(|&size| self.operand(size))) {
            (Op::New(_, size), _) => self.asm.lea(S64, end, SCRATCH.at(size as i32)),
            (Op::Box(boxing), _) => self.asm.lea(S64, end, SCRATCH.at(boxing.size.into())),
            (_, Some(Err(size))) => self.with_immediate(size, |asm, size| asm.lea(S64, end, SCRATCH.at(size))),
            _ => self.asm.lea(S64, end, SCRATCH.at(0).indexed(operation.general(2), 0)),
        }
        self.asm.alu(Alu::Cmp, S64, end, THREAD.at(thread::TLAB_END));
        let back =
            self.slow_path_if(Condition::Above, operation, if is_array { Service::NewArray } else { Service::New });
        self.asm.store(S64, THREAD.at(thread::TLAB_TOP), end);
        if let Op::New(class, _) | Op::Box(Boxing { class, .. }) = operation.node.op {
            self.asm.store_imm(S32, SCRATCH.at(object::CLASS), class.0 as i32);
        } else {
            for (&input, offset) in operation.inputs.iter().zip([object::CLASS, object::ARRAY_LENGTH]) {
                self.transfer(S32, Spot::Memory(SCRATCH.at(offset)), self.spot(input));
            }
        }
        self.asm.shift_imm(Shift::Shr, S64, SCRATCH, REFERENCE_SHIFT);
        self.asm.mov(S32, end, SCRATCH);
        self.bind(back);
    }

    pub(super) fn box_value(&mut self, operation: Operation<'a>, boxing: Boxing) {
        let (size, number, result, done) = (
            size_of(self.ty(operation.node.args[0])),
            operation.general(0),
            operation.general_result(),
            self.asm.label(),
        );
        self.asm.lea(size, SCRATCH, number.at(-LEAST_CACHED));
        self.with_immediate(operation.node.args[1], |asm, count| asm.alu_imm(Alu::Cmp, size, SCRATCH, count));
        let is_new = self.asm.skip_if(Condition::AboveEqual);
        self.with_object(boxing.cache, |asm, cache| asm.mov_imm(result, cache.into()));
        self.asm.lea(S64, SCRATCH, SCRATCH.at(0).indexed(result, 1));
        self.asm.mov(S32, result, SCRATCH.scaled(2, object::ARRAY_DATA));
        self.go(None, done);
        self.asm.land(is_new);
        self.allocate(operation);
        self.asm.store(size, field(result, boxing.offset.into()), number);
        self.bind(done);
    }

    pub(super) fn is_subtype(&mut self, operation: Operation) {
        self.move_to(Reg::Rcx, operation.inputs[1], operation.node.args[1]);
        self.move_to(Reg::Rax, operation.inputs[0], operation.node.args[0]);
        self.asm.call(THREAD.at(Stub::IsSubtype.offset()));
        self.take_zero_flag(operation);
    }

    /// Gives the entry at which the search of the class's list stops, if the summary does not rule it out.
    pub(super) fn has_secondary(&mut self, operation: Operation, supertype: ClassId) {
        let (class, entry, supertype) = (operation.general(0), operation.general_result(), supertype.0 as i32);
        self.asm.mov(S64, SCRATCH, Mem::absolute(supertype + class::OWN_BIT));
        self.asm.test(S64, SCRATCH, class.at(class::SECONDARY_BITS));
        self.asm.mov(S32, SCRATCH, class.at(class::SECONDARIES));
        self.asm.mov_imm(entry, 0);
        let absent = self.asm.skip_if(Condition::Equal);
        let search = self.asm.here();
        self.asm.mov(S32, entry, SCRATCH.at(0));
        self.asm.alu_imm(Alu::Cmp, S32, entry, supertype);
        let found = self.asm.skip_if(Condition::Equal);
        self.asm.alu_imm(Alu::Add, S32, SCRATCH, 4);
        self.asm.test(S32, entry, entry);
        self.asm.jump_if(Condition::NotEqual, search);
        [absent, found].into_iter().for_each(|jump| self.asm.land(jump));
    }

    /// Looks in the value's display. For a secondary supertype that reads the instance size, which is no class.
    pub(super) fn store_check(&mut self, operation: Operation<'a>) {
        let (array, value, slow, back) =
            (operation.general(0), operation.general(1), self.asm.label(), self.asm.label());
        self.asm.test(size_of(Ty::Ref), value, value);
        let null = self.asm.skip_if(Condition::Equal);
        self.asm.mov(S32, Reg::Rcx, field(array, object::CLASS));
        self.asm.mov(S32, Reg::Rax, field(value, object::CLASS));
        self.asm.mov(S32, Reg::Rcx, Reg::Rcx.at(class::COMPONENT));
        self.asm.mov(S32, Reg::Rdx, Reg::Rcx.at(class::DISPLAY_OFFSET));
        self.asm.alu(Alu::Cmp, S32, Reg::Rcx, Reg::Rax.at(0).indexed(Reg::Rdx, 0));
        self.go_if(Condition::NotEqual, slow);
        self.asm.land(null);
        self.bind(back);
        self.slow_store_checks.push((slow, back, operation.placed));
    }

    /// The value's class and the array's component are still in `eax` and `ecx`.
    pub(super) fn slow_store_check(&mut self, operation: Operation, back: Label) {
        self.asm.call(THREAD.at(Stub::IsSubtype.offset()));
        self.go_if(Condition::Equal, back);
        let record = self.describe(operation.placed, None, None);
        self.call_stub(self.options.trap_stub, record);
    }
}
