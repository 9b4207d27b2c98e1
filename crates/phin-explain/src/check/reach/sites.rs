//! What each instruction of a method resolves, initialises and calls (JVMS 6.5).

use std::ops::Range;

use phin_classfile::bytecode::{FieldOp, Instruction, InvokeKind, instructions};
use phin_classfile::descriptor::{class_name, parameters, return_type};
use phin_classfile::{ClassFile, Constant, CpIndex, DynamicRef, MemberKind, MemberRef, ReferenceKind};
use phin_link::{Class as _, FieldUse, Reference};

use super::catches::Catches;
use super::probes::Lookup;
use super::{Event, Graph, NodeId, Site};
use crate::check::class::{Class, MethodId, method_of};
use crate::check::errors::{ErrorKind, Guard};
use crate::check::fault::{Outcome, Problem};
use crate::check::world::obey;
use crate::text::{internal_name, package_of};

/// The method whose code is being read.
#[derive(Clone, Copy)]
struct Caller<'w> {
    class: Class<'w>,
    file: &'w ClassFile,
    name: &'w [u8],
}

/// What the constants that resolved have led to, for the next instruction that uses them in the same way.
#[derive(Default)]
pub(super) struct Resolutions {
    /// One more than an index into `list`, or zero.
    by_constant: Vec<u32>,
    /// An opcode, and a range of `targets`.
    list: Vec<(u8, Range<u32>)>,
    targets: Vec<NodeId>,
}

impl<'w> Graph<'w> {
    pub(super) fn read_method(&mut self, node: NodeId, id: MethodId<'w>) {
        let method = method_of(id);
        let Some(code) = method.code() else { return };
        self.methods_read += 1;
        let caller = Caller { class: id.class, file: method.class_file(), name: method.name() };

        let flow = self.probes.flow_of(&mut self.world, id);
        let is_decided = |bci| flow.as_ref().is_some_and(|flow| flow.decided.contains(&bci));
        let catches = Catches::of(caller.file, &code).with_switches(&code, is_decided);
        let site_at = |bci| {
            let is_live = flow.as_ref().is_none_or(|flow| flow.is_live(bci));
            Site { node, bci, guard: if is_live { catches.at(bci) } else { Guard::DISABLED } }
        };
        for (bci, instruction) in instructions(code.bytes).map_while(Result::ok) {
            if let Some(index) = constant_of(&instruction) {
                let site = site_at(bci);
                if self.follows_disabled || site.guard != Guard::DISABLED {
                    self.read_or_repeat(site, caller, (instruction, code.bytes[bci]), index);
                }
            }
        }
        for lookup in flow.iter().flat_map(|flow| &flow.lookups) {
            // Through any method but `Class.forName(String)`, another loader may be asked.
            let site = site_at(lookup.bci).under(if lookup.is_exact {
                Guard::NONE
            } else {
                Guard::of(ErrorKind::ClassNotFound)
            });
            let outcome = self.look_up(site, id, lookup);
            self.note_probe(site, &outcome);
            self.attempt(site, outcome);
        }
    }

    fn read_or_repeat(
        &mut self,
        site: Site,
        caller: Caller<'w>,
        (instruction, opcode): (Instruction<'w>, u8),
        index: CpIndex,
    ) {
        let known = *caller.class.slot(&mut self.resolutions.by_constant, index) as usize;
        if let Some((_, targets)) =
            known.checked_sub(1).map(|at| self.resolutions.list[at].clone()).filter(|known| known.0 == opcode)
        {
            return targets.for_each(|at| self.add_edge(site, self.resolutions.targets[at as usize]));
        }
        let earlier = self.nodes[site.node].edges.len();
        let outcome = self.read_instruction(site, caller, instruction, index);
        // Whether a field may be written depends on the method.
        if outcome.is_ok() && !matches!(instruction, Instruction::Field(op, _) if op.is_put()) {
            let Resolutions { by_constant, list, targets } = &mut self.resolutions;
            let start = targets.len() as u32;
            targets.extend(self.nodes[site.node].edges[earlier..].iter().map(|edge| edge.to));
            list.push((opcode, start..targets.len() as u32));
            *caller.class.slot(by_constant, index) = list.len() as u32;
        }
        self.note_probe(site, &outcome);
        self.attempt(site, outcome);
    }

    fn note_probe(&mut self, site: Site, outcome: &Outcome<'w, ()>) {
        if let Err(fault) = outcome
            && let Problem::Missing { name, by_name, .. } = &fault.problem
            && (*by_name || site.guard != Guard::DISABLED && site.guard.tolerates(fault.error()))
        {
            self.probed_packages.insert(package_of(name).into());
        }
    }

    fn read_instruction(
        &mut self,
        site: Site,
        caller: Caller<'w>,
        instruction: Instruction<'w>,
        index: CpIndex,
    ) -> Outcome<'w, ()> {
        match (instruction, caller.file.constant(index)) {
            (Instruction::Field(op, _), Constant::Member(field)) => self.access(site, caller, field, Some(op)),
            (Instruction::Invoke(kind, _), Constant::Member(method)) => self.call(site, caller, method, kind),
            (Instruction::New(_), Constant::Class(name)) => self.create(site, caller, name),
            (_, Constant::InvokeDynamic(call) | Constant::Dynamic(call)) => self.bootstrap(site, caller, call),
            (_, constant) => self.resolve_constant(site, caller, constant),
        }
    }

