//! Control flow: visiting a method's nodes, and splitting, merging and looping paths.

use super::{Builder, Built, MOST_NODES, Path, State, Stop, refuse};
use crate::ir::*;
use crate::runtime::Reason;
use phin_classfile::bytecode::{Instruction, Operands};
use phin_classfile::descriptor;

/// A branch is pruned only if it has gone the other way at least this often.
pub(super) const TRUSTED_COUNT: u64 = 20;
const LEAST_FREQUENCY: f32 = 1e-12;
const GREATEST_FREQUENCY: f32 = 1e12;
const MOST_THREADED_PATHS: usize = 12;
pub(super) const UNLIKELY: f32 = 0.001;

/// The path that is left, unless it ended.
pub(super) fn survivor<T>(outcome: Built<T>) -> Built<Option<T>> {
    match outcome {
        Err(Stop::Ended) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Builder<'_> {
    /// Parses the current scope, starting with the current path.
    pub(super) fn parse_method(&mut self) -> Built {
        let (flow, first) = (self.scope().flow.clone(), self.take_path());
        self.scope_mut().waiting[0].push(first);
        for (position, &node) in flow.order.iter().enumerate() {
            let paths = std::mem::take(&mut self.scope_mut().waiting[position]);
            if !paths.is_empty() {
                self.scope_mut().node = node;
                survivor(self.parse_node(node, paths))?;
            }
        }
        if self.graph.nodes.len() > MOST_NODES { refuse("too large a graph") } else { Ok(()) }
    }

    fn parse_node(&mut self, node: usize, paths: Vec<Path>) -> Built {
        let flow = self.scope().flow.clone();
        let steps = flow.block(node).steps.clone();
        if flow.loop_at(node).is_some() {
            self.merge(paths, steps.start)?;
            self.enter_loop(node, steps.start);
        } else {
            self.thread_or_merge(paths, steps.start)?;
        }
        for step in steps {
            self.execute(step)?;
        }
        self.fall_through()
    }

    pub(super) fn begin_step(&mut self, step: usize) {
        let operands = self.path.state.stack.clone();
        let scope = self.scope_mut();
        (scope.step, scope.operands, scope.frame_before) = (step, operands, None);
    }

    pub(super) fn take_path(&mut self) -> Path {
        let block = self.path.block;
        std::mem::replace(&mut self.path, Path { block, state: State::default(), memory: Default::default() })
    }

    /// Runs `action` on a path, if there is one, and adds what is left of it to `outcomes`.
    pub(super) fn follow(
        &mut self,
        path: Option<Path>,
        outcomes: &mut Vec<Path>,
        action: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let Some(path) = path else { return Ok(()) };
        self.path = path;
        if survivor(action(self))?.is_some() {
            outcomes.push(self.take_path());
        }
        Ok(())
    }

    /// Carries on with a path, if there is one.
    pub(super) fn resume(&mut self, path: Option<Path>) -> Built {
        self.path = path.ok_or(Stop::Ended)?;
        Ok(())
    }

    /// A copy of the current path in a new block that follows the current one.
    pub(super) fn successor(&mut self, probability: f32) -> Path {
        let block = self.graph.add_block(&[self.path.block], (self.frequency() * probability).max(LEAST_FREQUENCY));
        Path { block, ..self.path.clone() }
    }

    /// Ends the current path, and gives those on which the condition holds and fails.
    pub(super) fn split(&mut self, condition: Condition, probability: f32) -> [Option<Path>; 2] {
        let condition = condition.canonical(&self.graph);
        match self.numbering.decide(&self.graph, self.path.block, condition) {
            Some(true) => [Some(self.take_path()), None],
            Some(false) => [None, Some(self.take_path())],
            None => {
                self.append(Op::Branch(condition.test), Ty::Void, &[condition.a, condition.b]);
                [(condition, probability), (condition.negated(), 1.0 - probability)].map(|(condition, probability)| {
                    let path = self.successor(probability);
                    self.numbering.learn(&self.graph, path.block, condition);
                    Some(path)
                })
            }
        }
    }

    pub(super) fn branch(&mut self, condition: Condition, target: usize) -> Built {
        let [taken, not_taken] = self.vm.branch_counts(self.spot()).map(u64::from);
        if taken + not_taken >= TRUSTED_COUNT && (taken == 0 || not_taken == 0) && !self.has_trapped(Reason::Unreached)
        {
            self.guard(if taken == 0 { condition.negated() } else { condition }, Reason::Unreached)?;
            return if taken == 0 { self.fall_through() } else { self.jump(target) };
        }
        // What the profile has not seen is guessed: code that throws is unlikely.
        let (flow, next) = (&self.scope().flow, self.scope().flow.steps.get(self.scope().step + 1));
        let guess = |bci: usize| if flow.ends_by_throwing(bci) { UNLIKELY } else { 0.5 };
        let (taken, not_taken) =
            (taken as f32 + guess(target), not_taken as f32 + guess(next.map_or(target, |next| next.bci as usize)));
        let [yes, no] = self.split(condition, taken / (taken + not_taken));
        self.follow(yes, &mut Vec::new(), |builder| builder.jump(target))?;
        self.resume(no)?;
        self.fall_through()
    }

    fn fall_through(&mut self) -> Built {
        let scope = self.scope();
        match scope.flow.steps.get(scope.flow.block(scope.node).steps.end) {
            Some(next) => self.jump(next.bci as usize),
            None => refuse("execution runs off the end"),
        }
    }

    pub(super) fn jump(&mut self, bci: usize) -> Built {
        let (path, scope) = (self.take_path(), self.scopes.last_mut().expect("a scope is open"));
        let target = scope.flow.target(scope.node, bci);
        if scope.flow.is_forward(scope.node, target) {
            scope.waiting[scope.flow.position(target)].push(path);
            return Err(Stop::Ended);
        }
        let Some((_, header, state)) = scope.headers.iter().find(|header| header.0 == target) else {
            return refuse("a loop with two entries");
        };
        if state.locks != path.state.locks || state.stack.len() != path.state.stack.len() {
            return refuse("unstructured locking");
        }
        for (&phi, &input) in state.values().zip(path.state.values()) {
            if phi != Value::NONE && self.graph[phi].op == Op::Phi && self.graph[phi].block == *header {
                if input == Value::NONE || self.graph[input].ty != self.graph[phi].ty {
                    return refuse("a local changes its type in a loop");
                }
                self.graph[phi].args.push(input);
            }
        }
        let header = *header;
        self.close_loop(path.block, header)
    }

    /// Carries on in a new loop header.
    pub(super) fn open_loop(&mut self, iterations: f32) -> BlockId {
        self.append(Op::Goto, Ty::Void, &[]);
        self.path.block =
            self.graph.add_block(&[self.path.block], (self.frequency() * iterations).min(GREATEST_FREQUENCY));
        self.path.memory.kill(Alias::EVERYTHING);
        self.path.block
    }

    pub(super) fn close_loop(&mut self, latch: BlockId, header: BlockId) -> Built {
        self.graph.append(latch, Op::Goto, Ty::Void, &[]);
        self.graph.add_edge(latch, header);
        Err(Stop::Ended)
    }

    fn enter_loop(&mut self, node: usize, step: usize) {
        let flow = self.scope().flow.clone();
        let info = flow.loop_at(node).expect("the node is a header");
        self.begin_step(step);
        if !self.has_trapped(Reason::Hoisted) {
            let predict_ranges = !self.has_trapped(Reason::LoopRange);
            self.append_at(Op::LoopEntry { predict_ranges }, Ty::Void, &[], Resume::Trap(Reason::Hoisted));
        }
        let header = self.open_loop(info.iterations);
        let State { locals, stack, .. } = &mut self.path.state;
        for (local, value) in locals.iter_mut().enumerate() {
            if !flow.steps[step].live.contains(local) {
                *value = Value::NONE;
            }
        }
        let assigned =
            locals.iter_mut().enumerate().filter(|local| info.assigned.contains(local.0) && *local.1 != Value::NONE);
        for value in assigned.map(|local| local.1).chain(stack) {
            *value = self.graph.add_phi(header, self.graph[*value].ty, &[*value]);
        }
        let state = self.path.state.clone();
        self.scope_mut().headers.push((node, header, state));
        self.begin_step(step);
        self.append_at(Op::Poll, Ty::Void, &[], Resume::Before);
    }

    /// Brings together the paths on which the current instruction has completed.
    pub(super) fn join(&mut self, paths: Vec<Path>) -> Built {
        let scope = self.scope();
        let next = scope.step + 1;
        if next < scope.flow.block(scope.node).steps.end {
            return self.thread_or_merge(paths, next);
        }
        paths.into_iter().try_for_each(|path| self.follow(Some(path), &mut Vec::new(), Self::fall_through))?;
        Err(Stop::Ended)
    }

    /// Merges the paths, unless the next instruction would only tell them apart again.
    fn thread_or_merge(&mut self, paths: Vec<Path>, step: usize) -> Built {
        let has_constant = |path: &Path| path.state.stack.last().is_some_and(|&top| self.graph[top].op.is_constant());
        let threads = match self.scope().flow.steps[step].instruction {
            Instruction::If { operands: Operands::Zero | Operands::Null, .. } => paths.iter().any(has_constant),
            Instruction::Return(_) => !self.scope().declaration.flags().is_synchronized(),
            Instruction::Goto(_) => true,
            _ => false,
        };
        if !threads || paths.len() == 1 {
            return self.merge(paths, step);
        }
        for path in self.group_by_top(paths, step)? {
            self.follow(Some(path), &mut Vec::new(), |builder| builder.execute(step))?;
        }
        Err(Stop::Ended)
    }

    /// Before a test, merges the paths that have no constant to test. Merges too many paths in any case.
    fn group_by_top(&mut self, paths: Vec<Path>, step: usize) -> Built<Vec<Path>> {
        let is_test = matches!(self.scope().flow.steps[step].instruction, Instruction::If { .. });
        let is_crowded = paths.len() > MOST_THREADED_PATHS;
        let (mut apart, together): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| {
            path.state.stack.last().is_some_and(|&top| self.graph[top].op.is_constant()) || !is_test && !is_crowded
        });
        if !together.is_empty() {
            self.merge(together, step)?;
            apart.push(self.take_path());
        }
        Ok(apart)
    }

    /// Makes one current path of several, keeping the locals that are live before `step`.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>, step: usize) -> Built {
        if paths.len() <= 1 {
            return self.resume(paths.pop());
        }
        let shape = |path: &Path| (path.state.locks.len(), path.state.stack.len());
        if paths.iter().any(|path| shape(path) != shape(&paths[0])) {
            return refuse("unstructured locking");
        }
        let preds: Vec<BlockId> = paths.iter().map(|path| path.block).collect();
        preds.iter().for_each(|&pred| _ = self.graph.append(pred, Op::Goto, Ty::Void, &[]));
        let block = self.graph.add_block(&preds, preds.iter().map(|&pred| self.graph[pred].frequency).sum());
        self.path = Path { block, ..paths[0].clone() };
        paths[1..].iter().for_each(|path| self.path.memory.intersect(&path.memory));
        let flow = self.scope().flow.clone();
        for local in 0..self.path.state.locals.len() {
            let is_live = flow.steps[step].live.contains(local);
            self.path.state.locals[local] =
                if is_live { self.merge_values(&paths, |state| state.locals[local]) } else { Value::NONE };
        }
        for index in 0..self.path.state.stack.len() {
            self.path.state.stack[index] = self.merge_values(&paths, |state| state.stack[index]);
        }
        for index in 0..self.path.state.locks.len() {
            self.path.state.locks[index] = self.merge_values(&paths, |state| state.locks[index]);
        }
        if self.path.state.stack.contains(&Value::NONE) { refuse("operand stacks disagree") } else { Ok(()) }
    }

    fn merge_values(&mut self, paths: &[Path], pick: impl Fn(&State) -> Value) -> Value {
        let first = pick(&paths[0].state);
        if paths.iter().all(|path| pick(&path.state) == first) {
            return first;
        }
        let inputs: Args = paths.iter().map(|path| pick(&path.state)).collect();
        if inputs.contains(&Value::NONE) || inputs.iter().any(|&input| self.graph[input].ty != self.graph[first].ty) {
            return Value::NONE;
        }
        let phi = self.graph.add_phi(self.path.block, self.graph[first].ty, &inputs);
        if self.graph[phi].ty == Ty::Ref {
            self.learn_from_inputs(phi);
        }
        phi
    }

    pub(super) fn leave_method(&mut self, result: Option<Value>) -> Built {
        let declaration = self.scope().declaration;
        if self.path.state.locks.len() != usize::from(declaration.flags().is_synchronized()) {
            return refuse("unstructured locking");
        }
        if let [object] = *self.path.state.locks {
            self.append_at(Op::Unlock, Ty::Void, &[object], Resume::Before);
        }
        let kind = Kind::of(descriptor::return_kind(declaration.descriptor()));
        let result = result.zip(kind).map(|(value, kind)| self.narrow(value, kind));
        if self.scopes.len() == 1 {
            self.append(Op::Return, Ty::Void, result.as_slice());
        } else {
            self.path.state.stack = result.into_iter().collect();
            let path = self.take_path();
            self.scope_mut().returns.push(path);
        }
        Err(Stop::Ended)
    }
}

impl State {
    fn values(&self) -> impl Iterator<Item = &Value> {
        self.locals.iter().chain(&self.stack)
    }
}
