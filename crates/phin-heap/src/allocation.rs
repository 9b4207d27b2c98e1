//! What to allocate, and the buffers that threads allocate from without a lock.

use std::marker::PhantomData;
use std::mem::offset_of;

use phin_abi::object::{ARRAY_LENGTH, CLASS, MIRROR_CLASS};
use phin_abi::space::METADATA;
use phin_abi::thread::{TLAB_END, TLAB_TOP};

use crate::object::{Kind, Object, Ref, Shape};

/// The free part of a thread's allocation buffer. It is zeroed and young.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    pub top: usize,
    pub end: usize,
}

const _: () = assert!(offset_of!(Tlab, end) - offset_of!(Tlab, top) == (TLAB_END - TLAB_TOP) as usize);

impl Tlab {
    pub const EMPTY: Tlab = Tlab { top: 0, end: 0 };

    /// Gives up the rest of the buffer. No buffer may outlive a collection. One that is simply dropped does no harm.
    pub fn retire(&mut self) {
        *self = Tlab::EMPTY;
    }

    #[inline]
    pub(crate) fn bump(&mut self, bytes: usize) -> Option<usize> {
        let start = self.top;
        (bytes <= self.end - start).then(|| {
            self.top = start + bytes;
            start
        })
    }
}

/// An object to allocate. Its shapes must lie in `phin_abi::space::METADATA`.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    size: usize,
    class: u32,
    /// The word after the header: an array's length or a mirror's class.
    detail: u32,
    pub(crate) old: bool,
    shapes: PhantomData<&'a Shape>,
}

const _: () = assert!(ARRAY_LENGTH == MIRROR_CLASS);

impl<'a> Request<'a> {
    #[inline]
    pub fn instance(class: &'a Shape) -> Self {
        debug_assert!(!class.is_array() && class.kind() != Kind::Mirror);
        Request::new(class, class.size() as usize, 0)
    }

    #[inline]
    pub fn array(class: &'a Shape, length: u32) -> Self {
        debug_assert!(class.is_array());
        Request::new(class, class.array_size(length), length)
    }

    /// An instance of `java_lang_class` that stands for `class`, with `MIRROR_CLASS` set. It goes in the old space.
    pub fn mirror(java_lang_class: &'a Shape, class: &'a Shape) -> Self {
        assert!(java_lang_class.kind() == Kind::Mirror && class.mirror_size() >= java_lang_class.size() as usize);
        Request::new(java_lang_class, class.mirror_size(), class_word(class)).in_old_space()
    }

    /// For an object that is likely to live long, or that young collections must not move.
    #[inline]
    pub fn in_old_space(self) -> Self {
        Request { old: true, ..self }
    }

    /// The object's size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn new(class: &'a Shape, size: usize, detail: u32) -> Self {
        Request { size, class: class_word(class), detail, old: false, shapes: PhantomData }
    }

    /// Turns zeroed memory that was just claimed into the object.
    #[inline]
    pub(crate) fn initialise(&self, address: usize) -> Ref {
        let object = Object::at(address);
        object.write(CLASS as usize, self.class);
        if self.detail != 0 {
            object.write(ARRAY_LENGTH as usize, self.detail);
        }
        object.reference()
    }
}

#[inline]
fn class_word(shape: &Shape) -> u32 {
    let address = std::ptr::from_ref(shape) as usize;
    debug_assert!(METADATA.contains(&address));
    address as u32
}
