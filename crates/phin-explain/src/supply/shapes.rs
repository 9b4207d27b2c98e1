//! The shapes that applications come in, each as a tree of loaders.
//!
//! Archives are opened only where a shape says that they lie, so the deepest is a jar in a WAR in an EAR.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use phin_classpath::Jdk;
use rustc_hash::FxHashMap;

use super::class_path::normalised;
use super::store::{Store, about};
use super::{Entry, EntryId, LoaderId, ModuleOptions, SearchPath};
use crate::text::{internal_name, lossy, split_name};

/// What a command line says about the application.
#[derive(Clone, Default)]
pub struct Target {
    pub class_path: Option<OsString>,
    /// A jar, WAR or EAR, packed or not.
    pub file: Option<PathBuf>,
    /// The container's class path.
    pub provided: Option<OsString>,
    pub modules: ModuleOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    ClassPath,
    SpringBoot,
    /// A WAR or an EAR.
    Deployed,
}

/// How an application is started.
pub struct Launch {
    pub shape: Shape,
    /// The loaders of the application's code: one, but for an EAR with several WARs.
    pub loaders: Vec<LoaderId>,
    /// The internal name of the main class that the application itself names.
    pub main_class: Option<Vec<u8>>,
    /// The application's own code, as opposed to its libraries. Empty if that cannot be told.
    pub own_code: Vec<EntryId>,
    /// The classes that deployment descriptors name, each with its loader and the descriptor.
    pub components: Vec<(LoaderId, Vec<u8>, String)>,
    /// Whether it runs in a container whose jars are unknown.
    pub lacks_container: bool,
}

/// An archive that holds others.
struct Outer {
    label: String,
    store: Store,
}

impl Outer {
    fn label_of(&self, name: &[u8]) -> String {
        let separator = if self.store.is_folder() { "/" } else { "!/" };
        format!("{}{separator}{}", self.label.trim_end_matches('/'), lossy(name).trim_end_matches('/'))
    }

    fn has(&self, folder: &[u8]) -> bool {
        !self.store.names(folder).is_empty()
    }

    /// The archives that lie directly in `folder`, in their stored order.
    fn archives(&self, folder: &[u8], extension: &[u8]) -> Vec<Vec<u8>> {
        let names = self.store.names(folder).into_iter();
        names.filter(|name| name.ends_with(extension) && !name[folder.len()..].contains(&b'/')).map(Vec::from).collect()
    }

    fn text(&self, name: &[u8]) -> io::Result<String> {
        self.store
            .size(name)
            .map_or(Ok(String::new()), |_| Ok(lossy(&self.store.read(name).map_err(about(&self.label))?)))
    }
}

impl SearchPath {
    pub fn open(jdk: Jdk, target: &Target) -> io::Result<(Self, Launch)> {
        let mut path = Self::new(jdk)?;
        let root = path.add_loader("app", None, false);
        let (own_code, components) = Default::default();
        let mut launch = Launch {
            shape: Shape::ClassPath,
            loaders: vec![root],
            main_class: None,
            own_code,
            components,
            lacks_container: false,
        };
        path.add_modules(root, &target.modules)?;
        if let Some(provided) = &target.provided {
            path.add_class_path(root, provided)?;
        }
        let first = path.entries.len();
        if let Some(file) = &target.file {
            path.add_file(root, file, &mut launch)?;
            launch.lacks_container &= target.provided.is_none();
        } else if let Some(class_path) = &target.class_path {
            path.add_class_path(root, class_path)?;
            if let Some(dead) = path.dead.first().filter(|_| path.entries.is_empty()) {
                return Err(io::Error::other(dead.to_string()));
            }
            launch
                .own_code
                .extend(path.entries().nth(first).filter(|(_, entry)| entry.unordered.is_none()).map(|(id, _)| id));
        }
        if let Some(module) = target.modules.main_module.as_ref().and_then(|name| path.modules.named(name)) {
            launch.main_class = path.module(module).main_class().map(<[u8]>::to_vec);
            launch.own_code = path.module(module).entry.into_iter().collect();
        }
        Ok((path, launch))
    }

