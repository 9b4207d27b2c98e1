//! What the VM tells about itself: its log, thread dumps, performance counters and `java.lang.management`.
//!
//! The JDK's `libmanagement.so` and `libmanagement_ext.so` hold the MXBeans' natives, which call `interface`.

mod clocks;
mod commands;
mod dump;
mod flags;
mod interface;
mod log;
mod memory;
mod notifications;
mod observed;
mod perf;
mod snapshot;
mod threads;

use std::io::{self, Write};

pub(crate) use commands::run_command;
pub use dump::{describe_current_stack, print_thread_dump};
pub(crate) use observed::observed_builtin;
use phin_vm::execution::NativeTable;
use phin_vm::{Event, Handle, JResult, Thread, classes, vm};

/// The exit status under `-XX:+ExitOnOutOfMemoryError`.
const OUT_OF_MEMORY_STATUS: i32 = 3;

pub static NATIVES: &[&NativeTable] = &[&perf::NATIVES];

pub fn observe(event: Event<'_>) {
    log::report(event);
    match event {
        Event::Collected { collection, before, cause } => {
            notifications::announce(memory::record_collection(collection, before, cause));
        }
        Event::OutOfMemory(message) if vm().options.memory.exit_on_out_of_memory => {
            _ = writeln!(io::stdout(), "Terminating due to java.lang.OutOfMemoryError: {message}");
            vm().report(Event::Aborting(&format_args!("java.lang.OutOfMemoryError: {message}")));
            // SAFETY: the process ends at once, without running anything that other threads could race with.
            unsafe { libc::_exit(OUT_OF_MEMORY_STATUS) }
        }
        _ => {}
    }
}

fn new_strings<'a>(t: &mut Thread, texts: impl ExactSizeIterator<Item = &'a str>) -> JResult<Handle> {
    let class = classes::STRING.load(t)?;
    t.new_object_array(class, texts, Thread::new_string)
}

/// The contents of a string that must not be null.
fn text_of(t: &mut Thread, string: Handle) -> JResult<String> {
    t.get(string).non_null().map(|string| string.to_rust_string()).ok_or_else(|| t.throw_null_pointer())
}
