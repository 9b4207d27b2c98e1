//! The current frame: the types of the locals and the operand stack. A long or double fills two slots of either.

use super::Checker;
use super::report::{Place, Reason};
use crate::error::{Stop, Verdict};
use crate::types::Type;

#[derive(Default)]
pub(super) struct Frame {
    /// Any further local is `Top`.
    pub locals: Vec<Type>,
    /// At least `max_stack` long. Popping leaves a slot as it was, since a report shows the stack up to `start_depth`.
    pub stack: Vec<Type>,
    pub depth: usize,
    /// The depth before the current instruction.
    pub start_depth: usize,
    max_stack: usize,
    pub this_uninitialised: bool,
    /// Whether the locals have changed, or a handler's range has begun, since handlers were last checked.
    pub handlers_unchecked: bool,
}

/// A set of types that no one type stands for.
#[derive(Clone, Copy)]
pub(super) enum Category {
    /// Uninitialised objects too.
    Reference,
    OneSlot,
    /// The first slot of a long or double.
    TwoSlots,
}

impl Category {
    #[inline]
    pub fn contains(self, found: Type) -> bool {
        match self {
            Self::Reference => found.is_reference() || found.is_uninitialised(),
            Self::OneSlot => !(found == Type::TOP || found.is_wide() || found.is_high_half()),
            Self::TwoSlots => found.is_wide(),
        }
    }
}

impl Frame {
    pub fn reset(&mut self, max_stack: u16) {
        self.max_stack = max_stack.into();
        if self.stack.len() < self.max_stack {
            self.stack.resize(self.max_stack.max(16), Type::TOP);
        }
        self.locals.clear();
        self.depth = 0;
    }

    #[inline]
    pub fn start_instruction(&mut self) {
        self.start_depth = self.depth;
    }

    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::TOP)
    }

    /// Replaces every copy of an object that has just been constructed.
    pub fn initialise(&mut self, uninitialised: Type, class: Type) {
        for slot in self.locals.iter_mut().chain(&mut self.stack[..self.depth]) {
            if *slot == uninitialised {
                *slot = class;
            }
        }
        self.this_uninitialised &= uninitialised != Type::UNINITIALISED_THIS;
        self.handlers_unchecked = true;
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn push_slot(&mut self, slot: Type) -> Verdict {
        if self.frame.depth >= self.frame.max_stack {
            return Err(self.overflow());
        }
        self.frame.stack[self.frame.depth] = slot;
        self.frame.depth += 1;
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Verdict {
        if value.is_wide() && self.frame.depth + 2 > self.frame.max_stack {
            return Err(self.overflow());
        }
        self.push_declared(value)
    }

    /// Like [`push`](Self::push), but a report of overflow shows the half that did fit.
    #[inline]
    pub(super) fn push_declared(&mut self, value: Type) -> Verdict {
        self.push_slot(value)?;
        value.high_half().map_or(Ok(()), |high| self.push_slot(high))
    }

    #[inline]
    pub(super) fn pop_any(&mut self) -> Verdict<Type> {
        let underflow = || self.refuse("Operand stack underflow", Reason::Underflow);
        self.frame.depth = self.frame.depth.checked_sub(1).ok_or_else(underflow)?;
        Ok(self.frame.stack[self.frame.depth])
    }

    /// Pops a value that is assignable to `wanted`, and returns its own type.
    #[inline]
    pub(super) fn pop(&mut self, wanted: Type) -> Verdict<Type> {
        let Some(high) = wanted.high_half() else { return self.pop_slot(wanted) };
        // If both halves are wrong, HotSpot reports the lower.
        let upper = self.pop_slot(high);
        self.pop_slot(wanted).and_then(|lower| upper.and(Ok(lower)))
    }

    /// Like [`pop`](Self::pop), for the instructions where HotSpot reports the first wrong half.
    #[inline]
    pub(super) fn pop_declared(&mut self, wanted: Type) -> Verdict<Type> {
        if let Some(high) = wanted.high_half() {
            self.pop_slot(high)?;
        }
        self.pop_slot(wanted)
    }

    #[inline]
    fn pop_slot(&mut self, wanted: Type) -> Verdict<Type> {
        let found = self.pop_any()?;
        if !self.is_assignable(found, wanted)? {
            let reason = Reason::Mismatch(self.popped(), (wanted, Place::Implicit));
            return Err(self.refuse("Bad type on operand stack", reason));
        }
        Ok(found)
    }

    #[inline]
    pub(super) fn pop_category(&mut self, wanted: Category) -> Verdict<Type> {
        let found = self.pop_any()?;
        if !wanted.contains(found) {
            return Err(self.refuse("Bad type on operand stack", Reason::OutsideCategory(self.popped(), wanted)));
        }
        Ok(found)
    }

    /// The slot that was popped last.
    pub(super) fn popped(&self) -> (Type, Place) {
        (self.frame.stack[self.frame.depth], Place::Stack(self.frame.depth))
    }

    /// Reads a local of a primitive type, or of any reference type if `wanted` is `Object`.
    #[inline]
    pub(super) fn load(&self, index: usize, wanted: Type) -> Verdict<Type> {
        let found = self.frame.local(index);
        let fits = match wanted.high_half() {
            Some(high) => found == wanted && self.frame.local(index + 1) == high,
            None if wanted == Type::OBJECT => Category::Reference.contains(found),
            None => found == wanted,
        };
        if fits { Ok(found) } else { Err(self.refuse_load(index, wanted)) }
    }

    #[cold]
    fn refuse_load(&self, index: usize, wanted: Type) -> Box<Stop> {
        if wanted.is_wide() && index + 1 >= self.frame.locals.len() {
            return self.refuse("get long/double overflows locals", Reason::BadLocal(index));
        }
        if index >= self.code.max_locals.into() {
            return self.refuse("Local variable table overflow", Reason::BadLocal(index));
        }
        let local = |index| (self.frame.local(index), Place::Local(index));
        let reason = match wanted.high_half() {
            Some(high) if self.frame.local(index) == wanted => {
                Reason::Mismatch(local(index + 1), (high, Place::Implicit))
            }
            None if wanted == Type::OBJECT => Reason::OutsideCategory(local(index), Category::Reference),
            _ => Reason::Mismatch(local(index), (wanted, Place::Implicit)),
        };
        self.refuse("Bad local variable type", reason)
    }

    #[inline]
    pub(super) fn store(&mut self, index: usize, value: Type) -> Verdict {
        let last = index + value.size() - 1;
        if last >= self.code.max_locals.into() {
            return Err(self.refuse("Local variable table overflow", Reason::BadLocal(index)));
        }
        if last >= self.frame.locals.len() {
            self.cx.spend(last - self.frame.locals.len())?;
            self.frame.locals.resize(last + 1, Type::TOP);
        }
        let locals = &mut self.frame.locals;
        if locals[index] == value {
            return Ok(());
        }
        // Overwriting half of a long or double spoils the other half. Halves only ever occur in pairs.
        if locals[last].is_wide() {
            locals[last + 1] = Type::TOP;
        }
        if locals[index].is_high_half() {
            locals[index - 1] = Type::TOP;
        }
        locals[last] = value.high_half().unwrap_or(value);
        locals[index] = value;
        self.frame.handlers_unchecked = true;
        Ok(())
    }

    #[cold]
    fn overflow(&self) -> Box<Stop> {
        self.refuse("Operand stack overflow", Reason::Overflow)
    }
}
