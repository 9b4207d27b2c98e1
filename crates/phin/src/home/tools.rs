//! The JDK's tools. Each is only a launcher with a fixed main class.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use phin_classpath::expand_wildcards;

const JAVA: &str = "java";
const ALL_MODULES: &[&str] = &["--add-modules=ALL-DEFAULT"];

/// Names, main classes and options for the VM. The tools that read HotSpot's memory or its files are left out.
const TOOLS: [(&str, &str, &[&str]); 19] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    ("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    ("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    ("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    ("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.0).chain([JAVA])
}

/// This executable, as a file in the `bin` of a home.
pub struct Tool {
    pub home: PathBuf,
    name: &'static str,
}

impl Tool {
    /// `program` is the first word of the command line. Under its own name, phin makes no system call for this.
    pub fn invoked(program: &OsStr) -> Option<Tool> {
        let executable = (Path::new(program).file_name()? != "phin").then(env::current_exe)?.ok()?;
        let name = names().find(|name| executable.ends_with(Path::new("bin").join(name)))?;
        let home = executable.parent()?.parent()?;
        super::is_home(home).then(|| Tool { home: home.to_owned(), name })
    }

    pub fn is_java(&self) -> bool {
        self.name == JAVA
    }

    /// The command line for `java` that does what the tool would with these arguments.
    pub fn command_line(&self, arguments: Vec<OsString>) -> Vec<OsString> {
        let Some(&(_, main, options)) = TOOLS.iter().find(|tool| tool.0 == self.name) else { return arguments };
        let joined = |start: &str, value: &OsStr| [OsStr::new(start), value].join(OsStr::new(""));
        let mut line: Vec<OsString> = options.iter().map(OsString::from).collect();
        // The compiler reads its default class path from these.
        line.push(joined("-Dapplication.home=", self.home.as_os_str()));
        line.extend(env::var_os("CLASSPATH").map(|path| joined("-Denv.class.path=", &expand_wildcards(&path))));

        let mut own: Vec<OsString> = Vec::new();
        for argument in arguments {
            let is_class_path = matches!(self.name, "javac" | "javadoc")
                && own.last().is_some_and(|last| last == "-cp" || last == "-classpath" || last == "--class-path");
            match argument.as_bytes().strip_prefix(b"-J") {
                Some(option) => line.push(OsStr::from_bytes(option).into()),
                None if is_class_path => own.push(expand_wildcards(&argument)),
                None => own.push(argument),
            }
        }
        line.into_iter().chain(["-m".into(), main.into()]).chain(own).collect()
    }
}
