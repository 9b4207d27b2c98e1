//! Offering class files to the agents' transformers: first the ordinary ones of every agent, then those that can
//! retransform. What the first round leaves is the *base*, from which each retransformation starts anew.

use std::cell::RefCell;

use phin_classfile::descriptor::Kind;
use phin_vm::class::Transformed;
use phin_vm::loading::{Definition, package_name};
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, LoaderRef, Thread, Value};

use super::{AGENTS, IMPLEMENTATION, has_agents};
use crate::versions::{BEFORE_MODULES, Changed};

static TRANSFORM: Changed = Changed::new(
    IMPLEMENTATION,
    "transform",
    BEFORE_MODULES,
    [
        "(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B",
        "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B",
    ],
);
static READ_AGENTS: KnownMethod =
    KnownMethod::new("jdk/internal/module/Modules", "transformedByAgent", "(Ljava/lang/Module;)V");

thread_local! {
    /// The agents and rounds that this thread is in. They are not shown the classes that they load themselves.
    static BUSY: RefCell<Vec<(usize, Round)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    Ordinary,
    Retransforming,
}

/// What transformers are told about a class file.
struct Subject<'a> {
    loader: LoaderRef,
    name: Option<&'a [u8]>,
    /// The mirror of the class, unless it is being loaded.
    existing: Handle,
    protection_domain: Handle,
}

/// `None` if no transformer changes the class.
#[inline]
pub(crate) fn transform_definition(t: &mut Thread, definition: &Definition<'_>) -> Option<Transformed> {
    if !has_agents() || t.java_thread().is_null() || t.check_pending().is_err() {
        return None;
    }
    let Definition { loader, name, protection_domain, .. } = *definition;
    Subject { loader, name, existing: Handle::NULL, protection_domain }.transform(t, &definition.bytes, Round::Ordinary)
}

/// Takes the new file of a loaded class through the rounds from `first` on.
pub(super) fn transform_again(t: &mut Thread, class: ClassRef, bytes: Vec<u8>, first: Round) -> Transformed {
    let (existing, protection_domain) = (t.mirror(class), t.handle(class.protection_domain(t)));
    let subject = Subject { loader: class.loader(), name: Some(class.name()), existing, protection_domain };
    subject.transform(t, &bytes, first).unwrap_or(Transformed { bytes, base: None })
}

impl Subject<'_> {
    fn transform(&self, t: &mut Thread, bytes: &[u8], first: Round) -> Option<Transformed> {
        let changed = (first == Round::Ordinary).then(|| self.run(t, bytes, Round::Ordinary)).flatten();
        let base = changed.as_deref().unwrap_or(bytes);
        match self.run(t, base, Round::Retransforming) {
            Some(bytes) => Some(Transformed { bytes, base: Some(base.into()) }),
            None => changed.map(|bytes| Transformed { bytes, base: None }),
        }
    }

    fn run(&self, t: &mut Thread, bytes: &[u8], round: Round) -> Option<Vec<u8>> {
        let mut changed: Option<Vec<u8>> = None;
        let agents = AGENTS.lock().clone();
        for (index, agent) in agents.iter().enumerate().filter(|(_, agent)| agent.has_transformers[round as usize]) {
            if BUSY.with_borrow(|busy| busy.contains(&(index, round))) {
                continue;
            }
            BUSY.with_borrow_mut(|busy| busy.push((index, round)));
            let result = t.scope(|t| {
                let instrumentation = t.handle(agent.instrumentation.get(t));
                // An exception counts as no change.
                let result = self.offer(t, instrumentation, changed.as_deref().unwrap_or(bytes), round);
                result.map_err(|thrown| t.catch(thrown)).ok().flatten()
            });
            BUSY.with_borrow_mut(Vec::pop);
            changed = result.or(changed);
        }
        changed
    }

    fn offer(&self, t: &mut Thread, instrumentation: Handle, bytes: &[u8], round: Round) -> JResult<Option<Vec<u8>>> {
        let package = self.name.and_then(|name| self.loader.lookup_package(package_name(name)));
        let module = package.as_ref().and_then(|package| package.module());
        let module = module.map_or(Handle::NULL, |module| t.handle(module.object(t)));
        let name = self.name.map_or(Ok(Handle::NULL), |name| t.new_string_from_mutf8(name))?;
        let (loader, array) = (t.handle(self.loader.object(t)), t.new_array_of(Kind::Byte, bytes)?);
        let objects = [instrumentation, module, loader, name, self.existing, self.protection_domain, array];
        let mut arguments = [&objects.map(Value::from)[..], &[(round == Round::Retransforming).into()]].concat();
        if BEFORE_MODULES.apply() {
            arguments.remove(1);
        }
        let Some(result) = TRANSFORM.current().call(t, &arguments)?.object().non_null() else { return Ok(None) };
        if !module.is_null() {
            // The new code may call the agent's.
            READ_AGENTS.call(t, &[module.into()])?;
        }
        Ok(Some(t.get(result).elements::<u8>().to_vec()))
    }
}
