//! Where each value is live and where it is used. Positions number the nodes in block order.

use super::{BitSet, BlockId, Graph, Op, Value};

#[derive(Clone, Copy, Default)]
pub struct Use {
    pub position: u32,
    pub frequency: f32,
}

pub struct Liveness {
    /// For each block, the values live on entry, without its own phis.
    pub live_in: Vec<BitSet>,
    /// For each block the position of its first node, and finally the end.
    starts: Vec<u32>,
    /// For each value, the first and last positions at which it may be live.
    pub extents: Vec<(u32, u32)>,
    /// The uses by operations and phis, but not by sites, grouped by value and in order.
    uses: Vec<Use>,
    use_starts: Vec<u32>,
}

impl Liveness {
    pub fn new(graph: &Graph) -> Liveness {
        let count = graph.nodes.len();
        let mut starts = vec![0];
        for block in &graph.blocks {
            // One position more, for the phis.
            starts.push(starts[starts.len() - 1] + block.nodes.len() as u32 + 1);
        }
        let mut liveness = Liveness {
            live_in: vec![BitSet::default(); graph.blocks.len()],
            starts,
            extents: vec![(0, 0); count],
            uses: Vec::new(),
            use_starts: vec![0; count + 1],
        };
        let mut uses = Vec::with_capacity(2 * count);
        graph.block_ids().rev().for_each(|block| liveness.scan_block(graph, block, &mut uses));
        // In SSA form, what is live into a loop is live throughout it.
        for body in &graph.loops {
            let (entering, end) = (liveness.live_in[body.header.index()].clone(), liveness.end(body.last));
            body.blocks().for_each(|block| liveness.live_in[block.index()].add_all(&entering));
            entering.iter().for_each(|value| liveness.extents[value].1 = liveness.extents[value].1.max(end));
        }
        liveness.group_uses(&uses);
        liveness
    }

    fn scan_block(&mut self, graph: &Graph, block: BlockId, uses: &mut Vec<(Value, Use)>) {
        let mut live = BitSet::new(graph.nodes.len());
        graph[block]
            .succs
            .iter()
            .filter(|&&succ| succ > block)
            .for_each(|succ| live.add_all(&self.live_in[succ.index()]));
        let (frequency, mut position) = (graph[block].frequency, self.end(block));
        for &node in graph[block].nodes.iter().rev() {
            live.remove(node.index());
            self.extents[node.index()] = (position, self.extents[node.index()].1.max(position));
            let mut mark = |value: Value| {
                let is_variable = !graph[value].op.is_constant();
                if is_variable {
                    live.insert(value.index());
                    self.extents[value.index()].1 = self.extents[value.index()].1.max(position);
                }
                is_variable
            };
            graph.visit_site(node, |value| _ = mark(value));
            let passed = (graph[node].op == Op::Goto).then(|| phi_inputs(graph, block).map(|pair| pair.1));
            let used = graph[node].args.iter().copied().chain(passed.into_iter().flatten());
            uses.extend(used.filter(|&value| mark(value)).map(|value| (value, Use { position, frequency })));
            position -= 1;
        }
        for phi in &graph[block].phis {
            live.remove(phi.index());
            self.extents[phi.index()] = (position, self.extents[phi.index()].1.max(position));
        }
        self.live_in[block.index()] = live;
    }

    /// `uses` is in falling order of position.
    fn group_uses(&mut self, uses: &[(Value, Use)]) {
        uses.iter().for_each(|(value, _)| self.use_starts[value.index()] += 1);
        for index in 1..self.use_starts.len() {
            self.use_starts[index] += self.use_starts[index - 1];
        }
        self.uses = vec![Use::default(); uses.len()];
        for &(value, found) in uses {
            self.use_starts[value.index()] -= 1;
            self.uses[self.use_starts[value.index()] as usize] = found;
        }
    }

    /// The position of the block's phis.
    pub fn start(&self, block: BlockId) -> u32 {
        self.starts[block.index()]
    }

    /// The position of the block's terminator.
    pub fn end(&self, block: BlockId) -> u32 {
        self.starts[block.index() + 1] - 1
    }

    /// The value's uses from `position` on.
    pub fn uses_from(&self, value: Value, position: u32) -> &[Use] {
        let uses = super::span(&self.uses, self.use_starts[value.index()]..self.use_starts[value.index() + 1]);
        &uses[uses.partition_point(|found| found.position < position)..]
    }

    pub fn live_out(&self, graph: &Graph, block: BlockId) -> BitSet {
        let mut live = BitSet::new(graph.nodes.len());
        graph[block].succs.iter().for_each(|succ| live.add_all(&self.live_in[succ.index()]));
        phi_inputs(graph, block).for_each(|(_, input)| _ = live.insert(input.index()));
        live
    }
}

/// The phis of the block's successor, each with the input that the block passes.
pub fn phi_inputs(graph: &Graph, block: BlockId) -> impl Iterator<Item = (Value, Value)> {
    graph[block].succs.iter().take(1).flat_map(move |&succ| {
        let edge = graph.edge_index(block, succ);
        graph[succ].phis.iter().map(move |&phi| (phi, graph[phi].args[edge]))
    })
}
