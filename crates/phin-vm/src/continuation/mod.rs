//! Continuations, on which virtual threads run.
//!
//! Entering one is a plain call from Rust into Java, so its frames are all that lie above one entry frame. To yield,
//! they are copied aside with their locks, and the exit frame is made to return to that entry frame. To continue, Rust
//! calls a stub whose frame the copy then replaces. Only the chain of frame pointers has to be adjusted. A frame of
//! Rust or C cannot be copied, so a further entry frame pins the continuation.
//!
//! A continuation's `StackChunk` holds no frames itself: its `sp` is their key among the [`FrozenStacks`], or 0.

mod frozen;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use frozen::Frozen;
pub(crate) use frozen::FrozenStacks;
use phin_stubs::continuations::ContinuationStubs;

use crate::execution::{Frame, FrameKind, JavaFrame, Outcome};
use crate::thread::unmounting::VirtualWaiter;
use crate::thread::{ThreadRecord, World};
use crate::{Handle, JResult, KnownClass, KnownField, KnownMethod, Obj, Reference, Thread, errors, versions, vm};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
const CHUNK: &str = "jdk/internal/vm/StackChunk";
static ENTER: KnownMethod = KnownMethod::new(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");
static TAIL: KnownField<Reference> = KnownField::new(CONTINUATION, "tail");
static CHUNK_CLASS: KnownClass = KnownClass::new(CHUNK);
static KEY: KnownField<u32> = KnownField::new(CHUNK, "sp");

/// Why a continuation cannot yield, numbered as the library does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// A continuation that is running.
#[derive(Clone, Copy)]
struct Mounted {
    object: Handle,
    /// The exit frame of the native method that entered it.
    base: usize,
    lock_floor: usize,
    detached_locks: usize,
    pins: u32,
    is_virtual_thread: bool,
}

/// A platform thread's part in running continuations.
#[derive(Default)]
pub(crate) struct Carrier {
    /// The innermost.
    mounted: Cell<Option<Mounted>>,
    /// The `base` of the virtual thread's continuation, or 0.
    virtual_thread_base: Cell<usize>,
    /// On its way back to the stack.
    thawing: RefCell<Option<Box<Frozen>>>,
    pub scoped_value_cache: Cell<u32>,
}

impl Carrier {
    #[inline]
    pub fn virtual_thread_base(&self) -> Option<usize> {
        Some(self.virtual_thread_base.get()).filter(|&base| base != 0)
    }
}

struct Stubs {
    code: ContinuationStubs,
    /// The address of a word that holds `code.thaw`, as a method's record holds its entry.
    thaw_cell: u32,
}

fn stubs() -> &'static Stubs {
    static STUBS: OnceLock<Stubs> = OnceLock::new();
    STUBS.get_or_init(|| {
        let (machine, thaw_cell) = (&vm().machine, vm().metadata.permanent().allocate(size_of::<usize>()));
        let (on_thaw, on_proceed) = (on_thaw as *const () as usize, on_proceed as *const () as usize);
        let code = machine.install_stubs(|e| ContinuationStubs::generate(e, &machine.stubs, on_thaw, on_proceed));
        // SAFETY: the word has just been allocated.
        unsafe { (thaw_cell as usize as *mut usize).write_unaligned(code.thaw) };
        Stubs { code, thaw_cell }
    })
}

unsafe extern "C" fn on_thaw(record: *const ThreadRecord) -> Outcome {
    let thaw = |t: &mut Thread| {
        let mut thawing = t.record().carrier.thawing.borrow_mut();
        let frozen = thawing.as_mut().expect("the stub is called to thaw");
        Ok(Outcome::resuming(t, frozen.thaw(t, stubs().code.proceed)))
    };
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, thaw) }
}

/// Finishes the callback in which the frames froze. Each of those gives 0.
unsafe extern "C" fn on_proceed(record: *const ThreadRecord) -> Outcome {
    let proceed = |t: &mut Thread| {
        let waiter = t.record().carrier.thawing.take().and_then(|frozen| frozen.waiter);
        waiter.map_or(Ok(()), |waiter| waiter.resume(t)).map(|()| Outcome::returning(0))
    };
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, proceed) }
}

impl ThreadRecord {
    /// The frames of a stopped thread: those of the virtual thread that it carries, and its own.
    pub fn split_frames(&self, stopped: &World) -> (Vec<Frame>, Vec<Frame>) {
        let base = self.carrier.virtual_thread_base.get();
        self.frames(stopped).partition(|frame| frame.fp < base)
    }

    pub fn current_thread<'t>(&self, t: &'t Thread) -> Obj<'t> {
        // SAFETY: the slot is a root.
        unsafe { t.obj_from_word(self.current_thread.load(Relaxed).into()) }
    }
}

