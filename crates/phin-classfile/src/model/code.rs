//! A view of the `Code` attribute (JVMS 4.7.3) and of the tables inside it.

use crate::raw::{rows, slice_at, tail, u16_at, u32_at};
use crate::{Attributes, ClassFile, CpIndex};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    class: &'a ClassFile,
    /// The file from `exception_table_length` on.
    tables: &'a [u8],
}

/// A row of the exception table, covering `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: usize,
    pub end: usize,
    pub handler: usize,
    /// `None` catches everything.
    pub catch_type: Option<CpIndex>,
}

/// A row of a `LocalVariableTable`, live in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    pub start: usize,
    pub end: usize,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub slot: u16,
}

impl<'a> Code<'a> {
    #[inline]
    pub(crate) fn new(class: &'a ClassFile, body: &'a [u8]) -> Self {
        let bytes = slice_at(body, 8, u32_at(body, 4) as usize);
        let tables = tail(body, 8 + bytes.len());
        Self { max_stack: u16_at(body, 0), max_locals: u16_at(body, 2), bytes, class, tables }
    }

    /// In the order in which they are tried.
    #[inline]
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + DoubleEndedIterator + Clone + use<'a> {
        rows(self.tables).map(|[start, end, handler, catch_type]| Handler {
            start: start.into(),
            end: end.into(),
            handler: handler.into(),
            catch_type: CpIndex::optional(catch_type),
        })
    }

    #[inline]
    pub fn attributes(&self) -> Attributes<'a> {
        Attributes::new(self.class, tail(self.tables, 2 + 8 * usize::from(u16_at(self.tables, 0))))
    }

    /// The body of `StackMapTable`, from `number_of_entries` on. The verifier checks its contents.
    pub fn stack_map_table(&self) -> Option<&'a [u8]> {
        self.attributes().named(b"StackMapTable").find(|body| !body.is_empty())
    }

    /// Each `(start bci, line)`, in the order of the file.
    pub fn line_numbers(&self) -> impl Iterator<Item = (usize, u16)> + use<'a> {
        self.attributes().named(b"LineNumberTable").flat_map(rows).map(|[start, line]| (start.into(), line))
    }

    /// The source line of the instruction at `bci`: the first row that starts there, else the last of the nearest
    /// rows before it.
    pub fn line_of(&self, bci: usize) -> Option<u16> {
        let mut nearest = None;
        for (start, line) in self.line_numbers() {
            if start == bci {
                return Some(line);
            }
            if start < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }

    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable<'a>> + use<'a> {
        let class = self.class;
        let text = move |index| class.utf8(CpIndex(index)).unwrap_or_default();
        let rows = self.attributes().named(b"LocalVariableTable").flat_map(rows);
        rows.map(move |[start, length, name, descriptor, slot]| LocalVariable {
            start: start.into(),
            end: usize::from(start) + usize::from(length),
            name: text(name),
            descriptor: text(descriptor),
            slot,
        })
    }

    pub fn local_variable_name(&self, slot: u16, bci: usize) -> Option<&'a [u8]> {
        let mut variables = self.local_variables();
        variables.find(|local| local.slot == slot && (local.start..local.end).contains(&bci)).map(|local| local.name)
    }
}
