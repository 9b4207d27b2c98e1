//! Finding where an exception is caught (JVMS 2.10).
//!
//! The frames stay on the stack until the resume stub drops them, so resolving a handler's class may run Java code
//! and collect in the middle of the search.

use std::sync::atomic::Ordering::Relaxed;

use phin_abi::Resume;
use phin_baseline::Reason;

use super::{BaselineFrame, FrameKind};
use crate::observer::Activity;
use crate::{Handle, MethodRef, Thread, Thrown, errors, jit};

impl Thread {
    pub(crate) fn unwind(&mut self, thrown: Thrown) -> Resume {
        self.announce(Activity::Thrown(self.pending_exception()));
        let mut exception = self.catch(thrown);
        for frame in self.frames() {
            let resume = match frame.kind {
                FrameKind::Native(_) => None,
                FrameKind::Baseline(baseline) => self.unwind_baseline(&baseline, &mut exception),
                FrameKind::Optimised => jit::unwind(self, &frame, &mut exception),
                FrameKind::Entry => {
                    self.throw_object(self.get(exception));
                    Some(Resume { pc: frame.pc, sp: frame.callee_fp + 16, fp: frame.fp, ..Resume::default() })
                }
            };
            if let Some(resume) = resume {
                return resume;
            }
        }
        unreachable!("every stack of Java frames ends in an entry frame")
    }

    fn unwind_baseline(&mut self, frame: &BaselineFrame, exception: &mut Handle) -> Option<Resume> {
        if matches!(frame.site.reason(), Reason::NullCheck | Reason::Fail) && frame.code.profile().is_some() {
            jit::note_fault(frame.method, frame.bci() as u32);
        }
        let started = !matches!(frame.site.reason(), Reason::Entry | Reason::Overflow | Reason::MethodLock);
        if started && let Some(handler) = self.find_handler(frame.method, frame.bci(), exception) {
            // A handler may be all that a loop consists of.
            self.safepoint();
            let mut resume = frame.resume_at(frame.flavour, handler).expect("every handler is compiled");
            resume.arguments[0] = self.get(*exception).word();
            return Some(resume);
        }
        let floor = frame.lock_floor()?;
        let balanced = self.lock_count() == floor + usize::from(started && frame.method.flags().is_synchronized());
        self.release_locks_above(floor);
        if !balanced {
            let thrown = self.throw_with(errors::ILLEGAL_MONITOR_STATE, None, Handle::NULL);
            *exception = self.catch(thrown);
        }
        None
    }

    /// The bci of the handler for an exception at `bci`. If a handler's class cannot be resolved, that error replaces
    /// the exception.
    pub fn find_handler(&mut self, method: MethodRef, bci: usize, exception: &mut Handle) -> Option<usize> {
        let handlers = method.declaration().code()?.handlers().enumerate();
        for (index, handler) in handlers.filter(|(_, handler)| (handler.start..handler.end).contains(&bci)) {
            match handler.catch_type.map(|class| self.resolve_handler_class(method, class, *exception)) {
                Some(Ok(false)) => {}
                Some(Err(thrown)) => *exception = self.catch(thrown),
                None | Some(Ok(true)) => {
                    method.code().inspect(|code| _ = code.handlers_entered.fetch_or(1 << (index % 64), Relaxed));
                    self.announce_routine(Activity::Caught { exception: self.get(*exception), by: method });
                    return Some(handler.handler);
                }
            }
        }
        None
    }

    /// Whether the handler catches `exception`.
    fn resolve_handler_class(
        &mut self,
        method: MethodRef,
        class: phin_classfile::CpIndex,
        exception: Handle,
    ) -> Result<bool, Thrown> {
        let caught = self.resolve_class(method.version(), class)?;
        Ok(self.get(exception).is_instance_of(caught))
    }
}
