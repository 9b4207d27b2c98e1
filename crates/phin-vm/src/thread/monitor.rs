//! Contended monitors, and `wait` and `notify`.
//!
//! Monitors are never inflated. A thread that must block joins a queue that is found by the object's identity hash,
//! and names the object in its `blocked_on` root. `QUEUED` is set in the mark, under the queue's lock, exactly while
//! some thread is queued to enter; it sends the owner's unlock here. A woken thread competes like any other.

use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use phin_abi::object::{LOCKED, QUEUED};

use super::parking::{DEQUEUED, INTERRUPT, deadline_after};
use super::unmounting::VirtualWaiter;
use super::{Handle, Status, Thread, ThreadRecord};
use crate::{JResult, Obj, vm};

const QUEUES: usize = 64;
/// Most critical sections end sooner than a thread could go to sleep.
const SPINS: u32 = 60;

#[derive(Clone)]
pub(super) enum Waiter {
    /// A thread stays attached while it is queued.
    Platform(&'static ThreadRecord),
    Virtual(Arc<VirtualWaiter>),
}

type Queue = VecDeque<Waiter>;

impl Waiter {
    fn is_queued_for(&self, t: &Thread, object: Obj<'_>, waiting: bool) -> bool {
        match self {
            Waiter::Platform(thread) => thread.is_queued_for(object, waiting),
            Waiter::Virtual(thread) => thread.is_queued_for(t, object, waiting),
        }
    }

    fn wake(self) {
        match self {
            Waiter::Platform(thread) => thread.parker.signal(DEQUEUED),
            Waiter::Virtual(thread) => thread.wake(),
        }
    }

    fn notify(&self, t: &Thread) {
        match self {
            Waiter::Platform(thread) => {
                thread.waits_for_notify.store(false, Relaxed);
                thread.blocked_count.fetch_add(1, Relaxed);
                Status::Blocked.assign_to(thread.java_thread(t));
            }
            Waiter::Virtual(thread) => thread.notify(t),
        }
    }
}

/// Sets `LOCKED` if it is clear, or comes clear at once.
pub(super) fn spin_for(object: Obj<'_>) -> bool {
    let lock = |mark| (mark & LOCKED == 0).then_some(mark | LOCKED);
    (0..SPINS).any(|_| object.mark().fetch_update(SeqCst, Relaxed, lock).is_ok() || (std::hint::spin_loop(), false).1)
}

/// Gives the queue to join, with `QUEUED` set, unless the object is no longer locked.
pub(super) fn queue_to_enter(object: Obj<'_>) -> Option<MutexGuard<'static, Queue>> {
    let queue = queue_of(object);
    let still_locked = |mark| (mark & LOCKED != 0).then_some(mark | QUEUED);
    object.mark().fetch_update(SeqCst, Relaxed, still_locked).is_ok().then_some(queue)
}

pub(super) struct Queues([Mutex<Queue>; QUEUES]);

impl Default for Queues {
    fn default() -> Self {
        Queues([const { Mutex::new(VecDeque::new()) }; QUEUES])
    }
}

pub(super) fn queue_of(object: Obj<'_>) -> MutexGuard<'static, Queue> {
    vm().threads.monitors.0[object.identity_hash() as usize % QUEUES].lock()
}

/// What keeps a thread from going on.
pub struct Blocker<'t> {
    pub monitor: Obj<'t>,
    /// The thread awaits a notification, rather than the lock.
    pub waiting: bool,
}

impl ThreadRecord {
    pub fn blocker<'t>(&self, t: &'t Thread) -> Option<Blocker<'t>> {
        // SAFETY: the slot is a root.
        let monitor = unsafe { t.obj_from_word(self.blocked_on.load(Relaxed).into()) };
        (!monitor.is_null()).then(|| Blocker { monitor, waiting: self.waits_for_notify.load(Relaxed) })
    }

