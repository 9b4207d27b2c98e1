//! JNI's frames of local references, which lie on the handle stack.
//!
//! C code deletes its references in any order, and may do so for ever without returning. So a frame remembers the
//! holes that deletion leaves below the top, and fills them first.

use super::{Handle, HandleMark, Thread};
use crate::Obj;

pub(super) struct LocalFrame {
    floor: HandleMark,
    /// `PushLocalFrame` opened it, rather than a call to native code.
    pushed: bool,
    /// An entry is stale once the top has sunk below it, or its slot is in use again.
    holes: Vec<Handle>,
}

impl Thread {
    /// Opens a frame, and returns the depth to give to [`close_local_frames`](Self::close_local_frames).
    #[inline]
    pub fn open_local_frame(&self, pushed: bool) -> usize {
        let mut frames = self.record.local_frames.borrow_mut();
        frames.push(LocalFrame { floor: self.handle_mark(), pushed, holes: Vec::new() });
        frames.len() - 1
    }

    /// Forgets the frames from `depth` on. Their handles end with the enclosing scope.
    #[inline]
    pub fn close_local_frames(&self, depth: usize) {
        self.record.local_frames.borrow_mut().truncate(depth);
    }

    /// Ends the innermost frame and its handles, if it was pushed.
    pub fn pop_local_frame(&self) {
        if let Some(frame) = self.record.local_frames.borrow_mut().pop_if(|frame| frame.pushed) {
            self.release_handles(frame.floor);
        }
    }

    /// As [`handle`](Self::handle), for a reference that is given to C code.
    #[inline]
    pub fn new_local(&self, object: Obj<'_>) -> Handle {
        if let Some(frame) = self.record.local_frames.borrow_mut().last_mut().filter(|_| !object.is_null()) {
            while let Some(hole) = frame.holes.pop() {
                if self.record.owns(hole) && self.get(hole).is_null() {
                    // SAFETY: the slot lies within the handle stack, and nobody holds it.
                    unsafe { hole.0.write(object.raw().0) };
                    return hole;
                }
            }
        }
        self.handle(object)
    }

    pub fn delete_local(&self, handle: Handle) {
        let mut frames = self.record.local_frames.borrow_mut();
        let Some(frame) = frames.last_mut() else { return self.delete_handle(handle, self.handle_mark()) };
        self.delete_handle(handle, frame.floor);
        if self.record.owns(handle) && handle.0 >= frame.floor.0 {
            frame.holes.push(handle);
        }
    }
}
