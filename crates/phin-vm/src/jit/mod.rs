//! Tiering: when a method moves from plain to profiling baseline code, and from there to optimised code.

use std::io;
use std::ops::ControlFlow;

use parking_lot::Mutex;
use phin_abi::{Resume, TypeCounts};
use phin_baseline::Reason;
use phin_heap::{RootVisitor, Scope, Survivors};
use phin_options::{Optimise, Options};

use crate::execution::{BaselineFrame, Frame, JavaFrame};
use crate::thread::World;
use crate::{ClassRef, Handle, MethodRef, Thread};

/// Entries and back edges after which a method starts to collect a profile.
const WARM: i32 = 250;

pub struct Jit {
    policy: Optimise,
    /// Profiles name classes weakly, so unloading must go through them.
    profiled: Mutex<Vec<MethodRef>>,
}

/// What the optimiser keeps for each method that has run.
#[derive(Default)]
pub struct MethodState {}

impl Jit {
    pub(crate) fn new(options: &Options) -> io::Result<Jit> {
        Ok(Jit { policy: options.switches.optimise, profiled: Mutex::default() })
    }

    /// What a method's counter starts at.
    pub(crate) fn first_count(&self) -> i32 {
        if self.policy == Optimise::Never { i32::MAX } else { WARM }
    }

    pub(crate) fn note_profiled(&self, method: MethodRef) {
        self.profiled.lock().push(method);
    }

    /// `class` has joined the hierarchy, and has no instances yet.
    pub(crate) fn class_defined(&self, _t: &mut Thread, _class: ClassRef) {}

    /// The target of a `java.lang.invoke.CallSite` has been changed.
    pub fn call_site_changed(&self, _t: &mut Thread, _call_site: Handle) {}

    pub(crate) fn visit_roots(&self, _scope: Scope, _visitor: &mut RootVisitor<'_>) {}

    /// Called before dead units are freed.
    pub(crate) fn sweep(&self, _world: &World, survivors: &Survivors<'_>) {
        if survivors.scope() == Scope::Young {
            return;
        }
        let is_live = |class: ClassRef| survivors.is_unit_live(class.unit().id());
        let mut profiled = self.profiled.lock();
        profiled.retain(|method| is_live(method.class()));
        for profile in profiled.iter().filter_map(|method| method.code()?.profile()) {
            for record in profile.layout.type_records() {
                let rows = &profile.words()[record + std::mem::offset_of!(TypeCounts, classes) / 4..][..4];
                for row in rows.chunks(2) {
                    // SAFETY: a profile names only classes that were loaded when this pass began.
                    let class = unsafe { ClassRef::from_address(row[0].load(std::sync::atomic::Ordering::Relaxed)) };
                    if class.is_some_and(|class| !is_live(class)) {
                        row.iter().for_each(|word| word.store(0, std::sync::atomic::Ordering::Relaxed));
                    }
                }
            }
        }
    }
}

/// The frame's counter has run out, on entry or at a back edge. The result says where to go on, if not in place.
pub(crate) fn hot(_t: &mut Thread, frame: &BaselineFrame) -> Option<Resume> {
    frame.code.set_counter(i32::MAX);
    let profile = frame.method.ensure_profile().ok()?;
    (frame.site.reason() == Reason::BackEdge).then(|| frame.resume_at(&profile.code, frame.bci())).flatten()
}

/// Visits the activations in an optimised frame, innermost first.
pub(crate) fn activations<B>(_frame: &Frame, _visit: &mut impl FnMut(JavaFrame) -> ControlFlow<B>) -> ControlFlow<B> {
    unreachable!("no code is optimised")
}

/// Visits an optimised frame's references, and keeps its classes loaded.
pub(crate) fn visit_frame(_frame: &Frame, _visitor: &mut RootVisitor<'_>) {
    unreachable!("no code is optimised")
}

/// Where an optimised frame catches `exception`, if it does. Otherwise its locks are released.
pub(crate) fn unwind(_t: &mut Thread, _frame: &Frame, _exception: &mut Handle) -> Option<Resume> {
    unreachable!("no code is optimised")
}

/// In a signal handler: the stub that a null dereference at `pc` calls, with `pc + 1` as its return address.
pub(crate) fn null_trap(_pc: usize) -> Option<usize> {
    None
}
