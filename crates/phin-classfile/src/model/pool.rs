//! The constant pool (JVMS 4.4). A table gives each entry's offset; entries are decoded where they lie.

use std::fmt;

use crate::ClassFile;
use crate::raw::{slice_at, tail, u8_at, u16_at, u32_at, u64_at};

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// An index into a constant pool, not necessarily a valid one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CpIndex(pub u16);

impl CpIndex {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Reads zero as "absent".
    #[inline]
    pub(crate) fn optional(index: u16) -> Option<Self> {
        (index != 0).then_some(Self(index))
    }
}

impl fmt::Display for CpIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index zero, out of range, the second half of a long or double, or (unchecked files only) a broken entry.
    Invalid,
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(&'a [u8]),
    String(&'a [u8]),
    Member(MemberRef<'a>),
    NameAndType {
        name: &'a [u8],
        descriptor: &'a [u8],
    },
    MethodHandle {
        kind: ReferenceKind,
        member: CpIndex,
    },
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemberKind {
    Field,
    Method,
    InterfaceMethod,
}

/// A `Fieldref`, `Methodref` or `InterfaceMethodref`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub kind: MemberKind,
    pub class: CpIndex,
    pub class_name: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// For [`ClassFile::bootstrap_method`].
    pub bootstrap: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// The behaviour of a method handle (JVMS 5.4.3.5). The discriminants are the specification's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_u8(kind: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(kind).wrapping_sub(1)).copied()
    }

    pub fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

impl ClassFile {
    /// `constant_pool_count`: one more than the largest index.
    #[inline]
    pub fn constant_count(&self) -> usize {
        self.pool.len()
    }

    /// The entry's tag (JVMS table 4.4-B), or zero if there is no such entry.
    #[inline]
    pub fn tag(&self, index: CpIndex) -> u8 {
        u8_at(self.entry(index), 0)
    }

    pub fn constant(&self, index: CpIndex) -> Constant<'_> {
        self.decode_constant(index).unwrap_or(Constant::Invalid)
    }

    #[inline]
    pub fn utf8(&self, index: CpIndex) -> Option<&[u8]> {
        let body = self.entry_body(index, tag::UTF8)?;
        Some(slice_at(body, 2, u16_at(body, 0).into()))
    }

    /// The name in a `CONSTANT_Class`: a binary name in internal form, or an array descriptor.
    #[inline]
    pub fn class_name(&self, index: CpIndex) -> Option<&[u8]> {
        self.utf8_at(self.entry_body(index, tag::CLASS)?, 0)
    }

    #[inline]
    pub fn name_and_type(&self, index: CpIndex) -> Option<(&[u8], &[u8])> {
        let body = self.entry_body(index, tag::NAME_AND_TYPE)?;
        Some((self.utf8_at(body, 0)?, self.utf8_at(body, 2)?))
    }

    #[inline]
    pub fn member_ref(&self, index: CpIndex) -> Option<MemberRef<'_>> {
        let entry = self.entry(index);
        let kind = match u8_at(entry, 0) {
            tag::FIELD => MemberKind::Field,
            tag::METHOD => MemberKind::Method,
            tag::INTERFACE_METHOD => MemberKind::InterfaceMethod,
            _ => return None,
        };
        let class = CpIndex(u16_at(entry, 1));
        let (name, descriptor) = self.name_and_type(CpIndex(u16_at(entry, 3)))?;
        Some(MemberRef { kind, class, class_name: self.class_name(class)?, name, descriptor })
    }

    /// The `NameAndType` of a member reference or of a dynamic one. It means nothing for other constants.
    pub fn name_and_type_index(&self, index: CpIndex) -> CpIndex {
        CpIndex(u16_at(self.entry(index), 3))
    }

    /// A `CONSTANT_InvokeDynamic`.
    #[inline]
    pub fn invoke_dynamic(&self, index: CpIndex) -> Option<DynamicRef<'_>> {
        self.dynamic_ref(self.entry_body(index, tag::INVOKE_DYNAMIC)?)
    }

    /// The text of the `CONSTANT_Utf8` whose index is stored at `bytes[at]`.
    #[inline]
    pub(crate) fn utf8_at(&self, bytes: &[u8], at: usize) -> Option<&[u8]> {
        self.utf8(CpIndex(u16_at(bytes, at)))
    }

    /// The file from the entry's tag on, or nothing.
    #[inline]
    pub(crate) fn entry(&self, index: CpIndex) -> &[u8] {
        self.pool.get(index.index()).map_or(&[], |&offset| self.at(offset))
    }

    #[inline]
    fn entry_body(&self, index: CpIndex, tag: u8) -> Option<&[u8]> {
        self.entry(index).strip_prefix(&[tag])
    }

    fn dynamic_ref(&self, body: &[u8]) -> Option<DynamicRef<'_>> {
        let (name, descriptor) = self.name_and_type(CpIndex(u16_at(body, 2)))?;
        Some(DynamicRef { bootstrap: u16_at(body, 0), name, descriptor })
    }

    fn decode_constant(&self, index: CpIndex) -> Option<Constant<'_>> {
        let body = tail(self.entry(index), 1);
        Some(match self.tag(index) {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(u32_at(body, 0) as i32),
            tag::FLOAT => Constant::Float(f32::from_bits(u32_at(body, 0))),
            tag::LONG => Constant::Long(u64_at(body, 0) as i64),
            tag::DOUBLE => Constant::Double(f64::from_bits(u64_at(body, 0))),
            tag::CLASS => Constant::Class(self.utf8_at(body, 0)?),
            tag::STRING => Constant::String(self.utf8_at(body, 0)?),
            tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD => Constant::Member(self.member_ref(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            tag::METHOD_HANDLE => Constant::MethodHandle {
                kind: ReferenceKind::from_u8(u8_at(body, 0))?,
                member: CpIndex(u16_at(body, 1)),
            },
            tag::METHOD_TYPE => Constant::MethodType(self.utf8_at(body, 0)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic_ref(body)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic_ref(body)?),
            _ => return None,
        })
    }
}
