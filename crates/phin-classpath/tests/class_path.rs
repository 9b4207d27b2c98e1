//! Jars of every shape, made by Info-ZIP's `zip`, and folders, manifests and wildcards.

use std::fs;
use std::path::Path;
use std::process::Command;

use phin_classpath::{ClassPathEntry, Jar, Manifest, expand_wildcards};
use tempfile::TempDir;

fn class() -> Vec<u8> {
    b"the bytes of a class ".repeat(20)
}

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let manifest = b"Main-Class: app.\r\n Main\r\n\r\n".to_vec();
    for (name, bytes) in [("app/Main.class", class()), ("app/empty", vec![]), ("META-INF/MANIFEST.MF", manifest)] {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }
    folder
}

fn zipped(flag: &str) -> Vec<u8> {
    let folder = folder();
    let mut zip = Command::new("zip");
    assert!(zip.current_dir(&folder).args(["-qr", flag, "a.jar", "META-INF", "app"]).status().unwrap().success());
    fs::read(folder.path().join("a.jar")).unwrap()
}

fn open(bytes: &[u8]) -> std::io::Result<Jar> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Jar::open(file.path())
}

#[test]
fn reads_stored_deflated_and_zip64_with_bytes_around() {
    for archive in ["-0", "-9", "-fz", "-fd"].map(zipped) {
        for (before, after) in [("", ""), ("#!/bin/sh\nexit\n", ""), ("", "PK\x05\x06 is not always an end record")] {
            let jar = open(&[before.as_bytes(), &archive, after.as_bytes()].concat()).unwrap();
            assert_eq!(jar.read(b"app/Main.class").unwrap(), Some(class()));
            assert_eq!(jar.read(b"app/empty").unwrap(), Some(vec![]));
            assert_eq!(jar.read(b"app/Main").unwrap(), None);
            assert_eq!(jar.names().unwrap().count(), 5);
            assert_eq!(jar.manifest().unwrap().unwrap().get("main-class"), Some(&b"app.Main"[..]));
        }
    }
}

#[test]
fn damage_gives_an_error_or_bounded_data() {
    let mut random = fastrand::Rng::with_seed(1);
    for archive in ["-9", "-fz"].map(zipped) {
        for _ in 0..1000 {
            assert!(open(&archive[..random.usize(..archive.len())]).is_err());
            let mut damaged = archive.clone();
            for _ in 0..4 {
                let (at, any) = (random.usize(..archive.len()), random.u8(..));
                damaged[at] = [0, 0xFF, any][random.usize(..3)];
            }
            let Ok(jar) = open(&damaged) else { continue };
            let _ = jar.manifest();
            if let Ok(Some(bytes)) = jar.read(b"app/Main.class") {
                assert!(bytes.len() <= archive.len());
            }
        }
    }
}

#[test]
fn a_folder_serves_only_what_is_inside() {
    let folder = folder();
    let entry = ClassPathEntry::open(&folder.path().join("app")).unwrap();
    assert_eq!(entry.class(b"Main").unwrap(), Some(class()));
    let absolute = folder.path().join("app/empty");
    for name in ["../app/empty", absolute.to_str().unwrap(), "Main.class/x", "a\0b", "."] {
        assert_eq!(entry.resource(name.as_bytes()).unwrap(), None);
    }
    assert!(ClassPathEntry::open(&absolute).is_err());
    assert!(ClassPathEntry::open(Path::new("absent.jar")).is_err());
}

#[test]
fn manifests_end_at_a_blank_or_unfinished_line() {
    let manifest = Manifest::parse(b"A: 1\nA: 2\rB: \r\n\nName: x\n").unwrap();
    assert_eq!([manifest.get("a"), manifest.get("B"), manifest.get("Name")], [Some(&b"2"[..]), Some(b""), None]);
    assert_eq!(Manifest::parse(b"A: 1").unwrap().get("A"), None);
    assert!(Manifest::parse(b"A:1\n").is_err());
}

#[test]
fn wildcards_match_jars_only() {
    let folder = folder();
    for name in ["app/a.JAR", "app/b.Jar", "app/c:d.jar", "app/e.zip"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let root = folder.path().display();
    let expanded = expand_wildcards(format!("x::{root}/app/*:{root}/*:{root}/app/*.JAR").as_ref());
    assert_eq!(expanded, *format!("x::{root}/app/a.JAR:{root}/*:{root}/app/*.JAR"));
}
