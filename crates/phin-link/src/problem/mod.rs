//! Broken rules as data, each with the Java error that reports it.

mod message;
mod message_8;
mod origin;
mod versions;

pub(crate) use versions::reports_interface_conflicts;

pub use message_8::method_by_descriptor;
pub use origin::describe_origin;

use crate::{Member, Override};

/// A broken rule. `accessor` is the class whose code holds a reference, and `named` the class that it names.
/// `disputed` is a type that two loaders disagree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkProblem<C> {
    // Defining a class.
    ClassAsInterface {
        name: Box<[u8]>,
        interface: C,
    },
    InterfaceAsSuperclass {
        name: Box<[u8]>,
        superclass: C,
    },
    FinalSuperclass {
        class: C,
        superclass: C,
    },
    NotPermitted {
        class: C,
        sealed: C,
    },
    ReflectionSuperclass {
        class: C,
        superclass: C,
    },
    FinalOverridden {
        class: C,
        overridden: Member<C>,
    },
    /// The defining loader of `existing` tried to define that name again.
    /// `loader` already has another class of this one's name.
    DuplicateDefinition {
        loader: String,
        class: C,
    },

    // Resolving.
    InaccessibleClass {
        accessor: C,
        class: C,
        role: Role,
        denial: ClassAccess,
    },
    InaccessibleField {
        accessor: C,
        field: Member<C>,
        nest_problems: Vec<String>,
    },
    InaccessibleMethod {
        accessor: C,
        method: Member<C>,
        nest_problems: Vec<String>,
    },
    NoSuchField {
        named: C,
        name: Box<[u8]>,
        descriptor: Box<[u8]>,
    },
    NoSuchMethod {
        wanted: NamedMethod<C>,
    },
    /// Only a superclass has the constructor.
    NoSuchConstructor {
        wanted: NamedMethod<C>,
    },
    NotInstantiable {
        class: C,
    },
    /// Only the VM makes instances of `java.lang.Class`.
    NewMirror {
        class: C,
    },
    /// An interface where a class is needed, or the reverse.
    WrongClassKind {
        named: C,
    },
    /// A `Methodref` that names an interface, or the reverse.
    WrongConstantKind {
        wanted: NamedMethod<C>,
    },
    /// A static field used as an instance field, or the reverse.
    WrongFieldKind {
        named: C,
        field: Member<C>,
    },
    WrongMethodKind {
        named: C,
        method: Member<C>,
    },
    FinalWrittenByOtherClass {
        accessor: C,
        named: C,
        field: Member<C>,
    },
    /// Written in `method`, which is no initialiser.
    FinalWrittenLate {
        named: C,
        field: Member<C>,
        method: Box<[u8]>,
    },
    IndirectSuperinterface {
        accessor: C,
        method: Member<C>,
    },

    // Selecting.
    NotAnImplementer {
        receiver: C,
        interface: C,
    },
    /// The receiver of an `invokespecial` does not implement the interface that holds the instruction.
    ForeignReceiver {
        receiver: C,
        interface: C,
    },
    /// `selected` is an abstract method other than the resolved one.
    NotImplemented {
        receiver: C,
        resolved: Member<C>,
        selected: Option<Member<C>>,
    },
    /// `class` inherits default methods, but none for `method`.
    NoDefault {
        class: C,
        method: Member<C>,
    },
    ConflictingDefaults {
        rivals: Vec<Member<C>>,
    },
    /// `invokespecial` of `method`, as seen from `class`, reaches an abstract method.
    AbstractCall {
        class: C,
        method: Member<C>,
    },
    NonPublicImplementation {
        receiver: C,
        selected: Member<C>,
    },

    // Loader constraints.
    FieldConstraint {
        accessor: C,
        field: Member<C>,
        disputed: Box<[u8]>,
    },
    MethodConstraint {
        accessor: C,
        named: C,
        method: Member<C>,
        disputed: Box<[u8]>,
    },
    OverrideConstraint {
        class: C,
        pair: Override<C>,
        disputed: Box<[u8]>,
    },
    /// `loader`, spelt like [`Origin::loader`](crate::Origin::loader), is bound to `expected` but got `class`.
    LoadConstraint {
        loader: String,
        class: C,
        expected: C,
    },
}

/// A method that a reference asks for, and which need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMethod<C> {
    pub class: C,
    pub name: Box<[u8]>,
    pub descriptor: Box<[u8]>,
}

/// How a class names another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Reference,
    Superclass,
    Superinterface,
}

/// Why a class is inaccessible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassAccess {
    NotPublic,
    NotRead,
    NotExported,
}

/// `LinkageError` or a subclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    Linkage,
    IncompatibleClassChange,
    IllegalAccess,
    NoSuchField,
    NoSuchMethod,
    Instantiation,
    AbstractMethod,
}

impl ErrorClass {
    /// In internal form.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::Linkage => "java/lang/LinkageError",
            Self::IncompatibleClassChange => "java/lang/IncompatibleClassChangeError",
            Self::IllegalAccess => "java/lang/IllegalAccessError",
            Self::NoSuchField => "java/lang/NoSuchFieldError",
            Self::NoSuchMethod => "java/lang/NoSuchMethodError",
            Self::Instantiation => "java/lang/InstantiationError",
            Self::AbstractMethod => "java/lang/AbstractMethodError",
        }
    }
}

impl<C> LinkProblem<C> {
    pub fn error_class(&self) -> ErrorClass {
        use LinkProblem::*;
        match self {
            ClassAsInterface { .. }
            | InterfaceAsSuperclass { .. }
            | FinalSuperclass { .. }
            | NotPermitted { .. }
            | FinalOverridden { .. }
            | WrongClassKind { .. }
            | WrongConstantKind { .. }
            | WrongFieldKind { .. }
            | WrongMethodKind { .. }
            | IndirectSuperinterface { .. }
            | NotAnImplementer { .. }
            | ConflictingDefaults { .. } => ErrorClass::IncompatibleClassChange,
            ReflectionSuperclass { .. }
            | InaccessibleClass { .. }
            | InaccessibleField { .. }
            | InaccessibleMethod { .. }
            | FinalWrittenByOtherClass { .. }
            | FinalWrittenLate { .. }
            | ForeignReceiver { .. }
            | NonPublicImplementation { .. } => ErrorClass::IllegalAccess,
            NoSuchField { .. } => ErrorClass::NoSuchField,
            NoSuchMethod { .. } | NoSuchConstructor { .. } => ErrorClass::NoSuchMethod,
            NewMirror { .. } => ErrorClass::IllegalAccess,
            NotInstantiable { .. } => ErrorClass::Instantiation,
            NotImplemented { .. } | NoDefault { .. } | AbstractCall { .. } => ErrorClass::AbstractMethod,
            DuplicateDefinition { .. }
            | FieldConstraint { .. }
            | MethodConstraint { .. }
            | OverrideConstraint { .. }
            | LoadConstraint { .. } => ErrorClass::Linkage,
        }
    }
}
