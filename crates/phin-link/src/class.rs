//! What the rules need to know about classes, and the few things that they ask their host to do.

use std::hash::Hash;

use phin_classfile::{AccessFlags, ClassFile, CpIndex, Field, MemberKey, Method};

use crate::{LinkProblem, Nest};

/// A cheap handle to a class, interface, array class or primitive type whose supertypes are loaded.
///
/// No method may load a class. Only [`origin`](Self::origin) and
/// [`unnamed_module_hash`](Self::unnamed_module_hash) may be slow: they serve messages.
pub trait Class: Copy + Eq + Hash {
    /// `None` for arrays and primitive types.
    fn file(&self) -> Option<&ClassFile>;

    /// In internal form: `a/B` or `[La/B;`. A hidden class's name is not its file's.
    fn name(&self) -> &[u8];

    /// The class file's flags, not those of `InnerClasses`. An array class is not an interface.
    fn flags(self) -> AccessFlags;

    /// `java.lang.Object` for interfaces and arrays.
    fn superclass(self) -> Option<Self>;

    /// The direct superinterfaces, in the order of the file.
    fn interfaces(self) -> impl Iterator<Item = Self>;

    /// Every proper superinterface, once. In the order of [`all_interfaces_of`](crate::all_interfaces_of), a choice
    /// between abstract methods is HotSpot's, which only messages can tell.
    fn all_interfaces(self) -> impl Iterator<Item = Self>;

    /// The component type of an array class.
    fn component(self) -> Option<Self>;

    /// Reflexive.
    fn is_subtype_of(self, other: Self) -> bool;

    fn same_loader(self, other: Self) -> bool;

    /// Whether both have the same package name and the same defining loader (JVMS 5.3).
    fn same_package(self, other: Self) -> bool;

    fn same_module(self, other: Self) -> bool;

    /// Whether this class's module reads `other`'s, which is a different one. An unnamed module reads all.
    fn reads_module_of(self, other: Self) -> bool;

    /// Whether this class's package is exported to `other`'s module, which is a different one. Unnamed, automatic
    /// and open modules export everything.
    fn is_exported_to(self, other: Self) -> bool;

    fn origin(self) -> Origin;

    /// The identity hash of the class's module, which is unnamed.
    fn unnamed_module_hash(self) -> u32;

    /// That of the JDK whose VM is imitated where releases differ.
    fn feature_version(self) -> u32 {
        17
    }

    /// Whether the class extends `MagicAccessorImpl`, which exempts its code from access checks.
    fn is_magic_accessor(self) -> bool {
        false
    }

    /// Whether the defining loader is reflection's `DelegatingClassLoader`.
    fn has_reflection_loader(self) -> bool {
        false
    }

    /// Whether both classes have one protection domain, and one loader that is the system loader or an ancestor of
    /// it. HotSpot lets such classes reach each other's private members if both are older than version 49.
    fn shares_trusted_domain(self, _other: Self) -> bool {
        false
    }

    /// Whether this interface itself declares an instance method with a body.
    fn declares_default_methods(self) -> bool {
        let lacks_body = AccessFlags::ABSTRACT | AccessFlags::STATIC;
        self.file().is_some_and(|file| {
            file.version().major >= 52 && file.methods().any(|method| !method.flags().intersects(lacks_body))
        })
    }
}

/// Where a class comes from, in the words of HotSpot's messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// `None` for an unnamed module.
    pub module: Option<String>,
    /// `None` for the JDK's own modules too.
    pub module_version: Option<String>,
    /// `'bootstrap'`, `'platform'`, `'app'`, `'name' @1b2c3d` or `a.b.Loader @1b2c3d`.
    pub loader: String,
    /// Likewise for the parent; `None` if the loader is one of the three built-in ones.
    pub parent_loader: Option<String>,
}

/// The host of the steps that load classes or change shared state.
pub trait Linker<C: Class> {
    /// A failure, such as a pending exception.
    type Error;

    /// Turns a broken rule into a failure.
    fn report(&mut self, problem: LinkProblem<C>) -> Self::Error;

    /// What [`remember_nest`](Self::remember_nest) was told, or the nest that a hidden class was defined into.
    fn known_nest(&self, class: C) -> Option<Nest<C>>;

    fn remember_nest(&mut self, class: C, nest: Nest<C>);

    /// Resolves the `CONSTANT_Class` that `class` names as its nest host. The inner error is an exception that was
    /// thrown and cleared, such as `java.lang.NoClassDefFoundError: Gone`. Only a `VirtualMachineError` propagates.
    fn resolve_nest_host(&mut self, class: C, host: CpIndex) -> Result<Result<C, String>, Self::Error>;

    /// Requires the defining loaders of `a` and `b`, which differ, to agree on the class `name`, which is no array.
    /// Returns false if they cannot. See [`LoaderConstraints::add`](crate::LoaderConstraints::add).
    fn constrain(&mut self, name: &[u8], a: C, b: C) -> bool;
}

/// A field or method: its declaring class, and its index in that class's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member<C> {
    pub class: C,
    pub index: usize,
}

impl<C: Class> Member<C> {
    /// # Panics
    /// If this is no method of its class.
    #[inline]
    pub fn method(&self) -> Method<'_> {
        self.file().method(self.index)
    }

    /// # Panics
    /// If this is no field of its class.
    #[inline]
    pub fn field(&self) -> Field<'_> {
        self.file().field(self.index)
    }

    /// Whether this method takes any descriptor (JVMS 2.9.3).
    pub fn is_signature_polymorphic(&self) -> bool {
        let method = self.method();
        method.flags().contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && may_declare_polymorphic_methods(self.class)
            && method.descriptor().starts_with(b"([Ljava/lang/Object;)")
    }

    #[inline]
    pub(crate) fn method_flags(&self) -> AccessFlags {
        self.method().flags()
    }

    #[inline]
    pub(crate) fn declared_method(class: C, key: &MemberKey<'_>) -> Option<Self> {
        Some(Self { class, index: class.file()?.find_method_by_key(key)? })
    }

    #[inline]
    pub(crate) fn declared_field(class: C, key: &MemberKey<'_>) -> Option<Self> {
        Some(Self { class, index: class.file()?.find_field_by_key(key)? })
    }

    /// The declaration of `key` in `class`, if it can override or be overridden.
    #[inline]
    pub(crate) fn declared_virtual(class: C, key: &MemberKey<'_>) -> Option<Self> {
        Self::declared_method(class, key).filter(|method| is_virtual(method.method_flags()))
    }

    #[inline]
    fn file(&self) -> &ClassFile {
        self.class.file().expect("a class with members has a file")
    }
}

#[inline]
pub(crate) fn is_virtual(flags: AccessFlags) -> bool {
    !flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC)
}

pub(crate) fn may_declare_polymorphic_methods(class: impl Class) -> bool {
    matches!(class.name(), b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
}

/// Zero for a class without a file.
pub(crate) fn major_version(class: impl Class) -> u16 {
    class.file().map_or(0, |file| file.version().major)
}

/// `a/b` for `a/b/C`.
pub(crate) fn package_of(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
