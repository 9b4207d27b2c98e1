//! The module graph: the JDK's modules, those on the module path, which are resolved, and who reads whom.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use phin_classfile::descriptor::external_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::module_info::Descriptor;
use super::store::{Store, about};
use super::{Entry, EntryId, LoaderId, SearchPath};
use crate::text::{internal_name, package_of};

const UNNAMED: &str = "ALL-UNNAMED";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(usize);

pub struct Module {
    descriptor: Descriptor,
    is_automatic: bool,
    /// `None` for a module of the JDK.
    pub entry: Option<EntryId>,
    pub is_resolved: bool,
    reads: FxHashSet<ModuleId>,
}

/// java's options of the same names.
#[derive(Clone, Default)]
pub struct ModuleOptions {
    pub module_path: Option<OsString>,
    pub main_module: Option<String>,
    pub add_modules: Vec<String>,
    /// `module/package=target,target`, from `--add-exports` and `--add-opens`.
    pub add_exports: Vec<String>,
    /// `module=other,other`.
    pub add_reads: Vec<String>,
}

/// A fault that stops the JVM before it loads the main class.
pub enum ModuleProblem {
    Missing { module: String, required_by: Option<ModuleId> },
    SplitPackage { package: String, modules: [ModuleId; 2] },
}

#[derive(Default)]
pub(super) struct Modules {
    list: Vec<Module>,
    by_name: FxHashMap<String, ModuleId>,
    /// The packages of resolved modules on the module path.
    pub owners: FxHashMap<Vec<u8>, ModuleId>,
    pub problems: Vec<ModuleProblem>,
}

impl Module {
    pub fn name(&self) -> &str {
        &self.descriptor.name
    }

    pub fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    pub fn main_class(&self) -> Option<&[u8]> {
        self.descriptor.main_class.as_deref()
    }

    /// Each service with one of its providers.
    pub fn provides(&self) -> &[(Vec<u8>, Vec<u8>)] {
        &self.descriptor.provides
    }

    /// `None` is an unnamed module.
    pub fn reads(&self, other: Option<ModuleId>) -> bool {
        self.is_automatic || other.is_some_and(|other| self.reads.contains(&other))
    }

    pub fn exports(&self, package: &[u8], to: Option<&Module>) -> bool {
        let to = to.map_or(UNNAMED, Module::name);
        let is_target = |targets: &Vec<String>| targets.is_empty() || targets.iter().any(|target| target == to);
        self.is_automatic || self.descriptor.is_open || self.descriptor.exports.get(package).is_some_and(is_target)
    }
}

impl Modules {
    pub fn get(&self, id: ModuleId) -> &Module {
        &self.list[id.0]
    }

    pub fn named(&self, name: &str) -> Option<ModuleId> {
        self.by_name.get(name).copied()
    }

    pub fn add_jdk_module(&mut self, bytes: &[u8]) {
        if let Some(descriptor) = Descriptor::parse(bytes) {
            let is_resolved = !descriptor.name.starts_with("jdk.incubator.");
            self.add(Module { descriptor, is_automatic: false, entry: None, is_resolved, reads: FxHashSet::default() });
        }
    }

    fn add(&mut self, module: Module) -> ModuleId {
        let id = ModuleId(self.list.len());
        self.by_name.insert(module.name().to_owned(), id);
        self.list.push(module);
        id
    }

    /// Takes `module/package`, as in the manifest's `Add-Exports`, or `module/package=targets`.
    pub fn add_export(&mut self, export: &str) {
        let (source, targets) = export.split_once('=').unwrap_or((export, UNNAMED));
        let Some((id, package)) =
            source.split_once('/').and_then(|(module, package)| Some((self.named(module)?, package)))
        else {
            return;
        };
        let (exports, package) = (&mut self.list[id.0].descriptor.exports, internal_name(package.as_bytes()));
        if !exports.get(&package).is_some_and(Vec::is_empty) {
            exports.entry(package).or_default().extend(targets.split(',').map(str::to_owned));
        }
    }

    fn on_module_path(&self) -> impl Iterator<Item = ModuleId> + use<'_> {
        (0..self.list.len()).map(ModuleId).filter(|&id| self.get(id).entry.is_some())
    }

    /// Follows `requires` and binds services. One automatic module brings all the others.
    fn resolve(&mut self, roots: Vec<String>) {
        let mut pending: Vec<_> = roots.into_iter().map(|name| (name, None)).collect();
        let mut used: FxHashSet<_> = self
            .list
            .iter()
            .filter(|module| module.entry.is_none())
            .flat_map(|module| module.descriptor.uses.clone())
            .collect();
        let mut has_automatic = false;
        loop {
            while let Some((name, required_by)) = pending.pop() {
                let Some(id) = self.named(&name) else {
                    self.problems.push(ModuleProblem::Missing { module: name, required_by });
                    continue;
                };
                let module = &mut self.list[id.0];
                if !std::mem::replace(&mut module.is_resolved, true) {
                    let required = module.descriptor.requires.iter().filter(|required| !required.is_static);
                    pending.extend(required.map(|required| (required.module.clone(), Some(id))));
                    used.extend(module.descriptor.uses.iter().cloned());
                    has_automatic |= module.is_automatic;
                }
            }
            let is_wanted = |module: &&Module| {
                has_automatic && module.is_automatic
                    || module.provides().iter().any(|(service, _)| used.contains(service))
            };
            pending.extend(
                self.list
                    .iter()
                    .filter(|module| !module.is_resolved)
                    .filter(is_wanted)
                    .map(|module| (module.name().to_owned(), None)),
            );
            if pending.is_empty() {
                return;
            }
        }
    }

    fn readable_from(&self, id: ModuleId) -> FxHashSet<ModuleId> {
        let required = |id, only_transitive: bool| {
            let requires = self.get(id).descriptor.requires.iter();
            requires
                .filter(move |required| required.is_transitive || !only_transitive)
                .filter_map(|required| self.named(&required.module))
        };
        let (mut reads, mut pending) = (FxHashSet::default(), Vec::from_iter(required(id, false)));
        while let Some(other) = pending.pop() {
            if reads.insert(other) {
                pending.extend(required(other, true));
            }
        }
        if reads.iter().any(|&other| self.get(other).is_automatic) {
            reads.extend(self.on_module_path().filter(|&other| self.get(other).is_automatic));
        }
        reads
    }
}

