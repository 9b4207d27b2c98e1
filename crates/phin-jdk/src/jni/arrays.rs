//! Arrays. The functions that move elements go by the array's own element size, so one serves all primitive types.

use phin_classfile::descriptor::Kind;
use phin_vm::{ClassRef, Handle, JResult, Obj, Thread, errors};

use super::{IsCopy, tell_copy};

/// Where `count` elements from `start` lie, until the next collection, and their size in bytes.
fn span(array: Obj<'_>, start: usize, count: usize) -> (*mut u8, usize) {
    let [zero, from, to] = [0, start, start + count].map(|index| array.element_offset(index));
    (array.data().wrapping_add(from - zero), to - from)
}

fn region(t: &mut Thread, array: Handle, start: i32, count: i32) -> JResult<(*mut u8, usize)> {
    let (length, end) = (t.get(array).length(), i64::from(start) + i64::from(count));
    if count < 0 {
        Err(t.throw(errors::ARRAY_INDEX, format!("Length {count} is negative")))
    } else if start < 0 || end > length as i64 {
        Err(t.throw(errors::ARRAY_INDEX, format!("Array region {start}..{end} out of bounds for length {length}")))
    } else {
        Ok(span(t.get(array), start as usize, count as usize))
    }
}

fn checked_index(t: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    let length = t.get(array).length();
    let valid = usize::try_from(index).ok().filter(|&index| index < length);
    valid.ok_or_else(|| t.throw(errors::ARRAY_INDEX, format!("Index {index} out of bounds for length {length}")))
}

jni! {
    leaf fn get_array_length(t, array: Handle) -> i32 {
        t.get(array).length() as i32
    }

    entry fn new_object_array(t, length: i32, component: Handle, initial: Handle) -> Handle {
        let component = t.class_of_mirror(component);
        let class = t.array_class(component)?;
        t.initialise(component.element())?;
        let length = t.array_length(length)?;
        let array = t.new_array(class, length)?;
        if let Some(initial) = t.get(initial).non_null() {
            (0..length).for_each(|index| t.get(array).set_element(index, initial));
        }
        Ok(array)
    }

    entry fn get_object_array_element(t, array: Handle, index: i32) -> Handle {
        checked_index(t, array, index).map(|index| t.handle(t.get(array).element(index)))
    }

    entry fn set_object_array_element(t, array: Handle, index: i32, value: Handle) {
        let index = checked_index(t, array, index)?;
        let (array, value) = (t.get(array), t.get(value));
        let component = array.class().component().expect("an array has a component");
        if value.is_null() || value.is_instance_of(component) {
            array.set_element(index, value);
            return Ok(());
        }
        let (stored, element) = (value.class(), component.element());
        let rest = "[]".repeat(phin_classfile::descriptor::dimensions(component.name()));
        let message = format!("type mismatch: can not store {stored:?} to {element:?}[{index}]{rest}");
        Err(t.throw(errors::ARRAY_STORE, message))
    }

    /// `LETTER` is the element's descriptor.
    entry fn new_array[const LETTER: u8](t, length: i32) -> Handle {
        let length = t.array_length(length)?;
        t.new_array(ClassRef::primitive_array(Kind::of(&[LETTER])), length)
    }

    leaf fn get_elements(t, array: Handle, is_copy: IsCopy<'_>) -> *mut u8 {
        let (data, size) = span(t.get(array), 0, t.get(array).length());
        // SAFETY: the copy has room for the elements, which do not move meanwhile.
        unsafe {
            let copy: *mut u8 = libc::malloc(size.max(1)).cast();
            if !copy.is_null() {
                copy.copy_from_nonoverlapping(data, size);
                tell_copy(is_copy, size != 0);
            }
            copy
        }
    }

    leaf fn release_elements(t, array: Handle, copy: *mut u8, mode: i32) {
        let (data, size) = span(t.get(array), 0, t.get(array).length());
        // SAFETY: C passes a copy of this array that it has not released yet.
        unsafe {
            if mode != jni_sys::JNI_ABORT {
                data.copy_from_nonoverlapping(copy, size);
            }
            if mode != jni_sys::JNI_COMMIT {
                libc::free(copy.cast());
            }
        }
    }

    entry fn get_region(t, array: Handle, start: i32, count: i32, buffer: *mut u8) {
        let (data, size) = region(t, array, start, count)?;
        // SAFETY: the region lies in the array, and C passes room for it.
        unsafe { buffer.copy_from(data, size) };
        Ok(())
    }

    entry fn set_region(t, array: Handle, start: i32, count: i32, buffer: *const u8) {
        let (data, size) = region(t, array, start, count)?;
        // SAFETY: the region lies in the array, and C passes as many elements.
        unsafe { data.copy_from(buffer, size) };
        Ok(())
    }

    /// The thread counts as running until the region ends, so no collection can move the array.
    leaf fn get_critical(t, array: Handle, is_copy: IsCopy<'_>) -> *mut u8 {
        t.record().critical_regions.update(|count| count + 1);
        tell_copy(is_copy, false);
        t.get(array).data()
    }

    leaf fn release_critical(t, _: Handle, _: *mut u8, _: i32) {
        t.record().critical_regions.update(|count| count.saturating_sub(1))
    }
}
