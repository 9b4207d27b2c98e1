//! The phrases that place classes in their modules and loaders.

use phin_classfile::descriptor::external_name;

use crate::class::package_of;
use crate::{Class, ClassAccess, Origin};

/// `a.B is in module m of loader 'app'`, or for two classes the joint form that `ClassCastException` also uses.
pub fn describe_origin<C: Class>(class: C, other: Option<C>) -> String {
    let single = |class: C| format!("{} is in {}", name(class), place(&class.origin()));
    match other {
        None => single(class),
        Some(other) if class.same_module(other) => {
            format!("{} and {} are in {}", name(class), name(other), place(&other.origin()))
        }
        Some(other) => format!("{}; {}", single(class), single(other)),
    }
}

/// Like [`describe_origin`], and names the parent of a user's loader.
pub(super) fn with_parent(class: impl Class) -> String {
    let parent = class.origin().parent_loader.map(|parent| format!(", parent loader {parent}"));
    describe_origin(class, None) + &parent.unwrap_or_default()
}

/// Why the module system keeps `accessor` from `class`.
pub(super) fn module_denial<C: Class>(accessor: C, class: C, denial: ClassAccess) -> String {
    let [from, to] = [accessor, class].map(|class| match class.origin().module {
        Some(module) => format!("module {module}"),
        None => format!("unnamed module @{:#x}", class.unnamed_module_hash()),
    });
    let reason = match denial {
        ClassAccess::NotRead => format!("{from} does not read {to}"),
        _ => format!("{to} does not export {} to {from}", external_name(package_of(class.name()))),
    };
    format!("class {} (in {from}) cannot access class {} (in {to}) because {reason}", name(accessor), name(class))
}

/// As `Class.getName` spells it. HotSpot's internal name for a hidden class joins its suffix with `+`.
pub(super) fn name(class: impl Class) -> String {
    let name = external_name(class.name());
    let is_hidden = class.file().is_some_and(|file| file.name() != class.name());
    match name.rfind(['+', '.']) {
        Some(at) if is_hidden && name[at + 1..].starts_with("0x") => format!("{}/{}", &name[..at], &name[at + 1..]),
        _ => name,
    }
}

fn place(origin: &Origin) -> String {
    let module = match (&origin.module, &origin.module_version) {
        (Some(module), Some(version)) => format!("module {module}@{version}"),
        (Some(module), None) => format!("module {module}"),
        (None, _) => "unnamed module".to_owned(),
    };
    format!("{module} of loader {}", origin.loader)
}
