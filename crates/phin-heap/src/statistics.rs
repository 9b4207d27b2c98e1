//! Figures for `Runtime` and `java.lang.management`. Sizes are in bytes; a buffer counts as used once handed out.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: usize,
    pub committed: usize,
    /// The most that was ever used.
    pub peak: usize,
    /// What was used when the last collection ended.
    pub after_collection: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CollectorStatistics {
    pub count: u64,
    pub time: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub eden: Usage,
    pub survivor: Usage,
    pub old: Usage,
    /// `Runtime.maxMemory`.
    pub max: usize,
    pub initial: usize,
    pub young: CollectorStatistics,
    pub full: CollectorStatistics,
    /// The total since the heap was reserved.
    pub allocated: u64,
    /// The memory that the spaces have touched and not given back.
    pub footprint: usize,
    /// The threads that have been started to help with collections.
    pub helpers: usize,
}

impl Statistics {
    pub fn used(&self) -> usize {
        self.eden.used + self.survivor.used + self.old.used
    }

    /// `Runtime.totalMemory`.
    pub fn committed(&self) -> usize {
        self.eden.committed + self.survivor.committed + self.old.committed
    }

    /// `Runtime.freeMemory`.
    pub fn free(&self) -> usize {
        self.committed() - self.used()
    }
}
