//! The list of the JDK's classes that went into a pack, by which the pack is checked if the JDK's files seem changed.
//!
//! An item is `module/class`, a zero, and the hash of the class's bytes.

use std::ffi::CStr;

use phin_cache::hash;
use phin_classfile::ClassFile;
use phin_classpath::ClassLibrary;

pub(super) fn item(module: &[u8], file: &ClassFile) -> Vec<u8> {
    [module, b"/", file.name(), b"\0", &hash(file.bytes(), 0).to_le_bytes()].concat()
}

pub(super) fn items(mut list: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = CStr::from_bytes_until_nul(list).ok()?.count_bytes() + 1 + size_of::<u64>();
        list.split_off(..length)
    })
}

/// Whether the library still has every class of the list, as after being copied into a container.
pub(super) fn all_match(library: &ClassLibrary, list: &[u8]) -> bool {
    let matches = |item: &[u8]| {
        let (name, digest) = item.split_last_chunk()?;
        let (module, class) = name.strip_suffix(b"\0")?.split_at(name.iter().position(|&byte| byte == b'/')?);
        Some(hash(&library.class(module, &class[1..]).ok()??, 0) == u64::from_le_bytes(*digest))
    };
    !list.is_empty() && items(list).all(|item| matches(item) == Some(true))
}
