//! Unloading: freeing the units that a full collection did not reach, and deciding when to look for some.

use std::sync::atomic::Ordering::Relaxed;

use phin_heap::Survivors;
use rustc_hash::FxHashSet;

use super::{LoaderRef, Loaders};
use crate::{ClassRef, Event, JResult, Thread, vm};

/// Dead loaders take little heap, so their metadata must itself cause collections: first at this many bytes, then
/// whenever it has grown by this much or by half.
pub(super) const FIRST_UNLOADING: usize = 12 << 20;

impl Thread {
    pub(super) fn make_room_for_class(&mut self, loader: LoaderRef, bytes: usize) -> JResult<()> {
        let (metadata, options) = (&vm().metadata, &vm().options.memory);
        let over_limit = || options.max_metaspace.is_some_and(|limit| (metadata.used() + bytes) as u64 > limit);
        // The JDK must be able to load what it needs to report the error.
        let limited = !loader.is_boot() && over_limit();
        if limited || metadata.used_by_collectable.load(Relaxed) > vm().loaders.next_unloading.load(Relaxed) {
            self.collect(false, "Metadata GC Threshold");
        }
        if limited && over_limit() {
            self.collect(true, "Metadata GC Clear Soft References");
            if over_limit() {
                return Err(self.throw_out_of_memory("Metaspace"));
            }
        }
        Ok(())
    }
}

impl Loaders {
    /// The world is stopped.
    pub(crate) fn unload(&self, survivors: &Survivors<'_>) {
        let metadata = &vm().metadata;
        let is_dead = |class: ClassRef| !survivors.is_unit_live(class.unit().id());
        let loader_is_dead = |loader: LoaderRef| !survivors.is_unit_live(loader.unit().id());
        let dead_units: Vec<_> =
            metadata.units().into_iter().filter(|unit| !survivors.is_unit_live(unit.id())).collect();
        if !dead_units.is_empty() {
            self.constraints.lock().purge(loader_is_dead, is_dead);
            let mut bereaved = FxHashSet::default();
            for class in dead_units.iter().flat_map(|unit| unit.classes()).filter(|class| class.file().is_some()) {
                bereaved.extend(class.tracking_supertypes().filter(|&supertype| !is_dead(supertype)));
                if class.is_hidden() || class.loader().lookup(class.name()) == Some(class) {
                    self.unloaded.fetch_add(1, Relaxed);
                    vm().report(Event::ClassUnloaded(class));
                }
            }
            bereaved.into_iter().for_each(|supertype| supertype.forget_subtypes(is_dead));
            let dead_loaders: Vec<_> = self.others.lock().extract_if(.., |loader| loader_is_dead(*loader)).collect();
            // SAFETY: no root reaches these loaders or units, and the weak tables have forgotten them.
            unsafe {
                dead_loaders.into_iter().for_each(|loader| loader.free());
                dead_units.into_iter().for_each(|unit| metadata.free_unit(unit));
            }
        }
        let live = metadata.used_by_collectable.load(Relaxed);
        self.next_unloading.store(live + FIRST_UNLOADING.max(live / 2), Relaxed);
    }
}
