//! The verifier and the walk.

use phin_heap::{Cause, Holder, Request};

use crate::mock::*;

fn corruption(vm: &mut Vm) -> String {
    // SAFETY: no other thread runs.
    unsafe { vm.heap.verify(&mut vm.roots) }.expect_err("the heap passed").to_string()
}

#[test]
fn the_verifier_finds_a_missing_card_mark() {
    let mut vm = Vm::new();
    let (old, young) = (vm.keep(Request::instance(CLASSES.node).in_old_space()), vm.keep_node());
    store(vm.get(old), RIGHT, vm.get(young).0);
    assert!(corruption(&mut vm).ends_with("has a young reference on a clean card at +12"));
}

#[test]
fn the_verifier_finds_a_root_that_was_not_reported() {
    let mut vm = Vm::new();
    let stale = vm.allocate(Request::instance(CLASSES.node));
    vm.collect(Cause::Young);
    vm.roots.strong.push(stale);
    assert!(corruption(&mut vm).ends_with("is in no occupied space"));
}

#[test]
fn the_walk_tells_how_each_object_is_reached() {
    let mut vm = Vm::new();
    let (root, instance, cell) = (vm.keep_node(), vm.keep(Request::instance(node_class(1))), vm.keep_node());
    vm.link(root, RIGHT, instance);
    vm.link(instance, LEFT, root);
    let (root, instance, cell) = (vm.get(root), vm.release(instance), vm.release(cell));
    vm.roots.units.insert(1, vec![cell]);

    let mut edges = Vec::new();
    let record = |holder, object| {
        edges.push((holder, object));
        true
    };
    // SAFETY: no other thread runs.
    unsafe { vm.heap.walk(&mut vm.roots, record) };
    let expected = [
        (Holder::Root(vm.roots.strong.as_ptr() as usize), root),
        (Holder::Field { object: root, offset: RIGHT }, instance),
        (Holder::Unit { unit: 1, reached_by: instance }, cell),
    ];
    assert_eq!(edges, expected);
}
