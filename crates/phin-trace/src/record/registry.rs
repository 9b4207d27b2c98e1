//! Gives the VM's loaders, classes, sources and places in code their ids, when it first meets them.

use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;

use phin_classfile::mutf8::to_string_lossy;
use phin_vm::execution::JavaFrame;
use phin_vm::loading::Source;
use phin_vm::{ClassRef, KnownField, LoaderRef, MethodRef, Reference, Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Recording, library, now, sources};
use crate::report::{Class, ClassId, IN_MEMORY, Loader, LoaderId, LoaderState, Site, SiteId, SourceId};

pub const MOST_FRAMES: usize = 64;

static PARENT: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "parent");

#[derive(Default)]
pub struct Index {
    /// By serial number.
    loaders: FxHashMap<u64, LoaderId>,
    /// By address, while they are loaded.
    classes: FxHashMap<u32, ClassId>,
    urls: FxHashMap<Vec<u8>, SourceId>,
    modules: FxHashMap<String, SourceId>,
    labels: FxHashMap<String, SourceId>,
    paths: FxHashSet<(LoaderId, SourceId)>,
    sites: FxHashMap<(ClassId, usize, usize), SiteId>,
    here: Option<PathBuf>,
}

impl Recording {
    pub(super) fn loader(&mut self, t: &Thread, loader: LoaderRef) -> LoaderId {
        if let Some(&id) = self.index.loaders.get(&loader.serial()) {
            return id;
        }
        let parent_of = |child: &LoaderRef| Some(LoaderRef::of(child.object(t).non_null()?.reference(&PARENT)));
        // The set ends a cycle, which only reflection could make.
        let (mut parent, mut seen) = (None, FxHashSet::default());
        let is_new = |link: &LoaderRef| {
            parent = self.index.loaders.get(&link.serial()).copied();
            parent.is_none() && seen.insert(*link)
        };
        let unknown: Vec<_> = std::iter::successors(Some(loader), parent_of).take_while(is_new).collect();
        for loader in unknown.into_iter().rev() {
            parent = Some(self.add_loader(t, loader, parent));
        }
        self.found.report.loaders.len() - 1
    }

    fn add_loader(&mut self, t: &Thread, loader: LoaderRef, parent: Option<LoaderId>) -> LoaderId {
        let (id, class) =
            (self.found.report.loaders.len(), loader.object(t).non_null().map(|it| it.class().external_name()));
        let name = match (loader.describe(t), &class) {
            // JDK 8 has no names for loaders, and its messages do not tell two of one class apart.
            (_, class) if !phin_vm::versions::MODULES.apply() => match class.as_deref() {
                None => "'bootstrap'".to_owned(),
                Some("sun.misc.Launcher$ExtClassLoader") => "'extension'".to_owned(),
                Some("sun.misc.Launcher$AppClassLoader") => "'app'".to_owned(),
                Some(class) => format!("{class} #{id}"),
            },
            (name, Some(class)) if !loader.is_built_in() && !name.starts_with(class) => format!("{class} {name}"),
            (name, _) => name,
        };
        self.found.report.loaders.push(Loader { name, class, parent, path: Vec::new(), state: LoaderState::Live });
        self.index.loaders.insert(loader.serial(), id);
        self.read_class_path(t, loader, id);
        id
    }

    fn read_class_path(&mut self, t: &Thread, loader: LoaderRef, id: LoaderId) {
        for url in library::class_path(loader.object(t)) {
            let source = self.url_source(url.as_bytes());
            self.extend_path(id, source);
        }
    }

    pub(super) fn extend_path(&mut self, loader: LoaderId, source: SourceId) {
        let label = &self.found.report.sources[source];
        if !label.starts_with("jrt:/") && label != IN_MEMORY && self.index.paths.insert((loader, source)) {
            self.found.report.loaders[loader].path.push(source);
        }
    }

    /// Catches up with classes that came from an archive or went unrecorded, new URLs, and loaders that have ended.
    pub(super) fn refresh_loaders(&mut self, t: &Thread) {
        self.found.report.loaders.iter_mut().for_each(|loader| loader.state = LoaderState::Unloaded);
        for loader in vm().loaders.all() {
            let id = self.loader(t, loader);
            self.read_class_path(t, loader, id);
            self.found.report.loaders[id].state = library::retirement(loader.object(t)).unwrap_or(LoaderState::Live);
            loader.initiated_classes().into_iter().for_each(|class| _ = self.class(t, class));
        }
    }

    fn labelled_source(&mut self, label: String) -> SourceId {
        let sources = &mut self.found.report.sources;
        *self.index.labels.entry(label).or_insert_with_key(|label| {
            sources.push(label.clone());
            sources.len() - 1
        })
    }

