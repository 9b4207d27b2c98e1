//! Boxed primitives.

use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::descriptor::Kind;

use crate::{Handle, JResult, KnownClass, Obj, Thread, Value};

static BOXES: [(Kind, KnownClass); 8] = [
    (Kind::Boolean, KnownClass::new("java/lang/Boolean")),
    (Kind::Byte, KnownClass::new("java/lang/Byte")),
    (Kind::Char, KnownClass::new("java/lang/Character")),
    (Kind::Short, KnownClass::new("java/lang/Short")),
    (Kind::Int, KnownClass::new("java/lang/Integer")),
    (Kind::Long, KnownClass::new("java/lang/Long")),
    (Kind::Float, KnownClass::new("java/lang/Float")),
    (Kind::Double, KnownClass::new("java/lang/Double")),
];

/// A box has one field, which therefore follows the header.
const VALUE: usize = phin_abi::object::HEADER_SIZE as usize;

impl Thread {
    /// A new box for a primitive of `kind`. A reference stays as it is, and void becomes null.
    pub fn boxed(&mut self, kind: Kind, value: Value) -> JResult<Handle> {
        let Some((_, class)) = BOXES.get(kind as usize) else { return Ok(value.object()) };
        let class = class.initialised(self)?;
        let object = self.new_instance(class)?;
        self.get(object).store_word(kind, VALUE, self.word_of(value), Relaxed);
        Ok(object)
    }

    /// `None` unless the object is a box.
    pub fn unboxed(&self, object: Obj<'_>) -> Option<(Kind, Value)> {
        let class = object.non_null()?.class();
        let &(kind, _) = BOXES.iter().find(|(_, known)| known.lookup() == Some(class))?;
        Some((kind, self.load_value(object, kind, VALUE)))
    }
}
