//! The report as JSON, with the fields that docs/check.md lists.

use serde_json::{Value, json};

use super::{Finding, Group, Location, Report};
use crate::supply::Place;

impl Report {
    pub fn to_json(&self) -> String {
        crate::text::json(&json!({
            "passed": !self.fails(),
            "causes": Value::from_iter(self.groups.iter().map(group)),
            "warnings": self.warnings,
            "read": { "entries": self.entries, "classes": self.classes, "methods": self.methods },
        }))
    }
}

fn group(Group { standing, cause, findings }: &Group) -> Value {
    json!({
        "standing": standing.name(),
        "title": cause.title,
        "loadedFrom": cause.winner.as_ref().map(place),
        "shadowed": Value::from_iter(cause.shadowed.iter().map(place)),
        "notes": cause.notes,
        "fix": cause.fix,
        "findings": Value::from_iter(findings.iter().map(finding)),
    })
}

fn finding(finding: &Finding) -> Value {
    json!({
        "error": finding.error.name(),
        "subject": finding.subject,
        "message": finding.message,
        "wantedBy": Value::from_iter(finding.users.iter().map(location)),
        "path": Value::from_iter(finding.path.iter().map(location)),
        "entryPoint": finding.entry_point,
    })
}

fn location(at: &Location) -> Value {
    json!({ "class": at.class, "method": at.method, "file": at.file, "line": at.line, "in": place(&at.place) })
}

fn place(place: &Place) -> Value {
    json!({ "path": place.label, "coordinates": place.coordinates })
}
