//! The messages that HotSpot words differently before and after JDK 17, and the rules that have changed.

use phin_classfile::descriptor::java_type;
use phin_classfile::mutf8::to_string_lossy as text;

use super::origin::name;
use crate::{Class, LinkProblem};

impl<C: Class> LinkProblem<C> {
    /// As [`message`](Self::message), in the words of the JDK with this feature version.
    pub fn message_on(&self, feature_version: u32) -> String {
        match (self, feature_version) {
            (LinkProblem::NoSuchField { named, name: field, descriptor }, 21..) => {
                format!("Class {} does not have member field '{} {}'", name(*named), java_type(descriptor), text(field))
            }
            (LinkProblem::FinalSuperclass { .. }, ..=11) => "Cannot inherit from final class".into(),
            (_, ..=8) => super::message_8::message(self).unwrap_or_else(|| self.message()),
            _ => self.message(),
        }
    }
}

/// Whether `invokeinterface` tells conflicting default methods from a missing one.
pub(crate) fn reports_interface_conflicts(class: impl Class) -> bool {
    class.feature_version() >= 25
}
