//! Choosing a run's pack.
//!
//! Each program has a pack of its own that holds all it needs, the JDK's classes too, in the order of use. Until it has
//! one, it uses a similar program's, or else the JDK's, which holds what every program needs.

mod digests;
mod names;
mod saving;

use std::os::unix::fs::MetadataExt;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use phin_abi::space::{CACHE_ADDITIONS, CACHE_PACK};
use phin_cache::{Folder, Key, Stamp, Store, hash};
use phin_classpath::{ClassLibrary, Jdk};
use phin_options::Options;
use rustc_hash::FxHashMap;

use self::names::{Names, Owner};
use super::provenance::{Claim, Trail};
use super::{Cache, Kind};

pub(super) struct Session {
    pub store: Store,
    pub trail: Mutex<Trail>,
    folder: Folder,
    image: ClassLibrary,
    stamp: Stamp,
    names: Names,
    /// Of the pack in use.
    owner: Option<Owner>,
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
        let names = Names::of(options, jdk.home(), build);
        let mut store = Store::new(CACHE_ADDITIONS.start, CACHE_ADDITIONS.len(), CACHE_PACK.len())
            .map_err(|error| error.to_string())?;
        let found = names.candidates(&folder).find_map(|(owner, name)| {
            let (opened, whose) = (store.open_pack(&folder, name, build, CACHE_PACK.start), owner.describe());
            log(logs, || match &opened {
                Ok(_) => format!("using {whose} pack {name:016x}"),
                Err(rejection) => format!("{whose} pack is not used: {rejection}"),
            });
            opened.ok().map(|stamp| (stamp, owner))
        });
        let stamp = Stamp { build, inputs: image_stamp(jdk, image) };
        let stamp_is_stale = found.is_some_and(|found| found.0 != stamp);
        if stamp_is_stale
            && !store.get(Kind::ImageDigests.key(b"")).is_some_and(|list| digests::all_match(&image, list))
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
            names,
            owner: found.map(|found| found.1),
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
