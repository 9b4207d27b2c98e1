//! The built-in loaders' modules and packages in an archive.
//!
//! A run uses few of the JDK's packages, so a package gets its record when it is first looked up.

use std::sync::Arc;

use super::loader::hash_of;
use super::modules::Audiences;
use super::{Audience, LoaderRef, Module, ModuleDefinition, ModuleId, Package};
use crate::archive::{Capture, Reader, Restored, Unarchivable, Words, Writer};
use crate::{Thread, vm};

const ALL: u32 = u32::MAX;
const ALL_UNNAMED: u32 = u32::MAX - 1;

/// The modules of each loader that has any.
pub struct ArchivedModules(Vec<LoaderEntry>);

struct LoaderEntry {
    place: u32,
    modules: Vec<ModuleEntry>,
    index: Words<'static>,
    packages: &'static [u8],
}

struct ModuleEntry {
    id: u32,
    place: u32,
    definition: ModuleDefinition,
    reads: Words<'static>,
}

/// One loader's packages.
pub(super) struct ArchivedPackages {
    modules: Vec<Arc<Module>>,
    /// Sorted pairs of a name's hash and an offset in `packages`.
    index: Words<'static>,
    /// Each has its name, the index of its module, and whom it is exported to.
    packages: &'static [u8],
}

fn write_audiences(audiences: &Audiences, writer: &mut Writer) -> Result<(), Unarchivable> {
    let encode = |audience| match audience {
        Audience::All => Ok(ALL),
        Audience::AllUnnamed => Ok(ALL_UNNAMED),
        Audience::One(ModuleId::Named(id)) => Ok(id as u32),
        Audience::One(ModuleId::Unnamed(_)) => Err(Unarchivable("a module knows of an unnamed one".to_owned())),
    };
    let mut words = audiences.list().into_iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    words.sort_unstable();
    writer.words(words);
    Ok(())
}

fn decode_audiences(words: Words<'_>) -> impl Iterator<Item = Audience> {
    words.iter().map(|word| match word {
        ALL => Audience::All,
        ALL_UNNAMED => Audience::AllUnnamed,
        id => Audience::One(ModuleId::Named(id.into())),
    })
}

fn write_packages(loader: LoaderRef, modules: &[Arc<Module>], writer: &mut Writer) -> Result<(), Unarchivable> {
    let (mut all, mut packages, mut index) = (loader.packages(), Writer::default(), Vec::new());
    all.sort_unstable_by(|a, b| a.name().cmp(b.name()));
    for package in all {
        let owner = package.module().map(Module::id);
        let Some(module) = modules.iter().position(|module| Some(module.id()) == owner) else { continue };
        index.push([hash_of(package.name()) as u32, packages.position()]);
        packages.bytes(package.name());
        packages.word(module as u32);
        write_audiences(&package.exports, &mut packages)?;
    }
    index.sort_unstable();
    writer.words(index.into_iter().flatten());
    writer.bytes(&packages.finish());
    Ok(())
}

impl ModuleEntry {
    fn write(t: &Thread, module: &Module, capture: &Capture<'_>, writer: &mut Writer) -> Result<(), Unarchivable> {
        writer.word(module.id as u32);
        writer.word(capture.place_of(module.object(t))?);
        writer.word(module.is_open.into());
        for text in [Some(module.name()), module.version(), module.location()] {
            writer.bytes(text.unwrap_or_default().as_bytes());
        }
        write_audiences(&module.reads, writer)
    }

    fn read(reader: &mut Reader<'static>) -> Option<ModuleEntry> {
        let (id, place, is_open) = (reader.word()?, reader.word()?, reader.word()? != 0);
        let mut text = || str::from_utf8(reader.bytes()?).ok().map(|text| (!text.is_empty()).then(|| text.to_owned()));
        let (name, version, location) = (text()??, text()?, text()?);
        let definition = ModuleDefinition { name, version, location, is_open, packages: Vec::new() };
        Some(ModuleEntry { id, place, definition, reads: reader.words()? })
    }
}

impl ArchivedModules {
    /// Writes all the modules that exist. Their objects must be in `capture`.
    pub fn write(t: &Thread, capture: &Capture<'_>, writer: &mut Writer) -> Result<(), Unarchivable> {
        let loaders = vm().loaders.all();
        writer.word(loaders.len() as u32);
        for loader in loaders {
            let modules = loader.modules.lock().clone();
            writer.word(capture.place_of(loader.object(t))?);
            writer.word(modules.len() as u32);
            modules.iter().try_for_each(|module| ModuleEntry::write(t, module, capture, writer))?;
            write_packages(loader, &modules, writer)?;
        }
        Ok(())
    }

    pub fn read(reader: &mut Reader<'static>) -> Option<ArchivedModules> {
        let loader = |reader: &mut Reader<'static>| {
            let (place, modules) = (reader.word()?, reader.list(ModuleEntry::read)?);
            Some(LoaderEntry { place, modules, index: reader.words()?, packages: reader.bytes()? })
        };
        reader.list(loader).map(ArchivedModules)
    }

    /// Defines the modules, in a VM that has none yet.
    pub fn define(self, restored: &Restored<'_>) {
        for LoaderEntry { place, modules, index, packages } in self.0 {
            let loader = LoaderRef::of(restored.object(place));
            let define = |ModuleEntry { id, place, definition, reads }| {
                let module = Module::create(id.into(), restored.object(place), definition);
                module.reads.extend(decode_audiences(reads));
                module
            };
            let modules: Vec<_> = modules.into_iter().map(define).collect();
            loader.modules.lock().clone_from(&modules);
            let archived = loader.archived_packages.get_or_init(|| ArchivedPackages { modules, index, packages });
            loader.packages().iter().for_each(|package| archived.describe(package));
        }
        LoaderRef::boot().unit().classes().into_iter().for_each(|class| class.assign_module(restored.thread()));
    }
}

impl ArchivedPackages {
    /// The module and the exports.
    fn find(&self, name: &[u8]) -> Option<(&Arc<Module>, Words<'static>)> {
        self.index.values_of(hash_of(name) as u32).find_map(|offset| {
            let mut reader = Reader::new(self.packages.get(offset as usize..)?);
            reader.bytes().filter(|found| *found == name)?;
            Some((self.modules.get(reader.word()? as usize)?, reader.words()?))
        })
    }

    pub(super) fn contains(&self, name: &[u8]) -> bool {
        self.find(name).is_some()
    }

    /// Fills in a new record, if the archive knows the package.
    pub(super) fn describe(&self, package: &Package) {
        if let Some((module, exports)) = self.find(package.name()) {
            package.module.get_or_init(|| module.clone());
            package.exports.extend(decode_audiences(exports));
        }
    }
}
