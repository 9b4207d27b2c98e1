//! Which words of a frame hold references, worked out from the bytecode when they are first needed.
//!
//! A dataflow pass keeps the state at the start of each block; a query replays its block. A local whose paths
//! disagree is dead, since verified code cannot read it.

use std::collections::{BTreeMap, BTreeSet};

use phin_abi::baseline_frame;
use phin_classfile::bytecode::{Instruction, Kind, ValueType, decode, instructions};
use phin_classfile::{ClassFile, Code, Method, descriptor};

use crate::effect::effect;

/// Bounds the cost of a query.
const LONGEST_BLOCK: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Value {
    Other,
    Wide,
    Reference,
    /// Names the subroutine by its first bci.
    ReturnAddress(u16),
}

impl Value {
    fn of(value: ValueType) -> Value {
        match value {
            ValueType::Reference => Value::Reference,
            ValueType::Long | ValueType::Double => Value::Wide,
            ValueType::Int | ValueType::Float => Value::Other,
        }
    }
}

#[derive(Clone, Debug)]
struct State {
    locals: Vec<Value>,
    stack: Vec<Value>,
}

impl State {
    fn on_entry(method: Method<'_>, code: &Code<'_>) -> State {
        let mut locals = Vec::from_iter((!method.flags().is_static()).then_some(Value::Reference));
        for kind in descriptor::parameters(method.descriptor()).map(Kind::of) {
            locals.extend(kind.value_type().map(Value::of));
            locals.extend((kind.slots() == 2).then_some(Value::Other));
        }
        locals.resize(code.max_locals.into(), Value::Other);
        State { locals, stack: Vec::new() }
    }

    fn step(&mut self, class: &ClassFile, instruction: &Instruction<'_>) -> Option<()> {
        if let Instruction::Store(value, local) = *instruction {
            let slots = self.locals.get_mut(usize::from(local)..usize::from(local) + value.slots())?;
            slots.fill(Value::Other);
            slots[0] = *self.stack.last()?;
        }
        let widths = self.stack.iter().rev().map(|&value| 1 + usize::from(value == Value::Wide));
        effect(class, instruction, widths)?.apply(&mut self.stack, |value| match *instruction {
            Instruction::Jsr(target) => Value::ReturnAddress(target as u16),
            _ => Value::of(value),
        })
    }
}

#[derive(Debug)]
pub struct FrameMaps {
    /// The state at the start of each reachable block.
    blocks: BTreeMap<usize, State>,
    /// For each subroutine, the bci after each `jsr` to it, and the locals there.
    callers: BTreeMap<usize, BTreeMap<usize, Vec<Value>>>,
    /// The handlers of reachable code.
    caught_at: BTreeSet<usize>,
}

impl FrameMaps {
    pub fn of(method: Method<'_>, code: &Code<'_>) -> FrameMaps {
        let mut maps = FrameMaps { blocks: BTreeMap::new(), callers: BTreeMap::new(), caught_at: BTreeSet::new() };
        let mut flow = Flow { maps: &mut maps, pending: BTreeSet::new(), returns: BTreeSet::new() };
        let starts = block_starts(code);
        let entry = State::on_entry(method, code);
        flow.merge(0, &entry.locals, &entry.stack);
        while let Some(start) = flow.pending.pop_first() {
            flow.run_block(method.class_file(), code, &starts, start);
        }
        maps
    }

    /// Calls `visit` with the offset from `rbp` of each reference before the instruction at `bci`, leaving out the
    /// stack values from `depth` up. In a tagged frame the tags tell the locals, and only the stack is visited.
    pub fn references(
        &self,
        method: Method<'_>,
        frame: &crate::FrameLayout,
        bci: usize,
        depth: usize,
        mut visit: impl FnMut(i32),
    ) {
        let Some(state) = self.state_at(method, bci) else { return };
        let references = |values: Vec<Value>| (0..values.len()).filter(move |&index| values[index] == Value::Reference);
        if !frame.tagged {
            references(state.locals).for_each(|local| visit(baseline_frame::local(local)));
        }
        references(state.stack).take_while(|&index| index < depth).for_each(|index| visit(frame.stack(index)));
    }

    /// Whether an exception can lead to `handler`.
    pub(crate) fn reaches(&self, handler: usize) -> bool {
        self.caught_at.contains(&handler)
    }

