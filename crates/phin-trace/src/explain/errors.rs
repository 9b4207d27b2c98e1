//! Explains each error that was thrown: who needed what, where that came from, and what to change.

use super::{Explainer, MOST_NAMED};
use crate::record::{Exception, Fault, FirstFailure, Party, Subject};
use crate::report::{Kind, Problem};

fn headline(exception: &Exception) -> String {
    let separator = if exception.message.is_empty() { "" } else { ": " };
    format!("{}{separator}{}", exception.class, exception.message)
}

fn package_of(party: &Party) -> &str {
    party.name.rsplit_once('.').map_or("", |(package, _)| package)
}

impl Explainer<'_> {
    pub(super) fn fault(&self, fault: &Fault) -> Problem {
        let (error, subject, parties) = (&*fault.exception.class, &fault.refusal.subject, &fault.refusal.parties);
        let kind = match (error, subject) {
            ("java.lang.SecurityException", _) => Kind::Security,
            ("java.util.ServiceConfigurationError", _) => Kind::Service,
            (_, Subject::Initialiser(_)) => Kind::Initialisation,
            (_, Subject::Cast) => Kind::Cast,
            _ => Kind::Linkage,
        };
        let mut problem = Problem { fatal: fault.uncaught, ..Problem::new(kind, headline(&fault.exception)) };
        self.circumstances(&mut problem, fault);
        for party in parties.iter().take(MOST_NAMED) {
            problem.facts.push(format!("{} is {}", party.role, self.describe(party)));
        }
        match subject {
            _ if kind == Kind::Security => self.security(&mut problem, fault),
            _ if kind == Kind::Service => self.broken_service(&mut problem, &fault.exception.message),
            Subject::Class { name, loader } => self.missing_class(&mut problem, name, *loader),
            Subject::Member { name, descriptor } => self.missing_member(&mut problem, parties, name, descriptor),
            Subject::Access => self.access(&mut problem, fault),
            Subject::Mismatch => self.mismatch(&mut problem, fault),
            Subject::Duplicate => {
                problem.suggest("have the loader call findLoadedClass, under its lock, before it defines")
            }
            Subject::Disputed(name) => self.dispute(&mut problem, name, parties),
            Subject::Initialiser(first) => self.first_failure(&mut problem, first),
            Subject::Cast => self.namesakes(&mut problem, parties),
            Subject::Unknown => self.bad_file(&mut problem, fault),
        }
        problem.list("Thrown", self.report.describe_stack(&fault.exception.stack));
        if !matches!(subject, Subject::Initialiser(_)) {
            problem.facts.extend(fault.causes.iter().map(|cause| format!("caused by {}", headline(cause))));
        }
        // Two loaders that read one jar give the same fact twice.
        problem.facts.dedup();
        problem
    }

    fn circumstances(&self, problem: &mut Problem, fault: &Fault) {
        let times = if fault.count > 1 { format!(" {} times, first", fault.count) } else { String::new() };
        let fate = if fault.uncaught { "never caught" } else { "caught" };
        problem.facts.push(format!("thrown{times} in thread \"{}\", and {fate}", fault.thread));
        problem
            .facts
            .extend(fault.steps.iter().map(|step| format!("while {} {}", step.doing, self.describe(&step.class))));
        if let Some(site) = self.culprit(&fault.exception.stack) {
            let loader = self.report.classes[self.report.sites[site].class].loader;
            problem.facts.push(format!(
                "for {}, in loader {}",
                self.report.describe_site(site),
                self.loader_name(loader)
            ));
        }
    }

    fn mismatch(&self, problem: &mut Problem, fault: &Fault) {
        let classes = fault.refusal.parties.iter().chain(fault.steps.first().map(|step| &step.class));
        if classes.filter(|party| self.other_copies(problem, party, None)).count() > 0 {
            problem.suggest("keep only the release that the caller was compiled against, or put it first");
        }
        problem.suggest("these classes were compiled against other releases of each other: align them, or recompile");
    }

    fn access(&self, problem: &mut Problem, fault: &Fault) {
        if let [target, caller] = &fault.refusal.parties[..] {
            let package = package_of(target);
            if package == package_of(caller) && target.loader != caller.loader {
                problem.facts.push(format!(
                    "package {package} is split between two loaders, which makes it two run-time packages (JVMS 5.3)"
                ));
                problem.suggest("load the whole package through one loader, or make the member public");
            }
            if let Some((before, _)) = fault.exception.message.split_once(" does not export ") {
                let module = before.rsplit(' ').next().unwrap_or_default();
                problem
                    .suggest(format!("use an exported API, or run with --add-exports {module}/{package}=ALL-UNNAMED"));
            }
        }
        self.mismatch(problem, fault);
    }

    fn dispute(&self, problem: &mut Problem, name: &str, parties: &[Party]) {
        problem.facts.push(format!("both must mean the same class by {name} (JVMS 5.3.4), but there are several:"));
        let copies: Vec<_> = self.classes_named(name).iter().map(|&class| self.party(class)).collect();
        problem.facts.extend(copies.iter().take(MOST_NAMED).map(|copy| format!("  {}", self.describe(copy))));
        // A copy whose definition broke the constraint was never recorded, but its loader's path has it.
        copies
            .first()
            .or(parties.first())
            .filter(|it| it.name == name)
            .inspect(|it| _ = self.other_copies(problem, it, None));
        problem
            .suggest(format!("remove {name} from the child loader's jars, or have that loader ask its parent for it"));
    }

    fn namesakes(&self, problem: &mut Problem, parties: &[Party]) {
        problem.facts.push("a class is its name and its defining loader (JVMS 5.3), so these are different".to_owned());
        if let [.., one, other] = parties {
            problem.facts.extend(self.compare(one, other));
            problem.suggest(format!(
                "load {} once, in a loader that both share, or drop the objects of the old loader when it is replaced",
                other.name
            ));
        }
    }

    fn first_failure(&self, problem: &mut Problem, first: &FirstFailure) {
        for (index, exception) in first.chain.iter().enumerate() {
            let lead = format!("its static initialiser first failed in thread \"{}\", with", first.thread);
            problem.facts.push(format!("{} {}", if index == 0 { &lead } else { "caused by" }, headline(exception)));
            problem
                .facts
                .extend(self.culprit(&exception.stack).map(|it| format!("  at {}", self.report.describe_site(it))));
            problem.list(format!("The first {}", exception.class), self.report.describe_stack(&exception.stack));
        }
        problem
            .suggest("mend that first failure: a class whose initialiser has failed is never tried again (JVMS 5.5)");
    }

    fn bad_file(&self, problem: &mut Problem, fault: &Fault) {
        let (message, release) = (&fault.exception.message, self.jdk.feature_version());
        fault.steps.first().inspect(|step| _ = self.other_copies(problem, &step.class, None));
        match fault.exception.class.trim_start_matches("java.lang.") {
            "UnsupportedClassVersionError" if message.contains("--enable-preview") => {
                problem.suggest("run with --enable-preview")
            }
            "UnsupportedClassVersionError" => {
                let major =
                    message.split("class file version ").nth(1).and_then(|it| it.split('.').next()?.parse().ok());
                if let Some(needed) = major.and_then(|major: u32| major.checked_sub(44)) {
                    problem.facts.push(format!("it was compiled for Java {needed}, and this is Java {release}"));
                }
                problem.suggest(format!("use a release of it that was compiled with --release {release} or lower"));
            }
            "ClassFormatError" => problem.suggest("the file is damaged or is no class: fetch or build it again"),
            "VerifyError" => {
                self.verified_types(problem, message);
                problem.suggest("recompile it against the classes that it runs with, or mend the tool that rewrote it");
            }
            "ClassCircularityError" => {
                problem.suggest("recompile the class with its supertypes: they are of different builds")
            }
            "UnsatisfiedLinkError" => {
                problem.suggest("load the native library that has it, and check java.library.path")
            }
            "NoClassDefFoundError" if message.contains("(wrong name: ") => {
                problem.suggest(
                    "the file holds another class: check its folder, its letter case and the class path's root",
                );
            }
            _ => {}
        }
    }

    /// The verifier's message quotes the types that did not fit.
    fn verified_types(&self, problem: &mut Problem, message: &str) {
        let reason = message.lines().find(|line| line.contains("is not assignable to")).unwrap_or_default();
        for name in reason.split('\'').skip(1).step_by(2) {
            for party in self.classes_named(&name.replace('/', ".")).iter().take(2).map(|&class| self.party(class)) {
                problem.facts.push(format!("it involves {}", self.describe(&party)));
                self.other_copies(problem, &party, None);
            }
        }
    }
}
