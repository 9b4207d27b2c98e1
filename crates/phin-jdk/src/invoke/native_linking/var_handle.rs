//! Calls of a `VarHandle`'s access methods. Each goes to the guard that the JDK has ready for its shape.

use std::sync::atomic::Ordering::Acquire;

use phin_classfile::descriptor::Kind;
use phin_vm::{ClassRef, JResult, KnownClass, KnownField, KnownMethod, MethodRef, Reference, Thread};

use super::assembler::erased;
use super::{is_enabled, regular};
use crate::invoke::types::Signature;

const VAR_HANDLE: &str = "java/lang/invoke/VarHandle";
const MODE: &str = "java/lang/invoke/VarHandle$AccessMode";
const ACCESS: &str = "java/lang/invoke/VarHandle$AccessDescriptor";

static GUARDS: KnownClass = KnownClass::new("java/lang/invoke/VarHandleGuards");
static MODES: KnownClass = KnownClass::new(MODE);
static ORDINAL: KnownField<i32> = KnownField::new("java/lang/Enum", "ordinal");
static ACCESS_TYPE: KnownField<Reference> = KnownField::new(MODE, "at");
static RESULT: KnownField<Reference> = KnownField::new("java/lang/invoke/VarHandle$AccessType", "returnType");
static NEW_ACCESS: KnownMethod = KnownMethod::new(ACCESS, "<init>", "(Ljava/lang/invoke/MethodType;II)V");

pub fn link_access(
    t: &mut Thread,
    caller: ClassRef,
    method: MethodRef,
    signature: &Signature,
) -> JResult<Option<MethodRef>> {
    if !is_enabled() || method.class().name() != VAR_HANDLE.as_bytes() {
        return Ok(None);
    }
    let modes = MODES.initialised(t)?;
    let offset = regular!(modes.offset_of_field(&constant_name(method.name())));
    let mode = regular!(modes.mirror(t).load_reference(offset as usize, Acquire).non_null());
    let access_type = mode.reference(&ACCESS_TYPE);
    let (type_ordinal, mode_ordinal) = (access_type.get(&ORDINAL), mode.get(&ORDINAL));
    // A mode either gives the variable's type, or has a result of its own that the site must match.
    let result = match access_type.reference(&RESULT).mirrored_class() {
        fixed if fixed.is_primitive() => regular!((fixed == signature.result).then(|| fixed.kind())),
        _ => basic(signature.result),
    };
    let parameters = signature.parameters.iter().map(|&parameter| basic(parameter));
    let letters: String = parameters.clone().map(|kind| char::from(kind.letter())).collect();
    let name = format!("guard_{letters}_{}", char::from(result.letter()));
    let descriptor =
        format!("(L{VAR_HANDLE};{}L{ACCESS};){}", parameters.map(erased).collect::<String>(), erased(result));
    let guard = regular!(GUARDS.initialised(t)?.declared_method(name.as_bytes(), descriptor.as_bytes()));

    let method_type = signature.method_type(t)?;
    let access = NEW_ACCESS.construct(t, &[method_type.into(), type_ordinal.into(), mode_ordinal.into()])?;
    Ok(Some(guard.adapter(caller, 1 + signature.parameters.len(), true, t.get(access))))
}

fn basic(class: ClassRef) -> Kind {
    class.kind().value_type().map_or(Kind::Void, |value| value.kind())
}

/// `GET_AND_ADD` for `getAndAdd`.
fn constant_name(method: &[u8]) -> String {
    let spell =
        |letter: &u8| letter.is_ascii_uppercase().then_some(b'_').into_iter().chain([letter.to_ascii_uppercase()]);
    method.iter().flat_map(spell).map(char::from).collect()
}
