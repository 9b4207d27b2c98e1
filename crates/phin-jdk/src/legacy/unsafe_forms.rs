//! `Unsafe` before JDK 17. Most of its natives have only been renamed. In JDK 8 no Java code checks their arguments.

use phin_classfile::{Constant, CpIndex};
use phin_vm::execution::{Native, NativeTable};
use phin_vm::loading::{Definition, Hidden, Source};
use phin_vm::{Handle, JResult, MethodRef, Obj, Thread, errors, natives};

use crate::reflect::{require, require_class, throw_illegal_argument};
use crate::system::unsafe_access::{self, copy_memory, get, put, reallocate, set_memory};
use crate::system::unsafe_classes;

/// Parts of old names, and what they have become.
const RENAMED: [(&str, &str); 3] =
    [("compareAndSwap", "compareAndSet"), ("putOrdered", "put"), ("Object", "Reference")];

pub(super) static NATIVES: NativeTable = natives! { "jdk/internal/misc/Unsafe";
    leaf "addressSize" "()I" => || 8i32;
    leaf "addressSize0" "()I" => || 8i32;
    leaf "pageSize" "()I" => || 4096i32;
    leaf "isBigEndian0" "()Z" => || false;
    leaf "unalignedAccess0" "()Z" => || true;
    entry "defineAnonymousClass" "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;" => define_anonymous;
    entry "defineAnonymousClass0" "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;" => define_anonymous;

    leaf "getByte" "(J)B" => get_at::<i8>;
    leaf "putByte" "(JB)V" => put_at::<i8>;
    leaf "getChar" "(J)C" => get_at::<u16>;
    leaf "putChar" "(JC)V" => put_at::<u16>;
    leaf "getShort" "(J)S" => get_at::<i16>;
    leaf "putShort" "(JS)V" => put_at::<i16>;
    leaf "getInt" "(J)I" => get_at::<i32>;
    leaf "putInt" "(JI)V" => put_at::<i32>;
    leaf "getLong" "(J)J" => get_at::<i64>;
    leaf "putLong" "(JJ)V" => put_at::<i64>;
    leaf "getFloat" "(J)F" => get_at::<f32>;
    leaf "putFloat" "(JF)V" => put_at::<f32>;
    leaf "getDouble" "(J)D" => get_at::<f64>;
    leaf "putDouble" "(JD)V" => put_at::<f64>;
    leaf "getAddress" "(J)J" => get_at::<i64>;
    leaf "putAddress" "(JJ)V" => put_at::<i64>;

    entry "allocateMemory" "(J)J" => |t: &mut Thread, this: Handle, bytes: i64| resize(t, this, 0, bytes);
    entry "reallocateMemory" "(JJ)J" => resize;
    entry "setMemory" "(Ljava/lang/Object;JJB)V" => fill;
    entry "copyMemory" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy;

    entry "monitorEnter" "(Ljava/lang/Object;)V"
        => |t: &mut Thread, _: Handle, object: Handle| require(t, object).map(|object| t.lock_detached(object));
    entry "monitorExit" "(Ljava/lang/Object;)V"
        => |t: &mut Thread, _: Handle, object: Handle| require(t, object).and_then(|object| t.unlock_detached(object));
    entry "tryMonitorEnter" "(Ljava/lang/Object;)Z" => refuse_attempt;
};

/// The native that has taken over from `method`. Its name may also have gained a 0. On x86-64 any store is ordered.
pub(super) fn renamed(method: MethodRef) -> Option<Native> {
    let old = str::from_utf8(method.name()).ok()?.to_owned();
    let name = RENAMED.iter().fold(old, |name, (old, new)| name.replace(old, new));
    let mut rows = unsafe_access::UNSAFE.methods.iter().chain(unsafe_classes::UNSAFE.methods);
    rows.find(|row| row.1.as_bytes() == method.descriptor() && matches!(row.0.strip_prefix(&name), Some("" | "0")))
        .map(|row| row.2)
}

fn get_at<T: Copy>(this: Obj<'_>, address: i64) -> T {
    get(this, Obj::NULL, address)
}

fn put_at<T: Copy>(this: Obj<'_>, address: i64, value: T) {
    put::<T, false>(this, Obj::NULL, address, value);
}

fn check_size(t: &mut Thread, bytes: i64) -> JResult<()> {
    if bytes < 0 { Err(throw_illegal_argument(t)) } else { Ok(()) }
}

fn resize(t: &mut Thread, this: Handle, address: i64, bytes: i64) -> JResult<i64> {
    check_size(t, bytes)?;
    if bytes == 0 {
        unsafe_access::free(t.get(this), address);
        return Ok(0);
    }
    Some(reallocate(t.get(this), address, bytes))
        .filter(|&address| address != 0)
        .ok_or_else(|| t.throw_with(errors::OUT_OF_MEMORY, None, Handle::NULL))
}

fn fill(t: &mut Thread, this: Handle, base: Handle, offset: i64, bytes: i64, value: i8) -> JResult<()> {
    check_size(t, bytes).map(|()| set_memory(t.get(this), t.get(base), offset, bytes, value))
}

fn copy(t: &mut Thread, this: Handle, from: Handle, start: i64, to: Handle, to_start: i64, bytes: i64) -> JResult<()> {
    if t.get(to).non_null().is_some_and(|to| !to.class().component().is_some_and(|element| element.is_primitive())) {
        return Err(throw_illegal_argument(t));
    }
    check_size(t, bytes).map(|()| copy_memory(t.get(this), t.get(from), start, t.get(to), to_start, bytes))
}

fn refuse_attempt(t: &mut Thread) -> JResult<bool> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not support Unsafe.tryMonitorEnter"))
}

crate::boundary::jvm! {
    fn JVM_CopySwapMemory(t, from: Handle, start: i64, to: Handle, to_start: i64, bytes: i64, size: i64) {
        unsafe_access::copy_swapped(t, Handle::NULL, from, start, to, to_start, bytes, size)
    }
}

/// `patches` is indexed like the constant pool. The library only ever replaces strings, by any object.
fn define_anonymous(t: &mut Thread, _: Handle, host: Handle, bytes: Handle, patches: Handle) -> JResult<Handle> {
    let (host, bytes) = (require_class(t, host)?, require(t, bytes)?);
    let hidden = Some(Hidden { nest_host: Some(t.nest_host(host)?), strong: false, class_data: Handle::NULL });
    let (bytes, protection_domain) =
        (t.get(bytes).elements::<u8>().to_vec().into(), t.handle(host.protection_domain(t)));
    let host_name = host.external_name_bytes();
    let (loader, source) = (host.loader(), Source::Stated(&host_name));
    let class = t.define_class(Definition { loader, name: None, bytes, protection_domain, source, hidden })?;
    for index in 0..t.get(patches).non_null().map_or(0, Obj::length) {
        let Some(object) = t.get(patches).element(index).non_null() else { continue };
        let index = CpIndex(u16::try_from(index).unwrap_or(0));
        if !matches!(class.file().map(|file| file.constant(index)), Some(Constant::String(_))) {
            return Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin can patch only the strings of a constant pool"));
        }
        t.patch_string_constant(class, index, object);
    }
    t.link(class).map(|()| t.mirror(class))
}
