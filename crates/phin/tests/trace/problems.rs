//! Each kind of problem is found, and its explanation names the classes, jars and threads that matter.

use crate::project::{Project, assert_says, main_class};

const PLUGIN: &str = "package p; public class Plugin implements Runnable {
    static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
    public void run() { LOCAL.set(this); } }";

fn with_plugin(body: &str) -> String {
    let project = Project::new();
    project.jar("plugin", ".", &[PLUGIN]);
    project.compile("app", ".", &[&main_class(body)]);
    project.problems("app")
}

#[test]
fn a_caught_missing_method_names_the_shadowed_jar() {
    let project = Project::new();
    project.jar("old", ".", &["package lib; public class Api { public static void call(int n) {} }"]);
    project.jar("new", ".", &["package lib; public class Api { public static void call() {} }"]);
    project.compile("app", "new.jar", &[&main_class("try { lib.Api.call(); } catch (LinkageError e) {}")]);
    let expected =
        ["NoSuchMethodError", "and caught", "app.Main.main(", "it has void lib.Api.call(int)", "put new.jar before it"];
    assert_says(&project.problems("app:old.jar:new.jar"), &expected);
    assert_says(&project.problems("app:new.jar:old.jar"), &["0 problems"]);
}

#[test]
fn a_missing_supertype_names_its_subclass_and_a_near_miss() {
    let project = Project::new();
    project.jar("javax", ".", &["package javax.web; public interface Filter {}"]);
    project.jar("jakarta", ".", &["package jakarta.web; public interface Filter {}"]);
    project.jar("lib", "javax.jar", &["package lib; public class Own implements javax.web.Filter {}"]);
    project.compile("app", ".", &[&main_class("Class.forName(\"lib.Own\");")]);
    let expected =
        ["1 problem,", "never caught", "while defining lib.Own from lib.jar", "jakarta.jar has jakarta.web.Filter"];
    assert_says(&project.problems("app:lib.jar:jakarta.jar"), &expected);
}

#[test]
fn a_class_that_is_asked_for_by_name_counts_only_if_its_absence_is_fatal() {
    let project = Project::new();
    let body = r#"try { Class.forName("app.Extra"); } catch (Exception absent) { } Class.forName("other.Main");"#;
    project.compile("app", ".", &[&main_class(body)]);
    assert_says(&project.problems("app"), &["1 problem,", "ClassNotFoundException: other.Main", "app has app.Main"]);
    assert_says(&project.problems("src"), &["1 problem,", "ClassNotFoundException: app.Main", "reads src"]);
}

#[test]
fn a_swallowed_first_failure_is_recalled() {
    let project = Project::new();
    let limits = "package app; public class Limits { static int n = Integer.parseInt(\"ten\"); }";
    let body = "Thread t = new Thread(new java.util.concurrent.FutureTask<>(() -> Limits.n), \"early\");
                t.start(); t.join(); Limits.n++;";
    project.compile("app", ".", &[limits, &main_class(body)]);
    let problems = project.problems("app");
    let first = problems.split("\n2. ").next().unwrap();
    assert_says(
        first,
        &["Could not initialize class app.Limits", "in thread \"early\", with java.lang.NumberFormatException"],
    );
}

#[test]
fn a_sealed_package_names_both_jars() {
    let project = Project::new();
    project.write("sealed.txt", "Sealed: true\n");
    project.compile("one", ".", &["package lib; public class A {}"]);
    project.tool("jar cfm one.jar sealed.txt -C one .");
    project.jar("two", ".", &["package lib; public class B {}"]);
    project.compile("app", "one.jar:two.jar", &[&main_class("new lib.A(); new lib.B();")]);
    let expected =
        ["sealing violation", "one.jar seals the package", "two.jar does not seal the package, and has lib.B"];
    assert_says(&project.problems("app:one.jar:two.jar"), &expected);
}

#[test]
fn a_changed_signed_jar_names_its_signature() {
    let project = Project::new();
    project.jar("lib", ".", &["package lib; public class A {}"]);
    project.tool("keytool -genkeypair -keystore keys -storepass secret -alias maker -keyalg EC -dname CN=test");
    project.tool("jarsigner -keystore keys -storepass secret lib.jar maker");
    project.compile("lib", ".", &["package lib; public class A { int changed; }"]);
    project.tool("jar uf lib.jar -C lib lib/A.class");
    project.compile("app", "lib", &[&main_class("new lib.A();")]);
    assert_says(&project.problems("app:lib.jar"), &["digest error", "lib.jar is signed by META-INF/MAKER.SF, but"]);
}

