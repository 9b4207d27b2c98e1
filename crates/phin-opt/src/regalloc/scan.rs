//! The scan within a block: brings operands into registers, evicts the value needed furthest away, places results.

use super::constraints::{self, Need};
use super::{Allocation, Location, Move, Placed, Register, Registers, Snapshot, Step};
use crate::ir::{BlockId, Graph, Liveness, Op, Ty, Value};
use phin_asm::JAVA_ARGUMENTS;
use std::ops::Range;

/// A use this much rarer than the current block is no reason to keep a register.
pub(super) const RARE: f32 = 0.05;

pub(super) struct Scan<'a> {
    pub graph: &'a Graph,
    pub liveness: &'a Liveness,
    pub allocation: Allocation,
    pub block: BlockId,
    pub registers: Registers,
    /// The registers on entry to each block so far, and before its terminator's moves.
    pub entries: Vec<Registers>,
    pub exits: Vec<Registers>,
    /// For each value that needs a slot, how often it would be stored on leaving a register.
    pub spills: Vec<Option<f32>>,
    /// For each value, the phi whose register it would best share, or itself.
    families: Vec<Value>,
    /// For each family, the register that it last had or will next need.
    pub hints: Vec<Option<Register>>,
    position: u32,
    /// The values that the block's remaining nodes use for the last time, and where; the soonest last.
    deaths: Vec<(u32, Value)>,
    /// The live references at the block's remaining safepoints; the soonest last.
    roots: Vec<Range<u32>>,
}

impl<'a> Scan<'a> {
    pub fn new(graph: &'a Graph, liveness: &'a Liveness) -> Self {
        let count = graph.nodes.len();
        let mut families: Vec<Value> = (0..count as u32).map(Value).collect();
        let mut hints = vec![None; count];
        for block in graph.blocks.iter().rev() {
            for node in block.nodes.iter().rev().map(|&node| &graph[node]) {
                for (index, arg) in node.args.iter().enumerate().filter(|_| matches!(node.op, Op::Call(_))) {
                    if let Location::Register(register) = constraints::argument(graph, node, index) {
                        hints[arg.index()] = Some(register);
                    }
                }
            }
        }
        // Loop phis first, so that the phis that feed one join its family.
        let headers = graph.loops.iter().map(|body| body.header);
        for block in headers.chain(graph.block_ids().rev().filter(|&block| graph.loop_headed_by(block).is_none())) {
            let skipped = usize::from(graph.loop_headed_by(block).is_some());
            for &phi in &graph[block].phis {
                for &input in &graph[phi].args[skipped..] {
                    let is_loop_phi = graph[input].op == Op::Phi && graph.loop_headed_by(graph[input].block).is_some();
                    if families[input.index()] == input && !is_loop_phi {
                        families[input.index()] = families[phi.index()];
                    }
                }
            }
        }
        Scan {
            graph,
            liveness,
            allocation: Allocation::default(),
            block: BlockId::ENTRY,
            registers: Registers::EMPTY,
            entries: Vec::with_capacity(graph.blocks.len()),
            exits: Vec::with_capacity(graph.blocks.len()),
            spills: vec![None; count],
            families,
            hints,
            position: 0,
            deaths: Vec::new(),
            roots: Vec::new(),
        }
    }

    pub fn run(mut self) -> (Allocation, Vec<Option<f32>>) {
        for block in self.graph.block_ids() {
            (self.block, self.position) = (block, self.liveness.start(block));
            self.allocation.steps.push(Vec::with_capacity(2 * self.graph[block].nodes.len()));
            self.enter_block();
            self.find_deaths();
            for &node in &self.graph[block].nodes {
                self.position += 1;
                self.place(node);
            }
            self.exits.push(self.registers);
        }
        self.connect_blocks();
        (self.allocation, self.spills)
    }

    fn find_deaths(&mut self) {
        let graph = self.graph;
        let mut live = self.liveness.live_out(graph, self.block);
        let mut position = self.liveness.end(self.block);
        for &node in graph[self.block].nodes.iter().rev() {
            if graph[node].ty != Ty::Void && !live.contains(node.index()) {
                self.deaths.push((position, node));
            }
            live.remove(node.index());
            graph.visit_site(node, |value| self.deaths.extend(live.insert(value.index()).then_some((position, value))));
            if may_collect(graph, node) {
                let (start, roots) = (self.allocation.roots.len() as u32, &mut self.allocation.roots);
                let all = live.iter().map(|index| Value(index as u32));
                roots.extend(all.filter(|&value| graph[value].ty == Ty::Ref && !graph[value].op.is_constant()));
                self.roots.push(start..roots.len() as u32);
            }
            self.deaths
                .extend(graph[node].args.iter().filter(|arg| live.insert(arg.index())).map(|&arg| (position, arg)));
            position -= 1;
        }
    }

