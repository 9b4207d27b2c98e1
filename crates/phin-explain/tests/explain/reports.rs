//! Snapshots of reports on the archives of recipe.txt. `UPDATE_EXPECT=1` refreshes them.

use std::fs;
use std::sync::LazyLock;

use expect_test::expect_file;
use phin_explain::check::Options;
use phin_explain::report::Baseline;
use phin_explain::why::why;

use crate::support::{Project, with_main};

static PROJECT: LazyLock<Project> = LazyLock::new(|| Project::build("reports", include_str!("recipe.txt")));

const SHADOWED: &str = "-cp app.jar:text-1.jar:text-2.jar";

fn snapshot(name: &str, text: &str) {
    expect_file![format!("{}/tests/explain/snapshots/{name}", env!("CARGO_MANIFEST_DIR"))]
        .assert_eq(&PROJECT.portable(text));
}

/// Each run is a command line and a main class, or an empty string for none.
fn check_all(name: &str, runs: &[(&str, &str)]) {
    let report = |&(words, main): &(&str, &str)| {
        let options = if main.is_empty() { Options::default() } else { with_main(main) };
        format!(
            "$ check {}\n{}\n",
            [words, main].join(" ").trim(),
            PROJECT.check(words, &options).unwrap().to_text(false)
        )
    };
    snapshot(name, &String::from_iter(runs.iter().map(report)));
}

#[test]
fn a_shadowed_jar_in_each_format() {
    let report = PROJECT.check(SHADOWED, &with_main("app.Main")).unwrap();
    snapshot("shadowed.txt", &report.to_text(false));
    snapshot("shadowed.json", &report.to_json());
    snapshot("shadowed.sarif", &report.to_sarif());
}

#[test]
fn class_paths() {
    check_all(
        "class_paths.txt",
        &[
            ("dead.jar", ""),
            ("-cp app.jar:versioned.jar", ""),
            ("-cp app.jar:merged.jar", ""),
            ("-cp app.jar", "app.main"),
        ],
    );
}

#[test]
fn containers() {
    let runs = ["boot.jar", "shop.war", "shop.war --provided container.jar", "both.war", "suite.ear"];
    check_all("containers.txt", &runs.map(|words| (words, "")));
}

#[test]
fn modules() {
    let runs =
        ["-p tool.jar:mods -m tool", "-p tool.jar:closed -m tool", "-p tool.jar -m tool", "-p half.jar:signed.jar"];
    check_all("modules.txt", &runs.map(|words| (words, "tool.Main")));
}

#[test]
fn services_and_reflection() {
    check_all(
        "services.txt",
        &[
            ("-cp services.jar", ""),
            ("-cp guards.jar", "guards.Reflective"),
            ("-cp guards.jar", "guards.Careless"),
            ("-cp bundle.jar", "bundle.Main"),
        ],
    );
}

#[test]
fn guards_hide_nothing_from_all() {
    PROJECT.tool("java", &["-cp", "guards.jar", "guards.Main"]);
    let report = PROJECT.check("-cp guards.jar", &Options { all: true, ..with_main("guards.Main") }).unwrap();
    snapshot("guards.txt", &report.to_text(true));
    assert!(!report.fails());
}

#[test]
fn seals_and_signatures() {
    let keys = ["-keystore", "keys.p12", "-storepass", "secret"];
    PROJECT.tool(
        "keytool",
        &[&["-genkeypair", "-alias", "vendor", "-keyalg", "EC", "-dname", "CN=test"], &keys[..]].concat(),
    );
    PROJECT.tool(
        "jarsigner",
        &[&keys[..], &["-digestalg", "SHA-256", "-signedjar", "vendor.jar", "signed.jar", "vendor"]].concat(),
    );
    let altered = |jar: &str, arguments: &[&str]| {
        fs::copy(PROJECT.0.join("vendor.jar"), PROJECT.0.join(jar)).unwrap();
        PROJECT.tool("jar", &[&["--update", "--file", jar], arguments].concat());
    };
    altered("relaunched.jar", &["--main-class", "pair.Right"]);
    fs::create_dir_all(PROJECT.0.join("patch/pair")).unwrap();
    fs::write(PROJECT.0.join("patch/pair/Right.class"), "patched").unwrap();
    altered("patched.jar", &["-C", "patch", "pair"]);
    altered("extended.jar", &["-C", "classes/half.jar", "pair"]);
    let runs = [
        "-cp sealed.jar:half.jar",
        "-cp vendor.jar:half.jar",
        "-cp relaunched.jar",
        "-cp patched.jar",
        "-cp extended.jar",
    ];
    check_all("security.txt", &runs.map(|words| (words, "pair.Right")));
}

#[test]
fn a_baseline_accepts_only_what_it_lists() {
    let text = PROJECT.check(SHADOWED, &with_main("app.Main")).unwrap().to_baseline();
    snapshot("baseline.txt", &text);
    let fails = |text: &str| {
        let options = Options { baseline: Baseline::parse(text).unwrap(), ..with_main("app.Main") };
        PROJECT.check(SHADOWED, &options).unwrap().fails()
    };
    assert!(!fails(&text));
    assert!(!fails(&format!("\u{feff}{}", text.replace(' ', " \t").replace('\n', " # why\r\n\r\n"))));
    assert!(fails(&text.replace("search.Index", "search.Other")));
    assert!(Baseline::parse("\nOops a.B").is_err_and(|error| error.starts_with("line 2")));
}

#[test]
fn why_answers() {
    let runs = [
        ("text.Words", SHADOWED),
        ("text/Words.class", "-cp merged.jar:versioned.jar"),
        ("text.words", SHADOWED),
        ("pom.properties", "-cp text-1.jar"),
        ("other.Words", SHADOWED),
        ("java.util.Map.Entry", "-cp half.jar"),
        ("javax.xml.bind.JAXB", "-cp half.jar"),
        ("javax.servlet.Filter", "shop.war --provided container.jar"),
        ("audit.Audit", "shop.war"),
        ("log.Sink", "shop.war --provided container.jar"),
        ("META-INF/maven/org.example/text/pom.properties", "-cp text-1.jar:text-2.jar"),
    ];
    let answer = |(name, words)| {
        let (path, launch) = PROJECT.open(words).unwrap();
        let answer = why(&path, &launch, name, false, &mut |_| {});
        assert_eq!(answer.is_found, answer.text.contains(" comes from "));
        format!("$ why {name} {words}\n{}\n", answer.text)
    };
    snapshot("why.txt", &String::from_iter(runs.map(answer)));
}

#[test]
fn damaged_archives_and_classes_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let project = Project::empty("damaged");
    let files = ["suite.ear", "classes/guards.jar/guards/Main.class", "classes/tool.jar/module-info.class"];
    let targets = [("a.ear", "a.ear"), ("guards/Main.class", "-cp ."), ("module/module-info.class", "-p module")];
    let (mut accepted, mut refused) = (0, 0);
    for (original, (file, words)) in files.iter().zip(targets) {
        fs::create_dir_all(project.0.join(file).parent().unwrap()).unwrap();
        for _ in 0..40 {
            let mut bytes = fs::read(PROJECT.0.join(original)).unwrap();
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            fs::write(project.0.join(file), bytes).unwrap();
            let outcome = project.check(words, &Options { all: true, ..Options::default() });
            *(if outcome.map(|report| report.to_sarif()).is_ok() { &mut accepted } else { &mut refused }) += 1;
        }
    }
    assert!(accepted > 0 && refused > 0);
}