#[test]
fn service_files_that_lack_or_invent_a_provider() {
    let project = Project::new();
    let sources = [
        "package app; public interface Codec {}",
        "package app; public class Listed implements Codec {}",
        "package app; public class Lost extends Listed {}",
        &main_class("ServiceLoader.load(Codec.class).forEach(codec -> {});"),
    ];
    project.compile("app", ".", &sources);
    project.write("app/META-INF/services/app.Codec", "app.Listed\n");
    assert_says(&project.problems("app"), &["never offered app.Lost:", "lists only [app.Listed]"]);
    project.write("app/META-INF/services/app.Codec", "app.Listed\napp.Lost\n");
    assert_says(&project.problems("app"), &["0 problems"]);
    project.write("app/META-INF/services/app.Codec", "app.Listed\napp.Lost\napp.Gone\n");
    assert_says(&project.problems("app"), &["ServiceConfigurationError", "lists app.Gone, on line 3"]);
}

#[test]
fn a_cast_between_namesakes_names_both_loaders() {
    let problems = with_plugin(
        "Object one = loader(\"plugin.jar\").loadClass(\"p.Plugin\").getConstructor().newInstance();
         try { ((Comparable<?>) one).toString(); } catch (ClassCastException unrelated) {}
         loader(\"plugin.jar\").loadClass(\"p.Plugin\").cast(one);",
    );
    assert_eq!(problems.matches("ClassCastException").count(), 1, "{problems}");
    assert_eq!(problems.matches("one copy is p.Plugin from plugin.jar, in loader java.net.URLClassLoader").count(), 2);
}

#[test]
fn a_class_that_only_another_loader_has() {
    for request in ["Class.forName(\"p.Plugin\")", "ClassLoader.getSystemClassLoader().loadClass(\"p.Plugin\")"] {
        let problems = with_plugin(&format!(
            "loader(\"plugin.jar\").loadClass(\"p.Plugin\"); try {{ {request}; }} catch (ClassNotFoundException e) {{}}
             try {{ Class.forName(\"p.Nowhere\"); }} catch (ClassNotFoundException e) {{}}"
        ));
        assert_says(
            &problems,
            &["1 problem,", "loader 'app' cannot find it", "from plugin.jar, but a loader never asks"],
        );
    }
}

#[test]
fn a_retired_loader_has_its_path() {
    let deploy = "URLClassLoader l = loader(\"plugin.jar\");
                  Runnable p = (Runnable) l.loadClass(\"p.Plugin\").getConstructor().newInstance();";
    let in_thread_local = with_plugin(&format!("{deploy} p.run(); l.close(); System.exit(0);"));
    assert_says(
        &in_thread_local,
        &["is closed, but", "thread \"main\"", ".threadLocals ->", ".value -> p.Plugin (from plugin.jar)"],
    );
    let in_static =
        with_plugin(&format!("{deploy} kept = List.of(p); loader(\"plugin.jar\").loadClass(\"p.Plugin\");"));
    assert_says(&in_static, &["is replaced, but", "static app.Main.kept ->"]);
    let weakly = with_plugin(&format!("{deploy} kept = new java.lang.ref.WeakReference<>(p); l.close();"));
    assert_says(&weakly, &["0 problems"]);
}

#[test]
fn initialisers_that_wait_for_each_other() {
    let project = Project::new();
    let class = |own: &str, other: &str| {
        format!(
            "package app; public class {own} {{ static int n; static {{ Gate.BOTH.arriveAndAwaitAdvance(); {other}.n++; }} }}"
        )
    };
    let gate = "package app; public class Gate { static final java.util.concurrent.Phaser BOTH = new java.util.concurrent.Phaser(2); }";
    let body = "new Thread(() -> A.n++, \"left\").start(); new Thread(() -> B.n++, \"right\").start();
                Gate.BOTH.awaitAdvance(0); System.out.println(); Thread.sleep(Long.MAX_VALUE);";
    project.compile("app", ".", &[&class("A", "B"), &class("B", "A"), gate, &main_class(body)]);
    let mut server = crate::reporting::Server::start(&project);
    let report = server.query_until(|report| report["problems"][0]["kind"] == "deadlock");
    let expected =
        ["left\\\" is initialising app.A, and waits for the initialiser of app.B", "right\\\" is initialising app.B"];
    assert_says(&report["problems"].to_string(), &expected);
}
