//! The steps that each thread has open, which yield the classes' times, their causes and the flame chart.

use phin_classfile::descriptor::external_name;
use phin_vm::loading::Source;
use phin_vm::observer::Step;
use phin_vm::{ClassRef, Thread};

use super::{Recording, library, now};
use crate::report::{Cause, ClassId, Label, Phase, Span, ThreadId};

/// A shorter step counts towards its class's time, but gets no bar.
const SHORTEST_SPAN: u64 = 10_000;
const MOST_SPANS: usize = 500_000;

pub struct OpenStep {
    pub phase: Phase,
    /// While a class is being found or defined, it has none yet.
    pub class: Option<ClassId>,
    pub start: u64,
    nested: u64,
    /// The innermost Java frame. A step that begins on the same one was called for by this step, not by code.
    frame: usize,
    /// The supertypes that were loaded for this definition, whose causes cannot name the class until it exists.
    supertypes: Vec<ClassId>,
}

impl Recording {
    pub(super) fn begin(&mut self, t: &Thread, thread: ThreadId, step: Step<'_>) {
        let (phase, class) = match step {
            Step::Find { .. } => (Phase::Find, None),
            Step::Define { .. } => (Phase::Define, None),
            Step::Link(class) => (Phase::Link, Some(class)),
            Step::Verify(class) => (Phase::Verify, Some(class)),
            Step::Initialise(class) => (Phase::Initialise, Some(class)),
            Step::Await(class) => (Phase::Wait, Some(class)),
        };
        let class = class.filter(|class| class.file().is_some()).map(|class| self.class(t, class));
        let (start, frame) = (now(), t.frames().next().map_or(0, |frame| frame.fp));
        if let Some(class) = class.filter(|_| phase == Phase::Initialise) {
            let step = self.threads[thread].open.last().filter(|outer| outer.frame == frame);
            let step = step.map(|outer| (outer.phase, outer.class));
            // An instruction that needs the class is the cause, even in a loader's own code.
            let site = self.caller(t, |frame, depth| {
                depth == 0 && !frame.method.flags().is_native() || !library::is_machinery(frame.method.class())
            });
            self.found.report.classes[class].initialised = Some(Cause { at: start, thread, site, step });
        }
        self.threads[thread].open.push(OpenStep { phase, class, start, nested: 0, frame, supertypes: Vec::new() });
    }

    pub(super) fn define(&mut self, t: &Thread, thread: ThreadId, class: ClassRef, source: Source<'_>) {
        let id = self.known_class(class).unwrap_or_else(|| self.add_class(t, class, source));
        self.stop_seeking(thread, class.name());
        let site = self.caller(t, |frame, _| !library::is_machinery(frame.method.class()));
        let Some((own, outer)) = self.threads[thread].open.split_last_mut() else { return };
        own.class = Some(id);
        // The request for this class may have passed through several loaders.
        let asked = outer.iter().rposition(|step| step.phase != Phase::Find).map_or(0, |at| at + 1);
        let (outer, requests) = outer.split_at_mut(asked);
        let (at, frame) = requests.first().map_or((own.start, own.frame), |first| (first.start, first.frame));
        let step = outer.last_mut().filter(|outer| outer.frame == frame).map(|outer| {
            outer.supertypes.extend(outer.class.is_none().then_some(id));
            (outer.phase, outer.class)
        });
        let classes = &mut self.found.report.classes;
        classes[id].loaded = Some(Cause { at, thread, site, step });
        for &supertype in &own.supertypes {
            classes[supertype].loaded.iter_mut().for_each(|cause| cause.step = Some((Phase::Define, Some(id))));
        }
    }

    pub(super) fn end(&mut self, t: &Thread, thread: ThreadId, step: Step<'_>, failed: bool) {
        let Some(mut open) = self.threads[thread].open.pop() else { return };
        let duration = now() - open.start;
        let name = match step {
            Step::Find { loader, name } => {
                open.class = loader.lookup(name).map(|class| self.class(t, class));
                match open.class {
                    Some(_) => self.stop_seeking(thread, name),
                    None => self.fail_to_find(t, thread, loader, name, failed),
                }
                name
            }
            Step::Define { name, .. } => name.unwrap_or_default(),
            Step::Link(class) | Step::Verify(class) | Step::Initialise(class) | Step::Await(class) => class.name(),
        };
        let outer = &mut self.threads[thread].open;
        let depth = outer.len();
        outer.last_mut().into_iter().for_each(|outer| outer.nested += duration);
        let report = &mut self.found.report;
        if let Some(class) = open.class {
            report.classes[class].time[open.phase as usize] += duration.saturating_sub(open.nested);
        }
        if report.spans.len() == MOST_SPANS {
            self.note("the flame chart is full, and shows only the start of the run");
        } else if duration >= SHORTEST_SPAN {
            let label = open.class.map_or_else(|| Label::Missing(external_name(name)), Label::Class);
            report.spans.push(Span(open.phase, label, thread, depth, open.start, duration));
        }
    }

    pub(super) fn open_spans(&self) -> impl Iterator<Item = Span> {
        let now = now();
        self.threads.iter().enumerate().flat_map(move |(thread, state)| {
            state.open.iter().enumerate().map(move |(depth, open)| {
                let label = open.class.map_or_else(|| Label::Missing("(unfinished)".to_owned()), Label::Class);
                Span(open.phase, label, thread, depth, open.start, now - open.start)
            })
        })
    }
}
