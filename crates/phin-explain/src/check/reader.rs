//! Reads and parses class files, on a second thread too.
//!
//! That thread runs ahead by hints and keeps only successes. Whatever it has not done in time is done by the asker, so
//! it changes the speed of a check and never its result.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard, PoisonError};

use phin_classfile::descriptor::external_name;
use phin_classfile::{ClassFile, CpIndex, ParseOptions};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ErrorKind;
use crate::supply::signature::Signing;
use crate::supply::{EntryId, LoaderId, SearchPath, Source, Supplier};
use crate::text::{class_file_name, package_of};

/// How many bytes may be read ahead in all.
const MOST_READ_AHEAD: usize = 256 << 20;

pub(super) struct Parsed<'p> {
    pub file: ClassFile,
    pub signing: Option<&'p Signing>,
}

pub(super) enum Unusable {
    Unreadable(io::Error),
    Refused(ErrorKind, String),
}

/// Classes that will probably be asked for.
pub(super) enum Hint<'w> {
    NamedBy(LoaderId, &'w ClassFile),
    AllOf(EntryId),
}

/// `None` once a class has been asked for.
type Shelf<'p> = FxHashMap<Supplier, Option<Parsed<'p>>>;

pub(super) struct Reader<'p> {
    pub path: &'p SearchPath,
    preview_enabled: bool,
    shelf: Mutex<Shelf<'p>>,
    is_finished: AtomicBool,
}

impl<'p> Reader<'p> {
    pub fn new(path: &'p SearchPath, preview_enabled: bool) -> Self {
        Self { path, preview_enabled, shelf: Mutex::default(), is_finished: AtomicBool::new(false) }
    }

    pub fn read(&self, name: &[u8], copy: &Supplier) -> Result<Parsed<'p>, Unusable> {
        let ready = self.shelf().insert(copy.clone(), None).flatten();
        ready.map_or_else(|| self.parse(name, copy), Ok)
    }

    /// Returns when there are no more hints, or after [`finish`](Self::finish).
    pub fn read_ahead(&self, hints: Receiver<Hint<'_>>) {
        let (mut seen, mut size) = (FxHashSet::default(), 0);
        for hint in hints {
            let (loader, mut pending): (_, Vec<_>) = match hint {
                Hint::AllOf(id) => (self.path.entry(id).loader, self.path.entry(id).classes()),
                Hint::NamedBy(loader, file) => {
                    let names = (1..file.constant_count()).filter_map(|index| file.class_name(CpIndex(index as u16)));
                    (
                        loader,
                        names
                            .filter(|name| !name.starts_with(b"java/") && !seen.contains(*name))
                            .map(<[u8]>::to_vec)
                            .collect(),
                    )
                }
            };
            pending.reverse();
            while let Some(name) = pending.pop() {
                if self.is_finished.load(Relaxed) || size > MOST_READ_AHEAD {
                    return;
                }
                let copy =
                    seen.insert(name.clone()).then(|| self.path.supplier(loader, &class_file_name(&name))).flatten();
                let Some(copy) = copy.filter(|copy| !self.shelf().contains_key(copy)) else { continue };
                let Ok(parsed) = self.parse(&name, &copy) else { continue };
                size += parsed.file.bytes().len();
                pending.extend(parsed.file.interfaces().chain(parsed.file.super_name()).map(<[u8]>::to_vec));
                self.shelf().entry(copy).or_insert(Some(parsed));
            }
        }
    }

    pub fn finish(&self) {
        self.is_finished.store(true, Relaxed);
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf<'p>> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a class loader does before it asks for the supertypes.
    fn parse(&self, name: &[u8], copy: &Supplier) -> Result<Parsed<'p>, Unusable> {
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
        let file = ClassFile::parse(bytes, &options);
        Ok(Parsed {
            file: file.map_err(|error| Unusable::Refused(ErrorKind::of(error.kind.class_name()), error.message))?,
            signing,
        })
    }
}
