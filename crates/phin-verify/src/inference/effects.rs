//! What each instruction needs of its state, and what it leaves.
//!
//! An instruction first pops all its operands, looking only at their kinds, and then checks their classes in order.

use phin_classfile::CpIndex;
use phin_classfile::bytecode::{FieldOp, Instruction, InvokeKind, Kind, Operands, ValueType};

use super::Inferrer;
use super::state::State;
use crate::context::{Member, Name};
use crate::error::{Stop, Verdict};
use crate::types::{Base, Type};

const PROTECTED: &str = "Bad access to protected data";
const NOT_AN_OBJECT: &str = "Expecting to find object/array on stack";

impl Inferrer<'_> {
    #[inline]
    pub(super) fn apply(&mut self, instruction: Instruction<'_>, bci: usize, state: &mut State) -> Verdict {
        use Instruction as I;
        let result = match instruction {
            I::Nop | I::Goto(_) => return Ok(()),
            I::Null => Type::NULL,
            I::Int(_) => Type::INT,
            I::Long(_) => Type::LONG,
            I::Float(_) => Type::FLOAT,
            I::Double(_) => Type::DOUBLE,
            I::Ldc(index) => self.constant_at(index, false)?,
            I::Ldc2(index) => self.constant_at(index, true)?,
            I::Load(value, index) => self.read(state, index.into(), Type::of_value(value))?,
            I::Store(value, index) => return self.store(state, value, index.into()),
            I::Increment(index, _) => return self.read(state, index.into(), Type::INT).map(drop),
            I::Ret(index) => return self.read(state, index.into(), Type::return_address(0)).map(drop),
            I::Jsr(target) => {
                self.enter_subroutine(state, target)?;
                Type::return_address(target)
            }
            I::ArrayLoad(kind) => self.pop_element(state, kind)?,
            I::ArrayStore(kind) => {
                self.pop(state, Type::of_kind(kind).widened())?;
                return self.pop_element(state, kind).map(drop);
            }
            I::Pop => return self.pop_slots(state, 1).map(drop),
            I::Pop2 => return self.pop_slots(state, 2).map(drop),
            I::Dup => return self.duplicate(state, 1, 0),
            I::DupX1 => return self.duplicate(state, 1, 1),
            I::DupX2 => return self.duplicate(state, 1, 2),
            I::Dup2 => return self.duplicate(state, 2, 0),
            I::Dup2X1 => return self.duplicate(state, 2, 1),
            I::Dup2X2 => return self.duplicate(state, 2, 2),
            I::Swap => {
                let (top, below) = (self.pop_slots(state, 1)?, self.pop_slots(state, 1)?);
                return top.into_iter().chain(below).flatten().try_for_each(|value| self.push(state, value));
            }
            I::Binary(op, value) => {
                self.pop(state, if op.is_shift() { Type::INT } else { Type::of_value(value) })?;
                self.pop(state, Type::of_value(value))?
            }
            I::Negate(value) => self.pop(state, Type::of_value(value))?,
            I::Convert(from, to) => self.pop(state, Type::of_value(from)).and(Ok(Type::of_kind(to).widened()))?,
            I::Compare(value, _) => {
                self.pop(state, Type::of_value(value))?;
                self.pop(state, Type::of_value(value)).and(Ok(Type::INT))?
            }
            I::If { operands, .. } => return self.pop_compared(state, operands),
            I::Switch(_) => return self.pop(state, Type::INT).map(drop),
            I::Return(value) => return self.leave(state, value),
            I::Field(op, index) => return self.access_field(state, op, index),
            I::Invoke(kind, index) => return self.invoke(state, kind, index),
            I::InvokeDynamic(_) => unreachable!("the static constraints refuse invokedynamic"),
            I::New(_) => {
                let object = Type::uninitialised(bci);
                let is_stacked = self.arena.values(state.stack).any(|value| value == object);
                self.require(!is_stacked, "Uninitialized object on stack at creating point")?;
                self.replace_object(state, object, Type::TOP)?;
                object
            }
            I::NewArray(kind) => self.pop(state, Type::INT).and(Ok(Type::of_kind(kind).array()))?,
            I::NewReferenceArray(index) => {
                self.pop(state, Type::INT)?;
                self.class_at(index)?.array()
            }
            I::MultiNewArray(index, dimensions) => {
                (0..dimensions).try_for_each(|_| self.pop(state, Type::INT).map(drop))?;
                self.class_at(index)?
            }
            I::ArrayLength => {
                let array = self.pop_any(state)?;
                self.require(array.is_array() || array == Type::NULL, "Expecting to find array on stack")?;
                Type::INT
            }
            I::Throw => {
                let thrown = self.pop_any(state)?;
                self.require(thrown.is_class() || thrown == Type::NULL, "Expecting to find object on stack")?;
                return self.require_assignable(thrown, Type::THROWABLE, "Can only throw Throwable objects");
            }
            I::CheckCast(index) => {
                self.pop(state, Type::OBJECT)?;
                self.class_at(index)?
            }
            I::InstanceOf(_) => self.pop(state, Type::OBJECT).and(Ok(Type::INT))?,
            I::MonitorEnter | I::MonitorExit => return self.pop(state, Type::OBJECT).map(drop),
        };
        self.push(state, result)
    }

    #[inline]
    fn push(&mut self, state: &mut State, value: Type) -> Verdict {
        state.stack = self.arena.push(state.stack, value);
        self.require(state.stack.depth <= self.code.max_stack.into(), "Stack size too large")
    }

    #[inline]
    fn pop_any(&self, state: &mut State) -> Verdict<Type> {
        let popped = self.arena.pop(state.stack);
        let (value, below) = popped.ok_or_else(|| self.refuse("Unable to pop operand off an empty stack"))?;
        state.stack = below;
        Ok(value)
    }

    /// Pops a value of the primitive type `wanted`, or any initialised reference if `wanted` is a reference.
    #[inline]
    fn pop(&self, state: &mut State, wanted: Type) -> Verdict<Type> {
        let found = self.pop_any(state)?;
        if found == wanted || found.is_reference() && wanted.is_reference() {
            return Ok(found);
        }
        Err(self.refuse(match wanted {
            Type::INT => "Expecting to find integer on stack",
            Type::FLOAT => "Expecting to find float on stack",
            Type::LONG => "Expecting to find long on stack",
            Type::DOUBLE => "Expecting to find double on stack",
            _ => NOT_AN_OBJECT,
        }))
    }

    fn pop_compared(&self, state: &mut State, operands: Operands) -> Verdict {
        match operands {
            Operands::Zero => self.pop(state, Type::INT).map(drop),
            Operands::Int => self.pop(state, Type::INT).and_then(|_| self.pop(state, Type::INT)).map(drop),
            Operands::Reference => self.pop(state, Type::OBJECT).and_then(|_| self.pop(state, Type::OBJECT)).map(drop),
            Operands::Null => {
                let found = self.pop_any(state)?;
                self.require(found.is_reference() || found.is_uninitialised(), NOT_AN_OBJECT)
            }
        }
    }

    /// Pops an index and an array, and returns the element's type.
    fn pop_element(&self, state: &mut State, kind: Kind) -> Verdict<Type> {
        self.pop(state, Type::INT)?;
        self.pop_any(state)?.element(kind).ok_or_else(|| {
            self.refuse(&match kind {
                Kind::Reference => "Expecting to find array of objects or arrays on stack".to_owned(),
                Kind::Byte => "Expecting to find array of bytes or Booleans on stack".to_owned(),
                _ => format!("Expecting to find array of {}s on stack", kind.name()),
            })
        })
    }

    /// Pops the values that fill up to two slots. They are returned bottom first.
    fn pop_slots(&self, state: &mut State, mut slots: usize) -> Verdict<[Option<Type>; 2]> {
        let mut values = [None; 2];
        while slots > 0 {
            let value = self.pop_any(state)?;
            self.require(value.size() <= slots, "Attempt to split long or double on the stack")?;
            slots -= value.size();
            values[slots] = Some(value);
        }
        Ok(values)
    }

    /// Inserts a copy of the top `copied` slots below the `skipped` slots under them.
    fn duplicate(&mut self, state: &mut State, copied: usize, skipped: usize) -> Verdict {
        let (top, below) = (self.pop_slots(state, copied)?, self.pop_slots(state, skipped)?);
        [top, below, top].into_iter().flatten().flatten().try_for_each(|value| self.push(state, value))
    }

    /// Reads a local of the primitive type `wanted`, any reference for `Object`, or any return address for one.
    #[inline]
    fn read(&mut self, state: &mut State, index: usize, wanted: Type) -> Verdict<Type> {
        let found = self.arena.local(state.locals, index);
        let fits = match wanted.base {
            Base::Object => found.is_reference() || found.is_uninitialised(),
            Base::ReturnAddress => found.base == Base::ReturnAddress,
            _ => {
                found == wanted
                    && wanted.high_half().is_none_or(|high| self.arena.local(state.locals, index + 1) == high)
            }
        };
        if !fits {
            return Err(self.refuse_read(state, index, wanted));
        }
        (index..index + found.size()).try_for_each(|local| self.touch(state, local))?;
        Ok(found)
    }

    #[cold]
    fn refuse_read(&self, state: &State, index: usize, wanted: Type) -> Box<Stop> {
        let which = if wanted.is_wide() { format!("pair {index}/{}", index + 1) } else { index.to_string() };
        self.refuse(&if index + wanted.size() > state.locals.len() {
            format!("Accessing value from uninitialized register {which}")
        } else if !wanted.is_wide() && self.arena.local(state.locals, index).base == Base::ReturnAddress {
            format!("Cannot load return address from register {which}")
        } else {
            format!("Register {which} contains wrong type")
        })
    }

    fn store(&mut self, state: &mut State, value: ValueType, index: usize) -> Verdict {
        let value = if value == ValueType::Reference {
            let found = self.pop_any(state)?;
            let fits = found.is_reference() || found.is_uninitialised() || found.base == Base::ReturnAddress;
            self.require(fits, NOT_AN_OBJECT).and(Ok(found))?
        } else {
            self.pop(state, Type::of_value(value))?
        };
        state.locals = self.with_local(state.locals, index, value)?;
        (index..index + value.size()).try_for_each(|local| self.touch(state, local))
    }

    /// Replaces every copy of an uninitialised object.
    fn replace_object(&mut self, state: &mut State, object: Type, new: Type) -> Verdict {
        for local in 0..state.locals.len() {
            if self.arena.local(state.locals, local) == object {
                self.touch(state, local)?;
            }
        }
        self.substitute(state, |value| value == object, new)
    }

    fn leave(&mut self, state: &mut State, value: Option<ValueType>) -> Verdict {
        self.require(value.is_some() || state.is_constructed, "Constructor must call super() or this()")?;
        self.require(!state.construction_failed, "Cannot return normally")?;
        let fits = match value {
            None => self.result == Type::TOP,
            Some(value) => {
                let found = self.pop(state, Type::of_value(value))?;
                self.result != Type::TOP && self.is_assignable(found, self.result)?
            }
        };
        self.require(fits, "Wrong return type in function")
    }

    fn access_field(&mut self, state: &mut State, op: FieldOp, index: CpIndex) -> Verdict {
        let field = self.member_at(index)?;
        if op.is_put() {
            self.meet(field.value)?;
        }
        let value = op.is_put().then(|| self.pop_field_operand(state, op, index, field.value)).transpose()?;
        if !op.is_static() {
            let receiver = self.pop_field_operand(state, op, index, Type::OBJECT)?;
            self.require_assignable(receiver, field.class, "Incompatible type for getting or setting field")?;
            if self.cx.is_foreign_protected(index)? {
                self.require_assignable(receiver, self.cx.this, PROTECTED)?;
            }
        }
        match value {
            Some(value) => self.require_assignable(value, field.value, "Bad type in putfield/putstatic"),
            None => self.meet(field.value).and_then(|value| self.push(state, value)),
        }
    }

    /// A constructor may set its own class's fields before it calls `super(...)`. HotSpot then takes the uninitialised
    /// `this` for the value as well as for the receiver.
    fn pop_field_operand(&mut self, state: &mut State, op: FieldOp, index: CpIndex, wanted: Type) -> Verdict<Type> {
        match self.arena.pop(state.stack) {
            Some((Type::UNINITIALISED_THIS, below))
                if op == FieldOp::PutField && wanted.is_reference() && self.cx.is_own_field(index) =>
            {
                state.stack = below;
                Ok(self.cx.this)
            }
            _ => self.pop(state, wanted),
        }
    }

    fn invoke(&mut self, state: &mut State, kind: InvokeKind, index: CpIndex) -> Verdict {
        let method = self.member_at(index)?;
        self.cx.spend(method.parameters().len())?;
        method.parameters().try_for_each(|parameter| self.meet(self.cx.parameter(parameter)).map(drop))?;
        self.scratch.clear();
        for parameter in method.parameters().rev() {
            let argument = self.pop(state, self.cx.parameter(parameter))?;
            self.scratch.push(argument);
        }
        let mut constructed = None;
        if method.name == Name::Constructor {
            let object = self.pop_any(state)?;
            constructed = Some((object, self.check_constructed(object, index, &method)?));
        } else if kind.has_receiver() {
            let receiver = self.pop(state, Type::OBJECT)?;
            self.check_receiver(receiver, kind, index, &method)?;
        }
        for (popped, parameter) in method.parameters().rev().enumerate().rev() {
            let (argument, parameter) = (self.scratch[popped], self.cx.parameter(parameter));
            self.require_assignable(argument, parameter, "Incompatible argument to function")?;
        }
        if let Some((object, class)) = constructed {
            state.is_constructed |= object == Type::UNINITIALISED_THIS;
            self.replace_object(state, object, class)?;
        }
        if self.meet(method.value)? == Type::TOP { Ok(()) } else { self.push(state, method.value) }
    }

    fn check_receiver(&mut self, receiver: Type, kind: InvokeKind, index: CpIndex, method: &Member) -> Verdict {
        let this = self.cx.this;
        self.require_assignable(receiver, method.class, "Incompatible object argument for function call")?;
        if kind == InvokeKind::Special {
            self.require_assignable(receiver, this, "Incompatible object argument for invokespecial")?;
        }
        // An array's `clone` is public.
        let is_array_clone = method.name == Name::Clone && method.class == Type::OBJECT && receiver.is_array();
        if kind != InvokeKind::Interface && !is_array_clone && self.cx.is_foreign_protected(index)? {
            self.require_assignable(receiver, this, PROTECTED)?;
        }
        Ok(())
    }

    /// Returns the class that `object` has once it is constructed.
    fn check_constructed(&mut self, object: Type, index: CpIndex, constructor: &Member) -> Verdict<Type> {
        const WRONG: &str = "Call to wrong initialization method";
        self.require(object.is_uninitialised(), "Expecting to find unitialized object on stack")?;
        let (named, this) = (constructor.class, self.cx.this);
        if object == Type::UNINITIALISED_THIS {
            return self.require(named == this || named == self.cx.superclass, WRONG).and(Ok(this));
        }
        let new = self.number_at(object.id as usize).map(|number| self.steps[number].instruction);
        let is_named = matches!(new, Some(Instruction::New(class)) if self.cx.class_at(class) == Some(named));
        self.require(is_named, WRONG)?;
        let is_protected = self.cx.is_foreign_protected(index)?;
        self.require(!is_protected, PROTECTED).and(Ok(named))
    }
}
