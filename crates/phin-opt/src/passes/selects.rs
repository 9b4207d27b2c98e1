//! Replaces a branch that only chooses between cheap values by conditional moves, if it often goes either way.

use super::shape;
use crate::ir::{BlockId, Graph, Op, Test};

/// A branch that goes one way less often than this is easy for the processor to predict.
const BALANCED: f32 = 0.18;
/// Counts the selections, and the operations on both sides.
const MOST_OPERATIONS: usize = 5;

/// Returns whether it did.
pub fn convert(graph: &mut Graph) -> bool {
    let changed = graph.block_ids().fold(false, |changed, block| changed | convert_branch(graph, block).is_some());
    if changed {
        shape::tidy(graph);
    }
    changed
}

fn convert_branch(graph: &mut Graph, block: BlockId) -> Option<()> {
    let branch = &graph[graph.terminator(block)];
    let (Op::Branch(test @ Test::Int(_)), &[a, b], &[then, otherwise]) =
        (branch.op, branch.args.as_slice(), graph[block].succs.as_slice())
    else {
        return None;
    };
    let (&[merge], true) = (graph[then].succs.as_slice(), graph[then].succs == graph[otherwise].succs) else {
        return None;
    };
    let [kept, dropped] = [then, otherwise].map(|side| graph.edge_index(side, merge));
    let work: Vec<_> =
        [then, otherwise].iter().flat_map(|&side| graph[side].nodes.iter().rev().skip(1).rev()).copied().collect();
    let mut phis = graph[merge].phis.clone();
    phis.retain(|&phi| graph[phi].args[kept] != graph[phi].args[dropped]);
    let is_balanced = [then, otherwise].iter().all(|&side| graph[side].frequency >= BALANCED * graph[block].frequency);
    let is_cheap = work.len() + phis.len() <= MOST_OPERATIONS
        && work.iter().all(|&node| graph[node].op.is_speculative())
        && work.iter().chain(&phis).all(|&node| !graph[node].ty.is_float())
        && graph[graph.terminator(then)].op == Op::Goto
        && graph[graph.terminator(otherwise)].op == Op::Goto;
    (is_cheap && (is_balanced || phis.is_empty())).then_some(())?;

    work.into_iter().for_each(|node| graph.move_to_end(block, node));
    for phi in phis {
        let args = [a, b, graph[phi].args[kept], graph[phi].args[dropped]];
        graph[phi].args[kept] = graph.insert(block, Op::Select(test), graph[phi].ty, &args);
    }
    graph.replace_predecessor(then, block, merge);
    graph.remove_predecessor(otherwise, merge);
    graph.end_with_goto(block, merge);
    for side in [then, otherwise] {
        graph[side].preds.clear();
        graph[side].succs.clear();
    }
    Some(())
}
