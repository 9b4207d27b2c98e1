//! The errors that a check predicts.

macro_rules! error_kinds {
    ($($kind:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum ErrorKind {
            $($kind,)*
        }

        impl ErrorKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The simple name of the Java class that is thrown.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

error_kinds! {
    NoClassDefFound "NoClassDefFoundError",
    NoSuchMethod "NoSuchMethodError",
    NoSuchField "NoSuchFieldError",
    AbstractMethod "AbstractMethodError",
    IllegalAccess "IllegalAccessError",
    Instantiation "InstantiationError",
    IncompatibleClassChange "IncompatibleClassChangeError",
    UnsupportedClassVersion "UnsupportedClassVersionError",
    ClassFormat "ClassFormatError",
    ClassCircularity "ClassCircularityError",
    Verify "VerifyError",
    Linkage "LinkageError",
    ServiceConfiguration "ServiceConfigurationError",
    ClassNotFound "ClassNotFoundException",
    Security "SecurityException",
    ModuleNotFound "FindException",
    ModuleResolution "ResolutionException",
    DuplicateClass "DuplicateClass",
}

impl ErrorKind {
    /// By simple or internal name.
    pub fn named(name: &[u8]) -> Option<Self> {
        let simple = crate::text::split_name(name).1;
        Self::ALL.iter().copied().find(|kind| kind.name().as_bytes() == simple)
    }

    /// For the error classes of the parser, the verifier and the linker, which are all linkage errors.
    pub(super) fn of(class_name: &str) -> Self {
        Self::named(class_name.as_bytes()).unwrap_or(Self::Linkage)
    }
}
