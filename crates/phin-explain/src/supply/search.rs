//! The tree of loaders, and the delegation walk over it. The JDK is always asked first.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use phin_classfile::{ClassFile, ParseOptions};
use phin_classpath::Jdk;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::modules::Modules;
use super::platform::Platform;
use super::{Entry, Module, ModuleId, ModuleProblem, Place};
use crate::text::{lossy, package_of};

/// A container never lets an application replace these, under `javax/` or `jakarta/`.
const CONTAINER_PACKAGES: [&[u8]; 4] = [b"servlet/", b"el/", b"websocket/", b"security/auth/message/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoaderId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Jdk,
    Entry(EntryId),
}

/// One copy of a class or resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Supplier {
    pub source: Source,
    /// Its name there, which in a multi-release jar may be a versioned one.
    pub stored: Vec<u8>,
}

pub struct Loader {
    pub name: String,
    /// `None` if the parent is one of the JDK's loaders.
    pub parent: Option<LoaderId>,
    pub child_first: bool,
    pub entries: Vec<EntryId>,
    /// The archives that have files in each package.
    packages: FxHashMap<Vec<u8>, SmallVec<[EntryId; 2]>>,
    /// Folders may be huge, and are probed rather than indexed.
    folders: Vec<EntryId>,
    /// The real paths of its entries: a loader opens each file once.
    pub(super) opened: FxHashSet<PathBuf>,
}

/// An element of a class path that the JVM skips in silence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeadEntry {
    /// As it was written.
    pub element: String,
    pub path: PathBuf,
    /// The jar whose manifest names it.
    pub referrer: Option<String>,
    pub reason: String,
}

impl std::fmt::Display for DeadEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.referrer {
            Some(jar) => write!(f, "the Class-Path of {jar} names {}, which {}", self.element, self.reason),
            None => write!(f, "the class path names {}, which {}", self.element, self.reason),
        }
    }
}

pub struct SearchPath {
    jdk: Jdk,
    pub(super) platform: Platform,
    /// The packages of archives that the JDK lacks. Asking the JDK itself is slower.
    foreign_packages: FxHashSet<Vec<u8>>,
    pub(super) modules: Modules,
    pub(super) loaders: Vec<Loader>,
    pub(super) entries: Vec<Entry>,
    pub(super) dead: Vec<DeadEntry>,
    /// The memory that nested archives hold.
    pub(super) nested_size: u64,
}

impl SearchPath {
    /// The JDK alone.
    pub fn new(jdk: Jdk) -> io::Result<Self> {
        let (platform, mut modules) = (Platform::open(&jdk)?, Modules::default());
        platform.module_descriptors(&jdk).iter().for_each(|bytes| modules.add_jdk_module(bytes));
        Ok(Self {
            jdk,
            platform,
            foreign_packages: FxHashSet::default(),
            modules,
            loaders: Vec::new(),
            entries: Vec::new(),
            dead: Vec::new(),
            nested_size: 0,
        })
    }

    pub fn add_loader(&mut self, name: impl Into<String>, parent: Option<LoaderId>, child_first: bool) -> LoaderId {
        let (entries, packages, folders, opened) = Default::default();
        self.loaders.push(Loader { name: name.into(), parent, child_first, entries, packages, folders, opened });
        LoaderId(self.loaders.len() - 1)
    }

    pub(super) fn add_entry(&mut self, entry: Entry) -> EntryId {
        let (id, loader) = (EntryId(self.entries.len()), &mut self.loaders[entry.loader.0]);
        loader.entries.push(id);
        if entry.store.is_folder() {
            loader.folders.push(id);
        } else {
            let names = entry.resources();
            for package in FxHashSet::from_iter(names.iter().map(|name| package_of(name))) {
                loader.packages.entry(package.to_vec()).or_default().push(id);
                self.foreign_packages.extend(self.platform.lacks_package(package).then(|| package.to_vec()));
            }
        }
        self.entries.push(entry);
        id
    }

    /// The JDK's feature version.
    pub fn release(&self) -> u32 {
        self.jdk.feature_version()
    }

