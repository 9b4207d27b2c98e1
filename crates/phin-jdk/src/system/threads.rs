//! The natives of `java.lang.Thread`.

use std::ffi::CString;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use phin_vm::execution::{JavaFrame, NativeTable};
use phin_vm::thread::ThreadRecord;
use phin_vm::versions::thread_fields::PRIORITY;
use phin_vm::{Handle, JResult, KnownClass, Obj, Thread, classes, errors, natives, vm};

use super::{dormant, lifecycle};
use crate::boundary::jvm;
use crate::reflect;

static TRACE: KnownClass = KnownClass::new("[Ljava/lang/StackTraceElement;");

pub(super) static THREAD: NativeTable = natives! { "java/lang/Thread";
    leaf "registerNatives" "()V" => || ();
    leaf "clearInterruptEvent" "()V" => || ();
    entry "start0" "()V" => lifecycle::start;
    leaf "isAlive" "()Z" => |thread: Obj<'_>| vm().threads.record_of(thread).is_some();
    entry "yield" "()V" => yield_now;
    entry "yield0" "()V" => yield_now;
    entry "sleep" "(J)V" => sleep;
    entry "sleep0" "(J)V" => sleep_nanos;
    entry "sleepNanos0" "(J)V" => sleep_nanos;
    entry "holdsLock" "(Ljava/lang/Object;)Z" => holds_lock;
    leaf "interrupt0" "()V" => |thread: Obj<'_>| vm().threads.record_of(thread).into_iter().for_each(|record| record.interrupt());
    // As with HotSpot on Linux, priorities do not reach the scheduler.
    leaf "setPriority0" "(I)V" => |thread: Obj<'_>, priority: i32| PRIORITY.assign(thread, priority);
    entry "setNativeName" "(Ljava/lang/String;)V" => set_native_name;
    entry "stop0" "(Ljava/lang/Object;)V" => stop;
    entry "suspend0" "()V" => suspend;
    leaf "resume0" "()V" => |thread: Obj<'_>| vm().threads.record_of(thread).into_iter().for_each(|record| record.set_suspended(false));
    entry "getThreads" "()[Ljava/lang/Thread;" => all_threads;
    entry "dumpThreads" "([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;" => dump_threads;
};

fn yield_now(t: &mut Thread) -> JResult<()> {
    t.blocking(std::thread::yield_now);
    Ok(())
}

/// The milliseconds that `sleep` and `wait` take.
pub(super) fn timeout(t: &mut Thread, millis: i64) -> JResult<Duration> {
    u64::try_from(millis)
        .map(Duration::from_millis)
        .map_err(|_| t.throw(errors::ILLEGAL_ARGUMENT, "timeout value is negative"))
}

fn sleep(t: &mut Thread, millis: i64) -> JResult<()> {
    let duration = timeout(t, millis)?;
    t.sleep(duration)?;
    // The thread may have been suspended meanwhile.
    if millis == 0 { yield_now(t) } else { t.poll() }
}

fn sleep_nanos(t: &mut Thread, nanos: i64) -> JResult<()> {
    let negative = |_| t.throw(errors::ILLEGAL_ARGUMENT, "nanosecond timeout value out of range");
    let duration = u64::try_from(nanos).map(Duration::from_nanos).map_err(negative)?;
    t.sleep(duration)?;
    if nanos == 0 { yield_now(t) } else { Ok(()) }
}

fn holds_lock(t: &mut Thread, object: Handle) -> JResult<bool> {
    if object.is_null() { Err(t.throw_null_pointer()) } else { Ok(t.holds_lock(t.get(object))) }
}

fn set_native_name(t: &mut Thread, thread: Handle, name: Handle) -> JResult<()> {
    if t.get(thread) == t.java_thread()
        && let Ok(name) = CString::new(t.get(name).to_rust_string())
    {
        // SAFETY: the call reads at most 16 bytes of a terminated string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
    Ok(())
}

fn stop(t: &mut Thread, thread: Handle, exception: Handle) -> JResult<()> {
    if t.get(thread) == t.java_thread() {
        return Err(t.throw_object(t.get(exception)));
    }
    vm().threads.record_of(t.get(thread)).inspect(|record| record.request_stop(t.get(exception)));
    Ok(())
}

/// By the time that the world has stopped once, a thread that was running Java code has seen the request.
fn suspend(t: &mut Thread, thread: Handle) -> JResult<()> {
    vm().threads.record_of(t.get(thread)).inspect(|record| record.set_suspended(true));
    t.stop_the_world(|_, _| ());
    t.poll()
}

/// The records of the `java.lang.Thread`s that are alive.
pub(crate) fn live_threads(t: &Thread) -> Vec<Arc<ThreadRecord>> {
    let mut records = vm().threads.all();
    records.retain(|record| record.java_thread(t).non_null().is_some_and(|o| vm().threads.record_of(o).is_some()));
    records
}

jvm! {
    fn JVM_GetAllThreads(t, _: Handle) -> Handle {
        all_threads(t)
    }
}

fn all_threads(t: &mut Thread) -> JResult<Handle> {
    dormant::wake_and_settle(t);
    let threads: Vec<_> = live_threads(t).iter().map(|record| t.handle(record.java_thread(t))).collect();
    let class = classes::THREAD.load(t)?;
    t.new_object_array(class, threads, |_, thread| Ok(thread))
}

fn dump_threads(t: &mut Thread, threads: Handle) -> JResult<Handle> {
    dormant::wake_and_settle(t);
    let stacks: Vec<Option<Vec<JavaFrame>>> = t.stop_the_world(|t, world| {
        let stack_of = |index| {
            let mut stack = Vec::new();
            for frame in vm().threads.record_of(t.get(threads).element(index).non_null()?)?.frames(world) {
                _ = frame.activations::<()>(&mut |frame| {
                    // The handle keeps the class loaded after the thread has moved on.
                    t.mirror(frame.method.class());
                    stack.push(frame);
                    ControlFlow::Continue(())
                });
            }
            Some(stack)
        };
        (0..t.get(threads).length()).map(stack_of).collect()
    });
    let class = TRACE.load(t)?;
    t.new_object_array(class, stacks, |t, stack| {
        stack.map_or(Ok(Handle::NULL), |stack| reflect::stack_trace_elements(t, &stack))
    })
}
