//! Initialisation, by the procedure of JVMS 5.5.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::Constant;

use super::{ClassRef, State};
use crate::exception::MESSAGE;
use crate::observer::{Activity, Refusal, Step};
use crate::{Event, Handle, JResult, KnownField, KnownMethod, Reference, Thread, Thrown, errors, vm};

static THREAD_NAME: KnownField<Reference> = KnownField::new("java/lang/Thread", "name");
static WRAP: KnownMethod = KnownMethod::new(errors::INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V");
static STAND_IN: KnownMethod = KnownMethod::new(errors::INITIALIZER, "<init>", "(Ljava/lang/String;)V");
static GET_TRACE: KnownMethod =
    KnownMethod::new("java/lang/Throwable", "getStackTrace", "()[Ljava/lang/StackTraceElement;");
static STACK_TRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "stackTrace");
static BACKTRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "backtrace");

impl Thread {
    /// Returns once the class is initialised, or at once if this very thread is initialising it.
    #[inline]
    pub fn initialise(&mut self, class: ClassRef) -> JResult<()> {
        if class.is_initialised() { Ok(()) } else { self.scope(|t| t.initialise_slowly(class)) }
    }

    /// For a class whose static fields have come from an archive, before any other thread exists.
    pub fn adopt_initialised(&mut self, class: ClassRef) -> JResult<()> {
        self.link(class)?;
        self.initialise_supertypes(class).map(|()| class.set_state(State::Initialised))
    }

    fn initialise_slowly(&mut self, class: ClassRef) -> JResult<()> {
        let (me, (lock, finished)) = (ptr::from_ref(self.record()) as usize, &vm().universe.initialisation);
        if class.initialiser.load(Relaxed) == me {
            return Ok(());
        }
        self.link(class)?;
        self.check_recursion()?;
        loop {
            let guard = lock.lock();
            match class.state() {
                State::Initialised => return Ok(()),
                State::Erroneous => {
                    drop(guard);
                    return Err(self.throw_erroneous(class));
                }
                State::Initialising => {
                    drop(guard);
                    let wait = || finished.wait_while(&mut lock.lock(), |()| class.state() == State::Initialising);
                    self.step(Step::Await(class), |t| {
                        t.blocking(wait);
                        Ok(())
                    })?;
                }
                State::Loaded | State::Linked => {
                    class.initialiser.store(me, Relaxed);
                    break class.set_state(State::Initialising);
                }
            }
        }

        let mut own_fault = false;
        let outcome = self.step(Step::Initialise(class), |t| {
            t.set_constant_values(class)?;
            t.initialise_supertypes(class)?;
            own_fault = true;
            t.run_initialiser(class)
        });
        let failure = outcome.err().map(|thrown| self.catch(thrown));
        if let Some(exception) = failure {
            // Without the stand-in, the later error merely has no cause.
            _ = self.remember_failure(class, exception).map_err(|thrown| self.catch(thrown));
        }
        let guard = lock.lock();
        class.initialiser.store(0, Relaxed);
        class.set_state(if failure.is_some() { State::Erroneous } else { State::Initialised });
        drop(guard);
        finished.notify_all();

        let Some(exception) = failure else { return Ok(()) };
        let thrown = self.throw_object(self.get(exception));
        if own_fault && !self.pending_is(&thrown, errors::ERROR) {
            return Err(self.throw_made(errors::INITIALIZER, |t| WRAP.construct(t, &[exception.into()])));
        }
        Err(thrown)
    }

    fn set_constant_values(&mut self, class: ClassRef) -> JResult<()> {
        for field in class.fields() {
            let declaration = field.declaration();
            let word = match declaration.constant_value().map(|index| declaration.class_file().constant(index)) {
                Some(Constant::Integer(value)) => value as u64,
                Some(Constant::Long(value)) => value as u64,
                Some(Constant::Float(value)) => value.to_bits().into(),
                Some(Constant::Double(value)) => value.to_bits(),
                Some(Constant::String(text)) => self.scope(|t| t.intern(text).map(|string| t.get(string).word()))?,
                _ => continue,
            };
            class.mirror(self).store_word(field.kind(), field.offset() as usize, word, Relaxed);
        }
        Ok(())
    }

    fn initialise_supertypes(&mut self, class: ClassRef) -> JResult<()> {
        if class.is_interface() {
            return Ok(());
        }
        class.superclass.into_iter().try_for_each(|superclass| self.initialise(superclass))?;
        if class.interfaces().iter().all(|interface| interface.is_initialised() && interface.interfaces().is_empty()) {
            return Ok(());
        }
        phin_link::interfaces_to_initialise(class).try_for_each(|interface| self.initialise(interface))
    }

    fn run_initialiser(&mut self, class: ClassRef) -> JResult<()> {
        vm().report(Event::ClassInitialising(class));
        let initialiser = class.declared_method(b"<clinit>", b"()V").filter(|method| method.flags().is_static());
        initialiser.into_iter().try_for_each(|method| self.invoke(method, &[]).map(drop))
    }

    /// Keeps the exception's text and trace, but not the exception, which could keep other loaders alive.
    fn remember_failure(&mut self, class: ClassRef, exception: Handle) -> JResult<()> {
        if self.java_thread().is_null() {
            return Ok(());
        }
        let (thrown, thread) = (self.get(exception), self.java_thread().reference(&THREAD_NAME).to_rust_string());
        let detail = thrown.reference(&MESSAGE).non_null().map(|message| format!(": {}", message.to_rust_string()));
        let text = format!("Exception {:?}{} [in thread \"{thread}\"]", thrown.class(), detail.unwrap_or_default());
        let text = self.new_string(&text)?;
        let (stand_in, trace) = (STAND_IN.construct(self, &[text.into()])?, GET_TRACE.call(self, &[exception.into()])?);
        self.get(stand_in).set_reference(&STACK_TRACE, self.get(trace.object()));
        self.get(stand_in).set_reference(&BACKTRACE, crate::Obj::NULL);
        let cell = class.unit.root(self.get(stand_in));
        class.rare().initialisation_error = Some(cell);
        Ok(())
    }

    fn throw_erroneous(&mut self, class: ClassRef) -> Thrown {
        self.announce(Activity::Refusing(Refusal::Erroneous(class)));
        let remembered = class.rare().initialisation_error.filter(|_| crate::versions::REMEMBERED_CAUSES.apply());
        let cause = remembered.map_or(Handle::NULL, |cell| self.handle(cell.get(self)));
        self.throw_with(errors::NO_CLASS_DEF, Some(&format!("Could not initialize class {class:?}")), cause)
    }
}
