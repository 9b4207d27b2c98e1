//! The `check` and `why` commands. Each takes the arguments after its name and returns the exit status.
//! The process is expected to exit then, so neither frees what it has read.

mod arguments;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::{env, fs};

use phin_classpath::Jdk;

use self::arguments::{Arguments, Command, Format};
use self::progress::Progress;
use crate::report::Baseline;
use crate::supply::{Launch, SearchPath};
use crate::text::printable;

const CLEAN: u8 = 0;
const FINDINGS: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Each thread that does the work calls `prepare_thread` first.
pub fn check(arguments: impl IntoIterator<Item = OsString>, prepare_thread: fn()) -> u8 {
    prepare_thread();
    run(Command::Check, arguments, |mut arguments, path, launch| {
        if let Some(file) = &arguments.baseline {
            let text = fs::read_to_string(file).map_err(|error| error.to_string());
            arguments.check.baseline =
                text.and_then(|text| Baseline::parse(&text)).map_err(|error| format!("{}: {error}", file.display()))?;
        }
        (arguments.check.leaks_memory, arguments.check.prepare_thread) = (true, Some(prepare_thread));
        let mut progress = Progress::new();
        let mut on_progress = |classes, methods| match methods {
            0 => progress.show(format_args!("reading: {classes} classes")),
            _ => progress.show(format_args!("checking: {classes} classes, {methods} methods")),
        };
        let report =
            crate::check::check(path, launch, &arguments.check, &mut on_progress).map_err(|error| error.to_string())?;
        if let Some(file) = &arguments.write_baseline {
            fs::write(file, report.to_baseline()).map_err(|error| format!("{}: {error}", file.display()))?;
        }
        let text = match arguments.format {
            Format::Text => report.to_text(arguments.check.all),
            Format::Json => report.to_json(),
            Format::Sarif => report.to_sarif(),
        };
        Ok((text, !report.fails() || arguments.write_baseline.is_some()))
    })
}

pub fn why(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    run(Command::Why, arguments, |arguments, path, launch| {
        let mut progress = Progress::new();
        let mut on_progress = |classes| progress.show(format_args!("searching: {classes} classes"));
        let answer = crate::why::why(
            path,
            launch,
            &arguments.subject.unwrap_or_default(),
            arguments.check.all,
            &mut on_progress,
        );
        Ok((answer.text, answer.is_found))
    })
}

/// `body` gives the output, and whether all is well.
fn run(
    command: Command,
    arguments: impl IntoIterator<Item = OsString>,
    body: impl FnOnce(Arguments, &SearchPath, &Launch) -> Result<(String, bool), String>,
) -> u8 {
    let name = command.name();
    let outcome = match Arguments::parse(command, arguments, env::var_os("CLASSPATH")) {
        Err(error) => Err(format!("{error} (see `phin {name} --help`)")),
        Ok(None) => Ok((command.help(), true)),
        Ok(Some(arguments)) => {
            open(&arguments).and_then(|(path, launch)| body(arguments, &ManuallyDrop::new(path), &launch))
        }
    };
    let written = outcome.and_then(|(text, is_well)| match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("standard output: {error}")),
        _ => Ok(if is_well { CLEAN } else { FINDINGS }),
    });
    written.unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "phin {name}: {}", printable(&error));
        BAD_INPUT
    })
}

fn open(arguments: &Arguments) -> Result<(SearchPath, Launch), String> {
    let jdk = arguments
        .jdk
        .as_deref()
        .map_or_else(Jdk::find, Jdk::at)
        .map_err(|error| error.to_string().replace('\n', " "))?;
    SearchPath::open(jdk, &arguments.target).map_err(|error| error.to_string())
}