    fn dies_here(&self, value: Value) -> bool {
        self.deaths.iter().rev().take_while(|death| death.0 == self.position).any(|death| death.1 == value)
    }

    pub fn push(&mut self, step: Step) {
        self.allocation.steps[self.block.index()].push(step);
    }

    fn place(&mut self, value: Value) {
        let node = &self.graph[value];
        let clobbered = constraints::clobbers(self.graph, node);
        let is_call = matches!(node.op, Op::Call(_) | Op::Leaf(..));
        let first_input = self.allocation.inputs.len() as u32;
        let mut locked = 0;
        if is_call {
            self.pass_arguments(value, clobbered);
        } else {
            self.vacate(clobbered);
            locked = self.load_operands(value, clobbered);
        }
        let is_unused = self.dies_here(value);
        let has_output = node.ty != Ty::Void && !(is_call && is_unused);
        let early = constraints::writes_early(node.op).then(|| self.choose(value, locked | clobbered));
        let snapshot = self.allocation.snapshots.len() as u32;
        if node.site.is_some() {
            let roots =
                if may_collect(self.graph, value) { self.roots.pop().expect("found for each safepoint") } else { 0..0 };
            let mut registers = self.registers;
            // A constant's register is no root, so the collector would leave it stale.
            self.registers
                .iter()
                .filter(|held| self.graph[held.1].op.is_constant())
                .for_each(|held| registers.clear(held.0));
            self.allocation.snapshots.push(Snapshot { registers, roots });
        }
        let operand_registers = [0, 1].map(|index| node.args.get(index).and_then(|&arg| self.registers.find(arg)));
        self.release_dead();
        let output = has_output.then(|| {
            early.unwrap_or_else(|| self.choose_result(value, operand_registers, if is_call { 0 } else { clobbered }))
        });
        let inputs = first_input..self.allocation.inputs.len() as u32;
        self.push(Step::Node(Placed { node: value, inputs, output, snapshot }));
        if let Some(register) = output.filter(|_| !is_unused) {
            self.registers.set(register, value, false);
            self.define(value, register);
        }
    }

    pub fn define(&mut self, value: Value, register: Register) {
        let family = self.families[value.index()];
        if family == value || self.hints[family.index()].is_none() {
            self.hints[family.index()] = Some(register);
        }
        self.push(Step::Defined(value, register));
    }

    fn release_dead(&mut self) {
        let registers = self.registers;
        for (register, value) in registers.iter() {
            if self.graph[value].op.is_constant() || self.dies_here(value) {
                self.registers.clear(register);
            }
        }
        while self.deaths.pop_if(|death| death.0 == self.position).is_some() {}
    }

    /// Returns the registers that now hold operands.
    fn load_operands(&mut self, value: Value, clobbered: u32) -> u32 {
        let node = &self.graph[value];
        let mut locked =
            node.args.iter().filter_map(|&arg| self.registers.find(arg)).fold(0, |set, register| set | register.bit());
        for (index, &arg) in node.args.iter().enumerate() {
            let mut location = self.registers.locate(self.graph, arg);
            let suffices = match (location, constraints::need(node, index)) {
                (Location::Register(_), _) | (_, Need::Nothing) => true,
                (_, Need::Register) => false,
                (Location::Constant(_), _) => constraints::is_immediate(&self.graph[arg]),
                (_, need) => {
                    need == Need::Operand && (self.dies_here(arg) || self.free(self.graph[arg].ty, clobbered) == 0)
                }
            };
            if !suffices {
                let register = self.choose(arg, locked | clobbered);
                self.push(Step::Move(Move { to: Location::Register(register), from: location, value: arg }));
                self.registers.set(register, arg, true);
                locked |= register.bit();
                location = Location::Register(register);
            }
            self.allocation.inputs.push(location);
        }
        locked
    }

    fn pass_arguments(&mut self, call: Value, clobbered: u32) {
        let (graph, registers) = (self.graph, self.registers);
        let mut in_site = 0;
        graph.visit_site(call, |value| in_site |= registers.find(value).map_or(0, Register::bit));
        for (register, value) in registers.iter().filter(|held| clobbered & held.0.bit() != 0) {
            if in_site & register.bit() != 0 || !self.dies_here(value) {
                self.evict(register);
            }
            self.registers.clear(register);
        }
        let moves = graph[call].args.iter().enumerate().map(|(index, &value)| Move {
            to: constraints::argument(graph, &graph[call], index),
            from: registers.locate(graph, value),
            value,
        });
        self.push_parallel(moves);
    }

