//! How `phin check` and `phin why` are told from a main class, their exit statuses, and their completion.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

fn run(program: &str, folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let mut phin = Command::new(env!("CARGO_BIN_EXE_phin"));
    phin.arg0(program).args(arguments.split(' ')).current_dir(folder).env_remove("CLASSPATH");
    let output = phin.env("PHIN_CACHE", folder.join("cache")).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn commands_have_their_statuses_and_give_way_to_classes() {
    let folder = tempfile::tempdir().unwrap();
    let expect = |program, arguments, status, text| {
        let (found, output) = run(program, folder.path(), arguments);
        assert!(found == Some(status) && output.contains(text), "{program} {arguments}: {found:?}\n{output}");
    };
    expect("phin", "check --help", 0, "Examples:");
    expect("phin", "check -cp .", 0, "No findings");
    expect("phin", "check --main Absent --format=json", 1, "NoClassDefFoundError");
    expect("phin", "check absent.jar", 2, "absent.jar");
    expect("phin", "check --format xml", 2, "--help");
    expect("phin", "why java.util.List", 0, "java.base");
    expect("phin", "why java.util.list", 1, "letter case");
    expect("/usr/bin/java", "check --help", 1, "Could not find or load main class check");

    std::fs::write(folder.path().join("why.class"), "no class file").unwrap();
    expect("phin", "why --help", 1, "ClassFormatError");
}

#[test]
fn bash_completes_commands_options_and_values() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../completions/phin.bash");
    let folder = tempfile::tempdir().unwrap();
    let complete = |line: &str| {
        let program = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _phin; echo -n "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", program, script, env!("CARGO_BIN_EXE_phin")]).args(line.split(' '));
        String::from_utf8(bash.env("PHIN_CACHE", folder.path()).output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("c"), "cache check");
    assert_eq!(complete("cache "), "clear fill show why");
    assert_eq!(complete("check --b"), "--baseline");
    assert_eq!(complete("check --format "), "json sarif text");
    assert_eq!(complete("check --baseline "), "");
    assert_eq!(complete("trace --te"), "--text");
    assert_eq!(complete("trace -javaa"), "-javaagent:");
    assert_eq!(complete("-Xm"), "-Xmixed -Xmn -Xms -Xmx");
}
