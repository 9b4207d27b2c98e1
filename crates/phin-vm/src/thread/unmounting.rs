//! Virtual threads that leave their carriers to enter a monitor or to wait on one (JEP 491).
//!
//! Such a thread joins the monitor's queue, sets the state that tells the library why it is yielding, and freezes. To
//! wake it, the VM hands it to the library's unblocker thread. It may be continued early, by a timeout, an interrupt or
//! a stale permit, so it always takes itself off the queue and looks at the monitor again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::monitor::{Waiter, queue_of, queue_to_enter, spin_for};
use crate::object::Strength;
use crate::{Handle, JResult, KnownField, Obj, Thread, versions, vm};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
static NOTIFIED: KnownField<u8> = KnownField::new(VIRTUAL_THREAD, "notified");
static TIMEOUT: KnownField<i64> = KnownField::new(VIRTUAL_THREAD, "timeout");
static IS_LISTED: KnownField<u8> = KnownField::new(VIRTUAL_THREAD, "onWaitingList");

/// Values of `VirtualThread.state`.
mod state {
    pub const RUNNING: i32 = 2;
    pub const BLOCKING: i32 = 12;
    pub const BLOCKED: i32 = 13;
    pub const WAITING: i32 = 15;
    pub const WAIT: i32 = 16;
    pub const TIMED_WAITING: i32 = 17;
    pub const TIMED_WAIT: i32 = 18;
}

/// What a thread does once it has set `LOCKED`.
#[derive(Clone, Copy)]
enum Purpose {
    Enter,
    /// The lock stack still has its entries.
    EndWait {
        notified: bool,
    },
}

/// The flags change under the lock of the monitor's queue. Only a running thread may drop a waiter.
pub(crate) struct VirtualWaiter {
    thread: Handle,
    monitor: Handle,
    purpose: Purpose,
    waits_for_notify: AtomicBool,
    is_queued: AtomicBool,
}

// SAFETY: the handles are global ones, which any running thread may use.
unsafe impl Send for VirtualWaiter {}
// SAFETY: as above.
unsafe impl Sync for VirtualWaiter {}

/// The threads that are yet to be handed to the library's unblocker.
#[derive(Default)]
pub(super) struct Unblocked(Mutex<VecDeque<Arc<VirtualWaiter>>>, Condvar);

impl VirtualWaiter {
    fn new(t: &Thread, monitor: Obj<'_>, purpose: Purpose, waits_for_notify: bool) -> Arc<VirtualWaiter> {
        let [thread, monitor] = [t.current_thread(), monitor].map(|held| vm().globals.create(held, Strength::Strong));
        let (waits_for_notify, is_queued) = (waits_for_notify.into(), true.into());
        Arc::new(VirtualWaiter { thread, monitor, purpose, waits_for_notify, is_queued })
    }

    pub(super) fn is_queued_for(&self, t: &Thread, object: Obj<'_>, waiting: bool) -> bool {
        t.get(self.monitor).raw() == object.raw() && self.waits_for_notify.load(Relaxed) == waiting
    }

    pub(super) fn notify(&self, t: &Thread) {
        self.waits_for_notify.store(false, Relaxed);
        let thread = t.get(self.thread);
        thread.set_volatile(&NOTIFIED, 1);
        // In any other state, the library is about to look at the flag.
        for waiting in [state::WAIT, state::TIMED_WAIT] {
            // SAFETY: the thread has an `int` at this offset.
            _ = unsafe { thread.raw().compare_exchange(STATE.offset(), waiting, state::BLOCKED) };
        }
    }

    pub(super) fn wake(self: Arc<Self>) {
        self.is_queued.store(false, Relaxed);
        let Unblocked(list, grown) = &vm().threads.unblocked;
        list.lock().push_back(self);
        grown.notify_one();
    }

