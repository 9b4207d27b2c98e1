//! What cannot be compared with `java`: when the boot archive is used, and that no run leaves its mark on it.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};

fn phin(cache: &TempDir) -> Command {
    let mut command = Command::new(std::env::var_os("PHIN_TEST_VM").unwrap_or(env!("CARGO_BIN_EXE_phin").into()));
    command.env("PHIN_CACHE", cache.path().join("cache")).env_remove("PHIN_OPTIONS").arg("--log=boot");
    command
}

/// What the log says became of the archive.
fn fate(command: &mut Command) -> String {
    let output = command.arg("-version").output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    log.lines().find_map(|line| line.strip_prefix("[boot] the archive is ")).unwrap_or_default().to_owned()
}

#[test]
fn every_run_records_the_same_bytes() {
    let plain = fate(&mut phin(&tempdir().unwrap()));
    assert!(plain.starts_with("recorded"), "{plain}");
    let variations: [&[&str]; 4] = [
        &["-cp", "secret.jar:/", "-Dpassword=secret", "-Duser.language=tr", "-Dfile.encoding=ISO-8859-1"],
        &["--add-opens", "java.base/java.lang=ALL-UNNAMED", "--enable-native-access=ALL-UNNAMED,jdk.compiler"],
        &["-ea", "-esa", "-Xmx16m", "-XX:ActiveProcessorCount=7"],
        &["--gc-stress=100", "--verify-heap"],
    ];
    for options in variations {
        let cache = tempdir().unwrap();
        let varied = fate(phin(&cache).env("LC_ALL", "POSIX").env("TOKEN", "secret").current_dir("/").args(options));
        assert_eq!(varied, plain, "{options:?}");
    }
}

#[test]
fn it_is_used_unless_an_option_changes_the_graph() {
    let cache = tempdir().unwrap();
    assert_eq!(fate(phin(&cache).arg("--add-modules=java.sql")), "not used: jdk.module.addmods.0 is set");
    assert!(fate(&mut phin(&cache)).starts_with("recorded"));
    for option in ["-ea", "--add-opens=java.base/java.lang=ALL-UNNAMED", "--verify-heap"] {
        assert_eq!(fate(phin(&cache).arg(option)), "used", "{option}");
    }
    for option in ["--module-path=.", "--limit-modules=java.base", "-Xbootclasspath/a:."] {
        assert!(fate(phin(&cache).arg(option)).starts_with("not used"), "{option}");
    }
    assert_eq!(fate(phin(&cache).arg("--no-cache")), "");
}

fn compile(folder: &Path, name: &str, source: &str) {
    let (jdk, file) = (phin_classpath::Jdk::find().unwrap(), folder.join(name).with_extension("java"));
    std::fs::write(&file, source).unwrap();
    assert!(Command::new(jdk.home().join("bin/javac")).arg(file).status().unwrap().success());
}

#[test]
fn sets_iterate_differently_in_each_run_but_identity_hashes_stay() {
    let program = tempdir().unwrap();
    let body = "System.out.println(Object.class.getModule().getPackages() + \"\\n\" + new Object());";
    compile(program.path(), "Main", &format!("class Main {{ public static void main(String[] a) {{ {body} }} }}"));
    let run = |cache: &TempDir| {
        let output = String::from_utf8(phin(cache).arg("-cp").arg(program.path()).arg("Main").output().unwrap().stdout);
        output.unwrap().split_once('\n').map(|(order, hash)| (order.to_owned(), hash.to_owned())).unwrap()
    };
    let shared = tempdir().unwrap();
    let recording: Vec<_> = (0..6).map(|_| run(&tempdir().unwrap())).collect();
    let restoring: Vec<_> = (0..7).map(|_| run(&shared)).skip(1).collect();
    for runs in [&recording, &restoring] {
        assert!(runs.iter().map(|run| &run.0).collect::<HashSet<_>>().len() > 1);
        assert!(runs.iter().all(|run| run.1 == recording[0].1));
    }
}
