//! Which class and member a broken rule is about.

use phin_classfile::descriptor::external_name;
use phin_link::{Class as _, LinkProblem, Member};

use super::member_subject;
use crate::check::class::{Class, MethodId, method_of};
use crate::check::fault::{Fault, Problem};
use crate::supply::difference::member_text;

/// The class that is not as its users expect, and the name and descriptor of the member in question.
pub(super) struct Blame<'a, 'w> {
    pub class: Class<'w>,
    pub member: Option<(&'a [u8], &'a [u8])>,
}

pub(super) fn blame<'a, 'w>(problem: &'a LinkProblem<Class<'w>>) -> Blame<'a, 'w> {
    use LinkProblem::*;
    let method_in =
        |class, id: MethodId<'w>| Blame { class, member: Some((method_of(id).name(), method_of(id).descriptor())) };
    let declared_field = |field: &'a Member<Class<'w>>| Blame {
        class: field.class,
        member: Some((field.field().name(), field.field().descriptor())),
    };
    match problem {
        ClassAsInterface { interface: class, .. }
        | InterfaceAsSuperclass { superclass: class, .. }
        | FinalSuperclass { superclass: class, .. }
        | NotPermitted { sealed: class, .. }
        | ReflectionSuperclass { superclass: class, .. }
        | DuplicateDefinition { class, .. }
        | InaccessibleClass { class, .. }
        | NotInstantiable { class }
        | NewMirror { class }
        | WrongClassKind { named: class }
        | NotAnImplementer { receiver: class, .. }
        | ForeignReceiver { receiver: class, .. }
        | LoadConstraint { class, .. } => Blame { class: *class, member: None },
        WrongConstantKind { wanted } => Blame { class: wanted.class, member: None },
        NoSuchMethod { wanted } | NoSuchConstructor { wanted } => {
            Blame { class: wanted.class, member: Some((&wanted.name, &wanted.descriptor)) }
        }
        NoSuchField { named, name, descriptor } => Blame { class: *named, member: Some((name, descriptor)) },
        InaccessibleField { field, .. }
        | WrongFieldKind { field, .. }
        | FinalWrittenByOtherClass { field, .. }
        | FinalWrittenLate { field, .. }
        | FieldConstraint { field, .. } => declared_field(field),
        FinalOverridden { overridden: method, .. }
        | InaccessibleMethod { method, .. }
        | WrongMethodKind { method, .. }
        | IndirectSuperinterface { method, .. }
        | AbstractCall { method, .. }
        | MethodConstraint { method, .. } => method_in(method.class, *method),
        NotImplemented { receiver: class, resolved: method, .. }
        | NoDefault { class, method }
        | NonPublicImplementation { receiver: class, selected: method } => method_in(*class, *method),
        ConflictingDefaults { rivals } => method_in(rivals[0].class, rivals[0]),
        OverrideConstraint { class, pair, .. } => method_in(*class, pair.overridden),
    }
}

/// What a fault is about, in a form that stays the same from run to run, and its message.
pub(in crate::check) fn headline(fault: &Fault<'_>) -> (String, String) {
    match &fault.problem {
        Problem::Missing { name, .. } => (external_name(name), external_name(name)),
        Problem::Refused { name, message, .. } => (external_name(name), format!("{}: {message}", external_name(name))),
        Problem::Unverifiable { class, message, .. } => {
            let name = external_name(class.internal_name());
            (name.clone(), format!("{name}: {}", verifier_summary(message)))
        }
        Problem::Service(problem) => {
            (problem.provider.as_deref().map_or_else(|| problem.file.clone(), external_name), problem.message.clone())
        }
        Problem::Link(problem) => {
            let Blame { class, member } = blame(problem);
            let class_name = class.internal_name();
            let subject = member.map_or_else(
                || external_name(class_name),
                |(name, descriptor)| member_subject(class_name, name, descriptor),
            );
            let message = match problem {
                // HotSpot's own message has only the field's name.
                LinkProblem::NoSuchField { descriptor, .. } => member_text(subject.as_bytes(), descriptor),
                LinkProblem::NotImplemented { receiver, resolved, .. } if receiver.flags().is_interface() => {
                    let method = method_of(*resolved);
                    format!(
                        "a lambda for {} does not implement {}",
                        external_name(class_name),
                        member_text(method.name(), method.descriptor())
                    )
                }
                _ => problem.message().replace("unnamed module @0x0", "unnamed module"),
            };
            (subject, message)
        }
    }
}

/// The first line, the location and the reason, without the dumps of frames and bytecode.
fn verifier_summary(message: &str) -> String {
    let after = |heading| message.lines().skip_while(|line| line.trim() != heading).nth(1).map(str::trim);
    let parts = [message.lines().next(), after("Location:"), after("Reason:")];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// Up to JDK 8, HotSpot throws `VerifyError` for these.
pub(super) fn was_verify_error(fault: &Fault<'_>) -> bool {
    matches!(fault.problem, Problem::Link(LinkProblem::FinalSuperclass { .. } | LinkProblem::FinalOverridden { .. }))
}
