//! Input that is too large, too deep, circular or strangely named.

use std::fs::{self, File};
use std::process::Command;

use phin_classfile::AccessFlags;
use phin_classfile::writer::ClassWriter;
use phin_explain::check::{MAX_HIERARCHY_DEPTH, Options};
use phin_explain::supply::{MAX_FILE_SIZE, MAX_NESTED_SIZE};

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

/// Runs itself again under a memory cap that inflating either file would exceed.
#[test]
fn oversized_files_are_refused_before_they_are_inflated() {
    const CAPPED: &str = "PHIN_TEST_CAPPED_FOLDER";
    if let Some(folder) = std::env::var_os(CAPPED) {
        for (war, limit) in [("nested.war", MAX_NESTED_SIZE), ("class.war", MAX_FILE_SIZE)] {
            let error = Project(folder.clone().into()).check(war, &Options::default()).unwrap_err().to_string();
            assert!(error.contains(war) && error.contains(&format!("limit of {} MiB", limit >> 20)), "{error}");
        }
        return;
    }
    let project = Project::empty("oversized");
    for (war, name) in [("nested.war", "WEB-INF/lib/zeros.jar"), ("class.war", "WEB-INF/classes/Zeros.class")] {
        let file = project.0.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        File::create(&file).unwrap().set_len(MAX_NESTED_SIZE + 1).unwrap();
        assert!(Command::new("zip").args(["-q1m", war, name]).current_dir(&project.0).status().unwrap().success());
    }
    let script = format!("ulimit -d {}; exec \"$0\" oversized_files", MAX_NESTED_SIZE / 2 / 1024);
    let output = Command::new("sh")
        .args(["-c", &script])
        .arg(std::env::current_exe().unwrap())
        .env(CAPPED, &project.0)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}
