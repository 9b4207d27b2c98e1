//! Virtual and interface dispatch. Both tables are only caches of `phin_link::select`, filled as calls miss.
//!
//! Each method of a class that can be extended has a vtable slot of its own, so defining a class compares no names.
//! An empty vtable slot holds a placeholder whose address tells the slot, and whose entry comes here.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use phin_abi::space::SELECTORS;
use phin_link::{Checked, Dispatch};

use super::{ClassRef, MethodRef, Role, Selection};
use crate::execution::fatal;
use crate::vm;

const FIRST_ITABLE_SLOTS: usize = 4;

fn first_slot(class: ClassRef) -> usize {
    class.superclass.map_or(0, |superclass| superclass.vtable_length as usize)
}

pub(super) fn vtable_offset(class: ClassRef, method: usize) -> i32 {
    -4 * (1 + first_slot(class) + method) as i32
}

fn vtable_slot<'a>(class: ClassRef, slot: usize) -> &'a AtomicU32 {
    assert!(slot < class.vtable_length as usize);
    // SAFETY: callers pass a class that has instances, and such a record has its vtable just below it.
    unsafe { AtomicU32::from_ptr((class.address() as usize - 4 * (1 + slot)) as *mut u32) }
}

pub(super) fn clear_vtable(class: ClassRef, slots: usize) {
    if 8 * slots > SELECTORS.len() {
        fatal(format_args!("{class:?} and its superclasses have more than {} methods", SELECTORS.len() / 8));
    }
    let mut ready = vm().universe.selectors.lock();
    for slot in *ready..slots {
        // SAFETY: the machine has mapped the placeholders' space, and no vtable names this one yet.
        unsafe { ((SELECTORS.start + 8 * slot) as *mut usize).write(vm().machine.stubs.vtable_miss) };
    }
    *ready = slots.max(*ready);
    drop(ready);
    (0..slots).for_each(|slot| vtable_slot(class, slot).store((SELECTORS.start + 8 * slot) as u32, Relaxed));
}

pub(crate) fn vtable_miss(receiver: ClassRef, placeholder: u32) -> Checked<MethodRef, ClassRef> {
    let slot = (placeholder as usize - SELECTORS.start) / 8;
    let holder = receiver.lineage().find(|&class| first_slot(class) <= slot).expect("Object has the first slot");
    let selected = holder.method(slot - first_slot(holder)).select(receiver)?;
    vtable_slot(receiver, slot).store(selected.address(), Release);
    Ok(selected)
}

impl MethodRef {
    /// The method that dispatching on this one runs for an instance of `receiver`.
    pub fn select(self, receiver: ClassRef) -> Checked<MethodRef, ClassRef> {
        let dispatch = match self.role() {
            Role::Checked { named, selection: Selection::Special } => {
                return phin_link::check_special_receiver(receiver, named).map(|()| self.declared());
            }
            Role::Checked { named, selection: Selection::Interface } => {
                phin_link::check_interface_receiver(receiver, named)?;
                Dispatch::Interface
            }
            Role::Declared if self.class().is_interface() => Dispatch::Interface,
            _ => Dispatch::Virtual,
        };
        phin_link::select(receiver, self.member(), dispatch).map(MethodRef::of)
    }
}

/// Methods that are first used together get neighbouring slots, so they seldom collide.
pub(super) fn fresh_itable_hash() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(8, Relaxed)
}

/// See `phin_abi::class::ITABLE`.
fn itable_slots<'a>(table: u32) -> &'a [AtomicU64] {
    let mask = table as usize as *const u64;
    // SAFETY: a table is its mask and then the slots that the mask covers, and lasts as long as its class.
    unsafe { std::slice::from_raw_parts(mask.add(1).cast(), *mask as usize / 8 + 1) }
}

/// Returns whether the entry is new.
fn insert(slots: &[AtomicU64], entry: u64) -> bool {
    // SAFETY: a key belongs to a supertype of the table's class.
    let start = unsafe { MethodRef::from_address(entry as u32) }.map_or(0, |key| key.selector as usize / 8);
    let mut probes = (start..).map(|index| &slots[index % slots.len()]);
    let slot = probes.find(|slot| [0, entry].contains(&slot.load(Relaxed))).expect("a table is never full");
    slot.swap(entry, Release) == 0
}

pub(crate) fn itable_miss(receiver: ClassRef, method: MethodRef) -> Checked<MethodRef, ClassRef> {
    let selected = method.select(receiver)?;
    let mut rare = receiver.rare();
    let mut slots = itable_slots(receiver.itable.load(Acquire));
    if 2 * (rare.itable_entries + 1) > slots.len() {
        // Other threads may be probing the old table, so it stays until the unit goes.
        let count = (2 * slots.len()).max(FIRST_ITABLE_SLOTS);
        let table = receiver.unit.allocate(8 + 8 * count);
        // SAFETY: the unit has just handed out the table.
        unsafe { (table as usize as *mut u64).write(8 * (count as u64 - 1)) };
        let old = std::mem::replace(&mut slots, itable_slots(table));
        old.iter()
            .map(|slot| slot.load(Relaxed))
            .filter(|&entry| entry != 0)
            .for_each(|entry| _ = insert(slots, entry));
        receiver.itable.store(table, Release);
    }
    rare.itable_entries +=
        usize::from(insert(slots, u64::from(selected.address()) << 32 | u64::from(method.address())));
    Ok(selected)
}
