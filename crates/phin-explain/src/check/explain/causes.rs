//! Why a fault occurs and what to change. Findings whose causes have the same title are reported together.

use phin_classfile::descriptor::external_name;
use phin_classfile::{AccessFlags, ClassFile};
use phin_link::{Class as _, ClassAccess, LinkProblem};

use super::Explainer;
use super::blame::{Blame, blame};
use crate::check::ErrorKind;
use crate::check::class::Class;
use crate::check::fault::{Fault, Problem, ServiceProblem};
use crate::report::{Cause, Location, Standing};
use crate::supply::difference::{Difference, member_text};
use crate::supply::{LoaderId, Source, Supplier};
use crate::text::{abridged, class_file_name, package_of};

/// How many supertypes of a shadowed copy are searched for a member.
const MOST_SUPERTYPES: usize = 64;

impl<'w> Explainer<'_, 'w> {
    pub(super) fn cause_of(&mut self, fault: &Fault<'w>, user: Option<&Location>, standing: Standing) -> Cause {
        let wanter = user.map_or("the application", |user| &user.place.label);
        match &fault.problem {
            Problem::Missing { name, loader, .. } => self.missing(name, *loader, wanter),
            Problem::Refused { error, name, source, .. } => self.refused(*error, name, *source),
            Problem::Service(problem) => self.broken_service(problem),
            Problem::Link(problem) => self.broken_rule(problem, wanter, standing),
            Problem::Unverifiable { class, consulted, .. } => {
                // The verifier's last question is the one that it did not like the answer to.
                let suspect =
                    consulted.iter().rev().take(2).find(|other| !other.is_jdk() && other.0.source != class.0.source);
                let Some(&suspect) = suspect else {
                    return self.refused(ErrorKind::Verify, class.internal_name(), class.0.source);
                };
                self.mismatch(&Blame { class: suspect, member: None }, &class.place().label, standing)
            }
        }
    }

    fn missing(&self, name: &[u8], loader: LoaderId, wanter: &str) -> Cause {
        let misses = self.near_misses.of(loader, &class_file_name(name));
        let family: Vec<_> = package_of(name).split(|&byte| byte == b'/').take(3).map(external_name).collect();
        let family =
            if package_of(name).is_empty() { external_name(name) } else { format!("classes of {}", family.join(".")) };
        let fix = misses.iter().find_map(|miss| miss.fix.clone());
        Cause {
            title: format!("nothing supplies {family} to {wanter}"),
            fix: fix.unwrap_or_else(|| {
                format!("add the jar that has {}, in the release that {wanter} was built against", external_name(name))
            }),
            notes: misses.into_iter().map(|miss| miss.fact).collect(),
            ..Cause::default()
        }
    }

    fn refused(&self, error: ErrorKind, name: &[u8], source: Source) -> Cause {
        let (file, path) = (class_file_name(name), self.path);
        let place = path.place(source, &file);
        let entry = if let Source::Entry(id) = source { Some(path.entry(id)) } else { None };
        let copies: Vec<_> = entry.iter().flat_map(|entry| path.copies(entry.loader, &file)).collect();
        let (label, mut notes) = (&place.label, Vec::new());
        let (title, fix) = match (error, entry.and_then(|entry| entry.signing())) {
            (ErrorKind::UnsupportedClassVersion, _) => {
                let needed = copies
                    .first()
                    .and_then(|copy| path.outline(copy))
                    .map_or(0, |file| u32::from(file.version().major).saturating_sub(44));
                let fix = if needed > path.release() {
                    format!(
                        "run on JDK {needed} or later, or use a build of {label} made with --release {}",
                        path.release()
                    )
                } else {
                    format!("compile {label} without preview features, or run it on JDK {needed} with --enable-preview")
                };
                (format!("{label} is compiled for Java {needed}, and this is JDK {}", path.release()), fix)
            }
            (ErrorKind::Security, Some(signing)) => {
                notes.push(format!("it is signed by {}", signing.signature_files.join(" and ")));
                (
                    format!("{label} was changed after it was signed"),
                    "leave META-INF/*.SF, *.RSA, *.DSA and *.EC out when merging or patching jars, or sign it again"
                        .to_owned(),
                )
            }
            (ErrorKind::Security, None) => {
                (format!("{label} has classes in java.*"), "move them to another package".to_owned())
            }
            (ErrorKind::NoClassDefFound, _) => (
                format!("{label} has class files that are damaged or misnamed"),
                format!("fetch or build {label} again, with each class under its own name"),
            ),
            _ => (
                format!("{label} has class files that are not valid"),
                format!("build {label} again from source, and check any tool that rewrites its bytecode"),
            ),
        };
        let shadowed =
            copies.iter().filter(|copy| copy.source != source).map(|copy| path.place(copy.source, &file)).collect();
        Cause { title, winner: Some(place), shadowed, notes, fix }
    }

    fn broken_service(&self, problem: &ServiceProblem) -> Cause {
        let entry = self.path.entry(problem.entry);
        let missing = problem.provider.as_deref().filter(|_| problem.is_missing);
        let misses = missing.into_iter().flat_map(|name| self.near_misses.of(entry.loader, &class_file_name(name)));
        Cause {
            title: format!("{} in {} is broken", problem.file, entry.label),
            notes: misses.map(|miss| miss.fact).collect(),
            fix: "list one class on each line: public, with a public constructor that takes nothing, and implementing the service".to_owned(),
            ..Cause::default()
        }
    }

    fn broken_rule(&mut self, problem: &LinkProblem<Class<'w>>, wanter: &str, standing: Standing) -> Cause {
        use LinkProblem::*;
        match *problem {
            InaccessibleClass { accessor, class, denial, .. } if denial != ClassAccess::NotPublic => {
                module_denial(accessor, class, denial)
            }
            FieldConstraint { accessor: a, field: phin_link::Member { class: b, .. }, ref disputed }
            | MethodConstraint { accessor: a, method: phin_link::Member { class: b, .. }, ref disputed, .. } => {
                self.disputed(disputed, [a, b])
            }
            OverrideConstraint { pair, ref disputed, .. } => {
                self.disputed(disputed, [pair.selected.class, pair.overridden.class])
            }
            NotImplemented { receiver, resolved, .. } | NoDefault { class: receiver, method: resolved }
                if !receiver.flags().is_interface() =>
            {
                let mut cause = self.mismatch(&blame(problem), &resolved.class.place().label, standing);
                let (old, new) = (receiver.place().label, resolved.class.place());
                cause.notes.insert(0, format!("{} comes from {new}", external_name(resolved.class.internal_name())));
                if cause.shadowed.is_empty() {
                    cause.title = format!("{old} was built against another release of {}", new.label);
                    cause.fix = format!(
                        "upgrade {old} to a release that implements the method, or use the release of {} that it was built against",
                        new.label
                    );
                }
                cause
            }
            _ => self.mismatch(&blame(problem), wanter, standing),
        }
    }

    /// A class is not what `wanter` was compiled against. A shadowed copy of it or of a supertype may be.
    fn mismatch(&mut self, blame: &Blame<'_, 'w>, wanter: &str, standing: Standing) -> Cause {
        let mut cause = Cause { notes: similar_members(blame), ..Cause::default() };
        if let Source::Entry(id) = blame.class.0.source {
            cause.notes.extend(self.path.entry(id).ignored_versions(&class_file_name(blame.class.internal_name())));
        }
        let suspects = blame.class.supertypes().take(if blame.member.is_some() { usize::MAX } else { 1 });
        let mut cures = suspects.map(|class| (class, self.better_copies(class, blame)));
        let Some((class, copies)) = cures.find(|(_, copies)| !copies.is_empty()) else {
            let winner = blame.class.place();
            cause.title = format!("{wanter} was built against another release of {}", winner.label);
            cause.fix = if blame.class.is_jdk() {
                format!(
                    "run on the JDK that {wanter} was built for, or compile it with --release {}",
                    self.path.release()
                )
            } else if winner.label == wanter {
                cause.title = format!("the classes of {wanter} were not compiled together");
                format!("build {wanter} again from clean")
            } else {
                format!(
                    "use the release of {} that {wanter} was built against, or compile {wanter} against this one",
                    winner.label
                )
            };
            return Cause { winner: Some(winner), ..cause };
        };
        let (winner, name) = (class.place(), external_name(class.internal_name()));
        for (copy, fact) in &copies {
            let place = self.path.place(copy.source, &copy.stored);
            cause.notes.push(format!("{name} in {} {fact}", place.label));
            cause.notes.extend(self.path.unordered_group(class.0.source, copy.source).map(hangs_on_order));
            cause.shadowed.push(place);
            if standing == Standing::Fails {
                self.blamed_pairs.insert((class.0.source, copy.source));
            }
        }
        let better = &cause.shadowed[0].label;
        cause.title = format!("{} shadows {better}", winner.label);
        cause.fix = if class.is_jdk() {
            format!("the JDK's classes always win: use a release of {wanter} that suits this JDK")
        } else if self.path.unordered_group(class.0.source, copies[0].0.source).is_some() {
            format!("remove {}", winner.label)
        } else {
            format!("remove {}, or put {better} before it", winner.label)
        };
        Cause { winner: Some(winner), ..cause }
    }

    /// The shadowed copies of `class` that differ in the respect that is blamed, and how.
    fn better_copies(&self, class: Class<'w>, blame: &Blame<'_, 'w>) -> Vec<(Supplier, String)> {
        let file = class_file_name(class.internal_name());
        let mut copies: Vec<_> = Vec::new();
        for copy in self.path.loaders().flat_map(|loader| self.path.copies(loader, &file)) {
            copies.extend((!copies.contains(&copy)).then_some(copy));
        }
        let Some(own) = copies.iter().find(|copy| copy.source == class.0.source).cloned() else { return Vec::new() };
        let improvement = |copy: &Supplier| match blame.member {
            Some((name, descriptor)) => {
                let flags = self
                    .member_flags(copy, name, descriptor)
                    .filter(|&flags| Some(flags) != self.member_flags(&own, name, descriptor))?;
                Some(format!("has {} {}", crate::supply::difference::modifiers(flags), member_text(name, descriptor)))
            }
            None => match self.path.difference(&own, copy) {
                Difference::Changes(changes) => changes.into_iter().next(),
                _ => None,
            },
        };
        copies
            .into_iter()
            .filter(|copy| *copy != own)
            .filter_map(|copy| Some((copy.clone(), improvement(&copy)?)))
            .collect()
    }

    /// Looks in a copy, and in the supertypes that lie beside it.
    fn member_flags(&self, copy: &Supplier, name: &[u8], descriptor: &[u8]) -> Option<AccessFlags> {
        let mut pending = vec![copy.clone()];
        for _ in 0..MOST_SUPERTYPES {
            let file = self.path.outline(&pending.pop()?)?;
            if let Some(flags) = declared_flags(&file, name, descriptor) {
                return Some(flags);
            }
            let Source::Entry(id) = copy.source else { break };
            let supertypes = file.interfaces().chain(file.super_name()).filter(|_| name != b"<init>");
            let beside = supertypes.filter_map(|supertype| self.path.entry(id).locate(&class_file_name(supertype)));
            pending.extend(beside.map(|stored| Supplier { source: copy.source, stored }));
        }
        None
    }

    fn disputed(&self, name: &[u8], classes: [Class<'w>; 2]) -> Cause {
        let element =
            name.strip_suffix(b";").map_or(name, |array| &array[phin_classfile::descriptor::dimensions(array) + 1..]);
        let file = class_file_name(element);
        let mut copies: Vec<_> =
            classes.iter().filter_map(|class| self.path.supplier(class.0.loader?, &file)).collect();
        // A child's entries come after its parent's.
        copies.sort_by_key(|copy| if let Source::Entry(id) = copy.source { Some(std::cmp::Reverse(id)) } else { None });
        let mut places = copies.iter().map(|copy| self.path.place(copy.source, &file));
        let (child, parent) = (places.next().unwrap_or_default(), places.next().unwrap_or_default());
        Cause {
            title: format!(
                "{} repeats classes of {}, and two loaders pass them to each other",
                child.label, parent.label
            ),
            fix: format!("leave {} out (in Maven, give it the scope `provided`)", child.label),
            winner: Some(child),
            shadowed: vec![parent],
            notes: Vec::new(),
        }
    }
}

