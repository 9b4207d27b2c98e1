//! The rules of linking (JVMS 5.3.4, 5.3.5, 5.4 and 5.5), as HotSpot applies them.
//!
//! The rules see classes through [`Class`], a handle that only answers questions. The few steps that load classes or
//! change shared state go through a [`Linker`]. A broken rule is a [`LinkProblem`], which the VM throws and a static
//! check lists. Nothing here caches: `lookup_*` and [`select`] only read, and the caller keeps their answers.
#![forbid(unsafe_code)]

mod access;
mod class;
mod constraints;
mod hierarchy;
mod layout;
mod lookup;
mod nest;
mod overriding;
mod problem;
mod resolve;
mod select;
mod supertypes;

pub use access::{check_class_access, check_instantiable};
pub use class::{Class, Linker, Member, Origin};
pub use constraints::{LoaderConstraints, Violation};
pub use hierarchy::{all_interfaces_of, ancestry, interfaces_to_initialise};
pub use layout::{Extent, Layout, References, Storage, lay_out};
pub use lookup::{lookup_field, lookup_method};
pub use nest::{Nest, resolve_nest};
pub use overriding::{Override, constrain_overrides, constrained_overrides};
pub use problem::{ClassAccess, ErrorClass, LinkProblem, NamedMethod, Role, describe_origin, method_by_descriptor};
pub use resolve::{FieldUse, Reference, resolve_call, resolve_field};
pub use select::{Dispatch, check_interface_receiver, check_special_receiver, select};
pub use supertypes::{check_superclass_kind, check_superinterface_kind, check_supertypes};

/// The outcome of a rule that loads nothing.
pub type Checked<T, C> = Result<T, Box<LinkProblem<C>>>;
