//! HotSpot 17's message for each problem. Programs match on these, so their quirks are kept: some spell a class with
//! slashes, and one ends in a space.

use phin_classfile::AccessFlags;
use phin_classfile::descriptor::{external_name, java_method, java_parameters, java_type, return_type};
use phin_classfile::mutf8::to_string_lossy as text;

use super::origin::{describe_origin, module_denial, name, with_parent};
use crate::{Class, ClassAccess, Dispatch, LinkProblem, Member, NamedMethod, Override, Role};

impl<C: Class> LinkProblem<C> {
    pub fn message(&self) -> String {
        use LinkProblem::*;
        match *self {
            ClassAsInterface { name: ref class, interface } => format!(
                "class {} can not implement {}, because it is not an interface ({})",
                external_name(class),
                name(interface),
                describe_origin(interface, None)
            ),
            InterfaceAsSuperclass { name: ref class, superclass } => {
                format!("class {} has interface {} as super class", external_name(class), name(superclass))
            }
            FinalSuperclass { class, superclass } => {
                format!("class {} cannot inherit from final class {}", name(class), name(superclass))
            }
            NotPermitted { class, sealed } => {
                let relation = match (class.flags().is_interface(), sealed.flags().is_interface()) {
                    (_, false) => "inherit from sealed class",
                    (false, true) => "implement sealed interface",
                    (true, true) => "extend sealed interface",
                };
                format!("class {} cannot {relation} {}", name(class), name(sealed))
            }
            ReflectionSuperclass { class, superclass } => format!(
                "class {} loaded by {} cannot access jdk/internal/reflect superclass {}",
                name(class),
                loader(class),
                name(superclass)
            ),
            FinalOverridden { class, overridden } => {
                format!("class {} overrides final method {}.{}", name(class), name(overridden.class), raw(overridden))
            }
            DuplicateDefinition { ref loader, class } => format!(
                "loader {loader} attempted duplicate {} definition for {}. ({})",
                kind(class),
                name(class),
                with_parent(class)
            ),

            InaccessibleClass { accessor, class, role, denial } => inaccessible_class(accessor, class, role, denial),
            InaccessibleField { accessor, field, ref nest_problems } => {
                let member = format!("field {}", field_in(field.class, field));
                inaccessible_member(accessor, field.class, field.field().flags(), &member, nest_problems)
            }
            InaccessibleMethod { accessor, method, ref nest_problems } => {
                let member = format!("method {}", declared(method));
                inaccessible_member(accessor, method.class, method.method_flags(), &member, nest_problems)
            }
            NoSuchField { ref name, .. } => text(name).into_owned(),
            NoSuchMethod { ref wanted } => requested(wanted),
            NoSuchConstructor { ref wanted } => {
                format!("{}: method '{}' not found", name(wanted.class), bare(&wanted.name, &wanted.descriptor))
            }
            NotInstantiable { class } | NewMirror { class } => name(class),
            WrongClassKind { named } if named.flags().is_interface() => {
                format!("Found interface {}, but class was expected", name(named))
            }
            WrongClassKind { named } => format!("Found class {}, but interface was expected", name(named)),
            WrongConstantKind { ref wanted } => {
                let prefix = if wanted.class.flags().is_interface() { "Interface" } else { "" };
                format!("Method {} must be {prefix}Methodref constant", requested(wanted))
            }
            WrongFieldKind { named, field } => {
                format!("Expected {} field {}", staticness(!field.field().flags().is_static()), field_in(named, field))
            }
            WrongMethodKind { named, method } => match method.method_flags().is_static() {
                false => format!("Expected static method {}", declared(method)),
                true if named.flags().is_interface() => {
                    format!("Expected instance not static method {}", method_in(named, method))
                }
                true => format!("Expecting non-static method {}", declared(method)),
            },
            FinalWrittenByOtherClass { accessor, named, field } => {
                format!("{} class ({}) than the field's declaring class", final_update(named, field), name(accessor))
            }
            FinalWrittenLate { named, field, ref method } => format!(
                "{} method ({}) than the initializer method {} ",
                final_update(named, field),
                text(method),
                if field.field().flags().is_static() { "<clinit>" } else { "<init>" }
            ),
            IndirectSuperinterface { accessor, method } => format!(
                "Interface method reference: {}, is in an indirect superinterface of {}",
                declared(method),
                name(accessor)
            ),

            NotAnImplementer { receiver, interface } => {
                format!("Class {} does not implement the requested interface {}", name(receiver), name(interface))
            }
            ForeignReceiver { receiver, interface } => format!(
                "Receiver class {} must be the current class or a subtype of interface {}",
                name(receiver),
                name(interface)
            ),
            NotImplemented { receiver, resolved, selected } => not_implemented(receiver, resolved, selected),
            NoDefault { class, method } => format!("Method {}.{} is abstract", text(class.name()), raw(method)),
            ConflictingDefaults { ref rivals } => {
                rivals.iter().fold("Conflicting default methods:".to_owned(), |message, rival| {
                    format!("{message} {}.{}", text(rival.class.name()), text(rival.method().name()))
                })
            }
            AbstractCall { class, method } => method_in(class, method),
            NonPublicImplementation { receiver, selected } => method_in(receiver, selected),

            FieldConstraint { accessor, field, ref disputed } => field_constraint(accessor, field, disputed),
            MethodConstraint { accessor, named, method, ref disputed } => {
                method_constraint(accessor, named, method, disputed)
            }
            OverrideConstraint { class, pair, ref disputed } => override_constraint(class, pair, disputed),
            LoadConstraint { ref loader, class, expected } => load_constraint(loader, class, expected),
        }
    }
}

