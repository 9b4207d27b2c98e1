//! Graphs that are large and tangled enough for workers to race for their objects, and when helpers are started.

use fastrand::Rng;
use phin_heap::{Cause, Config, Ref, Request, Strength, Workers};

use crate::mock::*;

const NODES: usize = 30_000;
const LENGTH: usize = 8;

/// A table of nodes, each of which has a random other on its left and a block of bytes or a weak reference on its right.
struct Tangle {
    vm: Vm,
    rng: Rng,
    table: usize,
    /// For each place in the table, the place of its node's left neighbour.
    neighbours: Vec<usize>,
}

impl Tangle {
    fn new(seed: u64, config: Config) -> Tangle {
        let mut vm = Vm::with(config);
        let table = vm.keep(Request::array(CLASSES.objects, NODES as u32));
        Tangle { vm, rng: Rng::with_seed(seed), table, neighbours: vec![0; NODES] }
    }

    fn node(&self, place: usize) -> Ref {
        self.vm.field(self.table, element(place))
    }

    /// Replaces one node in `odds`, and links all of them anew.
    fn renew(&mut self, odds: u32) {
        for place in 0..NODES {
            if self.rng.u32(..odds) != 0 {
                continue;
            }
            let node = self.vm.keep_node();
            store(self.vm.get(node), VALUE, place as u32);
            store(self.vm.get(self.table), element(place), self.vm.get(node));
            let right = if place % 10 == 0 {
                // Every other referent is garbage.
                let referent = if place % 20 == 0 { node } else { self.vm.keep_node() };
                self.vm.keep_reference(Strength::Weak, referent)
            } else {
                let longest = if place % 499 == 0 { 70 * KIB } else { 100 };
                let length = self.rng.usize(1..longest);
                let bytes = self.vm.keep(Request::array(CLASSES.bytes, length as u32));
                store(self.vm.get(bytes), element(0) + length - 1, place as u8);
                bytes
            };
            self.vm.link(node, RIGHT, right);
            self.vm.roots.strong.truncate(self.table + 1);
        }
        for place in 0..NODES {
            // A few nodes have many neighbours, so that all workers come to them at once.
            let choices = if self.rng.bool() { 50 } else { NODES };
            self.neighbours[place] = self.rng.usize(..choices);
            store(self.node(place), LEFT, self.node(self.neighbours[place]));
        }
    }

    /// Returns the bytes of all that is reachable.
    fn check(&self, is_after_full: bool) -> usize {
        // SAFETY: only reachable objects are measured.
        let size = |object: Ref| unsafe { object.size() };
        let check_node = |place: usize| {
            let (node, right) = (self.node(place), load::<Ref>(self.node(place), RIGHT));
            assert_eq!(load::<u32>(node, VALUE), place as u32);
            assert_eq!(load::<Ref>(node, LEFT), self.node(self.neighbours[place]), "an object was copied twice");
            match place % 20 {
                0 => assert_eq!(load::<Ref>(right, REFERENT), node),
                10 => assert!(!is_after_full || load::<Ref>(right, REFERENT).is_null()),
                _ => assert_eq!(load::<u8>(right, element(0) + load::<u32>(right, LENGTH) as usize - 1), place as u8),
            }
            size(node) + size(right)
        };
        size(self.vm.get(self.table)) + (0..NODES).map(check_node).sum::<usize>()
    }

    fn forget_pending(&mut self) {
        let mut next = self.vm.heap.take_pending_references();
        while !next.is_null() {
            let reference = std::mem::take(&mut next);
            next = load(reference, DISCOVERED);
            store(reference, DISCOVERED, Ref::NULL);
        }
    }
}

#[test]
fn workers_that_race_copy_and_mark_each_object_once() {
    for count in [1, 2, 3, 8] {
        let mut tangle = Tangle::new(count.into(), shared_by(count, Config { verify: true, ..Config::new(48 * MIB) }));
        for odds in [1, 3, 50, 2] {
            tangle.renew(odds);
            tangle.vm.collect(Cause::Young);
            tangle.check(false);
            tangle.renew(odds * 2);
            for _ in 0..2 {
                tangle.forget_pending();
                tangle.vm.collect(Cause::Explicit);
            }
            assert_eq!(tangle.check(true), tangle.vm.heap.statistics().used());
        }
        assert_eq!(tangle.vm.heap.statistics().helpers, count as usize - 1);
    }
}

#[test]
fn helpers_start_only_after_much_work() {
    let mut tangle = Tangle::new(0, Config { workers: Workers::up_to(Some(3)), ..Config::new(48 * MIB) });
    tangle.renew(1);
    tangle.vm.collect(Cause::Explicit);
    assert_eq!(tangle.vm.heap.statistics().helpers, 0);
    (0..20).for_each(|_| _ = tangle.vm.collect(Cause::Explicit));
    assert_eq!(tangle.vm.heap.statistics().helpers, 2);
    tangle.check(true);
}
