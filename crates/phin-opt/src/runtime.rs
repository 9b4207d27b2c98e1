//! All that the compiler may ask of the VM. No question loads, links or initialises anything.

use crate::{Callee, Kind};
use phin_abi::TypeCounts;
use phin_classfile::{CpIndex, Method};

/// The address of a class record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId(pub u32);

/// The address of a method record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodId(pub u32);

/// Names an object for the length of one compilation. An object has only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u32);

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub method: MethodId,
    pub bci: u32,
}

/// The assumption that a deoptimisation disproved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Null,
    Class,
    /// A branch that had never been taken.
    Unreached,
    Unresolved,
    Intrinsic,
    /// A guard hoisted from the loop at this instruction.
    Hoisted,
    /// A range check predicted for the loop at this instruction.
    LoopRange,
    /// The instruction throws. Baseline code does that, and it counts as a trap only once it has happened often.
    Exception,
}

impl Reason {
    pub const ALL: [Reason; 8] = {
        use Reason::*;
        [Null, Class, Unreached, Unresolved, Intrinsic, Hoisted, LoopRange, Exception]
    };
}

/// Something that the code takes to be true. The VM must discard the code before it becomes false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    /// Calling `method` on any instance of `class` selects `target`.
    UniqueTarget {
        class: ClassId,
        method: MethodId,
        target: MethodId,
    },
    CallSiteTarget {
        site: ObjectId,
        target: ObjectId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A number, extended to 64 bits as its type demands, or null.
    Bits(i64),
    Object(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    Forced,
    Allowed,
    /// By annotation, or because the VM does more than the bytecode says, as in `Object.<init>`.
    Never,
}

/// The VM's entries for `java.lang.invoke`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    /// Runs the form of the method handle that is its first argument.
    InvokeBasic,
    /// These run the `MemberName` that is their last argument.
    Static,
    Special,
    Virtual,
}

#[derive(Clone, Copy)]
pub struct MethodInfo<'a> {
    pub class: ClassId,
    /// `None` for a method that the VM made up.
    pub declaration: Option<Method<'a>>,
    /// The name of the class, if it is the JDK's own and so may have intrinsics.
    pub system_class: Option<&'a [u8]>,
    pub linker: Option<Linker>,
    pub inlining: Inlining,
    pub has_run: bool,
    /// Whether `Reflection.getCallerClass` might look past its frames.
    pub may_be_glue: bool,
    /// Whether the VM runs a function of its own for it.
    pub is_built_in: bool,
    /// The size of its own optimised code, or 0.
    pub optimised_size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    Mutable,
    Volatile,
    /// Final, and not to be changed even by reflection.
    Constant,
    /// `@Stable`: constant once it is not zero, as are the elements of this many array dimensions.
    Stable(u8),
    CallSiteTarget,
    /// `Reference.referent`, which the collector clears.
    Referent,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub holder: ClassId,
    /// In the instance or, for a static field, in the holder's `Class` object.
    pub offset: i32,
    pub kind: Kind,
    pub mutability: Mutability,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub method: MethodId,
    /// The class that the instruction names, if the call selects on its receiver.
    pub receiver_class: Option<ClassId>,
    /// An extra last argument.
    pub appendix: Option<ObjectId>,
}

pub trait Runtime {
    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    /// How to call the method with selection on the receiver.
    fn dispatch(&self, method: MethodId) -> Callee;
    /// The method that a call selects, if it links and throws nothing.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The method that a call selects for every subclass of `class` that is now loaded.
    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId>;
    /// The method that the linker would enter, given this `MethodHandle` or `MemberName`.
    fn linked_target(&self, linker: Linker, object: ObjectId) -> Option<MethodId>;

    /// A word of a class record that never changes, by its offset in `phin_abi::class`.
    fn class_word(&self, class: ClassId, offset: i32) -> u32;
    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool;
    /// Whether no other class can be a subtype of this one.
    fn is_final(&self, class: ClassId) -> bool;
    /// Whether the class is initialised, and neither abstract nor special to the VM.
    fn can_instantiate(&self, class: ClassId) -> bool;
    fn mirror(&self, class: ClassId) -> Option<ObjectId>;
    /// The class of arrays of a primitive kind, or `Object[]`.
    fn basic_array(&self, element: Kind) -> Option<ClassId>;
    /// An initialised class of the boot loader.
    fn system_class(&self, name: &str) -> Option<ClassId>;
    /// The class that a descriptor in the method's class means, if it is loaded and the verifier enforces it.
    fn declared_class(&self, method: MethodId, descriptor: &[u8]) -> Option<ClassId>;
    fn array_of(&self, component: ClassId) -> Option<ClassId>;
    /// The array of shared instances that `valueOf` uses, for `Integer` and `Long` once it has been made.
    fn box_cache(&self, class: ClassId) -> Option<ObjectId>;
    /// The offset of an instance field that the class declares.
    fn field_offset(&self, class: ClassId, name: &[u8]) -> Option<i32>;
    fn read(&self, object: ObjectId, offset: i32, kind: Kind) -> Constant;

    // These answer only if the instruction is resolved and any class that it must initialise has been.

    /// For an allocation of arrays, the array class.
    fn class_at(&self, spot: Spot) -> Option<ClassId>;
    fn field_at(&self, spot: Spot) -> Option<Field>;
    fn call_at(&self, spot: Spot) -> Option<Call>;
    fn constant_at(&self, spot: Spot) -> Option<Constant>;
    fn catch_class(&self, method: MethodId, index: CpIndex) -> Option<ClassId>;

    // Without a profile, all counts are zero.

    /// How often a conditional branch was taken and not taken.
    fn branch_counts(&self, spot: Spot) -> [u32; 2];
    /// How often a switch took each of its cases, and lastly its default. May be empty.
    fn switch_counts(&self, spot: Spot) -> Vec<u32>;
    fn type_counts(&self, spot: Spot) -> TypeCounts;
    /// Whether an exception has been seen to reach the handler that starts here.
    fn handler_entered(&self, spot: Spot) -> bool;
    fn has_trapped(&self, spot: Spot, reason: Reason) -> bool;
}
