//! Builds recipes with the JDK, and opens what they built.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use phin_classpath::Jdk;
use phin_explain::check::{Options, check};
use phin_explain::report::Report;
use phin_explain::supply::{Launch, SearchPath, Target};

pub struct Project(pub PathBuf);

impl Project {
    pub fn empty(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("explain").join(name);
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        Self(folder.canonicalize().unwrap())
    }

    /// Build.java describes the notation.
    pub fn build(name: &str, recipe: &str) -> Self {
        let project = Self::empty(name);
        fs::write(project.0.join("recipe.txt"), recipe).unwrap();
        project.tool(
            "java",
            &[
                "-XX:TieredStopAtLevel=1",
                concat!(env!("CARGO_MANIFEST_DIR"), "/tests/explain/Build.java"),
                "recipe.txt",
            ],
        );
        project
    }

    /// Runs one of the JDK's tools, which must succeed, and gives its output.
    pub fn tool(&self, name: &str, arguments: &[&str]) -> String {
        self.run(Jdk::find().unwrap().home().join("bin").join(name).to_str().unwrap(), arguments)
    }

    pub fn run(&self, name: &str, arguments: &[&str]) -> String {
        let output = Command::new(name).args(arguments).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// `words` are a file, or `-cp`, `-p`, `-m` and `--provided` with their values.
    pub fn open(&self, words: &str) -> std::io::Result<(SearchPath, Launch)> {
        let absolute = |path: &str| std::env::join_paths(path.split(':').map(|element| self.0.join(element))).ok();
        let (mut target, mut words) = (Target::default(), words.split(' '));
        while let Some(word) = words.next() {
            match word {
                "-cp" => target.class_path = absolute(words.next().unwrap()),
                "-p" => target.modules.module_path = absolute(words.next().unwrap()),
                "-m" => target.modules.main_module = words.next().map(str::to_owned),
                "--provided" => target.provided = absolute(words.next().unwrap()),
                file => target.file = Some(self.0.join(file)),
            }
        }
        SearchPath::open(Jdk::find().unwrap(), &target)
    }

    pub fn check(&self, words: &str, options: &Options) -> std::io::Result<Report> {
        let (path, launch) = self.open(words)?;
        check(&path, &launch, options, &mut |_, _| {})
    }

    /// Takes the project's folder and the JDK's release out of a report.
    pub fn portable(&self, text: &str) -> String {
        let release = Jdk::find().unwrap().feature_version();
        let here = std::env::current_dir().unwrap();
        let text =
            text.replace(&format!("{}/", self.0.display()), "").replace(&format!("is JDK {release}"), "is JDK N");
        let text = self
            .0
            .strip_prefix(here)
            .map_or(text.clone(), |relative| text.replace(&format!("{}/", relative.display()), ""));
        text.replace(&format!("JDK {release} ("), "JDK N (")
    }
}

pub fn with_main(class: &str) -> Options {
    Options { main_classes: vec![class.replace('.', "/").into()], ..Options::default() }
}
