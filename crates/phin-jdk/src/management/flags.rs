//! The HotSpot flags that have a true value here, for `HotSpotDiagnosticMXBean`. None can be changed.

use std::fmt;

use phin_abi::object::ALIGNMENT;
use phin_vm::{Handle, JResult, Thread, errors, vm};

use super::{new_strings, text_of};
use crate::boundary::Env;
use crate::jni::jni;

/// `jmmVMGlobalOrigin`.
const DEFAULT: i32 = 1;
const COMMAND_LINE: i32 = 2;
const ERGONOMIC: i32 = 6;
/// The bit that makes a flag one for programs to see. The one below it would make it writeable.
const EXTERNAL: u32 = 2;

#[derive(Clone, Copy)]
enum Setting {
    Switch(bool),
    Number(u64),
    Fraction(f64),
}

pub(super) struct Flag {
    name: &'static str,
    setting: Setting,
}

pub(super) fn flags() -> Vec<Flag> {
    use Setting::*;
    let (options, memory, heap) = (&vm().options, &vm().options.memory, vm().heap.statistics());
    let direct_memory = options.property("sun.nio.MaxDirectMemorySize").and_then(|size| size.to_str()?.parse().ok());
    let all = [
        ("ActiveProcessorCount", Number(options.processor_count.map_or(u64::MAX, u64::from))),
        ("ClassUnloading", Switch(memory.class_unloading)),
        ("CompactStrings", Switch(true)),
        ("DisableExplicitGC", Switch(memory.disable_explicit_gc)),
        ("ExitOnOutOfMemoryError", Switch(memory.exit_on_out_of_memory)),
        ("HeapDumpOnOutOfMemoryError", Switch(false)),
        ("InitialHeapSize", Number(heap.initial as u64)),
        ("MaxDirectMemorySize", Number(direct_memory.unwrap_or(0))),
        ("MaxHeapSize", Number(heap.max as u64)),
        ("MaxJavaStackTraceDepth", Number(options.max_stack_trace_depth.into())),
        ("MaxMetaspaceSize", Number(memory.max_metaspace.unwrap_or(u64::MAX))),
        ("MaxRAMPercentage", Fraction(memory.max_ram_percentage)),
        ("ObjectAlignmentInBytes", Number(ALIGNMENT as u64)),
        ("ReduceSignalUsage", Switch(options.reduce_signal_usage)),
        ("ShowCodeDetailsInExceptionMessages", Switch(options.helpful_null_messages)),
        ("ThreadStackSize", Number(memory.thread_stack.unwrap_or(crate::system::DEFAULT_STACK) >> 10)),
        ("UseCompressedClassPointers", Switch(true)),
        ("UseCompressedOops", Switch(true)),
        ("UseG1GC", Switch(false)),
        ("UseParallelGC", Switch(false)),
        ("UseSerialGC", Switch(true)),
        ("UseShenandoahGC", Switch(false)),
        ("UseZGC", Switch(false)),
    ];
    all.into_iter().map(|(name, setting)| Flag { name, setting }).collect()
}

impl Flag {
    fn origin(&self) -> i32 {
        let (short, otherwise) = match self.name {
            "MaxHeapSize" => (Some("-Xmx"), ERGONOMIC),
            "InitialHeapSize" => (Some("-Xms"), ERGONOMIC),
            "ThreadStackSize" => (Some("-Xss"), DEFAULT),
            _ => (None, DEFAULT),
        };
        let sets_it = |argument: &str| match argument.strip_prefix("-XX:") {
            Some(flag) => flag.trim_start_matches(['+', '-']).split('=').next() == Some(self.name),
            None => short.is_some_and(|short| argument.starts_with(short)),
        };
        let mut arguments = vm().options.input_arguments.iter().filter_map(|argument| argument.to_str());
        if arguments.any(sets_it) { COMMAND_LINE } else { otherwise }
    }

    pub fn is_default(&self) -> bool {
        self.origin() == DEFAULT
    }
}

/// As on the command line.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.setting {
            Setting::Switch(on) => write!(f, "-XX:{}{}", if on { '+' } else { '-' }, self.name),
            Setting::Number(number) => write!(f, "-XX:{}={number}", self.name),
            Setting::Fraction(fraction) => write!(f, "-XX:{}={fraction:.6}", self.name),
        }
    }
}

/// A `jmmVMGlobal`.
#[repr(C)]
pub(super) struct Description {
    /// Null if there is no such flag.
    name: Handle,
    value: u64,
    kind: i32,
    origin: i32,
    traits: u32,
    reserved: [usize; 2],
}

fn describe(t: &mut Thread, flag: Option<&Flag>) -> JResult<Description> {
    let (kind, value) = match flag.map(|flag| flag.setting) {
        None => (0, 0),
        Some(Setting::Switch(on)) => (1, on.into()),
        Some(Setting::Number(number)) => (3, number),
        Some(Setting::Fraction(fraction)) => (4, fraction.to_bits()),
    };
    let name = flag.map_or(Ok(Handle::NULL), |flag| t.new_string(flag.name))?;
    Ok(Description {
        name,
        value,
        kind,
        origin: flag.map_or(DEFAULT, Flag::origin),
        traits: EXTERNAL,
        reserved: [0; 2],
    })
}

/// Describes the flags with these names, or all if `names` is null, and gives how many there are. The names in the
/// results must outlive the call, so it has no scope of its own.
pub(super) unsafe extern "C" fn get_flags(env: Env, names: Handle, results: *mut Description, room: i32) -> i32 {
    let body = |t: &mut Thread| {
        let (flags, mut found) = (flags(), 0);
        let count = t.get(names).non_null().map_or(flags.len(), |names| names.length());
        for index in 0..count.min(room as usize) {
            let name = names.non_null().map(|names| text_of(t, t.handle(t.get(names).element(index)))).transpose()?;
            let flag = name.map_or(flags.get(index), |name| flags.iter().find(|flag| flag.name == name));
            found += i32::from(flag.is_some());
            // SAFETY: the library has room for so many.
            unsafe { results.add(index).write(describe(t, flag)?) };
        }
        Ok(found)
    };
    // SAFETY: the library passes the environment of its own thread.
    unsafe { env.enter(body) }
}

jni! {
    entry fn get_flag_names(t) -> Handle {
        new_strings(t, flags().iter().map(|flag| flag.name))
    }

    entry fn set_flag(t) {
        Err(t.throw(errors::ILLEGAL_ARGUMENT, "This flag is not writeable."))
    }
}
