//! A scratch folder of jars, and phin run in it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use phin_classpath::Jdk;
use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

/// A program whose `main` has this body. `loader(jar, ...)` makes a child of the class path's loader.
pub fn main_class(body: &str) -> String {
    format!(
        "package app; import java.net.*; import java.util.*;
         public class Main {{
             static Object kept;
             static URLClassLoader loader(String jar) throws Exception {{
                 return new URLClassLoader(new URL[] {{ new java.io.File(jar).toURI().toURL() }});
             }}
             public static void main(String[] args) throws Throwable {{ {body} }}
         }}"
    )
}

pub fn phin_path() -> std::ffi::OsString {
    std::env::var_os("PHIN_TEST_VM").unwrap_or(env!("CARGO_BIN_EXE_phin").into())
}

impl Project {
    pub fn new() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, file: &str, text: &str) {
        let file = self.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// Runs one of the JDK's tools.
    pub fn tool(&self, line: &str) {
        let mut words = line.split_whitespace();
        let program = Jdk::find().unwrap().home().join("bin").join(words.next().unwrap());
        let output =
            Command::new(program).arg("-J-XX:TieredStopAtLevel=1").args(words).current_dir(self.path()).output();
        assert!(output.as_ref().unwrap().status.success(), "{line}: {output:?}");
    }

    /// Compiles `sources` into the folder `name`. Each has one public type.
    pub fn compile(&self, name: &str, class_path: &str, sources: &[&str]) {
        let save = |source: &&str| {
            let declared = source.split("public ").nth(1).unwrap().split_whitespace().nth(1).unwrap();
            let file = format!("src/{name}/{declared}.java");
            self.write(&file, source);
            file
        };
        let files: Vec<_> = sources.iter().map(save).collect();
        self.tool(&format!("javac -cp {class_path} -d {name} {}", files.join(" ")));
    }

    /// Compiles `sources` into `name.jar`, which also gets whatever the folder `name` holds.
    pub fn jar(&self, name: &str, class_path: &str, sources: &[&str]) {
        self.compile(name, class_path, sources);
        self.tool(&format!("jar cf {name}.jar -C {name} ."));
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("PHIN_CACHE", self.path().join("cache"));
        command
    }

    pub fn phin(&self, line: &str) -> Output {
        self.command(phin_path()).args(line.split_whitespace()).output().unwrap()
    }

    /// The problems of `app.Main`, as the text report words them.
    pub fn problems(&self, class_path: &str) -> String {
        let report = String::from_utf8(self.phin(&format!("trace --text -cp {class_path} app.Main")).stderr).unwrap();
        let start = report.find("phin trace: ").unwrap_or_else(|| panic!("no report in {report}"));
        report[start..].split("\nLoaders:").next().unwrap().to_owned()
    }

    pub fn json(&self) -> Option<Value> {
        serde_json::from_slice(&fs::read(self.path().join("phin-trace.json")).ok()?).ok()
    }
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}
