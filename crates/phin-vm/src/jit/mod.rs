//! The optimiser's place in the VM.
//!
//! | module | job |
//! | --- | --- |
//! | `memory` | profiles from earlier runs |
//! | `tiers` | when a method is profiled, optimised and sent back |
//! | `compiler`, `view`, `constancy` | the compiler's thread, and the VM's answers to it |
//! | `code`, `space`, `dependencies` | installed code, its memory, and what it assumes |
//! | `frames`, `services`, `deoptimise` | running code's frames, its calls into the VM, and its way back |

mod code;
mod compiler;
mod constancy;
mod deoptimise;
mod dependencies;
mod frames;
mod memory;
mod services;
mod space;
mod tiers;
mod view;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{fmt, io};

pub use frames::method_at;
pub(crate) use frames::{activations, freeze, locks_held, null_trap, references, thaw, unwind, visit_frame};
use parking_lot::Mutex;
use phin_abi::TypeCounts;
use phin_heap::{Scope, Survivors};
use phin_options::{Optimise, Options};
use phin_stubs::optimised::OptimisedStubs;
use rustc_hash::FxHashMap;
pub use tiers::MethodState;
pub(crate) use tiers::{hot, note_fault};

use crate::thread::World;
use crate::{ClassRef, MethodRef, vm};

pub struct Jit {
    policy: Optimise,
    /// Profiles name classes weakly, so unloading must go through them.
    profiled: Mutex<Vec<MethodRef>>,
    keyed_classes: memory::KeyedClasses,
    /// Counts the classes defined.
    hierarchy_version: AtomicUsize,
    /// Counts the pauses in which classes have been redefined.
    redefinitions: AtomicUsize,
    /// The answers that `constancy` has worked out.
    rewrites_constants: Mutex<FxHashMap<ClassRef, bool>>,
    compile_nanoseconds: AtomicU64,
    /// Made when the first method is hot; `None` if it could not be.
    optimiser: OnceLock<Option<Optimiser>>,
}

struct Optimiser {
    stubs: OptimisedStubs,
    space: space::Space,
    registry: Mutex<code::Registry>,
    queue: compiler::Queue,
}

/// For when optimised code is known to exist.
fn optimiser() -> &'static Optimiser {
    vm().jit.started().expect("optimised code exists")
}

impl Jit {
    pub(crate) fn new(options: &Options) -> io::Result<Jit> {
        let (profiled, hierarchy_version, rewrites_constants, compile_nanoseconds, optimiser) = Default::default();
        let policy = options.switches.optimise;
        Ok(Jit {
            policy,
            redefinitions: AtomicUsize::new(0),
            profiled,
            keyed_classes: Default::default(),
            hierarchy_version,
            rewrites_constants,
            compile_nanoseconds,
            optimiser,
        })
    }

    /// The time spent optimising so far.
    pub fn compile_time(&self) -> Duration {
        Duration::from_nanos(self.compile_nanoseconds.load(Relaxed))
    }

    /// While this is on, no method counts as hot, so no field is taken for a constant.
    pub fn hold_back(&self, on: bool) {
        tiers::IS_HELD_BACK.store(on, Relaxed);
    }

    fn started(&self) -> Option<&Optimiser> {
        self.optimiser.get()?.as_ref()
    }

    fn start(&self) -> Option<&Optimiser> {
        let create = || {
            let space = phin_opt::is_supported().then(space::Space::reserve)?.ok()?;
            let (machine, on_service, on_trap) =
                (&vm().machine, services::on_service as *const (), services::on_trap as *const ());
            let stubs = machine.install_stubs(|emitter| {
                OptimisedStubs::generate(emitter, &machine.stubs, on_service as usize, on_trap as usize)
            });
            Some(Optimiser { stubs, space, registry: Mutex::default(), queue: compiler::Queue::default() })
        };
        self.optimiser.get_or_init(create).as_ref()
    }

    fn log(&self, event: fmt::Arguments<'_>) {
        if vm().logs("jit") {
            // In one piece, since standard error has no buffer.
            let line = format!("[{:.3}s jit] {event}\n", vm().started.elapsed().as_secs_f64());
            eprint!("{line}");
        }
    }

    pub(crate) fn note_profiled(&self, method: MethodRef, profile: &crate::execution::Profile) {
        if self.recall_profile(method, profile) == Some(true) {
            tiers::expect_hot(method);
        }
        self.profiled.lock().push(method);
    }

    /// Called before dead units are freed.
    pub(crate) fn sweep(&self, _world: &World, survivors: &Survivors<'_>) {
        self.started().inspect(|optimiser| optimiser.sweep(survivors));
        if survivors.scope() == Scope::Young {
            return;
        }
        let is_live = |class: ClassRef| survivors.is_unit_live(class.unit().id());
        self.started().inspect(|optimiser| optimiser.queue.forget_dead(is_live));
        self.rewrites_constants.lock().retain(|&class, _| is_live(class));
        self.keyed_classes.forget_dead(is_live);
        let mut profiled = self.profiled.lock();
        profiled.retain(|method| is_live(method.class()));
        for profile in profiled.iter().filter_map(|method| method.code()?.profile()) {
            for record in profile.layout.type_records() {
                let rows = &profile.words()[record + std::mem::offset_of!(TypeCounts, classes) / 4..][..4];
                for row in rows.chunks(2) {
                    // SAFETY: a profile names only classes that were loaded when this pass began.
                    let class = unsafe { ClassRef::from_address(row[0].load(Relaxed)) };
                    if class.is_some_and(|class| !is_live(class)) {
                        row.iter().for_each(|word| word.store(0, Relaxed));
                    }
                }
            }
        }
    }
}
