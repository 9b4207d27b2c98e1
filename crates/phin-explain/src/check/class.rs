//! Classes as the rules in `phin_link` see them during a check.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use phin_classfile::{AccessFlags, ClassFile, Method};
use phin_link::{Member, Origin, ancestry};

use super::reader::Parsed;
use crate::supply::{LoaderId, Module, ModuleId, Place, SearchPath, Source};
use crate::text::class_file_name;

/// One class stands for every array type: they all have the members of `Object`.
pub(super) const ARRAY: &[u8] = b"[Ljava/lang/Object;";

pub(super) struct Definition<'w> {
    pub path: &'w SearchPath,
    /// `None` for the array class.
    pub file: Option<&'w ClassFile>,
    /// For the array class, that of `Object`.
    pub parsed: &'w Parsed<'w>,
    pub name: &'w [u8],
    pub package: &'w [u8],
    pub flags: AccessFlags,
    /// Where it and its methods stand in a numbering of all classes and methods.
    pub first_number: usize,
    /// The length of its longest chain of supertypes.
    pub height: usize,
    pub is_linked: Cell<bool>,
    pub source: Source,
    /// `None` for the JDK's loaders, which never disagree with each other.
    pub loader: Option<LoaderId>,
    pub module: Option<ModuleId>,
    pub superclass: Option<Class<'w>>,
    pub interfaces: Vec<Class<'w>>,
    pub all_interfaces: Vec<Class<'w>>,
    /// Whether its package, or a supertype's, is spread over several entries or lies in a signed jar.
    pub is_contested: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Class<'w>(pub &'w Definition<'w>);

pub(super) type MethodId<'w> = Member<Class<'w>>;

/// Unlike [`Member::method`], the result outlives the handle.
pub(super) fn method_of(id: MethodId<'_>) -> Method<'_> {
    id.class.0.file.expect("a class with methods has a file").method(id.index)
}

/// Its place in a table over all classes and methods.
pub(super) fn number_of(id: MethodId<'_>) -> usize {
    id.class.0.first_number + 1 + id.index
}

/// An element of a table that grows on demand.
pub(super) fn slot<T: Default + Clone>(table: &mut Vec<T>, at: usize) -> &mut T {
    if table.len() <= at {
        table.resize(at + 1, T::default());
    }
    &mut table[at]
}

impl<'w> Class<'w> {
    pub fn internal_name(self) -> &'w [u8] {
        self.0.name
    }

    pub fn package(self) -> &'w [u8] {
        self.0.package
    }

    /// The JDK is trusted to be consistent, and its code is never read.
    pub fn is_jdk(self) -> bool {
        self.0.source == Source::Jdk
    }

    pub fn methods(self) -> impl Iterator<Item = MethodId<'w>> {
        (0..self.0.file.map_or(0, |file| file.methods().len())).map(move |index| Member { class: self, index })
    }

    pub fn declared(self, name: &[u8], descriptor: &[u8]) -> Option<MethodId<'w>> {
        Some(Member { class: self, index: self.0.file?.find_method(name, descriptor)? })
    }

    pub fn direct_supertypes(self) -> impl Iterator<Item = Self> {
        self.0.superclass.into_iter().chain(self.0.interfaces.iter().copied())
    }

    /// Itself first.
    pub fn supertypes(self) -> impl Iterator<Item = Self> {
        ancestry(self).chain(self.0.all_interfaces.iter().copied())
    }

    pub fn place(self) -> Place {
        self.0.path.place(self.0.source, &class_file_name(self.internal_name()))
    }

    pub fn named_module(self) -> Option<&'w Module> {
        self.0.module.map(|id| self.0.path.module(id))
    }
}

impl phin_link::Class for Class<'_> {
    fn file(&self) -> Option<&ClassFile> {
        self.0.file
    }

    fn name(&self) -> &[u8] {
        self.internal_name()
    }

    fn flags(self) -> AccessFlags {
        self.0.flags
    }

    fn superclass(self) -> Option<Self> {
        self.0.superclass
    }

    fn interfaces(self) -> impl Iterator<Item = Self> {
        self.0.interfaces.iter().copied()
    }

    fn all_interfaces(self) -> impl Iterator<Item = Self> {
        self.0.all_interfaces.iter().copied()
    }

    fn component(self) -> Option<Self> {
        self.0.superclass.filter(|_| self.0.file.is_none())
    }

    fn is_subtype_of(self, other: Self) -> bool {
        if other.flags().is_interface() {
            self == other || self.0.all_interfaces.contains(&other)
        } else {
            ancestry(self).any(|class| class == other)
        }
    }

    fn same_loader(self, other: Self) -> bool {
        self.0.loader == other.0.loader
    }

    fn same_package(self, other: Self) -> bool {
        self.same_loader(other) && self.package() == other.package()
    }

    fn same_module(self, other: Self) -> bool {
        self.same_loader(other) && self.0.module == other.0.module
    }

    fn reads_module_of(self, other: Self) -> bool {
        self.named_module().is_none_or(|module| module.reads(other.0.module))
    }

    fn is_exported_to(self, other: Self) -> bool {
        self.named_module().is_none_or(|module| module.exports(self.package(), other.named_module()))
    }

    fn origin(self) -> Origin {
        let path = self.0.path;
        let quoted = |loader: LoaderId| format!("'{}'", path.loader(loader).name);
        Origin {
            module: self.named_module().map(|module| module.name().to_owned()),
            module_version: None,
            loader: self.0.loader.map_or_else(|| "'bootstrap'".to_owned(), quoted),
            parent_loader: self.0.loader.and_then(|loader| path.loader(loader).parent).map(quoted),
        }
    }

    fn unnamed_module_hash(self) -> u32 {
        0
    }

    fn shares_trusted_domain(self, other: Self) -> bool {
        self.0.source == other.0.source
            && self.0.loader.is_some_and(|loader| self.0.path.loader(loader).parent.is_none())
    }
}

impl PartialEq for Class<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Class<'_> {}

impl Hash for Class<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
