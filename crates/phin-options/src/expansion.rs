//! What comes before parsing: `JDK_JAVA_OPTIONS` and @argfiles.

use crate::launcher::{final_action, valued_option};
use crate::text::{after, lossy, read_file, split, words};
use crate::{Environment, Refused, Report, argfile};
use std::io;

const OPTIONS_VARIABLE: &str = "JDK_JAVA_OPTIONS";

/// Puts `JDK_JAVA_OPTIONS` in front, and expands @argfiles up to the main class.
pub(crate) fn expand(
    arguments: impl Iterator<Item = Vec<u8>>,
    environment: Environment<'_>,
    report: &mut Report,
) -> Result<Vec<Vec<u8>>, Refused> {
    let mut line = Expansion::default();
    if let Some(variable) = environment(OPTIONS_VARIABLE) {
        report.note(format_args!("NOTE: Picked up {OPTIONS_VARIABLE}: {}", lossy(&variable)));
        let place = format!("in environment variable {OPTIONS_VARIABLE}");
        for word in words(&variable).ok_or_else(|| report.error(format_args!("Unmatched quote {place}")))? {
            let start = line.arguments.len();
            line.add(word.clone(), report)?;
            if let Some(option) = line.arguments[start..].iter().find(|option| decides_the_action(option)) {
                let file = if *option == word { String::new() } else { format!(" in {}", lossy(&word)) };
                return Err(report.error(format_args!("Option {}{file} is not allowed {place}", lossy(option))));
            }
            if line.is_past_main {
                return Err(report.error(format_args!("Cannot specify main class {place}")));
            }
        }
    }
    for argument in arguments {
        line.add(argument, report)?;
    }
    Ok(line.arguments)
}

fn decides_the_action(option: &[u8]) -> bool {
    final_action(option).is_some() || matches!(split(option, b'=').0, b"-jar" | b"-m" | b"--module" | b"--dry-run")
}

#[derive(Default)]
struct Expansion {
    arguments: Vec<Vec<u8>>,
    expects_value: bool,
    is_past_main: bool,
    files_disabled: bool,
}

impl Expansion {
    fn add(&mut self, argument: Vec<u8>, report: &mut Report) -> Result<(), Refused> {
        match after(&argument, "@").filter(|_| !self.is_past_main && !self.files_disabled) {
            None | Some([]) => self.push(argument),
            Some(escaped @ [b'@', ..]) => self.push(escaped.to_vec()),
            Some(file) => {
                let text = read_file(file).map_err(|error| match error.kind() {
                    io::ErrorKind::IsADirectory => report.error(format_args!("loading: {}", lossy(file))),
                    io::ErrorKind::FileTooLarge => report.error(format_args!("`{}' is too large", lossy(file))),
                    _ => report.error(format_args!("could not open `{}'", lossy(file))),
                })?;
                argfile::arguments(&text).into_iter().for_each(|argument| self.push(argument));
            }
        }
        Ok(())
    }

    fn push(&mut self, argument: Vec<u8>) {
        self.is_past_main |= argument.starts_with(b"--module=") || !(argument.starts_with(b"-") || self.expects_value);
        self.expects_value = valued_option(&argument).is_some_and(|(name, _)| name != b"--module");
        self.files_disabled |= argument == b"--disable-@files";
        self.arguments.push(argument);
    }
}
