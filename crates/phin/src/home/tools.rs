//! The JDK's tools. Each is only a launcher with a fixed main class.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, process};

use phin_classpath::expand_wildcards;

const JAVA: &str = "java";
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

/// Names, main classes and options for the VM. The tools that read HotSpot's memory or its files are left out.
const TOOLS: [(&str, &str, &[&str]); 22] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    ("javah", "jdk.compiler/com.sun.tools.javah.Main", &[]),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    ("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", ALL_MODULES),
    ("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    ("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    ("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    ("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    ("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

const JAVADOC_8: &str = "com.sun.tools.javadoc.Main";

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.0).chain([JAVA])
}

/// This executable, as a file in the `bin` of a home.
pub struct Tool {
    pub home: PathBuf,
    name: String,
}

impl Tool {
    /// `program` is the first word of the command line. Under its own name, phin makes no system call for this.
    pub fn invoked(program: &OsStr) -> Option<Tool> {
        let executable = (Path::new(program).file_name()? != "phin").then(env::current_exe)?.ok()?;
        let (name, bin) = (executable.file_name()?.to_str()?, executable.parent()?);
        let home = bin.parent().filter(|home| bin.ends_with("bin") && super::is_home(home))?;
        Some(Tool { home: home.to_owned(), name: name.to_owned() })
    }

    pub fn is_java(&self) -> bool {
        self.name == JAVA
    }

    /// The command line for `java` that does what the tool would with these arguments. A tool that phin lacks
    /// ends the process instead.
    pub fn command_line(&self, arguments: Vec<OsString>) -> Vec<OsString> {
        if self.is_java() {
            return arguments;
        }
        let Some(&(name, main, options)) = TOOLS.iter().find(|tool| tool.0 == self.name) else {
            let real = self.home.join(super::MARKER).join("bin").join(&self.name);
            eprintln!("Error: phin has no {}. The JDK's own, which runs on HotSpot, is {}.", self.name, real.display());
            process::exit(1)
        };
        if matches!(name, "jlink" | "jpackage") {
            eprintln!("Note: an image that {name} makes runs on HotSpot, not on phin.");
        }
        let joined = |start: &str, value: &OsStr| [OsStr::new(start), value].join(OsStr::new(""));
        let (mut line, entry_point): (Vec<OsString>, _) = if self.home.join("lib/modules").exists() {
            (options.iter().map(OsString::from).collect(), vec!["-m".into(), main.into()])
        } else {
            let class = if name == "javadoc" { JAVADOC_8 } else { main.rsplit('/').next().unwrap_or(main) };
            (vec!["-cp".into(), self.home.join("lib/tools.jar").into()], vec![OsString::from(class)])
        };
        // The compiler reads its default class path from these.
        line.push(joined("-Dapplication.home=", self.home.as_os_str()));
        line.extend(env::var_os("CLASSPATH").map(|path| joined("-Denv.class.path=", &expand_wildcards(&path))));

        let mut own: Vec<OsString> = Vec::new();
        for argument in arguments {
            let is_class_path = matches!(name, "javac" | "javadoc")
                && own.last().is_some_and(|last| last == "-cp" || last == "-classpath" || last == "--class-path");
            match argument.as_bytes().strip_prefix(b"-J") {
                Some(option) => line.push(OsStr::from_bytes(option).into()),
                None if is_class_path => own.push(expand_wildcards(&argument)),
                None => own.push(argument),
            }
        }
        line.into_iter().chain(entry_point).chain(own).collect()
    }
}
