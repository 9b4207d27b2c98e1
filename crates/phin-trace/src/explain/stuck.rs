//! What should have ended and has not: threads that wait for initialisers, and loaders that are kept alive.

use super::{Explainer, listed};
use crate::record::{Anchor, Deadlock, Leak};
use crate::report::{ClassId, Kind, Problem};

impl Explainer<'_> {
    pub(super) fn deadlock(&self, Deadlock(waiters): &Deadlock) -> Problem {
        let name = |&class: &ClassId| self.report.classes[class].name.clone();
        let awaited: Vec<_> = waiters.iter().filter_map(|waiter| waiter.awaits).collect();
        let is_cycle = awaited.len() == waiters.len();
        let certainty =
            if is_cycle { "Class-initialisation deadlock" } else { "Probable class-initialisation deadlock" };
        let title = format!("{certainty} on {}", listed(awaited.iter().map(name)));
        let mut problem = Problem { fatal: true, ..Problem::new(Kind::Deadlock, title) };
        for waiter in waiters {
            let holds = Some(listed(waiter.initialising.iter().map(name))).filter(|classes| !classes.is_empty());
            let holds = holds.map(|classes| format!("is initialising {classes}, and ")).unwrap_or_default();
            let waits = match waiter.awaits {
                Some(class) => format!("waits for the initialiser of {}", self.describe(&self.party(class))),
                None => "waits inside that initialiser for a lock or another thread".to_owned(),
            };
            problem.facts.push(format!("thread \"{}\" {holds}{waits}", waiter.thread));
            problem.list(format!("Thread \"{}\"", waiter.thread), self.report.describe_stack(&waiter.stack));
        }
        problem.suggest(if is_cycle {
            "break the cycle between the static initialisers, or initialise one of the classes before the threads start"
        } else {
            "do not wait for other threads in a static initialiser: they cannot use the class until it returns (JVMS 5.5)"
        });
        problem
    }

    pub(super) fn leak(&self, leak: &Leak) -> Problem {
        let loader = &self.report.loaders[leak.loader];
        let title = format!("Loader leak: {} is {}, but still reachable", loader.name, loader.state.name());
        let mut problem = Problem::new(Kind::Leak, title);
        let classes =
            self.report.classes.iter().filter(|class| class.loader == leak.loader && class.unloaded.is_none());
        problem
            .facts
            .push(format!("its classes cannot be unloaded: {}", listed(classes.map(|class| class.name.clone()))));
        problem.facts.extend(self.describe_path(leak.loader));
        if let Some(successor) = leak.successor {
            problem.facts.push(format!("loader {} has defined them again", self.loader_name(successor)));
            problem.facts.extend(self.describe_path(successor));
        }
        problem.list("Kept alive by", leak.path.clone());
        problem.suggest(match leak.anchor {
            Anchor::ThreadLocal => "call remove() on the ThreadLocal before the thread goes back to its pool",
            Anchor::ContextLoader => "end that thread, or reset its context class loader",
            Anchor::RunningCode => "stop that thread when its loader is retired",
            Anchor::LocalVariable => "clear that variable, if the method goes on running for long",
            Anchor::Other => "when the loader is retired, clear the last reference on this path that lies outside it",
        });
        problem
    }
}
