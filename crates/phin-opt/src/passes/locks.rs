//! Lock coarsening: keeps a lock that would be released and at once taken again. Escape analysis elides locks.

use crate::ir::{Graph, Op, Value};

/// No site may lie in between, since its frames would say that the lock is free.
pub fn coarsen(graph: &mut Graph) {
    for block in &mut graph.blocks {
        let mut released: Option<usize> = None;
        for position in 0..block.nodes.len() {
            let node = &graph.nodes[block.nodes[position].index()];
            match (node.op, released) {
                (Op::Lock, Some(unlock)) if graph.nodes[block.nodes[unlock].index()].args == node.args => {
                    (block.nodes[unlock], block.nodes[position], released) = (Value::NONE, Value::NONE, None);
                }
                (Op::Unlock, _) => released = Some(position),
                _ if node.site.is_some() => released = None,
                _ => {}
            }
        }
        block.nodes.retain(|&node| node != Value::NONE);
    }
}
