//! How large the spaces may grow before a collection, and when to give up. This module only does arithmetic.
//!
//! Memory is spent only where it buys time: eden starts small and doubles while collections take a noticeable share of
//! the run, and the old space's headroom follows the live data and the cost of full collections.

use std::time::Duration;

use crate::collect::{AgeTable, Tenuring};
use crate::memory::MAX_EDEN;
use crate::object::Object;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

const INITIAL_EDEN: usize = 2 * MIB;
/// Eden may grow to this size however little is live, and beyond it in step with the live data.
const EDEN_ALLOWANCE: usize = 128 * MIB;
const MIN_OLD_HEADROOM: usize = 24 * MIB;
/// The shares of time spent collecting above which a space grows, and below which it shrinks.
const GROW_ABOVE: f64 = 0.03;
const SHRINK_BELOW: f64 = 0.003;
/// The excess pause that buys eden another megabyte. Short runs never pay enough to grow it far.
const PRICE_PER_MIB: Duration = Duration::from_micros(500);
/// Added to that, so that one slow pause does not double eden.
const PRICE_OF_GROWTH: Duration = Duration::from_millis(4);
/// Pauses that buy nothing. A start's pauses copy what will last, which a larger eden would not spare them.
const START_ALLOWANCE: Duration = Duration::from_millis(24);
/// A pause this long in which most of eden survived would only double with it.
const LONG_PAUSE: Duration = Duration::from_millis(100);
/// This many full collections in a row that each leave under 1% of the heap free count as exhaustion.
const MAX_FUTILE_COLLECTIONS: u32 = 5;

pub(crate) struct Policy {
    max_size: usize,
    initial_size: usize,
    eden_capacity: usize,
    /// A full collection is due when the old space holds more.
    old_limit: usize,
    /// The old space's headroom after a full collection, as a share of the live data.
    old_growth: f64,
    tenuring_age: u32,
    /// The time spent collecting beyond the tolerated share, since eden last grew.
    excess_pause: Duration,
    /// What is left of `START_ALLOWANCE`.
    allowance: Duration,
    futile_collections: u32,
    /// Whether the bytes held back for building and handling an `OutOfMemoryError` may be used.
    reserve_open: bool,
}

impl Policy {
    pub fn new(max_size: usize, initial_size: usize) -> Policy {
        let mut policy = Policy {
            max_size,
            initial_size,
            eden_capacity: INITIAL_EDEN.min(max_size / 4),
            old_limit: 0,
            old_growth: 1.0,
            tenuring_age: 2,
            excess_pause: Duration::ZERO,
            allowance: START_ALLOWANCE,
            futile_collections: 0,
            reserve_open: false,
        };
        policy.set_old_limit(0);
        policy
    }

    /// How many more bytes objects may take when they take `used` now.
    pub fn room(&self, used: usize) -> usize {
        let reserve = if self.reserve_open { 0 } else { (self.max_size / 128).min(MIB) };
        (self.max_size - reserve).saturating_sub(used)
    }

    /// Whether so little is free that collections would follow each other with almost no work between them.
    pub fn is_cramped(&self, used: usize) -> bool {
        self.room(used) < self.max_size / 100
    }

    pub fn eden_capacity(&self) -> usize {
        self.eden_capacity
    }

    pub fn old_limit(&self) -> usize {
        self.old_limit
    }

    /// Small enough that a buffer is still in the cache from being zeroed when objects are built in it.
    pub fn buffer_size(&self) -> usize {
        (self.eden_capacity / 256).clamp(4 * KIB, 32 * KIB) / KIB * KIB
    }

    /// Whether an object goes straight to the old space.
    pub fn is_large(&self, size: usize) -> bool {
        size > self.eden_capacity / 2
    }

    pub fn tenuring(&self) -> Tenuring {
        Tenuring { age: self.tenuring_age, capacity: self.eden_capacity / 4 }
    }

    /// Promotes sooner when much survives, since copying it again and again costs more than it can save.
    pub fn note_survivors(&mut self, ages: &AgeTable) {
        let mut total = 0;
        let fitting = ages.iter().take_while(|&bytes| {
            total += bytes;
            total <= self.eden_capacity / 32
        });
        self.tenuring_age = (fitting.count() as u32 + 1).min(Object::MAX_AGE);
    }

