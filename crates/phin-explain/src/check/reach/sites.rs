//! Reads a method's code, and adds an edge for each effect of each instruction.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::bytecode::{Instruction, InvokeKind, decode, instructions, opcode};
use phin_classfile::{Constant, CpIndex};
use rustc_hash::FxHashMap;

use super::catches::Catches;
use super::probes::Lookup;
use super::{Event, Graph, NodeId, Site};
use crate::check::class::{Class, MethodId, method_of};
use crate::check::errors::ErrorKind;
use crate::check::execution::{Caller, Execution};
use crate::check::fault::{Outcome, Problem};
use crate::check::guard::Guard;
use crate::check::reader::FileId;
use crate::check::uses::{Use, constant_at};
use crate::check::world::World;
use crate::text::{internal_name, package_of};

/// What the constants that resolved have led to, for the next instruction that uses them in the same way.
#[derive(Default)]
pub(super) struct Resolutions {
    /// A range of `targets`, by class, constant and opcode.
    known: FxHashMap<(FileId, CpIndex, u8), Range<u32>>,
    targets: Vec<NodeId>,
}

/// The graph, as one site adds to it.
pub(super) struct At<'g, 'w> {
    graph: &'g mut Graph<'w>,
    site: Site,
}

impl<'w> Graph<'w> {
    pub(super) fn at(&mut self, site: Site) -> At<'_, 'w> {
        At { graph: self, site }
    }

    pub(super) fn read_method(&mut self, node: NodeId, id: MethodId<'w>) {
        let (parsed, method) = (id.class.0.parsed, method_of(id));
        parsed.notes(id.index).is_read.store(true, Relaxed);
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
                let mut at = self.at(site);
                let outcome = at.follow_scout(id.class, found).unwrap_or_else(|| at.read_or_repeat(caller, found));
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

    fn note_probe(&mut self, site: Site, outcome: &Outcome<'w, ()>) {
        if let Err(fault) = outcome
            && let Problem::Missing { name, by_name, .. } = &fault.problem
            && (*by_name || site.guard != Guard::DISABLED && site.guard.tolerates(fault.error()))
        {
            self.probed_packages.insert(package_of(name).into());
        }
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
        let code = code.map_or(&[][..], |code| code.bytes);
        let names: Vec<_> = (instructions(code).map_while(Result::ok).filter_map(|(bci, _)| constant_at(&code[bci..])))
            .filter_map(|index| match file.constant(index) {
                Constant::String(text) => Some(text),
                Constant::Member(member) if member.name == b"newInstance" => Some(&b"<init>"[..]),
                _ => None,
            })
            .collect();
        let creates = names.contains(&&b"<init>"[..]);
        self.at(if lookup.is_exact || creates { site } else { site.under(Guard::OPTIONAL) }).initialise(class)?;
        let creation = if creates { site } else { site.under(Guard::OPTIONAL) };
        self.enter_class(creation, class, |_| false, Guard::OPTIONAL)?;
        for method in class.methods().filter(|&method| names.contains(&method_of(method).name())) {
            self.cause(site, Event::Run(method));
        }
        Ok(())
    }
}

impl<'w> At<'_, 'w> {
    /// `None` unless the scout has resolved the constant, to classes that are loaded here too.
    fn follow_scout(&mut self, caller: Class<'w>, found: &Use) -> Option<Outcome<'w, ()>> {
        let (named, member) = self.world().target_of(found)?;
        self.cause(Event::Load(named));
        Some(match found.opcode {
            opcode::NEW => self.instantiate(named),
            opcode::GETSTATIC | opcode::PUTSTATIC => self.initialise(member.class),
            opcode::INVOKESTATIC => self.invoke(named, member, InvokeKind::Static),
            opcode::INVOKESPECIAL if self.follows_failed_new(caller, named, || method_of(member).name()) => Ok(()),
            opcode::INVOKESPECIAL => self.invoke(named, member, InvokeKind::Special),
            opcode::INVOKEVIRTUAL => self.invoke(named, member, InvokeKind::Virtual),
            opcode::INVOKEINTERFACE => self.invoke(named, member, InvokeKind::Interface),
            _ => Ok(()),
        })
    }

    fn read_or_repeat(&mut self, caller: Caller<'w>, found: &Use) -> Outcome<'w, ()> {
        let code = caller.method.code().map_or(&[][..], |code| code.bytes);
        let Ok((instruction, _)) = decode(code, found.bci.into()) else { return Ok(()) };
        let read = |this: &mut Self| this.read_instruction(caller, instruction, found.index);
        // Whether a field may be written depends on the method.
        if matches!(instruction, Instruction::Field(op, _) if op.is_put()) {
            return read(self);
        }
        self.once(caller, found.index, found.opcode, read)
    }
}

impl<'w> Execution<'w> for At<'_, 'w> {
    fn world(&mut self) -> &mut World<'w> {
        &mut self.graph.world
    }

    fn link(&mut self, class: Class<'w>) -> Outcome<'w, ()> {
        self.graph.world.link(class)
    }

    fn cause(&mut self, event: Event<'w>) {
        self.graph.cause(self.site, event);
    }

    fn create_lambda(&mut self, interface: Class<'w>, method: &'w [u8]) {
        self.graph.lambda_methods.insert((interface, method));
        self.cause(Event::Instantiate(interface));
    }

    /// Only a success is remembered.
    fn once(
        &mut self,
        caller: Caller<'w>,
        index: CpIndex,
        opcode: u8,
        read: impl FnOnce(&mut Self) -> Outcome<'w, ()>,
    ) -> Outcome<'w, ()> {
        let (key, site) = ((caller.class.0.parsed.id, index, opcode), self.site);
        if let Some(targets) = self.graph.resolutions.known.get(&key).cloned() {
            targets.for_each(|at| self.graph.add_edge(site, self.graph.resolutions.targets[at as usize]));
            return Ok(());
        }
        let earlier = self.graph.node(site.node).edges.len();
        read(self)?;
        let Graph { resolutions: Resolutions { known, targets }, nodes, .. } = self.graph;
        let start = targets.len() as u32;
        targets.extend(nodes[site.node as usize].edges[earlier..].iter().map(|edge| edge.to));
        known.insert(key, start..targets.len() as u32);
        Ok(())
    }
}
