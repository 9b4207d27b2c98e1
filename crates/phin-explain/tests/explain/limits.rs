//! Input that is too large, too deep, circular or strangely named.

use std::fs::{self, File};
use std::process::Command;

use phin_classfile::AccessFlags;
use phin_classfile::writer::ClassWriter;
use phin_explain::check::{MAX_HIERARCHY_DEPTH, Options};
use phin_explain::supply::{MAX_FILE_SIZE, MAX_NESTED_SIZE, MAX_NESTED_TOTAL};

use crate::support::{Project, with_main};

fn add_class(project: &Project, name: &str, superclass: &str, major: u16) {
    let mut class = ClassWriter::new(AccessFlags::PUBLIC, name, superclass);
    class.version.major = major;
    fs::write(project.0.join(format!("{name}.class")), class.finish().unwrap()).unwrap();
}

fn errors(project: &Project, main: &str) -> Vec<&'static str> {
    project.check("-cp .", &with_main(main)).unwrap().findings().map(|(_, finding)| finding.error.name()).collect()
}

#[test]
fn classes_that_cannot_be_defined() {
    let project = Project::empty("undefinable");
    add_class(&project, "Hen", "Egg", 49);
    add_class(&project, "Egg", "Hen", 49);
    add_class(&project, "Future", "java/lang/Object", 200);
    fs::copy(project.0.join("Hen.class"), project.0.join("Misnamed.class")).unwrap();
    fs::write(project.0.join("Empty.class"), "").unwrap();
    assert_eq!(errors(&project, "Hen"), ["ClassCircularityError"]);
    assert_eq!(errors(&project, "Future"), ["UnsupportedClassVersionError"]);
    assert_eq!(errors(&project, "Misnamed"), ["NoClassDefFoundError"]);
    assert_eq!(errors(&project, "Empty"), ["ClassFormatError"]);
}

#[test]
fn a_deep_hierarchy_is_refused() {
    let project = Project::empty("deep");
    (0..2 * MAX_HIERARCHY_DEPTH)
        .for_each(|level| add_class(&project, &format!("C{level}"), &format!("C{}", level + 1), 49));
    assert!(project.check("-cp .", &with_main("C0")).unwrap_err().to_string().contains("deeper than the limit"));
}

#[test]
fn names_stay_text() {
    let project = Project::empty("names");
    add_class(&project, "Main", "a\u{1b}]0\u{9b}\n\"\u{202e}<b>", 49);
    let report = project.check("-cp .", &with_main("Main")).unwrap();
    for text in [report.to_text(true), report.to_json(), report.to_sarif(), report.to_baseline()] {
        assert!(text.contains("a\\u001b]0\\u009b") && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{text}");
    }
    let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(json["causes"][0]["findings"][0]["subject"], "a\u{1b}]0\u{9b}\n\"\u{202e}<b>");
}

/// Runs the test `name` again with `cap` bytes of memory, and there calls `capped` on what `prepare` has made.
fn under_memory_cap(name: &str, cap: u64, prepare: impl FnOnce(&Project), capped: impl FnOnce(&Project)) {
    const FOLDER: &str = "PHIN_TEST_CAPPED_FOLDER";
    if let Some(folder) = std::env::var_os(FOLDER) {
        return capped(&Project(folder.into()));
    }
    let project = Project::empty(name);
    prepare(&project);
    let script = format!("ulimit -d {}; exec \"$0\" {name}", cap / 1024);
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-c", &script]).arg(std::env::current_exe().unwrap()).env(FOLDER, &project.0).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

/// Moves the file `content` into `archive` as `name`. Level 0 stores it uncompressed.
fn pack(project: &Project, archive: &str, level: u8, name: &str, content: &str) {
    let file = project.0.join(name);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::rename(project.0.join(content), file).unwrap();
    project.run("zip", &[&format!("-q{level}m"), archive, name]);
}

fn pack_zeros(project: &Project, archive: &str, level: u8, name: &str, size: u64) {
    File::create(project.0.join("zeros")).unwrap().set_len(size).unwrap();
    pack(project, archive, level, name, "zeros");
}

fn assert_refused(project: &Project, archive: &str, limit: u64) {
    let error = project.check(archive, &Options::default()).unwrap_err().to_string();
    assert!(error.contains(archive) && error.contains(&format!("limit of {} MiB", limit >> 20)), "{error}");
}

#[test]
fn oversized_and_too_deep_files_are_never_inflated() {
    let prepare = |project: &Project| {
        pack_zeros(project, "class.war", 1, "WEB-INF/classes/Zeros.class", MAX_NESTED_SIZE + 1);
        pack_zeros(project, "nested.war", 1, "WEB-INF/lib/zeros.jar", MAX_NESTED_SIZE + 1);
        let copy = |name| fs::copy(project.0.join(name), project.0.join("copy")).map(|_| "copy").unwrap();
        pack(project, "deepest.ear", 1, "nested.war", copy("nested.war"));
        project.run("unzip", &["-q", "deepest.ear"]);
        pack(project, "inner.war", 1, "WEB-INF/lib/nested.jar", copy("nested.war"));
        pack(project, "deeper.ear", 1, "inner.war", "inner.war");
    };
    under_memory_cap("oversized_and_too_deep", MAX_NESTED_SIZE / 2, prepare, |project| {
        assert_refused(project, "class.war", MAX_FILE_SIZE);
        assert_refused(project, "nested.war", MAX_NESTED_SIZE);
        assert_refused(project, "deepest.ear", MAX_NESTED_SIZE);
        assert!(!project.check("deeper.ear", &Options::default()).unwrap().fails());
    });
}

#[test]
fn nested_archives_share_one_allowance() {
    const EACH: u64 = MAX_NESTED_TOTAL * 2 / 5;
    let prepare = |project: &Project| {
        pack_zeros(project, "large.jar", 0, "data", EACH);
        pack(project, "one.war", 1, "WEB-INF/lib/large.jar", "large.jar");
        for name in ["a.war", "b.war", "c.war"] {
            fs::copy(project.0.join("one.war"), project.0.join("copy")).unwrap();
            pack(project, "three.ear", 1, name, "copy");
        }
    };
    under_memory_cap("nested_archives_share", 3 * EACH, prepare, |project| {
        assert!(!project.check("one.war", &Options::default()).unwrap().fails());
        assert_refused(project, "three.ear", MAX_NESTED_TOTAL);
    });
}
