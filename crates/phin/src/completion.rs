//! `phin --complete WORD...`: what may stand in place of the last word. The scripts in `completions` only pass it on.
//!
//! The words are read from the help texts, except for `UNLISTED`. With no answer, a shell offers files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;

use crate::commands::COMMANDS;

/// The JDK's help does not list these.
const UNLISTED: &str = "-jar --fill-cache --gc-stress --log= --no-cache --no-intrinsics --optimise= --perf-map\n";

pub fn command(words: &mut dyn Iterator<Item = OsString>) -> u8 {
    let mut words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
    let partial = words.pop().unwrap_or_default();
    let commands = COMMANDS.iter().map(|command| command.0);
    let command = words.first().map(String::as_str).filter(|&first| commands.clone().any(|name| name == first));
    let candidates = match (command, words.last()) {
        _ if partial.starts_with('-') => {
            // These two take java's options too.
            let java = command
                .is_none_or(|name| matches!(name, "trace" | "cache"))
                .then(|| [UNLISTED, &help(&["-help"]), &help(&["-X"])].concat());
            options(&(command.map(|name| help(&[name, "--help"])).unwrap_or_default() + &java.unwrap_or_default()))
        }
        (_, None) => commands.map(str::to_owned).collect(),
        (Some("cache"), _) if words.len() == 1 => choices(&help(&["cache", "--help"]), "phin cache", |_| true),
        (Some(name), Some(last)) => choices(&help(&[name, "--help"]), last, |word| word.contains('|')),
        (None, _) => BTreeSet::new(),
    };
    candidates.iter().filter(|word| word.starts_with(&partial)).for_each(|word| println!("{word}"));
    0
}

fn help(arguments: &[&str]) -> String {
    // In the root folder, no class is taken for a command.
    let run = |phin| Command::new(phin).args(arguments).current_dir("/").env_remove("CLASSPATH").output();
    let output = std::env::current_exe().and_then(run);
    output
        .map(|output| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        .unwrap_or_default()
}

/// The options that start a line, each up to its value.
fn options(help: &str) -> BTreeSet<String> {
    let heads = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let words = heads.flat_map(|line| line.split("  ").next().unwrap_or(line).split([' ', ',']));
    let names = words.filter(|word| word.starts_with('-')).filter_map(|word| word.split_inclusive(['=', ':']).next());
    names
        .filter_map(|name| name.split(['<', '[', '|']).next())
        .filter(|name| !name.ends_with('-'))
        .map(str::to_owned)
        .collect()
}

/// The alternatives in each `chosen` word that follows `start` at the start of a line.
fn choices(help: &str, start: &str, chosen: fn(&str) -> bool) -> BTreeSet<String> {
    let words =
        help.lines().filter_map(|line| line.trim_start().strip_prefix(start)?.strip_prefix(' ')?.split(' ').next());
    words
        .filter(|word| chosen(word))
        .flat_map(|word| word.trim_matches(['[', ']']).split('|'))
        .map(str::to_owned)
        .collect()
}
