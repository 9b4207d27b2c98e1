//! The observer: it feeds the recording, and reports when the VM reaches a milestone.
//!
//! The recording's lock is a leaf, like the VM's own: it is never held at a safepoint. So reports are made from a copy.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;
use phin_explain::text::printable;
use phin_vm::observer::{self, Activity, Detail, Milestone, Observer};
use phin_vm::{Event, Handle, Thread, Vm, vm};

use crate::arguments::{Format, Settings};
use crate::record::{self, Evidence, Recording};
use crate::report::Report;
use crate::{explain, process};

const BUFFER_SIZE: usize = 64 << 10;
const SECONDS_AFTER_CRASH: u32 = 30;
const PATIENCE: Duration = Duration::from_secs(2);

static SESSION: OnceLock<Session> = OnceLock::new();

struct Session {
    /// `None` in a plain run.
    settings: Option<Settings>,
    recording: Mutex<Recording>,
    /// Whether the last report has been made. The lock keeps reports from mixing.
    finished: Mutex<bool>,
    has_failed: AtomicBool,
}

fn install(settings: Option<Settings>, detail: Detail) {
    let (recording, finished, has_failed) = Default::default();
    observer::install(SESSION.get_or_init(|| Session { settings, recording, finished, has_failed }), detail);
}

/// Traces the VM that is about to be created. An output file that cannot be written is an error now, not after the run.
pub fn start(settings: Settings) -> Result<(), String> {
    if let Some(file) = &settings.output {
        open(file).map_err(|error| format!("cannot write {}: {error}", file.display()))?;
    }
    extern "C" fn on_exit() {
        SESSION.get().inspect(|session| session.finish_abruptly("native code ended the process".to_owned()));
    }
    install(Some(settings), Detail::Everything);
    process::at_exit(on_exit);
    Ok(())
}

/// Makes an explanation follow the stack trace of a linkage error that ends a thread. Nothing else is recorded.
pub fn explain_uncaught_errors() {
    install(None, Detail::Failures);
}

impl Observer for Session {
    fn observe(&self, event: Event<'_>) {
        match event {
            Event::ClassUnloaded(class) => self.recording.lock().unload(class),
            Event::Aborting(reason) if self.settings.is_some() => {
                process::end_within(SECONDS_AFTER_CRASH);
                self.finish_abruptly(format!("the VM crashed: {reason}"));
            }
            _ => {}
        }
    }

    fn follow(&self, t: &Thread, activity: Activity<'_>) {
        if record::matters(t, activity) {
            self.recording.lock().follow(t, activity);
        }
    }

    fn pause(&self, t: &mut Thread, milestone: Milestone) {
        let (ending, is_last, is_troubled) = match milestone {
            Milestone::Uncaught(exception) => return self.note_uncaught(t, exception),
            Milestone::Queried => ("still running".to_owned(), false, true),
            Milestone::Exiting(Some(status)) => (format!("exit status {status}"), true, status != 0),
            Milestone::Exiting(None) => ("all threads ended".to_owned(), true, false),
        };
        if self.settings.is_some() {
            let evidence = t.stop_the_world(|t, world| self.recording.lock().inspect(t, world));
            t.blocking(|| self.write(evidence, ending, is_last, is_troubled || self.has_failed.load(SeqCst)));
        }
    }
}

impl Session {
    fn note_uncaught(&self, t: &mut Thread, exception: Handle) {
        self.has_failed.store(true, SeqCst);
        let Some(fault) = self.recording.lock().mark_uncaught(t.get(exception)) else { return };
        if self.settings.is_none() {
            let evidence = self.recording.lock().survey(t);
            t.blocking(|| _ = io::stderr().write_all(explain::one(&evidence, &vm().jdk, fault).footnote().as_bytes()));
        }
    }

    /// Reports without touching the heap.
    fn finish_abruptly(&self, ending: String) {
        if self.finished.try_lock_for(PATIENCE).is_some_and(|finished| !*finished)
            && Vm::exists()
            && let Some(evidence) = self.recording.try_lock_for(PATIENCE).map(|recording| recording.evidence())
        {
            self.write(evidence, ending, true, false);
        }
    }

    fn write(&self, evidence: Evidence, ending: String, is_last: bool, is_troubled: bool) {
        let (Some(settings), mut finished) = (&self.settings, self.finished.lock()) else { return };
        if std::mem::replace(&mut *finished, true) {
            return;
        }
        let mut report = explain::all(evidence, &vm().jdk, is_troubled || settings.all);
        report.ending = ending;
        report.arguments = settings.java_arguments.iter().map(|it| it.to_string_lossy().into_owned()).collect();
        _ = match &settings.output {
            None => io::stderr().write_all(b"\n").and_then(|()| render(&report, settings, io::stderr())),
            Some(file) => {
                let line = match save(&report, settings, file) {
                    Ok(()) => format!("{}; see {}", report.summary(), file.display()),
                    Err(error) => format!("cannot write {}: {error}", file.display()),
                };
                io::stderr().write_all(format!("phin trace: {}\n", printable(&line)).as_bytes())
            }
        };
        *finished = is_last;
    }
}

fn render(report: &Report, settings: &Settings, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    match settings.format {
        Format::Html => report.write_html(&mut out)?,
        Format::Json => report.write_json(&mut out)?,
        Format::Text => out.write_all(report.to_text(settings.all).as_bytes())?,
    }
    out.flush()
}

fn open(file: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(file)
}

/// Cuts the file afterwards: ext4 goes to the disk when a file that was emptied first is closed.
fn save(report: &Report, settings: &Settings, file: &Path) -> io::Result<()> {
    let mut file = open(file)?;
    render(report, settings, &file)?;
    if file.metadata()?.is_file() { file.stream_position().and_then(|end| file.set_len(end)) } else { Ok(()) }
}
