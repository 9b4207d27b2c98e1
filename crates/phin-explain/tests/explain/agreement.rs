//! Applies binary-incompatible changes to generated libraries, and compares check's verdict on each of their users
//! with what HotSpot throws. `PHIN_SEED` chooses another mixture.

use std::collections::BTreeSet;
use std::fs;

use phin_explain::check::{Options, check};
use phin_explain::report::Standing;

use crate::support::{Project, with_main};

const LIBRARY: &str = "\
package LIB; public class Base { public int inherited; public int base() { return 1; } protected int guarded() { return 2; } }
package LIB; public class Thing extends Base { public static int total; public int size; public Thing() {} public int run(int x) { return x; } public static int make() { return 3; } }
package LIB; public class Open { public Open() {} public int hook() { return 4; } public int go() { return hook(); } }
package LIB; public interface Shape { int area(); default int sides() { return 0; } }
package LIB; public interface Named { }
package LIB; public interface Op { int apply(); }
package LIB; public class Util { public static int measure(Shape s) { return s.area() + s.sides(); } public static int call(Op op) { return op.apply(); } }
package LIB; public class Tool { public static int help() { return 5; } }
package LIB; public class Oops extends RuntimeException { }
package LIB; public interface Marker { }
";

/// Each change is a list of replacements in the library's source.
const CHANGES: &[&[(&str, &str)]] = &[
    &[("run(int x)", "run(int x, int y)")],
    &[("public int run(int x)", "public long run(int x)")],
    &[("public int run(", "private int run(")],
    &[("public int run(", "public static int run(")],
    &[("public static int make", "public int make")],
    &[("public static int make", "static int make")],
    &[("public int size", "public long size")],
    &[("public int size", "public static int size")],
    &[("public int size", "public final int size = 1")],
    &[("public static int total", "public int total")],
    &[("public static int total", "protected static int total")],
    &[("public Thing()", "public Thing(int x)")],
    &[("public Thing()", "Thing()")],
    &[("public class Thing", "public abstract class Thing")],
    &[("Thing extends Base", "Thing")],
    &[("public int inherited;", "")],
    &[("protected int guarded", "private int guarded")],
    &[("public class Open", "public final class Open")],
    &[("public int hook", "public final int hook")],
    &[
        ("public class Open", "public abstract class Open"),
        ("return hook();", "return more(); } abstract int more(); { "),
    ],
    &[(
        "class Open { public Open() {} public int hook() { return 4; } public int go",
        "interface Open { int hook(); default int go",
    )],
    &[("public class Tool", "public interface Tool")],
    &[("public class Tool", "class Tool")],
    &[("class Tool", "class Renamed")],
    &[("default int sides() { return 0; }", "int sides();")],
    &[("interface Named { }", "interface Named { default int sides() { return 1; } }")],
    &[("int apply();", "int apply(); int undo();"), ("op.apply()", "op.undo()")],
    &[("Oops extends RuntimeException", "Oops")],
    &[("class Oops", "class Mishap")],
    &[("interface Marker", "class Marker")],
    &[("interface Marker", "interface Mark")],
    &[("interface Marker { }", "sealed interface Marker { final class Only implements Marker { } }")],
    // These two are compatible.
    &[
        ("public int base() { return 1; }", ""),
        ("public int size;", "public int size; public int base() { return 6; }"),
    ],
    &[("int area();", "int area(); default int extra() { return 7; }")],
];

const USES: &[&str] = &[
    "new Thing().run(1);",
    "Thing.make();",
    "new Thing().size = 2;",
    "Thing.total++;",
    "new Thing().inherited++;",
    "new Thing().base();",
    "class Sub extends Base { int twice() { return guarded(); } } new Sub().twice();",
    "class Up { Base of(Thing thing) { return thing; } } new Up().of(null);",
    "new Open() { public int hook() { return 8; } }.go();",
    "Tool.help();",
    "java.util.function.IntSupplier help = Tool::help; help.getAsInt();",
    "class Both implements Shape, Named { public int area() { return 9; } } Util.measure(new Both());",
    "Util.call(() -> 10);",
    "class Catcher { void run() { try { hashCode(); } catch (Oops oops) { } } } new Catcher().run();",
    "new Marker() { }.hashCode();",
];

/// How `main` gets to the use.
const CONTEXTS: &[&str] = &[
    "Use.run();",
    "Runnable later = () -> Use.run(); later.run();",
    "new Thread() { public void run() { Use.run(); } }.run();",
    "class Early { static { Use.run(); } } new Early();",
    "try { Use.run(); } catch (Exception other) { }",
    "try { Use.run(); } catch (Throwable any) { throw any; }",
    "try { Use.run(); } catch (NoSuchMethodError absent) { }",
    "try { Use.run(); } catch (LinkageError absent) { }",
    "class Unused { void run() { Use.run(); } }",
    "if (run.Probe.has(\"java.util.List\")) Use.run();",
    "if (run.Probe.ABSENT) Use.run();",
    "if (!run.Probe.ABSENT) Use.run();",
];

