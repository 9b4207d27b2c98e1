//! How the launcher's part of the library differs between JDKs.

use std::ffi::{CStr, OsStr};

use super::jni::{Class, Pending, Vm};

/// Which of the forms that JEP 512 allows the main method has.
pub(super) struct MainForm {
    pub is_static: bool,
    pub takes_arguments: bool,
}

impl MainForm {
    /// Asks `LauncherHelper` what it has found.
    pub fn read(vm: &Vm, helper: Class<'_>, feature_version: u32) -> Result<MainForm, Pending> {
        const WITHOUT_ARGUMENTS: i32 = 1;
        const NOT_STATIC: i32 = 2;
        Ok(match feature_version {
            ..=20 => MainForm { is_static: true, takes_arguments: true },
            21 => {
                let bits = vm.static_int(helper, c"mainType")?;
                MainForm { is_static: bits & NOT_STATIC == 0, takes_arguments: bits & WITHOUT_ARGUMENTS == 0 }
            }
            22.. => MainForm {
                is_static: vm.static_boolean(helper, c"isStaticMain")?,
                takes_arguments: !vm.static_boolean(helper, c"noArgMain")?,
            },
        })
    }

    pub fn descriptor(&self) -> &'static CStr {
        if self.takes_arguments { c"([Ljava/lang/String;)V" } else { c"()V" }
    }
}

/// The compiler's launcher as `module/class`, given its `original` name.
pub(super) fn source_launcher(original: &OsStr, feature_version: u32) -> &OsStr {
    if feature_version < 22 { original } else { "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher".as_ref() }
}

/// JDK 8 prints its version and its settings through other methods.
pub(super) fn has_modules(feature_version: u32) -> bool {
    feature_version >= 9
}