pub(super) fn hangs_on_order(group: &str) -> String {
    format!("the order of the jars in {group} is unspecified, so which one wins differs between machines")
}

fn declared_flags(file: &ClassFile, name: &[u8], descriptor: &[u8]) -> Option<AccessFlags> {
    let method = file.find_method(name, descriptor).map(|index| file.method(index).flags());
    method.or_else(|| file.find_field(name, descriptor).map(|index| file.field(index).flags()))
}

/// Members of the same name, if the one that is wanted is not there.
fn similar_members(blame: &Blame<'_, '_>) -> Vec<String> {
    let (Some((name, descriptor)), Some(file)) = (blame.member, blame.class.file()) else { return Vec::new() };
    let members = file
        .methods()
        .map(|it| (it.name(), it.descriptor()))
        .chain(file.fields().map(|it| (it.name(), it.descriptor())));
    let similar =
        abridged(members.filter(|member| member.0 == name).map(|(name, descriptor)| member_text(name, descriptor)), 4);
    if similar.is_empty() || declared_flags(file, name, descriptor).is_some() {
        return Vec::new();
    }
    vec![format!("{} in {} has only {}", external_name(file.name()), blame.class.place().label, similar.join(", "))]
}

fn module_denial(accessor: Class<'_>, class: Class<'_>, denial: ClassAccess) -> Cause {
    let [from, to] = [accessor, class].map(|class| class.named_module().map_or("ALL-UNNAMED", |module| module.name()));
    let (package, wanter) = (external_name(class.package()), accessor.place().label);
    let (title, fix) = if denial == ClassAccess::NotRead {
        (
            format!("module {from} does not read {to}"),
            format!("add `requires {to}` to {from}, or run with --add-reads {from}={to}"),
        )
    } else {
        (
            format!("module {to} does not export {package} to {wanter}"),
            format!(
                "use a release of {wanter} that keeps to public API, or run with --add-exports {to}/{package}={from}"
            ),
        )
    };
    Cause { title, winner: Some(class.place()), fix, ..Cause::default() }
}
