//! Fields, arrays, allocation and type checks.

use phin_abi::{Stub, class, object, space};
use phin_asm::Condition::*;
use phin_asm::Reg::{Rax, Rcx, Rdx};
use phin_asm::Size::{self, S8, S16, S32, S64};
use phin_asm::{Alu, Mem, Reg, Shift};
use phin_classfile::CpIndex;
use phin_classfile::bytecode::{FieldOp, Kind};

use super::Emitter;
use crate::{Reason, slot_word};

const REFERENCE_SHIFT: u8 = object::REFERENCE_SHIFT as u8;

pub(super) fn field(reference: Reg, offset: i32) -> Mem {
    reference.scaled(REFERENCE_SHIFT, offset)
}

fn stored_size(kind: Kind) -> Size {
    match kind {
        Kind::Boolean | Kind::Byte => S8,
        Kind::Char | Kind::Short => S16,
        Kind::Long | Kind::Double => S64,
        _ => S32,
    }
}

impl Emitter<'_> {
    fn load(&mut self, kind: Kind, value: usize, from: Mem) {
        self.produce(value, |e, to| match kind {
            Kind::Byte | Kind::Short => e.a.movsx(stored_size(kind), to, from),
            _ => e.a.movzx(stored_size(kind), to, from),
        });
    }

    fn store(&mut self, kind: Kind, to: Mem, from: Reg) {
        self.a.store(stored_size(kind), to, from);
        if kind == Kind::Reference {
            self.a.lea(S64, Rax, to);
            self.a.shift_imm(Shift::Shr, S64, Rax, object::CARD_SHIFT as u8);
            self.a.store_imm(S8, Rax.at(space::CARDS.start as i32), object::CARD_DIRTY.into());
        }
    }

    pub(super) fn field(&mut self, op: FieldOp, index: CpIndex) {
        let Some(member) = self.class.member_ref(index) else { return };
        let kind = Kind::of(member.descriptor);
        let slot = self.resolve(Some(index), 1 + usize::from(op.is_static()) + usize::from(op.is_put()));
        let word = |word: usize| slot.offset(4 * word as i32);
        let result = self.depth - usize::from(!op.is_static()) - usize::from(op.is_put());
        let holder = if op.is_static() {
            self.a.mov(S32, Rcx, Rax.at(class::MIRROR));
            self.a.mov(S32, Rax, word(slot_word::STATIC_OFFSET));
            Rcx
        } else {
            self.read(result, Rcx)
        };
        let address = Rax.at(0).indexed(holder, REFERENCE_SHIFT);
        let value = op.is_put().then(|| self.read(self.depth - 1, Rdx));
        if let (Some(value), Kind::Boolean) = (value, kind) {
            self.narrow(kind, value);
        }
        if !op.is_static() {
            self.null_check_next();
        }
        let Some(value) = value else { return self.load(kind, result, address) };
        self.store(kind, address, value);

        let own =
            (member.class == self.class.this_class()).then(|| self.class.find_field(member.name, member.descriptor));
        match own.flatten().map(|own| self.class.field(own).flags().is_volatile()) {
            Some(false) => {}
            Some(true) => self.a.fence(),
            None => {
                self.a.alu_imm(Alu::Cmp, S8, word(slot_word::volatile(op.is_static())), 0);
                let plain = self.a.skip_if(Equal);
                self.a.fence();
                self.a.land(plain);
            }
        }
    }

    fn check_bounds(&mut self, array: usize) {
        let (reference, index) = (self.read(array, Rax), self.read(array + 1, Rcx));
        self.null_check_next();
        self.a.alu(Alu::Cmp, S32, index, field(reference, object::ARRAY_LENGTH));
        self.call_vm_unless(Below, Reason::Fail);
    }

    /// Uses `rax` and `rcx`.
    fn element(&mut self, kind: Kind, array: usize) -> Mem {
        let (reference, index) = (self.read(array, Rax), self.read(array + 1, Rcx));
        self.a.lea(S64, Rax, field(reference, object::ARRAY_DATA));
        Rax.at(0).indexed(index, stored_size(kind).shift())
    }

    pub(super) fn array_load(&mut self, kind: Kind) {
        let array = self.depth - 2;
        self.check_bounds(array);
        let element = self.element(kind, array);
        self.load(kind, array, element);
    }

    pub(super) fn array_store(&mut self, kind: Kind) {
        let (array, top) = (self.depth - 3, self.depth - 1);
        self.check_bounds(array);
        if kind == Kind::Reference {
            self.count_type(top);
            self.copy_to(Rax, top);
            self.copy_to(Rcx, array);
            self.call_stub(Stub::CanStore);
            self.call_vm_unless(Equal, Reason::Fail);
        }
        let value = self.read(top, Rdx);
        if kind == Kind::Byte {
            let reference = self.read(array, Rax);
            self.a.mov(S32, Rax, field(reference, object::CLASS));
            self.a.test_imm(S8, Rax.at(class::FLAGS), class::FLAG_BOOLEAN_ARRAY as i32);
            let bytes = self.a.skip_if(Equal);
            self.narrow(Kind::Boolean, value);
            self.a.land(bytes);
        }
        let element = self.element(kind, array);
        self.store(kind, element, value);
    }

    pub(super) fn array_length(&mut self) {
        let array = self.read(self.depth - 1, Rax);
        self.null_check_next();
        self.load(Kind::Int, self.depth - 1, field(array, object::ARRAY_LENGTH));
    }

    fn allocate(&mut self, stub: Stub, result: usize) {
        self.call_stub(stub);
        self.site(Reason::Perform, self.bci, self.depth);
        self.write(result, Rax);
    }

    pub(super) fn new_instance(&mut self, class: CpIndex) {
        self.resolve(Some(class), 1);
        self.allocate(Stub::New, self.depth);
    }

    /// The slot holds the array's class, not its component's.
    pub(super) fn new_array(&mut self, key: CpIndex) {
        self.resolve(Some(key), 1);
        self.copy_to(Rcx, self.depth - 1);
        self.allocate(Stub::NewArray, self.depth - 1);
    }

    pub(super) fn new_multi_array(&mut self, class: CpIndex, dimensions: usize) {
        self.resolve(Some(class), 1);
        self.allocate(Stub::Slow, self.depth - dimensions);
    }

    /// Runs `then` with ZF set if the top value is an instance. Null skips all of it, and so resolves nothing.
    fn test_instance(&mut self, class: CpIndex, then: impl FnOnce(&mut Self)) {
        let top = self.depth - 1;
        self.count_type(top);
        let value = self.read(top, Rax);
        self.a.test(S32, value, value);
        let null = self.a.skip_if(Equal);
        self.resolve(Some(class), 1);
        self.a.mov(S32, Rcx, Rax);
        let value = self.read(top, Rax);
        self.a.mov(S32, Rax, field(value, object::CLASS));
        self.call_stub(Stub::IsSubtype);
        then(self);
        self.a.land(null);
    }

    pub(super) fn check_cast(&mut self, class: CpIndex) {
        self.test_instance(class, |e| e.call_vm_unless(Equal, Reason::Fail));
    }

    pub(super) fn instance_of(&mut self, class: CpIndex) {
        self.test_instance(class, |e| {
            e.a.set(Equal, Rax);
            e.produce(e.depth - 1, |e, to| e.a.movzx(S8, to, Rax));
        });
    }
}
