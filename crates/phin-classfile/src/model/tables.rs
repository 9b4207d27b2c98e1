//! The tables that parsing builds, as bytes that can be stored and then used in place.

use std::borrow::Cow;
use std::sync::atomic::AtomicU8;

use bytemuck::{Pod, Zeroable};

use super::excerpt::Marks;
use super::member_table::MemberTable;
use crate::{AccessFlags, ClassFile, CpIndex, Version};

/// The tables follow, in the order of `lengths`, and then the excerpt.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    version: [u16; 2],
    flags: u16,
    this_class: u16,
    super_class: u16,
    source_flags: u16,
    offsets: [u32; 3],
    /// In bytes: the pool, the bootstrap methods, the fields, the methods, then the fields' and the methods' slots.
    lengths: [u32; 6],
}

impl ClassFile {
    /// What [`from_tables`](Self::from_tables) needs beside the file's bytes.
    pub fn tables(&self) -> Vec<u8> {
        let tables: [&[u8]; 6] = [
            bytemuck::cast_slice(&self.pool),
            bytemuck::cast_slice(&self.bootstrap_methods),
            bytemuck::cast_slice(&self.fields.members),
            bytemuck::cast_slice(&self.methods.members),
            bytemuck::cast_slice(&self.fields.slots),
            bytemuck::cast_slice(&self.methods.slots),
        ];
        let head = Head {
            version: [self.version.major, self.version.minor],
            flags: self.flags.0,
            this_class: self.this_class.0,
            super_class: self.super_class.0,
            source_flags: self.source_flags().0,
            offsets: [self.interfaces, self.attributes, self.inner_classes],
            lengths: tables.map(|table| table.len() as u32),
        };
        [&[bytemuck::bytes_of(&head)][..], &tables, &[&self.excerpt]].concat().concat()
    }

    /// `stored` is what [`tables`](Self::tables) gave for `bytes`, aligned to 4 bytes. `marks` has a byte for every 16 of
    /// the file, in which to note what is [read](Self::with_marked_parts), or is empty.
    pub fn from_tables(mut stored: &'static [u8], bytes: &'static [u8], marks: &'static [AtomicU8]) -> Option<Self> {
        fn table<T: Pod>(stored: &mut &'static [u8], length: u32) -> Option<Cow<'static, [T]>> {
            bytemuck::try_cast_slice(stored.split_off(..length as usize)?).ok().map(Cow::Borrowed)
        }
        let head: Head = bytemuck::pod_read_unaligned(stored.split_off(..size_of::<Head>())?);
        let [pool, bootstrap_methods, fields, methods, field_slots, method_slots] = head.lengths;
        let (pool, bootstrap_methods) = (table(&mut stored, pool)?, table(&mut stored, bootstrap_methods)?);
        let (fields, methods) = (table(&mut stored, fields)?, table(&mut stored, methods)?);
        Some(ClassFile {
            version: Version { major: head.version[0], minor: head.version[1] },
            flags: AccessFlags(head.flags),
            known_source_flags: Some(AccessFlags(head.source_flags)),
            this_class: CpIndex(head.this_class),
            super_class: CpIndex(head.super_class),
            interfaces: head.offsets[0],
            attributes: head.offsets[1],
            inner_classes: head.offsets[2],
            pool,
            bootstrap_methods,
            fields: MemberTable { members: fields, slots: table(&mut stored, field_slots)? },
            methods: MemberTable { members: methods, slots: table(&mut stored, method_slots)? },
            excerpt: Cow::Borrowed(stored),
            bytes: Cow::Borrowed(bytes),
            marks: Marks(marks),
        })
    }
}
