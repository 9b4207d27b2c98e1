//! Carries out a command line in a running VM. The JDK's `LauncherHelper` holds the rules for main classes and all
//! the texts, and ends the process itself when it has explained a fault.

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use phin_classpath::Manifest;
use phin_options::{Action, Main, Options, Stream};

use super::jni::{Class, Object, Pending, Value, Vm};
use super::versions::{self, MainForm};
use super::{Status, print, short_version};

const HELPER: &CStr = c"sun/launcher/LauncherHelper";
/// Only the helper can act on these attributes of a manifest.
const SPECIAL_ATTRIBUTES: [&str; 8] = [
    "Enable-Native-Access",
    "Launcher-Agent-Class",
    "Add-Exports",
    "Add-Opens",
    "JavaFX-Application-Class",
    "JavaFX-Preloader-Class",
    "JavaFX-Class-Path",
    "JavaFX-Feature-Proxy",
];
/// These let a program's own code watch how the main class is found.
const WATCHERS: [&str; 2] = ["java.system.class.loader", "java.security.manager"];

/// An exception that `main` throws is left pending, for the thread's handler to report as the thread ends.
pub(super) fn perform(vm: &Vm, options: &Options, manifest: Option<&Manifest>, feature_version: u32) -> Status {
    let launcher = Launcher { vm, options, manifest, feature_version };
    launcher.perform().unwrap_or_else(|Pending| {
        print(Stream::Stderr, "Error: A JNI error has occurred, please check your installation and try again\n");
        vm.describe_exception();
        Status::Failure
    })
}

struct Launcher<'a> {
    vm: &'a Vm,
    options: &'a Options,
    /// That of the jar to run.
    manifest: Option<&'a Manifest>,
    feature_version: u32,
}

impl<'a> Launcher<'a> {
    fn perform(&self) -> Result<Status, Pending> {
        let launch = &self.options.launch;
        if let Some(option) = &launch.show_settings {
            self.show_settings(option)?;
        }
        if launch.show_module_resolution {
            self.call_helper(c"showResolvedModules", c"()V", &[])?;
        }
        if let (Some(stream), false) = (launch.show_version, matches!(launch.action, Action::Version(_))) {
            self.print_version(stream)?;
        }
        match &launch.action {
            Action::Run { main, arguments } => return self.run(main, arguments),
            Action::Usage => return self.print_help(Stream::Stderr).map(|()| Status::Failure),
            Action::Version(stream) => self.print_version(*stream)?,
            Action::Help(stream) => self.print_help(*stream)?,
            Action::ExtraHelp(stream) => self.call_helper(c"printXUsageMessage", c"(Z)V", &[to_stderr(*stream)])?,
            Action::ListModules => self.call_helper(c"listModules", c"()V", &[])?,
            Action::DescribeModule(name) => {
                self.call_helper(c"describeModule", c"(Ljava/lang/String;)V", &[self.string(name)?.into()])?;
            }
            Action::FullVersion(_) | Action::InternalVersion => {
                let runtime = self.vm.property(self.string("java.runtime.version".as_ref())?)?;
                short_version(&launch.action, &runtime).into_iter().for_each(|(stream, text)| print(stream, text));
            }
            // This is over by the time that a VM has started.
            Action::ValidateModules => {}
        }
        Ok(Status::Success)
    }

    fn run(&self, main: &Main, arguments: &[OsString]) -> Result<Status, Pending> {
        let class = self.load_main_class(main)?;
        let arguments = self.vm.string_array(arguments.iter().map(|argument| self.string(argument)))?;
        if self.options.launch.dry_run {
            return Ok(Status::Success);
        }
        let form = MainForm::read(self.vm, self.vm.class(HELPER)?, self.feature_version)?;
        let arguments = form.takes_arguments.then_some(arguments);
        // Finding the method initialises the class. java reports a failure there without the thread's handler.
        let outcome = if form.is_static {
            let main = self.vm.static_method(class, c"main", form.descriptor());
            main.map(|main| main.call_void(arguments.map(Value::from).as_slice()))
        } else {
            self.vm.call_on_new_instance(class, c"main", arguments)
        };
        Ok(match outcome {
            Ok(Ok(())) => Status::Success,
            Ok(Err(Pending)) => Status::Failure,
            Err(Pending) => {
                self.vm.describe_exception();
                Status::Failure
            }
        })
    }

