//! The collector's view of memory: plain loads and stores, with no other thread watching.
//!
//! The collector's unsafety is gathered here. An `Object` or a `Slot` is made only from an address that the heap
//! allocated or that came from a root or a valid object, which `Heap::collect` has its caller vouch for, and it does
//! not outlive the collection.

use std::ops::Range;
use std::ptr;

use phin_abi::object::{ARRAY_DATA, ARRAY_LENGTH, CLASS, COLLECTOR_BITS, MARK, MIRROR_CLASS};

use super::{Kind, Ref, Shape, Strength};
use crate::config::Layout;
use crate::memory::{YOUNG_START, cards};

pub(crate) const SLOT_SIZE: usize = size_of::<Ref>();
const AGE_SHIFT: u32 = COLLECTOR_BITS.trailing_zeros();

/// A place that holds a reference.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

impl Slot {
    #[inline(always)]
    pub fn at(address: usize) -> Slot {
        Slot(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn get(self) -> Ref {
        // SAFETY: the module's invariant.
        unsafe { (self.0 as *const Ref).read_unaligned() }
    }

    #[inline(always)]
    pub fn set(self, value: Ref) {
        // SAFETY: the module's invariant.
        unsafe { (self.0 as *mut Ref).write_unaligned(value) }
    }

    /// Sets a slot within the heap, and marks its card if it now leads from old to young.
    #[inline(always)]
    pub fn set_and_remember(self, value: Ref) {
        self.set(value);
        if self.0 < YOUNG_START && value.is_young() {
            // SAFETY: the slot is in the heap.
            unsafe { cards::mark_card(self.0) }
        }
    }
}

/// Receives what `Object::scan` finds.
pub(crate) trait Tracer {
    fn slot(&mut self, slot: Slot);

    /// Adjacent slots, of which there may be very many.
    #[inline(always)]
    fn slots(&mut self, addresses: Range<usize>) {
        self.each_slot(addresses);
    }

    /// Returns true to take charge of a `Reference`'s referent, which is otherwise an ordinary slot.
    #[inline(always)]
    fn discover(&mut self, _reference: Object, _strength: Strength) -> bool {
        false
    }

    /// The object keeps this metadata unit alive.
    #[inline(always)]
    fn unit(&mut self, _unit: u32) {}

    #[inline(always)]
    fn each_slot(&mut self, addresses: Range<usize>) {
        for index in 0..addresses.len() / SLOT_SIZE {
            self.slot(Slot(addresses.start + index * SLOT_SIZE));
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Object(usize);

impl From<Ref> for Object {
    #[inline(always)]
    fn from(reference: Ref) -> Object {
        Object(reference.address())
    }
}

impl Object {
    /// How far `copy_to` may read and write beyond an object.
    pub const COPY_OVERRUN: usize = 32;
    pub const MAX_AGE: u32 = COLLECTOR_BITS >> AGE_SHIFT;

    #[inline(always)]
    pub fn at(address: usize) -> Object {
        Object(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn reference(self) -> Ref {
        Ref::from_address(self.0)
    }

    #[inline(always)]
    pub fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the module's invariant; offsets come from the object's shape or the configured layout.
        unsafe { ((self.0 + offset) as *const T).read() }
    }

    #[inline(always)]
    pub fn write(self, offset: usize, value: u32) {
        // SAFETY: as in `read`.
        unsafe { ((self.0 + offset) as *mut u32).write(value) }
    }

    #[inline(always)]
    pub fn slot(self, offset: u32) -> Slot {
        Slot(self.0 + offset as usize)
    }

    #[inline(always)]
    fn shape_at<'a>(self, offset: i32) -> &'a Shape {
        // SAFETY: the word is the address of a class record, and the VM frees none that a pass can still meet.
        unsafe { &*(self.read::<u32>(offset as usize) as usize as *const Shape) }
    }

    #[inline(always)]
    pub fn shape<'a>(self) -> &'a Shape {
        self.shape_at(CLASS)
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let shape = self.shape();
        if shape.is_array() {
            shape.array_size(self.read(ARRAY_LENGTH as usize))
        } else if shape.kind() == Kind::Mirror {
            self.shape_at(MIRROR_CLASS).mirror_size()
        } else {
            shape.size() as usize
        }
    }

    /// How many young collections the object has survived.
    #[inline(always)]
    pub fn age(self) -> u32 {
        (self.read::<u32>(MARK as usize) & COLLECTOR_BITS) >> AGE_SHIFT
    }

    /// Needs an age below `MAX_AGE`.
    #[inline(always)]
    pub fn grow_older(self) {
        self.write(MARK as usize, self.read::<u32>(MARK as usize) + (1 << AGE_SHIFT));
    }

    /// A young object that was copied has a zero class word, and its new reference in the mark word.
    #[inline(always)]
    pub fn forwarded(self) -> Option<Ref> {
        (self.read::<u32>(CLASS as usize) == 0).then(|| self.read(MARK as usize))
    }

    #[inline(always)]
    pub fn forward_to(self, copy: Object) {
        self.write(MARK as usize, copy.reference().0);
        self.write(CLASS as usize, 0);
    }

    /// Copies to the top of another space. Most objects are small, so they take one fixed-size move and no branch.
    #[inline(always)]
    pub fn copy_to(self, address: usize, size: usize) -> Object {
        const STEP: usize = Object::COPY_OVERRUN;
        let (from, to) = (self.0 as *const u8, address as *mut u8);
        // SAFETY: the spaces are disjoint, each is mapped well beyond its top, and nothing lives above a top.
        unsafe {
            ptr::copy_nonoverlapping(from, to, STEP);
            if size > 2 * STEP {
                ptr::copy_nonoverlapping(from.add(STEP), to.add(STEP), size - STEP);
            } else if size > STEP {
                ptr::copy_nonoverlapping(from.add(STEP), to.add(STEP), STEP);
            }
        }
        Object(address)
    }

    /// Moves `bytes` bytes of adjacent objects, from this one on, to a range that may overlap them.
    #[inline(always)]
    pub fn slide_to(self, address: usize, bytes: usize) {
        // SAFETY: the compactor gives a destination in the old space that holds nothing still to be moved.
        unsafe { ptr::copy(self.0 as *const u8, address as *mut u8, bytes) }
    }

    #[inline(always)]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and x86-64 always has SSE.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(self.0 as *const i8);
        }
    }

    /// Tells `tracer` of everything that the object keeps alive.
    #[inline(always)]
    pub fn scan(self, layout: &Layout, tracer: &mut impl Tracer) {
        let shape = self.shape();
        tracer.unit(shape.unit());
        let mut skipped = 0;
        // Testing for the common kind first spares it an indirect jump.
        if shape.kind() != Kind::Instance {
            match shape.kind() {
                Kind::Instance | Kind::PrimitiveArray => return,
                Kind::ReferenceArray => {
                    let start = self.0 + ARRAY_DATA as usize;
                    return tracer.slots(start..start + self.read::<u32>(ARRAY_LENGTH as usize) as usize * SLOT_SIZE);
                }
                Kind::Reference(strength) => {
                    if tracer.discover(self, strength) {
                        skipped = layout.reference.referent;
                    }
                }
                Kind::Mirror => {
                    let class = self.shape_at(MIRROR_CLASS);
                    let statics = class.statics();
                    tracer.unit(class.unit());
                    tracer.slots(self.0 + statics.start..self.0 + statics.end);
                }
                Kind::Loader => tracer.unit(self.read(layout.loader_unit as usize)),
            }
        }
        shape.for_each_reference(
            skipped,
            #[inline(always)]
            |offset| tracer.slot(self.slot(offset)),
        );
    }
}
