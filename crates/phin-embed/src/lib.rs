//! Runs a Java virtual machine inside a Rust program: start it, add loaders written in Rust, call methods, and watch
//! classes load. `examples/embed.rs` shows all of that.
//!
//! The JDK's native libraries call back into the VM, so the program must be linked as their `libjvm.so`. Copy this
//! crate's `build.rs`; [`Vm::start`] refuses to run without it.
//!
//! A process has at most one VM. It is used from the thread that started it, while Java code may start more threads.

mod events;
mod loader;
mod object;

use std::ffi::OsString;
use std::marker::PhantomData;
use std::sync::mpsc::Sender;
use std::{env, fmt, thread};

pub use events::Event;
pub use loader::Loader;
pub use object::{Class, Object, Value};
use phin_classpath::Jdk;
use phin_options::{Options, Report};
use phin_vm::thread::ThreadRecord;
use phin_vm::{Handle, JResult, Thread};

#[derive(Debug)]
pub enum Error {
    /// The VM could not be started.
    Start(String),
    /// Java code has thrown an exception, with this class and message.
    Thrown(String),
    /// There is no such method, or the arguments do not suit it.
    Usage(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::Start(text) | Error::Thrown(text) | Error::Usage(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Error {}

/// The VM, as its main thread sees it. It runs until the process ends; `System.exit` runs the shutdown hooks.
#[derive(Clone, Copy)]
pub struct Vm {
    thread: &'static ThreadRecord,
    not_send: PhantomData<*const ()>,
}

impl Vm {
    /// Starts the VM with options as `java` takes them, on the JDK in `JAVA_HOME` or that of `java` on `PATH`.
    /// The calling thread must last as long as the process does.
    pub fn start(
        options: impl IntoIterator<Item = impl Into<OsString>>,
        watcher: Option<Sender<Event>>,
    ) -> Result<Vm, Error> {
        if !is_libjvm() {
            return Err(Error::Start("the program is not linked as libjvm.so: see phin-embed's build.rs".into()));
        }
        let jdk = Jdk::find().map_err(|error| Error::Start(error.to_string()))?;
        let (arguments, mut report) = (options.into_iter().map(Into::into), Report::default());
        let options = Options::parse_on(jdk.feature_version(), arguments, |name| env::var_os(name), &mut report);
        let options = options.map_err(|_| Error::Start(format!("{}{}", report.stdout, report.stderr)))?;
        watcher.into_iter().for_each(events::watch);
        let libraries = jdk.library_folder();
        phin_jdk::create_vm(&options, jdk).map_err(Error::Start)?;
        let server = thread::Builder::new().spawn(move || phin_jdk::serve_vm(&options, &libraries));
        server.map_err(|error| Error::Start(error.to_string()))?;
        Ok(Vm { thread: Thread::current_record().expect("the VM has attached its creator"), not_send: PhantomData })
    }

    /// A new `java.lang.String`.
    pub fn string(self, text: &str) -> Result<Object, Error> {
        self.keep(|t| t.new_string(text))
    }

    fn enter<T>(self, body: impl FnOnce(&mut Thread) -> JResult<T>) -> Result<T, Error> {
        let describe = |t: &Thread, thrown| Error::Thrown(t.describe_exception(t.get(t.catch(thrown))));
        // SAFETY: a `Vm` stays on its thread, which is in native code whenever the program's own Rust code runs.
        unsafe { self.thread.enter_from_native(|t| t.scope(|t| body(t).map_err(|thrown| describe(t, thrown)))) }
    }

    /// `make` does not give null.
    fn keep(self, make: impl FnOnce(&mut Thread) -> JResult<Handle>) -> Result<Object, Error> {
        self.enter(|t| make(t).map(|object| Object::new(self, t.get(object))))
    }
}

/// Otherwise the dynamic linker might bring in HotSpot.
fn is_libjvm() -> bool {
    // SAFETY: the names are terminated, and with `RTLD_NOLOAD` no code is run.
    unsafe {
        let own = libc::dlopen(std::ptr::null(), libc::RTLD_LAZY);
        libc::dlopen(c"libjvm.so".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) == own
            && !libc::dlsym(own, c"JVM_GetProperties".as_ptr()).is_null()
    }
}
