//! Wherever the process crashes, the report says what happened, shows both stacks, and asks for the right things.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use phin_classpath::Jdk;

const OPTIMISED: &str = "--optimise=always";
const BASELINE: &str = "--optimise=never";

/// A way to crash, phin's options, and texts that the report must have in this order.
const CRASHES: [(&str, &str, &[&str]); 8] = [
    ("baseline", BASELINE, &["in baseline code", "Java frames:\n\tat Crash.inner"]),
    ("optimised", OPTIMISED, &["in optimised code", "Java frames:", "optimised, or a method inlined"]),
    ("leaf", BASELINE, &["SIGSEGV at address 0x200000", "Native frames:", "Unsafe.getInt", "Crash.read", "line 18"]),
    ("attempt", BASELINE, &["SIGSEGV", "Native frames:", "arrays.rs", "Java frames:\n\tat Crash.inner"]),
    ("entry", BASELINE, &["SIGSEGV", "Native frames:", "copy_swapped", "Java frames:", "copySwapMemory0"]),
    ("panic", BASELINE, &["panicked at", "Native frames:", "copy_swapped", "Java frames:", "copySwapMemory0"]),
    ("library", BASELINE, &["libcrash.so+0x", "Native frames:", "Java_Crash_storeAt", "Java frames:", "Crash.storeAt"]),
    ("stray call", BASELINE, &["no known code", "Native frames:", "Java_Crash_callAt", "Java frames:", "Crash.callAt"]),
];

#[test]
fn every_crash_is_reported() {
    let (jdk, folder) = (Jdk::find().unwrap(), tempfile::tempdir().unwrap());
    let (sources, library) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/crashes"), folder.path().join("libcrash.so"));
    let (mut javac, mut gcc) = (Command::new(jdk.home().join("bin/javac")), Command::new("gcc"));
    javac.arg("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED").arg("-d").arg(folder.path());
    assert!(javac.arg(sources.join("Crash.java")).status().unwrap().success());
    gcc.args(["include", "include/linux"].map(|headers| format!("-I{}", jdk.home().join(headers).display())));
    assert!(
        gcc.args(["-shared", "-fPIC", "-o"]).arg(&library).arg(sources.join("crash.c")).status().unwrap().success()
    );

    for (way, options, texts) in CRASHES {
        let mut phin = Command::new(env!("CARGO_BIN_EXE_phin"));
        phin.args(["--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-cp", ".", "Crash", way]).arg(&library);
        phin.current_dir(folder.path()).env("PHIN_CACHE", folder.path().join("cache")).env("PHIN_OPTIONS", options);
        let output = phin.output().unwrap();
        let report = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{way}:\n{report}");
        assert!(report.contains(way) && report.contains("please report"), "{way}:\n{report}");
        let mut rest = &*report;
        for text in ["has crashed"].iter().chain(texts).chain(&["Crash.main"]) {
            rest = rest.split_once(text).unwrap_or_else(|| panic!("{way}: no {text:?} in its place:\n{report}")).1;
        }
    }
}
