//! Why a class file was refused, as data for the VM to throw or a tool to list.

use std::fmt;

/// The Java error that reports a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
}

impl ErrorKind {
    /// The error's class, in internal form.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            Self::NoClassDefFound => "java/lang/NoClassDefFoundError",
        }
    }
}

/// A Java error class and the message that HotSpot gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError {
    pub kind: ErrorKind,
    pub message: String,
    /// The class's name and the interfaces that it names before the fault, if any. HotSpot has loaded those by then,
    /// so an error in doing so comes first.
    pub class_name: Vec<u8>,
    pub interfaces: Vec<Vec<u8>>,
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind.class_name().replace('/', "."), self.message)
    }
}

impl std::error::Error for FormatError {}
