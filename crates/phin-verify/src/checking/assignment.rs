//! When one type, or a whole frame, may stand for another (JVMS 4.10.1.2 and 4.10.1.4).

use super::Checker;
use super::report::{Difference, Reason};
use crate::error::{Stop, Verdict};
use crate::types::Type;

/// The farthest that any branch within a method can reach.
const MAX_BRANCH: usize = u16::MAX as usize;

/// How control reaches a stack map frame.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// An exception replaces the stack.
    pub thrown: Option<Type>,
    pub this_uninitialised: bool,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Verdict<bool> {
        Ok(from == to || to == Type::TOP || self.is_subtype(from, to)?)
    }

    /// Any object passes for an interface, but a plain `Object` must not reach a protected member that way.
    pub(super) fn is_current_class(&mut self, receiver: Type) -> Verdict<bool> {
        let this = self.cx.this;
        Ok(self.is_assignable(receiver, this)? && (receiver != Type::OBJECT || this == Type::OBJECT))
    }

    /// Loads `to` unless the answer is plain, and `from` only if `to` turns out to be a class.
    fn is_subtype(&mut self, from: Type, to: Type) -> Verdict<bool> {
        if !from.is_reference() || !to.is_reference() || to == Type::NULL {
            return Ok(false);
        }
        if from == Type::NULL {
            return Ok(true);
        }
        let Some(dimensions) = from.dimensions.checked_sub(to.dimensions) else { return Ok(false) };
        let (from, to) = (from.with_dimensions(dimensions), to.with_dimensions(0));
        if !from.is_reference() || !to.is_class() {
            return Ok(false);
        }
        Ok(if to == Type::OBJECT {
            true
        } else if self.cx.is_interface(to)? {
            !from.is_array() || to.is_array_interface()
        } else {
            !from.is_array() && self.cx.is_subclass(from, to)?
        })
    }

    /// Takes the stack map frame at the current instruction, which the one before may fall into.
    pub(super) fn enter_frame(&mut self, index: usize, is_reached: bool) -> Verdict {
        if is_reached && let Some(reason) = self.compare_frames(self.plain_arrival(), index)? {
            return Err(self.refuse("Instruction type does not match stack map", reason));
        }
        self.map.copy_into(index, &mut self.frame);
        self.cx.spend(self.frame.locals.len())
    }

    pub(super) fn check_branch(&mut self, target: usize) -> Verdict {
        match self.compare_frames(self.plain_arrival(), self.frame_at(target)?)? {
            None => Ok(()),
            Some(reason) => {
                Err(self.refuse(&format!("Inconsistent stackmap frames at branch target {target}"), reason))
            }
        }
    }

    /// Checks the handlers that cover the current instruction. `constructing_this` says that it is `super(...)` or
    /// `this(...)`, after whose failure the object stays uninitialised.
    #[inline]
    pub(super) fn check_handlers(&mut self, constructing_this: bool) -> Verdict {
        if !std::mem::take(&mut self.frame.handlers_unchecked) && !constructing_this {
            return Ok(());
        }
        self.check_covering_handlers(constructing_this || self.frame.this_uninitialised)
    }

    fn check_covering_handlers(&mut self, this_uninitialised: bool) -> Verdict {
        self.cx.spend(self.handlers.len())?;
        for index in 0..self.handlers.len() {
            let super::Handler { start, end, target, caught } = self.handlers[index];
            let arrival = Arrival { thrown: Some(caught), this_uninitialised };
            if !(start..end).contains(&self.bci) {
                continue;
            }
            if self.code.max_stack == 0 {
                return Err(self.refuse("Operand stack overflow", Reason::HandlerOverflow(arrival)));
            }
            if let Some(reason) = self.compare_frames(arrival, self.frame_at(target)?)? {
                let headline = format!("Stack map does not match the one at exception handler {target}");
                return Err(self.refuse(&headline, reason));
            }
        }
        Ok(())
    }

    fn plain_arrival(&self) -> Arrival {
        Arrival { thrown: None, this_uninitialised: self.frame.this_uninitialised }
    }

    fn frame_at(&self, target: usize) -> Verdict<usize> {
        self.map.find(target).ok_or_else(|| self.refuse_target(target as isize))
    }

    #[cold]
    fn refuse_target(&self, target: isize) -> Box<Stop> {
        let (bci, offset) = (self.bci, target - self.bci as isize);
        if offset.unsigned_abs() > MAX_BRANCH {
            let headline = format!("Illegal target of jump or branch (bci {bci} + offset {offset})");
            return self.refuse_at(0, &headline, Reason::FarBranch);
        }
        self.refuse(&format!("Expecting a stackmap frame at branch target {target}"), Reason::NoFrame)
    }

    /// Why the current frame may not flow into the stack map frame `index`, if it may not.
    fn compare_frames(&mut self, arrival: Arrival, index: usize) -> Verdict<Option<Reason>> {
        let differ = |difference| Ok(Some(Reason::Frames { arrival, index, difference }));
        let depth = if arrival.thrown.is_some() { 1 } else { self.frame.depth };
        if depth != self.map.stack(index).len() {
            return differ(Difference::Depth);
        }
        // Locals are listed last first, but classes must be loaded first to last.
        self.differences.clear();
        let locals = self.map.locals(index);
        self.cx.spend(locals.len() + depth)?;
        for (slot, wanted) in locals {
            if wanted != self.frame.local(slot) && wanted != Type::TOP {
                self.differences.push((slot, wanted));
            }
        }
        while let Some((slot, wanted)) = self.differences.pop() {
            if !self.is_subtype(self.frame.local(slot), wanted)? {
                return differ(Difference::Local(slot, wanted));
            }
        }
        for slot in 0..depth {
            let (found, wanted) = (arrival.thrown.unwrap_or(self.frame.stack[slot]), self.map.stack(index)[slot]);
            if !self.is_assignable(found, wanted)? {
                return differ(Difference::Stack(slot, found, wanted));
            }
        }
        if arrival.this_uninitialised && !self.map.this_uninitialised(index) {
            return differ(Difference::Flags);
        }
        Ok(None)
    }
}
