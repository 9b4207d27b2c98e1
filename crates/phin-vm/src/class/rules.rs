//! Shows the VM's classes to the rules in `phin_link`, and throws what those find.

use phin_classfile::{AccessFlags, ClassFile, CpIndex};
use phin_link::{Checked, LinkProblem, Linker, Nest, Origin};

use super::ClassRef;
use crate::observer::{Activity, Refusal};
use crate::{JResult, Thread, Thrown, errors, vm};

/// Messages are only made on a running thread, which may read objects.
fn with_current_thread<T>(read: impl FnOnce(&Thread) -> T) -> T {
    // SAFETY: the record is the caller's, which is running; the thread is only read.
    read(&unsafe { Thread::from_record(Thread::current_record().expect("classes are linked on attached threads")) })
}

impl phin_link::Class for ClassRef {
    fn file(&self) -> Option<&ClassFile> {
        ClassRef::file(*self)
    }

    fn name(&self) -> &[u8] {
        ClassRef::name(*self)
    }

    fn flags(self) -> AccessFlags {
        self.flags
    }

    fn superclass(self) -> Option<Self> {
        self.superclass
    }

    fn interfaces(self) -> impl Iterator<Item = Self> {
        ClassRef::interfaces(self).iter().copied()
    }

    fn all_interfaces(self) -> impl Iterator<Item = Self> {
        self.secondaries().iter().rev().copied().filter(move |&class| class.is_interface() && class != self)
    }

    fn component(self) -> Option<Self> {
        self.component
    }

    fn is_subtype_of(self, other: Self) -> bool {
        ClassRef::is_subtype_of(self, other)
    }

    fn same_loader(self, other: Self) -> bool {
        self.loader == other.loader
    }

    fn same_package(self, other: Self) -> bool {
        std::ptr::eq(self.package(), other.package())
    }

    fn same_module(self, other: Self) -> bool {
        self.loader == other.loader && self.module().map(|m| m.id()) == other.module().map(|m| m.id())
    }

    fn reads_module_of(self, other: Self) -> bool {
        self.module().is_none_or(|module| module.reads(other.module_id()))
    }

    fn is_exported_to(self, other: Self) -> bool {
        self.package.is_exported_to(other.module_id())
    }

    fn origin(self) -> Origin {
        with_current_thread(|t| Origin {
            module: self.module().map(|module| module.name().to_owned()),
            module_version: self.module().and_then(|module| module.shown_version()).map(str::to_owned),
            loader: self.loader.describe(t),
            parent_loader: self.loader.describe_parent(t),
        })
    }

    fn unnamed_module_hash(self) -> u32 {
        with_current_thread(|t| self.module_object(t).non_null().map_or(0, |module| module.identity_hash()))
    }

    fn feature_version(self) -> u32 {
        vm().jdk.feature_version()
    }

    fn is_magic_accessor(self) -> bool {
        self.magic_accessor
    }

    fn has_reflection_loader(self) -> bool {
        self.loader.is_reflection()
    }

    fn shares_trusted_domain(self, other: Self) -> bool {
        self.loader == other.loader
            && self.loader.is_built_in()
            && with_current_thread(|t| self.protection_domain(t) == other.protection_domain(t))
    }
}

impl Linker<ClassRef> for Thread {
    type Error = Thrown;

    fn report(&mut self, problem: LinkProblem<ClassRef>) -> Thrown {
        self.announce(Activity::Refusing(Refusal::Link(&problem)));
        self.throw(crate::versions::error_for(&problem), problem.message_on(vm().jdk.feature_version()))
    }

    fn known_nest(&self, class: ClassRef) -> Option<Nest<ClassRef>> {
        class.rare.lock().as_ref()?.nest.clone()
    }

    fn remember_nest(&mut self, class: ClassRef, nest: Nest<ClassRef>) {
        class.rare().nest.get_or_insert(nest);
    }

    fn resolve_nest_host(&mut self, class: ClassRef, host: CpIndex) -> JResult<Result<ClassRef, String>> {
        match self.resolve_class(class, host) {
            Ok(host) => Ok(Ok(host)),
            Err(thrown) if self.pending_is(&thrown, errors::VIRTUAL_MACHINE) => Err(thrown),
            Err(thrown) => Ok(Err(self.describe_exception(self.get(self.catch(thrown))))),
        }
    }

    fn constrain(&mut self, name: &[u8], a: ClassRef, b: ClassRef) -> bool {
        vm().loaders.constrain(name, a.loader, b.loader)
    }
}

impl Thread {
    /// Throws the problem that a rule found, if it found one.
    pub fn obey<T>(&mut self, checked: Checked<T, ClassRef>) -> JResult<T> {
        checked.map_err(|problem| self.report(*problem))
    }

    /// JVMS 5.4.4. An array class or a primitive type is its own host.
    pub fn nest_host(&mut self, class: ClassRef) -> JResult<ClassRef> {
        if class.file().is_none() { Ok(class) } else { Ok(phin_link::resolve_nest(self, class)?.host) }
    }
}
