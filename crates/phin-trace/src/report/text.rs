//! The report for a terminal: problems, then loaders, then classes.

use std::cmp::Reverse;

use phin_explain::text::{Page, abridged, counted};

use super::{Cause, Class, LoaderId, LoaderState, Phase, Problem, Report};

const MOST_PROBLEMS: usize = 50;
const MOST_LINES: usize = 24;
const MOST_SOURCES: usize = 8;
const MOST_SIBLINGS: usize = 20;
const MOST_CLASSES: usize = 20;

fn millis(nanos: u64) -> String {
    format!("{:.2} ms", nanos as f64 / 1e6)
}

impl Problem {
    fn write_facts(&self, page: &mut Page) {
        self.facts.iter().for_each(|fact| page.line(2, fact));
        self.fix.iter().for_each(|fix| page.line(2, format!("Fix: {fix}")));
    }

    /// What follows a stack trace, which has shown the error and its stacks already.
    pub fn footnote(&self) -> String {
        let mut page = Page::default();
        page.line(0, "phin explains:");
        self.write_facts(&mut page);
        page.finish()
    }
}

impl Report {
    pub fn summary(&self) -> String {
        let problems = counted(self.problems.len(), "problem", "problems");
        format!("{problems}, {} classes, {}", self.classes.len(), counted(self.loaders.len(), "loader", "loaders"))
    }

    /// `all` lifts the limits on the length of lists.
    pub fn to_text(&self, all: bool) -> String {
        let mut text = Text { report: self, page: Page::default(), all };
        text.page.line(0, format!("phin trace: {} in {} ({})", self.summary(), millis(self.duration), self.ending));
        text.problems();
        text.loaders();
        text.classes();
        for note in &self.notes {
            text.heading(&format!("Note: {note}"));
        }
        text.page.finish()
    }

    fn describe_cause(&self, cause: &Cause) -> String {
        let step = cause.step.map(|(phase, class)| {
            let class = class.map_or("a class that failed", |class| &self.classes[class].name);
            format!(" to {} {class},", Phase::NAMES[phase as usize])
        });
        let site = cause.site.map_or("the VM".to_owned(), |site| self.describe_site(site));
        format!(
            "at {}{} by {site}, in thread \"{}\"",
            millis(cause.at),
            step.unwrap_or_default(),
            self.threads[cause.thread]
        )
    }
}

struct Text<'a> {
    report: &'a Report,
    page: Page,
    all: bool,
}

impl Text<'_> {
    fn limit(&self, usual: usize) -> usize {
        if self.all { usize::MAX } else { usual }
    }

    fn heading(&mut self, text: &str) {
        self.page.gap();
        self.page.line(0, text);
    }

    fn problems(&mut self) {
        let (problems, limit) = (&self.report.problems, self.limit(MOST_PROBLEMS));
        for (number, problem) in (1..).zip(problems).take(limit) {
            let mut title = problem.title.lines();
            self.heading(&format!("{number}. {}", title.next().unwrap_or_default()));
            title.filter(|line| !line.trim().is_empty()).for_each(|line| self.page.line(4, format!("| {line}")));
            problem.write_facts(&mut self.page);
            for listing in &problem.listings {
                self.page.line(2, format!("{}:", listing.title));
                self.page.list(4, self.limit(MOST_LINES), listing.lines.iter().cloned());
            }
        }
        if problems.len() > limit {
            self.heading(&format!("and {} more; --all lists them", problems.len() - limit));
        }
    }

    fn loaders(&mut self) {
        let report = self.report;
        let mut counts = vec![0; report.loaders.len()];
        report.classes.iter().for_each(|class| counts[class.loader] += 1);
        let mut children = vec![Vec::new(); report.loaders.len()];
        let mut pending = Vec::<(LoaderId, usize)>::new();
        for (id, loader) in report.loaders.iter().enumerate() {
            match loader.parent {
                Some(parent) => children[parent].push(id),
                None => pending.push((id, 2)),
            }
        }
        self.heading("Loaders:");
        while let Some((id, indent)) = pending.pop() {
            let (loader, children) = (&report.loaders[id], &mut children[id]);
            let state = (loader.state != LoaderState::Live).then(|| format!(", {}", loader.state.name()));
            let classes = counted(counts[id], "class", "classes");
            self.page.line(indent, format!("{}: {classes}{}", loader.name, state.unwrap_or_default()));
            let path = abridged(loader.path.iter().map(|&it| report.sources[it].clone()), self.limit(MOST_SOURCES));
            path.iter().for_each(|source| self.page.line(indent + 2, format!("- {source}")));
            children.sort_by_key(|&child| Reverse(counts[child]));
            if let more @ 1.. = children.len().saturating_sub(self.limit(MOST_SIBLINGS)) {
                self.page.line(indent + 2, format!("({more} smaller loaders are not shown)"));
                children.truncate(MOST_SIBLINGS);
            }
            // The cap keeps a long chain of loaders from taking quadratic space.
            pending.extend(children.iter().rev().map(|&child| (child, (indent + 2).min(40))));
        }
    }

    fn classes(&mut self) {
        let report = self.report;
        let totals = std::array::from_fn(|phase| report.classes.iter().map(|class| class.time[phase]).sum());
        self.heading(&format!("Time: {}", phases(&totals)));
        let shown = (0..report.classes.len()).filter(|&class| self.all || !report.is_from_jdk(class));
        let mut classes: Vec<&Class> = shown.map(|class| &report.classes[class]).collect();
        if self.all {
            self.heading("Classes:");
        } else {
            self.heading("Slowest classes outside the JDK (--all lists every class):");
            classes.sort_by_key(|class| Reverse(class.time.iter().sum::<u64>()));
            classes.truncate(MOST_CLASSES);
        }
        for class in classes {
            let (source, loader) = (&report.sources[class.source], &report.loaders[class.loader].name);
            self.page.line(2, format!("{} from {source}, in {loader}", class.name));
            let events = [("loaded", &class.loaded), ("initialised", &class.initialised)];
            for (event, cause) in events.into_iter().filter_map(|(event, cause)| Some((event, cause.as_ref()?))) {
                self.page.line(4, format!("{event} {}", report.describe_cause(cause)));
            }
            class.unloaded.inspect(|&at| self.page.line(4, format!("unloaded at {}", millis(at))));
            self.page.line(4, phases(&class.time));
        }
    }
}

fn phases(times: &[u64; Phase::NAMES.len()]) -> String {
    let spent = Phase::NAMES.iter().zip(times).filter(|(_, time)| **time > 0);
    let spent: Vec<_> = spent.map(|(phase, &time)| format!("{phase} {}", millis(time))).collect();
    if spent.is_empty() { "no time of its own".to_owned() } else { spent.join(", ") }
}
