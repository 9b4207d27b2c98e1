//! Switches: a test for a dominant case, then a jump table or a search that the profile balances.

use super::control::TRUSTED_COUNT;
use super::{Builder, Built, Stop};
use crate::ir::*;
use crate::runtime::Reason;
use phin_classfile::bytecode::Switch;

const FEWEST_RUNS_FOR_A_TABLE: usize = 7;
const TABLE_ENTRIES_PER_RUN: i64 = 12;
/// A run with this share of the executions is tested for first.
const DOMINANT: f32 = 0.6;

/// Consecutive keys with one target; `None` stands for any target that was never taken.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    target: Option<usize>,
    weight: f32,
}

fn weight(runs: &[Run]) -> f32 {
    runs.iter().map(|run| run.weight).sum()
}

impl Builder<'_> {
    pub(super) fn switch(&mut self, switch: Switch) -> Built {
        let key = self.pop()?;
        if let Some(key) = self.graph.as_constant(key) {
            return self.jump(
                switch.cases().find(|case| i64::from(case.0) == key).map_or(switch.default_target(), |case| case.1),
            );
        }
        let mut counts = self.vm.switch_counts(self.spot());
        counts.resize(switch.len() + 1, 0);
        let prunes =
            counts.iter().copied().map(u64::from).sum::<u64>() >= TRUSTED_COUNT && !self.has_trapped(Reason::Unreached);
        let targets = switch.cases().map(|case| case.1).chain([switch.default_target()]);
        let mut taken: Vec<usize> = targets.zip(&counts).filter(|case| *case.1 > 0).map(|case| case.0).collect();
        taken.sort_unstable();
        let mut runs: Vec<Run> = Vec::new();
        let mut add = |low: i64, high: i64, target: usize, count: f32| {
            let (target, weight) =
                (Some(target).filter(|target| !prunes || taken.binary_search(target).is_ok()), count + 0.01);
            match runs.last_mut() {
                _ if low > high => {}
                Some(last) if last.target == target => (last.high, last.weight) = (high, last.weight + weight),
                _ => runs.push(Run { low, high, target, weight }),
            }
        };
        let gaps = if switch.is_table() { 2 } else { switch.len() + 1 };
        let (mut next, default_share) = (i64::from(i32::MIN), counts[switch.len()] as f32 / gaps as f32);
        for ((case, target), &count) in switch.cases().zip(&counts) {
            add(next, i64::from(case) - 1, switch.default_target(), default_share);
            add(case.into(), case.into(), target, count as f32);
            next = i64::from(case) + 1;
        }
        add(next, i32::MAX.into(), switch.default_target(), default_share);
        self.search(key, &mut runs)
    }

    fn take(&mut self, target: Option<usize>) -> Built {
        match target {
            Some(target) => self.jump(target),
            None => self.trap(Reason::Unreached),
        }
    }

    /// Sends the keys from `low` to `high` down one path and the rest down another.
    fn split_range(&mut self, key: Value, low: i64, high: i64, probability: f32) -> [Option<super::Path>; 2] {
        let offset = if low == high { key } else { self.binary_with(Binary::Sub, key, low) };
        let condition = if low == high {
            self.compared(Cond::Eq, key, low)
        } else {
            self.compared(Cond::BelowEq, offset, high - low)
        };
        self.split(condition, probability)
    }

    /// The key is known to lie in one of the runs.
    fn search(&mut self, key: Value, runs: &mut [Run]) -> Built {
        let (total, last) = (weight(runs), runs.len() - 1);
        if runs.iter().all(|run| run.target == runs[0].target) {
            return self.take(runs[0].target);
        }
        let is_only_choice = last == 2 && runs[0].target == runs[2].target;
        if let Some(index) = (1..last).find(|&index| is_only_choice || runs[index].weight >= DOMINANT * total) {
            let run = runs[index];
            let [inside, outside] = self.split_range(key, run.low, run.high, run.weight / total);
            self.follow(inside, &mut Vec::new(), |builder| builder.take(run.target))?;
            self.resume(outside)?;
            let mut rest = [&runs[..index], &runs[index + 1..]].concat();
            rest[index - 1].high = run.high;
            return self.search(key, &mut rest);
        }
        if runs.len() >= FEWEST_RUNS_FOR_A_TABLE && runs[last].low - runs[1].low <= TABLE_ENTRIES_PER_RUN * last as i64
        {
            let inner = &runs[1..last];
            let [inside, outside] = self.split_range(key, runs[1].low, runs[last].low - 1, weight(inner) / total);
            self.follow(inside, &mut Vec::new(), |builder| builder.jump_table(key, inner))?;
            self.resume(outside)?;
            return self.search(key, &mut [runs[0], runs[last]]);
        }
        let mut below = 0.0;
        let middle = (1..last).find(|&index| {
            below += runs[index - 1].weight;
            below + runs[index].weight / 2.0 >= total / 2.0
        });
        let (lower, upper) = runs.split_at_mut(middle.unwrap_or(last));
        let condition = self.compared(Cond::Lt, key, upper[0].low);
        let [less, not_less] = self.split(condition, weight(lower) / total);
        self.follow(less, &mut Vec::new(), |builder| builder.search(key, lower))?;
        self.resume(not_less)?;
        self.search(key, upper)
    }

    fn jump_table(&mut self, key: Value, runs: &[Run]) -> Built {
        let (mut targets, mut table) = (Vec::<(Option<usize>, f32)>::new(), Vec::new());
        for run in runs {
            let index = targets.iter().position(|known| known.0 == run.target).unwrap_or(targets.len());
            if index == targets.len() {
                targets.push((run.target, 0.0));
            }
            targets[index].1 += run.weight;
            table.extend((run.low..=run.high).map(|_| index as u32));
        }
        let index = self.binary_with(Binary::Sub, key, runs[0].low);
        self.append(Op::Switch(self.graph.jump_tables.len() as u32), Ty::Void, &[index]);
        self.graph.jump_tables.push(table);
        let total = weight(runs);
        let paths: Vec<_> = targets.iter().map(|target| self.successor(target.1 / total)).collect();
        for (path, (target, _)) in paths.into_iter().zip(targets) {
            self.follow(Some(path), &mut Vec::new(), |builder| builder.take(target))?;
        }
        Err(Stop::Ended)
    }
}
