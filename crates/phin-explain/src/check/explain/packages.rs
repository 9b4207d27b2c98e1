//! Faults that lie in how classes are spread over jars and modules: duplicates, seals, signers and split packages.

use phin_classfile::descriptor::external_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Explainer;
use super::causes::hangs_on_order;
use crate::check::ErrorKind;
use crate::check::class::Class;
use crate::check::guard::Guard;
use crate::check::reach::{Event, Meaning, NodeId};
use crate::report::{Cause, Finding, Standing};
use crate::supply::difference::Difference;
use crate::supply::{Entry, ModuleProblem, Source};
use crate::text::{class_file_name, package_of};

impl<'w> Explainer<'_, 'w> {
    pub(super) fn add_module_problems(&mut self) {
        let path = self.path;
        let place = |id| path.module(id).entry.map(|entry| path.entry(entry).place());
        let describe = |id| {
            format!("{}{}", path.module(id).name(), place(id).map(|place| format!(" in {place}")).unwrap_or_default())
        };
        for problem in path.module_problems() {
            let (error, subject, message, cause) = match problem {
                ModuleProblem::Missing { module, required_by } => {
                    let wanter = required_by.map(|id| format!(", required by {}", describe(id))).unwrap_or_default();
                    let cause = Cause {
                        title: format!("nothing supplies module {module}"),
                        fix: "put its jar on the module path".to_owned(),
                        ..Cause::default()
                    };
                    (ErrorKind::ModuleNotFound, module, format!("Module {module} not found{wanter}"), cause)
                }
                ModuleProblem::SplitPackage { package, modules } => {
                    let [first, second] = modules.map(describe);
                    let fix = "remove one of them, merge them, or move both to the class path".to_owned();
                    let cause = Cause {
                        title: format!("modules {first} and {second} share packages"),
                        fix,
                        ..Cause::default()
                    };
                    (ErrorKind::ModuleResolution, package, format!("package {package} is in both modules"), cause)
                }
            };
            let finding = Finding::new(error, subject.clone(), message);
            self.add(Standing::Fails, finding, None, None, |_, _| cause);
        }
    }

    pub(super) fn add_package_faults(&mut self) {
        let loads = (0..).zip(&self.graph.nodes).filter_map(|(id, node)| match node.meaning {
            Meaning::Event(Event::Load(class))
                if !self.graph.guard(id)?.contains(Guard::DISABLED) && !class.is_jdk() =>
            {
                Some((id, class))
            }
            _ => None,
        });
        let (mut loaded, mut first_of_package) = (FxHashMap::<_, FxHashMap<_, _>>::default(), FxHashMap::default());
        for (node, class) in loads {
            loaded.entry(class.0.source).or_default().insert(class.internal_name(), node);
            let first = *first_of_package.entry((class.0.loader, class.package())).or_insert(class);
            self.check_package(node, first, class);
        }
        let mut unordered = FxHashSet::default();
        for (id, entry) in self.path.entries().filter(|(_, entry)| entry.module.is_none()) {
            let loaded = loaded.remove(&Source::Entry(id)).unwrap_or_default();
            let is_spread = |file: &[u8]| self.path.candidates(entry.loader, package_of(file)).len() > 1;
            // Only these can fail or warn, so a folder is not walked for nothing.
            let names = if self.options.all || entry.unordered.is_some() {
                entry.classes()
            } else {
                loaded.keys().map(|name| name.to_vec()).collect()
            };
            let mut names: Vec<_> = names.into_iter().filter(|name| is_spread(name)).collect();
            names.sort();
            for name in names {
                let node = loaded.get(name.as_slice()).copied();
                self.check_duplicates(Source::Entry(id), entry, &name, node, &mut unordered);
            }
        }
    }

    /// `node` is the class's load, if reachable code loads it. A copy in another loader is shadowed by design.
    fn check_duplicates(
        &mut self,
        source: Source,
        entry: &Entry,
        name: &[u8],
        node: Option<NodeId>,
        warned: &mut FxHashSet<(Source, Source)>,
    ) {
        let (path, file) = (self.path, class_file_name(name));
        let Some(winner) = path.supplier(entry.loader, &file).filter(|winner| winner.source == source) else { return };
        let is_rival = |source: Source| matches!(source, Source::Entry(id) if path.entry(id).loader == entry.loader);
        for copy in path.copies(entry.loader, &file).filter(|copy| *copy != winner && is_rival(copy.source)) {
            if self.blamed_pairs.contains(&(source, copy.source)) {
                continue;
            }
            let (difference, group) = (path.difference(&winner, &copy), path.unordered_group(source, copy.source));
            let (won, lost) = (entry.place(), path.place(copy.source, &file));
            let (standing, relation) = match (&difference, node) {
                (Difference::Changes(_), Some(_)) => (Standing::Fails, "different"),
                (Difference::Changes(_), None) => (Standing::Unreachable, "different"),
                _ => (Standing::Harmless, "equal"),
            };
            if let Some(group) =
                group.filter(|_| standing == Standing::Unreachable && warned.insert((source, copy.source)))
            {
                let (class, order) = (external_name(name), hangs_on_order(group));
                self.report
                    .warnings
                    .push(format!("{} and {} hold different copies of {class}, and {order}", won.label, lost.label));
            }
            if standing != Standing::Fails && !self.options.all {
                continue;
            }
            let message = format!("{} in {} {difference}", external_name(name), lost.label);
            let finding = Finding::new(ErrorKind::DuplicateClass, external_name(name), message);
            let user = node.and_then(|node| self.frames(node).next());
            self.add(standing, finding, node, user, |_, _| Cause {
                title: format!("{} and {} hold {relation} copies of classes", won.label, lost.label),
                fix: "keep one release, and exclude the other from the build".to_owned(),
                notes: group.map(hangs_on_order).into_iter().collect(),
                winner: Some(won),
                shadowed: vec![lost],
            });
        }
    }

    /// The classes of a package must share their signers, and if a jar seals it, that jar.
    fn check_package(&mut self, node: NodeId, first: Class<'w>, class: Class<'w>) {
        let (Source::Entry(a), Source::Entry(b)) = (first.0.source, class.0.source) else { return };
        let (package, [a, b]) = (external_name(class.package()), [a, b].map(|id| self.path.entry(id)));
        let sealer = [a, b].into_iter().find(|entry| first.0.source != class.0.source && entry.seals(class.package()));
        let signers = |class: Class<'w>| class.0.parsed.signing.map(|signing| &signing.certificates);
        if sealer.is_none() && signers(first) == signers(class) {
            return;
        }
        let names = [first, class]
            .map(|class| format!("{} comes from {}", external_name(class.internal_name()), class.place()));
        let (message, title, fix) = if let Some(sealer) = sealer {
            let title =
                format!("package {package} is sealed by {}, but spread over {} and {}", sealer.label, a.label, b.label);
            (
                format!("sealing violation: package {package} is sealed"),
                title,
                "keep the whole package in one jar, or drop `Sealed: true` from the manifest",
            )
        } else {
            let message = format!(
                "class \"{}\"'s signer information does not match signer information of other classes in the same package",
                external_name(class.internal_name())
            );
            if first.0.source == class.0.source {
                (message, format!("{} has had classes added since it was signed", a.label), "sign it again")
            } else {
                (
                    message,
                    format!(
                        "package {package} is spread over {} and {}, which have different signers",
                        a.label, b.label
                    ),
                    "keep the whole package in one jar, or sign both jars alike",
                )
            }
        };
        let finding = Finding::new(ErrorKind::Security, package, message);
        let user = self.frames(node).next();
        self.add(Standing::Fails, finding, Some(node), user, |_, _| Cause {
            title,
            notes: names.into(),
            fix: fix.to_owned(),
            ..Cause::default()
        });
    }
}
