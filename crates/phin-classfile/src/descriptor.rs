//! Field and method descriptors (JVMS 4.3): iteration without allocation, and their spelling in Java source.
//!
//! A malformed descriptor gives an unspecified answer, never a panic or an endless iteration.

use crate::raw::tail;
use crate::{mutf8, words};

/// The type of a field, parameter, result or array element, with all reference types as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

/// A computational type (JVMS 2.11.1): what a local variable or an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// The kind of a field descriptor, or of `V`.
    #[inline]
    pub const fn of(descriptor: &[u8]) -> Self {
        match descriptor.first() {
            Some(b'Z') => Self::Boolean,
            Some(b'B') => Self::Byte,
            Some(b'C') => Self::Char,
            Some(b'S') => Self::Short,
            Some(b'I') => Self::Int,
            Some(b'J') => Self::Long,
            Some(b'F') => Self::Float,
            Some(b'D') => Self::Double,
            Some(b'V') => Self::Void,
            _ => Self::Reference,
        }
    }

    /// How many local variables or stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    /// The computational type; `None` for void.
    #[inline]
    pub const fn value_type(self) -> Option<ValueType> {
        Some(match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => ValueType::Int,
            Self::Long => ValueType::Long,
            Self::Float => ValueType::Float,
            Self::Double => ValueType::Double,
            Self::Reference => ValueType::Reference,
            Self::Void => return None,
        })
    }

    /// The letter that starts a descriptor; `L` for a reference.
    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// The Java keyword; `object` for a reference.
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }
}

impl ValueType {
    #[inline]
    pub const fn slots(self) -> usize {
        self.kind().slots()
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
        }
    }
}

/// The descriptor of each parameter of a method, in order.
#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Parameters<'a> {
    /// The return descriptor. Free once the parameters have been consumed.
    #[inline]
    pub fn return_type(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        tail(self.rest, 1)
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let mut last = dimensions(self.rest);
        match *self.rest.get(last)? {
            b')' => return None,
            b'L' => last += words::position(&self.rest[last..], |word| word.equal(b';'))?,
            _ => {}
        }
        let (parameter, rest) = self.rest.split_at(last + 1);
        self.rest = rest;
        Some(parameter)
    }
}

#[inline]
pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters { rest: tail(method, 1) }
}

#[inline]
pub fn return_type(method: &[u8]) -> &[u8] {
    match method {
        [.., b')', last] if *last != b';' => &method[method.len() - 1..],
        // A class name may contain a parenthesis, so there is no searching for it.
        _ => parameters(method).return_type(),
    }
}

#[inline]
pub fn return_kind(method: &[u8]) -> Kind {
    match method {
        [.., b')', _] => Kind::of(return_type(method)),
        _ => Kind::Reference,
    }
}

/// The slots that the parameters take, without a receiver.
#[inline]
pub fn parameter_slots(method: &[u8]) -> usize {
    parameters(method).map(|parameter| Kind::of(parameter).slots()).sum()
}

/// The number of leading `[`.
#[inline]
pub fn dimensions(descriptor: &[u8]) -> usize {
    descriptor.iter().take_while(|&&byte| byte == b'[').count()
}

/// The name that a `CONSTANT_Class` would give this type: `a/B` for `La/B;`, and an array's own descriptor.
/// `None` for a primitive.
#[inline]
pub fn class_name(descriptor: &[u8]) -> Option<&[u8]> {
    match descriptor {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(descriptor),
        _ => None,
    }
}

/// A class name as `Class.getName` spells it: `java.lang.String`, `[Ljava.lang.String;`.
pub fn external_name(class_name: &[u8]) -> String {
    mutf8::to_string_lossy(class_name).replace('/', ".")
}

/// A field or return descriptor as Java source spells it: `int[]`, `java.lang.String`.
pub fn java_type(descriptor: &[u8]) -> String {
    let (brackets, element) = descriptor.split_at(dimensions(descriptor));
    let element = class_name(element).map_or_else(|| Kind::of(element).name().to_owned(), external_name);
    element + &"[]".repeat(brackets.len())
}

/// A method's parameter types as Java source spells them: `int, long`.
pub fn java_parameters(method: &[u8]) -> String {
    parameters(method).map(java_type).collect::<Vec<_>>().join(", ")
}

/// A method as HotSpot's messages spell it: `void a.B.m(int, long)`.
pub fn java_method(class_name: &[u8], name: &[u8], descriptor: &[u8]) -> String {
    let (result, class) = (java_type(return_type(descriptor)), external_name(class_name));
    format!("{result} {class}.{}({})", mutf8::to_string_lossy(name), java_parameters(descriptor))
}
