//! The instruction set (JVMS 6) in a normal form, and the one decoder that the verifier and the compilers share.
//!
//! `wide`, `_w` and `_<n>` forms are folded away, and branch targets are absolute. The raw opcode is `code[bci]`.

mod decode;
mod length;
pub mod opcode;
mod switch;

pub use decode::{DecodeError, decode, instructions};
pub use length::next_bci;
pub use opcode::mnemonic;
pub use switch::Switch;

use crate::CpIndex;
pub use crate::descriptor::{Kind, ValueType};

/// Branch targets are unchecked. One that lies before the code wraps around, so `target < code.len()` is the whole
/// range check and `target as isize` is its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    /// `iconst_<i>`, `bipush`, `sipush`.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc`, `ldc_w`.
    Ldc(CpIndex),
    Ldc2(CpIndex),
    Load(ValueType, u16),
    Store(ValueType, u16),
    Increment(u16, i16),
    /// `Kind::Byte` also serves boolean arrays.
    ArrayLoad(Kind),
    ArrayStore(Kind),
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
    /// The count of a shift is always an int.
    Binary(BinaryOp, ValueType),
    Negate(ValueType),
    /// From, to. `i2b`, `i2c` and `i2s` name the narrow kind.
    Convert(ValueType, Kind),
    /// `lcmp`, `fcmp<op>`, `dcmp<op>`. For longs, [`Unordered`] is meaningless.
    Compare(ValueType, Unordered),
    If {
        condition: Condition,
        operands: Operands,
        target: usize,
    },
    Goto(usize),
    Jsr(usize),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<ValueType>),
    Field(FieldOp, CpIndex),
    /// The count and zero bytes of `invokeinterface` are at `bci + 3` and `bci + 4`, unchecked.
    Invoke(InvokeKind, CpIndex),
    /// The two zero bytes are unchecked.
    InvokeDynamic(CpIndex),
    New(CpIndex),
    NewArray(Kind),
    /// Names the component type.
    NewReferenceArray(CpIndex),
    /// Names the array type, and how many dimensions to create.
    MultiNewArray(CpIndex, u8),
    ArrayLength,
    Throw,
    CheckCast(CpIndex),
    InstanceOf(CpIndex),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether the next instruction can follow directly. After `jsr` it is reached only through a `ret`.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Calls `visit` with each explicit branch target; a switch's default comes first.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(usize)) {
        match *self {
            Self::If { target, .. } | Self::Goto(target) | Self::Jsr(target) => visit(target),
            Self::Switch(switch) => {
                visit(switch.default_target());
                switch.cases().for_each(|(_, target)| visit(target));
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    #[inline]
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// The result of a comparison when an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unordered {
    Less,
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    /// Holds exactly when `self` does not.
    #[inline]
    pub fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Lt, Self::Le, Self::Gt][self as usize]
    }

    /// The same test with the operands exchanged.
    #[inline]
    pub fn swapped(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Le, Self::Lt, Self::Ge][self as usize]
    }
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operands {
    /// An int with zero.
    Zero,
    /// Two ints.
    Int,
    /// A reference with null.
    Null,
    /// Two references.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldOp {
    GetStatic,
    PutStatic,
    GetField,
    PutField,
}

impl FieldOp {
    #[inline]
    pub fn is_static(self) -> bool {
        matches!(self, Self::GetStatic | Self::PutStatic)
    }

    #[inline]
    pub fn is_put(self) -> bool {
        matches!(self, Self::PutStatic | Self::PutField)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

impl InvokeKind {
    #[inline]
    pub fn has_receiver(self) -> bool {
        self != Self::Static
    }
}
