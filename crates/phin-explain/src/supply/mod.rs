//! Who supplies a class or resource, which copies that hides, and what nearly matches when nobody does.
//!
//! A [`SearchPath`] is a tree of loaders over the JDK. [`SearchPath::open`] builds it from a command line's
//! [`Target`]; a running VM's loaders can be mirrored with [`SearchPath::new`], [`SearchPath::add_loader`] and
//! [`SearchPath::add_class_path`].

mod class_path;
pub mod difference;
mod entry;
mod module_info;
mod modules;
mod near_miss;
mod platform;
mod search;
pub mod services;
mod shapes;
pub mod signature;
mod store;

pub use entry::{Entry, Place};
pub use modules::{Module, ModuleId, ModuleOptions, ModuleProblem};
pub use near_miss::{NearMiss, NearMisses};
pub use search::{DeadEntry, EntryId, Loader, LoaderId, SearchPath, Source, Supplier};
pub use shapes::{Launch, Shape, Target};
pub use store::{MAX_FILE_SIZE, MAX_NESTED_SIZE, MAX_NESTED_TOTAL};
pub(crate) use store::{is_over_limit, over_limit};
