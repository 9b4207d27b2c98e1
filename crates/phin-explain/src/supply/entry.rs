//! One jar or folder that a loader searches, with its manifest, its versioned files and its Maven coordinates.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::{fmt, io};

use phin_classpath::Manifest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::signature::Signing;
use super::store::{Store, about};
use super::{LoaderId, ModuleId};
use crate::text::{internal_name, lossy};

const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
const VERSIONS: &[u8] = b"META-INF/versions/";
/// The JDK ignores the folders of older releases.
const FIRST_VERSIONED_RELEASE: u32 = 8;

pub struct Entry {
    /// A path, or `outer.war!/WEB-INF/lib/inner.jar`.
    pub label: String,
    pub loader: LoaderId,
    pub module: Option<ModuleId>,
    /// The group within which this entry's position is unspecified, such as `lib/*`.
    pub unordered: Option<String>,
    pub manifest: Manifest,
    pub(super) store: Store,
    pub(super) manifest_text: Vec<u8>,
    /// The `Sealed` attribute of each package that has its own, by folder.
    seals: FxHashMap<Vec<u8>, bool>,
    /// The releases for which each file has a versioned copy, newest first.
    versions: FxHashMap<Vec<u8>, Vec<u32>>,
    /// The JDK's feature version.
    release: u32,
    coordinates: OnceLock<Option<String>>,
    optional_packages: OnceLock<FxHashSet<Vec<u8>>>,
    signing: OnceLock<Option<Signing>>,
}

/// A jar, folder or JDK module, as reports name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub label: String,
    /// `group:artifact:version`.
    pub coordinates: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        self.coordinates.as_ref().map_or(Ok(()), |coordinates| write!(f, " ({coordinates})"))
    }
}

impl Entry {
    pub(super) fn new(label: String, store: Store, loader: LoaderId, release: u32) -> io::Result<Self> {
        let (mut manifest_name, mut versions) = (None, FxHashMap::<_, Vec<u32>>::default());
        for name in store.names(b"META-INF/") {
            if let Some((release, file)) = split_versioned(&name) {
                versions.entry(file.to_vec()).or_default().push(release);
            } else if name.eq_ignore_ascii_case(MANIFEST) {
                manifest_name = Some(name);
            }
        }
        versions.values_mut().for_each(|releases| releases.sort_by(|a, b| b.cmp(a)));
        let manifest_text = manifest_name.map_or(Ok(Vec::new()), |name| store.read(&name)).map_err(about(&label))?;
        // No loader reads a folder's manifest, so a damaged one does no harm there.
        let sections = Manifest::sections(&manifest_text)
            .or_else(|error| if store.is_folder() { Ok(Vec::new()) } else { Err(error) });
        let mut sections = sections.map_err(about(&label))?.into_iter().map(|(section, _)| section);
        let manifest = sections.next().unwrap_or_default();
        let seal =
            |section: Manifest| Some((section.get("Name")?.strip_suffix(b"/")?.to_vec(), flag(&section, "Sealed")?));
        let seals = sections.filter_map(seal).collect();
        let (coordinates, optional_packages, signing) = Default::default();
        Ok(Self {
            label,
            loader,
            module: None,
            unordered: None,
            manifest,
            store,
            manifest_text,
            seals,
            versions,
            release,
            coordinates,
            optional_packages,
            signing,
        })
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        self.manifest.get(name).map(|value| lossy(value.trim_ascii())).filter(|value| !value.is_empty())
    }

    /// The manifest's last line, if it has no line break. The JDK ignores such a line in silence.
    pub fn unfinished_manifest_line(&self) -> Option<String> {
        let last = self.manifest_text.rsplit(|byte| matches!(byte, b'\r' | b'\n')).next()?.trim_ascii();
        (!last.is_empty() && !self.store.is_folder()).then(|| lossy(last))
    }

    /// Whether the manifest imports `package` with OSGi's `resolution:=optional`.
    pub fn can_do_without(&self, package: &[u8]) -> bool {
        let read = || optional_imports(&self.attribute("Import-Package").unwrap_or_default());
        self.optional_packages.get_or_init(read).contains(package)
    }

    pub fn is_multi_release(&self) -> bool {
        self.release > 8 && !self.store.is_folder() && flag(&self.manifest, "Multi-Release") == Some(true)
    }

    pub fn seals(&self, package: &[u8]) -> bool {
        let sealed = self.seals.get(package).copied().or_else(|| flag(&self.manifest, "Sealed"));
        sealed == Some(true) && !package.is_empty() && !self.store.is_folder()
    }

    /// The name under which the file that a loader would get for `name` is stored.
    pub fn locate(&self, name: &[u8]) -> Option<Vec<u8>> {
        let versioned =
            self.releases_of(name).find(|&release| self.uses_release(release) && !name.starts_with(b"META-INF/"));
        versioned.map(|release| versioned_name(release, name)).or_else(|| self.store.size(name).map(|_| name.to_vec()))
    }

