//! Class paths: their entries, and the launcher's `dir/*` shorthand.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::Jar;
use crate::bytes::checked_size;

/// A folder or a jar on the boot class path.
#[derive(Debug)]
pub struct ClassPathEntry {
    path: PathBuf,
    jar: Option<Jar>,
}

impl ClassPathEntry {
    /// Fails if `path` is neither a folder nor a zip archive. The JVM leaves such an entry out in silence.
    pub fn open(path: &Path) -> io::Result<ClassPathEntry> {
        let jar = if path.is_dir() { None } else { Some(Jar::open(path)?) };
        Ok(ClassPathEntry { path: path.to_owned(), jar })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The class file of the class `name`, such as `app/Main`.
    pub fn class(&self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        self.resource(&[name, b".class"].concat())
    }

    pub fn resource(&self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        if let Some(jar) = &self.jar {
            return jar.read(name);
        }
        // A name comes from the running program, and must not lead out of the folder.
        if name.split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"..")) {
            return Ok(None);
        }
        let file = self.path.join(OsStr::from_bytes(name));
        match file.metadata() {
            Ok(found) if found.is_file() => checked_size(found.len()).and_then(|_| std::fs::read(file)).map(Some),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Err(error),
            _ => Ok(None),
        }
    }
}

/// Replaces each element `dir/*` or `*` by the jars in that folder, in the order in which the folder lists them.
/// As with java, an element stays as it is if it matches no jar, or if a file has that very name.
pub fn expand_wildcards(class_path: &OsStr) -> OsString {
    let elements = class_path.as_bytes().split(|&byte| byte == b':');
    let expanded: Vec<_> = elements.map(|element| jars_matching(element).unwrap_or_else(|| element.to_vec())).collect();
    OsString::from_vec(expanded.join(&b':'))
}

fn jars_matching(element: &[u8]) -> Option<Vec<u8>> {
    let folder = element.strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    if Path::new(OsStr::from_bytes(element)).exists() {
        return None;
    }
    let jars: Vec<_> = std::fs::read_dir(OsStr::from_bytes(if folder.is_empty() { b"." } else { folder }))
        .ok()?
        .map_while(|entry| Some(entry.ok()?.file_name().into_vec()))
        .filter(|name| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':'))
        .map(|name| [folder, &name].concat())
        .collect();
    (!jars.is_empty()).then(|| jars.join(&b':'))
}
