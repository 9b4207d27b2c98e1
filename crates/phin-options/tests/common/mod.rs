//! Parses command lines that are written as one string.

use phin_options::{Options, Report};

/// Splits at spaces. As in a shell, leading words `NAME=value` are variables; `~` stands for a space inside a word.
pub fn split(line: &str) -> (Vec<(String, String)>, Vec<String>) {
    let mut words = line.split_whitespace().map(|word| word.replace('~', " ")).peekable();
    let is_variable = |word: &String| word.contains('=') && !word.starts_with('-');
    let variables = std::iter::from_fn(|| words.next_if(is_variable));
    let variables =
        variables.map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap());
    (variables.collect(), words.collect())
}

pub fn parse(line: &str) -> (Option<Options>, Report) {
    parse_on(17, line)
}

pub fn parse_on(feature_version: u32, line: &str) -> (Option<Options>, Report) {
    let (variables, arguments) = split(line);
    let variable = |name: &str| variables.iter().find(|(other, _)| other == name).map(|(_, value)| value.into());
    let mut report = Report::default();
    (Options::parse_on(feature_version, arguments.into_iter().map(Into::into), variable, &mut report).ok(), report)
}
