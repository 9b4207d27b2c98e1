//! Where the boot loader finds classes: patches, the JDK's own library, and the forms of `-Xbootclasspath`.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use phin_classpath::{ClassLibrary, ClassPathEntry, Jdk};
use phin_options::Options;

use super::modules::package_name;
use super::{Loaders, Source};

type Entries = Vec<&'static ClassPathEntry>;

pub(super) struct BootPath {
    library: ClassLibrary,
    patches: Vec<(Vec<u8>, Entries)>,
    /// On JDK 8, what comes before the library's jars, or in their place.
    front: Entries,
    is_library_replaced: bool,
    appended: Mutex<Entries>,
    /// On JDK 8, the whole path as the program is told it.
    stated: Vec<PathBuf>,
    /// Until the JDK has defined its modules, only `java.base` is searched.
    modules_ready: AtomicBool,
}

fn open_entries(paths: &[PathBuf]) -> Entries {
    paths.iter().filter_map(|path| ClassPathEntry::open(path).ok()).map(|entry| &*Box::leak(Box::new(entry))).collect()
}

type Found = (Cow<'static, [u8]>, Source<'static>);

fn search(entries: &[&'static ClassPathEntry], name: &[u8]) -> Option<Found> {
    entries.iter().find_map(|entry| Some((entry.class(name).ok()??.into(), Source::BootPath(entry.path()))))
}

/// The archives in the folders of `java.endorsed.dirs`.
fn endorsed_jars(options: &Options, jdk: &Jdk) -> Vec<PathBuf> {
    let default = jdk.runtime_home().join("lib/endorsed");
    let folders = std::env::split_paths(options.property("java.endorsed.dirs").unwrap_or(default.as_os_str()));
    let files = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten().map(|file| file.path());
    let is_archive = |end: &std::ffi::OsStr| end.eq_ignore_ascii_case("jar") || end.eq_ignore_ascii_case("zip");
    files.filter(|file| file.extension().is_some_and(is_archive)).collect()
}

impl BootPath {
    pub(super) fn open(options: &Options, jdk: &Jdk, library: ClassLibrary) -> BootPath {
        let (given, mut front, mut stated) = (&options.boot_class_path, Vec::new(), Vec::new());
        let mut appended = given.appended.clone();
        if let ClassLibrary::Jars(jars) = library {
            front = [&given.prepended[..], &endorsed_jars(options, jdk)].concat();
            front.extend(given.replacement.iter().flatten().cloned());
            stated.clone_from(&front);
            if given.replacement.is_none() {
                stated.extend(jars.iter().map(|jar| jar.path().to_owned()));
                appended.insert(0, jdk.runtime_home().join("classes"));
            }
            stated.extend_from_slice(&appended);
        }
        let patches =
            options.patched_modules.iter().map(|(module, paths)| (module.as_bytes().to_vec(), open_entries(paths)));
        BootPath {
            library,
            patches: patches.collect(),
            front: open_entries(&front),
            is_library_replaced: given.replacement.is_some(),
            appended: Mutex::new(open_entries(&appended)),
            stated,
            modules_ready: AtomicBool::new(false),
        }
    }

    fn search_appended(&self, name: &[u8]) -> Option<Found> {
        let entries = self.appended.lock().clone();
        search(&entries, name)
    }

    /// The cache is asked about every jar before any is opened. It has a class only from the first jar that holds it.
    fn search_jars(&self, name: &[u8]) -> Option<Found> {
        let jars = self.library.jars().iter().filter(|jar| !self.is_library_replaced && jar.may_hold(name));
        let parts = jars.map(|jar| jar.name());
        let cached = |part| Some((crate::vm().cache.image_class(part, name)?.into(), Source::Image(part)));
        let read = |part: &'static str| Some((self.library.class(part.as_bytes(), name).ok()??, Source::Image(part)));
        parts.clone().find_map(cached).or_else(|| parts.clone().find_map(read))
    }
}

impl Loaders {
    pub fn library(&self) -> ClassLibrary {
        self.boot_path.library
    }

    /// The entries of `sun.boot.class.path`, on a JDK that has it.
    pub fn boot_class_path(&self) -> &[PathBuf] {
        &self.boot_path.stated
    }

    /// The boot loader's folder or jar that a class has come from.
    pub fn boot_location<'a>(&self, source: Source<'a>) -> Option<&'a Path> {
        match source {
            Source::Image(part) => self.library().jar(part.as_bytes()).map(|jar| jar.path()),
            Source::BootPath(path) => Some(path),
            Source::Stated(_) | Source::Unknown => None,
        }
    }

    /// The bytes of a class of the image. The cache's copy lies among the others that this program uses.
    pub fn image_class(&self, module: &str, name: &[u8]) -> Option<Cow<'static, [u8]>> {
        let cached = crate::vm().cache.image_class(module, name);
        cached.map(Cow::Borrowed).or_else(|| self.library().class(module.as_bytes(), name).ok()?)
    }

    /// Lets the boot loader search all its modules, and the appended path.
    pub fn finish_module_system(&self) {
        self.boot_path.modules_ready.store(true, Release);
    }

    pub fn append_to_boot_path(&self, path: &Path) {
        self.boot_path.appended.lock().extend(open_entries(&[path.to_owned()]));
    }

    pub(crate) fn find_boot_class(&self, name: &[u8]) -> Option<Found> {
        let path = &self.boot_path;
        if let ClassLibrary::Jars(_) = path.library {
            return search(&path.front, name).or_else(|| path.search_jars(name)).or_else(|| path.search_appended(name));
        }
        let package = self.boot.lookup_package(package_name(name));
        let module = match package.as_ref().and_then(|package| package.module()) {
            // The boot loader's modules are never freed.
            Some(module) => module.static_name(),
            None if path.modules_ready.load(Acquire) => return path.search_appended(name),
            None => "java.base",
        };
        let patched =
            path.patches.iter().filter(|patch| patch.0 == module.as_bytes()).find_map(|patch| search(&patch.1, name));
        patched.or_else(|| Some((self.image_class(module, name)?, Source::Image(module))))
    }
}
