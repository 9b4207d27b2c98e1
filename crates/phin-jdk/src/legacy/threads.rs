//! Interruption where the library leaves the flag to the VM.

use phin_vm::execution::NativeTable;
use phin_vm::{JResult, KnownField, Obj, Thread, errors, natives, vm};

static INTERRUPTED: KnownField<u8> = KnownField::new("java/lang/Thread", "interrupted");

pub(super) static NATIVES: NativeTable = natives! { "java/lang/Thread";
    leaf "interrupt0" "()V" => interrupt;
    leaf "isInterrupted" "(Z)Z" => is_interrupted;
    entry "countStackFrames" "()I" => refuse_count;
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

fn refuse_count(t: &mut Thread) -> JResult<i32> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin does not support Thread.countStackFrames"))
}
