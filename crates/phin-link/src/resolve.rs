//! Field and method resolution (JVMS 5.4.3.2 to 5.4.3.4), with each instruction's own linking rules (JVMS 6.5).
//!
//! The checks run in HotSpot's order, which decides the error when several rules are broken.

use phin_classfile::bytecode::{FieldOp, InvokeKind};
use phin_classfile::{AccessFlags, MemberKey};

use crate::access::can_access_member;
use crate::class::major_version;
use crate::constraints::constrain_descriptor;
use crate::select::select_special;
use crate::{Class, LinkProblem, Linker, Member, NamedMethod, lookup_field, lookup_method};

/// A symbolic reference to a member, whose class is already resolved.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a, C> {
    /// The class that holds the reference. `None` skips access checks and loader constraints.
    pub caller: Option<C>,
    /// The class that the reference names.
    pub class: C,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A field instruction.
#[derive(Clone, Copy, Debug)]
pub struct FieldUse<'a> {
    pub op: FieldOp,
    /// The name of the method that holds the instruction.
    pub method: &'a [u8],
}

/// Resolves a field for an instruction, or without one for a method handle, which may be static or not.
pub fn resolve_field<C: Class, L: Linker<C>>(
    linker: &mut L,
    reference: &Reference<'_, C>,
    instruction: Option<FieldUse<'_>>,
) -> Result<Member<C>, L::Error> {
    let &Reference { caller, class: named, name, descriptor } = reference;
    let Some(field) = lookup_field(named, &MemberKey::new(name, descriptor)) else {
        return Err(linker.report(LinkProblem::NoSuchField {
            named,
            name: name.into(),
            descriptor: descriptor.into(),
        }));
    };
    let flags = field.field().flags();
    if let Some(accessor) = caller
        && !can_access_member(linker, accessor, named, field.class, flags)?
    {
        let nest_problems = nest_problems(linker, accessor, field.class, flags);
        return Err(linker.report(LinkProblem::InaccessibleField { accessor, field, nest_problems }));
    }
    if let Some(problem) = instruction.and_then(|instruction| misuse_of_field(reference, field, instruction)) {
        return Err(linker.report(problem));
    }
    if let Some(accessor) = caller
        && let Err(disputed) = constrain_descriptor(linker, descriptor, accessor, field.class)
    {
        return Err(linker.report(LinkProblem::FieldConstraint { accessor, field, disputed: disputed.into() }));
    }
    Ok(field)
}

fn misuse_of_field<C: Class>(
    reference: &Reference<'_, C>,
    field: Member<C>,
    FieldUse { op, method }: FieldUse<'_>,
) -> Option<LinkProblem<C>> {
    let (flags, named) = (field.field().flags(), reference.class);
    if flags.is_static() != op.is_static() {
        return Some(LinkProblem::WrongFieldKind { named, field });
    }
    let accessor = reference.caller.filter(|_| op.is_put() && flags.is_final())?;
    if accessor != field.class {
        return Some(LinkProblem::FinalWrittenByOtherClass { accessor, named, field });
    }
    let initialiser: &[u8] = if flags.is_static() { b"<clinit>" } else { b"<init>" };
    (method != initialiser && major_version(accessor) >= 53).then(|| LinkProblem::FinalWrittenLate {
        named,
        field,
        method: method.into(),
    })
}

/// Resolves a method for a call of `kind`. `interface_constant` says whether the reference is an
/// `InterfaceMethodref`; where there is no constant, pass whether the named class is an interface.
///
/// For `invokestatic` and `invokespecial` the result is the method to run. Otherwise [`select`](crate::select) comes
/// next, unless the result [is signature polymorphic](Member::is_signature_polymorphic).
pub fn resolve_call<C: Class, L: Linker<C>>(
    linker: &mut L,
    reference: &Reference<'_, C>,
    kind: InvokeKind,
    interface_constant: bool,
) -> Result<Member<C>, L::Error> {
    let named = reference.class;
    let is_interface = named.flags().is_interface();
    if kind == if is_interface { InvokeKind::Virtual } else { InvokeKind::Interface } {
        return Err(linker.report(LinkProblem::WrongClassKind { named }));
    }
    if interface_constant != is_interface {
        return Err(linker.report(LinkProblem::WrongConstantKind { wanted: named_method(reference) }));
    }
    let Some(method) = lookup_method(named, &MemberKey::new(reference.name, reference.descriptor)) else {
        return Err(linker.report(LinkProblem::NoSuchMethod { wanted: named_method(reference) }));
    };
    check_method_access(linker, reference, method)?;
    constrain_method(linker, reference, method)?;
    if let Some(problem) = misuse_of_method(reference, method, kind) {
        return Err(linker.report(problem));
    }
    if kind != InvokeKind::Special {
        return Ok(method);
    }
    let selected = select_special(reference.caller, named, method).map_err(|problem| linker.report(*problem))?;
    if selected != method {
        constrain_method(linker, reference, selected)?;
    }
    Ok(selected)
}

fn check_method_access<C: Class, L: Linker<C>>(
    linker: &mut L,
    reference: &Reference<'_, C>,
    method: Member<C>,
) -> Result<(), L::Error> {
    let Some(accessor) = reference.caller else { return Ok(()) };
    let flags = method.method_flags();
    // JLS 10.7: an array's `clone` is public.
    if can_access_member(linker, accessor, reference.class, method.class, flags)?
        || reference.name == b"clone" && reference.class.component().is_some()
    {
        return Ok(());
    }
    let nest_problems = nest_problems(linker, accessor, method.class, flags);
    Err(linker.report(LinkProblem::InaccessibleMethod { accessor, method, nest_problems }))
}

fn constrain_method<C: Class, L: Linker<C>>(
    linker: &mut L,
    reference: &Reference<'_, C>,
    method: Member<C>,
) -> Result<(), L::Error> {
    let Some(accessor) = reference.caller else { return Ok(()) };
    // The method's own descriptor, since a signature polymorphic method says nothing about the caller's types.
    constrain_descriptor(linker, method.method().descriptor(), accessor, method.class).map_err(|disputed| {
        let (named, disputed) = (reference.class, disputed.into());
        linker.report(LinkProblem::MethodConstraint { accessor, named, method, disputed })
    })
}

fn misuse_of_method<C: Class>(
    reference: &Reference<'_, C>,
    method: Member<C>,
    kind: InvokeKind,
) -> Option<LinkProblem<C>> {
    let named = reference.class;
    if method.method_flags().is_static() == kind.has_receiver() {
        return Some(LinkProblem::WrongMethodKind { named, method });
    }
    if kind != InvokeKind::Special {
        return None;
    }
    if method.class != named && reference.name == b"<init>" {
        return Some(LinkProblem::NoSuchConstructor { wanted: named_method(reference) });
    }
    let accessor = reference.caller.filter(|&caller| named.flags().is_interface() && caller != named)?;
    (!accessor.interfaces().any(|direct| direct == named) && !accessor.is_magic_accessor())
        .then_some(LinkProblem::IndirectSuperinterface { accessor, method })
}

fn named_method<C: Class>(reference: &Reference<'_, C>) -> NamedMethod<C> {
    NamedMethod { class: reference.class, name: reference.name.into(), descriptor: reference.descriptor.into() }
}

fn nest_problems<C: Class>(linker: &impl Linker<C>, accessor: C, holder: C, flags: AccessFlags) -> Vec<String> {
    let classes = [accessor, holder].into_iter().filter(|_| flags.is_private());
    classes.filter_map(|class| Some(linker.known_nest(class)?.problem?.to_string())).collect()
}
