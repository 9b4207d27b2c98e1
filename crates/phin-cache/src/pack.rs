//! The format of a pack: a header, an open-addressed index, and the records, each aligned to 16 bytes.
//!
//! The header has a checksum. Each record has its own, seeded with its key, so the index needs none and a run reads
//! only what it uses. The records that stay in use come first, and the passing ones last.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use bytemuck::{Pod, Zeroable};

use crate::{Key, Lifetime, Unusable, hash, memory};

const MAGIC: [u8; 8] = *b"phinpack";
pub(crate) const ALIGNMENT: usize = 16;

/// What a pack was made by and from. The store compares only `build`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Stamp {
    pub build: u64,
    pub inputs: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    stamp: Stamp,
    size: u64,
    padding: u64,
    /// Where the passing records start.
    passing: u64,
    slots: u32,
    records: u32,
    checksum: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub key: Key,
    /// Of the record's `Prefix`; 0 in a free slot.
    pub offset: u32,
    /// How many packs in a row have been written without the record being used.
    pub age: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Prefix {
    checksum: u64,
    length: u64,
}

/// Why a pack is not used.
#[derive(Debug)]
pub enum Rejection {
    Unusable(Unusable),
    Damaged,
    OtherBuild,
    Unmappable(io::Error),
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rejection::Unusable(unusable) => unusable.fmt(f),
            Rejection::Damaged => f.write_str("it is damaged"),
            Rejection::OtherBuild => f.write_str("another build of phin made it"),
            Rejection::Unmappable(error) => write!(f, "it cannot be mapped as code: {error}"),
        }
    }
}

impl Header {
    fn expected_checksum(self) -> u64 {
        hash(bytemuck::bytes_of(&Header { checksum: 0, ..self }), 0)
    }

    fn read(file: &File, size: u64, build: u64) -> Result<Header, Rejection> {
        let mut header = Header::zeroed();
        file.read_exact_at(bytemuck::bytes_of_mut(&mut header), 0).map_err(|_| Rejection::Damaged)?;
        match header {
            _ if header.magic != MAGIC || header.checksum != header.expected_checksum() || header.size != size => {
                Err(Rejection::Damaged)
            }
            _ if header.stamp.build != build => Err(Rejection::OtherBuild),
            _ => Ok(header),
        }
    }
}

/// The number of records in the pack at `path`, after checking every one.
pub fn inspect(path: &Path, build: u64) -> Result<usize, Rejection> {
    let unusable = |error| Rejection::Unusable(Unusable::Io(path.to_owned(), error));
    let file = File::open(path).map_err(unusable)?;
    let size = file.metadata().map_err(unusable)?.len();
    let (header, pack) = (Header::read(&file, size, build)?, Pack::map(&file, size, build, 0)?);
    let sound = pack.occupied().filter(|&index| pack.checked_payload(index).is_some()).count();
    if sound == header.records as usize { Ok(sound) } else { Err(Rejection::Damaged) }
}

pub(crate) struct Pack {
    pub stamp: Stamp,
    pub bytes: &'static [u8],
    passing: usize,
    pub slots: &'static [Slot],
}

impl Pack {
    pub fn map(file: &File, size: u64, build: u64, address: usize) -> Result<Pack, Rejection> {
        let header = Header::read(file, size, build)?;
        let bytes = memory::map_file(file, size as usize, address).map_err(Rejection::Unmappable)?;
        let index =
            bytes[size_of::<Header>()..].get(..header.slots as usize * size_of::<Slot>()).ok_or(Rejection::Damaged)?;
        Ok(Pack { stamp: header.stamp, bytes, passing: header.passing as usize, slots: bytemuck::cast_slice(index) })
    }

    #[inline]
    pub fn lifetime(&self, index: usize) -> Lifetime {
        if self.slots[index].offset as usize >= self.passing { Lifetime::Passing } else { Lifetime::Lasting }
    }

