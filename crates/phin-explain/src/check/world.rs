//! Loads and links classes on demand, in the VM's order and with its parser, verifier and rules.
//!
//! Every outcome is remembered, failures too, so each class is read and verified once.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::descriptor::{class_name, dimensions};
use phin_classfile::{AccessFlags, ClassFile, CpIndex};
use phin_link::{LinkProblem, Linker, Member, Nest};
use phin_verify::{Failure, LoadingOracle, Recorder};
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::ErrorKind;
use super::class::{ARRAY, Class, Definition, slot};
use super::fault::{Fault, Outcome, Problem, Victim, broken_rule};
use super::reader::{FileId, Parsed, Unusable};
use super::uses::{Target, Use};
use crate::supply::{LoaderId, SearchPath, Source, Supplier, is_over_limit, over_limit};
use crate::text::{class_file_name, lossy, package_of};

/// The most bytes of class files that a check holds.
pub const MAX_CLASSES_SIZE: u64 = 1 << 30;
/// The longest chain of supertypes that is followed.
pub const MAX_HIERARCHY_DEPTH: usize = 512;

/// `None` while the class's supertypes are being loaded.
type Namespace<'w> = FxHashMap<Box<[u8]>, Option<Outcome<'w, Class<'w>>>>;

type Read<'w> = &'w dyn Fn(&[u8], &Supplier) -> Result<&'w Parsed<'w>, Unusable>;

pub(super) struct World<'w> {
    pub path: &'w SearchPath,
    arena: &'w Arena<Definition<'w>>,
    read: Read<'w>,
    /// How many classes and methods have been numbered.
    numbered: usize,
    /// By initiating loader, with the JDK first.
    namespaces: Vec<Namespace<'w>>,
    /// By [`FileId`].
    defined: Vec<Option<Class<'w>>>,
    /// The classes outside the JDK in the order of their definition, but for those that a survey has taken.
    pub newest: Vec<Class<'w>>,
    unlinkable: FxHashMap<Class<'w>, Rc<Fault<'w>>>,
    nests: FxHashMap<Class<'w>, Nest<Class<'w>>>,
    array: Option<Class<'w>>,
    depth: usize,
    size: u64,
    /// How many classes have been read from outside the JDK.
    pub classes_read: usize,
    /// Set once the input exceeds a limit, after which no verdict can be given.
    pub exceeded: Option<io::Error>,
}

impl<'w> World<'w> {
    pub fn new(path: &'w SearchPath, arena: &'w Arena<Definition<'w>>, read: Read<'w>) -> Self {
        let (defined, unlinkable, nests) = Default::default();
        Self {
            path,
            arena,
            read,
            numbered: 0,
            namespaces: vec![Namespace::default(); path.loaders().len() + 1],
            defined,
            newest: Vec::new(),
            unlinkable,
            nests,
            array: None,
            depth: 0,
            size: 0,
            classes_read: 0,
            exceeded: None,
        }
    }

    pub fn load(&mut self, loader: Option<LoaderId>, name: &[u8]) -> Outcome<'w, Class<'w>> {
        let known = self.namespace(loader).get(name).cloned();
        if let Some(Some(outcome)) = known {
            return outcome;
        }
        // The root loader sees the JDK first, so it can stand in for the JDK's loaders.
        let asked = loader.unwrap_or(LoaderId(0));
        let outcome = match self.path.supplier(asked, &class_file_name(name)) {
            None => Err(Problem::Missing { name: name.into(), loader: asked, by_name: false }.into()),
            Some(copy) if self.defining_loader(copy.source) != loader => {
                self.load(self.defining_loader(copy.source), name)
            }
            Some(copy) if known.is_some() => {
                return Err(refused(
                    ErrorKind::ClassCircularity,
                    name,
                    copy.source,
                    "it is its own supertype".to_owned(),
                ));
            }
            Some(copy) => {
                self.namespace(loader).insert(name.into(), None);
                self.depth += 1;
                let outcome = self.define(name, &copy);
                self.depth -= 1;
                outcome
            }
        };
        self.namespace(loader).insert(name.into(), Some(outcome.clone()));
        outcome
    }

