//! The VM's record of a class loader: its namespace, its packages and its modules.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::archived::ArchivedPackages;
use super::{Module, Package};
use crate::metadata::{RootCell, UnitRef};
use crate::versions::{MODULES, modern_name};
use crate::{ClassRef, KnownField, Obj, Reference, Thread, vm};

const CLASS_LOADER: &str = "java/lang/ClassLoader";
static RECORD: KnownField<u64> = KnownField::new(CLASS_LOADER, "record");
static UNIT: KnownField<u32> = KnownField::new(CLASS_LOADER, "unit");
static PARENT: KnownField<Reference> = KnownField::new(CLASS_LOADER, "parent");
static NAME_AND_ID: KnownField<Reference> = KnownField::new(CLASS_LOADER, "nameAndId");
static UNNAMED_MODULE: KnownField<Reference> = KnownField::new(CLASS_LOADER, "unnamedModule");
static LOCK_MAP: KnownField<Reference> = KnownField::new(CLASS_LOADER, "parallelLockMap");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Boot,
    Platform,
    Application,
    /// Defines one generated accessor, and loads through its parent.
    Reflection,
    User,
}

pub struct Loader {
    kind: Kind,
    unit: UnitRef,
    /// Tells this loader from all others, even dead ones.
    pub(super) serial: u64,
    object: Option<RootCell>,
    /// The boot loader has no object to hold its unnamed module.
    pub(super) boot_unnamed_module: OnceLock<RootCell>,
    /// The classes that the loader has initiated, each with the hash of its name.
    classes: Mutex<HashTable<(u64, ClassRef)>>,
    /// The names that some thread is asking for, if the loader is not parallel capable.
    pub(super) requests: Mutex<Vec<Box<[u8]>>>,
    pub(super) packages: Mutex<HashTable<Arc<Package>>>,
    /// Further packages, which have no records yet.
    pub(super) archived_packages: OnceLock<ArchivedPackages>,
    pub(super) modules: Mutex<Vec<Arc<Module>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoaderRef(NonNull<Loader>);

// SAFETY: a `LoaderRef` is a shared reference to a `Loader`, which is `Sync`.
unsafe impl Send for LoaderRef {}
// SAFETY: as above.
unsafe impl Sync for LoaderRef {}

impl Deref for LoaderRef {
    type Target = Loader;

