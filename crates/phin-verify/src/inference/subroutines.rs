//! `jsr` and `ret` (JVMS 4.10.2.5). A state lists the subroutines that it is in, each with the locals touched since it
//! was entered. On return, those locals come from the subroutine, and the others from the caller.

use std::ops::Range;

use super::Inferrer;
use super::state::{State, WORD_EFFORT};
use crate::error::Verdict;
use crate::types::{Base, Type};

/// Records in the arena, outermost first. Each is a subroutine's bci, then a bit for each local.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Subroutines {
    start: u32,
    count: u32,
}

impl Subroutines {
    pub const NONE: Self = Self { start: 0, count: 0 };
}

impl Inferrer<'_> {
    pub(super) fn enter_subroutine(&mut self, state: &mut State, bci: usize) -> Verdict {
        self.require(self.nesting_of(state.subroutines, bci).is_none(), "Recursive call to jsr entry")?;
        state.subroutines = self.copy_records(state.subroutines)?;
        state.subroutines.count += 1;
        self.cx.spend(self.record_words() * WORD_EFFORT)?;
        let words = &mut self.arena.subroutines;
        words.push(bci as u64);
        words.resize(words.len() + self.arena.set_words, 0);
        Ok(())
    }

    /// Notes that `local` is read or written.
    #[inline]
    pub(super) fn touch(&mut self, state: &mut State, local: usize) -> Verdict {
        if state.subroutines.count == 0 {
            return Ok(());
        }
        self.cx.spend(state.subroutines.count as usize)?;
        if self.records(state.subroutines).all(|record| self.is_touched(record, local)) {
            return Ok(());
        }
        state.subroutines = self.copy_records(state.subroutines)?;
        for record in self.records(state.subroutines) {
            self.arena.subroutines[record + 1 + local / 64] |= 1 << (local % 64);
        }
        Ok(())
    }

    /// An uninitialised object does not survive the way into or out of a subroutine.
    pub(super) fn forget_new_objects(&mut self, state: &mut State) -> Verdict {
        self.substitute(state, |value| value.base == Base::Uninitialised, Type::TOP)
    }

    /// Passes the state after the `ret` numbered `ret` to each caller of the subroutine at `bci`.
    pub(super) fn return_from(&mut self, ret: usize, bci: usize, state: State) -> Verdict {
        let callers = self.calls.partition_point(|call| call.0 < bci)..self.calls.partition_point(|call| call.0 <= bci);
        for call in callers.rev() {
            let jsr = self.calls[call].1;
            self.cx.spend(1 + state.subroutines.count as usize)?;
            self.require(jsr + 1 < self.steps.len(), "Falling off the end of the code")?;
            let returned_from = *self.steps[jsr].returned_from.get_or_insert(ret as u32);
            self.require(returned_from as usize == ret, "Multiple returns to single jsr")?;
            // A caller that is reached later makes this `ret` run again.
            let Some(caller) = self.steps[jsr].state else { continue };
            let nesting = self.nesting_of(state.subroutines, bci);
            let nesting = nesting.ok_or_else(|| self.refuse("Illegal return from subroutine"))?;
            let record = state.subroutines.start as usize + nesting * self.record_words();
            self.scratch.clear();
            for local in 0..state.locals.len().max(caller.locals.len()) {
                let source = if self.is_touched(record, local) { state.locals } else { caller.locals };
                self.scratch.push(self.arena.local(source, local));
            }
            let subroutines = Subroutines { count: nesting as u32, ..state.subroutines };
            let locals = self.take_locals()?;
            self.flow_to(jsr + 1, State { locals, subroutines, ..state })?;
        }
        Ok(())
    }

    /// Keeps the subroutines that both are in, in the same order, with the locals that either has touched.
    pub(super) fn merge_subroutines(&mut self, known: Subroutines, arriving: Subroutines) -> Verdict<Subroutines> {
        if known.count == 0 || known == arriving {
            return Ok(known);
        }
        let (width, start) = (self.record_words(), self.arena.subroutines.len());
        self.cx.spend(known.count as usize * (width + arriving.count as usize))?;
        let mut candidates = self.records(arriving);
        for record in self.records(known) {
            let words = &mut self.arena.subroutines;
            let mut rest = candidates.clone();
            if let Some(other) = rest.find(|&other| words[other] == words[record]) {
                candidates = rest;
                (0..width).for_each(|word| words.push(words[record + word] | words[other + word]));
            }
        }
        let words = &self.arena.subroutines;
        if words[start..] == words[self.words(known)] {
            self.arena.subroutines.truncate(start);
            return Ok(known);
        }
        let added = words.len() - start;
        self.cx.spend(added * WORD_EFFORT)?;
        Ok(Subroutines { start: start as u32, count: (added / width) as u32 })
    }

    fn record_words(&self) -> usize {
        1 + self.arena.set_words
    }

    fn words(&self, Subroutines { start, count }: Subroutines) -> Range<usize> {
        start as usize..start as usize + count as usize * self.record_words()
    }

    /// Where each record starts.
    fn records(&self, subroutines: Subroutines) -> impl Iterator<Item = usize> + Clone + use<> {
        self.words(subroutines).step_by(self.record_words())
    }

    fn nesting_of(&self, subroutines: Subroutines, bci: usize) -> Option<usize> {
        self.records(subroutines).position(|record| self.arena.subroutines[record] == bci as u64)
    }

    fn is_touched(&self, record: usize, local: usize) -> bool {
        local / 64 < self.arena.set_words && self.arena.subroutines[record + 1 + local / 64] & 1 << (local % 64) != 0
    }

    /// A copy at the end of the arena, which may still be changed.
    fn copy_records(&mut self, subroutines: Subroutines) -> Verdict<Subroutines> {
        let (words, start) = (self.words(subroutines), self.arena.subroutines.len() as u32);
        self.cx.spend(words.len() * WORD_EFFORT)?;
        self.arena.subroutines.extend_from_within(words);
        Ok(Subroutines { start, ..subroutines })
    }
}
