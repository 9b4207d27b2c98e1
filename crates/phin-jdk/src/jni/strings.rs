//! Strings. C code always gets a copy, even in a critical region, since most strings are not stored as UTF-16.

use std::ffi::c_void;

use phin_classfile::mutf8;
use phin_vm::{Handle, JResult, Thread};

use super::{IsCopy, c_copy, c_slice, tell_copy};
use crate::boundary::CText;

fn region(t: &mut Thread, string: Handle, start: i32, length: i32) -> JResult<impl Iterator<Item = u16>> {
    if start < 0 || length < 0 || start as usize + length as usize > t.get(string).string_length() {
        return Err(t.throw_with("java/lang/StringIndexOutOfBoundsException", None, Handle::NULL));
    }
    Ok(t.get(string).units_from(start as usize).take(length as usize))
}

/// Frees what any of the `Get...Chars` functions gave.
pub(super) unsafe extern "C" fn release_chars(_: crate::boundary::Env, _: Handle, copy: *mut c_void) {
    // SAFETY: C passes null, or a copy that it has not released yet.
    unsafe { libc::free(copy) }
}

jni! {
    entry fn new_string(t, units: *const u16, length: i32) -> Handle {
        let length = t.array_length(length)?;
        // SAFETY: C passes so many units.
        t.new_string_from_units(unsafe { c_slice(units, length) })
    }

    entry fn new_string_utf(t, text: CText<'_>) -> Handle {
        text.bytes().map_or(Ok(Handle::NULL), |bytes| t.new_string_from_mutf8(bytes))
    }

    leaf fn get_string_length(t, string: Handle) -> i32 {
        t.get(string).string_length() as i32
    }

    leaf fn get_string_utf_length(t, string: Handle) -> i32 {
        let size = |unit| 1 + usize::from(!(1..0x80).contains(&unit)) + usize::from(unit >= 0x800);
        t.get(string).units().map(size).sum::<usize>().try_into().unwrap_or(i32::MAX)
    }

    leaf fn get_string_chars(t, string: Handle, is_copy: IsCopy<'_>) -> *mut u16 {
        let units = t.get(string).units();
        tell_copy(is_copy, true);
        c_copy(units.len(), |copy| copy.iter_mut().zip(units).for_each(|(place, unit)| *place = unit))
    }

    leaf fn get_string_utf_chars(t, string: Handle, is_copy: IsCopy<'_>) -> *mut u8 {
        let bytes = t.get(string).to_mutf8();
        tell_copy(is_copy, true);
        c_copy(bytes.len(), |copy| copy.copy_from_slice(&bytes))
    }

    entry fn get_string_region(t, string: Handle, start: i32, length: i32, buffer: *mut u16) {
        for (index, unit) in region(t, string, start, length)?.enumerate() {
            // SAFETY: C passes room for the region.
            unsafe { buffer.add(index).write_unaligned(unit) };
        }
        Ok(())
    }

    /// Like HotSpot, ends the text with a zero, which the JDK's own libraries rely on.
    entry fn get_string_utf_region(t, string: Handle, start: i32, length: i32, buffer: *mut u8) {
        let mut bytes = mutf8::from_utf16(region(t, string, start, length)?);
        bytes.push(0);
        if !buffer.is_null() {
            // SAFETY: C passes room for the region and the zero.
            unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }
}
