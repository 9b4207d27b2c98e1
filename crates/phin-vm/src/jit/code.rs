//! Installed optimised code, and its life.
//!
//! Code is *retired* when no new activation should use it; those under way carry on. It is *broken* when one of its
//! dependencies fails; then they are deoptimised too. The first collection that finds retired code on no stack frees it.
//!
//! Unless it is running, code holds its objects and classes weakly against a full collection, and is freed with them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use phin_heap::{Ref, RootVisitor, Scope, Survivors};
use phin_opt::runtime::Spot;
use phin_opt::sites::Sites;
use phin_opt::{Compiled, Entry};

use super::dependencies::{Assumption, Dependents};
use super::view::View;
use super::{Jit, Optimiser};
use crate::{ClassRef, MethodRef, Obj, Thread, vm};

pub(super) struct Code {
    pub method: MethodRef,
    pub entry: Entry,
    pub range: Range<usize>,
    pub sites: Sites,
    /// The exception handlers that were compiled.
    pub handlers: Box<[Spot]>,
    pub assumptions: Box<[Assumption]>,
    /// The classes whose methods it may have inlined. Empty if that is not known.
    pub holders: Box<[ClassRef]>,
    /// The units that can be unloaded, and that the code refers to.
    units: Box<[u32]>,
    /// Each object's weak slot, and a copy that serves as a root when the object must be kept.
    objects: Box<[[AtomicU32; 2]]>,
    /// Offsets in the code, each with the index of the object that it names.
    object_uses: Box<[(u32, u32)]>,
    has_young_objects: AtomicBool,
    pub retired: AtomicBool,
    pub broken: AtomicBool,
    /// A collection has found it on a stack.
    seen: AtomicBool,
    /// How many of its frames are frozen, where a young collection does not look.
    pub frozen_frames: AtomicU32,
}

/// All code that has not been freed. Its lock comes before those of classes and of methods' tiers.
#[derive(Default)]
pub(super) struct Registry {
    pub codes: Vec<Arc<Code>>,
    pub dependents: Dependents,
}

impl Code {
    pub fn object<'t>(&self, t: &'t Thread, index: u32) -> Obj<'t> {
        // SAFETY: code whose object dies is freed in the same collection.
        unsafe { t.obj_from_word(self.objects[index as usize][0].load(Relaxed).into()) }
    }

    /// No thread may be running the code.
    fn write_objects(&self) {
        for &(offset, index) in &self.object_uses {
            let word = (self.range.start + offset as usize) as *mut u32;
            // SAFETY: the compiler left these four bytes of the code for the reference.
            unsafe { word.write_unaligned(self.objects[index as usize][0].load(Relaxed)) };
        }
        self.has_young_objects.store(self.objects.iter().any(|slots| Ref(slots[0].load(Relaxed)).is_young()), Relaxed);
    }

    fn keep_objects(&self, visitor: &mut RootVisitor<'_>) {
        for [weak, strong] in &self.objects {
            strong.store(weak.load(Relaxed), Relaxed);
            // SAFETY: the slot holds a valid reference, and the code is not freed before the sweep.
            unsafe { visitor.visit(strong.as_ptr()) };
        }
    }

    /// For code that has a frame.
    pub fn keep(&self, visitor: &mut RootVisitor<'_>) {
        self.seen.store(true, Relaxed);
        self.keep_objects(visitor);
        self.units.iter().for_each(|&unit| visitor.keep_unit(unit));
    }

    /// Updates the references, and tells whether all that the code refers to has survived.
    fn survives(&self, survivors: &Survivors<'_>) -> bool {
        if survivors.scope() == Scope::Young && !self.has_young_objects.load(Relaxed) {
            return true;
        }
        for [weak, _] in &self.objects {
            // SAFETY: the slot has not been written since the pass began.
            weak.store(unsafe { survivors.forward(Ref(weak.load(Relaxed))) }.0, Relaxed);
        }
        self.write_objects();
        self.objects.iter().all(|slots| slots[0].load(Relaxed) != 0)
            && self.units.iter().all(|&unit| survivors.is_unit_live(unit))
    }
}

impl Optimiser {
    /// Makes the code live, unless it is already out of date or there is no room. Reaches no safepoint.
    pub(super) fn install(&self, view: &View<'_>, entry: Entry, mut compiled: Compiled) -> Option<Arc<Code>> {
        let (t, method) = (view.thread(), view.root);
        if view.redefinitions != vm().jit.redefinitions.load(Relaxed) || method.is_obsolete() {
            return None;
        }
        let assumptions =
            compiled.dependencies.iter().map(|&dependency| Assumption::of(dependency, &mut compiled.objects)).collect();
        let slots = |&object| [view.object(&t, object).raw().0, 0].map(AtomicU32::new);
        let range = self.space.allocate(compiled.code.position() as usize)?;
        let bytes = compiled.code.finish_at(range.start);
        // SAFETY: the space has just handed out this range, which is long enough.
        unsafe { (range.start as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let (has_young_objects, retired, broken, seen) = Default::default();
        let code = Arc::new(Code {
            method,
            entry,
            range,
            sites: compiled.sites,
            handlers: view.entered_handlers(),
            assumptions,
            holders: view.holders(),
            units: view.units(),
            objects: compiled.objects.iter().map(slots).collect(),
            object_uses: compiled.object_uses.into(),
            has_young_objects,
            retired,
            broken,
            seen,
            frozen_frames: AtomicU32::new(0),
        });
        code.write_objects();
        let mut registry = self.registry.lock();
        if !registry.dependents.add(&t, &code, view.hierarchy_version) {
            self.space.free(code.range.clone());
            return None;
        }
        self.space.publish(&code);
        vm().machine.name_code(code.range.start, code.range.len(), || format!("{method:?} [optimised]"));
        code.enable();
        registry.codes.push(code.clone());
        Some(code)
    }
}

impl Jit {
    pub(crate) fn visit_roots(&self, scope: Scope, visitor: &mut RootVisitor<'_>) {
        if let Some(optimiser) = self.started().filter(|_| scope == Scope::Young) {
            let registry = optimiser.registry.lock();
            registry
                .codes
                .iter()
                .filter(|code| code.has_young_objects.load(Relaxed))
                .for_each(|code| code.keep_objects(visitor));
        }
    }
}

impl Optimiser {
    /// The world is stopped.
    pub(super) fn sweep(&self, survivors: &Survivors<'_>) {
        let Registry { codes, dependents } = &mut *self.registry.lock();
        codes.retain(|code| {
            let is_whole = code.survives(survivors);
            if !is_whole {
                code.retire();
            }
            let stays = !code.retired.load(Relaxed)
                || is_whole && (code.seen.load(Relaxed) || code.frozen_frames.load(Relaxed) > 0);
            code.seen.store(false, Relaxed);
            if !stays {
                dependents.remove(code);
                self.space.free(code.range.clone());
            }
            stays
        });
    }
}
