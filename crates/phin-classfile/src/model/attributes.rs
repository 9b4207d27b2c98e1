//! Attribute tables (JVMS 4.7), and the attributes that classes, fields, methods and record components share.

use crate::ClassFile;
use crate::raw::{tail, u8_at, u16_at, u32_at};

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name: &'a [u8],
    /// What follows the length.
    pub body: &'a [u8],
}

/// An iterator over one attribute table.
#[derive(Clone)]
pub struct Attributes<'a> {
    class: &'a ClassFile,
    remaining: u16,
    rest: &'a [u8],
}

impl<'a> Attributes<'a> {
    /// `table` starts at `attributes_count`.
    #[inline]
    pub(crate) fn new(class: &'a ClassFile, table: &'a [u8]) -> Self {
        Self { class, remaining: u16_at(table, 0), rest: tail(table, 2) }
    }

    /// The bodies of all attributes called `name`, unless that name meant nothing in the file's version.
    pub(crate) fn named(self, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let recognised = Known::from_name(name).is_none_or(|known| self.class.version.major >= known.first_version());
        self.filter(move |attribute| recognised && attribute.name == name).map(|attribute| attribute.body)
    }

    /// What follows the table.
    pub(crate) fn end(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        self.rest
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    #[inline]
    fn next(&mut self) -> Option<Attribute<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let name = self.class.utf8_at(self.rest, 0).unwrap_or_default();
        let (body, rest) = self.rest.get(6..)?.split_at_checked(u32_at(self.rest, 2) as usize)?;
        self.rest = rest;
        Some(Attribute { name, body })
    }
}

macro_rules! known_attributes {
    ($($name:ident $first_version:literal,)*) => {
        /// The attributes to which the VM gives a meaning, spelled as in a class file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Known {
            $($name,)*
        }

        impl Known {
            #[inline]
            pub fn from_name(name: &[u8]) -> Option<Self> {
                $(if name == stringify!($name).as_bytes() {
                    return Some(Self::$name);
                })*
                None
            }

            /// In an older class file, HotSpot ignores the attribute.
            #[inline]
            pub fn first_version(self) -> u16 {
                match self {
                    $(Self::$name => $first_version,)*
                }
            }
        }
    };
}

known_attributes! {
    Code 45,
    ConstantValue 45,
    Deprecated 45,
    Exceptions 45,
    InnerClasses 45,
    LineNumberTable 45,
    LocalVariableTable 45,
    MethodParameters 45,
    SourceDebugExtension 45,
    SourceFile 45,
    Synthetic 45,
    AnnotationDefault 49,
    EnclosingMethod 49,
    LocalVariableTypeTable 49,
    RuntimeInvisibleAnnotations 49,
    RuntimeInvisibleParameterAnnotations 49,
    RuntimeInvisibleTypeAnnotations 49,
    RuntimeVisibleAnnotations 49,
    RuntimeVisibleParameterAnnotations 49,
    RuntimeVisibleTypeAnnotations 49,
    Signature 49,
    StackMapTable 50,
    BootstrapMethods 51,
    NestHost 55,
    NestMembers 55,
    Record 60,
    PermittedSubclasses 61,
}

/// Whether the body of a `Runtime*Annotations` attribute holds an annotation of the type `descriptor`.
pub(crate) fn contains_annotation(class: &ClassFile, annotations: &[u8], descriptor: &[u8]) -> bool {
    let mut rest = tail(annotations, 2);
    for _ in 0..u16_at(annotations, 0) {
        if class.utf8_at(rest, 0) == Some(descriptor) {
            return true;
        }
        let Some(next) = skip_annotation(rest) else { break };
        rest = next;
    }
    false
}

/// JVMS 4.7.16. Nesting is unbounded, so it is kept on the heap, which a flat annotation never touches.
fn skip_annotation(annotation: &[u8]) -> Option<&[u8]> {
    let mut enclosing = Vec::new();
    let (mut remaining, mut named) = (u16_at(annotation, 2), true);
    let mut rest = annotation.get(4..)?;
    loop {
        if remaining == 0 {
            let Some(outer) = enclosing.pop() else { return Some(rest) };
            (remaining, named) = outer;
            continue;
        }
        remaining -= 1;
        let value = if named { rest.get(2..)? } else { rest };
        let tag = u8_at(value, 0);
        let length = if matches!(tag, b'e' | b'@') { 5 } else { 3 };
        rest = value.get(length..)?;
        if matches!(tag, b'[' | b'@') {
            enclosing.push((remaining, named));
            (remaining, named) = (u16_at(value, length - 2), tag == b'@');
        }
    }
}

/// Adds the shared attributes to a type that has `attributes()` and `class_file()`.
macro_rules! shared_attributes {
    ($life:lifetime) => {
        /// The body of the first attribute called `name`, if the file's version knows that name.
        pub fn attribute(&self, name: &[u8]) -> Option<&$life [u8]> {
            self.attributes().named(name).next()
        }

        /// The generic signature.
        pub fn signature(&self) -> Option<&$life [u8]> {
            self.class_file().utf8_at(self.attribute(b"Signature")?, 0)
        }

        /// The body of `RuntimeVisibleAnnotations`.
        pub fn annotations(&self) -> Option<&$life [u8]> {
            self.attribute(b"RuntimeVisibleAnnotations")
        }

        /// The body of `RuntimeVisibleTypeAnnotations`.
        pub fn type_annotations(&self) -> Option<&$life [u8]> {
            self.attribute(b"RuntimeVisibleTypeAnnotations")
        }

        /// Whether a visible annotation has the type `descriptor`, such as `Ljdk/internal/vm/annotation/Stable;`.
        pub fn has_annotation(&self, descriptor: &[u8]) -> bool {
            self.annotations().is_some_and(|annotations| {
                $crate::model::attributes::contains_annotation(self.class_file(), annotations, descriptor)
            })
        }
    };
}
pub(crate) use shared_attributes;
