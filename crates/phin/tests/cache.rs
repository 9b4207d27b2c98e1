//! What the cache does, which no comparison with HotSpot can see: that it hits, and what `phin cache` says.

use std::fs;
use std::path::Path;
use std::process::Command;

use phin_classpath::Jdk;

/// Defines one class from a folder, one from a jar and one from scrambled bytes, all without a code source.
const MAIN: &str = r#"
import java.nio.file.*;
import java.util.zip.*;

public class Main extends ClassLoader {
    void run(byte[] bytes) throws Exception {
        System.out.println(defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance());
    }

    public static void main(String[] args) throws Exception {
        new Main().run(Files.readAllBytes(Path.of("plugins/InFolder.class")));
        try (ZipFile jar = new ZipFile("plugin.jar")) {
            new Main().run(jar.getInputStream(jar.getEntry("InJar.class")).readAllBytes());
        }
        byte[] hidden = Files.readAllBytes(Path.of("plugins/Scrambled.class"));
        for (int i = 0; i < hidden.length; i++) hidden[i] ^= 0x5a;
        new Main().run(hidden);
    }
}
"#;

fn run(folder: &Path, program: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    let output = command.args(arguments).current_dir(folder).env("PHIN_CACHE", folder.join("cache")).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    said
}

fn compile(folder: &Path, class: &str, source: &str, into: &str) {
    fs::write(folder.join(format!("{class}.java")), source).unwrap();
    run(folder, &Jdk::find().unwrap().home().join("bin/javac"), &["-d", into, &format!("{class}.java")]);
}

fn plugin(folder: &Path, class: &str, text: &str, into: &str) {
    compile(
        folder,
        class,
        &format!("public class {class} {{ public String toString() {{ return \"{text}\"; }} }}"),
        into,
    );
}

fn misses(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| line.strip_prefix("[cache] miss: ")?.split(':').next()).collect()
}

#[test]
fn only_what_changed_or_lies_in_no_file_misses() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let phin = |arguments: &[&str]| run(folder, env!("CARGO_BIN_EXE_phin").as_ref(), arguments);
    compile(folder, "Main", MAIN, ".");
    plugin(folder, "InFolder", "first", "plugins");
    plugin(folder, "Scrambled", "a secret", "plugins");
    plugin(folder, "InJar", "packed", "unpacked");
    run(folder, &Jdk::find().unwrap().home().join("bin/jar"), &["cf", "plugin.jar", "-C", "unpacked", "."]);
    let scrambled = folder.join("plugins/Scrambled.class");
    fs::write(&scrambled, fs::read(&scrambled).unwrap().iter().map(|byte| byte ^ 0x5a).collect::<Vec<_>>()).unwrap();

    for _ in 0..2 {
        assert_eq!(phin(&["cache", "fill", "Main"]), "first\npacked\na secret\n");
    }
    assert_eq!(misses(&phin(&["cache", "why", "Main"])), ["Scrambled"]);
    plugin(folder, "InFolder", "other", "plugins");
    let log = phin(&["cache", "why", "Main"]);
    assert_eq!((misses(&log), log.contains("other\n")), (vec!["InFolder", "Scrambled"], true));

    let packs: Vec<_> = fs::read_dir(folder.join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(packs.iter().all(|pack| !fs::read(pack).unwrap().windows(8).any(|bytes| bytes == b"a secret")));
    assert_eq!(phin(&["cache"]).matches(" records\n").count(), 2);
    fs::write(&packs[0], "torn").unwrap();
    assert!(phin(&["cache"]).contains("not used: it is damaged"));
    phin(&["cache", "clear"]);
    assert_eq!(fs::read_dir(folder.join("cache")).unwrap().count(), 0);
}

/// Defines the same large generated class in every run, under the code source of a real folder.
const GENERATOR: &str = r#"
import java.nio.file.*;

public class Generator extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Path.of("template.bin"));
        var domain = Generator.class.getProtectionDomain();
        for (char letter = 'a'; letter <= 'z'; letter++) {
            byte[] variant = new String(bytes, "ISO-8859-1").replace("zzzz", "zzz" + letter).getBytes("ISO-8859-1");
            new Generator().defineClass(null, variant, 0, variant.length, domain);
        }
    }
}
"#;

#[test]
fn classes_that_cannot_be_saved_cause_no_rewriting() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let phin = |arguments: &[&str]| run(folder, env!("CARGO_BIN_EXE_phin").as_ref(), arguments);
    compile(folder, "Generator", GENERATOR, ".");
    plugin(folder, "Template", &"z".repeat(40_000), "templates");
    fs::rename(folder.join("templates/Template.class"), folder.join("template.bin")).unwrap();
    for _ in 0..3 {
        phin(&["cache", "fill", "Generator"]);
    }
    let log = phin(&["cache", "why", "Generator"]);
    assert_eq!(log.matches("not saved: Template").count(), 26, "{log}");
    assert!(!log.contains("wrote"), "{log}");
}

#[test]
fn a_changed_class_path_or_main_class_stays_warm() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let phin = |arguments: &[&str]| run(folder, env!("CARGO_BIN_EXE_phin").as_ref(), arguments);
    for main in ["First", "Second"] {
        let body = "public static void main(String[] args) { new java.util.TreeMap<>().put(1, new Shared()); }";
        compile(folder, main, &format!("class Shared {{}} public class {main} {{ {body} }}"), "app-1.0");
    }
    phin(&["-version"]);
    phin(&["cache", "fill", "-cp", "app-1.0", "First"]);
    let why = |path, main| phin(&["cache", "why", "-cp", path, main]);
    fs::rename(folder.join("app-1.0"), folder.join("app-1.1")).unwrap();
    assert!(why("app-1.1", "First").contains("using the program's pack"));
    for (log, new) in [(why("app-1.1:more", "First"), None), (why("app-1.1", "Second"), Some("Second"))] {
        assert!(log.contains("using a similar program's pack"), "{log}");
        assert_eq!(misses(&log), Vec::from_iter(new));
    }
}
