//! Lets one tool, such as `phin trace`, follow what threads do with classes.
//!
//! Unobserved, each point of observation costs the test of one static.

use std::sync::OnceLock;

use phin_link::LinkProblem;

use crate::loading::Source;
use crate::{ClassRef, Event, Handle, JResult, LoaderRef, MethodRef, Obj, Thread};

static OBSERVER: OnceLock<(&'static dyn Observer, Detail)> = OnceLock::new();

/// An observer must not allocate objects or run Java code, so that a program behaves as it does without one.
pub trait Observer: Sync {
    fn observe(&self, event: Event<'_>);

    /// `t` is the current thread.
    fn follow(&self, t: &Thread, activity: Activity<'_>);

    /// Here the observer may block, and may stop the world.
    fn pause(&self, t: &mut Thread, milestone: Milestone);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Leaves out the activities that come with every class, and the steps that succeed.
    Failures,
    Everything,
}

/// Something that takes time, and within which other steps may nest.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// Asking a loader for a class that it has not yet initiated.
    Find {
        loader: LoaderRef,
        name: &'a [u8],
    },
    Define {
        loader: LoaderRef,
        name: Option<&'a [u8]>,
        source: Source<'a>,
    },
    Link(ClassRef),
    Verify(ClassRef),
    Initialise(ClassRef),
    /// Waiting for another thread to initialise the class.
    Await(ClassRef),
}

#[derive(Clone, Copy)]
pub enum Activity<'a> {
    Began(Step<'a>),
    /// If the step has failed, its exception is pending.
    Ended {
        step: Step<'a>,
        failed: bool,
    },
    /// The result of the current [`Step::Define`].
    Defined(ClassRef, Source<'a>),
    /// A loader has asked whether it has this class already, which is how its `loadClass` begins.
    Sought {
        loader: LoaderRef,
        name: &'a [u8],
        found: bool,
    },
    /// A `ServiceLoader` is being made for this type.
    ServiceSought(ClassRef),
    /// Why the VM is about to throw.
    Refusing(Refusal<'a>),
    /// A throwable has got its stack trace, but perhaps not yet its message.
    Created(Obj<'a>),
    /// It comes again for each rethrow.
    Thrown(Obj<'a>),
    Caught {
        exception: Obj<'a>,
        by: MethodRef,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal<'a> {
    Link(&'a LinkProblem<ClassRef>),
    NotFound {
        loader: LoaderRef,
        name: &'a [u8],
    },
    /// The class's initialisation has failed before.
    Erroneous(ClassRef),
    Cast {
        from: ClassRef,
        to: ClassRef,
    },
}

#[derive(Clone, Copy)]
pub enum Milestone {
    /// This exception has ended the thread, and has been reported.
    Uncaught(Handle),
    /// SIGQUIT has asked for the state of the VM.
    Queried,
    /// The shutdown hooks are done. There is a status if the program has chosen one.
    Exiting(Option<i32>),
}

/// Only the first call has an effect. It should come before the VM is created.
pub fn install(observer: &'static dyn Observer, detail: Detail) {
    OBSERVER.get_or_init(|| (observer, detail));
}

#[inline]
pub(crate) fn observer() -> Option<&'static dyn Observer> {
    OBSERVER.get().map(|installed| installed.0)
}

#[inline]
pub fn wants_everything() -> bool {
    OBSERVER.get().is_some_and(|installed| installed.1 == Detail::Everything)
}

impl Thread {
    #[inline]
    pub fn announce(&self, activity: Activity<'_>) {
        if let Some(observer) = observer() {
            observer.follow(self, activity);
        }
    }

    /// As [`announce`](Self::announce), for what only [`Detail::Everything`] includes.
    #[inline]
    pub fn announce_routine(&self, activity: Activity<'_>) {
        if wants_everything() {
            self.announce(activity);
        }
    }

    pub fn reach(&mut self, milestone: Milestone) {
        if let Some(observer) = observer() {
            observer.pause(self, milestone);
        }
    }

    #[inline]
    pub(crate) fn step<T>(&mut self, step: Step<'_>, body: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
        self.announce_routine(Activity::Began(step));
        let result = body(self);
        if result.is_err() || wants_everything() {
            self.announce(Activity::Ended { step, failed: result.is_err() });
        }
        result
    }
}
