//! The launcher's stage: finds what to run, and respells the other options for the VM.

use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::vec;

use phin_classpath::expand_wildcards;

use crate::text::{after, lossy, os, split};
use crate::versions::Release;
use crate::{Action, Environment, Launch, Main, Refused, Report, Stream};

const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.Main";
const CLASS_PATH_PROPERTY: &str = "-Djava.class.path=";

/// Old spellings, and the VM's.
const SYNONYMS: [(&str, &str); 8] = [
    ("-verbosegc", "-verbose:gc"),
    ("-verify", "-Xverify:all"),
    ("-verifyremote", "-Xverify:remote"),
    ("-noverify", "-Xverify:none"),
    ("-noclassgc", "-Xnoclassgc"),
    ("-debug", "-Xdebug"),
    ("-t", "-Xt"),
    ("-Xdiag", "-Dsun.java.launcher.diag=true"),
];

/// For an option whose value may be the next argument: its long name, and what to call the value if it is missing.
pub(crate) fn valued_option(name: &[u8]) -> Option<(&[u8], &'static str)> {
    Some(match name {
        b"-cp" | b"-classpath" | b"--class-path" => (b"--class-path", "class path specification"),
        b"-p" | b"--module-path" => (b"--module-path", "module path specification"),
        b"--upgrade-module-path" => (name, "module path specification"),
        b"-m" | b"--module" => (b"--module", "module name"),
        b"-d" | b"--describe-module" => (b"--describe-module", "module name"),
        b"--source" => (name, "source version"),
        b"--add-modules"
        | b"--limit-modules"
        | b"--add-exports"
        | b"--add-opens"
        | b"--add-reads"
        | b"--patch-module"
        | b"--enable-native-access" => (name, "modules to be specified"),
        _ => return None,
    })
}

/// The action of an option that makes the launcher ignore the rest of the line.
pub(crate) fn final_action(option: &[u8]) -> Option<Action> {
    Some(match option {
        b"-version" => Action::Version(Stream::Stderr),
        b"--version" => Action::Version(Stream::Stdout),
        b"-fullversion" => Action::FullVersion(Stream::Stderr),
        b"--full-version" => Action::FullVersion(Stream::Stdout),
        b"-h" | b"-help" | b"-?" => Action::Help(Stream::Stderr),
        b"--help" => Action::Help(Stream::Stdout),
        b"-X" => Action::ExtraHelp(Stream::Stderr),
        b"--help-extra" => Action::ExtraHelp(Stream::Stdout),
        b"-Xinternalversion" => Action::InternalVersion,
        _ => return None,
    })
}

/// Separates the launcher's part of an expanded command line from the options for the VM.
pub(crate) fn parse(
    release: Release,
    arguments: Vec<Vec<u8>>,
    environment: Environment<'_>,
    report: &mut Report,
) -> Result<(Launch, Vec<Vec<u8>>), Refused> {
    let rest = arguments.into_iter();
    let mut parser =
        Parser { release, rest, launch: Launch::default(), vm_options: Vec::new(), mode: Mode::Class, report };
    if let Some(class_path) = environment("CLASSPATH") {
        parser.set_class_path(&class_path);
    }
    if let Some(action) = parser.read_options()? {
        parser.launch.action = action;
    }
    parser.pass("-Dsun.java.launcher=", b"SUN_STANDARD");
    Ok((parser.launch, parser.vm_options))
}

#[derive(PartialEq)]
enum Mode {
    Class,
    Jar,
    Module,
    Source,
}

struct Parser<'a> {
    release: Release,
    rest: vec::IntoIter<Vec<u8>>,
    launch: Launch,
    vm_options: Vec<Vec<u8>>,
    mode: Mode,
    report: &'a mut Report,
}

