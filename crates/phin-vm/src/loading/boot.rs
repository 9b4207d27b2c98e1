//! Where the boot loader finds classes: patches, the JDK's image, and `-Xbootclasspath/a`.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use phin_classpath::{ClassPathEntry, JdkImage};
use phin_options::Options;

use super::modules::package_name;
use super::{Loaders, Source};

pub(super) struct BootPath {
    image: JdkImage,
    patches: Vec<(Vec<u8>, Vec<&'static ClassPathEntry>)>,
    appended: Mutex<Vec<&'static ClassPathEntry>>,
    /// Until the JDK has defined its modules, only `java.base` is searched.
    modules_ready: AtomicBool,
}

fn open_entries(paths: &[PathBuf]) -> Vec<&'static ClassPathEntry> {
    paths.iter().filter_map(|path| ClassPathEntry::open(path).ok()).map(|entry| &*Box::leak(Box::new(entry))).collect()
}

type Found = (Cow<'static, [u8]>, Source<'static>);

fn search(entries: &[&'static ClassPathEntry], name: &[u8]) -> Option<Found> {
    entries.iter().find_map(|entry| Some((entry.class(name).ok()??.into(), Source::BootPath(entry.path()))))
}

impl BootPath {
    pub(super) fn open(options: &Options, image: JdkImage) -> BootPath {
        let patches =
            options.patched_modules.iter().map(|(module, paths)| (module.as_bytes().to_vec(), open_entries(paths)));
        BootPath {
            image,
            patches: patches.collect(),
            appended: Mutex::new(open_entries(&options.boot_class_path)),
            modules_ready: AtomicBool::new(false),
        }
    }
}

impl Loaders {
    pub fn image(&self) -> &JdkImage {
        &self.boot_path.image
    }

    /// The bytes of a class of the image. The cache's copy lies among the others that this program uses.
    pub fn image_class(&self, module: &str, name: &[u8]) -> Option<Cow<'static, [u8]>> {
        let cached = crate::vm().cache.image_class(module, name);
        cached.map(Cow::Borrowed).or_else(|| self.boot_path.image.class(module.as_bytes(), name).ok()?)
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
        let package = self.boot.lookup_package(package_name(name));
        let module = match package.as_ref().and_then(|package| package.module()) {
            // The boot loader's modules are never freed.
            Some(module) => module.static_name(),
            None if path.modules_ready.load(Acquire) => return search(&path.appended.lock().clone(), name),
            None => "java.base",
        };
        let patched =
            path.patches.iter().filter(|patch| patch.0 == module.as_bytes()).find_map(|patch| search(&patch.1, name));
        patched.or_else(|| Some((self.image_class(module, name)?, Source::Image(module))))
    }
}
