//! Vectorises loops that do the same arithmetic on each element of some arrays, and perhaps add up the results.
//!
//! Every access is at the counter plus something invariant. Iterations can then depend on each other only if an array
//! is written at one offset and accessed at another; in that case the vector loop is given no iterations.

use super::counted::{Action, CountedLoop};
use crate::ir::{
    Access, Args, Binary, Cond, Elements, Graph, Kind, Lane, Op, Test, Ty, Unary, VECTOR_REGISTERS, Value, VectorLoop,
};

/// Shorter loops would seldom fill a vector.
const WORTHWHILE_ITERATIONS: f32 = 16.0;
const MOST_OPERANDS: usize = 9;

/// Returns whether it did. Range checks must be gone already.
pub fn vectorise(graph: &mut Graph, found: &CountedLoop) -> bool {
    let suits = found.step == 1 && !found.is_inclusive && found.preheader.iterations(graph) >= WORTHWHILE_ITERATIONS;
    let sum = match *graph[found.preheader.body.header].phis {
        _ if !suits || !std::arch::is_x86_feature_detected!("avx2") => return false,
        [_] => None,
        [a, b] => Some(if a == found.counter { b } else { a }),
        _ => return false,
    };
    // The first two operands are filled in later.
    let operands = Args::from_slice(&[Value::NONE; 2]);
    let mut plan = Plan { graph, found, sum, operands, lanes: Vec::new(), values: Vec::new(), shift: None };
    let Some(program) = plan.make() else { return false };
    let (mut args, block) = (plan.operands, found.preheader.block);
    (args[0], args[1]) = (graph[found.counter].args[0], end(graph, found, &program, &args));
    let ty = sum.map_or(Ty::Void, |sum| graph[sum].ty);
    let result = graph.insert(block, Op::VectorLoop(graph.vector_loops.len() as u32), ty, &args);
    graph.vector_loops.push(program);
    graph[found.counter].args[0] = args[1];
    if let Some(sum) = sum {
        let (first, op) = (graph[sum].args[0], graph[graph[sum].args[1]].op);
        graph[sum].args[0] = graph.insert(block, op, ty, &[first, result]);
    }
    true
}

/// Where the counter is after the last whole vector.
fn end(graph: &mut Graph, found: &CountedLoop, program: &VectorLoop, operands: &[Value]) -> Value {
    let (start, limit) = (graph[found.counter].args[0], found.limit);
    let mask = graph.constant(Ty::Int, -i64::from(phin_asm::VECTOR_BYTES >> program.shift));
    let mut int = |op, args: &[Value]| graph.insert(found.preheader.block, op, Ty::Int, args);
    let count = int(Op::Binary(Binary::Sub), &[limit, start]);
    let whole = int(Op::Binary(Binary::And), &[count, mask]);
    let end = int(Op::Binary(Binary::Add), &[start, whole]);
    let mut end = int(Op::Select(Test::Int(Cond::Lt)), &[start, limit, end, start]);
    for lane in &program.lanes {
        let Lane::Store(written, _) = lane else { continue };
        for other in &program.lanes {
            if let Lane::Load(other) | Lane::Store(other, _) = other
                && other.offset != written.offset
            {
                let [a, b] = [written, other].map(|elements| operands[usize::from(elements.array)]);
                end = int(Op::Select(Test::Int(Cond::Eq)), &[a, b, start, end]);
            }
        }
    }
    end
}

struct Plan<'a> {
    graph: &'a Graph,
    found: &'a CountedLoop<'a>,
    /// The loop's phi that is not the counter.
    sum: Option<Value>,
    operands: Args,
    lanes: Vec<Lane>,
    /// The scalar values that have a vector, each with its index in `lanes`.
    values: Vec<(Value, u8)>,
    shift: Option<u8>,
}

impl Plan<'_> {
    fn make(&mut self) -> Option<VectorLoop> {
        let graph = self.graph;
        for &action in &self.found.actions {
            match action {
                Action::Limit => {}
                Action::Stay(_) => return None,
                Action::Node(value) if self.found.offset_of(graph, value).is_some() => {}
                Action::Node(value) => self.widen(value)?,
            }
        }
        let shift = self.shift?;
        let suits = |lane: &Lane| match *lane {
            Lane::Binary(Binary::Mul, Ty::Int | Ty::Long, ..) => shift == 1 || shift == 2,
            Lane::Shift(Binary::Shr, ..) => shift == 2,
            // A narrower lane has lost bits that these need.
            Lane::Shift(..) | Lane::Reduce(..) => shift >= 2,
            _ => true,
        };
        let is_lane_type = |&(value, _): &(Value, u8)| graph[value].ty.is_wide() == (shift == 3);
        let fits = self.lanes.len() <= VECTOR_REGISTERS && self.operands.len() <= MOST_OPERANDS;
        let is_summed = self.sum.is_none() || self.lanes.iter().any(|lane| matches!(lane, Lane::Reduce(..)));
        (fits && is_summed && self.lanes.iter().all(suits) && self.values.iter().all(is_lane_type))
            .then(|| VectorLoop { shift, lanes: std::mem::take(&mut self.lanes) })
    }

    fn widen(&mut self, value: Value) -> Option<()> {
        use Binary::*;
        let (graph, node) = (self.graph, &self.graph[value]);
        let lane = match (node.op, node.args.as_slice()) {
            (Op::Load(access), &[array, index]) | (Op::Store(access), &[array, index, _]) => {
                let is_element = access == Access::element(access.kind) && access.kind != Kind::Ref;
                (is_element && *self.shift.get_or_insert(access.shift) == access.shift).then_some(())?;
                let offset = self.found.offset_of(graph, index)?;
                let offset = offset.map_or(Some(None), |offset| self.operand(offset).map(Some))?;
                let elements = Elements { array: self.operand(array)?, offset };
                match node.args.get(2) {
                    Some(&stored) => Lane::Store(elements, self.lane(stored)?),
                    None => Lane::Load(elements),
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
            // The partial sums differ from the scalar ones, so no other step may use them.
            (Op::Binary(op @ (Add | Or | Xor)), &[a, b])
                if !node.ty.is_float()
                    && self.sum.is_some_and(|sum| graph[sum].args[1] == value && (a == sum || b == sum)) =>
            {
                let addend = self.lane(if Some(a) == self.sum { b } else { a })?;
                return self.add(None, Lane::Reduce(op, addend)).map(drop);
            }
            (Op::Binary(op @ (Shl | Shr | Ushr)), &[a, count]) => {
                Lane::Shift(op, self.lane(a)?, (graph.as_constant(count)? & (node.ty.bits() - 1)) as u8)
            }
            (Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Div)), &[a, b]) if op != Div || node.ty.is_float() => {
                Lane::Binary(op, node.ty, self.lane(a)?, self.lane(b)?)
            }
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
        u8::try_from(known).ok().filter(|_| self.found.preheader.is_invariant(self.graph, value))
    }

    fn lane(&mut self, value: Value) -> Option<u8> {
        if let Some(known) = self.values.iter().find(|known| known.0 == value) {
            return Some(known.1);
        }
        let operand = self.operand(value)?;
        self.add(Some(value), Lane::Broadcast(operand))
    }
}
