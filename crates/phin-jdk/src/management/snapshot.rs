//! What every thread is doing at one moment: its stack, its locks, and whom it is waiting for.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use phin_vm::execution::JavaFrame;
use phin_vm::thread::{Status, ThreadRecord, World};
use phin_vm::versions::thread_fields::STATUS;
use phin_vm::{Handle, KnownClass, KnownField, Obj, Reference, Thread};
use rustc_hash::FxHashMap;

use super::clocks::read_clock;
use crate::system::live_threads;

const THREAD: &str = "java/lang/Thread";
const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
pub(super) static ID: KnownField<i64> = KnownField::new(THREAD, "tid");
static PARK_BLOCKER: KnownField<Reference> = KnownField::new(THREAD, "parkBlocker");
static SYNCHRONIZER: KnownClass = KnownClass::new(OWNABLE);
static OWNER: KnownField<Reference> = KnownField::new(OWNABLE, "exclusiveOwnerThread");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    ToLock,
    ForNotification,
    Parked,
}

/// Its handles belong to the scope in which it was taken, and keep the classes of its frames loaded.
pub(super) struct Snapshot {
    pub record: Arc<ThreadRecord>,
    pub thread: Handle,
    pub id: i64,
    pub status: i32,
    /// Innermost first, without hidden frames.
    pub frames: Vec<JavaFrame>,
    /// The monitors that it has entered, innermost first, each with the index of its frame unless JNI locked it.
    pub monitors: Vec<(Handle, Option<usize>)>,
    pub synchronizers: Vec<Handle>,
    pub waits: Option<(Wait, Handle)>,
    /// The `java.lang.Thread` that holds what this one waits for, or null.
    pub owner: Handle,
}

/// `None` once the thread has gone.
pub(super) fn cpu_time(record: &ThreadRecord, with_system: bool) -> Option<Duration> {
    // Linux numbers a thread's clocks so: its inverted id, a bit for "thread", and the kind of time.
    match record.os_id.load(Relaxed) {
        0 => Some(Duration::ZERO),
        id => read_clock(!id << 3 | 4 | if with_system { 2 } else { 1 }),
    }
}

fn synchronizer_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    SYNCHRONIZER
        .lookup()
        .filter(|&class| object.is_instance_of(class))
        .and_then(|_| object.reference(&OWNER).non_null())
}

impl Snapshot {
    /// Finding the synchronizers that threads own takes a walk through the heap.
    pub fn of_all(t: &mut Thread, with_synchronizers: bool) -> Vec<Snapshot> {
        t.stop_the_world(|t, world| {
            let mut all: Vec<_> = live_threads(t).into_iter().map(|record| Snapshot::of(t, world, record)).collect();
            let holders: FxHashMap<_, _> =
                all.iter().flat_map(|one| one.held(t).map(|(lock, _)| (t.get(lock).raw(), one.thread))).collect();
            for one in &mut all {
                one.owner = match one.waits {
                    Some((Wait::Parked, blocker)) => synchronizer_owner(t.get(blocker)).map(|owner| t.handle(owner)),
                    Some((_, monitor)) => holders.get(&t.get(monitor).raw()).copied(),
                    None => None,
                }
                .unwrap_or(Handle::NULL);
            }
            if with_synchronizers {
                let mut owned = FxHashMap::<_, Vec<_>>::default();
                t.walk_heap(world, |object| {
                    synchronizer_owner(object).inspect(|owner| owned.entry(owner.raw()).or_default().push(object));
                });
                for one in &mut all {
                    let objects = owned.remove(&t.get(one.thread).raw()).unwrap_or_default();
                    one.synchronizers = objects.into_iter().map(|object| t.handle(object)).collect();
                }
            }
            all
        })
    }

