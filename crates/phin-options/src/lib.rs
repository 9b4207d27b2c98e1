//! java's command line, parsed into plain data.
//!
//! Like java's, it is read in two stages. The launcher (`launcher`) expands `JDK_JAVA_OPTIONS` and @argfiles, finds
//! what to run, and respells what is left. The VM (`vm`) reads that between `JAVA_TOOL_OPTIONS` and `_JAVA_OPTIONS`.
//! Arguments are bytes throughout. Nothing here prints or exits: what java would say goes into a [`Report`].

#![forbid(unsafe_code)]

mod argfile;
mod assertions;
mod expansion;
mod launcher;
mod log;
mod options;
mod report;
mod switches;
mod text;
mod versions;
mod vm;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

pub use assertions::{AssertionDirective, Assertions};
pub use log::{Decorator, LogDestination, LogEvent, LogOutput};
pub use options::{Action, BootClassPath, JavaAgent, Launch, Main, Memory, Options, Stream, Verify};
pub use report::{Refused, Report};
pub use switches::{Optimise, Switches};
use versions::Release;

/// Looks up an environment variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

impl Options {
    /// Parses `arguments`, which exclude the program's name, as the JDK with this feature version would. The caller
    /// prints `report` whatever the result.
    pub fn parse_on(
        feature_version: u32,
        arguments: impl IntoIterator<Item = OsString>,
        environment: impl Fn(&str) -> Option<OsString>,
        report: &mut Report,
    ) -> Result<Options, Refused> {
        let environment: Environment<'_> = &|name| environment(name).map(OsString::into_vec);
        let (release, arguments) = (Release(feature_version), arguments.into_iter().map(OsString::into_vec));
        let arguments = if release.has_modules() {
            expansion::expand(arguments, environment, report)?
        } else {
            arguments.collect()
        };
        let (launch, vm_options) = launcher::parse(release, arguments, environment, report)?;
        vm::parse(release, launch, vm_options, environment, report)
    }
}
