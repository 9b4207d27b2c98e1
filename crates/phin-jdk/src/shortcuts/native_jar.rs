//! Reading from a `JarFile` that JDK 8 has opened. Its directory belongs to `libzip`, which is asked through the
//! library's own native methods.

use std::borrow::Cow;

use phin_classfile::descriptor::Kind;
use phin_vm::{Handle, JResult, KnownField, KnownMethod, Obj, Reference, Thread, Value};

use super::Search;
use crate::zip::{EntryName, inflate_whole};

const ZIP_FILE: &str = "java/util/zip/ZipFile";
const META_INDEX: &str = "sun/misc/MetaIndex";
const STORED: i32 = 0;
const DEFLATED: i32 = 8;
/// Memory is set aside on the directory's word, so larger entries are left to the library.
const LARGEST_ENTRY: i64 = 16 << 20;

static ARCHIVE: KnownField<i64> = KnownField::new(ZIP_FILE, "jzfile");
static IS_CLOSED: KnownField<u8> = KnownField::new(ZIP_FILE, "closeRequested");
/// It is cleared once the jar has been found to have no signature.
static MAY_BE_SIGNED: KnownField<u8> = KnownField::new("java/util/jar/JarFile", "verify");
static PREFIXES: KnownField<Reference> = KnownField::new(META_INDEX, "contents");
static FIND: KnownMethod = KnownMethod::new(ZIP_FILE, "getEntry", "(J[BZ)J");
static FREE: KnownMethod = KnownMethod::new(ZIP_FILE, "freeEntry", "(JJ)V");
static READ: KnownMethod = KnownMethod::new(ZIP_FILE, "read", "(JJJ[BII)I");
static METHOD: KnownMethod = KnownMethod::new(ZIP_FILE, "getEntryMethod", "(J)I");
static SIZE: KnownMethod = KnownMethod::new(ZIP_FILE, "getEntrySize", "(J)J");
static PACKED_SIZE: KnownMethod = KnownMethod::new(ZIP_FILE, "getEntryCSize", "(J)J");

/// Whether a `MetaIndex`, which the JDK's extensions have, rules the entry out.
pub(super) fn is_ruled_out(index: Obj<'_>, name: &EntryName) -> bool {
    let (prefixes, name) = (index.reference(&PREFIXES), name.as_str().as_bytes());
    let begins = |prefix: Obj<'_>| {
        prefix.string_length() <= name.len() && prefix.units().zip(name).all(|(unit, &byte)| unit == byte.into())
    };
    !(0..prefixes.length()).any(|at| begins(prefixes.element(at)))
}

/// The contents of an entry. It is not sure of one that is signed or damaged.
pub(super) fn read(t: &mut Thread, jar: Handle, name: &EntryName) -> JResult<Search<Cow<'static, [u8]>>> {
    if t.get(jar).non_null().is_none_or(|jar| jar.class().name() != b"java/util/jar/JarFile") {
        return Ok(None);
    }
    // Closing takes this lock, so the archive stays open.
    t.synchronized(jar, |t| {
        if t.get(jar).get_volatile(&IS_CLOSED) != 0 {
            return Ok(None);
        }
        let (archive, name) = (t.get(jar).get(&ARCHIVE).into(), t.new_array_of(Kind::Byte, name.as_str().as_bytes())?);
        // As for the library, a folder of that name counts too.
        let entry = FIND.call(t, &[archive, name.into(), true.into()])?;
        if matches!(entry, Value::Long(0)) {
            return Ok(Some(None));
        }
        let contents = if t.get(jar).get(&MAY_BE_SIGNED) == 0 { contents(t, archive, entry) } else { Ok(None) };
        let contents = contents.map_err(|thrown| t.catch(thrown)).ok().flatten();
        FREE.call(t, &[archive, entry]).map(|_| contents.map(Some))
    })
}

fn contents(t: &mut Thread, archive: Value, entry: Value) -> JResult<Option<Cow<'static, [u8]>>> {
    let (Value::Long(size @ 1..LARGEST_ENTRY), Value::Long(packed_size @ 1..LARGEST_ENTRY)) =
        (SIZE.call(t, &[entry])?, PACKED_SIZE.call(t, &[entry])?)
    else {
        return Ok(None);
    };
    let (method, length) = (METHOD.call(t, &[entry])?.int(), packed_size as i32);
    let (buffer, mut done) = (t.new_array(phin_vm::ClassRef::primitive_array(Kind::Byte), length as usize)?, 0);
    while done < length {
        let arguments = [archive, entry, i64::from(done).into(), buffer.into(), done.into(), (length - done).into()];
        match READ.call(t, &arguments)?.int() {
            count @ 1.. => done += count,
            _ => return Ok(None),
        }
    }
    let packed = t.get(buffer).elements::<u8>().to_vec();
    Ok(match method {
        STORED => Some(packed.into()),
        DEFLATED => t.blocking(|| inflate_whole(&packed, size as usize)),
        _ => None,
    })
}
