//! What the builder must know of a method before parsing it: basic blocks, live locals, loops and a visiting order.
//!
//! The builder visits *nodes*. A node is a basic block, except where a loop is entered from the side, by a jump or
//! because compilation starts there: the rest of that iteration is a copy of its own, so that every loop keeps one entry.

use crate::Refusal;
use crate::ir::BitSet;
use crate::runtime::{MethodId, Runtime, Spot};
use phin_classfile::bytecode::{self, Instruction, ValueType};
use phin_classfile::{Code, Handler};
use smallvec::SmallVec;
use std::ops::Range;

const MOST_LOCALS: u16 = 1024;
/// For a loop that has no profile.
const GUESSED_ITERATIONS: f32 = 10.0;
/// Counts each block in every copy that might exist.
const MOST_POSSIBLE_NODES: usize = 1 << 18;
const UNVISITED: u32 = u32::MAX;

pub struct Step<'a> {
    pub bci: u32,
    pub instruction: Instruction<'a>,
    /// The locals that may be read from just before this instruction on, by handlers too.
    pub live: BitSet,
}

pub struct BasicBlock {
    pub steps: Range<usize>,
    succs: SmallVec<[usize; 2]>,
    /// Indices into `Flow::handlers`, in the order in which they are tried.
    pub handlers: SmallVec<[usize; 2]>,
}

pub struct Catcher {
    pub row: Handler,
    pub entered: bool,
}

pub struct LoopInfo {
    pub assigned: BitSet,
    pub iterations: f32,
    nodes: BitSet,
    has_side_entry: bool,
}

/// A loop that is entered from the side.
struct SplitLoop {
    header: usize,
    blocks: BitSet,
    /// How many such loops are around it.
    depth: usize,
}

pub struct Flow<'a> {
    pub steps: Vec<Step<'a>>,
    blocks: Vec<BasicBlock>,
    pub handlers: Vec<Catcher>,
    /// For each bci that starts a block, that block.
    block_starts: Vec<u16>,
    split_loops: Vec<SplitLoop>,
    copies: usize,
    /// The reachable nodes in reverse postorder.
    pub order: Vec<usize>,
    positions: Vec<u32>,
    loops: Vec<(usize, LoopInfo)>,
}

impl<'a> Flow<'a> {
    pub fn new(vm: &dyn Runtime, method: MethodId, code: Code<'a>, entry: Option<u32>) -> Result<Self, Refusal> {
        if code.max_locals > MOST_LOCALS {
            return Err(Refusal("too many locals"));
        }
        let entered = |row: &Handler| vm.handler_entered(Spot { method, bci: row.handler as u32 });
        let mut flow = Flow {
            steps: Vec::with_capacity(code.bytes.len() / 2 + 1),
            blocks: Vec::new(),
            handlers: code.handlers().map(|row| Catcher { entered: entered(&row), row }).collect(),
            block_starts: vec![0; code.bytes.len() + 1],
            split_loops: Vec::new(),
            copies: 1,
            order: Vec::new(),
            positions: Vec::new(),
            loops: Vec::new(),
        };
        flow.find_blocks(code)?;
        flow.find_live_locals();
        flow.find_loops(0, code.max_locals.into());
        if entry.is_some() || flow.has_side_entry() {
            let first = flow.block_at(entry.unwrap_or(0) as usize);
            flow.split(first)?;
            flow.find_loops(flow.node_of(None, first), code.max_locals.into());
        }
        if flow.has_side_entry() {
            return Err(Refusal("a loop with two entries"));
        }
        for index in 0..flow.loops.len() {
            flow.loops[index].1.iterations = flow.count_iterations(vm, method, &flow.loops[index].1.nodes);
        }
        Ok(flow)
    }

    fn has_side_entry(&self) -> bool {
        self.loops.iter().any(|(_, body)| body.has_side_entry)
    }

    /// Decides which loops get copies, when compilation starts at the block `first`.
    fn split(&mut self, first: usize) -> Result<(), Refusal> {
        for (header, body) in std::mem::take(&mut self.loops) {
            if body.has_side_entry || header != first && body.nodes.contains(first) {
                let depth = self.split_loops.iter().filter(|outer| outer.blocks.contains(header)).count();
                self.copies = self.copies.max(2 << depth);
                self.split_loops.push(SplitLoop { header, blocks: body.nodes, depth });
            }
            if self.copies * self.blocks.len() > MOST_POSSIBLE_NODES {
                return Err(Refusal("too many loops with two entries"));
            }
        }
        Ok(())
    }

