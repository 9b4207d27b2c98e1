//! Reading from a `JarFile` that Java code has opened, through its own directory and file descriptor. So whatever
//! happens to the file meanwhile, both see the same bytes.

use std::borrow::Cow;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;

use phin_vm::{Handle, JResult, KnownField, Obj, Reference, Thread};

use super::directory::{DEFLATED, Directory, SOURCE_CLASS, extend_hash, name_hash, number};
use super::stream::inflate_whole;
use crate::shortcuts::Search;

static IS_CLOSED: KnownField<u8> = KnownField::new("java/util/zip/ZipFile", "closeRequested");
static RESOURCE: KnownField<Reference> = KnownField::new("java/util/zip/ZipFile", "res");
static SOURCE: KnownField<Reference> = KnownField::new("java/util/zip/ZipFile$CleanableResource", "zsrc");
static SIGNATURES: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "signatureMetaNames");
static VERSIONS: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "metaVersions");
static START: KnownField<i64> = KnownField::new(SOURCE_CLASS, "locpos");
static FILE: KnownField<Reference> = KnownField::new(SOURCE_CLASS, "zfile");
static DESCRIPTOR: KnownField<Reference> = KnownField::new("java/io/RandomAccessFile", "fd");
static NUMBER: KnownField<i32> = KnownField::new("java/io/FileDescriptor", "fd");

const LOCAL_HEADER_SIZE: usize = 30;
/// A local header often has a longer extra field than the directory's.
const SPARE_EXTRA: usize = 64;
/// Memory is set aside on the directory's word, so larger entries are left to the library.
const LARGEST_ENTRY: usize = 16 << 20;

/// The `ZipFile.Source` of a `JarFile`.
#[derive(Clone, Copy)]
pub(crate) struct OpenJar<'t>(Obj<'t>);

/// The ASCII name of a class file, hashed once for any number of jars.
pub(crate) struct EntryName {
    text: String,
    hash: i32,
}

impl EntryName {
    pub(crate) fn new(name: Vec<u8>) -> Option<EntryName> {
        let text = String::from_utf8(name).ok().filter(|text| text.is_ascii() && text.ends_with(".class"))?;
        Some(EntryName { hash: name_hash(text.as_bytes())?, text })
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// The hash of this name within `META-INF/versions/VERSION/`.
    fn versioned_hash(&self, version: i32) -> i32 {
        let digits = (0..=version.max(1).ilog10()).rev().map(|place| b'0' + (version / 10_i32.pow(place) % 10) as u8);
        let folder =
            digits.chain(*b"/").fold(extend_hash(0, b"META-INF/versions/"), |hash, byte| extend_hash(hash, &[byte]));
        // Its own hash counts a final slash.
        folder.wrapping_mul(31_i32.wrapping_pow(self.text.len() as u32 + 1)).wrapping_add(self.hash)
    }
}

pub(crate) struct JarEntry {
    position: u64,
    likely_header_size: usize,
    packed_size: usize,
    size: usize,
    is_deflated: bool,
}

impl<'t> OpenJar<'t> {
    pub(crate) fn of(jar: Obj<'t>) -> Option<OpenJar<'t>> {
        let is_plain = jar.non_null()?.class().name() == b"java/util/jar/JarFile" && jar.get_volatile(&IS_CLOSED) == 0;
        is_plain.then(|| jar.reference(&RESOURCE).reference(&SOURCE).non_null())?.map(OpenJar)
    }

    /// It is not sure of an entry that is signed, or that has another version in the archive.
    pub(crate) fn search(self, name: &EntryName) -> Search<JarEntry> {
        let directory = Directory::of(self.0)?;
        let versions = self.0.reference(&VERSIONS).non_null()?;
        let lacks = |version: i32| directory.candidates(name.versioned_hash(version)).next().is_none();
        let is_unversioned = if crate::versions::JAR_VERSION_LIST.apply() {
            versions.elements().iter().copied().all(lacks)
        } else {
            // Without versioned entries, the map is an immutable one.
            versions.class().name() != b"java/util/HashMap"
                || (8..=phin_vm::vm().jdk.feature_version() as i32).all(lacks)
        };
        is_unversioned.then_some(())?;
        let (hash, name) = (name.hash, name.text.as_bytes());
        let Some(header) = directory.candidates(hash).next() else { return Some(None) };
        let header = header.filter(|header| header.name == name && self.0.reference(&SIGNATURES).is_null())?;
        let is_small = header.size.max(header.packed_size) <= LARGEST_ENTRY && header.offset < u32::MAX as usize;
        is_small.then_some(Some(JarEntry {
            position: self.0.get(&START) as u64 + header.offset as u64,
            likely_header_size: LOCAL_HEADER_SIZE + name.len() + header.extra.len() + SPARE_EXTRA,
            packed_size: header.packed_size,
            size: header.size,
            is_deflated: header.method == DEFLATED,
        }))
    }
}

impl JarEntry {
    /// `None` if the entry is damaged, or `jar` has been closed.
    pub(crate) fn read(&self, t: &mut Thread, jar: Handle) -> JResult<Option<Cow<'static, [u8]>>> {
        // Closing takes this lock, so the descriptor stays open.
        t.synchronized(jar, |t| {
            let file = OpenJar::of(t.get(jar)).and_then(|open| open.0.reference(&FILE).non_null());
            let descriptor = file.map(|file| file.reference(&DESCRIPTOR).get(&NUMBER)).filter(|&number| number >= 0);
            // SAFETY: the descriptor is open, and is only borrowed.
            let file = descriptor.map(|number| ManuallyDrop::new(unsafe { File::from_raw_fd(number) }));
            Ok(file.and_then(|file| t.blocking(|| self.read_from(&file))))
        })
    }

    fn read_from(&self, file: &File) -> Option<Cow<'static, [u8]>> {
        let mut bytes = vec![0; self.likely_header_size + self.packed_size];
        let length = file.read_at(&mut bytes, self.position).ok()?;
        (length >= LOCAL_HEADER_SIZE && bytes.starts_with(b"PK\x03\x04")).then_some(())?;
        let start = LOCAL_HEADER_SIZE + number(&bytes, 26, 2) + number(&bytes, 28, 2);
        let packed = bytes[..length].get(start..start + self.packed_size)?;
        match self.is_deflated {
            true => inflate_whole(packed, self.size),
            false => (self.size == self.packed_size).then(|| packed.to_vec().into()),
        }
    }
}
