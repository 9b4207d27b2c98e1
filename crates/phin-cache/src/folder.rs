//! The cache's folder: where it is, whether it is private, and what is evicted from it.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fmt, process};

use crate::memory::{effective_user, file_size_limit};

const PACK: &str = "phin-pack";
const UNFINISHED: &str = "phin-part";
const DEFAULT_LIMIT_MEGABYTES: u64 = 1024;
/// An unfinished file of this age has lost its writer.
const ABANDONED: Duration = Duration::from_secs(600);
/// A pack's modification time is its last use, kept this coarsely so that most runs write nothing.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    limit: u64,
}

#[derive(Debug)]
pub enum Unusable {
    /// Another user could have put machine code there.
    NotPrivate(PathBuf),
    Io(PathBuf, io::Error),
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unusable::NotPrivate(path) => write!(f, "another user can write to {}", path.display()),
            Unusable::Io(path, error) => write!(f, "{}: {error}", path.display()),
        }
    }
}

/// One of the folder's files.
pub struct Listing {
    pub path: PathBuf,
    pub size: u64,
    pub unused_for: Duration,
    pub is_finished: bool,
}

fn check_private(path: &Path, metadata: io::Result<Metadata>) -> Result<Metadata, Unusable> {
    let metadata = metadata.map_err(|error| Unusable::Io(path.to_owned(), error))?;
    let private = [effective_user(), 0].contains(&metadata.uid()) && metadata.mode() & 0o022 == 0;
    if private { Ok(metadata) } else { Err(Unusable::NotPrivate(path.to_owned())) }
}

fn age(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

impl Folder {
    pub fn new(path: PathBuf, limit: u64) -> Folder {
        Folder { path, limit }
    }

    /// `PHIN_CACHE`, else `phin` in the user's cache folder, limited to `PHIN_CACHE_LIMIT` megabytes. It need not exist.
    pub fn from_environment() -> Option<Folder> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user_folder = || {
            variable("XDG_CACHE_HOME")
                .filter(|path| path.is_absolute())
                .or_else(|| Some(variable("HOME")?.join(".cache")))
        };
        let path = variable("PHIN_CACHE").or_else(|| Some(user_folder()?.join("phin")))?;
        let megabytes = env::var("PHIN_CACHE_LIMIT").ok().and_then(|text| text.trim().parse().ok());
        Some(Folder::new(path, megabytes.unwrap_or(DEFAULT_LIMIT_MEGABYTES).saturating_mul(1 << 20)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In bytes.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// A folder that does not exist yet is usable.
    pub fn check(&self) -> Result<(), Unusable> {
        match check_private(&self.path, fs::metadata(&self.path)) {
            Err(Unusable::Io(_, error)) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Ok(metadata) if !metadata.is_dir() => {
                Err(Unusable::Io(self.path.clone(), io::ErrorKind::NotADirectory.into()))
            }
            checked => checked.map(drop),
        }
    }

    fn pack_path(&self, name: u64) -> PathBuf {
        self.path.join(format!("{name:016x}.{PACK}"))
    }

    /// Opens a pack for a run, and gives its size.
    pub(crate) fn open(&self, name: u64) -> Result<(File, u64), Unusable> {
        let path = self.pack_path(name);
        // A pipe in a pack's place must not block.
        let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(&path);
        let file = file.map_err(|error| Unusable::Io(path.clone(), error))?;
        let metadata = check_private(&path, file.metadata())?;
        if age(&metadata) > USE_RESOLUTION {
            _ = file.set_modified(SystemTime::now());
        }
        Ok((file, metadata.len()))
    }

    /// Puts a pack of `size` bytes in place, whole or not at all. Nothing is synced: a torn file fails its checksums.
    pub(crate) fn write(
        &self,
        name: u64,
        size: u64,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if size > self.limit.min(file_size_limit()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        self.check().map_err(|unusable| io::Error::other(unusable.to_string()))?;
        let path = self.pack_path(name);
        self.make_room(size, &path);
        // Processes in different containers may share an id.
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let unfinished = path.with_extension(format!("{}-{moment}.{UNFINISHED}", process::id()));
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&unfinished)?;
        let mut writer = BufWriter::with_capacity(256 << 10, file);
        let written = contents(&mut writer).and_then(|()| writer.flush()).and_then(|()| {
            // Renaming over a file would make ext4 write the new one out first.
            _ = remove(&path);
            fs::rename(&unfinished, &path)
        });
        written.inspect_err(|_| _ = fs::remove_file(&unfinished))
    }

    /// The cache's own files, the most recently used first. Others in the folder are never touched.
    pub fn list(&self) -> Vec<Listing> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let listings = entries.filter_map(|entry| {
            let path = entry.path();
            let is_finished = path.extension()? == PACK;
            let metadata = (is_finished || path.extension()? == UNFINISHED).then(|| entry.metadata())?.ok()?;
            Some(Listing { path, size: metadata.len(), unused_for: age(&metadata), is_finished })
        });
        let mut listings: Vec<_> = listings.collect();
        listings.sort_by_key(|listing| listing.unused_for);
        listings
    }

    /// The most recently used first.
    pub fn pack_names(&self) -> impl Iterator<Item = u64> {
        let packs = self.list().into_iter().filter(|listing| listing.is_finished);
        packs.filter_map(|pack| u64::from_str_radix(pack.path.file_stem()?.to_str()?, 16).ok())
    }

    /// Gives the number of bytes removed.
    pub fn clear(&self) -> io::Result<u64> {
        self.list().into_iter().map(|listing| remove(&listing.path).map(|()| listing.size)).sum()
    }

    fn make_room(&self, mut total: u64, replaced: &Path) {
        for listing in self.list().into_iter().filter(|listing| listing.path != replaced) {
            total += listing.size;
            if if listing.is_finished { total > self.limit } else { listing.unused_for > ABANDONED } {
                _ = remove(&listing.path);
            }
        }
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error))
}
