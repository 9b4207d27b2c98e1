//! Optimised frames: their activations, their roots and their exceptions.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use phin_abi::Resume;
use phin_heap::RootVisitor;
use phin_opt::Service;
use phin_opt::runtime::Spot;
use phin_opt::sites::{Place, RETURN_ADDRESS_SLOT, Site};
use phin_stubs::optimised::saved_register;

use super::code::Code;
use super::deoptimise::Continuation;
use super::optimiser;
use super::view::method_of;
use crate::execution::{Frame, JavaFrame};
use crate::{Handle, Thread, errors};

/// A frame of the current thread, or of one that is stopped.
#[derive(Clone, Copy)]
pub(super) struct OptimisedFrame {
    pub fp: usize,
    callee_fp: usize,
    pc: usize,
    pub code: &'static Code,
    pub site: Site<'static>,
}

impl OptimisedFrame {
    #[inline(always)]
    pub fn of(frame: &Frame) -> OptimisedFrame {
        let (optimiser, true_address) = (optimiser(), frame.fp.wrapping_add_signed(RETURN_ADDRESS_SLOT as isize));
        // SAFETY: `trap_on_return` fills the slot before it redirects the return, and the frame keeps its code.
        let (pc, code) = unsafe {
            let pc =
                if frame.pc == optimiser.stubs.lazy_trap { *(true_address as *const u32) as usize } else { frame.pc };
            (pc, optimiser.space.code_at(pc))
        };
        let site = code.sites.at((pc - code.range.start) as u32).expect("optimised code calls out only at sites");
        OptimisedFrame { fp: frame.fp, callee_fp: frame.callee_fp, pc, code, site }
    }

    /// The frame that has called one of the optimiser's stubs.
    pub fn caller_of_stub(t: &Thread) -> OptimisedFrame {
        OptimisedFrame::of(&t.frames().next().expect("the stub has a caller"))
    }

    pub fn sp(&self) -> usize {
        self.callee_fp + 16
    }

    /// Only a frame that has called one of the optimiser's stubs has values in registers.
    pub fn address(&self, place: Place) -> usize {
        match place {
            Place::Register(number) => self.callee_fp.wrapping_add_signed(saved_register(number) as isize),
            Place::Stack(offset) => self.fp.wrapping_add_signed(offset as isize),
        }
    }

    /// Has the frame deoptimised when its callee returns.
    pub fn trap_on_return(&self) {
        // SAFETY: the frame is stopped, and the compiler has reserved the slot.
        unsafe {
            (self.address(Place::Stack(RETURN_ADDRESS_SLOT)) as *mut u32).write(self.pc as u32);
            ((self.callee_fp + 8) as *mut usize).write(optimiser().stubs.lazy_trap);
        }
    }
}

/// Visits the activations in an optimised frame, innermost first.
#[inline]
pub(crate) fn activations<B>(frame: &Frame, visit: &mut impl FnMut(JavaFrame) -> ControlFlow<B>) -> ControlFlow<B> {
    for frame in OptimisedFrame::of(frame).site.frames() {
        visit(JavaFrame { method: method_of(frame.activation.method), bci: frame.activation.bci as usize })?;
    }
    ControlFlow::Continue(())
}

/// How many entries of the lock stack belong to the activation `depth` places from an optimised frame's innermost.
pub(crate) fn locks_held(frame: &Frame, depth: usize) -> usize {
    let site = OptimisedFrame::of(frame).site;
    // The site of a lock counts it already.
    let awaited = depth == 0 && site.header.service == Some(Service::Lock);
    site.frames().nth(depth).map_or(0, |frame| frame.activation.locks as usize - usize::from(awaited))
}

/// Visits an optimised frame's references, and keeps its classes loaded.
pub(crate) fn visit_frame(frame: &Frame, visitor: &mut RootVisitor<'_>) {
    let frame = OptimisedFrame::of(frame);
    frame.code.keep(visitor);
    // SAFETY: the site says that these words of a stopped frame are references.
    frame.site.visit_roots(|place| unsafe { visitor.visit(frame.address(place) as *mut u32) });
}

/// Where an optimised frame catches `exception`, if it does. Otherwise its locks are released.
#[inline]
pub(crate) fn unwind(t: &mut Thread, frame: &Frame, exception: &mut Handle) -> Option<Resume> {
    if OptimisedFrame::of(frame).site.header.passes_exceptions { None } else { catch_or_unlock(t, frame, exception) }
}

fn catch_or_unlock(t: &mut Thread, outer: &Frame, exception: &mut Handle) -> Option<Resume> {
    let frame = OptimisedFrame::of(outer);
    let header = frame.site.header;
    if let Some(pad) = header.landing_pad.filter(|_| !frame.code.broken.load(Relaxed)) {
        let pc = frame.code.range.start + pad as usize;
        return Some(Resume { pc, sp: frame.sp(), fp: frame.fp, rax: t.get(*exception).word(), ..Resume::default() });
    }
    for (depth, activation) in frame.site.frames().map(|frame| frame.activation).enumerate() {
        let (method, started) = (method_of(activation.method), depth > 0 || header.resume != phin_opt::Resume::Entry);
        if started && let Some(handler) = t.find_handler(method, activation.bci as usize, exception) {
            if !frame.code.handlers.contains(&Spot { method: activation.method, bci: handler as u32 }) {
                frame.code.retire();
            }
            match frame.deoptimise(t, Continuation::Catch { depth, handler, exception: *exception }) {
                Ok(resume) => return Some(resume),
                Err(thrown) => *exception = t.catch(thrown),
            }
        }
        let locks = locks_held(outer, depth);
        t.release_locks_above(t.lock_count() - locks);
        if started
            && locks + activation.elided_locks.count_ones() as usize != usize::from(method.flags().is_synchronized())
        {
            let thrown = t.throw_with(errors::ILLEGAL_MONITOR_STATE, None, Handle::NULL);
            *exception = t.catch(thrown);
        }
    }
    None
}

/// In a signal handler: the stub that a null dereference at `pc` calls, with `pc + 1` as its return address.
pub(crate) fn null_trap(pc: usize) -> Option<usize> {
    // SAFETY: the faulting thread is running this code.
    let code = unsafe { optimiser().space.code_at(pc) };
    code.sites.at((pc + 1 - code.range.start) as u32).map(|_| optimiser().stubs.trap)
}

/// For a crash report: the method whose code holds `pc`, and whether `pc` is a site.
///
/// # Safety
/// The calling thread is running that code.
pub unsafe fn method_at(pc: usize) -> (crate::MethodRef, bool) {
    // SAFETY: as the caller promises.
    let code = unsafe { optimiser().space.code_at(pc) };
    (code.method, code.sites.at((pc - code.range.start) as u32).is_some())
}

/// Keeps the code of a frame that is leaving its thread's stack.
pub(crate) fn freeze(frame: &Frame) {
    OptimisedFrame::of(frame).code.frozen_frames.fetch_add(1, Relaxed);
}

/// Undoes [`freeze`], and catches up with a dependency that has failed since.
pub(crate) fn thaw(frame: &Frame) {
    let frame = OptimisedFrame::of(frame);
    frame.code.frozen_frames.fetch_sub(1, Relaxed);
    if frame.code.broken.load(Relaxed) {
        frame.trap_on_return();
    }
}

/// Gives the address of each of an optimised frame's references.
pub(crate) fn references(frame: &Frame, mut visit: impl FnMut(usize)) {
    let frame = OptimisedFrame::of(frame);
    frame.site.visit_roots(|place| visit(frame.address(place)));
}
