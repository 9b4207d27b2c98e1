//! The stack trace inside a `Throwable`, kept in a raw form until somebody asks for it.
//!
//! It is an `int[]`: a word that says whether the top frame was hidden, then a method and a bci for each frame. If
//! some classes could be unloaded, that array comes first in an `Object[]` whose other elements are their mirrors.

use std::ops::ControlFlow;

use phin_classfile::descriptor::Kind;
use smallvec::SmallVec;

use crate::observer::Activity;
use crate::{ClassRef, Handle, JResult, KnownField, MethodRef, Obj, Reference, Thread, classes, vm};

static BACKTRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "backtrace");
static DEPTH: KnownField<i32> = KnownField::new("java/lang/Throwable", "depth");
static STACK_TRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "stackTrace");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceEntry {
    pub method: MethodRef,
    /// 0 in a native method.
    pub bci: usize,
}

pub struct Backtrace {
    /// Innermost first. The methods stay loaded while the `Throwable` is reachable.
    pub entries: Vec<TraceEntry>,
    pub top_is_hidden: bool,
}

impl Backtrace {
    pub fn of(throwable: Obj<'_>) -> Option<Backtrace> {
        Backtrace::in_raw_form(throwable.reference(&BACKTRACE).non_null()?)
    }

    /// Reads the value of a `Throwable`'s `backtrace` field.
    pub fn in_raw_form(held: Obj<'_>) -> Option<Backtrace> {
        let words = if held.class().element_kind() == Some(Kind::Int) { held } else { held.element(0) };
        let (&hidden, frames) = words.elements::<u32>().split_first()?;
        let entry = |pair: &[u32]| {
            // SAFETY: the trace keeps the classes of its methods loaded.
            Some(TraceEntry { method: unsafe { MethodRef::from_address(pair[0]) }?, bci: pair[1] as usize })
        };
        Some(Backtrace { entries: frames.chunks_exact(2).filter_map(entry).collect(), top_is_hidden: hidden != 0 })
    }
}

impl Thread {
    /// Records the current stack, without the frames that are making `throwable` and without hidden ones.
    pub fn fill_in_stack_trace(&mut self, throwable: Handle) -> JResult<()> {
        let (class, limit) = (self.get(throwable).class(), vm().options.max_stack_trace_depth as usize);
        let mut words = SmallVec::<[u32; 256]>::from_slice(&[0]);
        let mut collectable = Vec::<ClassRef>::new();
        let mut skipped: &[&[u8]] = &[b"fillInStackTrace", b"<init>"];
        self.walk_stack(|frame| {
            let holder = frame.method.class();
            while let [name, rest @ ..] = skipped {
                if frame.method.name() == *name && class.is_subtype_of(holder) {
                    return ControlFlow::Continue(());
                }
                skipped = rest;
            }
            if frame.method.is_hidden() {
                words[0] |= u32::from(words.len() == 1);
                return ControlFlow::Continue(());
            }
            if !holder.unit().is_permanent() && !collectable.iter().any(|other| other.unit() == holder.unit()) {
                collectable.push(holder);
            }
            words.push(frame.method.address());
            words.push(frame.bci as u32);
            if words.len() / 2 == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });

        let mut held = self.new_array_of(Kind::Int, &words)?;
        if !collectable.is_empty() {
            let object = classes::OBJECT.load(self)?;
            held = self.new_object_array(object, 0..=collectable.len() as u16, |t, index| {
                Ok(index.checked_sub(1).map_or(held, |index| t.mirror(collectable[usize::from(index)])))
            })?;
        }
        let throwable = self.get(throwable);
        throwable.set_reference(&BACKTRACE, self.get(held));
        throwable.set(&DEPTH, (words.len() / 2) as i32);
        throwable.set_reference(&STACK_TRACE, Obj::NULL);
        self.announce(Activity::Created(throwable));
        Ok(())
    }
}
