//! Loop-invariant code motion.
//!
//! A guard is hoisted on speculation: if it fails, the loop is entered in baseline code and the next compilation
//! leaves that loop's guards alone. A load has no edge to the checks that make it safe, so it is hoisted only while
//! no test of its operands has been left behind in the loop. Such operands are *pinned*.

use crate::ir::{BitSet, BlockId, Graph, Loop, LoopId, Op, Site, Value};

/// Code that runs in fewer of a loop's iterations than this is not worth a register.
const COMMON: f32 = 0.2;

/// Applies `pass` to each loop, inner ones first. Returns whether it changed any.
pub fn for_each_loop(graph: &mut Graph, mut pass: impl FnMut(&mut Graph, &Preheader) -> bool) -> bool {
    (0..graph.loops.len() as u32).rev().fold(false, |changed, id| {
        let body = graph[LoopId(id)].clone();
        let block = graph[body.header].preds[0];
        let entry =
            graph[block].nodes.iter().map(|&node| &graph[node]).find(|node| matches!(node.op, Op::LoopEntry { .. }));
        let site = entry.and_then(|entry| entry.site).map(|site| graph[site].clone());
        let predicts_ranges = entry.is_some_and(|entry| entry.op == Op::LoopEntry { predict_ranges: true });
        changed | pass(graph, &Preheader { block, site, predicts_ranges, body })
    })
}

pub struct Preheader {
    pub block: BlockId,
    /// Where hoisted guards deoptimise to, unless that has happened before.
    pub site: Option<Site>,
    pub predicts_ranges: bool,
    pub body: Loop,
}

impl Preheader {
    pub fn is_invariant(&self, graph: &Graph, value: Value) -> bool {
        !self.body.contains(graph[value].block)
    }

    /// How often the header runs for each time that the loop is entered.
    pub fn iterations(&self, graph: &Graph) -> f32 {
        graph[self.body.header].frequency / graph[self.block].frequency
    }

    pub fn is_common(&self, graph: &Graph, block: BlockId) -> bool {
        graph[block].frequency >= COMMON * graph[self.body.header].frequency
    }

    /// Lists a node here, before the terminator.
    pub fn adopt(&self, graph: &mut Graph, value: Value) -> Value {
        graph.move_to_end(self.block, value);
        if let (Op::Guard(_), Some(site)) = (graph[value].op, &self.site) {
            graph.attach(value, site.clone());
        }
        value
    }

    /// Returns whether anything moved.
    pub fn hoist(&self, graph: &mut Graph) -> bool {
        let mut killed = 0;
        for block in self.body.blocks() {
            for op in graph[block].nodes.iter().map(|&value| graph[value].op) {
                // A call would only push hoisted values to the stack.
                if matches!(op, Op::Call(_)) && self.is_common(graph, block) {
                    return false;
                }
                killed |= op.kills();
            }
        }
        let mut pinned = BitSet::new(graph.nodes.len());
        // Values that stay in the loop although they never change.
        let mut steady = pinned.clone();
        let mut changed = false;
        for block in self.body.blocks() {
            let common = self.is_common(graph, block);
            let mut nodes = std::mem::take(&mut graph[block].nodes);
            nodes.retain(|&value| {
                let node = &graph[value];
                let is_free = || node.args.iter().all(|&arg| !pinned.contains(arg.index()));
                let movable = match node.op {
                    _ if !common || !node.args.iter().all(|&arg| self.is_invariant(graph, arg)) => false,
                    Op::Load(access) => access.alias.is_tracked() && access.alias.bit() & killed == 0 && is_free(),
                    Op::Guard(_) => self.site.is_some() && is_free(),
                    op => op.is_speculative() || op.is_pure() && is_free(),
                };
                if movable {
                    self.adopt(graph, value);
                    changed = true;
                } else if node.args.iter().all(|&arg| steady.contains(arg.index()) || self.is_invariant(graph, arg)) {
                    if node.op.is_pure() {
                        steady.insert(value.index());
                    } else if matches!(node.op, Op::Guard(_) | Op::Branch(_) | Op::Switch(_)) {
                        let all_constant = node.args.iter().all(|&arg| graph[arg].op.is_constant());
                        node.args.iter().for_each(|&arg| pin(graph, &mut pinned, arg, all_constant));
                    }
                }
                !movable
            });
            graph[block].nodes = nodes;
        }
        changed
    }
}

/// Pins a tested value and those that it was computed from.
fn pin(graph: &Graph, pinned: &mut BitSet, value: Value, even_constants: bool) {
    let node = &graph[value];
    if (even_constants || !node.op.is_constant()) && pinned.insert(value.index()) && node.op.is_pure() {
        node.args.iter().for_each(|&arg| pin(graph, pinned, arg, false));
    }
}