    /// Where the `ret` at `bci`, which reads `local`, may continue.
    pub(crate) fn return_targets(&self, method: Method<'_>, bci: usize, local: u16) -> Vec<usize> {
        match self.state_at(method, bci).and_then(|state| state.locals.get(usize::from(local)).copied()) {
            Some(Value::ReturnAddress(start)) => self.callers[&usize::from(start)].keys().copied().collect(),
            _ => Vec::new(),
        }
    }

    fn state_at(&self, method: Method<'_>, bci: usize) -> Option<State> {
        let (&start, state) = self.blocks.range(..=bci).next_back()?;
        let (code, mut at, mut state) = (method.code()?, start, state.clone());
        while at < bci {
            let (instruction, next) = decode(code.bytes, at).ok()?;
            state.step(method.class_file(), &instruction)?;
            at = next;
        }
        Some(state)
    }
}

fn block_starts(code: &Code<'_>) -> Vec<bool> {
    let mut starts = vec![false; code.bytes.len()];
    let mut mark = |bci: usize| starts.get_mut(bci).into_iter().for_each(|start| *start = true);
    code.handlers().flat_map(|handler| [handler.start, handler.end, handler.handler]).for_each(&mut mark);
    // Many locals make a state dear to keep, so such methods get fewer of them.
    let longest = LONGEST_BLOCK.max(usize::from(code.max_locals) / 8);
    for (count, (bci, instruction)) in instructions(code.bytes).flatten().enumerate() {
        instruction.for_each_target(&mut mark);
        if count % longest == 0 {
            mark(bci);
        }
    }
    starts
}

struct Flow<'a> {
    maps: &'a mut FrameMaps,
    pending: BTreeSet<usize>,
    /// The blocks that end in `ret`, which must run again when a subroutine gains a caller.
    returns: BTreeSet<usize>,
}

impl Flow<'_> {
    fn merge(&mut self, bci: usize, locals: &[Value], stack: &[Value]) {
        let mut changed = false;
        let state = self.maps.blocks.entry(bci).or_insert_with(|| {
            changed = true;
            State { locals: locals.to_vec(), stack: stack.to_vec() }
        });
        for (old, &new) in state.locals.iter_mut().zip(locals).chain(state.stack.iter_mut().zip(stack)) {
            if *old != new && *old != Value::Other {
                (*old, changed) = (Value::Other, true);
            }
        }
        if changed {
            self.pending.insert(bci);
        }
    }

    fn run_block(&mut self, class: &ClassFile, code: &Code<'_>, starts: &[bool], start: usize) -> Option<()> {
        let mut state = self.maps.blocks[&start].clone();
        let handlers: Vec<_> = code.handlers().filter(|h| (h.start..h.end).contains(&start)).collect();
        self.maps.caught_at.extend(handlers.iter().map(|handler| handler.handler));
        let (mut bci, mut locals_changed) = (start, true);
        loop {
            if locals_changed {
                handlers.iter().for_each(|handler| self.merge(handler.handler, &state.locals, &[Value::Reference]));
            }
            let (instruction, next) = decode(code.bytes, bci).ok()?;
            state.step(class, &instruction)?;
            locals_changed = matches!(instruction, Instruction::Store(..));
            instruction.for_each_target(|target| self.merge(target, &state.locals, &state.stack));
            match instruction {
                Instruction::Jsr(target) => {
                    self.maps.callers.entry(target).or_default().insert(next, state.locals.clone());
                    self.pending.extend(&self.returns);
                }
                Instruction::Ret(local) => self.return_from(start, &state, local)?,
                _ => {}
            }
            if !instruction.falls_through() {
                return Some(());
            }
            if *starts.get(next)? {
                self.merge(next, &state.locals, &state.stack);
                return Some(());
            }
            bci = next;
        }
    }

    fn return_from(&mut self, block: usize, state: &State, local: u16) -> Option<()> {
        self.returns.insert(block);
        let Value::ReturnAddress(subroutine) = *state.locals.get(usize::from(local))? else { return None };
        for (next, mut locals) in self.maps.callers[&usize::from(subroutine)].clone() {
            // Only return addresses matter in a tagged frame's locals, and the caller's outlast the subroutine.
            for (kept, &new) in locals.iter_mut().zip(&state.locals) {
                if !matches!(kept, Value::ReturnAddress(_)) {
                    *kept = new;
                }
            }
            self.merge(next, &locals, &state.stack);
        }
        Some(())
    }
}
