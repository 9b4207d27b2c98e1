//! The function table that `JVM_GetManagement` gives, and its numbered attributes. Both follow the JDK's `jmm.h`.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use phin_options::LogEvent;
use phin_vm::{Handle, Thread, Thrown, errors, vm};

use super::commands::*;
use super::flags::*;
use super::log;
use super::memory::*;
use super::notifications::*;
use super::threads::*;
use crate::boundary::Env;
use crate::jni::{Function, jni, row};

const VERSION_1: i32 = 0x2001_0000;
const VERSION_2: i32 = 0x2002_0000;
const VERSION_4: i32 = 0x2004_0000;
/// In [`FUNCTIONS`], which is version 3: the slots of `get_allocated_bytes` and `get_total_allocated_bytes`.
const ALLOCATED: usize = 9;
const TOTAL_ALLOCATED: usize = 32;
const THREAD_INFO: usize = 4;
const DUMP_THREADS: usize = 33;

/// A bit each: memory thresholds, compilation time, contention times, this thread's and others' CPU time, monitor and
/// synchronizer usage, allocated bytes, and diagnostic commands.
const ALL_OPTIONAL_FEATURES: u32 = (1 << 9) - 1;

mod attribute {
    pub const CLASSES_LOADED: i32 = 1;
    pub const CLASSES_UNLOADED: i32 = 2;
    pub const THREADS_STARTED: i32 = 3;
    pub const THREADS_ALIVE: i32 = 4;
    pub const THREADS_PEAK: i32 = 5;
    pub const DAEMONS_ALIVE: i32 = 6;
    pub const START_TIME: i32 = 7;
    pub const COMPILE_TIME: i32 = 8;
    pub const COLLECTION_TIME: i32 = 9;
    pub const COLLECTION_COUNT: i32 = 10;
    pub const UPTIME: i32 = 11;
    pub const VERBOSE_GC: i32 = 21;
    pub const VERBOSE_CLASS: i32 = 22;
    pub const CONTENTION_TIMES: i32 = 23;
    pub const CPU_TIMES: i32 = 24;
    pub const FLAG_COUNT: i32 = 104;
    pub const PROCESS_ID: i32 = 201;
    pub const COLLECTION_EXTRAS: i32 = 401;
    pub const RESET_THREADS_PEAK: i32 = 801;
    pub const RESET_CONTENTION_TIMES: i32 = 803;
    pub const RESET_POOL_PEAK: i32 = 805;
}

/// The slots that no library of the JDK calls hold `unsupported`.
#[rustfmt::skip]
static FUNCTIONS: &[Function; 40] = row![
    unsupported, unsupported, get_version, get_optional_support, get_thread_info,
    get_memory_pools, get_memory_managers, get_pool_usage, get_pool_peak,
    get_allocated_bytes, get_allocated_bytes_of_many, get_memory_usage,
    get_long_attribute, get_bool_attribute, set_bool_attribute, unsupported,
    find_monitor_deadlocks, unsupported, get_flag_names, get_flags, unsupported, reset_statistic,
    set_pool_sensor, set_pool_threshold, get_pool_usage_after_collection,
    describe_collection_extras, get_last_collection,
    get_cpu_time, get_cpu_time_of_many, dump_heap, find_deadlocks, set_flag, get_total_allocated_bytes, dump_threads,
    set_collection_notifications,
    get_commands, describe_commands, describe_command_options, execute_command, set_command_notifications,
];

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> *const Function {
    static ARRANGED: LazyLock<Vec<Function>> = LazyLock::new(|| {
        let mut functions = FUNCTIONS.to_vec();
        match crate::versions::management_version() {
            VERSION_1 => {
                let [arguments, dump] = *row![get_input_arguments, dump_whole_threads];
                functions[..2].copy_from_slice(&[FUNCTIONS[TOTAL_ALLOCATED], FUNCTIONS[ALLOCATED]]);
                functions[DUMP_THREADS - 1..=DUMP_THREADS].copy_from_slice(&[FUNCTIONS[DUMP_THREADS], dump]);
                functions.remove(ALLOCATED);
                functions.splice(THREAD_INFO..=THREAD_INFO, [FUNCTIONS[0], FUNCTIONS[THREAD_INFO], arguments]);
            }
            VERSION_2 => functions[1] = functions.remove(ALLOCATED),
            VERSION_4 => functions.insert(ALLOCATED, FUNCTIONS[TOTAL_ALLOCATED]),
            _ => {}
        }
        functions
    });
    crate::system::wake_dormant_threads();
    if version == crate::versions::management_version() { ARRANGED.as_ptr() } else { std::ptr::null() }
}

