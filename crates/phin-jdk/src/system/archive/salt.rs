//! The salt that makes `Set.of` and `Map.of` iterate in another order in each run.
//!
//! It does not affect where their elements lie, so archived ones work with any salt. But it would shape the tables that
//! are filled by iterating over them. So a recording run has a fixed salt until it has recorded.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;

use phin_vm::{JResult, KnownClass, Thread, vm};

pub(super) const FIXED_SEED: i64 = 0x7068_696e;

static COLLECTIONS: KnownClass = KnownClass::new("java/util/ImmutableCollections");

/// Keeps optimised code from taking the fixed salt for a constant.
pub(super) fn expect_renewal() {
    vm().jit.hold_back(true);
}

/// No iteration is under way.
pub(super) fn renew(t: &mut Thread) -> JResult<()> {
    let class = COLLECTIONS.initialised(t)?;
    let offsets = class.offset_of_field("SALT32L").zip(class.offset_of_field("REVERSE"));
    if let Some((salt, reverse)) = offsets {
        let random = RandomState::new().hash_one(());
        class.mirror(t).store(salt as usize, random >> 32, Relaxed);
        class.mirror(t).store(reverse as usize, random as u8 & 1, Relaxed);
    }
    vm().jit.hold_back(false);
    Ok(())
}
