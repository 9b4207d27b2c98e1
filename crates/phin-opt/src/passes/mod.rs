//! The passes over a built graph. Most folding, numbering and check elimination has happened while building.

mod escape;
mod hoist;
mod lower;
mod range_checks;
mod simplify;

use crate::ir::Graph;

/// Each round can free the objects that only the last round's objects held.
const ESCAPE_ROUNDS: usize = 4;

/// Optimises the graph and leaves it ready for register allocation.
pub fn run(graph: &mut Graph) {
    check(graph, "building");
    simplify::remove_stray_polls(graph);
    if simplify::remove_redundant_phis(graph) {
        simplify::renumber(graph);
    }
    simplify::remove_dead_code(graph, true);
    for _ in 0..ESCAPE_ROUNDS {
        if !escape::replace_allocations(graph) {
            break;
        }
        simplify::remove_redundant_phis(graph);
        simplify::renumber(graph);
        simplify::remove_dead_code(graph, true);
        check(graph, "escape analysis");
    }
    if hoist::optimise_loops(graph) {
        simplify::renumber(graph);
        check(graph, "loop optimisation");
    }
    let uses = simplify::remove_dead_code(graph, false);
    lower::run(graph, &uses);
    check(graph, "lowering");
}

fn check(graph: &Graph, pass: &str) {
    if cfg!(debug_assertions) {
        graph.verify(pass);
    }
}
