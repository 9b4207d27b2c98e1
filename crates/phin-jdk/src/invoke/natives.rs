//! The native methods of `java.lang.invoke`.
//!
//! `copyOutBootstrapArguments` serves only a VM that leaves bootstrap arguments unresolved, and is not supplied.

use std::sync::atomic::Ordering::{self, Release, SeqCst};

use phin_classfile::ReferenceKind;
use phin_classfile::descriptor::Kind;
use phin_link::Reference;
use phin_vm::execution::NativeTable;
use phin_vm::{FieldRef, Handle, JResult, KnownField, Thread, classes, errors, natives, vm};

use super::member_name::{self, CLASS, HOLDER, Member, NAME, TYPE, field_of_member_name, reference_kind};
use super::resolve::{self, Failure, Request};
use super::{UPCALLS, method_of_member_name, types};
use crate::reflect;

/// The mode of `publicLookup`, which has no loader of its own to constrain.
const UNCONDITIONAL: i32 = 0x20;

static CALL_SITE_TARGET: KnownField<phin_vm::Reference> = KnownField::new("java/lang/invoke/CallSite", "target");

pub static NATIVES: &[&NativeTable] = &[
    &natives! { UPCALLS;
        leaf "registerNatives" "()V" => || ();
        entry "init" "(Ljava/lang/invoke/MemberName;Ljava/lang/Object;)V" => init;
        entry "expand" "(Ljava/lang/invoke/MemberName;)V" => member_name::expand;
        entry "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;IZ)Ljava/lang/invoke/MemberName;" => resolve;
        entry "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;Z)Ljava/lang/invoke/MemberName;"
            => |t: &mut Thread, member: Handle, caller: Handle, speculative: bool| resolve(t, member, caller, 0, speculative);
        entry "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;)Ljava/lang/invoke/MemberName;"
            => |t: &mut Thread, member: Handle, caller: Handle| resolve(t, member, caller, 0, false);
        entry "getMembers" "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;ILjava/lang/Class;I[Ljava/lang/invoke/MemberName;)I"
            => list_methods;
        entry "objectFieldOffset" "(Ljava/lang/invoke/MemberName;)J" => object_field_offset;
        entry "staticFieldOffset" "(Ljava/lang/invoke/MemberName;)J" => static_field_offset;
        entry "staticFieldBase" "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => static_field_base;
        entry "getMemberVMInfo" "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => member_info;
        entry "setCallSiteTargetNormal" "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V" =>
            |t: &mut Thread, site: Handle, target: Handle| set_target(t, site, target, Release);
        entry "setCallSiteTargetVolatile" "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V" =>
            |t: &mut Thread, site: Handle, target: Handle| set_target(t, site, target, SeqCst);
        // The VM keeps nothing in a call site's context, and has no constants for the JDK to compare with its own.
        leaf "clearCallSiteContext" "(Ljava/lang/invoke/MethodHandleNatives$CallSiteContext;)V" => || ();
        leaf "getConstant" "(I)I" => || 0i32;
        leaf "getNamedCon" "(I[Ljava/lang/Object;)I" => || 0i32;
    },
    &natives! { "java/lang/invoke/MethodHandle";
        entry "invoke" "([Ljava/lang/Object;)Ljava/lang/Object;" => |t: &mut Thread| refuse_reflection(t, "invoke");
        entry "invokeExact" "([Ljava/lang/Object;)Ljava/lang/Object;" =>
            |t: &mut Thread| refuse_reflection(t, "invokeExact");
    },
];

fn refuse_reflection(t: &mut Thread, name: &str) -> JResult<Handle> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, format!("MethodHandle.{name} cannot be invoked reflectively")))
}

/// A signature polymorphic method leaves the name blank, which the JDK expects.
fn init(t: &mut Thread, name: Handle, reflected: Handle) -> JResult<()> {
    let reflected = t.get(reflected);
    let member = if reflected.class().name() == b"java/lang/reflect/Field" {
        Some(Member::Field { field: reflect::field_of(reflected), is_setter: false })
    } else {
        Some(reflect::method_of(reflected))
            .filter(|method| !method.member().is_signature_polymorphic())
            .map(Member::declared)
    };
    member.inspect(|member| member.store(t, t.get(name)));
    Ok(())
}

