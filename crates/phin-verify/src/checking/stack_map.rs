//! The `StackMapTable` attribute (JVMS 4.7.4): the frames that its entries add up to.
//!
//! A frame's locals are a list linked from last to first, so frames share what they have in common, and memory stays
//! proportional to the attribute however many locals there are.

use std::ops::Range;

use phin_classfile::bytecode::opcode;

use super::Checker;
use super::frame::Frame;
use super::report::Reason;
use super::stack_map_entries::{Entry, Item, Reader};
use crate::error::{Stop, Verdict};
use crate::types::Type;
use crate::{ErrorKind, Refusal};

#[derive(Default)]
pub(super) struct StackMap {
    /// By rising offset.
    frames: Vec<MapFrame>,
    links: Vec<Link>,
    stacks: Vec<Type>,
    /// An `Uninitialized` item names no `new`. HotSpot reads on, and a worse fault in the same list takes precedence.
    names_missing_new: bool,
}

#[derive(Clone, Default)]
struct MapFrame {
    offset: u32,
    locals: Locals,
    stack: Range<u32>,
}

#[derive(Clone, Copy, Default)]
struct Locals {
    count: u32,
    /// Meaningless if there are none.
    last: u32,
}

#[derive(Clone, Copy)]
struct Link {
    local: Type,
    previous: u32,
    /// Whether this local or one before it is `uninitializedThis`.
    this_uninitialised: bool,
}

impl StackMap {
    #[inline]
    pub fn offset(&self, index: usize) -> Option<usize> {
        self.frames.get(index).map(|frame| frame.offset as usize)
    }

    #[inline]
    pub fn find(&self, bci: usize) -> Option<usize> {
        self.frames.binary_search_by_key(&bci, |frame| frame.offset as usize).ok()
    }

    /// Each slot and its type, last first.
    #[inline]
    pub fn locals(&self, index: usize) -> impl ExactSizeIterator<Item = (usize, Type)> {
        let Locals { count, mut last } = self.frames[index].locals;
        (0..count as usize).rev().map(move |slot| {
            let link = self.links[last as usize];
            last = link.previous;
            (slot, link.local)
        })
    }

    #[inline]
    pub fn stack(&self, index: usize) -> &[Type] {
        let Range { start, end } = self.frames[index].stack;
        &self.stacks[start as usize..end as usize]
    }

    #[inline]
    pub fn this_uninitialised(&self, index: usize) -> bool {
        self.holds_uninitialised_this(self.frames[index].locals)
    }

    pub fn copy_into(&self, index: usize, frame: &mut Frame) {
        let (locals, stack) = (self.locals(index), self.stack(index));
        frame.locals.resize(locals.len(), Type::TOP);
        locals.for_each(|(slot, local)| frame.locals[slot] = local);
        frame.stack[..stack.len()].copy_from_slice(stack);
        frame.depth = stack.len();
        frame.start_instruction();
        frame.this_uninitialised = self.this_uninitialised(index);
        frame.handlers_unchecked = true;
    }

    fn last_link(&self, locals: Locals) -> Option<Link> {
        (locals.count > 0).then(|| self.links[locals.last as usize])
    }

    fn holds_uninitialised_this(&self, locals: Locals) -> bool {
        self.last_link(locals).is_some_and(|link| link.this_uninitialised)
    }

    fn append(&mut self, locals: &mut Locals, local: Type) {
        let this_uninitialised = local == Type::UNINITIALISED_THIS || self.holds_uninitialised_this(*locals);
        self.links.push(Link { local, previous: locals.last, this_uninitialised });
        *locals = Locals { count: locals.count + 1, last: self.links.len() as u32 - 1 };
    }

    /// Drops the last variable, which may fill two slots.
    fn chop(&self, locals: Locals) -> Option<Locals> {
        let link = self.last_link(locals)?;
        let rest = Locals { count: locals.count - 1, last: link.previous };
        if link.local.is_high_half() { self.chop(rest) } else { Some(rest) }
    }
}

