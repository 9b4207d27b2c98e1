//! Memory for everything about a class that generated code can reach, and its ownership by units that unload whole.

mod mapping;
mod region;
mod unit;

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use mapping::Mapping;
use parking_lot::Mutex;
use phin_abi::space;
pub use region::{Chunk, Region};
pub use unit::{Pin, RootCell, Unit, UnitRef};

pub struct Metadata {
    pub(crate) records: Region,
    pub(crate) baseline_code: Region,
    permanent: UnitRef,
    /// Indexed by id.
    units: Mutex<Units>,
    /// The cells that may hold young objects.
    pub(crate) young_cells: Mutex<Vec<RootCell>>,
    /// What `-XX:MaxMetaspaceSize` limits: the bytes charged to all units, and to those that can be unloaded.
    pub(crate) used: AtomicUsize,
    pub(crate) used_by_collectable: AtomicUsize,
}

struct Units {
    by_id: Vec<Option<UnitRef>>,
    free_ids: Vec<u32>,
}

impl Metadata {
    pub(crate) fn reserve() -> io::Result<Metadata> {
        let permanent = UnitRef::leak(0, true);
        Ok(Metadata {
            records: Region::reserve(space::METADATA, false)?,
            baseline_code: Region::reserve(space::UNIT_CODE, true)?,
            permanent,
            units: Mutex::new(Units { by_id: vec![Some(permanent)], free_ids: Vec::new() }),
            young_cells: Mutex::default(),
            used: AtomicUsize::new(0),
            used_by_collectable: AtomicUsize::new(0),
        })
    }

    /// The boot loader's unit.
    pub fn permanent(&self) -> UnitRef {
        self.permanent
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// The bytes of baseline code.
    pub fn code_used(&self) -> usize {
        self.baseline_code.used()
    }

    /// The caller must make the unit reachable before the next safepoint, unless it is `permanent`.
    pub(crate) fn new_unit(&self, permanent: bool) -> UnitRef {
        let mut units = self.units.lock();
        let id = units.free_ids.pop().unwrap_or_else(|| {
            units.by_id.push(None);
            units.by_id.len() as u32 - 1
        });
        *units.by_id[id as usize].insert(UnitRef::leak(id, permanent))
    }

    pub fn unit(&self, id: u32) -> Option<UnitRef> {
        *self.units.lock().by_id.get(id as usize)?
    }

    pub fn units(&self) -> Vec<UnitRef> {
        self.units.lock().by_id.iter().flatten().copied().collect()
    }

    /// # Safety
    /// The world is stopped, and nothing will use the unit or what it owns again.
    pub(crate) unsafe fn free_unit(&self, unit: UnitRef) {
        let mut units = self.units.lock();
        units.by_id[unit.id() as usize] = None;
        units.free_ids.push(unit.id());
        // SAFETY: as the caller promises.
        unsafe { unit.free(self) };
    }
}
