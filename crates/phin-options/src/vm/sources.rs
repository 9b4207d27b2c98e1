//! Where the VM's options come from, besides the command line.

use crate::text::{after, lossy, read_file, split, words};
use crate::{Environment, Refused, Report, Switches};

const PHIN_VARIABLE: &str = "PHIN_OPTIONS";

/// All options in the order in which they apply, with the contents of options files in place.
pub(super) fn gather(
    command_line: Vec<Vec<u8>>,
    environment: Environment<'_>,
    report: &mut Report,
) -> Result<Vec<Vec<u8>>, Refused> {
    let own = split_words(&environment(PHIN_VARIABLE).unwrap_or_default(), PHIN_VARIABLE, report)?;
    if let Some(other) = own.iter().find(|option| Switches::default().apply(option) == Ok(false)) {
        return Err(report.fatal(format_args!("Unrecognized option in {PHIN_VARIABLE}: {}", lossy(other))));
    }
    let first = announced("JAVA_TOOL_OPTIONS", environment, report)?;
    let last = announced("_JAVA_OPTIONS", environment, report)?;
    let mut all = own;
    for option in first.into_iter().chain(command_line).chain(last) {
        if let Some(file) = after(&option, "-XX:VMOptionsFile=") {
            all.extend(options_file(file, report)?);
        } else if let Some(file) = after(&option, "-XX:Flags=") {
            all.extend(settings_file(file, report)?);
        } else {
            all.push(option);
        }
    }
    Ok(all)
}

fn announced(variable: &str, environment: Environment<'_>, report: &mut Report) -> Result<Vec<Vec<u8>>, Refused> {
    let Some(text) = environment(variable) else { return Ok(Vec::new()) };
    report.note(format_args!("Picked up {variable}: {}", lossy(&text)));
    split_words(&text, variable, report)
}

fn options_file(file: &[u8], report: &mut Report) -> Result<Vec<Vec<u8>>, Refused> {
    let name = lossy(file);
    let text = read_file(file).map_err(|_| report.fatal(format_args!("Could not open options file '{name}'")))?;
    let options = split_words(&text, &name, report)?;
    if options.iter().any(|option| option.starts_with(b"-XX:VMOptionsFile=")) {
        return Err(report.fatal(format_args!("The VM options file '{name}' may not refer to a VM options file.")));
    }
    Ok(options)
}

/// A settings file holds flags without their `-XX:`, and comments.
fn settings_file(file: &[u8], report: &mut Report) -> Result<Vec<Vec<u8>>, Refused> {
    let name = lossy(file);
    let text = read_file(file).map_err(|_| report.fatal(format_args!("Could not open settings file {name}")))?;
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').map(|line| split(line, b'#').0).collect();
    Ok(split_words(&lines.join(&b' '), &name, report)?.iter().map(|flag| [b"-XX:", &flag[..]].concat()).collect())
}

fn split_words(text: &[u8], source: &str, report: &mut Report) -> Result<Vec<Vec<u8>>, Refused> {
    words(text).ok_or_else(|| report.fatal(format_args!("Unmatched quote in {source}")))
}
