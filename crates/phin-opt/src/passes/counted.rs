//! Finds the counted loops whose bodies are one path, and has them vectorised or else unrolled.
//!
//! Either way, new code before the loop does as many iterations as it can, and the loop itself does the rest.

use super::hoist::{Preheader, for_each_loop};
use super::range_checks::{guarded_condition, relation, step_of};
use super::simplify::entry_condition;
use super::{unroll, vectorise};
use crate::ir::{Binary, BlockId, Cond, Condition, Graph, Op, Value};

/// What an iteration does next.
#[derive(Clone, Copy)]
pub enum Action {
    Node(Value),
    /// Leaves the loop unless this holds.
    Stay(Condition),
    /// Leaves the loop, or deoptimises, unless the counter is within the limit.
    Limit,
}

pub struct CountedLoop<'a> {
    pub preheader: &'a Preheader,
    pub counter: Value,
    pub step: i64,
    pub limit: Value,
    /// Whether there is an iteration with the counter at the limit.
    pub is_inclusive: bool,
    pub poll: Option<Value>,
    pub actions: Vec<Action>,
}

/// Returns whether it changed any.
pub fn widen_loops(graph: &mut Graph) -> bool {
    let (count, mut additions) = (graph.blocks.len(), Vec::new());
    let changed = for_each_loop(graph, |graph, preheader| {
        let Some(found) = CountedLoop::find(graph, preheader) else { return false };
        let first = graph.blocks.len() as u32;
        let changed = vectorise::vectorise(graph, &found) || unroll::unroll(graph, &found);
        additions.extend((first..graph.blocks.len() as u32).map(|new| (preheader.body.header, BlockId(new))));
        changed
    });
    if !additions.is_empty() {
        additions.extend(graph.block_ids().take(count).map(|block| (block, block)));
        additions.sort_by_key(|pair| pair.0);
        graph.reshape(&additions.iter().map(|pair| pair.1).collect::<Vec<_>>());
    }
    changed
}

impl<'a> CountedLoop<'a> {
    fn find(graph: &Graph, preheader: &'a Preheader) -> Option<Self> {
        let (body, mut actions, mut poll) = (&preheader.body, Vec::new(), None);
        for block in body.blocks() {
            let inside = graph[block].succs.iter().filter(|&&succ| body.contains(succ)).count();
            (inside == 1 && graph[block].preds.len() == 1 + usize::from(block == body.header)).then_some(())?;
            actions.extend(entry_condition(graph, block).map(Action::Stay));
            for &node in &graph[block].nodes {
                match graph[node].op {
                    Op::Goto | Op::Branch(_) if block != body.last || graph[block].succs.len() == 1 => {}
                    Op::Poll => poll = Some(node),
                    op if op.is_terminator() => return None,
                    _ => actions.push(Action::Node(node)),
                }
            }
        }
        let limit_in = |action: Action| {
            let condition = match action {
                Action::Stay(condition) => condition,
                Action::Node(node) => guarded_condition(graph, node)?,
                Action::Limit => return None,
            };
            graph[body.header].phis.iter().find_map(|&phi| {
                let (step, (cond, limit)) = (step_of(graph, phi)?, relation(condition, phi)?);
                let bounds = matches!((cond, step), (Cond::Lt | Cond::Le, 1..) | (Cond::Gt | Cond::Ge, ..0));
                (bounds && preheader.is_invariant(graph, limit)).then_some((phi, step, cond, limit))
            })
        };
        let (counter, step, cond, limit) =
            actions.iter_mut().find_map(|action| limit_in(*action).inspect(|_| *action = Action::Limit))?;
        let is_inclusive = matches!(cond, Cond::Le | Cond::Ge);
        Some(CountedLoop { preheader, counter, step, limit, is_inclusive, poll, actions })
    }

    /// If `index` is the counter plus something invariant, that addend; `Some(None)` for the counter itself.
    pub fn offset_of(&self, graph: &Graph, index: Value) -> Option<Option<Value>> {
        match (graph[index].op, graph[index].args.as_slice()) {
            _ if index == self.counter => Some(None),
            (Op::Binary(Binary::Add), &[a, b]) if a == self.counter || b == self.counter => {
                let offset = if a == self.counter { b } else { a };
                self.preheader.is_invariant(graph, offset).then_some(Some(offset))
            }
            _ => None,
        }
    }
}
