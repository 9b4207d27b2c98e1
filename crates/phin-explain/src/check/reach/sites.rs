//! What each instruction of a method resolves, initialises and calls (JVMS 6.5).

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::bytecode::{FieldOp, Instruction, InvokeKind, decode, instructions, opcode};
use phin_classfile::descriptor::{class_name, parameters, return_type};
use phin_classfile::{ClassFile, Constant, CpIndex, DynamicRef, MemberKind, MemberRef, Method, ReferenceKind};
use phin_link::{Class as _, FieldUse, Reference};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::catches::Catches;
use super::probes::Lookup;
use super::{Event, Graph, NodeId, Site};
use crate::check::class::{Class, MethodId, method_of};
use crate::check::errors::{ErrorKind, Guard};
use crate::check::fault::{Outcome, Problem};
use crate::check::reader::FileId;
use crate::check::uses::{Use, constant_of};
use crate::check::world::obey;
use crate::text::{internal_name, package_of};

/// The method whose code is being read.
#[derive(Clone, Copy)]
struct Caller<'w> {
    class: Class<'w>,
    file: &'w ClassFile,
    method: Method<'w>,
}

/// What the constants that resolved have led to, for the next instruction that uses them in the same way.
#[derive(Default)]
pub(super) struct Resolutions {
    /// A range of `targets`, by class, constant and opcode.
    known: FxHashMap<(FileId, CpIndex, u8), Range<u32>>,
    targets: Vec<NodeId>,
}

