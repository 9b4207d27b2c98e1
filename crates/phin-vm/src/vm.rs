//! The process's one VM: its shared state, and how it comes to exist.

use std::io;
use std::sync::OnceLock;
use std::time::Instant;

use phin_classpath::Jdk;
use phin_heap::{Config, Heap, Stress, StressPoint, Workers};
use phin_options::Options;

use crate::cache::Cache;
use crate::class::Universe;
use crate::execution::Machine;
use crate::jit::Jit;
use crate::loading::Loaders;
use crate::metadata::Metadata;
use crate::object::{Collector, Globals, Strings};
use crate::observer::observer;
use crate::thread::Threads;
use crate::{Event, Host};

/// In stress mode, one collection in so many is full.
const STRESS_FULL_INTERVAL: u32 = 16;

static VM: OnceLock<Vm> = OnceLock::new();

pub struct Vm {
    pub options: Options,
    pub jdk: Jdk,
    pub started: Instant,
    pub cache: Cache,
    pub heap: Heap,
    pub collector: Collector,
    pub metadata: Metadata,
    pub threads: Threads,
    pub loaders: Loaders,
    pub globals: Globals,
    pub strings: Strings,
    pub machine: Machine,
    pub jit: Jit,
    pub(crate) universe: Universe,
    pub(crate) host: &'static dyn Host,
}

/// # Panics
/// Before [`Vm::create`].
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM exists")
}

impl Vm {
    /// Reserves memory and opens the JDK's library. No class is loaded until [`Thread::bootstrap`](crate::Thread).
    pub fn create(options: Options, jdk: Jdk, max_heap: usize, host: &'static dyn Host) -> io::Result<&'static Vm> {
        if VM.get().is_some() {
            return Err(io::Error::other("a process can have only one VM"));
        }
        let started = Instant::now();
        let max_size = max_heap.min(Config::MAX_SIZE);
        let heap = Heap::reserve(Config {
            initial_size: (options.memory.initial_heap.unwrap_or(0) as usize).min(max_size),
            workers: Workers::up_to(options.memory.collector_threads.or(options.processor_count)),
            stress: options.switches.gc_stress.map(|interval| Stress {
                point: StressPoint::Allocation,
                interval: interval.get(),
                full_interval: STRESS_FULL_INTERVAL,
            }),
            verify: options.switches.verify_heap,
            ..Config::new(max_size)
        })?;
        let metadata = Metadata::reserve()?;
        let library = jdk.open_library()?;
        let vm = Vm {
            started,
            cache: Cache::open(&options, &jdk, library),
            heap,
            collector: Collector::default(),
            threads: Threads::default(),
            loaders: Loaders::new(&options, &jdk, library, metadata.permanent()),
            globals: Globals::reserve()?,
            strings: Strings::default(),
            machine: Machine::create(&options)?,
            jit: Jit::new(&options)?,
            universe: Universe::default(),
            metadata,
            options,
            jdk,
            host,
        };
        Ok(VM.get_or_init(|| vm))
    }

    pub fn exists() -> bool {
        VM.get().is_some()
    }

    pub fn report(&self, event: Event<'_>) {
        observer().inspect(|observer| observer.observe(event));
        self.host.observe(event);
    }

    /// Whether `--log` names this topic.
    pub fn logs(&self, topic: &str) -> bool {
        self.options.switches.log.iter().any(|name| name == topic)
    }
}
