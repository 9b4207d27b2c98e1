//! Access control (JVMS 5.4.4).

use phin_classfile::AccessFlags;

use crate::class::major_version;
use crate::nest::resolve_nest;
use crate::{Checked, Class, ClassAccess, LinkProblem, Linker, Role};

/// Whether `accessor` may name `class`. An array class is as accessible as its element type.
pub fn check_class_access<C: Class>(accessor: C, mut class: C) -> Checked<(), C> {
    while let Some(component) = class.component() {
        class = component;
    }
    match denied_class_access(accessor, class) {
        Some(denial) if denial != ClassAccess::NotPublic || !is_old_peer(accessor, class) => {
            Err(LinkProblem::InaccessibleClass { accessor, class, role: Role::Reference, denial }.into())
        }
        _ => Ok(()),
    }
}

/// Whether `new` may create an instance of `class`.
pub fn check_instantiable<C: Class>(class: C) -> Checked<(), C> {
    if class.flags().intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) || class.file().is_none() {
        return Err(LinkProblem::NotInstantiable { class }.into());
    }
    if class.name() == b"java/lang/Class" {
        return Err(LinkProblem::NewMirror { class }.into());
    }
    Ok(())
}

pub(crate) fn denied_class_access<C: Class>(accessor: C, class: C) -> Option<ClassAccess> {
    let denial = if accessor == class || class.file().is_none() {
        return None;
    } else if !class.flags().is_public() {
        (!accessor.same_package(class)).then_some(ClassAccess::NotPublic)
    } else if accessor.same_module(class) {
        None
    } else if !accessor.reads_module_of(class) {
        Some(ClassAccess::NotRead)
    } else {
        (!class.is_exported_to(accessor)).then_some(ClassAccess::NotExported)
    };
    denial.filter(|_| !accessor.is_magic_accessor())
}

/// Whether `accessor` may use a member with `flags` that `holder` declares, through a reference that names `named`.
#[inline]
pub(crate) fn can_access_member<C: Class, L: Linker<C>>(
    linker: &mut L,
    accessor: C,
    named: C,
    holder: C,
    flags: AccessFlags,
) -> Result<bool, L::Error> {
    if flags.is_public() || accessor == holder {
        return Ok(true);
    }
    let allowed = if flags.is_private() {
        resolve_nest(linker, accessor)?.host == resolve_nest(linker, holder)?.host
    } else {
        let is_related = || named == holder || accessor.is_subtype_of(named) || named.is_subtype_of(accessor);
        accessor.same_package(holder)
            || flags.is_protected() && accessor.is_subtype_of(holder) && (flags.is_static() || is_related())
    };
    Ok(allowed || accessor.is_magic_accessor() || is_old_peer(accessor, holder))
}

/// Old compilers left out accessor methods, so HotSpot does not hold their classes to the rules.
fn is_old_peer<C: Class>(accessor: C, class: C) -> bool {
    major_version(accessor) < 49 && major_version(class) < 49 && accessor.shares_trusted_domain(class)
}
