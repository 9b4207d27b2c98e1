//! Starting an agent from its jar, as the documentation of the package `java.lang.instrument` describes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use phin_classpath::Jar;
use phin_link::lookup_method;
use phin_vm::{Handle, JResult, KnownMethod, MethodRef, Obj, Thread, Thrown, errors, vm};

use super::transform::Round;
use super::{Agent, IMPLEMENTATION};
use crate::system::platform_string;
use crate::versions::{AGENT_WARNINGS, MODULES};

const ENTRY: &str = "(Ljava/lang/String;Ljava/lang/String;)V";

static CREATE: KnownMethod = KnownMethod::new(IMPLEMENTATION, "<init>", "(JZZ)V");
static CREATE_AND_WARN: KnownMethod = KnownMethod::new(IMPLEMENTATION, "<init>", "(JZZZ)V");
static PREMAIN: KnownMethod = KnownMethod::new(IMPLEMENTATION, "loadClassAndCallPremain", ENTRY);
static AGENTMAIN: KnownMethod = KnownMethod::new(IMPLEMENTATION, "loadClassAndCallAgentmain", ENTRY);
static LOAD_MODULE: KnownMethod =
    KnownMethod::new("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    CommandLine,
    ExecutableJar,
    Attach,
}

pub(super) enum Failure {
    /// The jar cannot be read, or names no agent.
    BadJar(String),
    NotOnClassPath(Thrown),
    Threw(Thrown),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Threw(thrown)
    }
}

impl Failure {
    pub fn into_thrown(self, t: &mut Thread) -> Thrown {
        match self {
            Failure::BadJar(message) => t.throw(errors::INTERNAL, message),
            Failure::NotOnClassPath(thrown) | Failure::Threw(thrown) => thrown,
        }
    }
}

/// Runs the agents of `-javaagent`.
pub(crate) fn start_agents(t: &mut Thread) -> JResult<()> {
    vm().options.java_agents.iter().try_for_each(|agent| {
        start(t, Occasion::CommandLine, &agent.jar, agent.arguments.as_deref())
            .map_err(|failure| failure.into_thrown(t))
    })
}

pub(super) fn start(t: &mut Thread, occasion: Occasion, jar: &Path, arguments: Option<&OsStr>) -> Result<(), Failure> {
    let (attribute, entry) = match occasion {
        Occasion::CommandLine => ("Premain-Class", &PREMAIN),
        Occasion::ExecutableJar => ("Launcher-Agent-Class", &AGENTMAIN),
        Occasion::Attach => ("Agent-Class", &AGENTMAIN),
    };
    let bad_jar = |fault: &str| Failure::BadJar(format!("{fault} {}", jar.display()));
    let manifest = t.blocking(|| Jar::open(jar).and_then(|jar| jar.manifest()).ok().flatten());
    let manifest = manifest.ok_or_else(|| bad_jar("Error opening zip file or JAR manifest missing :"))?;
    let value = |name| manifest.get(name).map(<[u8]>::trim_ascii);
    let class =
        value(attribute).ok_or_else(|| bad_jar(&format!("Failed to find {attribute} manifest attribute in")))?;
    let can = |capability| value(capability).is_some_and(|value| value.eq_ignore_ascii_case(b"true"));

    if occasion != Occasion::ExecutableJar {
        append_to_class_path(t, jar.as_os_str()).map_err(Failure::NotOnClassPath)?;
    }
    let real_jar = jar.canonicalize().unwrap_or_else(|_| jar.to_owned());
    for uri in value("Boot-Class-Path").unwrap_or_default().split(|&byte| byte == b' ').filter(|uri| !uri.is_empty()) {
        let path: Vec<u8> = percent_encoding::percent_decode(uri).take_while(|&byte| byte != b'?').collect();
        vm().loaders.append_to_boot_path(&real_jar.with_file_name("").join(OsStr::from_bytes(&path)));
    }

    if MODULES.apply() {
        let module = t.new_string("java.instrument")?;
        LOAD_MODULE.call(t, &[module.into()])?;
    }
    let cell = vm().metadata.permanent().root(Obj::NULL);
    let index = Agent::register(cell, jar.into(), can("Can-Retransform-Classes"));
    let capabilities = [index.into(), can("Can-Redefine-Classes").into(), can("Can-Set-Native-Method-Prefix").into()];
    let instrumentation = if AGENT_WARNINGS.apply() {
        let warns = occasion == Occasion::Attach && vm().options.dynamic_agents.is_none();
        CREATE_AND_WARN.construct(t, &[&capabilities[..], &[warns.into()]].concat())?
    } else {
        CREATE.construct(t, &capabilities)?
    };
    cell.set(t.get(instrumentation));
    // JDK 8 does not say when it gets an ordinary transformer.
    Agent::with(index, |agent| agent.has_transformers[Round::Ordinary as usize] |= !MODULES.apply());
    let class = t.new_string(&String::from_utf8_lossy(class))?;
    let arguments = arguments.map_or(Ok(Handle::NULL), |arguments| platform_string(t, arguments))?;
    entry.call(t, &[instrumentation.into(), class.into(), arguments.into()])?;
    Ok(())
}

/// A system class loader of the program's own need not allow this.
pub(super) fn append_to_class_path(t: &mut Thread, jar: &OsStr) -> JResult<()> {
    let loader = SYSTEM_LOADER.call(t, &[])?.object();
    let key = phin_classfile::MemberKey::new(b"appendToClassPathForInstrumentation", b"(Ljava/lang/String;)V");
    let append = lookup_method(t.get(loader).class(), &key).map(MethodRef::of);
    let Some(append) = append.filter(|append| !append.flags().is_static()) else {
        return Err(t.throw(errors::UNSUPPORTED_OPERATION, "Not supported"));
    };
    let jar = platform_string(t, jar)?;
    t.invoke(append, &[loader.into(), jar.into()]).map(drop)
}