    /// Takes the passing records out of the process's resident set. They come back if they are read again.
    pub fn release_passing(&self) {
        memory::release(self.bytes.get(self.passing..).unwrap_or_default());
    }

    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&index| self.slots[index].offset != 0)
    }

    /// The slot of `key`.
    #[inline]
    pub fn find(&self, key: Key) -> Option<usize> {
        probes(key, self.slots.len())
            .take_while(|&index| self.slots[index].offset != 0)
            .find(|&index| self.slots[index].key == key)
    }

    #[inline]
    fn record(&self, index: usize) -> Option<(Prefix, &'static [u8])> {
        let offset = Some(self.slots[index].offset as usize).filter(|offset| offset.is_multiple_of(ALIGNMENT))?;
        let (prefix, rest) = self.bytes.get(offset..)?.split_at_checked(size_of::<Prefix>())?;
        let prefix: Prefix = bytemuck::pod_read_unaligned(prefix);
        Some((prefix, rest.get(..prefix.length as usize)?))
    }

    /// For a record that has been checked.
    #[inline]
    pub fn payload(&self, index: usize) -> Option<&'static [u8]> {
        self.record(index).map(|record| record.1)
    }

    #[inline]
    pub fn checked_payload(&self, index: usize) -> Option<&'static [u8]> {
        self.record(index)
            .filter(|(prefix, payload)| prefix.checksum == hash(payload, self.slots[index].key))
            .map(|record| record.1)
    }
}

fn probes(key: Key, slots: usize) -> impl Iterator<Item = usize> {
    let first = (((key >> 32) * slots as u64) >> 32) as usize;
    (first..slots).chain(0..first)
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: Key,
    pub age: u32,
    pub lifetime: Lifetime,
    pub payload: &'a [u8],
}

impl Entry<'_> {
    pub fn stored_size(&self) -> usize {
        size_of::<Prefix>() + self.payload.len().next_multiple_of(ALIGNMENT)
    }
}

fn slot_count(entries: usize) -> usize {
    entries + entries / 3 + 1
}

pub(crate) fn size_of_pack(entries: &[Entry<'_>]) -> usize {
    size_of::<Header>()
        + slot_count(entries.len()) * size_of::<Slot>()
        + entries.iter().map(Entry::stored_size).sum::<usize>()
}

/// The keys must differ, and the passing records come last. `written` hears of each record.
pub(crate) fn write(
    out: &mut dyn Write,
    stamp: Stamp,
    entries: &[Entry<'_>],
    mut written: impl FnMut(&Entry<'_>),
) -> io::Result<()> {
    let mut slots = vec![Slot::zeroed(); slot_count(entries.len())];
    let mut offset = size_of::<Header>() + size_of_val(&*slots);
    for entry in entries {
        let free = probes(entry.key, slots.len()).find(|&index| slots[index].offset == 0).expect("the index has room");
        slots[free] = Slot { key: entry.key, offset: offset as u32, age: entry.age };
        offset += entry.stored_size();
    }
    let passing = entries.iter().filter(|entry| entry.lifetime == Lifetime::Passing);
    let header = Header {
        magic: MAGIC,
        padding: 0,
        passing: (offset - passing.map(Entry::stored_size).sum::<usize>()) as u64,
        stamp,
        size: offset as u64,
        slots: slots.len() as u32,
        records: entries.len() as u32,
        checksum: 0,
    };
    out.write_all(bytemuck::bytes_of(&Header { checksum: header.expected_checksum(), ..header }))?;
    out.write_all(bytemuck::cast_slice(&slots))?;
    entries.iter().try_for_each(|entry| {
        let (length, checksum) = (entry.payload.len(), hash(entry.payload, entry.key));
        out.write_all(bytemuck::bytes_of(&Prefix { checksum, length: length as u64 }))?;
        out.write_all(entry.payload)?;
        written(entry);
        out.write_all(&[0; ALIGNMENT][..length.next_multiple_of(ALIGNMENT) - length])
    })
}
