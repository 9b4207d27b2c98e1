//! Giving memory back while the program has nothing to do, and so causes no collection of its own.
//!
//! The thread that watches for this starts only once the heap holds enough memory to be worth giving back.

use std::sync::Once;
use std::time::{Duration, Instant};

use phin_heap::Cause;

use crate::{Thread, vm};

/// A heap that has touched no more than this, or than `-Xms`, is left alone.
const SMALL_HEAP: usize = 32 << 20;
const TICK: Duration = Duration::from_secs(5);
/// A tick is quiet if the process has used less processor time in it.
const QUIET: Duration = Duration::from_millis(100);
/// The first collection follows so many quiet ticks in a row. Later ones find only what the program has dropped while
/// it was quiet, so each comes `BACK_OFF` times as late.
const FIRST_PATIENCE: u64 = 2;
const BACK_OFF: u64 = 6;
/// A program that keeps waking and dozing gets at most one collection in so many times its length.
const PAUSES_APART: u32 = 100;

pub(super) fn watch_if_heap_is_large() {
    static STARTED: Once = Once::new();
    if !STARTED.is_completed() && is_heap_large() {
        // Without the thread, memory goes back only when the program collects.
        STARTED.call_once(|| _ = std::thread::Builder::new().name("idle collector".into()).spawn(watch));
    }
}

fn is_heap_large() -> bool {
    let statistics = vm().heap.statistics();
    statistics.footprint > SMALL_HEAP.max(statistics.initial)
}

fn watch() {
    let Ok(record) = vm().threads.register() else { return };
    let mut t = Thread::attach(record);
    let (mut quiet_ticks, mut patience, mut earliest) = (0, FIRST_PATIENCE, Instant::now());
    loop {
        let before = processor_time();
        t.blocking(|| std::thread::sleep(TICK));
        quiet_ticks += 1;
        if processor_time() - before > QUIET {
            (quiet_ticks, patience) = (0, FIRST_PATIENCE);
        } else if quiet_ticks >= patience && Instant::now() >= earliest && is_heap_large() {
            let collection = t.stop_the_world(|t, world| vm().collector.collect(t, world, Cause::Idle, "Idle"));
            // SAFETY: this only releases free pages, such as those of the classes that were just unloaded.
            t.blocking(|| unsafe { libc::malloc_trim(0) });
            (patience, earliest) = (quiet_ticks * BACK_OFF, Instant::now() + collection.pause * PAUSES_APART);
        }
    }
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