impl Thread {
    /// What `Thread.currentThread` gives.
    pub fn current_thread(&self) -> Obj<'_> {
        self.record().current_thread(self)
    }

    pub fn set_current_thread(&self, thread: Obj<'_>) {
        self.record().current_thread.store(thread.raw().0, Relaxed);
    }

    pub fn scoped_value_cache(&self) -> Obj<'_> {
        // SAFETY: the slot is a root.
        unsafe { self.obj_from_word(self.record().carrier.scoped_value_cache.get().into()) }
    }

    pub fn set_scoped_value_cache(&self, cache: Obj<'_>) {
        self.record().carrier.scoped_value_cache.set(cache.raw().0);
    }

    /// As [`frames`](Self::frames), but a virtual thread does not see its carrier's.
    #[inline]
    pub fn own_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let base = self.record().carrier.virtual_thread_base.get();
        self.frames().take_while(move |frame| frame.fp != base)
    }

    /// Runs a continuation until it yields or ends.
    pub fn run_continuation(&mut self, object: Handle, is_virtual_thread: bool) -> JResult<()> {
        let (record, carrier) = (self.record(), &self.record().carrier);
        let frozen = match self.get(object).reference(&TAIL).non_null().map(|chunk| chunk.get(&KEY)) {
            Some(key) => Some(self.take_frozen(object, key)?),
            None => {
                let class = CHUNK_CLASS.initialised(self)?;
                let chunk = self.new_instance(class)?;
                self.get(object).set_reference(&TAIL, self.get(chunk));
                None
            }
        };
        let base = record.exit_frame.get();
        let outer = carrier.mounted.replace(Some(Mounted {
            object,
            base,
            lock_floor: self.lock_count(),
            detached_locks: record.detached_locks.borrow().len(),
            pins: 0,
            is_virtual_thread,
        }));
        let outer_base = carrier.virtual_thread_base.get();
        carrier.virtual_thread_base.set(if is_virtual_thread { base } else { outer_base });
        let result = match frozen {
            None => ENTER.call(self, &[object.into(), false.into()]).map(drop),
            Some(frozen) => {
                // Nothing collects between here and the stub's callback, so the frames need not be roots.
                carrier.thawing.replace(Some(frozen));
                // SAFETY: the cell holds a stub that takes no arguments.
                unsafe { self.call_through_cell(stubs().thaw_cell) }
            }
        };
        carrier.mounted.set(outer);
        carrier.virtual_thread_base.set(outer_base);
        result
    }

    fn take_frozen(&mut self, object: Handle, key: u32) -> JResult<Box<Frozen>> {
        let stacks = &vm().threads.frozen;
        let Some(size) = stacks.inspect(key, Frozen::size) else {
            return Err(self.throw(errors::ILLEGAL_STATE, "the continuation has no frames to continue"));
        };
        // Frames that reached the limit on one carrier may use part of the reserve on another.
        if self.record().exit_frame.get() + frozen::LEEWAY < self.record().stack_limit.get() + size {
            return Err(self.throw_stack_overflow());
        }
        self.get(object).reference(&TAIL).set(&KEY, 0);
        Ok(stacks.remove(key))
    }

    /// What keeps the innermost continuation from yielding, if anything does.
    pub fn pinned(&self) -> Option<Pinned> {
        let mounted = self.record().carrier.mounted.get()?;
        let holds_monitor = self.lock_count() > mounted.lock_floor && !versions::MONITORS_UNMOUNT.apply();
        let is_own_entry = || {
            let mut callers = self.frames().skip_while(|frame| !matches!(frame.kind, FrameKind::Entry));
            callers.nth(1).is_some_and(|frame| frame.fp == mounted.base)
        };
        match () {
            () if mounted.pins > 0 => Some(Pinned::CriticalSection),
            () if holds_monitor || self.record().detached_locks.borrow().len() > mounted.detached_locks => {
                Some(Pinned::Monitor)
            }
            () => (!is_own_entry()).then_some(Pinned::Native),
        }
    }

    pub(crate) fn may_preempt(&self) -> bool {
        self.record().carrier.mounted.get().is_some_and(|mounted| mounted.is_virtual_thread) && self.pinned().is_none()
    }

    /// Enters or leaves a critical section. Gives false if that would be unbalanced.
    pub fn change_pins(&self, change: i32) -> bool {
        let cell = &self.record().carrier.mounted;
        let Some(mounted) = cell.get() else { return true };
        mounted.pins.checked_add_signed(change).map(|pins| cell.set(Some(Mounted { pins, ..mounted }))).is_some()
    }

    /// Yields the innermost continuation. Unless it is pinned, the calling native method must return at once, and it
    /// will appear to return 0 when the continuation is next run.
    pub fn yield_continuation(&mut self) -> Option<Pinned> {
        let pinned = self.pinned();
        if pinned.is_none() {
            self.freeze(None);
        }
        pinned
    }

    /// The current callback will return to the caller of the innermost continuation, which is not pinned.
    pub(crate) fn freeze(&self, waiter: Option<Arc<VirtualWaiter>>) {
        let mounted = self.record().carrier.mounted.get().expect("only a continuation yields");
        let key = vm().threads.frozen.insert(Frozen::take(self, mounted.lock_floor, waiter));
        self.get(mounted.object).reference(&TAIL).set(&KEY, key);
    }

    /// The activations of a continuation that is not running, innermost first.
    pub fn frozen_activations(&self, continuation: Obj<'_>) -> Vec<JavaFrame> {
        let key = continuation.reference(&TAIL).non_null().map_or(0, |chunk| chunk.get(&KEY));
        vm().threads.frozen.inspect(key, |frozen| activations_in(frozen.frames())).unwrap_or_default()
    }
}

/// Innermost first.
pub fn activations_in(frames: impl IntoIterator<Item = Frame>) -> Vec<JavaFrame> {
    let mut all = Vec::new();
    for frame in frames {
        _ = frame.activations::<()>(&mut |activation| {
            all.push(activation);
            ControlFlow::Continue(())
        });
    }
    all
}
