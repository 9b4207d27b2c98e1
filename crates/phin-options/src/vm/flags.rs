//! `-XX` flags. Most tune HotSpot's collectors, compilers or diagnostics: those are checked and then dropped.

use std::ops::RangeInclusive;

use super::flag_table::{self, FlagType, Lock};
use super::{MAX_STACK, Parser};
use crate::text::{after, lossy, size, split};
use crate::{Optimise, Refused, Verify};

const COLLECTORS: [&str; 6] = ["UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC"];

/// Flags that govern how other options are read.
pub(super) struct FlagState {
    pub ignore_unrecognised: bool,
    pub print_warnings: bool,
    diagnostic_unlocked: bool,
    experimental_unlocked: bool,
    collectors: [bool; COLLECTORS.len()],
}

impl FlagState {
    /// `IgnoreUnrecognizedVMOptions` also covers the options before it.
    pub fn new(options: &[Vec<u8>]) -> FlagState {
        let ignore = options.iter().rev().find_map(|option| match &option[..] {
            b"-XX:+IgnoreUnrecognizedVMOptions" => Some(true),
            b"-XX:-IgnoreUnrecognizedVMOptions" => Some(false),
            _ => None,
        });
        FlagState {
            ignore_unrecognised: ignore.unwrap_or(false),
            print_warnings: true,
            diagnostic_unlocked: false,
            experimental_unlocked: false,
            collectors: Default::default(),
        }
    }

    pub fn is_serial(&self) -> bool {
        COLLECTORS.iter().zip(self.collectors).any(|(&name, is_chosen)| is_chosen && name == "UseSerialGC")
    }

    pub fn collector_count(&self) -> usize {
        self.collectors.iter().filter(|&&is_chosen| is_chosen).count()
    }
}

#[derive(Clone, Copy)]
enum Value {
    Bool(bool),
    Integer(i128),
    Double(f64),
    Text { is_empty: bool },
}

impl Value {
    fn parse(flag_type: FlagType, text: &[u8]) -> Option<Value> {
        match (flag_type, after(text, "-")) {
            (FlagType::Text, _) => Some(Value::Text { is_empty: text.is_empty() }),
            (FlagType::Double, _) => {
                lossy(text).parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Double)
            }
            (FlagType::Signed, Some(magnitude)) => Some(Value::Integer(-i128::from(size(magnitude)?))),
            _ => Some(Value::Integer(size(text)?.into())),
        }
    }

    /// Why a flag that phin obeys cannot have this value, if it cannot.
    fn range_error(self, name: &str) -> Option<String> {
        let outside = |c_type, number, range: RangeInclusive<i128>| {
            let (low, high) = (range.start(), range.end());
            let text = || format!("{c_type} {name}={number} is outside the allowed range [ {low} ... {high} ]");
            (!range.contains(&number)).then(text)
        };
        match (name, self) {
            ("TieredStopAtLevel", Value::Integer(level)) => outside("intx", level, 0..=4),
            ("MaxJavaStackTraceDepth", Value::Integer(depth)) => outside("intx", depth, 0..=(1 << 30) - 1),
            ("ThreadStackSize", Value::Integer(size)) => outside("intx", size, 0..=(MAX_STACK >> 10).into()),
            ("MaxRAMFraction", Value::Integer(parts)) => outside("uintx", parts, 1..=u64::MAX.into()),
            (_, Value::Double(share)) if name.ends_with("RAMPercentage") && !(0.0..=100.0).contains(&share) => {
                Some(format!("double {name}={share:.6} is outside the allowed range [ 0.000000 ... 100.000000 ]"))
            }
            _ => None,
        }
    }

    /// What phin would need in order to obey a flag that is more than tuning.
    fn missing_feature(self, name: &str) -> Option<&'static str> {
        let is_on = matches!(self, Value::Bool(true) | Value::Text { is_empty: false });
        Some(match (name, is_on) {
            ("StartFlightRecording", _) => "flight recordings",
            ("OnOutOfMemoryError" | "CrashOnOutOfMemoryError" | "AbortVMOnException", true) => {
                "acting on errors, except by -XX:+ExitOnOutOfMemoryError"
            }
            ("PrintFlagsFinal" | "PrintFlagsInitial" | "PrintFlagsRanges", true) => "listing HotSpot's flags",
            ("UseContainerSupport", false) => "ignoring a container's limits",
            ("DumpSharedSpaces" | "PrintSharedArchiveAndExit", true) => "class data sharing archives",
            ("AllowParallelDefineClass" | "AlwaysLockClassLoader" | "RelaxAccessControlCheck", true)
            | ("PreserveAllAnnotations", true)
            | ("RegisterFinalizersAtInit" | "StackTraceInThrowable", false) => "departing from the specification",
            _ => return None,
        })
    }
}

