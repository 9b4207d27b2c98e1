//! Finds the installed JDK whose class library phin runs on. Nothing in it is ever executed to do so.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use crate::{ClassLibrary, JdkImage};

#[derive(Clone, Debug)]
pub struct Jdk {
    home: PathBuf,
    /// The folder that has `lib`: the home, or the `jre` within a JDK 8.
    runtime: PathBuf,
    release: String,
    feature_version: u32,
}

#[derive(Debug)]
pub enum JdkError {
    /// `JAVA_HOME` is not set, and no `java` on `PATH` belongs to a JDK.
    NotFound,
    NotAJdk {
        home: PathBuf,
        reason: String,
    },
}

impl Jdk {
    /// The JDK of `JAVA_HOME`, else that of `java` on `PATH`.
    pub fn find() -> Result<Jdk, JdkError> {
        Jdk::find_in(env::var_os("JAVA_HOME").as_deref(), env::var_os("PATH").as_deref())
    }

    /// [`Jdk::find`], given the values of the two variables.
    pub fn find_in(java_home: Option<&OsStr>, path: Option<&OsStr>) -> Result<Jdk, JdkError> {
        if let Some(home) = java_home.filter(|home| !home.is_empty()) {
            return Jdk::at(Path::new(home));
        }
        // A `java` that is phin itself, or a wrapper script, lies in no JDK and so is passed over.
        env::split_paths(path.unwrap_or_default())
            .map(|folder| folder.join("java"))
            .filter(|java| java.is_file())
            .find_map(|java| Jdk::at_real_path(java.canonicalize().ok()?.parent()?.parent()?.to_owned()).ok())
            .ok_or(JdkError::NotFound)
    }

    pub fn at(home: &Path) -> Result<Jdk, JdkError> {
        let real = home.canonicalize().map_err(|error| error.to_string());
        real.and_then(Jdk::at_real_path).map_err(|reason| JdkError::NotAJdk { home: home.to_owned(), reason })
    }

    fn at_real_path(home: PathBuf) -> Result<Jdk, String> {
        let release = fs::read_to_string(home.join("release")).or_else(|error| infer_release(&home).ok_or(error));
        let release = release.map_err(|error| format!("its release file: {error}"))?;
        let version = release_value(&release, "JAVA_VERSION").unwrap_or_default();
        let feature = version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next();
        let feature_version =
            feature.and_then(|digits| digits.parse().ok()).ok_or("its release file has no version")?;
        let runtime = (feature_version <= 8).then(|| home.join("jre")).filter(|jre| jre.join("lib/rt.jar").exists());
        Ok(Jdk { runtime: runtime.unwrap_or_else(|| home.clone()), home, release, feature_version })
    }

    /// Absolute, with links resolved.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The value of `java.home`, which in a JDK 8 is its `jre`.
    pub fn runtime_home(&self) -> &Path {
        &self.runtime
    }

    /// The folder of the JDK's native libraries, and the value of `sun.boot.library.path`.
    pub fn library_folder(&self) -> PathBuf {
        self.runtime.join(if self.has_image() { "lib" } else { "lib/amd64" })
    }

    /// Such as 17.
    pub fn feature_version(&self) -> u32 {
        self.feature_version
    }

    /// Such as `17.0.9`.
    pub fn version(&self) -> &str {
        self.release("JAVA_VERSION").unwrap_or_default()
    }

    /// Such as `17.0.9+9-Debian-1`.
    pub fn runtime_version(&self) -> &str {
        self.release("JAVA_RUNTIME_VERSION").unwrap_or(self.version())
    }

    /// A value from the JDK's `release` file.
    pub fn release(&self, key: &str) -> Option<&str> {
        release_value(&self.release, key)
    }

    fn has_image(&self) -> bool {
        self.feature_version > 8
    }

    /// The library lasts for the life of the process, so call this once.
    pub fn open_library(&self) -> io::Result<ClassLibrary> {
        if self.has_image() {
            return self.open_image().map(ClassLibrary::Image);
        }
        let folder = self.runtime.join("lib");
        match folder.join("rt.jar").exists() {
            true => Ok(ClassLibrary::of_jars(&folder)),
            false => Err(io::Error::other(format!("{} has no rt.jar", folder.display()))),
        }
    }

    /// Maps the run-time image for the life of the process, so call it once.
    pub fn open_image(&self) -> io::Result<JdkImage> {
        let path = self.home.join("lib/modules");
        JdkImage::open(&path).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }
}

/// Some packagers leave the `release` file out, and the `jre` within a JDK 8 never has one.
fn infer_release(home: &Path) -> Option<String> {
    // Only JDK 8 has both of these.
    let is_8 = |lib: &str| ["rt.jar", "tzdb.dat"].iter().all(|file| home.join(lib).join(file).exists());
    if !["lib", "jre/lib"].into_iter().any(is_8) {
        return release_from_image(home);
    }
    let outer = home.ends_with("jre").then(|| fs::read_to_string(home.with_file_name("release")).ok()).flatten();
    outer.or(Some("JAVA_VERSION=1.8.0".into()))
}

/// The version of the library's own class files tells enough.
fn release_from_image(home: &Path) -> Option<String> {
    const MAJOR_OF_JDK_0: u16 = 44;
    let object = JdkImage::open(&home.join("lib/modules")).ok()?.class(b"java.base", b"java/lang/Object").ok()??;
    let major = u16::from_be_bytes(*object.get(6..)?.first_chunk()?);
    Some(format!("JAVA_VERSION={}", major.checked_sub(MAJOR_OF_JDK_0)?))
}

fn release_value<'a>(release: &'a str, key: &str) -> Option<&'a str> {
    release.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim().trim_matches('"')))
}

impl fmt::Display for JdkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            JdkError::NotFound => writeln!(f, "no JDK found: JAVA_HOME is not set, and no java on PATH is a JDK's.")?,
            JdkError::NotAJdk { home, reason } => writeln!(f, "{} is not a JDK: {reason}.", home.display())?,
        }
        f.write_str(
            "phin runs on the class library of OpenJDK 8, 11, 17, 21 or 25. Install one (on Debian or Ubuntu: \
             apt-get install openjdk-17-jdk-headless; elsewhere: https://adoptium.net), or set JAVA_HOME to its folder.",
        )
    }
}

impl std::error::Error for JdkError {}
