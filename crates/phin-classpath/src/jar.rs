//! Jars: zip archives, with zip64, and with anything (a launch script, say) before the first entry.
//!
//! Opening reads only the end record; the directory is read and indexed at the first look-up. The file is read
//! rather than mapped, because jars do get overwritten while programs run, and that must not be a SIGBUS.

use std::fs::File;
use std::hash::BuildHasher;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Manifest;
use crate::bytes::{Cursor, checked_size, corrupt};
use crate::inflate::{Framing, inflate};

const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const DIRECTORY_ENTRY: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";
const END64: &[u8] = b"PK\x06\x06";
const END64_LOCATOR: &[u8] = b"PK\x06\x07";
const LOCAL_HEADER_SIZE: u64 = 30;
const USUAL_EXTRA_SIZE: u64 = 64;
const LONGEST_DIRECTORY_ENTRY: u64 = 46 + 3 * 0xffff;
const END_SIZE: u64 = 22;
const END64_SIZE: u64 = 56;
const END64_LOCATOR_SIZE: u64 = 20;
const ZIP64_EXTRA: u16 = 1;
const ENCRYPTED: u16 = 1;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
/// Four times what the JDK reads by default.
const LARGEST_MANIFEST: u64 = 64 << 20;

#[derive(Debug)]
pub struct Jar {
    file: Extent,
    layout: Layout,
    directory: OnceLock<Result<Directory, String>>,
}

/// A range of bytes. Its length bounds every read before memory is set aside for it.
#[derive(Debug)]
struct Extent {
    medium: Arc<Medium>,
    start: u64,
    length: u64,
}

#[derive(Debug)]
enum Medium {
    File(File),
    Memory(Vec<u8>),
}

#[derive(Debug)]
struct Layout {
    /// Where the archive starts in the file. Offsets inside it count from here.
    start: u64,
    directory_offset: u64,
    directory_size: u64,
}

#[derive(Debug)]
struct Directory {
    bytes: Vec<u8>,
    /// Offsets of entries in `bytes`, hashed by name.
    index: HashTable<u32>,
}

struct Entry<'a> {
    name: &'a [u8],
    flags: u16,
    method: u16,
    /// The size, the compressed size and the local header's offset, in the order in which zip64 widens them.
    numbers: [u32; 3],
    extra: &'a [u8],
}

impl Jar {
    pub fn open(path: &Path) -> io::Result<Jar> {
        // Opening a pipe would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(corrupt("not a regular file"));
        }
        let file = File::open(path)?;
        Jar::over(Extent { start: 0, length: file.metadata()?.len(), medium: Arc::new(Medium::File(file)) })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> io::Result<Jar> {
        Jar::over(Extent { start: 0, length: bytes.len() as u64, medium: Arc::new(Medium::Memory(bytes)) })
    }

    fn over(file: Extent) -> io::Result<Jar> {
        Ok(Jar { layout: Layout::find(&file)?, file, directory: OnceLock::new() })
    }

    /// The archive in the entry called `name`, if that entry is stored uncompressed. It is read in place.
    pub fn stored_archive(&self, name: &[u8]) -> io::Result<Option<Jar>> {
        let Some(entry) = self.directory()?.lookup(name).filter(|entry| entry.method == STORED) else {
            return Ok(None);
        };
        let (offset, length) = self.packed_range(&entry)?;
        self.file.check(offset, length)?;
        Jar::over(Extent { medium: self.file.medium.clone(), start: self.file.start + offset, length }).map(Some)
    }

    /// How many bytes reading the entry called `name` would give, by the directory's word.
    pub fn size(&self, name: &[u8]) -> io::Result<Option<u64>> {
        self.directory()?.lookup(name).map(|entry| Ok(entry.wide_numbers()?[0])).transpose()
    }

    /// The entry called `name` as it lies in the archive, compressed or not.
    pub fn read_packed(&self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let range = self.directory()?.lookup(name).map(|entry| self.packed_range(&entry)).transpose()?;
        range.map(|(offset, length)| self.file.read(offset, length)).transpose()
    }

    /// How many bytes the first look-up reads and keeps.
    pub fn directory_size(&self) -> u64 {
        self.layout.directory_size
    }

    /// The contents of the entry called `name`. Of entries with the same name, the last counts.
    pub fn read(&self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        self.directory()?.lookup(name).map(|entry| self.contents(&entry)).transpose()
    }

    /// The names of all entries, in the archive's order.
    pub fn names(&self) -> io::Result<impl Iterator<Item = &[u8]>> {
        let mut rest = Cursor(&self.directory()?.bytes);
        Ok(std::iter::from_fn(move || Some(Entry::parse(&mut rest).ok()?.name)))
    }

