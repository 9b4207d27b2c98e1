//! A case: either `Name.java`, or a folder whose `case.sh` defines the shell functions `build` and `run`.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct Case {
    /// Such as `init/Order`.
    pub name: String,
    /// Bash that defines `build` and `run`.
    pub script: String,
    path: PathBuf,
}

impl Case {
    /// The cases in `root/KIND/` that suit JDK `version`.
    pub fn find_all(root: &Path, version: u32) -> io::Result<Vec<Case>> {
        let mut cases = Vec::new();
        for kind in children(root)? {
            for path in children(&kind)? {
                let stem = path.file_stem().unwrap().to_str().unwrap();
                let name = format!("{}/{stem}", kind.file_name().unwrap().display());
                let text = fs::read_to_string(if path.is_dir() { path.join("case.sh") } else { path.clone() })?;
                if header(&text, "jdk").is_none_or(|range| includes(range, version)) {
                    let script = if path.is_dir() { text } else { script_for_class(stem, &text) };
                    cases.push(Case { name, script, path });
                }
            }
        }
        Ok(cases)
    }

    pub fn copy_to(&self, folder: &Path) -> io::Result<()> {
        copy_tree(
            &self.path,
            &if self.path.is_dir() { folder.into() } else { folder.join(self.path.file_name().unwrap()) },
        )
    }

    pub fn hash_files(&self, hasher: &mut impl Hasher) -> io::Result<()> {
        self.script.hash(hasher);
        hash_tree(&self.path, hasher)
    }
}

fn script_for_class(class: &str, source: &str) -> String {
    let flags = header(source, "flags").unwrap_or_default();
    format!("build() {{ javac -nowarn -encoding UTF-8 {class}.java; }}\nrun() {{ java {flags} -cp . {class}; }}\n")
}

/// The value of a comment line `key: value`.
fn header<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut comments = text.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("# ")));
    comments.find_map(|comment| comment.strip_prefix(key)?.strip_prefix(": "))
}

/// A range is `17`, `9+` or `8-17`.
fn includes(range: &str, version: u32) -> bool {
    let (low, high) = range.split_once(['-', '+']).unwrap_or((range, range));
    low.parse::<u32>().unwrap() <= version && (high.is_empty() || version <= high.parse().unwrap())
}

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Keeps symbolic links as links.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_symlink() {
        std::os::unix::fs::symlink(from.read_link()?, to)
    } else if from.is_dir() {
        fs::create_dir_all(to)?;
        children(from)?.iter().try_for_each(|child| copy_tree(child, &to.join(child.file_name().unwrap())))
    } else {
        fs::copy(from, to).map(drop)
    }
}

pub fn hash_tree(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    path.file_name().hash(hasher);
    if path.is_dir() {
        children(path)?.iter().try_for_each(|child| hash_tree(child, hasher))
    } else {
        fs::read(path).map(|bytes| bytes.hash(hasher))
    }
}
