//! Size limits, running out of memory and recovering, and how much memory is resident.

use phin_abi::space::HEAP;
use phin_heap::{Cause, Config, Heap, Request};

use crate::mock::*;

/// Grows a list, with some garbage between its nodes, until memory runs out. Returns the list's size in bytes.
fn fill(vm: &mut Vm, list: usize) -> usize {
    let request = Request::instance(CLASSES.node);
    let mut bytes = 0;
    while let Some(node) = vm.try_allocate(request).and_then(|_| vm.try_allocate(request)) {
        store(node, LEFT, vm.get(list));
        vm.roots.strong[list] = node;
        bytes += request.size();
    }
    bytes
}

fn resident(start: usize, bytes: usize) -> usize {
    let mut pages = vec![0u8; bytes / (4 * KIB)];
    // SAFETY: there is an entry for each page.
    assert_eq!(unsafe { libc::mincore(start as _, bytes, pages.as_mut_ptr()) }, 0);
    pages.iter().filter(|&&page| page & 1 != 0).count() * 4 * KIB
}

#[test]
fn nearly_all_of_the_heap_holds_live_data_and_exhaustion_is_recoverable() {
    for config in [Config::new(Config::MIN_SIZE), Config::new(16 * MIB), shared_by(4, Config::new(16 * MIB))] {
        let (mut vm, max) = (Vm::with(config), config.max_size);
        for _ in 0..2 {
            let (list, full_before) = (vm.keep_node(), vm.heap.statistics().full.count);
            assert!(fill(&mut vm, list) > max / 100 * 98);
            let statistics = vm.heap.statistics();
            assert!(statistics.used() <= statistics.committed() && statistics.committed() <= max);
            assert!(statistics.full.count - full_before < 16, "{statistics:?}");
            // There is room to build the error while the data is still held.
            vm.allocate(Request::array(CLASSES.bytes, 8 * KIB as u32));
            vm.release(list);
        }
    }
}

#[test]
fn one_array_can_take_nearly_all_of_the_heap() {
    let mut vm = Vm::new();
    for _ in 0..3 {
        let array = vm.allocate(Request::array(CLASSES.bytes, (16 * MIB - 200 * KIB) as u32));
        assert_eq!(load::<u8>(array, 15 * MIB), 0);
        store(array, 15 * MIB, 1u8);
    }
    assert!(vm.try_allocate(Request::array(CLASSES.bytes, 16 * MIB as u32)).is_none());
    assert!(vm.try_allocate(Request::array(CLASSES.objects, u32::MAX)).is_none());
    vm.keep_node();
}

#[test]
fn garbage_beside_a_nearly_full_heap_needs_no_full_collections() {
    let mut vm = Vm::with(Config::new(16 * MIB));
    vm.keep(Request::array(CLASSES.bytes, 15 * MIB as u32));
    let before = vm.heap.statistics();
    (0..20_000).for_each(|_| _ = vm.allocate(Request::array(CLASSES.bytes, 1008)));
    let after = vm.heap.statistics();
    assert_eq!(after.full.count, before.full.count);
    assert!((20_000 * 1024..21_000 * 1024).contains(&(after.allocated - before.allocated)));
}

#[test]
fn memory_is_touched_late_and_given_back() {
    let mut vm = Vm::with(Config { initial_size: 64 * MIB, ..Config::new(64 * MIB) });
    assert_eq!(vm.heap.statistics().committed(), 64 * MIB);
    assert_eq!(resident(HEAP.start, 64 * MIB), 0);
    let array = vm.allocate(Request::array(CLASSES.bytes, 32 * MIB as u32));
    (16..32 * MIB).step_by(4 * KIB).for_each(|at| store(array, at, 1u8));
    assert!(resident(HEAP.start, 64 * MIB) >= 32 * MIB);
    vm.collect(Cause::Explicit);
    assert!(resident(HEAP.start, 64 * MIB) <= 2 * MIB);
}

#[test]
fn bad_sizes_and_a_second_heap_are_refused() {
    let _first = Vm::new();
    let error = |config| Heap::reserve(config).err().expect("a heap was reserved").kind();
    for config in [Config::new(MIB), Config::new(usize::MAX), Config { initial_size: 9 * MIB, ..Config::new(8 * MIB) }]
    {
        assert_eq!(error(config), std::io::ErrorKind::InvalidInput);
    }
    assert_ne!(error(Config::new(16 * MIB)), std::io::ErrorKind::InvalidInput);
}
