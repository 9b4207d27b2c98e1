//! The options of `phin trace`, which end where java's begin.

use std::ffi::OsString;
use std::path::PathBuf;

pub const HELP: &str = include_str!("help.txt");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    #[default]
    Html,
    Json,
    Text,
}

#[derive(Debug, Default)]
pub struct Settings {
    pub(crate) format: Format,
    /// `None` is standard error.
    pub(crate) output: Option<PathBuf>,
    pub(crate) all: bool,
    pub java_arguments: Vec<OsString>,
}

impl Settings {
    /// `None` asks for [`HELP`].
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Option<Settings>, &'static str> {
        let (mut settings, mut arguments) = (Settings::default(), arguments.into_iter());
        while let Some(argument) = arguments.next() {
            match argument.to_str().unwrap_or_default() {
                "--help" | "-h" => return Ok(None),
                "--html" => settings.format = Format::Html,
                "--json" => settings.format = Format::Json,
                "--text" => settings.format = Format::Text,
                "--all" => settings.all = true,
                "--output" | "-o" => settings.output = Some(arguments.next().ok_or("--output needs a file")?.into()),
                joined if joined.starts_with("--output=") => settings.output = Some(joined["--output=".len()..].into()),
                _ => {
                    settings.java_arguments = [argument].into_iter().chain(arguments).collect();
                    settings.output = settings.output.or(match settings.format {
                        Format::Html => Some("phin-trace.html".into()),
                        Format::Json => Some("phin-trace.json".into()),
                        Format::Text => None,
                    });
                    return Ok(Some(settings));
                }
            }
        }
        Err("no program to run")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Option<Settings>, &'static str> {
        Settings::parse(line.split_whitespace().map(OsString::from))
    }

    #[test]
    fn options_end_at_the_first_of_javas() {
        let settings = parse("--json -cp . Main --text").unwrap().unwrap();
        assert_eq!((settings.format, settings.output), (Format::Json, Some("phin-trace.json".into())));
        assert_eq!(settings.java_arguments, ["-cp", ".", "Main", "--text"]);
    }

    #[test]
    fn incomplete_command_lines_are_refused() {
        assert_eq!(parse("--text").unwrap_err(), "no program to run");
        assert_eq!(parse("--output").unwrap_err(), "--output needs a file");
    }
}