    fn find_blocks(&mut self, code: Code<'a>) -> Result<(), Refusal> {
        let mut starts = vec![false; code.bytes.len() + 1];
        let mut is_after_jump = true;
        for decoded in bytecode::instructions(code.bytes) {
            let (bci, instruction) = decoded.map_err(|_| Refusal("malformed code"))?;
            if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)) {
                return Err(Refusal("subroutines"));
            }
            starts[bci] |= is_after_jump;
            is_after_jump = !instruction.falls_through() || matches!(instruction, Instruction::If { .. });
            instruction.for_each_target(|target| starts[target] = true);
            self.steps.push(Step { bci: bci as u32, instruction, live: BitSet::new(usize::from(code.max_locals) + 1) });
        }
        self.handlers
            .iter()
            .flat_map(|Catcher { row, .. }| [row.start, row.end, row.handler])
            .for_each(|bci| starts[bci] = true);
        for (index, bci) in self.steps.iter().map(|step| step.bci as usize).enumerate() {
            if starts[bci] {
                self.block_starts[bci] = self.blocks.len() as u16;
                let covers = |&row: &usize| (self.handlers[row].row.start..self.handlers[row].row.end).contains(&bci);
                let handlers = (0..self.handlers.len()).filter(covers).collect();
                self.blocks.push(BasicBlock { steps: index..index, succs: SmallVec::new(), handlers });
            }
            self.blocks.last_mut().expect("bci 0 starts a block").steps.end += 1;
        }
        let count = self.blocks.len();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let last = self.steps[block.steps.end - 1].instruction;
            last.for_each_target(|target| block.succs.push(self.block_starts[target].into()));
            block.succs.extend((last.falls_through() && index + 1 < count).then_some(index + 1));
        }
        Ok(())
    }

    fn find_live_locals(&mut self) {
        let empty = self.steps[0].live.clone();
        let has_cycles = !self.handlers.is_empty()
            || self.blocks.iter().enumerate().any(|(index, block)| block.succs.iter().any(|&succ| succ <= index));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, block) in self.blocks.iter().enumerate().rev() {
                let (mut live, mut caught) = (empty.clone(), empty.clone());
                let on_entry = |block: usize| &self.steps[self.blocks[block].steps.start].live;
                block.succs.iter().for_each(|&succ| live.add_all(on_entry(succ)));
                block
                    .handlers
                    .iter()
                    .for_each(|&row| caught.add_all(on_entry(self.block_at(self.handlers[row].row.handler))));
                let before = on_entry(index).clone();
                for step in self.steps[block.steps.clone()].iter_mut().rev() {
                    match step.instruction {
                        Instruction::Store(_, local) => live.remove(local.into()),
                        Instruction::Load(_, local) | Instruction::Increment(local, _) => _ = live.insert(local.into()),
                        _ => {}
                    }
                    live.add_all(&caught);
                    step.live.clone_from(&live);
                }
                changed |= has_cycles && live != before;
            }
        }
    }

    /// The successors of a node, each with whether an exception leads there.
    fn successors(&self, node: usize) -> impl Iterator<Item = (usize, bool)> {
        let block = self.block(node);
        let handlers = block.handlers.iter().map(|&row| &self.handlers[row]).filter(|catcher| catcher.entered);
        let caught = handlers.map(move |catcher| (self.target(node, catcher.row.handler), true));
        caught.chain(block.succs.iter().map(move |&succ| (self.node_of(Some(node), succ), false)))
    }

    fn find_order(&mut self, entry: usize) {
        let mut positions = vec![UNVISITED; self.copies * self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = vec![(entry, self.successors(entry))];
        positions[entry] = 0;
        while let Some((node, successors)) = path.last_mut() {
            match successors.find(|succ| positions[succ.0] == UNVISITED) {
                Some((succ, _)) => {
                    positions[succ] = 0;
                    path.push((succ, self.successors(succ)));
                }
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        drop(path);
        order.reverse();
        order.iter().zip(0..).for_each(|(&node, position)| positions[node] = position);
        (self.order, self.positions) = (order, positions);
    }

    /// Exceptions that lead backwards are left to the VM, so they make no loops.
    fn find_loops(&mut self, entry: usize, locals: usize) {
        self.find_order(entry);
        let edges = || {
            self.order.iter().flat_map(|&node| self.successors(node).map(move |(succ, thrown)| (node, succ, thrown)))
        };
        if edges().all(|(node, succ, thrown)| thrown || self.is_forward(node, succ)) {
            return;
        }
        let mut preds = vec![SmallVec::<[usize; 2]>::new(); self.positions.len()];
        edges()
            .filter(|&(node, succ, thrown)| !thrown || self.is_forward(node, succ))
            .for_each(|edge| preds[edge.1].push(edge.0));
        for &header in &self.order {
            let mut work: Vec<usize> =
                preds[header].iter().copied().filter(|&pred| !self.is_forward(pred, header)).collect();
            if work.is_empty() {
                continue;
            }
            let (mut nodes, mut assigned) = (BitSet::new(preds.len()), BitSet::new(locals + 1));
            let mut has_side_entry = false;
            nodes.insert(header);
            while let Some(node) = work.pop() {
                if self.is_forward(node, header) {
                    has_side_entry = true;
                } else if nodes.insert(node) {
                    work.extend(&preds[node]);
                }
            }
            for step in nodes.iter().flat_map(|node| &self.steps[self.block(node).steps.clone()]) {
                if let Instruction::Store(_, local) | Instruction::Increment(local, _) = step.instruction {
                    assigned.insert(local.into());
                }
            }
            self.loops.push((header, LoopInfo { assigned, iterations: GUESSED_ITERATIONS, nodes, has_side_entry }));
        }
    }

    /// How often the loop's first branch ran for each time that the loop was left.
    fn count_iterations(&self, vm: &dyn Runtime, method: MethodId, nodes: &BitSet) -> f32 {
        let (mut runs, mut exits) = (None, 0.0);
        for &node in self.order.iter().filter(|&&node| nodes.contains(node)) {
            let block = self.block(node);
            let last = &self.steps[block.steps.end - 1];
            let spot = Spot { method, bci: last.bci };
            let counts = match last.instruction {
                Instruction::If { .. } => vm.branch_counts(spot).to_vec(),
                // A block's successors start with the default.
                Instruction::Switch(_) => {
                    let mut counts = vm.switch_counts(spot);
                    let shift = usize::from(!counts.is_empty());
                    counts.rotate_right(shift);
                    counts
                }
                _ => continue,
            };
            runs.get_or_insert(counts.iter().map(|&count| count as f32).sum::<f32>());
            let leaving =
                block.succs.iter().zip(counts).filter(|edge| !nodes.contains(self.node_of(Some(node), *edge.0)));
            exits += leaving.map(|edge| edge.1 as f32).sum::<f32>();
        }
        runs.filter(|&runs| runs > 0.0).map_or(GUESSED_ITERATIONS, |runs| (runs / exits.max(1.0)).max(1.0))
    }

    /// For the block that starts at `bci`.
    pub fn ends_by_throwing(&self, bci: usize) -> bool {
        matches!(self.steps[self.blocks[self.block_at(bci)].steps.end - 1].instruction, Instruction::Throw)
    }

    pub fn has_handlers(&self, bci: u32) -> bool {
        self.handlers.iter().any(|Catcher { row, .. }| (row.start..row.end).contains(&(bci as usize)))
    }

    fn block_at(&self, bci: usize) -> usize {
        self.block_starts[bci].into()
    }

    /// The copy of `block` that control reaches from the node `from`, or starts at. A copy's number has a bit for
    /// each loop around the block that was entered from the side, and whose header has not been reached since.
    fn node_of(&self, from: Option<usize>, block: usize) -> usize {
        let count = self.blocks.len();
        let is_unfinished = |split: &&SplitLoop| {
            split.header != block
                && split.blocks.contains(block)
                && from
                    .is_none_or(|from| !split.blocks.contains(from % count) || (from / count) >> split.depth & 1 != 0)
        };
        self.split_loops.iter().filter(is_unfinished).fold(0, |copy, split| copy | 1 << split.depth) * count + block
    }

    /// The node that a jump from `from` to `bci` reaches.
    pub fn target(&self, from: usize, bci: usize) -> usize {
        self.node_of(Some(from), self.block_at(bci))
    }

    pub fn block(&self, node: usize) -> &BasicBlock {
        &self.blocks[node % self.blocks.len()]
    }

    pub fn position(&self, node: usize) -> usize {
        self.positions[node] as usize
    }

    pub fn is_forward(&self, from: usize, to: usize) -> bool {
        self.positions[from] < self.positions[to]
    }

    pub fn loop_at(&self, node: usize) -> Option<&LoopInfo> {
        self.loops.iter().find(|found| found.0 == node).map(|found| &found.1)
    }

    /// The type with which a local that is live at the start of `node` will be read.
    pub fn type_of_local(&self, node: usize, local: u16) -> Option<ValueType> {
        let (mut work, mut seen) = (vec![node % self.blocks.len()], BitSet::new(self.blocks.len()));
        'blocks: while let Some(index) = work.pop() {
            if !seen.insert(index) {
                continue;
            }
            let block = &self.blocks[index];
            work.extend(block.handlers.iter().map(|&row| self.block_at(self.handlers[row].row.handler)));
            for step in &self.steps[block.steps.clone()] {
                match step.instruction {
                    Instruction::Load(found, read) if read == local => return Some(found),
                    Instruction::Increment(read, _) if read == local => return Some(ValueType::Int),
                    Instruction::Store(_, written) if written == local => continue 'blocks,
                    _ => {}
                }
            }
            work.extend(&block.succs);
        }
        None
    }
}
