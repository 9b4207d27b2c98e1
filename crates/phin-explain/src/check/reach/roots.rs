//! Entry points: the main method, service providers, and the classes that a container or framework calls.

use std::io;

use phin_classfile::descriptor::external_name;
use phin_classfile::{AccessFlags, MemberKey, Method};
use phin_link::{Class as _, LinkProblem, NamedMethod};

use super::{Event, Graph, Meaning, Site};
use crate::check::class::{Class, method_of};
use crate::check::execution::Execution;
use crate::check::fault::{Outcome, Problem, ServiceProblem, broken_rule};
use crate::check::guard::Guard;
use crate::supply::services::service_files;
use crate::supply::{Entry, EntryId, Launch, LoaderId, Shape, Source};
use crate::text::{class_file_name, internal_name, lossy};

pub(in crate::check) const MAIN: &[u8] = b"([Ljava/lang/String;)V";
const SPRING_LISTS: [&str; 2] =
    ["META-INF/spring.factories", "META-INF/spring/org.springframework.boot.autoconfigure.AutoConfiguration.imports"];

impl<'w> Graph<'w> {
    pub fn add_entry_points(&mut self, launch: &Launch, main_classes: &[Vec<u8>]) -> io::Result<()> {
        let (path, loader) = (self.world.path, launch.loaders[0]);
        for name in main_classes {
            let site = self.entry_point(format!("the main class, {}", external_name(name)), Guard::NONE);
            let outcome = self.enter_main(site, loader, name);
            self.attempt(site, outcome);
        }
        for (loader, name, descriptor) in &launch.components {
            let site = self.entry_point(descriptor.clone(), Guard::NONE);
            let outcome = self
                .world
                .load(Some(*loader), name)
                .and_then(|class| self.enter_class(site, class, is_callable, Guard::OPTIONAL));
            self.attempt(site, outcome);
        }
        for &id in &launch.own_code {
            if main_classes.is_empty() || launch.shape == Shape::Deployed {
                self.enter_entry(id, "the application's code in", Guard::NONE, |_| true, is_callable);
            } else if launch.shape == Shape::SpringBoot {
                self.enter_entry(
                    id,
                    "the annotated classes in",
                    Guard::NONE,
                    |file| file.annotations().is_some(),
                    is_callable,
                );
            }
        }
        for (id, entry) in path.entries() {
            if entry.module.is_none_or(|module| path.module(module).is_resolved) {
                self.enter_services(id, entry)?;
                self.enter_spring_lists(entry)?;
            }
        }
        Ok(())
    }

    /// For want of entry points, takes every public class to be called by someone who has its dependencies.
    pub fn add_public_classes(&mut self) {
        for (id, _) in self.world.path.entries() {
            self.enter_entry(
                id,
                "the public classes of",
                Guard::OPTIONAL,
                |file| file.flags().is_public(),
                is_callable,
            );
        }
    }

    /// Reaches whatever nothing else has, so that its faults can be listed.
    pub fn add_everything(&mut self) {
        for (id, _) in self.world.path.entries() {
            self.enter_entry(id, "nothing reaches this part of", Guard::UNREACHED, |_| true, |_| true);
        }
    }

    fn entry_point(&mut self, description: String, guard: Guard) -> Site {
        let node = self.add_node(Meaning::EntryPoint(description));
        self.reach(node, guard, None);
        Site::of(node)
    }

