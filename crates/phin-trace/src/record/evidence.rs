//! What a recording hands over for explanation. Names of classes are dotted.

use crate::report::{ClassId, LoaderId, Report, SiteId, SourceId};

#[derive(Clone, Default)]
pub struct Evidence {
    /// All but the problems.
    pub report: Report,
    pub faults: Vec<Fault>,
    pub misses: Vec<Miss>,
    /// Each type that a `ServiceLoader` was made for, with the first place that did so.
    pub services: Vec<(ClassId, Option<SiteId>)>,
    pub deadlocks: Vec<Deadlock>,
    pub leaks: Vec<Leak>,
}

#[derive(Clone)]
pub struct Exception {
    pub class: String,
    pub message: String,
    pub stack: Vec<SiteId>,
}

/// An error of loading, linking or initialising, with all its repetitions.
#[derive(Clone)]
pub struct Fault {
    pub exception: Exception,
    /// Its cause, the cause of that, and so on.
    pub causes: Vec<Exception>,
    pub thread: String,
    pub count: usize,
    pub uncaught: bool,
    pub refusal: Refusal,
    /// The steps that it broke off, innermost first.
    pub steps: Vec<BrokenStep>,
}

/// What the VM knew when it threw.
#[derive(Clone, Default)]
pub struct Refusal {
    pub subject: Subject,
    pub parties: Vec<Party>,
}

#[derive(Clone, Default)]
pub enum Subject {
    /// The library or the program has thrown, or the class file itself is bad.
    #[default]
    Unknown,
    Class {
        name: String,
        loader: LoaderId,
    },
    /// The first party lacks it.
    Member {
        name: Box<[u8]>,
        descriptor: Box<[u8]>,
    },
    /// The parties were compiled against other versions of each other.
    Mismatch,
    Access,
    Duplicate,
    /// The parties' loaders disagree on this type.
    Disputed(String),
    Initialiser(FirstFailure),
    Cast,
}

/// A class that takes part in a fault. It need not have been loaded successfully.
#[derive(Clone)]
pub struct Party {
    pub role: &'static str,
    pub name: String,
    pub loader: LoaderId,
    pub source: Option<SourceId>,
}

#[derive(Clone)]
pub struct BrokenStep {
    /// Such as `verifying`.
    pub doing: &'static str,
    pub class: Party,
}

#[derive(Clone)]
pub struct FirstFailure {
    pub thread: String,
    /// The exception and its causes.
    pub chain: Vec<Exception>,
}

/// A loader's failure to find a class.
#[derive(Clone)]
pub struct Miss {
    pub at: u64,
    pub name: String,
    pub loader: LoaderId,
    pub stack: Vec<SiteId>,
    /// It was the main class, or its exception has ended a thread.
    pub is_fatal: bool,
}

/// Each thread waits for the next, and the last for the first.
#[derive(Clone)]
pub struct Deadlock(pub Vec<Waiter>);

#[derive(Clone)]
pub struct Waiter {
    pub thread: String,
    pub initialising: Vec<ClassId>,
    /// `None` if it waits in Java code, where the VM cannot tell for whom.
    pub awaits: Option<ClassId>,
    pub stack: Vec<SiteId>,
}

#[derive(Clone)]
pub struct Leak {
    pub loader: LoaderId,
    pub successor: Option<LoaderId>,
    /// From a root to the loader.
    pub path: Vec<String>,
    pub anchor: Anchor,
}

/// The link of a leak's path that is most likely to blame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    ThreadLocal,
    ContextLoader,
    RunningCode,
    LocalVariable,
    Other,
}
