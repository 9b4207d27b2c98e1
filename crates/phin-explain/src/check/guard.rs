//! Sets of errors that something guards against.

use std::ops::{BitAnd, BitOr};

use super::ErrorKind;

/// What is tolerated on a path through the program. `&` gives what two paths both tolerate.
///
/// There are three sets of errors: those tolerated in the running class, in the classes that it calls, and at any
/// distance. Each holds the next. Above them lie two marks, for code that does not run at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Guard(u64);

const SET_WIDTH: u32 = ErrorKind::ALL.len() as u32 + 1;
const WHOLE_SET: u64 = (1 << SET_WIDTH) - 1;
const _: () = assert!(Guard::UNREACHED.0 != Guard::NO_PATH.0);
/// The extra member of each set: the absence of a class, if a probe shows that the program expects it.
const EXPECTED_ABSENCE: u64 = 1 << ErrorKind::ALL.len();

impl Guard {
    pub const NONE: Self = Self(0);
    /// Behind a static field whose value is unknown, such as one that a system property sets.
    pub const SWITCHED: Self = Self::at_any_distance(EXPECTED_ABSENCE);
    /// Code that a framework may call by reflection, having first made sure that its dependencies are present.
    pub const OPTIONAL: Self = Self(Self::of(ErrorKind::NoClassDefFound).0 | Self::of(ErrorKind::ClassNotFound).0);
    /// Behind a probe that fails on this class path.
    pub const DISABLED: Self = Self((2 << (3 * SET_WIDTH)) - 1);
    pub const UNREACHED: Self = Self((4 << (3 * SET_WIDTH)) - 1);
    /// The guard of a node without a path, which any path narrows.
    pub const NO_PATH: Self = Self(u64::MAX);
    const ANYTHING_NEARBY: Self = Self(WHOLE_SET | WHOLE_SET << SET_WIDTH);

    const fn at_any_distance(set: u64) -> Self {
        Self(set | set << SET_WIDTH | set << (2 * SET_WIDTH))
    }

    pub const fn of(error: ErrorKind) -> Self {
        let implied = if matches!(error, ErrorKind::NoClassDefFound) { EXPECTED_ABSENCE } else { 0 };
        Self::at_any_distance(1 << error as u32 | implied)
    }

    fn range(first: ErrorKind, last: ErrorKind) -> Self {
        ErrorKind::ALL[first as usize..=last as usize].iter().fold(Self::NONE, |all, &error| all | Self::of(error))
    }

    /// What a handler of the class `caught` tolerates. One that names an error means it. One that catches everything
    /// counts only if it `recovers`, and only nearby: else one in `main` would hide every fault.
    pub fn of_handler(caught: &[u8], recovers: impl Fn() -> bool) -> Self {
        use ErrorKind::*;
        let Some(simple) = caught.strip_prefix(b"java/lang/") else {
            return if caught == b"java/util/ServiceConfigurationError" {
                Self::of(ServiceConfiguration)
            } else {
                Self::NONE
            };
        };
        match simple {
            b"Throwable" if recovers() => Self::ANYTHING_NEARBY | Self::of(ClassNotFound),
            b"Error" if recovers() => Self::ANYTHING_NEARBY,
            b"Throwable" | b"Exception" | b"ReflectiveOperationException" => Self::of(ClassNotFound),
            b"LinkageError" => Self::range(NoClassDefFound, Linkage),
            b"IncompatibleClassChangeError" => Self::range(NoSuchMethod, IncompatibleClassChange),
            b"ClassFormatError" => Self::range(UnsupportedClassVersion, ClassFormat),
            // Programs catch SecurityException for a security manager's sake, not a broken jar's.
            b"SecurityException" => Self::NONE,
            _ if simple.ends_with(b"Error") || simple == b"ClassNotFoundException" => {
                ErrorKind::named(simple).map_or(Self::NONE, Self::of)
            }
            _ => Self::NONE,
        }
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn tolerates(self, error: ErrorKind) -> bool {
        self.0 & 1 << error as u32 != 0
    }

    pub fn tolerates_expected_absence(self) -> bool {
        self.0 & EXPECTED_ABSENCE != 0
    }

    /// What is left once a call goes to another class.
    pub fn one_class_away(self) -> Self {
        Self(self.0 & !Self::ANYTHING_NEARBY.0 | self.0 >> SET_WIDTH & Self::ANYTHING_NEARBY.0)
    }
}

impl BitOr for Guard {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Guard {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
