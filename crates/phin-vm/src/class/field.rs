//! Fields, and the hidden ones that the VM adds to some of the JDK's classes.

use phin_classfile::AccessFlags;
use phin_classfile::descriptor::Kind;
use phin_link::{Member, Storage};

use super::ClassRef;

/// `(class, field, storage)`. Reflection does not see these; a [`KnownField`](crate::KnownField) does.
pub const INJECTED_FIELDS: [(&str, &str, Storage); 9] = [
    ("java/lang/Class", "protectionDomain", Storage::Reference),
    ("java/lang/Class", "signers", Storage::Reference),
    ("java/lang/ClassLoader", "unit", Storage::Int),
    ("java/lang/ClassLoader", "record", Storage::Long),
    ("java/lang/Module", "record", Storage::Long),
    // The method record to call, the field's offset or the like, and a mirror that keeps the record loaded.
    ("java/lang/invoke/MemberName", "vmtarget", Storage::Int),
    ("java/lang/invoke/MemberName", "vmindex", Storage::Int),
    ("java/lang/invoke/MemberName", "vmholder", Storage::Reference),
    ("java/lang/invoke/ResolvedMethodName", "vmtarget", Storage::Int),
];

pub(super) fn injected_fields(class: &[u8]) -> impl Iterator<Item = (&'static str, Storage)> {
    let always = INJECTED_FIELDS.into_iter().filter(move |field| field.0.as_bytes() == class);
    always.map(|field| (field.1, field.2)).chain(crate::versions::missing_fields(class))
}

/// A declared field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldRef {
    pub class: ClassRef,
    /// In the class's file.
    pub index: usize,
}

impl FieldRef {
    pub fn of(member: Member<ClassRef>) -> FieldRef {
        FieldRef { class: member.class, index: member.index }
    }

    #[inline]
    pub fn declaration<'a>(self) -> phin_classfile::Field<'a> {
        self.class.file().expect("a class with fields has a file").field(self.index)
    }

    #[inline]
    pub fn flags(self) -> AccessFlags {
        self.declaration().flags()
    }

    pub fn kind(self) -> Kind {
        self.declaration().kind()
    }

    /// In an instance, or for a static field in the class's mirror.
    #[inline]
    pub fn offset(self) -> u32 {
        self.class.field_offsets[self.index]
    }
}

impl ClassRef {
    /// The fields that this very class declares, in the order of its file.
    pub fn fields(self) -> impl ExactSizeIterator<Item = FieldRef> {
        (0..self.file().map_or(0, |file| file.fields().len())).map(move |index| FieldRef { class: self, index })
    }

    /// The offset of the first field of this name that this very class declares, or has injected.
    pub fn offset_of_field(self, name: &str) -> Option<u32> {
        let declared = self.file()?.fields().map(|field| field.name());
        let injected = injected_fields(self.name()).filter(|_| self.loader.is_boot()).map(|field| field.0.as_bytes());
        declared.chain(injected).position(|field| field == name.as_bytes()).map(|index| self.field_offsets[index])
    }
}