    fn of(t: &Thread, world: &World, record: Arc<ThreadRecord>) -> Snapshot {
        let thread = record.java_thread(t);
        let status = STATUS.of(thread);
        let waits = match record.blocker(t) {
            Some(blocker) if blocker.waiting => Some((Wait::ForNotification, blocker.monitor)),
            Some(blocker) if status == Status::Blocked as i32 => Some((Wait::ToLock, blocker.monitor)),
            _ if [Status::Parked as i32, Status::TimedParked as i32].contains(&status) => {
                thread.reference(&PARK_BLOCKER).non_null().map(|blocker| (Wait::Parked, blocker))
            }
            _ => None,
        };
        let (mut stacked, detached): (Vec<_>, Vec<_>) = record.locks(t, world).into_iter().partition(|l| l.1.is_some());
        let (mut frames, mut monitors) = (Vec::new(), Vec::new());
        for frame in record.frames(world) {
            let mut depth = 0;
            _ = frame.activations::<()>(&mut |activation| {
                let own = stacked.split_off(frame.lock_floor(depth, stacked.len()));
                monitors.extend(own.into_iter().rev().map(|(lock, _)| (t.handle(lock), Some(frames.len()))));
                depth += 1;
                if !activation.method.is_hidden() {
                    t.mirror(activation.method.class());
                    frames.push(activation);
                }
                ControlFlow::Continue(())
            });
        }
        // What is left was locked by the VM itself.
        monitors.extend(stacked.into_iter().rev().chain(detached).map(|(lock, _)| (t.handle(lock), None)));
        Snapshot {
            thread: t.handle(thread),
            id: thread.get(&ID),
            waits: waits.map(|(wait, object)| (wait, t.handle(object))),
            synchronizers: Vec::new(),
            owner: Handle::NULL,
            record,
            status,
            frames,
            monitors,
        }
    }

    /// The monitors that it really holds, which leaves out one that it has released in order to wait.
    pub fn held(&self, t: &Thread) -> impl Iterator<Item = (Handle, Option<usize>)> {
        let released = self.waits.filter(|waits| waits.0 != Wait::Parked).map(|waits| t.get(waits.1));
        self.monitors.iter().copied().filter(move |monitor| Some(t.get(monitor.0)) != released)
    }

    /// Whether the innermost frame is a JNI method. The thread that is asking is in the VM.
    pub fn is_in_native(&self, t: &Thread) -> bool {
        self.frames.first().is_some_and(|frame| frame.method.jni_function.load(Relaxed) != 0)
            && self.status == Status::Runnable as i32
            && t.get(self.thread) != t.java_thread()
    }
}

/// The cycles of threads that wait for each other's monitors, and if asked synchronizers, as indexes into `all`.
pub(super) fn deadlocks(t: &Thread, all: &[Snapshot], with_synchronizers: bool) -> Vec<Vec<usize>> {
    let index: FxHashMap<_, _> = all.iter().enumerate().map(|(at, one)| (t.get(one.thread).raw(), at)).collect();
    let counts = |(wait, _)| wait == Wait::ToLock || wait == Wait::Parked && with_synchronizers;
    let next = all.iter().map(|one| one.waits.filter(|&waits| counts(waits)).and(index.get(&t.get(one.owner).raw())));
    cycles(&next.map(|next| next.copied()).collect::<Vec<_>>())
}

/// In a graph where each node has at most one edge.
fn cycles(next: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut seen = vec![false; next.len()];
    let mut cycle_from = |start| {
        let nodes = std::iter::successors(Some(start), |&node| next[node]);
        let mut path: Vec<_> = nodes.take_while(|&node| !std::mem::replace(&mut seen[node], true)).collect();
        let end = next[*path.last()?]?;
        Some(path.split_off(path.iter().position(|&node| node == end)?))
    };
    (0..next.len()).filter_map(&mut cycle_from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn threads_that_wait_on_a_cycle_are_not_part_of_it() {
        let next = [Some(1), Some(2), Some(1), Some(2), None, Some(5), Some(4)];
        assert_eq!(super::cycles(&next), [vec![1, 2], vec![5]]);
    }
}
