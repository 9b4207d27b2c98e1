//! The passes over a built graph. Most folding, numbering and check elimination has happened while building.

mod counted;
mod escape;
mod hoist;
mod locks;
mod lower;
mod range_checks;
mod selects;
mod shape;
mod simplify;
mod unroll;
mod vectorise;

use crate::ir::Graph;

/// Each round can free the objects that only the last round's objects held.
const ESCAPE_ROUNDS: usize = 4;

/// Optimises the graph and leaves it ready for register allocation.
pub fn run(graph: &mut Graph) {
    check(graph, "building");
    shape::remove_stray_loop_nodes(graph);
    let lost_phis = simplify::remove_redundant_phis(graph);
    shape::make_guards(graph);
    if lost_phis {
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
    // Hoisting relies on the branches that this removes, so it comes first.
    let has_selects = selects::convert(graph);
    if has_selects | counted::widen_loops(graph) {
        simplify::renumber(graph);
        uses = simplify::remove_dead_code(graph, false);
        check(graph, "widening loops");
    }
    locks::coarsen(graph);
    lower::run(graph, &uses);
    check(graph, "lowering");
}

fn check(graph: &Graph, pass: &str) {
    if cfg!(debug_assertions) {
        graph.verify(pass);
    }
}
