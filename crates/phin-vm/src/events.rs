//! The one point through which observers learn what happens to classes and to the heap.

use phin_heap::{Collection, Statistics};

use crate::ClassRef;
use crate::loading::Source;

/// An observer runs inside the VM, perhaps with the world stopped: it may read records but not touch objects.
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
}
