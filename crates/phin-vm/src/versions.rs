//! What differs between JDKs, as far as the VM itself is concerned. Each difference is a range of feature versions.

use std::borrow::Cow;
use std::fmt::Display;

use phin_heap::Scalar;
use phin_link::{LinkProblem, Storage};

use crate::{ClassRef, Handle, KnownField, Obj, Reference, Thread, Thrown, errors, vm};

/// The JDKs that have some property.
#[derive(Clone, Copy)]
pub struct Versions {
    first: u32,
    end: u32,
    /// One in between that does not have it.
    gap: Option<u32>,
}

impl Versions {
    pub const fn since(first: u32) -> Versions {
        Versions::between(first, u32::MAX)
    }

    pub const fn before(end: u32) -> Versions {
        Versions::between(0, end)
    }

    pub const fn between(first: u32, end: u32) -> Versions {
        Versions { first, end, gap: None }
    }

    pub const fn except(gap: u32) -> Versions {
        Versions { gap: Some(gap), ..Versions::since(0) }
    }

    /// Whether the running JDK is one of them.
    #[inline]
    pub fn apply(self) -> bool {
        let version = vm().jdk.feature_version();
        (self.first..self.end).contains(&version) && self.gap != Some(version)
    }
}

/// There are modules, and with them a run-time image and names for loaders.
pub const MODULES: Versions = Versions::since(9);
/// JEP 254: a string has a `byte[]` and a coder, rather than a `char[]`.
pub const COMPACT_STRINGS: Versions = Versions::since(9);
/// Errors of linking, casting and arrays say more than a name or a number.
pub const DETAILED_MESSAGES: Versions = Versions::since(11);
/// A platform thread keeps some of its fields in a `Thread.FieldHolder`.
pub const THREAD_HOLDER: Versions = Versions::since(19);
/// A `java.lang.Class` holds its modifiers, and whether it is primitive, in fields that the VM fills.
pub(crate) const MIRROR_MODIFIERS: Versions = Versions::since(25);
/// JEP 491: a virtual thread may leave its carrier while it holds, enters or waits on a monitor.
pub(crate) const MONITORS_UNMOUNT: Versions = Versions::since(24);
/// `Unsafe.defineAnonymousClass` makes the hidden classes. They act with their host's rights, and are not verified.
pub(crate) const ANONYMOUS_CLASSES: Versions = Versions::before(15);
/// Reflection can read a loader's own list of its classes, so the VM must keep it.
pub(crate) const VISIBLE_CLASS_LISTS: Versions = Versions::before(12);
/// A later use of a class or constant that has failed gets the first failure's cause too.
pub(crate) const REMEMBERED_CAUSES: Versions = Versions::since(17);
/// Waiting or notifying without the lock is explained in a message.
pub(crate) const NOT_OWNER_MESSAGE: Versions = Versions::since(13);

/// Fields that the library has come to declare for the VM, which the VM adds itself on an earlier JDK.
const LATER_FIELDS: [(Versions, &str, &str, Storage); 5] = [
    (Versions::before(9), "java/lang/Class", "componentType", Storage::Reference),
    (Versions::before(9), "java/lang/Throwable", "depth", Storage::Int),
    (Versions::before(14), "java/lang/Thread", "interrupted", Storage::Int),
    (Versions::before(15), "java/lang/Class", "classData", Storage::Reference),
    (Versions::before(15), "java/lang/reflect/Field", "trustedFinal", Storage::Int),
];

pub(crate) fn missing_fields(class: &[u8]) -> impl Iterator<Item = (&'static str, Storage)> {
    let is_missing = move |field: &(Versions, &str, _, _)| field.1.as_bytes() == class && field.0.apply();
    LATER_FIELDS.into_iter().filter(is_missing).map(|field| (field.2, field.3))
}

