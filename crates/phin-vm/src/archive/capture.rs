//! Copying objects into an [image](phin_heap::Placement). The originals are left as they are.

use std::sync::atomic::Ordering::Relaxed;

use phin_abi::object::{ALIGNMENT, CLASS, HASH_SHIFT, HEADER_SIZE, MARK};
use phin_heap::{Kind, Ref};
use phin_link::Storage;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use crate::class::INJECTED_FIELDS;
use crate::{ClassRef, FieldRef, LoaderRef, Obj, Thread, classes};

/// Why there can be no archive.
#[derive(Debug)]
pub struct Unarchivable(pub String);

/// No other thread may be changing the objects.
pub struct Capture<'t> {
    t: &'t Thread,
    /// Fields that are left zero, as class, offset and size.
    omitted: Vec<(ClassRef, usize, usize)>,
    /// In the order of their places.
    objects: Vec<Obj<'t>>,
    places: FxHashMap<Ref, u32>,
    size: usize,
    classes: Vec<ClassRef>,
    /// Class index, offset in the mirror, and place.
    statics: Vec<[u32; 3]>,
}

impl<'t> Capture<'t> {
    /// `omitted` names reference fields, by boot class and name, that the copies are to have null.
    pub fn new(t: &'t Thread, omitted: &[(&'static str, &'static str)]) -> Self {
        let references = omitted.iter().map(|&(class, name)| (class, name, Storage::Reference));
        let locate = |(class, name, storage): (&str, &str, Storage)| {
            let class = LoaderRef::boot().lookup(class.as_bytes())?;
            let offset = class.offset_of_field(name).unwrap_or_else(|| panic!("this JDK has no {class:?}.{name}"));
            Some((class, offset as usize, if matches!(storage, Storage::Long) { 8 } else { 4 }))
        };
        let omitted = references.chain(INJECTED_FIELDS).filter_map(locate).collect();
        let (objects, places, classes, statics) = Default::default();
        Capture { t, omitted, objects, places, size: 0, classes, statics }
    }

    /// Those of the objects so far, and those given to [`class_index`](Self::class_index).
    pub fn classes(&self) -> &[ClassRef] {
        &self.classes
    }

    /// Where the class will be in [`Restored::classes`](super::Restored).
    pub fn class_index(&mut self, class: ClassRef) -> u32 {
        self.classes.iter().position(|&known| known == class).unwrap_or_else(|| {
            self.classes.push(class);
            self.classes.len() - 1
        }) as u32
    }

    /// Adds the value of a static reference field, which restoring will put back. Gives the classes of all the objects
    /// that it leads to.
    pub fn add_static(&mut self, field: FieldRef) -> Result<Vec<ClassRef>, Unarchivable> {
        let value = field.class.mirror(self.t).load_reference(field.offset() as usize, Relaxed);
        let (mut pending, mut seen, mut classes) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(object) = pending.pop() {
            if !object.is_null() && seen.insert(object.raw()) {
                if !classes.contains(&object.class()) {
                    self.admit(object.class())?;
                    classes.push(object.class());
                }
                self.places.entry(object.raw()).or_insert_with(|| {
                    let place = (self.size / ALIGNMENT) as u32 + 1;
                    self.objects.push(object);
                    self.size += object.size();
                    place
                });
                self.for_each_reference(object, |_, target| pending.push(target));
            }
        }
        let row = [self.class_index(field.class), field.offset(), self.place_of(value)?];
        self.statics.push(row);
        Ok(classes)
    }

    /// The place of null, or of an object that has been added.
    pub fn place_of(&self, object: Obj<'_>) -> Result<u32, Unarchivable> {
        let place = if object.is_null() { Some(0) } else { self.places.get(&object.raw()).copied() };
        place.ok_or_else(|| Unarchivable(format!("a {:?} lies outside the graph", object.class())))
    }

    fn admit(&mut self, class: ClassRef) -> Result<(), Unarchivable> {
        let is_plain = !matches!(class.shape().kind(), Kind::Mirror | Kind::Reference(_)) && !class.has_finalizer();
        // Restoring finds classes by name, before there are modules.
        let in_base = class.module().is_some_and(|module| module.is_base()) && !class.element().is_hidden();
        if !(is_plain && in_base) {
            return Err(Unarchivable(format!("the graph holds a {class:?}")));
        }
        self.class_index(class);
        Ok(())
    }

    fn omitted_in(&self, class: ClassRef) -> impl Iterator<Item = (usize, usize)> {
        self.omitted.iter().filter(move |field| class.is_subtype_of(field.0)).map(|field| (field.1, field.2))
    }

    fn for_each_reference(&self, object: Obj<'t>, mut visit: impl FnMut(usize, Obj<'t>)) {
        let (class, visit) = (object.class(), |offset| visit(offset, object.load_reference(offset, Relaxed)));
        if class.shape().kind() == Kind::ReferenceArray {
            (0..object.length()).map(|index| object.element_offset(index)).for_each(visit);
        } else {
            let offsets = class.shape().reference_offsets().map(|offset| offset as usize);
            offsets.filter(|&offset| self.omitted_in(class).all(|field| field.0 != offset)).for_each(visit);
        }
    }

    fn copy(&self, object: Obj<'t>, class_index: u32, copy: &mut [u8]) {
        for (offset, word) in (0..).step_by(8).zip(copy.as_chunks_mut().0).skip(HEADER_SIZE as usize / 8) {
            *word = object.load::<u64>(offset, Relaxed).to_le_bytes();
        }
        self.omitted_in(object.class()).for_each(|(offset, size)| copy[offset..][..size].fill(0));
        let mut put = |offset: usize, word: u32| copy[offset..][..4].copy_from_slice(&word.to_le_bytes());
        // Hash tables in the graph count on the identity hashes.
        put(MARK as usize, object.mark().load(Relaxed) >> HASH_SHIFT << HASH_SHIFT);
        put(CLASS as usize, class_index);
        self.for_each_reference(object, |offset, target| {
            put(offset, self.places.get(&target.raw()).copied().unwrap_or(0));
        });
    }

    /// Writes what [`Image::read`](super::Image::read) reads.
    pub fn write(&self, writer: &mut Writer) {
        writer.word(self.classes.len() as u32);
        self.classes.iter().for_each(|class| writer.bytes(class.name()));
        writer.words(self.statics.iter().flatten().copied());

        let indices: FxHashMap<ClassRef, u32> = self.classes.iter().copied().zip(0..).collect();
        let (mut image, mut interned) = (vec![0; self.size], Vec::new());
        for &object in &self.objects {
            let place = self.places[&object.raw()];
            self.copy(
                object,
                indices[&object.class()],
                &mut image[(place as usize - 1) * ALIGNMENT..][..object.size()],
            );
            if Some(object.class()) == classes::STRING.lookup() {
                interned.extend(self.t.hash_if_interned(object).map(|hash| [hash, place]));
            }
        }
        writer.words(interned.into_iter().flatten());
        writer.bytes(&image);
    }
}
