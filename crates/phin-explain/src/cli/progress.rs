//! One line of progress on standard error, only on a terminal and only once the work has taken a while.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FIRST_AFTER: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

pub(super) struct Progress {
    /// `None` if standard error is no terminal.
    due: Option<Instant>,
    is_shown: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { due: io::stderr().is_terminal().then(|| Instant::now() + FIRST_AFTER), is_shown: false }
    }

    pub fn show(&mut self, text: fmt::Arguments<'_>) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            _ = write!(io::stderr(), "{CLEAR_LINE}{text}");
            (self.due, self.is_shown) = (Some(Instant::now() + INTERVAL), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_shown {
            _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
