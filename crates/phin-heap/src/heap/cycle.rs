//! Chooses and runs the passes of one collection.

use super::{Cause, Collection, State};
use crate::allocation::Request;
use crate::collect::{Pass, SoftPolicy, collect_full, collect_young};
use crate::inspect::{self};
use crate::object::Ref;
use crate::roots::{Roots, Scope};
use std::time::{Duration, Instant};

/// One call of `Heap::collect`.
pub(super) struct Cycle<'a> {
    pub(super) state: &'a mut State,
    pub(super) roots: &'a mut dyn Roots,
    pub(super) pending: Ref,
    pub(super) soft_clock: i64,
}

impl Cycle<'_> {
    pub(super) fn run(&mut self, cause: Cause<'_>) -> Collection {
        self.verify("before");
        let (start, used_before, full_count) = (Instant::now(), self.state.spaces.used(), self.state.full.count);
        let mut exhausted = false;
        match cause {
            Cause::Allocation(request) => exhausted = !self.make_room(&request, start),
            Cause::Young => {
                self.young_pass();
                // The gaps that workers leave can overfill a full heap.
                if self.state.spaces.used() > self.state.config.max_size {
                    self.full_pass(self.recently_used(), 0);
                }
            }
            Cause::Idle => {
                self.state.policy.rest();
                self.full_pass(self.recently_used(), 0);
            }
            Cause::Explicit => _ = self.full_pass(self.recently_used(), 0),
            Cause::LastResort => _ = self.full_pass(SoftPolicy::keeping_since(i64::MAX), 0),
        }
        let scope = if self.state.full.count == full_count { Scope::Young } else { Scope::Full };
        self.give_back_memory(scope, matches!(cause, Cause::Explicit | Cause::Idle | Cause::LastResort));
        let pause = start.elapsed();
        self.verify("after");

        let state = &mut *self.state;
        state.stress_points = 0;
        state.old_after_collection = state.spaces.old.used();
        state.last_collection = Instant::now();
        Collection { scope, exhausted, used_before, used_after: state.spaces.used(), pause }
    }

    /// Tries ever more thorough passes, and returns whether the request can now be met.
    fn make_room(&mut self, request: &Request<'_>, start: Instant) -> bool {
        let (size, used_before) = (request.size(), self.state.spaces.used());
        let needs_full_pass = |state: &State| {
            let old_demand = state.spaces.old.used() + if state.belongs_in_old_space(request) { size } else { 0 };
            old_demand > state.policy.old_limit()
        };
        let passes = self.state.young.count + self.state.full.count + 1;
        let is_forced = self.state.config.stress.is_some_and(|it| passes.is_multiple_of(it.full_interval.into()));

        // An overfull old space waits for the next collection, which then replaces a young pass instead of adding to it.
        let mut is_full = is_forced || needs_full_pass(self.state);
        if !is_full {
            self.young_pass();
            is_full = self.state.policy.is_cramped(self.state.spaces.used() + size);
        }
        if is_full
            && self.full_pass(self.recently_used(), size)
            && self.state.policy.is_exhausted(self.state.spaces.used() + size)
        {
            self.full_pass(SoftPolicy::keeping_since(i64::MAX), size);
        }

        let state = &mut *self.state;
        let used = state.spaces.used();
        if state.policy.is_exhausted(used + size) {
            state.policy.note_exhaustion();
            state.policy.resize_old(Duration::ZERO, Duration::ZERO, used);
            return false;
        }
        state.policy.note_demand(used + size);
        if state.config.stress.is_none() {
            let freed = used_before.saturating_sub(used);
            state.policy.resize_eden(start.elapsed(), state.last_collection.elapsed(), freed, used);
        }
        if state.belongs_in_old_space(request) {
            state.policy.raise_old_limit(state.spaces.old.used() + size);
        }
        true
    }

    fn recently_used(&self) -> SoftPolicy {
        let used = self.state.old_after_collection + self.state.spaces.survivor.used();
        SoftPolicy::keeping_since(self.soft_clock - self.state.policy.soft_lifetime_millis(used))
    }

    fn pass<'p>(&'p mut self, soft: &'p mut SoftPolicy) -> Pass<'p> {
        let State { spaces, crew, layout, config, .. } = self.state;
        let stressed = config.stress.is_some();
        Pass { spaces, roots: self.roots, crew, layout: *layout, soft, pending: &mut self.pending, stressed }
    }

    fn young_pass(&mut self) {
        let (start, tenuring, mut soft) = (Instant::now(), self.state.policy.tenuring(), self.recently_used());
        let ages = collect_young(self.pass(&mut soft), tenuring);
        self.state.policy.note_survivors(&ages);
        self.state.young.count += 1;
        self.state.young.time += start.elapsed();
    }

    /// `waiting` is the size of the allocation that follows. Returns whether clearing soft references could free more.
    fn full_pass(&mut self, mut soft: SoftPolicy, waiting: usize) -> bool {
        let start = Instant::now();
        collect_full(self.pass(&mut soft));
        let (state, end) = (&mut *self.state, Instant::now());
        state.policy.resize_old(end - start, end - state.last_full_collection, state.spaces.used() + waiting);
        state.last_full_collection = end;
        state.full.count += 1;
        state.full.time += end - start;
        soft.kept_any
    }

    /// Keeps the pages that the program is about to fill again, unless `eagerly`.
    fn give_back_memory(&mut self, scope: Scope, eagerly: bool) {
        let State { spaces, policy, .. } = self.state;
        let eden = policy.eden_capacity().min(policy.room(spaces.used()));
        spaces.eden.shrink_to(if eagerly { eden.min(policy.buffer_size()) } else { eden });
        let survivors = if scope == Scope::Full { policy.buffer_size() } else { policy.tenuring().capacity };
        spaces.survivor.shrink_to(survivors);
        spaces.spare.shrink_to(survivors);
        if scope == Scope::Full {
            spaces.shrink_old_to(if eagerly { 0 } else { policy.old_limit() });
        }
    }

    fn verify(&mut self, moment: &str) {
        if self.state.config.verify
            && let Err(corruption) =
                inspect::verify(&mut self.state.spaces, &self.state.layout, self.roots, self.pending)
        {
            panic!("the heap is corrupt {moment} a collection: {corruption}");
        }
    }
}
