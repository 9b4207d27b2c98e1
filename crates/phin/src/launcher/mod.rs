//! What `bin/java` does: read the command line, create the VM on a new thread, and run the program on that thread.
//!
//! Past `create_vm` the launcher uses only JNI, so it needs nothing that a program embedding the VM would not have.

mod actions;
mod jni;
mod versions;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::{env, fs, process, thread};

use phin::allocator;
use phin_classpath::{Jar, Jdk, Manifest};
use phin_options::{Action, Main, Options, Report, Stream};

use crate::home::Tool;

/// The exit status, unless the program chooses its own with `System.exit`.
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    Failure = 1,
}

/// Returns only if no VM is started. Otherwise the VM's main thread ends the process.
pub fn launch(arguments: impl Iterator<Item = OsString>) -> Status {
    let mut report = Report::default();
    let (tool, arguments) = (env::args_os().next().and_then(|program| Tool::invoked(&program)), arguments.collect());
    let arguments = if let Some(tool) = &tool { tool.command_line(arguments) } else { arguments };
    let is_java = tool.as_ref().is_none_or(Tool::is_java);
    let variable = |name: &str| env::var_os(name).filter(|_| is_java || name != "JDK_JAVA_OPTIONS");
    let jdk = tool.map_or_else(Jdk::find, |tool| Jdk::at(&tool.home)).map_err(|error| error.to_string());
    let options = jdk.map(|jdk| (Options::parse_on(jdk.feature_version(), arguments, variable, &mut report), jdk));
    print(Stream::Stdout, report.stdout);
    print(Stream::Stderr, report.stderr);
    let started =
        options.and_then(|(options, jdk)| options.map_or(Ok(Status::Failure), |options| start(&options, jdk)));
    started.unwrap_or_else(|error| {
        print(Stream::Stderr, format_args!("Error: {error}\n"));
        Status::Failure
    })
}

fn start(options: &Options, jdk: Jdk) -> Result<Status, String> {
    // Where the release file lacks the version, only the library can tell it.
    let runtime = jdk.release("JAVA_RUNTIME_VERSION");
    if let Some((stream, version)) = runtime.and_then(|runtime| short_version(&options.launch.action, runtime)) {
        print(stream, version);
        return Ok(Status::Success);
    }
    let manifest = match &options.launch.action {
        Action::Run { main: Main::Jar(jar), .. } => Some(read_manifest(jar.as_ref())?),
        _ => None,
    };
    let (builder, libraries) =
        (thread::Builder::new().stack_size(phin_jdk::main_stack_size(options)), jdk.library_folder());
    let main = || {
        allocator::claim_arena();
        let status = panic::catch_unwind(AssertUnwindSafe(|| run_vm(options, jdk, manifest.as_ref())));
        process::exit(status.unwrap_or_else(|_| process::abort()) as i32)
    };
    thread::scope(|scope| {
        builder.spawn_scoped(scope, main).map_err(|error| format!("Could not create the main thread: {error}"))?;
        phin_jdk::serve_vm(options, &libraries)
    })
}

fn short_version(action: &Action, runtime: &str) -> Option<(Stream, String)> {
    let phin = env!("CARGO_PKG_VERSION");
    Some(match action {
        Action::FullVersion(Stream::Stderr) => (Stream::Stderr, format!("openjdk full version \"{runtime}\"\n")),
        Action::FullVersion(Stream::Stdout) => (Stream::Stdout, format!("openjdk {runtime}\n")),
        Action::InternalVersion => (Stream::Stdout, format!("phin ({phin}) for linux-amd64 JRE ({runtime})\n")),
        _ => return None,
    })
}

/// java tells these two faults apart before it starts a VM.
fn read_manifest(path: &Path) -> Result<Manifest, String> {
    match Jar::open(path).and_then(|jar| jar.check_first_entry().and_then(|()| jar.manifest())) {
        Ok(Some(manifest)) => Ok(manifest),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied || fs::metadata(path).is_err() => {
            Err(format!("Unable to access jarfile {}", path.display()))
        }
        _ => Err(format!("Invalid or corrupt jarfile {}", path.display())),
    }
}

fn run_vm(options: &Options, jdk: Jdk, manifest: Option<&Manifest>) -> Status {
    let feature_version = jdk.feature_version();
    if io::stderr().is_terminal() {
        phin_trace::explain_uncaught_errors();
    }
    let vm = match jni::Vm::create(options, jdk) {
        Ok(vm) => vm,
        Err(error) => {
            print(Stream::Stdout, format_args!("Error occurred during initialization of VM\n{}\n", error.trim_end()));
            return Status::Failure;
        }
    };
    let status = actions::perform(&vm, options, manifest, feature_version);
    vm.shut_down();
    status
}

/// Unlike `print!`, this does not panic when the stream is closed.
fn print(stream: Stream, text: impl Display) {
    let _ = match stream {
        Stream::Stdout => write!(io::stdout(), "{text}"),
        Stream::Stderr => write!(io::stderr(), "{text}"),
    };
}
