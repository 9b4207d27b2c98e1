//! The rules for field instructions and calls, with those for protected members (JVMS 4.10.1.8) and constructors.

use phin_classfile::bytecode::{FieldOp, InvokeKind};
use phin_classfile::descriptor::external_name;
use phin_classfile::{CpIndex, MemberKind};

use super::Checker;
use super::frame::Category;
use super::report::{Place, Reason};
use crate::context::{Member, Name};
use crate::error::Verdict;
use crate::types::{Base, Type};

impl Checker<'_> {
    pub(super) fn access_field(&mut self, op: FieldOp, index: CpIndex) -> Verdict {
        let field = self.member_at(index, |kind| kind == Some(MemberKind::Field))?;
        if !op.is_static() && field.class.is_array() {
            let class = external_name(self.cx.name());
            let headline = format!("Expecting reference to class in class {class} at constant pool index {index}");
            return Err(self.refuse(&headline, Reason::Invalid((field.class, Place::Constant(index)))));
        }
        match op {
            FieldOp::GetStatic => self.push_declared(field.value),
            FieldOp::PutStatic => self.pop_declared(field.value).map(drop),
            FieldOp::GetField => {
                let receiver = self.pop_declared(field.class)?;
                self.check_protected(index, receiver)?;
                self.push_declared(field.value)
            }
            FieldOp::PutField => {
                self.pop_declared(field.value)?;
                let mut receiver = self.pop_any()?;
                // A constructor may set its own class's fields before it calls `super(...)`.
                if receiver == Type::UNINITIALISED_THIS && self.cx.is_own_field(index) {
                    receiver = self.cx.this;
                }
                if !self.is_assignable(receiver, field.class)? {
                    let reason = Reason::Mismatch(self.popped(), (field.class, Place::Constant(index)));
                    return Err(self.refuse_operand(reason));
                }
                self.check_protected(index, receiver)
            }
        }
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: CpIndex) -> Verdict {
        let has_interface_bodies = self.cx.file.version().major >= 52;
        let method = self.member_at(index, |constant| match (constant, kind) {
            (Some(MemberKind::InterfaceMethod), InvokeKind::Special | InvokeKind::Static) => has_interface_bodies,
            (_, InvokeKind::Interface) => constant == Some(MemberKind::InterfaceMethod),
            _ => constant == Some(MemberKind::Method),
        })?;
        if kind == InvokeKind::Interface {
            if u32::from(self.code.bytes[self.bci + 3]) != method.parameter_slots + 1 {
                return Err(self.refuse("Inconsistent args count operand in invokeinterface", Reason::Bytecode));
            }
            if self.code.bytes[self.bci + 4] != 0 {
                return Err(self.refuse("Fourth operand byte of invokeinterface must be zero", Reason::Bytecode));
            }
        }
        if kind == InvokeKind::Special && method.name == Name::Constructor {
            return self.construct(index, &method);
        }
        self.check_name(&method)?;
        if kind == InvokeKind::Special {
            self.check_special_target(&method)?;
        }
        self.pop_arguments(&method)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special => _ = self.pop_declared(self.cx.this)?,
            InvokeKind::Interface => _ = self.pop_declared(method.class)?,
            InvokeKind::Virtual => {
                let receiver = self.pop_declared(method.class)?;
                if method.name == Name::Clone && method.class == Type::OBJECT && receiver.is_array() {
                    // An array's `clone` is public. HotSpot asks about `Object` first, all the same.
                    self.cx.is_foreign_protected(index)?;
                } else {
                    self.check_protected(index, receiver)?;
                }
            }
        }
        self.push_result(&method)
    }

    pub(super) fn invoke_dynamic(&mut self, index: CpIndex) -> Verdict {
        let site = self.member_at(index, |kind| kind.is_none())?;
        if self.code.bytes[self.bci + 3..self.bci + 5] != [0, 0] {
            return Err(self.refuse("Third and fourth operand bytes of invokedynamic must be zero", Reason::Bytecode));
        }
        self.check_name(&site)?;
        self.pop_arguments(&site)?;
        self.push_result(&site)
    }

    #[inline]
    fn member_at(&mut self, index: CpIndex, accepts: impl Fn(Option<MemberKind>) -> bool) -> Verdict<Member> {
        self.cx.member_at(index).filter(|member| accepts(member.kind)).ok_or_else(|| self.refuse_constant(index))
    }

    fn check_name(&self, method: &Member) -> Verdict {
        if matches!(method.name, Name::Constructor | Name::Internal) {
            return Err(self.refuse("Illegal call to internal method", Reason::Bytecode));
        }
        Ok(())
    }

    #[inline]
    fn pop_arguments(&mut self, method: &Member) -> Verdict {
        method.parameters().rev().try_for_each(|index| self.pop_declared(self.cx.parameter(index)).map(drop))
    }

    #[inline]
    fn push_result(&mut self, method: &Member) -> Verdict {
        if method.value == Type::TOP { Ok(()) } else { self.push_declared(method.value) }
    }

    /// JVMS 4.9.2: `invokespecial` names this class, a superclass or a direct superinterface.
    fn check_special_target(&mut self, method: &Member) -> Verdict {
        let (class, file) = (method.class, self.cx.file);
        if class == self.cx.this || class == self.cx.superclass {
            return Ok(());
        }
        self.cx.spend(file.interface_indexes().len())?;
        if file.interface_indexes().any(|index| self.cx.class_at(index) == Some(class)) {
            return Ok(());
        }
        let problem = if !self.is_assignable(self.cx.this, class)? {
            "current class isn't assignable to reference class"
        } else if method.kind == Some(MemberKind::InterfaceMethod) {
            "interface method reference is in an indirect superinterface"
        } else {
            return Ok(());
        };
        Err(self.refuse(&format!("Bad invokespecial instruction: {problem}."), Reason::Bytecode))
    }

    /// `receiver` has just been popped.
    #[inline]
    fn check_protected(&mut self, index: CpIndex, receiver: Type) -> Verdict {
        if receiver == self.cx.this || self.may_use_member(index, receiver)? {
            return Ok(());
        }
        let reason = Reason::Mismatch(self.popped(), (self.cx.this, Place::Implicit));
        Err(self.refuse(&format!("Bad access to protected data in {}", self.mnemonic()), reason))
    }

    #[inline]
    fn may_use_member(&mut self, index: CpIndex, receiver: Type) -> Verdict<bool> {
        Ok(!self.cx.is_foreign_protected(index)? || self.is_current_class(receiver)?)
    }

    fn construct(&mut self, index: CpIndex, constructor: &Member) -> Verdict {
        self.pop_arguments(constructor)?;
        let object = self.pop_category(Category::Reference)?;
        let (this, named) = (self.cx.this, constructor.class);
        let class = match object.base {
            Base::UninitialisedThis if named == this || named == self.cx.superclass => this,
            Base::UninitialisedThis => {
                let reason = Reason::Mismatch((named, Place::Implicit), (this, Place::Implicit));
                return Err(self.refuse("Bad <init> method call", reason));
            }
            Base::Uninitialised => self.check_new_object(index, constructor, object.id as usize)?,
            _ => return Err(self.refuse("Bad operand type when invoking <init>", Reason::Invalid(self.popped()))),
        };
        // A handler must suit the frame both before and after, since nobody knows how far the constructor got.
        let constructing_this = object == Type::UNINITIALISED_THIS;
        self.check_handlers(constructing_this)?;
        self.cx.spend(self.frame.locals.len() + self.frame.depth)?;
        self.frame.initialise(object, class);
        if constructor.value != Type::TOP {
            return Err(self.refuse("Return type must be void in <init> method", Reason::Bytecode));
        }
        self.check_handlers(constructing_this)
    }

    /// Returns the class that the `new` instruction at `bci` creates.
    fn check_new_object(&mut self, index: CpIndex, constructor: &Member, bci: usize) -> Verdict<Type> {
        let class_index = CpIndex(u16::from_be_bytes([self.code.bytes[bci + 1], self.code.bytes[bci + 2]]));
        let class = self.class_at(class_index)?;
        let created = (class, Place::Constant(class_index));
        if class != constructor.class {
            let reason = Reason::Mismatch(created, (constructor.class, Place::Constant(index)));
            return Err(self.refuse("Call to wrong <init> method", reason));
        }
        if !self.may_use_member(index, class)? {
            let reason = Reason::Mismatch(created, (self.cx.this, Place::Implicit));
            return Err(self.refuse("Bad access to protected <init> method", reason));
        }
        Ok(class)
    }
}
