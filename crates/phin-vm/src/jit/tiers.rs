//! When a method moves from plain to profiling baseline code, from there to optimised code, and back.
//!
//! Baseline code counts entries and back edges, and calls [`hot`] each time the count runs out: a *tick*.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use phin_abi::{REGISTER_ARGUMENTS, Resume};
use phin_baseline::Reason as Cause;
use phin_baseline::profile::INVOCATIONS;
use phin_classfile::descriptor::{self, Kind};
use phin_opt::Entry;
use phin_opt::runtime::Reason;
use phin_options::Optimise;

use super::code::Code;
use super::{Jit, compiler};
use crate::execution::BaselineFrame;
use crate::{MethodRef, Thread, vm};

/// Entries and back edges after which a method starts to collect a profile.
const WARM: i32 = 250;
/// Entries and back edges in a tick.
const TICK: i32 = 1000;
/// Ticks of profiling after which a method is optimised.
const HOT_TICKS: u32 = 3;
/// Ticks within one call after which its loop is optimised.
const LOOP_TICKS: u32 = 12;
/// After this many retirements, a method is compiled without trusting profiles to be complete, and each further two
/// double the wait for new code.
const FREE_RETIREMENTS: u32 = 8;

/// An instruction that has thrown this often is compiled to throw, rather than to deoptimise.
const FREQUENT_FAULTS: u32 = 12;

/// See [`Jit::hold_back`](super::Jit::hold_back).
pub(super) static IS_HELD_BACK: AtomicBool = AtomicBool::new(false);

/// What the optimiser keeps for each method that has run.
#[derive(Default)]
pub struct MethodState(Mutex<Option<Box<Tier>>>);

#[derive(Default)]
pub(super) struct Tier {
    /// Since profiling last began.
    pub ticks: u32,
    /// The profile's count of invocations at the last tick, and the ticks since it changed.
    invocations: u32,
    loop_ticks: u32,
    retirements: u32,
    /// What has been asked of the compiler, or refused by it.
    pub requested: Vec<Entry>,
    /// The live code: its address and length.
    installed: Vec<(Entry, usize, u32)>,
    traps: Vec<(u32, Reason)>,
    /// How often the instruction at each bci has thrown by itself.
    faults: Vec<(u32, u32)>,
}

impl Tier {
    fn find(&self, wanted: Entry) -> Option<(usize, u32)> {
        self.installed.iter().find(|code| code.0 == wanted).map(|code| (code.1, code.2))
    }
}

pub(super) fn tier<'a>(method: MethodRef) -> MappedMutexGuard<'a, Tier> {
    MutexGuard::map(method.code().expect("the method has run").jit.0.lock(), |tier| &mut **tier.get_or_insert_default())
}

fn inspect<T>(method: MethodRef, look: impl FnOnce(&Tier) -> T) -> Option<T> {
    method.code()?.jit.0.lock().as_deref().map(look)
}

pub(super) fn optimised_size(method: MethodRef) -> u32 {
    inspect(method, |tier| tier.find(Entry::Call)).flatten().map_or(0, |code| code.1)
}

pub(super) fn retires_often(method: MethodRef) -> bool {
    inspect(method, |tier| tier.retirements >= FREE_RETIREMENTS) == Some(true)
}

pub(super) fn has_trapped(method: MethodRef, bci: u32, reason: Reason) -> bool {
    inspect(method, |tier| tier.traps.contains(&(bci, reason))) == Some(true)
}

pub(super) fn note_trap(method: MethodRef, bci: u32, reason: Reason) {
    let traps = &mut tier(method).traps;
    if !traps.contains(&(bci, reason)) {
        traps.push((bci, reason));
    }
}

/// Counts an exception that the instruction has thrown by itself, in a method that is being profiled.
pub(crate) fn note_fault(method: MethodRef, bci: u32) {
    let Tier { faults, traps, .. } = &mut *tier(method);
    let index = faults.iter().position(|fault| fault.0 == bci).unwrap_or_else(|| {
        faults.push((bci, 0));
        faults.len() - 1
    });
    faults[index].1 = faults[index].1.saturating_add(1);
    traps.extend((faults[index].1 == FREQUENT_FAULTS).then_some((bci, Reason::Exception)));
}

/// For a method that will never be optimised.
pub(super) fn stop_profiling(method: MethodRef) {
    if let Some((code, profile)) = method.code().and_then(|code| Some((code, code.profile()?))) {
        method.replace_entry(profile.code.start, code.plain.start);
        code.set_counter(i32::MAX);
    }
}

impl Code {
    pub fn enable(&self) {
        let mut tier = tier(self.method);
        tier.installed.push((self.entry, self.range.start, self.range.len() as u32));
        match self.entry {
            Entry::Call => self.method.set_entry(self.range.start),
            // The loop looks for its code at the next tick.
            Entry::Loop { .. } => self.method.code().expect("the method has run").set_counter(0),
        }
    }

    /// Sends new calls back to profiling code.
    pub fn retire(&self) {
        let mut tier = tier(self.method);
        if self.retired.swap(true, Relaxed) {
            return;
        }
        tier.installed.retain(|code| code.1 != self.range.start);
        (tier.ticks, tier.loop_ticks, tier.retirements) = (HOT_TICKS / 2, LOOP_TICKS / 2, tier.retirements + 1);
        let profile = self.method.code().and_then(|code| code.profile()).expect("only profiled methods are optimised");
        self.method.replace_entry(self.range.start, profile.code.start);
    }
}

