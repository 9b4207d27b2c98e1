//! Threads that allocate and store at the same time, between collections.

use phin_heap::{Cause, Ref, Request, Tlab};

use crate::mock::*;

#[test]
fn threads_push_onto_one_list_without_losing_a_node() {
    const THREADS: u32 = 4;
    const NODES: u32 = 10_000;
    let mut vm = Vm::new();
    let head = vm.keep(Request::instance(CLASSES.node).in_old_space());
    for round in 1..=3 {
        let (heap, head_object) = (&vm.heap, vm.get(head));
        let push_nodes = |thread: u32| {
            let mut tlab = Tlab::EMPTY;
            for index in 0..NODES {
                let request = Request::instance(CLASSES.node);
                let request = if index % 100 == 0 { request.in_old_space() } else { request };
                // SAFETY: the buffer is this thread's, and nothing is collected until all threads are done.
                let node = unsafe { heap.allocate(&mut tlab, request) }.expect("eden has room");
                store(node, VALUE, thread);
                let mut first = Ref::NULL;
                // SAFETY: both objects are nodes.
                while let Err(actual) = unsafe { head_object.compare_exchange(LEFT, first, node) } {
                    first = actual;
                    store(node, LEFT, first);
                }
            }
        };
        std::thread::scope(|scope| (0..THREADS).for_each(|thread| _ = scope.spawn(move || push_nodes(thread))));
        vm.collect(Cause::Young);

        let mut counts = [0; THREADS as usize];
        let mut node = vm.field(head, LEFT);
        while !node.is_null() {
            counts[load::<u32>(node, VALUE) as usize] += 1;
            node = load(node, LEFT);
        }
        assert_eq!(counts, [round * NODES; THREADS as usize]);
    }
}
