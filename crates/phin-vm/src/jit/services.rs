//! What optimised code leaves to the VM: the slow paths of its own operations, and traps.

use std::sync::atomic::Ordering::Relaxed;

use phin_opt::runtime::{ClassId, Reason};
use phin_opt::{Resume, Service};

use super::deoptimise::Continuation;
use super::frames::OptimisedFrame;
use super::view::{class_of, method_of};
use crate::execution::Outcome;
use crate::thread::ThreadRecord;
use crate::{JResult, Thread, vm};

pub(super) unsafe extern "C" fn on_service(record: *const ThreadRecord) -> Outcome {
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, |t| serve(t).map(Outcome::returning)) }
}

pub(super) unsafe extern "C" fn on_trap(record: *const ThreadRecord) -> Outcome {
    // SAFETY: only the stub calls this.
    unsafe { Outcome::of(record, trap) }
}

fn serve(t: &mut Thread) -> JResult<u64> {
    let frame = OptimisedFrame::caller_of_stub(t);
    // SAFETY: each service is passed the words that are read below.
    let word = |index: usize| unsafe { *(frame.sp() as *const u64).add(index) };
    // SAFETY: a service's object has been valid since the last safepoint.
    let object = |t: &Thread| t.handle(unsafe { t.obj_from_word(word(0)) });
    let class = || class_of(ClassId(word(0) as u32));
    let created = match frame.site.header.service.expect("the stub is called for a service") {
        Service::Poll => {
            if frame.site.header.resume == Resume::Entry && frame.sp() < t.record().stack_limit.get() {
                t.check_stack()?;
            }
            return t.poll().map(|()| 0);
        }
        Service::Lock => return t.lock_or_unmount(object(t)).map(|()| 0),
        // This reaches no safepoint, so the frame cannot be sent back to unlock again.
        Service::Unlock => return Ok(t.unlock(t.get(object(t)), 0).into()),
        Service::Throw => return Err(t.throw_object(t.get(object(t)))),
        Service::New => {
            let created = t.new_instance(class())?;
            // The code does not mark cards for its first stores, and the object may be old.
            // SAFETY: the range is that of an object.
            unsafe { phin_heap::mark_cards(t.get(created).raw().address(), t.get(created).size()) };
            created
        }
        Service::NewArray => t.new_array(class(), word(1) as usize)?,
        Service::NewMultiArray => {
            let lengths: Vec<_> = (0..word(1) as usize).map(|index| word(2 + index) as i32).collect();
            t.new_multi_array(class(), &lengths)?
        }
    };
    Ok(t.get(created).word())
}

fn trap(t: &mut Thread) -> JResult<Outcome> {
    let frame = OptimisedFrame::caller_of_stub(t);
    if let Resume::Trap(reason) = frame.site.header.resume
        && reason != Reason::Exception
    {
        let activation = frame.site.frames().next().expect("a site has a frame").activation;
        let method = method_of(activation.method);
        if !frame.code.retired.load(Relaxed) {
            vm().jit.log(format_args!("trap {reason:?} in {:?} at {method:?} {}", frame.code.method, activation.bci));
        }
        super::tiers::note_trap(method, activation.bci, reason);
        frame.code.retire();
    }
    let resume = frame.deoptimise(t, Continuation::AtSite)?;
    Ok(Outcome::resuming(t, resume))
}
