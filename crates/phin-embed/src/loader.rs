//! Class loaders, and those whose `findClass` is a Rust function.

use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use phin_classfile::writer::ClassWriter;
use phin_classfile::{AccessFlags, mutf8};
use phin_vm::loading::{Definition, Source};
use phin_vm::thread::ThreadRecord;
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, LoaderRef, Thread, errors};

use crate::{Class, Error, Object, Vm};

const BASE: &str = "java/lang/ClassLoader";
const BY_NAME: &str = "(Ljava/lang/String;)Ljava/lang/Class;";
static SYSTEM_LOADER: KnownMethod = KnownMethod::new(BASE, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static CREATE: KnownMethod = KnownMethod::new(BASE, "<init>", "()V");
static LOAD: KnownMethod = KnownMethod::new(BASE, "loadClass", BY_NAME);

type Finder = dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync;

/// A dead loader's entry stays until another loader gets its address.
static FINDERS: Mutex<Vec<(LoaderRef, Arc<Finder>)>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub struct Loader(Object);

impl Loader {
    /// Loads a class by a name such as `java.util.Map$Entry`.
    pub fn load(&self, name: &str) -> Result<Class, Error> {
        let load = |t: &mut Thread| {
            let name = t.new_string(name)?;
            LOAD.call(t, &[self.0.handle().into(), name.into()])?
                .object()
                .non_null()
                .ok_or_else(|| t.throw_null_pointer())
        };
        self.0.vm().keep(load).map(Class)
    }

    /// The `java.lang.ClassLoader`.
    pub fn object(&self) -> &Object {
        &self.0
    }
}

impl Vm {
    /// The loader of the class path.
    pub fn system_loader(self) -> Result<Loader, Error> {
        self.keep(|t| Ok(SYSTEM_LOADER.call(t, &[])?.object())).map(Loader)
    }

    /// A child of the system loader. For a class that its parent lacks, `find` gets the name and gives the class file.
    /// Any Java thread may call it, and a panic in it ends the process.
    pub fn loader(self, find: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static) -> Result<Loader, Error> {
        let (class, find) = (self.enter(loader_class)?, Arc::new(find));
        let loader = self.keep(|t| {
            let loader = t.new_instance(class)?;
            CREATE.call(t, &[loader.into()]).map(|_| loader)
        })?;
        let record = self.enter(|t| Ok(LoaderRef::of(t.get(loader.handle()))))?;
        // Dropping a function runs the program's code, so it waits until the lock is free.
        let _stale: Vec<_> = FINDERS.lock().extract_if(.., |entry| entry.0 == record).collect();
        FINDERS.lock().push((record, find));
        Ok(Loader(loader))
    }
}

fn definition(loader: LoaderRef, name: Option<&[u8]>, bytes: Vec<u8>) -> Definition<'_> {
    Definition {
        loader,
        name,
        bytes: bytes.into(),
        protection_domain: Handle::NULL,
        source: Source::Unknown,
        hidden: None,
    }
}

/// A subclass of `ClassLoader` with nothing but a native `findClass`.
fn loader_class(t: &mut Thread) -> JResult<ClassRef> {
    static CLASS: OnceLock<ClassRef> = OnceLock::new();
    if let Some(&class) = CLASS.get() {
        return Ok(class);
    }
    let mut writer = ClassWriter::new(AccessFlags::FINAL, "phin/RustLoader", BASE);
    writer.method(AccessFlags::PROTECTED | AccessFlags::NATIVE, "findClass", BY_NAME);
    let bytes = writer.finish().expect("the class is small");
    let class = t.define_generated_class(definition(LoaderRef::boot(), None, bytes))?;
    class.method(0).jni_function.store(find_class as *const () as usize, Release);
    t.initialise(class).map(|()| *CLASS.get_or_init(|| class))
}

unsafe extern "C" fn find_class(env: *const (), loader: Handle, name: Handle) -> Handle {
    // SAFETY: the VM calls this as a native method, with the environment of the current thread.
    let enter = |body: &mut dyn FnMut(&mut Thread)| unsafe { ThreadRecord::from_jni_env(env).enter_from_native(body) };
    let (mut dotted, mut finder, mut found) = (String::new(), None, Handle::NULL);
    enter(&mut |t| {
        let loader = LoaderRef::of(t.get(loader));
        dotted = t.get(name).non_null().map(|name| name.to_rust_string()).unwrap_or_default();
        finder = FINDERS.lock().iter().find(|entry| entry.0 == loader).map(|entry| entry.1.clone());
    });
    let mut bytes = finder.and_then(|find| find(&dotted));
    enter(&mut |t| {
        let slashed = dotted.replace('.', "/");
        let class = match bytes.take() {
            Some(bytes) => {
                t.define_class(definition(LoaderRef::of(t.get(loader)), Some(&mutf8::from_str(&slashed)), bytes))
            }
            None => Err(t.throw(errors::CLASS_NOT_FOUND, &dotted)),
        };
        // An exception stays pending.
        found = class.map_or(Handle::NULL, |class| t.mirror(class));
    });
    found
}
