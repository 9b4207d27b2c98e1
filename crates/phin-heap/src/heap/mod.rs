//! The heap's public face: hands out memory, and starts collections.
//!
//! One lock guards the `State`. It is held briefly for each refill, and throughout a collection. Between collections,
//! the bytes used in all spaces together never exceed the maximum size.

mod cycle;

use std::io;
use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use self::cycle::Cycle;
use crate::allocation::{Request, Tlab};
use crate::collect::Crew;
use crate::config::{Config, Layout, ReferenceLayout, StressPoint};
use crate::image::{self, Placement};
use crate::inspect::{self, Corruption, Holder};
use crate::memory::{Space, Spaces};
use crate::object::{Kind, Object, Ref, Shape};
use crate::policy::Policy;
use crate::roots::{Roots, Scope};
use crate::statistics::{CollectorStatistics, Statistics, Usage};

const STRESS_BUFFER_SIZE: usize = 1 << 10;

#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    /// `Heap::allocate` refused this request. The heap does as much as it takes to make room.
    Allocation(Request<'a>),
    /// A young collection, whatever the state of the heap.
    Young,
    /// A full collection that also gives back all unused memory: `System.gc`, or metadata that has grown.
    Explicit,
    /// As `Explicit`, for a program that has little to do. Eden starts again from its smallest size.
    Idle,
    /// As `Explicit`, and clears all soft references: for use before an `OutOfMemoryError` about something else.
    LastResort,
}

#[derive(Clone, Copy, Debug)]
pub struct Collection {
    /// `Scope::Full` if any pass was.
    pub scope: Scope,
    /// The request cannot be met, or only by collecting almost without pause, although soft references were cleared.
    /// A small reserve is now open, so that the error can usually be built and handled.
    pub exhausted: bool,
    pub used_before: usize,
    pub used_after: usize,
    pub pause: Duration,
}

/// There is at most one at a time in a process. Dropping it unmaps all objects.
pub struct Heap {
    state: Mutex<State>,
    pending: AtomicU32,
    soft_clock: AtomicI64,
}

struct State {
    config: Config,
    layout: Layout,
    spaces: Spaces,
    policy: Policy,
    crew: Crew,
    born: Instant,
    last_collection: Instant,
    last_full_collection: Instant,
    /// The bytes in the old space and in the survivor space when the last collection ended.
    old_after_collection: usize,
    young: CollectorStatistics,
    full: CollectorStatistics,
    allocated: u64,
    /// Stress points passed since the last collection.
    stress_points: u32,
}

