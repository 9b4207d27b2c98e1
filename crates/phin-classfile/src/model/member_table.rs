//! The fields or methods of a class, searchable by name and descriptor.
//!
//! Each member keeps a hash. A few members are scanned; more get an open-addressed index, at most half full.

use std::borrow::Cow;
use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHasher;

use crate::AccessFlags;

const LARGEST_SCANNED: usize = 16;

/// A name and descriptor, hashed once to search any number of classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberKey<'a> {
    hash: u32,
    name: &'a [u8],
    descriptor: &'a [u8],
}

impl<'a> MemberKey<'a> {
    #[inline]
    pub fn new(name: &'a [u8], descriptor: &'a [u8]) -> Self {
        let mut hasher = FxHasher::default();
        hasher.write(name);
        hasher.write(descriptor);
        Self { hash: hasher.finish() as u32, name, descriptor }
    }

    #[inline]
    pub(crate) fn with_hash(hash: u32, name: &'a [u8], descriptor: &'a [u8]) -> Self {
        Self { hash, name, descriptor }
    }

    #[inline]
    pub fn name(&self) -> &'a [u8] {
        self.name
    }

    #[inline]
    pub fn descriptor(&self) -> &'a [u8] {
        self.descriptor
    }

    /// The same in every run, so it may be stored.
    #[inline]
    pub fn hash_code(&self) -> u32 {
        self.hash
    }
}

impl std::hash::Hash for MemberKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.hash);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Member {
    /// Offset of the `field_info` or `method_info`.
    pub offset: u32,
    pub hash: u32,
    /// Offset of the body of a method's `Code` or a static field's `ConstantValue`, or zero.
    pub value: u32,
    pub flags: AccessFlags,
    pub padding: u16,
}

#[derive(Clone, Default)]
pub(crate) struct MemberTable {
    pub members: Cow<'static, [Member]>,
    /// One more than a member's index, or zero where free. Empty, or a power of two in length.
    pub slots: Cow<'static, [u16]>,
}

impl MemberTable {
    pub fn new(members: Vec<Member>) -> Self {
        let mut slots = Vec::new();
        if members.len() > LARGEST_SCANNED {
            slots = vec![0; (2 * members.len()).next_power_of_two()];
            let mask = slots.len() - 1;
            for (index, member) in members.iter().enumerate() {
                let mut slot = member.hash as usize & mask;
                while slots[slot] != 0 {
                    slot = (slot + 1) & mask;
                }
                slots[slot] = index as u16 + 1;
            }
        }
        Self { members: members.into(), slots: slots.into() }
    }

    /// The index of the first member that has `hash` and satisfies `matches`.
    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(usize) -> bool) -> Option<usize> {
        let is_match = |&index: &usize| self.members[index].hash == hash && matches(index);
        if self.slots.is_empty() {
            return (0..self.members.len()).find(is_match);
        }
        let mask = self.slots.len() - 1;
        (hash as usize..).map_while(|slot| usize::from(self.slots[slot & mask]).checked_sub(1)).find(is_match)
    }
}
