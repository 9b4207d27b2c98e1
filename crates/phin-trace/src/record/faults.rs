//! Errors of loading, linking and initialising, whether the VM or the library throws them, and whoever catches them.

use std::mem;

use phin_classfile::descriptor::{class_name, dimensions, external_name};
use phin_link::LinkProblem;
use phin_vm::exception::Backtrace;
use phin_vm::execution::JavaFrame;
use phin_vm::observer::{self, Step, wants_everything};
use phin_vm::{ClassRef, Obj, Thread};

use super::{BrokenStep, Exception, Fault, FirstFailure, Party, Recording, Refusal, Subject, library};
use crate::report::ThreadId;

const MOST_FAULTS: usize = 2000;
const MOST_BROKEN_STEPS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Linkage,
    Security,
    Service,
    Cast,
    NotFound,
}

/// How far a thread has got with throwing.
#[derive(Default)]
pub struct Progress {
    /// A throwable has been made but not yet thrown, so the next throw is no rethrow.
    pub is_fresh: bool,
    refusal: Refusal,
    /// The initialiser that has just failed, whose exception the VM may now wrap.
    initialiser: Refusal,
    /// The fault whose first throw may still be breaking steps off.
    newest: Option<usize>,
}

impl Family {
    pub fn of(exception: Obj<'_>) -> Option<Family> {
        exception.non_null()?.class().lineage().find_map(|class| match class.name() {
            b"java/lang/LinkageError" => Some(Family::Linkage),
            b"java/lang/SecurityException" => Some(Family::Security),
            b"java/util/ServiceConfigurationError" => Some(Family::Service),
            b"java/lang/ClassCastException" => Some(Family::Cast),
            b"java/lang/ClassNotFoundException" => Some(Family::NotFound),
            _ => None,
        })
    }

    pub fn is_fault(self) -> bool {
        self == Family::Linkage || self != Family::NotFound && wants_everything()
    }
}

fn key(exception: Obj<'_>) -> (String, String) {
    (exception.class().external_name(), library::message(exception))
}

fn frames(exception: Obj<'_>) -> impl Iterator<Item = JavaFrame> {
    let entries = Backtrace::of(exception).into_iter().flat_map(|trace| trace.entries);
    entries.map(|entry| JavaFrame { method: entry.method, bci: entry.bci })
}

/// A method handle's look-up is a question, which the library answers with null or a checked exception.
fn is_probe(exception: Obj<'_>) -> bool {
    let inside = frames(exception).take_while(|frame| frame.method.class().name().starts_with(b"java/lang/invoke/"));
    let names: Vec<_> = inside.map(|frame| frame.method.name()).collect();
    names.first().is_some_and(|&name| name == b"resolve") && !names.contains(&&b"linkMethodHandleConstant"[..])
}

/// The name in `Class.cast`'s message, if both classes have it.
fn name_cast_to_itself(message: &str) -> Option<&str> {
    message.strip_prefix("Cannot cast ")?.split_once(" to ").filter(|(from, to)| from == to).map(|(name, _)| name)
}

impl Recording {
    fn party(&mut self, t: &Thread, role: &'static str, class: ClassRef) -> Party {
        let class = class.element();
        let (loader, source) = (self.loader(t, class.loader()), self.source_of(t, class));
        Party { role, name: class.external_name(), loader, source }
    }

    fn exceptions(&mut self, t: &Thread, exception: Obj<'_>) -> Vec<Exception> {
        let describe = |exception| {
            let (class, message) = key(exception);
            Exception { class, message, stack: self.sites(t, frames(exception)) }
        };
        library::chain(exception).map(describe).collect()
    }

    fn thread_name(&self, t: &Thread, thread: ThreadId) -> String {
        library::thread_name(t.java_thread()).unwrap_or_else(|| self.found.report.threads[thread].clone())
    }

    pub(super) fn refuse(&mut self, t: &Thread, thread: ThreadId, refusal: observer::Refusal<'_>) {
        let (subject, parties) = match refusal {
            observer::Refusal::Link(problem) => dissect(problem),
            observer::Refusal::NotFound { loader, name } => {
                let element = class_name(&name[dimensions(name)..]);
                let name = external_name(element.filter(|_| name.starts_with(b"[")).unwrap_or(name));
                (Subject::Class { name, loader: self.loader(t, loader) }, Vec::new())
            }
            observer::Refusal::Erroneous(class) => {
                let first = self.known_class(class).and_then(|id| self.failed_initialisers.get(&id));
                (first.cloned().map_or(Subject::Unknown, Subject::Initialiser), vec![("the class", class)])
            }
            observer::Refusal::Cast { from, to } => {
                let Some(own) = namesake(from, to) else { return };
                let actual = (own != from.element()).then_some(("the object's class", from));
                (
                    Subject::Cast,
                    actual.into_iter().chain([("the object's type", own), ("the cast's target", to)]).collect(),
                )
            }
        };
        let parties = parties.into_iter().map(|(role, class)| self.party(t, role, class)).collect();
        self.threads[thread].faults.refusal = Refusal { subject, parties };
    }

