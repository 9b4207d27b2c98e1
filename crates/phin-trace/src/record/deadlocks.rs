//! Threads that wait for each other's class initialisers (JVMS 5.5, step 2). A thread dump shows them as runnable.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use phin_vm::Thread;
use phin_vm::thread::{ThreadRecord, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::registry::MOST_FRAMES;
use super::{Deadlock, Recording, Waiter, library, now};
use crate::report::{ClassId, Phase, ThreadId};

/// How long a thread must have waited on an initialiser that is itself waiting in Java code, for that to count.
const SUSPICIOUS_WAIT: u64 = 100_000_000;

impl Recording {
    fn initialising(&self, thread: ThreadId) -> impl Iterator<Item = ClassId> {
        self.threads[thread].open.iter().filter(|step| step.phase == Phase::Initialise).filter_map(|step| step.class)
    }

    /// The class that the thread is waiting for, and since when.
    fn awaited(&self, thread: ThreadId) -> Option<(ClassId, u64)> {
        let step = self.threads[thread].open.last().filter(|step| step.phase == Phase::Wait)?;
        Some((step.class?, step.start))
    }

    fn record_of<'w>(&self, world: &'w World, thread: ThreadId) -> Option<&'w ThreadRecord> {
        world.threads.iter().find(|record| record.os_id.load(Relaxed) == self.threads[thread].os_id).map(|it| &**it)
    }

    pub(super) fn find_deadlocks(&mut self, t: &Thread, world: &World) -> Vec<Deadlock> {
        let all = 0..self.threads.len();
        let owners: FxHashMap<_, _> =
            all.clone().flat_map(|thread| self.initialising(thread).map(move |class| (class, thread))).collect();
        let (mut seen, mut knots) = (FxHashSet::default(), Vec::new());
        for first in all.filter(|&thread| self.awaited(thread).is_some()) {
            let (mut chain, mut next) = (Vec::new(), Some(first));
            while let Some(thread) = next.filter(|&thread| seen.insert(thread)) {
                chain.push(thread);
                next = self.awaited(thread).and_then(|(class, _)| owners.get(&class).copied());
            }
            let is_stuck = |&last: &ThreadId| {
                self.awaited(first).is_some_and(|(_, since)| now() - since > SUSPICIOUS_WAIT)
                    && self.record_of(world, last).is_some_and(|record| library::waits_for_ever(record.java_thread(t)))
            };
            match chain.iter().position(|&thread| Some(thread) == next) {
                Some(start) => knots.push(chain.split_off(start)),
                None if next.is_none() && chain.len() > 1 && chain.last().is_some_and(is_stuck) => knots.push(chain),
                None => {}
            }
        }
        let describe = |knot: Vec<_>| Deadlock(knot.into_iter().map(|thread| self.waiter(t, world, thread)).collect());
        knots.into_iter().map(describe).collect()
    }

    fn waiter(&mut self, t: &Thread, world: &World, thread: ThreadId) -> Waiter {
        let (record, mut frames) = (self.record_of(world, thread), Vec::new());
        _ = record.into_iter().flat_map(|record| record.frames(world)).try_for_each(|frame| {
            frame.activations(&mut |activation| {
                frames.push(activation);
                if frames.len() == MOST_FRAMES { Break(()) } else { Continue(()) }
            })
        });
        let name = record.and_then(|record| library::thread_name(record.java_thread(t)));
        Waiter {
            thread: name.unwrap_or_else(|| self.found.report.threads[thread].clone()),
            initialising: self.initialising(thread).collect(),
            awaits: self.awaited(thread).map(|(class, _)| class),
            stack: self.sites(t, frames),
        }
    }
}
