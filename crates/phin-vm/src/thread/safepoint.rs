//! Stopping the world, and a thread's passage between running and safe.
//!
//! The stopper sets `requested`, trips every poll word, and waits until no other thread is running. A thread that
//! wants to run sets its flag and then reads `requested`; both sides are sequentially consistent, so one sees the other.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::Duration;
use std::{hint, ptr, thread};

use parking_lot::{Condvar, Mutex};

use super::{Thread, ThreadRecord};
use crate::{JResult, Obj, errors, vm};

#[derive(Default)]
pub(super) struct Safepoint {
    requested: AtomicBool,
    /// Held by the one thread that is stopping the world.
    stopper: Mutex<()>,
    sleepers: Mutex<()>,
    resumed: Condvar,
}

/// Proof that every other thread is stopped.
pub struct World {
    pub threads: Vec<Arc<ThreadRecord>>,
}

impl ThreadRecord {
    /// # Safety invariant
    /// Only for the calling thread's own record. No `Obj` or `Thread` may be used until it is left again.
    #[inline]
    pub(crate) fn enter_safe_state(&self) {
        self.running.store(false, Release);
    }

    #[inline]
    pub(crate) fn leave_safe_state(&self) {
        self.running.store(true, SeqCst);
        if vm().threads.safepoint.requested.load(SeqCst) {
            self.wait_for_resumption();
        }
    }

    #[cold]
    fn wait_for_resumption(&self) {
        let safepoint = &vm().threads.safepoint;
        while safepoint.requested.load(SeqCst) {
            self.enter_safe_state();
            safepoint.resumed.wait_while(&mut safepoint.sleepers.lock(), |()| safepoint.requested.load(SeqCst));
            self.running.store(true, SeqCst);
        }
    }

    /// Lets native code, which is safe unless it is in a critical region, use the VM for the time of `body`.
    ///
    /// # Safety
    /// This is the calling thread's record, and the thread got to native code through [`Thread::in_native`].
    #[inline]
    pub unsafe fn enter_from_native<T>(&self, body: impl FnOnce(&mut Thread) -> T) -> T {
        // SAFETY: as the caller promises.
        let mut thread = unsafe { self.return_from_native() };
        let result = body(&mut thread);
        thread.leave_for_native();
        result
    }

    /// The counterpart of [`Thread::leave_for_native`].
    ///
    /// # Safety
    /// As for [`enter_from_native`](Self::enter_from_native).
    #[inline]
    pub unsafe fn return_from_native(&self) -> Thread {
        if self.critical_regions.get() == 0 {
            self.leave_safe_state();
        }
        // SAFETY: the thread is now running, and any outer `Thread` is borrowed by `in_native`.
        unsafe { Thread::from_record(self) }
    }

    /// Makes the thread throw `exception` at its next poll.
    pub fn request_stop(&self, exception: Obj<'_>) {
        self.stop_request.store(exception.raw().0, SeqCst);
        self.poll.store(usize::MAX, SeqCst);
        self.interrupt();
    }

    /// Makes the thread pause at its next poll, or lets it go on.
    pub fn set_suspended(&self, suspended: bool) {
        let safepoint = &vm().threads.safepoint;
        let _sleepers = safepoint.sleepers.lock();
        self.suspended.store(suspended, SeqCst);
        self.poll.store(usize::MAX, SeqCst);
        safepoint.resumed.notify_all();
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended.load(SeqCst)
    }

    /// Makes the calling thread throw `InternalError` at its next poll. A signal handler may call this.
    pub fn note_access_fault(&self) {
        self.access_faulted.store(true, Relaxed);
        self.poll.store(usize::MAX, SeqCst);
    }
}

impl Thread {
    /// Runs `body` in the safe state. It may block or take long, and must not touch the heap.
    #[inline]
    pub fn blocking<T>(&mut self, body: impl FnOnce() -> T) -> T {
        self.record.enter_safe_state();
        let result = body();
        self.record.leave_safe_state();
        result
    }

    /// As [`blocking`](Self::blocking), for foreign code, which may call back. Critical regions that it leaves open end.
    #[inline]
    pub fn in_native<T>(&mut self, body: impl FnOnce() -> T) -> T {
        let outer = self.record.critical_regions.replace(0);
        let result = self.blocking(body);
        self.record.critical_regions.set(outer);
        result
    }

    /// Hands control to native code for good, as after attaching.
    #[inline]
    pub fn leave_for_native(self) {
        if self.record.critical_regions.get() == 0 {
            self.record.enter_safe_state();
        }
    }

    /// Pauses here if another thread wants the world stopped.
    pub fn safepoint(&mut self) {
        if vm().threads.safepoint.requested.load(SeqCst) {
            self.record.wait_for_resumption();
        }
    }

    /// What compiled code does when its poll word has tripped.
    pub fn poll(&mut self) -> JResult<()> {
        self.record.poll.store(self.record.stack_limit.get(), SeqCst);
        self.safepoint();
        let (record, safepoint) = (self.record, &vm().threads.safepoint);
        while record.is_suspended() {
            self.blocking(|| safepoint.resumed.wait_while(&mut safepoint.sleepers.lock(), |()| record.is_suspended()));
        }
        match self.record.stop_request.load(Relaxed) {
            0 if self.record.access_faulted.swap(false, Relaxed) => {
                Err(self.throw(errors::INTERNAL, "a fault occurred in an unsafe memory access operation"))
            }
            0 => Ok(()),
            _ => {
                // SAFETY: the slot is a root.
                let exception = unsafe { self.obj_from_word(self.record.stop_request.swap(0, SeqCst).into()) };
                Err(self.throw_object(exception))
            }
        }
    }

    /// Runs `body` while no other thread does. It must not allocate objects or run Java code. No collection comes
    /// between the end of `body` and the return.
    pub fn stop_the_world<T>(&mut self, body: impl FnOnce(&Thread, &World) -> T) -> T {
        let threads = &vm().threads;
        let _alone = self.blocking(|| threads.safepoint.stopper.lock());
        threads.safepoint.requested.store(true, SeqCst);
        let others: Vec<_> = threads.all().into_iter().filter(|other| !ptr::eq(&**other, self.record)).collect();
        others.iter().for_each(|other| other.poll.store(usize::MAX, SeqCst));
        for other in others {
            for attempt in (0u64..).take_while(|_| other.running.load(SeqCst)) {
                match attempt {
                    0..200 => hint::spin_loop(),
                    200..2000 => thread::yield_now(),
                    _ => thread::sleep(Duration::from_micros(50)),
                }
            }
        }
        threads.ended.lock().clear();
        let result = body(self, &World { threads: threads.all() });
        let _sleepers = threads.safepoint.sleepers.lock();
        threads.safepoint.requested.store(false, SeqCst);
        threads.safepoint.resumed.notify_all();
        result
    }
}
