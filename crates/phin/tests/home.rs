//! `phin home`: the folder that it makes, and the tools in it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

fn phin() -> std::ffi::OsString {
    std::env::var_os("PHIN_TEST_VM").unwrap_or(env!("CARGO_BIN_EXE_phin").into())
}

/// Runs a program in `folder`, and gives its standard output.
fn run(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> String {
    let mut command = Command::new(folder.join(program));
    let output = command.args(arguments).current_dir(folder).env("PHIN_CACHE", folder.join("cache")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tools_and_forked_vms_run_on_phin() {
    const FORK: &str = r#"public class Fork { public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("java.vm.vendor"));
        String java = System.getProperty("java.home") + "/bin/java";
        if (args.length == 0) new ProcessBuilder(java, "-jar", "fork.jar", "child").inheritIO().start().waitFor();
    } }"#;
    let temporary = tempdir().unwrap();
    let folder = temporary.path();
    fs::write(folder.join("Fork.java"), FORK).unwrap();
    // The second time refreshes it.
    for _ in 0..2 {
        run(folder, phin(), &["home", "jdk"]);
    }
    run(folder, "jdk/bin/javac", &["-J-Xmx200m", "Fork.java"]);
    run(folder, "jdk/bin/jar", &["cfe", "fork.jar", "Fork", "Fork.class"]);
    assert_eq!(run(folder, "jdk/bin/java", &["-jar", "fork.jar"]), "phin\nphin\n");
}

#[test]
fn nothing_in_a_home_leads_to_hotspot() {
    let temporary = tempdir().unwrap();
    let folder = temporary.path();
    run(folder, phin(), &["home", "jdk"]);
    let search =
        "-L jdk -path */phin-jdk -prune -o ( -name libjvm.so -o -name libjli.so -o -name libjava.so ) -printf %f";
    assert_eq!(run(folder, "/usr/bin/find", &Vec::from_iter(search.split(' '))), "libjava.so");
    let output = Command::new(folder.join("jdk/bin/jdb")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("phin has no jdb"));
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("notes"), "").unwrap();
    let output = Command::new(phin()).arg("home").arg(folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("not empty"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
