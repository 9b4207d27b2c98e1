//! `Unsafe`'s reads and writes of memory. An address is a base object, which may be null, and an offset.
//!
//! The Java caller answers for every address, as it does on any VM. No access reaches a safepoint, so no object moves.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use phin_heap::{Ref, Scalar};
use phin_vm::execution::{NativeTable, access_raw_memory};
use phin_vm::{Handle, JResult, Obj, Thread, natives};

/// The `Unsafe` itself.
type This<'t> = Obj<'t>;

pub(crate) static UNSAFE: NativeTable = natives! { "jdk/internal/misc/Unsafe";
    leaf "getBoolean" "(Ljava/lang/Object;J)Z" => get_boolean;
    leaf "getByte" "(Ljava/lang/Object;J)B" => get::<i8>;
    leaf "getChar" "(Ljava/lang/Object;J)C" => get::<u16>;
    leaf "getShort" "(Ljava/lang/Object;J)S" => get::<i16>;
    leaf "getInt" "(Ljava/lang/Object;J)I" => get::<i32>;
    leaf "getLong" "(Ljava/lang/Object;J)J" => get::<i64>;
    leaf "getFloat" "(Ljava/lang/Object;J)F" => get::<f32>;
    leaf "getDouble" "(Ljava/lang/Object;J)D" => get::<f64>;
    leaf "getReference" "(Ljava/lang/Object;J)Ljava/lang/Object;" => get::<Obj<'_>>;
    // On x86-64 every load is an acquiring one.
    leaf "getBooleanVolatile" "(Ljava/lang/Object;J)Z" => get_boolean;
    leaf "getByteVolatile" "(Ljava/lang/Object;J)B" => get::<i8>;
    leaf "getCharVolatile" "(Ljava/lang/Object;J)C" => get::<u16>;
    leaf "getShortVolatile" "(Ljava/lang/Object;J)S" => get::<i16>;
    leaf "getIntVolatile" "(Ljava/lang/Object;J)I" => get::<i32>;
    leaf "getLongVolatile" "(Ljava/lang/Object;J)J" => get::<i64>;
    leaf "getFloatVolatile" "(Ljava/lang/Object;J)F" => get::<f32>;
    leaf "getDoubleVolatile" "(Ljava/lang/Object;J)D" => get::<f64>;
    leaf "getReferenceVolatile" "(Ljava/lang/Object;J)Ljava/lang/Object;" => get::<Obj<'_>>;
    leaf "putBoolean" "(Ljava/lang/Object;JZ)V" => put::<bool, false>;
    leaf "putByte" "(Ljava/lang/Object;JB)V" => put::<i8, false>;
    leaf "putChar" "(Ljava/lang/Object;JC)V" => put::<u16, false>;
    leaf "putShort" "(Ljava/lang/Object;JS)V" => put::<i16, false>;
    leaf "putInt" "(Ljava/lang/Object;JI)V" => put::<i32, false>;
    leaf "putLong" "(Ljava/lang/Object;JJ)V" => put::<i64, false>;
    leaf "putFloat" "(Ljava/lang/Object;JF)V" => put::<f32, false>;
    leaf "putDouble" "(Ljava/lang/Object;JD)V" => put::<f64, false>;
    leaf "putReference" "(Ljava/lang/Object;JLjava/lang/Object;)V" => put_reference::<false>;
    leaf "putBooleanVolatile" "(Ljava/lang/Object;JZ)V" => put::<bool, true>;
    leaf "putByteVolatile" "(Ljava/lang/Object;JB)V" => put::<i8, true>;
    leaf "putCharVolatile" "(Ljava/lang/Object;JC)V" => put::<u16, true>;
    leaf "putShortVolatile" "(Ljava/lang/Object;JS)V" => put::<i16, true>;
    leaf "putIntVolatile" "(Ljava/lang/Object;JI)V" => put::<i32, true>;
    leaf "putLongVolatile" "(Ljava/lang/Object;JJ)V" => put::<i64, true>;
    leaf "putFloatVolatile" "(Ljava/lang/Object;JF)V" => put::<f32, true>;
    leaf "putDoubleVolatile" "(Ljava/lang/Object;JD)V" => put::<f64, true>;
    leaf "putReferenceVolatile" "(Ljava/lang/Object;JLjava/lang/Object;)V" => put_reference::<true>;
    leaf "compareAndSetInt" "(Ljava/lang/Object;JII)Z" => compare_and_set::<i32>;
    leaf "compareAndSetLong" "(Ljava/lang/Object;JJJ)Z" => compare_and_set::<i64>;
    leaf "compareAndSetReference" "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z" => compare_and_set_reference;
    leaf "compareAndExchangeInt" "(Ljava/lang/Object;JII)I" => compare_and_exchange::<i32>;
    leaf "compareAndExchangeLong" "(Ljava/lang/Object;JJJ)J" => compare_and_exchange::<i64>;
    leaf "compareAndExchangeReference" "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;" => exchange_reference;
    leaf "loadFence" "()V" => || ();
    leaf "storeFence" "()V" => || ();
    leaf "fullFence" "()V" => || fence(SeqCst);
    leaf "allocateMemory0" "(J)J" => |this: This<'_>, bytes: i64| reallocate(this, 0, bytes);
    leaf "reallocateMemory0" "(JJ)J" => reallocate;
    leaf "freeMemory0" "(J)V" => free;
    leaf "setMemory0" "(Ljava/lang/Object;JJB)V" => set_memory;
    leaf "copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy_memory;
    entry "copySwapMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJJ)V" => copy_swapped;
};