    pub(super) fn throw(&mut self, t: &Thread, thread: ThreadId, exception: Obj<'_>) {
        let progress = &mut self.threads[thread].faults;
        if !mem::take(&mut progress.is_fresh) {
            return;
        }
        let is_wrapper = exception.class().name() == b"java/lang/ExceptionInInitializerError";
        let mut refusal = mem::take(if is_wrapper { &mut progress.initialiser } else { &mut progress.refusal });
        progress.newest = None;
        let family = Family::of(exception);
        if family == Some(Family::Cast) && !matches!(refusal.subject, Subject::Cast) {
            let Some(name) = name_cast_to_itself(&library::message(exception)).map(str::to_owned) else { return };
            let copies =
                self.found.report.classes.iter().filter(|class| class.name == name && class.unloaded.is_none());
            let party = |loader, source| Party { role: "one copy", name: name.clone(), loader, source: Some(source) };
            refusal =
                Refusal { subject: Subject::Cast, parties: copies.map(|it| party(it.loader, it.source)).collect() };
        }
        let key = key(exception);
        let is_about_jars = || ["seal", "sign", "digest"].iter().any(|word| key.1.to_lowercase().contains(word));
        if family == Some(Family::Security) && !is_about_jars() || is_probe(exception) {
            return;
        }
        if let Some(&known) = self.faults.get(&key) {
            self.found.faults[known].count += 1;
        } else if self.faults.len() == MOST_FAULTS {
            self.note("there were too many different errors for all of them to be kept");
        } else {
            let (mut causes, name) = (self.exceptions(t, exception), self.thread_name(t, thread));
            let (exception, steps) = (causes.remove(0), Vec::new());
            // A direct call of `loadClass` is no step of the VM's.
            if let Some((name, loader)) =
                self.threads[thread].sought.last().filter(|_| family == Some(Family::Security))
            {
                refusal.subject = Subject::Class { name: external_name(name), loader: *loader };
            }
            self.threads[thread].faults.newest = Some(self.faults.len());
            self.faults.insert(key, self.faults.len());
            self.found.faults.push(Fault {
                exception,
                causes,
                thread: name,
                count: 1,
                uncaught: false,
                refusal,
                steps,
            });
        }
    }

    pub(super) fn step_failed(&mut self, t: &Thread, thread: ThreadId, step: Step<'_>) {
        let exception = t.pending_exception();
        if let Step::Initialise(class) = step {
            let first = FirstFailure { thread: self.thread_name(t, thread), chain: self.exceptions(t, exception) };
            let (id, parties) = (self.class(t, class), vec![self.party(t, "the class", class)]);
            self.failed_initialisers.insert(id, first.clone());
            self.threads[thread].faults.initialiser = Refusal { subject: Subject::Initialiser(first), parties };
        }
        let newest = self.threads[thread].faults.newest;
        let Some(fault) = newest.filter(|newest| self.faults.get(&key(exception)) == Some(newest)) else { return };
        let (doing, class) = match step {
            Step::Define { loader, name, source } => {
                let name = name.map_or_else(|| "a class".to_owned(), external_name);
                let (loader, source) = (self.loader(t, loader), self.stated_source(source));
                source.inspect(|&source| self.extend_path(loader, source));
                ("defining", Party { role: "", name, loader, source })
            }
            Step::Verify(class) => ("verifying", self.party(t, "", class)),
            Step::Link(class) => ("linking", self.party(t, "", class)),
            Step::Initialise(class) => ("initialising", self.party(t, "", class)),
            Step::Find { .. } | Step::Await(_) => return,
        };
        let steps = &mut self.found.faults[fault].steps;
        if steps.len() < MOST_BROKEN_STEPS && steps.iter().all(|step| step.class.name != class.name) {
            steps.push(BrokenStep { doing, class });
        }
    }

