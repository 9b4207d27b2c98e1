//! The system properties that come from the VM and from its command line.

use std::ffi::{CString, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use phin_vm::{Handle, JResult, KnownMethod, Thread, classes, vm};

use super::archive;
use crate::boundary::{Env, jvm};
use crate::versions::MODULES;

const PACKAGES: &str = "/usr/java/packages/lib";
const LIBRARY_PATH: &str = ":/usr/lib64:/lib64:/lib:/usr/lib";
/// Debian and Ubuntu build their JDKs to look where they install JNI libraries.
const DEBIAN_LIBRARY_PATH: &str =
    ":/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:/lib:/usr/lib";

static PUT: KnownMethod =
    KnownMethod::new("java/util/Properties", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");

fn library_path() -> OsString {
    let mut path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    if !path.is_empty() {
        path.push(":");
    }
    let is_debian = matches!(vm().jdk.release("IMPLEMENTOR"), Some("Debian" | "Ubuntu"));
    path.push(if MODULES.apply() { PACKAGES } else { "/usr/java/packages/lib/amd64" });
    path.push(if is_debian { DEBIAN_LIBRARY_PATH } else { LIBRARY_PATH });
    path
}

fn properties_of_release() -> Vec<(&'static str, OsString)> {
    let (jdk, specification) = (&vm().jdk, "java.vm.specification.version");
    if MODULES.apply() {
        return vec![(specification, jdk.feature_version().to_string().into()), ("jdk.debug", "release".into())];
    }
    let (lib, joined) = (jdk.runtime_home().join("lib"), |paths: &[PathBuf]| {
        paths.iter().map(|path| path.as_os_str()).collect::<Vec<_>>().join(OsStr::new(":"))
    });
    vec![
        (specification, "1.8".into()),
        ("sun.boot.class.path", joined(vm().loaders.boot_class_path())),
        ("java.ext.dirs", joined(&[lib.join("ext"), Path::new(PACKAGES).join("ext")])),
        ("java.endorsed.dirs", lib.join("endorsed").into()),
        // This stands for the size of the heap.
        ("sun.nio.MaxDirectMemorySize", "-1".into()),
    ]
}

fn properties() -> Vec<(OsString, OsString)> {
    let (jdk, options) = (&vm().jdk, &vm().options);
    let own: [(&str, OsString); 10] = [
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.name", "phin 64-Bit Server VM".into()),
        ("java.vm.vendor", "phin".into()),
        // Programs take this for the version of Java.
        ("java.vm.version", jdk.runtime_version().into()),
        ("java.vm.info", concat!("phin ", env!("CARGO_PKG_VERSION")).into()),
        ("sun.management.compiler", "phin Tiered Compilers".into()),
        ("java.home", jdk.runtime_home().into()),
        ("sun.boot.library.path", jdk.library_folder().into()),
        ("java.library.path", library_path()),
    ];
    let defaults = own.into_iter().chain(properties_of_release()).filter(|(name, _)| options.property(name).is_none());
    let given = options.properties.iter().filter(|(name, _)| !archive::is_deferred(name));
    defaults.map(|(name, value)| (name.into(), value)).chain(given.cloned()).collect()
}

/// Decodes text from the OS as the JDK does, by the locale's encoding.
pub(crate) fn platform_string(t: &mut Thread, text: &OsStr) -> JResult<Handle> {
    type Decode = unsafe extern "C" fn(Env, *const c_char) -> Handle;
    let terminated = CString::new(text.as_bytes()).ok().filter(|_| !text.is_ascii());
    let (Some(terminated), Some(decode)) = (terminated, crate::jni::libjava_symbol(c"JNU_NewStringPlatform")) else {
        return t.new_string_from_mutf8(text.as_bytes());
    };
    let env = Env::of(t.record());
    // SAFETY: this is the function's type, and it is called as native code is.
    let string = t.in_native(|| unsafe { std::mem::transmute::<usize, Decode>(decode)(env, terminated.as_ptr()) });
    t.check_pending().map(|()| string)
}

fn platform_strings(t: &mut Thread, texts: Vec<&OsString>) -> JResult<Handle> {
    let string = classes::STRING.load(t)?;
    t.new_object_array(string, texts, |t, text| platform_string(t, text))
}

pub(crate) fn input_arguments(t: &mut Thread) -> JResult<Handle> {
    platform_strings(t, vm().options.input_arguments.iter().collect())
}

jvm! {
    /// Names and values alternate.
    fn JVM_GetProperties(t) -> Handle {
        platform_strings(t, properties().iter().flat_map(|(name, value)| [name, value]).collect())
    }

    fn JVM_InitProperties(t, table: Handle) -> Handle {
        for (name, value) in properties() {
            let (name, value) = (platform_string(t, &name)?, platform_string(t, &value)?);
            PUT.call(t, &[table.into(), name.into(), value.into()])?;
        }
        Ok(table)
    }

    fn JVM_GetVmArguments(t) -> Handle {
        input_arguments(t)
    }

    fn JVM_InitAgentProperties(t, properties: Handle) -> Handle {
        let options = &vm().options;
        let arguments = options.input_arguments.join(OsStr::new(" "));
        let command = options.property("sun.java.command").unwrap_or_default();
        for (name, value) in [("sun.java.command", command), ("sun.jvm.flags", OsStr::new("")), ("sun.jvm.args", &arguments)] {
            let (name, value) = (t.new_string(name)?, platform_string(t, value)?);
            PUT.call(t, &[properties.into(), name.into(), value.into()])?;
        }
        Ok(properties)
    }
}
