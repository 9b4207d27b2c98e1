//! The per-thread record, which generated code reaches through `r15`.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::{MaybeUninit, offset_of};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Instant;
use std::{io, ptr};

use phin_abi::{Resume, Stub, thread};
use phin_heap::{RootVisitor, Tlab};
use phin_stubs::Stubs;

use super::parking::Parker;
use crate::loading::InProgress;
use crate::metadata::Mapping;

/// What lies below the stack limit: room for the VM, for native code, and for `@ReservedStackAccess`.
pub const STACK_RESERVE: usize = 256 << 10;
const LOCK_STACK_SIZE: usize = 4 << 20;
const HANDLE_STACK_SIZE: usize = 16 << 20;
const STUB_SLOTS: usize = (thread::LOCK_BASE - thread::STUBS) as usize / 8;

/// Atomic fields are for any thread. The rest belong to the thread itself, and to whoever has stopped the world.
#[repr(C)]
pub struct ThreadRecord {
    pub(super) poll: AtomicUsize,
    pub(crate) tlab: UnsafeCell<Tlab>,
    pub(super) lock_top: Cell<*mut u64>,
    stubs: [usize; STUB_SLOTS],
    pub(super) lock_base: *mut u64,
    pub(super) lock_end: *mut u64,
    pub(crate) exit_frame: Cell<usize>,
    pub(crate) stack_limit: Cell<usize>,
    /// What `Thread.currentThread` gives: the mounted virtual thread if there is one, else `java_thread`.
    pub(crate) current_thread: AtomicU32,
    pub(super) running: AtomicBool,
    pub(crate) resume: Cell<Resume>,

    pub(super) java_thread: AtomicU32,
    pub(crate) carrier: crate::continuation::Carrier,
    /// The JNI function table. The address of this field is the thread's `JNIEnv *`.
    pub jni_functions: Cell<*const ()>,
    /// While this is above zero the thread stays running in native code, so that nothing moves.
    pub critical_regions: Cell<u32>,
    /// Innermost last.
    pub(super) local_frames: RefCell<Vec<super::local_frames::LocalFrame>>,
    pub(super) handle_base: *mut u32,
    pub(super) handle_top: Cell<*mut u32>,
    pub(super) handle_end: *mut u32,
    pub(crate) exception: Cell<u32>,
    /// What another thread wants this one to throw.
    pub(crate) stop_request: AtomicU32,
    /// Set by `Thread.suspend`.
    pub(super) suspended: AtomicBool,
    /// An access to raw memory has faulted, which the next poll reports.
    pub(super) access_faulted: AtomicBool,
    /// The monitor that the thread is entering or waiting on.
    pub(super) blocked_on: AtomicU32,
    pub(super) waits_for_notify: AtomicBool,
    /// How often the thread has blocked on entering a monitor, and how often it has waited, slept or parked.
    pub blocked_count: AtomicU64,
    pub waited_count: AtomicU64,
    /// How long each of those has taken, in nanoseconds.
    pub blocked_time: AtomicU64,
    pub waited_time: AtomicU64,
    /// The bytes of the objects that the thread has allocated, and of what is left in its buffer.
    pub(crate) claimed: Cell<usize>,
    pub created: Instant,
    /// Locks taken through JNI, which no frame owns.
    pub(crate) detached_locks: RefCell<Vec<u32>>,
    pub(super) parker: Parker,
    pub(crate) loading: RefCell<Vec<InProgress>>,
    /// How deeply the making of exceptions is nested.
    pub(crate) throw_depth: Cell<u32>,
    pub(crate) making_out_of_memory: Cell<bool>,
    /// The frames that the `Resume` record has the resume stub copy.
    pub(crate) frame_image: RefCell<Vec<u64>>,
    /// The `pthread_t`, once attached.
    pub os_thread: AtomicUsize,
    /// The kernel's id, once attached.
    pub os_id: AtomicI32,
    stacks: Mapping,
}

// SAFETY: the fields that are not atomic are used only by the thread itself, or by one that has stopped it.
unsafe impl Send for ThreadRecord {}
// SAFETY: as above.
unsafe impl Sync for ThreadRecord {}

const _: () = {
    assert!(offset_of!(ThreadRecord, poll) == thread::POLL as usize);
    assert!(offset_of!(ThreadRecord, tlab) == thread::TLAB_TOP as usize);
    assert!(offset_of!(ThreadRecord, lock_top) == thread::LOCK_TOP as usize);
    assert!(offset_of!(ThreadRecord, stubs) == thread::STUBS as usize && Stub::COUNT <= STUB_SLOTS);
    assert!(offset_of!(ThreadRecord, lock_base) == thread::LOCK_BASE as usize);
    assert!(offset_of!(ThreadRecord, lock_end) == thread::LOCK_END as usize);
    assert!(offset_of!(ThreadRecord, exit_frame) == thread::EXIT_FRAME as usize);
    assert!(offset_of!(ThreadRecord, stack_limit) == thread::STACK_LIMIT as usize);
    assert!(offset_of!(ThreadRecord, current_thread) == thread::JAVA_THREAD as usize);
    assert!(offset_of!(ThreadRecord, resume) == thread::RESUME as usize);
};

