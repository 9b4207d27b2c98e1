//! The grammar of names (JVMS 4.2) and descriptors (JVMS 4.3).
//!
//! Before version 49, HotSpot demands Java identifiers where later versions only forbid a few characters.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::Parser;
use super::input::{Parsed, format_error};
use crate::descriptor::{Kind, dimensions};
use crate::{FormatError, mutf8, words};

/// The roles in which a `CONSTANT_Utf8` has already passed.
#[derive(Clone, Copy, Default)]
pub(super) struct Learnt {
    roles: u8,
    /// Of a method descriptor. Saturated, since more than 255 are too many anyway.
    parameter_slots: u16,
}

// Roles. The names of members also serve as the bits of `FORBIDDEN_IN`.
const CLASS_NAME: u8 = 1;
const FIELD_NAME: u8 = 2;
const METHOD_NAME: u8 = 4;
const FIELD_DESCRIPTOR: u8 = 8;
const METHOD_DESCRIPTOR: u8 = 16;

/// For each byte, the kinds of member's name that may not contain it.
const FORBIDDEN_IN: [u8; 256] = {
    let mut table = [0; 256];
    table[b'.' as usize] = FIELD_NAME | METHOD_NAME;
    table[b';' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'[' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'/' as usize] = FIELD_NAME | METHOD_NAME;
    table[b'<' as usize] = METHOD_NAME;
    table[b'>' as usize] = METHOD_NAME;
    table
};

impl Parser<'_> {
    pub(super) fn check_class_name(&mut self, index: u16) -> Parsed {
        let legal = self.passes(index, CLASS_NAME, |parser, name| {
            if name.starts_with(b"[") { parser.is_field_descriptor(name) } else { Ok(parser.is_name(name, CLASS_NAME)) }
        })?;
        require!(self.input, legal, "Illegal class name \"{}\"", mutf8::to_string_lossy(self.text(index)));
        Ok(())
    }

    #[inline]
    pub(super) fn check_field_name(&mut self, index: u16) -> Parsed {
        let legal = self.passes(index, FIELD_NAME, |parser, name| Ok(parser.is_name(name, FIELD_NAME)))?;
        if legal { Ok(()) } else { Err(self.illegal_name("field", index)) }
    }

    #[inline]
    pub(super) fn check_method_name(&mut self, index: u16) -> Parsed {
        let legal = self.passes(index, METHOD_NAME, |parser, name| {
            Ok(matches!(name, b"<init>" | b"<clinit>") || parser.is_name(name, METHOD_NAME))
        })?;
        if legal { Ok(()) } else { Err(self.illegal_name("method", index)) }
    }

    #[inline]
    pub(super) fn check_field_descriptor(&mut self, name: u16, index: u16) -> Parsed {
        let legal = self.passes(index, FIELD_DESCRIPTOR, Self::is_field_descriptor)?;
        if legal { Ok(()) } else { Err(self.illegal_descriptor("Field", self.text(name), index)) }
    }

    /// Returns the slots that the parameters take.
    pub(super) fn check_method_descriptor(&mut self, name: &[u8], index: u16) -> Parsed<u16> {
        let descriptor = self.text(index);
        // JVMS 2.9: initialisers return nothing, and from version 51 a class initialiser takes nothing.
        let suits_name = match name {
            b"<clinit>" if self.major >= 51 => descriptor == b"()V",
            [b'<', ..] => descriptor.ends_with(b")V"),
            _ => true,
        };
        if suits_name && self.learnt[usize::from(index)].roles & METHOD_DESCRIPTOR != 0 {
            return Ok(self.learnt[usize::from(index)].parameter_slots);
        }
        if (suits_name || name != b"<clinit>" || self.major < 51)
            && let Some((slots, result)) = self.split_parameters(descriptor)?
            && suits_name
            && (result == b"V" || self.is_field_descriptor(result)?)
        {
            let learnt = &mut self.learnt[usize::from(index)];
            *learnt = Learnt { roles: learnt.roles | METHOD_DESCRIPTOR, parameter_slots: slots };
            return Ok(slots);
        }
        Err(self.illegal_descriptor("Method", name, index))
    }

    #[cold]
    pub(super) fn illegal_descriptor(&self, subject: &str, name: &[u8], descriptor: u16) -> Box<FormatError> {
        let [name, descriptor] = [name, self.text(descriptor)].map(mutf8::to_string_lossy);
        let class = self.input.name();
        format_error(format_args!("{subject} \"{name}\" in class {class} has illegal signature \"{descriptor}\""))
    }

    #[cold]
    fn illegal_name(&self, subject: &str, index: u16) -> Box<FormatError> {
        let (name, class) = (mutf8::to_string_lossy(self.text(index)), self.input.name());
        format_error(format_args!("Illegal {subject} name \"{name}\" in class {class}"))
    }

    /// Applies `test` to a text, unless it has passed in this role before.
    #[inline]
    fn passes(&mut self, index: u16, role: u8, test: impl FnOnce(&Self, &[u8]) -> Parsed<bool>) -> Parsed<bool> {
        if self.learnt[usize::from(index)].roles & role == 0 {
            if !test(self, self.text(index))? {
                return Ok(false);
            }
            self.learnt[usize::from(index)].roles |= role;
        }
        Ok(true)
    }

    fn is_name(&self, name: &[u8], role: u8) -> bool {
        if self.major < 49 {
            return is_old_name(name, role == CLASS_NAME);
        }
        if role == CLASS_NAME {
            return skip_class_name(name).is_some_and(<[u8]>::is_empty);
        }
        !name.is_empty() && name.iter().fold(0, |all, &byte| all | FORBIDDEN_IN[usize::from(byte)]) & role == 0
    }

    fn is_field_descriptor(&self, text: &[u8]) -> Parsed<bool> {
        Ok(self.skip_field_type(text)?.is_some_and(<[u8]>::is_empty))
    }

    /// The slots that the parameters take, and what follows their closing parenthesis.
    fn split_parameters<'t>(&self, descriptor: &'t [u8]) -> Parsed<Option<(u16, &'t [u8])>> {
        let Some(mut rest) = descriptor.strip_prefix(b"(") else { return Ok(None) };
        let mut slots = 0u16;
        while let Some(next) = self.skip_field_type(rest)? {
            slots = slots.saturating_add(Kind::of(rest).slots() as u16);
            rest = next;
        }
        Ok(rest.strip_prefix(b")").map(|result| (slots, result)))
    }

    /// What follows the field type at the start of `text`, if there is one.
    fn skip_field_type<'t>(&self, text: &'t [u8]) -> Parsed<Option<&'t [u8]>> {
        let (brackets, element) = text.split_at(dimensions(text));
        require!(self.input, brackets.len() <= 255, "Array type descriptor has more than 255 dimensions");
        Ok(match element {
            [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Some(rest),
            [b'L', rest @ ..]
                if self.major >= 49
                    && let Some([b';', rest @ ..]) = skip_class_name(rest) =>
            {
                Some(rest)
            }
            [b'L', rest @ ..] => {
                let Some(end) = rest.iter().position(|&byte| byte == b';') else { return Ok(None) };
                let legal = self.is_name(&rest[..end], CLASS_NAME);
                require!(
                    self.input,
                    legal || self.major < 49,
                    "Class name is empty or contains illegal character in descriptor"
                );
                legal.then_some(&rest[end + 1..])
            }
            _ => None,
        })
    }
}