extern "C" fn get_version(_: Env) -> i32 {
    // Version 1 has revisions, and the library asks for no more than the last.
    const LAST_REVISION: i32 = 0x203;
    let version = crate::versions::management_version();
    if version == VERSION_1 { version | LAST_REVISION } else { version }
}

extern "C" fn get_optional_support(_: Env, features: &mut std::mem::MaybeUninit<u32>) -> i32 {
    // Version 1 has one more, for the boot class path.
    let is_first = crate::versions::management_version() == VERSION_1;
    features.write(if is_first { ALL_OPTIONAL_FEATURES << 1 | 1 } else { ALL_OPTIONAL_FEATURES });
    0
}

fn refuse_internals(t: &mut Thread) -> Thrown {
    t.throw(errors::UNSUPPORTED_OPERATION, "phin does not keep HotSpot's internal statistics")
}

fn switch(attribute: i32) -> &'static std::sync::atomic::AtomicBool {
    match attribute {
        attribute::CONTENTION_TIMES => &SHOWS_CONTENTION_TIMES,
        attribute::CPU_TIMES => &SHOWS_CPU_TIMES,
        _ => &SHOWS_ALLOCATED_BYTES,
    }
}

/// In milliseconds since the epoch.
pub(super) static START_TIME: LazyLock<u64> =
    LazyLock::new(|| super::clocks::since_epoch().saturating_sub(vm().started.elapsed()).as_millis() as u64);

jni! {
    entry fn unsupported(t) -> u64 {
        Err(refuse_internals(t))
    }

    entry fn get_input_arguments(t) -> Handle {
        crate::system::input_arguments(t)
    }

    entry fn dump_heap(t) -> u64 {
        Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin cannot write heap dumps"))
    }

    entry fn get_long_attribute(t, bean: Handle, attribute: i32) -> u64 {
        let vm = vm();
        Ok(match attribute {
            attribute::CLASSES_LOADED => vm.loaders.loaded.load(Relaxed),
            attribute::CLASSES_UNLOADED => vm.loaders.unloaded.load(Relaxed),
            attribute::THREADS_STARTED => vm.threads.started.load(Relaxed),
            attribute::THREADS_ALIVE => vm.threads.alive.load(Relaxed),
            attribute::THREADS_PEAK => vm.threads.peak.load(Relaxed),
            attribute::DAEMONS_ALIVE => {
                let threads = crate::system::live_threads(t);
                threads.iter().filter(|record| phin_vm::versions::thread_fields::DAEMON.of(record.java_thread(t)) != 0).count() as u64
            }
            attribute::START_TIME => *START_TIME,
            attribute::COMPILE_TIME => vm.jit.compile_time().as_millis() as u64,
            attribute::COLLECTION_TIME => Manager::of(t, bean).totals().time.as_millis() as u64,
            attribute::COLLECTION_COUNT => Manager::of(t, bean).totals().count,
            attribute::UPTIME => vm.started.elapsed().as_millis() as u64,
            attribute::FLAG_COUNT => flags().len() as u64,
            attribute::PROCESS_ID => std::process::id().into(),
            attribute::COLLECTION_EXTRAS => 1,
            _ => return Err(refuse_internals(t)),
        })
    }

    leaf fn get_bool_attribute(_, attribute: i32) -> bool {
        match attribute {
            attribute::VERBOSE_GC => log::is_verbose(LogEvent::Gc),
            attribute::VERBOSE_CLASS => log::is_verbose(LogEvent::ClassLoad),
            _ => switch(attribute).load(Relaxed),
        }
    }

    leaf fn set_bool_attribute(_, attribute: i32, value: u8) -> bool {
        let on = value != 0;
        match attribute {
            attribute::VERBOSE_GC => log::set_verbose(&[LogEvent::Gc], on),
            attribute::VERBOSE_CLASS => log::set_verbose(&[LogEvent::ClassLoad, LogEvent::ClassUnload], on),
            _ => switch(attribute).store(on, Relaxed),
        }
        on
    }

    /// `subject` is a `jvalue`.
    entry fn reset_statistic(t, subject: usize, statistic: i32) -> u64 {
        match statistic {
            attribute::RESET_THREADS_PEAK => vm().threads.peak.store(vm().threads.alive.load(Relaxed), Relaxed),
            attribute::RESET_CONTENTION_TIMES => reset_contention_times(t, subject as i64),
            // SAFETY: for this statistic the library passes the pool's bean.
            attribute::RESET_POOL_PEAK => Pool::of(t, unsafe { Handle::from_address(subject) }).reset_peak(),
            _ => return Err(refuse_internals(t)),
        }
        Ok(1)
    }
}
