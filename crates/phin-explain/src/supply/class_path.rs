//! Class paths as the JDK reads them: wildcards, and each jar's `Class-Path` straight after that jar.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{env, io};

use percent_encoding::percent_decode_str;
use phin_classpath::expand_wildcards;

use super::store::{Store, about, is_over_limit};
use super::{DeadEntry, Entry, EntryId, LoaderId, SearchPath};

struct Element {
    written: String,
    path: PathBuf,
    referrer: Option<String>,
    wildcard: Option<String>,
}

impl SearchPath {
    /// Elements that the JVM would skip become [`DeadEntry`]s. A damaged jar that is named outright is an error.
    pub fn add_class_path(&mut self, loader: LoaderId, class_path: &OsStr) -> io::Result<()> {
        for written in env::split_paths(class_path) {
            let expanded = expand_wildcards(written.as_os_str());
            let wildcard = (expanded != written.as_os_str()).then(|| written.display().to_string());
            for path in env::split_paths(&expanded) {
                let path = if path.as_os_str().is_empty() { PathBuf::from(".") } else { path };
                self.add_path(loader, &path, wildcard.clone())?;
            }
        }
        Ok(())
    }

    pub(super) fn add_path(&mut self, loader: LoaderId, path: &Path, wildcard: Option<String>) -> io::Result<()> {
        let mut pending =
            vec![Element { written: path.display().to_string(), path: path.to_owned(), referrer: None, wildcard }];
        while let Some(element) = pending.pop() {
            match self.open_element(loader, &element) {
                Ok(Some((id, real))) => pending.extend(manifest_elements(self.entry(id), &real).into_iter().rev()),
                Ok(None) => {}
                Err(error) if is_over_limit(&error) || element.is_named_archive() && element.path.exists() => {
                    return Err(error);
                }
                Err(error) => self.dead.push(element.into_dead(&error)),
            }
        }
        Ok(())
    }

    /// The new entry and its real path; `None` if the loader has it already.
    fn open_element(&mut self, loader: LoaderId, element: &Element) -> io::Result<Option<(EntryId, PathBuf)>> {
        let real = element.path.canonicalize()?;
        if element.referrer.is_some() && real.is_dir() && !element.written.ends_with(['/', '.']) {
            return Err(io::Error::other("a folder needs a slash at its end"));
        }
        if !self.loaders[loader.0].opened.insert(real.clone()) {
            return Ok(None);
        }
        let label = element.path.display().to_string();
        let store = Store::open(&real).map_err(about(&label))?;
        let mut entry = Entry::new(label, store, loader, self.release())?;
        entry.unordered.clone_from(&element.wildcard);
        // The loader resolves links in the class path, but not in a manifest's elements.
        let base = if element.referrer.is_some() { std::path::absolute(&element.path)? } else { real };
        Ok(Some((self.add_entry(entry), base)))
    }
}

impl Element {
    fn is_named_archive(&self) -> bool {
        let is_archive =
            |extension: &OsStr| ["jar", "zip", "war", "ear"].iter().any(|known| extension.eq_ignore_ascii_case(known));
        self.referrer.is_none() && self.wildcard.is_none() && self.path.extension().is_some_and(is_archive)
    }

    fn into_dead(self, error: &io::Error) -> DeadEntry {
        let reason = match (error.kind(), self.written.contains('*'), &self.referrer) {
            (io::ErrorKind::NotFound, true, Some(_)) => "does not exist: a manifest has no wildcards".to_owned(),
            (io::ErrorKind::NotFound, true, None) => "matches no jar: a wildcard is a lone * after a folder".to_owned(),
            (io::ErrorKind::NotFound, ..) => "does not exist".to_owned(),
            _ => format!("cannot be used ({error})"),
        };
        DeadEntry { element: self.written, path: self.path, referrer: self.referrer, reason }
    }
}

/// `Class-Path` holds URLs relative to the jar. Any scheme but `file` is ignored, as in the JDK.
fn manifest_elements(entry: &Entry, jar: &Path) -> Vec<Element> {
    let Some(urls) = entry.attribute("Class-Path").filter(|_| !entry.store.is_folder()) else { return Vec::new() };
    let here = env::current_dir().unwrap_or_default();
    let element = |url: &str| {
        let decoded: Vec<u8> = percent_decode_str(url.strip_prefix("file:").unwrap_or(url)).collect();
        let path = normalised(&jar.with_file_name(OsStr::from_bytes(&decoded)));
        let path = path
            .strip_prefix(&here)
            .ok()
            .filter(|relative| !relative.as_os_str().is_empty())
            .unwrap_or(&path)
            .to_owned();
        Element { written: url.to_owned(), path, referrer: Some(entry.label.clone()), wildcard: None }
    };
    urls.split_ascii_whitespace().map(element).collect()
}

/// Drops `..` as a URL does, without looking at the disk.
pub(super) fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            _ => path.push(part),
        }
        path
    })
}
