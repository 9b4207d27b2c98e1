//! Run-time packages and modules (JVMS 5.3.6), as far as access checks and the boot loader need them.
//!
//! Readability and exports name modules by id, so that they keep nothing alive.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use phin_classfile::descriptor::external_name;
use rustc_hash::FxHashSet;

use super::loader::hash_of;
use super::{Loader, LoaderRef, Source};
use crate::metadata::RootCell;
use crate::{ClassRef, KnownField, Obj, Reference, Thread, errors};

static RECORD: KnownField<u64> = KnownField::new("java/lang/Module", "record");
static LOADER: KnownField<Reference> = KnownField::new("java/lang/Module", "loader");

const JAVA_BASE: &str = "java.base";

/// The id of the next named module. That of `java.base` is 0.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleId {
    Named(u64),
    /// That of the loader with this serial number.
    Unnamed(u64),
}

/// Whom a package is exported to, or whom a module reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    All,
    AllUnnamed,
    One(ModuleId),
}

#[derive(Default)]
pub(super) struct Audiences {
    all: AtomicBool,
    some: Mutex<FxHashSet<Audience>>,
}

impl Audiences {
    fn add(&self, audience: Audience) {
        match audience {
            Audience::All => self.all.store(true, Relaxed),
            _ => _ = self.some.lock().insert(audience),
        }
    }

    pub(super) fn extend(&self, audiences: impl Iterator<Item = Audience>) {
        audiences.for_each(|audience| self.add(audience));
    }

    pub(super) fn list(&self) -> Vec<Audience> {
        self.some.lock().iter().copied().chain(self.all.load(Relaxed).then_some(Audience::All)).collect()
    }

    fn include(&self, module: ModuleId) -> bool {
        self.all.load(Relaxed) || {
            let some = self.some.lock();
            some.contains(&Audience::One(module))
                || matches!(module, ModuleId::Unnamed(_)) && some.contains(&Audience::AllUnnamed)
        }
    }
}

/// A named module.
pub struct Module {
    pub(super) id: u64,
    name: String,
    version: Option<String>,
    location: Option<String>,
    pub(super) is_open: bool,
    loader: LoaderRef,
    object: RootCell,
    pub(super) reads: Audiences,
}

pub struct Package {
    name: Box<[u8]>,
    pub(super) module: OnceLock<Arc<Module>>,
    pub(super) exports: Audiences,
    /// Set once the package has a class: the boot loader's folder or jar that it came from, if any.
    source: OnceLock<Option<PathBuf>>,
    /// Belongs to the host; see [`Host::load_class`](crate::Host::load_class).
    pub precedent: Mutex<Option<Precedent>>,
}

/// A class that its loader's own code has defined, as a model for others of its package from the same place.
#[derive(Clone)]
pub struct Precedent {
    pub class: ClassRef,
    /// As in [`Source::Stated`].
    pub source: Arc<[u8]>,
}

pub struct ModuleDefinition {
    pub name: String,
    pub version: Option<String>,
    pub location: Option<String>,
    pub is_open: bool,
    /// With slashes.
    pub packages: Vec<Vec<u8>>,
}

/// `a/b` for `a/b/C`.
pub fn package_name(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

impl Module {
    /// Ties a new record to a `java.lang.Module`. The caller gives it its packages, and adds it to its loader.
    pub(super) fn create(id: u64, module: Obj<'_>, definition: ModuleDefinition) -> Arc<Module> {
        let ModuleDefinition { name, version, location, is_open, .. } = definition;
        let loader = LoaderRef::of(module.reference(&LOADER));
        let (object, reads) = (loader.unit().root(module), Audiences::default());
        let record = Arc::new(Module { id, name, version, location, is_open, loader, object, reads });
        module.set(&RECORD, Arc::as_ptr(&record) as u64);
        NEXT_ID.fetch_max(id + 1, Relaxed);
        record
    }

    pub(crate) fn is_base(&self) -> bool {
        self.id == 0
    }

    /// The record of a `java.lang.Module`, unless it is unnamed.
    pub fn of<'t>(module: Obj<'t>) -> Option<&'t Module> {
        // SAFETY: the field holds null or a record of the module's loader, which the module keeps alive.
        unsafe { (module.get(&RECORD) as *const Module).as_ref() }
    }

    pub fn id(&self) -> ModuleId {
        ModuleId::Named(self.id)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// # Panics
    /// Unless this is a module of the boot loader.
    pub(super) fn static_name(&self) -> &'static str {
        assert!(self.loader.is_boot());
        // SAFETY: the boot loader's modules are never freed.
        unsafe { &*std::ptr::from_ref(self.name.as_str()) }
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// Messages leave out the version of the JDK's own modules.
    pub(crate) fn shown_version(&self) -> Option<&str> {
        let location = self.location().unwrap_or_default();
        let in_jdk =
            location.starts_with("jrt:/java.") || location.starts_with("jrt:/jdk.") && self.loader.is_built_in();
        self.version().filter(|_| !in_jdk)
    }

    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    pub fn loader(&self) -> LoaderRef {
        self.loader
    }

    pub fn object<'t>(&self, t: &'t Thread) -> Obj<'t> {
        self.object.get(t)
    }

    pub fn add_reads(&self, audience: Audience) {
        self.reads.add(audience);
    }

    pub(crate) fn reads(&self, other: ModuleId) -> bool {
        other == ModuleId::Named(0) || self.reads.include(other)
    }
}

