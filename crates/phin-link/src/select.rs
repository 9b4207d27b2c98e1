//! Method selection (JVMS 5.4.5, 5.4.6 and `invokespecial`): which method a resolved one means for a receiver.

use phin_classfile::MemberKey;
use smallvec::SmallVec;

use crate::class::is_virtual;
use crate::hierarchy::{ancestry, preorder};
use crate::lookup::{Inherited, inherited_from_interfaces, maximally_specific};
use crate::{Checked, Class, LinkProblem, Member};

/// The instruction that selects. Whenever `Interface` succeeds, `Virtual` gives the same method, so a cache need
/// only tell them apart once `Interface` has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Virtual,
    Interface,
}

/// The method that a call of `resolved` runs on an instance of `receiver`. It is never abstract.
pub fn select<C: Class>(receiver: C, resolved: Member<C>, dispatch: Dispatch) -> Checked<Member<C>, C> {
    let declaration = resolved.method();
    let (flags, key) = (declaration.flags(), declaration.key());
    let in_interface = resolved.class.flags().is_interface();
    if in_interface {
        check_interface_receiver(receiver, resolved.class)?;
    }
    if !is_virtual(flags) || flags.is_final() {
        return Ok(resolved);
    }
    let overrider = if flags.is_package_private() {
        Some(package_private_overrider(receiver, resolved, &key))
    } else {
        nearest_virtual(receiver, &key)
    };
    let Some(selected) = overrider else {
        return match inherited_from_interfaces(receiver, &key) {
            Inherited::Default(method) => Ok(method),
            Inherited::Conflict if crate::problem::reports_interface_conflicts(receiver) => {
                Err(without_default(receiver, resolved).expect("there is a conflict").into())
            }
            // HotSpot 17 reports even a conflict as a missing method here, though the JVMS does not.
            _ if dispatch == Dispatch::Interface => {
                Err(LinkProblem::NotImplemented { receiver, resolved, selected: None }.into())
            }
            _ => Err(without_default(receiver, resolved)
                .unwrap_or(LinkProblem::NotImplemented { receiver, resolved, selected: None })
                .into()),
        };
    };
    if dispatch == Dispatch::Interface && !selected.method_flags().is_public() {
        return Err(LinkProblem::NonPublicImplementation { receiver, selected }.into());
    }
    if selected.method_flags().is_abstract() {
        let selected = (selected != resolved).then_some(selected);
        return Err(LinkProblem::NotImplemented { receiver, resolved, selected }.into());
    }
    Ok(selected)
}

/// `invokeinterface` needs a receiver that implements the interface that its reference names.
pub fn check_interface_receiver<C: Class>(receiver: C, interface: C) -> Checked<(), C> {
    if !receiver.is_subtype_of(interface) {
        return Err(LinkProblem::NotAnImplementer { receiver, interface }.into());
    }
    Ok(())
}

/// The verifier lets any object pass as an interface, so `invokespecial` in one must check its receiver at each call,
/// unless it calls a constructor.
pub fn check_special_receiver<C: Class>(receiver: C, caller: C) -> Checked<(), C> {
    if !receiver.is_subtype_of(caller) {
        return Err(LinkProblem::ForeignReceiver { receiver, interface: caller }.into());
    }
    Ok(())
}

/// A call that names a superclass of the caller starts its search at the direct superclass.
pub(crate) fn select_special<C: Class>(caller: Option<C>, named: C, resolved: Member<C>) -> Checked<Member<C>, C> {
    let key = resolved.method().key();
    let is_super_call = |&caller: &C| {
        caller != named && key.name() != b"<init>" && !named.flags().is_interface() && caller.is_subtype_of(named)
    };
    let superclass = caller.filter(is_super_call).and_then(C::superclass);
    let start = superclass.unwrap_or(named);
    let declared = if start == named {
        Some(resolved).filter(|method| method.class == named || !method.class.flags().is_interface())
    } else {
        let mut declarations = ancestry(start).filter_map(|class| Member::declared_method(class, &key));
        declarations.find(|method| !method.method_flags().is_static())
    };
    let class = if superclass.is_some() && declared.is_none() { resolved.class } else { named };
    let is_abstract = LinkProblem::AbstractCall { class, method: resolved };
    match declared {
        Some(method) if method.method_flags().is_abstract() => Err(is_abstract.into()),
        Some(method) => Ok(method),
        None => match inherited_from_interfaces(start, &key) {
            Inherited::Default(method) => Ok(method),
            _ => Err(without_default(start, resolved).unwrap_or(is_abstract).into()),
        },
    }
}

/// The nearest method in `class` or a superclass that overrides a public or protected method with `key`, or is it.
pub(crate) fn nearest_virtual<C: Class>(class: C, key: &MemberKey<'_>) -> Option<Member<C>> {
    ancestry(class).find_map(|class| Member::declared_virtual(class, key))
}

/// JVMS 5.4.5: only its own package overrides such a method, until an override there makes it public or protected.
fn package_private_overrider<C: Class>(receiver: C, resolved: Member<C>, key: &MemberKey<'_>) -> Member<C> {
    let below = ancestry(receiver).take_while(|&class| class != resolved.class);
    let candidates: SmallVec<[_; 8]> = below.filter_map(|class| Member::declared_virtual(class, key)).collect();
    let (mut selected, mut widened) = (resolved, false);
    for candidate in candidates.into_iter().rev() {
        if widened || candidate.class.same_package(resolved.class) {
            selected = candidate;
            widened |= !candidate.method_flags().is_package_private();
        }
    }
    selected
}

/// Why `class` inherits no single default for `method`. HotSpot explains this only where defaults occur at all.
#[cold]
fn without_default<C: Class>(class: C, method: Member<C>) -> Option<LinkProblem<C>> {
    let key = method.method().key();
    if !matches!(inherited_from_interfaces(class, &key), Inherited::Conflict) {
        let mut interfaces = class.all_interfaces().chain([class]).filter(|class| class.flags().is_interface());
        return interfaces.any(C::declares_default_methods).then_some(LinkProblem::NoDefault { class, method });
    }
    let maximal = maximally_specific(class, &key);
    let supertypes = preorder(class, |class| class.superclass().into_iter().chain(class.interfaces()));
    let rivals =
        supertypes.into_iter().filter_map(|holder| maximal.iter().copied().find(|rival| rival.class == holder));
    Some(LinkProblem::ConflictingDefaults { rivals: rivals.collect() })
}
