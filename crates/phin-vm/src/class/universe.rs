//! The first classes, and what all classes share.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};
use phin_classfile::descriptor::Kind;
use phin_classfile::{ClassFile, ParseOptions};
use phin_link::Extent;

use super::{ClassRef, arrays, create};
use crate::execution::fatal;
use crate::{Handle, JResult, LoaderRef, Thread, classes, vm};

/// In the order of their discriminants, less `Reference`.
const PRIMITIVES: [Kind; 9] = {
    use Kind::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void]
};

#[derive(Default)]
pub(crate) struct Universe {
    /// The size of a `java.lang.Class`, after which its static fields begin.
    mirror_size: AtomicU32,
    empty_itable: AtomicU32,
    primitives: OnceLock<[ClassRef; 9]>,
    /// How many vtable placeholders exist.
    pub(super) selectors: Mutex<usize>,
    /// Guards every change of a class's state from `Linked` on, and announces the end of each initialisation.
    pub(super) initialisation: (Mutex<()>, Condvar),
}

impl Universe {
    pub(super) fn mirror_size(&self) -> u32 {
        self.mirror_size.load(Relaxed)
    }

    pub(super) fn empty_itable(&self) -> u32 {
        self.empty_itable.load(Relaxed)
    }
}

impl ClassRef {
    /// # Panics
    /// For `Kind::Reference`.
    pub fn primitive(kind: Kind) -> ClassRef {
        let index = PRIMITIVES.iter().position(|&primitive| primitive == kind).expect("a primitive kind");
        vm().universe.primitives.get().expect("the VM has bootstrapped")[index]
    }

    /// The class of arrays of a primitive other than `void`.
    pub fn primitive_array(kind: Kind) -> ClassRef {
        ClassRef::primitive(kind).known_array_class().expect("the VM has bootstrapped")
    }

    /// The primitive type with this Java keyword.
    pub fn primitive_named(name: &[u8]) -> Option<ClassRef> {
        PRIMITIVES.into_iter().find(|kind| kind.name().as_bytes() == name).map(ClassRef::primitive)
    }
}

impl Thread {
    /// Loads the classes without which no other can be loaded. It runs no Java code.
    pub fn bootstrap(&mut self) -> JResult<()> {
        let (universe, boot) = (&vm().universe, LoaderRef::boot());
        universe.empty_itable.store(boot.unit().allocate(16), Relaxed);
        // Every class's layout starts from the size of a mirror, that of `Class` included.
        let bytes = vm().loaders.find_boot_class(b"java/lang/Class").map(|found| found.0);
        let feature_version = vm().jdk.feature_version() as u16;
        let options = ParseOptions { trusted: true, feature_version, ..Default::default() };
        let file = bytes.and_then(|bytes| ClassFile::parse(bytes, &options).ok());
        let file = file.unwrap_or_else(|| fatal("the JDK has no usable java.lang.Class"));
        universe.mirror_size.store(create::lay_out(&file, true, Extent::HEADER, 0).instance.size(), Relaxed);

        classes::CLASS.load(self)?;
        universe.primitives.get_or_init(|| PRIMITIVES.map(arrays::create_primitive));
        for class in boot.unit().classes() {
            self.create_mirror(class, Handle::NULL)?;
        }
        for kind in PRIMITIVES.into_iter().filter(|&kind| kind != Kind::Void) {
            self.array_class(ClassRef::primitive(kind))?;
        }
        classes::STRING.load(self).map(drop)
    }
}
