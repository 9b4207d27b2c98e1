//! `phin check`: what would fail to link, found without running anything.
//!
//! `world` loads and links classes with the VM's own rules, `reach` finds the code that can run and the guards over
//! it, and `explain` turns the faults that it meets into a [`Report`]. `scout` works ahead on a second thread.
//! If there is no entry point, `survey` reads every class first.

mod class;
mod errors;
mod execution;
mod explain;
mod fault;
mod guard;
mod pile;
mod reach;
mod reader;
mod scout;
mod survey;
mod uses;
mod world;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::{io, mem, thread};

pub use errors::ErrorKind;
use typed_arena::Arena;
pub use world::{MAX_CLASSES_SIZE, MAX_HIERARCHY_DEPTH};

use self::reach::Graph;
use self::reader::{Files, Reader};
use self::scout::{Hints, Scout};
use self::survey::{Start, Survey, Tally};
use self::world::World;
use crate::report::{Baseline, Report};
use crate::supply::{Launch, LoaderId, SearchPath, Supplier};

/// Room for loading the deepest hierarchy that is allowed.
const SCOUT_STACK_SIZE: usize = 8 << 20;

#[derive(Default)]
pub struct Options {
    /// In internal form. If there are none, the application's own choice counts.
    pub main_classes: Vec<Vec<u8>>,
    /// Also list the faults that do not fail the check.
    pub all: bool,
    pub preview_enabled: bool,
    pub baseline: Baseline,
    /// The process is about to exit, so freeing memory would be a waste of time.
    pub leaks_memory: bool,
    /// The second thread calls this first.
    pub prepare_thread: Option<fn()>,
}

/// `progress` hears how many classes and methods have been read. An error means that the input exceeds a limit.
pub fn check(
    path: &SearchPath,
    launch: &Launch,
    options: &Options,
    progress: &mut dyn FnMut(usize, usize),
) -> io::Result<Report> {
    let (files, mut scouted_files, is_finished) =
        (Files::new(options.leaks_memory), Files::new(options.leaks_memory), AtomicBool::new(false));
    let main_classes =
        if options.main_classes.is_empty() { launch.main_class.as_slice() } else { &options.main_classes };
    // With a fault in the module graph, the JVM loads no class at all.
    let needs_survey = main_classes.is_empty() && launch.own_code.is_empty() && path.module_problems().is_empty();
    let survey = &needs_survey.then(|| Survey::of(path));
    let report = {
        let reader = &Reader::new(path, options.preview_enabled);
        let read = |name: &[u8], copy: &Supplier| reader.read(&files, name, copy);
        let (classes, scouted_files, is_finished) = (Arena::new(), &mut scouted_files, &is_finished);
        let ((hints, receiver), (share, shares)) = (mpsc::channel(), mpsc::channel());
        let scout = move || {
            options.prepare_thread.inspect(|prepare| prepare());
            let files: &Files<'_> = { scouted_files };
            let read = |name: &[u8], copy: &Supplier| reader.read(files, name, copy);
            let classes = Arena::new();
            let mut world = World::new(path, &classes, &read);
            if let Some(survey) = survey {
                _ = share.send((survey.run(&mut world, Start::Last, &mut |_| {}), world.exceeded.take()));
            }
            let mut scout = Scout::new(world);
            scout.run(receiver, is_finished);
            options.discard(scout);
        };
        thread::scope(|scope| {
            if thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
                _ = thread::Builder::new().stack_size(SCOUT_STACK_SIZE).spawn_scoped(scope, scout);
            } else {
                drop(scout);
            }
            let mut graph = Graph::new(World::new(path, &classes, &read), Hints::new(hints), options.all);
            let tally = survey.as_ref().map(|survey| {
                let mut tally = survey.run(&mut graph.world, Start::First, &mut |classes| progress(classes, 0));
                if let Ok((other, exceeded)) = shares.recv() {
                    tally.add(other);
                    graph.world.exceeded = graph.world.exceeded.take().or(exceeded);
                }
                tally
            });
            let report = match tally {
                Some(tally) => analyse_after_survey(&mut graph, &tally, launch, options, progress),
                None => analyse(&mut graph, main_classes, launch, options, progress),
            };
            is_finished.store(true, Relaxed);
            graph.hints.close();
            options.discard(graph);
            report
        })
    };
    options.discard((files, scouted_files));
    report
}

impl Options {
    fn discard<T>(&self, value: T) {
        if self.leaks_memory {
            mem::forget(value);
        }
    }
}

fn analyse(
    graph: &mut Graph<'_>,
    main_classes: &[Vec<u8>],
    launch: &Launch,
    options: &Options,
    progress: &mut dyn FnMut(usize, usize),
) -> io::Result<Report> {
    if graph.world.path.module_problems().is_empty() {
        graph.add_entry_points(launch, main_classes)?;
        finish(graph, options, progress);
    }
    explain::report(graph, launch, options)
}

fn analyse_after_survey(
    graph: &mut Graph<'_>,
    tally: &Tally,
    launch: &Launch,
    options: &Options,
    progress: &mut dyn FnMut(usize, usize),
) -> io::Result<Report> {
    graph.add_entry_points(launch, tally.only_main_class().as_slice())?;
    graph.run_where_absence_counts(progress);
    // The remaining code could yet excuse an absent class, by probing for its package.
    if options.all || !tally.is_clear() || explain::has_failure(graph, launch) {
        graph.add_public_classes();
        finish(graph, options, progress);
    }
    let mut report = explain::report(graph, launch, options)?;
    (report.classes, report.methods) = (tally.classes, tally.methods);
    let warning = "no entry point was named, so absent classes may be taken for optional ones: name one with --main";
    report.warnings.insert(0, warning.to_owned());
    Ok(report)
}

fn finish(graph: &mut Graph<'_>, options: &Options, progress: &mut dyn FnMut(usize, usize)) {
    graph.run(progress);
    if options.all {
        graph.add_everything();
        graph.run(progress);
    }
}

/// The error that loading and linking a class would throw, with its message.
pub fn failure_to_link(path: &SearchPath, loader: LoaderId, name: &[u8]) -> Option<String> {
    let files = Files::new(false);
    let reader = Reader::new(path, false);
    let read = |name: &[u8], copy: &Supplier| reader.read(&files, name, copy);
    let arena = Arena::new();
    let mut world = World::new(path, &arena, &read);
    let fault = world.load(Some(loader), name).and_then(|class| world.link(class)).err()?;
    Some(format!("{}: {}", fault.error().name(), explain::headline(&fault).1))
}
