//! phin's own commands, such as `phin check`. They give way to java's meaning of the same words.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use phin_classpath::{ClassPathEntry, expand_wildcards};

/// Takes the arguments after the command's name, and gives the exit status.
type Command = fn(&mut dyn Iterator<Item = OsString>) -> u8;

pub const COMMANDS: [(&str, Command); 5] = [
    ("cache", |arguments| crate::cache::run(arguments)),
    ("check", |arguments| phin_explain::cli::check(arguments, phin::allocator::claim_arena)),
    ("home", crate::home::command),
    ("trace", |arguments| crate::trace::run(arguments)),
    ("why", |arguments| phin_explain::cli::why(arguments)),
];

/// The command that a command line starts with. There is none if phin was invoked as a JDK tool, or if java would find a
/// main class of that name.
pub fn named(program: &OsStr, word: &OsStr) -> Option<Command> {
    let completion: (_, Command) = ("--complete", crate::completion::command);
    let (_, command) = COMMANDS.into_iter().chain([completion]).find(|(name, _)| word == *name)?;
    let is_tool = Path::new(program).file_name()? == "java" || crate::home::Tool::invoked(program).is_some();
    (!is_tool && !is_class(word)).then_some(command)
}

fn is_class(name: &OsStr) -> bool {
    let class_path = expand_wildcards(&env::var_os("CLASSPATH").unwrap_or_default());
    // Joining makes an empty element the current folder.
    let mut entries =
        env::split_paths(&class_path).filter_map(|path| ClassPathEntry::open(&Path::new(".").join(path)).ok());
    entries.any(|entry| matches!(entry.class(name.as_encoded_bytes()), Ok(Some(_))))
}
