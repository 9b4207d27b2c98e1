//! The combinations of access flags that classes, fields and methods may have (JVMS 4.1, 4.5, 4.6).

use super::Parser;
use super::input::{Parsed, error, format_error};
use crate::{AccessFlags as F, ErrorKind, mutf8};

impl Parser<'_> {
    pub(super) fn check_class_flags(&self, flags: F) -> Parsed {
        if flags.is_module() {
            let class = self.input.name();
            let message = format_args!("{class} is not a class because access_flag ACC_MODULE is set");
            return Err(error(ErrorKind::NoClassDefFound, message));
        }
        let legal = if flags.is_interface() {
            fits(flags, F::ABSTRACT, F::FINAL | self.since(49, F::SUPER | F::ENUM))
        } else {
            !flags.contains(F::ABSTRACT | F::FINAL) && !flags.intersects(self.since(49, F::ANNOTATION))
        };
        if legal || !self.checked {
            return Ok(());
        }
        Err(format_error(format_args!("Illegal class modifiers in class {}: 0x{:X}", self.input.name(), flags.0)))
    }

    pub(super) fn check_field_flags(&self, flags: F) -> Parsed {
        let legal = if self.flags.is_interface() {
            let forbidden = F::VOLATILE | F::TRANSIENT | self.since(49, F::ENUM);
            fits(flags, F::PUBLIC | F::STATIC | F::FINAL, forbidden)
        } else {
            !flags.contains(F::FINAL | F::VOLATILE)
        };
        if legal && has_one_visibility(flags) {
            return Ok(());
        }
        Err(format_error(format_args!("Illegal field modifiers in class {}: 0x{:X}", self.input.name(), flags.0)))
    }

    /// For any method but `<clinit>`.
    pub(super) fn check_method_flags(&self, flags: F, name: &[u8]) -> Parsed {
        // From version 61 every method is strict, and the flag means nothing.
        let strict = if self.major < 61 { F::STRICT } else { F::NONE };
        let never_abstract = F::STATIC | F::FINAL | F::NATIVE | self.since(49, F::SYNCHRONIZED | strict);
        let legal = if !self.flags.is_interface() {
            let forbidden = if name == b"<init>" {
                F::STATIC | F::FINAL | F::SYNCHRONIZED | F::NATIVE | F::ABSTRACT | self.since(49, F::BRIDGE)
            } else if flags.is_abstract() {
                never_abstract | F::PRIVATE
            } else {
                F::NONE
            };
            has_one_visibility(flags) && !flags.intersects(forbidden)
        } else if self.major >= 52 && !flags.is_abstract() {
            flags.is_public() != flags.is_private()
                && !flags.intersects(F::PROTECTED | F::FINAL | F::SYNCHRONIZED | F::NATIVE)
        } else {
            fits(flags, F::PUBLIC | F::ABSTRACT, never_abstract | self.since(49, F::PRIVATE | F::PROTECTED))
        };
        if legal {
            return Ok(());
        }
        let (name, class) = (mutf8::to_string_lossy(name), self.input.name());
        Err(format_error(format_args!("Method {name} in class {class} has illegal modifiers: 0x{:X}", flags.0)))
    }

    /// `flags` from version `major` on, and none before.
    fn since(&self, major: u16, flags: F) -> F {
        if self.major >= major { flags } else { F::NONE }
    }
}

fn fits(flags: F, required: F, forbidden: F) -> bool {
    flags.contains(required) && !flags.intersects(forbidden)
}

/// Package access counts as one.
fn has_one_visibility(flags: F) -> bool {
    (flags & (F::PUBLIC | F::PRIVATE | F::PROTECTED)).0.count_ones() <= 1
}
