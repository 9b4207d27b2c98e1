//! The type checker's messages, with HotSpot's "Exception Details" block.

use phin_classfile::CpIndex;
use phin_classfile::bytecode::mnemonic;
use phin_classfile::descriptor::{external_name, java_method};
use phin_classfile::mutf8::to_string_lossy as text;

use super::Checker;
use super::assignment::Arrival;
use super::frame::Category;
use super::stack_map_entries::{Entry, Item, Reader};
use crate::ErrorKind;
use crate::error::Stop;
use crate::types::{Base, Type};

const BREAKPOINT: u8 = 202;

/// Where a type comes from.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Local(usize),
    Stack(usize),
    MapLocal(usize),
    MapStack(usize),
    Constant(CpIndex),
    Signature,
    Implicit,
}

type Placed = (Type, Place);

#[derive(Clone, Copy)]
pub(super) enum Reason {
    Bytecode,
    Invalid(Placed),
    /// What was found, and what was wanted.
    Mismatch(Placed, Placed),
    OutsideCategory(Placed, Category),
    BadConstant(CpIndex),
    BadLocal(usize),
    Overflow,
    /// There is no room for the exception.
    HandlerOverflow(Arrival),
    Underflow,
    NoFrame,
    BadFrame(usize),
    FarBranch,
    /// The current frame does not fit the stack map frame `index`.
    Frames {
        arrival: Arrival,
        index: usize,
        difference: Difference,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Difference {
    Depth,
    /// The slot, and the type that was wanted.
    Local(usize, Type),
    /// The slot, the type that was found, and the one that was wanted.
    Stack(usize, Type, Type),
    Flags,
}

impl Checker<'_> {
    #[cold]
    pub(super) fn refuse(&self, headline: &str, reason: Reason) -> Box<Stop> {
        let bci = match reason {
            Reason::Frames { difference: Difference::Depth, .. } => None,
            Reason::Frames { index, .. } => self.map.offset(index),
            _ => None,
        };
        self.refuse_at(bci.unwrap_or(self.bci), headline, reason)
    }

    #[cold]
    pub(super) fn refuse_at(&self, bci: usize, headline: &str, reason: Reason) -> Box<Stop> {
        let [class, name, descriptor] = [self.cx.name(), self.method.name(), self.method.descriptor()].map(text);
        let instruction = match self.code.bytes.get(bci) {
            Some(&BREAKPOINT) => "breakpoint",
            Some(&opcode) => mnemonic(opcode).unwrap_or("<illegal>"),
            None => "<invalid>",
        };
        let (current, expected) = self.frames_behind(reason);
        let handlers =
            self.code.handlers().map(|row| format!("bci [{}, {}] => handler: {}", row.start, row.end, row.handler));
        let sections = [
            ("Location", vec![format!("{class}.{name}{descriptor} @{bci}: {instruction}")]),
            ("Reason", vec![self.explain(reason)]),
            ("Current Frame", current),
            ("Stackmap Frame", expected),
            ("Bytecode", hex_dump(self.code.bytes)),
            ("Exception Handler Table", handlers.collect()),
            ("Stackmap Table", self.code.stack_map_table().map(list_entries).unwrap_or_default()),
        ];
        let mut message = format!("{headline}\nException Details:\n");
        for (title, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            message += &format!("  {title}:\n");
            message.extend(lines.iter().flat_map(|line| ["    ", line, "\n"]));
        }
        Stop::refused(ErrorKind::Verify, message)
    }

    #[cold]
    pub(super) fn refuse_constant(&self, index: CpIndex) -> Box<Stop> {
        let is_in_range = (1..self.cx.file.constant_count()).contains(&index.index());
        let problem = if is_in_range { "type at constant pool entry" } else { "constant pool index" };
        let headline = format!("Illegal {problem} {index} in class {}", external_name(self.cx.name()));
        self.refuse(&headline, Reason::BadConstant(index))
    }

    #[cold]
    pub(super) fn malformed(&self, problem: &str) -> Box<Stop> {
        let method = java_method(self.cx.name(), self.method.name(), self.method.descriptor());
        Stop::refused(ErrorKind::ClassFormat, format!("{problem} in method '{method}'"))
    }

    fn explain(&self, reason: Reason) -> String {
        let mismatch = |found, wanted: &str| format!("Type {} is not assignable to {wanted}", self.placed(found));
        match reason {
            Reason::Bytecode => "Error exists in the bytecode".into(),
            Reason::Invalid(found) => format!("Invalid type: {}", self.placed(found)),
            Reason::Mismatch(found, wanted) => mismatch(found, &self.placed(wanted)),
            Reason::OutsideCategory(found, Category::Reference) => mismatch(found, "reference type"),
            Reason::OutsideCategory(found, Category::OneSlot) => mismatch(found, "category1 type"),
            Reason::OutsideCategory(found, Category::TwoSlots) => mismatch(found, "category2 type"),
            Reason::BadConstant(index) => format!("Constant pool index {index} is invalid"),
            Reason::BadLocal(index) => format!("Local index {index} is invalid"),
            Reason::Overflow | Reason::HandlerOverflow(_) => "Exceeded max stack size.".into(),
            Reason::Underflow => "Attempt to pop empty stack.".into(),
            Reason::NoFrame => "Expected stackmap frame at this location.".into(),
            Reason::BadFrame(_) | Reason::FarBranch => "Invalid stackmap specification.".into(),
            Reason::Frames { difference, .. } => match difference {
                Difference::Depth => "Current frame's stack size doesn't match stackmap.".into(),
                Difference::Flags => "Current frame's flags are not assignable to stack map frame's.".into(),
                Difference::Local(slot, wanted) => mismatch(
                    (self.frame.local(slot), Place::Local(slot)),
                    &self.placed((wanted, Place::MapLocal(slot))),
                ),
                Difference::Stack(slot, found, wanted) => {
                    mismatch((found, Place::Stack(slot)), &self.placed((wanted, Place::MapStack(slot))))
                }
            },
        }
    }

    /// The lines of the current frame and of the stack map frame, where the reason involves them.
    fn frames_behind(&self, reason: Reason) -> (Vec<String>, Vec<String>) {
        let frame = &self.frame;
        let show = |this_uninitialised, stack| self.frame_lines(self.bci, this_uninitialised, &frame.locals, stack);
        let current = || show(frame.this_uninitialised, &frame.stack[..frame.start_depth]);
        match reason {
            Reason::Invalid((_, place)) | Reason::Mismatch((_, place), _) | Reason::OutsideCategory((_, place), _)
                if matches!(place, Place::Local(_) | Place::Stack(_)) =>
            {
                (current(), vec![])
            }
            Reason::Overflow | Reason::Underflow | Reason::FarBranch => (current(), vec![]),
            Reason::HandlerOverflow(arrival) => (show(arrival.this_uninitialised, &[]), vec![]),
            Reason::BadFrame(index) => (self.map_frame_lines(index), vec![]),
            Reason::Frames { arrival: Arrival { thrown: Some(thrown), this_uninitialised }, index, .. } => {
                (self.frame_lines(self.bci, this_uninitialised, &frame.locals, &[thrown]), self.map_frame_lines(index))
            }
            Reason::Frames { index, .. } => (current(), self.map_frame_lines(index)),
            _ => (vec![], vec![]),
        }
    }

    fn map_frame_lines(&self, index: usize) -> Vec<String> {
        let mut locals: Vec<_> = self.map.locals(index).map(|(_, local)| local).collect();
        locals.reverse();
        let bci = self.map.offset(index).unwrap_or_default();
        self.frame_lines(bci, self.map.this_uninitialised(index), &locals, self.map.stack(index))
    }

    fn frame_lines(&self, bci: usize, this_uninitialised: bool, locals: &[Type], stack: &[Type]) -> Vec<String> {
        let list =
            |types: &[Type]| types.iter().map(|&slot| format!(" {}", self.spell(slot))).collect::<Vec<_>>().join(",");
        vec![
            format!("bci: @{bci}"),
            format!("flags: {{{} }}", if this_uninitialised { " flagThisUninit" } else { "" }),
            format!("locals: {{{} }}", list(locals)),
            format!("stack: {{{} }}", list(stack)),
        ]
    }

    fn placed(&self, (found, place): Placed) -> String {
        let found = self.spell(found);
        match place {
            Place::Local(slot) => format!("{found} (current frame, locals[{slot}])"),
            Place::Stack(slot) => format!("{found} (current frame, stack[{slot}])"),
            Place::MapLocal(slot) => format!("{found} (stack map, locals[{slot}])"),
            Place::MapStack(slot) => format!("{found} (stack map, stack[{slot}])"),
            Place::Constant(index) => format!("{found} (constant pool {index})"),
            Place::Signature => format!("{found} (from method signature)"),
            Place::Implicit => found,
        }
    }

    fn spell(&self, spelt: Type) -> String {
        let brackets = "[".repeat(spelt.dimensions.into());
        let (word, letter) = match spelt.base {
            Base::Object if spelt.is_array() => return format!("'{brackets}L{};'", text(self.cx.name_of(spelt))),
            Base::Object => return format!("'{}'", text(self.cx.name_of(spelt))),
            Base::Uninitialised => return format!("uninitialized {}", spelt.id),
            Base::Int => ("integer", "I"),
            Base::Float => ("float", "F"),
            Base::Long => ("long", "J"),
            Base::Double => ("double", "D"),
            Base::Boolean => ("boolean", "Z"),
            Base::Byte => ("byte", "B"),
            Base::Char => ("char", "C"),
            Base::Short => ("short", "S"),
            Base::LongHigh => ("long_2nd", ""),
            Base::DoubleHigh => ("double_2nd", ""),
            Base::Null => ("null", ""),
            Base::UninitialisedThis => ("uninitializedThis", ""),
            Base::Top | Base::ReturnAddress => ("top", ""),
        };
        if spelt.is_array() { format!("'{brackets}{letter}'") } else { word.to_owned() }
    }
}

fn hex_dump(code: &[u8]) -> Vec<String> {
    let line = |(row, bytes): (usize, &[u8])| {
        let pairs = bytes.chunks(2).map(|pair| pair.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        format!("{:07x}: {:39}", row * 16, pairs.collect::<Vec<_>>().join(" "))
    };
    // HotSpot starts a row after each full one, even if nothing is left.
    let empty_row = code.len().is_multiple_of(16).then_some(&[][..]);
    code.chunks(16).chain(empty_row).enumerate().map(line).collect()
}

/// The entries of a `StackMapTable`, as far as they can be read.
fn list_entries(table: &[u8]) -> Vec<String> {
    let mut reader = Reader(table);
    let mut next = 0;
    let count = reader.u16().unwrap_or(0);
    let entries = (0..count).map_while(|_| {
        let (entry, delta) = reader.entry().ok()?;
        let bci = next + delta;
        next = bci + 1;
        Some(match entry {
            Entry::Same { extended: false } => format!("same_frame(@{bci})"),
            Entry::Same { extended: true } => format!("same_frame_extended(@{bci})"),
            Entry::OneStackItem { extended } => {
                let form = if extended { "extended" } else { "frame" };
                format!("same_locals_1_stack_item_{form}(@{bci},{})", list_items(&mut reader, Some(1))?)
            }
            Entry::Chop(count) => format!("chop_frame(@{bci},{count})"),
            Entry::Append(count) => format!("append_frame(@{bci},{})", list_items(&mut reader, Some(count.into()))?),
            Entry::Full => {
                let (locals, stack) = (list_items(&mut reader, None)?, list_items(&mut reader, None)?);
                format!("full_frame(@{bci},{{{locals}}},{{{stack}}})")
            }
        })
    });
    entries.collect()
}

/// Without a `count`, one precedes the items.
fn list_items(reader: &mut Reader<'_>, count: Option<u16>) -> Option<String> {
    let items = (0..count.or_else(|| reader.u16().ok())?).map(|_| {
        Some(match reader.item().ok()? {
            Item::Simple(Type::INT) => "Integer".to_owned(),
            Item::Simple(Type::UNINITIALISED_THIS) => "UninitializedThis".to_owned(),
            Item::Simple(simple) => format!("{:?}", simple.base),
            Item::Object(index) => format!("Object[#{index}]"),
            Item::Uninitialised(bci) => format!("Uninitialized[#{bci}]"),
        })
    });
    Some(items.collect::<Option<Vec<_>>>()?.join(","))
}
