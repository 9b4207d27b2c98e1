//! Objects that an earlier process laid end to end, brought into the old space in one piece.
//!
//! In an image, an object's class word is an index into a list of classes, and a reference is a *place*: one more than
//! its target's offset in units of the object alignment, or 0 for null.

use std::ops::Range;

use phin_abi::object::{ARRAY_DATA, ARRAY_LENGTH, CLASS};

use crate::memory::cards::ObjectStarts;
use crate::object::{Kind, Object, Ref, SLOT_SIZE, Slot};

/// Where an image has come to lie. A collection makes it stale.
#[derive(Clone, Copy, Debug)]
pub struct Placement(Ref);

impl Placement {
    #[inline]
    pub fn resolve(self, place: u32) -> Ref {
        if place == 0 { Ref::NULL } else { Ref(self.0.0 + place - 1) }
    }
}

/// Turns a copy of an image into objects. They refer only to each other, so their cards stay clean.
pub(crate) fn relocate(copy: Range<usize>, classes: &[u32], starts: &ObjectStarts) -> Placement {
    let placement = Placement(Ref::from_address(copy.start));
    let relocate = |slot: Slot| slot.set(placement.resolve(slot.get().0));
    let mut address = copy.start;
    while address < copy.end {
        let object = Object::at(address);
        object.write(CLASS as usize, classes[object.read::<u32>(CLASS as usize) as usize]);
        if object.shape().kind() == Kind::ReferenceArray {
            let offsets = (ARRAY_DATA as u32..).step_by(SLOT_SIZE);
            let length = object.read::<u32>(ARRAY_LENGTH as usize) as usize;
            offsets.take(length).for_each(|offset| relocate(object.slot(offset)));
        } else {
            object.shape().for_each_reference(0, |offset| relocate(object.slot(offset)));
        }
        starts.record(address, object.size());
        address += object.size();
    }
    placement
}