impl<'w> Graph<'w> {
    pub(super) fn read_method(&mut self, node: NodeId, id: MethodId<'w>) {
        let (parsed, method) = (id.class.0.parsed, method_of(id));
        parsed.methods[id.index].is_read.store(true, Relaxed);
        let uses = parsed.uses(id.index);
        if !uses.has_code {
            return;
        }
        self.methods_read += 1;
        let caller = Caller { class: id.class, file: &parsed.file, method };

        let flow = self.probes.flow_with(&mut self.world, id, &uses);
        let is_decided = |bci| flow.as_ref().is_some_and(|flow| flow.decided.contains(&bci));
        let mut catches = Catches::default();
        if let Some(code) = (uses.has_handlers || uses.has_switches).then(|| method.code()).flatten() {
            catches = Catches::of(caller.file, &code);
            if uses.has_switches {
                catches = catches.with_switches(&code, is_decided);
            }
        }
        let site_at = |bci| {
            let is_live = flow.as_ref().is_none_or(|flow| flow.is_live(bci));
            Site { node, bci: bci as u16, guard: if is_live { catches.at(bci) } else { Guard::DISABLED } }
        };
        for found in &uses.list {
            let site = site_at(found.bci.into());
            if self.follows_disabled || site.guard != Guard::DISABLED {
                let outcome = self
                    .follow_scout(site, id.class, found)
                    .unwrap_or_else(|| self.read_or_repeat(site, caller, found));
                self.note_probe(site, &outcome);
                self.attempt(site, outcome);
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

    /// `None` unless the scout has resolved the constant, to classes that are loaded here too.
    fn follow_scout(&mut self, site: Site, caller: Class<'w>, found: &Use) -> Option<Outcome<'w, ()>> {
        let (named, member) = self.world.target_of(found)?;
        self.cause(site, Event::Load(named));
        Some(match found.opcode {
            opcode::NEW => self.instantiate(site, named),
            opcode::GETSTATIC | opcode::PUTSTATIC => self.initialise(site, member.class),
            opcode::INVOKESTATIC => self.invoke(site, named, member, InvokeKind::Static),
            opcode::INVOKESPECIAL if self.follows_failed_new(caller, named, || method_of(member).name()) => Ok(()),
            opcode::INVOKESPECIAL => self.invoke(site, named, member, InvokeKind::Special),
            opcode::INVOKEVIRTUAL => self.invoke(site, named, member, InvokeKind::Virtual),
            opcode::INVOKEINTERFACE => self.invoke(site, named, member, InvokeKind::Interface),
            _ => Ok(()),
        })
    }

    fn read_or_repeat(&mut self, site: Site, caller: Caller<'w>, found: &Use) -> Outcome<'w, ()> {
        let code = caller.method.code().map_or(&[][..], |code| code.bytes);
        let Ok((instruction, _)) = decode(code, found.bci.into()) else { return Ok(()) };
        let read = |graph: &mut Self| graph.read_instruction(site, caller, instruction, found.index);
        // Whether a field may be written depends on the method.
        if matches!(instruction, Instruction::Field(op, _) if op.is_put()) {
            return read(self);
        }
        self.once(site, (caller.class.0.parsed.id, found.index, found.opcode), read)
    }

    /// Calls `read`, or repeats the edges that it added when it last succeeded for `key`.
    fn once(
        &mut self,
        site: Site,
        key: (FileId, CpIndex, u8),
        read: impl FnOnce(&mut Self) -> Outcome<'w, ()>,
    ) -> Outcome<'w, ()> {
        if let Some(targets) = self.resolutions.known.get(&key).cloned() {
            targets.for_each(|at| self.add_edge(site, self.resolutions.targets[at as usize]));
            return Ok(());
        }
        let earlier = self.node(site.node).edges.len();
        read(self)?;
        let Resolutions { known, targets } = &mut self.resolutions;
        let start = targets.len() as u32;
        targets.extend(self.nodes[site.node as usize].edges[earlier..].iter().map(|edge| edge.to));
        known.insert(key, start..targets.len() as u32);
        Ok(())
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
        self.instantiate(site, class)
    }

    fn instantiate(&mut self, site: Site, class: Class<'w>) -> Outcome<'w, ()> {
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
        let field = phin_link::resolve_field(
            &mut self.world,
            &reference,
            op.map(|op| FieldUse { op, method: caller.method.name() }),
        )?;
        if field.field().flags().is_static() { self.initialise(site, field.class) } else { Ok(()) }
    }

    fn call(&mut self, site: Site, caller: Caller<'w>, method: MemberRef<'w>, kind: InvokeKind) -> Outcome<'w, ()> {
        let reference = self.reference(site, caller, method)?;
        let named = reference.class;
        if self.follows_failed_new(caller.class, named, || method.name) {
            return Ok(());
        }
        let resolved =
            phin_link::resolve_call(&mut self.world, &reference, kind, method.kind == MemberKind::InterfaceMethod)?;
        self.invoke(site, named, resolved, kind)
    }

    /// If the `new` before the call of a constructor fails, that is the fault.
    fn follows_failed_new(&mut self, caller: Class<'w>, named: Class<'w>, name: impl FnOnce() -> &'w [u8]) -> bool {
        let is_instantiable = || phin_link::check_instantiable(named).is_ok();
        named != caller
            && Some(named) != caller.superclass()
            && !(named.0.is_linked.get() && is_instantiable())
            && name() == b"<init>"
            && !(is_instantiable() && self.world.link(named).is_ok())
    }

    fn invoke(&mut self, site: Site, named: Class<'w>, resolved: MethodId<'w>, kind: InvokeKind) -> Outcome<'w, ()> {
        let flags = || method_of(resolved).flags();
        if kind == InvokeKind::Static {
            self.initialise(site, resolved.class)?;
        }
        if matches!(kind, InvokeKind::Static | InvokeKind::Special) || flags().is_private() {
            self.cause(site, Event::Run(resolved));
        } else if !resolved.class.is_jdk() || flags().is_abstract() {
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
        let types: SmallVec<[_; 8]> = if descriptor.starts_with(b"(") {
            parameters(descriptor).chain([return_type(descriptor)]).collect()
        } else {
            smallvec![descriptor]
        };
        types.into_iter().filter_map(class_name).try_for_each(|name| self.class(site, caller, name).map(drop))
    }

    /// JVMS 5.4.3.6.
    fn bootstrap(&mut self, site: Site, caller: Caller<'w>, call: DynamicRef<'w>) -> Outcome<'w, ()> {
        let Some(bootstrap) = caller.file.bootstrap_method(call.bootstrap) else { return Ok(()) };
        let handle = caller.file.constant(bootstrap.method);
        let key = (caller.class.0.parsed.id, bootstrap.method, opcode::LDC);
        self.once(site, key, |graph| graph.resolve_constant(site, caller, handle))?;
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
