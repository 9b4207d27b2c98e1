//! Turning an image back into objects.

use std::sync::atomic::Ordering::Relaxed;

use phin_heap::Placement;

use super::{Reader, Words};
use crate::{ClassRef, JResult, LoaderRef, Obj, Thread, vm};

/// What a [`Capture`](super::Capture) wrote.
pub struct Image {
    class_names: Vec<&'static [u8]>,
    statics: Words<'static>,
    interned: Words<'static>,
    objects: &'static [u8],
}

pub struct Restored<'t> {
    t: &'t Thread,
    placement: Placement,
    pub classes: Vec<ClassRef>,
}

impl Image {
    pub fn read(reader: &mut Reader<'static>) -> Option<Image> {
        let (class_names, statics) = (reader.list(Reader::bytes)?, reader.words()?);
        Some(Image { class_names, statics, interned: reader.words()?, objects: reader.bytes()? })
    }

    /// Loads the classes, without initialising them, makes the objects and sets the static fields. `None` means that
    /// the heap has no room, and nothing was set.
    ///
    /// # Safety
    /// This build wrote the image, on these JDK classes. No string has been interned yet.
    pub unsafe fn restore<'t>(&self, t: &'t mut Thread) -> JResult<Option<Restored<'t>>> {
        let classes = self.class_names.iter().map(|name| t.load_class(LoaderRef::boot(), name));
        let classes = classes.collect::<JResult<Vec<_>>>()?;
        let addresses: Vec<u32> = classes.iter().map(|class| class.address()).collect();
        // SAFETY: the image fits the classes, as the caller promises, and boot classes are never unloaded.
        let Some(placement) = (unsafe { vm().heap.place_image(self.objects, &addresses) }) else { return Ok(None) };
        vm().strings.adopt(self.interned.rows().map(|[hash, place]| (hash, placement.resolve(place))));
        for [class, offset, place] in self.statics.rows() {
            classes[class as usize].mirror(t).store(offset as usize, placement.resolve(place), Relaxed);
        }
        Ok(Some(Restored { t, placement, classes }))
    }
}

impl<'t> Restored<'t> {
    /// `place` came from [`Capture::place_of`](super::Capture::place_of).
    pub(crate) fn object(&self, place: u32) -> Obj<'t> {
        // SAFETY: the place is that of an object, and the thread has been borrowed since the image was placed.
        unsafe { self.t.obj_from_word(self.placement.resolve(place).0.into()) }
    }

    pub(crate) fn thread(&self) -> &'t Thread {
        self.t
    }
}
