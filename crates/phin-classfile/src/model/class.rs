//! The class as a whole (JVMS 4.1), and the attributes that only a class has.

use std::borrow::Cow;
use std::fmt;

use super::attributes::shared_attributes;
use super::excerpt::Marks;
use super::member_table::MemberTable;
use crate::raw::{rows, tail, u16_at};
use crate::{AccessFlags, Attributes, CpIndex, mutf8};

/// A parsed class file. Its tables hold offsets into `bytes` or `excerpt`, never pointers, and zero means "absent".
#[derive(Clone, Default)]
pub struct ClassFile {
    pub(crate) bytes: Cow<'static, [u8]>,
    pub(crate) excerpt: Cow<'static, [u8]>,
    pub(crate) marks: Marks,
    pub(crate) version: Version,
    pub(crate) flags: AccessFlags,
    /// What `source_flags` gives, if the class was stored.
    pub(crate) known_source_flags: Option<AccessFlags>,
    pub(crate) this_class: CpIndex,
    pub(crate) super_class: CpIndex,
    /// Offset of `interfaces_count`.
    pub(crate) interfaces: u32,
    /// Offset of `attributes_count`.
    pub(crate) attributes: u32,
    /// Offset of the body of `InnerClasses`.
    pub(crate) inner_classes: u32,
    /// Offset of each constant's tag.
    pub(crate) pool: Cow<'static, [u32]>,
    pub(crate) fields: MemberTable,
    pub(crate) methods: MemberTable,
    /// Offset of each row of `BootstrapMethods`.
    pub(crate) bootstrap_methods: Cow<'static, [u32]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

/// A row of `InnerClasses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: CpIndex,
    pub outer: Option<CpIndex>,
    /// The simple name, a `CONSTANT_Utf8`; `None` if anonymous.
    pub name: Option<CpIndex>,
    pub flags: AccessFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: CpIndex,
    /// A `CONSTANT_NameAndType`; `None` inside an initialiser.
    pub method: Option<CpIndex>,
}

#[derive(Clone, Copy)]
pub struct BootstrapMethod<'a> {
    /// A `CONSTANT_MethodHandle`.
    pub method: CpIndex,
    arguments: &'a [u8],
}

impl<'a> BootstrapMethod<'a> {
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = CpIndex> + Clone + use<'a> {
        indexes(self.arguments)
    }
}

#[derive(Clone, Copy)]
pub struct RecordComponent<'a> {
    class: &'a ClassFile,
    info: &'a [u8],
}

impl<'a> RecordComponent<'a> {
    pub fn name(&self) -> &'a [u8] {
        self.class.utf8_at(self.info, 0).unwrap_or_default()
    }

    pub fn descriptor(&self) -> &'a [u8] {
        self.class.utf8_at(self.info, 2).unwrap_or_default()
    }

    pub fn attributes(&self) -> Attributes<'a> {
        Attributes::new(self.class, tail(self.info, 4))
    }

    shared_attributes!('a);

    fn class_file(&self) -> &'a ClassFile {
        self.class
    }
}

