//! Resolving the member behind a method handle (JVMS 5.4.3.5). The JDK makes the remaining checks itself.

use phin_classfile::bytecode::InvokeKind;
use phin_classfile::{CpIndex, ReferenceKind, descriptor};
use phin_link::{LinkProblem, Linker, Nest, Reference};
use phin_vm::{ClassRef, FieldRef, JResult, MethodRef, Thread, Thrown, classes};

use super::member_name::Member;
use super::polymorphic;

pub(super) struct Request<'a> {
    pub kind: ReferenceKind,
    pub reference: Reference<'a, ClassRef>,
    /// Whether the caller's loader must agree with the member's on the types in the descriptor.
    pub constrained: bool,
}

/// Why there is no member. A broken rule is not thrown yet, since the JDK often only probes.
pub(super) enum Failure {
    Problem(Box<LinkProblem<ClassRef>>),
    Thrown(Thrown),
}

impl Failure {
    pub fn throw(self, t: &mut Thread) -> Thrown {
        match self {
            Failure::Problem(problem) => t.report(*problem),
            Failure::Thrown(thrown) => thrown,
        }
    }
}

struct QuietLinker<'t> {
    thread: &'t mut Thread,
    constrained: bool,
}

impl Linker<ClassRef> for QuietLinker<'_> {
    type Error = Failure;

    fn report(&mut self, problem: LinkProblem<ClassRef>) -> Failure {
        Failure::Problem(Box::new(problem))
    }

    fn known_nest(&self, class: ClassRef) -> Option<Nest<ClassRef>> {
        self.thread.known_nest(class)
    }

    fn remember_nest(&mut self, class: ClassRef, nest: Nest<ClassRef>) {
        self.thread.remember_nest(class, nest);
    }

    fn resolve_nest_host(&mut self, class: ClassRef, host: CpIndex) -> Result<Result<ClassRef, String>, Failure> {
        self.thread.resolve_nest_host(class, host).map_err(Failure::Thrown)
    }

    fn constrain(&mut self, name: &[u8], a: ClassRef, b: ClassRef) -> bool {
        !self.constrained || self.thread.constrain(name, a, b)
    }
}

/// Links the named class, and resolves the member. `None` is for what no `MemberName` can stand for, such as
/// `MethodHandle.invoke`, whose every call site needs linking.
pub(super) fn resolve(t: &mut Thread, request: Request<'_>) -> JResult<Result<Option<Member>, Failure>> {
    let Request { kind, mut reference, constrained } = request;
    if reference.class.is_primitive() || reference.name == b"<clinit>" {
        return Ok(Ok(None));
    }
    if reference.class.is_array() {
        reference.class = classes::OBJECT.load(t)?;
    }
    t.link(reference.class)?;
    let linker = &mut QuietLinker { thread: t, constrained };
    let call = match kind {
        ReferenceKind::InvokeStatic => InvokeKind::Static,
        ReferenceKind::InvokeVirtual => InvokeKind::Virtual,
        ReferenceKind::InvokeInterface => InvokeKind::Interface,
        ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => InvokeKind::Special,
        _ => {
            let is_setter = matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic);
            return Ok(resolve_field(linker, &reference).map(|field| Some(Member::Field { field, is_setter })));
        }
    };
    Ok(resolve_method(linker, &reference, call))
}

/// Access to a field is left to the JDK, which words the error differently.
fn resolve_field(linker: &mut QuietLinker<'_>, reference: &Reference<'_, ClassRef>) -> Result<FieldRef, Failure> {
    match phin_link::resolve_field(linker, reference, None) {
        Err(Failure::Problem(problem)) => match *problem {
            LinkProblem::InaccessibleField { field, .. } => Ok(FieldRef::of(field)),
            _ => Err(Failure::Problem(problem)),
        },
        result => result.map(FieldRef::of),
    }
}

fn resolve_method(
    linker: &mut QuietLinker<'_>,
    reference: &Reference<'_, ClassRef>,
    call: InvokeKind,
) -> Result<Option<Member>, Failure> {
    let resolved = phin_link::resolve_call(linker, reference, call, reference.class.is_interface())?;
    let method = MethodRef::of(resolved);
    if resolved.is_signature_polymorphic() {
        let count = descriptor::parameters(reference.descriptor).count() + usize::from(call.has_receiver());
        let intrinsic = polymorphic::intrinsic(linker.thread, method, count).map_err(Failure::Thrown)?;
        return Ok(intrinsic.map(|method| Member::Method { method, dispatched_on: None }));
    }
    let dispatched_on = matches!(call, InvokeKind::Virtual | InvokeKind::Interface).then_some(reference.class);
    Ok(Some(Member::Method { method, dispatched_on }))
}
