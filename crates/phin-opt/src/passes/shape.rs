//! Clean-ups of the control-flow graph.

use super::simplify::remove_redundant_phis;
use crate::ir::{BitSet, BlockId, Graph, Op, Resume, Ty};

/// Removes the entries and polls of loops that have lost all their back edges.
pub fn remove_stray_loop_nodes(graph: &mut Graph) {
    let is_header = |graph: &Graph, block: BlockId| graph[block].preds.iter().any(|&pred| pred >= block);
    for block in graph.block_ids() {
        let (heads, enters) =
            (is_header(graph, block), graph[block].succs.first().is_some_and(|&succ| is_header(graph, succ)));
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&node| match graph[node].op {
            Op::Poll => heads || graph[node].site.is_some_and(|site| graph[site].resume == Resume::Entry),
            Op::LoopEntry { .. } => enters,
            _ => true,
        });
        graph[block].nodes = nodes;
    }
}

/// Turns each branch to a block that only deoptimises into a guard, which loop optimisations can move or remove.
pub fn make_guards(graph: &mut Graph) {
    let mut changed = false;
    for block in graph.block_ids() {
        let (branch, succs) = (graph.terminator(block), graph[block].succs.clone());
        let Op::Branch(test) = graph[branch].op else { continue };
        let only_traps = |side: &usize| matches!(*graph[succs[*side]].nodes, [node] if graph[node].op == Op::Trap);
        let Some(side) = (0..2).find(only_traps) else { continue };
        let (args, dead, taken) = (graph[branch].args.clone(), succs[side], succs[1 - side]);
        let guard = graph.insert(block, Op::Guard(if side == 0 { test.negated() } else { test }), Ty::Void, &args);
        graph[guard].site = graph[graph.terminator(dead)].site;
        graph.remove_predecessor(block, dead);
        graph.end_with_goto(block, taken);
        changed = true;
    }
    if changed {
        tidy(graph);
    }
}

/// Removes the blocks that cannot be reached, and joins those that always follow one another.
pub fn tidy(graph: &mut Graph) {
    let mut reached = BitSet::new(graph.blocks.len());
    for block in graph.block_ids() {
        if block == BlockId::ENTRY || graph[block].preds.iter().any(|pred| reached.contains(pred.index())) {
            reached.insert(block.index());
            continue;
        }
        for succ in std::mem::take(&mut graph[block].succs) {
            graph.remove_predecessor(block, succ);
        }
        graph[block].phis.clear();
    }
    remove_redundant_phis(graph);
    remove_stray_loop_nodes(graph);
    let mut order = Vec::new();
    for block in graph.block_ids().filter(|block| reached.contains(block.index())) {
        match *graph[block].preds {
            [pred] if graph[graph.terminator(pred)].op == Op::Goto => join(graph, pred, block),
            _ => order.push(block),
        }
    }
    graph.reshape(&order);
}

fn join(graph: &mut Graph, first: BlockId, second: BlockId) {
    let (nodes, succs) = (std::mem::take(&mut graph[second].nodes), std::mem::take(&mut graph[second].succs));
    nodes.iter().for_each(|&node| graph[node].block = first);
    succs.iter().for_each(|&succ| graph.replace_predecessor(second, first, succ));
    graph[first].nodes.pop();
    graph[first].nodes.extend(nodes);
    graph[first].succs = succs;
}
