//! How verification fails.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure<E> {
    /// The class is at fault.
    Refused(Refusal),
    /// A question went unanswered, usually because a class failed to load.
    Oracle(E),
}

/// A Java error class and the message that HotSpot gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Verify,
    ClassFormat,
}

impl ErrorKind {
    /// The error's class, in internal form.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::Verify => "java/lang/VerifyError",
            Self::ClassFormat => "java/lang/ClassFormatError",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind.class_name().replace('/', "."), self.message)
    }
}

impl std::error::Error for Refusal {}

/// Why a verifier stopped.
pub(crate) enum Stop {
    Refused(Refusal),
    /// A refusal from which version 50 does not fail over.
    Final(Refusal),
    /// The oracle's error waits with the caller, so that the verifiers need not be generic.
    Oracle,
}

/// Boxed, so that success is one register.
pub(crate) type Verdict<T = ()> = Result<T, Box<Stop>>;

impl Stop {
    #[cold]
    pub fn refused(kind: ErrorKind, message: String) -> Box<Self> {
        Box::new(Self::Refused(Refusal { kind, message }))
    }
}
