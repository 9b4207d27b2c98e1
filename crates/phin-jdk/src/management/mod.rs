//! What the VM tells about itself: its log, thread dumps, performance counters and `java.lang.management`.

mod dump;
mod log;
mod perf;
mod snapshot;

pub use dump::{describe_current_stack, print_thread_dump};
pub use log::observe;
use phin_vm::execution::NativeTable;

pub static NATIVES: &[&NativeTable] = &[&perf::NATIVES];
