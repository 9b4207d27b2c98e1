//! Threads: their records, handles, safepoints, monitors and sleeping.
//!
//! A thread is either *running*, and may touch the heap, or *safe*: in native code or blocked, with all its
//! references in roots. Only a running thread has a usable [`Thread`].

mod handles;
mod local_frames;
mod lock_stack;
mod monitor;
mod parking;
mod record;
mod safepoint;
pub(crate) mod unmounting;

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

pub use handles::{Handle, HandleMark};
pub use monitor::Blocker;
pub use parking::Status;
use parking_lot::Mutex;
pub use record::{STACK_RESERVE, ThreadRecord};
pub use safepoint::World;

use crate::{KnownField, Obj, vm};

/// The address of a live `java.lang.Thread`'s record, or 0.
static RECORD: KnownField<u64> = KnownField::new("java/lang/Thread", "eetop");

thread_local! {
    static CURRENT: Cell<*const ThreadRecord> = const { Cell::new(ptr::null()) };
}

/// The current thread, while it is running.
pub struct Thread {
    record: &'static ThreadRecord,
    not_send: PhantomData<*const ()>,
}

#[derive(Default)]
pub struct Threads {
    live: Mutex<Vec<Arc<ThreadRecord>>>,
    /// A running thread may have just read a record's address, so records last until the next safepoint.
    ended: Mutex<Vec<Arc<ThreadRecord>>>,
    safepoint: safepoint::Safepoint,
    monitors: monitor::Queues,
    unblocked: unmounting::Unblocked,
    pub(crate) frozen: crate::continuation::FrozenStacks,
    /// How many `java.lang.Thread`s have ever started, are alive, and have been alive at once.
    pub started: AtomicU64,
    pub alive: AtomicU64,
    pub peak: AtomicU64,
}

impl Threads {
    /// Makes the record of a thread that is yet to [attach](Thread::attach). It counts as safe until then.
    pub fn register(&self) -> io::Result<Arc<ThreadRecord>> {
        let record = Arc::new(ThreadRecord::new(&vm().machine.stubs)?);
        self.live.lock().push(record.clone());
        Ok(record)
    }

    /// The calling thread must be running.
    pub fn unregister(&self, record: &ThreadRecord) {
        let mut live = self.live.lock();
        if let Some(index) = live.iter().rposition(|other| ptr::eq(&**other, record)) {
            self.ended.lock().push(live.remove(index));
        }
    }

    /// In the order of their creation. The VM's own threads, which have no `java.lang.Thread`, are included.
    pub fn all(&self) -> Vec<Arc<ThreadRecord>> {
        self.live.lock().clone()
    }

    /// The record of a `java.lang.Thread` that has started and not ended.
    pub fn record_of<'t>(&self, java_thread: Obj<'t>) -> Option<&'t ThreadRecord> {
        // SAFETY: the field holds null or a registered record, which outlasts the borrow since that ends at a safepoint.
        unsafe { (java_thread.get_volatile(&RECORD) as *const ThreadRecord).as_ref() }
    }
}

impl ThreadRecord {
    /// Ties the record to a `java.lang.Thread`, which then counts as alive.
    pub fn adopt(&self, java_thread: Obj<'_>) {
        self.java_thread.store(java_thread.raw().0, Relaxed);
        self.current_thread.store(java_thread.raw().0, Relaxed);
        java_thread.set_volatile(&RECORD, ptr::from_ref(self) as u64);
        let threads = &vm().threads;
        threads.started.fetch_add(1, Relaxed);
        threads.peak.fetch_max(threads.alive.fetch_add(1, Relaxed) + 1, Relaxed);
    }

    /// Makes the `java.lang.Thread` count as ended.
    pub fn disown(&self, t: &Thread) {
        self.java_thread(t).set_volatile(&RECORD, 0);
        vm().threads.alive.fetch_sub(1, Relaxed);
    }

    pub fn java_thread<'t>(&self, t: &'t Thread) -> Obj<'t> {
        // SAFETY: the slot is a root.
        unsafe { t.obj_from_word(self.java_thread.load(Relaxed).into()) }
    }
}

impl Thread {
    /// Makes the calling OS thread the one that `record` describes, and starts it running.
    pub fn attach(record: Arc<ThreadRecord>) -> Thread {
        record.bind_to_current_stack();
        let record = Arc::into_raw(record);
        CURRENT.set(record);
        // SAFETY: the count that `into_raw` keeps lasts until `detach`, and the record is this thread's.
        let thread = unsafe { Thread::from_record(record) };
        thread.record.leave_safe_state();
        thread
    }

    pub fn detach(self) {
        vm().threads.unregister(self.record);
        self.record.release_stacks();
        self.record.enter_safe_state();
        // SAFETY: this is the count that `attach` kept.
        drop(unsafe { Arc::from_raw(CURRENT.replace(ptr::null())) });
    }

    /// The calling OS thread's record, if it is attached. It lasts until the thread detaches.
    pub fn current_record() -> Option<&'static ThreadRecord> {
        // SAFETY: `attach` keeps the record alive while `CURRENT` names it.
        unsafe { CURRENT.get().as_ref() }
    }

    /// # Safety
    /// `record` is the calling thread's, the thread is running, and no other `Thread` is used while this one is.
    #[inline]
    pub unsafe fn from_record(record: *const ThreadRecord) -> Thread {
        // SAFETY: as the caller promises.
        Thread { record: unsafe { &*record }, not_send: PhantomData }
    }

    #[inline]
    pub fn record(&self) -> &'static ThreadRecord {
        self.record
    }

    /// The current platform thread, which may be carrying a virtual one; null in the VM's own threads.
    pub fn java_thread(&self) -> Obj<'_> {
        self.record.java_thread(self)
    }
}
