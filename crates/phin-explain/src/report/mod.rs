//! The result of a check, and its forms for people and for machines.

mod baseline;
mod json;
mod sarif;
mod terminal;

use std::fmt;

pub use baseline::Baseline;

use crate::check::ErrorKind;
use crate::supply::Place;

#[derive(Debug, Default)]
pub struct Report {
    /// Those that fail the check come first.
    pub groups: Vec<Group>,
    pub warnings: Vec<String>,
    /// How many jars and folders were searched, and how many classes and methods were read.
    pub entries: usize,
    pub classes: usize,
    pub methods: usize,
}

#[derive(Debug)]
pub struct Group {
    pub standing: Standing,
    pub cause: Cause,
    pub findings: Vec<Finding>,
}

/// Whether a finding fails the check, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Standing {
    Fails,
    /// By the baseline.
    Accepted,
    /// The error is caught, or the code is called only where its dependencies are present.
    Guarded,
    /// A probe that fails on this class path keeps the code from running.
    Disabled,
    Unreachable,
    Harmless,
}

#[derive(Debug, Default)]
pub struct Cause {
    pub title: String,
    /// Where the class in question comes from.
    pub winner: Option<Place>,
    pub shadowed: Vec<Place>,
    pub notes: Vec<String>,
    pub fix: String,
}

#[derive(Debug)]
pub struct Finding {
    pub error: ErrorKind,
    /// The class, member or package.
    pub subject: String,
    pub message: String,
    pub users: Vec<Location>,
    pub entry_point: Option<String>,
    /// From the first user back to the entry point, like a stack trace.
    pub path: Vec<Location>,
}

/// An instruction, a class, or a line of a service file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub class: Option<String>,
    pub method: Option<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    pub place: Place,
    /// How a class uses the subject, such as `extends it`.
    pub role: Option<&'static str>,
}

impl Report {
    pub fn fails(&self) -> bool {
        self.count(Standing::Fails) > 0
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Group, &Finding)> {
        self.groups.iter().flat_map(|group| group.findings.iter().map(move |finding| (group, finding)))
    }

    fn count(&self, standing: Standing) -> usize {
        self.findings().filter(|(group, _)| group.standing == standing).count()
    }
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fails => "error",
            Self::Accepted => "accepted",
            Self::Guarded => "guarded",
            Self::Disabled => "disabled",
            Self::Unreachable => "unreachable",
            Self::Harmless => "harmless",
        }
    }
}

impl Cause {
    /// Adds the facts of another finding with the same cause.
    pub(crate) fn absorb(&mut self, other: Self) {
        /// Enough to show a pattern.
        const MOST_NOTES: usize = 12;
        if self.title.is_empty() {
            (self.title, self.winner, self.fix) = (other.title, other.winner, other.fix);
        }
        for place in other.shadowed {
            self.shadowed.extend((!self.shadowed.contains(&place)).then_some(place));
        }
        for note in other.notes {
            self.notes.extend((self.notes.len() < MOST_NOTES && !self.notes.contains(&note)).then_some(note));
        }
    }
}

impl Finding {
    pub(crate) fn new(error: ErrorKind, subject: String, message: String) -> Self {
        Self { error, subject, message, users: Vec::new(), entry_point: None, path: Vec::new() }
    }

    /// Each user, or `None` once if there is none.
    fn occurrences(&self) -> impl Iterator<Item = Option<&Location>> {
        self.users.iter().map(Some).chain(self.users.is_empty().then_some(None))
    }
}

/// As a stack trace spells it, without the place.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let file = self.file.as_deref().unwrap_or("Unknown Source");
        match (&self.class, &self.method) {
            (Some(class), Some(method)) => write!(f, "{class}.{method}({file}{line})"),
            (Some(class), None) => write!(f, "{class} ({file})"),
            _ => write!(f, "{file}{line}"),
        }
    }
}
