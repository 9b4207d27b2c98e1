//! Creating the VM, and taking the JDK through its three phases of initialisation.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;

use jni_sys::{JNIEnv, JavaVM};
use phin_classfile::descriptor::Kind;
use phin_classpath::Jdk;
use phin_options::Options;
use phin_vm::exception::Backtrace;
use phin_vm::thread::STACK_RESERVE;
use phin_vm::versions::running_name;
use phin_vm::{Handle, JResult, KnownClass, KnownField, KnownMethod, Obj, Reference, Thread, Vm, classes, vm};

use super::{archive, first_thread, lifecycle, machine, signals};
use crate::boundary::Env;
use crate::versions::{Changed, MODULES, REFLECTION_ON_HANDLES, SECURITY_MANAGER};
use crate::{host, jni};

pub(crate) const DEFAULT_STACK: u64 = 1 << 20;
const LONGEST_CAUSE_CHAIN: usize = 16;
/// With these seeds, an archive does not depend on the first phase, nor a program on whether there was an archive.
const MODULE_HASHES: NonZeroU32 = NonZeroU32::new(0x85eb_ca6b).unwrap();
const PROGRAM_HASHES: NonZeroU32 = NonZeroU32::new(0xc2b2_ae35).unwrap();

const SYSTEM: &str = "java/lang/System";
const GROUP: &str = "java/lang/ThreadGroup";
static CAUSE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "cause");
static PHASE_1: KnownMethod = KnownMethod::new(SYSTEM, "initPhase1", "()V");
static PHASE_2: KnownMethod = KnownMethod::new(SYSTEM, "initPhase2", "(ZZ)I");
static PHASE_3: KnownMethod = KnownMethod::new(SYSTEM, "initPhase3", "()V");
static ONLY_PHASE: KnownMethod = KnownMethod::new(SYSTEM, "initializeSystemClass", "()V");
static SYSTEM_GROUP: KnownMethod = KnownMethod::new(GROUP, "<init>", "()V");
static CHILD_GROUP: Changed = Changed::new(
    GROUP,
    "<init>",
    SECURITY_MANAGER,
    ["(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"],
);
static HANDLE_NATIVES: KnownClass = KnownClass::new("java/lang/invoke/MethodHandleNatives");
static UNSAFE_CONSTANTS: KnownClass = KnownClass::new("jdk/internal/misc/UnsafeConstants");
/// The library counts on its VM to have initialised these before the first phase. JDK 8 lacks the first.
static EARLY: [KnownClass; 3] = [
    KnownClass::new("java/lang/Module"),
    KnownClass::new("java/lang/reflect/Method"),
    KnownClass::new("java/lang/ref/Finalizer"),
];
static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;");

/// The size of an OS stack that gives Java code `requested` bytes, or by default what `-Xss` says.
pub(super) fn stack_size(options: &Options, requested: Option<u64>) -> usize {
    let usable = requested.or(options.memory.thread_stack).filter(|&size| size > 0).unwrap_or(DEFAULT_STACK);
    (usable.max(64 << 10) as usize).saturating_add(STACK_RESERVE)
}

/// The stack that the thread which calls [`create_vm`] should have.
pub fn main_stack_size(options: &Options) -> usize {
    stack_size(options, None)
}

/// Starts the VM, with the calling thread as "main". The error is what follows "Error occurred during initialization
/// of VM". Another thread must be in [`serve_vm`](super::serve_vm).
pub fn create_vm(options: &Options, jdk: Jdk) -> Result<(*mut JavaVM, *mut JNIEnv), String> {
    crate::versions::check(&jdk)?;
    let max_heap = options.memory.heap_limit(machine::memory) as usize;
    let vm = Vm::create(options.clone(), jdk, max_heap, &host::Jdk).map_err(|error| error.to_string())?;
    let record = vm.threads.register().map_err(|error| error.to_string())?;
    jni::equip(&record);
    let mut thread = Thread::attach(record);
    let mut step = |step: fn(&mut Thread) -> JResult<()>| {
        thread.scope(|t| step(t).map_err(|thrown| describe_failure(t, t.catch(thrown))))
    };
    step(load_first_classes)?;
    // By now the first thread has usually done the work.
    jni::load_libjava()?;
    step(start_library)?;
    let env = Env::of(thread.record());
    thread.leave_for_native();
    Ok((jni::java_vm(), env.as_ptr()))
}

