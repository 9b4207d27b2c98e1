//! The passes over a built graph. Most folding, numbering and check elimination has happened while building.

mod escape;
mod hoist;
mod lower;
mod range_checks;
mod simplify;
mod vectorise;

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
    if hoist::for_each_loop(graph, |graph, preheader| {
        preheader.hoist(graph) | range_checks::eliminate(graph, preheader)
    }) {
        simplify::renumber(graph);
        check(graph, "loop optimisation");
    }
    let mut uses = simplify::remove_dead_code(graph, false);
    if std::arch::is_x86_feature_detected!("avx2") && hoist::for_each_loop(graph, vectorise::vectorise) {
        uses = simplify::remove_dead_code(graph, false);
    }
    lower::run(graph, &uses);
    check(graph, "lowering");
}

fn check(graph: &Graph, pass: &str) {
    if cfg!(debug_assertions) {
        graph.verify(pass);
    }
}
