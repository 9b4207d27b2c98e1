//! Throwing from Rust. An exception is pending on its thread until the unwinder, or a `catch`, takes it.

mod backtrace;

use std::fmt::Display;
use std::sync::OnceLock;

pub use backtrace::{Backtrace, TraceEntry};

use crate::execution::fatal;
use crate::metadata::RootCell;
use crate::observer::Activity;
use crate::{ClassRef, Event, Handle, KnownClass, KnownField, KnownMethod, LoaderRef, Obj, Reference, Thread, vm};

/// An exception whose making keeps throwing others is given up at this depth.
const DEEPEST_THROW: u32 = 8;

pub(crate) static MESSAGE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "detailMessage");
pub(crate) static CAUSE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "cause");
static INIT_CAUSE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "initCause", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");
static OUT_OF_MEMORY: KnownClass = KnownClass::new(errors::OUT_OF_MEMORY);
static STACK_OVERFLOW: KnownClass = KnownClass::new(errors::STACK_OVERFLOW);
/// For when there is no room even for the error.
static SPARE_OUT_OF_MEMORY: OnceLock<RootCell> = OnceLock::new();

/// Proof that an exception is pending. Only throwing makes one.
#[derive(Debug)]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// The names of the exceptions that the VM throws.
#[rustfmt::skip]
pub mod errors {
    pub const ABSTRACT_METHOD: &str = "java/lang/AbstractMethodError";
    pub const ARITHMETIC: &str = "java/lang/ArithmeticException";
    pub const ARRAY_INDEX: &str = "java/lang/ArrayIndexOutOfBoundsException";
    pub const ARRAY_STORE: &str = "java/lang/ArrayStoreException";
    pub const CLASS_CAST: &str = "java/lang/ClassCastException";
    pub const CLASS_CIRCULARITY: &str = "java/lang/ClassCircularityError";
    pub const CLASS_FORMAT: &str = "java/lang/ClassFormatError";
    pub const CLASS_NOT_FOUND: &str = "java/lang/ClassNotFoundException";
    pub const ERROR: &str = "java/lang/Error";
    pub const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
    pub const ILLEGAL_MONITOR_STATE: &str = "java/lang/IllegalMonitorStateException";
    pub const ILLEGAL_STATE: &str = "java/lang/IllegalStateException";
    pub const INCOMPATIBLE_CLASS_CHANGE: &str = "java/lang/IncompatibleClassChangeError";
    pub const INITIALIZER: &str = "java/lang/ExceptionInInitializerError";
    pub const INSTANTIATION: &str = "java/lang/InstantiationException";
    pub const INTERNAL: &str = "java/lang/InternalError";
    pub const INTERRUPTED: &str = "java/lang/InterruptedException";
    pub const LINKAGE: &str = "java/lang/LinkageError";
    pub const NEGATIVE_ARRAY_SIZE: &str = "java/lang/NegativeArraySizeException";
    pub const NO_CLASS_DEF: &str = "java/lang/NoClassDefFoundError";
    pub const NO_SUCH_FIELD: &str = "java/lang/NoSuchFieldError";
    pub const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";
    pub const NULL_POINTER: &str = "java/lang/NullPointerException";
    pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
    pub const SECURITY: &str = "java/lang/SecurityException";
    pub const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
    pub const UNSATISFIED_LINK: &str = "java/lang/UnsatisfiedLinkError";
    pub const UNSUPPORTED_OPERATION: &str = "java/lang/UnsupportedOperationException";
    pub const VERIFY: &str = "java/lang/VerifyError";
    pub const VIRTUAL_MACHINE: &str = "java/lang/VirtualMachineError";
}

impl Thread {
    pub fn throw_object(&self, exception: Obj<'_>) -> Thrown {
        debug_assert!(!exception.is_null());
        self.record().exception.set(exception.raw().0);
        Thrown(())
    }