    /// The manifest, whose name may be in either case. It does not index the directory, as launching a jar needs
    /// nothing else from it.
    pub fn manifest(&self) -> io::Result<Option<Manifest>> {
        let bytes = self.directory_bytes()?;
        let mut rest = Cursor(&bytes);
        while !rest.0.is_empty() {
            let entry = Entry::parse(&mut rest)?;
            if entry.name.eq_ignore_ascii_case(MANIFEST) {
                if entry.wide_numbers()?[0] > LARGEST_MANIFEST {
                    return Err(corrupt("the manifest is larger than the limit of 64 MiB"));
                }
                return Manifest::parse(&self.contents(&entry)?).map(Some);
            }
        }
        Ok(None)
    }

    /// Fails unless the first entry lies where the directory says. java's launcher trusts no archive without this.
    pub fn check_first_entry(&self) -> io::Result<()> {
        let size = self.layout.directory_size.min(LONGEST_DIRECTORY_ENTRY);
        let bytes = self.file.read(self.layout.start + self.layout.directory_offset, size)?;
        self.packed_range(&Entry::parse(&mut Cursor(&bytes))?).map(drop)
    }

    fn directory_bytes(&self) -> io::Result<Vec<u8>> {
        self.file.read(self.layout.start + self.layout.directory_offset, self.layout.directory_size)
    }

    fn directory(&self) -> io::Result<&Directory> {
        let read = || self.directory_bytes().and_then(Directory::index).map_err(|error| error.to_string());
        self.directory.get_or_init(read).as_ref().map_err(|error| corrupt(error))
    }

    /// The offset and length of an entry's bytes as they lie in the archive.
    fn packed_range(&self, entry: &Entry<'_>) -> io::Result<(u64, u64)> {
        let [_, packed_size, offset] = entry.wide_numbers()?;
        let header_at = self.layout.start.saturating_add(offset);
        let header = self.file.read(header_at, LOCAL_HEADER_SIZE)?;
        Ok((header_at + entry.local_header_size(&header)? as u64, packed_size))
    }

    fn contents(&self, entry: &Entry<'_>) -> io::Result<Vec<u8>> {
        let [size, packed_size, offset] = entry.wide_numbers()?;
        let (header_at, length) = (self.layout.start.saturating_add(offset), checked_size(packed_size)?);
        // One read nearly always takes in both the header and the bytes.
        let guess = LOCAL_HEADER_SIZE + entry.name.len() as u64 + USUAL_EXTRA_SIZE + packed_size;
        let mut bytes = self.file.read(header_at, guess.min(self.file.length.saturating_sub(header_at)))?;
        let mut start = entry.local_header_size(&bytes)?;
        if start + length > bytes.len() {
            (bytes, start) = (self.file.read(header_at + start as u64, packed_size)?, 0);
        }
        let packed = &bytes[start..][..length];
        match entry.method {
            STORED if size == packed_size => Ok(packed.to_vec()),
            STORED => Err(corrupt("a stored entry has two sizes")),
            DEFLATED => inflate(packed, Framing::Raw, checked_size(size)?),
            method => Err(corrupt(&format!("unsupported compression method {method}"))),
        }
    }
}

impl Extent {
    fn check(&self, offset: u64, size: u64) -> io::Result<()> {
        if offset.saturating_add(size) > self.length { Err(corrupt("truncated")) } else { Ok(()) }
    }

    fn read(&self, offset: u64, size: u64) -> io::Result<Vec<u8>> {
        self.check(offset, size)?;
        let (offset, size) = (self.start + offset, checked_size(size)?);
        match &*self.medium {
            Medium::Memory(bytes) => Ok(bytes[offset as usize..][..size].to_vec()),
            Medium::File(file) => {
                let mut bytes = vec![0; size];
                file.read_exact_at(&mut bytes, offset).map(|()| bytes)
            }
        }
    }
}

/// The fields of a record that must begin with `signature`.
fn record<'a>(bytes: &'a [u8], signature: &[u8]) -> io::Result<Cursor<'a>> {
    bytes.strip_prefix(signature).map(Cursor).ok_or_else(|| corrupt("bad signature in a zip record"))
}

impl Layout {
    fn find(file: &Extent) -> io::Result<Layout> {
        // Only a comment may follow the end record, and few archives have one.
        for window in [END_SIZE, END_SIZE + u64::from(u16::MAX)] {
            let tail_at = file.length.saturating_sub(window);
            let tail = file.read(tail_at, file.length - tail_at)?;
            let mut candidates = (0..tail.len()).rev().filter(|&at| tail[at..].starts_with(END));
            if let Some(layout) = candidates.find_map(|at| Layout::at(file, tail_at + at as u64, &tail[at..]).ok()) {
                return Ok(layout);
            }
        }
        Err(corrupt("zip END header not found"))
    }