    #[inline]
    fn deref(&self) -> &Loader {
        // SAFETY: a loader's record is freed only once the loader and all its classes are unreachable.
        unsafe { self.0.as_ref() }
    }
}

pub(super) fn hash_of(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn describe(loader: Obj<'_>) -> String {
    match loader.non_null() {
        None if !MODULES.apply() => "<bootloader>".to_owned(),
        Some(loader) if !MODULES.apply() => String::from_utf8_lossy(loader.class().name()).into_owned(),
        None => "'bootstrap'".to_owned(),
        Some(loader) => loader
            .reference(&NAME_AND_ID)
            .non_null()
            .map_or_else(|| loader.class().external_name(), Obj::to_rust_string),
    }
}

impl LoaderRef {
    fn leak(kind: Kind, unit: UnitRef, object: Option<RootCell>) -> LoaderRef {
        static SERIALS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        LoaderRef(NonNull::from(Box::leak(Box::new(Loader {
            kind,
            unit,
            serial: SERIALS.fetch_add(1, Relaxed),
            object,
            boot_unnamed_module: OnceLock::new(),
            classes: Mutex::new(HashTable::with_capacity(if kind == Kind::Boot { 800 } else { 0 })),
            requests: Mutex::default(),
            packages: Mutex::default(),
            archived_packages: OnceLock::new(),
            modules: Mutex::default(),
        }))))
    }

    pub(super) fn new_boot(unit: UnitRef) -> LoaderRef {
        LoaderRef::leak(Kind::Boot, unit, None)
    }

    /// # Safety
    /// Nothing will use the loader again.
    pub(super) unsafe fn free(self) {
        // SAFETY: the record came from `leak`, and is dead as the caller promises.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }

    #[inline]
    pub fn boot() -> LoaderRef {
        vm().loaders.boot
    }

    /// The record of a `java.lang.ClassLoader`, or of the boot loader for null.
    pub fn of(loader: Obj<'_>) -> LoaderRef {
        if loader.is_null() {
            return LoaderRef::boot();
        }
        let known = || NonNull::new(loader.get_volatile(&RECORD) as *mut Loader).map(LoaderRef);
        known().unwrap_or_else(|| {
            let mut others = vm().loaders.others.lock();
            known().unwrap_or_else(|| {
                let kind =
                    match if loader.class().loader().is_boot() { modern_name(loader.class().name()) } else { b"" } {
                        b"jdk/internal/loader/ClassLoaders$PlatformClassLoader" => Kind::Platform,
                        b"jdk/internal/loader/ClassLoaders$AppClassLoader" => Kind::Application,
                        b"jdk/internal/reflect/DelegatingClassLoader" => Kind::Reflection,
                        _ => Kind::User,
                    };
                let unit = vm().metadata.new_unit(matches!(kind, Kind::Platform | Kind::Application));
                let record = LoaderRef::leak(kind, unit, Some(unit.root(loader)));
                loader.set(&UNIT, unit.id());
                loader.set_volatile(&RECORD, record.0.as_ptr() as u64);
                others.push(record);
                record
            })
        })
    }

    /// The loader that answers for this one.
    pub(super) fn initiator(self, t: &Thread) -> LoaderRef {
        if self.is_reflection() { LoaderRef::of(self.object(t).reference(&PARENT)) } else { self }
    }
}

impl Loader {
    /// Unlike the record's address, this is never used again.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.kind == Kind::Boot
    }

    /// The boot or the platform loader, whose classes are the JDK's.
    pub fn is_privileged(&self) -> bool {
        matches!(self.kind, Kind::Boot | Kind::Platform)
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.kind, Kind::Boot | Kind::Platform | Kind::Application)
    }

    pub fn is_reflection(&self) -> bool {
        self.kind == Kind::Reflection
    }

    #[inline]
    pub fn unit(&self) -> UnitRef {
        self.unit
    }

    /// The `java.lang.ClassLoader`; null for the boot loader.
    pub fn object<'t>(&self, t: &'t Thread) -> Obj<'t> {
        self.object.map_or(Obj::NULL, |cell| cell.get(t))
    }

    pub(super) fn is_parallel_capable(&self, t: &Thread) -> bool {
        self.object(t).non_null().is_none_or(|loader| !loader.reference(&LOCK_MAP).is_null())
    }

    /// Null for the boot loader early in the start, and on JDK 8.
    pub fn unnamed_module<'t>(&self, t: &'t Thread) -> Obj<'t> {
        match self.object(t).non_null().filter(|_| MODULES.apply()) {
            Some(loader) => loader.reference(&UNNAMED_MODULE),
            None => self.boot_unnamed_module.get().map_or(Obj::NULL, |cell| cell.get(t)),
        }
    }

    /// As HotSpot's messages name it: `'app'` or `a.b.Loader @1b2c3d`, and on JDK 8 `a/b/Loader`.
    pub fn describe(&self, t: &Thread) -> String {
        describe(self.object(t))
    }

    pub(crate) fn describe_parent(&self, t: &Thread) -> Option<String> {
        (!self.is_built_in()).then(|| describe(self.object(t).reference(&PARENT)))
    }

    /// The class, not an array class, that this loader has initiated under `name`.
    #[inline]
    pub fn lookup(&self, name: &[u8]) -> Option<ClassRef> {
        let hash = hash_of(name);
        self.classes.lock().find(hash, |entry| entry.0 == hash && entry.1.name() == name).map(|entry| entry.1)
    }

    pub fn initiated_classes(&self) -> Vec<ClassRef> {
        self.classes.lock().iter().map(|entry| entry.1).collect()
    }

    /// The caller holds the constraints' lock, and has found no class of that name.
    pub(super) fn record(&self, class: ClassRef) {
        let hash = hash_of(class.name());
        self.unit.keep_alive(class.unit());
        self.classes.lock().insert_unique(hash, (hash, class), |entry| entry.0);
    }
}
