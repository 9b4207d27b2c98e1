//! Seeded random object graphs, mutated alongside a model and compared with it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use phin_abi::object::{HASH_SHIFT, LOCKED, QUEUED};
use phin_heap::{Cause, Config, Kind, Ref, Request, Shape, Stress, StressPoint};

use crate::mock::*;

const HANDLES: usize = 48;

/// An object is known by its identity hash, which is its index in the model. 0 stands for null.
#[derive(Default)]
struct Expected {
    size: usize,
    /// Offsets with the objects that they hold.
    fields: Vec<(usize, u32)>,
    /// Offsets of bytes that hold the low bits of the object's number.
    stamps: Vec<usize>,
}

struct World {
    vm: Vm,
    rng: Rng,
    objects: Vec<Expected>,
    handles: [u32; HANDLES],
    /// The objects behind `vm.roots.weak`.
    weak: Vec<u32>,
    /// Instance classes, small and huge.
    classes: Vec<&'static Shape>,
}

fn mark_of(object: Ref) -> u32 {
    // SAFETY: callers pass valid references.
    unsafe { object.mark() }.load(Relaxed)
}

fn id_of(object: Ref) -> u32 {
    if object.is_null() { 0 } else { mark_of(object) >> HASH_SHIFT }
}

impl World {
    fn new(seed: u64, config: Config) -> World {
        let mut rng = Rng::with_seed(seed);
        let classes = [8, 16, 32, 40, 64, 72, 256, 264, 1000, 80_000].map(|size: u32| {
            let odds = (size / 100).max(2);
            let references = (8..size).step_by(4).filter(|&at| at == size - 4 || rng.u32(..odds) == 0);
            define(Shape::instance(Kind::Instance, size, references, 0))
        });
        let mut vm = Vm::with(config);
        vm.roots.strong = vec![Ref::NULL; HANDLES];
        let objects = vec![Expected::default()];
        World { vm, rng, objects, handles: [0; HANDLES], weak: Vec::new(), classes: classes.into() }
    }

    fn random_request(&mut self) -> (Request<'static>, Vec<usize>, Vec<usize>) {
        let is_huge = self.rng.u32(..150) == 0;
        match self.rng.u32(..20) {
            0..3 => {
                let length = self.rng.usize(1..if is_huge { 900 * KIB } else { 300 });
                (Request::array(CLASSES.bytes, length as u32), vec![], vec![16, 16 + length / 2, 15 + length])
            }
            3..7 => {
                let length = self.rng.usize(..if is_huge { 5000 } else { 20 });
                (Request::array(CLASSES.objects, length as u32), (0..length).map(element).collect(), vec![])
            }
            7 => {
                let (class, count) = (node_class(0), self.rng.usize(..200));
                let end = STATICS + 4 * count;
                class.set_mirror_layout(end as u32 + 1, STATICS as u32, count as u32);
                (Request::mirror(CLASSES.class, class), (STATICS..end).step_by(4).chain([12]).collect(), vec![16, end])
            }
            _ => {
                let class = self.classes[if is_huge { 9 } else { self.rng.usize(..9) }];
                let fields: Vec<_> = class.reference_offsets().map(|at| at as usize).collect();
                let stamps = (8..class.size().min(300) as usize).step_by(4).filter(|at| !fields.contains(at)).collect();
                (Request::instance(class), fields, stamps)
            }
        }
    }

    fn create(&mut self, handle: usize) {
        let (request, fields, stamps) = self.random_request();
        let object = self.vm.allocate(if self.rng.u32(..30) == 0 { request.in_old_space() } else { request });
        let id = self.objects.len() as u32;
        assert_eq!(mark_of(object), 0);
        assert!((16..request.size()).step_by(8).all(|at| load::<u64>(object, at) == 0), "memory was not zeroed");
        // SAFETY: the object is new.
        unsafe {
            object.mark().fetch_or(id & (LOCKED | QUEUED), Relaxed);
            assert_eq!([object.identity_hash(|| id), object.identity_hash(|| id + 1)], [id, id]);
        }
        stamps.iter().for_each(|&at| store(object, at, id as u8));
        self.objects.push(Expected {
            size: request.size(),
            fields: fields.iter().map(|&at| (at, 0)).collect(),
            stamps,
        });
        if self.rng.u32(..20) == 0 {
            self.vm.roots.weak.push(object);
            self.weak.push(id);
        }
        (self.vm.roots.strong[handle], self.handles[handle]) = (object, id);
    }

    /// Stores one handle in a random field of another, or loads it from there.
    fn access_field(&mut self, holder: usize, other: usize, is_store: bool) {
        let fields = &mut self.objects[self.handles[holder] as usize].fields;
        let Some((offset, id)) = self.rng.choice(fields) else { return };
        if is_store {
            self.vm.link(holder, *offset, other);
            *id = self.handles[other];
        } else if *id != 0 {
            (self.vm.roots.strong[other], self.handles[other]) = (self.vm.field(holder, *offset), *id);
        }
    }

