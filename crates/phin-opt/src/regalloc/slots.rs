//! Gives stack slots to the values that need them, and decides where each is stored.

use super::Allocation;
use crate::ir::{Graph, Liveness, Value};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub fn assign(graph: &Graph, liveness: &Liveness, spills: &[Option<f32>], reserved: u32, allocation: &mut Allocation) {
    let at_definition = |(node, spills): (&crate::ir::Node, &Option<f32>)| {
        spills.is_some_and(|spills| spills >= 0.999 * graph[node.block].frequency)
    };
    allocation.stored_at_definition = graph.nodes.iter().zip(spills).map(at_definition).collect();
    allocation.slots = vec![0; spills.len()];
    let mut values: Vec<usize> = (0..spills.len()).filter(|&value| spills[value].is_some()).collect();
    values.sort_unstable_by_key(|&value| liveness.extents[value].0);
    // Narrow and wide slots never overlap, which keeps parallel moves simple.
    let mut pools = [BinaryHeap::new(), BinaryHeap::new()];
    let mut bytes = reserved;
    for value in values {
        let (is_wide, (start, end)) = (graph[Value(value as u32)].ty.is_wide(), liveness.extents[value]);
        let offset = match pools[usize::from(is_wide)].peek() {
            Some(&Reverse((free_after, offset))) if free_after < start => {
                pools[usize::from(is_wide)].pop();
                offset
            }
            _ => {
                bytes = if is_wide { bytes.next_multiple_of(8) + 8 } else { bytes + 4 };
                -(bytes as i32)
            }
        };
        pools[usize::from(is_wide)].push(Reverse((end, offset)));
        allocation.slots[value] = offset;
    }
    allocation.slot_bytes = bytes;
}