impl Heap {
    /// Reserves `phin_abi::space::{HEAP, CARDS}` and touches nothing. Fails if the sizes are out of range or the
    /// addresses are taken.
    pub fn reserve(config: Config) -> io::Result<Heap> {
        if !(Config::MIN_SIZE..=Config::MAX_SIZE).contains(&config.max_size) || config.initial_size > config.max_size {
            let (min, max) = (Config::MIN_SIZE >> 20, Config::MAX_SIZE >> 30);
            let rule =
                format!("the maximum heap size must be from {min} MB to {max} GB, and at least the initial size");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, rule));
        }
        let now = Instant::now();
        let state = State {
            config,
            layout: Layout::default(),
            spaces: Spaces::reserve(config.max_size, config.stress.is_some())?,
            policy: Policy::new(config.max_size, config.initial_size),
            crew: Crew::new(config.workers),
            born: now,
            last_collection: now,
            last_full_collection: now,
            old_after_collection: 0,
            young: CollectorStatistics::default(),
            full: CollectorStatistics::default(),
            allocated: 0,
            stress_points: 0,
        };
        Ok(Heap { state: Mutex::new(state), pending: AtomicU32::new(0), soft_clock: AtomicI64::new(0) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("a collection panicked")
    }

    /// Must be called before any `Kind::Reference` object exists, with a right `timestamp` before a soft one does.
    pub fn set_reference_layout(&self, layout: ReferenceLayout) {
        assert!(Shape::is_near(layout.referent));
        self.lock().layout.reference = layout;
    }

    /// Where a `Kind::Loader` object has the `u32` that names its unit. Must be called before any exists.
    pub fn set_loader_unit_offset(&self, offset: u32) {
        self.lock().layout.loader_unit = offset;
    }

    /// Where a `Kind::Stack` object has the `u32` that names its frames. Must be called before any exists.
    pub fn set_stack_key_offset(&self, offset: u32) {
        self.lock().layout.stack_key = offset;
    }

    /// Gives a zeroed object with its header set, or `None` if a collection must come first. Unless the request was for
    /// the old space, stores into the object may skip their card marks until the next safepoint.
    ///
    /// # Safety
    /// `tlab` is empty, or was last filled by this heap since its last collection. No collection starts during the
    /// call. The request's shapes stay in place until a full collection has found their unit dead.
    #[inline]
    pub unsafe fn allocate(&self, tlab: &mut Tlab, request: Request<'_>) -> Option<Ref> {
        if !request.old
            && let Some(address) = tlab.bump(request.size())
        {
            return Some(request.initialise(address));
        }
        self.allocate_outside_buffer(tlab, request)
    }

    #[inline(never)]
    fn allocate_outside_buffer(&self, tlab: &mut Tlab, request: Request<'_>) -> Option<Ref> {
        let size = request.size();
        let mut state = self.lock();
        let room = state.policy.room(state.spaces.used());
        if size > room || state.is_stress_due() {
            return None;
        }
        let claim = if state.belongs_in_old_space(&request) {
            if state.spaces.old.used() + size > state.policy.old_limit() {
                return None;
            }
            let claim = state.spaces.old.claim(size);
            state.spaces.starts.record(claim.start(), size);
            state.allocated += size as u64;
            claim
        } else {
            let room = room.min(state.policy.eden_capacity().saturating_sub(state.spaces.eden.used())) & !7;
            if size > room {
                return None;
            }
            // A buffer with much left in it is kept, and the object goes beside it.
            let buffer_size = state.buffer_size();
            let refills = size < buffer_size && tlab.end - tlab.top < buffer_size / 8;
            let bytes = if refills { buffer_size.min(room) } else { size };
            state.allocated += bytes as u64;
            state.spaces.eden.claim(bytes)
        };
        drop(state);

        let memory = claim.into_zeroed();
        if memory.len() > size {
            *tlab = Tlab { top: memory.start + size, end: memory.end };
        }
        let object = request.initialise(memory.start);
        if !request.old && Object::from(object).shape().kind() != Kind::PrimitiveArray {
            // SAFETY: the object was just made, with this size.
            unsafe { object.mark_cards(0, size) };
        }
        Some(object)
    }

    /// Copies an image into the old space. `classes` holds the addresses of their shapes. `None` if there is no room.
    ///
    /// # Safety
    /// The image consists of whole objects, none a mirror, that fit these shapes and refer only to each other. The shapes
    /// stay in place as for [`Heap::allocate`].
    pub unsafe fn place_image(&self, image: &[u8], classes: &[u32]) -> Option<Placement> {
        let state = &mut *self.lock();
        if image.len() > state.policy.room(state.spaces.used()) {
            return None;
        }
        let copy = state.spaces.old.claim(image.len()).into_copy_of(image);
        state.policy.raise_old_limit(state.spaces.old.used());
        state.allocated += image.len() as u64;
        Some(image::relocate(copy, classes, &state.spaces.starts))
    }

    /// Collects. Afterwards the VM should store [`Heap::soft_clock`] in `SoftReference.clock`, and wake the reference
    /// handler if [`Heap::has_pending_references`].
    ///
    /// # Safety
    /// No other thread touches objects or roots during the call. Every `Tlab` is retired before its next use. `roots`
    /// gives every reference that is used afterwards, and all stores of references have marked their cards.
    pub unsafe fn collect(&self, cause: Cause<'_>, roots: &mut dyn Roots) -> Collection {
        let mut state = self.lock();
        let pending = Ref(self.pending.load(Relaxed));
        let mut cycle = Cycle { state: &mut state, roots, pending, soft_clock: self.soft_clock() };
        let collection = cycle.run(cause);
        self.pending.store(cycle.pending.0, Relaxed);
        self.soft_clock.store(state.born.elapsed().as_millis() as i64, Relaxed);
        collection
    }

    /// When the last collection ended, in milliseconds since the heap was reserved.
    pub fn soft_clock(&self) -> i64 {
        self.soft_clock.load(Relaxed)
    }

    pub fn has_pending_references(&self) -> bool {
        self.pending.load(Relaxed) != 0
    }

    /// Takes the list of notified references, linked through `discovered`; null if there are none. Until it is taken,
    /// the heap keeps it alive. Like any use of a reference, this must not overlap a collection.
    pub fn take_pending_references(&self) -> Ref {
        Ref(self.pending.swap(0, Relaxed))
    }

    pub fn statistics(&self) -> Statistics {
        self.lock().statistics()
    }

    /// Walks breadth first from the roots, so the first edge to an object lies on a shortest path. `follow` sees every
    /// edge to an object not yet entered, referents included, and returns whether to enter it.
    ///
    /// # Safety
    /// The world is stopped and the roots are valid. Nothing moves.
    pub unsafe fn walk(&self, roots: &mut dyn Roots, mut follow: impl FnMut(Holder, Ref) -> bool) {
        let state = &mut *self.lock();
        inspect::walk(&mut state.spaces, &state.layout, roots, Ref(self.pending.load(Relaxed)), &mut follow);
    }

    /// Checks every old and every reachable object, the references in them, and the cards.
    ///
    /// # Safety
    /// The world is stopped. Nothing moves.
    pub unsafe fn verify(&self, roots: &mut dyn Roots) -> Result<(), Corruption> {
        let state = &mut *self.lock();
        inspect::verify(&mut state.spaces, &state.layout, roots, Ref(self.pending.load(Relaxed)))
    }
}

