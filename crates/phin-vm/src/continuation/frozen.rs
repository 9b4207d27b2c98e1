//! The frames of continuations that have yielded. They lie outside the heap, and live as long as their `StackChunk`.
//!
//! A copy has a chain of frame pointers of its own, so it is walked like any stack. It does not change while frozen,
//! except by the collector; so once it holds nothing young, young collections pass it by.

use std::sync::Arc;

use parking_lot::Mutex;
use phin_abi::{Resume, baseline_frame};
use phin_heap::{Ref, RootVisitor, Scope, Survivors};
use phin_stubs::optimised::SAVED_BYTES;
use phin_stubs::transitions::{ARGUMENT_BYTES, ENTRY_LINK};
use rustc_hash::FxHashSet;

use crate::execution::{Frame, FrameKind, Frames, visit_frames};
use crate::thread::STACK_RESERVE;
use crate::thread::unmounting::VirtualWaiter;
use crate::{Thread, jit};

/// How far past the stack limit thawed frames may reach.
pub(super) const LEEWAY: usize = STACK_RESERVE / 4;

/// An entry frame with no exit frame before it, in which every copy's chain ends.
static LAST_FRAME: [usize; ENTRY_LINK.unsigned_abs() as usize / 8] = [0; _];

pub(super) struct Frozen {
    /// From the return address of the exit frame's call into the VM, up to that of the outermost frame.
    words: Box<[usize]>,
    /// The offset of the exit frame.
    exit: usize,
    locks: Box<[u64]>,
    /// The height of the lock stack below `locks`.
    lock_floor: usize,
    /// The monitor that the thread has left its carrier for.
    pub waiter: Option<Arc<VirtualWaiter>>,
}

/// Makes the chain in `words`, which was made for the address `from`, suit the address `to` and end in `caller`.
fn relocate(words: &mut [usize], exit: usize, from: usize, to: usize, caller: usize) {
    let (mut link, last) = (exit / 8, words.len() - 2);
    while link != last {
        let offset = words[link] - from;
        words[link] = to + offset;
        link = offset / 8;
    }
    words[last] = caller;
}

impl Frozen {
    /// Takes the frames above the innermost entry frame off the stack, and the locks above `lock_floor`.
    pub fn take(t: &Thread, lock_floor: usize, waiter: Option<Arc<VirtualWaiter>>) -> Box<Frozen> {
        let exit_frame = t.record().exit_frame.get();
        let saved = match t.frames().next().map(|frame| frame.kind) {
            Some(FrameKind::Native(_)) => ARGUMENT_BYTES,
            Some(FrameKind::Optimised) => SAVED_BYTES,
            _ => 0,
        };
        // Below what it has saved, an exit frame has two words of its own and the return address of its call.
        let exit = saved as usize + 24;
        let is_entry = |frame: &Frame| {
            if let FrameKind::Optimised = frame.kind {
                jit::freeze(frame);
            }
            matches!(frame.kind, FrameKind::Entry)
        };
        let entry = t.frames().find(is_entry).expect("a continuation has been entered");
        let (start, end) = (exit_frame - exit, entry.callee_fp + 16);
        // SAFETY: these words are frames of this thread's stack.
        let mut words: Box<[usize]> =
            unsafe { std::slice::from_raw_parts(start as *const usize, (end - start) / 8) }.into();
        let copy = words.as_ptr() as usize;
        relocate(&mut words, exit, start, copy, LAST_FRAME.as_ptr_range().end as usize);
        // SAFETY: an exit frame starts with its caller's frame pointer and the return address.
        unsafe { (exit_frame as *mut [usize; 2]).write([entry.fp, entry.pc]) };
        Box::new(Frozen { words, exit, locks: t.take_locks_above(lock_floor), lock_floor, waiter })
    }

    pub fn size(&self) -> usize {
        size_of_val(&*self.words)
    }

    pub fn frames(&self) -> Frames {
        // SAFETY: the copy has a whole chain.
        unsafe { Frames::starting_at(self.words.as_ptr() as usize + self.exit) }
    }

