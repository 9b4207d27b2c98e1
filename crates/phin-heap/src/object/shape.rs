//! What the collector knows of a class: how large its instances and its mirror are, and where they hold references.
//!
//! A shape is the first field of a class record, so an object's class word is the address of its shape.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use phin_abi::class;
use phin_abi::object::{ALIGNMENT, ARRAY_DATA, HEADER_SIZE};

use super::SLOT_SIZE;

/// How a subclass of `java.lang.ref.Reference` holds its referent, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Instance,
    PrimitiveArray,
    ReferenceArray,
    /// Needs `Heap::set_reference_layout`.
    Reference(Strength),
    /// `java.lang.Class`. The static fields of the class that an instance stands for follow its own fields.
    Mirror,
    /// A subclass of `java.lang.ClassLoader`. Needs `Heap::set_loader_unit_offset`.
    Loader,
    /// Owns frames that the VM keeps outside the heap. Needs `Heap::set_stack_key_offset`.
    Stack,
}

/// Dropping a shape frees memory only if it has references beyond the first 256 bytes.
#[derive(Debug)]
#[repr(C)]
pub struct Shape {
    size: u32,
    kind: Kind,
    /// One bit for each of the first 64 slots. See `near_bit`.
    near: u64,
    unit: u32,
    mirror_size: AtomicU32,
    statics_offset: AtomicU32,
    statics_count: AtomicU32,
    /// The offsets of the other references.
    far: Box<[u32]>,
}

const _: () = assert!(offset_of!(Shape, size) == class::SIZE as usize);
const _: () = assert!(size_of::<Shape>() == class::SHAPE_SIZE as usize);

impl Shape {
    /// Describes any class that is not an array. `size` includes the header and is rounded up here. `references` holds
    /// the byte offset of every reference field once: inherited ones too, and a `Reference`'s `referent`.
    pub fn instance(kind: Kind, size: u32, references: impl IntoIterator<Item = u32>, unit: u32) -> Shape {
        assert!(!matches!(kind, Kind::PrimitiveArray | Kind::ReferenceArray));
        let size = size.max(HEADER_SIZE as u32).next_multiple_of(ALIGNMENT as u32);
        let (mut near, mut far) = (0, Vec::new());
        for offset in references {
            assert!((HEADER_SIZE as u32..size).contains(&offset) && offset.is_multiple_of(SLOT_SIZE as u32));
            match near_bit(offset) {
                0 => far.push(offset),
                bit => near |= bit,
            }
        }
        Shape { near, far: far.into(), ..Shape::plain(kind, size, unit) }
    }

    /// An array of elements of `1 << element_shift` bytes.
    pub fn primitive_array(element_shift: u32) -> Shape {
        assert!(element_shift <= 3);
        Shape::plain(Kind::PrimitiveArray, element_shift, 0)
    }

    /// `unit` is that of the element class.
    pub fn reference_array(unit: u32) -> Shape {
        Shape::plain(Kind::ReferenceArray, SLOT_SIZE.ilog2(), unit)
    }

    fn plain(kind: Kind, size: u32, unit: u32) -> Shape {
        let [mirror_size, statics_offset, statics_count] = Default::default();
        Shape { size, kind, near: 0, unit, mirror_size, statics_offset, statics_count, far: Box::default() }
    }

    /// Describes this class's mirror: its total size, and the byte offset and number of its static references. Call
    /// this before allocating the mirror. It comes apart because the first classes load before `java.lang.Class`.
    pub fn set_mirror_layout(&self, size: u32, statics_offset: u32, statics_count: u32) {
        let end = statics_offset as usize + statics_count as usize * SLOT_SIZE;
        assert!(statics_count == 0 || (statics_offset.is_multiple_of(SLOT_SIZE as u32) && end <= size as usize));
        self.mirror_size.store(size.next_multiple_of(ALIGNMENT as u32), Relaxed);
        self.statics_offset.store(statics_offset, Relaxed);
        self.statics_count.store(statics_count, Relaxed);
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[inline]
    pub fn unit(&self) -> u32 {
        self.unit
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::PrimitiveArray | Kind::ReferenceArray)
    }

    /// The aligned size of an instance, or log2 of the element size in an array class.
    #[inline]
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The aligned size of an array of this class.
    #[inline]
    pub fn array_size(&self, length: u32) -> usize {
        (ARRAY_DATA as usize + ((length as usize) << self.size) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
    }

    #[inline]
    pub fn mirror_size(&self) -> usize {
        self.mirror_size.load(Relaxed) as usize
    }

    /// The offsets of an instance's reference fields, in no particular order.
    pub fn reference_offsets(&self) -> impl Iterator<Item = u32> {
        near_offsets(self.near).chain(self.far.iter().copied())
    }

    /// Leaves out the field at `skipped`, which is 0 or lies in the first 256 bytes.
    #[inline(always)]
    pub(crate) fn for_each_reference(&self, skipped: u32, mut visit: impl FnMut(u32)) {
        for offset in near_offsets(self.near & !near_bit(skipped)) {
            visit(offset);
        }
        for &offset in &self.far {
            visit(offset);
        }
    }

    /// The byte offsets of the static references in this class's mirror.
    #[inline]
    pub(crate) fn statics(&self) -> Range<usize> {
        let start = self.statics_offset.load(Relaxed) as usize;
        start..start + self.statics_count.load(Relaxed) as usize * SLOT_SIZE
    }

    pub(crate) fn is_near(offset: u32) -> bool {
        near_bit(offset) != 0
    }
}

/// The bit for a field, or 0 if it is too far. Low bits stand for late fields, so that a tracer's stack pops the first
/// field first and copies keep the order in which programs tend to read them.
#[inline(always)]
fn near_bit(offset: u32) -> u64 {
    (1u64 << 63).unbounded_shr(offset / SLOT_SIZE as u32)
}

#[inline(always)]
fn near_offsets(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        (bits != 0).then(|| {
            let slot = u64::BITS - 1 - bits.trailing_zeros();
            bits &= bits - 1;
            slot * SLOT_SIZE as u32
        })
    })
}
