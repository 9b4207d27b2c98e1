//! `phin cache`: shows, clears and fills the start-up cache, and says why a run does not use it.

use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::{self, Write};

use phin_cache::{Folder, Listing};

use crate::launcher;

const BAD_USAGE: u8 = 2;
const HELP: &str = "\
Shows and manages the start-up cache, which phin keeps by itself.

Usage:
  phin cache [show]               list the packs, and whether this phin can use each
  phin cache clear                remove them all
  phin cache fill JAVA-ARGUMENTS  run a program and save all that it used, however little is new
  phin cache why JAVA-ARGUMENTS   run a program and say on standard error what it missed, and why

Examples:
  PHIN_CACHE=/opt/app/cache phin cache fill -jar app.jar --help
  phin cache why -cp 'lib/*' com.example.Main

PHIN_CACHE names the folder (default: ~/.cache/phin), and PHIN_CACHE_LIMIT its size in megabytes (default: 1024).
";

pub fn run(mut arguments: impl Iterator<Item = OsString>) -> u8 {
    let verb = arguments.next().unwrap_or("show".into());
    let rest: Vec<_> = arguments.collect();
    let launch_with = |switch: &str| launcher::launch([switch.into()].into_iter().chain(rest.clone())) as u8;
    let folder = || Folder::from_environment().ok_or("there is no cache folder: set PHIN_CACHE or HOME".to_owned());
    let output = match (verb.to_str(), rest.is_empty()) {
        (Some("fill"), false) => return launch_with("--fill-cache"),
        (Some("why"), false) => return launch_with("--log=cache"),
        (Some("show"), true) => folder().map(|folder| show(&folder)),
        (Some("clear"), true) => folder().and_then(|folder| clear(&folder)),
        (Some("--help" | "-h" | "help"), _) => Ok(HELP.to_owned()),
        _ => Err("expected show, clear, or fill or why with java's arguments (see `phin cache --help`)".to_owned()),
    };
    match output {
        Ok(text) => io::stdout().write_all(text.as_bytes()).map_or(BAD_USAGE, |()| 0),
        Err(error) => {
            _ = writeln!(io::stderr(), "phin cache: {error}");
            BAD_USAGE
        }
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}

fn clear(folder: &Folder) -> Result<String, String> {
    let removed = folder.clear().map_err(|error| format!("{}: {error}", folder.path().display()))?;
    Ok(format!("Removed {} from {}\n", megabytes(removed), folder.path().display()))
}

fn show(folder: &Folder) -> String {
    let listings = folder.list();
    let total = megabytes(listings.iter().map(|listing| listing.size).sum());
    let mut text = format!("{}: {total} of {}\n", folder.path().display(), megabytes(folder.limit()));
    if let Err(unusable) = folder.check() {
        _ = writeln!(text, "Not used: {unusable}");
    }
    for listing in &listings {
        let (name, hours) =
            (listing.path.file_name().unwrap_or_default().display(), listing.unused_for.as_secs() / 3600);
        _ = writeln!(text, "  {name}  {:>9}  idle {hours:>3} h  {}", megabytes(listing.size), status(listing));
    }
    text
}

fn status(listing: &Listing) -> String {
    if !listing.is_finished {
        return "not used: it is being written, or its writer was killed".to_owned();
    }
    match phin_cache::inspect(&listing.path, phin_cache::build_id().unwrap_or_default()) {
        Ok(records) => format!("{records} records"),
        Err(rejection) => format!("not used: {rejection}"),
    }
}
