//! What keeps a metadata unit loaded, and a stack in being.

use phin_heap::{Cause, Ref, Request, Shape, Strength};

use crate::mock::*;

fn add_unit(vm: &mut Vm, unit: u32) {
    let cell = vm.allocate(Request::instance(CLASSES.node));
    store(cell, VALUE, unit);
    vm.roots.units.insert(unit, vec![cell]);
}

fn loaded_after(vm: &mut Vm, cause: Cause<'_>) -> Vec<u32> {
    vm.collect(cause);
    assert!(vm.roots.units.iter().all(|(&unit, cells)| load::<u32>(cells[0], VALUE) == unit));
    vm.roots.units.keys().copied().collect()
}

#[test]
fn instances_arrays_mirrors_loaders_and_frames_keep_their_unit() {
    let mut vm = Vm::new();
    (1..=6).for_each(|unit| add_unit(&mut vm, unit));
    vm.keep(Request::instance(node_class(1)));
    vm.keep(Request::array(define(Shape::reference_array(2)), 0));
    let class = node_class(3);
    class.set_mirror_layout(STATICS as u32, 0, 0);
    vm.keep(Request::mirror(CLASSES.class, class));
    let loader = vm.keep(Request::instance(CLASSES.loader));
    store(vm.get(loader), LOADER_UNIT, 4u32);
    vm.roots.running_units.push(5);

    assert_eq!(loaded_after(&mut vm, Cause::Young), [1, 2, 3, 4, 5, 6]);
    assert_eq!(loaded_after(&mut vm, Cause::Explicit), [1, 2, 3, 4, 5]);
    vm.roots.strong.fill(Ref::NULL);
    vm.roots.running_units.clear();
    assert_eq!(loaded_after(&mut vm, Cause::Explicit), []);
    assert_eq!(vm.heap.statistics().used(), 0);
}

#[test]
fn units_that_keep_each_other_die_together_after_finalisation() {
    let mut vm = Vm::new();
    (1..=2).for_each(|unit| add_unit(&mut vm, unit));
    for (unit, other) in [(1, 2), (2, 1)] {
        let instance = vm.allocate(Request::instance(node_class(other)));
        vm.roots.units.get_mut(&unit).unwrap().push(instance);
    }
    let instance = vm.keep(Request::instance(node_class(1)));
    let finalizer = vm.keep_reference(Strength::Final, instance);
    vm.release(instance);

    assert_eq!(loaded_after(&mut vm, Cause::Explicit), [1, 2]);
    assert_eq!(vm.take_pending(), [finalizer]);
    vm.release(finalizer);
    assert_eq!(loaded_after(&mut vm, Cause::Explicit), []);
}

#[test]
fn a_stack_lives_as_long_as_its_owner_even_if_it_refers_to_it() {
    let mut vm = Vm::new();
    let owners = [1, 2, 3u32].map(|key| {
        let owner = vm.keep(Request::instance(CLASSES.stack));
        store(vm.get(owner), STACK_KEY, key);
        vm.roots.stacks.insert(key, vec![vm.get(owner)]);
        owner
    });
    let second = vm.release(owners[1]);
    vm.roots.stacks.get_mut(&1).unwrap().push(second);
    vm.release(owners[2]);
    let stacks_after = |vm: &mut Vm, cause| {
        vm.collect(cause);
        assert!(vm.roots.stacks.iter().all(|(&key, slots)| load::<u32>(slots[0], STACK_KEY) == key));
        vm.roots.stacks.keys().copied().collect::<Vec<_>>()
    };
    assert_eq!(stacks_after(&mut vm, Cause::Young), [1, 2, 3]);
    assert_eq!(stacks_after(&mut vm, Cause::Explicit), [1, 2]);
    vm.release(owners[0]);
    assert_eq!(stacks_after(&mut vm, Cause::Explicit), []);
    assert_eq!(vm.heap.statistics().used(), 0);
}
