//! References and their frames, plain objects, monitors and direct buffers.

use std::ffi::c_void;
use std::ptr;

use jni_sys::jobjectRefType;
use phin_vm::object::Strength;
use phin_vm::{ClassRef, Handle, JResult, KnownClass, KnownField, Obj, Thread, classes, errors, vm};

use super::Status;

/// HotSpot refuses to promise more local references than this, although it makes them.
const LARGEST_CAPACITY: i32 = 1 << 16;
use crate::versions::{Changed, INT_BUFFER_CAPACITY};

static DIRECT_BUFFER: KnownClass = KnownClass::new("sun/nio/ch/DirectBuffer");
static WRAP_MEMORY: Changed =
    Changed::new("java/nio/DirectByteBuffer", "<init>", INT_BUFFER_CAPACITY, ["(JI)V", "(JJ)V"]);
static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
static CAPACITY: KnownField<i32> = KnownField::new("java/nio/Buffer", "capacity");

pub(super) fn check_instantiable(t: &mut Thread, class: ClassRef) -> JResult<()> {
    if class.is_primitive() {
        Err(t.throw_with(errors::INSTANTIATION, None, Handle::NULL))
    } else if classes::CLASS.lookup() == Some(class) {
        Err(t.throw("java/lang/IllegalAccessException", class.external_name()))
    } else if class.is_array() || !class.is_instantiable() {
        Err(t.throw(errors::INSTANTIATION, class.external_name()))
    } else {
        Ok(())
    }
}

pub(super) fn allocate(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    check_instantiable(t, class)?;
    t.initialise(class)?;
    t.new_instance(class)
}

/// A `ByteBuffer` over memory that it does not own.
pub fn new_direct_buffer(t: &mut Thread, address: *mut c_void, capacity: i32) -> JResult<Handle> {
    let capacity = if INT_BUFFER_CAPACITY.apply() { capacity.into() } else { i64::from(capacity).into() };
    WRAP_MEMORY.current().construct(t, &[(address as i64).into(), capacity])
}

fn direct_buffer(t: &Thread, buffer: Handle) -> Option<Obj<'_>> {
    let buffer = t.get(buffer);
    DIRECT_BUFFER.lookup().is_some_and(|class| buffer.is_instance_of(class)).then_some(buffer)
}

fn can_promise(capacity: i32) -> bool {
    (0..=LARGEST_CAPACITY).contains(&capacity)
}

fn monitor(t: &mut Thread, object: Handle) -> JResult<Handle> {
    t.handle(t.get(object)).non_null().ok_or_else(|| t.throw_null_pointer())
}

jni! {
    leaf fn push_local_frame(t, capacity: i32) -> Status {
        can_promise(capacity).then(|| t.open_local_frame(true)).map_or(Status::ERROR, |_| Status::OK)
    }

    leaf fn pop_local_frame(t, result: Handle) -> Handle {
        let result = t.get(result);
        t.pop_local_frame();
        t.new_local(result)
    }

    leaf fn ensure_local_capacity(_, capacity: i32) -> Status {
        if can_promise(capacity) { Status::OK } else { Status::ERROR }
    }

    leaf fn new_local_ref(t, object: Handle) -> Handle {
        t.new_local(t.get(object))
    }

    leaf fn delete_local_ref(t, handle: Handle) {
        t.delete_local(handle)
    }

    leaf fn new_global_ref(t, object: Handle) -> Handle {
        vm().globals.create(t.get(object), Strength::Strong)
    }

    leaf fn new_weak_global_ref(t, object: Handle) -> Handle {
        vm().globals.create(t.get(object), Strength::Weak)
    }

    leaf fn delete_global_ref(_, handle: Handle) {
        vm().globals.delete(handle)
    }

    leaf fn get_object_ref_type(t, handle: Handle) -> i32 {
        (match vm().globals.strength_of(handle) {
            Some(Strength::Strong) => jobjectRefType::JNIGlobalRefType,
            Some(Strength::Weak) => jobjectRefType::JNIWeakGlobalRefType,
            None if t.record().owns(handle) => jobjectRefType::JNILocalRefType,
            None => jobjectRefType::JNIInvalidRefType,
        }) as i32
    }

    leaf fn is_same_object(t, one: Handle, other: Handle) -> bool {
        t.get(one) == t.get(other)
    }

    entry fn alloc_object(t, class: Handle) -> Handle {
        allocate(t, class)
    }

    leaf fn get_object_class(t, object: Handle) -> Handle {
        t.new_local(t.get(object).class().mirror(t))
    }

    /// Null is an instance of every class.
    leaf fn is_instance_of(t, object: Handle, class: Handle) -> bool {
        t.get(object).non_null().is_none_or(|object| object.is_instance_of(t.class_of_mirror(class)))
    }

    entry fn monitor_enter(t, object: Handle) -> Status {
        let object = monitor(t, object)?;
        t.lock_detached(object);
        Ok(Status::OK)
    }

    entry fn monitor_exit(t, object: Handle) -> Status {
        let object = monitor(t, object)?;
        t.unlock_detached(object).map(|()| Status::OK)
    }

    entry fn new_direct_byte_buffer(t, address: *mut c_void, capacity: i64) -> Handle {
        new_direct_buffer(t, address, capacity as i32)
    }

    leaf fn get_direct_buffer_address(t, buffer: Handle) -> *mut c_void {
        direct_buffer(t, buffer).map_or(ptr::null_mut(), |buffer| buffer.get(&ADDRESS) as *mut c_void)
    }

    leaf fn get_direct_buffer_capacity(t, buffer: Handle) -> i64 {
        direct_buffer(t, buffer).map_or(-1, |buffer| buffer.get(&CAPACITY).into())
    }
}
