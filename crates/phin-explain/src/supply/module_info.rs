//! Reads `module-info.class` (JVMS 4.7.25). The VM's parser refuses these files, as the JVMS says it must.

use rustc_hash::FxHashMap;

use crate::text::lossy;

const OPEN: u16 = 0x20;
const TRANSITIVE: u16 = 0x20;
const STATIC: u16 = 0x40;

#[derive(Default)]
pub(super) struct Descriptor {
    pub name: String,
    pub is_open: bool,
    pub requires: Vec<Requirement>,
    /// Exported and opened packages, which link alike. No targets means everybody.
    pub exports: FxHashMap<Vec<u8>, Vec<String>>,
    pub uses: Vec<Vec<u8>>,
    /// Each service with one of its providers.
    pub provides: Vec<(Vec<u8>, Vec<u8>)>,
    pub main_class: Option<Vec<u8>>,
}

pub(super) struct Requirement {
    pub module: String,
    pub is_transitive: bool,
    pub is_static: bool,
}

struct Reader<'a> {
    rest: &'a [u8],
    /// What follows each constant's tag; for a text, the text.
    pool: Vec<&'a [u8]>,
    /// How many more bytes of names may be copied. A small file can mention one long name very often.
    allowance: usize,
}

impl Descriptor {
    /// `None` if the file is malformed.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(b"\xca\xfe\xba\xbe")?.get(4..)?;
        let mut reader = Reader { rest, pool: vec![&[]], allowance: bytes.len() * 64 };
        reader.constants()?;
        reader.take(12)?; // Flags, name, and no superclass, interfaces, fields or methods.
        let mut descriptor = Self::default();
        for _ in 0..reader.word()? {
            let name = reader.constant()?;
            let length = usize::from(reader.word()?) << 16 | usize::from(reader.word()?);
            let after = reader.rest.get(length..)?;
            match name {
                b"Module" => descriptor.read_module(&mut reader)?,
                b"ModuleMainClass" => descriptor.main_class = Some(reader.name()?),
                _ => {}
            }
            reader.rest = after;
        }
        (!descriptor.name.is_empty()).then_some(descriptor)
    }

    fn read_module(&mut self, reader: &mut Reader<'_>) -> Option<()> {
        self.name = lossy(&reader.name()?);
        self.is_open = reader.word()? & OPEN != 0;
        reader.word()?;
        for _ in 0..reader.word()? {
            let (module, flags, _version) = (lossy(&reader.name()?), reader.word()?, reader.word()?);
            self.requires.push(Requirement {
                module,
                is_transitive: flags & TRANSITIVE != 0,
                is_static: flags & STATIC != 0,
            });
        }
        for _table in ["exports", "opens"] {
            for _ in 0..reader.word()? {
                let (package, _flags) = (reader.name()?, reader.word()?);
                let targets: Vec<_> = reader.names()?.iter().map(|target| lossy(target)).collect();
                let known = self.exports.entry(package).or_insert_with(|| targets.clone());
                if known.is_empty() || targets.is_empty() { known.clear() } else { known.extend(targets) }
            }
        }
        self.uses = reader.names()?;
        for _ in 0..reader.word()? {
            let service = reader.name()?;
            for provider in reader.names()? {
                reader.allowance = reader.allowance.checked_sub(service.len())?;
                self.provides.push((service.clone(), provider));
            }
        }
        Some(())
    }
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn word(&mut self) -> Option<u16> {
        self.take(2)?.try_into().ok().map(u16::from_be_bytes)
    }

    fn constants(&mut self) -> Option<()> {
        let count = self.word()?;
        while self.pool.len() < count.into() {
            let size = match self.take(1)?[0] {
                1 => self.word()?.into(),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => {
                    self.pool.push(&[]);
                    8
                }
                _ => return None,
            };
            let body = self.take(size)?;
            self.pool.push(body);
        }
        Some(())
    }

    fn constant(&mut self) -> Option<&'a [u8]> {
        let index = self.word()?;
        self.pool.get(usize::from(index)).copied()
    }

    /// The name in a module, package or class constant.
    fn name(&mut self) -> Option<Vec<u8>> {
        let index = u16::from_be_bytes(self.constant()?.try_into().ok()?);
        let name = self.pool.get(usize::from(index))?;
        self.allowance = self.allowance.checked_sub(name.len())?;
        Some(name.to_vec())
    }

    fn names(&mut self) -> Option<Vec<Vec<u8>>> {
        (0..self.word()?).map(|_| self.name()).collect()
    }
}
