//! `phin trace`: an ordinary launch, under the observer of `phin_trace`.

use std::ffi::OsString;
use std::io::{self, Write};

use phin_explain::text::printable;
use phin_trace::Settings;

use crate::launcher;

const BAD_USAGE: u8 = 2;

pub fn run(arguments: impl Iterator<Item = OsString>) -> u8 {
    let error = match Settings::parse(arguments) {
        Ok(None) => return io::stdout().write_all(phin_trace::HELP.as_bytes()).map_or(BAD_USAGE, |()| 0),
        Ok(Some(settings)) => {
            let arguments = settings.java_arguments.clone();
            match phin_trace::start(settings) {
                Ok(()) => return launcher::launch(arguments.into_iter()) as u8,
                Err(error) => error,
            }
        }
        Err(error) => format!("{error} (see `phin trace --help`)"),
    };
    _ = writeln!(io::stderr(), "phin trace: {}", printable(&error));
    BAD_USAGE
}