    /// Readies the frames to replace the thread's exit frame, whose caller is an entry frame, and to go on at `pc`.
    pub fn thaw(&mut self, t: &Thread, pc: usize) -> Resume {
        let lock_shift = (8 * t.lock_count() as u32).wrapping_sub(8 * self.lock_floor as u32);
        t.push_locks(&self.locks);
        let table = match self.frames().next().map(|frame| frame.kind) {
            Some(FrameKind::Baseline(frame)) => frame.code.table_address(),
            _ => 0,
        };
        for frame in self.frames() {
            match frame.kind {
                FrameKind::Optimised => jit::thaw(&frame),
                FrameKind::Baseline(baseline) if baseline.lock_floor().is_some() => {
                    let height = frame.fp.wrapping_add_signed(baseline_frame::LOCK_HEIGHT as isize) as *mut u32;
                    // SAFETY: such a frame holds the height.
                    unsafe { *height = (*height).wrapping_add(lock_shift) };
                }
                _ => {}
            }
        }
        let entry = t.frames().next().expect("the stub has a caller");
        let (image, image_length) = (self.words.as_ptr() as usize, self.size());
        let sp = entry.callee_fp + 16 - image_length;
        relocate(&mut self.words, self.exit, image, sp, entry.fp);
        Resume { pc, sp, fp: sp + self.exit, rbx: table.into(), image, image_length, ..Resume::default() }
    }

    fn for_each_reference(&mut self, offsets: &mut Vec<i32>, mut visit: impl FnMut(*mut u32)) {
        self.locks.iter_mut().for_each(|entry| visit(std::ptr::from_mut(entry).cast()));
        for frame in self.frames() {
            match frame.kind {
                FrameKind::Baseline(baseline) => {
                    offsets.clear();
                    baseline.references(offsets);
                    offsets.iter().for_each(|&offset| visit(frame.fp.wrapping_add_signed(offset as isize) as *mut u32));
                }
                FrameKind::Optimised => jit::references(&frame, |address| visit(address as *mut u32)),
                FrameKind::Native(_) | FrameKind::Entry => {}
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct FrozenStacks(Mutex<Table>);

/// A key is an index plus one.
#[derive(Default)]
struct Table {
    stacks: Vec<Option<Box<Frozen>>>,
    free: Vec<u32>,
    /// The keys of the stacks that may refer to young objects.
    young: FxHashSet<u32>,
}

impl FrozenStacks {
    pub(super) fn insert(&self, frozen: Box<Frozen>) -> u32 {
        let Table { stacks, free, young } = &mut *self.0.lock();
        let key = free.pop().unwrap_or_else(|| {
            stacks.push(None);
            stacks.len() as u32
        });
        stacks[key as usize - 1] = Some(frozen);
        young.insert(key);
        key
    }

    pub(super) fn remove(&self, key: u32) -> Box<Frozen> {
        let Table { stacks, free, young } = &mut *self.0.lock();
        young.remove(&key);
        free.push(key);
        stacks[key as usize - 1].take().expect("the key is in use")
    }

    pub(super) fn inspect<T>(&self, key: u32, read: impl FnOnce(&Frozen) -> T) -> Option<T> {
        self.0.lock().stacks.get((key as usize).checked_sub(1)?)?.as_deref().map(read)
    }

    /// For a young collection, which cannot tell whose chunk is live. The world is stopped.
    pub(crate) fn visit_young(&self, visitor: &mut RootVisitor<'_>) {
        let (Table { stacks, young, .. }, mut offsets) = (&mut *self.0.lock(), Vec::new());
        young.retain(|&key| {
            let (frozen, mut has_young) = (stacks[key as usize - 1].as_mut().expect("the key is in use"), false);
            // SAFETY: each slot holds null or a valid reference, and stays put while the world is stopped.
            frozen.for_each_reference(&mut offsets, |slot| unsafe {
                has_young |= Ref(*slot).is_young();
                visitor.visit(slot);
            });
            has_young
        });
    }

    /// For a full collection that has reached the chunk. The world is stopped.
    pub(crate) fn trace(&self, key: u32, visitor: &mut RootVisitor<'_>) {
        let mut table = self.0.lock();
        let frozen = table.stacks[key as usize - 1].as_mut().expect("a reachable chunk's key is in use");
        // SAFETY: as in `visit_young`.
        frozen.locks.iter_mut().for_each(|lock| unsafe { visitor.visit(std::ptr::from_mut(lock).cast()) });
        visit_frames(frozen.frames(), visitor);
    }

    /// Frees the frames whose chunks have died. That reads their code, so it must come before any code is freed.
    pub(crate) fn sweep(&self, survivors: &Survivors<'_>) {
        if survivors.scope() == Scope::Young {
            return;
        }
        let Table { stacks, free, young } = &mut *self.0.lock();
        young.clear();
        for (key, stack) in (1..).zip(stacks) {
            if let Some(dead) = stack.take_if(|_| !survivors.is_stack_live(key)) {
                // This lets go of their optimised code.
                dead.frames().filter(|frame| matches!(frame.kind, FrameKind::Optimised)).for_each(|it| jit::thaw(&it));
                free.push(key);
            }
        }
    }
}
