//! What nearly matches a class or resource that nobody supplies.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use phin_classfile::descriptor::external_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::store::Store;
use super::{LoaderId, SearchPath, Source};
use crate::text::{abridged, class_file_name, lossy, package_of, split_name};

/// Each line is a prefix of class names, the release that removed them, and what to do.
const REMOVED: &str = include_str!("removed.txt");
const MOST_OF_A_KIND: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NearMiss {
    pub fact: String,
    /// What to change, if this is very likely the cause.
    pub fix: Option<String>,
}

/// Builds its indexes at the first question, so keep it for the next.
pub struct NearMisses<'a> {
    path: &'a SearchPath,
    /// Every file, by its last part in lower case.
    by_simple_name: OnceCell<FxHashMap<Vec<u8>, Vec<Namesake>>>,
    /// The jars that lie where dead entries point, and that no loader has.
    bystanders: OnceCell<Vec<(String, Store)>>,
}

type Namesake = (Source, Vec<u8>);

impl NearMiss {
    fn cause(fact: String, fix: impl Into<String>) -> Self {
        Self { fact, fix: Some(fix.into()) }
    }

    fn hint(fact: String) -> Self {
        Self { fact, fix: None }
    }
}

impl<'a> NearMisses<'a> {
    pub fn new(path: &'a SearchPath) -> Self {
        Self { path, by_simple_name: OnceCell::new(), bystanders: OnceCell::new() }
    }

    /// For the file `name`, such as `a/B.class`, as `loader` fails to find it. Likely causes come first.
    pub fn of(&self, loader: LoaderId, name: &[u8]) -> Vec<NearMiss> {
        let mut misses = Vec::from_iter(self.removed_from_jdk(name));
        self.namesakes(loader, name, &mut misses);
        for (_, entry) in self.path.entries() {
            misses.extend(entry.ignored_versions(name).into_iter().map(NearMiss::hint));
        }
        self.dead_entries(name, &mut misses);
        if misses.iter().all(|miss| miss.fix.is_none()) {
            misses.extend(self.same_package(loader, name));
        }
        misses.sort_by_key(|miss| miss.fix.is_none());
        misses
    }

    fn removed_from_jdk(&self, name: &[u8]) -> Option<NearMiss> {
        REMOVED.lines().find_map(|line| {
            let (prefix, rest) = line.split_once(' ').filter(|(prefix, _)| name.starts_with(prefix.as_bytes()))?;
            let (release, fix) = rest.split_once(' ')?;
            let what = if prefix.ends_with('/') { prefix.trim_end_matches('/').replace('/', ".") } else { shown(name) };
            let fact =
                format!("{what} was removed from the JDK in JDK {release}, and this is JDK {}", self.path.release());
            (release.parse::<u32>().ok()? <= self.path.release()).then(|| NearMiss::cause(fact, fix))
        })
    }

    fn namesakes(&self, loader: LoaderId, name: &[u8], misses: &mut Vec<NearMiss>) {
        let index = self.by_simple_name.get_or_init(|| self.index());
        let mut elsewhere = Vec::new();
        for (source, other) in index.get(&simple_key(name)).into_iter().flatten() {
            let has = format!("{} has {}", self.path.place(*source, other), shown(other));
            misses.push(if other == name {
                match (self.path.why_hidden(*source, name), *source) {
                    (Some(reason), _) => {
                        NearMiss::cause(format!("{has}, but {reason}"), "put the class in a module that is resolved")
                    }
                    (None, Source::Entry(id)) => {
                        let [owner, asker] = [self.path.entry(id).loader, loader].map(|id| &self.path.loader(id).name);
                        let fact = format!("{has}, but in loader '{owner}', which loader '{asker}' does not ask");
                        NearMiss::cause(fact, "move the jar to a loader that both can see")
                    }
                    (None, Source::Jdk) => continue,
                }
            } else if other.eq_ignore_ascii_case(name) {
                NearMiss::cause(
                    format!("{has}, which differs only in letter case"),
                    format!("spell it {}", shown(other)),
                )
            } else if enterprise_name(other).is_some_and(|rest| Some(rest) == enterprise_name(name)) {
                let fact = format!("{has}: Jakarta EE 9 renamed javax.* to jakarta.*");
                NearMiss::cause(fact, "use releases that agree on javax or jakarta, or convert the older jar")
            } else if let Some(folder) = other.strip_suffix(name).filter(|folder| folder.ends_with(b"/classes/")) {
                let fact = format!(
                    "{} has it under {}, where this loader does not look",
                    self.path.place(*source, other),
                    lossy(folder)
                );
                NearMiss::cause(
                    fact,
                    "put that folder on the class path, or use a jar that has the classes at its root",
                )
            } else {
                // The JDK has a namesake for most common names. It matters only if more of the name agrees.
                let shared = shared_ending(name, other);
                if *source != Source::Jdk || shared > 1 || package_of(name).is_empty() {
                    elsewhere.push((shared, format!("{has}, in another package")));
                }
                continue;
            });
        }
        elsewhere.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        misses.extend(
            abridged(elsewhere.into_iter().map(|(_, fact)| fact), MOST_OF_A_KIND).into_iter().map(NearMiss::hint),
        );
        if let Some(nested) = nested_spelling(name).filter(|nested| self.path.supplier(loader, nested).is_some()) {
            misses.push(NearMiss::cause(
                format!("{} is a nested class", shown(&nested)),
                format!("spell it {}", shown(&nested)),
            ));
        }
    }

