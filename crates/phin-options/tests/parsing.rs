//! What accepted command lines mean.

mod common;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use common::parse;
use phin_options::{Action, Decorator, LogDestination, LogEvent, Main, Optimise, Options, Report, Stream, Verify};

fn options(line: &str) -> Options {
    let (options, report) = parse(line);
    options.unwrap_or_else(|| panic!("{line}: {report:?}"))
}

fn properties(line: &str) -> String {
    let pairs = options(line).properties.into_iter().filter(|(name, _)| name != "sun.java.launcher");
    pairs.map(|(name, value)| format!("{}={}", name.display(), value.display())).collect::<Vec<_>>().join(" | ")
}

#[test]
fn each_way_of_launching_sets_its_properties() {
    assert_eq!(properties("Main -Da @b"), "java.class.path=. | sun.java.command=Main -Da @b");
    assert_eq!(properties("CLASSPATH=x -Da=1 -Db -Da=2=3"), "java.class.path=x | a=2=3 | b=");
    assert_eq!(properties("CLASSPATH=x -cp y -jar -Da a.jar"), "java.class.path=a.jar | a= | sun.java.command=a.jar");
    assert_eq!(
        properties("-p x -p y --add-modules a -javaagent:j -Djdk.module.addmods.0=z --module=m/C @b"),
        "java.class.path= | jdk.module.path=y | jdk.module.addmods.0=a | jdk.module.addmods.1=java.instrument | \
         jdk.module.main=m | sun.java.command=m/C @b"
    );
    let Action::Run { main: Main::Source(_), arguments } = options("--source 17 script a").launch.action else {
        panic!("not source-file mode");
    };
    assert_eq!(arguments, ["script", "a"]);
}

#[test]
fn some_options_end_the_line() {
    assert_eq!(options("--version -Xnonsense").launch.action, Action::Version(Stream::Stdout));
    assert_eq!(options("--list-modules -d x Main").launch.action, Action::ListModules);
    assert_eq!(options("-jar").launch.action, Action::Usage);
}

#[test]
fn variables_surround_the_command_line() {
    let line =
        "JAVA_TOOL_OPTIONS=-Da='1~2' JDK_JAVA_OPTIONS=-mx1g _JAVA_OPTIONS=-Dd PHIN_OPTIONS=--perf-map -Dc -cp x M";
    assert_eq!(options(line).input_arguments, ["-Da=1 2", "-Xmx1g", "-Dc", "-Dd"]);
}

#[test]
fn files_of_options_are_expanded() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let name = file.path().display();
    std::fs::write(&file, "# note\r\n\"-Da=1 \\\n  2\\t\" -Dlost# note\n'-Db=open\n-Dc=\\n Main '' @x").unwrap();
    assert_eq!(
        properties(&format!("-cp @@y @{name} @z")),
        "java.class.path=@y | a=1 2\t | b=open | c=\\n | sun.java.command=Main  @x @z"
    );
    std::fs::write(&file, "+DisableExplicitGC # note\nMaxHeapSize=0x10m").unwrap();
    let memory = options(&format!("-XX:Flags={name}")).memory;
    assert_eq!((memory.disable_explicit_gc, memory.max_heap), (true, Some(16 << 20)));
}

#[test]
fn the_most_specific_assertion_directive_wins() {
    let assertions = options("-ea:p.A -ea:p... -da:p... -ea:p.q... -ea:... -esa").assertions;
    let enabled = ["p/A", "p/B", "p/q/r/C", "pq/D", "E"].map(|name| assertions.enabled(name.as_bytes(), false));
    assert_eq!(enabled, [true, false, true, false, true]);
    assert!(assertions.enabled(b"java/lang/String", true));
}

#[test]
fn logs_add_up_by_output() {
    let logs = options("-verbose:gc -Xlog:class*,class+unload=off::tags,u -Xlog:gc+heap:x -Xlog:gc*:file=\"a:b\"").logs;
    assert_eq!(logs.len(), 2);
    assert_eq!(logs[0].events, [LogEvent::Gc, LogEvent::ClassLoad]);
    assert_eq!(logs[0].decorators, [Decorator::Uptime, Decorator::Tags]);
    assert_eq!(logs[1].destination, LogDestination::File("a:b".into()));
    assert_eq!(options("-verbose -Xlog:disable").logs, []);
    assert!(parse("-Xlog:nonsense").1.stdout.contains("Invalid tag 'nonsense'"));
}