    fn url_source(&mut self, url: &[u8]) -> SourceId {
        self.index.urls.get(url).copied().unwrap_or_else(|| {
            let here = self.index.here.get_or_insert_with(|| std::env::current_dir().unwrap_or_default());
            let label = sources::label(&to_string_lossy(url), here);
            let id = self.labelled_source(label);
            *self.index.urls.entry(url.to_vec()).or_insert(id)
        })
    }

    fn module_source(&mut self, module: &str) -> SourceId {
        self.index.modules.get(module).copied().unwrap_or_else(|| {
            let id = self.labelled_source(format!("jrt:/{module}"));
            *self.index.modules.entry(module.to_owned()).or_insert(id)
        })
    }

    /// `None` unless the source is a place. Generated classes state their host, or a word.
    pub(super) fn stated_source(&mut self, source: Source<'_>) -> Option<SourceId> {
        match source {
            Source::Image(module) => Some(self.module_source(module)),
            Source::BootPath(path) => Some(self.labelled_source(path.display().to_string())),
            Source::Stated(url) if url.contains(&b':') => Some(self.url_source(url)),
            Source::Stated(_) | Source::Unknown => None,
        }
    }

    /// What the class's module or protection domain tells.
    fn inferred_source(&mut self, t: &Thread, class: ClassRef) -> Option<SourceId> {
        if let Some(location) = class.module().and_then(|module| module.location()) {
            return Some(self.url_source(location.as_bytes()));
        }
        if class.loader().is_boot() || class.loader().is_reflection() {
            return Some(self.module_source("java.base"));
        }
        class.mirror(t).non_null()?;
        let url = library::follow(class.protection_domain(t), &["codesource", "location"]).and_then(library::url)?;
        Some(self.url_source(url.as_bytes()))
    }

    /// Unlike [`class`](Self::class), this may be asked of a class whose definition is failing.
    pub(super) fn source_of(&mut self, t: &Thread, class: ClassRef) -> Option<SourceId> {
        self.known_class(class)
            .map(|id| self.found.report.classes[id].source)
            .or_else(|| self.inferred_source(t, class))
    }

    pub(super) fn known_class(&self, class: ClassRef) -> Option<ClassId> {
        self.index.classes.get(&class.address()).copied()
    }

    pub(super) fn class(&mut self, t: &Thread, class: ClassRef) -> ClassId {
        self.known_class(class).unwrap_or_else(|| self.add_class(t, class, Source::Unknown))
    }

    pub(super) fn add_class(&mut self, t: &Thread, class: ClassRef, source: Source<'_>) -> ClassId {
        let source = self.stated_source(source).or_else(|| self.inferred_source(t, class));
        let source = source.unwrap_or_else(|| self.labelled_source(IN_MEMORY.to_owned()));
        let (id, loader) = (self.found.report.classes.len(), self.loader(t, class.loader()));
        if !class.is_hidden() {
            self.extend_path(loader, source);
        }
        let (name, (loaded, initialised, unloaded, time)) = (class.external_name(), Default::default());
        self.found.report.classes.push(Class { name, loader, source, loaded, initialised, unloaded, time });
        self.index.classes.insert(class.address(), id);
        id
    }

    pub fn unload(&mut self, class: ClassRef) {
        if let Some(id) = self.index.classes.remove(&class.address()) {
            self.found.report.classes[id].unloaded = Some(now());
        }
    }

    pub(super) fn site(&mut self, t: &Thread, method: MethodRef, bci: usize) -> SiteId {
        let (class, sites) = (self.class(t, method.class()), &mut self.found.report.sites);
        *self.index.sites.entry((class, method.index(), bci)).or_insert_with(|| {
            let declaration = method.declaration();
            sites.push(Site {
                class,
                method: to_string_lossy(method.name()).into_owned(),
                file: declaration.class_file().source_file().map(|file| to_string_lossy(file).into_owned()),
                line: declaration.code().and_then(|code| code.line_of(bci)),
            });
            sites.len() - 1
        })
    }

    pub(super) fn sites(&mut self, t: &Thread, frames: impl IntoIterator<Item = JavaFrame>) -> Vec<SiteId> {
        let shown = frames.into_iter().filter(|frame| !frame.method.is_hidden()).take(MOST_FRAMES);
        shown.map(|frame| self.site(t, frame.method, frame.bci)).collect()
    }

    /// The innermost code that `is_wanted`, if it is not too far down.
    pub(super) fn caller(&mut self, t: &Thread, mut is_wanted: impl FnMut(JavaFrame, usize) -> bool) -> Option<SiteId> {
        let mut depths = 0..MOST_FRAMES;
        let frame = t.walk_stack(|frame| match depths.next() {
            Some(depth) if frame.method.is_hidden() || !is_wanted(frame, depth) => Continue(()),
            depth => Break(depth.map(|_| frame)),
        })??;
        Some(self.site(t, frame.method, frame.bci))
    }
}
