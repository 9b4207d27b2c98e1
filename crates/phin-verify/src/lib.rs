//! Bytecode verification (JVMS 4.10), with HotSpot 17's verdicts and messages.
//!
//! Classes from version 50 on are checked against their stack maps; older ones by type inference. Loading a class can
//! be observed, so both verifiers need the same classes as HotSpot's, in the same order within a method. All that
//! they learn about other classes passes through an [`Oracle`], one [`Question`] at a time: the verdict is a pure
//! function of the file and the answers.
#![forbid(unsafe_code)]

mod checking;
mod context;
mod error;
mod inference;
mod oracle;
mod scan;
mod transcript;
mod types;

use phin_classfile::ClassFile;

pub use error::{ErrorKind, Failure, Refusal};
pub use oracle::{Answer, ClassRef, LoadingOracle, Oracle, Question};
pub use transcript::{Recorder, replay};

use context::Context;
use error::{Stop, Verdict};

const FIRST_WITH_STACK_MAPS: u16 = 50;

/// Verifies each method of `file`, which must have passed the format checks. `hidden_name` is the name that a hidden
/// class was given in place of its file's, and questions use it for the class itself.
/// The oracle may call this again, for another class.
pub fn verify<O: Oracle>(
    file: &ClassFile,
    hidden_name: Option<&[u8]>,
    oracle: &mut O,
) -> Result<(), Failure<O::Error>> {
    let mut failure = None;
    let verdict = run(file, hidden_name, &mut |question| oracle.ask(question).map_err(|error| failure = Some(error)));
    verdict.map_err(|stop| match *stop {
        Stop::Refused(refusal) | Stop::Final(refusal) => Failure::Refused(refusal),
        Stop::Oracle => Failure::Oracle(failure.expect("the oracle failed")),
    })
}

fn run(file: &ClassFile, hidden_name: Option<&[u8]>, ask: &mut context::Ask<'_>) -> Verdict {
    let major = file.version().major;
    if major < FIRST_WITH_STACK_MAPS {
        return inference::verify(Context::new(file, hidden_name, ask));
    }
    match checking::verify(Context::new(file, hidden_name, ask)).map_err(|stop| *stop) {
        // JVMS 4.10: version 50 may fail over. If that fails too, HotSpot still gives the first message.
        Err(Stop::Refused(first)) if major == FIRST_WITH_STACK_MAPS => {
            inference::verify(Context::new(file, hidden_name, ask)).map_err(|mut stop| {
                if let Stop::Refused(second) = &mut *stop {
                    second.message = first.message;
                }
                stop
            })
        }
        verdict => verdict.map_err(Box::new),
    }
}
