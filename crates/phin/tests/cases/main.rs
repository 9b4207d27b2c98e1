//! Runs the programs in `tests/cases` on the JDK's own `java` and on phin, and compares what they print and their exit
//! status. `docs/testing.md` describes cases, modes and the two lists.

mod case;
mod runner;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use phin_classpath::Jdk;

use case::Case;
use runner::{Prepared, Runner};

/// Each mode's name and its `PHIN_OPTIONS`. The first runs every case, and the others those in `stress-slice.txt`.
const MODES: [(&str, &str); 4] =
    [("default", ""), ("no-cache", "--no-cache"), ("gc-stress", "--gc-stress"), ("optimised", "--optimise=always")];
const PARALLEL_CASES: usize = 2;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(PARALLEL_CASES);
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").canonicalize().unwrap();
    let phin = env::var_os("PHIN_TEST_VM").map_or(env!("CARGO_BIN_EXE_phin").into(), PathBuf::from);
    let jdk = Jdk::find().unwrap_or_else(|error| panic!("{error}"));
    let mut cases = Case::find_all(&tests.join("cases"), jdk.feature_version()).unwrap();
    // The short benchmarks are real programs, and so make good cases too.
    let workloads = Case::find_all(&tests.join("../bench"), jdk.feature_version()).unwrap();
    cases.extend(
        workloads.into_iter().filter(|case| ["start/", "load/"].iter().any(|kind| case.name.starts_with(kind))),
    );
    let runner = Arc::new(Runner::new(jdk, &phin, tests.join("support")).unwrap());

    let slice = read_list(&tests.join("stress-slice.txt"));
    let known_failures = read_list(&tests.join("known-failures.txt"));
    let cases: Vec<_> = cases.into_iter().map(|case| Arc::new(Prepared::new(case))).collect();
    let mut trials = Vec::new();
    for (mode, switches) in MODES {
        for case in &cases {
            let name = format!("{mode}::{}", case.name());
            let is_left_out = !switches.is_empty() && !slice.iter().any(|other| other == case.name());
            let (is_known, runner, case) = (known_failures.contains(&name), runner.clone(), case.clone());
            let trial = Trial::test(name, move || judge(runner.difference(&case, switches)?, is_known));
            trials.push(trial.with_ignored_flag(is_left_out).with_kind(if is_known { "known failure" } else { "" }));
        }
    }
    let sliced = slice.iter().map(|name| format!("default::{name}"));
    // The lists are written for the JDK that every case suits, but for those of `classic` and `newer`.
    for name in sliced.chain(known_failures).filter(|_| runner.jdk().feature_version() == 17) {
        assert!(trials.iter().any(|trial| trial.name() == name), "a list names {name}, which does not exist");
    }
    trials.push(Trial::test("hotspot_is_never_mapped", move || hotspot_is_never_mapped(&runner, &phin)));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// The first word of each line that is not a comment.
fn read_list(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let words = text.lines().filter_map(|line| line.split_whitespace().next());
    words.filter(|word| !word.starts_with('#')).map(String::from).collect()
}

fn judge(difference: Option<String>, is_known_failure: bool) -> Result<(), Failed> {
    match (difference, is_known_failure) {
        (Some(difference), false) => Err(difference.into()),
        (None, true) => Err("it passes: take it off tests/known-failures.txt".into()),
        _ => Ok(()),
    }
}

/// The JDK's native libraries ask for `libjvm.so`, and must be given phin even when HotSpot's is on the search path.
fn hotspot_is_never_mapped(runner: &Runner, phin: &Path) -> Result<(), Failed> {
    let (jdk, classes) = (runner.jdk(), tempfile::tempdir()?);
    let mut javac = Command::new(jdk.home().join("bin/javac"));
    assert!(javac.arg("-d").arg(classes.path()).arg(runner.support().join("Mappings.java")).status()?.success());
    let mut command = Command::new(phin);
    command.env("JAVA_HOME", jdk.home()).env("LD_LIBRARY_PATH", jdk.library_folder().join("server"));
    let output = command.arg("-cp").arg(classes.path()).arg("Mappings").output()?;
    let mappings = String::from_utf8_lossy(&output.stdout);
    for library in ["/libjava.so", "/libnio.so", "/libnet.so", "/libzip.so", "/libmanagement.so"] {
        assert!(mappings.contains(library), "{library} is not mapped: {}", String::from_utf8_lossy(&output.stderr));
    }
    assert!(!mappings.contains("/libjvm.so"), "HotSpot is mapped");
    Ok(())
}
