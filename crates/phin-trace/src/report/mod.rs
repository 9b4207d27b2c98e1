//! A trace as plain data, which is also its JSON; `docs/trace.md` lists the fields.
//!
//! An id is an index into the table of that name. Times are nanoseconds, and moments count from the start of the VM.

mod page;
mod text;

use serde::Serialize;

/// The source of a class whose loader names none.
pub const IN_MEMORY: &str = "(memory)";

pub type ClassId = usize;
pub type LoaderId = usize;
pub type SiteId = usize;
pub type SourceId = usize;
pub type ThreadId = usize;

#[derive(Clone, Default, Serialize)]
pub struct Report {
    pub arguments: Vec<String>,
    pub ending: String,
    pub duration: u64,
    pub problems: Vec<Problem>,
    /// What the trace has left out.
    pub notes: Vec<String>,
    pub threads: Vec<String>,
    pub sources: Vec<String>,
    pub sites: Vec<Site>,
    /// Parents come before their children.
    pub loaders: Vec<Loader>,
    pub classes: Vec<Class>,
    pub spans: Vec<Span>,
}

#[derive(Clone, Serialize)]
pub struct Problem {
    pub kind: Kind,
    /// Whether it has ended or stopped a thread.
    pub fatal: bool,
    pub title: String,
    pub facts: Vec<String>,
    pub fix: Option<String>,
    pub listings: Vec<Listing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Linkage,
    Initialisation,
    Security,
    Cast,
    Service,
    InvisibleClass,
    Deadlock,
    Leak,
}

/// A stack, or a path of references.
#[derive(Clone, Serialize)]
pub struct Listing {
    pub title: String,
    pub lines: Vec<String>,
}

/// A place in the code.
#[derive(Clone, Serialize)]
pub struct Site {
    pub class: ClassId,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u16>,
}

#[derive(Clone, Serialize)]
pub struct Loader {
    pub name: String,
    pub class: Option<String>,
    pub parent: Option<LoaderId>,
    /// Its URLs, then any other places that its classes came from.
    pub path: Vec<SourceId>,
    pub state: LoaderState,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoaderState {
    Live,
    Closed,
    Stopped,
    Replaced,
    Unloaded,
}

#[derive(Clone, Serialize)]
pub struct Class {
    pub name: String,
    pub loader: LoaderId,
    pub source: SourceId,
    /// `None` if the class came ready-made from an archive.
    pub loaded: Option<Cause>,
    pub initialised: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unloaded: Option<u64>,
    /// By [`Phase`], without the time of nested steps.
    pub time: [u64; Phase::NAMES.len()],
}

#[derive(Clone, Copy, Serialize)]
pub struct Cause {
    pub at: u64,
    pub thread: ThreadId,
    /// The code that was running, outside the loaders and reflection. `None` if that was the VM itself.
    pub site: Option<SiteId>,
    /// The step of another class that needed this one with no code in between.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<(Phase, Subject)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Find,
    Define,
    Link,
    Verify,
    Initialise,
    Wait,
}

/// An index into `classes`, or `None` for a class that was never defined.
pub type Subject = Option<ClassId>;

/// A bar of the flame chart: phase, class, thread, depth, start and duration.
#[derive(Clone, Serialize)]
pub struct Span(pub Phase, pub Label, pub ThreadId, pub usize, pub u64, pub u64);

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Label {
    Class(ClassId),
    /// The name of a class that the step did not yield.
    Missing(String),
}

impl Phase {
    pub const NAMES: [&str; 6] = ["find", "define", "link", "verify", "initialise", "wait"];
}

impl LoaderState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Closed => "closed",
            Self::Stopped => "stopped",
            Self::Replaced => "replaced",
            Self::Unloaded => "unloaded",
        }
    }
}

impl Problem {
    pub fn new(kind: Kind, title: String) -> Problem {
        Problem { kind, fatal: false, title, facts: Vec::new(), fix: None, listings: Vec::new() }
    }

    /// The first suggestion stands, so the most specific must come first.
    pub fn suggest(&mut self, fix: impl Into<String>) {
        self.fix.get_or_insert_with(|| fix.into());
    }

    pub fn list(&mut self, title: impl Into<String>, lines: Vec<String>) {
        if !lines.is_empty() {
            self.listings.push(Listing { title: title.into(), lines });
        }
    }
}

impl Report {
    pub fn source_of(&self, class: ClassId) -> &str {
        &self.sources[self.classes[class].source]
    }

    pub fn is_from_jdk(&self, class: ClassId) -> bool {
        self.source_of(class).starts_with("jrt:/")
    }

    /// `a.B.run(B.java:3) in app.jar`.
    pub fn describe_site(&self, site: SiteId) -> String {
        let Site { class, method, file, line } = &self.sites[site];
        let (file, line) = (file.as_deref().unwrap_or("Unknown Source"), line.map(|line| format!(":{line}")));
        let source = (!self.is_from_jdk(*class)).then(|| format!(" in {}", self.source_of(*class)));
        let name = &self.classes[*class].name;
        format!("{name}.{method}({file}{}){}", line.unwrap_or_default(), source.unwrap_or_default())
    }

    pub fn describe_stack(&self, stack: &[SiteId]) -> Vec<String> {
        stack.iter().map(|&site| format!("at {}", self.describe_site(site))).collect()
    }

    /// The loader itself, then its parents.
    pub fn ancestry(&self, loader: LoaderId) -> impl Iterator<Item = LoaderId> {
        std::iter::successors(Some(loader), |&loader| self.loaders[loader].parent)
    }
}