/// The exception and its causes, with their traces. Too little of the library may work for it to print them.
fn describe_failure(t: &Thread, exception: Handle) -> String {
    let cause = |&exception: &_| Obj::reference(exception, &CAUSE).non_null().filter(|&cause| cause != exception);
    let describe = |exception| {
        let frames = Backtrace::of(exception).into_iter().flat_map(|trace| trace.entries);
        frames.fold(t.describe_exception(exception), |text, frame| format!("{text}\n\tat {:?}", frame.method))
    };
    let chain = std::iter::successors(Some(t.get(exception)), cause).take(LONGEST_CAUSE_CHAIN);
    chain.map(describe).collect::<Vec<_>>().join("\nCaused by: ")
}

fn lap(name: &str) {
    if vm().logs("boot") {
        let (classes, code) = (vm().loaders.loaded.load(Relaxed), vm().metadata.code_used() >> 10);
        eprintln!("[boot] {name} at {:.2?}, {classes} classes, {code} KB of code", vm().started.elapsed());
    }
}

/// Runs no Java code.
fn load_first_classes(t: &mut Thread) -> JResult<()> {
    t.bootstrap()?;
    lap("first classes");
    archive::open(t)?;
    lap("archive");
    Ok(())
}

fn start_library(t: &mut Thread) -> JResult<()> {
    classes::STRING.initialised(t)?;
    let first_phase = if MODULES.apply() { &PHASE_1 } else { &ONLY_PHASE };
    first_phase.resolve(t)?;
    classes::CLASS.initialised(t)?;
    if !crate::versions::LEGACY.apply() {
        set_unsafe_constants(t)?;
    }
    let (system, name) = (SYSTEM_GROUP.construct(t, &[])?, t.new_string("main")?);
    // Where there may be a security manager, a first argument selects the constructor that does not ask it.
    let arguments = [Handle::NULL.into(), system.into(), name.into()];
    let main = CHILD_GROUP.current().construct(t, &arguments[usize::from(!SECURITY_MANAGER.apply())..])?;
    lifecycle::become_main_thread(t, main, name)?;
    t.prepare_errors()?;
    EARLY[usize::from(!MODULES.apply())..].iter().try_for_each(|class| class.initialised(t).map(drop))?;
    lap("core classes");

    first_thread::set_locale();
    first_phase.call(t, &[])?;
    signals::enable(t);
    lap("phase 1");
    if MODULES.apply() {
        start_modules(t)?;
    } else {
        SYSTEM_LOADER.call(t, &[])?;
        lap("loaders");
    }
    crate::instrument::start_agents(t)?;
    if vm().options.management_agent {
        start_management_agent(t)?;
    }
    Ok(())
}

/// The second phase builds the boot layer, and the third the system loader and any security manager.
fn start_modules(t: &mut Thread) -> JResult<()> {
    t.restart_identity_hashes(MODULE_HASHES);
    if PHASE_2.call(t, &[false.into(), vm().logs("boot").into()])?.int() != 0 || !archive::finish(t)? {
        // The library has said why.
        lifecycle::halt(t, 1);
    }
    vm().loaders.finish_module_system();
    t.restart_identity_hashes(PROGRAM_HASHES);
    lap("phase 2");
    if REFLECTION_ON_HANDLES.apply() {
        HANDLE_NATIVES.initialised(t)?;
    }
    PHASE_3.call(t, &[])?;
    lap("phase 3");
    Ok(())
}

fn set_unsafe_constants(t: &mut Thread) -> JResult<()> {
    let class = UNSAFE_CONSTANTS.initialised(t)?;
    let constants =
        [("ADDRESS_SIZE0", Kind::Int, 8), ("PAGE_SIZE", Kind::Int, 4096), ("UNALIGNED_ACCESS", Kind::Boolean, 1)];
    for (name, kind, value) in constants {
        class
            .offset_of_field(name)
            .inspect(|&offset| class.mirror(t).store_word(kind, offset as usize, value, Relaxed));
    }
    Ok(())
}

fn start_management_agent(t: &mut Thread) -> JResult<()> {
    let loader = SYSTEM_LOADER.call(t, &[])?.object();
    let agent = t.load_class(phin_vm::LoaderRef::of(t.get(loader)), running_name(b"jdk/internal/agent/Agent"))?;
    t.initialise(agent)?;
    agent.declared_method(b"startAgent", b"()V").into_iter().try_for_each(|start| t.invoke(start, &[]).map(drop))
}
