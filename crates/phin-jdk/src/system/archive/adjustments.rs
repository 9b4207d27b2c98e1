//! `--add-opens` and the other options that only add to a finished boot layer.
//!
//! The JDK applies them as the last step of building the layer, and so would forgo an archive. Here their properties
//! are kept from it until the default layer is restored or recorded, and then its own code is called to apply them.

use std::ffi::OsStr;

use phin_vm::{Handle, JResult, KnownMethod, Thread, vm};

use super::ROLE;
use crate::system::properties::platform_string;
use crate::versions::{Changed, LATE_NATIVE_ACCESS, REPORTED_EXTRA_EXPORTS};

const PREFIXES: [&str; 3] = ["jdk.module.addreads.", "jdk.module.addexports.", "jdk.module.addopens."];
const NATIVE_ACCESS: &str = "jdk.module.enable.native.access.";

const SYSTEM: &str = "java/lang/System";
const BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";
static SET: KnownMethod =
    KnownMethod::new(SYSTEM, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
static REPORT: KnownMethod =
    KnownMethod::new(SYSTEM, "logInitException", "(ZZLjava/lang/String;Ljava/lang/Throwable;)V");
static BOOT_LAYER: KnownMethod = KnownMethod::new("java/lang/ModuleLayer", "boot", "()Ljava/lang/ModuleLayer;");
static ADD_READS: KnownMethod = KnownMethod::new(BOOTSTRAP, "addExtraReads", "(Ljava/lang/ModuleLayer;)V");
static ADD_EXPORTS: Changed = Changed::new(
    BOOTSTRAP,
    "addExtraExportsAndOpens",
    REPORTED_EXTRA_EXPORTS,
    ["(Ljava/lang/ModuleLayer;)Z", "(Ljava/lang/ModuleLayer;)V"],
);
static ENABLE_NATIVE_ACCESS: KnownMethod =
    KnownMethod::new(BOOTSTRAP, "addEnableNativeAccess", "(Ljava/lang/ModuleLayer;)V");

pub(super) fn is_adjustment(property: &str) -> bool {
    PREFIXES.iter().any(|prefix| property.starts_with(prefix))
        || property.starts_with(NATIVE_ACCESS) && LATE_NATIVE_ACCESS.apply()
}

/// Whether the JDK is to start without this property.
pub(in crate::system) fn is_deferred(property: &OsStr) -> bool {
    ROLE.get().is_some() && property.to_str().is_some_and(is_adjustment)
}

/// Gives false after reporting a fault in the options.
pub(super) fn apply(t: &mut Thread) -> JResult<bool> {
    let mut deferred = vm().options.properties.iter().filter(|property| is_deferred(&property.0)).peekable();
    if deferred.peek().is_none() {
        return Ok(true);
    }
    for (name, value) in deferred {
        let (name, value) = (platform_string(t, name)?, platform_string(t, value)?);
        SET.call(t, &[name.into(), value.into()])?;
    }
    let layer: Handle = BOOT_LAYER.call(t, &[])?.object();
    let native_access = LATE_NATIVE_ACCESS.apply().then_some(&ENABLE_NATIVE_ACCESS);
    let mut steps = [&ADD_READS, ADD_EXPORTS.current()].into_iter().chain(native_access);
    let Err(thrown) = steps.try_for_each(|step| step.call(t, &[layer.into()]).map(drop)) else {
        return Ok(true);
    };
    let (exception, heading) = (t.catch(thrown), t.new_string("Error occurred during initialization of boot layer")?);
    REPORT.call(t, &[false.into(), false.into(), heading.into(), exception.into()]).map(|_| false)
}
