//! Whether a class's bytes already lie in a local file, and so may be written to the cache.
//!
//! A decrypted, downloaded or generated class may hold secrets, and a loader may give it any code source. So the source
//! is only a claim, which is checked against the file before a pack is written.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use phin_cache::Key;
use phin_classfile::ClassFile;
use phin_classpath::{ClassLibrary, Jar};
use rustc_hash::FxHashSet;

use crate::loading::Source;

/// A class is defined soon after it is read; other threads may read a few in between.
const RECENT_CLASS_FILES: usize = 16;
const MOST_ARCHIVES: usize = 512;

/// Where a class is said to come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    /// A module of the image.
    Image(Box<[u8]>),
    /// A folder or an archive, and perhaps a folder or an archive within that.
    File(PathBuf, Box<[u8]>),
    /// Any archive that the program has opened.
    OpenedArchive,
}

/// What the program has read, from which a claim can be guessed for a class without a code source.
#[derive(Default)]
pub(super) struct Trail {
    class_files: VecDeque<Box<[u8]>>,
    archives: BTreeSet<PathBuf>,
    /// The classes that have come out of a deflate stream.
    pub inflated: FxHashSet<Key>,
    /// The places that have proved false for some class. A server may go on generating classes under their names.
    pub refuted: FxHashSet<Claim>,
}

impl Trail {
    pub(super) fn note_opened(&mut self, path: &[u8]) {
        if let Some(stem) = path.strip_suffix(b".class") {
            self.class_files.truncate(RECENT_CLASS_FILES - 1);
            self.class_files.push_front(stem.into());
        } else if self.archives.len() < MOST_ARCHIVES
            && [b".jar", b".war", b".zip"].iter().any(|end| path.ends_with(*end))
        {
            self.archives.insert(OsStr::from_bytes(path).into());
        }
    }

    pub(super) fn guess(&self, key: Key, name: &[u8]) -> Option<Claim> {
        let mut folders = self.class_files.iter().filter_map(|stem| stem.strip_suffix(name));
        let folder = folders.find(|folder| folder.is_empty() || folder.ends_with(b"/"));
        let in_folder =
            folder.map(|folder| Claim::File(Path::new(".").join(OsStr::from_bytes(folder)), Box::default()));
        in_folder.or_else(|| self.inflated.contains(&key).then_some(Claim::OpenedArchive))
    }

    /// The places that a claim stands for.
    pub(super) fn expand(&self, claim: Claim) -> Vec<Claim> {
        match claim {
            Claim::OpenedArchive => {
                self.archives.iter().map(|path| Claim::File(path.clone(), Box::default())).collect()
            }
            other => vec![other],
        }
    }
}

impl Claim {
    /// Understands `jrt:/m`, `file:/p`, and the nested forms `jar:file:/p!/e!/` and `jar:nested:/p/!e!/`.
    pub(super) fn of(source: Source<'_>) -> Option<Claim> {
        let url = match source {
            Source::Image(module) => return Some(Claim::Image(module.as_bytes().into())),
            Source::BootPath(path) => return Some(Claim::File(path.to_owned(), Box::default())),
            Source::Stated(url) => url,
            Source::Unknown => return None,
        };
        if let Some(module) = url.strip_prefix(b"jrt:/") {
            return Some(Claim::Image(module.into()));
        }
        let url = url.strip_prefix(b"jar:").unwrap_or(url);
        let location: Vec<u8> =
            percent_encoding::percent_decode(url.strip_prefix(b"file:").or(url.strip_prefix(b"nested:"))?).collect();
        let mut parts = location.split(|&byte| byte == b'!').map(|part| part.strip_suffix(b"/").unwrap_or(part));
        let (path, inner) = (parts.next()?, parts.next().unwrap_or_default());
        Some(Claim::File(OsStr::from_bytes(path).into(), inner.strip_prefix(b"/").unwrap_or(inner).into()))
    }

    /// Opens the place once, to look for any number of classes.
    pub(super) fn open<'a>(&'a self, image: &'a ClassLibrary) -> Option<Place<'a>> {
        Some(match self {
            Claim::Image(module) => Place::Image(image, module),
            Claim::OpenedArchive => return None,
            Claim::File(path, _) if path.is_dir() => Place::Folder(path),
            Claim::File(path, inner) => {
                // Opening a pipe or a device could block.
                let outer = Jar::open(path.is_file().then_some(path)?).ok()?;
                match outer.stored_archive(inner).ok().flatten() {
                    Some(nested) => Place::Archive(nested, Vec::new()),
                    None => {
                        Place::Archive(outer, if inner.is_empty() { Vec::new() } else { [inner, &b"/"[..]].concat() })
                    }
                }
            }
        })
    }
}

pub(super) enum Place<'a> {
    Image(&'a ClassLibrary, &'a [u8]),
    Folder(&'a Path),
    /// With the folder within it.
    Archive(Jar, Vec<u8>),
}

impl Place<'_> {
    pub(super) fn holds(&self, file: &ClassFile) -> bool {
        let name = [file.name(), b".class"].concat();
        match self {
            Place::Image(image, module) => {
                image.class(module, file.name()).is_ok_and(|found| found.as_deref() == Some(file.bytes()))
            }
            Place::Folder(folder) => {
                let path = folder.join(OsStr::from_bytes(&name));
                path.is_file() && std::fs::read(path).is_ok_and(|bytes| bytes == file.bytes())
            }
            Place::Archive(jar, folder) => {
                // Most streams have been inflated already, and the cache knows to what.
                let is_known = |packed: Vec<u8>| {
                    packed == file.bytes() || crate::vm().cache.inflated(&packed) == Some(file.bytes())
                };
                let has = |folder: &[u8]| {
                    let name = [folder, &name].concat();
                    jar.size(&name).is_ok_and(|size| size == Some(file.bytes().len() as u64))
                        && (jar.read_packed(&name).ok().flatten().is_some_and(is_known)
                            || jar.read(&name).is_ok_and(|bytes| bytes.as_deref() == Some(file.bytes())))
                };
                let releases = 9..=crate::vm().jdk.feature_version();
                has(folder)
                    || releases.into_iter().any(|release| has(format!("META-INF/versions/{release}/").as_bytes()))
            }
        }
    }
}
