//! Handles: how Rust and C code hold objects across collections. Local ones live on a per-thread stack.

use std::ptr;

use super::{Thread, ThreadRecord};
use crate::execution::fatal;
use crate::{JResult, Obj};

/// The address of a root slot, or null. This is also JNI's `jobject`.
///
/// A local handle lasts until its scope ends: the native method or [`Thread::scope`] in which it was made.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(pub(crate) *mut u32);

impl Handle {
    pub const NULL: Handle = Handle(ptr::null_mut());

    /// A weak handle whose object has died is not null itself; its [`Obj`] is.
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn non_null(self) -> Option<Handle> {
        (!self.is_null()).then_some(self)
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// # Safety
    /// `address` is 0 or came from [`Handle::address`], and the result is used only while that handle lasts.
    pub unsafe fn from_address(address: usize) -> Handle {
        Handle(address as *mut u32)
    }
}

/// A height of the handle stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandleMark(pub(super) *mut u32);

impl ThreadRecord {
    /// Whether `handle` is one of this thread's live local handles.
    pub fn owns(&self, handle: Handle) -> bool {
        (self.handle_base..self.handle_top.get()).contains(&handle.0)
    }
}

impl Thread {
    #[inline]
    pub fn get(&self, handle: Handle) -> Obj<'_> {
        // SAFETY: a handle that is not null points to a root slot, and no collection overlaps the borrow.
        unsafe { self.obj_from_word(handle.0.as_ref().map_or(0, |&slot| slot.into())) }
    }

    #[inline]
    pub fn handle(&self, object: Obj<'_>) -> Handle {
        if object.is_null() {
            return Handle::NULL;
        }
        let slot = self.record.handle_top.get();
        if slot == self.record.handle_end {
            fatal("a thread holds too many local references");
        }
        // SAFETY: the slot lies within the handle stack.
        unsafe {
            slot.write(object.raw().0);
            self.record.handle_top.set(slot.add(1));
        }
        Handle(slot)
    }

    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.record.handle_top.get())
    }

    /// Ends the handles made since `mark`.
    #[inline]
    pub fn release_handles(&self, mark: HandleMark) {
        self.record.handle_top.set(mark.0);
    }

    /// Ends one local handle early. Its slot is reused if it, and nothing below `floor`, is on top.
    pub fn delete_handle(&self, handle: Handle, floor: HandleMark) {
        let top = &self.record.handle_top;
        if self.record.owns(handle) {
            // SAFETY: the handle, and each slot between `floor` and the top, lies within the handle stack.
            unsafe {
                handle.0.write(0);
                while top.get() > floor.0 && top.get().sub(1).read() == 0 {
                    top.set(top.get().sub(1));
                }
            }
        }
    }

    /// Runs `body`, then ends the handles that it made. The result must not hold one.
    #[inline]
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// As [`scope`](Self::scope), but the resulting handle moves to the enclosing scope.
    pub fn scope_keeping(&mut self, body: impl FnOnce(&mut Thread) -> JResult<Handle>) -> JResult<Handle> {
        let mark = self.handle_mark();
        let result = body(self).map(|handle| self.get(handle));
        self.release_handles(mark);
        result.map(|object| self.handle(object))
    }
}
