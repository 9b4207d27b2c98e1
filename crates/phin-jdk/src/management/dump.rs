//! Thread dumps, in the format that tools written for HotSpot's can read.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::mutf8;
use phin_vm::execution::JavaFrame;
use phin_vm::thread::Status;
use phin_vm::versions::thread_fields::{DAEMON, PRIORITY};
use phin_vm::{Handle, KnownField, Obj, Reference, Thread, classes, vm};

use super::clocks::calendar_time;
use super::snapshot::{Snapshot, Wait, cpu_time, deadlocks};

static NAME: KnownField<Reference> = KnownField::new("java/lang/Thread", "name");

/// Each status, as the first line of a thread and as the second put it.
const STATES: [(Status, &str, &str); 7] = [
    (Status::Runnable, "runnable", "RUNNABLE"),
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (Status::TimedWaiting, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "waiting on condition", "WAITING (parking)"),
    (Status::TimedParked, "waiting on condition", "TIMED_WAITING (parking)"),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
];

fn name_of(t: &Thread, thread: Handle) -> String {
    t.get(thread).reference(&NAME).non_null().map(Obj::to_rust_string).unwrap_or_default()
}

fn describe_object(object: Obj<'_>) -> String {
    let is_mirror = classes::CLASS.lookup() == Some(object.class());
    let subject = if is_mirror { format!(" for {:?}", object.mirrored_class()) } else { String::new() };
    format!("<{:#018x}> (a {:?}{subject})", object.raw().address(), object.class())
}

fn describe_frame(JavaFrame { method, bci }: JavaFrame) -> String {
    let class = method.class();
    let module = class.module().map(|module| match module.version() {
        Some(version) => format!("{}@{version}/", module.name()),
        None => format!("{}/", module.name()),
    });
    let file = class.file().and_then(|file| file.source_file()).map(mutf8::to_string_lossy);
    let place = match (file, method.declaration().code().and_then(|code| code.line_of(bci))) {
        _ if method.flags().is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.into_owned(),
        (None, _) => "Unknown Source".into(),
    };
    format!("{class:?}.{}({}{place})", mutf8::to_string_lossy(method.name()), module.unwrap_or_default())
}

fn describe_stack(t: &Thread, one: &Snapshot) -> String {
    let (mut text, mut monitors) = (String::new(), one.monitors.iter().peekable());
    for (depth, &frame) in one.frames.iter().enumerate() {
        _ = writeln!(text, "\tat {}", describe_frame(frame));
        if let Some((wait, object)) = one.waits.filter(|_| depth == 0) {
            let verb = match wait {
                Wait::ToLock => "waiting to lock",
                Wait::ForNotification => "waiting on",
                Wait::Parked => "parking to wait for ",
            };
            _ = writeln!(text, "\t- {verb} {}", describe_object(t.get(object)));
        }
        while let Some(&(monitor, _)) = monitors.next_if(|monitor| monitor.1 == Some(depth)) {
            _ = writeln!(text, "\t- locked {}", describe_object(t.get(monitor)));
        }
    }
    text
}

fn describe_thread(t: &Thread, one: &Snapshot) -> String {
    let (thread, record) = (t.get(one.thread), &one.record);
    let (_, doing, state) = STATES.into_iter().find(|state| state.0 as i32 == one.status).unwrap_or(STATES[0]);
    format!(
        "\"{}\" #{} {}prio={} os_prio=0 cpu={:.2}ms elapsed={:.2}s tid={:#018x} nid={:#x} {doing}  [{:#018x}]\n   \
         java.lang.Thread.State: {state}\n{}\n",
        name_of(t, one.thread),
        one.id,
        if DAEMON.of(thread) != 0 { "daemon " } else { "" },
        PRIORITY.of(thread),
        cpu_time(record, true).unwrap_or_default().as_secs_f64() * 1e3,
        record.created.elapsed().as_secs_f64(),
        Arc::as_ptr(record) as usize,
        record.os_id.load(Relaxed),
        record.os_thread.load(Relaxed),
        describe_stack(t, one),
    )
}

fn describe_deadlock(t: &Thread, all: &[Snapshot], cycle: &[usize]) -> String {
    let mut waits = "Found one Java-level deadlock:\n=============================\n".to_owned();
    let mut stacks = format!("Java stack information for the threads listed above:\n{}\n", "=".repeat(51));
    for (one, (wait, object)) in cycle.iter().filter_map(|&index| Some((&all[index], all[index].waits?))) {
        let (address, class) = (t.get(object).raw().address(), t.get(object).class());
        let what = match wait {
            Wait::Parked => format!("for ownable synchronizer {address:#018x}, (a {class:?})"),
            _ => format!("to lock monitor {address:#018x} (object {address:#018x}, a {class:?})"),
        };
        let (name, owner) = (name_of(t, one.thread), name_of(t, one.owner));
        _ = write!(waits, "\"{name}\":\n  waiting {what},\n  which is held by \"{owner}\"\n\n");
        _ = write!(stacks, "\"{name}\":\n{}", describe_stack(t, one));
    }
    format!("{waits}{stacks}\n")
}

pub(super) fn thread_dump(t: &mut Thread, with_synchronizers: bool) -> String {
    t.scope(|t| {
        let (all, now) = (Snapshot::of_all(t, with_synchronizers), calendar_time(c"%F %T", false));
        let mut text = format!("{now}\nFull thread dump phin ({}):\n\n", env!("CARGO_PKG_VERSION"));
        for one in &all {
            text += &describe_thread(t, one);
            if with_synchronizers {
                let owned: Vec<_> = one.synchronizers.iter().map(|&object| describe_object(t.get(object))).collect();
                let owned = if owned.is_empty() { "None".into() } else { owned.join("\n\t- ") };
                _ = write!(text, "   Locked ownable synchronizers:\n\t- {owned}\n\n");
            }
        }
        let cycles = deadlocks(t, &all, true);
        text.extend(cycles.iter().map(|cycle| describe_deadlock(t, &all, cycle)));
        match cycles.len() {
            0 => text,
            1 => text + "Found 1 deadlock.\n\n",
            count => format!("{text}Found {count} deadlocks.\n\n"),
        }
    })
}

/// What `SIGQUIT` prints.
pub fn print_thread_dump(t: &mut Thread) {
    let (threads, heap) = (thread_dump(t, false), vm().heap.statistics());
    let [total, used, metadata] = [heap.committed(), heap.used(), vm().metadata.used()].map(|bytes| bytes >> 10);
    let text = format!("{threads}Heap\n total {total}K, used {used}K\n Metaspace       used {metadata}K\n\n");
    _ = t.blocking(|| io::stdout().write_all(text.as_bytes()));
}

pub fn describe_current_stack(t: &Thread) -> String {
    let mut text = String::new();
    t.walk_stack::<()>(|frame| {
        _ = writeln!(text, "\tat {}", describe_frame(frame));
        std::ops::ControlFlow::Continue(())
    });
    text
}