    /// Gives the fault that is the exception or one of its causes.
    pub fn mark_uncaught(&mut self, exception: Obj<'_>) -> Option<usize> {
        for name in
            library::chain(exception).filter(|&it| Family::of(it) == Some(Family::NotFound)).map(library::message)
        {
            self.found.misses.iter_mut().rfind(|miss| miss.name == name).into_iter().for_each(|it| it.is_fatal = true);
        }
        let fault = library::chain(exception).find_map(|link| self.faults.get(&key(link)).copied())?;
        self.found.faults[fault].uncaught = true;
        Some(fault)
    }
}

/// The class, superclass or interface of `from` that has the name of `to`.
fn namesake(from: ClassRef, to: ClassRef) -> Option<ClassRef> {
    let (from, to) = (from.element(), to.element());
    from.lineage().chain(phin_link::Class::all_interfaces(from)).find(|&own| own != to && own.name() == to.name())
}

/// Who and what a broken rule is about.
fn dissect(problem: &LinkProblem<ClassRef>) -> (Subject, Vec<(&'static str, ClassRef)>) {
    use LinkProblem::*;
    use Subject::{Access, Mismatch};
    const NAMED: &str = "the class it uses";
    const DECLARING: &str = "the declaring class";
    const CALLER: &str = "the caller";
    const RECEIVER: &str = "the object's class";
    const SUBCLASS: &str = "the subclass";
    const SUPERTYPE: &str = "the supertype";
    let member = |name: &[u8], descriptor: &[u8]| Subject::Member { name: name.into(), descriptor: descriptor.into() };
    let dispute = |name: &[u8]| Subject::Disputed(external_name(name));
    match problem {
        ClassAsInterface { interface: supertype, .. }
        | InterfaceAsSuperclass { superclass: supertype, .. }
        | FinalSuperclass { superclass: supertype, .. }
        | NotPermitted { sealed: supertype, .. }
        | ReflectionSuperclass { superclass: supertype, .. } => (Mismatch, vec![(SUPERTYPE, *supertype)]),
        FinalOverridden { overridden, .. } => (Mismatch, vec![(SUPERTYPE, overridden.class)]),
        DuplicateDefinition { class, .. } => (Subject::Duplicate, vec![("the first definition", *class)]),
        InaccessibleClass { accessor, class, .. } => (Access, vec![(NAMED, *class), (CALLER, *accessor)]),
        InaccessibleField { accessor, field: member, .. }
        | InaccessibleMethod { accessor, method: member, .. }
        | FinalWrittenByOtherClass { accessor, field: member, .. } => {
            (Access, vec![(DECLARING, member.class), (CALLER, *accessor)])
        }
        NoSuchField { named, name, descriptor } => (member(name, descriptor), vec![(NAMED, *named)]),
        NoSuchMethod { wanted } | NoSuchConstructor { wanted } => {
            (member(&wanted.name, &wanted.descriptor), vec![(NAMED, wanted.class)])
        }
        NotInstantiable { class } | NewMirror { class } | WrongClassKind { named: class } => {
            (Mismatch, vec![(NAMED, *class)])
        }
        WrongConstantKind { wanted } => (Mismatch, vec![(NAMED, wanted.class)]),
        WrongFieldKind { field: member, .. }
        | WrongMethodKind { method: member, .. }
        | FinalWrittenLate { field: member, .. }
        | IndirectSuperinterface { method: member, .. } => (Mismatch, vec![(DECLARING, member.class)]),
        NotAnImplementer { receiver, interface } | ForeignReceiver { receiver, interface } => {
            (Mismatch, vec![(RECEIVER, *receiver), ("the interface", *interface)])
        }
        NotImplemented { receiver: class, resolved: method, .. }
        | NoDefault { class, method }
        | AbstractCall { class, method } => {
            let wanted = member(method.method().name(), method.method().descriptor());
            (wanted, vec![(RECEIVER, *class), (DECLARING, method.class)])
        }
        ConflictingDefaults { rivals } => (Mismatch, rivals.iter().map(|rival| (DECLARING, rival.class)).collect()),
        NonPublicImplementation { receiver, selected } => {
            (Mismatch, vec![(RECEIVER, *receiver), (DECLARING, selected.class)])
        }
        FieldConstraint { accessor, field: member, disputed }
        | MethodConstraint { accessor, method: member, disputed, .. } => {
            (dispute(disputed), vec![(CALLER, *accessor), (DECLARING, member.class)])
        }
        OverrideConstraint { pair, disputed, .. } => {
            (dispute(disputed), vec![(SUBCLASS, pair.selected.class), (SUPERTYPE, pair.overridden.class)])
        }
        LoadConstraint { class, expected, .. } => {
            (dispute(class.name()), vec![("the new copy", *class), ("the copy that was agreed on", *expected)])
        }
    }
}
