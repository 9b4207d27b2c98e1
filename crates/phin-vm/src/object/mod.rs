//! Objects as the VM's Rust code sees them: access, allocation, strings, and the roots that the collector needs.

mod access;
mod allocate;
mod array_copy;
mod arrays;
mod boxes;
mod collector;
mod globals;
mod idle;
mod strings;

pub use access::{Obj, Reference};
pub use collector::{Collector, Referrer};
pub use globals::{Globals, Strength};
pub use phin_heap::Scalar;
pub use strings::Strings;
