//! The natives of `System`, `Runtime` and their helpers.

use std::ffi::{CStr, c_void};
use std::time::{SystemTime, UNIX_EPOCH};

use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, Obj, Thread, natives, vm};

use super::{lifecycle, machine};
use crate::boundary::{Env, jvm};

const TEMPORARY_FOLDER: &CStr = c"/tmp";

pub(super) static SYSTEM: NativeTable = natives! { "java/lang/System";
    leaf "registerNatives" "()V" => || ();
    leaf "currentTimeMillis" "()J" => || JVM_CurrentTimeMillis();
    leaf "nanoTime" "()J" => nano_time;
    leaf "identityHashCode" "(Ljava/lang/Object;)I" => |object: Obj<'_>| object.non_null().map_or(0, |o| o.identity_hash() as i32);
    entry "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" => Thread::copy_array;
};

pub(super) static RUNTIME: NativeTable = natives! { "java/lang/Runtime";
    leaf "availableProcessors" "()I" => |_: Obj<'_>| JVM_ActiveProcessorCount();
    leaf "freeMemory" "()J" => |_: Obj<'_>| vm().heap.statistics().free() as i64;
    leaf "totalMemory" "()J" => |_: Obj<'_>| vm().heap.statistics().committed() as i64;
    leaf "maxMemory" "()J" => |_: Obj<'_>| vm().heap.statistics().max as i64;
    entry "gc" "()V" => collect;
};

pub(super) static STRICT_MATH: NativeTable = natives! { "java/lang/StrictMath";
    leaf "sqrt" "(D)D" => f64::sqrt;
};

fn nanos_since_epoch() -> i128 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .map_or_else(|before| -(before.duration().as_nanos() as i128), |d| d.as_nanos() as i128)
}

fn nano_time() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

fn collect(t: &mut Thread, _: Handle) -> JResult<()> {
    if !vm().options.memory.disable_explicit_gc {
        t.collect(false, "System.gc()");
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    vm().options.processor_count.unwrap_or_else(machine::processors) as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    true
}

/// The older sockets time their reads with this and the next.
#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    (nanos_since_epoch() / 1_000_000) as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_SupportsCX8() -> bool {
    true
}

/// The nanoseconds from `offset` seconds after the epoch until now, or -1 if that is too far to express.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetNanoTimeAdjustment(_: Env, _class: *const c_void, offset: i64) -> i64 {
    let adjustment = nanos_since_epoch() - i128::from(offset) * 1_000_000_000;
    if adjustment.abs() < 1_000_000_000 << 32 { adjustment as i64 } else { -1 }
}

/// HotSpot saves its class archive here; phin has nothing to do.
#[unsafe(no_mangle)]
extern "C" fn JVM_BeforeHalt() {}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_Halt(status: i32) {
    if let Some(thread) = Thread::current_record() {
        // SAFETY: `Shutdown.halt0`, a native method, is the only caller.
        unsafe { thread.enter_from_native(|t| lifecycle::halt(t, status)) }
    }
}

jvm! {
    fn JVM_GetTemporaryDirectory(t) -> Handle {
        t.new_string_from_mutf8(TEMPORARY_FOLDER.to_bytes())
    }
}

/// How long ago the whole heap was last looked at. RMI asks, to decide whether to collect.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    vm().started.elapsed().saturating_sub(vm().collector.last_full_collection()).as_millis() as i64
}

/// Exports functions that tell the library about its VM.
macro_rules! facts {
    ($($name:ident = $answer:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> bool {
            $answer
        }
    )*};
}

facts! {
    JVM_IsContainerized = machine::is_contained();
    JVM_IsContinuationsSupported = true;
    JVM_IsFinalizationEnabled = true;
    JVM_IsForeignLinkerSupported = true;
    JVM_IsPreviewEnabled = vm().options.enable_preview;
    JVM_IsStaticallyLinked = false;
    JVM_PrintWarningAtDynamicAgentLoad = true;
}

/// HotSpot keeps statistics of finalisation for its flight recorder.
#[unsafe(no_mangle)]
extern "C" fn JVM_ReportFinalizationComplete() {}
