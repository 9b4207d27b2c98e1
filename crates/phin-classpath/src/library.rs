//! The classes of the JDK itself: a run-time image, or on JDK 8 the jars of the default boot class path.
//!
//! Either way a class lies in a *part*, which is a module or the file name of a jar.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use crate::{Jar, JdkImage};

/// JDK 8's boot class path names these whether they exist or not, in this order.
const STANDARD_JARS: [&str; 7] =
    ["resources.jar", "rt.jar", "sunrsasign.jar", "jsse.jar", "jce.jar", "charsets.jar", "jfr.jar"];
/// Azul's builds add this one.
const VENDOR_JARS: [&str; 1] = ["cat.jar"];

#[derive(Clone, Copy, Debug)]
pub enum ClassLibrary {
    Image(JdkImage),
    Jars(&'static [BootJar]),
}

/// It is opened only when a class is read from it, since the directory of `rt.jar` alone has two megabytes.
#[derive(Debug)]
pub struct BootJar {
    name: &'static str,
    path: PathBuf,
    /// How the names of its classes begin, if the JDK's `meta-index` tells.
    prefixes: Option<Vec<&'static str>>,
    jar: OnceLock<Option<Jar>>,
}

impl ClassLibrary {
    /// The boot jars in `folder`, for the life of the process.
    pub(crate) fn of_jars(folder: &Path) -> ClassLibrary {
        let index: &str = fs::read_to_string(folder.join("meta-index")).unwrap_or_default().leak();
        let names = STANDARD_JARS.into_iter().chain(VENDOR_JARS.into_iter().filter(|name| folder.join(name).exists()));
        let jar =
            |name| BootJar { name, path: folder.join(name), prefixes: prefixes(index, name), jar: OnceLock::new() };
        ClassLibrary::Jars(names.map(jar).collect::<Vec<_>>().leak())
    }

    pub fn image(self) -> Option<JdkImage> {
        if let ClassLibrary::Image(image) = self { Some(image) } else { None }
    }

    /// In the order in which they are searched. An image has none.
    pub fn jars(self) -> &'static [BootJar] {
        if let ClassLibrary::Jars(jars) = self { jars } else { &[] }
    }

    pub fn jar(self, part: &[u8]) -> Option<&'static BootJar> {
        self.jars().iter().find(|jar| jar.name.as_bytes() == part)
    }

    pub fn class(&self, part: &[u8], name: &[u8]) -> io::Result<Option<Cow<'static, [u8]>>> {
        match self {
            ClassLibrary::Image(image) => image.class(part, name),
            ClassLibrary::Jars(_) => Ok(self.jar(part).map_or(Ok(None), |jar| jar.class(name))?.map(Cow::Owned)),
        }
    }
}

impl BootJar {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Tells without opening the jar.
    pub fn may_hold(&self, class: &[u8]) -> bool {
        let begins = |prefix: &&str| class.starts_with(prefix.strip_suffix(".class").unwrap_or(prefix).as_bytes());
        self.prefixes.as_ref().map_or_else(|| self.open().is_some(), |prefixes| prefixes.iter().any(begins))
    }

    fn open(&self) -> Option<&Jar> {
        self.jar.get_or_init(|| Jar::open(&self.path).ok()).as_ref()
    }

    fn class(&self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        self.open().map_or(Ok(None), |jar| jar.read(&[name, b".class"].concat()))
    }
}

/// A `meta-index` has a line for each jar, marked `@` if it has no classes, and then a line for each prefix.
fn prefixes<'a>(index: &'a str, jar: &str) -> Option<Vec<&'a str>> {
    let is_heading = |line: &str| line.starts_with(['!', '#', '@', '%']);
    let mut lines = index.lines();
    let heading = lines.find(|line| is_heading(line) && line[1..].trim() == jar)?;
    Some(lines.take_while(|line| !heading.starts_with('@') && !is_heading(line)).collect())
}

#[cfg(test)]
mod tests {
    use super::prefixes;

    #[test]
    fn a_meta_index_tells_what_each_jar_may_hold() {
        let index = "% VERSION 2\n! a.jar\njava/\nsun/\n@ b.jar\njavax/\n# c.jar\norg/\n";
        assert_eq!(prefixes(index, "a.jar"), Some(vec!["java/", "sun/"]));
        assert_eq!(prefixes(index, "b.jar"), Some(vec![]));
        assert_eq!(prefixes(index, "c.jar"), Some(vec!["org/"]));
        assert_eq!(prefixes(index, "d.jar"), None);
    }
}
