//! Finding and defining classes (JVMS 5.3), in loaders, packages and modules, and unloading them.
//!
//! Lock order: the constraints, then a loader's class table.

mod archived;
mod boot;
mod define;
mod load;
mod loader;
mod modules;
mod unload;

use std::sync::atomic::{AtomicU64, AtomicUsize};

pub use archived::ArchivedModules;
pub use define::{Definition, Hidden, Source};
pub(crate) use load::InProgress;
pub use loader::{Loader, LoaderRef};
pub use modules::{Audience, Module, ModuleDefinition, ModuleId, Package, Precedent, package_name};
use parking_lot::Mutex;
use phin_classpath::{ClassLibrary, Jdk};
use phin_link::LoaderConstraints;
use phin_options::Options;

use crate::ClassRef;
use crate::metadata::UnitRef;

pub struct Loaders {
    boot: LoaderRef,
    boot_path: boot::BootPath,
    /// All but the boot loader.
    others: Mutex<Vec<LoaderRef>>,
    constraints: Mutex<LoaderConstraints<LoaderRef, ClassRef>>,
    /// A full collection comes when the units that can be unloaded have grown to this many bytes.
    next_unloading: AtomicUsize,
    /// How many classes have been loaded, and unloaded, since the start. Array classes do not count.
    pub loaded: AtomicU64,
    pub unloaded: AtomicU64,
}

impl Loaders {
    pub(crate) fn new(options: &Options, jdk: &Jdk, library: ClassLibrary, unit: UnitRef) -> Loaders {
        Loaders {
            boot: LoaderRef::new_boot(unit),
            boot_path: boot::BootPath::open(options, jdk, library),
            others: Mutex::default(),
            constraints: Mutex::default(),
            next_unloading: AtomicUsize::new(unload::FIRST_UNLOADING),
            loaded: AtomicU64::new(0),
            unloaded: AtomicU64::new(0),
        }
    }

    /// Every loader that the VM has met, the boot loader first.
    pub fn all(&self) -> Vec<LoaderRef> {
        [&[self.boot], &**self.others.lock()].concat()
    }

    /// `None` until the VM has met it.
    pub fn application(&self) -> Option<LoaderRef> {
        self.others.lock().iter().copied().find(|loader| loader.is_built_in() && !loader.is_privileged())
    }

    pub(crate) fn constrain(&self, name: &[u8], a: LoaderRef, b: LoaderRef) -> bool {
        let mut constraints = self.constraints.lock();
        constraints.add(name, (a, a.lookup(name)), (b, b.lookup(name)))
    }
}
