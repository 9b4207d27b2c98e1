//! Comparisons with HotSpot 17.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use phin_classfile::{ClassFile, ParseOptions, bytecode, null_message};

use crate::samples;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/classfile/java");

fn run(tool: &str, folder: &Path, arguments: &[impl AsRef<OsStr>]) -> String {
    let output = Command::new(tool).current_dir(folder).args(arguments).output().expect("JDK 17 is on the path");
    assert!(output.status.success(), "{tool} failed: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// As `Define.java` prints it, with `?` for each run of unprintable characters.
fn verdict(bytes: Vec<u8>) -> String {
    let options = ParseOptions { expected_name: Some(b"Sample"), ..ParseOptions::default() };
    let Err(error) = ClassFile::parse(bytes, &options) else { return "ok".into() };
    let mut text: Vec<_> = error.to_string().chars().map(|c| (' '..='~').contains(&c).then_some(c)).collect();
    text.dedup_by(|a, b| a.is_none() && b.is_none());
    text.into_iter().map(|c| c.unwrap_or('?')).collect()
}

/// HotSpot does not notice that a file ends inside `MethodParameters`, so it has no steady verdict on one.
fn is_cut_in_parameters(class: &[u8]) -> bool {
    (0..5).any(|kept| class.ends_with(&[&[0, 0, 0, 5], &samples::METHOD_PARAMETERS[..kept]].concat()))
}

/// `FORMAT_SAMPLES` sets how many classes are tried.
#[test]
fn faulty_classes_get_the_same_verdict() {
    let count = std::env::var("FORMAT_SAMPLES").map_or(10_000, |count| count.parse().unwrap());
    let classes: Vec<_> = (0..count)
        .map(|seed| (seed, samples::faulty(seed)))
        .filter(|(_, class)| !is_cut_in_parameters(class))
        .collect();
    let folder = tempfile::tempdir().unwrap();
    let framed = classes.iter().flat_map(|(_, class)| [(class.len() as u32).to_be_bytes().to_vec(), class.clone()]);
    std::fs::write(folder.path().join("classes"), framed.collect::<Vec<_>>().concat()).unwrap();
    let answers =
        run("java", folder.path(), &["-XX:TieredStopAtLevel=1", &format!("{SOURCES}/Define.java"), "classes"]);
    assert_eq!(answers.lines().count(), classes.len());

    let mut differences = Vec::new();
    for ((seed, class), expected) in classes.into_iter().zip(answers.lines()) {
        // A damaged name can make a supertype missing or unfit, which is no matter of format.
        let about_format = expected == "ok"
            || ["ClassFormatError", "ClassVersionError", "(wrong name: ", "ACC_MODULE"]
                .iter()
                .any(|part| expected.contains(part));
        let actual = verdict(class);
        if about_format && actual != expected {
            differences.push(format!("seed {seed}\n  HotSpot: {expected}\n  phin:    {actual}"));
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn null_messages_are_the_same() {
    let mut differences = Vec::new();
    for debug_information in ["-g", "-g:lines"] {
        let folder = tempfile::tempdir().unwrap();
        run("javac", folder.path(), &[debug_information, "-d", ".", &format!("{SOURCES}/Nulls.java")]);
        let bytes = std::fs::read(folder.path().join("Nulls.class")).unwrap();
        let class = ClassFile::parse(bytes, &ParseOptions::default()).unwrap();
        let reports = run("java", folder.path(), &["-cp", ".", "Nulls"]);
        assert_eq!(reports.lines().count(), 47);

        for report in reports.lines() {
            let [name, line, expected] = report.split('\t').collect::<Vec<_>>()[..] else { panic!("{report}") };
            let method = class.methods().find(|method| method.name() == name.as_bytes()).unwrap();
            let code = method.code().unwrap();
            // A stack trace tells the line but not the bci.
            let messages: Vec<_> = bytecode::instructions(code.bytes)
                .map(|decoded| decoded.unwrap().0)
                .filter(|&bci| code.line_of(bci) == line.parse().ok())
                .map(|bci| null_message::describe(&class, method.index(), bci))
                .collect();
            if !messages.contains(&(expected != "null").then(|| expected.to_owned())) {
                differences.push(format!("{report}\n  not in {:?}", messages.iter().flatten().collect::<Vec<_>>()));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