    /// Throws a new instance of the boot class `class`.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with(class, Some(&message.to_string()), Handle::NULL)
    }

    #[cold]
    pub fn throw_with(&mut self, class: &str, message: Option<&str>, cause: Handle) -> Thrown {
        self.throw_made(class, |t| {
            let class = t.load_class(LoaderRef::boot(), class.as_bytes())?;
            let message = message.map(|message| t.new_string(message)).transpose()?;
            t.new_exception(class, message, cause)
        })
    }

    #[cold]
    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_with(errors::NULL_POINTER, None, Handle::NULL)
    }

    #[cold]
    pub fn throw_zero_divisor(&mut self) -> Thrown {
        self.throw(errors::ARITHMETIC, "/ by zero")
    }

    #[cold]
    pub fn throw_array_index(&mut self, index: i32, length: usize) -> Thrown {
        match crate::versions::DETAILED_MESSAGES.apply() {
            true => self.throw(errors::ARRAY_INDEX, format!("Index {index} out of bounds for length {length}")),
            false => self.throw(errors::ARRAY_INDEX, index),
        }
    }

    /// Throws what `make` gives, or else what it throws.
    pub fn throw_made(&mut self, what: &str, make: impl FnOnce(&mut Thread) -> JResult<Handle>) -> Thrown {
        let depth = &self.record().throw_depth;
        if depth.replace(depth.get() + 1) == DEEPEST_THROW {
            fatal(format_args!("cannot create {what}"));
        }
        self.record().exception.set(0);
        let thrown = self.scope(|t| make(t).map_or_else(|thrown| thrown, |made| t.throw_object(t.get(made))));
        depth.set(depth.get() - 1);
        self.announce(Activity::Thrown(self.pending_exception()));
        thrown
    }

    /// Uses the constructor that takes a string if there is a `message`, which may be null, else the plain one.
    pub fn new_exception(&mut self, class: ClassRef, message: Option<Handle>, cause: Handle) -> JResult<Handle> {
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(b"<init>", descriptor.as_bytes()) else {
            let parameters = phin_classfile::descriptor::java_parameters(descriptor.as_bytes());
            let message = format!("{class:?}: method 'void <init>({parameters})' not found");
            return Err(self.throw(errors::NO_SUCH_METHOD, message));
        };
        let exception = self.construct(constructor, message.map(Into::into).as_slice())?;
        if !cause.is_null() {
            INIT_CAUSE.call(self, &[exception.into(), cause.into()])?;
        }
        Ok(exception)
    }

    /// Runs no Java code, so it needs next to no stack.
    fn new_bare_error(&mut self, class: &KnownClass, message: Option<&str>) -> JResult<Handle> {
        let class = class.load(self)?;
        let error = self.new_instance(class)?;
        if let Some(message) = message {
            let message = self.new_string(message)?;
            self.get(error).set_reference(&MESSAGE, self.get(message));
        }
        self.fill_in_stack_trace(error)?;
        Ok(error)
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.scope(|t| match t.new_bare_error(&STACK_OVERFLOW, None) {
            Ok(error) => t.throw_object(t.get(error)),
            Err(thrown) => thrown,
        })
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &'static str) -> Thrown {
        let spare = SPARE_OUT_OF_MEMORY.get().unwrap_or_else(|| fatal("the heap is too small to start in"));
        if self.record().making_out_of_memory.replace(true) {
            return self.throw_object(spare.get(self));
        }
        vm().report(Event::OutOfMemory(message));
        let thrown = self.throw_made(errors::OUT_OF_MEMORY, |t| t.new_bare_error(&OUT_OF_MEMORY, Some(message)));
        self.record().making_out_of_memory.set(false);
        thrown
    }

    /// Readies the errors that are thrown when nothing can be loaded or run.
    pub fn prepare_errors(&mut self) -> JResult<()> {
        STACK_OVERFLOW.initialised(self)?;
        OUT_OF_MEMORY.initialised(self)?;
        let spare = self.new_bare_error(&OUT_OF_MEMORY, Some("Java heap space"))?;
        SPARE_OUT_OF_MEMORY.get_or_init(|| vm().metadata.permanent().root(self.get(spare)));
        Ok(())
    }

    /// Null if there is none.
    pub fn pending_exception(&self) -> Obj<'_> {
        // SAFETY: the slot is a root.
        unsafe { self.obj_from_word(self.record().exception.get().into()) }
    }

    /// For code that has been where `Thrown` cannot go, such as native code.
    pub fn check_pending(&self) -> JResult<()> {
        if self.record().exception.get() == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    /// Takes the pending exception.
    pub fn catch(&self, _: Thrown) -> Handle {
        let exception = self.handle(self.pending_exception());
        self.record().exception.set(0);
        exception
    }

    /// Whether the pending exception is an instance of the boot class `class`.
    pub fn pending_is(&self, _: &Thrown, class: &str) -> bool {
        LoaderRef::boot().lookup(class.as_bytes()).is_some_and(|class| self.pending_exception().is_instance_of(class))
    }

    /// `java.lang.Error: message`, without running Java code.
    pub fn describe_exception(&self, exception: Obj<'_>) -> String {
        let name = exception.class().external_name();
        match exception.reference(&MESSAGE).non_null() {
            Some(message) => format!("{name}: {}", message.to_rust_string()),
            None => name,
        }
    }
}
