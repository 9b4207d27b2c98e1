//! phin's own options. None changes what a program computes, and programs cannot see them.

use std::num::NonZeroU32;

use crate::text::{lossy, split};

/// The interval of a bare `--gc-stress`.
const DEFAULT_STRESS_INTERVAL: NonZeroU32 = NonZeroU32::new(1000).unwrap();

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switches {
    /// Collect after every so many allocations.
    pub gc_stress: Option<NonZeroU32>,
    /// Check the whole heap at each collection.
    pub verify_heap: bool,
    pub optimise: Optimise,
    /// Hot methods are compiled by the thread that finds them hot, as `-Xbatch` asks.
    pub batch: bool,
    pub intrinsics: bool,
    /// Link lambdas, string concatenations, records' methods and `VarHandle` calls without asking the JDK.
    pub native_linking: bool,
    /// Cleared by `--no-cache`.
    pub cache: bool,
    /// Write the cache at exit, however little the run has added.
    pub fill_cache: bool,
    /// Name compiled code for `perf`, in `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// The topics of the debug log.
    pub log: Vec<String>,
}

/// Which methods the optimising compiler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimise {
    Never,
    Hot,
    Always,
}

impl Default for Switches {
    fn default() -> Switches {
        Switches {
            gc_stress: None,
            verify_heap: false,
            optimise: Optimise::Hot,
            batch: false,
            intrinsics: true,
            native_linking: true,
            cache: true,
            fill_cache: false,
            perf_map: false,
            log: Vec::new(),
        }
    }
}

impl Switches {
    /// Applies `option` if it is one of phin's, and tells whether it was.
    pub(crate) fn apply(&mut self, option: &[u8]) -> Result<bool, String> {
        let expected = |what| format!("Invalid option {}: expected {what}", lossy(option));
        match split(option, b'=') {
            (b"--gc-stress", None) => self.gc_stress = Some(DEFAULT_STRESS_INTERVAL),
            (b"--gc-stress", Some(interval)) => {
                self.gc_stress = Some(lossy(interval).parse().map_err(|_| expected("a positive number"))?);
            }
            (b"--verify-heap", None) => self.verify_heap = true,
            (b"--optimise", Some(b"never")) => self.optimise = Optimise::Never,
            (b"--optimise", Some(b"hot")) => self.optimise = Optimise::Hot,
            (b"--optimise", Some(b"always")) => self.optimise = Optimise::Always,
            (b"--optimise", _) => return Err(expected("never, hot or always")),
            (b"--no-intrinsics", None) => self.intrinsics = false,
            (b"--no-native-linking", None) => self.native_linking = false,
            (b"--no-cache", None) => self.cache = false,
            (b"--fill-cache", None) => self.fill_cache = true,
            (b"--perf-map", None) => self.perf_map = true,
            (b"--log", None | Some(b"")) => return Err(expected("a list of topics")),
            (b"--log", Some(topics)) => self.log.extend(lossy(topics).split(',').map(String::from)),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
