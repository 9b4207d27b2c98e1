//! Field and method lookup (JVMS 5.4.3.2 to 5.4.3.4): which declaration a name and descriptor mean in a class.

use phin_classfile::MemberKey;
use smallvec::SmallVec;

use crate::class::may_declare_polymorphic_methods;
use crate::hierarchy::{ancestry, preorder};
use crate::{Class, Member};

/// JVMS 5.4.3.2: the class itself, then its superinterfaces depth first, then its superclass.
pub fn lookup_field<C: Class>(class: C, key: &MemberKey<'_>) -> Option<Member<C>> {
    let declared = |class| Member::declared_field(class, key);
    if let Some(own) = declared(class) {
        return Some(own);
    }
    if class.all_interfaces().all(|interface| declared(interface).is_none()) {
        return ancestry(class).skip(1).find_map(declared);
    }
    preorder(class, |class| class.interfaces().chain(class.superclass())).into_iter().find_map(declared)
}

/// JVMS 5.4.3.3 for a class, and 5.4.3.4 for an interface. A signature polymorphic method matches any descriptor.
pub fn lookup_method<C: Class>(class: C, key: &MemberKey<'_>) -> Option<Member<C>> {
    let is_interface = class.flags().is_interface();
    ancestry(class)
        .find_map(|class| Member::declared_method(class, key))
        .filter(|found| {
            // An interface shows only the public instance methods of Object.
            let flags = found.method_flags();
            !is_interface || found.class == class || flags.is_public() && !flags.is_static()
        })
        .or_else(|| match inherited_from_interfaces(class, key) {
            Inherited::Default(method) => Some(method),
            Inherited::Nothing => polymorphic_method(class, key.name()),
            Inherited::Abstract | Inherited::Conflict => interface_declarations(class, key).next(),
        })
}

fn polymorphic_method<C: Class>(class: C, name: &[u8]) -> Option<Member<C>> {
    let file = class.file().filter(|_| may_declare_polymorphic_methods(class))?;
    let named = file.methods().filter(|method| method.name() == name);
    named.map(|method| Member { class, index: method.index() }).find(Member::is_signature_polymorphic)
}

/// What the maximally specific superinterface methods amount to.
pub(crate) enum Inherited<C> {
    Nothing,
    /// All of them are abstract.
    Abstract,
    /// Exactly one is not abstract.
    Default(Member<C>),
    Conflict,
}

pub(crate) fn inherited_from_interfaces<C: Class>(class: C, key: &MemberKey<'_>) -> Inherited<C> {
    let candidates = maximally_specific(class, key);
    let mut defaults = candidates.iter().filter(|method| !method.method_flags().is_abstract());
    match (defaults.next(), defaults.next()) {
        (Some(&only), None) => Inherited::Default(only),
        (Some(_), Some(_)) => Inherited::Conflict,
        _ if candidates.is_empty() => Inherited::Nothing,
        _ => Inherited::Abstract,
    }
}

/// JVMS 5.4.3.3: the superinterface methods that no subinterface among the superinterfaces declares again.
pub(crate) fn maximally_specific<C: Class>(class: C, key: &MemberKey<'_>) -> SmallVec<[Member<C>; 4]> {
    let mut maximal = SmallVec::<[Member<C>; 4]>::new();
    for method in interface_declarations(class, key) {
        if !maximal.iter().any(|rival| rival.class.is_subtype_of(method.class)) {
            maximal.retain(|rival| !method.class.is_subtype_of(rival.class));
            maximal.push(method);
        }
    }
    maximal
}

fn interface_declarations<C: Class>(class: C, key: &MemberKey<'_>) -> impl Iterator<Item = Member<C>> {
    class.all_interfaces().filter_map(move |interface| Member::declared_virtual(interface, key))
}
