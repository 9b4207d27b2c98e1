//! Which locks a thread holds.
//!
//! An object's mark says only that it is locked. Its owner is the thread that has it on its lock stack, or among its
//! detached locks. Just one entry, the one whose removal releases the mark, lacks `LOCK_RECURSIVE`; if a detached
//! lock names the object, none does.

use phin_abi::thread::LOCK_RECURSIVE;

use super::{Handle, Thread, ThreadRecord, World};
use crate::{JResult, Obj, errors};

const NOT_OWNER: &str = "current thread is not owner";

impl ThreadRecord {
    /// Only for the thread itself, or while it is stopped.
    #[allow(clippy::mut_from_ref)]
    fn lock_entries(&self) -> &mut [u64] {
        // SAFETY: the entries from the base to the top are initialised, and no caller keeps the slice.
        unsafe {
            std::slice::from_raw_parts_mut(self.lock_base, self.lock_top.get().offset_from_unsigned(self.lock_base))
        }
    }

    fn holds(&self, object: Obj<'_>) -> bool {
        let raw = object.raw().0;
        self.lock_entries().iter().any(|&entry| entry as u32 == raw) || self.detached_locks.borrow().contains(&raw)
    }

    /// The locks of a stopped thread, oldest first, one for each time that it entered. Those that belong to frames come
    /// with their index on the lock stack. The monitor that it waits on, and so has released, is included.
    pub fn locks<'t>(&self, t: &'t Thread, _stopped: &World) -> Vec<(Obj<'t>, Option<usize>)> {
        let stacked = self.lock_entries().iter().enumerate().map(|(index, &entry)| (entry as u32, Some(index)));
        let all = stacked.chain(self.detached_locks.borrow().clone().into_iter().map(|raw| (raw, None)));
        // SAFETY: the entries are roots.
        all.map(|(raw, index)| (unsafe { t.obj_from_word(raw.into()) }, index)).collect()
    }
}

impl Thread {
    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        self.record.holds(object)
    }

    /// The number of entries on the lock stack.
    pub fn lock_count(&self) -> usize {
        self.record.lock_entries().len()
    }

    /// Locks a non-null object on behalf of the current frame.
    pub fn lock(&mut self, object: Handle) -> JResult<()> {
        let top = self.record.lock_top.get();
        if top == self.record.lock_end {
            return Err(self.throw_stack_overflow());
        }
        let recursive = self.holds_lock(self.get(object));
        if !recursive {
            self.acquire(object);
        }
        // SAFETY: there is room for the entry.
        unsafe {
            top.write(self.get(object).word() | if recursive { LOCK_RECURSIVE } else { 0 });
            self.record.lock_top.set(top.add(1));
        }
        Ok(())
    }

    /// Takes over locks that are held but on no lock stack. There must be room.
    pub(crate) fn push_locks(&self, entries: &[u64]) {
        let top = self.record.lock_top.get();
        assert!(top.wrapping_add(entries.len()) <= self.record.lock_end, "the lock stack has room");
        // SAFETY: there is room for the entries.
        unsafe {
            top.copy_from_nonoverlapping(entries.as_ptr(), entries.len());
            self.record.lock_top.set(top.add(entries.len()));
        }
    }

    /// Moves the entries above the first `floor` off the lock stack. Their objects stay locked.
    pub(crate) fn take_locks_above(&self, floor: usize) -> Box<[u64]> {
        let taken = self.record.lock_entries()[floor..].into();
        self.record.lock_top.set(self.record.lock_base.wrapping_add(floor));
        taken
    }

    /// Undoes the latest lock of `object` above the first `floor` entries. Returns false if there is none.
    pub fn unlock(&self, object: Obj<'_>, floor: usize) -> bool {
        let entries = self.record.lock_entries();
        let Some(index) = (floor..entries.len()).rfind(|&index| entries[index] as u32 == object.raw().0) else {
            return false;
        };
        entries[index..].rotate_left(1);
        self.release_locks_above(entries.len() - 1);
        true
    }

    /// Unlocks all but the first `floor` entries.
    pub fn release_locks_above(&self, floor: usize) {
        while let Some(&entry) = self.record.lock_entries().get(floor..).and_then(|above| above.last()) {
            // SAFETY: the stack has an entry, and each is a root.
            let object = unsafe {
                self.record.lock_top.set(self.record.lock_top.get().sub(1));
                self.obj_from_word(entry)
            };
            if entry & LOCK_RECURSIVE == 0 {
                self.release(object);
            }
        }
    }

    /// Runs `body` with a non-null object locked.
    pub fn synchronized<T>(&mut self, object: Handle, body: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
        let floor = self.lock_count();
        self.lock(object)?;
        let result = body(self);
        self.release_locks_above(floor);
        result
    }

    /// JNI's `MonitorEnter`: the lock outlives the frame.
    pub fn lock_detached(&mut self, object: Handle) {
        if !self.holds_lock(self.get(object)) {
            self.acquire(object);
        }
        let raw = self.get(object).raw().0;
        self.record
            .lock_entries()
            .iter_mut()
            .filter(|entry| **entry as u32 == raw)
            .for_each(|entry| *entry |= LOCK_RECURSIVE);
        self.record.detached_locks.borrow_mut().push(raw);
    }

    pub fn unlock_detached(&mut self, object: Handle) -> JResult<()> {
        let raw = self.get(object).raw().0;
        let mut detached = self.record.detached_locks.borrow_mut();
        let Some(index) = detached.iter().rposition(|&held| held == raw) else {
            drop(detached);
            let message =
                if crate::versions::NOT_OWNER_MESSAGE.apply() { NOT_OWNER } else { "current thread not owner" };
            return Err(self.throw(errors::ILLEGAL_MONITOR_STATE, message));
        };
        detached.remove(index);
        if !detached.contains(&raw) {
            match self.record.lock_entries().iter_mut().find(|entry| **entry as u32 == raw) {
                Some(first) => *first &= !LOCK_RECURSIVE,
                None => self.release(self.get(object)),
            }
        }
        Ok(())
    }

    /// For a thread that ends.
    pub fn release_detached_locks(&mut self) {
        let last = |t: &Thread| t.record.detached_locks.borrow().last().copied();
        while let Some(raw) = last(self) {
            // SAFETY: the entry is a root.
            let object = self.handle(unsafe { self.obj_from_word(raw.into()) });
            _ = self.unlock_detached(object);
        }
    }

    pub(super) fn check_owner(&mut self, object: Handle) -> JResult<()> {
        if self.holds_lock(self.get(object)) {
            Ok(())
        } else {
            let message = crate::versions::NOT_OWNER_MESSAGE.apply().then_some(NOT_OWNER);
            Err(self.throw_with(errors::ILLEGAL_MONITOR_STATE, message, Handle::NULL))
        }
    }
}
