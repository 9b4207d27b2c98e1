//! What each instruction does to the operand stack, counted in values. The compiler and the frame maps share it.

use phin_classfile::bytecode::{FieldOp, Instruction, Kind, Operands, ValueType};
use phin_classfile::{ClassFile, Constant, CpIndex, descriptor};

pub enum Effect {
    /// Pops values, then may push one.
    Replace {
        pops: usize,
        push: Option<ValueType>,
    },
    /// Copies the top `copied` values to below the `under` values beneath them.
    Duplicate {
        copied: usize,
        under: usize,
    },
    Swap,
}

/// The type that `ldc` pushes.
pub fn constant_type(class: &ClassFile, index: CpIndex) -> Option<ValueType> {
    match class.constant(index) {
        Constant::Integer(_) => Some(ValueType::Int),
        Constant::Float(_) => Some(ValueType::Float),
        Constant::Long(_) => Some(ValueType::Long),
        Constant::Double(_) => Some(ValueType::Double),
        Constant::Dynamic(constant) => Kind::of(constant.descriptor).value_type(),
        _ => Some(ValueType::Reference),
    }
}

/// `widths` gives the slots that each stack value takes, from the top down. `None` means malformed code.
#[inline(always)]
pub fn effect(
    class: &ClassFile,
    instruction: &Instruction<'_>,
    mut widths: impl Iterator<Item = usize>,
) -> Option<Effect> {
    use Instruction::*;
    use ValueType::Reference;
    let mut values_in = |mut slots: usize| {
        let mut count = 0;
        while slots > 0 {
            slots = slots.checked_sub(widths.next()?)?;
            count += 1;
        }
        Some(count)
    };
    let mut duplicate =
        |copied, under| Some(Effect::Duplicate { copied: values_in(copied)?, under: values_in(under)? });
    let call = |method: &[u8], receiver: bool| {
        let mut parameters = descriptor::parameters(method);
        (parameters.by_ref().count() + usize::from(receiver), Kind::of(parameters.return_type()).value_type())
    };
    let (pops, push) = match *instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) | Return(None) => (0, None),
        Null | New(_) | Jsr(_) => (0, Some(Reference)),
        Int(_) => (0, Some(ValueType::Int)),
        Long(_) => (0, Some(ValueType::Long)),
        Float(_) => (0, Some(ValueType::Float)),
        Double(_) => (0, Some(ValueType::Double)),
        Ldc(index) | Ldc2(index) => (0, constant_type(class, index)),
        Load(value, _) => (0, Some(value)),
        Store(..) | Switch(_) | Return(Some(_)) | Throw | MonitorEnter | MonitorExit | Pop => (1, None),
        Pop2 => (values_in(2)?, None),
        Dup => return duplicate(1, 0),
        DupX1 => return duplicate(1, 1),
        DupX2 => return duplicate(1, 2),
        Dup2 => return duplicate(2, 0),
        Dup2X1 => return duplicate(2, 1),
        Dup2X2 => return duplicate(2, 2),
        Swap => return (values_in(2)? == 2).then_some(Effect::Swap),
        ArrayLoad(kind) => (2, kind.value_type()),
        ArrayStore(_) => (3, None),
        Binary(_, value) => (2, Some(value)),
        Negate(value) => (1, Some(value)),
        Convert(_, kind) => (1, kind.value_type()),
        Compare(..) => (2, Some(ValueType::Int)),
        If { operands: Operands::Zero | Operands::Null, .. } => (1, None),
        If { .. } => (2, None),
        Field(op, index) => {
            let value = Kind::of(class.member_ref(index)?.descriptor).value_type();
            match op {
                FieldOp::GetStatic => (0, value),
                FieldOp::PutStatic => (1, None),
                FieldOp::GetField => (1, value),
                FieldOp::PutField => (2, None),
            }
        }
        Invoke(kind, index) => call(class.member_ref(index)?.descriptor, kind.has_receiver()),
        InvokeDynamic(index) => call(class.invoke_dynamic(index)?.descriptor, false),
        NewArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, Some(Reference)),
        MultiNewArray(_, dimensions) => (dimensions.into(), Some(Reference)),
        ArrayLength | InstanceOf(_) => (1, Some(ValueType::Int)),
    };
    Some(Effect::Replace { pops, push })
}

impl Effect {
    /// Gives `None` if the stack is too shallow.
    #[inline(always)]
    pub fn apply<T: Copy>(&self, stack: &mut Vec<T>, entry: impl FnOnce(ValueType) -> T) -> Option<()> {
        let depth = stack.len();
        match *self {
            Effect::Replace { pops, push } => {
                stack.truncate(depth.checked_sub(pops)?);
                stack.extend(push.map(entry));
            }
            Effect::Duplicate { copied, under } => {
                stack.extend_from_within(depth - copied..);
                stack[depth - copied - under..].rotate_right(copied);
            }
            Effect::Swap => stack.swap(depth - 1, depth - 2),
        }
        Some(())
    }
}
