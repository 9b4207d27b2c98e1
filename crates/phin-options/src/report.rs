//! What java prints while it reads its options. Scripts match these texts, and the stream that each goes to.

use std::fmt::{Display, Write};

/// Proof that a [`Report`] explains why the command line was refused. The exit status is 1.
#[derive(Debug)]
pub struct Refused(());

#[derive(Debug, Default)]
pub struct Report {
    pub stdout: String,
    pub stderr: String,
}

impl Report {
    pub(crate) fn note(&mut self, line: impl Display) {
        let _ = writeln!(self.stderr, "{line}");
    }

    /// A refusal by the launcher.
    pub(crate) fn error(&mut self, text: impl Display) -> Refused {
        self.note(format_args!("Error: {text}"));
        Refused(())
    }

    /// A refusal by the VM.
    pub(crate) fn fatal(&mut self, text: impl Display) -> Refused {
        self.note(text);
        self.no_vm()
    }

    /// One of the few refusals that the VM explains on standard output.
    pub(crate) fn fatal_on_stdout(&mut self, text: impl Display) -> Refused {
        self.print(text);
        self.no_vm()
    }

    /// Options that are each well formed but cannot be met.
    pub(crate) fn cannot_initialise(&mut self, text: impl Display) -> Refused {
        self.print(format_args!("Error occurred during initialization of VM\n{text}"));
        Refused(())
    }

    pub(crate) fn print(&mut self, line: impl Display) {
        let _ = writeln!(self.stdout, "{line}");
    }

    fn no_vm(&mut self) -> Refused {
        self.error("Could not create the Java Virtual Machine.");
        self.error("A fatal exception has occurred. Program will exit.")
    }
}
