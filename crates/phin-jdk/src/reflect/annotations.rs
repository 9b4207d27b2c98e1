//! The raw annotations that reflection hands to the library, which parses them later through a `ConstantPool`.
//!
//! That pool is the class's first, however often the class is redefined, since members that were reflected earlier
//! still refer to it. So the annotations of a later version are renumbered; see [`ClassRef::reflected_index`].

use phin_classfile::CpIndex;
use phin_classfile::descriptor::Kind;
use phin_vm::{ClassRef, Handle, JResult, Thread, errors};

/// Deeper nesting is left as it is.
const DEEPEST: usize = 256;

/// What an attribute holds (JVMS 4.7.16 to 4.7.22).
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Annotations,
    OfParameters,
    OfTypes,
    DefaultValue,
}

/// A `byte[]`, or null. The attribute belongs to the current version of `holder`.
pub(super) fn raw(t: &mut Thread, holder: ClassRef, layout: Layout, attribute: Option<&[u8]>) -> JResult<Handle> {
    let Some(attribute) = attribute else { return Ok(Handle::NULL) };
    if !holder.is_redefined() {
        return t.new_array_of(Kind::Byte, attribute);
    }
    let mut walk = Walk { bytes: attribute, position: 0, indexes: Vec::new() };
    // The library reports a malformed attribute when it gets that far.
    _ = walk.attribute(layout);
    let mut bytes = attribute.to_vec();
    for (position, index) in walk.indexes {
        let full = || format!("the versions of {holder:?} have too many constants");
        let index = holder.reflected_index(index).ok_or_else(|| t.throw(errors::INTERNAL, full()))?;
        bytes[position..position + 2].copy_from_slice(&index.0.to_be_bytes());
    }
    t.new_array_of(Kind::Byte, &bytes)
}

/// Finds the indexes of constants, each with its position.
struct Walk<'a> {
    bytes: &'a [u8],
    position: usize,
    indexes: Vec<(usize, CpIndex)>,
}

impl Walk<'_> {
    fn number(&mut self, length: usize) -> Option<usize> {
        let bytes = self.bytes.get(self.position..self.position + length)?;
        self.position += length;
        Some(bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn index(&mut self) -> Option<()> {
        let found = (self.position, CpIndex(self.number(2)? as u16));
        self.indexes.push(found);
        Some(())
    }

    /// A count of `length` bytes, and that many items.
    fn list(&mut self, length: usize, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.number(length)?).try_for_each(|_| item(self))
    }

    fn attribute(&mut self, layout: Layout) -> Option<()> {
        match layout {
            Layout::Annotations => self.list(2, |walk| walk.annotation(0)),
            Layout::OfParameters => self.list(1, |walk| walk.attribute(Layout::Annotations)),
            Layout::OfTypes => self.list(2, |walk| walk.target().and_then(|()| walk.annotation(0))),
            Layout::DefaultValue => self.value(0),
        }
    }

    /// Skips the target and the path of a type annotation outside code.
    fn target(&mut self) -> Option<()> {
        self.position += match self.number(1)? {
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => 0,
        };
        self.list(1, |walk| walk.number(2).map(drop))
    }

    fn annotation(&mut self, depth: usize) -> Option<()> {
        self.index()?;
        self.list(2, |walk| walk.index().and_then(|()| walk.value(depth)))
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        match self.number(1).filter(|_| depth < DEEPEST)? as u8 {
            b'@' => self.annotation(depth + 1),
            b'[' => self.list(2, |walk| walk.value(depth + 1)),
            b'e' => self.index().and_then(|()| self.index()),
            _ => self.index(),
        }
    }
}
