//! The names of packs. They only say where to look: any pack of the same JDK and build is right for any program.
//!
//! A name is three hashes, so that a listing of the folder shows which programs are alike.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use phin_cache::{Folder, hash};
use phin_options::{Action, Options};

const JDK: u64 = 0xff_ffff << 40;
const PATHS: u64 = 0xf_ffff << 20;
const MAIN: u64 = 0xf_ffff;

/// Whose pack a run has opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Program,
    /// A program with the same paths, or else the same main class.
    Similar,
    Jdk,
}

impl Owner {
    pub fn describe(self) -> &'static str {
        match self {
            Owner::Program => "the program's",
            Owner::Similar => "a similar program's",
            Owner::Jdk => "the JDK's",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Names {
    pub jdk: u64,
    pub program: u64,
}

/// Digits are left out, because versions and temporary files differ in them.
fn hash_letters(parts: &[&OsStr]) -> u64 {
    let letters = |part: &OsStr| Vec::from_iter(part.as_bytes().iter().copied().filter(|byte| !byte.is_ascii_digit()));
    parts.iter().fold(0, |seed, part| hash(&letters(part), seed))
}

impl Names {
    pub fn of(options: &Options, jdk_home: &Path, build: u64) -> Names {
        let main = if let Action::Run { main, .. } = &options.launch.action { main.name() } else { OsStr::new("") };
        let [classes, modules] =
            ["java.class.path", "jdk.module.path"].map(|name| options.property(name).unwrap_or_default());
        let folder = Path::new(classes).is_relative().then(std::env::current_dir).and_then(Result::ok);
        let paths = hash_letters(&[classes, modules, folder.unwrap_or_default().as_os_str()]);
        let jdk = hash(jdk_home.as_os_str().as_bytes(), build) & JDK;
        Names { jdk, program: jdk | paths & PATHS | hash_letters(&[main]) & MAIN }
    }

    /// The packs to try, the best first. The folder is listed only if the first will not do.
    pub fn candidates(self, folder: &Folder) -> impl Iterator<Item = (Owner, u64)> {
        let similar = std::iter::once_with(move || {
            let others = folder.pack_names().filter(|&name| name != self.program).collect::<Vec<_>>();
            let sharing = |part: u64| others.iter().copied().find(|name| (name ^ self.program) & (JDK | part) == 0);
            Some((Owner::Similar, sharing(PATHS).or_else(|| sharing(MAIN))?))
        });
        [(Owner::Program, self.program)].into_iter().chain(similar.flatten()).chain([(Owner::Jdk, self.jdk)])
    }
}
