//! Handles that outlive every scope: JNI's global and weak global references, which the VM's layers use too.

use std::io;

use parking_lot::Mutex;
use phin_heap::{Ref, RootVisitor, Survivors};

use crate::execution::fatal;
use crate::metadata::Mapping;
use crate::{Handle, Obj};

const TABLE_SIZE: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Strong,
    /// Cleared once the object is phantom reachable.
    Weak,
}

pub struct Globals([Table; 2]);

struct Table {
    slots: Mapping,
    /// How many slots have ever been used, and the addresses of those that are free again.
    usage: Mutex<(usize, Vec<usize>)>,
}

impl Table {
    fn used_slots(&self) -> impl Iterator<Item = *mut u32> {
        self.slots.range().step_by(4).take(self.usage.lock().0).map(|address| address as *mut u32)
    }
}

impl Globals {
    pub(crate) fn reserve() -> io::Result<Globals> {
        let table = || Mapping::anywhere(TABLE_SIZE).map(|slots| Table { slots, usage: Mutex::default() });
        Ok(Globals([table()?, table()?]))
    }

    pub fn create(&self, object: Obj<'_>, strength: Strength) -> Handle {
        if object.is_null() {
            return Handle::NULL;
        }
        let table = &self.0[strength as usize];
        let (used, free) = &mut *table.usage.lock();
        let address = free.pop().unwrap_or_else(|| {
            *used += 1;
            table
                .slots
                .range()
                .step_by(4)
                .nth(*used - 1)
                .unwrap_or_else(|| fatal("there are too many global references"))
        });
        // SAFETY: the slot is in the table, and was free.
        unsafe { (address as *mut u32).write(object.raw().0) };
        Handle(address as *mut u32)
    }

    /// `None` unless the handle is a global one.
    pub fn strength_of(&self, handle: Handle) -> Option<Strength> {
        [Strength::Strong, Strength::Weak]
            .into_iter()
            .find(|&s| self.0[s as usize].slots.range().contains(&handle.address()))
    }

    /// Only for a running thread.
    pub fn delete(&self, handle: Handle) {
        if let Some(strength) = self.strength_of(handle) {
            // SAFETY: the slot is in the table.
            unsafe { handle.0.write(0) };
            self.0[strength as usize].usage.lock().1.push(handle.address());
        }
    }

    pub(super) fn visit_roots(&self, visitor: &mut RootVisitor<'_>) {
        // SAFETY: each slot holds null or a valid reference.
        self.0[Strength::Strong as usize].used_slots().for_each(|slot| unsafe { visitor.visit(slot) });
    }

    pub(super) fn sweep(&self, survivors: &Survivors<'_>) {
        // SAFETY: each slot holds null or a reference that was valid when the pass began.
        self.0[Strength::Weak as usize]
            .used_slots()
            .for_each(|slot| unsafe { *slot = survivors.forward(Ref(*slot)).0 });
    }
}
