//! The operations of the IR, and what each may do.

use crate::runtime::{ClassId, MethodId, ObjectId};

/// The machine type of a value. Addresses of class and method records are `Int`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Ty {
    pub fn is_float(self) -> bool {
        matches!(self, Ty::Float | Ty::Double)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Ty::Long | Ty::Double)
    }

    pub fn bits(self) -> i64 {
        if self.is_wide() { 64 } else { 32 }
    }
}

/// How a value is kept in a field or array element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

/// How each kind starts a descriptor.
const LETTERS: [u8; 9] = *b"ZBCSIJFDL";

impl Kind {
    pub const ALL: [Kind; 9] = {
        use Kind::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Ref]
    };

    pub fn in_descriptor(self) -> phin_classfile::descriptor::Kind {
        phin_classfile::descriptor::Kind::of(&LETTERS[self as usize..])
    }

    /// `None` for `void`.
    pub fn of(kind: phin_classfile::descriptor::Kind) -> Option<Kind> {
        Kind::ALL.into_iter().zip(LETTERS).find(|known| known.1 == kind.letter()).map(|known| known.0)
    }

    pub fn ty(self) -> Ty {
        match self {
            Kind::Long => Ty::Long,
            Kind::Float => Ty::Float,
            Kind::Double => Ty::Double,
            Kind::Ref => Ty::Ref,
            _ => Ty::Int,
        }
    }

    /// The base-2 logarithm of the size in bytes.
    pub fn shift(self) -> u8 {
        match self {
            Kind::Boolean | Kind::Byte => 0,
            Kind::Char | Kind::Short => 1,
            Kind::Int | Kind::Float | Kind::Ref => 2,
            Kind::Long | Kind::Double => 3,
        }
    }
}

/// A set of memory locations. Accesses with different aliases never overlap, except as noted below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alias(u8);

impl Alias {
    /// Never written once it can be read: an object's class, an array's length, most of a class record.
    pub const IMMUTABLE: Alias = Alias(61);
    /// Anywhere at all. Such loads are never reused or moved.
    pub const RAW: Alias = Alias(62);
    /// As `RAW`, and no access moves across it.
    pub const ORDERED: Alias = Alias(63);
    /// The mask of every alias that can be written.
    pub const EVERYTHING: u64 = !Self::IMMUTABLE.bit();
    /// Outside the heap.
    pub const NATIVE: Alias = Alias::IMMUTABLE.untracked();
    const UNTRACKED: u8 = 64;
    const FIRST_FIELD: u32 = Kind::ALL.len() as u32;

    pub fn element(kind: Kind) -> Alias {
        // `baload` serves both of these.
        Alias(if kind == Kind::Boolean { Kind::Byte } else { kind } as u8)
    }

    pub fn field(holder: ClassId, offset: i32) -> Alias {
        let hash = (holder.0.wrapping_mul(0x9e37_79b1) >> 16) + offset as u32 / 4;
        Alias((Self::FIRST_FIELD + hash % (u32::from(Self::IMMUTABLE.0) - Self::FIRST_FIELD)) as u8)
    }

    pub const fn bit(self) -> u64 {
        1 << (self.0 % Alias::UNTRACKED)
    }

    /// As `RAW`, but known to lie within this alias.
    pub const fn untracked(self) -> Alias {
        Alias(self.0 | Alias::UNTRACKED)
    }

    pub fn is_tracked(self) -> bool {
        self.0 < Alias::RAW.0
    }
}

/// The location `base + (index << shift) + offset`. The base is a reference or a raw address; the index is optional
/// and, if an `Int`, not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: Kind,
    pub offset: i32,
    pub shift: u8,
    pub alias: Alias,
}

impl Access {
    pub const CLASS: Access = Access::immutable(Kind::Int, phin_abi::object::CLASS);
    pub const LENGTH: Access = Access::immutable(Kind::Int, phin_abi::object::ARRAY_LENGTH);

    pub const fn new(kind: Kind, offset: i32, alias: Alias) -> Access {
        Access { kind, offset, shift: 0, alias }
    }

    pub const fn immutable(kind: Kind, offset: i32) -> Access {
        Access::new(kind, offset, Alias::IMMUTABLE)
    }

    pub fn element(kind: Kind) -> Access {
        Access { kind, offset: phin_abi::object::ARRAY_DATA, shift: kind.shift(), alias: Alias::element(kind) }
    }
}

/// `Below`, `Above` and their kin are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Cond { Eq, Ne, Lt, Ge, Le, Gt, Below, AboveEq, BelowEq, Above }

impl Cond {
    pub fn negated(self) -> Cond {
        use Cond::*;
        [Ne, Eq, Ge, Lt, Gt, Le, AboveEq, Below, Above, BelowEq][self as usize]
    }

    /// The same relation with its operands exchanged.
    pub fn swapped(self) -> Cond {
        use Cond::*;
        [Eq, Ne, Gt, Le, Ge, Lt, Above, BelowEq, AboveEq, Below][self as usize]
    }
}