    pub fn push_parallel(&mut self, moves: impl Iterator<Item = Move>) {
        let start = self.allocation.moves.len() as u32;
        self.allocation.moves.extend(moves.filter(|step| step.to != step.from));
        if self.allocation.moves.len() as u32 > start {
            self.push(Step::Parallel(start..self.allocation.moves.len() as u32));
        }
    }

    /// Moves the values in `set` to other registers, or to their slots.
    fn vacate(&mut self, set: u32) {
        let registers = self.registers;
        for (from, value) in registers.iter().filter(|held| set & held.0.bit() != 0) {
            let Some(to) = constraints::best_of(self.free(self.graph[value].ty, set)) else {
                self.evict(from);
                continue;
            };
            self.push(Step::Move(Move { to: Location::Register(to), from: Location::Register(from), value }));
            self.registers.set(to, value, registers.is_stored(from));
            self.registers.clear(from);
        }
    }

    fn evict(&mut self, register: Register) {
        if !self.registers.is_stored(register) {
            self.spill(self.registers.holders[usize::from(register.0)], register);
        }
        self.registers.clear(register);
    }

    pub fn spill(&mut self, value: Value, register: Register) {
        *self.spills[value.index()].get_or_insert(0.0) += self.graph[self.block].frequency;
        self.push(Step::Spill(value, register));
    }

    fn free(&self, ty: Ty, excluded: u32) -> u32 {
        constraints::class_of(ty) & !self.registers.occupied & !excluded
    }

    /// The register that the value would like, if it is among `free`.
    pub fn hinted(&self, value: Value, free: u32) -> Option<Register> {
        let hints = [self.families[value.index()], value].map(|owner| self.hints[owner.index()]);
        hints.into_iter().flatten().find(|hint| free & hint.bit() != 0)
    }

    fn choose_result(&mut self, value: Value, operands: [Option<Register>; 2], excluded: u32) -> Register {
        let (node, free) = (&self.graph[value], self.free(self.graph[value].ty, excluded));
        let reusable = match node.op {
            // The parameters come first and in order, so nothing has taken their registers.
            Op::Param(index) if !node.ty.is_float() && usize::from(index) < JAVA_ARGUMENTS.len() => {
                return Register::general(JAVA_ARGUMENTS[usize::from(index)]);
            }
            Op::Binary(binary) if binary.commutes() => &operands[..],
            Op::Binary(_) | Op::Unary(_) => &operands[..1],
            _ => &[],
        };
        let reused = reusable.iter().flatten().copied().find(|register| free & register.bit() != 0);
        self.hinted(value, free).or(reused).unwrap_or_else(|| self.choose(value, excluded))
    }

    /// A register for the value, freed by eviction if need be.
    fn choose(&mut self, value: Value, excluded: u32) -> Register {
        let ty = self.graph[value].ty;
        let free = self.free(ty, excluded);
        self.hinted(value, free).or_else(|| constraints::best_of(free)).unwrap_or_else(|| {
            let candidates =
                self.registers.iter().filter(|held| constraints::class_of(ty) & !excluded & held.0.bit() != 0);
            let (victim, _) =
                candidates.max_by_key(|held| self.next_use(held.1)).expect("no node needs every register");
            self.evict(victim);
            victim
        })
    }

    /// Roughly how far away the value is next needed in a register.
    fn next_use(&self, value: Value) -> u32 {
        let (graph, block) = (self.graph, &self.graph[self.block]);
        let first_from = |position| {
            let mut uses = self.liveness.uses_from(value, position).iter();
            uses.find(|found| found.frequency >= RARE * block.frequency).map_or(u32::MAX, |found| found.position)
        };
        let next = first_from(self.position);
        let Some(body) = block.innermost_loop.map(|id| &graph[id]) else { return next };
        let (start, end) = (self.liveness.start(body.header), self.liveness.end(body.last));
        match first_from(start) {
            _ if next <= end => next,
            again if again <= end && !body.contains(graph[value].block) => end + (again - start),
            _ => next.saturating_add(end - start),
        }
    }
}

/// Deoptimisation collects too, if it has to allocate objects.
fn may_collect(graph: &Graph, node: Value) -> bool {
    graph[node].op.is_safepoint() || graph[node].site.is_some_and(|site| !graph[site].objects.is_empty())
}
