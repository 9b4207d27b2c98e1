//! Calls of signature polymorphic methods (JVMS 2.9.3).

use std::collections::BTreeMap;

use parking_lot::Mutex;
use phin_classfile::{ReferenceKind, descriptor};
use phin_vm::class::Intrinsic;
use phin_vm::{ClassRef, JResult, KnownClass, KnownMethod, MethodRef, Thread};

use super::call_sites::link_with_appendix;
use super::member_name::MEMBER_NAME;
use super::types::Signature;
use super::{UPCALLS, native_linking};

static LINK_METHOD: KnownMethod = KnownMethod::new(
    UPCALLS,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
);
/// The stubs read these classes' fields.
static NAME_CLASS: KnownClass = KnownClass::new(MEMBER_NAME);
static FORM_CLASS: KnownClass = KnownClass::new("java/lang/invoke/LambdaForm");
/// By method and argument count. Types do not matter, since every argument is one word.
static INTRINSICS: Mutex<BTreeMap<(MethodRef, usize), MethodRef>> = Mutex::new(BTreeMap::new());

/// The record that calls `method` with so many arguments, if the VM itself implements it.
pub(super) fn intrinsic(t: &mut Thread, method: MethodRef, argument_count: usize) -> JResult<Option<MethodRef>> {
    let intrinsic = match method.name() {
        b"invokeBasic" => FORM_CLASS.load(t).map(|_| Intrinsic::InvokeBasic)?,
        b"linkToStatic" => Intrinsic::LinkToStatic,
        b"linkToSpecial" => Intrinsic::LinkToSpecial,
        b"linkToVirtual" | b"linkToInterface" => Intrinsic::LinkToVirtual,
        b"linkToNative" => Intrinsic::LinkToNative,
        _ => return Ok(None),
    };
    NAME_CLASS.load(t)?;
    let create = || match intrinsic {
        Intrinsic::LinkToNative => method.link_to_native(argument_count, crate::foreign::call),
        _ => method.intrinsic(method.class(), intrinsic, argument_count),
    };
    Ok(Some(*INTRINSICS.lock().entry((method, argument_count)).or_insert_with(create)))
}

pub fn link_polymorphic(t: &mut Thread, caller: ClassRef, method: MethodRef, descriptor: &[u8]) -> JResult<MethodRef> {
    let argument_count = descriptor::parameters(descriptor).count() + usize::from(!method.flags().is_static());
    if let Some(intrinsic) = intrinsic(t, method, argument_count)? {
        return Ok(intrinsic);
    }
    let signature = Signature::resolve(t, caller, descriptor)?;
    if let Some(linked) = native_linking::link_access(t, caller, method, &signature)? {
        return Ok(linked);
    }
    let (method_type, name) = (signature.method_type(t)?, t.intern(method.name())?);
    let (caller_mirror, holder) = (t.mirror(caller), t.mirror(method.class()));
    let kind = ReferenceKind::InvokeVirtual as i32;
    let arguments = [caller_mirror.into(), kind.into(), holder.into(), name.into(), method_type.into()];
    let (target, appendix) = link_with_appendix(t, &LINK_METHOD, &arguments)?;
    Ok(target.adapter(caller, argument_count, true, t.get(appendix)))
}
