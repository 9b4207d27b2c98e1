//! The VM's stage: the options that `JNI_CreateJavaVM` takes, in order, so that a later one overrides an earlier.

mod flag_table;
mod flags;
mod properties;
mod sources;

use std::fmt::Display;

use crate::text::{after, lossy, os, paths, size, split};
use crate::versions::Release;
use crate::{BootClassPath, Environment, JavaAgent, Launch, Optimise, Options, Refused, Report, Verify, log};
use flags::FlagState;
use properties::Properties;

const MIN_STACK: u64 = 136 << 10;
const MAX_STACK: u64 = 1 << 30;
const MIN_INITIAL_HEAP: u64 = 1 << 20;
const MIN_HEAP: u64 = 2 << 20;

/// The launcher's way of talking to the JDK, which `RuntimeMXBean` does not report.
const UNREPORTED: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

pub(crate) fn parse(
    release: Release,
    launch: Launch,
    command_line: Vec<Vec<u8>>,
    environment: Environment<'_>,
    report: &mut Report,
) -> Result<Options, Refused> {
    let all = sources::gather(command_line, environment, report)?;
    let options = Options { feature_version: release.0, launch, ..Options::default() };
    let mut parser =
        Parser { release, options, properties: Properties::new(release), flags: FlagState::new(&all), report };
    for option in &all {
        if parser.options.switches.apply(option).map_err(|error| parser.report.fatal(error))? {
            continue;
        }
        if UNREPORTED.iter().all(|prefix| after(option, prefix).is_none()) {
            parser.options.input_arguments.push(os(option));
        }
        parser.option(option)?;
    }
    parser.check_heap()?;
    if parser.flags.is_serial() {
        parser.options.memory.collector_threads = Some(1);
    }
    parser.finish_properties();
    Ok(parser.options)
}

struct Parser<'a> {
    release: Release,
    options: Options,
    properties: Properties,
    flags: FlagState,
    report: &'a mut Report,
}