impl Parser<'_> {
    /// Returns the action, unless an earlier option such as `--list-modules` has the last word.
    fn read_options(&mut self) -> Result<Option<Action>, Refused> {
        while let Some(argument) = self.rest.next() {
            if !argument.starts_with(b"-") {
                return Ok(self.run(argument));
            }
            if !self.release.has_modules() && matches!(&*argument, [b'-', b'-', ..] | b"-p" | b"-m" | b"-d") {
                // The VM refuses it.
                self.vm_options.push(argument);
                continue;
            }
            if let Some(action) = final_action(&argument) {
                return Ok(Some(action));
            }
            let (name, attached) =
                if argument.starts_with(b"--") { split(&argument, b'=') } else { (&*argument, None) };
            let Some((long_name, what)) = valued_option(name) else {
                self.plain_option(argument)?;
                continue;
            };
            let value = match attached {
                Some([]) if long_name == b"--module" => None,
                Some(value) => Some(value.to_vec()),
                None => self.rest.next().filter(|next| !next.starts_with(b"-")),
            };
            let value = value.ok_or_else(|| self.report.error(format_args!("{} requires {what}", lossy(&argument))))?;
            match long_name {
                b"--class-path" => self.set_class_path(&value),
                b"--describe-module" => self.query(Action::DescribeModule(os(&value))),
                b"--source" => {
                    self.mode = Mode::Source;
                    self.pass("-Djdk.internal.javac.source=", &value);
                }
                b"--module" => {
                    self.set_mode(Mode::Module, name)?;
                    self.pass("-Djdk.module.main=", split(&value, b'/').0);
                    return Ok(self.run(value));
                }
                _ => self.vm_options.push([long_name, b"=", &value].concat()),
            }
        }
        Ok(if self.mode == Mode::Source { self.run_main(Main::Source(SOURCE_LAUNCHER.into()), None) } else { None })
    }

    fn plain_option(&mut self, option: Vec<u8>) -> Result<(), Refused> {
        if let Some(name) = self.release.deprecated_spelling(&option) {
            self.report
                .note(format_args!("Warning: {name} option is deprecated and may be removed in a future release."));
        }
        match &*option {
            b"-jar" if self.rest.len() == 0 => self.report.note("Error: -jar requires jar file specification"),
            b"-jar" => self.set_mode(Mode::Jar, &option)?,
            b"-showversion" => self.launch.show_version = Some(Stream::Stderr),
            b"--show-version" => self.launch.show_version = Some(Stream::Stdout),
            b"--dry-run" => self.launch.dry_run = true,
            b"--list-modules" => self.query(Action::ListModules),
            b"--validate-modules" => {
                self.query(Action::ValidateModules);
                self.pass("-Djdk.module.validation=", b"true");
            }
            b"--show-module-resolution" => {
                self.launch.show_module_resolution = true;
                self.pass("-Djdk.module.showModuleResolution=", b"true");
            }
            b"-server" | b"-client" => {}
            b"-d64" if !self.release.has_modules() => {}
            b"-cs" | b"-checksource" | b"-noasyncgc" => {
                self.report.note(format_args!("Warning: {} option is no longer supported.", lossy(&option)));
            }
            b"-Xfuture" if !self.release.warns_of_unverified_code() => self.pass("-Xverify:", b"all"),
            b"-Xfuture" => {
                self.report.note("Warning: -Xfuture option is deprecated and may be removed in a future release.");
                self.pass("-Xverify:", b"all");
            }
            [b'-', rest @ ..] if matches!(rest, [b's', b's', ..] | [b'm', b's' | b'x', ..]) => self.pass("-X", rest),
            _ => match split(&option, b':').0 {
                b"-XshowSettings" => self.launch.show_settings = Some(os(&option)),
                // As with java on a machine that has no display, there is no splash screen.
                b"-splash" => {}
                _ => {
                    let synonym = SYNONYMS.iter().find(|(old, _)| old.as_bytes() == option);
                    self.vm_options.push(synonym.map_or(option, |(_, new)| new.as_bytes().to_vec()));
                }
            },
        }
        Ok(())
    }

    /// Asks about modules instead of running anything. The first such option counts.
    fn query(&mut self, action: Action) {
        if self.launch.action == Action::Usage {
            self.launch.action = action;
        }
    }

    fn set_mode(&mut self, mode: Mode, option: &[u8]) -> Result<(), Refused> {
        if self.mode == Mode::Source {
            return Err(self.report.error(format_args!("Option {} is not allowed with --source", lossy(option))));
        }
        self.mode = mode;
        Ok(())
    }

    /// `target` is the first argument that is no option.
    fn run(&mut self, target: Vec<u8>) -> Option<Action> {
        if self.mode == Mode::Class {
            if !self.vm_options.iter().any(|option| after(option, CLASS_PATH_PROPERTY).is_some()) {
                self.set_class_path(b".");
            }
            if self.release.runs_source_files() && target.ends_with(b".java") && Path::new(&os(&target)).exists() {
                self.mode = Mode::Source;
            }
        }
        match self.mode {
            Mode::Class => self.run_main(Main::Class(os(&target)), None),
            Mode::Module => self.run_main(Main::Module(os(&target)), None),
            Mode::Source => self.run_main(Main::Source(SOURCE_LAUNCHER.into()), Some(target)),
            Mode::Jar => {
                self.pass(CLASS_PATH_PROPERTY, &target);
                self.run_main(Main::Jar(os(&target)), None)
            }
        }
    }

    fn run_main(&mut self, main: Main, first_argument: Option<Vec<u8>>) -> Option<Action> {
        if self.mode == Mode::Source {
            self.pass("--add-modules=", b"ALL-DEFAULT");
        }
        let arguments: Vec<_> = first_argument.into_iter().chain(&mut self.rest).map(OsStringExt::from_vec).collect();
        let command: Vec<_> = [main.name()].into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect();
        self.pass("-Dsun.java.command=", command.join(" ".as_ref()).as_bytes());
        (self.launch.action == Action::Usage).then_some(Action::Run { main, arguments })
    }

    fn set_class_path(&mut self, class_path: &[u8]) {
        self.pass(CLASS_PATH_PROPERTY, expand_wildcards(&os(class_path)).as_bytes());
    }

    fn pass(&mut self, prefix: &str, value: &[u8]) {
        self.vm_options.push([prefix.as_bytes(), value].concat());
    }
}