fn resolve(t: &mut Thread, member: Handle, caller: Handle, mode: i32, speculative: bool) -> JResult<Handle> {
    let object = t.get(member);
    if method_of_member_name(object).is_some() {
        return Ok(member);
    }
    let (Some(kind), Some(class), Some(name), Some(descriptor)) = (
        reference_kind(object),
        object.reference(&CLASS).non_null().map(|mirror| mirror.mirrored_class()),
        object.reference(&NAME).non_null().map(|name| name.to_mutf8()),
        types::descriptor_of(object.reference(&TYPE)),
    ) else {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let caller = caller.non_null().map(|mirror| t.class_of_mirror(mirror));
    let reference = Reference { caller, class, name: &name, descriptor: &descriptor };
    match resolve::resolve(t, Request { kind, reference, constrained: mode & UNCONDITIONAL == 0 })? {
        Ok(Some(resolved)) => {
            resolved.store(t, t.get(member));
            Ok(member)
        }
        Ok(None) | Err(Failure::Problem(_)) if speculative => Ok(Handle::NULL),
        Ok(None) if kind.is_field() => Err(t.throw(errors::NO_SUCH_FIELD, "field resolution failed")),
        Ok(None) => Err(t.throw(errors::NO_SUCH_METHOD, "method resolution failed")),
        Err(failure) => Err(failure.throw(t)),
    }
}

/// Fills `results` after `skip` matches, and gives how many were left to give. Only JDK 8 calls this, for the methods
/// that a class declares.
#[allow(clippy::too_many_arguments)]
fn list_methods(
    t: &mut Thread,
    class: Handle,
    name: Handle,
    descriptor: Handle,
    flags: i32,
    _caller: Handle,
    skip: i32,
    results: Handle,
) -> JResult<i32> {
    if flags as u32 != member_name::IS_METHOD || !name.is_null() || !descriptor.is_null() {
        return Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin lists only all the methods that a class declares"));
    }
    let (class, results) = (t.class_of_mirror(class), t.get(results));
    let methods = class.file().into_iter().flat_map(|file| file.methods());
    let listed: Vec<_> = methods.filter(|method| !method.name().starts_with(b"<")).skip(skip as usize).collect();
    for (index, method) in listed.iter().enumerate().take(results.length()) {
        Member::declared(class.method(method.index())).store(t, results.element(index));
    }
    Ok(listed.len() as i32)
}

fn resolved_field(t: &mut Thread, name: Handle, is_static: bool) -> JResult<FieldRef> {
    let field = field_of_member_name(t.get(name)).filter(|field| field.flags().is_static() == is_static);
    let message = if is_static { "static field required" } else { "non-static field required" };
    field.ok_or_else(|| t.throw(errors::INTERNAL, message))
}

fn object_field_offset(t: &mut Thread, name: Handle) -> JResult<i64> {
    Ok(resolved_field(t, name, false)?.offset().into())
}

fn static_field_offset(t: &mut Thread, name: Handle) -> JResult<i64> {
    Ok(resolved_field(t, name, true)?.offset().into())
}

fn static_field_base(t: &mut Thread, name: Handle) -> JResult<Handle> {
    resolved_field(t, name, true).map(|field| t.mirror(field.class))
}

/// For the JDK's assertions: an index that is negative unless there is an offset or a dispatch, and the target.
fn member_info(t: &mut Thread, name: Handle) -> JResult<Handle> {
    let object = t.get(name);
    let (index, target) = match reference_kind(object) {
        Some(kind) if kind.is_field() => (object.get(&member_name::OFFSET).into(), t.handle(object.reference(&HOLDER))),
        Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface) => (0, name),
        _ => (-1i64, name),
    };
    let (index, object) = (t.boxed(Kind::Long, index.into())?, classes::OBJECT.load(t)?);
    t.new_object_array(object, [index, target], |_, element| Ok(element))
}

fn set_target(t: &mut Thread, site: Handle, target: Handle, order: Ordering) -> JResult<()> {
    t.get(site).store(CALL_SITE_TARGET.offset(), t.get(target).raw(), order);
    vm().jit.call_site_changed(t, site);
    Ok(())
}
