//! The report for people.

use super::{Finding, Group, Location, Report, Standing};
use crate::text::{Page, counted};

const MOST_FINDINGS: usize = 10;
const MOST_USERS: usize = 4;
const MOST_FRAMES: usize = 12;

impl Report {
    /// Unless `all` is set, only what fails the check is shown, and long lists are cut short.
    pub fn to_text(&self, all: bool) -> String {
        let mut page = Page::default();
        for group in self.groups.iter().filter(|group| all || group.standing == Standing::Fails) {
            write_group(&mut page, group, all);
        }
        if !self.warnings.is_empty() {
            page.gap();
            page.list(0, limit(MOST_FINDINGS, all), self.warnings.iter().map(|warning| format!("warning: {warning}")));
        }
        page.gap();
        let causes = self.groups.iter().filter(|group| group.standing == Standing::Fails).count();
        let mut verdict = match self.count(Standing::Fails) {
            0 => "No findings".to_owned(),
            count => format!("{} with {}", counted(count, "finding", "findings"), counted(causes, "cause", "causes")),
        };
        for standing in
            [Standing::Accepted, Standing::Guarded, Standing::Disabled, Standing::Unreachable, Standing::Harmless]
        {
            if let count @ 1.. = self.count(standing) {
                verdict += &format!(", {count} {}", standing.name());
            }
        }
        let (methods, classes) =
            (counted(self.methods, "method", "methods"), counted(self.classes, "class", "classes"));
        page.line(
            0,
            format!(
                "{verdict}. Read {methods} and {classes} in {}.",
                counted(self.entries, "jar or folder", "jars and folders")
            ),
        );
        page.finish()
    }
}

fn limit(usual: usize, all: bool) -> usize {
    if all { usize::MAX } else { usual }
}

fn write_group(page: &mut Page, Group { standing, cause, findings }: &Group, all: bool) {
    page.gap();
    page.line(0, format!("{}: {}", standing.name(), cause.title));
    let shown = limit(MOST_FINDINGS, all);
    for finding in findings.iter().take(shown) {
        write_finding(page, finding, all);
    }
    if findings.len() > shown {
        page.line(2, format!("and {} more, which --all lists", findings.len() - shown));
    }
    cause.winner.iter().for_each(|place| page.line(2, format!("loaded from: {place}")));
    cause.shadowed.iter().for_each(|place| page.line(2, format!("shadowed:    {place}")));
    cause.notes.iter().for_each(|note| page.line(2, format!("note:        {note}")));
    if *standing <= Standing::Accepted {
        page.line(2, format!("fix:         {}", cause.fix));
    }
}

fn write_finding(page: &mut Page, finding: &Finding, all: bool) {
    page.line(2, format!("{}: {}", finding.error.name(), finding.message));
    let role = |at: &Location| at.role.map(|role| format!(", which {role}")).unwrap_or_default();
    let user = |user: &Location| format!("wanted by {user} in {}{}", user.place, role(user));
    let caller = |frame: &Location| {
        format!("from {frame} in {}{}", frame.place.label.rsplit("!/").next().unwrap_or_default(), role(frame))
    };
    page.list(4, 1, finding.users.iter().take(1).map(user));
    let callers = finding.path.iter().skip_while(|&frame| Some(frame) == finding.users.first());
    let mut frames: Vec<_> = callers.map(caller).collect();
    if frames.len() > limit(MOST_FRAMES, all) {
        let hidden = MOST_FRAMES / 2..frames.len() - MOST_FRAMES / 2;
        frames.splice(hidden.clone(), [format!("... {} more", hidden.len())]);
    }
    page.list(6, usize::MAX, frames.into_iter().chain(finding.entry_point.iter().map(|start| format!("from {start}"))));
    page.list(4, limit(MOST_USERS, all), finding.users.iter().skip(1).map(user));
}
