//! The file of accepted findings. A line names an error, its subject and the class that meets it, but no jar or line
//! number, so it outlives upgrades and edits while a new user of a broken member still fails.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Finding, Location, Report, Standing};
use crate::check::ErrorKind;
use crate::text::printable;

const HEADER: &str = "# Findings that `phin check --baseline` accepts: ERROR SUBJECT [from CLASS]\n";

#[derive(Default)]
pub struct Baseline(BTreeSet<String>);

impl Baseline {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut accepted = BTreeSet::new();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            match words[..] {
                [] => {}
                [error, _, ..] if ErrorKind::named(error.as_bytes()).is_some() => _ = accepted.insert(words.join(" ")),
                _ => return Err(format!("line {number} is not `ERROR SUBJECT [from CLASS]` or a # comment: {line}")),
            }
        }
        Ok(Self(accepted))
    }

    pub(crate) fn accepts(&self, line: &str) -> bool {
        self.0.contains(line)
    }

    pub(crate) fn unmatched<'a>(&'a self, matched: &'a FxHashSet<String>) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(|line| !matched.contains(*line))
    }
}

impl Finding {
    pub(crate) fn baseline_line(&self, user: Option<&Location>) -> String {
        // Which class first loads a duplicate is an accident.
        let class = user.and_then(|user| user.class.as_ref()).filter(|_| self.error != ErrorKind::DuplicateClass);
        let line = format!(
            "{} {}{}",
            self.error.name(),
            self.subject,
            class.map(|class| format!(" from {class}")).unwrap_or_default()
        );
        printable(&line).replace('#', "\\u0023").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl Report {
    /// A baseline that accepts every finding here.
    pub fn to_baseline(&self) -> String {
        let findings = self.findings().filter(|(group, _)| group.standing <= Standing::Accepted);
        let lines: BTreeSet<_> = findings
            .flat_map(|(_, finding)| finding.occurrences().map(|user| finding.baseline_line(user) + "\n"))
            .collect();
        HEADER.to_owned() + &String::from_iter(lines)
    }
}
