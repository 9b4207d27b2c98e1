//! What a class must satisfy to be defined (JVMS 5.3.5).
//!
//! HotSpot loads each superinterface and checks its kind, then does the same for the superclass, and only then makes
//! the other checks. The three public functions are those three moments.

use phin_classfile::AccessFlags;

use crate::access::denied_class_access;
use crate::class::{is_virtual, package_of};
use crate::hierarchy::ancestry;
use crate::{Checked, Class, LinkProblem, Member, Role};

/// `name` is the class being defined.
pub fn check_superinterface_kind<C: Class>(name: &[u8], interface: C) -> Checked<(), C> {
    if !interface.flags().is_interface() {
        return Err(LinkProblem::ClassAsInterface { name: name.into(), interface }.into());
    }
    Ok(())
}

/// `name` is the class being defined.
pub fn check_superclass_kind<C: Class>(name: &[u8], superclass: C) -> Checked<(), C> {
    if superclass.flags().is_interface() {
        return Err(LinkProblem::InterfaceAsSuperclass { name: name.into(), superclass }.into());
    }
    Ok(())
}

/// Checks a class that is not yet published against its final, sealed and inaccessible supertypes.
pub fn check_supertypes<C: Class>(class: C) -> Checked<(), C> {
    let Some(superclass) = class.superclass() else { return Ok(()) };
    if superclass.flags().is_final() {
        return Err(LinkProblem::FinalSuperclass { class, superclass }.into());
    }
    check_permitted(class, superclass)?;
    // Otherwise any class could become a magic accessor.
    if !class.same_loader(superclass)
        && package_of(superclass.name()) == b"jdk/internal/reflect"
        && !class.has_reflection_loader()
    {
        return Err(LinkProblem::ReflectionSuperclass { class, superclass }.into());
    }
    check_accessible(class, superclass, Role::Superclass)?;
    // HotSpot reports the last bad superinterface.
    let check = |interface| {
        check_permitted(class, interface).and_then(|()| check_accessible(class, interface, Role::Superinterface))
    };
    class.interfaces().filter_map(|interface| check(interface).err()).last().map_or(Ok(()), Err)?;
    check_final_methods(class, superclass)
}

fn check_accessible<C: Class>(accessor: C, class: C, role: Role) -> Checked<(), C> {
    match denied_class_access(accessor, class) {
        Some(denial) => Err(LinkProblem::InaccessibleClass { accessor, class, role, denial }.into()),
        None => Ok(()),
    }
}

fn check_permitted<C: Class>(class: C, sealed: C) -> Checked<(), C> {
    let Some((file, mut permitted)) = sealed.file().and_then(|file| Some((file, file.permitted_subclasses()?))) else {
        return Ok(());
    };
    if class.same_module(sealed)
        && (class.flags().is_public() || class.same_package(sealed))
        && permitted.any(|index| file.class_name(index) == Some(class.name()))
    {
        return Ok(());
    }
    Err(LinkProblem::NotPermitted { class, sealed }.into())
}

/// Searches from the superclasses' side: few methods are final, and their keys are already hashed.
fn check_final_methods<C: Class>(class: C, superclass: C) -> Checked<(), C> {
    for ancestor in ancestry(superclass) {
        let Some(file) = ancestor.file() else { continue };
        for method in file.methods() {
            let flags = method.flags();
            if flags.is_final()
                && is_virtual(flags)
                && class.file().is_some_and(|own| own.may_declare_method(method.hash_code()))
                && Member::declared_virtual(class, &method.key()).is_some()
                && (flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED) || class.same_package(ancestor))
            {
                let overridden = Member { class: ancestor, index: method.index() };
                return Err(LinkProblem::FinalOverridden { class, overridden }.into());
            }
        }
    }
    Ok(())
}