    fn index(&self) -> FxHashMap<Vec<u8>, Vec<Namesake>> {
        let in_jdk = self.path.platform.classes().into_iter().map(|class| (Source::Jdk, class_file_name(&class)));
        let in_entries = self.path.entries().flat_map(|(id, entry)| {
            entry.resources().into_iter().map(move |name| (Source::Entry(id), name.into_owned()))
        });
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (source, name) in in_entries.chain(in_jdk).filter(|(_, name)| !name.starts_with(b"META-INF/versions/")) {
            index.entry(simple_key(&name)).or_default().push((source, name));
        }
        index
    }

    fn dead_entries(&self, name: &[u8], misses: &mut Vec<NearMiss>) {
        let dead = self.path.dead_entries().iter().map(ToString::to_string);
        misses.extend(abridged(dead, MOST_OF_A_KIND).into_iter().map(NearMiss::hint));
        if let Some((label, _)) =
            self.bystanders.get_or_init(|| self.find_bystanders()).iter().find(|(_, jar)| jar.size(name).is_some())
        {
            misses.push(NearMiss::cause(
                format!("{label} has it, but is not on the class path"),
                format!("name {label} in the class path"),
            ));
        }
    }

    fn find_bystanders(&self) -> Vec<(String, Store)> {
        let folders: FxHashSet<_> = self.path.dead_entries().iter().filter_map(|dead| dead.path.parent()).collect();
        let listings = folders.into_iter().filter_map(|folder| fs::read_dir(Path::new(".").join(folder)).ok());
        let is_opened = |jar: &Path| {
            jar.canonicalize().is_ok_and(|real| self.path.loaders.iter().any(|loader| loader.opened.contains(&real)))
        };
        let mut jars: Vec<_> = listings
            .flatten()
            .flatten()
            .map(|file| file.path())
            .filter(|file| file.extension().is_some_and(|it| it == "jar") && !is_opened(file))
            .collect();
        jars.sort();
        jars.iter()
            .filter_map(|jar| {
                Some((jar.strip_prefix(".").unwrap_or(jar).display().to_string(), Store::open(jar).ok()?))
            })
            .collect()
    }

    /// A jar with the package but not the class is probably another release.
    fn same_package(&self, loader: LoaderId, name: &[u8]) -> Option<NearMiss> {
        let package = Some(package_of(name)).filter(|package| !package.is_empty() && name.ends_with(b".class"))?;
        let entries =
            self.path.delegation(loader, name).into_iter().flat_map(|loader| self.path.candidates(loader, package));
        let entry = entries
            .map(|id| self.path.entry(id))
            .find(|entry| !entry.store.is_folder() && entry.locate(name).is_none())?;
        Some(NearMiss::hint(format!(
            "{} has other classes of {}, and may be the wrong release",
            entry.place(),
            external_name(package)
        )))
    }
}

/// A class's dotted name, or a resource's path.
fn shown(name: &[u8]) -> String {
    name.strip_suffix(b".class").map_or_else(|| lossy(name), external_name)
}

fn simple_key(name: &[u8]) -> Vec<u8> {
    split_name(name).1.to_ascii_lowercase()
}

fn enterprise_name(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(b"javax/").or_else(|| name.strip_prefix(b"jakarta/"))
}

/// In parts. A relocated class keeps the end of its name.
fn shared_ending(a: &[u8], b: &[u8]) -> usize {
    a.rsplit(|&byte| byte == b'/').zip(b.rsplit(|&byte| byte == b'/')).take_while(|(a, b)| a == b).count()
}

/// `a/B$C.class` for `a/B/C.class`.
fn nested_spelling(name: &[u8]) -> Option<Vec<u8>> {
    let (package, simple) = split_name(name);
    (!package.is_empty()).then(|| [package, b"$", simple].concat())
}
