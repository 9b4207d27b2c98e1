//! Clean-ups: redundant phis, redundant computations and guards, and dead code.

use crate::ir::{BlockId, Condition, Graph, Numbering, Op, Value};

/// Replaces each phi that merges only one value besides itself. Returns whether there were any.
pub fn remove_redundant_phis(graph: &mut Graph) -> bool {
    let mut removed = false;
    loop {
        let mut changed = false;
        for block in graph.block_ids() {
            let mut phis = std::mem::take(&mut graph[block].phis);
            phis.retain(|&phi| {
                let mut inputs =
                    graph[phi].args.iter().map(|&input| graph.resolve(input)).filter(|&input| input != phi);
                let first = inputs.next().expect("a phi has an input from outside its loop");
                let redundant = inputs.all(|input| input == first);
                if redundant {
                    graph.replace(phi, first);
                    changed = true;
                }
                !redundant
            });
            graph[block].phis = phis;
        }
        if !changed {
            graph.apply_replacements();
            return removed;
        }
        removed = true;
    }
}

/// Folds and numbers every value afresh, and removes the guards and branches whose answers are known.
pub fn renumber(graph: &mut Graph) {
    while fold_everything(graph) {
        super::shape::tidy(graph);
    }
}

/// Returns whether a branch went.
fn fold_everything(graph: &mut Graph) -> bool {
    let (mut numbering, mut decided) = (Numbering::default(), Vec::new());
    for block in graph.block_ids() {
        if let Some(condition) = entry_condition(graph, block) {
            numbering.learn(graph, block, condition);
        }
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| {
            let (op, args) = (graph[value].op, graph.resolved_args(value));
            if op.is_pure() {
                let equal = numbering.number(graph, block, (op, graph[value].ty, args), |graph, op, args| {
                    (graph[value].op, graph[value].args) = (op, args);
                    value
                });
                graph.replace(value, equal);
                return equal == value;
            }
            let (Op::Guard(test) | Op::Branch(test)) = op else { return true };
            let condition = Condition { test, a: args[0], b: args[1] }.canonical(graph);
            let answer = numbering.decide(graph, block, condition);
            if let Op::Guard(_) = op {
                numbering.learn(graph, block, condition);
                graph[value].op = Op::Guard(condition.test);
            } else {
                decided.extend(answer.map(|answer| (block, answer)));
                graph[value].op = Op::Branch(condition.test);
            }
            graph[value].args.copy_from_slice(&[condition.a, condition.b]);
            answer != Some(true) || graph[value].op.is_terminator()
        });
        graph[block].nodes = nodes;
    }
    graph.apply_replacements();
    for &(block, answer) in &decided {
        let [taken, dead] = [!answer, answer].map(|index| graph[block].succs[usize::from(index)]);
        graph.remove_predecessor(block, dead);
        graph.end_with_goto(block, taken);
    }
    !decided.is_empty()
}

/// What the branch that leads to this block found.
pub fn entry_condition(graph: &Graph, block: BlockId) -> Option<Condition> {
    let &[pred] = graph[block].preds.as_slice() else { return None };
    let branch = &graph[graph.terminator(pred)];
    let Op::Branch(test) = branch.op else { return None };
    let condition = Condition { test, a: graph.resolve(branch.args[0]), b: graph.resolve(branch.args[1]) };
    Some(if graph[pred].succs[0] == block { condition } else { condition.negated() })
}

/// Removes what has no effect and no use. Returns how often each value is used, where sites may count twice.
pub fn remove_dead_code(graph: &mut Graph, keep_loop_entries: bool) -> Vec<u32> {
    let mut uses = vec![0_u32; graph.nodes.len()];
    let is_needed = |op: Op| !op.is_removable() || keep_loop_entries && matches!(op, Op::LoopEntry { .. });
    let mut work: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.nodes).copied().collect();
    work.retain(|&value| is_needed(graph[value].op));
    while let Some(value) = work.pop() {
        let mut count = |used: Value| {
            uses[used.index()] += 1;
            if uses[used.index()] == 1 && !is_needed(graph[used].op) {
                work.push(used);
            }
        };
        graph[value].args.iter().copied().for_each(&mut count);
        graph.visit_site(value, count);
    }
    for block in &mut graph.blocks {
        block.phis.retain(|phi| uses[phi.index()] > 0);
        block.nodes.retain(|value| uses[value.index()] > 0 || is_needed(graph.nodes[value.index()].op));
    }
    uses
}
