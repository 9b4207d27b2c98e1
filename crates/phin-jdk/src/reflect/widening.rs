//! The conversions that reflection applies to primitives: unboxing, then widening (JLS 5.1.2).

use phin_classfile::descriptor::Kind;
use phin_vm::{Handle, JResult, Thread, Thrown, Value, errors};

use super::throw_illegal_argument;

pub(super) fn throw_mismatch(t: &mut Thread) -> Thrown {
    t.throw(errors::ILLEGAL_ARGUMENT, "argument type mismatch")
}

fn widened(from: Kind, value: Value, to: Kind) -> Option<Value> {
    Some(match (from, value, to) {
        _ if from == to => value,
        (Kind::Boolean, ..) => return None,
        (Kind::Byte, _, Kind::Short) | (_, Value::Int(_), Kind::Int) => value,
        (_, Value::Int(value), Kind::Long) => Value::Long(value.into()),
        (_, Value::Int(value), Kind::Float) => Value::Float(value as f32),
        (_, Value::Int(value), Kind::Double) => Value::Double(value.into()),
        (_, Value::Long(value), Kind::Float) => Value::Float(value as f32),
        (_, Value::Long(value), Kind::Double) => Value::Double(value as f64),
        (_, Value::Float(value), Kind::Double) => Value::Double(value.into()),
        _ => return None,
    })
}

pub(super) fn widen(t: &mut Thread, (from, value): (Kind, Value), to: Kind) -> JResult<Value> {
    widened(from, value, to).ok_or_else(|| throw_mismatch(t))
}

/// An object that is no box stays a reference, which widens to no primitive.
pub(super) fn unbox(t: &mut Thread, object: Handle) -> JResult<(Kind, Value)> {
    if object.is_null() {
        return Err(throw_illegal_argument(t));
    }
    Ok(t.unboxed(t.get(object)).unwrap_or((Kind::Reference, object.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_widening_conversions_are_allowed() {
        let samples = [
            (Kind::Boolean, Value::Int(1), "Z"),
            (Kind::Byte, Value::Int(1), "BSIJFD"),
            (Kind::Char, Value::Int(1), "CIJFD"),
            (Kind::Short, Value::Int(1), "SIJFD"),
            (Kind::Int, Value::Int(1), "IJFD"),
            (Kind::Long, Value::Long(1), "JFD"),
            (Kind::Float, Value::Float(1.0), "FD"),
            (Kind::Double, Value::Double(1.0), "D"),
        ];
        for (from, value, allowed) in samples {
            let targets = samples.iter().map(|sample| sample.0).filter(|&to| widened(from, value, to).is_some());
            assert_eq!(targets.map(|to| char::from(to.letter())).collect::<String>(), allowed);
        }
    }
}
