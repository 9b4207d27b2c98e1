//! Damages the signature files of signed jars, and compares check's verdict with what HotSpot throws.

use std::fs;

use crate::support::{Project, with_main};

const RECIPE: &str = r#"== app.jar
package app; public class Main { public static void main(String[] a) { } }
== host.jar
package host; import java.net.*; public class Load { public static void main(String[] jars) throws Exception {
    for (String jar : jars) {
        try { new URLClassLoader(new URL[] {new URL("file:" + jar)}).loadClass("app.Main"); System.out.println(); }
        catch (SecurityException refusal) { System.out.println(refusal.getMessage()); } } } }
"#;

type Damage = fn(&mut Vec<u8>);

#[test]
fn forged_signatures_are_refused_as_by_hotspot() {
    let project = Project::build("signatures", RECIPE);
    let run = |tool, words: String| project.tool(tool, &Vec::from_iter(words.split(' ')));
    let quick = "-J-XX:TieredStopAtLevel=1 -keystore keys.p12 -storepass secret";
    let mut jars = Vec::new();
    for key in ["RSA", "EC"] {
        run("keytool", format!("-genkeypair -alias {key} -keyalg {key} -dname CN=test {quick}"));
        run("jarsigner", format!("{quick} -sigfile V -signedjar {key}.jar app.jar {key}"));
        let damages: [(&str, Damage); 4] = [
            ("SF", |_| {}),
            ("SF", |text| text.extend(b"\r\n")),
            (key, |block| *block.last_mut().unwrap() ^= 1),
            (key, |block| block.truncate(100)),
        ];
        for (extension, damage) in damages {
            let (jar, name) = (format!("{}.jar", jars.len()), format!("META-INF/V.{extension}"));
            fs::copy(project.0.join(format!("{key}.jar")), project.0.join(&jar)).unwrap();
            project.run("unzip", &["-qo", &jar, &name]);
            let mut bytes = fs::read(project.0.join(&name)).unwrap();
            damage(&mut bytes);
            fs::write(project.0.join(&name), bytes).unwrap();
            project.run("zip", &["-q", &jar, &name]);
            jars.push(jar);
        }
    }
    let thrown = run("java", format!("-cp host.jar host.Load {}", jars.join(" ")));
    let predicted = jars.iter().map(|jar| {
        let report = project.check(&format!("-cp {jar}"), &with_main("app.Main")).unwrap();
        String::from_iter(report.findings().map(|(_, finding)| finding.message.as_str()))
    });
    for (predicted, thrown) in predicted.zip(thrown.lines()) {
        assert!(predicted.ends_with(thrown) && predicted.is_empty() == thrown.is_empty(), "{predicted} / {thrown}");
    }
    assert_eq!(thrown.matches("cannot verify signature block file").count(), 4, "{thrown}");
}