fn inaccessible_class<C: Class>(accessor: C, class: C, role: Role, denial: ClassAccess) -> String {
    if denial != ClassAccess::NotPublic {
        let prefix = match role {
            Role::Reference => "",
            Role::Superclass => "superclass access check failed: ",
            Role::Superinterface => "superinterface check failed: ",
        };
        return format!("{prefix}{}", module_denial(accessor, class, denial));
    }
    let (from, to) = (name(accessor), name(class));
    let relation = match role {
        Role::Reference => {
            return format!(
                "failed to access class {to} from class {from} ({})",
                describe_origin(class, Some(accessor))
            );
        }
        Role::Superclass if class.flags().is_abstract() => "abstract superclass",
        Role::Superclass => "superclass",
        Role::Superinterface => "superinterface",
    };
    format!("class {from} cannot access its {relation} {to} ({})", describe_origin(accessor, Some(class)))
}

fn inaccessible_member<C: Class>(accessor: C, holder: C, flags: AccessFlags, member: &str, nests: &[String]) -> String {
    format!(
        "class {} tried to access {}{}{}{member} ({}){}",
        name(accessor),
        abstractness(flags),
        if flags.is_protected() { "protected " } else { "" },
        if flags.is_private() { "private " } else { "" },
        describe_origin(accessor, Some(holder)),
        if nests.is_empty() { String::new() } else { format!(", ({})", nests.join(", ")) }
    )
}

fn not_implemented<C: Class>(receiver: C, resolved: Member<C>, selected: Option<Member<C>>) -> String {
    let method = resolved.method();
    let selected = selected.map(|selected| format!(" Selected method is 'abstract {}.", &declared(selected)[1..]));
    format!(
        "Receiver class {} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.{}",
        name(receiver),
        abstractness(method.flags()),
        bare(method.name(), method.descriptor()),
        kind(resolved.class),
        name(resolved.class),
        selected.unwrap_or_default()
    )
}

fn field_constraint<C: Class>(accessor: C, field: Member<C>, disputed: &[u8]) -> String {
    let (holder, disputed) = (field.class, external_name(disputed));
    format!(
        "loader constraint violation: when resolving field \"{}\" of type {disputed}, the class loader {} of the \
         current class, {}, and the class loader {} for the field's defining {}, {}, have different Class objects for \
         type {disputed} ({}; {})",
        text(field.field().name()),
        loader(accessor),
        name(accessor),
        loader(holder),
        kind(holder),
        name(holder),
        with_parent(accessor),
        with_parent(holder)
    )
}

