//! The state before an instruction. Its parts are immutable and live in an arena, so states are copied freely and
//! share whatever an instruction leaves alone.

use std::ops::Range;

use super::Inferrer;
use super::subroutines::Subroutines;
use crate::error::Verdict;
use crate::types::Type;

/// The effort charged for each word that the arena gains, which bounds its size.
pub(super) const WORD_EFFORT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct State {
    pub locals: Locals,
    pub stack: Stack,
    pub subroutines: Subroutines,
    /// Whether `this`, in a constructor, is initialised on every path.
    pub is_constructed: bool,
    /// Whether, on some path, `super(...)` or `this(...)` has thrown.
    pub construction_failed: bool,
}

/// Any further local is unusable. A long or double fills two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Locals {
    start: u32,
    count: u32,
}

/// A linked list, in which a long or double is one item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stack {
    /// Meaningless if the stack is empty.
    top: u32,
    /// In slots.
    pub depth: u32,
}

impl Stack {
    pub const EMPTY: Self = Self { top: 0, depth: 0 };
}

impl Locals {
    pub fn len(self) -> usize {
        self.count as usize
    }

    pub fn truncated(self, count: usize) -> Self {
        Self { count: self.count.min(count as u32), ..self }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

#[derive(Default)]
pub(super) struct Arena {
    locals: Vec<Type>,
    items: Vec<(Type, Stack)>,
    /// See [`Subroutines`].
    pub subroutines: Vec<u64>,
    /// The words of a set of locals.
    pub set_words: usize,
}

impl Arena {
    pub fn reset(&mut self, max_locals: u16) {
        self.locals.clear();
        self.items.clear();
        self.subroutines.clear();
        self.set_words = usize::from(max_locals).div_ceil(64);
    }

    #[inline]
    pub fn push(&mut self, below: Stack, value: Type) -> Stack {
        self.items.push((value, below));
        Stack { top: self.items.len() as u32 - 1, depth: below.depth + value.size() as u32 }
    }

    #[inline]
    pub fn pop(&self, stack: Stack) -> Option<(Type, Stack)> {
        (stack.depth > 0).then(|| self.items[stack.top as usize])
    }

    /// Top first.
    pub fn values(&self, stack: Stack) -> impl Iterator<Item = Type> {
        std::iter::successors(self.pop(stack), |&(_, below)| self.pop(below)).map(|(value, _)| value)
    }

    #[inline]
    pub fn locals(&self, locals: Locals) -> &[Type] {
        &self.locals[locals.range()]
    }

    #[inline]
    pub fn local(&self, locals: Locals, index: usize) -> Type {
        self.locals(locals).get(index).copied().unwrap_or(Type::TOP)
    }
}

impl Inferrer<'_> {
    /// Moves `scratch` into the arena.
    pub(super) fn take_locals(&mut self) -> Verdict<Locals> {
        self.cx.spend(self.scratch.len() * WORD_EFFORT)?;
        let locals = Locals { start: self.arena.locals.len() as u32, count: self.scratch.len() as u32 };
        self.arena.locals.append(&mut self.scratch);
        Ok(locals)
    }

    /// Moves `scratch`, which is top first, onto `below`.
    pub(super) fn take_stack(&mut self, below: Stack) -> Verdict<Stack> {
        self.cx.spend(self.scratch.len() * 2 * WORD_EFFORT)?;
        Ok(self.scratch.drain(..).rev().fold(below, |below, value| self.arena.push(below, value)))
    }

    pub(super) fn with_local(&mut self, locals: Locals, index: usize, value: Type) -> Verdict<Locals> {
        let (old, end) = (self.arena.locals(locals), index + value.size());
        if old.get(index..end).is_some_and(|old| old.iter().copied().eq(value.slots())) {
            return Ok(locals);
        }
        // Methods tend to fill their locals in order, which can then grow in place.
        if index == locals.len() && locals.range().end == self.arena.locals.len() {
            self.arena.locals.extend(value.slots());
            return Ok(Locals { count: end as u32, ..locals });
        }
        self.scratch.clear();
        self.scratch.extend(old);
        self.scratch.resize(end.max(old.len()), Type::TOP);
        self.scratch[end - 1] = value.high_half().unwrap_or(value);
        self.scratch[index] = value;
        self.take_locals()
    }

    /// Replaces each local and stack item that `matches` with `new`.
    pub(super) fn substitute(&mut self, state: &mut State, matches: impl Fn(Type) -> bool, new: Type) -> Verdict {
        self.cx.spend(state.locals.len() + state.stack.depth as usize)?;
        let replace = |old| if matches(old) { new } else { old };
        self.scratch.clear();
        if self.arena.locals(state.locals).iter().any(|&local| matches(local)) {
            self.scratch.extend(self.arena.locals(state.locals).iter().map(|&local| replace(local)));
            state.locals = self.take_locals()?;
        }
        let deepest = self.arena.values(state.stack).enumerate().filter(|&(_, value)| matches(value)).last();
        for _ in 0..deepest.map_or(0, |(depth, _)| depth + 1) {
            if let Some((value, below)) = self.arena.pop(state.stack) {
                self.scratch.push(replace(value));
                state.stack = below;
            }
        }
        state.stack = self.take_stack(state.stack)?;
        Ok(())
    }

    /// The state of an instruction that is reached in both of these.
    pub(super) fn merge_states(&mut self, known: State, arriving: State) -> Verdict<State> {
        Ok(State {
            stack: self.merge_stacks(known.stack, arriving.stack)?,
            locals: self.merge_locals(known.locals, arriving.locals)?,
            subroutines: self.merge_subroutines(known.subroutines, arriving.subroutines)?,
            is_constructed: known.is_constructed && arriving.is_constructed,
            construction_failed: known.construction_failed || arriving.construction_failed,
        })
    }

    fn merge_stacks(&mut self, known: Stack, arriving: Stack) -> Verdict<Stack> {
        if known.depth != arriving.depth {
            return Err(self.refuse(&format!("Inconsistent stack height {} != {}", arriving.depth, known.depth)));
        }
        let mut rest = (known, arriving);
        loop {
            let Some((old, new)) = self.pop_both(&mut rest)? else { return Ok(known) };
            if !self.is_assignable(new, old)? {
                break;
            }
        }
        rest = (known, arriving);
        self.scratch.clear();
        while let Some((old, new)) = self.pop_both(&mut rest)? {
            let joined = self.join(old, new)?;
            self.require(joined != Type::TOP, "Mismatched stack types")?;
            self.scratch.push(joined);
        }
        self.take_stack(rest.0)
    }

    /// The top items of two stacks, until these have nothing left but what they share.
    fn pop_both(&mut self, stacks: &mut (Stack, Stack)) -> Verdict<Option<(Type, Type)>> {
        self.cx.spend(1)?;
        let tops = self.arena.pop(stacks.0).zip(self.arena.pop(stacks.1)).filter(|_| stacks.0 != stacks.1);
        let Some(((old, below_old), (new, below_new))) = tops else { return Ok(None) };
        self.require(old.size() == new.size(), "Mismatched stack types")?;
        *stacks = (below_old, below_new);
        Ok(Some((old, new)))
    }

    fn merge_locals(&mut self, known: Locals, arriving: Locals) -> Verdict<Locals> {
        let known = known.truncated(arriving.len());
        if known.start == arriving.start {
            return Ok(known);
        }
        self.cx.spend(known.len())?;
        let pair = |arena: &Arena, index| (arena.local(known, index), arena.local(arriving, index));
        for first in 0..known.len() {
            let (old, new) = pair(&self.arena, first);
            if self.is_assignable(new, old)? {
                continue;
            }
            self.scratch.clear();
            self.scratch.extend(&self.arena.locals(known)[..first]);
            for index in first..known.len() {
                let (old, new) = pair(&self.arena, index);
                let joined = self.join(new, old)?;
                self.scratch.push(joined);
            }
            while self.scratch.pop_if(|last| *last == Type::TOP).is_some() {}
            return self.take_locals();
        }
        Ok(known)
    }
}
