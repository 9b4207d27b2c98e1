//! Creating objects. Whatever takes `&mut Thread` may collect, and throws `OutOfMemoryError` if that does not help.

use std::sync::atomic::Ordering::Relaxed;

use phin_abi::object::HEADER_SIZE;
use phin_classfile::descriptor::Kind;
use phin_heap::{Cause, Ref, Request, Scalar};

use crate::{ClassRef, Handle, JResult, KnownMethod, Obj, Thread, errors, vm};

/// HotSpot's limit, which programs know.
const LONGEST_ARRAY: usize = i32::MAX as usize - 2;

static REGISTER_FINALIZER: KnownMethod =
    KnownMethod::new("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");

impl Thread {
    fn try_allocate(&self, request: Request<'_>) -> Option<Ref> {
        let (record, room) = (self.record(), self.record().buffer_room());
        // SAFETY: the buffer is this running thread's, and is retired at each collection.
        let object = unsafe { vm().heap.allocate(&mut *record.tlab.get(), request) }?;
        record.claimed.update(|claimed| claimed + request.size() + record.buffer_room() - room);
        Some(object)
    }

    /// The bytes of all the objects that this thread has allocated.
    pub fn allocated(&self) -> usize {
        self.record().claimed.get() - self.record().buffer_room()
    }

    #[inline]
    pub(crate) fn allocate(&mut self, request: Request<'_>) -> JResult<Handle> {
        let raw = match self.try_allocate(request) {
            Some(raw) => raw,
            None => self.collect_and_allocate(request)?,
        };
        // SAFETY: the object was allocated since the last safepoint.
        Ok(self.handle(unsafe { Obj::from_raw(raw) }))
    }

    #[cold]
    fn collect_and_allocate(&mut self, request: Request<'_>) -> JResult<Ref> {
        let seen = vm().collector.count();
        let allocated = self.stop_the_world(|t, world| {
            let after_another = (vm().collector.count() != seen).then(|| t.try_allocate(request)).flatten();
            after_another.or_else(|| {
                let collection = vm().collector.collect(t, world, Cause::Allocation(request), "Allocation Failure");
                if collection.exhausted { None } else { t.try_allocate(request) }
            })
        });
        allocated.ok_or_else(|| self.throw_out_of_memory("Java heap space"))
    }

    /// Neither initialises the class nor runs a constructor.
    pub fn new_instance(&mut self, class: ClassRef) -> JResult<Handle> {
        debug_assert!(class.is_instantiable());
        self.allocate(Request::instance(class.shape()))
    }

    /// `class` is the array's own.
    pub fn new_array(&mut self, class: ClassRef, length: usize) -> JResult<Handle> {
        if length > LONGEST_ARRAY {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        self.allocate(Request::array(class.shape(), length as u32))
    }

    /// Checks a length that Java code gave.
    pub fn array_length(&mut self, length: i32) -> JResult<usize> {
        usize::try_from(length).map_err(|_| self.throw_detailed(errors::NEGATIVE_ARRAY_SIZE, length))
    }

    /// A primitive array with these contents.
    pub fn new_array_of<T: Scalar>(&mut self, kind: Kind, values: &[T]) -> JResult<Handle> {
        let array = self.new_array(ClassRef::primitive_array(kind), values.len())?;
        self.get(array).write_elements(0, values);
        Ok(array)
    }

    /// An array of `component` with an element for each item. The handles that `make` creates end with its call.
    pub fn new_object_array<I>(
        &mut self,
        component: ClassRef,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Thread, I) -> JResult<Handle>,
    ) -> JResult<Handle> {
        let (class, items) = (self.array_class(component)?, items.into_iter());
        let array = self.new_array(class, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|t| make(t, item).map(|element| t.get(array).set_element(index, t.get(element))))?;
        }
        Ok(array)
    }

    /// `multianewarray`: `class` has at least as many dimensions as there are `lengths`.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> JResult<Handle> {
        for &length in lengths {
            self.array_length(length)?;
        }
        match (lengths, class.component()) {
            ([length, inner @ ..], Some(component)) if !inner.is_empty() => {
                self.new_object_array(component, 0..*length, |t, _| t.new_multi_array(component, inner))
            }
            _ => self.new_array(class, lengths.first().map_or(0, |&length| length as usize)),
        }
    }

    /// A shallow copy, as `Object.clone` makes once it has found the class cloneable.
    pub fn clone_object(&mut self, original: Handle) -> JResult<Handle> {
        let class = self.get(original).class();
        if class.is_array() {
            let length = self.get(original).length();
            let copy = self.new_array(class, length)?;
            self.get(original).copy_elements(0, self.get(copy), 0, length);
            return Ok(copy);
        }
        let copy = self.new_instance(class)?;
        let (from, to, size) = (self.get(original).raw(), self.get(copy).raw(), self.get(copy).size());
        for offset in (HEADER_SIZE as usize..size).step_by(8) {
            // SAFETY: both objects are valid and of this size. Stores into a new object need no card marks.
            unsafe { to.store::<u64>(offset, from.load(offset, Relaxed), Relaxed) };
        }
        self.register_finalizer(copy)?;
        Ok(copy)
    }

    /// What `Object.<init>` does.
    pub fn register_finalizer(&mut self, object: Handle) -> JResult<()> {
        if self.get(object).class().has_finalizer() {
            REGISTER_FINALIZER.call(self, &[object.into()])?;
        }
        Ok(())
    }
}
