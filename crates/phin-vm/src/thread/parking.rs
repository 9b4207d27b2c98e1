//! Sleeping, parking and interruption, and the status that `Thread.getState` reports.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{Thread, ThreadRecord};
use crate::versions::thread_fields;
use crate::{JResult, KnownField, errors};

static INTERRUPTED: KnownField<u8> = KnownField::new("java/lang/Thread", "interrupted");

/// `LockSupport`'s permit.
const PERMIT: u8 = 1;
/// The interrupt status may have been set.
pub(super) const INTERRUPT: u8 = 2;
/// The thread has been taken off a monitor's queue.
pub(super) const DEQUEUED: u8 = 4;

/// The values are JVMTI's thread state bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
    Terminated = 0x2,
}

impl Status {
    pub fn assign_to(self, java_thread: crate::Obj<'_>) {
        if !java_thread.is_null() {
            thread_fields::STATUS.assign(java_thread, self as i32);
        }
    }
}

#[derive(Default)]
pub(super) struct Parker {
    signals: Mutex<u8>,
    changed: Condvar,
}

impl Parker {
    pub fn signal(&self, signals: u8) {
        *self.signals.lock() |= signals;
        self.changed.notify_one();
    }

    /// Takes and returns the `wanted` signals once there are any, or 0 at the deadline.
    pub fn take(&self, wanted: u8, deadline: Option<Instant>) -> u8 {
        let mut signals = self.signals.lock();
        let absent = |signals: &mut u8| *signals & wanted == 0;
        match deadline {
            Some(deadline) => _ = self.changed.wait_while_until(&mut signals, absent, deadline),
            None => self.changed.wait_while(&mut signals, absent),
        }
        let taken = *signals & wanted;
        *signals &= !wanted;
        taken
    }
}

/// A timeout too long to express never comes.
pub(super) fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl ThreadRecord {
    pub fn unpark(&self) {
        self.parker.signal(PERMIT);
    }

    /// Wakes the thread, whose interrupt status the caller has set.
    pub fn interrupt(&self) {
        self.parker.signal(PERMIT | INTERRUPT);
    }
}

impl Thread {
    pub fn is_interrupted(&self) -> bool {
        !self.java_thread().is_null() && self.java_thread().get_volatile(&INTERRUPTED) != 0
    }

    /// Clears the interrupt status, and throws if it was set. A request to stop is honoured too.
    pub(crate) fn check_interrupt(&mut self, message: Option<&str>) -> JResult<()> {
        self.poll()?;
        if !self.is_interrupted() {
            return Ok(());
        }
        self.java_thread().set_volatile(&INTERRUPTED, 0);
        Err(self.throw_with(errors::INTERRUPTED, message, crate::Handle::NULL))
    }

    /// Blocks as [`Parker::take`] does, showing `status` meanwhile.
    pub(super) fn await_signal(&mut self, status: Status, wanted: u8, deadline: Option<Instant>) -> u8 {
        status.assign_to(self.java_thread());
        let parker = &self.record.parker;
        let since = Instant::now();
        let taken = self.blocking(|| parker.take(wanted, deadline));
        let total = if status == Status::Blocked { &self.record.blocked_time } else { &self.record.waited_time };
        total.fetch_add(since.elapsed().as_nanos() as u64, Relaxed);
        Status::Runnable.assign_to(self.java_thread());
        taken
    }

    pub fn sleep(&mut self, duration: Duration) -> JResult<()> {
        let deadline = deadline_after(Some(duration));
        self.record.waited_count.fetch_add(1, Relaxed);
        loop {
            self.check_interrupt(Some("sleep interrupted"))?;
            if self.await_signal(Status::Sleeping, INTERRUPT, deadline) == 0 {
                return Ok(());
            }
        }
    }

    /// `Unsafe.park`. A zero timeout only takes the permit.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let timeout = if self.is_interrupted() { Some(Duration::ZERO) } else { timeout };
        self.record.waited_count.fetch_add(1, Relaxed);
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        self.await_signal(status, PERMIT, deadline_after(timeout));
    }
}