    fn add_file(&mut self, root: LoaderId, file: &Path, launch: &mut Launch) -> io::Result<()> {
        let label = file.display().to_string();
        let outer = Outer { store: Store::open(file).map_err(about(&label))?, label };
        let whole = Entry::new(outer.label.clone(), outer.store.clone(), root, self.release())?;
        let class_named = |attribute| whole.attribute(attribute).map(|name| internal_name(name.as_bytes()));
        let exports = ["Add-Exports", "Add-Opens"].into_iter().filter_map(|attribute| whole.attribute(attribute));
        exports.for_each(|list| list.split_ascii_whitespace().for_each(|export| self.modules.add_export(export)));
        let extension = file.extension().unwrap_or_default();

        if whole.attribute("Start-Class").is_some() || outer.has(b"BOOT-INF/") {
            self.add_path(root, file, None)?;
            let loader = self.add_loader("Spring Boot", Some(root), false);
            (launch.shape, launch.loaders, launch.main_class) =
                (Shape::SpringBoot, vec![loader], class_named("Start-Class"));
            return self.add_spring_boot(loader, &outer, &whole, launch);
        }
        let is_ear = extension == "ear" || outer.store.size(b"META-INF/application.xml").is_some();
        if is_ear || extension == "war" || extension != "jar" && outer.has(b"WEB-INF/") {
            self.loaders[root.0].name = "container".to_owned();
            (launch.shape, launch.loaders, launch.lacks_container) = (Shape::Deployed, Vec::new(), true);
            return if is_ear { self.add_ear(root, &outer, launch) } else { self.add_war(root, &outer, launch) };
        }
        let first = self.entries.len();
        self.add_path(root, file, None)?;
        launch.own_code.extend(self.entries().nth(first).map(|(id, _)| id));
        launch.main_class = class_named("Main-Class");
        Ok(())
    }

    fn add_spring_boot(
        &mut self,
        loader: LoaderId,
        outer: &Outer,
        whole: &Entry,
        launch: &mut Launch,
    ) -> io::Result<()> {
        let top = if outer.has(b"WEB-INF/") { "WEB-INF" } else { "BOOT-INF" };
        let setting = |attribute, default| whole.attribute(attribute).unwrap_or_else(|| format!("{top}/{default}"));
        let folder =
            |attribute, default| format!("{}/", setting(attribute, default).trim_end_matches('/')).into_bytes();
        launch.own_code.push(self.add_folder(loader, outer, &folder("Spring-Boot-Classes", "classes"))?);
        let mut jars = outer.archives(&folder("Spring-Boot-Lib", "lib"), b".jar");
        jars.extend(outer.archives(b"WEB-INF/lib-provided/", b".jar"));
        // A packed application is searched in its stored order; only an unpacked one goes by the index.
        if outer.store.is_folder() {
            let index = outer.text(setting("Spring-Boot-Classpath-Index", "classpath.idx").as_bytes())?;
            let ranks: FxHashMap<_, _> =
                index.lines().filter_map(|line| Some(line.split('"').nth(1)?.as_bytes())).zip(1..).collect();
            jars.sort_by_key(|jar| ranks.get(jar.as_slice()).copied().unwrap_or(0));
        }
        jars.iter().try_for_each(|jar| self.add_nested(loader, outer, jar, None).map(drop))
    }

    fn add_war(&mut self, parent: LoaderId, war: &Outer, launch: &mut Launch) -> io::Result<()> {
        let loader =
            self.add_loader(lossy(split_name(war.label.trim_end_matches('/').as_bytes()).1), Some(parent), true);
        launch.loaders.push(loader);
        launch.own_code.push(self.add_folder(loader, war, b"WEB-INF/classes/")?);
        let mut descriptors = vec![(war.text(b"WEB-INF/web.xml")?, war.label_of(b"WEB-INF/web.xml"))];
        for jar in war.archives(b"WEB-INF/lib/", b".jar") {
            let id = self.add_nested(loader, war, &jar, Some(b"WEB-INF/lib"))?;
            let (jar, name) = (self.outer(id), b"META-INF/web-fragment.xml");
            descriptors.push((jar.text(name)?, jar.label_of(name)));
        }
        for (xml, label) in descriptors {
            let classes =
                ["servlet-class", "filter-class", "listener-class"].into_iter().flat_map(|tag| elements(&xml, tag));
            launch.components.extend(classes.map(|class| (loader, internal_name(class.as_bytes()), label.clone())));
        }
        Ok(())
    }