pub(super) fn got_hot(method: MethodRef) -> bool {
    let tier = tier(method);
    tier.ticks >= HOT_TICKS || tier.retirements > 0
}

/// The method's profile is ripe from the start, so its next tick has it optimised.
pub(super) fn expect_hot(method: MethodRef) {
    tier(method).ticks = HOT_TICKS;
}

impl Jit {
    /// What a method's counter starts at.
    pub(crate) fn first_count(&self) -> i32 {
        match self.policy {
            Optimise::Never => i32::MAX,
            Optimise::Hot => WARM,
            Optimise::Always => 0,
        }
    }
}

/// The frame's counter has run out, on entry or at a back edge. The result says where to go on, if not in place.
pub(crate) fn hot(t: &mut Thread, frame: &BaselineFrame) -> Option<Resume> {
    let (method, policy, was_profiled) = (frame.method, vm().jit.policy, frame.code.profile().is_some());
    frame.code.set_counter(i32::MAX);
    if policy == Optimise::Never || method.stays_baseline() || method.is_obsolete() {
        return None;
    }
    if IS_HELD_BACK.load(Relaxed) {
        frame.code.set_counter(TICK);
        return None;
    }
    let profile = method.ensure_profile().ok()?;
    let locks = frame.lock_floor().map_or(0, |floor| t.lock_count() - floor) as u32;
    let in_loop = frame.site.reason() == Cause::BackEdge;
    let here = if in_loop {
        (frame.site.operand == 0).then_some(Entry::Loop { bci: frame.bci() as u32, locks })
    } else {
        Some(Entry::Call)
    };
    if policy == Optimise::Always {
        compile_at_once(t, frame, here);
    } else if was_profiled {
        count_tick(t, frame, here, profile.words()[INVOCATIONS].load(Relaxed));
    } else {
        frame.code.set_counter(TICK);
    }
    match here.and_then(|entry| tier(method).find(entry)) {
        Some((start, _)) if in_loop => Some(enter_loop(t, frame, start)),
        Some((start, _)) => call_again(frame, start),
        None => in_loop.then(|| frame.resume_at(&profile.code, frame.bci()))?,
    }
}

fn count_tick(t: &mut Thread, frame: &BaselineFrame, here: Option<Entry>, invocations: u32) {
    let mut tier = tier(frame.method);
    frame.code.set_counter(TICK << (tier.retirements.saturating_sub(FREE_RETIREMENTS) / 2).min(12));
    tier.ticks = tier.ticks.saturating_add(1);
    tier.loop_ticks =
        if std::mem::replace(&mut tier.invocations, invocations) == invocations { tier.loop_ticks + 1 } else { 0 };
    let call = (tier.ticks >= HOT_TICKS && invocations > 1).then_some(Entry::Call);
    let long_loop = here.filter(|_| tier.loop_ticks >= LOOP_TICKS);
    let wanted = [long_loop, call]
        .into_iter()
        .flatten()
        .find(|entry| tier.find(*entry).is_none() && !tier.requested.contains(entry));
    if let Some(entry) = wanted {
        tier.requested.push(entry);
        if entry != Entry::Call {
            tier.loop_ticks = 0;
        }
        drop(tier);
        if vm().options.switches.batch {
            compiler::compile(t, frame.method, entry)
        } else {
            compiler::request(frame.method, entry)
        }
    }
}

/// The stress mode. Code that has been retired waits a little longer each time, so that its method gets resolved.
fn compile_at_once(t: &mut Thread, frame: &BaselineFrame, here: Option<Entry>) {
    let mut tier = tier(frame.method);
    frame.code.set_counter((1 << (2 * tier.retirements).min(24)) - 1);
    if let Some(entry) = here.filter(|&entry| tier.find(entry).is_none() && !tier.requested.contains(&entry)) {
        tier.requested.push(entry);
        drop(tier);
        compiler::compile(t, frame.method, entry);
    }
}

/// Goes to `code` as if the frame's caller had just called it.
fn replace_frame(frame: &BaselineFrame, code: usize, arguments: [u64; REGISTER_ARGUMENTS]) -> Resume {
    // SAFETY: every frame starts with its caller's frame pointer.
    let fp = unsafe { *(frame.fp as *const usize) };
    Resume { pc: code, sp: frame.fp + 8, fp, arguments, ..Resume::default() }
}

fn enter_loop(t: &Thread, frame: &BaselineFrame, code: usize) -> Resume {
    let mut locals = t.record().frame_image.borrow_mut();
    locals.clear();
    locals.extend((0..frame.flavour.map.frame.max_locals.into()).map(|index| frame.local(index)));
    replace_frame(frame, code, [locals.as_ptr() as u64; REGISTER_ARGUMENTS])
}

/// For a frame that has only just been entered. Arguments on the stack may have gone stale, so it must have none.
fn call_again(frame: &BaselineFrame, code: usize) -> Option<Resume> {
    let receiver = (!frame.method.flags().is_static()).then_some(1);
    let sizes = receiver
        .into_iter()
        .chain(descriptor::parameters(frame.method.descriptor()).map(|found| Kind::of(found).slots()));
    let (mut arguments, mut local) = ([0; REGISTER_ARGUMENTS], 0);
    for (index, size) in sizes.enumerate() {
        *arguments.get_mut(index)? = if size == 2 { frame.local(local) } else { (frame.local(local) as u32).into() };
        local += size;
    }
    Some(replace_frame(frame, code, arguments))
}