fn method_constraint<C: Class>(accessor: C, named: C, method: Member<C>, disputed: &[u8]) -> String {
    format!(
        "loader constraint violation: when resolving {}method {} the class loader {} of the current class, {}, and \
         the class loader {} for the method's defining class, {}, {}",
        if named.flags().is_interface() { "interface " } else { "" },
        method_in(named, method),
        loader(accessor),
        text(accessor.name()),
        loader(method.class),
        text(method.class.name()),
        disagreement(&text(disputed), accessor, method.class)
    )
}

fn override_constraint<C: Class>(class: C, pair: Override<C>, disputed: &[u8]) -> String {
    let (lower, upper, disputed) = (pair.selected.class, pair.overridden.class, external_name(disputed));
    match pair.dispatch {
        Dispatch::Virtual => format!(
            "loader constraint violation for class {}: when selecting overriding method {} the class loader {} of the \
             selected method's type {}, and the class loader {} for its super type {} {}",
            name(class),
            declared(pair.selected),
            loader(lower),
            name(lower),
            loader(upper),
            name(upper),
            disagreement(&disputed, lower, upper)
        ),
        Dispatch::Interface => format!(
            "loader constraint violation in interface itable initialization for class {}: when selecting method {} \
             the class loader {} for super interface {}, and the class loader {} of the selected method's {}, {} {}",
            name(class),
            declared(pair.overridden),
            loader(upper),
            name(upper),
            loader(lower),
            kind(lower),
            name(lower),
            disagreement(&disputed, upper, lower)
        ),
    }
}

fn load_constraint<C: Class>(loading: &str, class: C, expected: C) -> String {
    let wish = format!("loader constraint violation: loader {loading} wants to load {} {}.", kind(class), name(class));
    if loader(expected) == loading {
        return format!("{wish} ({})", with_parent(class));
    }
    format!(
        "{wish} A different {} with the same name was previously loaded by {}. ({})",
        kind(expected),
        loader(expected),
        with_parent(expected)
    )
}

fn disagreement<C: Class>(disputed: &str, a: C, b: C) -> String {
    let (a, b) = (with_parent(a), with_parent(b));
    format!("have different Class objects for the type {disputed} used in the signature ({a}; {b})")
}

fn final_update<C: Class>(named: C, field: Member<C>) -> String {
    let staticness = staticness(field.field().flags().is_static());
    format!("Update to {staticness} final field {} attempted from a different", field_in(named, field))
}

fn field_in<C: Class>(class: C, field: Member<C>) -> String {
    format!("{}.{}", name(class), text(field.field().name()))
}

/// `'void a.B.m(int)'`, for a method as seen from `class`.
fn method_in<C: Class>(class: C, member: Member<C>) -> String {
    let method = member.method();
    format!("'{}'", java_method(class.name(), method.name(), method.descriptor()))
}

fn declared<C: Class>(method: Member<C>) -> String {
    method_in(method.class, method)
}

fn requested<C: Class>(wanted: &NamedMethod<C>) -> String {
    format!("'{}'", java_method(wanted.class.name(), &wanted.name, &wanted.descriptor))
}

/// `void m(int)`.
fn bare(name: &[u8], descriptor: &[u8]) -> String {
    format!("{} {}({})", java_type(return_type(descriptor)), text(name), java_parameters(descriptor))
}

/// `m(I)V`.
fn raw<C: Class>(member: Member<C>) -> String {
    let method = member.method();
    format!("{}{}", text(method.name()), text(method.descriptor()))
}

fn loader(class: impl Class) -> String {
    class.origin().loader
}

fn kind(class: impl Class) -> &'static str {
    match class.flags() {
        flags if flags.is_interface() => "interface",
        flags if flags.is_abstract() => "abstract class",
        _ => "class",
    }
}

fn abstractness(flags: AccessFlags) -> &'static str {
    if flags.is_abstract() { "abstract " } else { "" }
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}
