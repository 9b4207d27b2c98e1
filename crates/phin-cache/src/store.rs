//! One run's view of the cache: the records of a pack, and those that the run has added.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pack::{self, ALIGNMENT, Entry, Pack};
use crate::{Folder, Rejection, Stamp, memory};

/// A record is dropped once this many packs have been written without it being used.
const OLDEST: u32 = 8;
/// The passing records leave memory each time that this many bytes of them have been read.
const PASSING_WINDOW: usize = 512 << 10;

/// The caller makes keys by hashing, so their bits are evenly spread.
pub type Key = u64;

/// How long a run goes on reading a record. It decides only what stays in memory: any record can be read at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    Lasting,
    Passing,
}

/// Records are aligned to 16 bytes, executable, and stay where they are for the life of the process.
pub struct Store {
    pack: Option<Pack>,
    /// A bit for each slot of the pack, set once its record has passed its checksum.
    checked: Box<[AtomicU64]>,
    /// A byte for every 16 of the largest pack, and then of the room for additions.
    marks: &'static [AtomicU8],
    room_start: usize,
    resident_passing: AtomicUsize,
    damaged: AtomicBool,
    largest_pack: usize,
    run: Mutex<Run>,
}

#[derive(Default)]
struct Run {
    /// Every record used or added, in order. One of the pack's is its slot; an added one counts on from the last slot.
    history: Vec<u32>,
    added: Vec<Added>,
    added_by_key: FxHashMap<Key, u32>,
    room: &'static mut [u8],
    used_bytes: usize,
    /// Since the last pack was written.
    added_bytes: usize,
    /// How many records had been added by then.
    saved: usize,
}

struct Added {
    entry: Entry<'static>,
    owner: Key,
}

impl Run {
    fn added(&self, key: Key) -> Option<&'static [u8]> {
        self.added_by_key.get(&key).map(|&index| self.added[index as usize].entry.payload)
    }
}

impl Store {
    /// An empty store that takes `room` bytes of new records at `address`, or anywhere if that is 0.
    pub fn new(address: usize, room: usize, largest_pack: usize) -> io::Result<Store> {
        let marks = memory::map_flags(largest_pack.div_ceil(ALIGNMENT) + room.div_ceil(ALIGNMENT))?;
        let room = memory::map_zeros(room, address)?;
        Ok(Store {
            pack: None,
            checked: Box::default(),
            marks,
            room_start: room.as_ptr() as usize,
            resident_passing: AtomicUsize::new(0),
            damaged: AtomicBool::new(false),
            largest_pack,
            run: Mutex::new(Run { room, ..Run::default() }),
        })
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

    pub fn pack_size(&self) -> usize {
        self.pack.as_ref().map_or(0, |pack| pack.bytes.len())
    }

    /// The pack's record comes before an added one of the same key, which replaces it only in the next pack.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&'static [u8]> {
        self.get_stored(key).or_else(|| self.run.lock().added(key))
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
        self.note_read(pack.lifetime(index), payload.len());
        let mut run = self.run.lock();
        word.store(word.load(Relaxed) | bit, Relaxed);
        run.history.push(index as u32);
        run.used_bytes += payload.len();
        Some(payload)
    }

    #[inline]
    fn note_read(&self, lifetime: Lifetime, length: usize) {
        if lifetime == Lifetime::Passing && self.resident_passing.fetch_add(length, Relaxed) > PASSING_WINDOW {
            self.resident_passing.store(0, Relaxed);
            self.pack.iter().for_each(Pack::release_passing);
        }
    }

    fn slot_count(&self) -> usize {
        self.pack.as_ref().map_or(0, |pack| pack.slots.len())
    }

