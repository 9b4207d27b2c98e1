//! The recorded loaders as a [`SearchPath`], on which `phin why` can be asked its questions.

use phin_classpath::Jdk;
use phin_explain::supply::{self, Entry, EntryId, SearchPath};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::{Evidence, Subject};
use crate::report::LoaderId;

/// A program may make thousands of loaders over the same jars. Past these, only those with a fault are opened.
const MOST_BYSTANDERS: usize = 64;

pub struct Mirror {
    pub path: SearchPath,
    /// By the report's id.
    pub loaders: Vec<supply::LoaderId>,
    owners: FxHashMap<supply::LoaderId, LoaderId>,
    labels: FxHashMap<String, EntryId>,
}

impl Mirror {
    pub fn open(evidence: &Evidence, jdk: &Jdk) -> Option<Mirror> {
        let (report, mut path) = (&evidence.report, SearchPath::new(Jdk::at(jdk.home()).ok()?).ok()?);
        let involved = evidence.faults.iter().flat_map(|fault| {
            let asked = if let Subject::Class { loader, .. } = fault.refusal.subject { Some(loader) } else { None };
            fault.refusal.parties.iter().map(|party| party.loader).chain(asked)
        });
        let bystanders = (0..report.loaders.len()).filter(|&id| !report.loaders[id].path.is_empty());
        let opened: FxHashSet<_> =
            involved.chain(bystanders.take(MOST_BYSTANDERS)).flat_map(|id| report.ancestry(id)).collect();
        let mut loaders = Vec::new();
        for (id, loader) in report.loaders.iter().enumerate() {
            let parent = loader.parent.map(|parent| loaders[parent]);
            loaders.push(path.add_loader(loader.name.trim_matches('\''), parent, false));
            for &source in loader.path.iter().filter(|_| opened.contains(&id)) {
                // What cannot be read any more, such as a deleted or remote jar, merely adds no facts.
                _ = path.add_labelled(loaders[id], &report.sources[source]);
            }
        }
        let owners = loaders.iter().copied().zip(0..).collect();
        let labels = path.entries().map(|(id, entry)| (entry.label.clone(), id)).collect();
        Some(Mirror { path, loaders, owners, labels })
    }

    pub fn entry_labelled(&self, label: &str) -> Option<(EntryId, &Entry)> {
        self.labels.get(label).map(|&id| (id, self.path.entry(id)))
    }

    pub fn owner(&self, entry: &Entry) -> LoaderId {
        self.owners[&entry.loader]
    }

    /// Each jar or folder once, however many loaders read it.
    pub fn distinct_entries(&self) -> impl Iterator<Item = (EntryId, &Entry)> {
        self.path.entries().filter(|(id, entry)| self.labels[&entry.label] == *id)
    }
}
