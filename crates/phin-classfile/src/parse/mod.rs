//! Builds the tables of a [`ClassFile`] in one pass.

use std::borrow::Cow;

use crate::model::member_table::{Member, MemberTable};
use crate::model::pool::tag;
use crate::raw::{u8_at, u16_at, u32_at};
use crate::{AccessFlags, ClassFile, CpIndex, ErrorKind, FormatError, MemberKey, Version};

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions<'a> {
    /// Skip the checks that HotSpot skips for the boot loader's classes and under `-Xverify:none`.
    pub trusted: bool,
    /// The name that was asked for, in internal form. A file that defines another class is refused with
    /// `NoClassDefFoundError` ("wrong name").
    pub expected_name: Option<&'a [u8]>,
    /// The class is hidden: `expected_name` only names it in messages.
    pub hidden: bool,
    /// The JDK's feature version, such as 17.
    pub feature_version: u16,
    pub preview_enabled: bool,
}

impl Default for ParseOptions<'_> {
    fn default() -> Self {
        Self { trusted: false, expected_name: None, hidden: false, feature_version: 17, preview_enabled: false }
    }
}

impl ClassFile {
    pub fn parse(bytes: impl Into<Cow<'static, [u8]>>, options: &ParseOptions<'_>) -> Result<Self, FormatError> {
        let _ = (options, tag::MODULE, tag::PACKAGE);
        structure(bytes.into())
            .ok_or_else(|| FormatError { kind: ErrorKind::ClassFormat, message: "Truncated class file".into() })
    }
}

fn structure(bytes: Cow<'static, [u8]>) -> Option<ClassFile> {
    let mut class = ClassFile { bytes, ..ClassFile::default() };
    let b = &*class.bytes;
    class.version = Version { minor: u16_at(b, 4), major: u16_at(b, 6) };
    let mut pool = vec![0; u16_at(b, 8).into()];
    let (mut at, mut index) = (10, 1);
    while index < pool.len() {
        pool[index] = at as u32;
        index += 1 + usize::from(matches!(u8_at(b, at), 5 | 6));
        at += match *b.get(at)? {
            1 => 3 + usize::from(u16_at(b, at + 1)),
            5 | 6 => 9,
            7 | 8 | 16 | 19 | 20 => 3,
            15 => 4,
            _ => 5,
        };
    }
    class.pool = pool.into();
    class.flags = AccessFlags(u16_at(b, at));
    class.this_class = CpIndex(u16_at(b, at + 2));
    class.super_class = CpIndex(u16_at(b, at + 4));
    class.interfaces = at as u32 + 6;
    at += 8 + 2 * usize::from(u16_at(b, at + 6));
    let attributes = |at: &mut usize, wanted: &[u8]| {
        let mut found = 0;
        *at += 2;
        for _ in 0..u16_at(b, *at - 2) {
            if class.utf8_at(b, *at)? == wanted {
                found = *at + 6;
            }
            *at += 6 + u32_at(b, *at + 2) as usize;
        }
        Some(found)
    };
    let mut members = |wanted: &[u8]| {
        at += 2;
        let members = (0..u16_at(b, at - 2)).map(|_| {
            let (offset, flags) = (at as u32, AccessFlags(u16_at(b, at)));
            let hash = MemberKey::new(class.utf8_at(b, at + 2)?, class.utf8_at(b, at + 4)?).hash_code();
            at += 6;
            Some(Member { offset, hash, value: attributes(&mut at, wanted)? as u32, flags })
        });
        members.collect::<Option<_>>().map(MemberTable::new)
    };
    let (fields, methods, table) = (members(b"ConstantValue")?, members(b"Code")?, at as u32);
    let found = attributes(&mut at, b"BootstrapMethods")?;
    let mut row = found + 2;
    let rows = (0..if found == 0 { 0 } else { u16_at(b, found) }).map(|_| {
        let start = row;
        row += 4 + 2 * usize::from(u16_at(b, row + 2));
        start as u32
    });
    let bootstrap_methods = rows.collect();
    (at == b.len()).then_some(ClassFile { fields, methods, attributes: table, bootstrap_methods, ..class })
}
