//! Java agents: `java.lang.instrument`, built straight on the VM. There is no JVMTI, and the JDK's `libinstrument` is
//! never loaded; the natives of `sun.instrument.InstrumentationImpl` are built in instead. See `docs/agents.md`.
//!
//! | module | job |
//! | --- | --- |
//! | `start` | from an agent's jar to its `premain` or `agentmain` |
//! | `transform` | offering class files to transformers, as classes load and as they are redefined |
//! | `natives` | the rest of the `Instrumentation` interface |
//! | `attach` | the socket through which a running VM is told to load an agent |

mod attach;
mod natives;
mod start;
mod transform;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

pub(crate) use attach::listen_if_asked;
pub(crate) use natives::{NATIVES, unprefixed_name};
use parking_lot::Mutex;
use phin_vm::metadata::RootCell;
pub(crate) use start::start_agents;
pub(crate) use transform::transform_definition;

const IMPLEMENTATION: &str = "sun/instrument/InstrumentationImpl";

/// In the order in which they were loaded. The Java side knows each by its index.
static AGENTS: Mutex<Vec<Agent>> = Mutex::new(Vec::new());
static HAS_AGENTS: AtomicBool = AtomicBool::new(false);

/// The arrays have an element for ordinary transformers, then one for those that can retransform.
#[derive(Clone)]
struct Agent {
    /// Holds its `InstrumentationImpl`.
    instrumentation: RootCell,
    jar: Arc<Path>,
    can_retransform: bool,
    has_transformers: [bool; 2],
    native_prefixes: [Vec<Vec<u8>>; 2],
}

impl Agent {
    /// Gives the agent's index.
    fn register(instrumentation: RootCell, jar: Arc<Path>, can_retransform: bool) -> i64 {
        let (mut agents, (has_transformers, native_prefixes)) = (AGENTS.lock(), Default::default());
        agents.push(Agent { instrumentation, jar, can_retransform, has_transformers, native_prefixes });
        HAS_AGENTS.store(true, Release);
        agents.len() as i64 - 1
    }

    /// `None` for an index that the VM did not hand out.
    fn with<T>(index: i64, action: impl FnOnce(&mut Agent) -> T) -> Option<T> {
        AGENTS.lock().get_mut(index as usize).map(action)
    }
}

/// Once this holds, any method of the library may have been changed.
#[inline]
pub(crate) fn has_agents() -> bool {
    HAS_AGENTS.load(Acquire)
}
