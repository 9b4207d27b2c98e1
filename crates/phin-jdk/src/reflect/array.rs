//! `java.lang.reflect.Array`.

use phin_classfile::descriptor::{Kind, dimensions};
use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, Handle, JResult, Thread, Value, errors, natives};

use super::widening::{unbox, widen};
use super::{export, require, require_class, throw_illegal_argument};

const MAX_DIMENSIONS: usize = 255;

pub(super) static NATIVES: NativeTable = natives! { "java/lang/reflect/Array";
    entry "getLength" "(Ljava/lang/Object;)I" => length;
    entry "get" "(Ljava/lang/Object;I)Ljava/lang/Object;" => get;
    entry "set" "(Ljava/lang/Object;ILjava/lang/Object;)V" => set;
    entry "newArray" "(Ljava/lang/Class;I)Ljava/lang/Object;" => new_array;
};

export! {
    JVM_GetArrayLength(array: Handle) -> i32 = length;
    JVM_GetArrayElement(array: Handle, index: i32) -> Handle = get;
    JVM_GetPrimitiveArrayElement(array: Handle, index: i32, code: i32) -> u64 = get_primitive;
    JVM_SetArrayElement(array: Handle, index: i32, value: Handle) = set;
    JVM_SetPrimitiveArrayElement(array: Handle, index: i32, value: u64, code: u8) = set_primitive;
    JVM_NewArray(component: Handle, length: i32) -> Handle = new_array;
    JVM_NewMultiArray(element: Handle, lengths: Handle) -> Handle = new_multi_array;
}

/// The codes are those of `newarray` (JVMS 6.5).
fn kind_of_code(t: &mut Thread, code: usize) -> JResult<Kind> {
    use Kind::*;
    let kinds = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
    kinds.get(code.wrapping_sub(4)).copied().ok_or_else(|| throw_illegal_argument(t))
}

fn element_kind(t: &mut Thread, array: Handle) -> JResult<Kind> {
    require(t, array)?;
    t.get(array).class().element_kind().ok_or_else(|| t.throw(errors::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_kind(t: &mut Thread, array: Handle) -> JResult<Kind> {
    match element_kind(t, array)? {
        Kind::Reference => Err(t.throw(errors::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
        kind => Ok(kind),
    }
}

fn offset(t: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    match usize::try_from(index) {
        Ok(index) if index < t.get(array).length() => Ok(t.get(array).element_offset(index)),
        _ => Err(t.throw_with(errors::ARRAY_INDEX, None, Handle::NULL)),
    }
}

fn length(t: &mut Thread, array: Handle) -> JResult<i32> {
    element_kind(t, array).map(|_| t.get(array).length() as i32)
}

fn get(t: &mut Thread, array: Handle, index: i32) -> JResult<Handle> {
    let (kind, offset) = (element_kind(t, array)?, offset(t, array, index)?);
    t.boxed(kind, t.load_value(t.get(array), kind, offset))
}

/// The result is a `jvalue`.
fn get_primitive(t: &mut Thread, array: Handle, index: i32, code: i32) -> JResult<u64> {
    let (kind, offset) = (primitive_kind(t, array)?, offset(t, array, index)?);
    let (value, wanted) = (t.load_value(t.get(array), kind, offset), kind_of_code(t, code as usize)?);
    widen(t, (kind, value), wanted).map(|value| t.word_of(value))
}

fn store(t: &mut Thread, array: Handle, index: i32, kind: Kind, value: (Kind, Value)) -> JResult<()> {
    let (offset, value) = (offset(t, array, index)?, widen(t, value, kind)?);
    t.store_value(t.get(array), kind, offset, value);
    Ok(())
}

fn set(t: &mut Thread, array: Handle, index: i32, value: Handle) -> JResult<()> {
    let kind = element_kind(t, array)?;
    if kind != Kind::Reference {
        return unbox(t, value).and_then(|value| store(t, array, index, kind, value));
    }
    offset(t, array, index)?;
    if !value.is_null() && !t.get(array).class().component().is_some_and(|class| t.get(value).is_instance_of(class)) {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "array element type mismatch"));
    }
    t.get(array).set_element(index as usize, t.get(value));
    Ok(())
}

/// `bits` is a `jvalue`, of which only the member that `code` names is defined.
fn set_primitive(t: &mut Thread, array: Handle, index: i32, bits: u64, code: u8) -> JResult<()> {
    let (kind, given) = (primitive_kind(t, array)?, kind_of_code(t, code.into())?);
    let value = match given {
        Kind::Boolean | Kind::Byte => (bits as i8).into(),
        Kind::Char => (bits as u16).into(),
        Kind::Short => (bits as i16).into(),
        Kind::Long => (bits as i64).into(),
        Kind::Float => f32::from_bits(bits as u32).into(),
        Kind::Double => f64::from_bits(bits).into(),
        _ => (bits as i32).into(),
    };
    store(t, array, index, kind, (given, value))
}

fn array_class(t: &mut Thread, element: ClassRef, more: usize) -> JResult<ClassRef> {
    if element.kind() == Kind::Void || more == 0 || dimensions(element.name()) + more > MAX_DIMENSIONS {
        return Err(throw_illegal_argument(t));
    }
    (0..more).try_fold(element, |component, _| t.array_class(component))
}

fn new_array(t: &mut Thread, component: Handle, length: i32) -> JResult<Handle> {
    let (component, length) = (require_class(t, component)?, t.array_length(length)?);
    let class = component.known_array_class().map_or_else(|| array_class(t, component, 1), Ok)?;
    t.new_array(class, length)
}

fn new_multi_array(t: &mut Thread, element: Handle, lengths: Handle) -> JResult<Handle> {
    primitive_kind(t, lengths)?;
    let element = require_class(t, element)?;
    if t.get(lengths).length() > MAX_DIMENSIONS {
        return Err(throw_illegal_argument(t));
    }
    let lengths = t.get(lengths).elements::<i32>().to_vec();
    lengths.iter().try_for_each(|&length| t.array_length(length).map(drop))?;
    let class = array_class(t, element, lengths.len())?;
    t.new_multi_array(class, &lengths)
}