/// A question about two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Integers or references.
    Int(Cond),
    /// `unordered` is the answer if either is NaN.
    Float { cond: Cond, unordered: bool },
    /// Compares `a & b` with zero. Made by lowering.
    Bits(Cond),
    /// Compares the 32-bit field at this offset in object `a` with `b`. Made by lowering.
    Field(Cond, i32),
}

impl Test {
    pub fn negated(self) -> Test {
        match self {
            Test::Int(cond) => Test::Int(cond.negated()),
            Test::Float { cond, unordered } => Test::Float { cond: cond.negated(), unordered: !unordered },
            Test::Bits(cond) => Test::Bits(cond.negated()),
            Test::Field(cond, offset) => Test::Field(cond.negated(), offset),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    /// Floating-point only, as are the next four.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    /// Java's numeric conversion from the operand's type to the result's.
    Convert,
    /// An `Int`, taken as unsigned, to a `Long`.
    ZeroExtend,
    /// Keeps what a store and load of this kind would.
    Narrow(Kind),
    /// The same bits in the other kind of register.
    Reinterpret,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
}

/// Shifts take their count modulo the width. An integer divisor is never zero. `Min` and `Max` are floating-point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Binary { Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr, RotateLeft, MulHigh, Min, Max }

impl Binary {
    pub fn commutes(self) -> bool {
        matches!(self, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor | Binary::MulHigh)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Operands `expected, new`; gives whether it stored.
    CompareAndSet,
    /// Operands `expected, new`; gives the old value.
    CompareAndExchange,
    Exchange,
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(MethodId),
    /// The receiver's class holds the method at this offset.
    Virtual(i32),
    /// The method's dispatch entry selects.
    Dispatch(MethodId),
    /// As `Dispatch`, after a look at this place in the receiver's interface table.
    Interface(MethodId, u32),
}

/// How `Integer.valueOf` or `Long.valueOf` makes a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxing {
    pub class: ClassId,
    /// The shared boxes of the numbers from `LEAST_CACHED` up.
    pub cache: ObjectId,
    pub size: u8,
    /// Of the field that holds the number.
    pub offset: u8,
}

pub const LEAST_CACHED: i32 = -128;
pub const SHORT_COPY: i64 = phin_asm::VECTOR_BYTES as i64;

/// A step of a vector loop. It names earlier steps, and the node's operands, by their indices.
#[derive(Clone, Copy, Debug)]
pub enum Lane {
    Broadcast(u8),
    Load(Elements),
    Store(Elements, u8),
    Binary(Binary, Ty, u8, u8),
    /// A step, by a constant count.
    Shift(Binary, u8, u8),
    /// Combines a step's lanes over all iterations, starting from zero. That is the loop's result.
    Reduce(Binary, u8),
}

/// The operands that name an array and what is added to the counter to index it.
#[derive(Clone, Copy, Debug)]
pub struct Elements {
    pub array: u8,
    pub offset: Option<u8>,
}

pub struct VectorLoop {
    /// The base-2 logarithm of an element's size.
    pub shift: u8,
    pub lanes: Vec<Lane>,
}

/// Each step of a vector loop has a register, from this one up.
pub const FIRST_VECTOR_REGISTER: u8 = 7;
pub const VECTOR_REGISTERS: usize = 9;

/// Work that compiled code asks of the VM. The operands are the words at the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Poll,
    /// `class`
    New,
    /// `class, length`
    NewArray,
    /// `class, count, lengths...`
    NewMultiArray,
    /// `object`
    Lock,
    /// `object`
    Unlock,
    /// `exception`
    Throw,
    /// Makes the exception, without throwing it.
    Fault(Fault),
}

impl Service {
    #[rustfmt::skip]
    pub const ALL: [Service; 13] = {
        use {Service::*, self::Fault::*};
        [
            Poll, New, NewArray, NewMultiArray, Lock, Unlock, Throw,
            Fault(Null), Fault(Divide), Fault(Size), Fault(Index), Fault(Cast), Fault(Store),
        ]
    };
}

/// An exception that an instruction throws by itself, and the operands that its message is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    Null,
    Divide,
    /// `length`
    Size,
    /// `index, length`
    Index,
    /// `class, wanted class`
    Cast,
    /// `class`
    Store,
}

