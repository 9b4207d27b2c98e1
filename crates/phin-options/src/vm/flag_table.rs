//! The names and types of HotSpot's `-XX` flags, so that phin accepts and refuses the same ones.
//!
//! Each line of `flags.txt` is a type, what must be unlocked, and names. The file is searched in place, which costs
//! nothing on a command line without such flags. A test checks it against `java -XX:+PrintFlagsFinal`.

use crate::versions::Release;

/// JDK 17's flags, which are accepted on every JDK.
const TABLE: &str = include_str!("flags.txt");
/// The further flags of each other JDK. A line begins with its release.
const BY_RELEASE: &str = include_str!("flags-by-release.txt");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FlagType {
    Bool,
    Signed,
    Unsigned,
    Double,
    Text,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lock {
    Diagnostic,
    Experimental,
}

pub(super) fn lookup(name: &str, release: Release) -> Option<(FlagType, Option<Lock>)> {
    let prefix = format!("{} ", release.0);
    let mut lines = TABLE.lines().chain(BY_RELEASE.lines().filter_map(|line| line.strip_prefix(&prefix)));
    let line = lines.find(|line| line.contains(name) && line.split(' ').skip(2).any(|other| other == name))?;
    let mut words = line.split(' ');
    let flag_type = match words.next()? {
        "bool" => FlagType::Bool,
        "signed" => FlagType::Signed,
        "unsigned" => FlagType::Unsigned,
        "double" => FlagType::Double,
        _ => FlagType::Text,
    };
    let lock = match words.next()? {
        "diagnostic" => Some(Lock::Diagnostic),
        "experimental" => Some(Lock::Experimental),
        _ => None,
    };
    Some((flag_type, lock))
}
