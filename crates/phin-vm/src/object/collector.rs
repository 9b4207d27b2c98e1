//! The VM's side of a collection: its roots, its weak tables, and what follows.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use phin_heap::{Cause, Collection, Holder, Ref, RootVisitor, Roots, Scope, Survivors};

use crate::thread::World;
use crate::{Event, Handle, KnownClass, Obj, Thread, execution, vm};

static SOFT_REFERENCE: KnownClass = KnownClass::new("java/lang/ref/SoftReference");

/// A [`Holder`] whose objects may be read.
#[derive(Clone, Copy)]
pub enum Referrer<'t> {
    Root(usize),
    PendingList,
    Unit { unit: u32, reached_by: Obj<'t> },
    Field { object: Obj<'t>, offset: usize },
}

#[derive(Default)]
pub struct Collector {
    count: AtomicU64,
    last_full: Mutex<Duration>,
    reference_handler: (Mutex<()>, Condvar),
}

impl Collector {
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// When the last full collection ended, counted from the start of the VM.
    pub fn last_full_collection(&self) -> Duration {
        *self.last_full.lock()
    }

    pub(super) fn collect(&self, t: &Thread, world: &World, cause: Cause<'_>, name: &'static str) -> Collection {
        let before = vm().heap.statistics();
        world.threads.iter().for_each(|thread| thread.claimed.set(thread.allocated(world)));
        // SAFETY: the world is stopped, so the buffers are ours; they are retired before their next use, and
        // `VmRoots` lists every reference that the VM holds.
        let collection = unsafe {
            world.threads.iter().for_each(|thread| (*thread.tlab.get()).retire());
            vm().heap.collect(cause, &mut VmRoots { world })
        };
        self.count.fetch_add(1, Relaxed);
        if collection.scope == Scope::Full {
            *self.last_full.lock() = vm().started.elapsed();
        }
        if let Some((class, offset)) = SOFT_REFERENCE.lookup().and_then(|c| Some((c, c.offset_of_field("clock")?))) {
            class.mirror(t).store(offset as usize, vm().heap.soft_clock(), Relaxed);
        }
        if vm().heap.has_pending_references() {
            let _waiting = self.reference_handler.0.lock();
            self.reference_handler.1.notify_all();
        }
        super::idle::watch_if_heap_is_large();
        vm().report(Event::Collected { collection: &collection, before: &before, cause: name });
        collection
    }
}

impl Thread {
    /// A full collection. `name` is its cause in the log.
    pub fn collect(&mut self, clear_soft_references: bool, name: &'static str) {
        let cause = if clear_soft_references { Cause::LastResort } else { Cause::Explicit };
        self.stop_the_world(|t, world| vm().collector.collect(t, world, cause, name));
    }

    /// Visits each reachable object once. `visit` must not ask the heap for its statistics.
    pub fn walk_heap<'t>(&'t self, world: &World, mut visit: impl FnMut(Obj<'t>)) {
        self.walk_references(world, |_, object| {
            visit(object);
            true
        });
    }

    /// Walks breadth first. `follow` sees each reference to an object not yet entered, and says whether to enter it.
    pub fn walk_references<'t>(&'t self, world: &World, mut follow: impl FnMut(Referrer<'t>, Obj<'t>) -> bool) {
        // SAFETY: the world is stopped, `VmRoots` lists every root, and nothing collects while the thread is borrowed.
        unsafe {
            vm().heap.walk(&mut VmRoots { world }, |holder, object| {
                let referrer = match holder {
                    Holder::Root(address) => Referrer::Root(address),
                    Holder::PendingList => Referrer::PendingList,
                    Holder::Unit { unit, reached_by } => Referrer::Unit { unit, reached_by: Obj::from_raw(reached_by) },
                    Holder::Field { object, offset } => Referrer::Field { object: Obj::from_raw(object), offset },
                };
                follow(referrer, Obj::from_raw(object))
            });
        }
    }

    pub fn wait_for_pending_references(&mut self) {
        let (lock, pending) = &vm().collector.reference_handler;
        self.blocking(|| pending.wait_while(&mut lock.lock(), |()| !vm().heap.has_pending_references()));
    }

    pub fn take_pending_references(&self) -> Handle {
        // SAFETY: the heap keeps the list valid until it is taken, and this thread is running.
        self.handle(unsafe { Obj::from_raw(vm().heap.take_pending_references()) })
    }
}

struct VmRoots<'a> {
    world: &'a World,
}

impl Roots for VmRoots<'_> {
    fn strong_roots(&mut self, scope: Scope, visitor: &mut RootVisitor<'_>) {
        let vm = vm();
        for thread in &self.world.threads {
            thread.visit_roots(visitor);
            execution::visit_frames(thread.frames(self.world), visitor);
        }
        vm.globals.visit_roots(visitor);
        vm.jit.visit_roots(scope, visitor);
        match scope {
            Scope::Young => {
                vm.threads.frozen.visit_young(visitor);
                // SAFETY: a cell holds null or a valid reference, and never moves.
                vm.metadata.young_cells.lock().iter().for_each(|cell| unsafe { visitor.visit(cell.slot()) })
            }
            Scope::Full => {
                vm.metadata.permanent().trace(visitor);
                let kept =
                    vm.metadata.units().into_iter().filter(|u| u.is_root() || !vm.options.memory.class_unloading);
                kept.for_each(|unit| visitor.keep_unit(unit.id()));
            }
        }
    }

    fn trace_unit(&mut self, unit: u32, visitor: &mut RootVisitor<'_>) {
        vm().metadata.unit(unit).expect("a reachable unit is loaded").trace(visitor);
    }

    fn trace_stack(&mut self, stack: u32, visitor: &mut RootVisitor<'_>) {
        vm().threads.frozen.trace(stack, visitor);
    }

    fn sweep(&mut self, survivors: &Survivors<'_>) {
        let vm = vm();
        vm.globals.sweep(survivors);
        vm.strings.sweep(survivors);
        vm.threads.frozen.sweep(survivors);
        vm.jit.sweep(self.world, survivors);
        let mut young_cells = vm.metadata.young_cells.lock();
        match survivors.scope() {
            Scope::Young => young_cells.retain(|cell| Ref(cell.word() as u32).is_young()),
            // A full pass leaves nothing young.
            Scope::Full => {
                young_cells.clear();
                vm.loaders.unload(survivors);
            }
        }
    }
}
