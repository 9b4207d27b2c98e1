//! Method type, method handle and dynamically computed constants (JVMS 5.4.3.5 and 5.4.3.6).

use phin_classfile::descriptor::{self, Kind};
use phin_classfile::{Constant, CpIndex, DynamicRef, MemberKind, MemberRef, ReferenceKind, mutf8};
use phin_link::Reference;
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, Thread, Thrown, Value, Version, classes, errors};

use super::member_name::Member;
use super::resolve::{Request, resolve};
use super::{UPCALLS, types};
use crate::versions::{CALL_SITES_PASS_ERRORS, Changed, LINKERS_TAKE_INDEX};

const BOOTSTRAP_ERROR: &str = "java/lang/BootstrapMethodError";

static WRAP: KnownMethod = KnownMethod::new(BOOTSTRAP_ERROR, "<init>", "(Ljava/lang/Throwable;)V");
static LINK_HANDLE: KnownMethod = KnownMethod::new(
    UPCALLS,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static LINK_DYNAMIC: Changed = Changed::new(
    UPCALLS,
    "linkDynamicConstant",
    LINKERS_TAKE_INDEX,
    [
        "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
    ],
);

pub fn create_constant(t: &mut Thread, version: Version, index: CpIndex) -> JResult<Value> {
    let class = version.class();
    // JVMS 5.4.3.6: a constant that needs itself ends in a `StackOverflowError`.
    t.check_stack()?;
    match version.file().constant(index) {
        Constant::MethodType(descriptor) => types::method_type(t, class, descriptor).map(Value::from),
        Constant::MethodHandle { .. } => method_handle(t, version, index),
        Constant::Dynamic(constant) => wrap_failure(t, |t| dynamic_constant(t, version, index, constant)),
        _ => Err(throw_malformed(t, class, index)),
    }
}

/// Only a class that was not verified gets this far with such a constant.
pub(super) fn throw_malformed(t: &mut Thread, class: ClassRef, index: CpIndex) -> Thrown {
    t.throw(errors::CLASS_FORMAT, format!("Invalid constant pool entry {index} in class {class:?}"))
}

/// A `CONSTANT_MethodHandle` whose member is resolved, but not yet its type.
pub(super) struct HandleConstant {
    pub kind: ReferenceKind,
    pub reference: MemberRef<'static>,
    pub named: ClassRef,
    pub member: Option<Member>,
}

impl HandleConstant {
    pub fn resolve(t: &mut Thread, version: Version, index: CpIndex) -> JResult<HandleConstant> {
        let class = version.class();
        let parts = match version.file().constant(index) {
            Constant::MethodHandle { kind, member } => version.file().member_ref(member).map(|member| (kind, member)),
            _ => None,
        };
        let (kind, reference) = parts.ok_or_else(|| throw_malformed(t, class, index))?;
        let named = t.resolve_class(version, reference.class)?;
        if reference.kind == if named.is_interface() { MemberKind::Method } else { MemberKind::InterfaceMethod } {
            return Err(t.throw(errors::INCOMPATIBLE_CLASS_CHANGE, wrong_constant_kind(named, &reference, index)));
        }
        let MemberRef { name, descriptor, .. } = reference;
        let symbolic = Reference { caller: Some(class), class: named, name, descriptor };
        let member = resolve(t, Request { kind, reference: symbolic, constrained: true })?;
        Ok(HandleConstant { kind, reference, named, member: member.map_err(|failure| failure.throw(t))? })
    }
}

fn wrong_constant_kind(named: ClassRef, reference: &MemberRef<'_>, index: CpIndex) -> String {
    let (class_kind, interface_kind) = ("CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef");
    let (found, wanted) =
        if named.is_interface() { (class_kind, interface_kind) } else { (interface_kind, class_kind) };
    format!(
        "Inconsistent constant pool data in classfile for class {}. Method '{} {}({})' at index {index} is {found} and \
         should be {wanted}",
        mutf8::to_string_lossy(named.name()),
        descriptor::java_type(descriptor::return_type(reference.descriptor)),
        mutf8::to_string_lossy(reference.name),
        descriptor::java_parameters(reference.descriptor),
    )
}

fn method_handle(t: &mut Thread, version: Version, index: CpIndex) -> JResult<Value> {
    let class = version.class();
    let HandleConstant { kind, reference, named, .. } = HandleConstant::resolve(t, version, index)?;
    let member_type = match kind.is_field() {
        true => types::resolve_type(t, class, reference.descriptor).map(|field_type| t.mirror(field_type))?,
        false => types::method_type(t, class, reference.descriptor)?,
    };
    let (name, caller, named) = (t.intern(reference.name)?, t.mirror(class), t.mirror(named));
    LINK_HANDLE.call(t, &[caller.into(), (kind as i32).into(), named.into(), name.into(), member_type.into()])
}

fn dynamic_constant(t: &mut Thread, version: Version, index: CpIndex, constant: DynamicRef<'_>) -> JResult<Value> {
    let class = version.class();
    let resolve_type = |t: &mut Thread| types::resolve_type(t, class, constant.descriptor).map(|found| t.mirror(found));
    let arguments = bootstrap_arguments(t, version, index, constant, resolve_type)?;
    let value = LINK_DYNAMIC.current().call(t, &arguments)?;
    match (Kind::of(constant.descriptor), t.unboxed(t.get(value.object()))) {
        (Kind::Reference, _) => Ok(value),
        (wanted, Some((kind, primitive))) if kind == wanted => Ok(primitive),
        _ => Err(t.throw(errors::INTERNAL, "primitive is not properly boxed")),
    }
}

/// Resolves the bootstrap method, the type and the static arguments, in that order, for either of the JDK's linkers.
pub(super) fn bootstrap_arguments(
    t: &mut Thread,
    version: Version,
    index: CpIndex,
    site: DynamicRef<'_>,
    resolve_type: impl FnOnce(&mut Thread) -> JResult<Handle>,
) -> JResult<Vec<Value>> {
    let class = version.class();
    let bootstrap = version.file().bootstrap_method(site.bootstrap);
    let bootstrap = bootstrap.ok_or_else(|| throw_malformed(t, class, index))?;
    let method = t.resolve_constant(version, bootstrap.method)?;
    let (site_type, name, object) = (resolve_type(t)?, t.intern(site.name)?, classes::OBJECT.load(t)?);
    let array =
        t.new_object_array(object, bootstrap.arguments(), |t, argument| boxed_constant(t, version, argument))?;
    // The JDK takes null for no arguments, and a single one as it is unless that would be ambiguous.
    let single = (t.get(array).length() == 1).then(|| t.get(array).element(0));
    let arguments = match single.and_then(|single| single.non_null()).filter(|single| !single.class().is_array()) {
        Some(single) => t.handle(single),
        None if t.get(array).length() == 0 => Handle::NULL,
        None => array,
    };
    let index = LINKERS_TAKE_INDEX.apply().then(|| i32::from(index.0).into());
    let rest = [method, name.into(), site_type.into(), arguments.into()];
    Ok([t.mirror(class).into()].into_iter().chain(index).chain(rest).collect())
}

fn boxed_constant(t: &mut Thread, version: Version, index: CpIndex) -> JResult<Handle> {
    let kind = match version.file().constant(index) {
        Constant::Integer(_) => Kind::Int,
        Constant::Long(_) => Kind::Long,
        Constant::Float(_) => Kind::Float,
        Constant::Double(_) => Kind::Double,
        Constant::Dynamic(constant) => Kind::of(constant.descriptor),
        _ => Kind::Reference,
    };
    let value = t.resolve_constant(version, index)?;
    t.boxed(kind, value)
}

/// JVMS 5.4.3.6: whatever is not an `Error` becomes a `BootstrapMethodError`.
pub(super) fn wrap_failure<T>(t: &mut Thread, link: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
    link(t).map_err(|thrown| {
        let passes = match CALL_SITES_PASS_ERRORS.apply() {
            true => t.pending_is(&thrown, errors::ERROR),
            false => t.pending_is(&thrown, BOOTSTRAP_ERROR) || !t.pending_is(&thrown, errors::LINKAGE),
        };
        if passes {
            return thrown;
        }
        let cause = t.catch(thrown);
        t.throw_made(BOOTSTRAP_ERROR, |t| WRAP.construct(t, &[cause.into()]))
    })
}
