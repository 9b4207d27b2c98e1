//! Choosing a run's pack, and writing the next one.
//!
//! Each program has a pack of its own that holds all it needs, the JDK's classes too, in the order of use. Until it has
//! one, it starts from the JDK's pack, which holds what every program needs.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use phin_abi::space::{CACHE_ADDITIONS, CACHE_PACK};
use phin_cache::{Folder, Key, Selection, Stamp, Store, hash};
use phin_classpath::{ClassLibrary, Jdk};
use phin_options::{Action, Options};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::stored_class;
use super::provenance::{Claim, Trail};
use super::{Cache, IMAGE_OWNER, Kind, hash_all};
use crate::vm;

/// A pack is rewritten once a run has added this many bytes, and this fraction of what it read. Less is quicker to
/// make again than to write.
const LEAST_ADDED: usize = 16 << 10;
const LEAST_FRACTION: usize = 50;
/// A server may never exit in good order, so a run that adds this much also writes its pack after a while.
const MUCH_ADDED: usize = 4 << 20;
const EARLY_SAVE: Duration = Duration::from_secs(20);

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

    pub(super) fn add_claim(&self, key: Key, claim: Claim) {
        if !matches!(claim, Claim::Image(_)) {
            self.end_of_jdk.fetch_min(self.store.position() - 1, Relaxed);
        }
        self.claims.lock().entry(claim).or_default().push(key);
        if self.store.traffic().1 > MUCH_ADDED {
            let save_later = || {
                std::thread::sleep(EARLY_SAVE);
                vm().cache.save();
            };
            self.early_save.call_once(|| _ = std::thread::Builder::new().name("phin cache".into()).spawn(save_later));
        }
    }

    /// The added classes whose bytes lie in a local file. Those of the image also go into `digests`.
    fn local_classes(&self, digests: &mut Vec<u8>) -> FxHashSet<Key> {
        let (mut local, mut refused) = (FxHashSet::from_iter([IMAGE_OWNER]), Vec::new());
        let mut claims = Vec::from_iter(self.claims.lock().clone());
        // The dearest to check goes last.
        claims.sort_by_key(|claim| claim.0 == Claim::OpenedArchive);
        for (claim, mut classes) in claims {
            classes.retain(|key| !local.contains(key));
            let candidates = if classes.is_empty() { Vec::new() } else { self.trail.lock().expand(claim.clone()) };
            let places: Vec<_> = candidates.iter().filter_map(|candidate| candidate.open(&self.image)).collect();
            for (key, file) in classes.into_iter().filter_map(|key| Some((key, stored_class(&self.store, key)?))) {
                if !places.iter().any(|place| place.holds(&file)) {
                    refused.push((key, file, claim.clone()));
                    continue;
                }
                local.insert(key);
                if let Claim::Image(module) = &claim {
                    digests
                        .extend([module, &b"/"[..], file.name(), b"\0", &hash(file.bytes(), 0).to_le_bytes()].concat());
                }
            }
        }
        let mut reported = FxHashSet::default();
        refused.retain(|refused| !local.contains(&refused.0));
        self.trail.lock().refuted.extend(refused.iter().map(|refused| refused.2.clone()));
        for (_, file, _) in refused.iter().filter(|refused| reported.insert(refused.0)) {
            let name = String::from_utf8_lossy(file.name());
            self.log(|| format!("not saved: {}: its code source does not hold these bytes", name.escape_debug()));
        }
        local
    }

    fn save(&self) {
        let _alone = self.saving.lock();
        let (used, added) = self.store.traffic();
        self.log(|| format!("read {} KB, and made {} KB more", used >> 10, added >> 10));
        let provisional = Kind::Provisional.key(b"");
        let is_untidy = self.is_program_pack && self.store.get(provisional).is_some_and(|mark| !mark.is_empty());
        let must_write = self.forced || self.stamp_is_stale || self.store.is_damaged() || is_untidy;
        let is_worth_writing = |added| must_write || added >= LEAST_ADDED.max(used / LEAST_FRACTION);
        if !is_worth_writing(added) {
            return;
        }
        let mut digests = Vec::new();
        let local = self.local_classes(&mut digests);
        let approved = |owner| local.contains(&owner) || self.store.is_stored(owner);
        if !is_worth_writing(self.store.approved_bytes(&approved)) {
            return;
        }
        vm().jit.remember_profiles();
        let known = self.store.has_pack().then(|| self.store.get(Kind::ImageDigests.key(b"")));
        // Without its digests, what came from the old pack could not be checked against a changed JDK.
        let digests_are_whole =
            known.is_none_or(|known| known.inspect(|known| digests.extend_from_slice(known)).is_some());
        let built_archive = !self.store.is_stored(Kind::BootArchive.key(b"")) && vm().cache.boot_archive().is_some();
        let extra = [(provisional, &[1][..built_archive.into()]), (Kind::ImageDigests.key(b""), &*digests)];
        let mut revised = FxHashMap::default();
        self.store.for_each_marked(|class| {
            let tables = stored_class(&self.store, class).map(|file| file.with_marked_parts().tables());
            revised.extend(tables.map(|tables| (Kind::Tables.key_within(class, 0), tables)));
        });
        let write = |name: u64, end: usize| {
            let extra = if digests_are_whole { &extra[..] } else { &extra[..1] };
            let selection = Selection {
                extra,
                revised: &revised,
                span: 0..end,
                approved: &approved,
                keep_unused: name == self.program_pack,
            };
            let saved = self.store.save(&self.folder, name, self.stamp, selection);
            self.log(|| {
                saved.map_or_else(
                    |error| format!("cannot write a pack: {error}"),
                    |size| format!("wrote {name:016x}, {} KB", size >> 10),
                )
            });
        };
        if !self.store.has_pack() {
            write(self.jdk_pack, self.end_of_jdk.load(Relaxed));
        }
        write(self.program_pack, usize::MAX);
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
