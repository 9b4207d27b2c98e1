//! Interruption where the library leaves the flag to the VM, and counting frames.

use phin_vm::continuation::activations_in;
use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, KnownField, Obj, Thread, natives, vm};

static INTERRUPTED: KnownField<u8> = KnownField::new("java/lang/Thread", "interrupted");

pub(super) static NATIVES: NativeTable = natives! { "java/lang/Thread";
    leaf "interrupt0" "()V" => interrupt;
    leaf "isInterrupted" "(Z)Z" => is_interrupted;
    entry "countStackFrames" "()I" => count_frames;
};

fn interrupt(thread: Obj<'_>) {
    if let Some(record) = vm().threads.record_of(thread) {
        thread.set_volatile(&INTERRUPTED, 1);
        record.interrupt();
    }
}

fn is_interrupted(thread: Obj<'_>, clear: bool) -> bool {
    let is_set = thread.get_volatile(&INTERRUPTED) != 0 && vm().threads.record_of(thread).is_some();
    if is_set && clear {
        thread.set_volatile(&INTERRUPTED, 0);
    }
    is_set
}

fn count_frames(t: &mut Thread, thread: Handle) -> JResult<i32> {
    let count = t.stop_the_world(|t, world| match vm().threads.record_of(t.get(thread)) {
        None => Some(0),
        Some(record) => record.is_suspended().then(|| {
            let frames = activations_in(record.frames(world));
            frames.iter().filter(|frame| !frame.method.flags().is_native()).count() as i32
        }),
    });
    count.ok_or_else(|| t.throw("java/lang/IllegalThreadStateException", "this thread is not suspended"))
}
