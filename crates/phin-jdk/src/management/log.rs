//! `-verbose` and `-Xlog`, in the format of HotSpot's unified logging, or on JDK 8 in its bracketed lines.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::clocks::{calendar_time, read_clock, since_epoch};
use parking_lot::Mutex;
use phin_classfile::mutf8;
use phin_heap::Scope;
use phin_options::{Decorator, LogDestination, LogEvent, LogOutput};
use phin_vm::loading::Source;
use phin_vm::versions::MODULES;
use phin_vm::{ClassRef, Event, vm};

/// A bit for each kind of event that may be logged. All are set until the options have been read.
static WANTED: AtomicU8 = AtomicU8::new(u8::MAX);
static SINKS: LazyLock<Mutex<Vec<Sink>>> = LazyLock::new(|| {
    let sinks: Vec<_> = vm().options.logs.iter().cloned().filter_map(Sink::open).collect();
    note_wanted(&sinks);
    Mutex::new(sinks)
});

struct Sink {
    output: LogOutput,
    writer: Box<dyn Write + Send>,
    /// Each decoration is padded to the widest that it has been.
    widths: Vec<usize>,
}

impl Sink {
    fn open(output: LogOutput) -> Option<Sink> {
        let writer: Box<dyn Write + Send> = match &output.destination {
            LogDestination::Stdout => Box::new(io::stdout()),
            LogDestination::Stderr => Box::new(io::stderr()),
            LogDestination::File(pattern) => Box::new(create_file(pattern)?),
        };
        Some(Sink { widths: vec![0; output.decorators.len()], output, writer })
    }

    fn write(&mut self, event: LogEvent, message: &str) {
        let mut line = String::new();
        for (&decorator, width) in self.output.decorators.iter().zip(&mut self.widths).filter(|_| MODULES.apply()) {
            let text = decoration(decorator, event);
            *width = text.len().max(*width);
            _ = write!(line, "[{text:width$}]");
        }
        let gap = if line.is_empty() { "" } else { " " };
        _ = self.writer.write_all(format!("{line}{gap}{message}\n").as_bytes());
    }
}

fn create_file(pattern: &Path) -> Option<File> {
    let expand = |name: &str| {
        name.replacen("%p", &std::process::id().to_string(), 1).replacen("%t", &calendar_time(c"%F_%H-%M-%S", false), 1)
    };
    let path = pattern.to_str().map_or_else(|| pattern.to_owned(), |name| expand(name).into());
    let report = |error: &io::Error| _ = writeln!(io::stderr(), "Error opening log file '{}': {error}", path.display());
    File::create(&path).inspect_err(report).ok()
}

fn decoration(decorator: Decorator, event: LogEvent) -> String {
    let uptime = vm().started.elapsed();
    match decorator {
        Decorator::Time | Decorator::UtcTime => calendar_time(c"%FT%T.#%z", decorator == Decorator::UtcTime)
            .replace('#', &format!("{:03}", since_epoch().subsec_millis())),
        Decorator::Uptime => format!("{:.3}s", uptime.as_secs_f64()),
        Decorator::TimeMillis => format!("{}ms", since_epoch().as_millis()),
        Decorator::UptimeMillis => format!("{}ms", uptime.as_millis()),
        Decorator::TimeNanos => format!("{}ns", read_clock(libc::CLOCK_MONOTONIC).unwrap_or_default().as_nanos()),
        Decorator::UptimeNanos => format!("{}ns", uptime.as_nanos()),
        Decorator::Hostname => std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into(),
        Decorator::Pid => std::process::id().to_string(),
        // SAFETY: the call has no preconditions.
        Decorator::Tid => unsafe { libc::gettid() }.to_string(),
        Decorator::Level => "info".into(),
        Decorator::Tags => event.tags().into(),
    }
}

fn note_wanted(sinks: &[Sink]) {
    let events = sinks.iter().flat_map(|sink| &sink.output.events);
    WANTED.store(events.fold(0, |bits, &event| bits | 1 << event as u8), Relaxed);
}

#[inline]
fn is_wanted(event: LogEvent) -> bool {
    WANTED.load(Relaxed) & 1 << event as u8 != 0
}

