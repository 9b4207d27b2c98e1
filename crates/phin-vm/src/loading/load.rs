//! Loading by name (JVMS 5.3.1 to 5.3.3): asking a loader, and recording its answer.

use phin_classfile::descriptor::{self, Kind};
use phin_classfile::mutf8;
use phin_link::LinkProblem;

use super::modules::package_name;
use super::{Definition, LoaderRef};
use crate::observer::{Activity, Refusal, Step};
use crate::{ClassRef, Handle, JResult, KnownMethod, Thread, Thrown, errors, vm};

static LOAD_CLASS: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

/// A step that a thread has begun. Meeting it again means that the class needs itself.
#[derive(PartialEq, Eq)]
pub(crate) struct InProgress {
    pub(super) loader: LoaderRef,
    /// Loading the class's supertypes, rather than asking the loader for it.
    pub(super) supertypes: bool,
    pub(super) name: Box<[u8]>,
}

impl Thread {
    pub(super) fn once_at_a_time<T>(
        &mut self,
        step: InProgress,
        body: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> JResult<T> {
        let steps = &self.record().loading;
        if steps.borrow().contains(&step) {
            return Err(self.throw(errors::CLASS_CIRCULARITY, mutf8::to_string_lossy(&step.name)));
        }
        steps.borrow_mut().push(step);
        let result = self.check_recursion().and_then(|()| body(self));
        steps.borrow_mut().pop();
        result
    }

    /// Runs `body` with the loader locked, unless it is parallel capable.
    pub(super) fn serialised<T>(
        &mut self,
        loader: LoaderRef,
        body: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> JResult<T> {
        if loader.is_parallel_capable(self) {
            body(self)
        } else {
            self.synchronized(self.handle(loader.object(self)), body)
        }
    }

    /// Loads a class or array class as resolution does: one that cannot be found is a `NoClassDefFoundError`.
    pub fn load_class(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<ClassRef> {
        match self.find_class(loader, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(self.throw_not_found(loader, name, None)),
            Err(thrown) if self.pending_is(&thrown, errors::CLASS_NOT_FOUND) => {
                Err(self.throw_not_found(loader, name, Some(thrown)))
            }
            Err(thrown) => Err(thrown),
        }
    }

    fn throw_not_found(&mut self, loader: LoaderRef, name: &[u8], cause: Option<Thrown>) -> Thrown {
        self.announce(Activity::Refusing(Refusal::NotFound { loader, name }));
        self.scope(|t| {
            let cause = cause.map_or(Handle::NULL, |thrown| t.catch(thrown));
            t.throw_with(errors::NO_CLASS_DEF, Some(&mutf8::to_string_lossy(name)), cause)
        })
    }

    /// Loads a class that `caller` names.
    pub fn load_class_for(&mut self, caller: ClassRef, name: &[u8]) -> JResult<ClassRef> {
        let (loader, class) = (caller.loader(), self.load_class(caller.loader(), name)?);
        if !loader.is_boot() {
            self.scope(|t| vm().host.check_package_access(t, t.handle(loader.object(t)), caller, class))?;
        }
        Ok(class)
    }

    /// The type that a field descriptor in `caller` stands for; `V` gives `void`.
    pub fn load_type(&mut self, caller: ClassRef, descriptor: &[u8]) -> JResult<ClassRef> {
        match (Kind::of(descriptor), descriptor::class_name(descriptor)) {
            (Kind::Reference, name) => self.load_class_for(caller, name.unwrap_or(descriptor)),
            (primitive, _) => Ok(ClassRef::primitive(primitive)),
        }
    }

    /// Asks `loader` for a class or array class. `None` means that it gave null or a class of another name; whatever it
    /// throws is left as it is.
    pub fn find_class(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        self.find_through(name, |t, name| {
            let loader = loader.initiator(t);
            let ask = || t.step(Step::Find { loader, name }, |t| t.scope(|t| t.ask(loader, name)));
            loader.lookup(name).map_or_else(ask, |class| Ok(Some(class)))
        })
    }

    /// As [`find_class`](Self::find_class), but only among the classes that `loader` has already initiated.
    pub fn find_loaded_class(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        self.find_through(name, |t, name| {
            let class = loader.initiator(t).lookup(name);
            t.announce_routine(Activity::Sought { loader, name, found: class.is_some() });
            Ok(class)
        })
    }

    fn find_through(
        &mut self,
        name: &[u8],
        find_element: impl FnOnce(&mut Thread, &[u8]) -> JResult<Option<ClassRef>>,
    ) -> JResult<Option<ClassRef>> {
        let dimensions = descriptor::dimensions(name);
        let element = match &name[dimensions..] {
            _ if dimensions == 0 => return find_element(self, name),
            _ if dimensions > 255 => None,
            [b'L', element @ .., b';'] => find_element(self, element)?,
            letter @ [_] => Some(Kind::of(letter))
                .filter(|kind| kind.slots() > 0 && *kind != Kind::Reference)
                .map(ClassRef::primitive),
            _ => None,
        };
        element.map(|element| (0..dimensions).try_fold(element, |component, _| self.array_class(component))).transpose()
    }

    fn ask(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        if loader.is_boot() {
            let Some((bytes, source)) = vm().loaders.find_boot_class(name) else { return Ok(None) };
            let definition =
                Definition { loader, name: Some(name), bytes, protection_domain: Handle::NULL, source, hidden: None };
            return self.define_class(definition).map(Some);
        }
        // The built-in loaders hand the packages of the boot loader's modules straight to it.
        let boot = LoaderRef::boot();
        let is_boot_package =
            || boot.lookup_package(package_name(name)).is_some_and(|package| package.module().is_some());
        if loader.is_built_in()
            && is_boot_package()
            && let Some(class) = self.find_class(boot, name)?
        {
            return self.record_initiation(loader, class).map(Some);
        }
        // JVMS 5.3.5: a class that is waiting for its supertypes cannot be one of them.
        let is_waiting = |step: &InProgress| step.supertypes && step.loader == loader && *step.name == *name;
        if self.record().loading.borrow().iter().any(is_waiting) {
            return Err(self.throw(errors::CLASS_CIRCULARITY, mutf8::to_string_lossy(name)));
        }
        if loader.is_parallel_capable(self) {
            return self.call_load_class(loader, name);
        }
        self.serialised(loader, |t| {
            t.once_at_a_time(InProgress { loader, supertypes: false, name: name.into() }, |t| t.ask_alone(loader, name))
        })
    }

    /// The thread holds the loader's lock. Old loaders avoid deadlock by waiting on that lock, which lets other threads
    /// in, and they count on the VM never to ask for one class twice at a time.
    fn ask_alone(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        let is_free = || loader.requests.lock().iter().all(|requested| **requested != *name);
        loop {
            if let Some(class) = loader.lookup(name) {
                return Ok(Some(class));
            }
            if is_free() {
                break;
            }
            let lock = self.handle(loader.object(self));
            self.notify(lock, true)?;
            self.step_aside(lock, is_free);
        }
        loader.requests.lock().push(name.into());
        let answer = self.call_load_class(loader, name);
        loader.requests.lock().retain(|requested| **requested != *name);
        answer
    }

    fn call_load_class(&mut self, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        if let Some(class) = vm().host.load_class(self, loader, name)? {
            return self.record_initiation(loader, class).map(Some);
        }
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let dotted = self.new_string_from_mutf8(&dotted)?;
        let answer = LOAD_CLASS.call(self, &[self.handle(loader.object(self)).into(), dotted.into()])?.object();
        let class = answer.non_null().map(|mirror| self.class_of_mirror(mirror));
        let class = class.filter(|class| class.name() == name && class.file().is_some());
        let Some(class) = class else { return Ok(None) };
        vm().host.note_loaded(self, loader, class)?;
        self.record_initiation(loader, class).map(Some)
    }

    /// Makes `loader` an initiating loader of `class` (JVMS 5.3.4). It is an error if it has another of that name.
    pub(super) fn record_initiation(&mut self, loader: LoaderRef, class: ClassRef) -> JResult<ClassRef> {
        let mut constraints = vm().loaders.constraints.lock();
        let problem = match loader.lookup(class.name()) {
            // The boot loader has no lock, so threads may race to define a class; the first wins.
            Some(existing) if existing == class || loader.is_boot() => return Ok(existing),
            Some(_) => LinkProblem::DuplicateDefinition { loader: loader.describe(self), class },
            None => match constraints.check_load(class.name(), loader, class) {
                Ok(()) => {
                    loader.record(class);
                    return Ok(class);
                }
                Err(violation) => {
                    LinkProblem::LoadConstraint { loader: loader.describe(self), class, expected: violation.expected }
                }
            },
        };
        drop(constraints);
        self.obey(Err(problem.into()))
    }
}