#[test]
fn the_heap_limit_follows_the_machine() {
    let limit = |line, memory: u64| options(line).memory.heap_limit(|| memory << 20) >> 20;
    assert_eq!([limit("", 4096), limit("", 128), limit("-Xms2g", 4096), limit("-Xmx8m", 4096)], [1024, 64, 2048, 8]);
    assert_eq!(limit("-XX:MaxRAM=1g -XX:MaxRAMPercentage=75", 4096), 768);
}

#[test]
fn phins_switches_are_silent() {
    let (parsed, report) = parse("PHIN_OPTIONS=--gc-stress=7~--optimise=never --optimise=always --log=a,b -Xverify");
    let parsed = parsed.unwrap();
    assert_eq!((parsed.switches.gc_stress.unwrap().get(), parsed.switches.optimise), (7, Optimise::Always));
    assert_eq!((parsed.switches.log, parsed.verify), (vec!["a".into(), "b".into()], Verify::All));
    assert_eq!(report.stderr, "");
    for line in ["--gc-stress=0", "--optimise", "PHIN_OPTIONS=-Da"] {
        assert!(parse(line).0.is_none(), "{line}");
    }
}

#[test]
fn missing_features_are_refused_by_name() {
    for option in ["-agentlib:jdwp=transport=dt_socket", "-Xrunjdwp:x", "-XX:StartFlightRecording:duration=1s"] {
        let (options, report) = parse(&format!("-XX:+IgnoreUnrecognizedVMOptions {option}"));
        assert!(options.is_none() && report.stderr.starts_with(&format!("Unsupported option: {option} ")));
    }
}

#[test]
fn any_bytes_are_parsed_or_explained() {
    let starts =
        ["-D", "-Xlog:", "-XX:", "-XX:MaxRAMFraction=", "-Xss", "-Xmaxf", "-ea:", "--patch-module=", "-m", "-", ""];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut word = || {
            let start = starts[random.usize(..starts.len())].bytes();
            OsString::from_vec(
                start.chain((0..random.usize(..6)).map(|_| b"=:\"'+*,.09kgc \xFF"[random.usize(..15)])).collect(),
            )
        };
        let (arguments, variable, mut report) = ([word(), word()], word(), Report::default());
        let environment = |name: &str| (name == "CLASSPATH" || name.len() == variable.len()).then(|| variable.clone());
        let parsed = Options::parse_on([8, 17][random.usize(..2)], arguments, environment, &mut report);
        assert!(parsed.is_ok() || (report.stdout + &report.stderr).contains("Error"));
    }
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let arguments = [&b"-Da=\xFF"[..], b"Main", b"\xFE"].map(|bytes| OsString::from_vec(bytes.to_vec()));
    let options = Options::parse_on(17, arguments, |_| None, &mut Report::default()).unwrap();
    assert_eq!(options.property("a").unwrap().as_encoded_bytes(), b"\xFF");
    assert_eq!(options.property("sun.java.command").unwrap().as_encoded_bytes(), b"Main \xFE");
}

#[test]
fn each_jdk_has_its_own_options() {
    let accepted =
        |option: &str| [8, 11, 17, 25].map(|jdk| common::parse_on(jdk, &format!("{option} Main")).0.is_some());
    assert_eq!(accepted("-Xbootclasspath/p:a"), [true, false, false, false]);
    assert_eq!(accepted("-XX:+UseConcMarkSweepGC"), [true, true, false, false]);
    assert_eq!(accepted("--add-opens=a/b=c"), [false, true, true, true]);
    assert_eq!(accepted("-XX:+UseCompactObjectHeaders"), [false, false, false, true]);
    assert_eq!(accepted("--no-cache"), [true; 4]);
}