    /// A sentence for each versioned copy of `name` that cannot be used here.
    pub fn ignored_versions(&self, name: &[u8]) -> Vec<String> {
        let explain = |release| {
            let reason = if release > self.release || self.release <= 8 {
                format!("this is JDK {}", self.release)
            } else if self.store.is_folder() {
                "only a jar can be Multi-Release".to_owned()
            } else if self.is_multi_release() {
                "versioned folders start at 9".to_owned()
            } else {
                "its manifest lacks `Multi-Release: true`".to_owned()
            };
            format!("{} also holds {}, which is ignored: {reason}", self.label, lossy(&versioned_name(release, name)))
        };
        self.releases_of(name).filter(|&release| !self.uses_release(release)).map(explain).collect()
    }

    fn releases_of(&self, name: &[u8]) -> impl Iterator<Item = u32> {
        self.versions.get(name).into_iter().flatten().copied()
    }

    fn uses_release(&self, release: u32) -> bool {
        (FIRST_VERSIONED_RELEASE..=self.release).contains(&release) && self.is_multi_release()
    }

    /// Reads a file by its stored name.
    pub fn read(&self, stored: &[u8]) -> io::Result<Vec<u8>> {
        self.store.read(stored).map_err(about(&self.label))
    }

    /// The stored names of the files under `folder`, which is empty or ends in a slash.
    pub fn files(&self, folder: &[u8]) -> Vec<Cow<'_, [u8]>> {
        self.store.names(folder)
    }

    /// Every name that a loader can find here.
    pub fn resources(&self) -> Vec<Cow<'_, [u8]>> {
        let mut names = self.files(b"");
        let only_versioned = |name: &&Vec<u8>| self.store.size(name).is_none() && self.locate(name).is_some();
        names.extend(self.versions.keys().filter(only_versioned).map(|name| Cow::Borrowed(name.as_slice())));
        names
    }

    /// The internal names of the classes here.
    pub fn classes(&self) -> Vec<Vec<u8>> {
        self.resources().iter().filter_map(|name| class_of_file(name)).map(<[u8]>::to_vec).collect()
    }

    pub fn place(&self) -> Place {
        Place { label: self.label.clone(), coordinates: self.coordinates().map(str::to_owned) }
    }

    /// From `pom.properties`. A merged jar has several, and only the one that its file name starts with counts.
    pub fn coordinates(&self) -> Option<&str> {
        let find = || {
            let poms = self.files(b"META-INF/maven/").into_iter().filter(|name| name.ends_with(b"/pom.properties"));
            let mut all: Vec<_> = poms.filter_map(|name| pom_coordinates(&lossy(&self.read(&name).ok()?))).collect();
            if all.len() > 1 {
                let file_name = self.label.rsplit('/').next()?;
                all.retain(|[_, artifact, _]| file_name.starts_with(artifact));
            }
            all.into_iter().max_by_key(|[_, artifact, _]| artifact.len()).map(|parts| parts.join(":"))
        };
        self.coordinates.get_or_init(find).as_deref()
    }

    /// `None` unless this is a signed jar.
    pub fn signing(&self) -> Option<&Signing> {
        self.signing.get_or_init(|| Signing::of(self)).as_ref()
    }
}

/// The class that a loader would look for in this file.
pub(super) fn class_of_file(name: &[u8]) -> Option<&[u8]> {
    // No compiler puts a hyphen in a name that code uses: this leaves out module-info, package-info and META-INF.
    name.strip_suffix(b".class").filter(|class| {
        !class.contains(&b'-') || !class.ends_with(b"-info") && !class.windows(5).any(|part| part == b"-INF/")
    })
}

fn flag(section: &Manifest, name: &str) -> Option<bool> {
    section.get(name).map(|value| value.eq_ignore_ascii_case(b"true"))
}

/// Commas part the clauses, unless they are quoted. A clause has packages and then parameters, parted by semicolons.
fn optional_imports(header: &str) -> FxHashSet<Vec<u8>> {
    let without_versions = header.split('"').enumerate().filter(|(at, text)| at % 2 == 0 || *text == "optional");
    let header: String = without_versions.flat_map(|(_, text)| text.split_whitespace()).collect();
    let clauses = header.split(',').filter(|clause| clause.split(';').any(|part| part == "resolution:=optional"));
    let packages = clauses.flat_map(|clause| clause.split(';')).filter(|part| !part.contains('='));
    packages.map(|package| internal_name(package.as_bytes())).collect()
}

fn versioned_name(release: u32, name: &[u8]) -> Vec<u8> {
    [VERSIONS, release.to_string().as_bytes(), b"/", name].concat()
}

fn split_versioned(name: &[u8]) -> Option<(u32, &[u8])> {
    let rest = name.strip_prefix(VERSIONS)?;
    let (digits, file) = rest.split_at(rest.iter().position(|&byte| byte == b'/')?);
    let release = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with(['0', '+']))?.parse().ok()?;
    Some((release, &file[1..]))
}

fn pom_coordinates(properties: &str) -> Option<[String; 3]> {
    let value = |key| {
        let mut pairs = properties.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
    };
    Some([value("groupId")?, value("artifactId")?, value("version")?])
}
