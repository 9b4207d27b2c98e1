//! The rest of `Unsafe`: offsets of fields and elements, classes, and parking.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use phin_abi::object::ARRAY_DATA;
use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, FieldRef, Handle, JResult, Obj, Thread, classes, errors, natives, vm};

use crate::reflect::{self, require, require_class};

pub(crate) static UNSAFE: NativeTable = natives! { "jdk/internal/misc/Unsafe";
    leaf "registerNatives" "()V" => || ();
    entry "objectFieldOffset0" "(Ljava/lang/reflect/Field;)J" => |t: &mut Thread, _: Handle, field: Handle| offset(t, field, false);
    entry "staticFieldOffset0" "(Ljava/lang/reflect/Field;)J" => |t: &mut Thread, _: Handle, field: Handle| offset(t, field, true);
    entry "objectFieldOffset1" "(Ljava/lang/Class;Ljava/lang/String;)J" => offset_by_name;
    entry "staticFieldBase0" "(Ljava/lang/reflect/Field;)Ljava/lang/Object;" => static_base;
    entry "arrayBaseOffset0" "(Ljava/lang/Class;)I" => |t: &mut Thread, _: Handle, class: Handle| array_class(t, class).map(|_| ARRAY_DATA);
    entry "arrayIndexScale0" "(Ljava/lang/Class;)I" => index_scale;
    entry "shouldBeInitialized0" "(Ljava/lang/Class;)Z" => |t: &mut Thread, _: Handle, class: Handle| Ok(!require_class(t, class)?.is_initialised());
    entry "ensureClassInitialized0" "(Ljava/lang/Class;)V" => |t: &mut Thread, _: Handle, class: Handle| require_class(t, class).and_then(|class| t.initialise(class));
    entry "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;" => allocate_instance;
    entry "defineClass0" "(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)Ljava/lang/Class;" => define_class;
    entry "throwException" "(Ljava/lang/Throwable;)V" => throw;
    entry "park" "(ZJ)V" => park;
    leaf "unpark" "(Ljava/lang/Object;)V" => unpark;
    entry "getLoadAverage0" "([DI)I" => load_average;
};

fn field(t: &mut Thread, field: Handle, is_static: bool) -> JResult<FieldRef> {
    let field = require(t, field).map(|field| reflect::field_of(t.get(field)))?;
    if field.flags().is_static() == is_static {
        Ok(field)
    } else {
        Err(t.throw_with(errors::ILLEGAL_ARGUMENT, None, Handle::NULL))
    }
}

fn offset(t: &mut Thread, reflected: Handle, is_static: bool) -> JResult<i64> {
    Ok(field(t, reflected, is_static)?.offset().into())
}

fn static_base(t: &mut Thread, _: Handle, reflected: Handle) -> JResult<Handle> {
    field(t, reflected, true).map(|field| t.mirror(field.class))
}

fn offset_by_name(t: &mut Thread, _: Handle, class: Handle, name: Handle) -> JResult<i64> {
    let name = t.get(name).to_mutf8();
    let found = t.class_of_mirror(class).fields().find(|field| field.declaration().name() == name);
    found.map(|field| field.offset().into()).ok_or_else(|| t.throw_with(errors::INTERNAL, None, Handle::NULL))
}

fn array_class(t: &mut Thread, mirror: Handle) -> JResult<ClassRef> {
    let class = require_class(t, mirror)?;
    if class.is_array() {
        Ok(class)
    } else {
        Err(t.throw(errors::ILLEGAL_ARGUMENT, format!("{class:?} is not an array class")))
    }
}

fn index_scale(t: &mut Thread, _: Handle, mirror: Handle) -> JResult<i32> {
    Ok(1 << array_class(t, mirror)?.shape().size())
}

fn allocate_instance(t: &mut Thread, _: Handle, mirror: Handle) -> JResult<Handle> {
    let class = require_class(t, mirror)?;
    if Some(class) == classes::CLASS.lookup() {
        return Err(t.throw("java/lang/IllegalAccessException", class.external_name()));
    }
    if !class.is_instantiable() {
        let name = (!class.is_primitive()).then(|| class.external_name());
        return Err(t.throw_with(errors::INSTANTIATION, name.as_deref(), Handle::NULL));
    }
    t.initialise(class)?;
    t.new_instance(class)
}

#[allow(clippy::too_many_arguments)]
fn define_class(
    t: &mut Thread,
    _: Handle,
    name: Handle,
    bytes: Handle,
    start: i32,
    length: i32,
    loader: Handle,
    domain: Handle,
) -> JResult<Handle> {
    require(t, bytes)?;
    let range = start as usize..(start as usize).wrapping_add(length as usize);
    let Some(bytes) = t.get(bytes).elements::<u8>().get(range).map(<[u8]>::to_vec) else {
        return Err(t.throw_with(errors::ARRAY_INDEX, None, Handle::NULL));
    };
    let slashed = |name: Obj<'_>| {
        name.to_mutf8().into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect::<Vec<_>>()
    };
    let name = t.get(name).non_null().map(slashed);
    reflect::define_class_in(t, loader, name.as_deref(), bytes, domain).map(|class| t.mirror(class))
}

fn throw(t: &mut Thread, _: Handle, exception: Handle) -> JResult<()> {
    Err(if exception.is_null() { t.throw_null_pointer() } else { t.throw_object(t.get(exception)) })
}

/// An absolute `time` is in milliseconds since the epoch. A relative one is in nanoseconds, and 0 means for ever.
fn park(t: &mut Thread, _: Handle, absolute: bool, time: i64) -> JResult<()> {
    let amount = time.max(0) as u64;
    t.park(match absolute {
        true => UNIX_EPOCH
            .checked_add(Duration::from_millis(amount))
            .map(|end| end.duration_since(SystemTime::now()).unwrap_or_default()),
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    });
    t.poll()
}

fn unpark(_: Obj<'_>, thread: Obj<'_>) {
    thread.non_null().and_then(|thread| vm().threads.record_of(thread)).inspect(|record| record.unpark());
}

fn load_average(t: &mut Thread, _: Handle, array: Handle, wanted: i32) -> JResult<i32> {
    let mut averages = [0.0; 3];
    // SAFETY: there is room for as many as are asked for.
    let count = unsafe { libc::getloadavg(averages.as_mut_ptr(), wanted.clamp(0, 3)) };
    t.get(array).write_elements(0, &averages[..count.max(0) as usize]);
    Ok(count)
}
