//! The files of the start-up cache: their folder, format, validation and eviction. What records mean is not known here.
//!
//! A *pack* is an immutable file of records, each found by a 64-bit key. A run maps one pack, adds records in memory,
//! and may end by writing a new pack: what it used, in the order of use, and then what is not yet too old. Any doubt
//! about a file or a record is a miss.

mod build;
mod folder;
mod memory;
mod pack;
mod store;

pub use build::build_id;
pub use folder::{Folder, Listing, Unusable};
pub use pack::{Rejection, Stamp, inspect};
pub use store::{Key, Lifetime, Selection, Store};
pub use xxhash_rust::xxh3::{xxh3_64_with_seed as hash, xxh3_128 as wide_hash};
