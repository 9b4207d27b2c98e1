//! When a report is written, what it records, and that names stay text in it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::project::{Project, assert_says, main_class, phin_path};

/// `app.Main` under `phin trace --json`, once it has printed a line.
pub struct Server<'a> {
    project: &'a Project,
    process: Child,
}

impl Server<'_> {
    pub fn start(project: &Project) -> Server<'_> {
        let mut command = project.command(phin_path());
        command.args(["trace", "--json", "-cp", "app", "app.Main"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        thread::spawn(|| lines.for_each(drop));
        Server { project, process }
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the process is a child that has not been waited for.
        assert_eq!(unsafe { libc::kill(self.process.id() as i32, signal) }, 0);
    }

    pub fn query_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let query = |_| {
            self.signal(libc::SIGQUIT);
            thread::sleep(Duration::from_millis(200));
            self.project.json().filter(&is_wanted)
        };
        (0..300).find_map(query).expect("the report never came")
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn program(body: &str) -> Project {
    let project = Project::new();
    project.compile("app", ".", &[&main_class(body)]);
    project
}

fn class<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["classes"].as_array().unwrap().iter().find(|class| class["name"] == name).unwrap()
}

fn lookup<'a>(report: &'a Value, table: &str, id: &Value) -> &'a Value {
    &report[table][id.as_u64().unwrap() as usize]
}

#[test]
fn records_sources_causes_and_unloading() {
    let project = program(
        "Class.forName(\"p.Child\", true, loader(\"plugin.jar\")); System.gc(); System.out.print(\"out\"); System.exit(7);",
    );
    project.jar("plugin", ".", &["package p; public class Base {}", "package p; public class Child extends Base {}"]);
    let output = project.phin("trace --json -cp app app.Main");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"out"[..]));
    let report = project.json().unwrap();
    let (child, base) = (class(&report, "p.Child"), class(&report, "p.Base"));
    assert_eq!(lookup(&report, "sources", &child["source"]), "plugin.jar");
    assert_eq!(lookup(&report, "sites", &child["loaded"]["site"])["method"], "main");
    for (event, phase) in [("loaded", "define"), ("initialised", "initialise")] {
        assert_eq!(base[event]["step"][0], phase);
        assert_eq!(lookup(&report, "classes", &base[event]["step"][1]), child);
    }
    assert!(child["unloaded"].as_u64() > child["loaded"]["at"].as_u64());
    let loader = lookup(&report, "loaders", &child["loader"]);
    assert_eq!(
        (&loader["state"], &lookup(&report, "loaders", &loader["parent"])["name"]),
        (&"unloaded".into(), &"'app'".into())
    );
}

#[test]
fn reports_on_sigquit_and_again_on_sigterm() {
    let project = program("System.out.println(); Thread.sleep(Long.MAX_VALUE);");
    let mut server = Server::start(&project);
    server.query_until(|report| report["ending"] == "still running");
    server.signal(libc::SIGTERM);
    assert_eq!(server.process.wait().unwrap().code(), Some(143));
    assert_eq!(project.json().unwrap()["ending"], "exit status 143");
}

#[test]
fn reports_after_a_crash() {
    let project = program(
        "var field = sun.misc.Unsafe.class.getDeclaredField(\"theUnsafe\"); field.setAccessible(true);
         ((sun.misc.Unsafe) field.get(null)).putInt(1L << 46, 0);",
    );
    assert!(!project.phin("trace --json -cp app app.Main").status.success());
    let report = project.json().unwrap();
    assert_says(report["ending"].as_str().unwrap(), &["crashed"]);
    assert!(class(&report, "app.Main")["initialised"].is_object());
}

#[test]
fn names_stay_text() {
    let project = program("throw new LinkageError(\"</script><img>\\u001b[2J\\u202e\");");
    let text = project.problems("app");
    assert_says(&text, &["</script><img>\\u001b[2J\\u202e"]);
    project.phin("trace -cp app app.Main");
    assert!(!fs::read_to_string(project.path().join("phin-trace.html")).unwrap().contains("<img>"));
    project.phin("trace --json -cp app app.Main");
    assert_eq!(
        project.json().unwrap()["problems"][0]["title"],
        "java.lang.LinkageError: </script><img>\u{1b}[2J\u{202e}"
    );
}

#[test]
fn bad_usage_runs_nothing() {
    let project = Project::new();
    for (line, message) in
        [("trace --text", "no program to run"), ("trace -o absent/page.html -version", "cannot write")]
    {
        let output = project.phin(line);
        assert_eq!(output.status.code(), Some(2));
        assert_says(&String::from_utf8_lossy(&output.stderr), &[message]);
    }
}

#[test]
fn a_plain_run_explains_only_on_a_terminal() {
    let project = Project::new();
    project.compile("lib", ".", &["package lib; public class Api {}"]);
    project.compile("app", "lib", &[&main_class("new lib.Api();")]);
    assert!(!String::from_utf8_lossy(&project.phin("-cp app app.Main").stderr).contains("phin"));
    let mut terminal = project.command("script");
    terminal.env("PHIN", phin_path()).args(["-qec", "\"$PHIN\" -cp app app.Main", "/dev/null"]);
    let output = terminal.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let text = String::from_utf8_lossy(&output.stdout);
    let (trace, explanation) = text.split_once("phin explains:").unwrap();
    assert_says(trace, &["NoClassDefFoundError"]);
    assert_says(explanation, &["loader 'app' cannot find lib.Api", "loader 'app' reads app"]);
}