/// What follows the class name at the start of `text`, if there is one. No part between its slashes is empty.
#[inline]
fn skip_class_name(text: &[u8]) -> Option<&[u8]> {
    // The start counts as a slash.
    let mut previous = 1 << 63;
    let end = words::position(text, |word| {
        let slashes = word.equal(b'/');
        let doubled = slashes & (slashes << 8 | std::mem::replace(&mut previous, slashes) >> 56);
        doubled | word.equal(b'.') | word.equal(b';') | word.equal(b'[')
    });
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    name.last().is_some_and(|&last| last != b'/').then_some(rest)
}

/// A Java identifier, or with `slashes` several of them. Only the very first character must be able to start one,
/// and a slash may stand at either end.
fn is_old_name(name: &[u8], slashes: bool) -> bool {
    let mut previous = None;
    let mut characters = char::decode_utf16(mutf8::units(name));
    !name.is_empty()
        && characters.all(|character| {
            let Ok(character) = character else { return false };
            match (previous.replace(character), character) {
                (previous, '/') => slashes && previous != Some('/'),
                (previous, character) => is_identifier_character(character, previous.is_none()),
            }
        })
}

/// `Character.isJavaIdentifierStart` and `isJavaIdentifierPart`, except that ASCII controls other than zero are
/// refused.
fn is_identifier_character(character: char, is_first: bool) -> bool {
    use GeneralCategory::*;
    if matches!(character, '\x01'..='\x7f') {
        return matches!(character, 'a'..='z' | 'A'..='Z' | '_' | '$') || (!is_first && character.is_ascii_digit());
    }
    match get_general_category(character) {
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter => true,
        LetterNumber | CurrencySymbol | ConnectorPunctuation => true,
        DecimalNumber | SpacingMark | NonspacingMark | Format | Control => !is_first,
        _ => false,
    }
}
