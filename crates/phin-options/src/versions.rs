//! How the command line differs between JDKs.

/// A JDK's feature version.
#[derive(Clone, Copy)]
pub(crate) struct Release(pub u32);

/// Flags that JDK 8 no longer lists, but ignores with a warning.
const IGNORED_BY_8: [&str; 3] = ["MaxPermSize", "PermSize", "UseSplitVerifier"];

impl Release {
    /// With modules came the options with two dashes, `-Xlog`, @argfiles and `JDK_JAVA_OPTIONS`. Extensions, endorsed
    /// jars and all but one form of `-Xbootclasspath` went.
    pub fn has_modules(self) -> bool {
        self.0 >= 9
    }

    pub fn runs_source_files(self) -> bool {
        self.0 >= 11
    }

    pub fn warns_of_unverified_code(self) -> bool {
        self.0 >= 13
    }

    /// The launcher's old spelling with which `option` begins, if it has come to warn of that.
    pub fn deprecated_spelling(self, option: &[u8]) -> Option<&'static str> {
        let sized = ["-mx", "-ms", "-ss"].into_iter().find(|name| option.starts_with(name.as_bytes()));
        let mut whole = ["-verbosegc", "-noclassgc", "-verify", "-verifyremote", "-debug"].into_iter();
        sized.or_else(|| whole.find(|name| name.as_bytes() == option)).filter(|_| self.0 >= 24)
    }

    /// JEP 403 has made `--illegal-access` do nothing.
    pub fn has_illegal_access(self) -> bool {
        (9..17).contains(&self.0)
    }

    pub fn ignores_flag(self, name: &str) -> bool {
        self.0 < 17 && IGNORED_BY_8.contains(&name)
    }
}
