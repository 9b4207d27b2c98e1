//! The natives of JDK 8 and 11 that later JDKs have dropped, renamed or written in Java.
//!
//! | module | job |
//! | --- | --- |
//! | `classes` | JDK 8's questions about classes, stack traces and callers |
//! | `os` | the files and sockets that JDK 8's libraries reach through the VM |
//! | `privileged` | `doPrivileged` as a native method |
//! | `references` | JDK 8's list of pending references |
//! | `threads` | interruption, as the VM's business |
//! | `unsafe_forms` | the old names and methods of `Unsafe` |

mod classes;
mod os;
mod privileged;
mod references;
mod threads;
mod unsafe_forms;

use phin_vm::execution::{Native, NativeTable};
use phin_vm::{KnownMethod, MethodRef, natives};
pub(crate) use privileged::innermost_privileged;

use crate::versions::{LEGACY, MODULES};

/// It loads native libraries, and knows the class that has asked for the one that it is loading.
pub(crate) const NATIVE_LIBRARY: &str = "java/lang/ClassLoader$NativeLibrary";
pub(crate) static FROM_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARY, "getFromClass", "()Ljava/lang/Class;");

static NATIVES: &[&NativeTable] = &[
    &classes::CLASS,
    &classes::REFLECTION,
    &classes::THROWABLE,
    &privileged::NATIVES,
    &threads::NATIVES,
    &unsafe_forms::NATIVES,
    &natives! { "jdk/internal/misc/VM";
        leaf "initializeFromArchive" "(Ljava/lang/Class;)V" => || ();
    },
];

/// `class` is the modern name of the method's class.
pub(crate) fn builtin(class: &[u8], method: MethodRef) -> Option<Native> {
    LEGACY.apply().then_some(())?;
    let tables = NATIVES.iter().copied().filter(|table| table.class.as_bytes() == class);
    let own = tables.chain(replaced_in(class)).find_map(|table| table.find(method));
    own.or_else(|| (class == unsafe_forms::NATIVES.class.as_bytes()).then(|| unsafe_forms::renamed(method))?)
}

/// The methods of a class that are built in although they have bytecode.
pub(crate) fn replaced_in(class: &[u8]) -> Option<&'static NativeTable> {
    Some(&references::HANDLER).filter(|table| !MODULES.apply() && table.class.as_bytes() == class)
}

/// `libjava.so` compares this with its own.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetInterfaceVersion() -> i32 {
    if MODULES.apply() { 6 } else { 4 }
}

/// Exports switches that do nothing in HotSpot either, and questions whose answer is always no or null.
macro_rules! inert_exports {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            0
        }
    )*};
}

// `java.lang.Compiler`, tracing, `ClassLoader.resolveClass`, and an index of class paths that only Oracle's VM has.
inert_exports! {
    JVM_CompileClass JVM_CompileClasses JVM_CompilerCommand JVM_DisableCompiler JVM_EnableCompiler
    JVM_TraceInstructions JVM_TraceMethodCalls JVM_ResolveClass
    JVM_GetResourceLookupCache JVM_GetResourceLookupCacheURLs JVM_KnownToNotExist
}
