//! What the host and the [observer](crate::observer) are told of classes and of the heap.

use std::fmt::Display;

use phin_heap::{Collection, Statistics};

use crate::ClassRef;
use crate::loading::Source;

/// A listener runs inside the VM, perhaps with the world stopped: it may read records but not touch objects.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    ClassLoaded {
        class: ClassRef,
        source: Source<'a>,
    },
    ClassInitialising(ClassRef),
    ClassUnloaded(ClassRef),
    Collected {
        collection: &'a Collection,
        before: &'a Statistics,
        cause: &'static str,
    },
    /// The heap or the metadata limit is exhausted, and this is the error's message.
    OutOfMemory(&'static str),
    /// The process is about to end without shutting down. The heap may be corrupt, and locks may be held for good.
    Aborting(&'a dyn Display),
}
