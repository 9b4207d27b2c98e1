//! `java.lang.ref` semantics, in young and in full collections.

use phin_heap::{Cause, Ref, Request, Strength};

use crate::mock::*;

fn in_both_collections(test: impl Fn(&mut Vm, Cause<'static>)) {
    for cause in [Cause::Young, Cause::Explicit] {
        test(&mut Vm::new(), cause);
    }
}

#[test]
fn references_follow_a_live_referent() {
    in_both_collections(|vm, cause| {
        let node = vm.keep_node();
        let strengths = [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom];
        let references = strengths.map(|strength| vm.keep_reference(strength, node));
        // The referent is reached only after the references have been scanned.
        let holder = vm.keep(Request::instance(CLASSES.node).in_old_space());
        vm.link(holder, LEFT, node);
        vm.release(node);
        for _ in 0..10 {
            vm.collect(cause);
            assert!(references.iter().all(|&it| vm.field(it, REFERENT) == vm.field(holder, LEFT)));
            assert!(!vm.heap.has_pending_references());
        }
    });
}

#[test]
fn weak_is_cleared_before_finalisation_and_phantom_after() {
    in_both_collections(|vm, cause| {
        let (node, child) = (vm.keep_node(), vm.keep_node());
        vm.link(node, LEFT, child);
        store(vm.get(child), VALUE, 42);
        let weak = vm.keep_reference(Strength::Weak, child);
        let finalizers = [node, child].map(|it| vm.keep_reference(Strength::Final, it));
        let phantom = vm.keep_reference(Strength::Phantom, child);
        vm.roots.weak = vec![vm.release(child)];
        vm.release(node);

        vm.collect(cause);
        assert_eq!(vm.take_pending(), [weak, finalizers[0], finalizers[1]]);
        assert!(vm.field(weak, REFERENT).is_null());
        assert_eq!(vm.field(finalizers[0], NEXT), vm.get(finalizers[0]));
        let resurrected: Ref = load(vm.field(finalizers[0], REFERENT), LEFT);
        assert_eq!(load::<i32>(resurrected, VALUE), 42);
        assert_eq!([vm.field(phantom, REFERENT), vm.roots.weak[0]], [resurrected; 2]);

        vm.collect(cause);
        assert_eq!(vm.take_pending(), [], "an inactive final reference is strong");

        finalizers.iter().for_each(|&it| store(vm.get(it), REFERENT, Ref::NULL));
        vm.collect(cause);
        assert_eq!(vm.take_pending(), [phantom]);
        assert_eq!([vm.field(phantom, REFERENT), vm.roots.weak[0]], [Ref::NULL; 2]);
    });
}

#[test]
fn a_soft_referent_is_kept_while_recently_used() {
    in_both_collections(|vm, cause| {
        let node = vm.keep_node();
        let (soft, weak) = (vm.keep_reference(Strength::Soft, node), vm.keep_reference(Strength::Weak, node));
        vm.release(node);
        vm.collect(cause);
        assert_eq!(vm.take_pending(), []);
        assert_eq!(vm.field(weak, REFERENT), vm.field(soft, REFERENT));

        // A second for each of the 16 free megabytes has passed.
        store(vm.get(soft), TIMESTAMP, vm.heap.soft_clock() - 16_001);
        vm.collect(cause);
        assert_eq!(vm.take_pending(), [soft, weak]);
    });
}

#[test]
fn soft_references_are_cleared_before_memory_runs_out() {
    let mut vm = Vm::new();
    let request = Request::array(CLASSES.bytes, 10 * MIB as u32);
    let cached = vm.keep(request);
    let soft = vm.keep_reference(Strength::Soft, cached);
    vm.release(cached);
    vm.keep(request);
    assert_eq!(vm.take_pending(), [soft]);
}

#[test]
fn an_unreachable_reference_is_not_notified() {
    in_both_collections(|vm, cause| {
        let node = vm.keep_node();
        let weak = vm.keep_reference(Strength::Weak, node);
        vm.release(node);
        vm.release(weak);
        vm.collect(cause);
        assert!(!vm.heap.has_pending_references());
    });
}

#[test]
fn the_pending_list_grows_across_collections() {
    let mut vm = Vm::new();
    let mut references = Vec::new();
    for round in 0..30 {
        let node = vm.keep_node();
        references.push(vm.keep_reference(Strength::Weak, node));
        vm.release(node);
        vm.collect(if round % 12 == 11 { Cause::Explicit } else { Cause::Young });
    }
    assert_eq!(vm.take_pending(), references);
}