impl ClassFile {
    /// The whole file.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn version(&self) -> Version {
        self.version
    }

    /// Without the bits that have no meaning. An interface older than version 50 counts as abstract.
    #[inline]
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    /// A nested class has the flags of its source, which only `InnerClasses` keeps.
    pub fn source_flags(&self) -> AccessFlags {
        let own_row = || self.inner_classes().find(|row| self.class_name(row.inner) == Some(self.name()));
        self.known_source_flags.unwrap_or_else(|| own_row().map_or(self.flags, |row| row.flags))
    }

    #[inline]
    pub fn this_class(&self) -> CpIndex {
        self.this_class
    }

    #[inline]
    pub fn super_class(&self) -> Option<CpIndex> {
        CpIndex::optional(self.super_class.0)
    }

    #[inline]
    pub fn name(&self) -> &[u8] {
        self.class_name(self.this_class).unwrap_or_default()
    }

    /// `None` only for `java/lang/Object`.
    #[inline]
    pub fn super_name(&self) -> Option<&[u8]> {
        self.class_name(self.super_class)
    }

    pub fn interface_indexes(&self) -> impl ExactSizeIterator<Item = CpIndex> + Clone {
        indexes(self.at(self.interfaces))
    }

    /// The names of the direct superinterfaces.
    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.interface_indexes().map(|index| self.class_name(index).unwrap_or_default())
    }

    pub fn attributes(&self) -> Attributes<'_> {
        Attributes::new(self, self.at(self.attributes))
    }

    shared_attributes!('_);

    pub fn source_file(&self) -> Option<&[u8]> {
        self.utf8_at(self.attribute(b"SourceFile")?, 0)
    }

    pub fn source_debug_extension(&self) -> Option<&[u8]> {
        self.attribute(b"SourceDebugExtension")
    }

    /// Empty if the rows contradict each other: HotSpot then ignores the attribute.
    pub fn inner_classes(&self) -> impl ExactSizeIterator<Item = InnerClass> + Clone {
        rows(self.at(self.inner_classes)).map(|[inner, outer, name, flags]| InnerClass {
            inner: CpIndex(inner),
            outer: CpIndex::optional(outer),
            name: CpIndex::optional(name),
            flags: AccessFlags::of_inner_class(flags, self.version.major),
        })
    }

    pub fn enclosing_method(&self) -> Option<EnclosingMethod> {
        let body = self.attribute(b"EnclosingMethod")?;
        Some(EnclosingMethod { class: CpIndex(u16_at(body, 0)), method: CpIndex::optional(u16_at(body, 2)) })
    }

    pub fn bootstrap_method(&self, index: u16) -> Option<BootstrapMethod<'_>> {
        let row = self.at(*self.bootstrap_methods.get(usize::from(index))?);
        Some(BootstrapMethod { method: CpIndex(u16_at(row, 0)), arguments: tail(row, 2) })
    }

    pub fn nest_host(&self) -> Option<CpIndex> {
        CpIndex::optional(u16_at(self.attribute(b"NestHost")?, 0))
    }

    pub fn nest_members(&self) -> impl ExactSizeIterator<Item = CpIndex> + Clone {
        indexes(self.attribute(b"NestMembers").unwrap_or_default())
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self) -> Option<impl ExactSizeIterator<Item = CpIndex> + Clone> {
        self.attribute(b"PermittedSubclasses").map(indexes)
    }

    /// `None` unless the class has a `Record` attribute.
    pub fn record_components(&self) -> Option<impl ExactSizeIterator<Item = RecordComponent<'_>>> {
        let body = self.attribute(b"Record")?;
        let mut rest = tail(body, 2);
        Some((0..u16_at(body, 0)).map(move |_| {
            let component = RecordComponent { class: self, info: rest };
            rest = component.attributes().end();
            component
        }))
    }

    /// Makes method `i` the one that was at `order[i]`. The bytes stay as they are.
    pub fn reorder_methods(&mut self, order: &[usize]) {
        self.methods = MemberTable::new(order.iter().map(|&index| self.methods.members[index]).collect());
    }

    /// The file or its excerpt from `offset` on; nothing if the offset is absent.
    #[inline]
    pub(crate) fn at(&self, offset: u32) -> &[u8] {
        match (offset as usize).checked_sub(self.bytes.len()) {
            Some(beyond) => tail(&self.excerpt, beyond),
            None if offset == 0 => &[],
            None => {
                self.marks.set(offset as usize);
                tail(&self.bytes, offset as usize)
            }
        }
    }

    fn class_file(&self) -> &Self {
        self
    }
}

impl fmt::Debug for ClassFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ClassFile").field(&mutf8::to_string_lossy(self.name())).finish()
    }
}

fn indexes(table: &[u8]) -> impl ExactSizeIterator<Item = CpIndex> + Clone {
    rows(table).map(|[index]| CpIndex(index))
}
