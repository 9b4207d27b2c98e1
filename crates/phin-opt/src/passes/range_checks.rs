//! Range check elimination in counted loops.
//!
//! If a counter moves in one direction and is tested against a fixed limit in every iteration, then `counter + k`
//! is in range throughout if it is at both ends. The ends are proved, or else checked once before the loop.

use super::hoist::Preheader;
use super::simplify::entry_condition;
use crate::ir::{Access, Binary, BlockId, Cond, Condition, Graph, Op, Resume, Test, Ty, Unary, Value};
use crate::runtime::Reason;

/// In loops with fewer iterations than this, checking the ends costs more than it saves.
const WORTHWHILE_ITERATIONS: f32 = 6.0;

/// So many iterations need no poll.
const SHORT_LOOP: i64 = 1 << 20;
/// Nor does a loop between constants of this size, whatever it does.
const SMALL_END: i64 = 256;

/// `value + constant`, without wrapping.
#[derive(Clone, Copy)]
struct Sum(Value, i64);

struct Counter {
    phi: Value,
    step: i64,
    low: Sum,
    high: Sum,
    /// The bounds hold in the blocks that this one dominates, from this position in it.
    tested: (BlockId, usize),
}

/// Returns whether anything changed.
pub fn eliminate(graph: &mut Graph, preheader: &Preheader) -> bool {
    let body = &preheader.body;
    let counters: Vec<_> = graph[body.header].phis.iter().filter_map(|&phi| counter(graph, preheader, phi)).collect();
    let (mut removed, mut is_bounded, unlimited) = (Vec::new(), false, graph.constant(Ty::Int, i32::MAX.into()));
    for counter in &counters {
        let is_small = |sum: Sum| graph.as_constant(sum.0).is_some_and(|end| end.abs() <= SMALL_END);
        is_bounded |= is_small(counter.low) && is_small(counter.high) && counter.step.abs() <= SMALL_END;
        for block in body.blocks() {
            let start = if block == counter.tested.0 { counter.tested.1 } else { 0 };
            for position in start..graph[block].nodes.len() {
                let check = graph[block].nodes[position];
                if let Some((offset, length)) = as_range_check(graph, preheader, counter.phi, check, unlimited)
                    && graph.dominates(counter.tested.0, block)
                    && check_ends(graph, preheader, counter, offset, length, block)
                {
                    removed.push(check);
                    let is_array_length =
                        graph[length].op == Op::Load(Access::LENGTH) || *graph.range(length).end() <= SHORT_LOOP;
                    is_bounded |= is_array_length && runs_every_iteration(graph, preheader, block);
                }
            }
        }
    }
    // A loop that ends within the length of an array soon reaches the next safepoint.
    let is_innermost = body.blocks().all(|block| graph[block].innermost_loop == graph[body.header].innermost_loop);
    if is_innermost && is_bounded {
        removed.extend(graph[body.header].nodes.iter().find(|&&node| graph[node].op == Op::Poll));
    }
    for &node in &removed {
        let block = graph[node].block;
        graph[block].nodes.retain(|&other| other != node);
    }
    !removed.is_empty()
}

fn runs_every_iteration(graph: &Graph, preheader: &Preheader, block: BlockId) -> bool {
    graph[preheader.body.header].preds[1..].iter().all(|&latch| graph.dominates(block, latch))
}

/// The relation of `value` to the condition's other operand, and that operand.
pub fn relation(condition: Condition, value: Value) -> Option<(Cond, Value)> {
    match condition {
        Condition { test: Test::Int(cond), a, b } if a == value => Some((cond, b)),
        Condition { test: Test::Int(cond), a, b } if b == value => Some((cond.swapped(), a)),
        _ => None,
    }
}

pub fn guarded_condition(graph: &Graph, node: Value) -> Option<Condition> {
    let Op::Guard(test) = graph[node].op else { return None };
    Some(Condition { test, a: graph[node].args[0], b: graph[node].args[1] })
}

/// The constant that every back edge adds to an `Int` phi.
pub fn step_of(graph: &Graph, phi: Value) -> Option<i64> {
    let mut steps = graph[phi].args[1..].iter().map(|&next| {
        let next = &graph[next];
        (next.op == Op::Binary(Binary::Add) && next.args[0] == phi).then(|| graph.as_constant(next.args[1]))?
    });
    steps.next()?.filter(|&step| graph[phi].ty == Ty::Int && steps.all(|other| other == Some(step)))
}

fn counter(graph: &Graph, preheader: &Preheader, phi: Value) -> Option<Counter> {
    let (first, step) = (graph[phi].args[0], step_of(graph, phi)?);
    let always = preheader.body.blocks().filter(|&block| runs_every_iteration(graph, preheader, block));
    let mut conditions = always.flat_map(|block| {
        let guards = graph[block].nodes.iter().map(|&node| guarded_condition(graph, node));
        let all = std::iter::once(entry_condition(graph, block)).chain(guards);
        all.enumerate().filter_map(move |(position, condition)| Some(((block, position), condition?)))
    });
    conditions.find_map(|(tested, condition)| {
        let (cond, limit) = relation(condition, phi).filter(|found| preheader.is_invariant(graph, found.1))?;
        let (low, high) = match cond {
            Cond::Lt | Cond::Le if step > 0 => (Sum(first, 0), Sum(limit, -i64::from(cond == Cond::Lt))),
            Cond::Gt | Cond::Ge if step < 0 => (Sum(limit, i64::from(cond == Cond::Gt)), Sum(first, 0)),
            _ => return None,
        };
        Some(Counter { phi, step, low, high, tested })
    })
}

