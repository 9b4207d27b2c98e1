//! `java.util.zip`: inflating and checksums, and reading the archives that the library has opened.
//!
//! Deflating stays with the JDK's zlib, because programs depend on its very bytes.

mod checksums;
mod directory;
mod inflater;
mod open_jar;
mod stream;

pub(crate) use open_jar::{EntryName, JarEntry, OpenJar};
use phin_vm::execution::NativeTable;
use phin_vm::{JResult, KnownClass, KnownMethod, Thread, natives};
pub(crate) use stream::inflate_whole;

static DEFLATER: KnownClass = KnownClass::new("java/util/zip/Deflater");
static LOAD_LIBRARY: KnownMethod =
    KnownMethod::new("jdk/internal/loader/BootLoader", "loadLibrary", "(Ljava/lang/String;)V");

pub(crate) static NATIVES: &[&NativeTable] =
    &[&UTILITIES, &inflater::INFLATER, &checksums::CRC32, &checksums::ADLER32, &directory::SOURCE];

static UTILITIES: NativeTable = natives! { "java/util/zip/ZipUtils";
    entry "loadLibrary" "()V" => load_library;
};

/// Each class with native methods asks for the library as it is initialised, but only `Deflater` still needs it.
fn load_library(t: &mut Thread) -> JResult<()> {
    if DEFLATER.lookup().is_some() {
        let name = t.new_string("zip")?;
        LOAD_LIBRARY.call(t, &[name.into()])?;
    }
    Ok(())
}

/// The contents of a direct buffer.
///
/// # Safety
/// The library has checked the range, and keeps the buffer alive for `'a`.
unsafe fn direct_bytes<'a>(address: i64, length: i32) -> &'a [u8] {
    // SAFETY: as the caller promises. An empty buffer may have no address.
    if length > 0 { unsafe { std::slice::from_raw_parts(address as *const u8, length as usize) } } else { &[] }
}

/// A range of a `byte[]` that the library has checked.
fn array_bytes(array: phin_vm::Obj<'_>, start: i32, length: i32) -> &[u8] {
    &array.elements()[start as usize..][..length as usize]
}
