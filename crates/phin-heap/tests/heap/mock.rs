//! A VM with no code: a few classes, numbered root handles, weak slots and units. Its methods are safe as long as a test
//! holds no bare `Ref` across an allocation.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard};

use phin_abi::object::ARRAY_DATA;
use phin_abi::space::METADATA;
use phin_heap::{
    Cause, Collection, Config, Heap, Kind, Ref, ReferenceLayout, Request, RootVisitor, Roots, Scalar, Scope, Shape,
    Strength, Survivors, Tlab, Workers,
};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

pub const LEFT: usize = 8;
pub const RIGHT: usize = 12;
pub const VALUE: usize = 16;
pub const REFERENT: usize = 8;
pub const NEXT: usize = 12;
pub const DISCOVERED: usize = 16;
pub const TIMESTAMP: usize = 24;
pub const LOADER_UNIT: usize = 12;
pub const STACK_KEY: usize = 8;
pub const STATICS: usize = 24;

pub const fn element(index: usize) -> usize {
    ARRAY_DATA as usize + 4 * index
}

/// Puts a shape where class records live.
pub fn define(shape: Shape) -> &'static Shape {
    static NEXT_RECORD: LazyLock<AtomicUsize> = LazyLock::new(|| {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: this replaces no mapping.
        let start =
            unsafe { libc::mmap(METADATA.start as _, 16 * MIB, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        assert_eq!(start as usize, METADATA.start);
        AtomicUsize::new(METADATA.start)
    });
    let record = NEXT_RECORD.fetch_add(size_of::<Shape>(), Relaxed) as *mut Shape;
    // SAFETY: the record is mapped for good, and is nobody else's.
    unsafe {
        record.write(shape);
        &*record
    }
}

pub fn node_class(unit: u32) -> &'static Shape {
    define(Shape::instance(Kind::Instance, 24, [LEFT as u32, RIGHT as u32], unit))
}

pub struct Classes {
    pub node: &'static Shape,
    pub bytes: &'static Shape,
    pub objects: &'static Shape,
    /// Has one reference of its own, at 12.
    pub class: &'static Shape,
    pub loader: &'static Shape,
    pub stack: &'static Shape,
    references: [&'static Shape; 4],
}

pub static CLASSES: LazyLock<Classes> = LazyLock::new(|| Classes {
    node: node_class(0),
    bytes: define(Shape::primitive_array(0)),
    objects: define(Shape::reference_array(0)),
    class: define(Shape::instance(Kind::Mirror, STATICS as u32, [12], 0)),
    loader: define(Shape::instance(Kind::Loader, 16, [8], 0)),
    stack: define(Shape::instance(Kind::Stack, 16, [], 0)),
    references: [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom].map(|strength| {
        define(Shape::instance(Kind::Reference(strength), 32, [REFERENT, NEXT, DISCOVERED].map(|at| at as u32), 0))
    }),
});

/// Shares every collection between `count` threads.
pub fn shared_by(count: u32, config: Config) -> Config {
    Config { workers: Workers { count: Some(count), eager: true }, ..config }
}

#[derive(Default)]
pub struct MockRoots {
    pub strong: Vec<Ref>,
    pub weak: Vec<Ref>,
    /// The cells of the units that are still loaded.
    pub units: BTreeMap<u32, Vec<Ref>>,
    pub running_units: Vec<u32>,
    /// The slots of the stacks that have not been freed.
    pub stacks: BTreeMap<u32, Vec<Ref>>,
}

fn visit_all(slots: &mut [Ref], visitor: &mut RootVisitor<'_>) {
    for slot in slots {
        // SAFETY: the vectors do not change during a pass.
        unsafe { visitor.visit(&raw mut slot.0) };
    }
}

impl Roots for MockRoots {
    fn strong_roots(&mut self, scope: Scope, visitor: &mut RootVisitor<'_>) {
        // Twice, because that is promised to be harmless.
        visit_all(&mut self.strong, visitor);
        visit_all(&mut self.strong, visitor);
        self.running_units.iter().for_each(|&unit| visitor.keep_unit(unit));
        if scope == Scope::Young {
            self.units.values_mut().chain(self.stacks.values_mut()).for_each(|cells| visit_all(cells, visitor));
        }
    }

    fn trace_unit(&mut self, unit: u32, visitor: &mut RootVisitor<'_>) {
        visit_all(self.units.get_mut(&unit).expect("an unloaded unit was reached"), visitor);
    }

    fn trace_stack(&mut self, stack: u32, visitor: &mut RootVisitor<'_>) {
        visit_all(self.stacks.get_mut(&stack).expect("a freed stack was reached"), visitor);
    }