impl Fault {
    pub fn class_name(self) -> &'static str {
        match self {
            Fault::Null => "java/lang/NullPointerException",
            Fault::Divide => "java/lang/ArithmeticException",
            Fault::Size => "java/lang/NegativeArraySizeException",
            Fault::Index => "java/lang/ArrayIndexOutOfBoundsException",
            Fault::Cast => "java/lang/ClassCastException",
            Fault::Store => "java/lang/ArrayStoreException",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An integer, sign-extended; the bits of a float; or null. Constants belong to no block.
    Const(i64),
    Object(ObjectId),
    Param(u16),
    Phi,
    /// The exception, first in a landing pad.
    Caught,
    Unary(Unary),
    Binary(Binary),
    /// -1, 0 or 1 as the first operand is less, equal or greater; the given number if either is NaN.
    Compare(i8),
    /// `a, b, then, otherwise`, where the last two are not floating-point.
    Select(Test),
    /// `base, [index]`. With a site, it also checks the base for null; likewise `Store`.
    Load(Access),
    /// `base, [index], value`
    Store(Access),
    /// `base, [index]`: tells the collector of a reference just stored.
    MarkCard(Access),
    /// `base, index, operands...`
    Atomic(Atomic, Kind),
    /// Orders accesses; `true` if earlier stores must precede later loads too. After a volatile store, the operand is
    /// the object stored into.
    Fence(bool),
    /// A reference in the thread record, which stays the same for as long as the code runs.
    ThreadField(i32),
    /// The object that the thread locked this many locks before its last.
    HeldLock(u32),
    /// `class, supertype`: 1 or 0.
    IsSubtype,
    /// `class`: zero unless it has this supertype, which is in no display.
    HasSecondary(ClassId),
    /// `a, b, c`: `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// `a, b`: deoptimises unless the test holds.
    Guard(Test),
    /// `array, value`: deoptimises unless the array may hold the value.
    StoreCheck,
    /// An instance of the class, of this size.
    New(ClassId, u32),
    /// `number, length of the cache`
    Box(Boxing),
    /// `class, length, aligned size in bytes`
    NewArray,
    /// `class, count, lengths...`
    NewMultiArray,
    /// A new exception. If nothing looks at it, it is never made.
    Fault(Fault),
    Lock,
    Unlock,
    Poll,
    /// Ends a loop's preheader; its site is the state that hoisted guards go back to.
    LoopEntry {
        predict_ranges: bool,
    },
    /// `start, end, operands...`: runs this one of `Graph::vector_loops`, over a whole number of vectors.
    VectorLoop(u32),
    /// `source, index, target, index, bytes`: copies at most [`SHORT_COPY`] bytes between arrays, with AVX-512.
    ShortCopy(Kind),
    /// Keeps its operand reachable.
    KeepAlive,
    Call(Callee),
    /// Calls the C function at this address, which cannot reach a safepoint and writes only the given aliases.
    Leaf(usize, u64),

    Goto,
    /// `a, b`: to the first successor if the test holds.
    Branch(Test),
    /// `index`: to the successor named by that entry of this jump table.
    Switch(u32),
    /// Follows a call: to the first successor if it returned, to the second if it threw.
    Landing,
    Return,
    /// Deoptimises.
    Trap,
    /// `exception`: lets the VM unwind from this site.
    Throw,
}

impl Op {
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const(_) | Op::Object(_))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Goto | Op::Branch(_) | Op::Switch(_) | Op::Landing | Op::Return | Op::Trap | Op::Throw)
    }

    /// Whether equal operands always give equal results.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Unary(_) | Op::Binary(_) | Op::FusedMultiplyAdd | Op::Compare(_) | Op::Select(_) => true,
            Op::IsSubtype | Op::HasSecondary(_) | Op::ThreadField(_) => true,
            Op::Load(access) => access.alias == Alias::IMMUTABLE,
            _ => false,
        }
    }

    /// Whether the operation may run where the checks that led to it have not been made.
    pub fn is_speculative(self) -> bool {
        use Binary::{Div, Rem};
        self.is_pure() && !matches!(self, Op::Load(_) | Op::Binary(Div | Rem) | Op::IsSubtype | Op::HasSecondary(_))
    }

    /// Whether the operation can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Load(access) => access.alias != Alias::ORDERED,
            Op::Param(_) | Op::Phi | Op::Caught | Op::HeldLock(_) => true,
            Op::New(..) | Op::Box(_) | Op::Fault(_) | Op::LoopEntry { .. } => true,
            _ => self.is_pure(),
        }
    }

    /// Whether objects may move during it.
    pub fn is_safepoint(self) -> bool {
        matches!(
            self,
            Op::New(..)
                | Op::Box(_)
                | Op::NewArray
                | Op::NewMultiArray
                | Op::Fault(_)
                | Op::Lock
                | Op::Unlock
                | Op::Poll
                | Op::Call(_)
                | Op::Throw
        )
    }

    /// The aliases whose earlier loads cannot be trusted afterwards.
    pub fn kills(self) -> u64 {
        match self {
            Op::Store(Access { alias, .. }) if alias != Alias::RAW && alias != Alias::ORDERED => {
                alias.bit() & Alias::EVERYTHING
            }
            Op::Load(access) if access.alias != Alias::ORDERED => 0,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fence(_) | Op::Lock | Op::Call(_) | Op::VectorLoop(_) => {
                Alias::EVERYTHING
            }
            Op::Leaf(_, written) => written,
            Op::ShortCopy(kind) => Alias::element(kind).bit(),
            _ => 0,
        }
    }
}
