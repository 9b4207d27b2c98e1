//! The rule for each instruction (JVMS 4.10.1.9). Those that name a field or method are in `members`.

use phin_classfile::CpIndex;
use phin_classfile::bytecode::{Instruction, Kind, Operands, Switch, ValueType, mnemonic};

use super::Checker;
use super::frame::Category;
use super::report::{Place, Reason};
use crate::error::{Stop, Verdict};
use crate::scan::{has_rising_keys, has_zero_padding};
use crate::types::{MAX_DIMENSIONS, Type};

impl Checker<'_> {
    #[inline(always)]
    pub(super) fn check(&mut self, instruction: Instruction<'_>) -> Verdict {
        use Instruction as I;
        match instruction {
            I::Nop => Ok(()),
            I::Null => self.push(Type::NULL),
            I::Int(_) => self.push(Type::INT),
            I::Long(_) => self.push(Type::LONG),
            I::Float(_) => self.push(Type::FLOAT),
            I::Double(_) => self.push(Type::DOUBLE),
            I::Ldc(index) => self.load_constant(index, false),
            I::Ldc2(index) => self.load_constant(index, true),
            I::Load(value, index) => self.push(self.load(index.into(), Type::of_value(value))?),
            I::Store(value, index) => {
                let value = self.pop_value(value)?;
                self.store(index.into(), value)
            }
            I::Increment(index, _) => self.load(index.into(), Type::INT).map(drop),
            I::ArrayLoad(kind) => {
                let element = self.pop_element(kind)?;
                self.push(element)
            }
            I::ArrayStore(kind) => {
                self.pop(Type::of_kind(kind).widened())?;
                self.pop_element(kind).map(drop)
            }
            I::Pop => self.pop_category(Category::OneSlot).map(drop),
            I::Pop2 => self.pop_slots(2).map(drop),
            I::Dup => {
                let top = self.pop_category(Category::OneSlot)?;
                self.push_slot(top)?;
                self.push_slot(top)
            }
            I::DupX1 => self.duplicate(1, 1),
            I::DupX2 => self.duplicate(1, 2),
            I::Dup2 => self.duplicate(2, 0),
            I::Dup2X1 => self.duplicate(2, 1),
            I::Dup2X2 => self.duplicate(2, 2),
            I::Swap => {
                let (top, below) = (self.pop_category(Category::OneSlot)?, self.pop_category(Category::OneSlot)?);
                self.push_slot(top)?;
                self.push_slot(below)
            }
            I::Binary(op, value) => {
                let value = Type::of_value(value);
                self.pop(if op.is_shift() { Type::INT } else { value })?;
                self.replace(value, value)
            }
            I::Negate(value) => self.replace(Type::of_value(value), Type::of_value(value)),
            I::Convert(from, to) => self.replace(Type::of_value(from), Type::of_kind(to).widened()),
            I::Compare(value, _) => {
                self.pop(Type::of_value(value))?;
                self.replace(Type::of_value(value), Type::INT)
            }
            I::If { operands, target, .. } => {
                let is_int = matches!(operands, Operands::Zero | Operands::Int);
                let value = if is_int { ValueType::Int } else { ValueType::Reference };
                if matches!(operands, Operands::Int | Operands::Reference) {
                    self.pop_value(value)?;
                }
                self.pop_value(value)?;
                self.check_branch(target)
            }
            I::Goto(target) => self.check_branch(target),
            I::Jsr(_) | I::Ret(_) => Err(self.refuse_opcode()),
            I::Switch(switch) => self.switch(switch),
            I::Return(Some(value)) => self.return_value(value),
            I::Return(None) => self.return_void(),
            I::Field(op, index) => self.access_field(op, index),
            I::Invoke(kind, index) => self.invoke(kind, index),
            I::InvokeDynamic(index) => self.invoke_dynamic(index),
            I::New(index) => {
                let class = self.class_at(index)?;
                if !class.is_class() {
                    return Err(
                        self.refuse("Illegal new instruction", Reason::Invalid((class, Place::Constant(index))))
                    );
                }
                self.push(Type::uninitialised(self.bci))
            }
            I::NewArray(kind) => self.replace(Type::INT, Type::of_kind(kind).array()),
            I::NewReferenceArray(index) => self.new_reference_array(index),
            I::MultiNewArray(index, dimensions) => self.new_arrays(index, dimensions.into()),
            I::ArrayLength => {
                let array = self.pop_category(Category::Reference)?;
                if !array.is_array() && array != Type::NULL {
                    return Err(self.refuse_operand(Reason::Invalid(self.popped())));
                }
                self.push(Type::INT)
            }
            I::Throw => self.pop(Type::THROWABLE).map(drop),
            I::CheckCast(index) => {
                let class = self.class_at(index)?;
                self.replace(Type::OBJECT, class)
            }
            I::InstanceOf(index) => {
                self.class_at(index)?;
                self.replace(Type::OBJECT, Type::INT)
            }
            I::MonitorEnter | I::MonitorExit => self.pop_category(Category::Reference).map(drop),
        }
    }

    pub(super) fn class_at(&mut self, index: CpIndex) -> Verdict<Type> {
        self.cx.class_at(index).ok_or_else(|| self.refuse_constant(index))
    }

    #[cold]
    pub(super) fn refuse_operand(&self, reason: Reason) -> Box<Stop> {
        self.refuse(&format!("Bad type on operand stack in {}", self.mnemonic()), reason)
    }

    pub(super) fn mnemonic(&self) -> &'static str {
        mnemonic(self.code.bytes[self.bci]).unwrap_or_default()
    }

    #[inline]
    fn replace(&mut self, operand: Type, result: Type) -> Verdict {
        self.pop(operand)?;
        self.push(result)
    }

    #[inline]
    fn pop_value(&mut self, value: ValueType) -> Verdict<Type> {
        match value {
            ValueType::Reference => self.pop_category(Category::Reference),
            _ => self.pop(Type::of_value(value)),
        }
    }

    fn load_constant(&mut self, index: CpIndex, is_wide: bool) -> Verdict {
        match self.cx.loadable_at(index) {
            Some(constant) if constant.is_wide() == is_wide => self.push(constant),
            _ => Err(self.refuse_constant(index)),
        }
    }

    /// Pops an index and an array, and returns the element's type.
    fn pop_element(&mut self, kind: Kind) -> Verdict<Type> {
        self.pop(Type::INT)?;
        self.pop_category(Category::Reference)?.element(kind).ok_or_else(|| {
            self.refuse_operand(match kind {
                Kind::Reference => Reason::OutsideCategory(self.popped(), Category::Reference),
                Kind::Byte => Reason::Invalid(self.popped()),
                _ => Reason::Mismatch(self.popped(), (Type::of_kind(kind).array(), Place::Implicit)),
            })
        })
    }

    /// Pops up to two slots without splitting a value. They are returned bottom first, padded at the end.
    fn pop_slots(&mut self, count: usize) -> Verdict<[Type; 2]> {
        match count {
            0 => Ok([Type::TOP; 2]),
            1 => Ok([self.pop_category(Category::OneSlot)?, Type::TOP]),
            _ => match self.pop_any()? {
                top if top.is_high_half() => Ok([self.pop_category(Category::TwoSlots)?, top]),
                top if Category::OneSlot.contains(top) => Ok([self.pop_category(Category::OneSlot)?, top]),
                _ => Err(self.refuse_operand(Reason::Invalid(self.popped()))),
            },
        }
    }

    /// Inserts a copy of the top `copied` slots below the `skipped` slots under them.
    fn duplicate(&mut self, copied: usize, skipped: usize) -> Verdict {
        let (top, below) = (self.pop_slots(copied)?, self.pop_slots(skipped)?);
        let mut slots = top[..copied].iter().chain(&below[..skipped]).chain(&top[..copied]);
        slots.try_for_each(|&slot| self.push_slot(slot))
    }

    fn switch(&mut self, switch: Switch<'_>) -> Verdict {
        if self.cx.file.version().major < 51 && !has_zero_padding(self.code.bytes, self.bci) {
            return Err(self.refuse("Nonzero padding byte in lookupswitch or tableswitch", Reason::Bytecode));
        }
        self.pop(Type::INT)?;
        if !has_rising_keys(switch) {
            return Err(self.refuse("Bad lookupswitch instruction", Reason::Bytecode));
        }
        self.check_branch(switch.default_target())?;
        switch.cases().try_for_each(|(_, target)| self.check_branch(target))
    }

    fn return_value(&mut self, value: ValueType) -> Verdict {
        let value = match value {
            ValueType::Reference => self.pop_value(value)?,
            _ => self.pop_declared(Type::of_value(value))?,
        };
        let headline = if self.result == Type::TOP {
            "Method does not expect a return value"
        } else if self.is_assignable(value, self.result.widened())? {
            return Ok(());
        } else {
            "Bad return type"
        };
        Err(self.refuse(headline, Reason::Mismatch(self.popped(), (self.result, Place::Signature))))
    }

    fn return_void(&self) -> Verdict {
        if self.result != Type::TOP {
            return Err(self.refuse("Method expects a return value", Reason::Bytecode));
        }
        if self.frame.this_uninitialised && self.method.name() == b"<init>" {
            return Err(self.refuse("Constructor must call super() or this() before return", Reason::Bytecode));
        }
        Ok(())
    }

    fn new_reference_array(&mut self, index: CpIndex) -> Verdict {
        let component = self.class_at(index)?;
        self.pop(Type::INT)?;
        if component.dimensions >= MAX_DIMENSIONS {
            let headline = "Illegal anewarray instruction, array has more than 255 dimensions";
            return Err(self.refuse(headline, Reason::Bytecode));
        }
        self.push(component.array())
    }

    fn new_arrays(&mut self, index: CpIndex, dimensions: u16) -> Verdict {
        let array = self.class_at(index)?;
        if !array.is_array() {
            let headline = "Illegal constant pool index in multianewarray instruction";
            return Err(self.refuse(headline, Reason::Invalid((array, Place::Constant(index)))));
        }
        if !(1..=array.dimensions).contains(&dimensions) {
            let headline = format!("Illegal dimension in multianewarray instruction: {dimensions}");
            return Err(self.refuse(&headline, Reason::Bytecode));
        }
        (0..dimensions).try_for_each(|_| self.pop(Type::INT).map(drop))?;
        self.push(array)
    }
}
