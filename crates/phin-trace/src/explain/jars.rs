//! What the jars can add to an error: the copies that lost, and what nearly matches a missing class.

use phin_classfile::ClassFile;
use phin_classfile::descriptor::{java_method, java_type};
use phin_classfile::mutf8::to_string_lossy;
use phin_explain::supply::{NearMisses, Source, Supplier};

use super::{Explainer, MOST_NAMED, file_of, listed};
use crate::record::Party;
use crate::report::{IN_MEMORY, LoaderId, Problem};

/// A name and a descriptor.
type Member<'a> = (&'a [u8], &'a [u8]);

fn members(file: &ClassFile) -> impl Iterator<Item = Member<'_>> {
    file.methods().map(|it| (it.name(), it.descriptor())).chain(file.fields().map(|it| (it.name(), it.descriptor())))
}

fn describe_member(class: &str, (name, descriptor): Member<'_>) -> String {
    if descriptor.starts_with(b"(") {
        java_method(class.as_bytes(), name, descriptor)
    } else {
        format!("{} {class}.{}", java_type(descriptor), to_string_lossy(name))
    }
}

impl Explainer<'_> {
    /// The file that a class was defined from.
    fn supplier(&self, party: &Party) -> Option<Supplier> {
        let (label, file) = (&self.report.sources[party.source?], file_of(&party.name));
        if label.starts_with("jrt:/") {
            return Some(Supplier { source: Source::Jdk, stored: file });
        }
        let (id, entry) = self.mirror()?.entry_labelled(label)?;
        Some(Supplier { source: Source::Entry(id), stored: entry.locate(&file)? })
    }

    pub(super) fn compare(&self, one: &Party, other: &Party) -> Option<String> {
        let difference = self.mirror()?.path.difference(&self.supplier(one)?, &self.supplier(other)?);
        let [one, other] = [one, other].map(|party| party.source.map(|source| &self.report.sources[source]));
        (one != other).then_some(format!("compared with the copy in {}, that in {} {difference}", one?, other?))
    }

    /// Tells of the class's other copies, and returns whether there are any.
    pub(super) fn other_copies(&self, problem: &mut Problem, party: &Party, wanted: Option<Member<'_>>) -> bool {
        let Some((mirror, used)) = self.mirror().zip(self.supplier(party)) else { return false };
        let (file, known) = (file_of(&party.name), problem.facts.len());
        problem.facts.extend(match used.source {
            Source::Entry(id) => mirror.path.entry(id).ignored_versions(&file),
            Source::Jdk => Vec::new(),
        });
        let copies = mirror.distinct_entries().filter(|&(id, _)| Source::Entry(id) != used.source);
        let copies = copies.filter_map(|(id, entry)| {
            Some((entry, Supplier { source: Source::Entry(id), stored: entry.locate(&file)? }))
        });
        for (entry, copy) in copies.take(MOST_NAMED) {
            let (place, owner) = (entry.place(), self.loader_name(mirror.owner(entry)));
            let difference = mirror.path.difference(&used, &copy);
            problem.facts.push(format!("{place}, in loader {owner}, has another {}, which {difference}", party.name));
            let has = |wanted| mirror.path.outline(&copy).is_some_and(|file| members(&file).any(|it| it == wanted));
            if let Some(wanted) = wanted.filter(|&wanted| has(wanted)) {
                let winner = mirror.path.place(used.source, &file);
                problem.facts.push(format!("that copy has {}, but is shadowed", describe_member(&party.name, wanted)));
                problem.suggest(format!("remove {}, or put {} before it", winner.label, place.label));
            }
        }
        problem.facts.len() > known
    }

    pub(super) fn missing_member(&self, problem: &mut Problem, parties: &[Party], name: &[u8], descriptor: &[u8]) {
        let Some((lacking, others)) = parties.split_first() else { return };
        problem.facts.push(format!("it lacks {}", describe_member(&lacking.name, (name, descriptor))));
        if let Some(file) = self.supplier(lacking).and_then(|used| self.mirror()?.path.outline(&used)) {
            let similar = listed(members(&file).filter(|it| it.0 == name).map(|it| describe_member(&lacking.name, it)));
            problem.facts.extend((!similar.is_empty()).then(|| format!("it has {similar}")));
        }
        self.other_copies(problem, lacking, Some((name, descriptor)));
        others.iter().for_each(|other| _ = self.other_copies(problem, other, None));
        match lacking.source.map(|source| &self.report.sources[source]) {
            Some(source) if source.starts_with("jrt:/") => {
                problem.suggest(format!("compile the caller with --release {}", self.jdk.feature_version()));
            }
            source => {
                let source = source.filter(|&source| source != IN_MEMORY).unwrap_or(&lacking.name);
                problem.suggest(format!(
                    "use a release of {source} that has it, or recompile the caller against this one"
                ));
            }
        }
    }

    pub(super) fn missing_class(&self, problem: &mut Problem, name: &str, loader: LoaderId) {
        problem.facts.push(format!("loader {} cannot find {name}", self.loader_name(loader)));
        problem.facts.extend(self.describe_search(loader));
        if !self.holders(problem, name, loader)
            && let Some(mirror) = self.mirror()
        {
            let near_misses = self.near_misses.get_or_init(|| NearMisses::new(&mirror.path));
            for miss in near_misses.of(mirror.loaders[loader], &file_of(name)) {
                problem.facts.push(miss.fact);
                miss.fix.into_iter().for_each(|fix| problem.suggest(fix));
            }
        }
        problem.suggest(format!("add the jar that has {name}, unless the code treats it as optional"));
    }
}
