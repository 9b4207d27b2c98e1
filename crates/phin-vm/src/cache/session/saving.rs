//! Deciding whether a run has learnt enough for a new pack, and what may go into it.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use phin_cache::{Key, Selection};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Owner, Session, digests};
use crate::cache::classes::stored_class;
use crate::cache::provenance::Claim;
use crate::cache::{IMAGE_OWNER, Kind};
use crate::vm;

/// A pack is rewritten once a run has added this many bytes, and this fraction of what it read. Less is quicker to
/// make again than to write.
const LEAST_ADDED: usize = 16 << 10;
const LEAST_FRACTION: usize = 50;
/// A server may never exit in good order, so a run that adds this much also writes its pack after a while.
const MUCH_ADDED: usize = 4 << 20;
const EARLY_SAVE: Duration = Duration::from_secs(20);

impl Session {
    pub(in crate::cache) fn add_claim(&self, key: Key, claim: Claim) {
        if !matches!(claim, Claim::Image(_)) {
            self.end_of_jdk.fetch_min(self.store.position() - 1, Relaxed);
        }
        self.claims.lock().entry(claim).or_default().push(key);
        if self.store.traffic().1 > MUCH_ADDED {
            let save_later = || {
                thread::sleep(EARLY_SAVE);
                vm().cache.save();
            };
            self.early_save.call_once(|| _ = thread::Builder::new().name("phin cache".into()).spawn(save_later));
        }
    }

    /// The added classes whose bytes lie in a local file. Those of the image also go into `digests`.
    fn local_classes(&self, digests: &mut Vec<Vec<u8>>) -> FxHashSet<Key> {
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
                    digests.push(digests::item(module, &file));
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

    /// The tables of the classes of which this run has read parts that their excerpts lack.
    fn revised_tables(&self) -> FxHashMap<Key, Vec<u8>> {
        let mut revised = FxHashMap::default();
        self.store.for_each_marked(|class| {
            let tables = stored_class(&self.store, class).map(|file| file.with_marked_parts().tables());
            revised.extend(tables.map(|tables| (Kind::Tables.key_within(class, 0), tables)));
        });
        revised
    }

    pub(super) fn save(&self) {
        let _alone = self.saving.lock();
        let (used, added) = self.store.traffic();
        self.log(|| format!("read {} KB, and made {} KB more", used >> 10, added >> 10));
        let provisional = Kind::Provisional.key(b"");
        let is_untidy = match self.owner {
            Some(Owner::Program) => self.store.get(provisional).is_some_and(|mark| !mark.is_empty()),
            Some(Owner::Similar) => used < self.store.pack_size() / 2,
            _ => false,
        };
        let must_write = self.forced || self.stamp_is_stale || self.store.is_damaged() || is_untidy;
        let is_worth_writing = |added| must_write || added >= LEAST_ADDED.max(used / LEAST_FRACTION);
        if !is_worth_writing(added) {
            return;
        }
        let (mut digests, revised) = (Vec::new(), LazyLock::new(|| self.revised_tables()));
        let local = thread::scope(|scope| {
            if added > MUCH_ADDED {
                _ = thread::Builder::new().spawn_scoped(scope, || LazyLock::force(&revised));
            }
            self.local_classes(&mut digests)
        });
        let approved = |owner| local.contains(&owner) || self.store.is_stored(owner);
        if !is_worth_writing(self.store.approved_bytes(&approved)) {
            return;
        }
        vm().jit.remember_profiles();
        let known = self.store.has_pack().then(|| self.store.get(Kind::ImageDigests.key(b"")));
        // Without its digests, what came from the old pack could not be checked against a changed JDK.
        let digests_are_whole = known.is_none_or(|known| known.is_some());
        let mut digests: Vec<&[u8]> = digests.iter().map(Vec::as_slice).collect();
        digests.extend(digests::items(known.flatten().unwrap_or_default()));
        digests.sort_unstable();
        digests.dedup();
        let digests = digests.concat();
        let built_archive = !self.store.is_stored(Kind::BootArchive.key(b"")) && vm().cache.boot_archive().is_some();
        let extra = [(provisional, &[1][..built_archive.into()]), (Kind::ImageDigests.key(b""), &*digests)];
        let write = |name: u64, end: usize| {
            let extra = if digests_are_whole { &extra[..] } else { &extra[..1] };
            let selection = Selection {
                extra,
                revised: &revised,
                span: 0..end,
                approved: &approved,
                keep_unused: name == self.names.program && self.owner != Some(Owner::Similar),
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
            write(self.names.jdk, self.end_of_jdk.load(Relaxed));
        }
        write(self.names.program, usize::MAX);
    }
}
