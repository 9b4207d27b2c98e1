//! An archive's central directory as `ZipFile.Source` holds it: the bytes, and a chained hash table over the names.
//!
//! The table's `entries` are triples of a hash, the next triple's index, and a header's position in the bytes.

use phin_vm::execution::NativeTable;
use phin_vm::{KnownField, Obj, Reference, natives};

pub(super) const SOURCE_CLASS: &str = "java/util/zip/ZipFile$Source";
static BYTES: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "cen");
static ENTRIES: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "entries");
static HEADS: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "table");
static CODER: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "zc");

const HEADER_SIZE: usize = 46;
const END_SIZE: usize = 22;
const ENCRYPTED: usize = 1;
const ZIP64_EXTRA: usize = 1;
pub(super) const STORED: usize = 0;
pub(super) const DEFLATED: usize = 8;

pub(super) static SOURCE: NativeTable = natives! { SOURCE_CLASS;
    attempt "checkAndAddEntry" "(II)I" => add_entry;
};

/// The little-endian number of `width` bytes at `at`.
#[inline]
pub(super) fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// What the directory says of one entry (APPNOTE 4.3.12).
pub(super) struct Header<'a> {
    flags: usize,
    pub method: usize,
    pub packed_size: usize,
    pub size: usize,
    pub offset: usize,
    pub name: &'a [u8],
    pub extra: &'a [u8],
    comment: &'a [u8],
}

impl<'a> Header<'a> {
    #[inline]
    fn at(directory: &'a [u8], position: i32) -> Option<Header<'a>> {
        let headers = directory.get(usize::try_from(position).ok()?..directory.len().checked_sub(END_SIZE)?)?;
        let (fixed, rest) =
            headers.split_first_chunk::<HEADER_SIZE>().filter(|_| headers.starts_with(b"PK\x01\x02"))?;
        let (name, rest) = rest.split_at_checked(number(fixed, 28, 2))?;
        let (extra, rest) = rest.split_at_checked(number(fixed, 30, 2))?;
        let comment = rest.get(..number(fixed, 32, 2))?;
        let ([flags, method], [packed_size, size, offset]) =
            ([8, 10].map(|at| number(fixed, at, 2)), [20, 24, 42].map(|at| number(fixed, at, 4)));
        Some(Header { flags, method, packed_size, size, offset, name, extra, comment })
    }

    /// Whether no release of the library could object to it.
    fn is_ordinary(&self) -> bool {
        let mut extra = self.extra;
        while extra.len() >= 4 && number(extra, 0, 2) != ZIP64_EXTRA {
            let Some(rest) = extra.get(4 + number(extra, 2, 2)..) else { return false };
            extra = rest;
        }
        let length = HEADER_SIZE + self.name.len() + self.extra.len() + self.comment.len();
        extra.len() < 4
            && length <= u16::MAX.into()
            && self.flags & ENCRYPTED == 0
            && matches!(self.method, STORED | DEFLATED)
            && (self.comment.is_empty() || str::from_utf8(self.comment).is_ok())
    }
}

/// Goes on with a `String.hashCode`, in groups whose multiplications do not wait for each other.
#[inline]
pub(super) fn extend_hash<T: Copy + Into<i32>>(hash: i32, units: &[T]) -> i32 {
    let step = |hash: i32, &unit: &T| hash.wrapping_mul(31).wrapping_add(unit.into());
    let (groups, rest) = units.as_chunks::<4>();
    let by_group =
        |hash: i32, group: &[T; 4]| hash.wrapping_mul(31_i32.pow(4)).wrapping_add(group.iter().fold(0, step));
    rest.iter().fold(groups.iter().fold(hash, by_group), step)
}

/// The `String.hashCode` of a name, as if it ended in a slash.
pub(super) fn name_hash(name: &[u8]) -> Option<i32> {
    let hash = match name.is_ascii() {
        true => extend_hash(0, name),
        false => extend_hash(0, &str::from_utf8(name).ok()?.encode_utf16().collect::<Vec<_>>()),
    };
    Some(if name.last().is_none_or(|&last| last == b'/') { hash } else { extend_hash(hash, b"/") })
}

pub(super) struct Directory<'t> {
    bytes: &'t [u8],
    entries: Obj<'t>,
    heads: Obj<'t>,
}

impl<'t> Directory<'t> {
    /// `None` if the archive is closed, or has no directory.
    #[inline]
    pub(super) fn of(source: Obj<'t>) -> Option<Directory<'t>> {
        let [bytes, entries, heads] = [&BYTES, &ENTRIES, &HEADS].map(|field| source.reference(field).non_null());
        Some(Directory { bytes: bytes?.elements(), entries: entries?, heads: heads? })
    }

    fn chain(&self, hash: i32) -> Option<usize> {
        ((hash & i32::MAX) as usize).checked_rem(self.heads.length())
    }

    /// The entries whose names have this hash, the last in the archive first.
    pub(super) fn candidates(&self, hash: i32) -> impl Iterator<Item = Option<Header<'t>>> {
        let (bytes, entries) = (self.bytes, self.entries.elements::<i32>());
        let triple = move |index: i32| entries.get(usize::try_from(index).ok()?..)?.first_chunk::<3>();
        let first = self.chain(hash).and_then(|chain| triple(self.heads.elements::<i32>()[chain]));
        let chain = std::iter::successors(first, move |entry| triple(entry[1]));
        chain.filter(move |entry| entry[0] == hash).map(move |entry| Header::at(bytes, entry[2]))
    }
}

/// Checks and indexes one header, and gives the length of its name.
fn add_entry(source: Obj<'_>, position: i32, index: i32) -> Option<i32> {
    let is_utf8 = source.reference(&CODER).class().name() == b"java/util/zip/ZipCoder$UTF8ZipCoder";
    let directory = Directory::of(source).filter(|_| is_utf8)?;
    let header = Header::at(directory.bytes, position).filter(Header::is_ordinary)?;
    let start = usize::try_from(index).ok().filter(|start| start + 3 <= directory.entries.length())?;
    let hash = name_hash(header.name)?;
    let chain = directory.chain(hash)?;
    directory.entries.write_elements(start, &[hash, directory.heads.elements()[chain], position]);
    directory.heads.write_elements(chain, &[index]);
    Some(header.name.len() as i32)
}
