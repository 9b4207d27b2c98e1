//! Classes that one loader missed although another has them, or whose absence has ended a thread.

use rustc_hash::FxHashSet;

use super::{Explainer, MOST_NAMED, file_of};
use crate::record::{Miss, Subject};
use crate::report::{Kind, LoaderId, Problem, SiteId};

impl Explainer<'_> {
    pub(super) fn invisible_classes(&self) -> Vec<Problem> {
        let faults = self.evidence.faults.iter().filter_map(|fault| match &fault.refusal.subject {
            Subject::Class { name, loader } => Some((name, *loader)),
            _ => None,
        });
        let explained: FxHashSet<_> = faults.collect();
        let misses = self.evidence.misses.iter().filter(|miss| !explained.contains(&(&miss.name, miss.loader)));
        let explain = |miss: &Miss| {
            let problem = self.invisible_class(miss).or_else(|| miss.is_fatal.then(|| self.absent_class(miss)))?;
            Some(Problem { fatal: miss.is_fatal, ..problem })
        };
        misses.filter_map(explain).collect()
    }

    fn absent_class(&self, Miss { name, loader, stack, .. }: &Miss) -> Problem {
        let mut problem = Problem::new(Kind::Linkage, format!("java.lang.ClassNotFoundException: {name}"));
        problem.facts.extend(self.culprit(stack).map(|site| format!("asked by {}", self.report.describe_site(site))));
        self.missing_class(&mut problem, name, *loader);
        problem.list("Asked", self.report.describe_stack(stack));
        problem
    }

    fn invisible_class(&self, miss: &Miss) -> Option<Problem> {
        let Miss { name, loader, stack, .. } = miss;
        // The loader has found it since, as when a missing class is generated.
        let is_visible = |owner| self.report.ancestry(*loader).any(|ancestor| ancestor == owner);
        if self.classes_named(name).iter().any(|&class| is_visible(self.report.classes[class].loader))
            || self.has_fallen_back(miss)
        {
            return None;
        }
        let mut problem = Problem::new(Kind::InvisibleClass, String::new());
        self.holders(&mut problem, name, *loader).then_some(())?;
        problem.title = format!("java.lang.ClassNotFoundException: {name}, which another loader has");
        let mut askers = Vec::from_iter(stack.first().copied().into_iter().chain(self.culprit(stack)));
        askers.dedup();
        let askers: Vec<_> = askers.into_iter().map(|site| self.report.describe_site(site)).collect();
        let mut facts = vec![format!("loader {} cannot find it", self.loader_name(*loader))];
        facts.extend((!askers.is_empty()).then(|| format!("asked by {}", askers.join(", for "))));
        facts.extend(self.describe_search(*loader));
        problem.facts.splice(..0, facts);
        problem.list("Asked", self.report.describe_stack(stack));
        Some(problem)
    }

    /// Whether a `loadClass` method, such as a container's, has gone on to ask the loader that has the class.
    fn has_fallen_back(&self, miss: &Miss) -> bool {
        let method = |site: SiteId| (self.report.sites[site].class, &self.report.sites[site].method);
        let Some(asker) = miss.stack.first().map(|&site| method(site)).filter(|it| it.1 == "loadClass") else {
            return false;
        };
        let mut causes = self.classes_named(&miss.name).iter().filter_map(|&class| self.report.classes[class].loaded);
        let mut broken = self.evidence.faults.iter().flat_map(|fault| &fault.steps);
        causes.any(|cause| cause.at > miss.at && cause.site.map(method) == Some(asker))
            || broken.any(|step| step.class.name == miss.name)
    }

    /// Tells which loaders, that `asker` does not delegate to, have the class. Returns whether any does.
    pub(super) fn holders(&self, problem: &mut Problem, name: &str, asker: LoaderId) -> bool {
        let is_foreign = |loader: LoaderId| self.report.ancestry(asker).all(|ancestor| ancestor != loader);
        let loaded = self.classes_named(name).iter().map(|&class| &self.report.classes[class]);
        let mut holders: Vec<_> = loaded
            .filter(|class| is_foreign(class.loader))
            .map(|class| (class.loader, &self.report.sources[class.source]))
            .take(MOST_NAMED)
            .collect();
        let has_strangers =
            || self.report.loaders.iter().enumerate().any(|(id, it)| !it.path.is_empty() && is_foreign(id));
        if holders.is_empty()
            && has_strangers()
            && let Some(mirror) = self.mirror()
        {
            let file = file_of(name);
            let foreign = mirror.distinct_entries().map(|(_, it)| (mirror.owner(it), it)).filter(|it| is_foreign(it.0));
            holders.extend(
                foreign.filter(|it| it.1.locate(&file).is_some()).map(|it| (it.0, &it.1.label)).take(MOST_NAMED),
            );
        }
        for &(holder, source) in &holders {
            let is_child = self.report.ancestry(holder).any(|ancestor| ancestor == asker);
            let relation =
                if is_child { "a loader never asks its children" } else { "it is no parent of the one asked" };
            let (name, place) = (self.loader_name(holder), self.place(source));
            problem.facts.push(format!("loader {name} has it, from {place}, but {relation}"));
            problem.suggest(format!(
                "ask that loader (perhaps as the context loader), or move {source} to one that both share"
            ));
        }
        !holders.is_empty()
    }
}