impl ThreadRecord {
    pub(super) fn new(stubs: &Stubs) -> io::Result<ThreadRecord> {
        let stacks = Mapping::anywhere(LOCK_STACK_SIZE + HANDLE_STACK_SIZE)?;
        let (locks, handles) = (stacks.range().start, stacks.range().start + LOCK_STACK_SIZE);
        // The first entry stays zero, which ends a search from the top.
        let lock_base = (locks + 8) as *mut u64;
        Ok(ThreadRecord {
            poll: AtomicUsize::new(usize::MAX),
            tlab: UnsafeCell::new(Tlab::EMPTY),
            lock_top: Cell::new(lock_base),
            stubs: std::array::from_fn(|index| stubs.table.get(index).copied().unwrap_or(0)),
            lock_base,
            lock_end: handles as *mut u64,
            exit_frame: Cell::new(0),
            stack_limit: Cell::new(0),
            current_thread: AtomicU32::new(0),
            java_thread: AtomicU32::new(0),
            carrier: Default::default(),
            running: AtomicBool::new(false),
            resume: Cell::default(),
            jni_functions: Cell::new(ptr::null()),
            critical_regions: Cell::new(0),
            local_frames: RefCell::default(),
            handle_base: handles as *mut u32,
            handle_top: Cell::new(handles as *mut u32),
            handle_end: stacks.range().end as *mut u32,
            exception: Cell::new(0),
            stop_request: AtomicU32::new(0),
            suspended: AtomicBool::new(false),
            access_faulted: AtomicBool::new(false),
            blocked_on: AtomicU32::new(0),
            waits_for_notify: AtomicBool::new(false),
            blocked_count: AtomicU64::new(0),
            waited_count: AtomicU64::new(0),
            blocked_time: AtomicU64::new(0),
            waited_time: AtomicU64::new(0),
            claimed: Cell::new(0),
            created: Instant::now(),
            detached_locks: RefCell::default(),
            parker: Parker::default(),
            loading: RefCell::default(),
            throw_depth: Cell::new(0),
            making_out_of_memory: Cell::new(false),
            frame_image: RefCell::default(),
            os_thread: AtomicUsize::new(0),
            os_id: AtomicI32::new(0),
            stacks,
        })
    }

    /// # Safety
    /// `env` is the address of a live record's [`jni_functions`](Self::jni_functions).
    #[inline]
    pub unsafe fn from_jni_env<'a>(env: *const ()) -> &'a ThreadRecord {
        // SAFETY: as the caller promises.
        unsafe { &*env.byte_sub(offset_of!(ThreadRecord, jni_functions)).cast() }
    }

    pub(super) fn bind_to_current_stack(&self) {
        let (mut attributes, mut bottom, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
        // SAFETY: the attributes are read only after `pthread_getattr_np` has filled them in.
        unsafe {
            self.os_thread.store(libc::pthread_self() as usize, Relaxed);
            self.os_id.store(libc::gettid(), Relaxed);
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        // A foreign thread may bring a small stack, and must still get some of it for Java.
        self.stack_limit.set(bottom as usize + STACK_RESERVE.min(size * 3 / 4));
        self.poll.store(usize::MAX, SeqCst);
    }

    /// The bytes left in the allocation buffer. Only for the thread itself, or while it is stopped.
    #[inline]
    pub(crate) fn buffer_room(&self) -> usize {
        // SAFETY: the buffer's owner is not allocating.
        let tlab = unsafe { &*self.tlab.get() };
        tlab.end - tlab.top
    }

    /// The bytes of all the objects that a stopped thread has allocated.
    pub fn allocated(&self, _stopped: &super::World) -> usize {
        self.claimed.get() - self.buffer_room()
    }

    pub(super) fn release_stacks(&self) {
        self.handle_top.set(self.handle_base);
        self.lock_top.set(self.lock_base);
        // SAFETY: both stacks are now empty.
        unsafe { self.stacks.discard(self.stacks.range()) };
    }

    /// Visits every root but those in frames. The world must be stopped.
    pub(crate) fn visit_roots(&self, visitor: &mut RootVisitor<'_>) {
        let own =
            [self.java_thread.as_ptr(), self.exception.as_ptr(), self.stop_request.as_ptr(), self.blocked_on.as_ptr()];
        let handles = (self.handle_base as usize..self.handle_top.get() as usize).step_by(4);
        let locks = (self.lock_base as usize..self.lock_top.get() as usize).step_by(8);
        let mut detached = self.detached_locks.borrow_mut();
        let slots = handles.chain(locks).map(|address| address as *mut u32);
        for slot in slots
            .chain(own)
            .chain([self.current_thread.as_ptr(), self.carrier.scoped_value_cache.as_ptr()])
            .chain(detached.iter_mut().map(ptr::from_mut))
        {
            // SAFETY: each slot holds null or a valid reference, and stays put while its thread is stopped.
            unsafe { visitor.visit(slot) };
        }
    }
}