    /// The library folder and the EJB jars share one loader, the parent of each WAR's.
    fn add_ear(&mut self, parent: LoaderId, ear: &Outer, launch: &mut Launch) -> io::Result<()> {
        let loader = self.add_loader(lossy(split_name(ear.label.as_bytes()).1), Some(parent), false);
        let xml = ear.text(b"META-INF/application.xml")?;
        let library = elements(&xml, "library-directory").pop().unwrap_or_else(|| "lib".to_owned());
        let modules = |tag, extension: &[u8]| {
            let listed = elements(&xml, tag).into_iter().map(|name| name.trim_start_matches('/').as_bytes().to_vec());
            if xml.is_empty() { ear.archives(b"", extension) } else { listed.collect() }
        };
        let library = library.trim_matches('/');
        for jar in if library.is_empty() { Vec::new() } else { ear.archives(format!("{library}/").as_bytes(), b".jar") }
        {
            self.add_shared(loader, ear, jar, Some(library.as_bytes()))?;
        }
        for jar in modules("ejb", b".jar") {
            launch.own_code.extend(self.add_shared(loader, ear, jar, None)?);
        }
        for name in modules("web-uri", b".war") {
            let label = ear.label_of(&name);
            let war = Outer { store: ear.store.nested(&name, &mut self.nested_size).map_err(about(&label))?, label };
            for jar in class_path_within(
                ear,
                &name,
                &Entry::new(war.label.clone(), war.store.clone(), loader, self.release())?,
            ) {
                self.add_shared(loader, ear, jar, None)?;
            }
            self.add_war(loader, &war, launch)?;
        }
        if launch.loaders.is_empty() {
            launch.loaders.push(loader);
        }
        Ok(())
    }

    /// Adds a jar of an EAR, unless it is there already, and the jars that its `Class-Path` names.
    fn add_shared(
        &mut self,
        loader: LoaderId,
        ear: &Outer,
        jar: Vec<u8>,
        group: Option<&[u8]>,
    ) -> io::Result<Option<EntryId>> {
        let (mut pending, mut first) = (vec![jar], None);
        while let Some(name) = pending.pop() {
            if self.loaders[loader.0].opened.insert(lossy(&name).into()) {
                let id = self.add_nested(loader, ear, &name, group.filter(|group| name.starts_with(group)))?;
                pending.extend(class_path_within(ear, &name, self.entry(id)).into_iter().rev());
                first.get_or_insert(id);
            }
        }
        Ok(first)
    }

    /// Adds the entry that has this [label](Entry::label), which is how a running loader's URL is mirrored.
    pub fn add_labelled(&mut self, loader: LoaderId, label: &str) -> io::Result<()> {
        let Some((archive, inner)) = label.split_once("!/") else { return self.add_path(loader, label.as_ref(), None) };
        let outer = Outer { label: archive.to_owned(), store: Store::open(archive.as_ref())? };
        match outer.store.size(inner.as_bytes()) {
            Some(_) => self.add_nested(loader, &outer, inner.as_bytes(), None).map(drop),
            None => self.add_folder(loader, &outer, format!("{inner}/").as_bytes()).map(drop),
        }
    }

    fn outer(&self, id: EntryId) -> Outer {
        Outer { label: self.entry(id).label.clone(), store: self.entry(id).store.clone() }
    }

    fn add_folder(&mut self, loader: LoaderId, outer: &Outer, folder: &[u8]) -> io::Result<EntryId> {
        let label = outer.label_of(folder);
        let store = outer.store.within(folder).map_err(about(&label))?;
        Ok(self.add_entry(Entry::new(label, store, loader, self.release())?))
    }

    /// `group` is the folder within which the order is unspecified.
    fn add_nested(
        &mut self,
        loader: LoaderId,
        outer: &Outer,
        name: &[u8],
        group: Option<&[u8]>,
    ) -> io::Result<EntryId> {
        let label = outer.label_of(name);
        let store = outer.store.nested(name, &mut self.nested_size).map_err(about(&label))?;
        let mut entry = Entry::new(label, store, loader, self.release())?;
        entry.unordered = group.map(|folder| outer.label_of(folder));
        Ok(self.add_entry(entry))
    }
}

/// The files of `ear` that the `Class-Path` of its member `name` means.
fn class_path_within(ear: &Outer, name: &[u8], member: &Entry) -> Vec<Vec<u8>> {
    let (urls, base) = (member.attribute("Class-Path").unwrap_or_default(), PathBuf::from(lossy(name)));
    let names = urls
        .split_ascii_whitespace()
        .map(|url| normalised(&base.with_file_name(url)).into_os_string().into_encoded_bytes());
    names.filter(|name| ear.store.size(name).is_some()).collect()
}

/// The text of each `<tag>` outside comments. The elements that matter in descriptors hold only a name.
fn elements(xml: &str, tag: &str) -> Vec<String> {
    let mut parts = xml.split("<!--");
    let live =
        parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once("-->")?.1))).collect::<String>();
    let opening = format!("<{tag}>");
    live.split(&opening).skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.trim().to_owned())).collect()
}
