//! Reads every class on the path in turn, for a check that has no entry point.
//!
//! Such a check takes every public method to be called, by someone who has its dependencies. Following all those calls
//! is slow, and can only find faults other than absent classes. A survey shows, without a call graph, whether there is
//! any such fault at all. It errs only towards doubt, which leaves the verdict to the graph.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use phin_classfile::bytecode::{decode, next_bci, opcode};
use phin_classfile::{CpIndex, Method};
use phin_link::{Class as _, Dispatch};
use rustc_hash::FxHashSet;

use super::class::{Class, MethodId, method_of};
use super::execution::{Caller, Event, Execution, is_in_every_lambda};
use super::fault::Outcome;
use super::reach::MAIN;
use super::uses::constant_at;
use super::world::World;
use crate::supply::difference::Difference;
use crate::supply::{LoaderId, SearchPath, Source};
use crate::text::class_file_name;

/// The classes that are to be read. Two threads share them by starting at opposite ends.
pub(super) struct Survey {
    classes: Vec<(LoaderId, Vec<u8>)>,
    taken: AtomicUsize,
    /// The bytes that both threads have read.
    size: AtomicUsize,
}

pub(super) enum Start {
    First,
    Last,
}

#[derive(Default)]
pub(super) struct Tally {
    pub classes: usize,
    pub methods: usize,
    /// The classes that have a main method.
    mains: FxHashSet<Vec<u8>>,
    has_fault: bool,
    /// The hashes of the methods that are called virtually, and of those that some object lacks.
    called: FxHashSet<u32>,
    lacking: FxHashSet<u32>,
}

impl Survey {
    pub fn of(path: &SearchPath) -> Self {
        let classes =
            path.entries().flat_map(|(_, entry)| entry.classes().into_iter().map(|name| (entry.loader, name)));
        Self { classes: classes.collect(), taken: AtomicUsize::new(0), size: AtomicUsize::new(0) }
    }

    /// Reads classes until none is left. `progress` hears how many have been taken.
    pub fn run(&self, world: &mut World<'_>, start: Start, progress: &mut dyn FnMut(usize)) -> Tally {
        let mut surveyor =
            Surveyor { world, tally: Tally::default(), constants: Vec::new(), lambdas: Default::default() };
        for step in 0.. {
            let taken = self.taken.fetch_add(1, Relaxed);
            if taken >= self.classes.len() || surveyor.world.exceeded.is_some() {
                break;
            }
            let (loader, name) = match start {
                Start::First => &self.classes[step],
                Start::Last => &self.classes[self.classes.len() - 1 - step],
            };
            let size = surveyor.visit(*loader, name);
            surveyor.world.limit_size((self.size.fetch_add(size, Relaxed) + size) as u64);
            progress(taken);
        }
        surveyor.tally
    }
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.classes += other.classes;
        self.methods += other.methods;
        self.has_fault |= other.has_fault;
        self.mains.extend(other.mains);
        self.called.extend(other.called);
        self.lacking.extend(other.lacking);
    }

    /// Whether nothing can go wrong anywhere, except that a class is absent.
    pub fn is_clear(&self) -> bool {
        !self.has_fault && self.lacking.is_disjoint(&self.called)
    }

    /// Libraries often carry tools that have dependencies of their own, so several candidates tell nothing.
    pub fn only_main_class(&self) -> Option<Vec<u8>> {
        self.mains.iter().next().filter(|_| self.mains.len() == 1).cloned()
    }
}

#[derive(Clone, Copy, Default)]
struct Known<'w> {
    /// A bit for each opcode that has used the constant.
    uses: u64,
    class: Option<Class<'w>>,
}

struct Surveyor<'s, 'w> {
    world: &'s mut World<'w>,
    tally: Tally,
    /// Those of the class at hand.
    constants: Vec<Known<'w>>,
    lambdas: FxHashSet<(Class<'w>, &'w [u8])>,
}