impl State {
    fn belongs_in_old_space(&self, request: &Request<'_>) -> bool {
        request.old || self.policy.is_large(request.size())
    }

    fn buffer_size(&self) -> usize {
        match self.config.stress.map(|stress| stress.point) {
            None => self.policy.buffer_size(),
            Some(StressPoint::Refill) => STRESS_BUFFER_SIZE,
            Some(StressPoint::Allocation) => 0,
        }
    }

    fn is_stress_due(&mut self) -> bool {
        self.config.stress.is_some_and(|stress| {
            self.stress_points = self.stress_points.saturating_add(1);
            self.stress_points > stress.interval.max(1)
        })
    }

    fn statistics(&self) -> Statistics {
        let Spaces { old, eden, survivor, spare, .. } = &self.spaces;
        let usage = |space: &Space, committed: usize, after_collection| Usage {
            used: space.used(),
            committed: committed.max(space.used()),
            peak: space.peak(),
            after_collection,
        };
        let Config { max_size, initial_size, .. } = self.config;
        let eden = usage(eden, self.policy.eden_capacity().min(max_size - old.used() - survivor.used()), 0);
        let young = eden.committed + survivor.used();
        let old_committed = self.policy.old_limit().max(initial_size.saturating_sub(young)).min(max_size - young);
        Statistics {
            eden,
            survivor: Usage { peak: survivor.peak().max(spare.peak()), ..usage(survivor, 0, survivor.used()) },
            old: usage(old, old_committed, self.old_after_collection),
            max: max_size,
            initial: initial_size,
            young: self.young,
            full: self.full,
            allocated: self.allocated,
            footprint: self.spaces.footprint(),
            helpers: self.crew.helpers(),
        }
    }
}