/// What JDK 8 calls the classes and annotations that later moved. All other code uses the later names.
#[rustfmt::skip]
const NAMES_IN_8: &[(&str, &str)] = &[
    ("jdk/internal/misc/Unsafe", "sun/misc/Unsafe"),
    ("jdk/internal/misc/Signal", "sun/misc/Signal"),
    ("jdk/internal/perf/Perf", "sun/misc/Perf"),
    ("jdk/internal/vm/VMSupport", "sun/misc/VMSupport"),
    ("jdk/internal/agent/Agent", "sun/management/Agent"),
    ("jdk/internal/loader/ClassLoaders$AppClassLoader", "sun/misc/Launcher$AppClassLoader"),
    ("jdk/internal/loader/ClassLoaders$PlatformClassLoader", "sun/misc/Launcher$ExtClassLoader"),
    ("jdk/internal/loader/URLClassPath", "sun/misc/URLClassPath"),
    ("jdk/internal/loader/URLClassPath$Loader", "sun/misc/URLClassPath$Loader"),
    ("jdk/internal/loader/URLClassPath$FileLoader", "sun/misc/URLClassPath$FileLoader"),
    ("jdk/internal/loader/URLClassPath$JarLoader", "sun/misc/URLClassPath$JarLoader"),
    ("jdk/internal/loader/URLClassPath$JarLoader$2", "sun/misc/URLClassPath$JarLoader$2"),
    ("jdk/internal/reflect/Reflection", "sun/reflect/Reflection"),
    ("jdk/internal/reflect/ConstantPool", "sun/reflect/ConstantPool"),
    ("jdk/internal/reflect/DelegatingClassLoader", "sun/reflect/DelegatingClassLoader"),
    ("jdk/internal/reflect/MagicAccessorImpl", "sun/reflect/MagicAccessorImpl"),
    ("jdk/internal/reflect/MethodAccessorImpl", "sun/reflect/MethodAccessorImpl"),
    ("jdk/internal/reflect/ConstructorAccessorImpl", "sun/reflect/ConstructorAccessorImpl"),
    ("jdk/internal/reflect/NativeMethodAccessorImpl", "sun/reflect/NativeMethodAccessorImpl"),
    ("jdk/internal/reflect/NativeConstructorAccessorImpl", "sun/reflect/NativeConstructorAccessorImpl"),
    ("com/sun/management/internal/GarbageCollectorExtImpl", "sun/management/GarbageCollectorImpl"),
    ("sun/management/ManagementFactoryHelper", "sun/management/ManagementFactory"),
    ("com/sun/management/internal/GcInfoBuilder", "sun/management/GcInfoBuilder"),
    ("Ljdk/internal/reflect/CallerSensitive;", "Lsun/reflect/CallerSensitive;"),
    ("Ljdk/internal/vm/annotation/DontInline;", "Ljava/lang/invoke/DontInline;"),
    ("Ljdk/internal/vm/annotation/ForceInline;", "Ljava/lang/invoke/ForceInline;"),
    ("Ljdk/internal/vm/annotation/Stable;", "Ljava/lang/invoke/Stable;"),
];

#[inline]
fn renamings() -> impl Iterator<Item = (&'static [u8], &'static [u8])> {
    let rows = if MODULES.apply() { &[] } else { NAMES_IN_8 };
    rows.iter().map(|(modern, old)| (modern.as_bytes(), old.as_bytes()))
}

/// What the running JDK calls a class, or an annotation's descriptor, that has this name today.
#[inline]
pub fn running_name(modern: &[u8]) -> &[u8] {
    renamings().find(|row| row.0 == modern).map_or(modern, |row| row.1)
}

/// The inverse of [`running_name`], for a class of the boot loader.
#[inline]
pub fn modern_name(running: &[u8]) -> &[u8] {
    if !running.starts_with(b"sun/") {
        return running;
    }
    renamings().find(|row| row.1 == running).map_or(running, |row| row.0)
}

/// As [`running_name`], for each class in a method's descriptor.
pub(crate) fn running_descriptor(modern: &str) -> Cow<'_, str> {
    let rows = NAMES_IN_8.iter().filter(|row| !MODULES.apply() && modern.contains(row.0));
    rows.fold(modern.into(), |descriptor, row| descriptor.replace(row.0, row.1).into())
}

/// What tells a hidden class from others of its name.
pub(crate) fn hidden_suffix(address: u32) -> String {
    if MODULES.apply() { format!("+{address:#018x}") } else { format!("+{address}") }
}

/// A method as messages name it: `'void a.B.m(int)'`, or on JDK 8 `a.B.m(I)V`.
pub fn quoted_method(class: &[u8], name: &[u8], descriptor: &[u8]) -> String {
    match DETAILED_MESSAGES.apply() {
        true => format!("'{}'", phin_classfile::descriptor::java_method(class, name, descriptor)),
        false => phin_link::method_by_descriptor(class, name, descriptor),
    }
}

impl Thread {
    /// As [`throw`](Self::throw), for an exception that has no message on JDK 8.
    #[cold]
    pub fn throw_detailed(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with(class, DETAILED_MESSAGES.apply().then(|| message.to_string()).as_deref(), Handle::NULL)
    }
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
