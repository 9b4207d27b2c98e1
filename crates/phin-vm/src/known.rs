//! Names for classes, fields and methods of the boot loader. Each is a `static` beside the code that uses it, costs
//! nothing at start-up, and finds its target at first use. A class that has moved is found under
//! [the running JDK's name](running_name) for it.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use phin_classfile::MemberKey;

use crate::versions::{running_descriptor, running_name};
use crate::{ClassRef, JResult, LoaderRef, MethodRef, Thread, Value, errors};

pub struct KnownClass {
    name: &'static str,
    found: AtomicU32,
}

impl KnownClass {
    /// `name` is in internal form, and may be an array's.
    pub const fn new(name: &'static str) -> Self {
        KnownClass { name, found: AtomicU32::new(0) }
    }

    #[inline]
    pub fn load(&self, t: &mut Thread) -> JResult<ClassRef> {
        if let Some(class) = self.lookup() {
            return Ok(class);
        }
        let class = t.load_class(LoaderRef::boot(), running_name(self.name.as_bytes()))?;
        self.found.store(class.address(), Release);
        Ok(class)
    }

    pub fn initialised(&self, t: &mut Thread) -> JResult<ClassRef> {
        let class = self.load(t)?;
        t.initialise(class)?;
        Ok(class)
    }

    /// `None` while the class is not loaded, and so has no instances.
    #[inline]
    pub fn lookup(&self) -> Option<ClassRef> {
        // SAFETY: only the addresses of boot classes are stored, and those are never unloaded.
        unsafe { ClassRef::from_address(self.found.load(Acquire)) }.or_else(|| {
            let class = LoaderRef::boot().lookup(running_name(self.name.as_bytes()));
            class.inspect(|class| self.found.store(class.address(), Release))
        })
    }
}

/// An instance field, declared or [injected](crate::class::INJECTED_FIELDS), that holds a `T`.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    offset: AtomicU32,
    value: PhantomData<fn() -> T>,
}

impl<T> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        KnownField { class, name, offset: AtomicU32::new(0), value: PhantomData }
    }

    /// # Panics
    /// If the class is not loaded or has no such field.
    #[inline]
    pub fn offset(&self) -> usize {
        match self.offset.load(Relaxed) {
            0 => self.find(),
            offset => offset as usize,
        }
    }

    #[cold]
    fn find(&self) -> usize {
        let class = LoaderRef::boot().lookup(running_name(self.class.as_bytes()));
        let offset = class.and_then(|class| class.offset_of_field(self.name));
        let offset = offset.unwrap_or_else(|| panic!("this JDK has no field {}.{}", self.class, self.name));
        self.offset.store(offset, Relaxed);
        offset as usize
    }
}

pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    found: AtomicU32,
}

impl KnownMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        KnownMethod { class: KnownClass::new(class), name, descriptor, found: AtomicU32::new(0) }
    }

    /// Loads and initialises the class.
    pub fn resolve(&self, t: &mut Thread) -> JResult<MethodRef> {
        let class = self.class.initialised(t)?;
        // SAFETY: only the addresses of boot classes' methods are stored, and those are never unloaded.
        if let Some(method) = unsafe { MethodRef::from_address(self.found.load(Acquire)) } {
            return Ok(method);
        }
        let descriptor = running_descriptor(self.descriptor);
        let key = MemberKey::new(self.name.as_bytes(), descriptor.as_bytes());
        let Some(method) = phin_link::lookup_method(class, &key).map(MethodRef::of) else {
            let message = format!("{}.{}{}", self.class.name, self.name, self.descriptor);
            return Err(t.throw(errors::NO_SUCH_METHOD, message));
        };
        self.found.store(method.address(), Release);
        Ok(method)
    }

    /// Calls the method; a virtual one is selected on its receiver, which must not be null.
    pub fn call(&self, t: &mut Thread, arguments: &[Value]) -> JResult<Value> {
        let method = self.resolve(t)?;
        t.invoke_virtual(method, arguments)
    }

    /// Creates an instance with this constructor.
    pub fn construct(&self, t: &mut Thread, arguments: &[Value]) -> JResult<crate::Handle> {
        let constructor = self.resolve(t)?;
        t.construct(constructor, arguments)
    }
}

/// The classes that many modules need.
pub mod classes {
    use super::KnownClass;

    pub static OBJECT: KnownClass = KnownClass::new("java/lang/Object");
    pub static CLASS: KnownClass = KnownClass::new("java/lang/Class");
    pub static STRING: KnownClass = KnownClass::new("java/lang/String");
    pub static THREAD: KnownClass = KnownClass::new("java/lang/Thread");
    pub static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
    pub static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
    pub static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");
}
