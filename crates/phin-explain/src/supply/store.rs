//! A tree of files: a folder, an archive, or a folder inside either. Every size is checked before memory is taken.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use phin_classpath::Jar;

use crate::text::lossy;

/// The largest class file, manifest or other file that is read.
pub const MAX_FILE_SIZE: u64 = 16 << 20;
/// The largest nested archive that is inflated. One that is stored uncompressed is read in place, at any size.
pub const MAX_NESTED_SIZE: u64 = 256 << 20;
/// The most memory that all nested archives may take together.
pub const MAX_NESTED_TOTAL: u64 = 512 << 20;

pub(crate) fn over_limit(what: &str, limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("{what} is larger than the limit of {} MiB", limit >> 20))
}

pub(crate) fn is_over_limit(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::FileTooLarge
}

/// Puts the name of a file before an error about it.
pub(super) fn about(label: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{label}: {error}"))
}

#[derive(Clone)]
pub(super) enum Store {
    Folder(PathBuf),
    Archive { jar: Arc<Jar>, prefix: Vec<u8> },
}

impl Store {
    pub fn open(path: &Path) -> io::Result<Self> {
        if path.is_dir() { Ok(Self::Folder(path.to_owned())) } else { Self::archive(Jar::open(path)?) }
    }

    /// Reads the directory now, so that no later look-up can fail for it.
    fn archive(jar: Jar) -> io::Result<Self> {
        _ = jar.names()?;
        Ok(Self::Archive { jar: Arc::new(jar), prefix: Vec::new() })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    /// `folder` ends in a slash.
    pub fn within(&self, folder: &[u8]) -> io::Result<Self> {
        match self {
            Self::Archive { jar, prefix } => Ok(Self::Archive { jar: jar.clone(), prefix: [prefix, folder].concat() }),
            Self::Folder(root) => inside(root, folder).map(Self::Folder).ok_or_else(|| io::ErrorKind::NotFound.into()),
        }
    }

    /// Opens the archive or unpacked folder called `name`. `spent` is the memory that nested archives hold so far.
    pub fn nested(&self, name: &[u8], spent: &mut u64) -> io::Result<Self> {
        let (jar, name) = match self {
            Self::Folder(root) => return Self::open(&inside(root, name).ok_or(io::ErrorKind::NotFound)?),
            Self::Archive { jar, prefix } => (jar, prefixed(prefix, name)),
        };
        let mut spend = |size: u64| {
            *spent = spent.saturating_add(size);
            if *spent > MAX_NESTED_TOTAL {
                Err(over_limit("the sum of nested archives", MAX_NESTED_TOTAL))
            } else {
                Ok(())
            }
        };
        let nested = if let Some(stored) = jar.stored_archive(&name)? {
            stored
        } else {
            let size = jar.size(&name)?.ok_or(io::ErrorKind::NotFound)?;
            if size > MAX_NESTED_SIZE {
                return Err(over_limit("this nested archive", MAX_NESTED_SIZE));
            }
            spend(size)?;
            Jar::from_bytes(jar.read(&name)?.unwrap_or_default())?
        };
        spend(nested.directory_size())?;
        Self::archive(nested)
    }

    pub fn size(&self, name: &[u8]) -> Option<u64> {
        match self {
            // A damaged entry exists; reading it tells what is wrong.
            Self::Archive { jar, prefix } => jar.size(&prefixed(prefix, name)).unwrap_or(Some(0)),
            Self::Folder(root) => {
                inside(root, name)?.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len())
            }
        }
    }

    pub fn read(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        if self.size(name).ok_or(io::ErrorKind::NotFound)? > MAX_FILE_SIZE {
            return Err(over_limit(&lossy(name), MAX_FILE_SIZE));
        }
        match self {
            Self::Archive { jar, prefix } => Ok(jar.read(&prefixed(prefix, name))?.unwrap_or_default()),
            Self::Folder(root) => fs::read(root.join(OsStr::from_bytes(name))),
        }
    }

    /// The files whose names start with `folder`: an archive's in their stored order, a folder's sorted.
    pub fn names(&self, folder: &[u8]) -> Vec<Cow<'_, [u8]>> {
        match self {
            Self::Archive { jar, prefix } => {
                let names = jar.names().into_iter().flatten().filter_map(|name| after(name, prefix));
                names
                    .filter(|name| after(name, folder).is_some() && name.last().is_some_and(|&last| last != b'/'))
                    .map(Cow::Borrowed)
                    .collect()
            }
            Self::Folder(root) => walk(root, folder),
        }
    }
}

/// An empty slice has a dangling address, which makes `memcmp` very slow on some processors.
fn after<'a>(name: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    if prefix.is_empty() { Some(name) } else { name.strip_prefix(prefix) }
}

fn prefixed<'a>(prefix: &[u8], name: &'a [u8]) -> Cow<'a, [u8]> {
    if prefix.is_empty() { Cow::Borrowed(name) } else { Cow::Owned([prefix, name].concat()) }
}

/// Names come from class files and manifests, and must not lead out of the folder.
fn inside(root: &Path, name: &[u8]) -> Option<PathBuf> {
    let escapes = name.starts_with(b"/") || name.split(|&byte| byte == b'/').any(|part| part == b"..");
    (!escapes).then(|| root.join(OsStr::from_bytes(name)))
}

/// Links to folders are not followed, since they may form a cycle.
fn walk(root: &Path, folder: &[u8]) -> Vec<Cow<'static, [u8]>> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_vec()]);
    while let Some(folder) = pending.pop() {
        for child in inside(root, &folder).and_then(|path| fs::read_dir(path).ok()).into_iter().flatten().flatten() {
            let name = [&folder, child.file_name().as_bytes()].concat();
            if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push([&name[..], b"/"].concat());
            } else {
                files.push(Cow::Owned(name));
            }
        }
    }
    files.sort();
    files
}