    /// Resizes eden after a collection that took `pause` out of the `period` since the one before it ended, and
    /// freed `freed` bytes.
    pub fn resize_eden(&mut self, pause: Duration, period: Duration, freed: usize, used: usize) {
        let excused = self.allowance.min(pause.saturating_sub(period.mul_f64(GROW_ABOVE)));
        self.allowance -= excused;
        self.excess_pause = (self.excess_pause + pause - excused).saturating_sub(period.mul_f64(GROW_ABOVE));
        let wanted = if self.excess_pause > PRICE_OF_GROWTH + PRICE_PER_MIB * (self.eden_capacity / MIB) as u32 {
            self.excess_pause = Duration::ZERO;
            let is_futile = pause > LONG_PAUSE && freed < self.eden_capacity / 2;
            self.eden_capacity * if is_futile { 1 } else { 2 }
        } else if self.excess_pause.is_zero() && pause < period.mul_f64(SHRINK_BELOW) {
            self.eden_capacity / 8 * 7
        } else {
            self.eden_capacity
        };
        let ceiling = EDEN_ALLOWANCE.max(used * 2).max(self.initial_size / 3).min(MAX_EDEN).min(self.max_size / 3);
        self.eden_capacity = wanted.max(INITIAL_EDEN).min(ceiling) / KIB * KIB;
    }

    /// Lets go of what a busy time has bought.
    pub fn rest(&mut self) {
        (self.eden_capacity, self.excess_pause) = (self.eden_capacity.min(INITIAL_EDEN), Duration::ZERO);
    }

    /// Resizes the old space after a full collection that took `pause` out of the `period` since the last full one.
    pub fn resize_old(&mut self, pause: Duration, period: Duration, live: usize) {
        let is_costly = pause > period.mul_f64(GROW_ABOVE);
        self.old_growth = (self.old_growth * if is_costly { 1.25 } else { 0.8 }).clamp(0.5, 1.5);
        self.set_old_limit(live);
    }

    fn set_old_limit(&mut self, live: usize) {
        let headroom = ((live as f64 * self.old_growth) as usize).max(MIN_OLD_HEADROOM).max(self.eden_capacity / 2);
        let wanted = (live + headroom).max(self.initial_size / 3 * 2);
        // A quarter of what is free stays for the nursery.
        self.old_limit = wanted.min(live + self.room(live) / 4 * 3);
    }

    pub fn raise_old_limit(&mut self, limit: usize) {
        self.old_limit = self.old_limit.max(limit);
    }

    /// Notes how much is needed after a collection, the waiting allocation included.
    pub fn note_demand(&mut self, demand: usize) {
        if self.is_cramped(demand) {
            self.futile_collections += 1;
        } else {
            self.futile_collections = 0;
            self.reserve_open = false;
        }
    }

    pub fn is_exhausted(&self, demand: usize) -> bool {
        demand > self.room(0) || (self.is_cramped(demand) && self.futile_collections + 1 >= MAX_FUTILE_COLLECTIONS)
    }

    pub fn note_exhaustion(&mut self) {
        self.futile_collections = 0;
        self.reserve_open = true;
    }

    /// HotSpot's rule: a softly reachable object may go unused for one second for each free megabyte.
    pub fn soft_lifetime_millis(&self, used_after_collection: usize) -> i64 {
        (self.max_size.saturating_sub(used_after_collection) / MIB * 1000) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn eden_after(policy: &mut Policy, collections: u32, pause_micros: u64) -> usize {
        for _ in 0..collections {
            policy.resize_eden(Duration::from_micros(pause_micros), Duration::from_millis(10), 0, MIB);
        }
        policy.eden_capacity()
    }

    #[test]
    fn eden_follows_the_cost_of_collecting() {
        let mut policy = Policy::new(1024 * MIB, 0);
        assert_eq!(eden_after(&mut policy, 100, 200), INITIAL_EDEN);
        assert_eq!(eden_after(&mut policy, 40, 1000), INITIAL_EDEN);
        assert_eq!(eden_after(&mut policy, 2, 1000), 2 * INITIAL_EDEN);
        assert_eq!(eden_after(&mut policy, 300, 1000), EDEN_ALLOWANCE);
        assert_eq!(eden_after(&mut policy, 300, 10), INITIAL_EDEN);
    }

    #[test]
    fn long_pauses_grow_eden_only_if_most_of_it_dies() {
        let mut policy = Policy::new(1024 * MIB, 0);
        assert_eq!(eden_after(&mut policy, 10, 150_000), INITIAL_EDEN);
        policy.resize_eden(2 * LONG_PAUSE, 3 * LONG_PAUSE, INITIAL_EDEN, MIB);
        assert_eq!(policy.eden_capacity(), 2 * INITIAL_EDEN);
    }

    #[test]
    fn eden_leaves_two_thirds_of_a_small_heap() {
        assert_eq!(eden_after(&mut Policy::new(18 * MIB, 0), 100, 5000), 6 * MIB);
    }
}
