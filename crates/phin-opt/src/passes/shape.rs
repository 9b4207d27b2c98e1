//! Clean-ups of the control-flow graph, for after a pass has removed edges.

use super::simplify::remove_redundant_phis;
use crate::ir::{BitSet, BlockId, Graph, Op, Resume};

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
