//! The threads that help with large collections.
//!
//! The thread that collects always begins alone. Helpers are started only once collections have done enough work that
//! they could have shared, and they sleep between jobs. Nobody waits for a helper that wakes too late to take part.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::config::Workers;

/// Work is counted in steps, each about one object. Fewer than this are over before a helper has woken.
const WORTH_WAKING: usize = 8 << 10;
/// The steps that could have been shared, in all collections together, before helpers are started.
const WORTH_STARTING: usize = 1 << 20;
/// More workers than this gain little, so only an explicit count goes higher.
const USUAL_LIMIT: usize = 16;
const STACK_SIZE: usize = 256 << 10;

type Job<'a> = &'a (dyn Fn() + Sync);

pub(crate) struct Crew {
    workers: Workers,
    unshared_steps: usize,
    /// `None` until they are started.
    helpers: Option<Vec<JoinHandle<()>>>,
    board: Arc<Board>,
}

#[derive(Default)]
struct Board {
    notice: Mutex<Notice>,
    posted: Condvar,
    /// The helpers that are inside the job. It rises only under the lock.
    working: AtomicUsize,
}

#[derive(Default)]
struct Notice {
    job: Option<Job<'static>>,
    /// Counts jobs, so that a helper does each once.
    number: u64,
    dismissed: bool,
}

impl Crew {
    pub fn new(workers: Workers) -> Crew {
        Crew { workers, unshared_steps: 0, helpers: None, board: Arc::default() }
    }

    /// Whether to share a job of `steps` steps, of which the last `recent` have not been reported before.
    pub fn is_worth_calling(&mut self, steps: usize, recent: usize) -> bool {
        if !self.workers.eager {
            if steps < WORTH_WAKING {
                return false;
            }
            self.unshared_steps = self.unshared_steps.saturating_add(recent);
            if self.unshared_steps < WORTH_STARTING {
                return false;
            }
        }
        !self.helpers.get_or_insert_with(|| start(self.workers, &self.board)).is_empty()
    }

    pub fn helpers(&self) -> usize {
        self.helpers.as_ref().map_or(0, Vec::len)
    }

    /// Runs `lead` here, and `help` on each helper that wakes before that ends. Returns when all of them have.
    pub fn run(&mut self, help: Job<'_>, lead: impl FnOnce()) {
        // SAFETY: helpers take the job only while it is posted, and this function neither returns nor unwinds before
        // it is taken down and they have all left it.
        let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(help) };
        let mut notice = lock(&self.board.notice);
        (notice.job, notice.number) = (Some(job), notice.number + 1);
        drop(notice);
        self.board.posted.notify_all();
        abort_on_panic(lead);
        lock(&self.board.notice).job = None;
        wait_until(|| self.board.working.load(Acquire) == 0);
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        lock(&self.board.notice).dismissed = true;
        self.board.posted.notify_all();
        self.helpers.take().into_iter().flatten().for_each(|helper| _ = helper.join());
    }
}

/// If the system refuses a thread, the crew is smaller.
fn start(workers: Workers, board: &Arc<Board>) -> Vec<JoinHandle<()>> {
    let processors = || thread::available_parallelism().map_or(1, |count| count.get().min(USUAL_LIMIT));
    let count = workers.count.map_or_else(processors, |count| count.min(Workers::MAX) as usize);
    let spawn = |_| {
        let board = board.clone();
        thread::Builder::new().name("collector".into()).stack_size(STACK_SIZE).spawn(move || serve(&board)).ok()
    };
    (1..count).map_while(spawn).collect()
}

fn serve(board: &Board) {
    let mut done = 0;
    loop {
        let is_idle = |notice: &mut Notice| !notice.dismissed && (notice.job.is_none() || notice.number == done);
        let notice = board.posted.wait_while(lock(&board.notice), is_idle).unwrap_or_else(PoisonError::into_inner);
        let Some(job) = notice.job else { return };
        done = notice.number;
        board.working.fetch_add(1, Relaxed);
        drop(notice);
        abort_on_panic(job);
        board.working.fetch_sub(1, Release);
    }
}

/// The other workers would wait for ever for one that unwound.
fn abort_on_panic(work: impl FnOnce()) {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort());
}

/// For locks that workers share, which a panic cannot outlast.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for another worker. That is usually brief; if not, the other may need this processor.
pub(super) fn wait_until(condition: impl Fn() -> bool) {
    const SPINNING: Duration = Duration::from_micros(200);
    const NAP: Duration = Duration::from_micros(50);
    let mut start = None;
    while !condition() {
        if start.get_or_insert_with(Instant::now).elapsed() < SPINNING {
            std::hint::spin_loop();
        } else {
            thread::sleep(NAP);
        }
    }
}