impl Checker<'_> {
    /// Must run while the current frame is the initial one.
    pub(super) fn read_stack_map(&mut self) -> Verdict {
        self.map.frames.clear();
        let Some(table) = self.code.stack_map_table() else { return Ok(()) };
        self.map.links.clear();
        self.map.stacks.clear();
        let mut frame = MapFrame::default();
        self.frame.locals.iter().for_each(|&local| self.map.append(&mut frame.locals, local));
        let mut reader = Reader(table);
        for index in 0..usize::from(reader.u16().map_err(unreadable)?) {
            let (entry, delta) = reader.entry().map_err(unreadable)?;
            frame.offset += delta as u32 + u32::from(index > 0);
            self.apply_entry(entry, &mut reader, &mut frame)?;
            self.map.frames.push(frame.clone());
            if !self.is_instruction(frame.offset as usize) {
                return Err(self.refuse_at(0, "StackMapTable error: bad offset", Reason::BadFrame(index)));
            }
        }
        if reader.0.is_empty() { Ok(()) } else { Err(unreadable("wrong attribute size")) }
    }

    fn apply_entry(&mut self, entry: Entry, reader: &mut Reader<'_>, frame: &mut MapFrame) -> Verdict {
        frame.stack = self.map.stacks.len() as u32..self.map.stacks.len() as u32;
        match entry {
            Entry::Same { .. } => Ok(()),
            Entry::OneStackItem { .. } => self.read_stack(1, reader, frame),
            Entry::Chop(count) => {
                let rest = (0..count).try_fold(frame.locals, |locals, _| self.map.chop(locals));
                frame.locals = rest.ok_or_else(|| self.bad_size())?;

                Ok(())
            }
            Entry::Append(count) => self.read_locals(count.into(), reader, frame),
            Entry::Full => {
                frame.locals = Locals::default();
                self.read_locals(reader.u16().map_err(unreadable)?, reader, frame)?;
                self.read_stack(reader.u16().map_err(unreadable)?, reader, frame)
            }
        }
    }

    fn read_locals(&mut self, count: u16, reader: &mut Reader<'_>, frame: &mut MapFrame) -> Verdict {
        for _ in 0..count {
            self.read_type(reader)?.slots().for_each(|slot| self.map.append(&mut frame.locals, slot));
        }
        self.check_new_objects()?;
        if frame.locals.count > self.code.max_locals.into() { Err(self.bad_size()) } else { Ok(()) }
    }

    fn read_stack(&mut self, count: u16, reader: &mut Reader<'_>, frame: &mut MapFrame) -> Verdict {
        for _ in 0..count {
            let value = self.read_type(reader)?;
            self.map.stacks.extend(value.slots());
        }
        frame.stack.end = self.map.stacks.len() as u32;
        self.check_new_objects()?;
        if frame.stack.len() > self.code.max_stack.into() { Err(self.bad_size()) } else { Ok(()) }
    }

    #[inline]
    fn read_type(&mut self, reader: &mut Reader<'_>) -> Verdict<Type> {
        match reader.item().map_err(unreadable)? {
            Item::Simple(simple) => Ok(simple),
            Item::Object(index) => self.cx.class_at(index).ok_or_else(|| unreadable("bad class index")),
            Item::Uninitialised(bci) if self.is_instruction(bci) && self.code.bytes[bci] == opcode::NEW => {
                Ok(Type::uninitialised(bci))
            }
            Item::Uninitialised(_) => {
                self.map.names_missing_new = true;
                Ok(Type::TOP)
            }
        }
    }

    fn check_new_objects(&self) -> Verdict {
        if self.map.names_missing_new {
            return Err(self.malformed("StackMapTable format error: bad offset for Uninitialized"));
        }
        Ok(())
    }

    fn bad_size(&self) -> Box<Stop> {
        self.malformed("StackMapTable format error: bad type array size")
    }
}

#[cold]
fn unreadable(reason: &str) -> Box<Stop> {
    let message = format!("StackMapTable format error: {reason}");
    Box::new(Stop::Final(Refusal { kind: ErrorKind::ClassFormat, message }))
}