impl ModuleId {
    /// The id of any `java.lang.Module`.
    pub fn of(module: Obj<'_>) -> ModuleId {
        Module::of(module)
            .map_or_else(|| ModuleId::Unnamed(LoaderRef::of(module.reference(&LOADER)).serial), Module::id)
    }
}

impl ClassRef {
    pub fn module_id(self) -> ModuleId {
        self.module().map_or(ModuleId::Unnamed(self.loader().serial), Module::id)
    }
}

impl Package {
    /// With slashes.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn module(&self) -> Option<&Module> {
        self.module.get().map(|module| &**module)
    }

    pub fn add_exports(&self, audience: Audience) {
        self.exports.add(audience);
    }

    pub(crate) fn is_exported_to(&self, other: ModuleId) -> bool {
        self.module().is_none_or(|module| module.is_open || self.exports.include(other))
    }

    /// `None` while the package has no class; else the boot loader's folder or jar that the first came from, if any.
    pub fn source(&self) -> Option<Option<&std::path::Path>> {
        self.source.get().map(Option::as_deref)
    }

    pub(super) fn note_source(&self, source: Source<'_>) {
        self.source.get_or_init(|| crate::vm().loaders.boot_location(source).map(ToOwned::to_owned));
    }
}

impl Loader {
    pub fn lookup_package(&self, name: &[u8]) -> Option<Arc<Package>> {
        let known = self.packages.lock().find(hash_of(name), |package| *package.name == *name).cloned();
        known.or_else(|| self.archived_packages.get()?.contains(name).then(|| self.package(name)))
    }

    /// Leaves out archived packages that nothing has asked for.
    pub fn packages(&self) -> Vec<Arc<Package>> {
        self.packages.lock().iter().cloned().collect()
    }

    fn package(&self, name: &[u8]) -> Arc<Package> {
        let mut packages = self.packages.lock();
        let entry = packages.entry(hash_of(name), |package| *package.name == *name, |package| hash_of(&package.name));
        let create = || {
            let (module, exports, source, precedent) = Default::default();
            let package = Package { name: name.into(), module, exports, source, precedent };
            self.archived_packages.get().inspect(|archived| archived.describe(&package));
            package
        };
        entry.or_insert_with(|| Arc::new(create())).get().clone()
    }

    /// The run-time package of a class that this loader defines.
    pub(crate) fn package_of(&self, class: &[u8]) -> Arc<Package> {
        self.package(package_name(class))
    }
}

impl Thread {
    /// Makes `module`, a `java.lang.Module`, known to the VM. The error is an exception's class and message.
    pub fn define_module(
        &self,
        module: Obj<'_>,
        mut definition: ModuleDefinition,
    ) -> Result<(), (&'static str, String)> {
        let (packages, name) = (std::mem::take(&mut definition.packages), definition.name.as_str());
        let loader = LoaderRef::of(module.reference(&LOADER));
        let is_base = loader.is_boot() && name == JAVA_BASE;
        let mut modules = loader.modules.lock();
        if modules.iter().any(|other| other.name == name) {
            return Err((errors::ILLEGAL_STATE, format!("Module {name} is already defined")));
        }
        for package in packages.iter().filter(|_| !is_base) {
            if !loader.is_privileged() && (package == b"java" || package.starts_with(b"java/")) {
                let (loader, package) = (loader.describe(self), external_name(package));
                let message =
                    format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
                return Err((errors::ILLEGAL_ARGUMENT, message));
            }
            let place = match loader.lookup_package(package) {
                Some(taken) if taken.module().is_some() => {
                    format!("another module, {},", taken.module().map_or("", Module::name))
                }
                Some(taken) if taken.source().is_some() => "the unnamed module".to_owned(),
                _ => continue,
            };
            let package = String::from_utf8_lossy(package);
            let message =
                format!("Package {package} for module {name} is already in {place} defined to the class loader");
            return Err((errors::ILLEGAL_STATE, message));
        }

        let record = Module::create(if is_base { 0 } else { NEXT_ID.fetch_add(1, Relaxed) }, module, definition);
        packages.iter().for_each(|package| _ = loader.package(package).module.set(record.clone()));
        modules.push(record);
        if is_base {
            loader.unit().classes().into_iter().for_each(|class| class.assign_module(self));
        }
        Ok(())
    }

    pub fn set_boot_unnamed_module(&self, module: Obj<'_>) {
        let boot = LoaderRef::boot();
        boot.boot_unnamed_module.get_or_init(|| boot.unit().root(module));
    }
}
