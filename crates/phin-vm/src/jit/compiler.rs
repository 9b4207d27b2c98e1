//! The compiler's thread and its queue. The queue holds methods weakly.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use phin_opt::runtime::MethodId;
use phin_opt::{Draft, Entry, Options};

use super::tiers::{stop_profiling, tier};
use super::view::View;
use crate::{ClassRef, MethodRef, Thread, vm};

/// Inlining recurses, as deeply as method handles nest.
const STACK_SIZE: usize = 8 << 20;
/// A method that has not ticked for this long since it was queued has probably been inlined by its callers.
const STALE: Duration = Duration::from_millis(100);

struct Task {
    method: MethodRef,
    entry: Entry,
    queued: Instant,
    ticks: u32,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Its lock comes before those of methods' tiers.
    tasks: Mutex<Vec<Task>>,
    filled: Condvar,
    thread: std::sync::OnceLock<()>,
}

impl Queue {
    pub fn forget_dead(&self, is_live: impl Fn(ClassRef) -> bool) {
        self.tasks.lock().retain(|task| is_live(task.method.class()));
    }

    /// The task whose method has ticked most while waiting; of equals, the oldest.
    fn take_hottest(&self) -> Option<Task> {
        let (mut tasks, now) = (self.tasks.lock(), Instant::now());
        let mut hottest = None;
        let mut index = 0;
        tasks.retain(|task| {
            let mut tier = tier(task.method);
            let heat = tier.ticks.saturating_sub(task.ticks);
            if heat == 0 && now - task.queued > STALE {
                tier.requested.retain(|&entry| entry != task.entry);
                return false;
            }
            hottest = hottest.filter(|&(best, _)| best >= heat).or(Some((heat, index)));
            index += 1;
            true
        });
        hottest.map(|(_, index)| tasks.remove(index))
    }
}

pub(super) fn request(method: MethodRef, entry: Entry) {
    let Some(queue) = vm().jit.start().map(|optimiser| &optimiser.queue) else { return };
    let ticks = tier(method).ticks;
    queue.tasks.lock().push(Task { method, entry, queued: Instant::now(), ticks });
    queue.filled.notify_one();
    // Without the thread, methods simply stay in baseline code.
    queue.thread.get_or_init(|| {
        _ = std::thread::Builder::new().name("optimiser".into()).stack_size(STACK_SIZE).spawn(|| work(queue))
    });
}

fn work(queue: &Queue) {
    let Ok(record) = vm().threads.register() else { return };
    let mut t = Thread::attach(record);
    loop {
        match queue.take_hottest() {
            Some(task) => compile(&mut t, task.method, task.entry),
            None => t.blocking(|| queue.filled.wait_while(&mut queue.tasks.lock(), |tasks| tasks.is_empty())),
        }
    }
}

/// Compiles and installs. A method that the compiler refuses stays `requested`, so it is not tried again.
pub(super) fn compile(t: &mut Thread, method: MethodRef, entry: Entry) {
    let (jit, started) = (&vm().jit, Instant::now());
    let Some(optimiser) = jit.start() else { return };
    let (stubs, intrinsics) = (&optimiser.stubs, vm().options.switches.intrinsics);
    let options = Options { trap_stub: stubs.trap, service_stub: stubs.service, intrinsics, dump: vm().logs("ir") };
    t.scope(|t| {
        let view = View::new(t, method);
        let draft = match Draft::new(&view, MethodId(method.address()), entry, &options) {
            Ok(draft) => draft,
            Err(refusal) => {
                if entry == Entry::Call {
                    stop_profiling(method);
                }
                return jit.log(format_args!("refused {method:?}: {}", refusal.0));
            }
        };
        let compiled = view.blocking(|| draft.finish(&options));
        if options.dump {
            eprintln!("{method:?} {entry:?}\n{}", compiled.dump);
        }
        if let Some(code) = optimiser.install(&view, entry, compiled) {
            let (size, metadata, time) = (code.range.len(), code.sites.size(), started.elapsed().as_micros());
            jit.log(format_args!("optimised {method:?} {entry:?}: {size} + {metadata} bytes, {time} us"));
        }
        tier(method).requested.retain(|&requested| requested != entry);
    });
    jit.compile_nanoseconds.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
}
