//! The start-up cache, as the VM uses it: what its records are, and how they are keyed.
//!
//! Profiles and bookkeeping aside, a record is a pure function of a class's bytes, of this build of phin, or of the
//! JDK. None says who loads what, so a hit changes nothing that a program can see. A class's records are *owned* by its
//! key, and reach the disk only if its bytes are found to lie in a local file; see `provenance`.

mod classes;
mod provenance;
mod session;

use phin_cache::{Key, Lifetime, Store, hash};

pub use classes::ClassKey;
use session::Session;

/// The owner of records that come from the JDK's image alone.
const IMAGE_OWNER: Key = 0;

/// What a record is. Each kind seeds its keys differently.
#[derive(Clone, Copy)]
enum Kind {
    /// A class of the image, by module and name: its bytes.
    ImageClass = 1,
    /// The same for any other class, by content. One that passed the format checks has a key of its own.
    TrustedClass,
    CheckedClass,
    /// By class: its parser's tables, and an excerpt of the bytes that runs read.
    Tables,
    /// By class: the verifier's questions and their answers.
    Transcript,
    /// By class and method: baseline code of either flavour, then its map.
    PlainCode,
    ProfilingCode,
    /// The plain code of a class initialiser, which runs once.
    InitialiserCode,
    ProfileLayout,
    /// By class and method: what an earlier run counted. This is no pure function, but it only guides the optimiser.
    Profile,
    /// By the hash of a deflate stream: the rest of that hash, and the key of the class that it inflates to.
    Inflated,
    /// By that stream and the size of the first piece: how much of it each piece consumed.
    InflationStops,
    BootArchive,
    /// The name and hash of each class of the image that went into the pack.
    ImageDigests,
    /// Not empty if the run that wrote the pack also built the boot archive, and so used much that no later run will.
    Provisional,
}

impl Kind {
    fn lifetime(self) -> Lifetime {
        match self {
            Kind::Tables | Kind::PlainCode | Kind::ProfilingCode | Kind::ProfileLayout | Kind::Profile => {
                Lifetime::Lasting
            }
            _ => Lifetime::Passing,
        }
    }

    fn key(self, bytes: &[u8]) -> Key {
        hash(bytes, self as u64)
    }

    fn key_within(self, class: Key, index: usize) -> Key {
        hash(&[self as u8, index as u8, (index >> 8) as u8], class)
    }
}

/// With the cache off or unusable, every look-up misses and nothing is kept.
pub struct Cache(Option<Session>);

impl Cache {
    fn store(&self) -> Option<&Store> {
        self.0.as_ref().map(|session| &session.store)
    }

    /// Objects that the start of an earlier run built from the same classes of the JDK. Aligned to 16 bytes.
    pub fn boot_archive(&self) -> Option<&'static [u8]> {
        self.store()?.get(Kind::BootArchive.key(b""))
    }

    pub fn wants_boot_archive(&self) -> bool {
        self.0.is_some() && self.boot_archive().is_none()
    }

    /// The archive must depend on nothing but the classes of the image that have been loaded.
    pub fn set_boot_archive(&self, archive: Vec<u8>) {
        self.store()
            .and_then(|store| store.add(Kind::BootArchive.key(b""), IMAGE_OWNER, Lifetime::Passing, &[&archive]));
    }
}
