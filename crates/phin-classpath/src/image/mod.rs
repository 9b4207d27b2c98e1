//! The JDK's run-time image, `lib/modules`.
//!
//! The file is a header, a perfect hash of the names `/module/path` (two tables of words), the locations, their
//! strings, and then the resources. It is read in place: a look-up touches only a few pages.

mod decompress;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::bytes::{Cursor, checked_size, corrupt};

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION: u32 = 0x0001_0000;
/// The FNV prime, which is also the first seed.
const HASH_PRIME: u32 = 0x0100_0193;

/// A run-time image, mapped for the life of the process.
#[derive(Clone, Copy)]
pub struct JdkImage {
    bytes: &'static [u8],
    redirects: &'static [[u8; 4]],
    offsets: &'static [[u8; 4]],
    locations: &'static [u8],
    strings: &'static [u8],
    resources: &'static [u8],
}

/// One resource's name, in parts, and the place of its bytes.
struct Location {
    module: &'static [u8],
    parent: &'static [u8],
    base: &'static [u8],
    extension: &'static [u8],
    offset: u64,
    /// Zero when the resource is stored as it is.
    compressed_size: u64,
    size: u64,
}

impl Location {
    fn path(&self) -> [&'static [u8]; 5] {
        let separator = |part: &[u8], text: &'static [u8]| if part.is_empty() { &[][..] } else { text };
        [self.parent, separator(self.parent, b"/"), self.base, separator(self.extension, b"."), self.extension]
    }
}

impl JdkImage {
    pub fn open(path: &Path) -> io::Result<JdkImage> {
        let file = File::open(path)?;
        #[allow(unsafe_code)]
        // SAFETY: the mapping is read-only and never unmapped. Like every JVM, we rely on a JDK being upgraded by
        // replacing this file, never by writing into it.
        let mapping = unsafe { memmap2::Mmap::map(&file)? };
        JdkImage::from_bytes(Box::leak(Box::new(mapping)))
    }

    pub fn from_bytes(bytes: &'static [u8]) -> io::Result<JdkImage> {
        let mut image = Cursor(bytes);
        if (image.u32()?, image.u32()?) != (MAGIC, VERSION) {
            return Err(corrupt("not a run-time image of a known version"));
        }
        image.take(8)?; // Flags and the count of resources.
        let table_size = image.u32()? as usize * 4;
        let locations_size = image.u32()? as usize;
        let strings_size = image.u32()? as usize;
        Ok(JdkImage {
            bytes,
            redirects: image.take(table_size)?.as_chunks().0,
            offsets: image.take(table_size)?.as_chunks().0,
            locations: image.take(locations_size)?,
            strings: image.take(strings_size)?,
            resources: image.0,
        })
    }

    /// The whole file.
    pub fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The resource at `path` (such as `java/lang/Object.class`) in `module`. It is borrowed unless the image is
    /// compressed.
    pub fn resource(&self, module: &[u8], path: &[u8]) -> io::Result<Option<Cow<'static, [u8]>>> {
        self.read(module, path.iter().copied())
    }

    /// The class file of the class `name` (such as `java/lang/Object`) in `module`.
    pub fn class(&self, module: &[u8], name: &[u8]) -> io::Result<Option<Cow<'static, [u8]>>> {
        self.read(module, name.iter().chain(b".class").copied())
    }

    pub fn has_module(&self, module: &[u8]) -> bool {
        matches!(self.find(module, b"module-info.class".iter().copied()), Ok(Some(_)))
    }

    /// The module that holds `package`, whose name may be written with slashes or dots.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&'static [u8]> {
        let dotted = package.iter().map(|&byte| if byte == b'/' { b'.' } else { byte });
        let location = self.find(b"packages", dotted).ok()??;
        // Every module with such a folder is listed, flagged if the folder holds only other folders.
        let mut modules = Cursor(self.stored(&location).ok()?);
        loop {
            let (is_empty, name) = (modules.u32().ok()?, modules.u32().ok()?);
            if is_empty == 0 {
                return self.string(name.into()).ok();
            }
        }
    }

    /// The module and name of every class in the image, `module-info` included, in no useful order.
    pub fn classes(&self) -> impl Iterator<Item = io::Result<(&'static [u8], Vec<u8>)>> + '_ {
        (0..self.offsets.len()).filter_map(|slot| match self.location(slot) {
            Ok(found) if found.extension != b"class" || matches!(found.module, b"modules" | b"packages") => None,
            found => Some(found.map(|found| (found.module, found.path()[..3].concat()))),
        })
    }

    fn read(&self, module: &[u8], path: impl Iterator<Item = u8> + Clone) -> io::Result<Option<Cow<'static, [u8]>>> {
        let Some(location) = self.find(module, path)? else { return Ok(None) };
        let stored = self.stored(&location)?;
        if location.compressed_size == 0 {
            return Ok(Some(Cow::Borrowed(stored)));
        }
        decompress::resource(self, stored).map(|plain| Some(Cow::Owned(plain)))
    }

    fn find(&self, module: &[u8], path: impl Iterator<Item = u8> + Clone) -> io::Result<Option<Location>> {
        if self.redirects.is_empty() {
            return Ok(None);
        }
        let slot_for = |seed: u32| {
            let name = b"/".iter().chain(module).chain(b"/").copied().chain(path.clone());
            let hash = name.fold(seed, |hash, byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash & 0x7FFF_FFFF) as usize % self.redirects.len()
        };
        let slot = match i32::from_le_bytes(self.redirects[slot_for(HASH_PRIME)]) {
            0 => return Ok(None),
            complement @ ..0 => !complement as usize,
            seed => slot_for(seed as u32),
        };
        // A perfect hash sends an absent name to some other resource.
        let location = self.location(slot)?;
        let is_match = location.module == module && location.path().into_iter().flatten().copied().eq(path);
        Ok(is_match.then_some(location))
    }

    /// Decodes a list of attributes, each a byte of kind and length and then a big-endian value.
    fn location(&self, slot: usize) -> io::Result<Location> {
        let start = self.offsets.get(slot).ok_or_else(|| corrupt("bad slot in the image's index"))?;
        let mut attributes = Cursor(self.locations);
        attributes.take(u32::from_le_bytes(*start) as usize)?;
        let mut values = [0; 7];
        loop {
            let head = usize::from(attributes.u8()?);
            let Some(kind) = (head >> 3).checked_sub(1) else { break };
            let value = values.get_mut(kind).ok_or_else(|| corrupt("unknown attribute in the image's index"))?;
            *value = attributes.big_endian(0, (head & 7) + 1)?;
        }
        let [module, parent, base, extension, offset, compressed_size, size] = values;
        Ok(Location {
            module: self.string(module)?,
            parent: self.string(parent)?,
            base: self.string(base)?,
            extension: self.string(extension)?,
            offset,
            compressed_size,
            size,
        })
    }

    fn string(&self, offset: u64) -> io::Result<&'static [u8]> {
        let rest = self.strings.get(offset as usize..).unwrap_or_default();
        let string = std::ffi::CStr::from_bytes_until_nul(rest).map_err(|_| corrupt("bad string in the image"))?;
        Ok(string.to_bytes())
    }

    fn stored(&self, location: &Location) -> io::Result<&'static [u8]> {
        let mut resources = Cursor(self.resources);
        resources.take(location.offset as usize)?;
        let size = if location.compressed_size == 0 { location.size } else { location.compressed_size };
        resources.take(checked_size(size)?)
    }
}

impl std::fmt::Debug for JdkImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "JdkImage({} resources)", self.offsets.len())
    }
}
