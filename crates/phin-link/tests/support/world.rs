//! Classes for tests, outside any VM. They are leaked, so that a handle is a plain reference.

use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};

use phin_classfile::{AccessFlags, ClassFile, mutf8};
use phin_link::{Class, Origin, all_interfaces_of};

#[derive(Clone, Copy)]
pub struct TestClass(&'static Definition);

/// A loader and a module.
#[derive(Clone, Copy, PartialEq)]
pub struct Home {
    pub loader: &'static str,
    /// A named module reads no other, and exports only packages called `api` or `java/lang`.
    pub module: Option<&'static str>,
}

struct Definition {
    file: ClassFile,
    home: Home,
    superclass: Option<TestClass>,
    interfaces: Vec<TestClass>,
    all_interfaces: Vec<TestClass>,
    interface_set: HashSet<TestClass>,
}

impl TestClass {
    /// `load` finds the supertypes.
    pub fn define<E>(file: ClassFile, home: Home, mut load: impl FnMut(&[u8]) -> Result<Self, E>) -> Result<Self, E> {
        let interfaces = file.interfaces().map(&mut load).collect::<Result<Vec<_>, E>>()?;
        let superclass = file.super_name().map(load).transpose()?;
        let all_interfaces = all_interfaces_of(superclass, interfaces.iter().copied());
        #[allow(clippy::mutable_key_type, reason = "a class is hashed by its address")]
        let interface_set = all_interfaces.iter().copied().collect();
        Ok(Self(Box::leak(Box::new(Definition { file, home, superclass, interfaces, all_interfaces, interface_set }))))
    }

    fn package(self) -> &'static [u8] {
        let name = self.0.file.name();
        &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
    }
}

impl Class for TestClass {
    fn file(&self) -> Option<&ClassFile> {
        Some(&self.0.file)
    }

    fn name(&self) -> &[u8] {
        self.0.file.name()
    }

    fn flags(self) -> AccessFlags {
        self.0.file.flags()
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
        None
    }

    fn is_subtype_of(self, other: Self) -> bool {
        self.0.interface_set.contains(&other) || phin_link::ancestry(self).any(|class| class == other)
    }

    fn same_loader(self, other: Self) -> bool {
        self.0.home.loader == other.0.home.loader
    }

    fn same_package(self, other: Self) -> bool {
        self.same_loader(other) && self.package() == other.package()
    }

    fn same_module(self, other: Self) -> bool {
        self.0.home == other.0.home
    }

    fn reads_module_of(self, other: Self) -> bool {
        self.0.home.module.is_none() || other.package() == b"java/lang"
    }

    fn is_exported_to(self, _other: Self) -> bool {
        self.0.home.module.is_none() || matches!(self.package(), b"api" | b"java/lang")
    }

    fn origin(self) -> Origin {
        let Home { loader, module } = self.0.home;
        Origin { module: module.map(str::to_owned), loader: format!("'{loader}'"), ..Origin::default() }
    }

    fn unnamed_module_hash(self) -> u32 {
        0x1234
    }
}

impl PartialEq for TestClass {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for TestClass {}

impl Hash for TestClass {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for TestClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mutf8::to_string_lossy(self.name()))
    }
}
