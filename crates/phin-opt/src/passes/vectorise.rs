//! Vectorises loops that do the same arithmetic on each element of some arrays.
//!
//! Every access must be at the counter itself, so no iteration depends on another even if two arrays are one. A
//! single node in the preheader then does as many iterations as fill whole vectors, and the loop does the rest.

use super::hoist::Preheader;
use super::simplify::entry_condition;
use crate::ir::{
    Access, Args, Binary, Cond, Condition, Graph, Kind, Lane, Op, Test, Ty, Unary, VECTOR_REGISTERS, Value, VectorLoop,
};

/// Shorter loops would seldom fill a vector.
const WORTHWHILE_ITERATIONS: f32 = 16.0;
const MOST_OPERANDS: usize = 8;

/// Returns whether it did. Range checks must be gone already.
pub fn vectorise(graph: &mut Graph, preheader: &Preheader) -> bool {
    let header = preheader.body.header;
    let (&[counter], true) = (
        graph[header].phis.as_slice(),
        graph[header].frequency >= WORTHWHILE_ITERATIONS * graph[preheader.block].frequency,
    ) else {
        return false;
    };
    let mut plan =
        Plan { graph, preheader, counter, operands: Args::new(), lanes: Vec::new(), values: Vec::new(), shift: None };
    let Some(program) = plan.make() else { return false };
    let args = plan.operands;
    let done = graph.add(preheader.block, Op::VectorLoop(graph.vector_loops.len() as u32), Ty::Int, &args);
    graph.vector_loops.push(program);
    graph[counter].args[0] = preheader.adopt(graph, done);
    true
}

struct Plan<'a> {
    graph: &'a Graph,
    preheader: &'a Preheader,
    counter: Value,
    operands: Args,
    lanes: Vec<Lane>,
    /// The scalar values that have a vector, each with its index in `lanes`.
    values: Vec<(Value, u8)>,
    shift: Option<u8>,
}

impl Plan<'_> {
    fn make(&mut self) -> Option<VectorLoop> {
        let (graph, body) = (self.graph, &self.preheader.body);
        let &[start, next] = graph[self.counter].args.as_slice() else { return None };
        let is_step = graph[next].op == Op::Binary(Binary::Add) && graph[next].args[0] == self.counter;
        (is_step && graph[next].ty == Ty::Int && graph.as_constant(graph[next].args[1]) == Some(1)).then_some(())?;
        self.operands.push(start);
        for block in body.blocks() {
            entry_condition(graph, block).map_or(Some(()), |condition| self.take_limit(condition))?;
            for (value, node) in
                graph[block].nodes.iter().map(|&value| (value, &graph[value])).filter(|found| found.0 != next)
            {
                match node.op {
                    Op::Poll | Op::Goto | Op::Branch(_) => {}
                    Op::Guard(test) => self.take_limit(Condition { test, a: node.args[0], b: node.args[1] })?,
                    _ if self.operands.len() < 2 => return None,
                    _ => self.widen(value)?,
                }
            }
        }
        let shift = self.shift?;
        let suits = |lane: &Lane| match *lane {
            Lane::Binary(Binary::Mul, Ty::Int | Ty::Long, ..) => shift == 1 || shift == 2,
            _ => true,
        };
        let is_lane_type = |&(value, _): &(Value, u8)| graph[value].ty.is_wide() == (shift == 3);
        let fits = self.lanes.len() <= VECTOR_REGISTERS && self.operands.len() <= MOST_OPERANDS;
        (fits && self.lanes.iter().all(suits) && self.values.iter().all(is_lane_type))
            .then(|| VectorLoop { shift, lanes: std::mem::take(&mut self.lanes) })
    }

    /// The loop may have only one test, `counter < limit`.
    fn take_limit(&mut self, condition: Condition) -> Option<()> {
        let (Condition { test: Test::Int(Cond::Lt), a: counter, b: limit }
        | Condition { test: Test::Int(Cond::Gt), a: limit, b: counter }) = condition
        else {
            return None;
        };
        (counter == self.counter && self.operands.len() == 1 && self.preheader.is_invariant(self.graph, limit))
            .then(|| self.operands.push(limit))
    }

    fn widen(&mut self, value: Value) -> Option<()> {
        let node = &self.graph[value];
        let lane = match (node.op, node.args.as_slice()) {
            (Op::Load(access), &[array, index]) | (Op::Store(access), &[array, index, _]) => {
                let is_element = access == Access::element(access.kind) && access.kind != Kind::Ref;
                (is_element && index == self.counter && *self.shift.get_or_insert(access.shift) == access.shift)
                    .then_some(())?;
                let array = self.operand(array)?;
                match node.args.get(2) {
                    Some(&stored) => Lane::Store(array, self.lane(stored)?),
                    None => Lane::Load(array),
                }
            }
            // A lane keeps no more bits than an element has.
            (Op::Unary(Unary::Narrow(kind)), &[operand])
                if kind != Kind::Boolean && Some(kind.shift()) >= self.shift && self.shift.is_some() =>
            {
                let lane = self.lane(operand)?;
                self.values.push((value, lane));
                return Some(());
            }
            (
                Op::Binary(
                    op @ (Binary::Add
                    | Binary::Sub
                    | Binary::Mul
                    | Binary::And
                    | Binary::Or
                    | Binary::Xor
                    | Binary::Div),
                ),
                &[a, b],
            ) if op != Binary::Div || node.ty.is_float() => Lane::Binary(op, node.ty, self.lane(a)?, self.lane(b)?),
            _ => return None,
        };
        self.add((node.ty != Ty::Void).then_some(value), lane).map(drop)
    }

    fn add(&mut self, value: Option<Value>, lane: Lane) -> Option<u8> {
        let index = u8::try_from(self.lanes.len()).ok()?;
        self.values.extend(value.map(|value| (value, index)));
        self.lanes.push(lane);
        Some(index)
    }

    fn operand(&mut self, value: Value) -> Option<u8> {
        let known = self.operands.iter().position(|&known| known == value).unwrap_or(self.operands.len());
        if known == self.operands.len() {
            self.operands.push(value);
        }
        u8::try_from(known).ok().filter(|_| self.preheader.is_invariant(self.graph, value))
    }

    fn lane(&mut self, value: Value) -> Option<u8> {
        if let Some(known) = self.values.iter().find(|known| known.0 == value) {
            return Some(known.1);
        }
        let operand = self.operand(value)?;
        self.add(Some(value), Lane::Broadcast(operand))
    }
}