const RUNNER: &str = r#"package run; public class Probe {
    public static final boolean ABSENT = has("absent.Library");
    public static boolean has(String name) { try { Class.forName(name); return true; } catch (ClassNotFoundException e) { return false; } }
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            try { Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) names); System.out.println(); }
            catch (java.lang.reflect.InvocationTargetException thrown) { System.out.println(thrown.getCause().getClass().getSimpleName()); }
        }
    }
}
"#;

/// What fails on a path of just one user and its library: as usual, and with every call followed.
fn errors_without_entry_point(project: &Project, user: &str) -> [BTreeSet<&'static str>; 2] {
    let library = user.split('x').next().unwrap().replace("app", "lib");
    for (jar, package) in [("app.jar", user), ("new.jar", &library)] {
        let folder = project.0.join("alone").join(user).join(package);
        fs::create_dir_all(&folder).unwrap();
        for file in fs::read_dir(project.0.join("classes").join(jar).join(package)).unwrap().flatten() {
            fs::hard_link(file.path(), folder.join(file.file_name())).unwrap();
        }
    }
    let (path, mut launch) = project.open(&format!("-cp alone/{user}")).unwrap();
    launch.own_code.clear();
    [false, true].map(|all| {
        let report = check(&path, &launch, &Options { all, ..Options::default() }, &mut |_, _| {}).unwrap();
        let failing = report.findings().filter(|(group, _)| group.standing == Standing::Fails);
        failing.map(|(_, finding)| finding.error.name()).collect()
    })
}

#[test]
fn verdicts_equal_what_hotspot_throws() {
    let seed = std::env::var("PHIN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut old, mut new, mut users, mut cases) = (String::new(), String::new(), RUNNER.to_owned(), Vec::new());
    for (library, change) in CHANGES.iter().enumerate() {
        let source = LIBRARY.replace("LIB", &format!("lib{library}"));
        new += &change.iter().fold(source.clone(), |source, (from, to)| {
            assert!(source.contains(from), "{from}");
            source.replace(from, to)
        });
        old += &source;
        for (index, statement) in USES.iter().enumerate() {
            let (package, context) = (format!("app{library}x{index}"), CONTEXTS[random.usize(..CONTEXTS.len())]);
            users += &format!(
                "package {package}; public class Main {{ public static void main(String[] a) {{ {context} }} }}\n"
            );
            users += &format!(
                "package {package}; import lib{library}.*; public class Use {{ static void run() {{ {statement} }} public static void main(String[] a) {{ run(); }} }}\n"
            );
            cases.push((format!("{package}.Use"), format!("{change:?} | {statement}")));
            cases.push((format!("{package}.Main"), format!("{change:?} | {statement} | {context}")));
        }
    }
    let project =
        Project::build("agreement", &format!("== old.jar\n{old}== new.jar\n{new}== app.jar old.jar\n{users}"));
    let arguments =
        ["-cp", "app.jar:new.jar", "run.Probe"].into_iter().chain(cases.iter().map(|(main, _)| main.as_str()));
    let thrown = project.tool("java", &Vec::from_iter(arguments));
    assert_eq!(thrown.lines().count(), cases.len());

    let (path, launch) = project.open("-cp app.jar:new.jar").unwrap();
    let mut disagreements = String::new();
    for ((main, description), thrown) in cases.iter().zip(thrown.lines()) {
        let report = check(&path, &launch, &with_main(main), &mut |_, _| {}).unwrap();
        let predicted = BTreeSet::from_iter(report.findings().map(|(_, finding)| finding.error.name()));
        if predicted != BTreeSet::from_iter(thrown.split_whitespace()) {
            disagreements += &format!("{main}: {description}\n  HotSpot throws [{thrown}], check says {predicted:?}\n");
        }
    }
    for (main, description) in cases.iter().step_by(2) {
        let [surveyed, followed] = errors_without_entry_point(&project, main.trim_end_matches(".Use"));
        if surveyed != followed {
            disagreements += &format!("{description}\n  a survey finds {surveyed:?}, the whole graph {followed:?}\n");
        }
    }
    assert!(disagreements.is_empty(), "seed {seed}:\n{disagreements}");
    let failures: Vec<_> = thrown.split_whitespace().collect();
    println!("{} programs, {} fail: {:?}", cases.len(), failures.len(), BTreeSet::from_iter(&failures));
    assert!(BTreeSet::from_iter(&failures).len() >= 5, "the mixture is too tame: {failures:?}");
}
