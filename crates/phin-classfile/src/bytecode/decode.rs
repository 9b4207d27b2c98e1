//! Turns the bytes at one bci into an [`Instruction`]. It checks only what decoding itself needs.

use std::fmt;

use super::opcode::*;
use super::{BinaryOp, Condition, FieldOp, Instruction, InvokeKind, Kind, Operands, Switch, Unordered, ValueType};
use crate::CpIndex;
use crate::raw::array_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The instruction starts or ends beyond the code.
    Truncated,
    BadOpcode(u8),
    /// `wide` precedes this opcode, which has no wide form.
    BadWide(u8),
    /// A `tableswitch` whose low exceeds its high, or a `lookupswitch` with a negative count.
    BadSwitch,
    /// `newarray` with this type code.
    BadArrayType(u8),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the code ends inside an instruction"),
            Self::BadOpcode(opcode) => write!(f, "undefined opcode {opcode}"),
            Self::BadWide(opcode) => write!(f, "opcode {opcode} has no wide form"),
            Self::BadSwitch => write!(f, "a switch has an impossible number of cases"),
            Self::BadArrayType(code) => write!(f, "undefined array type {code}"),
        }
    }
}

impl std::error::Error for DecodeError {}

// Each table is in the order of its opcodes.
const TYPES: [ValueType; 5] = {
    use ValueType::*;
    [Int, Long, Float, Double, Reference]
};
const ELEMENTS: [Kind; 8] = {
    use Kind::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const CONVERSION_RESULTS: [Kind; 15] = {
    use Kind::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
const OPERATORS: [BinaryOp; 11] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};
const FIELD_OPS: [FieldOp; 4] = [FieldOp::GetStatic, FieldOp::PutStatic, FieldOp::GetField, FieldOp::PutField];
const INVOKE_KINDS: [InvokeKind; 3] = [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static];
/// From type code 4 on (JVMS table 6.5.newarray-A).
const ARRAY_TYPES: [Kind; 8] = {
    use Kind::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

#[inline]
pub(super) fn operand<const N: usize>(code: &[u8], at: usize) -> Result<[u8; N], DecodeError> {
    array_at(code, at).ok_or(DecodeError::Truncated)
}

/// The instruction at `bci`, and the bci of the next.
#[inline]
pub fn decode(code: &[u8], bci: usize) -> Result<(Instruction<'_>, usize), DecodeError> {
    use Instruction as I;
    let [opcode] = operand(code, bci)?;
    let since = |first: u8| usize::from(opcode - first);
    let byte = |offset: usize| operand(code, bci + offset).map(u8::from_be_bytes);
    let short = || operand(code, bci + 1).map(i16::from_be_bytes);
    let local = || byte(1).map(u16::from);
    let index = || short().map(|index| CpIndex(index as u16));
    let long_index = || byte(4).and(index());
    let near = || short().map(|offset| bci.wrapping_add_signed(offset.into()));
    let far = || operand(code, bci + 1).map(|offset| bci.wrapping_add_signed(i32::from_be_bytes(offset) as isize));
    let branch = |first, operands| near().map(|target| I::If { condition: CONDITIONS[since(first)], operands, target });

    let (instruction, length) = match opcode {
        NOP => (I::Nop, 1),
        ACONST_NULL => (I::Null, 1),
        ICONST_M1..=ICONST_5 => (I::Int(since(ICONST_M1) as i32 - 1), 1),
        LCONST_0..=LCONST_1 => (I::Long(since(LCONST_0) as i64), 1),
        FCONST_0..=FCONST_2 => (I::Float((opcode - FCONST_0).into()), 1),
        DCONST_0..=DCONST_1 => (I::Double((opcode - DCONST_0).into()), 1),
        BIPUSH => (I::Int((byte(1)? as i8).into()), 2),
        SIPUSH => (I::Int(short()?.into()), 3),
        LDC => (I::Ldc(CpIndex(byte(1)?.into())), 2),
        LDC_W => (I::Ldc(index()?), 3),
        LDC2_W => (I::Ldc2(index()?), 3),
        ILOAD..=ALOAD => (I::Load(TYPES[since(ILOAD)], local()?), 2),
        ILOAD_0..=ALOAD_3 => (I::Load(TYPES[since(ILOAD_0) / 4], since(ILOAD_0) as u16 % 4), 1),
        IALOAD..=SALOAD => (I::ArrayLoad(ELEMENTS[since(IALOAD)]), 1),
        ISTORE..=ASTORE => (I::Store(TYPES[since(ISTORE)], local()?), 2),
        ISTORE_0..=ASTORE_3 => (I::Store(TYPES[since(ISTORE_0) / 4], since(ISTORE_0) as u16 % 4), 1),
        IASTORE..=SASTORE => (I::ArrayStore(ELEMENTS[since(IASTORE)]), 1),
        POP => (I::Pop, 1),
        POP2 => (I::Pop2, 1),
        DUP => (I::Dup, 1),
        DUP_X1 => (I::DupX1, 1),
        DUP_X2 => (I::DupX2, 1),
        DUP2 => (I::Dup2, 1),
        DUP2_X1 => (I::Dup2X1, 1),
        DUP2_X2 => (I::Dup2X2, 1),
        SWAP => (I::Swap, 1),
        IADD..=DREM => (I::Binary(OPERATORS[since(IADD) / 4], TYPES[since(IADD) % 4]), 1),
        INEG..=DNEG => (I::Negate(TYPES[since(INEG)]), 1),
        ISHL..=LXOR => (I::Binary(OPERATORS[BinaryOp::Shl as usize + since(ISHL) / 2], TYPES[since(ISHL) % 2]), 1),
        IINC => (I::Increment(local()?, (byte(2)? as i8).into()), 3),
        I2L..=I2S => (I::Convert(TYPES[since(I2L) / 3 % 4], CONVERSION_RESULTS[since(I2L)]), 1),
        LCMP => (I::Compare(ValueType::Long, Unordered::Less), 1),
        FCMPL => (I::Compare(ValueType::Float, Unordered::Less), 1),
        FCMPG => (I::Compare(ValueType::Float, Unordered::Greater), 1),
        DCMPL => (I::Compare(ValueType::Double, Unordered::Less), 1),
        DCMPG => (I::Compare(ValueType::Double, Unordered::Greater), 1),
        IFEQ..=IFLE => (branch(IFEQ, Operands::Zero)?, 3),
        IF_ICMPEQ..=IF_ICMPLE => (branch(IF_ICMPEQ, Operands::Int)?, 3),
        IF_ACMPEQ..=IF_ACMPNE => (branch(IF_ACMPEQ, Operands::Reference)?, 3),
        IFNULL..=IFNONNULL => (branch(IFNULL, Operands::Null)?, 3),
        GOTO => (I::Goto(near()?), 3),
        GOTO_W => (I::Goto(far()?), 5),
        JSR => (I::Jsr(near()?), 3),
        JSR_W => (I::Jsr(far()?), 5),
        RET => (I::Ret(local()?), 2),
        TABLESWITCH | LOOKUPSWITCH => {
            let (switch, next) = Switch::decode(code, bci, opcode == TABLESWITCH)?;
            (I::Switch(switch), next - bci)
        }
        IRETURN..=RETURN => (I::Return(TYPES.get(since(IRETURN)).copied()), 1),
        GETSTATIC..=PUTFIELD => (I::Field(FIELD_OPS[since(GETSTATIC)], index()?), 3),
        INVOKEVIRTUAL..=INVOKESTATIC => (I::Invoke(INVOKE_KINDS[since(INVOKEVIRTUAL)], index()?), 3),
        INVOKEINTERFACE => (I::Invoke(InvokeKind::Interface, long_index()?), 5),
        INVOKEDYNAMIC => (I::InvokeDynamic(long_index()?), 5),
        NEW => (I::New(index()?), 3),
        NEWARRAY => {
            let code = byte(1)?;
            let kind = ARRAY_TYPES.get(usize::from(code).wrapping_sub(4)).ok_or(DecodeError::BadArrayType(code))?;
            (I::NewArray(*kind), 2)
        }
        ANEWARRAY => (I::NewReferenceArray(index()?), 3),
        MULTIANEWARRAY => (I::MultiNewArray(index()?, byte(3)?), 4),
        ARRAYLENGTH => (I::ArrayLength, 1),
        ATHROW => (I::Throw, 1),
        CHECKCAST => (I::CheckCast(index()?), 3),
        INSTANCEOF => (I::InstanceOf(index()?), 3),
        MONITORENTER => (I::MonitorEnter, 1),
        MONITOREXIT => (I::MonitorExit, 1),
        WIDE => decode_wide(code, bci)?,
        _ => return Err(DecodeError::BadOpcode(opcode)),
    };
    Ok((instruction, bci + length))
}

/// The instruction and its length.
#[cold]
fn decode_wide(code: &[u8], bci: usize) -> Result<(Instruction<'static>, usize), DecodeError> {
    let [opcode] = operand(code, bci + 1)?;
    let local = operand(code, bci + 2).map(u16::from_be_bytes);
    Ok(match opcode {
        ILOAD..=ALOAD => (Instruction::Load(TYPES[usize::from(opcode - ILOAD)], local?), 4),
        ISTORE..=ASTORE => (Instruction::Store(TYPES[usize::from(opcode - ISTORE)], local?), 4),
        RET => (Instruction::Ret(local?), 4),
        IINC => (Instruction::Increment(local?, i16::from_be_bytes(operand(code, bci + 4)?)), 6),
        _ => return Err(DecodeError::BadWide(opcode)),
    })
}

/// Each instruction with its bci, in order. An error ends the iteration.
#[inline]
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<(usize, Instruction<'_>), DecodeError>> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        let bci = next;
        (bci < code.len()).then(|| {
            let decoded = decode(code, bci);
            next = decoded.map_or(code.len(), |(_, next)| next);
            decoded.map(|(instruction, _)| (bci, instruction))
        })
    })
}
