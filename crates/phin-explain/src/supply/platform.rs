//! The JDK's own classes: a run-time image from JDK 9 on, and the jars of `jre/lib` before.

use std::borrow::Cow;
use std::{fs, io};

use phin_classpath::{Jar, Jdk, JdkImage};

use super::entry::class_of_file;
use crate::text::package_of;

pub(super) enum Platform {
    Image(JdkImage),
    Jars(Vec<(String, Jar)>),
}

impl Platform {
    pub fn open(jdk: &Jdk) -> io::Result<Self> {
        if jdk.feature_version() > 8 {
            return jdk.open_image().map(Self::Image);
        }
        let folders = ["jre/lib", "jre/lib/ext", "lib", "lib/ext"].map(|folder| jdk.home().join(folder));
        // A JDK's own `lib` holds tools that are not on the boot class path; a JRE has no `jre`.
        let folders = if folders[0].is_dir() { &folders[..2] } else { &folders[2..] };
        let files = folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut jars: Vec<_> = files
            .filter(|file| file.path().extension().is_some_and(|extension| extension == "jar"))
            .filter_map(|file| Some((file.file_name().to_string_lossy().into_owned(), Jar::open(&file.path()).ok()?)))
            .collect();
        jars.sort_by(|a, b| (a.0 != "rt.jar", &a.0).cmp(&(b.0 != "rt.jar", &b.0)));
        if jars.is_empty() {
            return Err(io::Error::other(format!("{} has no rt.jar", jdk.home().display())));
        }
        Ok(Self::Jars(jars))
    }

    /// Whether no file of this package can be in the JDK.
    pub fn lacks_package(&self, package: &[u8]) -> bool {
        matches!(self, Self::Image(_)) && self.module_of_package(package).is_none()
    }

    /// The module that holds a package, whether or not it has any given class.
    pub fn module_of_package(&self, package: &[u8]) -> Option<&'static [u8]> {
        match self {
            Self::Image(image) if !package.is_empty() => image.module_of_package(package),
            _ => None,
        }
    }

    /// The module or jar that holds a file, and the file.
    pub fn read(&self, name: &[u8]) -> Option<(Cow<'_, str>, Cow<'static, [u8]>)> {
        match self {
            Self::Image(image) => {
                let module = self.module_of_package(package_of(name))?;
                Some((String::from_utf8_lossy(module), image.resource(module, name).ok()??))
            }
            Self::Jars(jars) => jars.iter().find_map(|(label, jar)| Some((label.into(), jar.read(name).ok()??.into()))),
        }
    }

    /// Each module's `module-info.class`.
    pub fn module_descriptors(&self, jdk: &Jdk) -> Vec<Cow<'static, [u8]>> {
        let Self::Image(image) = self else { return Vec::new() };
        // Walking the whole image is slow, and the `release` file usually names the modules.
        let release = fs::read_to_string(jdk.home().join("release")).unwrap_or_default();
        let listed = release.lines().find_map(|line| line.strip_prefix("MODULES=")).and_then(|names| {
            names.trim_matches('"').split(' ').map(|name| image.class(name.as_bytes(), b"module-info").ok()?).collect()
        });
        listed.unwrap_or_else(|| {
            let descriptors = image.classes().flatten().filter(|(_, name)| name == b"module-info");
            descriptors.filter_map(|(module, name)| image.class(module, &name).ok()?).collect()
        })
    }

    pub fn classes(&self) -> Vec<Vec<u8>> {
        match self {
            Self::Image(image) => image.classes().flatten().map(|(_, name)| name).collect(),
            Self::Jars(jars) => {
                let files = jars.iter().filter_map(|(_, jar)| jar.names().ok()).flatten();
                files.filter_map(class_of_file).map(<[u8]>::to_vec).collect()
            }
        }
    }
}
