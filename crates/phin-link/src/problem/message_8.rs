//! HotSpot 8's messages, which name methods by their descriptors and say nothing of modules.

use phin_classfile::descriptor::external_name;
use phin_classfile::mutf8::to_string_lossy as text;

use super::origin::name;
use crate::{Class, Dispatch, LinkProblem, Member, NamedMethod, Override, Role};

/// `None` where the words are those of later JDKs.
pub(super) fn message<C: Class>(problem: &LinkProblem<C>) -> Option<String> {
    use LinkProblem::*;
    Some(match *problem {
        ClassAsInterface { .. } => "Implementing class".into(),
        FinalOverridden { class, overridden } => {
            let method = overridden.method();
            format!(
                "class {} overrides final method {}.{}",
                name(class),
                text(method.name()),
                text(method.descriptor())
            )
        }
        DuplicateDefinition { ref loader, class } => format!(
            "loader (instance of  {loader}): attempted  duplicate class definition for name: \"{}\"",
            text(class.name())
        ),
        InaccessibleClass { accessor, class, role, .. } => match role {
            Role::Reference => format!("tried to access class {} from class {}", name(class), name(accessor)),
            Role::Superclass => format!("class {} cannot access its superclass {}", name(accessor), name(class)),
            Role::Superinterface => {
                format!("class {} cannot access its superinterface {}", name(accessor), name(class))
            }
        },
        InaccessibleField { accessor, field, .. } => {
            let member = text(field.field().name());
            format!("tried to access field {}.{member} from class {}", name(field.class), name(accessor))
        }
        InaccessibleMethod { accessor, method, .. } => {
            format!("tried to access method {} from class {}", method_in(method.class, method), name(accessor))
        }
        NoSuchMethod { ref wanted } => requested(wanted),
        NoSuchConstructor { ref wanted } => {
            format!("{}: method {}{} not found", name(wanted.class), text(&wanted.name), text(&wanted.descriptor))
        }
        WrongMethodKind { named, method } => match (method.method_flags().is_static(), named.flags().is_interface()) {
            (false, _) => format!("Expected static method {}", method_in(named, method)),
            (true, true) => format!("Expected instance not static method {}", method_in(named, method)),
            (true, false) => format!("Expecting non-static method {}", method_in(named, method)),
        },
        IndirectSuperinterface { accessor, method } => format!(
            "Interface method reference: {}, is in an indirect superinterface of {}",
            method_in(method.class, method),
            name(accessor)
        ),
        NotImplemented { receiver: class, resolved: method, .. }
        | AbstractCall { class, method }
        | NonPublicImplementation { receiver: class, selected: method } => method_in(class, method),
        FieldConstraint { accessor, field, ref disputed } => format!(
            "loader constraint violation: when resolving field \"{}\" {} of the referring class, {}, and {} for the \
             field's resolved type, {}, have different Class objects for that type",
            text(field.field().name()),
            loader(accessor),
            text(field.class.name()),
            loader(field.class),
            text(disputed)
        ),
        MethodConstraint { accessor, named, method, ref disputed } => format!(
            "loader constraint violation: when resolving {}method \"{}\" {} of the current class, {}, and {} for the \
             method's defining class, {}, {}",
            if named.flags().is_interface() { "interface " } else { "" },
            method_in(named, method),
            loader(accessor),
            text(accessor.name()),
            loader(method.class),
            text(method.class.name()),
            disagreement(disputed)
        ),
        OverrideConstraint { class, pair, ref disputed } => override_constraint(class, pair, disputed),
        LoadConstraint { ref loader, class, .. } => format!(
            "loader constraint violation: loader (instance of {loader}) previously initiated loading for a different \
             type with name \"{}\"",
            text(class.name())
        ),
        _ => return None,
    })
}

fn override_constraint<C: Class>(class: C, pair: Override<C>, disputed: &[u8]) -> String {
    let (selected, upper) = (pair.selected, pair.overridden.class);
    let (method, lower, above) = (method_in(selected.class, selected), loader(selected.class), upper.origin().loader);
    let (class, disagreement) = (text(class.name()), disagreement(disputed));
    match pair.dispatch {
        Dispatch::Virtual => format!(
            "loader constraint violation: when resolving overridden method \"{method}\" {lower} of the current class, \
             {class}, and its superclass loader (instance of {above}), {disagreement}"
        ),
        Dispatch::Interface => format!(
            "loader constraint violation in interface itable initialization: when resolving method \"{method}\" \
             {lower} of the current class, {class}, and {} for interface {} {disagreement}",
            loader(upper),
            text(upper.name())
        ),
    }
}

fn disagreement(disputed: &[u8]) -> String {
    format!("have different Class objects for the type {} used in the signature", text(disputed))
}

fn loader(class: impl Class) -> String {
    format!("the class loader (instance of {})", class.origin().loader)
}

/// `a.B.m(I)V`.
pub fn method_by_descriptor(class: &[u8], name: &[u8], descriptor: &[u8]) -> String {
    format!("{}.{}{}", external_name(class), text(name), text(descriptor))
}

fn method_in<C: Class>(class: C, member: Member<C>) -> String {
    method_by_descriptor(class.name(), member.method().name(), member.method().descriptor())
}

fn requested<C: Class>(wanted: &NamedMethod<C>) -> String {
    method_by_descriptor(wanted.class.name(), &wanted.name, &wanted.descriptor)
}
