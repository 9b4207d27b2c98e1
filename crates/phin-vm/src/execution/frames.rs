//! Walking a thread's stack, which is the current one or is stopped.

use std::ops::ControlFlow;

use phin_abi::{Resume, baseline_frame, space};
use phin_baseline::{Reason, Site};
use phin_heap::RootVisitor;
use phin_stubs::transitions::{ENTRY_LINK, EXIT_METHOD};

use super::{BaselineCode, MethodCode};
use crate::thread::{ThreadRecord, World};
use crate::{MethodRef, Obj, Thread, jit, vm};

/// A frame of machine code.
#[derive(Clone, Copy)]
pub struct Frame {
    pub fp: usize,
    /// Where the frame goes on; 0 in a native method.
    pub pc: usize,
    /// The frame that this one has called, which holds `pc` as its return address.
    pub callee_fp: usize,
    pub kind: FrameKind,
}

#[derive(Clone, Copy)]
pub enum FrameKind {
    Native(MethodRef),
    Baseline(BaselineFrame),
    Optimised,
    /// Rust has called Java code here.
    Entry,
}

#[derive(Clone, Copy)]
pub struct BaselineFrame {
    pub fp: usize,
    pub method: MethodRef,
    pub code: &'static MethodCode,
    /// The flavour that is running.
    pub flavour: &'static BaselineCode,
    pub site: Site,
}

/// A method's activation, which may be one of several in an optimised frame.
#[derive(Clone, Copy, Debug)]
pub struct JavaFrame {
    pub method: MethodRef,
    /// 0 in a native method.
    pub bci: usize,
}

/// From the innermost outwards.
pub struct Frames {
    /// An exit frame that is yet to be looked at, or 0.
    exit: usize,
    /// The last frame that was looked at, or 0 at the end.
    callee: usize,
}

/// # Safety
/// `fp + offset` lies in a frame of a stack that is not changing.
#[inline]
unsafe fn read<T>(fp: usize, offset: i32) -> T {
    // SAFETY: as the caller promises.
    unsafe { (fp.wrapping_add_signed(offset as isize) as *const T).read() }
}

impl Frames {
    /// # Safety
    /// `exit` is an exit frame whose chain stays as it is while the result is used.
    pub(crate) unsafe fn starting_at(exit: usize) -> Frames {
        Frames { exit, callee: 0 }
    }

    pub(super) fn of(thread: &ThreadRecord) -> Frames {
        Frames { exit: thread.exit_frame.get(), callee: 0 }
    }
}

impl BaselineFrame {
    /// `None` unless `pc` is a site.
    ///
    /// # Safety
    /// `fp` is a baseline frame whose code holds `pc`.
    #[inline]
    pub(super) unsafe fn at(fp: usize, pc: usize) -> Option<BaselineFrame> {
        // SAFETY: as the caller promises.
        let method = unsafe { BaselineFrame::method_of(fp) };
        let code = method.code()?;
        let flavour = code.containing(pc);
        Some(BaselineFrame {
            fp,
            method,
            code,
            flavour,
            site: flavour.map.site_at(pc.checked_sub(flavour.start)? as u32)?,
        })
    }

    /// # Safety
    /// `fp` is a baseline frame.
    #[inline]
    pub(super) unsafe fn method_of(fp: usize) -> MethodRef {
        // SAFETY: a baseline frame names its table, and that its method, which the frame keeps loaded.
        unsafe { read(read::<u32>(fp, baseline_frame::TABLE) as usize, baseline_frame::TABLE_METHOD) }
    }

    pub fn bci(&self) -> usize {
        self.site.bci.into()
    }

    /// A 32-bit value's upper half is undefined.
    pub fn local(&self, index: usize) -> u64 {
        assert!(index < self.flavour.map.frame.max_locals.into());
        // SAFETY: the frame has this local.
        unsafe { read(self.fp, baseline_frame::local(index)) }
    }

    /// The operand stack's value `down` places below the top, at a site that is neither a call nor a resolution.
    pub fn operand(&self, down: usize) -> u64 {
        // SAFETY: the frame has this value, which is in its home.
        unsafe { read(self.fp, self.flavour.map.frame.stack(usize::from(self.site.operand) - 1 - down)) }
    }

