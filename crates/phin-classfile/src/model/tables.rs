//! The tables that parsing builds, as bytes that can be stored and then used in place.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};

use super::member_table::MemberTable;
use crate::{AccessFlags, ClassFile, CpIndex, Version};

/// The tables follow, in the order of `lengths`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    version: [u16; 2],
    flags: u16,
    this_class: u16,
    super_class: u16,
    padding: u16,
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
            padding: 0,
            offsets: [self.interfaces, self.attributes, self.inner_classes],
            lengths: tables.map(|table| table.len() as u32),
        };
        [bytemuck::bytes_of(&head)].into_iter().chain(tables).collect::<Vec<_>>().concat()
    }

    /// `stored` is what [`tables`](Self::tables) gave, aligned to 4 bytes, followed by the file's bytes.
    pub fn from_tables(mut stored: &'static [u8]) -> Option<ClassFile> {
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
            this_class: CpIndex(head.this_class),
            super_class: CpIndex(head.super_class),
            interfaces: head.offsets[0],
            attributes: head.offsets[1],
            inner_classes: head.offsets[2],
            pool,
            bootstrap_methods,
            fields: MemberTable { members: fields, slots: table(&mut stored, field_slots)? },
            methods: MemberTable { members: methods, slots: table(&mut stored, method_slots)? },
            bytes: Cow::Borrowed(stored),
        })
    }

    /// The file's bytes within what [`from_tables`](Self::from_tables) takes.
    pub fn stored_bytes(stored: &[u8]) -> Option<&[u8]> {
        let head: Head = bytemuck::pod_read_unaligned(stored.get(..size_of::<Head>())?);
        stored.get(size_of::<Head>() + head.lengths.iter().map(|&length| length as usize).sum::<usize>()..)
    }
}