    fn enter_main(&mut self, site: Site, loader: LoaderId, name: &[u8]) -> Outcome<'w, ()> {
        let class = self.world.load(Some(loader), name)?;
        self.at(site).initialise(class)?;
        let find = |descriptor| phin_link::lookup_method(class, &MemberKey::new(b"main", descriptor));
        let Some(main) = find(MAIN).or_else(|| find(b"()V").filter(|_| self.world.path.release() >= 25)) else {
            let wanted = NamedMethod { class, name: b"main"[..].into(), descriptor: MAIN.into() };
            return Err(broken_rule(LinkProblem::NoSuchMethod { wanted }));
        };
        self.cause(site, Event::Run(main));
        if !method_of(main).flags().is_static() {
            self.enter_class(site, class, is_plain_constructor, Guard::DISABLED)?;
        }
        Ok(())
    }

    /// Creates an instance by reflection. The methods that are `called` run; other callable ones run under `otherwise`.
    pub(super) fn enter_class(
        &mut self,
        site: Site,
        class: Class<'w>,
        called: fn(Method<'_>) -> bool,
        otherwise: Guard,
    ) -> Outcome<'w, ()> {
        self.at(site).initialise(class)?;
        if phin_link::check_instantiable(class).is_ok() {
            self.cause(site, Event::Instantiate(class));
        }
        for method in class.methods().filter(|_| !class.is_jdk()) {
            if called(method_of(method)) {
                self.cause(site, Event::Run(method));
            } else if otherwise != Guard::DISABLED && is_callable(method_of(method)) {
                self.cause(site.under(otherwise), Event::Run(method));
            }
        }
        Ok(())
    }

    /// Enters the `chosen` classes of an entry, but for those that another entry shadows.
    fn enter_entry(
        &mut self,
        id: EntryId,
        what: &str,
        guard: Guard,
        chosen: fn(&phin_classfile::ClassFile) -> bool,
        called: fn(Method<'_>) -> bool,
    ) {
        let (path, entry) = (self.world.path, self.world.path.entry(id));
        let site = self.entry_point(format!("{what} {}", entry.label), guard);
        for name in entry.classes() {
            let copy =
                path.supplier(entry.loader, &class_file_name(&name)).filter(|copy| copy.source == Source::Entry(id));
            let Some(copy) = copy else { continue };
            let outcome = match self.world.load(Some(entry.loader), &name) {
                Ok(class) if class.file().is_some_and(chosen) => self.enter_class(site, class, called, Guard::DISABLED),
                // A file that lies under another name than its class's is only data.
                Err(fault) if path.outline(&copy).is_none_or(|file| file.name() == name && chosen(&file)) => Err(fault),
                _ => Ok(()),
            };
            self.attempt(site, outcome);
        }
    }

    fn enter_services(&mut self, id: EntryId, entry: &Entry) -> io::Result<()> {
        let module = entry.module.map(|module| self.world.path.module(module)).filter(|module| !module.is_automatic());
        if let Some(module) = module {
            for (service, provider) in module.provides() {
                let file = ServiceProblem::at(id, "module-info.class", None);
                self.enter_provider(entry, service, provider, file);
            }
            return Ok(());
        }
        for file in service_files(entry)? {
            // Nobody can ask for a service whose own type is absent.
            if self.world.load(Some(entry.loader), &file.service).is_err() {
                continue;
            }
            if let Some((line, message)) = file.illegal {
                let site = self.entry_point(format!("{} in {}", file.name, entry.label), Guard::NONE);
                let problem = ServiceProblem { message, ..ServiceProblem::at(id, &file.name, Some(line)) };
                self.attempt::<()>(site, Err(Problem::Service(problem.into()).into()));
            }
            for (line, provider) in &file.providers {
                self.enter_provider(entry, &file.service, provider, ServiceProblem::at(id, &file.name, Some(*line)));
            }
        }
        Ok(())
    }

    fn enter_provider(&mut self, entry: &Entry, service: &[u8], provider: &[u8], listing: ServiceProblem) {
        let Ok(service) = self.world.load(Some(entry.loader), service) else { return };
        // A provider is used only if the configuration chooses it.
        let site = self.entry_point(format!("{} in {}", listing.file, entry.label), Guard::SWITCHED);
        let refuse = |is_missing, fault: &str| {
            let message =
                format!("{}: Provider {} {fault}", external_name(service.internal_name()), external_name(provider));
            Err(Problem::Service(
                ServiceProblem { provider: Some(provider.into()), is_missing, message, ..listing.clone() }.into(),
            )
            .into())
        };
        let is_factory = |method: Method<'_>| {
            method.name() == b"provider" && method.flags().contains(AccessFlags::PUBLIC | AccessFlags::STATIC)
        };
        let outcome = match self.world.load(Some(entry.loader), provider) {
            Err(fault) if fault.is_plain_absence() => refuse(true, "not found"),
            Err(fault) => Err(fault),
            Ok(class) if listing.line.is_none() && class.methods().map(method_of).any(is_factory) => {
                self.enter_class(site, class, is_factory, Guard::DISABLED)
            }
            Ok(class) if !class.is_subtype_of(service) => refuse(false, "is not a subtype"),
            Ok(class)
                if !class.methods().map(method_of).any(|it| is_plain_constructor(it) && it.flags().is_public()) =>
            {
                refuse(false, "has no public no-arg constructor")
            }
            Ok(class) if !class.flags().is_public() || class.flags().is_abstract() => {
                refuse(false, "could not be instantiated, as it is abstract or not public")
            }
            Ok(class) => self.enter_class(site, class, is_plain_constructor, Guard::OPTIONAL),
        };
        self.attempt(site, outcome);
    }

    /// Spring applies the classes in these lists only if their conditions hold.
    fn enter_spring_lists(&mut self, entry: &Entry) -> io::Result<()> {
        for stored in SPRING_LISTS.iter().filter_map(|list| entry.locate(list.as_bytes())) {
            let site = self.entry_point(format!("{} in {}", lossy(&stored), entry.label), Guard::OPTIONAL);
            let text = entry.read(&stored)?;
            let lines = text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
            for name in
                lines.flat_map(|line| line.split(|byte| b"=,\\ \t\r".contains(byte))).filter(|name| !name.is_empty())
            {
                let Ok(class) = self.world.load(Some(entry.loader), &internal_name(name)) else { continue };
                let outcome = self.enter_class(site, class, is_callable, Guard::DISABLED);
                self.attempt(site, outcome);
            }
        }
        Ok(())
    }
}

impl ServiceProblem {
    fn at(entry: EntryId, file: &str, line: Option<usize>) -> Self {
        Self { entry, file: file.to_owned(), line, provider: None, is_missing: false, message: String::new() }
    }
}

/// Frameworks call what is visible, and what is annotated. A compiler's bridge may call an abstract method.
fn is_callable(method: Method<'_>) -> bool {
    let flags = method.flags();
    let is_visible = flags.is_public() || flags.is_protected() || is_plain_constructor(method) && !flags.is_private();
    (is_visible || method.annotations().is_some()) && !flags.is_bridge()
}

fn is_plain_constructor(method: Method<'_>) -> bool {
    method.name() == b"<init>" && method.descriptor() == b"()V"
}
