//! The natives behind virtual threads and scoped values.

use std::sync::atomic::AtomicI64;

use phin_vm::continuation::activations_in;
use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, KnownClass, KnownField, Reference, Thread, errors, natives, vm};

use crate::reflect;

const SNAPSHOT_CLASS: &str = "jdk/internal/vm/ThreadSnapshot";
static VIRTUAL: KnownClass = KnownClass::new("java/lang/VirtualThread");
static CARRIER: KnownField<Reference> = KnownField::new("java/lang/VirtualThread", "carrierThread");

/// The library counts this up itself. The main thread's own id is at most 3.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

pub(super) static THREAD: NativeTable = natives! { "java/lang/Thread";
    entry "currentCarrierThread" "()Ljava/lang/Thread;" => |t: &mut Thread| Ok(t.handle(t.java_thread()));
    entry "setCurrentThread" "(Ljava/lang/Thread;)V" => set_current_thread;
    leaf "getNextThreadIdOffset" "()J" => || NEXT_THREAD_ID.as_ptr() as i64;
    entry "getStackTrace0" "()Ljava/lang/Object;" => stack_trace;
    entry "scopedValueCache" "()[Ljava/lang/Object;" => |t: &mut Thread| Ok(t.handle(t.scoped_value_cache()));
    entry "setScopedValueCache" "([Ljava/lang/Object;)V" => set_scoped_value_cache;
    // These two let a VM recover bindings that it has cleared, which phin never does.
    leaf "findScopedValueBindings" "()Ljava/lang/Object;" => || 0i32;
    leaf "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => || ();
};

pub(super) static VIRTUAL_THREAD: NativeTable = natives! { "java/lang/VirtualThread";
    leaf "registerNatives" "()V" => || ();
    entry "takeVirtualThreadListToUnblock" "()Ljava/lang/VirtualThread;" => |t: &mut Thread| Ok(t.next_thread_to_unblock());
    // Events for debuggers and the flight recorder, which phin does not have.
    leaf "notifyJvmtiStart" "()V" => || ();
    leaf "notifyJvmtiEnd" "()V" => || ();
    leaf "notifyJvmtiMount" "(Z)V" => || ();
    leaf "notifyJvmtiUnmount" "(Z)V" => || ();
    leaf "notifyJvmtiHideFrames" "(Z)V" => || ();
    leaf "notifyJvmtiDisableSuspend" "(Z)V" => || ();
    leaf "postPinnedEvent" "(Ljava/lang/String;)V" => || ();
};

pub(super) static CONTINUATION: NativeTable = natives! { "jdk/internal/vm/Continuation";
    leaf "registerNatives" "()V" => || ();
    entry "enterSpecial" "(Ljdk/internal/vm/Continuation;ZZ)V"
        => |t: &mut Thread, continuation: Handle, _: bool, is_thread: bool| t.run_continuation(continuation, is_thread);
    entry "doYield" "()I" => |t: &mut Thread| Ok(t.yield_continuation().map_or(0, |pinned| pinned as i32));
    entry "isPinned0" "(Ljdk/internal/vm/ContinuationScope;)I" => |t: &mut Thread| Ok(t.pinned().map_or(0, |pinned| pinned as i32));
    entry "pin" "()V" => |t: &mut Thread| change_pins(t, 1, "pin overflow");
    entry "unpin" "()V" => |t: &mut Thread| change_pins(t, -1, "not pinned");
};

pub(super) static SNAPSHOT: NativeTable = natives! { SNAPSHOT_CLASS;
    entry "create" "(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;" => refuse_snapshot;
};

fn refuse_snapshot(t: &mut Thread) -> JResult<Handle> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not support HotSpotDiagnosticMXBean.dumpThreads on this JDK"))
}

fn set_current_thread(t: &mut Thread, _carrier: Handle, thread: Handle) -> JResult<()> {
    t.set_current_thread(t.get(thread));
    Ok(())
}

fn set_scoped_value_cache(t: &mut Thread, cache: Handle) -> JResult<()> {
    t.set_scoped_value_cache(t.get(cache));
    Ok(())
}

fn change_pins(t: &mut Thread, change: i32, fault: &str) -> JResult<()> {
    if t.change_pins(change) { Ok(()) } else { Err(t.throw(errors::ILLEGAL_STATE, fault)) }
}

/// The trace of a platform thread that is alive, or of a virtual thread that is mounted; otherwise null.
fn stack_trace(t: &mut Thread, thread: Handle) -> JResult<Handle> {
    super::dormant::wake_and_settle(t);
    let frames = t.stop_the_world(|t, world| {
        let thread = t.get(thread);
        let frames = if VIRTUAL.lookup() == Some(thread.class()) {
            let carrier = vm().threads.record_of(thread.reference(&CARRIER).non_null()?)?;
            (carrier.current_thread(t) == thread).then(|| carrier.split_frames(world).0)?
        } else {
            vm().threads.record_of(thread)?.split_frames(world).1
        };
        let mut activations = activations_in(frames);
        activations.retain(|activation| !activation.method.is_hidden());
        activations.truncate(
            Some(vm().options.max_stack_trace_depth as usize).filter(|&depth| depth > 0).unwrap_or(usize::MAX),
        );
        Some(activations)
    });
    frames.map_or(Ok(Handle::NULL), |frames| reflect::stack_trace_elements(t, &frames))
}
