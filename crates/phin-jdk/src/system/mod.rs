//! Starting and ending the VM, and the natives of the classes at the heart of `java.lang`.

mod archive;
mod boot;
mod control_groups;
mod dormant;
mod first_thread;
mod lifecycle;
mod machine;
mod objects;
mod opened_files;
mod properties;
mod runtime;
mod scoped_memory;
mod signals;
mod superseded;
mod threads;
pub(crate) mod unsafe_access;
pub(crate) mod unsafe_classes;
mod virtual_threads;

pub(crate) use boot::DEFAULT_STACK;
pub use boot::{create_vm, main_stack_size};
pub use first_thread::serve_vm;
pub(crate) use first_thread::wake_dormant_threads;
pub(crate) use lifecycle::{attach_current_thread, destroy_vm, detach_current_thread};
use phin_vm::execution::NativeTable;
pub(crate) use properties::{input_arguments, platform_string};
pub(crate) use threads::live_threads;

pub(crate) static NATIVES: &[&NativeTable] = &[
    &objects::OBJECT,
    &objects::STRING,
    &objects::REFERENCE,
    &objects::PHANTOM_REFERENCE,
    &objects::FLOAT,
    &objects::DOUBLE,
    &runtime::SYSTEM,
    &runtime::RUNTIME,
    &runtime::STRICT_MATH,
    &threads::THREAD,
    &virtual_threads::THREAD,
    &virtual_threads::VIRTUAL_THREAD,
    &virtual_threads::CONTINUATION,
    &virtual_threads::SNAPSHOT,
    &unsafe_access::UNSAFE,
    &unsafe_classes::UNSAFE,
    &scoped_memory::SCOPED_MEMORY,
    &archive::CDS,
    &opened_files::STREAM,
    &opened_files::FILE,
    &opened_files::CHANNEL,
];