    pub fn entry(&self, id: EntryId) -> &Entry {
        &self.entries[id.0]
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (EntryId, &Entry)> {
        self.entries.iter().enumerate().map(|(index, entry)| (EntryId(index), entry))
    }

    pub fn loader(&self, id: LoaderId) -> &Loader {
        &self.loaders[id.0]
    }

    pub fn loaders(&self) -> impl ExactSizeIterator<Item = LoaderId> + use<> {
        (0..self.loaders.len()).map(LoaderId)
    }

    pub fn dead_entries(&self) -> &[DeadEntry] {
        &self.dead
    }

    pub fn module(&self, id: ModuleId) -> &Module {
        self.modules.get(id)
    }

    pub fn module_problems(&self) -> &[ModuleProblem] {
        &self.modules.problems
    }

    /// `None` if the JDK is known to have nothing in `package`.
    fn platform_for(&self, package: &[u8]) -> Option<&Platform> {
        (!self.foreign_packages.contains(package)).then_some(&self.platform)
    }

    /// The resolved module that holds a package. No class of that package is looked for anywhere else.
    pub fn owner_of(&self, package: &[u8]) -> Option<ModuleId> {
        let in_jdk = self.platform_for(package).and_then(|platform| platform.module_of_package(package));
        let in_jdk = in_jdk.and_then(|name| self.modules.named(str::from_utf8(name).ok()?));
        in_jdk.filter(|&id| self.module(id).is_resolved).or_else(|| self.modules.owners.get(package).copied())
    }

    /// The loaders that search their own entries for `name`, in order, when `loader` is asked.
    pub fn delegation(&self, loader: LoaderId, name: &[u8]) -> SmallVec<[LoaderId; 4]> {
        let own = self.loader(loader);
        let mut order = own.parent.map(|parent| self.delegation(parent, name)).unwrap_or_default();
        let api = name.strip_prefix(b"javax/").or_else(|| name.strip_prefix(b"jakarta/"));
        let is_reserved = api.is_some_and(|api| {
            CONTAINER_PACKAGES.iter().any(|package| api.starts_with(package)) && !api.starts_with(b"servlet/jsp/jstl/")
        });
        order.insert(if own.child_first && !is_reserved { 0 } else { order.len() }, loader);
        order
    }

    /// The entries of `loader` itself that may have files in `package`, in order.
    pub fn candidates(&self, loader: LoaderId, package: &[u8]) -> SmallVec<[EntryId; 4]> {
        let loader = self.loader(loader);
        let mut candidates: SmallVec<_> =
            loader.packages.get(package).into_iter().flatten().chain(&loader.folders).copied().collect();
        candidates.sort_unstable();
        candidates
    }

    /// Every copy of the file `name` in the order of the walk, even those that the module system hides.
    pub fn copies<'a>(&'a self, loader: LoaderId, name: &'a [u8]) -> impl Iterator<Item = Supplier> + 'a {
        let in_jdk = self.platform_for(package_of(name)).and_then(|platform| platform.read(name));
        let in_jdk = in_jdk.map(|_| Supplier { source: Source::Jdk, stored: name.to_vec() });
        let entries =
            self.delegation(loader, name).into_iter().flat_map(|loader| self.candidates(loader, package_of(name)));
        in_jdk.into_iter().chain(
            entries.filter_map(|id| Some(Supplier { source: Source::Entry(id), stored: self.entry(id).locate(name)? })),
        )
    }

    /// The copy of the file `name` that `loader` gets.
    pub fn supplier(&self, loader: LoaderId, name: &[u8]) -> Option<Supplier> {
        self.copies(loader, name).find(|copy| self.why_hidden(copy.source, name).is_none())
    }

    /// Why the module system keeps every loader from a copy of the file `name`.
    pub fn why_hidden(&self, source: Source, name: &[u8]) -> Option<String> {
        let own = self.module_of(source, name);
        if let Some(module) = own.map(|id| self.module(id)).filter(|module| !module.is_resolved) {
            return Some(format!("nothing requires its module: add `--add-modules {}`", module.name()));
        }
        let owner = self.owner_of(package_of(name)).filter(|&owner| Some(owner) != own && name.ends_with(b".class"))?;
        Some(format!("its package belongs to module {}, and is looked for only there", self.module(owner).name()))
    }

    pub fn module_of(&self, source: Source, name: &[u8]) -> Option<ModuleId> {
        match source {
            Source::Entry(id) => self.entry(id).module,
            Source::Jdk => self.modules.named(&lossy(self.platform.module_of_package(package_of(name))?)),
        }
    }

    pub fn read(&self, copy: &Supplier) -> io::Result<Cow<'static, [u8]>> {
        match copy.source {
            Source::Entry(id) => self.entry(id).read(&copy.stored).map(Cow::Owned),
            Source::Jdk => Ok(self.platform.read(&copy.stored).ok_or(io::ErrorKind::NotFound)?.1),
        }
    }

    /// A copy's structure, whatever release it was compiled for.
    pub fn outline(&self, copy: &Supplier) -> Option<ClassFile> {
        let mut bytes = self.read(copy).ok()?;
        if bytes.get(4..6)? != [0, 0] {
            // The mark of preview features.
            bytes.to_mut()[4..6].fill(0);
        }
        ClassFile::parse(bytes, &ParseOptions { trusted: true, feature_version: u16::MAX, ..ParseOptions::default() })
            .ok()
    }

    /// `name` tells which of the JDK's modules is meant.
    pub fn place(&self, source: Source, name: &[u8]) -> Place {
        match source {
            Source::Entry(id) => self.entry(id).place(),
            Source::Jdk => {
                let part = self.platform.read(name).map(|(part, _)| format!(" ({part})")).unwrap_or_default();
                Place { label: format!("JDK {}{part}", self.release()), coordinates: None }
            }
        }
    }

    /// The group of unspecified order that holds both copies.
    pub fn unordered_group(&self, a: Source, b: Source) -> Option<&str> {
        let (Source::Entry(a), Source::Entry(b)) = (a, b) else { return None };
        self.entry(a).unordered.as_deref().filter(|&group| self.entry(b).unordered.as_deref() == Some(group))
    }
}
