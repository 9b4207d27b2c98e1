//! What is refused, and in which words, with the JDK's own `java` as the reference.

mod common;

use std::process::{Command, Output};

use common::{parse, split};
use phin_classpath::Jdk;

fn java(line: &str) -> Output {
    let (variables, arguments) = split(line);
    let mut java = Command::new(Jdk::find().unwrap().home().join("bin/java"));
    java.env_clear().envs(variables).args(arguments).output().unwrap()
}

#[test]
fn refusals_have_javas_words() {
    let options = "-Xmx -Xmx0 -Xmx1m -Xmx99999999999999999999 -Xmx+1g -Xmsx -Xms1k -Xssx -Xss100k -Xss2g -Xmnx -Xmaxfx \
        -Xminfx -XX: -XX:Nonsense=3 -XX:-Nonsense -XX:MaxMetaspaceSize=x -XX:MaxDirectMemorySize=-1 \
        -XX:MaxRAMPercentage=200 -XX:+MaxRAMPercentage -XX:UseSerialGC -XX:UseSerialGC=true -XX:+UseEpsilonGC \
        -XX:+PrintInlining -XX:+UseConcMarkSweepGC -XX:TieredStopAtLevel=9 -XX:MaxJavaStackTraceDepth=-1 -XX:Flags=absent \
        -XX:VMOptionsFile=absent -Xverify:x -eax -esa:x -Xbootclasspath/p:x -Xbootclasspath:x -Djava.ext.dirs=x \
        -Djava.endorsed.dirs=x -d64 -t -Xshare:x --module= --patch-module=x --foo=bar --disable-@files @absent @. \
        -cp -p -m -d --source --add-opens --upgrade-module-path";
    let lines = [
        "-Xms2g -Xmx1g",
        "-XX:+UseG1GC -XX:+UseSerialGC",
        "-XX:+IgnoreUnrecognizedVMOptions -XX:MaxRAM=x",
        "--source 11 -m x",
        "-noverify -Xprof -cs -Xfuture --illegal-access=permit -Xnonsense",
        "JAVA_TOOL_OPTIONS=-Da='x",
        "JAVA_TOOL_OPTIONS=-noverify _JAVA_OPTIONS= JDK_JAVA_OPTIONS=-Da",
        "JDK_JAVA_OPTIONS=-Da='x",
        "JDK_JAVA_OPTIONS=-cp~x~Main",
        "JDK_JAVA_OPTIONS=--dry-run",
    ];
    for line in options.split_whitespace().chain(lines).map(|line| format!("{line} -version")) {
        let ((options, report), expected) = (parse(&line), java(&line));
        assert!(options.is_none() && expected.status.code() == Some(1), "{line}");
        assert_eq!(report.stdout, String::from_utf8_lossy(&expected.stdout), "{line}");
        assert_eq!(report.stderr, String::from_utf8_lossy(&expected.stderr), "{line}");
    }
}

#[test]
fn every_flag_of_hotspot_is_accepted_at_its_default() {
    let unlock = "-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions";
    let listing = String::from_utf8(java(&format!("{unlock} -XX:+PrintFlagsFinal -version")).stdout).unwrap();
    assert!(listing.lines().count() > 500);
    for row in listing.lines().skip(1) {
        let words: Vec<_> = row.split_whitespace().collect();
        let flag = match (words[1], words[3]) {
            ("PrintFlagsFinal" | "StartFlightRecording", _) => continue,
            (name, "true") => format!("+{name}"),
            (name, "false") => format!("-{name}"),
            (name, value) => format!("{name}={}", if value.starts_with('{') { "" } else { value }),
        };
        let (options, report) = parse(&format!("{unlock} -XX:{flag} Main"));
        assert!(options.is_some() && report.stderr.is_empty(), "{flag}: {report:?}");
    }
}
