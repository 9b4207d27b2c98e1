//! What class loaders ask of the VM: defining and finding classes, and the boot loader's packages.

use std::os::unix::ffi::OsStrExt;

use phin_classfile::mutf8;
use phin_vm::execution::NativeTable;
use phin_vm::loading::{Definition, Hidden, Package, Source};
use phin_vm::{ClassRef, Handle, JResult, LoaderRef, Thread, errors, natives};

use super::{check_package_access, internal_name, mirror_or_null, string_array, string_or_null};
use crate::boundary::{CText, jvm};

/// The flags of `Lookup.defineClass` and its relatives.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

pub(super) static NATIVES: NativeTable = natives! { "java/lang/ClassLoader";
    entry "findLoadedClass0" "(Ljava/lang/String;)Ljava/lang/Class;" => find_loaded;
};

/// JNI's `DefineClass`.
pub fn define_class(t: &mut Thread, loader: Handle, name: Option<&[u8]>, bytes: &[u8]) -> JResult<ClassRef> {
    define_class_in(t, loader, name, bytes.to_vec(), Handle::NULL)
}

pub fn define_class_in(
    t: &mut Thread,
    loader: Handle,
    name: Option<&[u8]>,
    bytes: Vec<u8>,
    protection_domain: Handle,
) -> JResult<ClassRef> {
    t.define_class(definition(LoaderRef::of(t.get(loader)), name, bytes, protection_domain))
}

fn definition(loader: LoaderRef, name: Option<&[u8]>, bytes: Vec<u8>, protection_domain: Handle) -> Definition<'_> {
    Definition { loader, name, bytes: bytes.into(), protection_domain, source: Source::Unknown, hidden: None }
}

/// A class file that C code passes. Its length comes separately.
#[repr(transparent)]
struct CBytes(*const u8);

impl CBytes {
    fn to_vec(&self, length: i32) -> Vec<u8> {
        match usize::try_from(length) {
            // SAFETY: only C makes a `CBytes`, and it passes that many bytes.
            Ok(length @ 1..) => unsafe { std::slice::from_raw_parts(self.0, length) }.to_vec(),
            _ => Vec::new(),
        }
    }
}

/// `Class.forName`, given a name in internal form.
pub fn class_for_name(
    t: &mut Thread,
    name: &[u8],
    initialise: bool,
    loader: Handle,
    caller: Handle,
) -> JResult<ClassRef> {
    let Some(class) = t.find_class(LoaderRef::of(t.get(loader)), name)? else {
        return Err(t.throw(errors::CLASS_NOT_FOUND, mutf8::to_string_lossy(name)));
    };
    if !caller.is_null() {
        check_package_access(t, loader, t.class_of_mirror(caller), class)?;
    }
    if initialise {
        t.initialise(class)?;
    }
    Ok(class)
}

fn find_loaded(t: &mut Thread, loader: Handle, name: Handle) -> JResult<Handle> {
    let Some(name) = name.non_null() else { return Ok(Handle::NULL) };
    let found = t.find_loaded_class(LoaderRef::of(t.get(loader)), &internal_name(t, name))?;
    Ok(mirror_or_null(t, found))
}

/// `None` until a class has been loaded from there, and for a package of generated classes such as proxies.
fn location_of(package: &Package) -> Option<&[u8]> {
    let path = package.source()?.map(|path| path.as_os_str().as_bytes());
    package.module().and_then(|module| module.location()).map(str::as_bytes).or(path)
}

/// JDK 8 ends the name of a package with a slash.
fn package_suffix() -> &'static [u8] {
    if crate::versions::MODULES.apply() { b"" } else { b"/" }
}

jvm! {
    fn JVM_DefineClassWithSource(
        t, name: CText<'_>, loader: Handle, bytes: CBytes, length: i32, domain: Handle, source: CText<'_>,
    ) -> Handle {
        let definition = definition(LoaderRef::of(t.get(loader)), name.bytes(), bytes.to_vec(length), domain);
        let source = source.bytes().map_or(Source::Unknown, Source::Stated);
        t.define_class(Definition { source, ..definition }).map(|class| t.mirror(class))
    }

    fn JVM_LookupDefineClass(
        t, lookup: Handle, name: CText<'_>, bytes: CBytes, length: i32, domain: Handle, initialise: bool, flags: i32,
        class_data: Handle,
    ) -> Handle {
        if lookup.is_null() {
            return Err(t.throw(errors::ILLEGAL_ARGUMENT, "Lookup class is null"));
        }
        let lookup = t.class_of_mirror(lookup);
        let nest_host = (flags & NESTMATE != 0).then(|| t.nest_host(lookup)).transpose()?;
        let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, strong: flags & STRONG != 0, class_data });
        let host_name = nest_host.map(ClassRef::external_name_bytes);
        let source = Source::Stated(host_name.as_deref().unwrap_or(b"__JVM_LookupDefineClass__"));
        let definition = definition(lookup.loader(), name.bytes(), bytes.to_vec(length), domain);
        let class = t.define_class(Definition { source, hidden, ..definition })?;
        if initialise { t.initialise(class) } else { t.link(class) }.map(|()| t.mirror(class))
    }

    fn JVM_FindLoadedClass(t, loader: Handle, name: Handle) -> Handle {
        find_loaded(t, loader, name)
    }

    fn JVM_FindClassFromBootLoader(t, name: CText<'_>) -> Handle {
        let found = name.bytes().map_or(Ok(None), |name| t.find_class(LoaderRef::boot(), name))?;
        Ok(mirror_or_null(t, found))
    }

    fn JVM_FindClassFromCaller(t, name: CText<'_>, initialise: bool, loader: Handle, caller: Handle) -> Handle {
        class_for_name(t, name.bytes().unwrap_or_default(), initialise, loader, caller).map(|class| t.mirror(class))
    }

    /// Where the boot loader found the classes of a package.
    fn JVM_GetSystemPackage(t, name: Handle) -> Handle {
        let name = t.get(name).to_mutf8();
        let package = name.strip_suffix(package_suffix()).and_then(|name| LoaderRef::boot().lookup_package(name));
        string_or_null(t, package.as_deref().and_then(location_of))
    }

    fn JVM_GetSystemPackages(t) -> Handle {
        let packages = LoaderRef::boot().packages();
        let used = packages.iter().filter(|package| location_of(package).is_some() && !package.name().is_empty());
        string_array(t, &used.map(|package| [package.name(), package_suffix()].concat()).collect::<Vec<_>>())
    }

}
