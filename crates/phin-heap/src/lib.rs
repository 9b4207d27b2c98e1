//! Objects, allocation and collection: a precise, generational, moving heap at the addresses fixed by `phin-abi`.
//!
//! New objects are bumped from thread-local buffers in eden. A young collection copies the live ones between two
//! survivor spaces until they are old enough for the old space, and finds references from old objects through the card
//! table. A full collection marks everything and slides it to the bottom of the old space. Large collections of
//! either kind are shared between threads.
//!
//! The VM owns threads, safepoints and handles. It describes its classes with [`Shape`], lists its roots through
//! [`Roots`], and allocates like this:
//!
//! 1. [`Heap::allocate`] a [`Request`]. If that gives `None`:
//! 2. stop the world, [`Tlab::retire`] every buffer and [`Heap::collect`] with [`Cause::Allocation`];
//! 3. if [`Collection::exhausted`], throw `OutOfMemoryError`; otherwise allocate again, which cannot fail before
//!    other threads resume.

mod allocation;
mod collect;
mod config;
mod heap;
mod image;
mod inspect;
mod memory;
mod object;
mod policy;
mod roots;
mod statistics;

pub use allocation::{Request, Tlab};
pub use config::{Config, ReferenceLayout, Stress, StressPoint, Workers};
pub use heap::{Cause, Collection, Heap};
pub use image::Placement;
pub use inspect::{Corruption, Holder};
pub use memory::cards::{mark_card, mark_cards};
pub use object::{Kind, Ref, Scalar, Shape, Strength};
pub use roots::{RootVisitor, Roots, Scope, Survivors};
pub use statistics::{CollectorStatistics, Statistics, Usage};