fn address<T>(base: Obj<'_>, offset: i64) -> *mut T {
    base.raw().address().wrapping_add(offset as usize) as *mut T
}

pub(crate) fn get<T: Copy>(_: This<'_>, base: Obj<'_>, offset: i64) -> T {
    // SAFETY: see the module's comment.
    unsafe { address::<T>(base, offset).read_unaligned() }
}

fn get_boolean(this: This<'_>, base: Obj<'_>, offset: i64) -> bool {
    get::<u8>(this, base, offset) != 0
}

pub(crate) fn put<T: Copy, const VOLATILE: bool>(_: This<'_>, base: Obj<'_>, offset: i64, value: T) {
    // SAFETY: see the module's comment.
    unsafe { address::<T>(base, offset).write_unaligned(value) };
    if VOLATILE {
        fence(SeqCst);
    }
}

fn put_reference<const VOLATILE: bool>(_: This<'_>, base: Obj<'_>, offset: i64, value: Obj<'_>) {
    base.store(offset as usize, value.raw(), if VOLATILE { SeqCst } else { std::sync::atomic::Ordering::Release });
}

fn compare_and_exchange<T: Scalar>(_: This<'_>, base: Obj<'_>, offset: i64, expected: T, new: T) -> T {
    // SAFETY: see the module's comment.
    unsafe { T::compare_exchange(address::<T>(base, offset) as usize, expected, new) }.unwrap_or_else(|found| found)
}

fn compare_and_set<T: Scalar + Eq>(this: This<'_>, base: Obj<'_>, offset: i64, expected: T, new: T) -> bool {
    compare_and_exchange(this, base, offset, expected, new) == expected
}

fn exchange_reference<'t>(_: This<'t>, base: Obj<'t>, offset: i64, expected: Obj<'t>, new: Obj<'t>) -> Obj<'t> {
    // SAFETY: see the module's comment.
    unsafe {
        Obj::from_raw(
            base.raw()
                .compare_exchange::<Ref>(offset as usize, expected.raw(), new.raw())
                .unwrap_or_else(|found| found),
        )
    }
}

fn compare_and_set_reference<'t>(this: This<'t>, base: Obj<'t>, offset: i64, expected: Obj<'t>, new: Obj<'t>) -> bool {
    exchange_reference(this, base, offset, expected, new) == expected
}

pub(crate) fn reallocate(_: This<'_>, address: i64, bytes: i64) -> i64 {
    // SAFETY: see the module's comment.
    unsafe { libc::realloc(address as *mut _, bytes as usize) as i64 }
}

pub(crate) fn free(_: This<'_>, address: i64) {
    // SAFETY: see the module's comment.
    unsafe { libc::free(address as *mut _) }
}

pub(crate) fn set_memory(_: This<'_>, base: Obj<'_>, offset: i64, bytes: i64, value: i8) {
    // SAFETY: see the module's comment.
    unsafe { address::<u8>(base, offset).write_bytes(value as u8, bytes as usize) }
}

pub(crate) fn copy_memory(_: This<'_>, from: Obj<'_>, from_offset: i64, to: Obj<'_>, to_offset: i64, bytes: i64) {
    // SAFETY: see the module's comment.
    unsafe { address::<u8>(to, to_offset).copy_from(address(from, from_offset), bytes as usize) }
}

#[allow(clippy::too_many_arguments)]
pub(crate) fn copy_swapped(
    t: &mut Thread,
    this: Handle,
    from: Handle,
    from_offset: i64,
    to: Handle,
    to_offset: i64,
    bytes: i64,
    size: i64,
) -> JResult<()> {
    access_raw_memory(&mut || {
        copy_memory(t.get(this), t.get(from), from_offset, t.get(to), to_offset, bytes);
        // SAFETY: these are the bytes that were just written.
        let copied = unsafe { std::slice::from_raw_parts_mut(address::<u8>(t.get(to), to_offset), bytes as usize) };
        copied.chunks_exact_mut(size as usize).for_each(<[u8]>::reverse);
    });
    Ok(())
}