    fn class(&mut self, site: Site, caller: Caller<'w>, name: &[u8]) -> Outcome<'w, Class<'w>> {
        self.world.resolve_class(caller.class, name).inspect(|&class| self.cause(site, Event::Load(class)))
    }

    fn create(&mut self, site: Site, caller: Caller<'w>, name: &[u8]) -> Outcome<'w, ()> {
        let class = self.class(site, caller, name)?;
        obey(phin_link::check_instantiable(class))?;
        self.initialise(site, class).map(|()| self.cause(site, Event::Instantiate(class)))
    }

    fn reference(
        &mut self,
        site: Site,
        caller: Caller<'w>,
        member: MemberRef<'w>,
    ) -> Outcome<'w, Reference<'w, Class<'w>>> {
        let class = self.class(site, caller, member.class_name)?;
        Ok(Reference { caller: Some(caller.class), class, name: member.name, descriptor: member.descriptor })
    }

    fn access(&mut self, site: Site, caller: Caller<'w>, field: MemberRef<'w>, op: Option<FieldOp>) -> Outcome<'w, ()> {
        let reference = self.reference(site, caller, field)?;
        let field =
            phin_link::resolve_field(&mut self.world, &reference, op.map(|op| FieldUse { op, method: caller.name }))?;
        if field.field().flags().is_static() { self.initialise(site, field.class) } else { Ok(()) }
    }

    fn call(&mut self, site: Site, caller: Caller<'w>, method: MemberRef<'w>, kind: InvokeKind) -> Outcome<'w, ()> {
        let reference = self.reference(site, caller, method)?;
        let named = reference.class;
        if method.name == b"<init>" && named != caller.class && Some(named) != caller.class.superclass() {
            // If the `new` before this call fails, that is the fault.
            if phin_link::check_instantiable(named).is_err() || self.world.link(named).is_err() {
                return Ok(());
            }
        }
        let resolved =
            phin_link::resolve_call(&mut self.world, &reference, kind, method.kind == MemberKind::InterfaceMethod)?;
        let flags = method_of(resolved).flags();
        if kind == InvokeKind::Static {
            self.initialise(site, resolved.class)?;
        }
        if matches!(kind, InvokeKind::Static | InvokeKind::Special) || flags.is_private() {
            self.cause(site, Event::Run(resolved));
        } else if !resolved.class.is_jdk() || flags.is_abstract() {
            // Overrides of the JDK's methods are all reached as callbacks; only a missing one is of interest.
            self.cause(site, Event::Call(named, resolved));
        }
        Ok(())
    }

    /// JVMS 5.4.3.5. A method handle is taken to be called where it is made.
    fn resolve_constant(&mut self, site: Site, caller: Caller<'w>, constant: Constant<'w>) -> Outcome<'w, ()> {
        match constant {
            Constant::Class(name) => self.class(site, caller, name).map(drop),
            Constant::MethodType(descriptor) => self.resolve_types(site, caller, descriptor),
            Constant::MethodHandle { kind, member } => {
                let Some(member) = caller.file.member_ref(member) else { return Ok(()) };
                match kind {
                    ReferenceKind::InvokeStatic => self.call(site, caller, member, InvokeKind::Static),
                    ReferenceKind::InvokeVirtual => self.call(site, caller, member, InvokeKind::Virtual),
                    ReferenceKind::InvokeInterface => self.call(site, caller, member, InvokeKind::Interface),
                    ReferenceKind::InvokeSpecial => self.call(site, caller, member, InvokeKind::Special),
                    ReferenceKind::NewInvokeSpecial => self
                        .create(site, caller, member.class_name)
                        .and_then(|()| self.call(site, caller, member, InvokeKind::Special)),
                    _ => self.access(site, caller, member, None),
                }?;
                self.resolve_types(site, caller, member.descriptor)
            }
            _ => Ok(()),
        }
    }

    fn resolve_types(&mut self, site: Site, caller: Caller<'w>, descriptor: &[u8]) -> Outcome<'w, ()> {
        let types: Vec<_> = if descriptor.starts_with(b"(") {
            parameters(descriptor).chain([return_type(descriptor)]).collect()
        } else {
            vec![descriptor]
        };
        types.into_iter().filter_map(class_name).try_for_each(|name| self.class(site, caller, name).map(drop))
    }

    /// JVMS 5.4.3.6.
    fn bootstrap(&mut self, site: Site, caller: Caller<'w>, call: DynamicRef<'w>) -> Outcome<'w, ()> {
        let Some(bootstrap) = caller.file.bootstrap_method(call.bootstrap) else { return Ok(()) };
        let handle = caller.file.constant(bootstrap.method);
        self.resolve_constant(site, caller, handle)?;
        self.resolve_types(site, caller, call.descriptor)?;
        bootstrap
            .arguments()
            .try_for_each(|argument| self.resolve_constant(site, caller, caller.file.constant(argument)))?;
        if let Constant::MethodHandle { member, .. } = handle
            && caller.file.member_ref(member).is_some_and(|it| it.class_name == b"java/lang/invoke/LambdaMetafactory")
            && let Some(interface) = class_name(return_type(call.descriptor))
        {
            let interface = self.class(site, caller, interface)?;
            self.world.link(interface)?;
            self.lambda_methods.insert((interface, call.name));
            if interface.flags().is_interface() {
                self.cause(site, Event::Instantiate(interface));
            }
        }
        Ok(())
    }

    /// A class that is loaded by a constant name. If the caller goes on to create an instance, the methods that it
    /// names in strings will be called; any other may be.
    fn look_up(&mut self, site: Site, caller: MethodId<'w>, lookup: &Lookup<'w>) -> Outcome<'w, ()> {
        let (Some(loader), name) = (caller.class.0.loader, internal_name(lookup.name)) else { return Ok(()) };

        let class = match self.world.load(Some(loader), &name) {
            Err(fault) if fault.is_plain_absence() => {
                return Err(Problem::Missing { name: name.into(), loader, by_name: true }.into());
            }
            outcome => outcome?,
        };
        let (file, code) = (method_of(caller).class_file(), method_of(caller).code());
        let constants = code.into_iter().flat_map(|code| instructions(code.bytes).map_while(Result::ok));
        let names: Vec<_> = (constants.filter_map(|(_, instruction)| constant_of(&instruction)))
            .filter_map(|index| match file.constant(index) {
                Constant::String(text) => Some(text),
                Constant::Member(member) if member.name == b"newInstance" => Some(&b"<init>"[..]),
                _ => None,
            })
            .collect();
        let creates = names.contains(&&b"<init>"[..]);
        self.initialise(if lookup.is_exact || creates { site } else { site.under(Guard::OPTIONAL) }, class)?;
        let creation = if creates { site } else { site.under(Guard::OPTIONAL) };
        self.enter_class(creation, class, |_| false, Guard::OPTIONAL)?;
        for method in class.methods().filter(|&method| names.contains(&method_of(method).name())) {
            self.cause(site, Event::Run(method));
        }
        Ok(())
    }
}

/// The constant that an instruction resolves.
pub(super) fn constant_of(instruction: &Instruction<'_>) -> Option<CpIndex> {
    use Instruction::*;
    match *instruction {
        Ldc(index)
        | Ldc2(index)
        | Field(_, index)
        | Invoke(_, index)
        | InvokeDynamic(index)
        | New(index)
        | NewReferenceArray(index)
        | MultiNewArray(index, _)
        | CheckCast(index)
        | InstanceOf(index) => Some(index),
        _ => None,
    }
}
