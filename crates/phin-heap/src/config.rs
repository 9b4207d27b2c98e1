//! What the VM tells the heap once: sizes, workers, the stress switch and the fields that the collector treats specially.

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// `-Xmx`, in bytes. Objects never occupy more.
    pub max_size: usize,
    /// `-Xms`, in bytes, or 0. The heap counts this much as committed, but touches memory only as it needs it.
    pub initial_size: usize,
    pub workers: Workers,
    pub stress: Option<Stress>,
    /// Runs the verifier before and after each collection, and panics on what it finds.
    pub verify: bool,
}

impl Config {
    pub const MIN_SIZE: usize = 2 << 20;
    /// What 32-bit references can reach, less the nursery and some slack.
    pub const MAX_SIZE: usize = 28 << 30;

    pub const fn new(max_size: usize) -> Config {
        Config { max_size, initial_size: 0, workers: Workers::up_to(None), stress: None, verify: false }
    }
}

/// How many threads may work on a collection, the one that calls `Heap::collect` included.
#[derive(Clone, Copy, Debug)]
pub struct Workers {
    /// If `None`, one for each processor that the process may use, within its container's limit.
    pub count: Option<u32>,
    /// Shares even the smallest collections, which only helps to test the sharing.
    pub eager: bool,
}

impl Workers {
    /// Higher counts are reduced to this.
    pub const MAX: u32 = 64;

    pub const fn up_to(count: Option<u32>) -> Workers {
        Workers { count, eager: false }
    }
}

/// Collects far more often than needed, moves every object it can, and poisons the memory that they leave.
#[derive(Clone, Copy, Debug)]
pub struct Stress {
    pub point: StressPoint,
    /// How many points pass between collections.
    pub interval: u32,
    /// Every so many collections, one is full. 0 forces none.
    pub full_interval: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StressPoint {
    /// Every allocation counts. Buffers stay empty, so compiled code always takes its slow path.
    Allocation,
    /// Buffers hold 1 KiB, and every allocation that does not fit its buffer counts.
    Refill,
}

/// Byte offsets of the fields of `java.lang.ref.Reference`, and of `SoftReference.timestamp`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub next: u32,
    pub discovered: u32,
    pub timestamp: u32,
}

/// All the offsets that tracing needs beyond an object's shape.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    pub reference: ReferenceLayout,
    pub loader_unit: u32,
    pub stack_key: u32,
}
