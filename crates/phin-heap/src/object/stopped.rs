//! The collector's view of memory: plain loads and stores, since each object and slot has one worker that writes it.
//! Only the header of a young object is ever raced for.
//!
//! The collector's unsafety is gathered here. An `Object` or a `Slot` is made only from an address that the heap
//! allocated or that came from a root or a valid object, which `Heap::collect` has its caller vouch for, and it does
//! not outlive the collection.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use phin_abi::object::{ARRAY_DATA, ARRAY_LENGTH, CLASS, COLLECTOR_BITS, HEADER_SIZE, MARK, MIRROR_CLASS};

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

    /// The object keeps this stack alive, unless it is 0.
    #[inline(always)]
    fn stack(&mut self, _stack: u32) {}

    #[inline(always)]
    fn each_slot(&mut self, addresses: Range<usize>) {
        for index in 0..addresses.len() / SLOT_SIZE {
            self.slot(Slot(addresses.start + index * SLOT_SIZE));
        }
    }
}

/// An object's mark word and class word. A zero class word has two uses. In a young object that was copied, the mark
/// word is the new reference. In the old space it starts a gap between objects, and the mark word is the gap's size.
#[derive(Clone, Copy)]
pub(crate) struct Header(u64);

const _: () = assert!(MARK == 0 && CLASS == 4 && cfg!(target_endian = "little"));

impl Header {
    #[inline(always)]
    fn class(self) -> u32 {
        (self.0 >> u32::BITS) as u32
    }

    #[inline(always)]
    pub fn forwarded(self) -> Option<Ref> {
        (self.class() == 0).then_some(Ref(self.0 as u32))
    }

    /// How many young collections the object has survived.
    #[inline(always)]
    pub fn age(self) -> u32 {
        (self.0 as u32 & COLLECTOR_BITS) >> AGE_SHIFT
    }

    /// Needs an age below `Object::MAX_AGE`.
    #[inline(always)]
    pub fn older(self) -> Header {
        Header(self.0 + (1 << AGE_SHIFT))
    }
}

#[inline(always)]
fn shape_at<'a>(address: u32) -> &'a Shape {
    // SAFETY: callers read the address of a class record from an object, and the VM frees none that a pass can meet.
    unsafe { &*(address as usize as *const Shape) }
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
    pub fn shape<'a>(self) -> &'a Shape {
        shape_at(self.read(CLASS as usize))
    }

    /// The class that a mirror stands for.
    #[inline(always)]
    fn mirrored<'a>(self) -> &'a Shape {
        shape_at(self.read(MIRROR_CLASS as usize))
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.size_as(self.shape())
    }

    /// The size of an object that had this header, and may have been forwarded since.
    #[inline(always)]
    pub fn size_by(self, header: Header) -> usize {
        self.size_as(shape_at(header.class()))
    }

    #[inline(always)]
    fn size_as(self, shape: &Shape) -> usize {
        if shape.is_array() {
            shape.array_size(self.read(ARRAY_LENGTH as usize))
        } else if shape.kind() == Kind::Mirror {
            self.mirrored().mirror_size()
        } else {
            shape.size() as usize
        }
    }

    #[inline(always)]
    fn header_cell<'a>(self) -> &'a AtomicU64 {
        // SAFETY: the module's invariant; objects are aligned.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        Header(self.header_cell().load(Relaxed))
    }

    /// Replaces `header` with the address of the copy to come. If another worker was first, the error is its copy.
    #[inline(always)]
    pub fn forward(self, header: Header, copy: Object, contended: bool) -> Result<(), Ref> {
        let (cell, forwarding) = (self.header_cell(), copy.reference().0.into());
        if contended {
            cell.compare_exchange(header.0, forwarding, Relaxed, Relaxed).map_err(|other| Ref(other as u32))?;
        } else {
            cell.store(forwarding, Relaxed);
        }
        Ok(())
    }

    pub fn make_gap(self, size: usize) {
        self.header_cell().store(size as u64, Relaxed);
    }

    /// `None` if this place in the old space holds an object.
    #[inline(always)]
    pub fn gap_size(self) -> Option<usize> {
        Some(self.header()).filter(|header| header.class() == 0).map(|header| header.0 as usize)
    }

    /// Copies to the top of a buffer, with a new header. Most objects are small, so they take one fixed-size move and no
    /// branch; those of over 72 bytes are copied exactly.
    #[inline(always)]
    pub fn copy_to(self, address: usize, size: usize, header: Header) -> Object {
        const STEP: usize = Object::COPY_OVERRUN;
        const BODY: usize = HEADER_SIZE as usize;
        let (from, to, size) = ((self.0 + BODY) as *const u8, (address + BODY) as *mut u8, size - BODY);
        Object(address).header_cell().store(header.0, Relaxed);
        // SAFETY: the spaces are disjoint and mapped well beyond their tops. What is copied from beyond the object lands
        // in the free part of the caller's own buffer, and is never read.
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
                    let class = self.mirrored();
                    let statics = class.statics();
                    tracer.unit(class.unit());
                    tracer.slots(self.0 + statics.start..self.0 + statics.end);
                }
                Kind::Loader => tracer.unit(self.read(layout.loader_unit as usize)),
                Kind::Stack => tracer.stack(self.read(layout.stack_key as usize)),
            }
        }
        shape.for_each_reference(
            skipped,
            #[inline(always)]
            |offset| tracer.slot(self.slot(offset)),
        );
    }
}
