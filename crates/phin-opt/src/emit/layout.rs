//! Block order: likely successors fall through, rare blocks go last, and loops test at the bottom.

use crate::ir::{BlockId, Graph, Op};
use crate::regalloc::{Allocation, Step};

/// Blocks that run less often than this go after all the others.
const COLD: f32 = 0.02;
const ALIGNED_FREQUENCY: f32 = 30.0;

pub struct Layout {
    pub order: Vec<BlockId>,
    /// The blocks that start hot loops.
    pub aligned: Vec<BlockId>,
    /// For each block, the first one that it leads to which has any code.
    targets: Vec<BlockId>,
}

impl Layout {
    pub fn new(graph: &Graph, allocation: &Allocation) -> Layout {
        let mut targets: Vec<BlockId> = graph.block_ids().collect();
        for block in graph.block_ids().rev().filter(|&block| block != BlockId::ENTRY) {
            let is_silent = |step: &Step| match step {
                Step::Node(placed) => graph[placed.node].op == Op::Goto,
                Step::Spill(..) | Step::Defined(..) => !allocation.stores(step),
                _ => false,
            };
            if graph.loop_headed_by(block).is_none() && allocation.steps[block.index()].iter().all(is_silent) {
                targets[block.index()] = targets[graph[block].succs[0].index()];
            }
        }
        let mut layout = Layout { order: Vec::with_capacity(targets.len()), aligned: Vec::new(), targets };
        let mut placed: Vec<bool> = graph.block_ids().map(|block| layout.target(block) != block).collect();
        for threshold in [COLD, 0.0] {
            for seed in graph.block_ids().filter(|&block| graph[block].frequency >= threshold) {
                let mut next = Some(seed).filter(|seed| !placed[seed.index()]);
                while let Some(block) = next {
                    placed[block.index()] = true;
                    layout.order.push(block);
                    let last = rotate(&mut layout, graph, block);
                    next = layout.follower(graph, last, &placed).filter(|&next| graph[next].frequency >= threshold);
                }
            }
        }
        layout
    }

    pub fn target(&self, block: BlockId) -> BlockId {
        self.targets[block.index()]
    }

    /// The unplaced successor that gains most by coming next.
    fn follower(&self, graph: &Graph, block: BlockId, placed: &[bool]) -> Option<BlockId> {
        let succs = &graph[block].succs;
        let edges =
            succs.iter().map(|&succ| (graph[if succs.len() == 1 { block } else { succ }].frequency, self.target(succ)));
        let is_ready = |&(frequency, target): &(f32, BlockId)| {
            !placed[target.index()]
                && (frequency >= 0.5 * graph[target].frequency || graph.loop_headed_by(target).is_some())
        };
        edges.filter(is_ready).max_by(|a, b| a.0.total_cmp(&b.0)).map(|edge| edge.1)
    }
}

/// If `block` has just closed a loop whose header tests for the exit, moves the header after it. Gives the block
/// that is now last.
fn rotate(layout: &mut Layout, graph: &Graph, block: BlockId) -> BlockId {
    let back_edge = graph[block].succs.iter().map(|&succ| layout.target(succ)).find(|&target| target <= block);
    let Some((header, body)) = back_edge.and_then(|header| Some((header, &graph[graph.loop_headed_by(header)?])))
    else {
        return block;
    };
    let Some(start) = layout.order.iter().rposition(|&other| other == header) else { return block };
    let chain = &mut layout.order[start..];
    if !chain.iter().all(|&other| body.contains(other)) || graph[block].frequency < 0.5 * graph[header].frequency {
        return block;
    }
    let exits =
        |other: BlockId| graph[other].succs.len() == 2 && graph[other].succs.iter().any(|&succ| !body.contains(succ));
    if graph[block].succs.len() == 1
        && let Some(test) = chain.iter().position(|&other| exits(other))
    {
        chain.rotate_left(test + 1);
    }
    if graph[header].frequency >= ALIGNED_FREQUENCY {
        layout.aligned.push(chain[0]);
    }
    chain[chain.len() - 1]
}