    /// Goes on with what the thread was doing when it froze. It may freeze again.
    pub(crate) fn resume(self: Arc<Self>, t: &mut Thread) -> JResult<()> {
        let monitor = t.handle(t.get(self.monitor));
        let mut queue = queue_of(t.get(monitor));
        if self.is_queued.load(Relaxed) {
            queue.retain(|waiter| !matches!(waiter, Waiter::Virtual(other) if Arc::ptr_eq(other, &self)));
        }
        let purpose = match self.purpose {
            Purpose::EndWait { notified: true } if self.waits_for_notify.load(Relaxed) => {
                Purpose::EndWait { notified: false }
            }
            purpose => purpose,
        };
        drop(queue);
        t.acquire_or_unmount(monitor, purpose)
    }
}

impl Drop for VirtualWaiter {
    fn drop(&mut self) {
        [self.thread, self.monitor].into_iter().for_each(|handle| vm().globals.delete(handle));
    }
}

impl Thread {
    #[inline]
    fn may_unmount(&self) -> bool {
        self.record.carrier.virtual_thread_base().is_some()
            && versions::MONITORS_UNMOUNT.apply()
            && self.current_thread() != self.java_thread()
            && self.current_thread().get_volatile(&STATE) == state::RUNNING
            && self.may_preempt()
    }

    /// As [`lock`](Self::lock), for a callback that does nothing else but return, since the thread may have frozen.
    pub(crate) fn lock_or_unmount(&mut self, object: Handle) -> JResult<()> {
        let has_room = self.record.lock_top.get() != self.record.lock_end;
        if self.record.carrier.virtual_thread_base().is_none() || !has_room || self.holds_lock(self.get(object)) {
            return self.lock(object);
        }
        self.acquire_or_unmount(object, Purpose::Enter)
    }

    fn acquire_or_unmount(&mut self, object: Handle, purpose: Purpose) -> JResult<()> {
        while !spin_for(self.get(object)) {
            if !self.may_unmount() {
                self.acquire(object);
                break;
            }
            if let Some(mut queue) = queue_to_enter(self.get(object)) {
                let waiter = VirtualWaiter::new(self, self.get(object), purpose, false);
                queue.push_back(Waiter::Virtual(waiter.clone()));
                drop(queue);
                self.current_thread().set_volatile(&STATE, state::BLOCKING);
                self.freeze(Some(waiter));
                return Ok(());
            }
        }
        match purpose {
            Purpose::Enter => self.push_locks(&[self.get(object).word()]),
            Purpose::EndWait { notified: false } => self.check_interrupt(None)?,
            Purpose::EndWait { notified: true } => {}
        }
        Ok(())
    }

    /// Begins `Object.wait`, unless the thread must keep its carrier. If it gives true, the native method must return.
    pub(super) fn unmount_to_wait(&mut self, object: Handle, timeout: Option<Duration>) -> bool {
        if !self.may_unmount() {
            return false;
        }
        let (thread, monitor) = (self.current_thread(), self.get(object));
        thread.set_volatile(&NOTIFIED, 0);
        thread.set(&TIMEOUT, timeout.map_or(0, |timeout| timeout.as_millis() as i64));
        thread.set_volatile(&STATE, if timeout.is_some() { state::TIMED_WAITING } else { state::WAITING });
        let waiter = VirtualWaiter::new(self, monitor, Purpose::EndWait { notified: true }, true);
        queue_of(monitor).push_back(Waiter::Virtual(waiter.clone()));
        self.release(monitor);
        self.freeze(Some(waiter));
        true
    }

    /// Waits for a virtual thread whose monitor has come free.
    pub fn next_thread_to_unblock(&mut self) -> Handle {
        let Unblocked(list, grown) = &vm().threads.unblocked;
        loop {
            let next = list.lock().pop_front();
            if let Some(waiter) = next {
                let thread = self.get(waiter.thread);
                thread.set_volatile(&IS_LISTED, 1);
                return self.handle(thread);
            }
            self.blocking(|| grown.wait_while(&mut list.lock(), |list| list.is_empty()));
        }
    }
}
