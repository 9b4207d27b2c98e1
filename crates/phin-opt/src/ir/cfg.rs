//! Blocks, dominators, loops and block order.
//!
//! A block's dominator is given when it is made, so dominance can be asked about while the graph is being built.

use super::{Args, Block, BlockId, Graph, LoopId, Op};

/// The blocks from `header` to `last`.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub last: BlockId,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..=self.last).contains(&block)
    }

    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (self.header.0..=self.last.0).map(BlockId)
    }
}

impl Graph {
    /// Makes a block with edges from all of its forward predecessors.
    pub fn add_block(&mut self, preds: &[BlockId], frequency: f32) -> BlockId {
        let id = BlockId(self.blocks.len() as u32);
        self.blocks.push(Block {
            phis: Vec::new(),
            nodes: Vec::new(),
            preds: Default::default(),
            succs: Default::default(),
            frequency,
            innermost_loop: None,
            dominator: id,
            far_dominator: id,
            depth: 0,
        });
        preds.iter().for_each(|&pred| self.add_edge(pred, id));
        self.find_dominator(id);
        id
    }

    fn find_dominator(&mut self, id: BlockId) {
        let forward = self[id].preds.iter().copied().filter(|&pred| pred < id);
        let Some(parent) = forward.reduce(|a, b| self.common_dominator(a, b)) else { return };
        let far = self[parent].far_dominator;
        let further = self[far].far_dominator;
        let equal_hops = self[parent].depth - self[far].depth == self[far].depth - self[further].depth;
        (self[id].dominator, self[id].depth) = (parent, self[parent].depth + 1);
        self[id].far_dominator = if equal_hops { further } else { parent };
    }

    /// Removes `from` from the predecessors of `to`, and its inputs from the phis there.
    pub fn remove_predecessor(&mut self, from: BlockId, to: BlockId) {
        let edge = self.edge_index(from, to);
        self[to].preds.remove(edge);
        for phi in &self.blocks[to.index()].phis {
            self.nodes[phi.index()].args.remove(edge);
        }
    }

    /// Makes `new` the predecessor of `to` in place of `old`.
    pub fn replace_predecessor(&mut self, old: BlockId, new: BlockId, to: BlockId) {
        let edge = self.edge_index(old, to);
        self[to].preds[edge] = new;
    }

    /// Turns the block's terminator into a jump. The caller sees to the predecessors of `to` and of those left out.
    pub fn end_with_goto(&mut self, block: BlockId, to: BlockId) {
        let last = self.terminator(block);
        (self[last].op, self[last].args) = (Op::Goto, Args::new());
        self[block].succs = smallvec::smallvec![to];
    }

    /// Keeps only the blocks in `order`, where each comes after its forward predecessors, and analyses them afresh.
    pub fn reshape(&mut self, order: &[BlockId]) {
        self.renumber_blocks(order);
        self.block_ids().for_each(|block| self.find_dominator(block));
        self.loops.clear();
        self.finish_shape();
    }

    pub fn add_edge(&mut self, from: BlockId, to: BlockId) {
        self[from].succs.push(to);
        self[to].preds.push(from);
    }

    pub fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        let depth = self[above].depth;
        while self[below].depth > depth {
            let far = self[below].far_dominator;
            below = if self[far].depth >= depth { far } else { self[below].dominator };
        }
        above == below
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self[a].depth > self[b].depth { a = self[a].dominator } else { b = self[b].dominator }
        }
        a
    }

    /// The loop that starts at this block.
    pub fn loop_headed_by(&self, block: BlockId) -> Option<LoopId> {
        self[block].innermost_loop.filter(|&id| self[id].header == block)
    }

    /// Finds the loops and renumbers the blocks. Until now each block was made after its forward predecessors.
    pub fn finish_shape(&mut self) {
        let enclosing = self.enclosing_headers();
        let mut members = vec![Vec::new(); self.blocks.len()];
        let mut outermost = Vec::new();
        for block in self.block_ids() {
            enclosing[block.index()].map_or(&mut outermost, |header| &mut members[header.index()]).push(block);
        }
        let mut order = Vec::with_capacity(self.blocks.len());
        self.place(&outermost, None, &members, &mut order);
        self.renumber_blocks(&order);
    }

    fn renumber_blocks(&mut self, order: &[BlockId]) {
        let mut renamed = vec![BlockId::ENTRY; self.blocks.len()];
        order.iter().zip(self.block_ids()).for_each(|(old, new)| renamed[old.index()] = new);
        let mut old_blocks: Vec<_> = self.blocks.drain(..).map(Some).collect();
        self.blocks.extend(order.iter().filter_map(|old| old_blocks[old.index()].take()));
        let in_blocks = self.blocks.iter_mut().flat_map(|block| {
            block.preds.iter_mut().chain(&mut block.succs).chain([&mut block.dominator, &mut block.far_dominator])
        });
        in_blocks.chain(self.nodes.iter_mut().map(|node| &mut node.block)).for_each(|id| *id = renamed[id.index()]);
    }

    fn back_edges(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        self[header].preds.iter().copied().filter(move |&pred| pred >= header)
    }

    /// For each block, the header of the innermost loop around it; for a header, around its whole loop.
    fn enclosing_headers(&self) -> Vec<Option<BlockId>> {
        let mut enclosing: Vec<Option<BlockId>> = vec![None; self.blocks.len()];
        let mut work = Vec::new();
        for header in self.block_ids().rev() {
            work.extend(self.back_edges(header));
            while let Some(mut block) = work.pop() {
                while let Some(outer) = enclosing[block.index()] {
                    block = outer;
                }
                if block != header {
                    enclosing[block.index()] = Some(header);
                    work.extend(&self[block].preds);
                }
            }
        }
        enclosing
    }

    fn place(
        &mut self,
        blocks: &[BlockId],
        within: Option<LoopId>,
        members: &[Vec<BlockId>],
        order: &mut Vec<BlockId>,
    ) {
        for &block in blocks {
            let header = BlockId(order.len() as u32);
            order.push(block);
            self[block].innermost_loop = within;
            if self.back_edges(block).next().is_some() {
                let id = LoopId(self.loops.len() as u32);
                self.loops.push(Loop { header, last: header });
                self[block].innermost_loop = Some(id);
                self.place(&members[block.index()], Some(id), members, order);
                self[id].last = BlockId(order.len() as u32 - 1);
            }
        }
    }
}
