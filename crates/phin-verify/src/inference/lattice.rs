//! Subtyping and merging of types (JVMS 4.10.2.2). Interfaces are not tracked: any object passes for one.

use super::Inferrer;
use crate::error::Verdict;
use crate::types::{Base, Type};

impl Inferrer<'_> {
    #[inline]
    pub(super) fn is_assignable(&mut self, from: Type, to: Type) -> Verdict<bool> {
        Ok(from == to || to == Type::TOP || self.is_subtype(from, to)?)
    }

    #[inline]
    pub(super) fn require_assignable(&mut self, from: Type, to: Type, problem: &str) -> Verdict {
        let is_assignable = self.is_assignable(from, to)?;
        self.require(is_assignable, problem)
    }

    fn is_subtype(&mut self, from: Type, to: Type) -> Verdict<bool> {
        if !from.is_reference() || !to.is_reference() || to == Type::NULL {
            return Ok(false);
        }
        if from == Type::NULL || to == Type::OBJECT || from.is_array() && to.is_array_interface() {
            return Ok(true);
        }
        if from.is_array() && from.base != Base::Object && from.dimensions == to.dimensions {
            return Ok(false);
        }
        // An array of primitives counts as a plain object, so HotSpot lets it pass for any interface.
        let (from, target) = (as_objects(from), as_objects(to));
        let (element, wanted) = (from.with_dimensions(0), target.with_dimensions(0));
        if from.dimensions != target.dimensions {
            let holds_arrays = wanted == Type::OBJECT || wanted.is_array_interface();
            return Ok(target == to && from.dimensions > to.dimensions && holds_arrays);
        }
        Ok(target == to
            && (element == wanted
                || wanted == Type::OBJECT
                || self.cx.is_interface(wanted)?
                || element != Type::OBJECT && self.cx.is_subclass(element, wanted)?))
    }

    /// The type of a slot that holds one type on some paths and another on others; `Top` if there is none. The second
    /// is loaded first.
    pub(super) fn join(&mut self, first: Type, second: Type) -> Verdict<Type> {
        if first == second {
            return Ok(first);
        }
        if !first.is_reference() || !second.is_reference() {
            return Ok(Type::TOP);
        }
        match (first, second) {
            (Type::NULL, other) | (other, Type::NULL) => return Ok(other),
            (array, other) | (other, array) if array.is_array() && other.is_array_interface() => return Ok(other),
            _ => {}
        }
        let (first, second) = (as_objects(first), as_objects(second));
        let shallow = if first.dimensions < second.dimensions { first } else { second };
        let element = if first.dimensions == second.dimensions {
            self.join_classes(first.with_dimensions(0), second.with_dimensions(0))?
        } else {
            Some(shallow.with_dimensions(0)).filter(|element| element.is_array_interface()).unwrap_or(Type::OBJECT)
        };
        Ok(element.with_dimensions(shallow.dimensions))
    }

    fn join_classes(&mut self, first: Type, second: Type) -> Verdict<Type> {
        if first == second {
            Ok(first)
        } else if first == Type::OBJECT
            || second == Type::OBJECT
            || self.cx.is_interface(second)?
            || self.cx.is_interface(first)?
        {
            Ok(Type::OBJECT)
        } else if self.cx.is_subclass(first, second)? {
            Ok(second)
        } else {
            self.cx.common_superclass(first, second)
        }
    }
}

/// Views `int[]` as `Object`, `int[][]` as `Object[]`, and so on.
fn as_objects(reference: Type) -> Type {
    match reference.base {
        Base::Object => reference,
        _ => Type::OBJECT.with_dimensions(reference.dimensions - 1),
    }
}
