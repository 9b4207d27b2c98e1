//! The versions of a class: the file that defined it, and one more for each redefinition.
//!
//! A version has its own constant pool and its own method records, so a frame that began in an old one carries on
//! undisturbed. All versions list their fields and methods in the same order, so an index means the same in each.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;

use phin_classfile::{ClassFile, CpIndex};

use super::constants::ConstantWords;
use super::{ClassRef, MethodRef, Role};
use crate::cache::ClassKey;

/// What a redefinition replaces. The class's own record holds these for its first version.
pub(super) struct Revision {
    pub file: ClassFile,
    pub methods: OnceLock<Box<[AtomicU32]>>,
    pub constants: OnceLock<ConstantWords>,
}

/// It is valid while its class stays loaded. A class converts to its current version.
#[derive(Clone, Copy)]
pub struct Version {
    pub(super) class: ClassRef,
    pub(super) revision: Option<&'static Revision>,
}

impl From<ClassRef> for Version {
    #[inline]
    fn from(class: ClassRef) -> Version {
        // SAFETY: a class keeps all its revisions for as long as it is loaded.
        Version { class, revision: unsafe { class.revision.load(Acquire).as_ref() } }
    }
}

impl Version {
    #[inline]
    pub fn class(self) -> ClassRef {
        self.class
    }

    /// # Panics
    /// For an array class or a primitive type.
    #[inline]
    pub fn file<'a>(self) -> &'a ClassFile {
        self.file_if_any().expect("a class with members or constants has a file")
    }

    #[inline]
    pub(super) fn file_if_any<'a>(self) -> Option<&'a ClassFile> {
        self.revision.map(|revision| &revision.file).or_else(|| self.class.record().file.as_deref())
    }

    /// The address of each method's record, once it has one.
    #[inline]
    pub(super) fn methods<'a>(self) -> &'a OnceLock<Box<[AtomicU32]>> {
        self.revision.map_or(&self.class.record().methods, |revision| &revision.methods)
    }

    #[inline]
    pub(super) fn constants<'a>(self) -> &'a OnceLock<ConstantWords> {
        self.revision.map_or(&self.class.record().constants, |revision| &revision.constants)
    }

    /// Tells this version from the others of its class.
    pub(super) fn id(self) -> usize {
        self.revision.map_or(0, |revision| &raw const *revision as usize)
    }

    /// The cache never holds a redefinition.
    pub(crate) fn cache_key(self) -> Option<ClassKey> {
        self.class.cache_key.filter(|_| self.revision.is_none())
    }
}

impl ClassRef {
    pub fn is_redefined(self) -> bool {
        Version::from(self).revision.is_some()
    }

    /// Reflection sees one pool that only grows: the first version's, then the constants of later ones as it needs
    /// them. This gives the index there of a constant of the current version, or `None` if that pool is full.
    pub fn reflected_index(self, index: CpIndex) -> Option<CpIndex> {
        let (first, current) = (self.first_version().file(), Version::from(self));
        let constant = current.file().constant(index);
        if first.constant(index) == constant && index.index() < first.constant_count() {
            return Some(index);
        }
        let added = &mut self.rare().reflected_constants;
        let known = added.iter().position(|(version, index)| version.file().constant(*index) == constant);
        let reflected = u16::try_from(first.constant_count() + known.unwrap_or(added.len())).ok()?;
        added.extend(known.is_none().then_some((current, index)));
        Some(CpIndex(reflected))
    }

    /// The counterpart of [`reflected_index`](Self::reflected_index).
    pub fn reflected_constant(self, index: usize) -> Option<(Version, CpIndex)> {
        match index.checked_sub(self.first_version().file().constant_count()) {
            None => Some((self.first_version(), CpIndex(index as u16))),
            Some(added) => self.rare().reflected_constants.get(added).copied(),
        }
    }

    pub fn first_version(self) -> Version {
        Version { class: self, revision: None }
    }
}

impl MethodRef {
    /// Whether the class has been redefined since. Calls of such a method go on to its successor.
    pub fn is_obsolete(self) -> bool {
        self.role() == Role::Declared && self.version().id() != Version::from(self.class()).id()
    }
}
