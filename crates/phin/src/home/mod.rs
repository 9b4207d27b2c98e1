//! `phin home DIR`: a folder that other programs take for a JDK; see `docs/home.md`.
//!
//! Each file in its `bin` is this executable, which tells by its own path which tool it is. All else is a link into
//! the real JDK. A VM started from there has the folder as its `java.home`, so the JVMs that it forks are phin too.
//! HotSpot, and whatever would start it, is left out.

mod tools;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use phin_classpath::Jdk;
pub use tools::Tool;

/// A link to the real JDK, whose presence marks a home.
const MARKER: &str = "phin-jdk";
/// The folders that may lead to HotSpot. Their entries are linked one by one.
const SIFTED: [&str; 2] = ["lib", "amd64"];
/// These find the real JDK's launcher or VM through their own real paths.
const LAUNCHERS: [&str; 3] = ["jexec", "jli", "libjli.so"];
const USAGE: &str = "Usage: phin home DIR

Makes DIR a folder to use as JAVA_HOME, whose java, javac, jar and other tools run on phin.
It uses the JDK in JAVA_HOME, or else that of java on PATH. Run it again after upgrading phin or the JDK.";

pub fn command(arguments: &mut dyn Iterator<Item = OsString>) -> u8 {
    let arguments: Vec<_> = arguments.collect();
    let folder = match &*arguments {
        [word] if word == "--help" || word == "-h" => {
            println!("{USAGE}");
            return 0;
        }
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => Path::new(folder),
        _ => {
            eprintln!("{USAGE}");
            return 2;
        }
    };
    match Jdk::find().map_err(io::Error::other).and_then(|jdk| create(folder, jdk.home())) {
        Ok(home) => {
            println!("Made {}. Set JAVA_HOME to it, and put its bin folder first on PATH.", home.display());
            0
        }
        Err(error) => {
            eprintln!("Error: cannot make {}: {error}", folder.display());
            1
        }
    }
}

fn is_home(folder: &Path) -> bool {
    folder.join(MARKER).is_symlink()
}

/// Creates or refreshes a home, and gives its absolute path. It removes nothing but links and tools.
fn create(folder: &Path, jdk: &Path) -> io::Result<PathBuf> {
    let jdk = if is_home(jdk) { jdk.join(MARKER).canonicalize()? } else { jdk.to_owned() };
    fs::create_dir_all(folder)?;
    let home = folder.canonicalize()?;
    if home.starts_with(&jdk) {
        return Err(io::Error::other("it lies within the JDK"));
    }
    if !is_home(&home) && fs::read_dir(&home)?.next().is_some() {
        return Err(io::Error::other("it is not empty, and phin did not make it"));
    }
    fill(&home, &jdk).map(|()| home)
}

fn fill(home: &Path, jdk: &Path) -> io::Result<()> {
    link_entries(home, jdk)?;
    symlink(jdk, home.join(MARKER))?;
    copy_tools(&home.join("bin"), &jdk.join("bin"))?;
    // JDK 8 has a second home within it.
    if jdk.join("jre").is_dir() { fill(&home.join("jre"), &jdk.join("jre")) } else { Ok(()) }
}

fn link_entries(folder: &Path, real: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_symlink() {
            fs::remove_file(path)?;
        }
    }
    for entry in fs::read_dir(real)? {
        let name = entry?.file_name();
        let (target, is_any) = (real.join(&name), |names: &[&str]| names.iter().any(|other| name == *other));
        if is_any(&SIFTED) && target.is_dir() {
            link_entries(&folder.join(&name), &target)?;
        } else if !is_any(&["bin", "jre", "libjvm.so"]) && !is_any(&LAUNCHERS) && !target.join("libjvm.so").exists() {
            symlink(target, folder.join(&name))?;
        }
    }
    Ok(())
}

/// Even a tool that phin cannot run gets a file, lest `PATH` lead on to the real one.
fn copy_tools(bin: &Path, real: &Path) -> io::Result<()> {
    // Scripts resolve links to find the home, so the tools cannot be symbolic ones. A copy may be running.
    let draft = bin.join(".draft");
    fs::create_dir_all(bin)?;
    fs::copy(env::current_exe()?, &draft)?;
    for name in tools::names() {
        _ = fs::remove_file(bin.join(name));
    }
    for entry in fs::read_dir(real)? {
        let path = bin.join(entry?.file_name());
        _ = fs::remove_file(&path);
        fs::hard_link(&draft, &path).or_else(|_| fs::copy(&draft, &path).map(drop))?;
    }
    fs::remove_file(draft)
}
