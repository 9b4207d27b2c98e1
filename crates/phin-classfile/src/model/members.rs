//! Views of fields (JVMS 4.5) and methods (JVMS 4.6).

use std::fmt;

use super::attributes::shared_attributes;
use super::member_table::Member;
use crate::raw::{rows, tail, u8_at, u16_at};
use crate::{AccessFlags, Attributes, ClassFile, Code, CpIndex, MemberKey, descriptor, mutf8};

macro_rules! member_view {
    ($view:ident, $table:ident, $at:ident, $find:ident, $find_by_key:ident) => {
        #[derive(Clone, Copy)]
        pub struct $view<'a> {
            class: &'a ClassFile,
            member: &'a Member,
            index: usize,
        }

        impl ClassFile {
            /// In the order of the file, unless the methods were reordered.
            #[inline]
            pub fn $table(&self) -> impl ExactSizeIterator<Item = $view<'_>> + DoubleEndedIterator + Clone {
                self.$table.members.iter().enumerate().map(|(index, member)| $view { class: self, member, index })
            }

            /// # Panics
            /// If `index` is out of range.
            #[inline]
            pub fn $at(&self, index: usize) -> $view<'_> {
                $view { class: self, member: &self.$table.members[index], index }
            }

            /// The index of the member that this very class declares.
            #[inline]
            pub fn $find(&self, name: &[u8], descriptor: &[u8]) -> Option<usize> {
                self.$find_by_key(&MemberKey::new(name, descriptor))
            }

            #[inline]
            pub fn $find_by_key(&self, key: &MemberKey<'_>) -> Option<usize> {
                self.$table.find(key.hash_code(), |index| self.$at(index).key() == *key)
            }
        }

        impl<'a> $view<'a> {
            #[inline]
            pub fn class_file(&self) -> &'a ClassFile {
                self.class
            }

            #[inline]
            pub fn index(&self) -> usize {
                self.index
            }

            /// Without the bits that have no meaning, and for `<clinit>` without those that are ignored.
            #[inline]
            pub fn flags(&self) -> AccessFlags {
                self.member.flags
            }

            #[inline]
            pub fn name(&self) -> &'a [u8] {
                self.class.utf8_at(self.info(), 2).unwrap_or_default()
            }

            #[inline]
            pub fn descriptor(&self) -> &'a [u8] {
                self.class.utf8_at(self.info(), 4).unwrap_or_default()
            }

            /// That of the [`key`](Self::key), without reading the name.
            #[inline]
            pub fn hash_code(&self) -> u32 {
                self.member.hash
            }

            /// Costs no hashing.
            #[inline]
            pub fn key(&self) -> MemberKey<'a> {
                MemberKey::with_hash(self.member.hash, self.name(), self.descriptor())
            }

            #[inline]
            pub fn attributes(&self) -> Attributes<'a> {
                Attributes::new(self.class, tail(self.info(), 6))
            }

            shared_attributes!('a);

            #[inline]
            fn info(&self) -> &'a [u8] {
                self.class.at(self.member.offset)
            }
        }

        impl fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let [class, name, descriptor] =
                    [self.class.name(), self.name(), self.descriptor()].map(mutf8::to_string_lossy);
                write!(f, "{class}.{name}:{descriptor}")
            }
        }
    };
}

member_view!(Field, fields, field, find_field, find_field_by_key);
member_view!(Method, methods, method, find_method, find_method_by_key);

impl ClassFile {
    /// False unless some method has this [hash](Method::hash_code). It reads no names.
    #[inline]
    pub fn may_declare_method(&self, hash: u32) -> bool {
        self.methods.find(hash, |_| true).is_some()
    }
}

impl Field<'_> {
    #[inline]
    pub fn kind(&self) -> descriptor::Kind {
        descriptor::Kind::of(self.descriptor())
    }

    /// The `ConstantValue` of a static field; other fields ignore theirs (JVMS 4.7.2).
    #[inline]
    pub fn constant_value(&self) -> Option<CpIndex> {
        CpIndex::optional(u16_at(self.class.at(self.member.value), 0))
    }
}

/// A row of `MethodParameters`. The index is unchecked: reflection reports a bad one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: Option<CpIndex>,
    pub flags: AccessFlags,
}

impl<'a> Method<'a> {
    #[inline]
    pub fn code(&self) -> Option<Code<'a>> {
        (self.member.value != 0).then(|| Code::new(self.class, self.class.at(self.member.value)))
    }

    /// The slots that the arguments take, including any receiver.
    pub fn argument_slots(&self) -> usize {
        descriptor::parameter_slots(self.descriptor()) + usize::from(!self.flags().is_static())
    }

    /// The classes in the `throws` clause.
    pub fn checked_exceptions(&self) -> impl ExactSizeIterator<Item = CpIndex> + Clone + use<'a> {
        rows(self.attributes().named(b"Exceptions").last().unwrap_or_default()).map(|[class]| CpIndex(class))
    }

    /// The body of `RuntimeVisibleParameterAnnotations`.
    pub fn parameter_annotations(&self) -> Option<&'a [u8]> {
        self.attribute(b"RuntimeVisibleParameterAnnotations")
    }

    /// The body of `AnnotationDefault`.
    pub fn annotation_default(&self) -> Option<&'a [u8]> {
        self.attribute(b"AnnotationDefault")
    }

    pub fn method_parameters(&self) -> Option<impl ExactSizeIterator<Item = MethodParameter> + use<'a>> {
        let body = self.attribute(b"MethodParameters")?;
        Some(
            tail(body, 1).chunks_exact(4).take(u8_at(body, 0).into()).map(|row| MethodParameter {
                name: CpIndex::optional(u16_at(row, 0)),
                flags: AccessFlags(u16_at(row, 2)),
            }),
        )
    }
}
