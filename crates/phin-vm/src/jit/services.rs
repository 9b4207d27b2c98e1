//! What optimised code leaves to the VM: the slow paths of its own operations, and traps.

use std::sync::atomic::Ordering::Relaxed;

use phin_opt::runtime::{ClassId, Reason};
use phin_opt::sites::Activation;
use phin_opt::{Fault, Resume, Service};

use super::deoptimise::Continuation;
use super::frames::OptimisedFrame;
use super::tiers;
use super::view::{class_of, method_of};
use crate::execution::Outcome;
use crate::thread::ThreadRecord;
use crate::{Handle, JResult, Thread, vm};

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
        Service::Fault(fault) => new_fault(t, fault, [word(0) as u32, word(1) as u32])?,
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

/// Throws whatever goes wrong in making the exception, since the code knows the class of the result.
fn new_fault(t: &mut Thread, fault: Fault, details: [u32; 2]) -> JResult<Handle> {
    let (name, [first, second]) = (fault.class_name(), details.map(|detail| detail as i32));
    let class = |index: usize| class_of(ClassId(details[index]));
    let thrown = match fault {
        Fault::Null => t.throw_null_pointer(),
        Fault::Divide => t.throw_zero_divisor(),
        Fault::Size => t.array_length(first).expect_err("the length is negative"),
        Fault::Index => t.throw_array_index(first, second as usize),
        Fault::Cast => t.throw_class_cast(class(0), class(1)),
        Fault::Store => t.throw(name, class(0).external_name()),
    };
    if t.pending_exception().class().name() == name.as_bytes() { Ok(t.catch(thrown)) } else { Err(thrown) }
}

fn trap(t: &mut Thread) -> JResult<Outcome> {
    let frame = OptimisedFrame::caller_of_stub(t);
    if let Resume::Trap(reason) = frame.site.header.resume {
        let Activation { method, bci, .. } = frame.site.frames().next().expect("a site has a frame").activation;
        let method = method_of(method);
        if reason == Reason::Exception {
            tiers::note_fault(method, bci)
        } else {
            tiers::note_trap(method, bci, reason)
        }
        if tiers::has_trapped(method, bci, reason) && !frame.code.retired.load(Relaxed) {
            vm().jit.log(format_args!("trap {reason:?} in {:?} at {method:?} {bci}", frame.code.method));
            frame.code.retire();
        }
    }
    let resume = frame.deoptimise(t, Continuation::AtSite)?;
    Ok(Outcome::resuming(t, resume))
}