impl<'w> Surveyor<'_, 'w> {
    /// Also reads whatever else gets loaded, while its bytes are in the processor's caches. Gives their number.
    fn visit(&mut self, loader: LoaderId, name: &[u8]) -> usize {
        self.tally.classes += 1;
        let loaded = self.world.load(Some(loader), name);
        self.attempt(loaded);
        let mut size = 0;
        while let Some(class) = self.world.newest.pop() {
            if !class.0.parsed.is_surveyed.swap(true, Relaxed) {
                size += class.0.parsed.file.bytes().len();
                self.read_class(class);
            }
        }
        size
    }

    fn read_class(&mut self, class: Class<'w>) {
        let (file, linked) = (&class.0.parsed.file, self.world.link(class));
        self.attempt(linked);
        self.tally.has_fault |= class.0.is_contested && may_clash(class);
        self.tally.mains.extend(class.declared(b"main", MAIN).map(|_| file.name().to_vec()));
        if phin_link::check_instantiable(class).is_ok() {
            self.note_lacking(class, |_| true);
        }
        self.constants.clear();
        self.constants.resize(file.constant_count(), Known::default());
        file.methods().for_each(|method| self.read_method(Caller { class, file, method }));
    }

    fn read_method(&mut self, caller: Caller<'w>) {
        let Some(code) = caller.method.code().map(|code| code.bytes) else { return };
        self.tally.methods += 1;
        let mut bci = 0;
        while let Some(&opcode) = code.get(bci) {
            if let Some(index) = constant_at(&code[bci..]) {
                let read = |this: &mut Self| {
                    decode(code, bci)
                        .map_or(Ok(()), |(instruction, _)| this.read_instruction(caller, instruction, index))
                };
                // Only an initialiser may write a final field, so that its success tells nothing of other methods.
                let is_special =
                    matches!(opcode, opcode::PUTSTATIC | opcode::PUTFIELD) && is_initialiser(caller.method);
                let outcome = if is_special { read(self) } else { self.once(caller, index, opcode, read) };
                self.attempt(outcome);
            }
            bci = next_bci(code, bci).unwrap_or(code.len());
        }
    }

    /// Notes the `chosen` methods that cannot be selected for an instance of `receiver`.
    fn note_lacking(&mut self, receiver: Class<'w>, chosen: impl Fn(MethodId<'w>) -> bool) {
        for supertype in receiver.supertypes() {
            let is_interface = supertype.flags().is_interface();
            let may_lack = |&method: &MethodId<'w>| is_interface || method_of(method).flags().is_abstract();
            // Only a call through an interface demands that the method be public.
            let dispatch = if is_interface { Dispatch::Interface } else { Dispatch::Virtual };
            let lacking = (supertype.methods().filter(may_lack))
                .filter(|&method| phin_link::select(receiver, method, dispatch).is_err() && chosen(method));
            self.tally.lacking.extend(lacking.map(hash_of));
        }
    }

    fn attempt<T>(&mut self, outcome: Outcome<'w, T>) -> Option<T> {
        outcome.map_err(|fault| self.tally.has_fault |= !fault.stems_from_absence()).ok()
    }
}

impl<'w> Execution<'w> for Surveyor<'_, 'w> {
    fn world(&mut self) -> &mut World<'w> {
        self.world
    }

    /// Each class is linked in its own turn.
    fn link(&mut self, _: Class<'w>) -> Outcome<'w, ()> {
        Ok(())
    }

    fn resolve_class(&mut self, caller: Caller<'w>, index: CpIndex, name: &[u8]) -> Outcome<'w, Class<'w>> {
        let known = self.constants[index.index()].class;
        known
            .map_or_else(|| self.class(caller, name), Ok)
            .inspect(|&class| self.constants[index.index()].class = Some(class))
    }

    fn cause(&mut self, event: Event<'w>) {
        if let Event::Call(_, method) = event {
            self.tally.called.insert(hash_of(method));
        }
    }

    fn create_lambda(&mut self, interface: Class<'w>, name: &'w [u8]) {
        if self.lambdas.insert((interface, name)) {
            self.note_lacking(interface, |it| method_of(it).name() != name && !is_in_every_lambda(interface, it));
        }
    }

    fn once(
        &mut self,
        _: Caller<'w>,
        index: CpIndex,
        opcode: u8,
        read: impl FnOnce(&mut Self) -> Outcome<'w, ()>,
    ) -> Outcome<'w, ()> {
        // Of the opcodes that name constants, no two have the same remainder.
        let way = 1 << (opcode % 64);
        match self.constants.get_mut(index.index()) {
            Some(known) if known.uses & way == 0 => known.uses |= way,
            _ => return Ok(()),
        }
        read(self)
    }
}

fn hash_of(method: MethodId<'_>) -> u32 {
    method.class.0.parsed.method_hashes[method.index]
}

fn is_initialiser(method: Method<'_>) -> bool {
    method.name().starts_with(b"<")
}

/// Whether loading a class could break a seal, mix signers, or choose between copies that differ.
fn may_clash(class: Class<'_>) -> bool {
    let Some(loader) = class.0.loader else { return false };
    let (path, file) = (class.0.path, class_file_name(class.internal_name()));
    let mut neighbours = path.candidates(loader, class.package()).into_iter();
    let differs = |winner| {
        let mut rivals = path.copies(loader, &file).filter(|copy| *copy != winner);
        rivals.any(|copy| matches!(path.difference(&winner, &copy), Difference::Changes(_)))
    };
    let signing_of = |id| path.entry(id).signing().map(|signing| &signing.certificates);
    let own = class.0.parsed.signing.map(|signing| &signing.certificates);
    neighbours
        .any(|id| signing_of(id) != own || Source::Entry(id) != class.0.source && path.entry(id).seals(class.package()))
        || path.supplier(loader, &file).is_some_and(differs)
}
