//! Follows the VM, and keeps what it sees as plain data that outlives classes and loaders.
//!
//! Nothing here allocates a Java object, runs Java code, takes an identity hash or holds a reference, so a traced
//! program does and frees the same as an untraced one.

mod deadlocks;
mod evidence;
mod faults;
mod leaks;
mod library;
mod misses;
mod registry;
mod sources;
mod steps;

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

pub use evidence::*;
use phin_vm::observer::{Activity, Step, wants_everything};
use phin_vm::thread::World;
use phin_vm::{Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use self::faults::Family;
use crate::report::{ClassId, LoaderId, ThreadId};

#[derive(Default)]
pub struct Recording {
    found: Evidence,
    index: registry::Index,
    threads: Vec<ThreadState>,
    /// By error and message.
    faults: FxHashMap<(String, String), usize>,
    misses: FxHashSet<(LoaderId, String)>,
    failed_initialisers: FxHashMap<ClassId, FirstFailure>,
}

#[derive(Default)]
struct ThreadState {
    os_id: i32,
    /// Outermost first.
    open: Vec<steps::OpenStep>,
    faults: faults::Progress,
    /// The names that loaders are looking for, each with the loader that was asked first.
    sought: Vec<(Box<[u8]>, LoaderId)>,
}

fn now() -> u64 {
    vm().started.elapsed().as_nanos() as u64
}

/// Keeps the many exceptions that have nothing to do with loading away from the recording's lock.
pub fn matters(t: &Thread, activity: Activity<'_>) -> bool {
    match activity {
        Activity::Created(exception) | Activity::Thrown(exception) => {
            Family::of(exception).is_some_and(Family::is_fault)
        }
        Activity::Caught { exception, by } => {
            Family::of(exception) == Some(Family::NotFound) && !library::is_machinery(by.class())
        }
        Activity::Ended { step: Step::Initialise(_), .. } => true,
        Activity::Ended { .. } => wants_everything() || Family::of(t.pending_exception()) == Some(Family::Linkage),
        _ => true,
    }
}

impl Recording {
    pub fn follow(&mut self, t: &Thread, activity: Activity<'_>) {
        let thread = self.thread(t);
        match activity {
            Activity::Began(step) => self.begin(t, thread, step),
            Activity::Ended { step, failed } => {
                if failed {
                    self.step_failed(t, thread, step);
                }
                self.end(t, thread, step, failed);
            }
            Activity::Defined(class, source) => self.define(t, thread, class, source),
            Activity::Sought { name, found: true, .. } => self.stop_seeking(thread, name),
            Activity::Sought { loader, name, found: false } => self.seek(t, thread, loader, name),
            Activity::ServiceSought(service) => self.seek_service(t, service),
            Activity::Refusing(refusal) => self.refuse(t, thread, refusal),
            Activity::Created(_) => self.threads[thread].faults.is_fresh = true,
            Activity::Thrown(exception) => self.throw(t, thread, exception),
            Activity::Caught { exception, .. } => self.catch_not_found(t, thread, exception),
        }
    }

    fn thread(&mut self, t: &Thread) -> ThreadId {
        thread_local!(static OWN: Cell<Option<ThreadId>> = const { Cell::new(None) });
        OWN.get().unwrap_or_else(|| {
            let id = self.threads.len();
            OWN.set(Some(id));
            self.threads.push(ThreadState { os_id: t.record().os_id.load(Relaxed), ..ThreadState::default() });
            let name = library::thread_name(t.java_thread());
            self.found.report.threads.push(name.unwrap_or_else(|| if id == 0 { "main" } else { "unnamed" }.to_owned()));
            id
        })
    }

    /// What is known so far, without a look at the heap.
    pub fn evidence(&self) -> Evidence {
        let mut evidence = self.found.clone();
        evidence.report.duration = now();
        evidence.report.spans.extend(self.open_spans());
        evidence
    }

    /// As [`evidence`](Self::evidence), with the loaders' classes and paths as they are now.
    pub fn survey(&mut self, t: &Thread) -> Evidence {
        self.refresh_loaders(t);
        self.evidence()
    }

    /// As [`survey`](Self::survey), with what only the stacks and the heap can tell.
    pub fn inspect(&mut self, t: &Thread, world: &World) -> Evidence {
        self.refresh_loaders(t);
        let (deadlocks, leaks) = (self.find_deadlocks(t, world), self.find_leaks(t, world));
        Evidence { deadlocks, leaks, ..self.evidence() }
    }

    fn note(&mut self, note: &str) {
        if !self.found.report.notes.iter().any(|known| known == note) {
            self.found.report.notes.push(note.to_owned());
        }
    }
}
