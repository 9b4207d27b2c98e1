//! Service providers that `ServiceLoader` never heard of, and service files that it refused.
//!
//! Finding the former means reading classes that the program never loaded. After a run that went well, only a few are
//! read, so that tracing stays cheap.

use phin_classfile::ClassFile;
use phin_classfile::descriptor::external_name;
use phin_explain::supply::services::{ServiceFile, service_files};
use phin_explain::supply::{Entry, Source, Supplier};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Explainer, listed};
use crate::report::{ClassId, Kind, Problem, SiteId};

const CLASSES_READ_AFTER_SUCCESS: usize = 500;

/// The classes that were read, by their direct supertypes.
type Subtypes<'a> = FxHashMap<String, Vec<Subtype<'a>>>;

#[derive(Clone)]
struct Subtype<'a> {
    name: String,
    entry: &'a Entry,
    could_provide: bool,
}

fn could_provide(file: &ClassFile) -> bool {
    let is_default_constructor =
        |it: phin_classfile::Method<'_>| it.name() == b"<init>" && it.descriptor() == b"()V" && it.flags().is_public();
    file.flags().is_public() && !file.flags().is_abstract() && file.methods().any(is_default_constructor)
}

impl<'a> Explainer<'a> {
    fn service_files(&self) -> Vec<(&'a Entry, ServiceFile)> {
        let entries = self.mirror().into_iter().flat_map(|mirror| mirror.distinct_entries());
        entries
            .flat_map(|(_, it)| service_files(it).unwrap_or_default().into_iter().map(move |file| (it, file)))
            .collect()
    }

    /// The problems, and whether every class was looked at.
    pub(super) fn unlisted_providers(&self) -> (Vec<Problem>, bool) {
        let thorough = self.thorough;
        // What the JDK looks up for itself is rarely provided, and only worth the cost when something went wrong.
        let is_wanted = |&&(service, _): &&(ClassId, _)| {
            thorough || !self.report.is_from_jdk(service) || self.report.classes[service].name == "java.sql.Driver"
        };
        let services: Vec<_> = self.evidence.services.iter().filter(is_wanted).collect();
        let Some(mirror) = services.first().and_then(|_| self.mirror()) else {
            return (Vec::new(), services.is_empty());
        };
        let (mut subtypes, mut is_complete) = (Subtypes::default(), true);
        let mut budget = if thorough { usize::MAX } else { CLASSES_READ_AFTER_SUCCESS };
        for (id, entry) in mirror.distinct_entries() {
            let classes = entry.classes();
            if classes.len() > budget {
                is_complete = false;
                continue;
            }
            budget -= classes.len();
            let stored = classes.iter().filter_map(|class| entry.locate(&[class, &b".class"[..]].concat()));
            for file in stored.filter_map(|stored| mirror.path.outline(&Supplier { source: Source::Entry(id), stored }))
            {
                let subtype = Subtype { name: external_name(file.name()), entry, could_provide: could_provide(&file) };
                for supertype in file.interfaces().chain(file.super_name().filter(|name| name != b"java/lang/Object")) {
                    subtypes.entry(external_name(supertype)).or_default().push(subtype.clone());
                }
            }
        }
        let (files, mut seen) = (self.service_files(), FxHashSet::default());
        let distinct = services.into_iter().filter(|(service, _)| seen.insert(&self.report.classes[*service].name));
        let problems = distinct.filter_map(|&(service, site)| self.unlisted(service, site, &subtypes, &files));
        (problems.collect(), is_complete)
    }

    fn unlisted(
        &self,
        service: ClassId,
        site: Option<SiteId>,
        subtypes: &Subtypes<'_>,
        files: &[(&Entry, ServiceFile)],
    ) -> Option<Problem> {
        let service = &self.report.classes[service].name;
        let files: Vec<_> = files.iter().filter(|(_, file)| external_name(&file.service) == *service).collect();
        let providers =
            |file: &'_ ServiceFile| Vec::from_iter(file.providers.iter().map(|(_, name)| external_name(name)));
        let known: FxHashSet<_> = files.iter().flat_map(|(_, file)| providers(file)).collect();
        // A class that the program has used by other means, such as a fallback, is not lost.
        let is_used =
            |name: &str| self.classes_named(name).iter().any(|&it| self.report.classes[it].initialised.is_some());
        let (mut pending, mut seen, mut lost) = (vec![service], FxHashSet::default(), Vec::new());
        while let Some(supertype) = pending.pop() {
            for subtype in subtypes.get(supertype).into_iter().flatten().filter(|subtype| seen.insert(&subtype.name)) {
                pending.push(&subtype.name);
                lost.extend(
                    (subtype.could_provide && !known.contains(&subtype.name) && !is_used(&subtype.name))
                        .then_some(subtype),
                );
            }
        }
        let file = format!("META-INF/services/{service}");
        let names = listed(lost.first().map(|_| &lost)?.iter().map(|provider| provider.name.clone()));
        let mut problem =
            Problem::new(Kind::Service, format!("ServiceLoader never offered {names}: no {file} lists it"));
        problem
            .facts
            .extend(site.map(|site| format!("{service} was looked up by {}", self.report.describe_site(site))));
        let describe =
            |provider: &&Subtype<'_>| format!("{} in {} could provide it", provider.name, provider.entry.place());
        problem.facts.extend(phin_explain::text::abridged(lost.iter().map(describe), super::MOST_NAMED));
        for (entry, file) in &files {
            problem.facts.push(format!("{} in {} lists only [{}]", file.name, entry.place(), listed(providers(file))));
        }
        problem.facts.extend(files.is_empty().then(|| format!("there is no {file} at all")));
        problem.suggest(format!(
            "list it in {file}; when jars are merged, their service files must be joined, not replaced"
        ));
        Some(problem)
    }

    /// The message is `a.Service: Provider b.C not found`, or the like.
    pub(super) fn broken_service(&self, problem: &mut Problem, message: &str) {
        let words: FxHashSet<_> = message.split([' ', ':']).collect();
        for (entry, file) in
            self.service_files().iter().filter(|(_, file)| words.contains(&*external_name(&file.service)))
        {
            let listed = file.providers.iter().map(|(line, name)| (line, external_name(name)));
            for (line, name) in listed.filter(|(_, name)| words.contains(name.as_str())) {
                problem.facts.push(format!("{} in {} lists {name}, on line {line}", file.name, entry.place()));
                if let Some(mirror) = self.mirror().filter(|_| message.ends_with("not found")) {
                    problem.suggest(format!("add the jar that has {name}, or take it out of {}", file.name));
                    self.missing_class(problem, &name, mirror.owner(entry));
                }
            }
            if let Some((line, refusal)) = &file.illegal {
                problem.facts.push(format!("{} in {}, line {line}: {refusal}", file.name, entry.place()));
            }
        }
    }
}
