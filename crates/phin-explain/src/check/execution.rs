//! What an instruction resolves, initialises and calls (JVMS 6.5).

use phin_classfile::bytecode::{FieldOp, Instruction, InvokeKind, opcode};
use phin_classfile::descriptor::{class_name, parameters, return_type};
use phin_classfile::{ClassFile, Constant, CpIndex, DynamicRef, MemberKind, MemberRef, Method, ReferenceKind};
use phin_link::{Class as _, FieldUse, Reference};
use smallvec::{SmallVec, smallvec};

use super::class::{Class, MethodId, method_of};
use super::fault::Outcome;
use super::world::{World, obey};

#[derive(Clone, Copy)]
pub(super) enum Event<'w> {
    Run(MethodId<'w>),
    Load(Class<'w>),
    Initialise(Class<'w>),
    /// For an interface, the instance is a lambda.
    Instantiate(Class<'w>),
    /// A virtual call of `resolved`, through a reference that names the class.
    Call(Class<'w>, MethodId<'w>),
}

/// The method whose code is being read.
#[derive(Clone, Copy)]
pub(super) struct Caller<'w> {
    pub class: Class<'w>,
    pub file: &'w ClassFile,
    pub method: Method<'w>,
}

/// Whoever reads code, and hears of its effects.
pub(super) trait Execution<'w>: Sized {
    fn world(&mut self) -> &mut World<'w>;

    fn link(&mut self, class: Class<'w>) -> Outcome<'w, ()>;

    fn cause(&mut self, event: Event<'w>);

    fn create_lambda(&mut self, interface: Class<'w>, method: &'w [u8]);

    /// Calls `read`, or repeats what came of it for this constant and opcode in the caller's class.
    fn once(
        &mut self,
        caller: Caller<'w>,
        index: CpIndex,
        opcode: u8,
        read: impl FnOnce(&mut Self) -> Outcome<'w, ()>,
    ) -> Outcome<'w, ()>;

    /// JVMS 5.4.3.1, for the caller's constant at `index`, which holds `name`.
    fn resolve_class(&mut self, caller: Caller<'w>, _index: CpIndex, name: &[u8]) -> Outcome<'w, Class<'w>> {
        self.class(caller, name)
    }

    /// JVMS 5.5: a class is linked before it is initialised.
    fn initialise(&mut self, class: Class<'w>) -> Outcome<'w, ()> {
        self.link(class).map(|()| self.cause(Event::Initialise(class)))
    }

    fn read_instruction(
        &mut self,
        caller: Caller<'w>,
        instruction: Instruction<'w>,
        index: CpIndex,
    ) -> Outcome<'w, ()> {
        match (instruction, caller.file.constant(index)) {
            (Instruction::Field(op, _), Constant::Member(field)) => self.access(caller, field, Some(op)),
            (Instruction::Invoke(kind, _), Constant::Member(method)) => self.call(caller, method, kind),
            (Instruction::New(_), Constant::Class(name)) => self.create(caller, name),
            (_, Constant::InvokeDynamic(call) | Constant::Dynamic(call)) => self.bootstrap(caller, call),
            (_, constant) => self.resolve_constant(caller, constant),
        }
    }

    fn class(&mut self, caller: Caller<'w>, name: &[u8]) -> Outcome<'w, Class<'w>> {
        self.world().resolve_class(caller.class, name).inspect(|&class| self.cause(Event::Load(class)))
    }

    fn create(&mut self, caller: Caller<'w>, name: &[u8]) -> Outcome<'w, ()> {
        let class = self.class(caller, name)?;
        obey(phin_link::check_instantiable(class))?;
        self.instantiate(class)
    }

    fn instantiate(&mut self, class: Class<'w>) -> Outcome<'w, ()> {
        self.initialise(class).map(|()| self.cause(Event::Instantiate(class)))
    }

    fn reference(&mut self, caller: Caller<'w>, member: MemberRef<'w>) -> Outcome<'w, Reference<'w, Class<'w>>> {
        let class = self.resolve_class(caller, member.class, member.class_name)?;
        Ok(Reference { caller: Some(caller.class), class, name: member.name, descriptor: member.descriptor })
    }

    fn access(&mut self, caller: Caller<'w>, field: MemberRef<'w>, op: Option<FieldOp>) -> Outcome<'w, ()> {
        let reference = self.reference(caller, field)?;
        let field = phin_link::resolve_field(
            self.world(),
            &reference,
            op.map(|op| FieldUse { op, method: caller.method.name() }),
        )?;
        if field.field().flags().is_static() { self.initialise(field.class) } else { Ok(()) }
    }

    fn call(&mut self, caller: Caller<'w>, method: MemberRef<'w>, kind: InvokeKind) -> Outcome<'w, ()> {
        let reference = self.reference(caller, method)?;
        let named = reference.class;
        if self.follows_failed_new(caller.class, named, || method.name) {
            return Ok(());
        }
        let resolved =
            phin_link::resolve_call(self.world(), &reference, kind, method.kind == MemberKind::InterfaceMethod)?;
        self.invoke(named, resolved, kind)
    }

    /// If the `new` before the call of a constructor fails, that is the fault.
    fn follows_failed_new(&mut self, caller: Class<'w>, named: Class<'w>, name: impl FnOnce() -> &'w [u8]) -> bool {
        let is_instantiable = || phin_link::check_instantiable(named).is_ok();
        named != caller
            && Some(named) != caller.superclass()
            && !(named.0.is_linked.get() && is_instantiable())
            && name() == b"<init>"
            && !(is_instantiable() && self.link(named).is_ok())
    }

    fn invoke(&mut self, named: Class<'w>, resolved: MethodId<'w>, kind: InvokeKind) -> Outcome<'w, ()> {
        let flags = || method_of(resolved).flags();
        if kind == InvokeKind::Static {
            self.initialise(resolved.class)?;
        }
        if matches!(kind, InvokeKind::Static | InvokeKind::Special) || flags().is_private() {
            self.cause(Event::Run(resolved));
        } else if !resolved.class.is_jdk() || flags().is_abstract() {
            // Overrides of the JDK's methods are all reached as callbacks; only a missing one is of interest.
            self.cause(Event::Call(named, resolved));
        }
        Ok(())
    }

    /// JVMS 5.4.3.5. A method handle is taken to be called where it is made.
    fn resolve_constant(&mut self, caller: Caller<'w>, constant: Constant<'w>) -> Outcome<'w, ()> {
        match constant {
            Constant::Class(name) => self.class(caller, name).map(drop),
            Constant::MethodType(descriptor) => self.resolve_types(caller, descriptor),
            Constant::MethodHandle { kind, member } => {
                let Some(member) = caller.file.member_ref(member) else { return Ok(()) };
                match kind {
                    ReferenceKind::InvokeStatic => self.call(caller, member, InvokeKind::Static),
                    ReferenceKind::InvokeVirtual => self.call(caller, member, InvokeKind::Virtual),
                    ReferenceKind::InvokeInterface => self.call(caller, member, InvokeKind::Interface),
                    ReferenceKind::InvokeSpecial => self.call(caller, member, InvokeKind::Special),
                    ReferenceKind::NewInvokeSpecial => self
                        .create(caller, member.class_name)
                        .and_then(|()| self.call(caller, member, InvokeKind::Special)),
                    _ => self.access(caller, member, None),
                }?;
                self.resolve_types(caller, member.descriptor)
            }
            _ => Ok(()),
        }
    }

    fn resolve_types(&mut self, caller: Caller<'w>, descriptor: &[u8]) -> Outcome<'w, ()> {
        let types: SmallVec<[_; 8]> = if descriptor.starts_with(b"(") {
            parameters(descriptor).chain([return_type(descriptor)]).collect()
        } else {
            smallvec![descriptor]
        };
        types.into_iter().filter_map(class_name).try_for_each(|name| self.class(caller, name).map(drop))
    }

    /// JVMS 5.4.3.6.
    fn bootstrap(&mut self, caller: Caller<'w>, call: DynamicRef<'w>) -> Outcome<'w, ()> {
        let Some(bootstrap) = caller.file.bootstrap_method(call.bootstrap) else { return Ok(()) };
        let handle = caller.file.constant(bootstrap.method);
        self.once(caller, bootstrap.method, opcode::LDC, |this| this.resolve_constant(caller, handle))?;
        self.resolve_types(caller, call.descriptor)?;
        bootstrap.arguments().try_for_each(|argument| self.resolve_constant(caller, caller.file.constant(argument)))?;
        if let Constant::MethodHandle { member, .. } = handle
            && caller.file.member_ref(member).is_some_and(|it| it.class_name == b"java/lang/invoke/LambdaMetafactory")
            && let Some(interface) = class_name(return_type(call.descriptor))
        {
            let interface = self.class(caller, interface)?;
            self.link(interface)?;
            if interface.flags().is_interface() {
                self.create_lambda(interface, call.name);
            }
        }
        Ok(())
    }
}

/// Whether every lambda has a method, since its interface only declares one of `Object` again.
pub(super) fn is_in_every_lambda<'w>(receiver: Class<'w>, method: MethodId<'w>) -> bool {
    let object = receiver.superclass().filter(|_| receiver.flags().is_interface());
    object.is_some_and(|object| phin_link::lookup_method(object, &method_of(method).key()).is_some())
}
