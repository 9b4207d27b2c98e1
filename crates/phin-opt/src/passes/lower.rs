//! Shapes the graph for the machine: card marks, null checks by fault, and tests that read memory or bits directly.

use crate::ir::{Access, Binary, Cond, Graph, Kind, Op, Resume, Test, Ty, Value};
use crate::runtime::Reason;
use phin_abi::space::NULL_LIMIT;

/// `uses` counts the uses of each value.
pub fn run(graph: &mut Graph, uses: &[u32]) {
    // Code that calls nothing cannot recurse, and its loops have polls of their own.
    if !graph.blocks.iter().flat_map(|block| &block.nodes).any(|&node| matches!(graph[node].op, Op::Call(_))) {
        let nodes = &graph.nodes;
        graph.blocks[0].nodes.retain(|node| nodes[node.index()].op != Op::Poll);
    }
    for block in graph.block_ids() {
        let nodes = std::mem::take(&mut graph[block].nodes);
        let mut lowered = Vec::with_capacity(nodes.len() + 2);
        // The instance allocated at the last safepoint, whose cards need no marks.
        let mut fresh = None;
        for value in nodes {
            let op = graph[value].op;
            match op {
                Op::Load(access) | Op::Store(access) => absorb_null_check(graph, &mut lowered, value, access),
                Op::Guard(Test::Int(cond)) | Op::Branch(Test::Int(cond)) => {
                    fuse_operand(graph, &mut lowered, value, cond, uses)
                }
                _ if op.is_safepoint() => fresh = matches!(op, Op::New(..)).then_some(value),
                _ => {}
            }
            lowered.push(value);
            if let Op::Store(access @ Access { kind: Kind::Ref, .. }) = op {
                let mut args = graph[value].args.clone();
                if args.pop().is_some_and(|stored| graph[stored].op != Op::Const(0)) && fresh != Some(args[0]) {
                    lowered.push(graph.add(block, Op::MarkCard(access), Ty::Void, &args));
                }
            }
        }
        graph[block].nodes = lowered;
    }
}

/// Lets an access fault in place of the null check just before it.
fn absorb_null_check(graph: &mut Graph, before: &mut Vec<Value>, value: Value, access: Access) {
    let is_arithmetic = |op: Op| op.is_pure() && !matches!(op, Op::Load(_));
    let Some(position) = before.iter().rposition(|&earlier| !is_arithmetic(graph[earlier].op)) else { return };
    let (check, node) = (&graph[before[position]], &graph[value]);
    let is_indexed = node.args.len() > 1 + usize::from(node.ty == Ty::Void);
    if check.op == Op::Guard(Test::Int(Cond::Ne))
        && check.site.is_some_and(|site| graph[site].resume == Resume::Trap(Reason::Null))
        && check.args[0] == node.args[0]
        && graph[check.args[1]].op == Op::Const(0)
        && !is_indexed
        && (0..NULL_LIMIT as i32 / 2).contains(&access.offset)
    {
        graph[value].site = check.site;
        before.remove(position);
    }
}

/// Folds the node just before a test into it, if nothing else uses that node.
fn fuse_operand(graph: &mut Graph, before: &mut Vec<Value>, value: Value, cond: Cond, uses: &[u32]) {
    let Some(&last) = before.last().filter(|last| uses.get(last.index()) == Some(&1)) else { return };
    let (cond, other) = match *graph[value].args.as_slice() {
        [a, b] if a == last => (cond, b),
        [a, b] if b == last => (cond.swapped(), a),
        _ => return,
    };
    let operand = &graph[last];
    let (test, args) = match (operand.op, operand.args.as_slice()) {
        (Op::Load(Access { kind: Kind::Int | Kind::Ref, offset, .. }), &[base])
            if operand.site.is_none() && graph[base].ty == Ty::Ref =>
        {
            (Test::Field(cond, offset), [base, other])
        }
        (Op::Binary(Binary::And), &[a, b])
            if matches!(cond, Cond::Eq | Cond::Ne) && graph[other].op == Op::Const(0) =>
        {
            (Test::Bits(cond), [a, b])
        }
        _ => return,
    };
    before.pop();
    let node = &mut graph[value];
    node.op = if node.op.is_terminator() { Op::Branch(test) } else { Op::Guard(test) };
    node.args.copy_from_slice(&args);
}
