//! The type adaptations that `LambdaMetafactory` specifies: which are allowed, and their code.

use phin_classfile::bytecode::ValueType;
use phin_classfile::bytecode::opcode::{CHECKCAST, F2D, I2D, I2F, I2L, L2D, L2F};
use phin_classfile::descriptor::Kind;
use phin_vm::{ClassRef, JResult, LoaderRef, Thread};

use super::assembler::{Assembler, erased};

/// In the order of `Kind`.
const WRAPPERS: [(Kind, &str); 8] = [
    (Kind::Boolean, "java/lang/Boolean"),
    (Kind::Byte, "java/lang/Byte"),
    (Kind::Char, "java/lang/Character"),
    (Kind::Short, "java/lang/Short"),
    (Kind::Int, "java/lang/Integer"),
    (Kind::Long, "java/lang/Long"),
    (Kind::Float, "java/lang/Float"),
    (Kind::Double, "java/lang/Double"),
];

/// # Panics
/// Unless the kind is a primitive other than void.
pub(super) fn wrapper(kind: Kind) -> &'static str {
    WRAPPERS[kind as usize].1
}

fn unwrapped(class: ClassRef) -> Option<Kind> {
    WRAPPERS.iter().find(|(_, name)| name.as_bytes() == class.name()).map(|&(kind, _)| kind)
}

/// JLS 5.1.2, or the identity.
fn widens(from: Kind, to: Kind) -> bool {
    from == to
        || from != Kind::Boolean
            && to != Kind::Char
            && (from, to) != (Kind::Char, Kind::Short)
            && (from as u8) < to as u8
}

pub(super) fn is_assignable(from: ClassRef, to: ClassRef) -> bool {
    from == to || !from.is_primitive() && !to.is_primitive() && from.is_subtype_of(to)
}

/// Whether a value may be adapted. A result is `checked_later`: any reference may yet prove to be the right one.
pub(super) fn is_adaptable(t: &mut Thread, from: ClassRef, to: ClassRef, checked_later: bool) -> JResult<bool> {
    Ok(match (from.kind(), to.kind()) {
        (_, Kind::Void) => true,
        (Kind::Void, _) => false,
        (Kind::Reference, Kind::Reference) => checked_later || from.is_subtype_of(to),
        (Kind::Reference, to) => {
            unwrapped(from).map_or(checked_later && from.name() != b"java/lang/Void", |from| widens(from, to))
        }
        (from, Kind::Reference) => t.load_class(LoaderRef::boot(), wrapper(from).as_bytes())?.is_subtype_of(to),
        (from, to) => widens(from, to),
    })
}

impl Assembler {
    /// Adapts the value on the stack, which must be adaptable. One that is not wanted stays there.
    pub(super) fn adapt(&mut self, from: ClassRef, to: ClassRef) {
        match (from.kind(), to.kind()) {
            (_, Kind::Void) => {}
            (Kind::Reference, Kind::Reference) => self.cast(from, to),
            (Kind::Reference, to) => self.unbox(unwrapped(from), to),
            (from, Kind::Reference) => self.box_value(from),
            (from, to) => self.widen(from, to),
        }
    }

    fn cast(&mut self, from: ClassRef, to: ClassRef) {
        // The verifier lets any object pass as an interface, so such a type proves nothing.
        let proven = from.is_subtype_of(to) && !from.element().is_interface();
        if from != to && !proven && (to.superclass().is_some() || to.is_interface()) {
            self.with_class(CHECKCAST, to.name());
        }
    }

    pub(super) fn box_value(&mut self, kind: Kind) {
        if kind != Kind::Reference {
            self.call_static(wrapper(kind), "valueOf", format!("({})L{};", erased(kind), wrapper(kind)));
        }
    }

    fn unbox(&mut self, known: Option<Kind>, to: Kind) {
        let kind = known.unwrap_or(to);
        let any_number = known.is_none() && !matches!(to, Kind::Boolean | Kind::Char);
        let class = if any_number { "java/lang/Number" } else { wrapper(kind) };
        if known.is_none() {
            self.with_class(CHECKCAST, class);
        }
        self.call_virtual(class, &format!("{}Value", kind.name()), format!("(){}", erased(kind)));
        self.widen(kind, to);
    }

    fn widen(&mut self, from: Kind, to: Kind) {
        use ValueType::{Double, Float, Int, Long};
        let opcode = match from.value_type().zip(to.value_type()) {
            Some((Int, Long)) => I2L,
            Some((Int, Float)) => I2F,
            Some((Int, Double)) => I2D,
            Some((Long, Float)) => L2F,
            Some((Long, Double)) => L2D,
            Some((Float, Double)) => F2D,
            _ => return,
        };
        self.op(opcode);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widening_follows_the_language() {
        let wider =
            |from: Kind| -> String { WRAPPERS.iter().filter(|to| widens(from, to.0)).map(|to| erased(to.0)).collect() };
        assert_eq!(WRAPPERS.map(|from| wider(from.0)), ["Z", "BSIJFD", "CIJFD", "SIJFD", "IJFD", "JFD", "FD", "D"]);
    }
}
