//! The report as SARIF 2.1.0, for code scanning: one result for each user of each finding.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Group, Location, Report, Standing};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'!');

impl Report {
    pub fn to_sarif(&self) -> String {
        let rules: BTreeSet<_> = self.findings().map(|(_, finding)| finding.error.name()).collect();
        let results = self
            .findings()
            .flat_map(|(group, finding)| finding.occurrences().map(move |user| result(group, finding, user)));
        let warnings = self.warnings.iter().map(|text| json!({ "level": "warning", "message": { "text": text } }));
        crate::text::json(&json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "phin check", "rules": Value::from_iter(rules.iter().map(|id| json!({ "id": id }))) } },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": Value::from_iter(warnings) }],
                "results": Value::from_iter(results),
            }],
        }))
    }
}

fn result(Group { standing, cause, .. }: &Group, finding: &Finding, user: Option<&Location>) -> Value {
    let wanted = user.map(|user| format!(" Wanted by {user} in {}.", user.place)).unwrap_or_default();
    let text = format!(
        "{}: {}.{wanted} Cause: {}. Fix: {}.",
        finding.error.name(),
        finding.message.trim_end_matches('.'),
        cause.title,
        cause.fix
    );
    let fallback = cause.winner.clone().map(|place| Location { place, ..Location::default() });
    let mut result = json!({
        "ruleId": finding.error.name(),
        "level": if *standing <= Standing::Accepted { "error" } else { "note" },
        "message": { "text": text },
        "locations": Value::from_iter(user.or(fallback.as_ref()).map(location)),
        "partialFingerprints": { "baselineLine/v1": finding.baseline_line(user) },
    });
    if *standing == Standing::Accepted {
        result["suppressions"] = json!([{ "kind": "external" }]);
    }
    if !finding.path.is_empty() && user == finding.users.first() {
        let steps = finding.path.iter().rev().map(|frame| json!({ "location": location(frame) }));
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": Value::from_iter(steps) }] }]);
    }
    result
}

/// A source file is given by its path below a source root; without one, the jar stands in.
fn location(at: &Location) -> Value {
    let package = at
        .class
        .as_deref()
        .and_then(|class| class.rsplit_once('.'))
        .map(|(package, _)| package.replace('.', "/") + "/");
    let path = at.file.as_ref().map_or_else(|| at.place.label.clone(), |file| package.unwrap_or_default() + file);
    let mut physical =
        json!({ "artifactLocation": { "uri": utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string() } });
    if let Some(line) = at.line.filter(|&line| line > 0 && at.file.is_some()) {
        physical["region"] = json!({ "startLine": line });
    }
    json!({ "physicalLocation": physical, "message": { "text": format!("{at} in {}", at.place) } })
}
