//! The registers on entry to a block, and the moves that make each edge agree with them.

use super::scan::{RARE, Scan};
use super::{Location, Move, Registers, constraints};
use crate::ir::{BlockId, Loop, Op, Value, phi_inputs};

/// At a merge, a value stays in a register if it arrives in one at least this often.
const MOSTLY: f32 = 0.7;
/// The registers of each class that a loop header leaves free for the body's own values.
const TEMPORARIES: u32 = 2;

impl Scan<'_> {
    pub(super) fn enter_block(&mut self) {
        let (graph, block) = (self.graph, self.block);
        self.registers = Registers::EMPTY;
        match (graph.loop_headed_by(block), graph[block].preds.as_slice()) {
            (Some(body), _) => self.enter_loop(&graph[body]),
            (None, []) => {}
            // A landing pad is entered straight from the call.
            (None, &[pred]) if graph[graph.terminator(pred)].op == Op::Landing && graph[pred].succs[1] == block => {}
            (None, preds) => self.merge(preds),
        }
        self.entries.push(self.registers);
        for &phi in &graph[block].phis {
            match self.registers.find(phi) {
                Some(register) => self.define(phi, register),
                None => self.spills[phi.index()] = Some(0.0),
            }
        }
    }

    /// Follows the most frequent predecessor.
    fn merge(&mut self, preds: &[BlockId]) {
        let (graph, live) = (self.graph, &self.liveness.live_in[self.block.index()]);
        let frequency = |pred: &BlockId| graph[*pred].frequency;
        let hottest =
            preds.iter().copied().max_by(|a, b| frequency(a).total_cmp(&frequency(b))).expect("not the entry");
        let (model, total) = (self.exits[hottest.index()], preds.iter().map(frequency).sum::<f32>());
        for (register, value) in model.iter().filter(|held| live.contains(held.1.index())) {
            let holding = preds.iter().filter(|pred| self.exits[pred.index()].find(value).is_some());
            if holding.map(frequency).sum::<f32>() >= MOSTLY * total {
                self.registers.set(register, value, model.is_stored(register));
            }
        }
        if !graph[self.block].phis.is_empty() {
            self.give_registers(&model, phi_inputs(graph, hottest).collect());
        }
    }

    /// Gives registers to the values that the loop uses most before its first call.
    fn enter_loop(&mut self, body: &Loop) {
        let (graph, liveness) = (self.graph, self.liveness);
        let (preheader, frequency) = (graph[body.header].preds[0], graph[body.header].frequency);
        let mut calls = 0.0;
        let horizon = body.blocks().find_map(|block| {
            let call = graph[block].nodes.iter().position(|&node| matches!(graph[node].op, Op::Call(_)))?;
            calls += graph[block].frequency;
            (calls >= (1.0 - MOSTLY) * frequency).then(|| liveness.start(block) + 1 + call as u32)
        });
        let weight = |value: Value| {
            let uses = liveness.uses_from(value, liveness.start(body.header)).iter();
            let near = uses.take_while(|found| found.position <= horizon.unwrap_or(liveness.end(body.last)));
            // A phi in a slot costs a store in every iteration as well.
            let is_phi = graph[value].block == body.header && horizon.is_none();
            near.map(|found| found.frequency).sum::<f32>() + if is_phi { frequency } else { 0.0 }
        };
        let invariants =
            liveness.live_in[body.header.index()].iter().map(|index| (Value(index as u32), Value(index as u32)));
        let mut wanted: Vec<_> =
            phi_inputs(graph, preheader).chain(invariants).map(|pair| (weight(pair.0), pair)).collect();
        wanted.retain(|candidate| candidate.0 > RARE * frequency);
        wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = [TEMPORARIES; 2];
        wanted.retain(|&(_, (value, _))| {
            let count = &mut taken[usize::from(graph[value].ty.is_float())];
            *count += 1;
            *count <= constraints::class_of(graph[value].ty).count_ones()
        });
        let model = self.exits[preheader.index()];
        self.give_registers(&model, wanted.into_iter().map(|candidate| candidate.1).collect());
    }

    /// Puts each value in the register that its source has in `model`, or else in any free one.
    fn give_registers(&mut self, model: &Registers, mut wanted: Vec<(Value, Value)>) {
        let block = self.block;
        let is_loop = self.graph.loop_headed_by(block).is_some();
        // An invariant is stored before the loop, if at all; then no iteration has to store it.
        let is_stored = |value: Value, source: Value| {
            value == source && model.find(source).is_none_or(|register| model.is_stored(register))
        };
        wanted.retain(|&(value, source)| {
            let free = model.find(source).filter(|register| self.registers.occupied & register.bit() == 0);
            free.inspect(|&register| self.registers.set(register, value, is_stored(value, source))).is_none()
        });
        for (value, source) in wanted {
            let free = constraints::class_of(self.graph[value].ty) & !self.registers.occupied;
            let hinted = self.hinted(value, free).filter(|_| !is_loop);
            if let Some(register) = hinted.or_else(|| constraints::best_of(free)) {
                self.registers.set(register, value, is_stored(value, source));
            }
        }
    }

    /// Adds moves before each `Goto`. Other terminators lead to blocks that simply inherit the registers.
    pub(super) fn connect_blocks(&mut self) {
        let graph = self.graph;
        for block in graph.block_ids().filter(|&block| graph[graph.terminator(block)].op == Op::Goto) {
            self.block = block;
            let target = graph[block].succs[0];
            let (exit, entry, live) =
                (self.exits[block.index()], self.entries[target.index()], &self.liveness.live_in[target.index()]);
            let goto = self.allocation.steps[block.index()].pop().expect("the terminator");
            for (register, value) in exit.iter().filter(|held| live.contains(held.1.index()) && !exit.is_stored(held.0))
            {
                if entry.find(value).is_none_or(|register| entry.is_stored(register)) {
                    self.spill(value, register);
                }
            }
            let carried = entry.iter().filter(|held| live.contains(held.1.index())).map(|held| (held.1, held.1));
            self.push_parallel(carried.chain(phi_inputs(graph, block)).map(|(value, source)| Move {
                to: entry.find(value).map_or(Location::Slot(value), Location::Register),
                from: exit.locate(graph, source),
                value: source,
            }));
            self.push(goto);
        }
    }
}
