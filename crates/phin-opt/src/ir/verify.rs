//! Checks the invariants of a finished graph. Debug builds run it between groups of passes.

use super::{BitSet, BlockId, Graph, Ty, Value};

impl Graph {
    /// Panics, naming the pass and showing the graph, if an invariant is broken.
    pub fn verify(&self, pass: &str) {
        let mut defined = BitSet::new(self.nodes.len());
        for block in self.block_ids() {
            if let Err(problem) = self.verify_block(block, &mut defined) {
                panic!("after {pass}, in b{}: {problem}\n{self}", block.0);
            }
        }
    }

    fn verify_block(&self, id: BlockId, defined: &mut BitSet) -> Result<(), String> {
        let block = &self[id];
        if block.succs.len() > 1 && block.succs.iter().any(|&succ| self[succ].preds.len() > 1) {
            return Err("a critical edge".into());
        }
        if block.nodes.iter().position(|&node| self[node].op.is_terminator()) != Some(block.nodes.len() - 1) {
            return Err("the terminator is not last".into());
        }
        for &phi in &block.phis {
            defined.insert(phi.index());
            let inputs = &self[phi].args;
            if inputs.len() != block.preds.len() || inputs.iter().any(|&input| self[input].ty != self[phi].ty) {
                return Err(format!("the inputs of {phi:?} do not match"));
            }
        }
        let is_available = |defined: &BitSet, value: Value| {
            let node = &self[value];
            node.op.is_constant()
                || node.ty != Ty::Void && defined.contains(value.index()) && self.dominates(node.block, id)
        };
        for &value in &block.nodes {
            let node = &self[value];
            let mut uses = node.args.to_vec();
            self.visit_site(value, |used| uses.push(used));
            for used in uses {
                if !is_available(defined, used) {
                    return Err(format!("{value:?} uses {used:?}, which is not available"));
                }
            }
            if node.block != id || node.op.is_safepoint() && node.site.is_none() {
                return Err(format!("{value:?} lacks its block or site"));
            }
            defined.insert(value.index());
        }
        let mut passed = block.succs.iter().flat_map(|&succ| {
            self[succ].phis.iter().map(move |&phi| self[phi].args.get(self.edge_index(id, succ)).copied())
        });
        match passed.find(|input| input.is_none_or(|input| !is_available(defined, input))) {
            Some(input) => Err(format!("the phi input {input:?} is not available")),
            None => Ok(()),
        }
    }
}
