//! What differs between JDKs, as far as the VM itself is concerned. Each difference is a range of feature versions.

use phin_heap::Scalar;
use phin_link::{LinkProblem, Storage};

use crate::{ClassRef, KnownField, Obj, Reference, errors, vm};

/// The JDKs that have some property.
#[derive(Clone, Copy)]
pub struct Versions {
    first: u32,
    end: u32,
}

impl Versions {
    pub const fn since(first: u32) -> Versions {
        Versions { first, end: u32::MAX }
    }

    pub const fn before(end: u32) -> Versions {
        Versions { first: 0, end }
    }

    /// Whether the running JDK is one of them.
    #[inline]
    pub fn apply(self) -> bool {
        (self.first..self.end).contains(&vm().jdk.feature_version())
    }
}

/// A platform thread keeps some of its fields in a `Thread.FieldHolder`.
pub const THREAD_HOLDER: Versions = Versions::since(19);
/// A `java.lang.Class` holds its modifiers, and whether it is primitive, in fields that the VM fills.
pub(crate) const MIRROR_MODIFIERS: Versions = Versions::since(25);
/// JEP 491: a virtual thread may leave its carrier while it holds, enters or waits on a monitor.
pub(crate) const MONITORS_UNMOUNT: Versions = Versions::since(24);
/// `Unsafe.defineAnonymousClass` makes the hidden classes. They act with their host's rights, and are not verified.
pub(crate) const ANONYMOUS_CLASSES: Versions = Versions::before(15);
/// A later use of a class or constant that has failed gets the first failure's cause too.
pub(crate) const REMEMBERED_CAUSES: Versions = Versions::since(17);
/// Waiting or notifying without the lock is explained in a message.
pub(crate) const NOT_OWNER_MESSAGE: Versions = Versions::since(13);

/// Fields that the library has come to declare for the VM, which the VM adds itself on an earlier JDK.
const LATER_FIELDS: [(Versions, &str, &str, Storage); 3] = [
    (Versions::before(14), "java/lang/Thread", "interrupted", Storage::Int),
    (Versions::before(15), "java/lang/Class", "classData", Storage::Reference),
    (Versions::before(15), "java/lang/reflect/Field", "trustedFinal", Storage::Int),
];

pub(crate) fn missing_fields(class: &[u8]) -> impl Iterator<Item = (&'static str, Storage)> {
    let is_missing = move |field: &(Versions, &str, _, _)| field.1.as_bytes() == class && field.0.apply();
    LATER_FIELDS.into_iter().filter(is_missing).map(|field| (field.2, field.3))
}

/// The name of the error to throw. Extending or overriding what is final used to count as failing verification.
pub(crate) fn error_for(problem: &LinkProblem<ClassRef>) -> &'static str {
    match problem {
        LinkProblem::FinalSuperclass { .. } | LinkProblem::FinalOverridden { .. } if Versions::before(16).apply() => {
            errors::VERIFY
        }
        _ => problem.error_class().class_name(),
    }
}

static HOLDER: KnownField<Reference> = KnownField::new("java/lang/Thread", "holder");

/// A field of a platform thread that lies in its holder, on a JDK that has one.
pub struct ThreadField<T> {
    own: KnownField<T>,
    held: KnownField<T>,
}

pub mod thread_fields {
    use super::{Reference, ThreadField};

    pub static DAEMON: ThreadField<u8> = ThreadField::new("daemon");
    pub static GROUP: ThreadField<Reference> = ThreadField::new("group");
    pub static PRIORITY: ThreadField<i32> = ThreadField::new("priority");
    pub static STACK_SIZE: ThreadField<i64> = ThreadField::new("stackSize");
    pub static STATUS: ThreadField<i32> = ThreadField::new("threadStatus");
}

impl<T> ThreadField<T> {
    const fn new(name: &'static str) -> Self {
        ThreadField {
            own: KnownField::new("java/lang/Thread", name),
            held: KnownField::new("java/lang/Thread$FieldHolder", name),
        }
    }

    /// `None` for a virtual thread, and for one whose constructor has not yet made its holder.
    fn locate<'t>(&self, thread: Obj<'t>) -> Option<(Obj<'t>, &KnownField<T>)> {
        if THREAD_HOLDER.apply() {
            Some((thread.reference(&HOLDER).non_null()?, &self.held))
        } else {
            Some((thread, &self.own))
        }
    }
}

impl<T: Scalar + Default> ThreadField<T> {
    pub fn of(&self, thread: Obj<'_>) -> T {
        self.locate(thread).map(|(object, field)| object.get_volatile(field)).unwrap_or_default()
    }

    pub fn assign(&self, thread: Obj<'_>, value: T) {
        if let Some((object, field)) = self.locate(thread) {
            object.set_volatile(field, value);
        }
    }
}

impl ThreadField<Reference> {
    pub fn object_of<'t>(&self, thread: Obj<'t>) -> Obj<'t> {
        self.locate(thread).map_or(Obj::NULL, |(object, field)| object.reference(field))
    }
}
