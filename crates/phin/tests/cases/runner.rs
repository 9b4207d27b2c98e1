//! Builds and runs cases. A build is kept under `target/`, keyed by the case's files, the shared files and the JDK;
//! every run gets a scratch copy of it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, io};

use phin_classpath::Jdk;
use similar::TextDiff;
use tempfile::TempDir;

use crate::case::{Case, copy_tree, hash_tree};

/// Long enough for the slowest case on a busy machine: it is there to end hangs, not to measure speed.
const LIMIT_SECONDS: &str = "240";
const OPTION_VARIABLES: [&str; 4] = ["CLASSPATH", "JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"];

pub struct Runner {
    jdk: Jdk,
    support: PathBuf,
    builds: PathBuf,
    /// Holds `java`, as a link to phin.
    shims: TempDir,
}

/// A case, with its build and java's outcome once some mode has needed them.
pub struct Prepared {
    case: Case,
    reference: OnceLock<Result<(PathBuf, Outcome), String>>,
}

struct Outcome {
    /// `None` if the time ran out.
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

#[derive(Clone, Copy)]
enum Java<'a> {
    HotSpot,
    Phin { switches: &'a str, cache: &'a Path },
}

impl Prepared {
    pub fn new(case: Case) -> Prepared {
        Prepared { case, reference: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.case.name
    }
}

impl Runner {
    pub fn new(jdk: Jdk, phin: &Path, support: PathBuf) -> io::Result<Runner> {
        let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases");
        fs::create_dir_all(&builds)?;
        let shims = tempfile::tempdir()?;
        std::os::unix::fs::symlink(phin.canonicalize()?, shims.path().join("java"))?;
        Ok(Runner { jdk, support, builds, shims })
    }

    pub fn jdk(&self) -> &Jdk {
        &self.jdk
    }

    pub fn support(&self) -> &Path {
        &self.support
    }

    /// How phin's outcome differs from java's. An error is a fault of the case or the machine, not of phin.
    pub fn difference(&self, prepared: &Prepared, switches: &str) -> io::Result<Option<String>> {
        let reference = prepared.reference.get_or_init(|| self.reference(&prepared.case).map_err(|e| e.to_string()));
        let (build, expected) = reference.as_ref().map_err(|error| io::Error::other(error.clone()))?;
        // The first run finds the cache empty, and the second finds what the first left.
        let cache = tempfile::tempdir()?;
        let matches = |actual: &Outcome| (actual.status, &actual.stdout) == (expected.status, &expected.stdout);
        let run = |_| self.run(&prepared.case, build, Java::Phin { switches, cache: cache.path() });
        let runs = ["cold", "warm"].into_iter().take(if switches.is_empty() { 2 } else { 1 });
        let Some((state, actual)) =
            runs.map(|state| (state, run(state))).find(|(_, actual)| !actual.as_ref().is_ok_and(matches))
        else {
            return Ok(None);
        };
        let actual = actual?;
        let diff = TextDiff::from_lines(&expected.stdout, &actual.stdout);
        let diff = diff.unified_diff().context_radius(1).header("java", "phin").to_string();
        let statuses = format!("phin, with a {state} cache: {}; java: {}", actual.ending(), expected.ending());
        let lines: Vec<_> =
            statuses.lines().chain(diff.lines().take(40)).chain(actual.stderr.lines().take(15)).collect();
        Ok(Some(lines.join("\n")))
    }

    fn reference(&self, case: &Case) -> io::Result<(PathBuf, Outcome)> {
        let build = self.build(case)?;
        let outcome = self.run(case, &build, Java::HotSpot)?;
        if outcome.status.is_none() || outcome.stdout.trim().is_empty() {
            return Err(io::Error::other(format!("java timed out or printed nothing\n{}", outcome.stderr)));
        }
        Ok((build, outcome))
    }

    fn build(&self, case: &Case) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (self.jdk.home(), self.jdk.runtime_version()).hash(&mut hasher);
        hash_tree(&self.support, &mut hasher)?;
        case.hash_files(&mut hasher)?;
        let build = self.builds.join(format!("{}-{:016x}", case.name.replace('/', "-"), hasher.finish()));
        if !build.exists() {
            let work = tempfile::tempdir_in(&self.builds)?;
            case.copy_to(work.path())?;
            let outcome = self.shell(case, "set -e; build", work.path(), Java::HotSpot)?;
            if outcome.status != Some(0) {
                return Err(io::Error::other(format!("it does not build\n{}{}", outcome.stdout, outcome.stderr)));
            }
            // Another run of the tests may have got there first.
            fs::rename(&work, &build).or_else(|error| if build.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(build)
    }

    fn run(&self, case: &Case, build: &Path, java: Java<'_>) -> io::Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().canonicalize()?.join("case");
        copy_tree(build, &folder)?;
        let mut outcome = self.shell(case, "run", &folder, java)?;
        // HotSpot may warn about its performance counters when several VMs start together.
        let lines = outcome.stdout.split_inclusive('\n').filter(|line| !line.contains("][perf,memops]"));
        outcome.stdout = lines.collect::<String>().replace(folder.to_str().unwrap(), "<case>");
        Ok(outcome)
    }

    fn shell(&self, case: &Case, command: &str, folder: &Path, java: Java<'_>) -> io::Result<Outcome> {
        // Files rather than pipes, which a process left behind would hold open.
        let (stdout, stderr) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
        let script = format!("source \"$SUPPORT/functions.sh\"\n{}\n{command}", case.script);
        let mut bash = Command::new("timeout");
        bash.args(["--signal=KILL", LIMIT_SECONDS, "bash", "-c", &script]).current_dir(folder);
        bash.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        bash.env("JAVA_HOME", self.jdk.home()).env("SUPPORT", &self.support).env("LC_ALL", "C.UTF-8");
        bash.env("PATH", self.search_path(java));
        for variable in OPTION_VARIABLES {
            bash.env_remove(variable);
        }
        if let Java::Phin { switches, cache } = java {
            bash.env("PHIN_CACHE", cache);
            bash.env("PHIN_OPTIONS", format!("{switches} {}", env::var("PHIN_OPTIONS").unwrap_or_default()));
        }
        let status = bash.status()?.code();
        let text = |file| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome { status, stdout: text(&stdout)?, stderr: text(&stderr)? })
    }

    fn search_path(&self, java: Java<'_>) -> OsString {
        let shims = matches!(java, Java::Phin { .. }).then(|| self.shims.path().to_owned());
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = shims.into_iter().chain([self.jdk.home().join("bin")]).chain(env::split_paths(&inherited));
        env::join_paths(folders).unwrap()
    }
}

impl Outcome {
    fn ending(&self) -> String {
        self.status.map_or(format!("killed, or no answer in {LIMIT_SECONDS} s"), |status| format!("exit {status}"))
    }
}