    /// The main class of an ordinary jar, if it loads. Naming it saves the helper from opening the jar once more. Any
    /// fault is left for the helper to meet again and explain.
    fn main_class_of_jar(&self) -> Option<Main> {
        let manifest =
            self.manifest.filter(|manifest| SPECIAL_ATTRIBUTES.iter().all(|name| manifest.get(name).is_none()))?;
        let name = str::from_utf8(manifest.get("Main-Class")?).ok().filter(|name| name.is_ascii())?;
        let name = OsString::from(name.trim_matches(|letter| letter <= ' ').replace('/', "."));
        WATCHERS.iter().all(|property| self.options.property(property).is_none()).then_some(())?;
        let load = || {
            let loaders = self.vm.class(c"java/lang/ClassLoader")?;
            let loader = self.vm.static_method(loaders, c"getSystemClassLoader", c"()Ljava/lang/ClassLoader;")?;
            let descriptor = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
            let for_name = self.vm.static_method(self.vm.class(c"java/lang/Class")?, c"forName", descriptor)?;
            for_name.call_class(&[self.string(&name)?.into(), Value::Boolean(false), loader.call_object(&[])?.into()])
        };
        load().map_err(|Pending| self.vm.clear_exception()).ok().map(|_| Main::Class(name))
    }

    fn load_main_class(&self, main: &Main) -> Result<Class<'a>, Pending> {
        let resolved = self.main_class_of_jar();
        let main = resolved.as_ref().unwrap_or(main);
        let mode = match main {
            Main::Class(_) => 1,
            Main::Jar(_) => 2,
            Main::Module(_) => 3,
            Main::Source(_) => 4,
        };
        let descriptor = c"(ZILjava/lang/String;)Ljava/lang/Class;";
        let load = self.vm.static_method(self.vm.class(HELPER)?, c"checkAndLoadMain", descriptor)?;
        let name = match main {
            Main::Source(launcher) => versions::source_launcher(launcher, self.feature_version),
            _ => main.name(),
        };
        load.call_class(&[to_stderr(Stream::Stderr), Value::Int(mode), self.string(name)?.into()])
    }

    fn show_settings(&self, option: &OsStr) -> Result<(), Pending> {
        let memory = &self.options.memory;
        let [initial, max, stack] = [memory.initial_heap, memory.max_heap, memory.thread_stack]
            .map(|size| Value::Long(i64::try_from(size.unwrap_or(0)).unwrap_or(i64::MAX)));
        let arguments = [to_stderr(Stream::Stderr), self.string(option)?.into(), initial, max, stack];
        if versions::has_modules(self.feature_version) {
            return self.call_helper(c"showSettings", c"(ZLjava/lang/String;JJJ)V", &arguments);
        }
        let is_server = Value::Boolean(true);
        self.call_helper(c"showSettings", c"(ZLjava/lang/String;JJJZ)V", &[&arguments[..], &[is_server]].concat())
    }

    fn print_version(&self, stream: Stream) -> Result<(), Pending> {
        if !versions::has_modules(self.feature_version) {
            return self.vm.static_method(self.vm.class(c"sun/misc/Version")?, c"print", c"()V")?.call_void(&[]);
        }
        let class = self.vm.class(c"java/lang/VersionProps")?;
        self.vm.static_method(class, c"print", c"(Z)V")?.call_void(&[to_stderr(stream)])
    }

    fn print_help(&self, stream: Stream) -> Result<(), Pending> {
        self.call_helper(c"initHelpMessage", c"(Ljava/lang/String;)V", &[self.string("java".as_ref())?.into()])?;
        self.call_helper(c"printHelpMessage", c"(Z)V", &[to_stderr(stream)])
    }

    /// Decodes `text` as the JDK decodes file names. Every such encoding agrees with ASCII, which needs no Java code.
    fn string(&self, text: &OsStr) -> Result<Object<'a>, Pending> {
        if let Some(string) = self.vm.ascii_string(text.as_bytes()) {
            return string;
        }
        let decode =
            self.vm.static_method(self.vm.class(HELPER)?, c"makePlatformString", c"(Z[B)Ljava/lang/String;")?;
        decode.call_object(&[to_stderr(Stream::Stderr), self.vm.byte_array(text.as_bytes())?.into()])
    }

    fn call_helper(&self, name: &CStr, descriptor: &'static CStr, arguments: &[Value<'_>]) -> Result<(), Pending> {
        self.vm.static_method(self.vm.class(HELPER)?, name, descriptor)?.call_void(arguments)
    }
}

fn to_stderr(stream: Stream) -> Value<'static> {
    Value::Boolean(stream == Stream::Stderr)
}
