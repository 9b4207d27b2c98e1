//! One run's view of the cache: the records of a pack, and those that the run has added.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pack::{self, ALIGNMENT, Entry, Pack};
use crate::{Folder, Rejection, Stamp, memory};

/// A record is dropped once this many packs have been written without it being used.
const OLDEST: u32 = 8;

/// The caller makes keys by hashing, so their bits are evenly spread.
pub type Key = u64;

/// Records are aligned to 16 bytes, executable, and stay where they are for the life of the process.
pub struct Store {
    pack: Option<Pack>,
    /// A bit for each slot of the pack, set once its record has passed its checksum.
    checked: Box<[AtomicU64]>,
    damaged: AtomicBool,
    largest_pack: usize,
    run: Mutex<Run>,
}

#[derive(Default)]
struct Run {
    /// Every record used or added, in order. An added one comes with its owner.
    history: Vec<(Key, &'static [u8], Option<Key>)>,
    added: FxHashMap<Key, &'static [u8]>,
    room: &'static mut [u8],
    used_bytes: usize,
    /// Since the last pack was written.
    added_bytes: usize,
}

impl Store {
    /// An empty store that takes `room` bytes of new records at `address`, or anywhere if that is 0.
    pub fn new(address: usize, room: usize, largest_pack: usize) -> io::Result<Store> {
        let run = Mutex::new(Run { room: memory::map_zeros(room, address)?, ..Run::default() });
        Ok(Store { pack: None, checked: Box::default(), damaged: AtomicBool::new(false), largest_pack, run })
    }

    /// Maps the pack `name` at `address`, or anywhere if that is 0, and gives its stamp.
    pub fn open_pack(&mut self, folder: &Folder, name: u64, build: u64, address: usize) -> Result<Stamp, Rejection> {
        let (file, size) = folder.open(name).map_err(Rejection::Unusable)?;
        if size > self.largest_pack as u64 {
            return Err(Rejection::Damaged);
        }
        let pack = self.pack.insert(Pack::map(&file, size, build, address)?);
        self.checked = (0..pack.slots.len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Ok(pack.stamp)
    }

    /// Forgets the pack and all that was read from it.
    pub fn disown_pack(&mut self) {
        let run = self.run.get_mut();
        (self.pack, run.history, run.used_bytes) = (None, Vec::new(), 0);
    }

    pub fn has_pack(&self) -> bool {
        self.pack.is_some()
    }

    /// The pack's record comes before an added one of the same key, which replaces it only in the next pack.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&'static [u8]> {
        self.get_stored(key).or_else(|| self.run.lock().added.get(&key).copied())
    }

    #[inline]
    fn get_stored(&self, key: Key) -> Option<&'static [u8]> {
        let pack = self.pack.as_ref()?;
        let index = pack.find(key)?;
        let (word, bit) = (&self.checked[index / 64], 1 << (index % 64));
        if word.load(Relaxed) & bit != 0 {
            return pack.payload(index);
        }
        let Some(payload) = pack.checked_payload(index) else {
            self.damaged.store(true, Relaxed);
            return None;
        };
        let mut run = self.run.lock();
        word.store(word.load(Relaxed) | bit, Relaxed);
        run.history.push((key, payload, None));
        run.used_bytes += payload.len();
        Some(payload)
    }

    /// Adds a record made of `parts`, unless the run has added that key already. It will be saved only if `owner` is
    /// approved. `None` if there is no more room.
    pub fn add(&self, key: Key, owner: Key, parts: &[&[u8]]) -> Option<&'static [u8]> {
        let mut run = self.run.lock();
        if let Some(&earlier) = run.added.get(&key) {
            return Some(earlier);
        }
        let length = parts.iter().map(|part| part.len()).sum();
        let record = run.room.split_off_mut(..usize::next_multiple_of(length, ALIGNMENT))?;
        let mut rest = &mut *record;
        for part in parts {
            rest.split_off_mut(..part.len())?.copy_from_slice(part);
        }
        let payload = &record[..length];
        run.added.insert(key, payload);
        run.history.push((key, payload, Some(owner)));
        run.added_bytes += length;
        Some(payload)
    }

    /// The bytes that have been read from the pack, and those added since a pack was last written.
    pub fn traffic(&self) -> (usize, usize) {
        let run = self.run.lock();
        (run.used_bytes, run.added_bytes)
    }

    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }

    /// Whether the pack has a record for `key`, sound or not.
    pub fn is_stored(&self, key: Key) -> bool {
        self.pack.as_ref().is_some_and(|pack| pack.find(key).is_some())
    }

    /// How many records have been used or added so far.
    pub fn position(&self) -> usize {
        self.run.lock().history.len()
    }

    /// Writes a pack of the `extra` records, then those that the run met during `span` and whose owners are `approved`.
    /// With `keep_unused`, the old pack's other records follow. Gives its size.
    pub fn save(&self, folder: &Folder, name: u64, stamp: Stamp, selection: Selection<'_>) -> io::Result<usize> {
        let Selection { extra, span, approved, keep_unused } = selection;
        let (history, added) = {
            let mut run = self.run.lock();
            run.added_bytes = 0;
            (run.history[span.start..span.end.min(run.history.len())].to_vec(), run.added.clone())
        };
        let met = history.into_iter().filter(|&(key, _, owner)| owner.map_or(!added.contains_key(&key), approved));
        let fresh = extra.iter().copied().chain(met.map(|(key, payload, _)| (key, payload)));
        let unused = self.pack.iter().filter(|_| keep_unused).flat_map(|pack| {
            let young = pack.occupied().filter(|&index| pack.slots[index].age < OLDEST);
            young.map(move |index| (pack, index))
        });

        let (mut entries, mut keys, mut size) = (Vec::new(), FxHashSet::default(), 0);
        entries.extend(fresh.filter(|&(key, _)| keys.insert(key)).map(|(key, payload)| Entry { key, age: 0, payload }));
        let unused = unused.filter(|&(pack, index)| keys.insert(pack.slots[index].key));
        let mut unused: Vec<_> = unused
            .filter_map(|(pack, index)| {
                Some(Entry {
                    key: pack.slots[index].key,
                    age: pack.slots[index].age + 1,
                    payload: pack.checked_payload(index)?,
                })
            })
            .collect();
        unused.sort_by_key(|entry| entry.payload.as_ptr());
        entries.extend(unused);
        // The index takes at most three slots for each record.
        entries.retain(|entry| {
            size += entry.stored_size() + 3 * ALIGNMENT;
            size + 1024 < self.largest_pack
        });
        let size = pack::size_of_pack(&entries);
        folder.write(name, size as u64, |out| pack::write(out, stamp, &entries))?;
        self.damaged.store(false, Relaxed);
        Ok(size)
    }
}

/// What goes into a pack.
pub struct Selection<'a> {
    /// Records that are made for the pack alone.
    pub extra: &'a [(Key, &'a [u8])],
    /// The [positions](Store::position) of the records to take.
    pub span: Range<usize>,
    /// Whether the added records of an owner may reach the disk.
    pub approved: &'a dyn Fn(Key) -> bool,
    /// Whether the old pack's other records follow, unless they are too old.
    pub keep_unused: bool,
}