    fn namespace(&mut self, loader: Option<LoaderId>) -> &mut Namespace<'w> {
        &mut self.namespaces[loader.map_or(0, |loader| loader.0 + 1)]
    }

    /// The class of a file, if it has been loaded.
    pub fn defined(&self, id: FileId) -> Option<Class<'w>> {
        *self.defined.get(id.index())?
    }

    /// The class and the member that the scout has found for a use, if they are loaded here too.
    pub fn target_of(&self, found: &Use) -> Option<(Class<'w>, Member<Class<'w>>)> {
        let Target { named, holder, member } = found.target?;
        Some((self.defined(named)?, Member { class: self.defined(holder)?, index: member.into() }))
    }

    fn defining_loader(&self, source: Source) -> Option<LoaderId> {
        match source {
            Source::Jdk => None,
            Source::Entry(id) => Some(self.path.entry(id).loader),
        }
    }

    fn define(&mut self, name: &[u8], copy: &Supplier) -> Outcome<'w, Class<'w>> {
        let (path, source, loader) = (self.path, copy.source, self.defining_loader(copy.source));
        let parsed = self.read(name, copy)?;
        let file = &parsed.file;
        let mut interfaces = Vec::new();
        for interface in file.interfaces() {
            let checked = self
                .load(loader, interface)
                .and_then(|it| obey(phin_link::check_superinterface_kind(name, it)).map(|()| it));
            interfaces.push(checked.map_err(|fault| fault.befalling(|| victim(file, source, "implements it")))?);
        }
        let superclass = file.super_name().map(|superclass| {
            let checked = self
                .load(loader, superclass)
                .and_then(|it| obey(phin_link::check_superclass_kind(name, it)).map(|()| it));
            checked.map_err(|fault| fault.befalling(|| victim(file, source, "extends it")))
        });
        let superclass = superclass.transpose()?;
        let supertypes = || superclass.iter().chain(&interfaces);
        let height = supertypes().map(|supertype| supertype.0.height + 1).max().unwrap_or(0);
        let is_spread = loader.is_some_and(|loader| path.candidates(loader, package_of(name)).len() > 1);
        let first_number = self.numbered;
        self.numbered += 1 + file.methods().len();
        let class = Class(self.arena.alloc(Definition {
            path,
            parsed,
            name: file.name(),
            package: package_of(file.name()),
            flags: file.flags(),
            first_number,
            height,
            is_linked: Cell::new(loader.is_none()),
            file: Some(file),
            source,
            loader,
            module: path.module_of(source, name),
            superclass,
            all_interfaces: phin_link::all_interfaces_of(superclass, interfaces.iter().copied()),
            is_contested: is_spread
                || matches!(source, Source::Entry(id) if path.entry(id).signing().is_some())
                || supertypes().any(|supertype| supertype.0.is_contested),
            interfaces,
        }));
        self.size += size_of_val(class.0.all_interfaces.as_slice()) as u64;
        if height > MAX_HIERARCHY_DEPTH {
            self.exceeded.get_or_insert_with(too_deep);
        }
        if loader.is_some() {
            obey(phin_link::check_supertypes(class))
                .map_err(|fault| fault.befalling(|| victim_class(class, "derives from it")))?;
        }
        self.newest.extend(loader.map(|_| class));
        *slot(&mut self.defined, parsed.id.index()) = Some(class);
        Ok(class)
    }

    /// Ends the check if class files of this size in all are too much.
    pub fn limit_size(&mut self, size: u64) {
        if size > MAX_CLASSES_SIZE {
            self.exceeded.get_or_insert_with(|| over_limit("the sum of class files", MAX_CLASSES_SIZE));
        }
    }

    fn read(&mut self, name: &[u8], copy: &Supplier) -> Outcome<'w, &'w Parsed<'w>> {
        let refuse = |error, message| refused(error, name, copy.source, message);
        if self.depth > MAX_HIERARCHY_DEPTH {
            self.exceeded.get_or_insert_with(too_deep);
        }
        self.limit_size(self.size);
        if let Some(error) = &self.exceeded {
            return Err(refuse(ErrorKind::NoClassDefFound, error.to_string()));
        }
        self.classes_read += usize::from(copy.source != Source::Jdk);
        match (self.read)(name, copy) {
            Ok(parsed) => {
                self.size += parsed.file.bytes().len() as u64;
                Ok(parsed)
            }
            Err(Unusable::Refused(error, message)) => Err(refuse(error, message)),
            Err(Unusable::Unreadable(error)) => {
                let fault = refuse(ErrorKind::NoClassDefFound, format!("its file cannot be read: {error}"));
                self.exceeded = Some(error).filter(is_over_limit);
                Err(fault)
            }
        }
    }

    /// JVMS 5.4.3.1, for a class or array type that `accessor` names.
    pub fn resolve_class(&mut self, accessor: Class<'w>, name: &[u8]) -> Outcome<'w, Class<'w>> {
        if let dimensions @ 1.. = dimensions(name) {
            class_name(&name[dimensions..]).map(|element| self.resolve_class(accessor, element)).transpose()?;
            return self.array_class();
        }
        let class = self.load(accessor.0.loader, name)?;
        obey(phin_link::check_class_access(accessor, class)).map(|()| class)
    }

    fn array_class(&mut self) -> Outcome<'w, Class<'w>> {
        let object = self.load(None, b"java/lang/Object")?;
        Ok(*self.array.get_or_insert_with(|| {
            let (interfaces, all_interfaces) = Default::default();
            Class(self.arena.alloc(Definition {
                file: None,
                name: ARRAY,
                package: package_of(ARRAY),
                flags: AccessFlags::PUBLIC | AccessFlags::FINAL,
                is_linked: Cell::new(true),
                superclass: Some(object),
                interfaces,
                all_interfaces,
                ..*object.0
            }))
        }))
    }

    /// JVMS 5.4: the supertypes first, then verification, then the loader constraints of overriding methods.
    pub fn link(&mut self, class: Class<'w>) -> Outcome<'w, ()> {
        if class.0.is_linked.get() {
            return Ok(());
        }
        if let Some(fault) = self.unlinkable.get(&class) {
            return Err(fault.clone());
        }
        let outcome = (class.direct_supertypes().try_for_each(|supertype| self.link(supertype)))
            .and_then(|()| self.verify(class))
            .and_then(|()| {
                phin_link::constrain_overrides(self, class)
                    .map_err(|fault| fault.befalling(|| victim_class(class, "overrides it")))
            });
        class.0.is_linked.set(outcome.is_ok());
        outcome.inspect_err(|fault| _ = self.unlinkable.insert(class, fault.clone()))
    }

    /// Verifies a class and its supertypes on behalf of another world, unless that has begun to.
    pub fn verify_ahead(&mut self, class: Class<'w>) {
        let parsed = class.0.parsed;
        if class.is_jdk() || parsed.is_claimed.load(Relaxed) {
            return;
        }
        _ = self.verify(class);
        class.direct_supertypes().for_each(|supertype| self.verify_ahead(supertype));
    }

    fn verify(&mut self, class: Class<'w>) -> Outcome<'w, ()> {
        let Parsed { file, is_claimed, transcript, .. } = class.0.parsed;
        is_claimed.store(true, Relaxed);
        let mut oracle = LoadingOracle::new(class, |name: &[u8]| self.load(class.0.loader, name));
        if transcript.get().is_some_and(|transcript| matches!(phin_verify::replay(transcript, &mut oracle), Ok(true))) {
            return Ok(());
        }
        let mut consulted = Vec::new();
        let load = |name: &[u8]| self.load(class.0.loader, name).inspect(|&other| consulted.push(other));
        let mut recorder = Recorder::new(LoadingOracle::new(class, load));
        match phin_verify::verify(file, None, &mut recorder) {
            Ok(()) => {
                _ = transcript.set(recorder.into_transcript());
                Ok(())
            }
            Err(Failure::Oracle(fault)) => Err(fault.befalling(|| victim_class(class, "needs it to be verified"))),
            Err(Failure::Refused(refusal)) => {
                let error = ErrorKind::of(refusal.kind.class_name());
                Err(Problem::Unverifiable { error, class, consulted, message: refusal.message }.into())
            }
        }
    }
}

impl<'w> Linker<Class<'w>> for World<'w> {
    type Error = Rc<Fault<'w>>;

    fn report(&mut self, problem: LinkProblem<Class<'w>>) -> Self::Error {
        broken_rule(problem)
    }

    fn known_nest(&self, class: Class<'w>) -> Option<Nest<Class<'w>>> {
        self.nests.get(&class).cloned()
    }

    fn remember_nest(&mut self, class: Class<'w>, nest: Nest<Class<'w>>) {
        self.nests.insert(class, nest);
    }

    fn resolve_nest_host(&mut self, class: Class<'w>, host: CpIndex) -> Outcome<'w, Result<Class<'w>, String>> {
        let name = class.0.file.and_then(|file| file.class_name(host)).unwrap_or_default();
        Ok(self
            .resolve_class(class, name)
            .map_err(|fault| format!("java.lang.{}: {}", fault.error().name(), lossy(name))))
    }

    /// A run notices only once both loaders have loaded the class. A check assumes that they will.
    fn constrain(&mut self, name: &[u8], a: Class<'w>, b: Class<'w>) -> bool {
        let (Some(a), Some(b)) = (a.0.loader, b.0.loader) else { return true };
        let file = class_file_name(name);
        self.path.supplier(a, &file).zip(self.path.supplier(b, &file)).is_none_or(|(a, b)| a == b)
    }
}

pub(super) fn obey<'w, T>(checked: phin_link::Checked<T, Class<'w>>) -> Outcome<'w, T> {
    checked.map_err(|problem| broken_rule(*problem))
}

fn refused<'w>(error: ErrorKind, name: &[u8], source: Source, message: String) -> Rc<Fault<'w>> {
    Problem::Refused { error, name: name.into(), source, message }.into()
}

fn too_deep() -> io::Error {
    io::Error::other(format!("a class hierarchy is deeper than the limit of {MAX_HIERARCHY_DEPTH}"))
}

fn victim(file: &ClassFile, source: Source, relation: &'static str) -> Victim {
    Victim { name: file.name().into(), source, source_file: file.source_file().map(lossy), relation }
}

fn victim_class(class: Class<'_>, relation: &'static str) -> Victim {
    victim(class.0.file.expect("the array class is never defined or linked"), class.0.source, relation)
}