impl Parser<'_> {
    /// Applies what follows `-XX:`.
    pub(super) fn flag(&mut self, flag: &[u8]) -> Result<(), Refused> {
        let (sign, setting) = match flag {
            [sign @ (b'+' | b'-'), setting @ ..] => (Some(*sign == b'+'), setting),
            _ => (None, flag),
        };
        let (name, text) = match split(setting, b':') {
            // The flight recorder's flags take a colon as well as an equals sign, or nothing at all.
            (name @ (b"StartFlightRecording" | b"FlightRecorderOptions"), text) => (name, text.or(Some(b""))),
            // `:=` replaces a list instead of adding to it.
            (name, Some([b'=', text @ ..])) if !name.contains(&b'=') => (name, Some(text)),
            _ => split(setting, b'='),
        };
        let (name, setting) = (lossy(name), lossy(setting));
        if self.release.ignores_flag(&name) {
            self.warn(format_args!("ignoring option {setting}; support was removed in 8.0"));
            return Ok(());
        }
        let Some((flag_type, lock)) = flag_table::lookup(&name, self.release) else {
            return self.unrecognised(format_args!("Unrecognized VM option '{setting}'"));
        };
        if let Some((kind, key)) = self.locked(lock) {
            return self.unrecognised(format_args!(
                "Error: VM option '{name}' is {kind} and must be enabled via -XX:+Unlock{key}VMOptions.\n\
                 Error: The unlock option must precede '{name}'."
            ));
        }
        let improper = || format!("Improperly specified VM option '{setting}'");
        let value = match (flag_type, sign, text) {
            (FlagType::Bool, Some(is_on), None) => Ok(Value::Bool(is_on)),
            (FlagType::Bool, Some(_), Some(_)) => Err(improper()),
            (FlagType::Bool, None, _) => Err(format!("Missing +/- setting for VM option '{setting}'")),
            (_, Some(_), _) => Err(format!("Unexpected +/- setting in VM option '{setting}'")),
            (_, None, text) => text.and_then(|text| Value::parse(flag_type, text)).ok_or_else(improper),
        };
        let value = value.map_err(|error| self.report.fatal(error))?;
        if let Some(error) = value.range_error(&name) {
            return Err(self.report.fatal(format_args!("{error}\n{}", improper())));
        }
        if let Some(feature) = value.missing_feature(&name) {
            return Err(self.unsupported(&[b"-XX:", flag].concat(), feature));
        }
        match value {
            Value::Bool(true) if matches!(&*name, "PrintGC" | "PrintGCDetails") => self.log(b"gc")?,
            Value::Bool(true) if name == "TraceClassLoading" => self.log(b"class+load")?,
            Value::Bool(true) if name == "TraceClassUnloading" => self.log(b"class+unload")?,
            Value::Bool(is_on) => self.set_bool(&name, is_on),
            Value::Integer(number) => self.set_integer(&name, u64::try_from(number).unwrap_or(0)),
            Value::Double(share) if name == "MaxRAMPercentage" => self.options.memory.max_ram_percentage = share,
            Value::Double(_) | Value::Text { .. } => {}
        }
        Ok(())
    }

    /// The kind of flag, and the middle of the name of the flag that unlocks it, if that has not been given yet.
    fn locked(&self, lock: Option<Lock>) -> Option<(&'static str, &'static str)> {
        match lock? {
            Lock::Diagnostic => (!self.flags.diagnostic_unlocked).then_some(("diagnostic", "Diagnostic")),
            Lock::Experimental => (!self.flags.experimental_unlocked).then_some(("experimental", "Experimental")),
        }
    }

    fn set_bool(&mut self, name: &str, is_on: bool) {
        let options = &mut self.options;
        match name {
            "UnlockDiagnosticVMOptions" => self.flags.diagnostic_unlocked = is_on,
            "UnlockExperimentalVMOptions" => self.flags.experimental_unlocked = is_on,
            "PrintWarnings" => self.flags.print_warnings = is_on,
            "ShowCodeDetailsInExceptionMessages" => options.helpful_null_messages = is_on,
            "DisableExplicitGC" => options.memory.disable_explicit_gc = is_on,
            "ExitOnOutOfMemoryError" => options.memory.exit_on_out_of_memory = is_on,
            "ClassUnloading" => options.memory.class_unloading = is_on,
            "ReduceSignalUsage" => options.reduce_signal_usage = is_on,
            "DisableAttachMechanism" => options.attach = !is_on,
            "EnableDynamicAgentLoading" => options.dynamic_agents = Some(is_on),
            "ManagementServer" => options.management_agent = is_on,
            "BytecodeVerificationLocal" if is_on => options.verify = Verify::All,
            "BytecodeVerificationRemote" if !is_on => options.verify = Verify::None,
            _ => {
                if let Some(collector) = COLLECTORS.iter().position(|&collector| collector == name) {
                    self.flags.collectors[collector] = is_on;
                }
            }
        }
    }

    fn set_integer(&mut self, name: &str, number: u64) {
        let (options, positive) = (&mut self.options, Some(number).filter(|&number| number > 0));
        let narrow = u32::try_from(number).unwrap_or(u32::MAX);
        match name {
            "MaxHeapSize" => options.memory.max_heap = positive,
            "InitialHeapSize" => options.memory.initial_heap = positive,
            "ThreadStackSize" => options.memory.thread_stack = positive.map(|kilobytes| kilobytes << 10),
            "MaxMetaspaceSize" => options.memory.max_metaspace = Some(number),
            "MaxRAM" => options.memory.max_ram = positive,
            "MaxRAMFraction" => options.memory.max_ram_percentage = 100.0 / number as f64,
            "MaxJavaStackTraceDepth" => options.max_stack_trace_depth = narrow,
            "ParallelGCThreads" => options.memory.collector_threads = positive.map(|_| narrow),
            "ActiveProcessorCount" => options.processor_count = positive.map(|_| narrow),
            // Levels 1 to 3 ask for code that compiles quickly, and both of phin's compilers are quick.
            "TieredStopAtLevel" if number == 0 => options.switches.optimise = Optimise::Never,
            "MaxDirectMemorySize" => self.properties.set(b"sun.nio.MaxDirectMemorySize", number.to_string().as_bytes()),
            "AutoBoxCacheMax" => {
                self.properties.set(b"java.lang.Integer.IntegerCache.high", number.to_string().as_bytes());
            }
            _ => {}
        }
    }
}