impl SearchPath {
    /// Puts the module path's modules in `loader`, and resolves them as the JVM does at start-up.
    pub(super) fn add_modules(&mut self, loader: LoaderId, options: &ModuleOptions) -> io::Result<()> {
        for path in options.module_path.iter().flat_map(|path| env::split_paths(path)).flat_map(modules_in) {
            self.add_module(loader, &path)?;
        }
        let mut roots: Vec<_> = options.main_module.iter().chain(&options.add_modules).cloned().collect();
        if roots.is_empty() || roots.iter().any(|root| root == "ALL-MODULE-PATH") {
            roots.extend(self.modules.on_module_path().map(|id| self.module(id).name().to_owned()));
        }
        roots.retain(|root| !root.starts_with("ALL-"));
        self.modules.resolve(roots);
        for id in Vec::from_iter(self.modules.on_module_path()) {
            self.modules.list[id.0].reads = self.modules.readable_from(id);
            self.claim_packages(id);
        }
        options.add_exports.iter().for_each(|export| self.modules.add_export(export));
        for (module, others) in options.add_reads.iter().filter_map(|reads| reads.split_once('=')) {
            let others: Vec<_> = others.split(',').filter_map(|other| self.modules.named(other)).collect();
            if let Some(id) = self.modules.named(module) {
                self.modules.list[id.0].reads.extend(others);
            }
        }
        Ok(())
    }

    fn add_module(&mut self, loader: LoaderId, path: &Path) -> io::Result<()> {
        let label = path.display().to_string();
        let mut entry = Entry::new(label.clone(), Store::open(path).map_err(about(&label))?, loader, self.release())?;
        let explicit = entry.locate(b"module-info.class").map(|stored| entry.read(&stored)).transpose()?;
        let descriptor = match &explicit {
            Some(bytes) => Descriptor::parse(bytes)
                .ok_or_else(|| io::Error::other(format!("{label}: module-info.class is malformed")))?,
            None => Descriptor {
                name: entry.attribute("Automatic-Module-Name").unwrap_or_else(|| automatic_name(path)),
                main_class: entry.attribute("Main-Class").map(|name| internal_name(name.as_bytes())),
                ..Descriptor::default()
            },
        };
        // The first module of a name hides the rest.
        if self.modules.named(&descriptor.name).is_none() {
            let id = Some(EntryId(self.entries.len()));
            let module = Module {
                descriptor,
                is_automatic: explicit.is_none(),
                entry: id,
                is_resolved: false,
                reads: FxHashSet::default(),
            };
            entry.module = Some(self.modules.add(module));
            self.add_entry(entry);
        }
        Ok(())
    }

    fn claim_packages(&mut self, id: ModuleId) {
        let Some(entry) = self.module(id).entry.filter(|_| self.module(id).is_resolved) else { return };
        let mut packages: Vec<_> = self.entry(entry).classes().iter().map(|class| package_of(class).to_vec()).collect();
        packages.sort();
        packages.dedup();
        for package in packages {
            if let Some(owner) = self.owner_of(&package) {
                self.modules
                    .problems
                    .push(ModuleProblem::SplitPackage { package: external_name(&package), modules: [owner, id] });
            } else {
                self.modules.owners.insert(package, id);
            }
        }
    }
}

/// An element of the module path is a module, or a folder of them.
fn modules_in(path: PathBuf) -> Vec<PathBuf> {
    let is_module = |path: &Path| {
        path.join("module-info.class").is_file() || path.is_file() && path.extension() == Some(OsStr::new("jar"))
    };
    if is_module(&path) {
        return vec![path];
    }
    let mut modules: Vec<_> = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|child| child.path())
        .filter(|path| is_module(path))
        .collect();
    modules.sort();
    modules
}

/// `foo.bar` for `foo-bar-1.2.jar`, by the rules of `ModuleFinder.of`.
fn automatic_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let starts_version = |&at: &usize| {
        let digits = stem[at + 1..].split('.').next().unwrap_or_default();
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    let end = stem.match_indices('-').map(|(at, _)| at).find(starts_version).unwrap_or(stem.len());
    stem[..end]
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(".")
}
