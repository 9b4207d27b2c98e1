//! The running VM: classes and their loaders, threads, monitors, objects, and the run-time support of compiled code.
//!
//! There is one VM in a process, [`vm()`]. Nearly everything is done through a [`Thread`], which proves that the
//! caller may touch the heap. Whatever may collect takes `&mut Thread`; a bare [`Obj`] borrows the thread, so it
//! cannot be held across such a call, and a [`Handle`] must be used instead.
//!
//! # Locks
//! The VM's own mutexes nest only in a fixed order. They are held briefly, and never while allocating an
//! object, running Java code or otherwise reaching a safepoint. So a running thread may simply block on one, and the
//! collector may take any.
//!
//! # Lifetimes
//! [`ClassRef`], [`MethodRef`] and [`LoaderRef`] are plain addresses. They stay valid while their
//! [unit](metadata::Unit) is reachable: through a handle to an instance, mirror or loader, or through a running method.

pub mod archive;
pub mod cache;
pub mod class;
pub mod continuation;
mod events;
pub mod exception;
pub mod execution;
mod host;
pub mod jit;
mod known;
pub mod loading;
pub mod metadata;
pub mod object;
pub mod observer;
pub mod thread;
pub mod versions;
mod vm;

pub use class::{ClassRef, FieldRef, MethodRef, Version};
pub use events::Event;
pub use exception::{JResult, Thrown, errors};
pub use execution::Value;
pub use host::Host;
pub use known::{KnownClass, KnownField, KnownMethod, classes};
pub use loading::LoaderRef;
pub use object::{Obj, Reference};
pub use thread::{Handle, Thread};
pub use vm::{Vm, vm};