impl Parser<'_> {
    fn option(&mut self, option: &[u8]) -> Result<(), Refused> {
        if let Some(definition) = after(option, "-D") {
            return self.define(definition);
        }
        let has_modules = self.release.has_modules();
        if self.options.assertions.apply(option)
            || has_modules && self.module_option(option)?
            || self.size_option(option)?
        {
            return Ok(());
        }
        match split(option, b':') {
            (b"-XX", Some(flag)) => self.flag(flag)?,
            (b"--enable-preview", None) if has_modules => self.options.enable_preview = true,
            (b"-verbose", None | Some(b"class")) => self.log(b"class+load,class+unload")?,
            (b"-verbose", Some(b"gc")) => self.log(b"gc")?,
            (b"-Xlog", configuration) if has_modules => self.log(configuration.unwrap_or_default())?,
            (b"-Xloggc", Some(file)) => self.log(&[b"gc:\"", file, b"\""].concat())?,
            (b"-Xverify", None | Some(b"all")) => self.options.verify = Verify::All,
            (b"-Xverify", Some(b"remote")) => self.options.verify = Verify::Remote,
            (b"-Xverify", Some(b"none")) if !self.release.warns_of_unverified_code() => {
                self.options.verify = Verify::None
            }
            (b"-Xverify", Some(b"none")) => {
                self.options.verify = Verify::None;
                self.warn(
                    "Options -Xverify:none and -noverify were deprecated in JDK 13 \
                     and will likely be removed in a future release.",
                );
            }
            (b"-Xverify", _) => {
                self.unrecognised(format_args!("Unrecognized verification option: {}", lossy(option)))?
            }
            (b"-Xbootclasspath/a", Some(list)) => self.options.boot_class_path.appended.extend(paths(list)),
            (b"-Xbootclasspath/p", Some(list)) if !has_modules => {
                self.options.boot_class_path.prepended.splice(0..0, paths(list));
            }
            (b"-Xbootclasspath", Some(list)) if !has_modules => {
                let replacement = Some(paths(list).collect());
                self.options.boot_class_path = BootClassPath { replacement, ..Default::default() };
            }
            (name @ (b"-Xbootclasspath" | b"-Xbootclasspath/p"), Some(_)) => {
                return Err(self
                    .report
                    .fatal_on_stdout(format_args!("{} is no longer a supported option.", lossy(name))));
            }
            (b"-javaagent", Some(agent)) => {
                let (jar, arguments) = split(agent, b'=');
                self.options.java_agents.push(JavaAgent { jar: os(jar).into(), arguments: arguments.map(os) });
                self.properties.add_module(b"java.instrument");
            }
            (b"-Xrs", None) => self.options.reduce_signal_usage = true,
            (b"-Xnoclassgc", None) => self.options.memory.class_unloading = false,
            (b"-Xint", None) => self.options.switches.optimise = Optimise::Never,
            (b"-Xmixed", None) => self.options.switches.optimise = Optimise::Hot,
            (b"-Xprof", None) => self.warn("Ignoring option -Xprof; support was removed in 10.0"),
            (b"-Xbatch", None) => self.options.switches.batch = true,
            (b"-Xcomp" | b"-Xdebug" | b"-Xnoagent", None)
            | (b"-Xshare", Some(b"auto" | b"on" | b"off"))
            | (b"-Xcheck", Some(b"jni"))
            | (b"-verbose", _) => {}
            (b"-Xshare", Some(b"dump")) => return Err(self.unsupported(option, "class data sharing archives")),
            (name, _) if matches!(name, b"-agentlib" | b"-agentpath") || name.starts_with(b"-Xrun") => {
                return Err(self.unsupported(option, "native agents, such as a debugger's"));
            }
            _ if self.release.has_illegal_access() && option.starts_with(b"--illegal-access=") => {
                self.properties.set(b"jdk.module.illegalAccess", split(option, b'=').1.unwrap_or_default());
            }
            _ if has_modules && option.starts_with(b"--illegal-access=") => {
                self.warn(format_args!("Ignoring option {}; support was removed in 17.0", lossy(option)));
            }
            _ => self.unrecognised(format_args!("Unrecognized option: {}", lossy(option)))?,
        }
        Ok(())
    }

    /// Applies `option` if it is `-Xmx` or the like, and tells whether it was.
    fn size_option(&mut self, option: &[u8]) -> Result<bool, Refused> {
        let Some((name, value)) = option.split_at_checked(4) else { return Ok(false) };
        let mut invalid = |what: &str, why: &str| self.report.fatal(format_args!("{what}: {}{why}", lossy(option)));
        let (memory, positive) = (&mut self.options.memory, size(value).filter(|&size| size > 0));
        match (name, value) {
            (b"-Xmx", _) => memory.max_heap = Some(positive.ok_or_else(|| invalid("Invalid maximum heap size", ""))?),
            (b"-Xms", _) if size(value).is_none() => return Err(invalid("Invalid initial heap size", "")),
            (b"-Xms", _) => memory.initial_heap = positive,
            (b"-Xmn", _) if positive.is_none() => return Err(invalid("Invalid initial young generation size", "")),
            (b"-Xmn", _) => {}
            (b"-Xss", _) if size(value).is_none() => return Err(invalid("Invalid thread stack size", "")),
            (b"-Xss", _) if positive > Some(MAX_STACK) => {
                let why = "\nThe specified size exceeds the maximum representable size.";
                return Err(invalid("Invalid thread stack size", why));
            }
            (b"-Xss", _) => memory.thread_stack = positive,
            (b"-Xma", [b'x', b'f', ratio @ ..]) | (b"-Xmi", [b'n', b'f', ratio @ ..]) => {
                if !lossy(ratio).parse().is_ok_and(|ratio: f64| (0.0..=1.0).contains(&ratio)) {
                    return Err(invalid(&format!("Bad {} heap free percentage size", lossy(&option[2..5])), ""));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check_heap(&mut self) -> Result<(), Refused> {
        let memory = &self.options.memory;
        let problem = match (memory.initial_heap, memory.max_heap) {
            _ if self.flags.collector_count() > 1 => "Multiple garbage collectors selected",
            (Some(initial), Some(max)) if initial > max => {
                "Initial heap size set to a larger value than the maximum heap size"
            }
            (_, Some(..MIN_HEAP)) => "Too small maximum heap",
            (Some(..MIN_INITIAL_HEAP), _) => "Too small initial heap",
            _ if matches!(memory.thread_stack, Some(..MIN_STACK)) => {
                let least = MIN_STACK >> 10;
                let text = format!("\nThe Java thread stack size specified is too small. Specify at least {least}k");
                return Err(self.report.fatal_on_stdout(text));
            }
            _ => return Ok(()),
        };
        Err(self.report.cannot_initialise(problem))
    }

    fn log(&mut self, configuration: &[u8]) -> Result<(), Refused> {
        log::configure(&mut self.options.logs, configuration).map_err(|error| {
            self.report.print(format_args!("[0.000s][error][logging] {error}"));
            let option = lossy(configuration);
            self.report.fatal(format_args!("Invalid -Xlog option '-Xlog:{option}', see error log for details."))
        })
    }

    fn warn(&mut self, text: impl Display) {
        if self.flags.print_warnings {
            self.report.note(format_args!("OpenJDK 64-Bit Server VM warning: {text}"));
        }
    }

    fn unrecognised(&mut self, text: impl Display) -> Result<(), Refused> {
        if self.flags.ignore_unrecognised { Ok(()) } else { Err(self.report.fatal(text)) }
    }

    /// Refuses an option that java has, because ignoring it would mislead.
    fn unsupported(&mut self, option: &[u8], feature: &str) -> Refused {
        self.report.fatal(format_args!("Unsupported option: {} (phin does not support {feature})", lossy(option)))
    }
}
