//! Whether a class's bytes already lie in a local file, and so may be written to the cache.
//!
//! A decrypted, downloaded or generated class may hold secrets, and a loader may give it any code source. So the source
//! is only a claim, which is checked against the file before a pack is written.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use phin_classfile::ClassFile;
use phin_classpath::{Jar, JdkImage};

use crate::loading::Source;

/// Where a class is said to come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    /// A module of the image.
    Image(Box<[u8]>),
    /// A folder or an archive, and perhaps a folder or an archive within that.
    File(PathBuf, Box<[u8]>),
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
        let location: Vec<u8> = percent_encoding::percent_decode(url.strip_prefix(b"file:").or(url.strip_prefix(b"nested:"))?).collect();
        let mut parts = location.split(|&byte| byte == b'!').map(|part| part.strip_suffix(b"/").unwrap_or(part));
        let (path, inner) = (parts.next()?, parts.next().unwrap_or_default());
        Some(Claim::File(OsStr::from_bytes(path).into(), inner.strip_prefix(b"/").unwrap_or(inner).into()))
    }

    /// Opens the place once, to look for any number of classes.
    pub(super) fn open<'a>(&'a self, image: &'a JdkImage) -> Option<Place<'a>> {
        Some(match self {
            Claim::Image(module) => Place::Image(image, module),
            Claim::File(path, _) if path.is_dir() => Place::Folder(path),
            Claim::File(path, inner) => {
                // Opening a pipe or a device could block.
                let outer = Jar::open(path.is_file().then_some(path)?).ok()?;
                match outer.stored_archive(inner).ok().flatten() {
                    Some(nested) => Place::Archive(nested, Vec::new()),
                    None => Place::Archive(outer, if inner.is_empty() { Vec::new() } else { [inner, &b"/"[..]].concat() }),
                }
            }
        })
    }
}

pub(super) enum Place<'a> {
    Image(&'a JdkImage, &'a [u8]),
    Folder(&'a Path),
    /// With the folder within it.
    Archive(Jar, Vec<u8>),
}

impl Place<'_> {
    pub(super) fn holds(&self, file: &ClassFile) -> bool {
        let name = [file.name(), b".class"].concat();
        match self {
            Place::Image(image, module) => image.class(module, file.name()).is_ok_and(|found| found.as_deref() == Some(file.bytes())),
            Place::Folder(folder) => {
                let path = folder.join(OsStr::from_bytes(&name));
                path.is_file() && std::fs::read(path).is_ok_and(|bytes| bytes == file.bytes())
            }
            // The directory's size and checksum tell another class apart, and cost far less than inflating.
            Place::Archive(jar, folder) => {
                let wanted = (Some(file.bytes().len() as u64), Some(crc32fast::hash(file.bytes())));
                let listed = |name: &[u8]| (jar.size(name).ok().flatten(), jar.crc(name).ok().flatten());
                let has = |folder: &[u8]| listed(&[folder, &name].concat()) == wanted;
                let releases = 9..=crate::vm().jdk.feature_version();
                has(folder) || releases.into_iter().any(|release| has(format!("META-INF/versions/{release}/").as_bytes()))
            }
        }
    }
}
