//! What would go wrong, as data. `explain` turns it into words.

use std::rc::Rc;

use phin_link::LinkProblem;

use super::ErrorKind;
use super::class::Class;
use crate::supply::{EntryId, LoaderId, Source};

pub(super) type Outcome<'w, T> = Result<T, Rc<Fault<'w>>>;

#[derive(Clone)]
pub(super) struct Fault<'w> {
    pub problem: Problem<'w>,
    /// The class whose loading or linking meets the problem, if it is not met by an instruction.
    pub victim: Option<Victim>,
}

#[derive(Clone)]
pub(super) enum Problem<'w> {
    /// `by_name`: it is asked for by reflection rather than by a reference.
    Missing {
        name: Box<[u8]>,
        loader: LoaderId,
        by_name: bool,
    },
    /// The class's own file is at fault.
    Refused {
        error: ErrorKind,
        name: Box<[u8]>,
        source: Source,
        message: String,
    },
    /// The verifier refuses `class`, having asked about `consulted`.
    Unverifiable {
        error: ErrorKind,
        class: Class<'w>,
        consulted: Vec<Class<'w>>,
        message: String,
    },
    Link(LinkProblem<Class<'w>>),
    Service(Box<ServiceProblem>),
}

#[derive(Clone)]
pub(super) struct ServiceProblem {
    pub entry: EntryId,
    pub file: String,
    pub line: Option<usize>,
    pub provider: Option<Box<[u8]>>,
    pub is_missing: bool,
    pub message: String,
}

#[derive(Clone)]
pub(super) struct Victim {
    pub name: Box<[u8]>,
    pub source: Source,
    pub source_file: Option<String>,
    /// Such as `extends it`.
    pub relation: &'static str,
}

impl<'w> From<Problem<'w>> for Rc<Fault<'w>> {
    fn from(problem: Problem<'w>) -> Self {
        Rc::new(Fault { problem, victim: None })
    }
}

pub(super) fn broken_rule(problem: LinkProblem<Class<'_>>) -> Rc<Fault<'_>> {
    Problem::Link(problem).into()
}

impl<'w> Fault<'w> {
    /// Names the victim, unless a class nearer to the problem is one already.
    pub fn befalling(self: Rc<Self>, victim: impl FnOnce() -> Victim) -> Rc<Self> {
        if self.victim.is_some() {
            self
        } else {
            Rc::new(Self { problem: self.problem.clone(), victim: Some(victim()) })
        }
    }

    /// Whether the class that was asked for is itself missing, rather than a supertype.
    pub fn is_plain_absence(&self) -> bool {
        matches!(self.problem, Problem::Missing { .. }) && self.victim.is_none()
    }

    /// Whether a class is absent, be it only one that the host of a nest needs: its members then lose their access.
    pub fn stems_from_absence(&self) -> bool {
        use LinkProblem::{InaccessibleField, InaccessibleMethod};
        match &self.problem {
            Problem::Link(InaccessibleField { nest_problems, .. } | InaccessibleMethod { nest_problems, .. }) => {
                nest_problems.iter().any(|problem| problem.contains(ErrorKind::NoClassDefFound.name()))
            }
            _ => matches!(self.error(), ErrorKind::NoClassDefFound | ErrorKind::ClassNotFound),
        }
    }

    pub fn error(&self) -> ErrorKind {
        match &self.problem {
            Problem::Missing { by_name: true, .. } => ErrorKind::ClassNotFound,
            Problem::Missing { .. } => ErrorKind::NoClassDefFound,
            Problem::Refused { error, .. } | Problem::Unverifiable { error, .. } => *error,
            Problem::Link(problem) => ErrorKind::of(problem.error_class().class_name()),
            Problem::Service(_) => ErrorKind::ServiceConfiguration,
        }
    }
}
