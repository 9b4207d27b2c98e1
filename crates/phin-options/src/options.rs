//! What a command line asks for.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::{Assertions, LogOutput, Switches};

#[derive(Clone, Debug)]
pub struct Options {
    /// That of the JDK which the command line was read for.
    pub feature_version: u32,
    /// The launcher's part, which the VM does not need.
    pub launch: Launch,
    /// System properties, each name once, in the platform's encoding. They override the VM's own (`java.home`,
    /// `java.vm.name`, ...). They include all that the JDK reads of other options: `java.class.path`,
    /// `sun.java.command`, `sun.java.launcher`, `jdk.module.*`, `jdk.boot.class.path.append` and
    /// `sun.nio.MaxDirectMemorySize`.
    pub properties: Vec<(OsString, OsString)>,
    /// What `RuntimeMXBean.getInputArguments` returns.
    pub input_arguments: Vec<OsString>,
    pub boot_class_path: BootClassPath,
    /// `--patch-module`: a module's name, and the entries to search before the image.
    pub patched_modules: Vec<(OsString, Vec<PathBuf>)>,
    pub assertions: Assertions,
    pub memory: Memory,
    pub verify: Verify,
    pub enable_preview: bool,
    /// `-verbose` and `-Xlog`. Every output takes at least one event.
    pub logs: Vec<LogOutput>,
    pub java_agents: Vec<JavaAgent>,
    /// Off with `-XX:+DisableAttachMechanism`.
    pub attach: bool,
    /// `-XX:+EnableDynamicAgentLoading`, if it is given.
    pub dynamic_agents: Option<bool>,
    /// Whether to start `jdk.internal.agent.Agent`, as `-Dcom.sun.management...` asks.
    pub management_agent: bool,
    /// `-XX:+ShowCodeDetailsInExceptionMessages`.
    pub helpful_null_messages: bool,
    /// `-XX:MaxJavaStackTraceDepth`. Zero means no limit.
    pub max_stack_trace_depth: u32,
    /// `-XX:ActiveProcessorCount`.
    pub processor_count: Option<u32>,
    /// `-Xrs`: leave SIGHUP, SIGINT, SIGTERM and SIGQUIT alone.
    pub reduce_signal_usage: bool,
    pub switches: Switches,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            feature_version: 17,
            launch: Launch::default(),
            properties: Vec::new(),
            input_arguments: Vec::new(),
            boot_class_path: BootClassPath::default(),
            patched_modules: Vec::new(),
            assertions: Assertions::default(),
            memory: Memory::default(),
            verify: Verify::Remote,
            enable_preview: false,
            logs: Vec::new(),
            java_agents: Vec::new(),
            attach: true,
            dynamic_agents: None,
            management_agent: false,
            helpful_null_messages: true,
            max_stack_trace_depth: 1024,
            processor_count: None,
            reduce_signal_usage: false,
            switches: Switches::default(),
        }
    }
}

impl Options {
    pub fn property(&self, name: &str) -> Option<&OsStr> {
        self.properties.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_os_str())
    }
}

/// The forms of `-Xbootclasspath`. After JDK 8, only appending is left.
#[derive(Clone, Debug, Default)]
pub struct BootClassPath {
    pub prepended: Vec<PathBuf>,
    /// In place of the JDK's own jars.
    pub replacement: Option<Vec<PathBuf>>,
    pub appended: Vec<PathBuf>,
}

/// Sizes are in bytes, and `None` leaves the choice to the VM.
#[derive(Clone, Debug)]
pub struct Memory {
    /// `-Xmx`. [`Memory::heap_limit`] applies the default.
    pub max_heap: Option<u64>,
    /// `-Xms`.
    pub initial_heap: Option<u64>,
    /// `-Xss`.
    pub thread_stack: Option<u64>,
    pub max_metaspace: Option<u64>,
    /// `-XX:MaxRAM`, which stands in for the machine's memory.
    pub max_ram: Option<u64>,
    pub max_ram_percentage: f64,
    /// `-XX:+DisableExplicitGC`.
    pub disable_explicit_gc: bool,
    /// `-XX:+ExitOnOutOfMemoryError`.
    pub exit_on_out_of_memory: bool,
    /// `-XX:ParallelGCThreads`, or 1 with `-XX:+UseSerialGC`.
    pub collector_threads: Option<u32>,
    /// Cleared by `-Xnoclassgc`.
    pub class_unloading: bool,
}

impl Default for Memory {
    fn default() -> Memory {
        Memory {
            max_heap: None,
            initial_heap: None,
            thread_stack: None,
            max_metaspace: None,
            max_ram: None,
            max_ram_percentage: 25.0,
            disable_explicit_gc: false,
            exit_on_out_of_memory: false,
            collector_threads: None,
            class_unloading: true,
        }
    }
}

impl Memory {
    /// The largest that the heap may grow. `physical_memory` is called only if the answer depends on it.
    pub fn heap_limit(&self, physical_memory: impl FnOnce() -> u64) -> u64 {
        /// A small machine gives the heap half of its memory, up to this much.
        const SMALL_HEAP: u64 = 126 << 20;
        self.max_heap.unwrap_or_else(|| {
            let memory = self.max_ram.unwrap_or_else(physical_memory);
            let share = (memory as f64 * self.max_ram_percentage / 100.0) as u64;
            share.max(SMALL_HEAP.min(memory / 2)).max(self.initial_heap.unwrap_or(0))
        })
    }
}

/// Which classes the bytecode verifier checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verify {
    None,
    /// All but the boot loader's.
    Remote,
    All,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JavaAgent {
    pub jar: PathBuf,
    pub arguments: Option<OsString>,
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub action: Action,
    /// `-showversion`: print the version before the action.
    pub show_version: Option<Stream>,
    /// The whole `-XshowSettings...` option.
    pub show_settings: Option<OsString>,
    pub show_module_resolution: bool,
    /// `--dry-run`: load the main class but do not call it.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    Run {
        main: Main,
        arguments: Vec<OsString>,
    },
    Version(Stream),
    /// `-fullversion`.
    FullVersion(Stream),
    /// `-Xinternalversion`.
    InternalVersion,
    Help(Stream),
    ExtraHelp(Stream),
    ListModules,
    DescribeModule(OsString),
    /// The JDK does the work as it builds the boot layer.
    ValidateModules,
    /// There is nothing to run: print the help and fail.
    #[default]
    Usage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Main {
    Class(OsString),
    Jar(OsString),
    /// `module` or `module/class`.
    Module(OsString),
    /// The compiler's launcher as `module/class`. The source file is the first argument.
    Source(OsString),
}

impl Main {
    pub fn name(&self) -> &OsStr {
        let (Main::Class(name) | Main::Jar(name) | Main::Module(name) | Main::Source(name)) = self;
        name
    }
}

/// Where the launcher prints: options with one dash use standard error, and those with two standard output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}