    /// As [`operand`](Self::operand), for one that the instruction takes as a reference.
    pub(super) fn object_operand<'t>(&self, t: &'t Thread, down: usize) -> Obj<'t> {
        // SAFETY: the collector keeps the frame's references valid.
        unsafe { t.obj_from_word(self.operand(down)) }
    }

    /// The number of locks that the thread held on entering the frame, if the method locks at all.
    pub fn lock_floor(&self) -> Option<usize> {
        let known = self.flavour.map.frame.locks && self.site.reason() != Reason::Overflow;
        // SAFETY: the prologue of such a method has stored the height.
        known.then(|| unsafe { read::<u32>(self.fp, baseline_frame::LOCK_HEIGHT) } as usize / 8)
    }

    /// Continues this frame at `bci` of `flavour`, with the stack values that are in their homes.
    pub fn resume_at(&self, flavour: &BaselineCode, bci: usize) -> Option<Resume> {
        Some(Resume {
            pc: flavour.start + flavour.map.entry_of(bci)? as usize,
            sp: self.fp - flavour.map.frame.size(),
            fp: self.fp,
            rbx: self.code.table_address().into(),
            // SAFETY: every frame has a home for each register.
            arguments: std::array::from_fn(|index| unsafe { read(self.fp, baseline_frame::stack(index, 0)) }),
            ..Resume::default()
        })
    }

    /// The offsets from `fp` of the frame's references.
    pub(crate) fn references(&self, offsets: &mut Vec<i32>) {
        let layout = &self.flavour.map.frame;
        let depth = match self.site.reason() {
            Reason::Overflow => return,
            Reason::Call => self.site.operand.into(),
            _ => usize::MAX,
        };
        let maps = self.code.frame_maps(self.method);
        maps.references(self.method.declaration(), layout, self.bci(), depth, |offset| offsets.push(offset));
        for local in 0..if layout.tagged { layout.max_locals.into() } else { 0 } {
            // SAFETY: a tagged frame has a tag for each local.
            let tagged = unsafe { read::<u8>(self.fp, layout.tag(local)) } != 0;
            // What is too small for a reference is a return address.
            if tagged && self.local(local) as u32 > u16::MAX.into() {
                offsets.push(baseline_frame::local(local));
            }
        }
    }
}

impl Iterator for Frames {
    type Item = Frame;

    #[inline]
    fn next(&mut self) -> Option<Frame> {
        // SAFETY: every frame saves its caller's frame pointer below its return address, and the stack is not changing.
        unsafe {
            if self.exit != 0 {
                self.callee = std::mem::take(&mut self.exit);
                if let Some(method) = read(self.callee, EXIT_METHOD) {
                    return Some(Frame { fp: self.callee, pc: 0, callee_fp: 0, kind: FrameKind::Native(method) });
                }
            }
            let callee_fp = Some(self.callee).filter(|&fp| fp != 0)?;
            let (fp, pc): (usize, usize) = (read(callee_fp, 0), read(callee_fp, 8));
            self.callee = fp;
            let kind = if space::BASELINE_CODE.contains(&pc) {
                FrameKind::Baseline(BaselineFrame::at(fp, pc).expect("baseline code calls out only at sites"))
            } else if pc == vm().machine.stubs.call_java_return {
                (self.exit, self.callee) = (read(fp, ENTRY_LINK), 0);
                FrameKind::Entry
            } else {
                FrameKind::Optimised
            };
            Some(Frame { fp, pc, callee_fp, kind })
        }
    }
}

impl Frame {
    /// The height of the lock stack below the locks of the activation `depth` places from this frame's innermost,
    /// given its `height` with them.
    pub fn lock_floor(&self, depth: usize, height: usize) -> usize {
        match self.kind {
            FrameKind::Native(method) => height.saturating_sub(method.flags().is_synchronized().into()),
            FrameKind::Baseline(frame) => frame.lock_floor().map_or(height, |floor| floor.min(height)),
            FrameKind::Optimised => height.saturating_sub(jit::locks_held(self, depth)),
            FrameKind::Entry => height,
        }
    }

    /// Visits the activations in this frame, innermost first.
    #[inline]
    pub fn activations<B>(&self, visit: &mut impl FnMut(JavaFrame) -> ControlFlow<B>) -> ControlFlow<B> {
        match self.kind {
            FrameKind::Native(method) => visit(JavaFrame { method, bci: 0 }),
            FrameKind::Baseline(frame) => visit(JavaFrame { method: frame.method, bci: frame.bci() }),
            FrameKind::Optimised => jit::activations(self, visit),
            FrameKind::Entry => ControlFlow::Continue(()),
        }
    }
}

impl Thread {
    /// The frames stay as they are until this thread next returns to generated code.
    pub fn frames(&self) -> Frames {
        Frames::of(self.record())
    }

    /// Visits this thread's activations, innermost first, until `visit` breaks. A virtual thread's end with its own.
    pub fn walk_stack<B>(&self, mut visit: impl FnMut(JavaFrame) -> ControlFlow<B>) -> Option<B> {
        self.own_frames().try_for_each(|frame| frame.activations(&mut visit)).break_value()
    }
}

impl ThreadRecord {
    pub fn frames(&self, _stopped: &World) -> Frames {
        Frames::of(self)
    }
}

pub(crate) fn visit_frames(frames: Frames, visitor: &mut RootVisitor<'_>) {
    // Deep stacks are mostly recursion, so the last map is often the next.
    let (mut offsets, mut mapped_pc) = (Vec::new(), 0);
    for frame in frames {
        match frame.kind {
            FrameKind::Native(method) => visitor.keep_unit(method.class().unit().id()),
            FrameKind::Baseline(baseline) => {
                visitor.keep_unit(baseline.method.class().unit().id());
                if frame.pc != mapped_pc || baseline.flavour.map.frame.tagged {
                    mapped_pc = frame.pc;
                    offsets.clear();
                    baseline.references(&mut offsets);
                }
                for &offset in &offsets {
                    // SAFETY: the map says that this word of a stopped frame is a reference.
                    unsafe { visitor.visit(frame.fp.wrapping_add_signed(offset as isize) as *mut u32) };
                }
            }
            FrameKind::Optimised => jit::visit_frame(&frame, visitor),
            FrameKind::Entry => {}
        }
    }
}