    /// Reads what may be the end record, or just such bytes in a comment.
    fn at(file: &Extent, end_at: u64, end: &[u8]) -> io::Result<Layout> {
        let mut end = record(end, END)?;
        end.take(8)?;
        let (size, offset, comment_size) = (end.u32()?.into(), end.u32()?.into(), end.u16()?);
        let (directory_end, directory_size, directory_offset) =
            Layout::zip64(file, end_at).unwrap_or((end_at, size, offset));
        let start = directory_end.checked_sub(directory_size).and_then(|at| at.checked_sub(directory_offset));
        let start = start.ok_or_else(|| corrupt("the directory lies outside the file"))?;
        if directory_size != 0 || end.0.len() != usize::from(comment_size) {
            record(&file.read(start + directory_offset, 4)?, DIRECTORY_ENTRY)?;
        }
        Ok(Layout { start, directory_offset, directory_size })
    }

    /// The position of the zip64 end record, and the directory's size and offset from it.
    fn zip64(file: &Extent, end_at: u64) -> Option<(u64, u64, u64)> {
        let locator_at = end_at.checked_sub(END64_LOCATOR_SIZE)?;
        let locator = file.read(locator_at, END64_LOCATOR_SIZE).ok()?;
        let mut locator = record(&locator, END64_LOCATOR).ok()?;
        locator.take(4).ok()?;
        // The stated position is wrong once a script has been put in front.
        [locator.u64().ok()?, locator_at.checked_sub(END64_SIZE)?].into_iter().find_map(|at| {
            let end = file.read(at, END64_SIZE).ok()?;
            let mut end = record(&end, END64).ok()?;
            end.take(36).ok()?;
            Some((at, end.u64().ok()?, end.u64().ok()?))
        })
    }
}

impl Directory {
    fn index(bytes: Vec<u8>) -> io::Result<Directory> {
        let name_at = |&at: &u32| Entry::at(&bytes, at).map(|entry| entry.name).unwrap_or_default();
        let hash_at = |at: &u32| FxBuildHasher.hash_one(name_at(at));
        // A class's entry takes about a hundred bytes.
        let mut index = HashTable::with_capacity(bytes.len() / 100);
        let mut rest = Cursor(&bytes);
        while !rest.0.is_empty() {
            let at = (bytes.len() - rest.0.len()) as u32;
            let name = Entry::parse(&mut rest)?.name;
            index.entry(FxBuildHasher.hash_one(name), |other| name_at(other) == name, hash_at).insert(at);
        }
        Ok(Directory { bytes, index })
    }

    fn lookup(&self, name: &[u8]) -> Option<Entry<'_>> {
        let candidates = self.index.iter_hash(FxBuildHasher.hash_one(name));
        candidates.filter_map(|&at| Entry::at(&self.bytes, at)).find(|entry| entry.name == name)
    }
}

impl<'a> Entry<'a> {
    fn at(directory: &'a [u8], offset: u32) -> Option<Entry<'a>> {
        Entry::parse(&mut Cursor(directory.get(offset as usize..)?)).ok()
    }

    fn parse(rest: &mut Cursor<'a>) -> io::Result<Entry<'a>> {
        *rest = record(rest.0, DIRECTORY_ENTRY)?;
        rest.take(4)?; // Versions.
        let (flags, method) = (rest.u16()?, rest.u16()?);
        rest.take(8)?; // Time and checksum. The JDK's class loaders ignore both.
        let (packed_size, size) = (rest.u32()?, rest.u32()?);
        let (name_size, extra_size, comment_size) = (rest.u16()?, rest.u16()?, rest.u16()?);
        rest.take(8)?; // Disk and permissions.
        let offset = rest.u32()?;
        let (name, extra) = (rest.take(name_size.into())?, rest.take(extra_size.into())?);
        rest.take(comment_size.into())?;
        Ok(Entry { name, flags, method, numbers: [size, packed_size, offset], extra })
    }

    /// The size of the local header at the start of `bytes`, with its name and extra field.
    fn local_header_size(&self, bytes: &[u8]) -> io::Result<usize> {
        if self.flags & ENCRYPTED != 0 {
            return Err(corrupt("encrypted entry"));
        }
        let mut header = record(bytes, LOCAL_HEADER)?;
        header.take(22)?;
        Ok(LOCAL_HEADER_SIZE as usize + usize::from(header.u16()?) + usize::from(header.u16()?))
    }

    /// Each number that is all ones has its true value in the zip64 extra field.
    fn wide_numbers(&self) -> io::Result<[u64; 3]> {
        let mut numbers = self.numbers.map(u64::from);
        if self.numbers.contains(&u32::MAX) {
            let mut fields = Cursor(self.extra);
            let mut wide = loop {
                let (tag, size) = (fields.u16()?, fields.u16()?);
                let data = fields.take(size.into())?;
                if tag == ZIP64_EXTRA {
                    break Cursor(data);
                }
            };
            for number in numbers.iter_mut().filter(|number| **number == u64::from(u32::MAX)) {
                *number = wide.u64()?;
            }
        }
        Ok(numbers)
    }
}
