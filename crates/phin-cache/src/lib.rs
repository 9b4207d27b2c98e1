//! The files of the start-up cache: their folder, format, validation and eviction. What records mean is not known here.
//!
//! A *pack* is an immutable file of records, each found by a 64-bit key. A run maps one pack, adds records in memory,
//! and may end by writing a new pack: what it used, and what is not yet too old. Any doubt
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

#[inline]
pub fn hash(bytes: &[u8], seed: u64) -> u64 {
    twox_hash::XxHash3_64::oneshot_with_seed(seed, bytes)
}

#[inline]
pub fn wide_hash(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}
