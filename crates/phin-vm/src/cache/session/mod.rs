//! Choosing a run's pack.
//!
//! Each program has a pack of its own that holds all it needs, the JDK's classes too, in the order of use. Until it has
//! one, it starts from the JDK's pack, which holds what every program needs.

mod saving;

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use phin_abi::space::{CACHE_ADDITIONS, CACHE_PACK};
use phin_cache::{Folder, Key, Stamp, Store, hash};
use phin_classpath::{ClassLibrary, Jdk};
use phin_options::{Action, Options};
use rustc_hash::FxHashMap;

use super::provenance::{Claim, Trail};
use super::{Cache, Kind, hash_all};

pub(super) struct Session {
    pub store: Store,
    pub trail: Mutex<Trail>,
    folder: Folder,
    image: ClassLibrary,
    stamp: Stamp,
    /// The names of the JDK's pack and of the program's.
    jdk_pack: u64,
    program_pack: u64,
    is_program_pack: bool,
    /// The pack is right, but finding that out was slow.
    stamp_is_stale: bool,
    logs: bool,
    forced: bool,
    /// The classes added, by where they are said to come from.
    claims: Mutex<FxHashMap<Claim, Vec<Key>>>,
    /// The store's position when the first class from outside the image was added.
    end_of_jdk: AtomicUsize,
    saving: Mutex<()>,
    early_save: Once,
}

/// The change time cannot be set back, so any write to the image shows.
fn image_stamp(jdk: &Jdk, image: ClassLibrary) -> u64 {
    let modules = image.image().map(|_| jdk.library_folder().join("modules"));
    let files = modules.as_deref().into_iter().chain(image.jars().iter().map(|jar| jar.path()));
    files.filter_map(|path| path.metadata().ok()).fold(0, |seed, file| {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()].map(|time| time as u64);
        hash(bytemuck::cast_slice(&[[file.dev(), file.ino(), file.size(), 0], times]), seed)
    })
}

/// Tells programs apart well enough that they seldom share a pack; nothing else depends on it.
fn program_name(options: &Options, jdk_pack: u64) -> u64 {
    let main = if let Action::Run { main, .. } = &options.launch.action { main.name() } else { OsStr::new("") };
    let paths = ["java.class.path", "jdk.module.path"].map(|name| options.property(name).unwrap_or_default());
    let is_relative = std::path::Path::new(paths[0]).is_relative();
    let folder = is_relative.then(std::env::current_dir).and_then(Result::ok).unwrap_or_default();
    hash_all([main, paths[0], paths[1], folder.as_os_str()], jdk_pack)
}

impl Cache {
    pub(crate) fn open(options: &Options, jdk: &Jdk, image: ClassLibrary) -> Cache {
        let logs = options.switches.log.iter().any(|topic| topic == "cache");
        let opened = Session::open(options, jdk, image, logs);
        Cache(opened.inspect_err(|reason| log(logs, || format!("not used: {reason}"))).ok())
    }

    /// Writes the program's pack, if this run has learnt enough. It may take some milliseconds, and needs no heap.
    pub fn save(&self) {
        self.0.iter().for_each(Session::save);
    }
}

fn log(enabled: bool, message: impl FnOnce() -> String) {
    if enabled {
        eprintln!("[cache] {}", message());
    }
}

impl Session {
    fn open(options: &Options, jdk: &Jdk, image: ClassLibrary, logs: bool) -> Result<Session, String> {
        if !options.switches.cache {
            return Err("--no-cache".into());
        }
        let folder = Folder::from_environment().ok_or("neither PHIN_CACHE nor HOME is set")?;
        folder.check().map_err(|unusable| unusable.to_string())?;
        let build = phin_cache::build_id().ok_or("this executable has no build id")?;
        let jdk_pack = hash_all([jdk.home().as_os_str()], build);
        let program_pack = program_name(options, jdk_pack);
        let mut store = Store::new(CACHE_ADDITIONS.start, CACHE_ADDITIONS.len(), CACHE_PACK.len())
            .map_err(|error| error.to_string())?;
        let found = [("the program's", program_pack), ("the JDK's", jdk_pack)].into_iter().find_map(|(whose, name)| {
            let opened = store.open_pack(&folder, name, build, CACHE_PACK.start);
            log(logs, || match &opened {
                Ok(_) => format!("using {whose} pack {name:016x}"),
                Err(rejection) => format!("{whose} pack is not used: {rejection}"),
            });
            opened.ok().map(|stamp| (stamp, name))
        });
        let stamp = Stamp { build, inputs: image_stamp(jdk, image) };
        let stamp_is_stale = found.is_some_and(|found| found.0 != stamp);
        if stamp_is_stale
            && !store.get(Kind::ImageDigests.key(b"")).is_some_and(|digests| image_matches(&image, digests))
        {
            log(logs, || "the pack is not used after all: the JDK has changed".into());
            store.disown_pack();
        }
        Ok(Session {
            store,
            trail: Mutex::default(),
            folder,
            image,
            stamp,
            jdk_pack,
            program_pack,
            is_program_pack: found.is_some_and(|found| found.1 == program_pack),
            stamp_is_stale,
            logs,
            forced: options.switches.fill_cache,
            claims: Mutex::default(),
            end_of_jdk: AtomicUsize::new(usize::MAX),
            saving: Mutex::default(),
            early_save: Once::new(),
        })
    }

    pub(super) fn log(&self, message: impl FnOnce() -> String) {
        log(self.logs, message);
    }
}

/// Whether the image still has the classes that `digests` lists, as after being copied into a container.
fn image_matches(image: &ClassLibrary, mut digests: &[u8]) -> bool {
    let mut next_matches = || {
        let name = std::ffi::CStr::from_bytes_until_nul(digests).ok()?.to_bytes();
        let (digest, rest) = digests[name.len() + 1..].split_first_chunk()?;
        let (module, class) = name.split_at(name.iter().position(|&byte| byte == b'/')?);
        digests = rest;
        let unchanged = hash(&image.class(module, &class[1..]).ok()??, 0) == u64::from_le_bytes(*digest);
        unchanged.then_some(rest.is_empty())
    };
    std::iter::from_fn(&mut next_matches).any(|finished| finished)
}