    fn step(&mut self) {
        // Low handles change seldom, so what hangs from them grows old.
        let (holder, other) = (self.rng.usize(..HANDLES), self.rng.usize(HANDLES / 4..HANDLES));
        match self.rng.u32(..2000) {
            0..5 => self.create(holder),
            5..600 => self.create(other),
            600..1700 => self.access_field(holder, other, true),
            1700..1992 => self.access_field(holder, other, false),
            1992..1999 => {
                self.vm.collect(Cause::Young);
                self.compare(false);
            }
            _ => {
                self.vm.collect(Cause::Explicit);
                self.compare(true);
            }
        }
    }

    fn compare(&self, is_compact: bool) {
        let mut seen = HashMap::new();
        let mut work: Vec<_> = self.vm.roots.strong.iter().copied().zip(self.handles).collect();
        while let Some((object, id)) = work.pop() {
            assert_eq!(id_of(object), id);
            if id == 0 {
                continue;
            }
            if let Some(known) = seen.insert(id, object) {
                assert_eq!(known, object, "an object was copied twice");
                continue;
            }
            let expected = &self.objects[id as usize];
            // SAFETY: the object was reached from a root.
            assert_eq!(unsafe { object.size() }, expected.size);
            assert_eq!(mark_of(object) & (LOCKED | QUEUED), id & (LOCKED | QUEUED));
            assert!(expected.stamps.iter().all(|&at| load::<u8>(object, at) == id as u8));
            work.extend(expected.fields.iter().map(|&(offset, id)| (load(object, offset), id)));
        }
        for (&slot, id) in self.vm.roots.weak.iter().zip(&self.weak) {
            match seen.get(id) {
                Some(&object) => assert_eq!(slot, object),
                None => assert!(slot.is_null() || (!is_compact && id_of(slot) == *id)),
            }
        }
        if is_compact {
            let live: usize = seen.keys().map(|&id| self.objects[id as usize].size).sum();
            assert_eq!(self.vm.heap.statistics().used(), live);
        }
    }
}

fn run(seeds: std::ops::Range<u64>, steps: usize, config: Config) {
    for seed in seeds {
        let mut world = World::new(seed, config);
        (0..HANDLES).for_each(|handle| world.create(handle));
        (0..steps).for_each(|_| world.step());
        world.compare(false);
        let statistics = world.vm.heap.statistics();
        assert!(statistics.young.count > 0 && statistics.full.count > 0, "seed {seed} tested too little");
    }
}

#[test]
fn graphs_survive_in_a_small_heap() {
    run(0..6, 20_000, Config { verify: true, ..Config::new(6 * MIB) });
}

#[test]
fn graphs_survive_in_the_largest_heap() {
    run(10..12, 20_000, Config::new(Config::MAX_SIZE));
}

#[test]
fn graphs_survive_stress() {
    for (point, interval) in [(StressPoint::Allocation, 1), (StressPoint::Refill, 3)] {
        let stress = Some(Stress { point, interval, full_interval: 11 });
        run(20..22, 4_000, Config { stress, verify: true, ..Config::new(16 * MIB) });
    }
}

#[test]
fn graphs_survive_with_several_workers() {
    run(30..33, 20_000, shared_by(2, Config { verify: true, ..Config::new(6 * MIB) }));
    run(33..35, 20_000, shared_by(7, Config { verify: true, ..Config::new(64 * MIB) }));
    let stress = Some(Stress { point: StressPoint::Refill, interval: 20, full_interval: 5 });
    run(35..36, 4_000, shared_by(3, Config { stress, verify: true, ..Config::new(16 * MIB) }));
}

#[test]
fn bulk_marking_covers_a_copied_range() {
    let mut vm = Vm::new();
    let array = vm.keep(Request::array(CLASSES.objects, 1000).in_old_space());
    let node = vm.keep_node();
    for index in 100..700 {
        store(vm.get(array), element(index), vm.get(node).0);
    }
    // SAFETY: the range lies in the array.
    unsafe { vm.get(array).mark_cards(element(100), 600 * 4) };
    vm.collect(Cause::Young);
    assert!((100..700).all(|index| vm.field(array, element(index)) == vm.get(node)));
}

#[test]
fn stress_moves_old_objects_and_poisons_what_young_ones_leave() {
    let stress = Some(Stress { point: StressPoint::Refill, interval: 100, full_interval: 0 });
    let mut vm = Vm::with(Config { stress, ..Config::new(16 * MIB) });
    let (old, young) = (vm.keep(Request::instance(CLASSES.node).in_old_space()), vm.keep_node());
    let (old_before, young_before) = (vm.get(old), vm.get(young));
    vm.collect(Cause::Explicit);
    vm.keep_node();
    assert_ne!(vm.get(old), old_before);
    assert_eq!(load::<u32>(young_before, 4), 0xdbdb_dbdb);
}
