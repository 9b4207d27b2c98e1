//! The loader constraints that preparing a class imposes (JVMS 5.4.2): a method and the method that it overrides or
//! implements must mean the same classes by their descriptor.

use phin_classfile::Method;

use crate::class::is_virtual;
use crate::constraints::{constrain_descriptor, constrained_types};
use crate::hierarchy::ancestry;
use crate::lookup::{Inherited, inherited_from_interfaces, maximally_specific};
use crate::select::nearest_virtual;
use crate::{Class, Dispatch, LinkProblem, Linker, Member};

/// Two methods from different loaders, of which one is selected for calls of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Override<C> {
    pub selected: Member<C>,
    pub overridden: Member<C>,
    /// Whether the class inherits the overridden method from its superclass, or answers for an interface.
    pub dispatch: Dispatch,
}

/// Imposes the constraints of [`constrained_overrides`], as linking `class` must.
pub fn constrain_overrides<C: Class, L: Linker<C>>(linker: &mut L, class: C) -> Result<(), L::Error> {
    for pair in constrained_overrides(class) {
        let descriptor = pair.selected.method().descriptor();
        if let Err(disputed) = constrain_descriptor(linker, descriptor, pair.selected.class, pair.overridden.class) {
            return Err(linker.report(LinkProblem::OverrideConstraint { class, pair, disputed: disputed.into() }));
        }
    }
    Ok(())
}

/// The pairs in `class` whose loaders differ, and whose descriptor names a class that two loaders could disagree on.
pub fn constrained_overrides<C: Class>(class: C) -> Vec<Override<C>> {
    let mut pairs = Vec::new();
    // Object's methods name only classes of `java.lang`.
    let superclasses = ancestry(class).filter(|class| class.superclass().is_some());
    if class.flags().is_interface() || superclasses.chain(class.all_interfaces()).all(|other| class.same_loader(other))
    {
        return pairs;
    }
    let mut add = |selected: Member<C>, overridden: Member<C>, dispatch| {
        if !selected.class.same_loader(overridden.class) {
            pairs.push(Override { selected, overridden, dispatch });
        }
    };
    if let Some(superclass) = class.superclass().filter(|superclass| superclass.superclass().is_some()) {
        for own in constrainable_methods(&class) {
            let key = own.key();
            // A package-private method of another loader is not overridden, and one of this loader needs nothing.
            let mut declarations = ancestry(superclass).filter_map(|class| Member::declared_virtual(class, &key));
            let overridden = declarations.find(|method| !method.method_flags().is_package_private());
            if let Some(overridden) = overridden.or_else(|| maximally_specific(superclass, &key).first().copied()) {
                add(Member { class, index: own.index() }, overridden, Dispatch::Virtual);
            }
        }
    }
    for interface in class.all_interfaces() {
        for declared in constrainable_methods(&interface) {
            let overridden = Member { class: interface, index: declared.index() };
            if let Some(selected) = implementation(class, &declared) {
                add(selected, overridden, Dispatch::Interface);
            }
        }
    }
    pairs
}

/// What `invokeinterface` selects, if it selects anything.
fn implementation<C: Class>(class: C, declared: &Method<'_>) -> Option<Member<C>> {
    let key = declared.key();
    match nearest_virtual(class, &key) {
        Some(method) => {
            let flags = method.method_flags();
            (flags.is_public() && !flags.is_abstract()).then_some(method)
        }
        None => match inherited_from_interfaces(class, &key) {
            Inherited::Default(method) => Some(method),
            _ => None,
        },
    }
}

fn constrainable_methods<C: Class>(class: &C) -> impl Iterator<Item = Method<'_>> {
    class.file().into_iter().flat_map(|file| file.methods()).filter(|method| {
        is_virtual(method.flags())
            && method.name() != b"<init>"
            && constrained_types(method.descriptor()).next().is_some()
    })
}
