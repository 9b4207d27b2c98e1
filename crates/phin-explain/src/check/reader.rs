//! Reads and parses class files, once for both the check and its scout, and keeps what the scout learns about them.

use std::borrow::Cow;
use std::io;
use std::num::NonZeroU32;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use phin_classfile::descriptor::external_name;
use phin_classfile::{ClassFile, ParseOptions};
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::ErrorKind;
use super::pile::Pile;
use super::uses::{Uses, writes_in};
use crate::supply::signature::Signing;
use crate::supply::{SearchPath, Source, Supplier};
use crate::text::package_of;

/// Numbers the files densely, in no fixed order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId(NonZeroU32);

impl FileId {
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

pub(super) struct Parsed<'p> {
    pub id: FileId,
    pub file: ClassFile,
    pub signing: Option<&'p Signing>,
    /// Set by the thread that takes on its verification.
    pub is_claimed: AtomicBool,
    /// The questions and answers with which either thread has verified it.
    pub transcript: OnceLock<Vec<u8>>,
    /// The hash of each method's name and descriptor.
    pub method_hashes: Box<[u32]>,
    /// Set by the thread that surveys it.
    pub is_surveyed: AtomicBool,
    notes: OnceLock<Box<[MethodNotes]>>,
    writes: OnceLock<Box<[(u16, u16)]>>,
}

#[derive(Default)]
pub(super) struct MethodNotes {
    /// Set once it is too late for the scout.
    pub is_read: AtomicBool,
    pub uses: OnceLock<Uses>,
}

impl Parsed<'_> {
    pub fn notes(&self, method: usize) -> &MethodNotes {
        &self.notes.get_or_init(|| self.file.methods().map(|_| MethodNotes::default()).collect())[method]
    }

    /// What the scout has prepared, if it has.
    pub fn uses(&self, method: usize) -> Cow<'_, Uses> {
        let gather = || {
            Cow::Owned(Uses::gather(self.file.method(method), |found, _| found.of(&self.file.constant(found.index))))
        };
        self.notes(method).uses.get().map_or_else(gather, Cow::Borrowed)
    }

    /// The methods of this class that write one of its fields, all by index.
    pub fn writers(&self, field: usize) -> impl ExactSizeIterator<Item = usize> {
        let writes = self.writes.get_or_init(|| writes_in(&self.file));
        let start_of = |field| writes.partition_point(|write| usize::from(write.0) < field);
        writes[start_of(field)..start_of(field + 1)].iter().map(|write| write.1.into())
    }
}

pub(super) enum Unusable {
    Unreadable(io::Error),
    Refused(ErrorKind, String),
}

/// Holds the files that one thread reads.
pub(super) struct Files<'p> {
    arena: Arena<Parsed<'p>>,
    pile: Option<Pile>,
}

impl Files<'_> {
    pub fn new(leaks_memory: bool) -> Self {
        Self { arena: Arena::new(), pile: leaks_memory.then(Pile::default) }
    }
}

type Shelf<'a, 'p> = FxHashMap<Supplier, &'a Parsed<'p>>;

pub(super) struct Reader<'a, 'p> {
    path: &'p SearchPath,
    preview_enabled: bool,
    shelf: Mutex<Shelf<'a, 'p>>,
}

impl<'a, 'p> Reader<'a, 'p> {
    pub fn new(path: &'p SearchPath, preview_enabled: bool) -> Self {
        Self { path, preview_enabled, shelf: Mutex::default() }
    }

    pub fn read(&self, files: &'a Files<'p>, name: &[u8], copy: &Supplier) -> Result<&'a Parsed<'p>, Unusable> {
        let known = self.shelf().get(copy).copied();
        if let Some(parsed) = known.filter(|parsed| parsed.file.name() == name) {
            return Ok(parsed);
        }
        let (file, signing) = self.parse(files, name, copy)?;
        let method_hashes = file.methods().map(|method| method.hash_code()).collect();
        let (is_claimed, transcript, is_surveyed, notes, writes) = Default::default();
        let id = FileId(NonZeroU32::MIN);
        let parsed = files.arena.alloc(Parsed {
            id,
            file,
            signing,
            is_claimed,
            transcript,
            method_hashes,
            is_surveyed,
            notes,
            writes,
        });
        let (copy, mut shelf) = (copy.clone(), self.shelf());
        parsed.id = FileId(NonZeroU32::MIN.saturating_add(shelf.len() as u32));
        // The other thread may have been quicker.
        Ok(shelf.entry(copy).or_insert(parsed))
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf<'a, 'p>> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a class loader does before it asks for the supertypes.
    fn parse(
        &self,
        files: &Files<'_>,
        name: &[u8],
        copy: &Supplier,
    ) -> Result<(ClassFile, Option<&'p Signing>), Unusable> {
        let bytes = self.path.read(copy).map_err(Unusable::Unreadable)?;
        let (mut signing, forbid) = (None, |message| Unusable::Refused(ErrorKind::Security, message));
        if let Source::Entry(id) = copy.source {
            if let Some(jar) = self.path.entry(id).signing() {
                signing = jar.check(&copy.stored, &bytes).map_err(forbid)?.then_some(jar);
            }
            if name.starts_with(b"java/") {
                return Err(forbid(format!("Prohibited package name: {}", external_name(package_of(name)))));
            }
        }
        let options = ParseOptions {
            trusted: copy.source == Source::Jdk,
            expected_name: Some(name),
            feature_version: self.path.release().try_into().unwrap_or(u16::MAX),
            preview_enabled: self.preview_enabled || copy.source == Source::Jdk,
            ..ParseOptions::default()
        };
        let bytes = if let Some(pile) = &files.pile { pile.keep(bytes) } else { bytes };
        let file = ClassFile::parse(bytes, &options);
        Ok((file.map_err(|error| Unusable::Refused(ErrorKind::of(error.kind.class_name()), error.message))?, signing))
    }
}
