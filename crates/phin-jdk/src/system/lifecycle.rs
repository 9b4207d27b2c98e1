//! The life of a `java.lang.Thread`, from starting or attaching to its end, and the end of the VM.

use std::io;
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex};
use phin_vm::metadata::RootCell;
use phin_vm::observer::Milestone;
use phin_vm::thread::{Status, ThreadRecord};
use phin_vm::versions::thread_fields::{DAEMON, GROUP, PRIORITY, STACK_SIZE};
use phin_vm::{Handle, JResult, KnownField, KnownMethod, Obj, Reference, Thread, classes, errors, vm};

use super::{boot, dormant};
use crate::{jni, versions};

const THREAD: &str = "java/lang/Thread";
const NORMAL_PRIORITY: i32 = 5;

static NAME: KnownField<Reference> = KnownField::new(THREAD, "name");
static PARENT_GROUP: KnownField<Reference> = KnownField::new("java/lang/ThreadGroup", "parent");
static NAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static UNNAMED: KnownMethod = KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
static RUN: KnownMethod = KnownMethod::new(THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(THREAD, "exit", "()V");
static UNCAUGHT: KnownMethod = KnownMethod::new(THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
static JOIN_GROUP: KnownMethod = KnownMethod::new("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V");
static SHUTDOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");

static MAIN_GROUP: OnceLock<RootCell> = OnceLock::new();
/// How many live threads are not daemons, and the news that one has ended.
static USER_THREADS: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

fn count_in(java_thread: Obj<'_>) {
    *USER_THREADS.0.lock() += usize::from(DAEMON.of(java_thread) == 0);
}

fn count_out(java_thread: Obj<'_>) {
    *USER_THREADS.0.lock() -= usize::from(DAEMON.of(java_thread) == 0);
    USER_THREADS.1.notify_all();
}

/// The group of the VM's own threads.
pub(super) fn system_group(t: &Thread) -> Handle {
    t.handle(MAIN_GROUP.get().map_or(Obj::NULL, |main| main.get(t).reference(&PARENT_GROUP)))
}

/// A thread's constructor asks for the current thread, so the object must be that before it is constructed.
fn create_own_object(t: &mut Thread, group: Handle, name: Handle, daemon: bool) -> JResult<Handle> {
    let class = classes::THREAD.initialised(t)?;
    let object = t.new_instance(class)?;
    PRIORITY.assign(t.get(object), NORMAL_PRIORITY);
    t.record().adopt(t.get(object));
    let constructor = if name.is_null() { &UNNAMED } else { &NAMED };
    constructor.call(t, &[object.into(), group.into(), name.into()])?;
    DAEMON.assign(t.get(object), daemon.into());
    Status::Runnable.assign_to(t.get(object));
    Ok(object)
}

pub(super) fn become_main_thread(t: &mut Thread, group: Handle, name: Handle) -> JResult<()> {
    MAIN_GROUP.get_or_init(|| vm().metadata.permanent().root(t.get(group)));
    create_own_object(t, group, name, false).map(|object| count_in(t.get(object)))
}

/// Attaches a thread that the VM did not start, and leaves it in native code. `group` is a global handle, or null.
pub(crate) fn attach_current_thread(
    name: Option<&[u8]>,
    group: Handle,
    daemon: bool,
) -> Result<&'static ThreadRecord, ()> {
    let record = vm().threads.register().map_err(drop)?;
    jni::equip(&record);
    let mut thread = Thread::attach(record);
    let attached = thread.scope(|t| {
        let group =
            group.non_null().unwrap_or_else(|| t.handle(MAIN_GROUP.get().map_or(Obj::NULL, |main| main.get(t))));
        let name = name.map_or(Ok(Handle::NULL), |name| t.new_string_from_mutf8(name))?;
        let object = create_own_object(t, group, name, daemon)?;
        if versions::GROUPS_LIST_THREADS.apply() {
            JOIN_GROUP.call(t, &[group.into(), object.into()])?;
        }
        count_in(t.get(object));
        JResult::Ok(())
    });
    let record = thread.record();
    if attached.is_err() {
        thread.java_thread().non_null().inspect(|_| record.disown(&thread));
        thread.detach();
        return Err(());
    }
    thread.leave_for_native();
    Ok(record)
}

/// `Thread.start0`.
pub(super) fn start(t: &mut Thread, object: Handle) -> JResult<()> {
    const NO_THREAD: &str = "unable to create native thread: possibly out of memory or process/resource limits reached";
    if vm().threads.record_of(t.get(object)).is_some() {
        return Err(t.throw_with("java/lang/IllegalThreadStateException", None, Handle::NULL));
    }
    let record = vm().threads.register().map_err(|_| t.throw(errors::OUT_OF_MEMORY, NO_THREAD))?;
    let java_thread = t.get(object);
    jni::equip(&record);
    record.adopt(java_thread);
    Status::Runnable.assign_to(java_thread);
    count_in(java_thread);
    let size = boot::stack_size(&vm().options, u64::try_from(STACK_SIZE.of(java_thread)).ok().filter(|&size| size > 0));
    let name = java_thread.reference(&NAME).to_rust_string().replace('\0', " ");
    let hash_seed = NonZeroU32::MIN | (vm().threads.started.load(Relaxed) as u32).wrapping_mul(0x27d4_eb2f) << 1;
    let launch = Launch { record: record.clone(), name, stack_size: size, hash_seed };
    if dormant::postpone(launch, java_thread.class()).is_some_and(|launch| launch.spawn().is_err()) {
        count_out(java_thread);
        record.disown(t);
        vm().threads.unregister(&record);
        return Err(t.throw(errors::OUT_OF_MEMORY, NO_THREAD));
    }
    Ok(())
}

/// What it takes to give a started `java.lang.Thread` its OS thread.
pub(super) struct Launch {
    pub record: Arc<ThreadRecord>,
    pub name: String,
    stack_size: usize,
    /// It follows from the order in which threads start, not from the order in which they get to run.
    hash_seed: NonZeroU32,
}

impl Launch {
    pub(super) fn spawn(&self) -> io::Result<()> {
        let (record, hash_seed) = (self.record.clone(), self.hash_seed);
        let builder = std::thread::Builder::new().name(self.name.clone()).stack_size(self.stack_size);
        builder.spawn(move || run(record, hash_seed)).map(drop)
    }
}

fn run(record: Arc<ThreadRecord>, hash_seed: NonZeroU32) {
    let mut thread = Thread::attach(record);
    thread.restart_identity_hashes(hash_seed);
    // An exception stays pending, to be reported as uncaught.
    _ = thread.scope(|t| RUN.call(t, &[t.handle(t.java_thread()).into()]));
    detach_current_thread(thread);
}

/// Ends the current thread: reports a pending exception as uncaught, and wakes those that have joined it.
pub(crate) fn detach_current_thread(mut thread: Thread) {
    let (record, t) = (thread.record(), &mut thread);
    let object = t.handle(t.java_thread());
    if let Err(thrown) = t.check_pending() {
        let exception = t.catch(thrown);
        if let Err(thrown) = UNCAUGHT.call(t, &[object.into(), exception.into()]) {
            let (class, name) = (t.get(t.catch(thrown)).class(), t.get(object).reference(&NAME).to_rust_string());
            eprintln!("\nException: {class:?} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
        }
        t.reach(Milestone::Uncaught(exception));
    }
    // A stop request or an exhausted heap may break an attempt off.
    for _ in 0..3 {
        let has_exited = GROUP.object_of(t.get(object)).is_null();
        if has_exited || EXIT.call(t, &[object.into()]).map_err(|thrown| t.catch(thrown)).is_ok() {
            break;
        }
    }
    t.release_detached_locks();
    _ = t.synchronized(object, |t| {
        Status::Terminated.assign_to(t.get(object));
        record.disown(t);
        t.notify(object, true)
    });
    count_out(t.get(object));
    thread.detach();
}

/// `DestroyJavaVM`: waits until the caller is the last thread that is no daemon, then runs the shutdown hooks.
pub(crate) fn destroy_vm(mut thread: Thread) {
    let own = usize::from(DAEMON.of(thread.java_thread()) == 0);
    thread.blocking(|| USER_THREADS.1.wait_while(&mut USER_THREADS.0.lock(), |count| *count > own));
    _ = thread.check_pending().map_err(|thrown| thread.catch(thrown));
    _ = SHUTDOWN.call(&mut thread, &[]).map_err(|thrown| thread.catch(thrown));
    thread.reach(Milestone::Exiting(None));
    thread.leave_for_native();
    vm().cache.save();
}

/// Ends the process, flushing what native code has buffered.
pub(super) fn halt(t: &mut Thread, status: i32) -> ! {
    t.reach(Milestone::Exiting(Some(status)));
    t.blocking(|| {
        vm().cache.save();
        std::process::exit(status)
    })
}