    fn sweep(&mut self, survivors: &Survivors<'_>) {
        for slot in &mut self.weak {
            // SAFETY: each slot is forwarded once in a pass.
            *slot = unsafe { survivors.forward(*slot) };
        }
        self.units.retain(|&unit, _| survivors.is_unit_live(unit));
        self.stacks.retain(|&stack, _| survivors.is_stack_live(stack));
    }
}

pub struct Vm {
    pub heap: Heap,
    pub roots: MockRoots,
    tlab: Tlab,
    /// Declared last, so that it is released after the heap is unmapped.
    _only_heap: MutexGuard<'static, ()>,
}

impl Vm {
    /// A small heap that is verified around every collection.
    pub fn new() -> Vm {
        Vm::with(Config { verify: true, ..Config::new(16 * MIB) })
    }

    pub fn with(config: Config) -> Vm {
        static ONLY_HEAP: Mutex<()> = Mutex::new(());
        let guard = ONLY_HEAP.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let heap = Heap::reserve(config).unwrap();
        let [referent, next, discovered, timestamp] = [REFERENT, NEXT, DISCOVERED, TIMESTAMP].map(|at| at as u32);
        heap.set_reference_layout(ReferenceLayout { referent, next, discovered, timestamp });
        heap.set_loader_unit_offset(LOADER_UNIT as u32);
        heap.set_stack_key_offset(STACK_KEY as u32);
        Vm { heap, roots: MockRoots::default(), tlab: Tlab::EMPTY, _only_heap: guard }
    }

    pub fn collect(&mut self, cause: Cause<'_>) -> Collection {
        self.tlab.retire();
        // SAFETY: no other thread runs, and tests keep their references in `roots`.
        unsafe { self.heap.collect(cause, &mut self.roots) }
    }

    /// `None` stands for `OutOfMemoryError`.
    pub fn try_allocate(&mut self, request: Request<'_>) -> Option<Ref> {
        // SAFETY: `collect` retires the buffer, and shapes are never freed.
        let attempt = |vm: &mut Vm| unsafe { vm.heap.allocate(&mut vm.tlab, request) };
        attempt(self).or_else(|| {
            let has_room = !self.collect(Cause::Allocation(request)).exhausted;
            has_room.then(|| attempt(self).expect("the collection promised room"))
        })
    }

    pub fn allocate(&mut self, request: Request<'_>) -> Ref {
        self.try_allocate(request).expect("out of memory")
    }

    /// Allocates into a new strong handle.
    pub fn keep(&mut self, request: Request<'_>) -> usize {
        let object = self.allocate(request);
        self.roots.strong.push(object);
        self.roots.strong.len() - 1
    }

    pub fn keep_node(&mut self) -> usize {
        self.keep(Request::instance(CLASSES.node))
    }

    pub fn keep_reference(&mut self, strength: Strength, referent: usize) -> usize {
        let reference = self.keep(Request::instance(CLASSES.references[strength as usize]));
        self.link(reference, REFERENT, referent);
        store(self.get(reference), TIMESTAMP, self.heap.soft_clock());
        reference
    }

    pub fn get(&self, handle: usize) -> Ref {
        self.roots.strong[handle]
    }

    pub fn field(&self, handle: usize, offset: usize) -> Ref {
        load(self.get(handle), offset)
    }

    pub fn link(&self, holder: usize, offset: usize, target: usize) {
        store(self.get(holder), offset, self.get(target));
    }

    pub fn release(&mut self, handle: usize) -> Ref {
        std::mem::take(&mut self.roots.strong[handle])
    }

    /// Empties the pending list as the reference handler does, and gives the handles of its members, sorted.
    pub fn take_pending(&mut self) -> Vec<usize> {
        let mut handles = Vec::new();
        let mut next = self.heap.take_pending_references();
        while !next.is_null() {
            handles.push(self.roots.strong.iter().position(|&it| it == next).expect("a dead reference was notified"));
            let reference = next;
            next = load(reference, DISCOVERED);
            store(reference, DISCOVERED, Ref::NULL);
        }
        handles.sort_unstable();
        handles
    }
}

pub fn load<T: Scalar>(object: Ref, offset: usize) -> T {
    // SAFETY: see the module's comment.
    unsafe { object.load(offset, Relaxed) }
}

pub fn store<T: Scalar>(object: Ref, offset: usize, value: T) {
    // SAFETY: see the module's comment.
    unsafe { object.store(offset, value, Relaxed) }
}
