//! Turns the faults that a check has met into findings, grouped by cause.

mod blame;
mod causes;
mod packages;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use phin_classfile::descriptor::{external_name, java_parameters};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::blame::headline;
use super::class::{MethodId, method_of};
use super::fault::{Fault, Problem};
use super::guard::Guard;
use super::reach::{Event, Graph, Meaning, NodeId};
use super::{ErrorKind, Options};
use crate::report::{Cause, Finding, Group, Location, Report, Standing};
use crate::supply::{EntryId, Launch, NearMisses, SearchPath, Source};
use crate::text::{class_file_name, lossy, package_of};

/// The APIs that a container supplies.
const ENTERPRISE: [&[u8]; 2] = [b"javax/", b"jakarta/"];

struct Explainer<'a, 'w> {
    graph: &'a Graph<'w>,
    path: &'w SearchPath,
    options: &'a Options,
    near_misses: NearMisses<'w>,
    report: Report,
    /// Indexes into the report, by standing and title, and by standing, error and subject.
    groups: FxHashMap<(Standing, String), usize>,
    findings: FxHashMap<(Standing, ErrorKind, String), (usize, usize)>,
    listed: FxHashSet<((usize, usize), Location)>,
    /// Pairs of a winning and a shadowed entry that already explain a failing finding.
    blamed_pairs: FxHashSet<(Source, Source)>,
    matched: FxHashSet<String>,
}

/// An error means that the input has exceeded a limit.
pub(super) fn report(graph: &mut Graph<'_>, launch: &Launch, options: &Options) -> io::Result<Report> {
    graph.world.exceeded.take().map_or(Ok(()), Err)?;
    let path = graph.world.path;
    let report = Report {
        entries: path.entries().len(),
        classes: graph.world.classes_read,
        methods: graph.methods_read,
        ..Report::default()
    };
    let (groups, findings, listed, blamed_pairs, matched) = Default::default();
    let mut explainer = Explainer {
        graph,
        path,
        options,
        near_misses: NearMisses::new(path),
        report,
        groups,
        findings,
        listed,
        blamed_pairs,
        matched,
    };
    explainer.add_module_problems();
    let (mut assumes_container, mut declared_optional) = (false, BTreeMap::<_, BTreeSet<_>>::new());
    for (id, fault, mut guard) in faults(graph, launch) {
        if let Some((entry, package)) = optional_import(graph, id, fault).filter(|_| !guard.tolerates(fault.error())) {
            declared_optional.entry(entry).or_default().insert(external_name(package));
            guard = guard | Guard::OPTIONAL;
        }
        assumes_container |= launch.lacks_container && is_container_api(fault);
        explainer.add_fault(id, fault, guard);
    }
    explainer.add_package_faults();

    let Explainer { mut report, matched, .. } = explainer;
    if assumes_container {
        report.warnings.push("absent javax.* and jakarta.* classes are taken to be the container's, and classes that extend them went unchecked: name the container's jars with --provided".to_owned());
    }
    report.warnings.extend(declared_optional.into_iter().map(|(entry, packages)| {
        let (jar, packages) = (&path.entry(entry).label, Vec::from_iter(packages).join(", "));
        format!("{jar} can reach absent packages that its manifest calls optional (--all shows where): {packages}")
    }));
    if report.classes == 0 && path.entries().all(|(_, entry)| entry.classes().is_empty()) {
        report.warnings.push("there are no classes to check".to_owned());
    }
    let stale =
        options.baseline.unmatched(&matched).map(|line| format!("the baseline accepts what no longer occurs: {line}"));
    report.warnings.extend(stale);
    let dead = path.dead_entries().iter().filter(|dead| dead.referrer.is_none() || options.all);
    report.warnings.extend(dead.map(ToString::to_string));
    report.warnings.extend(path.entries().filter_map(|(_, entry)| {
        let line = entry.unfinished_manifest_line()?;
        Some(format!("the manifest of {} ends without a line break, so java ignores `{line}`", entry.label))
    }));
    report.groups.sort_by_key(|group| group.standing);
    Ok(report)
}

pub(super) fn has_failure(graph: &Graph<'_>, launch: &Launch) -> bool {
    faults(graph, launch).any(|(_, fault, guard)| standing(guard, fault.error()) == Standing::Fails)
}

/// Each fault that has been reached, with all that is tolerated there.
fn faults<'a, 'w>(graph: &'a Graph<'w>, launch: &Launch) -> impl Iterator<Item = (NodeId, &'a Fault<'w>, Guard)> {
    (0..).zip(&graph.nodes).filter_map(|(id, node)| {
        let (Meaning::Fault(fault), Some(guard)) = (&node.meaning, graph.guard(id)) else { return None };
        let is_probed =
            matches!(&fault.problem, Problem::Missing { name, .. } if graph.probed_packages.contains(package_of(name)));
        let is_optional = launch.lacks_container && is_container_api(fault)
            || is_probed && guard.tolerates_expected_absence()
            || guard.contains(Guard::OPTIONAL) && fault.stems_from_absence();
        Some((id, &**fault, if is_optional { guard | Guard::of(fault.error()) } else { guard }))
    })
}

