//! Any file is opened as a pack or refused. The records that it gives are saved and read back unchanged.
#![no_main]

use std::sync::{LazyLock, Mutex};
use std::{fs, hint};

use phin_cache::{Folder, Key, Lifetime, Selection, Stamp, Store, hash};

const STAMP: Stamp = Stamp { build: 7, inputs: 9 };
const HEADER_SIZE: usize = 64;
const LARGEST: usize = 1 << 24;
/// A store never unmaps a pack, so each goes here and is removed from outside.
const ADDRESS: usize = 0x1000_0000_0000;

static FOLDER: LazyLock<Folder> = LazyLock::new(|| Folder::new("packs".into(), 1 << 30));
static STORE: LazyLock<Mutex<Store>> = LazyLock::new(|| Mutex::new(Store::new(0, 4096, LARGEST).unwrap()));

fn save(store: &Store, name: u64) {
    let (revised, span) = (&Default::default(), 0..usize::MAX);
    let selection = Selection { extra: &[], revised, span, approved: &|_| true, keep_unused: true };
    store.save(&FOLDER, name, STAMP, selection).unwrap();
}

/// Leaves pack 0 in the folder, as a seed.
fn save_sample() {
    let store = Store::new(0, 4096, LARGEST).unwrap();
    for (length, lifetime) in
        [(0, Lifetime::Lasting), (5, Lifetime::Lasting), (16, Lifetime::Passing), (40, Lifetime::Passing)]
    {
        store.add(hash(&[length], 0), 0, lifetime, &[&vec![length; length.into()]]);
    }
    save(&store, 0);
}

/// Makes the header's size and checksum right, which mutation alone would never do.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut pack = bytes.to_vec();
    if let Some(header) = pack.get_mut(..HEADER_SIZE).filter(|_| bytes.len().is_multiple_of(2)) {
        header[24..32].copy_from_slice(&bytes.len().to_le_bytes());
        header[HEADER_SIZE - 8..].fill(0);
        let checksum = hash(header, 0);
        header[HEADER_SIZE - 8..].copy_from_slice(&checksum.to_le_bytes());
    }
    pack
}

fn with_pack<T>(name: u64, read: impl FnOnce(&Store) -> T) -> Option<T> {
    let mut store = STORE.lock().unwrap();
    let result = store.open_pack(&FOLDER, name, STAMP.build, ADDRESS).ok().map(|_| read(&store));
    store.disown_pack();
    // SAFETY: the store has forgotten the pack, and no caller returns a borrowed record.
    unsafe { libc::munmap(ADDRESS as *mut _, LARGEST) };
    result
}

libfuzzer_sys::fuzz_target!(init: save_sample(), |bytes: &[u8]| {
    fs::write(FOLDER.path().join("0000000000000001.phin-pack"), sealed(bytes)).unwrap();
    let records = with_pack(1, |store| {
        // Every third place is left unread, so that saving meets unchecked records too.
        let places = bytes.as_chunks::<16>().0.iter().enumerate().filter(|(index, _)| index % 3 != 0);
        let keys = places.map(|(_, slot)| Key::from_le_bytes(slot.as_chunks().0[0]));
        let records: Vec<_> = keys.filter_map(|key| Some((key, store.get(key)?.to_vec()))).collect();
        store.for_each_marked(|key| _ = hint::black_box(key));
        save(store, 2);
        records
    });
    if let Some(records) = records {
        let is_same = |store: &Store| records.iter().all(|(key, payload)| store.get(*key) == Some(payload));
        assert_eq!(with_pack(2, is_same), Some(true));
    }
});
