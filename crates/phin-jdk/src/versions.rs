//! The JDKs that phin knows, and how their class libraries differ in what they ask of the VM.
//!
//! A native method that was only added, renamed or retyped needs no entry: the tables of natives list every form, and
//! a row whose method a JDK lacks is never looked up.

use phin_classpath::Jdk;
pub(crate) use phin_vm::versions::MODULES;
use phin_vm::versions::Versions;
use phin_vm::{KnownMethod, vm};

/// A JDK, with its versions of the two C interfaces.
struct Release {
    feature: u32,
    jni: i32,
    management: i32,
}

const KNOWN: [Release; 5] = [
    Release { feature: 8, jni: 0x1_0008, management: 0x2001_0000 },
    Release { feature: 11, jni: 0xa_0000, management: 0x2002_0000 },
    Release { feature: 17, jni: 0xa_0000, management: 0x2003_0000 },
    Release { feature: 21, jni: 0x15_0000, management: 0x2004_0000 },
    Release { feature: 25, jni: 0x18_0000, management: 0x2004_0000 },
];
/// Versions 1.1 to 1.8, 9, 10, 19 to 21, and 24.
const JNI_VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 0x9_0000, 0xa_0000, 0x13_0000, 0x14_0000, 0x15_0000, 0x18_0000];

pub(crate) const BEFORE_MODULES: Versions = Versions::before(9);
/// `--enable-native-access` is read when it is applied, so it can be applied to an archived boot layer.
pub(crate) const LATE_NATIVE_ACCESS: Versions = Versions::before(18);
/// Applying `--add-exports` and `--add-opens` tells whether there were any.
pub(crate) const REPORTED_EXTRA_EXPORTS: Versions = Versions::before(24);
/// A class path follows a jar's `INDEX.LIST`.
pub(crate) const JAR_INDEXES: Versions = Versions::before(21);
/// An open jar lists the releases that it has versioned entries for in an `int[]`, rather than a map.
pub(crate) const JAR_VERSION_LIST: Versions = Versions::before(24);
/// `StringConcatHelper.prepend` takes null for no prefix.
pub(crate) const NULL_CONCAT_PREFIX: Versions = Versions::before(22);
/// `StringUTF16.compress` gives 0 for a wide character, rather than its index.
pub(crate) const COMPRESS_FAILS_WITH_ZERO: Versions = Versions::before(21);
/// Pattern switches have left preview (JEP 441).
pub(crate) const PATTERN_SWITCHES: Versions = Versions::since(21);
/// A lambda's class has a serial number in its name.
pub(crate) const NUMBERED_LAMBDAS: Versions = Versions::before(21);
/// JNI's direct buffers are constructed with an `int` capacity, not a `long`.
pub(crate) const INT_BUFFER_CAPACITY: Versions = Versions::before(20);
/// Reflection runs on method handles, once the VM has initialised their natives (JEP 416).
pub(crate) const REFLECTION_ON_HANDLES: Versions = Versions::since(18);
/// The JDKs that the boot archive, most shortcuts, and all native linkers but that of lambdas are written for.
pub(crate) const ACCELERATED: Versions = Versions::since(17);
/// The JDKs whose open jars Rust can read, and so whose own loaders it can answer for.
pub(crate) const LOADER_SHORTCUTS: Versions = Versions::except(11);
/// The JDKs that need the natives in [`legacy`](crate::legacy).
pub(crate) const LEGACY: Versions = Versions::before(17);
/// A thread group lists its threads, so an attached thread must be added.
pub(crate) const GROUPS_LIST_THREADS: Versions = Versions::before(19);
/// The linkers of call sites and constants take the constant's index after the caller.
pub(crate) const LINKERS_TAKE_INDEX: Versions = Versions::between(11, 19);
/// Of what linking a call site throws, the VM wraps all but errors, rather than only a `LinkageError`.
pub(crate) const CALL_SITES_PASS_ERRORS: Versions = Versions::since(9);
/// The class of a capturing lambda shows reflection a factory method.
pub(crate) const LAMBDA_FACTORIES: Versions = Versions::before(15);
/// When JNI misses a method or an instance field, it tells the class and the descriptor besides the name.
pub(crate) const FULL_JNI_NAMES: Versions = Versions::since(17);
/// `JVM_LoadLibrary` is told whether to throw.
pub(crate) const QUIET_LIBRARY_LOADING: Versions = Versions::since(17);
/// `ClassLoader.findNative` takes the class and the method's name too, to check for native access (JEP 472).
pub(crate) const CHECKED_NATIVE_ACCESS: Versions = Versions::since(24);
/// JEP 486 has removed it.
pub(crate) const SECURITY_MANAGER: Versions = Versions::before(24);
/// `InstrumentationImpl` is told whether to warn that its agent was loaded into a running VM (JEP 451).
pub(crate) const AGENT_WARNINGS: Versions = Versions::since(21);
/// A stack walk fills `ClassFrameInfo`s, and counts frames rather than telling where they end.
pub(crate) const CLASS_FRAME_INFO: Versions = Versions::since(22);

/// A method of the library whose descriptor has changed.
pub(crate) struct Changed {
    old_in: Versions,
    old: KnownMethod,
    new: KnownMethod,
}

impl Changed {
    pub const fn new(class: &'static str, name: &'static str, old_in: Versions, [old, new]: [&'static str; 2]) -> Self {
        Changed { old_in, old: KnownMethod::new(class, name, old), new: KnownMethod::new(class, name, new) }
    }

    pub fn current(&self) -> &KnownMethod {
        if self.old_in.apply() { &self.old } else { &self.new }
    }
}

pub(crate) fn check(jdk: &Jdk) -> Result<(), String> {
    if KNOWN.iter().any(|known| known.feature == jdk.feature_version()) {
        return Ok(());
    }
    let [earlier @ .., last] = KNOWN.map(|known| known.feature.to_string());
    let (earlier, home, version) = (earlier.join(", "), jdk.home().display(), jdk.version());
    Err(format!("phin runs on JDK {earlier} and {last}, but {home} is JDK {version}. Set JAVA_HOME to one of those."))
}

fn release() -> &'static Release {
    KNOWN.iter().find(|known| known.feature == vm().jdk.feature_version()).expect("the JDK has been checked")
}

pub(crate) fn jni_version() -> i32 {
    release().jni
}

pub(crate) fn management_version() -> i32 {
    release().management
}

pub(crate) fn has_jni_version(version: i32) -> bool {
    JNI_VERSIONS.contains(&version) && version <= jni_version()
}
