//! Run-time classes: their records and members, and the steps that follow loading (link, initialise, resolve, select).

mod arrays;
mod constants;
mod create;
mod dispatch;
mod field;
mod initialise;
mod link;
mod method;
mod mirror;
mod record;
mod redefine;
mod rules;
mod universe;
mod version;

pub(crate) use create::Blueprint;
pub(crate) use dispatch::{itable_miss, vtable_miss};
pub use field::{FieldRef, INJECTED_FIELDS};
pub use method::{Intrinsic, Method, MethodRef, Role, Selection};
pub use record::{Class, ClassRef, State};
pub use redefine::{Redefinition, Transformed};
pub(crate) use universe::Universe;
pub use version::Version;
