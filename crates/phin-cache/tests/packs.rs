use std::fs;
use std::os::unix::fs::PermissionsExt;

use phin_cache::{Folder, Key, Lifetime, Rejection, Selection, Stamp, Store, Unusable, hash, inspect};

const STAMP: Stamp = Stamp { build: 7, inputs: 9 };

fn key(number: u64) -> Key {
    hash(b"key", number)
}

fn payload(number: u64) -> Vec<u8> {
    number.to_le_bytes().repeat(number as usize % 40)
}

fn empty() -> Store {
    Store::new(0, 1 << 20, 1 << 20).unwrap()
}

fn open(folder: &Folder, name: u64) -> Result<Store, Rejection> {
    let mut store = empty();
    store.open_pack(folder, name, STAMP.build, 0).map(|_| store)
}

fn save(store: &Store, folder: &Folder, name: u64) -> std::io::Result<usize> {
    let approved = |owner| owner != key(13);
    store.save(
        folder,
        name,
        STAMP,
        Selection {
            extra: &[],
            revised: &Default::default(),
            span: 0..usize::MAX,
            approved: &approved,
            keep_unused: true,
        },
    )
}

fn filled() -> Store {
    let store = empty();
    for number in 0..100 {
        let lifetime = if number % 3 == 0 { Lifetime::Passing } else { Lifetime::Lasting };
        assert!(store.add(key(number), key(number), lifetime, &[&payload(number)]).is_some());
    }
    store
}

fn scratch(limit: u64) -> (tempfile::TempDir, Folder) {
    let parent = tempfile::tempdir().unwrap();
    let folder = Folder::new(parent.path().join("a/cache"), limit);
    (parent, folder)
}

#[test]
fn only_approved_records_come_back() {
    let (_parent, folder) = scratch(1 << 30);
    save(&filled(), &folder, 1).unwrap();
    assert_eq!(fs::metadata(folder.path()).unwrap().permissions().mode() & 0o777, 0o700);
    let store = open(&folder, 1).unwrap();
    for number in 0..101 {
        assert_eq!(store.get(key(number)).map(<[u8]>::to_vec), (number != 13 && number < 100).then(|| payload(number)));
    }
    assert!(matches!(empty().open_pack(&folder, 1, STAMP.build + 1, 0), Err(Rejection::OtherBuild)));
}

#[test]
fn damage_gives_a_miss_and_never_another_payload() {
    let (_parent, folder) = scratch(1 << 30);
    save(&filled(), &folder, 1).unwrap();
    let path = folder.list().remove(0).path;
    let (sound, mut random, mut misses) = (fs::read(&path).unwrap(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut bytes = sound.clone();
        (0..random.usize(1..6)).for_each(|_| bytes[random.usize(..sound.len())] ^= random.u8(1..));
        fs::remove_file(&path).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        let Ok(store) = open(&folder, 1) else { continue };
        for number in (0..100).filter(|&number| number != 13) {
            match store.get(key(number)) {
                Some(found) => assert_eq!(found, payload(number)),
                None => misses += usize::from(inspect(&path, STAMP.build).is_err()),
            }
        }
    }
    assert!(misses > 100);
}

#[test]
fn unused_records_age_out() {
    let (_parent, folder) = scratch(1 << 30);
    save(&filled(), &folder, 1).unwrap();
    let survivors = (0..10).map(|_| {
        let store = open(&folder, 1).unwrap();
        store.get(key(5)).unwrap();
        save(&store, &folder, 1).unwrap();
        inspect(&folder.list()[0].path, STAMP.build).unwrap()
    });
    assert_eq!(survivors.collect::<Vec<_>>(), [99, 99, 99, 99, 99, 99, 99, 99, 1, 1]);
}

#[test]
fn the_limit_evicts_packs_and_spares_other_files() {
    let (_parent, folder) = scratch(60_000);
    save(&filled(), &folder, 0).unwrap();
    fs::write(folder.path().join("notes.txt"), [0; 100_000]).unwrap();
    (1..6).for_each(|name| _ = save(&filled(), &folder, name).unwrap());
    assert!(folder.list().iter().map(|listing| listing.size).sum::<u64>() <= 60_000);
    assert!(open(&folder, 5).is_ok());
    folder.clear().unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_folder_that_others_can_write_to_is_refused() {
    let (_parent, folder) = scratch(1 << 30);
    save(&filled(), &folder, 1).unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(matches!(folder.check(), Err(Unusable::NotPrivate(_))));
    assert!(save(&filled(), &folder, 2).is_err());
}

#[test]
fn passing_records_can_be_read_after_they_have_left_memory() {
    let (_parent, folder) = scratch(1 << 30);
    let large = |number: u64| number.to_le_bytes().repeat(10_000);
    let [first, mut second] = [(); 2].map(|()| Store::new(0, 8 << 20, 8 << 20).unwrap());
    (20..60).for_each(|number| _ = first.add(key(number), 0, Lifetime::Passing, &[&large(number)]).unwrap());
    save(&first, &folder, 1).unwrap();
    second.open_pack(&folder, 1, STAMP.build, 0).unwrap();
    let records: Vec<_> = (20..60).map(|number| second.get(key(number)).unwrap()).collect();
    assert!(records.into_iter().eq((20..60).map(large)));
}

#[test]
fn an_empty_record_may_end_a_pack() {
    let (_parent, folder) = scratch(1 << 30);
    let store = empty();
    store.add(key(1), 0, Lifetime::Passing, &[]).unwrap();
    save(&store, &folder, 1).unwrap();
    let store = open(&folder, 1).unwrap();
    assert!(store.marks(store.get(key(1)).unwrap()).is_empty());
}