    fn is_queued_for(&self, object: Obj<'_>, waiting: bool) -> bool {
        self.blocked_on.load(Relaxed) == object.raw().0 && self.waits_for_notify.load(Relaxed) == waiting
    }
}

impl Thread {
    /// Sets `LOCKED`, once no other thread has it set.
    pub(super) fn acquire(&mut self, object: Handle) {
        let mut counted = false;
        while !spin_for(self.get(object)) {
            let target = self.get(object);
            if let Some(mut queue) = queue_to_enter(target) {
                self.record.blocked_on.store(target.raw().0, Relaxed);
                queue.push_back(Waiter::Platform(self.record));
                drop(queue);
                self.record.blocked_count.fetch_add((!std::mem::replace(&mut counted, true)).into(), Relaxed);
                self.await_signal(Status::Blocked, DEQUEUED, None);
            }
        }
        self.record.blocked_on.store(0, Relaxed);
    }

    /// Clears `LOCKED`, and wakes the first thread that is queued to enter.
    pub(super) fn release(&self, object: Obj<'_>) {
        if object.mark().fetch_update(SeqCst, Relaxed, |mark| (mark & QUEUED == 0).then_some(mark & !LOCKED)).is_ok() {
            return;
        }
        let mut queue = queue_of(object);
        let entering = |thread: &Waiter| thread.is_queued_for(self, object, false);
        let first = queue.iter().position(entering).and_then(|index| queue.remove(index));
        object.mark().fetch_and(!if queue.iter().any(entering) { LOCKED } else { LOCKED | QUEUED }, SeqCst);
        drop(queue);
        first.into_iter().for_each(Waiter::wake);
    }

    /// `Object.wait`.
    pub fn wait(&mut self, object: Handle, timeout: Option<Duration>) -> JResult<()> {
        self.check_owner(object)?;
        self.check_interrupt(None)?;
        if self.unmount_to_wait(object, timeout) {
            return Ok(());
        }
        let (record, deadline) = (self.record, deadline_after(timeout));
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        record.waited_count.fetch_add(1, Relaxed);
        record.blocked_on.store(self.get(object).raw().0, Relaxed);
        record.waits_for_notify.store(true, Relaxed);
        queue_of(self.get(object)).push_back(Waiter::Platform(record));
        status.assign_to(self.java_thread());
        // The lock stack keeps its entries, since the thread does nothing until it has the lock again.
        self.release(self.get(object));

        let notified = loop {
            let signals = self.await_signal(status, DEQUEUED | INTERRUPT, deadline);
            if signals & DEQUEUED != 0 {
                break true;
            }
            if signals == 0 || self.is_interrupted() || record.stop_request.load(Relaxed) != 0 {
                let mut queue = queue_of(self.get(object));
                if record.waits_for_notify.swap(false, Relaxed) {
                    queue.retain(|waiter| !matches!(waiter, &Waiter::Platform(thread) if ptr::eq(thread, record)));
                    break false;
                }
                drop(queue);
                self.await_signal(Status::Blocked, DEQUEUED, None);
                break true;
            }
        };
        self.acquire(object);
        if notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// Gives up a lock that the thread holds until `is_over`, which is polled. Unlike a wait, it ignores interrupts.
    pub(crate) fn step_aside(&mut self, object: Handle, is_over: impl Fn() -> bool) {
        self.release(self.get(object));
        while !is_over() {
            self.blocking(|| std::thread::sleep(Duration::from_millis(1)));
        }
        self.acquire(object);
    }

    /// `Object.notify` and `notifyAll`. Waiters only move to the entry queue, to be woken as the lock comes free.
    pub fn notify(&mut self, object: Handle, all: bool) -> JResult<()> {
        self.check_owner(object)?;
        let target = self.get(object);
        let queue = queue_of(target);
        for thread in queue.iter().filter(|thread| thread.is_queued_for(self, target, true)).take(if all {
            usize::MAX
        } else {
            1
        }) {
            thread.notify(self);
            target.mark().fetch_or(QUEUED, SeqCst);
        }
        Ok(())
    }
}
