//! The JDK's threads that have no work before the first collection.
//!
//! They count as started, but get their OS threads only at that collection, when a program looks at them, or after a
//! moment. So a short run never pays for them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use phin_vm::thread::ThreadRecord;
use phin_vm::{ClassRef, Thread};

use super::lifecycle::Launch;

/// How long the threads may stay dormant.
pub(super) const LONGEST_SLEEP: Duration = Duration::from_millis(40);

/// Class, name, and whether the thread idles in `Object.wait`.
const IDLE_THREADS: [(&str, &str, bool); 3] = [
    ("java/lang/ref/Reference$ReferenceHandler", "Reference Handler", false),
    ("java/lang/ref/Finalizer$FinalizerThread", "Finalizer", true),
    ("jdk/internal/misc/InnocuousThread", "Common-Cleaner", true),
];

struct Dormant {
    threads: Vec<(Launch, bool)>,
    /// No further thread becomes dormant.
    is_over: bool,
}

static DORMANT: Mutex<Dormant> = Mutex::new(Dormant { threads: Vec::new(), is_over: false });

/// Gives the launch back unless it can wait.
pub(super) fn postpone(launch: Launch, class: ClassRef) -> Option<Launch> {
    let idle = IDLE_THREADS.iter().find(|idle| idle.0.as_bytes() == class.name() && idle.1 == launch.name);
    let mut dormant = DORMANT.lock();
    let Some(&(.., waits)) = idle.filter(|_| class.loader().is_boot() && !dormant.is_over) else { return Some(launch) };
    dormant.threads.push((launch, waits));
    None
}

pub(super) fn any() -> bool {
    !DORMANT.lock().threads.is_empty()
}

/// Gives the records of the threads that are about to wait. One that the OS refuses is tried again at the next call.
pub(super) fn wake() -> Vec<Arc<ThreadRecord>> {
    let (mut dormant, mut waiters) = (DORMANT.lock(), Vec::new());
    dormant.is_over = true;
    dormant.threads.retain(|(launch, waits)| {
        launch.spawn().inspect(|()| waiters.extend(waits.then(|| launch.record.clone()))).is_err()
    });
    waiters
}

/// Wakes the threads, and gives them time to reach the places where a program would expect to see them.
pub(super) fn wake_and_settle(t: &mut Thread) {
    const STEP: Duration = Duration::from_micros(200);
    const STEPS: usize = 500;
    t.blocking(|| {
        let waiters = wake();
        let is_unsettled = |_: &usize| waiters.iter().any(|waiter| waiter.waited_count.load(Relaxed) == 0);
        (0..STEPS).take_while(is_unsettled).for_each(|_| std::thread::sleep(STEP));
    });
}
