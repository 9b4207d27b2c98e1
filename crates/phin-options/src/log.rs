//! `-Xlog[:selections[:output[:decorators[:output options]]]]`, HotSpot's unified logging.
//!
//! The whole syntax is checked, but phin has only the [`LogEvent`]s to report, and does not rotate files.

use std::path::PathBuf;

use crate::text::{after, lossy, os, split};

const TAGS: &str = include_str!("log_tags.txt");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogOutput {
    pub destination: LogDestination,
    pub events: Vec<LogEvent>,
    /// In the order in which they are printed, each in brackets.
    pub decorators: Vec<Decorator>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogDestination {
    Stdout,
    Stderr,
    /// In the name, `%p` stands for the process id and `%t` for the time of starting.
    File(PathBuf),
}

/// Each is logged at the level `info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogEvent {
    ClassLoad,
    ClassUnload,
    Gc,
}

impl LogEvent {
    const ALL: [LogEvent; 3] = [LogEvent::ClassLoad, LogEvent::ClassUnload, LogEvent::Gc];

    /// What the `tags` decorator prints.
    pub fn tags(self) -> &'static str {
        match self {
            LogEvent::ClassLoad => "class,load",
            LogEvent::ClassUnload => "class,unload",
            LogEvent::Gc => "gc",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decorator {
    /// `2024-01-02T11:30:34.772+0100`
    Time,
    /// `2024-01-02T10:30:34.772+0000`
    UtcTime,
    /// `0.002s`
    Uptime,
    /// `1704191434772ms`
    TimeMillis,
    /// `2ms`
    UptimeMillis,
    /// `System.nanoTime`, as `1280040168121ns`
    TimeNanos,
    /// `2344977ns`
    UptimeNanos,
    Hostname,
    Pid,
    Tid,
    /// `info`
    Level,
    Tags,
}

/// Applies what follows `-Xlog:`. Options that name the same output add up, and the last one's decorators count.
pub(crate) fn configure(outputs: &mut Vec<LogOutput>, option: &[u8]) -> Result<(), String> {
    match option {
        b"disable" => outputs.clear(),
        b"async" => {}
        b"help" => return Err("phin logs class+load, class+unload and gc, with the syntax of java's -Xlog.".into()),
        _ => {
            let mut in_quotes = false;
            let mut parts = option.split(|&byte| {
                in_quotes ^= byte == b'"';
                byte == b':' && !in_quotes
            });
            let [selections, output, decorations] = [(); 3].map(|()| parts.next().unwrap_or_default());
            let destination = destination(output)?;
            let known = outputs.iter().position(|output| output.destination == destination);
            let mut events = known.map(|at| outputs.remove(at).events).unwrap_or_default();
            let selections = if selections.is_empty() { "all".into() } else { lossy(selections).to_lowercase() };
            selections.split(',').try_for_each(|selection| select(&mut events, selection))?;
            let decorators = decorators(&lossy(decorations).to_lowercase())?;
            if !events.is_empty() {
                outputs.push(LogOutput { destination, events, decorators });
            }
        }
    }
    Ok(())
}

fn destination(output: &[u8]) -> Result<LogDestination, String> {
    let name = match (output, split(output, b'=')) {
        (b"" | b"stdout" | b"#0", _) => return Ok(LogDestination::Stdout),
        (b"stderr" | b"#1", _) => return Ok(LogDestination::Stderr),
        ([b'"', ..], _) => output,
        (_, (b"file", Some(name)) | (name, None)) => name,
        _ => return Err(format!("Unsupported log output type: {}", lossy(output))),
    };
    let unquoted = after(name, "\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name);
    Ok(LogDestination::File(os(unquoted).into()))
}

/// Applies `tag[+tag...][*][=level]`.
fn select(events: &mut Vec<LogEvent>, selection: &str) -> Result<(), String> {
    let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
    let is_on = match level {
        "trace" | "debug" | "info" => true,
        "warning" | "error" | "off" => false,
        _ => return Err(format!("Invalid level '{level}' in log selection.")),
    };
    let (tags, is_wildcard) = match tags.strip_suffix('*') {
        _ if tags == "all" => (Vec::new(), true),
        stem => (stem.unwrap_or(tags).split('+').collect(), stem.is_some()),
    };
    if let Some(tag) = tags.iter().find(|&&tag| !TAGS.split_ascii_whitespace().any(|known| known == tag)) {
        return Err(format!("Invalid tag '{tag}' in log selection."));
    }
    for event in LogEvent::ALL {
        let own: Vec<_> = event.tags().split(',').collect();
        if tags.iter().all(|tag| own.contains(tag)) && (is_wildcard || tags.len() == own.len()) {
            events.retain(|&other| other != event);
            events.extend(is_on.then_some(event));
        }
    }
    Ok(())
}

fn decorators(list: &str) -> Result<Vec<Decorator>, String> {
    let decorator = |name| match name {
        "time" | "t" => Ok(Decorator::Time),
        "utctime" | "utc" => Ok(Decorator::UtcTime),
        "uptime" | "u" => Ok(Decorator::Uptime),
        "timemillis" | "tm" => Ok(Decorator::TimeMillis),
        "uptimemillis" | "um" => Ok(Decorator::UptimeMillis),
        "timenanos" | "tn" => Ok(Decorator::TimeNanos),
        "uptimenanos" | "un" => Ok(Decorator::UptimeNanos),
        "hostname" | "hn" => Ok(Decorator::Hostname),
        "pid" | "p" => Ok(Decorator::Pid),
        "tid" | "ti" => Ok(Decorator::Tid),
        "level" | "l" => Ok(Decorator::Level),
        "tags" | "tg" => Ok(Decorator::Tags),
        _ => Err(format!("Invalid decorator '{name}'.")),
    };
    let mut decorators = match list {
        "" => vec![Decorator::Uptime, Decorator::Level, Decorator::Tags],
        "none" => Vec::new(),
        _ => list.split(',').map(decorator).collect::<Result<_, _>>()?,
    };
    decorators.sort();
    decorators.dedup();
    Ok(decorators)
}
