//! `ThreadMXBean`. A thread is named by its id, where 0 stands for the current one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use phin_classfile::descriptor::Kind;
use phin_vm::thread::ThreadRecord;
use phin_vm::{Handle, JResult, KnownClass, KnownMethod, Thread, Value, classes, errors, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use super::snapshot::{ID, Snapshot, cpu_time, deadlocks};
use crate::jni::jni;
use crate::reflect;
use crate::system::live_threads;

/// The figures are always kept, so these only record what the program has asked for.
pub(super) static SHOWS_CONTENTION_TIMES: AtomicBool = AtomicBool::new(false);
pub(super) static SHOWS_CPU_TIMES: AtomicBool = AtomicBool::new(true);
pub(super) static SHOWS_ALLOCATED_BYTES: AtomicBool = AtomicBool::new(true);

const IN_NATIVE: i32 = 0x40_0000;
const UNKNOWN: i64 = -1;

const INFO: &str = "java/lang/management/ThreadInfo";
static INFO_CLASS: KnownClass = KnownClass::new(INFO);
static NEW_INFO: KnownMethod = KnownMethod::new(
    INFO,
    "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
     [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
);

fn new_objects(t: &mut Thread, objects: impl ExactSizeIterator<Item = Handle>) -> JResult<Handle> {
    let class = classes::OBJECT.load(t)?;
    t.new_object_array(class, objects, |_, object| Ok(object))
}

/// `depth` limits the stack trace unless it is negative.
fn new_info(t: &mut Thread, one: &Snapshot, depth: i32, with_monitors: bool) -> JResult<Handle> {
    let frames = &one.frames[..one.frames.len().min(depth as u32 as usize)];
    let is_shown = |frame: Option<usize>| with_monitors && frame.is_none_or(|frame| frame < frames.len());
    let monitors: Vec<_> = one.held(t).filter(|monitor| is_shown(monitor.1)).collect();
    let depths: Vec<_> = monitors.iter().map(|monitor| monitor.1.map_or(-1, |frame| frame as i32)).collect();
    let count = |count: &AtomicU64| Value::Long(count.load(Relaxed) as i64);
    let millis = |nanos: &AtomicU64| match SHOWS_CONTENTION_TIMES.load(Relaxed) {
        true => Value::Long(nanos.load(Relaxed) as i64 / 1_000_000),
        false => Value::Long(UNKNOWN),
    };
    let arguments = [
        one.thread.into(),
        (one.status | if one.is_in_native(t) { IN_NATIVE } else { 0 }).into(),
        one.waits.map_or(Handle::NULL, |waits| waits.1).into(),
        one.owner.into(),
        count(&one.record.blocked_count),
        millis(&one.record.blocked_time),
        count(&one.record.waited_count),
        millis(&one.record.waited_time),
        reflect::stack_trace_elements(t, frames)?.into(),
        new_objects(t, monitors.iter().map(|monitor| monitor.0))?.into(),
        t.new_array_of(Kind::Int, &depths)?.into(),
        new_objects(t, one.synchronizers.iter().copied())?.into(),
    ];
    NEW_INFO.construct(t, &arguments)
}

/// A `ThreadInfo[]` for these ids, with nulls for threads that are not alive, or for all threads if `ids` is null.
fn new_infos(t: &mut Thread, ids: Handle, depth: i32, monitors: bool, synchronizers: bool) -> JResult<Handle> {
    let (class, all) = (INFO_CLASS.initialised(t)?, Snapshot::of_all(t, synchronizers));
    let by_id: FxHashMap<_, _> = all.iter().map(|one| (one.id, one)).collect();
    let chosen: Vec<_> = match t.get(ids).non_null() {
        Some(ids) => ids.elements::<i64>().iter().map(|id| by_id.get(id).copied()).collect(),
        None => all.iter().map(Some).collect(),
    };
    t.new_object_array(class, chosen, |t, one| one.map_or(Ok(Handle::NULL), |one| new_info(t, one, depth, monitors)))
}

fn deadlocked_threads(t: &mut Thread, with_synchronizers: bool) -> JResult<Handle> {
    let (class, all) = (classes::THREAD.load(t)?, Snapshot::of_all(t, false));
    let members = deadlocks(t, &all, with_synchronizers).concat();
    if members.is_empty() { Ok(Handle::NULL) } else { t.new_object_array(class, members, |_, at| Ok(all[at].thread)) }
}

fn records_by_id(t: &Thread) -> FxHashMap<i64, Arc<ThreadRecord>> {
    live_threads(t).into_iter().map(|record| (record.java_thread(t).get(&ID), record)).collect()
}

fn cpu_times(t: &Thread, ids: &[i64], with_system: bool) -> Vec<i64> {
    let records = if ids == [0] { FxHashMap::default() } else { records_by_id(t) };
    let record = |id| if id == 0 { Some(t.record()) } else { records.get(&id).map(|record| &**record) };
    let time = |&id| record(id).and_then(|record| cpu_time(record, with_system));
    ids.iter().map(time).map(|time| time.map_or(UNKNOWN, |time| time.as_nanos() as i64)).collect()
}

fn allocated_bytes(t: &mut Thread, ids: &[i64]) -> Vec<i64> {
    let own = FxHashSet::from_iter([0, t.java_thread().get(&ID)]);
    if ids.iter().all(|id| own.contains(id)) {
        return vec![t.allocated() as i64; ids.len()];
    }
    t.stop_the_world(|t, world| {
        let records = records_by_id(t);
        ids.iter().map(|id| records.get(id).map_or(UNKNOWN, |record| record.allocated(world) as i64)).collect()
    })
}

/// Of every thread if `id` is 0.
pub(super) fn reset_contention_times(t: &Thread, id: i64) {
    for (_, record) in records_by_id(t).into_iter().filter(|&(other, _)| id == 0 || id == other) {
        record.blocked_time.store(0, Relaxed);
        record.waited_time.store(0, Relaxed);
    }
}

jni! {
    entry fn get_thread_info(t, ids: Handle, depth: i32, results: Handle) -> u64 {
        if depth < -1 {
            return Err(t.throw(errors::ILLEGAL_ARGUMENT, "Invalid maxDepth"));
        }
        let infos = new_infos(t, ids, depth, false, false)?;
        t.get(infos).copy_elements(0, t.get(results), 0, t.get(infos).length());
        Ok(0)
    }

    entry fn dump_threads(t, ids: Handle, monitors: u8, synchronizers: u8, depth: i32) -> Handle {
        new_infos(t, ids, depth, monitors != 0, synchronizers != 0)
    }

    entry fn dump_whole_threads(t, ids: Handle, monitors: u8, synchronizers: u8) -> Handle {
        new_infos(t, ids, -1, monitors != 0, synchronizers != 0)
    }

    entry fn find_monitor_deadlocks(t) -> Handle {
        deadlocked_threads(t, false)
    }

    entry fn find_deadlocks(t, only_monitors: u8) -> Handle {
        deadlocked_threads(t, only_monitors == 0)
    }

    leaf fn get_cpu_time(t, id: i64, with_system: u8) -> i64 {
        cpu_times(t, &[id], with_system != 0)[0]
    }

    leaf fn get_cpu_time_of_many(t, ids: Handle, results: Handle, with_system: u8) {
        t.get(results).write_elements(0, &cpu_times(t, t.get(ids).elements(), with_system != 0))
    }

    entry fn get_allocated_bytes(t, id: i64) -> u64 {
        Ok(allocated_bytes(t, &[id])[0] as u64)
    }

    entry fn get_allocated_bytes_of_many(t, ids: Handle, results: Handle) {
        let ids = t.get(ids).elements().to_vec();
        let bytes = allocated_bytes(t, &ids);
        t.get(results).write_elements(0, &bytes);
        Ok(())
    }

    leaf fn get_total_allocated_bytes(_) -> u64 {
        vm().heap.statistics().allocated
    }
}