#[inline]
fn log(event: LogEvent, message: impl Fn() -> String) {
    if is_wanted(event) {
        let mut sinks = SINKS.lock();
        sinks.iter_mut().filter(|sink| sink.output.events.contains(&event)).for_each(|s| s.write(event, &message()));
    }
}

/// Whether standard output has the event.
pub(super) fn is_verbose(event: LogEvent) -> bool {
    let has_it = |output: &LogOutput| output.destination == LogDestination::Stdout && output.events.contains(&event);
    SINKS.lock().iter().any(|sink| has_it(&sink.output))
}

pub(super) fn set_verbose(events: &[LogEvent], on: bool) {
    let (mut sinks, destination) = (SINKS.lock(), LogDestination::Stdout);
    if sinks.iter().all(|sink| sink.output.destination != destination) {
        let decorators = vec![Decorator::Uptime, Decorator::Level, Decorator::Tags];
        sinks.extend(Sink::open(LogOutput { destination: destination.clone(), events: Vec::new(), decorators }));
    }
    for sink in sinks.iter_mut().filter(|sink| sink.output.destination == destination) {
        sink.output.events.retain(|event| !events.contains(event));
        sink.output.events.extend(events.iter().filter(|_| on));
    }
    note_wanted(&sinks);
}

fn describe_load(class: ClassRef, source: Source<'_>) -> String {
    let source = match (vm().loaders.boot_location(source), source) {
        (Some(path), _) => path.display().to_string(),
        (_, Source::Image(module)) => format!("jrt:/{module}"),
        (_, Source::Stated(text)) => mutf8::to_string_lossy(text).into_owned(),
        _ => "__JVM_DefineClass__".into(),
    };
    if MODULES.apply() { format!("{class:?} source: {source}") } else { format!("[Loaded {class:?} from {source}]") }
}

/// JDK 8 names each of the boot loader's jars before the first class from it.
fn report_opening(source: Source<'_>) {
    static OPENED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    if is_wanted(LogEvent::ClassLoad)
        && !MODULES.apply()
        && let (Some(path), mut opened) = (vm().loaders.boot_location(source), OPENED.lock())
        && opened.iter().all(|other| other != path)
        && path.is_file()
    {
        opened.push(path.to_owned());
        log(LogEvent::ClassLoad, || format!("[Opened {}]", path.display()));
    }
}

pub(super) fn report(event: Event<'_>) {
    match event {
        Event::ClassLoaded { class, source } => {
            report_opening(source);
            log(LogEvent::ClassLoad, || describe_load(class, source));
        }
        Event::ClassUnloaded(class) if !MODULES.apply() => {
            log(LogEvent::ClassUnload, || format!("[Unloading class {class:?} {:#018x}]", class.address()));
        }
        Event::Collected { collection, cause, .. } if !MODULES.apply() => log(LogEvent::Gc, || {
            let scope = if collection.scope == Scope::Full { "Full GC" } else { "GC" };
            let sizes = [collection.used_before, collection.used_after, vm().heap.statistics().committed()];
            let ([before, after, committed], pause) = (sizes.map(|bytes| bytes >> 10), collection.pause.as_secs_f64());
            format!("[{scope} ({cause})  {before}K->{after}K({committed}K), {pause:.7} secs]")
        }),
        Event::ClassUnloaded(class) => {
            log(LogEvent::ClassUnload, || format!("unloading class {class:?} {:#018x}", class.address()));
        }
        Event::Collected { collection, cause, .. } => log(LogEvent::Gc, || {
            let scope = if collection.scope == Scope::Full { "Full" } else { "Young" };
            let sizes = [collection.used_before, collection.used_after, vm().heap.statistics().committed()];
            let ([before, after, committed], number) = (sizes.map(|bytes| bytes >> 20), vm().collector.count() - 1);
            let pause = collection.pause.as_secs_f64() * 1e3;
            format!("GC({number}) Pause {scope} ({cause}) {before}M->{after}M({committed}M) {pause:.3}ms")
        }),
        _ => {}
    }
}
