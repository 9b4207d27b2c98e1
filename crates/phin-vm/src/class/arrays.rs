//! Array classes (JVMS 5.3.3) and primitive types, which have no class file.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use phin_abi::class as abi;
use phin_classfile::AccessFlags;
use phin_classfile::descriptor::{Kind, dimensions};
use phin_heap::{Kind as HeapKind, Shape};
use phin_link::Storage;

use super::{Class, ClassRef, State};
use crate::{Handle, JResult, LoaderRef, Thread, classes, errors, vm};

const MAX_DIMENSIONS: usize = 255;

fn finish(class: Class, is_secondary: bool, secondaries: Vec<ClassRef>) -> ClassRef {
    class.shape.set_mirror_layout(vm().universe.mirror_size(), 0, 0);
    class.set_state(State::Initialised);
    class.place(is_secondary, secondaries)
}

pub(super) fn create_primitive(kind: Kind) -> ClassRef {
    let boot = LoaderRef::boot();
    let home = (boot, boot.unit(), boot.package_of(b"java/lang/Object"));
    let blank = Class::blank(Shape::instance(HeapKind::Instance, 8, [], 0), kind.name().as_bytes().into(), home, None);
    finish(
        Class { kind, kind_flags: abi::FLAG_PRIMITIVE, modifiers: blank.flags.bits().into(), ..blank },
        false,
        Vec::new(),
    )
}

impl ClassRef {
    /// The class of arrays of this type, if it has been created.
    #[inline]
    pub fn known_array_class(self) -> Option<ClassRef> {
        // SAFETY: an array class belongs to its component's unit.
        unsafe { ClassRef::from_address(self.array_class.load(Acquire)) }
    }
}

impl Thread {
    /// The class of arrays of `component`, which must not be `void`.
    #[inline]
    pub fn array_class(&mut self, component: ClassRef) -> JResult<ClassRef> {
        match component.known_array_class() {
            Some(class) => Ok(class),
            None => self.scope(|t| t.create_array_class(component)),
        }
    }

    fn create_array_class(&mut self, component: ClassRef) -> JResult<ClassRef> {
        self.check_recursion()?;
        if dimensions(component.name()) >= MAX_DIMENSIONS {
            return Err(self.throw(errors::ILLEGAL_ARGUMENT, "Array has too many dimensions"));
        }
        let object = classes::OBJECT.load(self)?;
        let interfaces = [classes::CLONEABLE.load(self)?, classes::SERIALIZABLE.load(self)?];
        // JLS 4.10.3: arrays are subtypes of each other as their components are.
        let parent = component.display_parent.map_or(Ok(object), |parent| self.array_class(parent))?;
        let mut secondaries = [parent.secondaries(), &interfaces].concat();
        for &supertype in component.secondaries().iter().filter(|&&supertype| supertype != component) {
            secondaries.push(self.array_class(supertype)?);
        }
        secondaries.sort_unstable();
        secondaries.dedup();

        let shape = match component.kind {
            Kind::Reference => Shape::reference_array(component.unit.id()),
            primitive => Shape::primitive_array(Storage::of(primitive).size().ilog2()),
        };
        let name = [b"[", &*component.descriptor()].concat().into();
        let blank =
            Class::blank(shape, name, (component.loader, component.unit, component.package.clone()), Some(object));
        let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
        let fixed = AccessFlags::ABSTRACT | AccessFlags::FINAL;
        let boolean = if component.kind == Kind::Boolean { abi::FLAG_BOOLEAN_ARRAY } else { 0 };
        let record = Class {
            component: Some(component),
            kind_flags: abi::FLAG_ARRAY | abi::FLAG_CLONEABLE | boolean,
            modifiers: component.modifiers & u32::from(visibility.bits()) | u32::from(fixed.bits()),
            element_kind: Some(component.kind),
            flags: component.flags & AccessFlags::PUBLIC | fixed,
            display_parent: Some(parent),
            vtable_length: object.vtable_length,
            interfaces: interfaces.into(),
            ..blank
        };
        let class = finish(record, component.display_offset == 0, secondaries);
        self.create_mirror(class, Handle::NULL)?;
        _ = component.array_class.compare_exchange(0, class.address(), AcqRel, Acquire);
        Ok(component.known_array_class().unwrap_or(class))
    }
}