/// The jar that wants an absent class and the package of that class, if the jar declares that it can do without.
fn optional_import<'a>(graph: &Graph<'_>, node: NodeId, fault: &'a Fault<'_>) -> Option<(EntryId, &'a [u8])> {
    let Problem::Missing { name, .. } = &fault.problem else { return None };
    let source = match (&fault.victim, graph.path_to(node).next()?) {
        (Some(victim), _) => victim.source,
        (None, (Meaning::Event(Event::Run(method)), _)) => method.class.0.source,
        _ => return None,
    };
    let Source::Entry(id) = source else { return None };
    graph.world.path.entry(id).can_do_without(package_of(name)).then_some((id, package_of(name)))
}

fn is_container_api(fault: &Fault<'_>) -> bool {
    matches!(&fault.problem, Problem::Missing { name, .. } if ENTERPRISE.iter().any(|api| name.starts_with(api) && !name.starts_with(b"javax/xml/")))
}

fn standing(guard: Guard, error: ErrorKind) -> Standing {
    match guard {
        _ if guard.contains(Guard::UNREACHED) => Standing::Unreachable,
        _ if guard.contains(Guard::DISABLED) => Standing::Disabled,
        _ if guard.tolerates(error) => Standing::Guarded,
        _ => Standing::Fails,
    }
}

impl<'w> Explainer<'_, 'w> {
    fn add_fault(&mut self, node: NodeId, fault: &Fault<'w>, guard: Guard) {
        let mut error = fault.error();
        let standing = standing(guard, error);
        if standing != Standing::Fails && !self.options.all {
            return;
        }
        if self.path.release() <= 8 && blame::was_verify_error(fault) {
            error = ErrorKind::Verify;
        }
        let (subject, message) = headline(fault);
        let user = self.user(node, fault);
        let finding = Finding::new(error, subject, message);
        self.add(standing, finding, Some(node), user, |explainer, user| explainer.cause_of(fault, user, standing));
    }

    /// Files one occurrence. `cause` is asked only for the first of its finding.
    fn add(
        &mut self,
        mut standing: Standing,
        mut finding: Finding,
        node: Option<NodeId>,
        user: Option<Location>,
        cause: impl FnOnce(&mut Self, Option<&Location>) -> Cause,
    ) {
        let key = finding.baseline_line(user.as_ref());
        if standing == Standing::Fails && self.options.baseline.accepts(&key) {
            standing = Standing::Accepted;
            self.matched.insert(key);
        }
        let identity = (standing, finding.error, finding.subject.clone());
        let at = self.findings.get(&identity).copied().unwrap_or_else(|| {
            let cause = cause(self, user.as_ref());
            if let Some(node) = node.filter(|_| standing != Standing::Unreachable) {
                (finding.entry_point, finding.path) = self.call_path(node);
            }
            let groups = &mut self.report.groups;
            let group = *self.groups.entry((standing, cause.title.clone())).or_insert_with(|| {
                groups.push(Group { standing, cause: Cause::default(), findings: Vec::new() });
                groups.len() - 1
            });
            groups[group].cause.absorb(cause);
            groups[group].findings.push(finding);
            *self.findings.entry(identity).or_insert((group, groups[group].findings.len() - 1))
        });
        if let Some(user) = user.filter(|user| self.listed.insert((at, user.clone()))) {
            self.report.groups[at.0].findings[at.1].users.push(user);
        }
    }

    /// The class that cannot be loaded or linked, else the instruction that fails, else the file that is wrong.
    fn user(&self, node: NodeId, fault: &Fault<'w>) -> Option<Location> {
        if let Some(victim) = &fault.victim {
            let place = self.path.place(victim.source, &class_file_name(&victim.name));
            let (class, file) = (external_name(&victim.name), victim.source_file.clone());
            return Some(Location {
                class: Some(class),
                file,
                place,
                role: Some(victim.relation),
                ..Location::default()
            });
        }
        if let Problem::Service(problem) = &fault.problem {
            let place = self.path.entry(problem.entry).place();
            return Some(Location {
                file: Some(problem.file.clone()),
                line: problem.line,
                place,
                ..Location::default()
            });
        }
        self.frames(node).next()
    }

    fn frames(&self, node: NodeId) -> impl Iterator<Item = Location> {
        let mut role = None;
        self.graph.path_to(node).filter_map(move |(meaning, bci)| match meaning {
            Meaning::Event(Event::Run(method)) => Some(Location { role: role.take(), ..location(*method, bci) }),
            Meaning::Event(Event::Instantiate(_)) => {
                role = Some("creates the object, for anyone to call");
                None
            }
            _ => None,
        })
    }

    fn call_path(&self, node: NodeId) -> (Option<String>, Vec<Location>) {
        let entry_point = self.graph.path_to(node).find_map(|(meaning, _)| match meaning {
            Meaning::EntryPoint(description) => Some(description.clone()),
            _ => None,
        });
        (entry_point, self.frames(node).collect())
    }
}

fn location(id: MethodId<'_>, bci: usize) -> Location {
    let method = method_of(id);
    Location {
        class: Some(external_name(id.class.internal_name())),
        method: Some(lossy(method.name())),
        file: method.class_file().source_file().map(lossy),
        line: method.code().and_then(|code| code.line_of(bci)).map(usize::from),
        place: id.class.place(),
        role: None,
    }
}

/// `a.B.run(int)` or `a.B.count`.
fn member_subject(class: &[u8], name: &[u8], descriptor: &[u8]) -> String {
    let parameters = descriptor.starts_with(b"(").then(|| format!("({})", java_parameters(descriptor)));
    format!("{}.{}{}", external_name(class), lossy(name), parameters.unwrap_or_default())
}