/// If the node checks `phi + offset` against a length, the offset (`None` for zero) and the length.
fn as_range_check(
    graph: &Graph,
    preheader: &Preheader,
    phi: Value,
    node: Value,
    unlimited: Value,
) -> Option<(Option<Value>, Value)> {
    let (index, length) = match guarded_condition(graph, node)? {
        // Libraries write the two halves of a check themselves.
        Condition { test: Test::Int(Cond::Ge), a, b } if graph[b].op == Op::Const(0) => (a, unlimited),
        Condition { test: Test::Int(Cond::Below | Cond::Lt), a, b }
        | Condition { test: Test::Int(Cond::Above | Cond::Gt), a: b, b: a } => (a, b),
        _ => return None,
    };
    let offset = match (graph[index].op, graph[index].args.as_slice()) {
        _ if index == phi => None,
        (Op::Binary(Binary::Add), &[a, b]) if a == phi || b == phi => Some(if a == phi { b } else { a }),
        _ => return None,
    };
    offset.iter().chain([&length]).all(|&value| preheader.is_invariant(graph, value)).then_some((offset, length))
}

/// Makes sure that the index is in range at both ends, and that the counter does not wrap, or returns `false`.
fn check_ends(
    graph: &mut Graph,
    preheader: &Preheader,
    counter: &Counter,
    offset: Option<Value>,
    length: Value,
    block: BlockId,
) -> bool {
    let Counter { low, high, step, .. } = *counter;
    let (least_offset, most_offset) = offset.map_or((0, 0), |offset| graph.range(offset).into_inner());
    let (least, most) = (graph.range(low.0).start() + low.1, graph.range(high.0).end() + high.1);
    let beyond_length = match (graph[high.0].op, graph[high.0].args.as_slice()) {
        _ if high.0 == length => Some(0),
        (Op::Binary(Binary::Add), &[base, addend]) if base == length => {
            graph.as_constant(addend).filter(|&addend| addend < 0)
        }
        _ => None,
    };
    let starts_inside = least + least_offset >= 0;
    let ends_inside = most + most_offset < *graph.range(length).start()
        || *graph.range(length).start() >= 0 && beyond_length.is_some_and(|beyond| beyond + high.1 + most_offset < 0);
    let never_wraps = i32::try_from(if step > 0 { most + step } else { least + step }).is_ok();
    if starts_inside && ends_inside && never_wraps {
        return true;
    }
    let is_long = preheader.iterations(graph) >= WORTHWHILE_ITERATIONS;
    if !(preheader.predicts_ranges && is_long && preheader.is_common(graph, block)) {
        return false;
    }
    let mut longs = Longs { graph, preheader };
    let (low, high, last) = (longs.sum(low), longs.sum(high), longs.sum(Sum(length, -1)));
    let zero = longs.graph.constant(Ty::Long, 0);
    let offset = offset.map_or(zero, |offset| longs.sum(Sum(offset, 0)));
    // The sign bit of `margins` is set if any margin is negative.
    let mut margins = if starts_inside { zero } else { longs.binary(Binary::Add, low, offset) };
    let highest = longs.binary(Binary::Add, high, offset);
    let room = longs.graph.constant(Ty::Long, i64::from(if step > 0 { i32::MAX } else { i32::MIN }) - step);
    let wrap = if step > 0 { (room, high) } else { (low, room) };
    for (greater, lesser) in
        [(ends_inside, (last, highest)), (never_wraps, wrap)].into_iter().filter(|pair| !pair.0).map(|pair| pair.1)
    {
        let margin = longs.binary(Binary::Sub, greater, lesser);
        margins = longs.binary(Binary::Or, margins, margin);
    }
    let if_entered = longs.node(Op::Select(Test::Int(Cond::Le)), Ty::Long, &[low, high, margins, zero]);
    let guard = longs.node(Op::Guard(Test::Int(Cond::Ge)), Ty::Void, &[if_entered, zero]);
    let site = graph[guard].site.expect("a loop that predicts ranges has a site");
    graph[site].resume = Resume::Trap(Reason::LoopRange);
    true
}

/// Builds 64-bit arithmetic in the preheader. Renumbering folds it afterwards.
struct Longs<'a> {
    graph: &'a mut Graph,
    preheader: &'a Preheader,
}

impl Longs<'_> {
    fn node(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.graph.add(self.preheader.block, op, ty, args);
        self.preheader.adopt(self.graph, value)
    }

    fn binary(&mut self, binary: Binary, a: Value, b: Value) -> Value {
        self.node(Op::Binary(binary), Ty::Long, &[a, b])
    }

    fn sum(&mut self, Sum(value, constant): Sum) -> Value {
        let (wide, constant) =
            (self.node(Op::Unary(Unary::Convert), Ty::Long, &[value]), self.graph.constant(Ty::Long, constant));
        self.binary(Binary::Add, wide, constant)
    }
}
