//! Gathering the parts of a file that a run has read, so that later runs need not keep the rest in memory.
//!
//! A *part* is whatever a table's offset leads to. The excerpt holds copies of some, and counts as following the file:
//! an offset past the file's end leads into it. Views cannot tell the difference, except that a copied attribute table
//! leaves out the attributes that have an offset of their own.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::pool::tag;
use crate::raw::{slice_at, tail, u8_at, u16_at, u32_at};
use crate::{Attributes, ClassFile};

/// One bit for every two bytes of a file, which tells parts apart. It is set when the part that starts there is read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Marks(pub &'static [AtomicU8]);

impl Marks {
    #[inline]
    fn bit(self, offset: usize) -> Option<(&'static AtomicU8, u8)> {
        Some((self.0.get(offset / 16)?, 1 << (offset / 2 % 8)))
    }

    /// A mark that is lost in a race only leaves its part out of the next excerpt.
    #[inline]
    pub fn set(self, offset: usize) {
        if let Some((byte, bit)) = self.bit(offset) {
            byte.store(byte.load(Relaxed) | bit, Relaxed);
        }
    }

    fn has(self, offset: usize) -> bool {
        self.bit(offset).is_some_and(|(byte, bit)| byte.load(Relaxed) & bit != 0)
    }
}

#[derive(Clone, Copy)]
enum Part {
    Constant,
    /// Indexes, whose count lies this far in.
    List(usize),
    /// The body of an attribute, after its length.
    Body,
    /// An attribute table, after this many other bytes.
    Attributed(usize),
}

impl ClassFile {
    /// The same class, whose readers leave no marks.
    pub fn unwatched(&self) -> std::borrow::Cow<'_, ClassFile> {
        match self.marks.0 {
            [] => std::borrow::Cow::Borrowed(self),
            _ => std::borrow::Cow::Owned(ClassFile { marks: Marks::default(), ..self.clone() }),
        }
    }

    /// The same class, with the parts that have been marked added to its excerpt.
    pub fn with_marked_parts(&self) -> ClassFile {
        let source = self.unwatched();
        let (mut class, mut excerpt) = (source.clone().into_owned(), self.excerpt.to_vec());
        let mut take = |offset: &mut u32, part| {
            let start = *offset as usize;
            if (1..self.bytes.len()).contains(&start) && self.marks.has(start) {
                *offset = (self.bytes.len() + excerpt.len()) as u32;
                source.copy_part(start, part, &mut excerpt);
            }
        };
        take(&mut class.interfaces, Part::List(0));
        take(&mut class.attributes, Part::Attributed(0));
        take(&mut class.inner_classes, Part::Body);
        class.pool.to_mut().iter_mut().for_each(|offset| take(offset, Part::Constant));
        for member in class.fields.members.to_mut().iter_mut().chain(class.methods.members.to_mut()) {
            take(&mut member.offset, Part::Attributed(6));
            take(&mut member.value, Part::Body);
        }
        class.bootstrap_methods.to_mut().iter_mut().for_each(|offset| take(offset, Part::List(2)));
        ClassFile { excerpt: excerpt.into(), ..class }
    }

    fn copy_part(&self, start: usize, part: Part, excerpt: &mut Vec<u8>) {
        let bytes = tail(&self.bytes, start);
        let length = match part {
            Part::Constant => match u8_at(bytes, 0) {
                tag::UTF8 => 3 + usize::from(u16_at(bytes, 1)),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => 3,
                tag::METHOD_HANDLE => 4,
                tag::LONG | tag::DOUBLE => 9,
                _ => 5,
            },
            Part::List(head) => head + 2 + 2 * usize::from(u16_at(bytes, head)),
            Part::Body => u32_at(&self.bytes, start.saturating_sub(4)) as usize,
            Part::Attributed(head) => head,
        };
        excerpt.extend_from_slice(slice_at(bytes, 0, length));
        if let Part::Attributed(head) = part {
            self.copy_attributes(tail(bytes, head), excerpt);
        }
    }

    fn copy_attributes(&self, table: &[u8], excerpt: &mut Vec<u8>) {
        let (count_at, mut count, mut rest) = (excerpt.len(), 0u16, tail(table, 2));
        excerpt.extend([0; 2]);
        for attribute in Attributes::new(self, table) {
            let whole = rest.split_off(..6 + attribute.body.len()).unwrap_or_default();
            if !matches!(attribute.name, b"Code" | b"InnerClasses" | b"BootstrapMethods") {
                excerpt.extend_from_slice(whole);
                count += 1;
            }
        }
        excerpt[count_at..][..2].copy_from_slice(&count.to_be_bytes());
    }
}