    /// Adds a record made of `parts`, unless the run has added that key already. It will be saved only if `owner` is
    /// approved. `None` if there is no more room.
    pub fn add(&self, key: Key, owner: Key, lifetime: Lifetime, parts: &[&[u8]]) -> Option<&'static [u8]> {
        let mut run = self.run.lock();
        if let Some(earlier) = run.added(key) {
            return Some(earlier);
        }
        let length = parts.iter().map(|part| part.len()).sum();
        let record = run.room.split_off_mut(..usize::next_multiple_of(length, ALIGNMENT))?;
        let mut rest = &mut *record;
        for part in parts {
            rest.split_off_mut(..part.len())?.copy_from_slice(part);
        }
        let (payload, index) = (&record[..length], run.added.len());
        run.added.push(Added { entry: Entry { key, age: 0, lifetime, payload }, owner });
        run.added_by_key.insert(key, index as u32);
        run.history.push((self.slot_count() + index) as u32);
        run.added_bytes += length;
        Some(payload)
    }

    /// Scratch space beside one of this store's records: a byte for every 16 of it, zero until the caller sets it.
    #[inline]
    pub fn marks(&self, record: &[u8]) -> &'static [AtomicU8] {
        let address = record.as_ptr() as usize;
        let offset = match self.pack.as_ref().map(|pack| pack.bytes.as_ptr_range()) {
            // An empty record may lie at the very end of the pack.
            _ if record.is_empty() => 0,
            Some(pack) if pack.contains(&record.as_ptr()) => address - pack.start as usize,
            _ => self.largest_pack.next_multiple_of(ALIGNMENT) + address - self.room_start,
        };
        &self.marks[offset / ALIGNMENT..][..record.len().div_ceil(ALIGNMENT)]
    }

    /// Offers each passing record of this run that has a mark.
    pub fn for_each_marked(&self, mut visit: impl FnMut(Key)) {
        for Entry { key, lifetime, payload, .. } in self.met(0..usize::MAX, &|_| true) {
            if lifetime == Lifetime::Passing && self.marks(payload).iter().any(|marks| marks.load(Relaxed) != 0) {
                visit(key);
                self.note_read(lifetime, payload.len());
            }
        }
    }

    /// The records that the run met during `span`, but for those that it replaced and those of other owners.
    fn met(&self, span: Range<usize>, approved: &dyn Fn(Key) -> bool) -> Vec<Entry<'static>> {
        let run = self.run.lock();
        let entry = |&index: &u32| match (index as usize).checked_sub(self.slot_count()) {
            Some(index) => Some(&run.added[index]).filter(|added| approved(added.owner)).map(|added| added.entry),
            None => {
                let (pack, index) = (self.pack.as_ref()?, index as usize);
                let (key, lifetime) = (pack.slots[index].key, pack.lifetime(index));
                let payload = pack.payload(index).filter(|_| !run.added_by_key.contains_key(&key))?;
                self.note_read(lifetime, payload.len());
                Some(Entry { key, age: 0, lifetime, payload })
            }
        };
        run.history[span.start..span.end.min(run.history.len())].iter().filter_map(entry).collect()
    }

    /// The bytes that have been read from the pack, and those added since a pack was last written.
    pub fn traffic(&self) -> (usize, usize) {
        let run = self.run.lock();
        (run.used_bytes, run.added_bytes)
    }

    /// Of the bytes added since a pack was last written, those whose owners are `approved`.
    pub fn approved_bytes(&self, approved: &dyn Fn(Key) -> bool) -> usize {
        let run = self.run.lock();
        run.added[run.saved..].iter().filter(|added| approved(added.owner)).map(|added| added.entry.payload.len()).sum()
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
        let Selection { extra, revised, span, approved, keep_unused } = selection;
        {
            let mut run = self.run.lock();
            (run.added_bytes, run.saved) = (0, run.added.len());
        }
        let extra = extra.iter().map(|&(key, payload)| Entry { key, age: 0, lifetime: Lifetime::Passing, payload });
        let met = self
            .met(span, approved)
            .into_iter()
            .map(|entry| Entry { payload: revised.get(&entry.key).map_or(entry.payload, Vec::as_slice), ..entry });
        let (mut keys, mut size) = (FxHashSet::default(), 0);
        let mut entries: Vec<_> = extra.chain(met).filter(|entry| keys.insert(entry.key)).collect();
        if let Some(pack) = self.pack.as_ref().filter(|_| keep_unused) {
            let mut unused: Vec<_> = pack.occupied().filter(|&index| pack.slots[index].age < OLDEST).collect();
            unused.retain(|&index| keys.insert(pack.slots[index].key));
            unused.sort_by_key(|&index| pack.slots[index].offset);
            entries.extend(unused.into_iter().filter_map(|index| {
                let (slot, lifetime, payload) = (pack.slots[index], pack.lifetime(index), pack.checked_payload(index)?);
                self.note_read(lifetime, payload.len());
                Some(Entry { key: slot.key, age: slot.age + 1, lifetime, payload })
            }));
        }
        // The index takes at most two slots for each record.
        entries.retain(|entry| {
            size += entry.stored_size() + 2 * ALIGNMENT;
            size + 1024 < self.largest_pack
        });
        entries.sort_by_key(|entry| entry.lifetime);
        let size = pack::size_of_pack(&entries);
        let written = |entry: &Entry<'_>| self.note_read(entry.lifetime, entry.payload.len());
        folder.write(name, size as u64, |out| pack::write(out, stamp, &entries, written))?;
        self.damaged.store(false, Relaxed);
        Ok(size)
    }
}

/// What goes into a pack.
pub struct Selection<'a> {
    /// Records that are made for the pack alone.
    pub extra: &'a [(Key, &'a [u8])],
    /// What to write in place of some records that the run has met.
    pub revised: &'a FxHashMap<Key, Vec<u8>>,
    /// The [positions](Store::position) of the records to take.
    pub span: Range<usize>,
    /// Whether the added records of an owner may reach the disk.
    pub approved: &'a dyn Fn(Key) -> bool,
    /// Whether the old pack's other records follow, unless they are too old.
    pub keep_unused: bool,
}
