//! Turns evidence into problems. It reads the loaders' jars through `phin_explain`, and never touches the VM.

mod errors;
mod jars;
mod mirror;
mod security;
mod services;
mod stuck;
mod visibility;

use std::cell::OnceCell;
use std::fs;

use phin_classpath::Jdk;
use phin_explain::supply::NearMisses;
use phin_explain::text::abridged;
use rustc_hash::FxHashMap;

use self::mirror::Mirror;
use crate::record::{Evidence, Party, Subject};
use crate::report::{ClassId, LoaderId, Problem, Report, SiteId};

/// How many copies, jars or the like one problem names.
const MOST_NAMED: usize = 8;
/// Opening more jars than this can take as long as a program's whole start.
const SMALL_CLASS_PATH_BYTES: u64 = 512 << 10;
const UNREAD: &str =
    "the run went well, so not all jars were read for near misses and unlisted providers; --all reads them";

/// The costly parts are made at the first question, so a clean run opens no jar.
struct Explainer<'a> {
    evidence: &'a Evidence,
    report: &'a Report,
    jdk: &'a Jdk,
    /// Whether to read jars at any cost.
    thorough: bool,
    mirror: &'a OnceCell<Option<Mirror>>,
    near_misses: OnceCell<NearMisses<'a>>,
    classes_by_name: OnceCell<FxHashMap<&'a str, Vec<ClassId>>>,
}

pub fn all(evidence: Evidence, jdk: &Jdk, thorough: bool) -> Report {
    let mirror = OnceCell::new();
    let explainer = Explainer::new(&evidence, jdk, thorough, &mirror);
    let mut problems: Vec<_> = evidence.deadlocks.iter().map(|deadlock| explainer.deadlock(deadlock)).collect();
    problems.extend(evidence.faults.iter().map(|fault| explainer.fault(fault)));
    problems.extend(explainer.invisible_classes());
    let (unlisted, is_complete) = explainer.unlisted_providers();
    problems.extend(unlisted);
    problems.extend(evidence.leaks.iter().map(|leak| explainer.leak(leak)));
    problems.sort_by_key(|problem| !problem.fatal);
    let is_complete = is_complete && !matches!(mirror.get(), Some(None));
    let mut report = Report { problems, ..evidence.report };
    report.notes.extend((!is_complete && !thorough).then(|| UNREAD.to_owned()));
    report
}

pub fn one(evidence: &Evidence, jdk: &Jdk, fault: usize) -> Problem {
    Explainer::new(evidence, jdk, true, &OnceCell::new()).fault(&evidence.faults[fault])
}

/// `a/B.class` for `a.B`.
fn file_of(class: &str) -> Vec<u8> {
    format!("{}.class", class.replace('.', "/")).into_bytes()
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    abridged(items, MOST_NAMED).join(", ")
}

impl<'a> Explainer<'a> {
    fn new(evidence: &'a Evidence, jdk: &'a Jdk, thorough: bool, mirror: &'a OnceCell<Option<Mirror>>) -> Self {
        let (near_misses, classes_by_name) = Default::default();
        Explainer { evidence, report: &evidence.report, jdk, thorough, mirror, near_misses, classes_by_name }
    }

    /// `None` if the jars are not worth reading, or the JDK can no longer be read.
    fn mirror(&self) -> Option<&'a Mirror> {
        // Healthy programs probe for optional classes all the time. Any other error is worth the cost.
        let has_error = || self.evidence.faults.iter().any(|it| !matches!(it.refusal.subject, Subject::Class { .. }));
        let is_small = || {
            let archives = self.report.sources.iter().filter_map(|source| source.split("!/").next());
            archives.filter_map(|file| fs::metadata(file).ok()).map(|file| file.len()).sum::<u64>()
                <= SMALL_CLASS_PATH_BYTES
        };
        let open = || (self.thorough || has_error() || is_small()).then(|| Mirror::open(self.evidence, self.jdk))?;
        self.mirror.get_or_init(open).as_ref()
    }

    fn classes_named(&self, name: &str) -> &[ClassId] {
        let by_name = self.classes_by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            self.report.classes.iter().enumerate().for_each(|(id, it)| by_name.entry(&*it.name).or_default().push(id));
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    fn loader_name(&self, loader: LoaderId) -> &'a str {
        &self.report.loaders[loader].name
    }

    /// `a.B from lib.jar, in loader 'app'`.
    fn describe(&self, party: &Party) -> String {
        let source = party.source.map(|source| format!(" from {}", self.place(&self.report.sources[source])));
        format!("{}{}, in loader {}", party.name, source.unwrap_or_default(), self.loader_name(party.loader))
    }

    fn party(&self, class: ClassId) -> Party {
        let class = &self.report.classes[class];
        Party { role: "", name: class.name.clone(), loader: class.loader, source: Some(class.source) }
    }

    /// The source, with its Maven coordinates if it has some.
    fn place(&self, source: &str) -> String {
        let entry = (!source.starts_with("jrt:/")).then(|| self.mirror()?.entry_labelled(source)).flatten();
        entry.map_or_else(|| source.to_owned(), |(_, entry)| entry.place().to_string())
    }

    /// The innermost frame outside the JDK and the loaders.
    fn culprit(&self, stack: &[SiteId]) -> Option<SiteId> {
        stack.iter().copied().find(|&site| {
            let site = &self.report.sites[site];
            let is_loading = ["loadClass", "findClass", "defineClass"].iter().any(|name| site.method.starts_with(name));
            !self.report.is_from_jdk(site.class) && !is_loading
        })
    }

    fn describe_path(&self, loader: LoaderId) -> Option<String> {
        let path = listed(self.report.loaders[loader].path.iter().map(|&source| self.report.sources[source].clone()));
        (!path.is_empty()).then(|| format!("loader {} reads {path}", self.loader_name(loader)))
    }

    /// Where a loader and its parents look.
    fn describe_search(&self, loader: LoaderId) -> impl Iterator<Item = String> {
        self.report.ancestry(loader).filter_map(|loader| self.describe_path(loader)).take(MOST_NAMED)
    }
}
