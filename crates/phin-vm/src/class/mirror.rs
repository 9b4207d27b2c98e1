//! Mirrors: the `java.lang.Class` objects, which also hold the static fields.

use std::sync::atomic::Ordering::{Acquire, Release};

use phin_heap::Request;

use super::ClassRef;
use crate::{Handle, JResult, KnownField, Obj, Reference, Thread, classes};

static LOADER: KnownField<Reference> = KnownField::new("java/lang/Class", "classLoader");
static MODULE: KnownField<Reference> = KnownField::new("java/lang/Class", "module");
static COMPONENT: KnownField<Reference> = KnownField::new("java/lang/Class", "componentType");
static DOMAIN: KnownField<Reference> = KnownField::new("java/lang/Class", "protectionDomain");
static MODIFIERS: KnownField<u16> = KnownField::new("java/lang/Class", "modifiers");
static IS_PRIMITIVE: KnownField<u8> = KnownField::new("java/lang/Class", "primitive");

impl ClassRef {
    #[inline]
    pub fn mirror(self, t: &Thread) -> Obj<'_> {
        // SAFETY: the slot is a root of the class's unit.
        unsafe { t.obj_from_word(self.mirror.load(Acquire).into()) }
    }

    /// An array class has its element's.
    pub fn protection_domain(self, t: &Thread) -> Obj<'_> {
        self.element().mirror(t).reference(&DOMAIN)
    }

    /// The `java.lang.Module`.
    pub fn module_object(self, t: &Thread) -> Obj<'_> {
        match self.module() {
            Some(module) => module.object(t),
            // The library tells that `java.base` is not yet defined by its classes having no module.
            None if classes::OBJECT.lookup().is_some_and(|object| object.module().is_none()) => Obj::NULL,
            None => self.loader.unnamed_module(t),
        }
    }

    /// Brings the mirror up to date once the module of an early class exists.
    pub(crate) fn assign_module(self, t: &Thread) {
        if let Some(mirror) = self.mirror(t).non_null().filter(|_| crate::versions::MODULES.apply()) {
            mirror.set_reference(&MODULE, self.module_object(t));
        }
    }
}

impl<'t> Obj<'t> {
    /// What `getClass` returns.
    #[inline]
    pub fn class_mirror(self) -> Obj<'t> {
        // SAFETY: the slot is a root of the class's unit, and no collection comes while `self` is borrowed.
        unsafe { Obj::from_raw(phin_heap::Ref(self.class().mirror.load(Acquire))) }
    }
}

impl Thread {
    /// A handle to the mirror, which keeps the class loaded.
    #[inline]
    pub fn mirror(&self, class: ClassRef) -> Handle {
        self.handle(class.mirror(self))
    }

    /// The class that a handle to a mirror stands for.
    #[inline]
    pub fn class_of_mirror(&self, mirror: Handle) -> ClassRef {
        self.get(mirror).mirrored_class()
    }

    /// Does nothing before `java.lang.Class` is loaded; the bootstrap comes back to those classes.
    pub(crate) fn create_mirror(&mut self, class: ClassRef, protection_domain: Handle) -> JResult<()> {
        let Some(class_class) = classes::CLASS.lookup() else { return Ok(()) };
        let mirror = self.allocate(Request::mirror(class_class.shape(), class.shape()))?;
        let mirror = self.get(mirror);
        class.mirror.store(mirror.raw().0, Release);
        mirror.set_reference(&LOADER, class.loader.object(self));
        mirror.set_reference(&DOMAIN, self.get(protection_domain));
        mirror.set_reference(&COMPONENT, class.component.map_or(Obj::NULL, |component| component.mirror(self)));
        if crate::versions::MIRROR_MODIFIERS.apply() {
            mirror.set(&MODIFIERS, class.modifiers() as u16);
            mirror.set(&IS_PRIMITIVE, class.is_primitive().into());
        }
        class.assign_module(self);
        Ok(())
    }
}
