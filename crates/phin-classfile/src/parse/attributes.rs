//! Attribute headers, and the checks of attributes that several kinds of owner share (JVMS 4.7).

use super::Parser;
use super::input::Parsed;
use crate::model::attributes::Known;

/// What an attribute table belongs to. It decides which attributes count, and the wording of errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    Field,
    Method,
    Code,
    RecordComponent,
}

/// The attributes met so far in one table.
pub(super) struct Table {
    owner: Owner,
    seen: u32,
}

impl Table {
    pub fn new(owner: Owner) -> Self {
        Self { owner, seen: 0 }
    }

    pub fn has(&self, attribute: Known) -> bool {
        self.seen & 1 << attribute as u32 != 0
    }
}

impl Parser<'_> {
    /// Reads an attribute's name and length. The name is `None` if it means nothing in this version.
    #[inline]
    pub(super) fn attribute_header(&mut self, table: &Table) -> Parsed<(Option<Known>, u32)> {
        let (name, length) = (self.input.u16()?, self.input.u32()?);
        let problem = match table.owner {
            Owner::Class => "Attribute name has bad constant pool",
            Owner::Field => "Invalid field attribute",
            Owner::Method => "Invalid method attribute name",
            Owner::Code => "Invalid code attribute name",
            Owner::RecordComponent => "Invalid Record attribute name",
        };
        require!(self.input, self.is_utf8(name), "{problem} index {name}");
        Ok((Known::from_name(self.text(name)).filter(|known| self.major >= known.first_version()), length))
    }

    /// Skips an attribute table without checks. Returns the offset of the body of the attribute `wanted`, or zero.
    #[inline]
    pub(super) fn skip_attributes(&mut self, wanted: &[u8]) -> Parsed<u32> {
        let mut found = 0;
        for _ in 0..self.input.u16()? {
            let (name, length) = (self.input.u16()?, self.input.u32()?);
            if found == 0 && self.text(name) == wanted {
                found = self.input.offset();
            }
            self.input.skip(length)?;
        }
        Ok(found)
    }

    /// Notes an attribute of which a table may have only one.
    #[inline]
    pub(super) fn once(&self, table: &mut Table, attribute: Known) -> Parsed {
        let place = match (attribute, table.owner) {
            (Known::Code | Known::Exceptions | Known::MethodParameters, _) | (_, Owner::Class | Owner::Code) => "",
            (_, Owner::Field) => " for field",
            (_, Owner::Method) => " for method",
            (_, Owner::RecordComponent) => " for Record component",
        };
        require!(self.input, !table.has(attribute), "Multiple {attribute:?} attributes{place}");
        table.seen |= 1 << attribute as u32;
        Ok(())
    }

    /// Reads an attribute that is not peculiar to its owner; one that means nothing there is skipped.
    pub(super) fn shared_attribute(&mut self, table: &mut Table, name: Option<Known>, length: u32) -> Parsed {
        use Known::*;
        match (name, table.owner) {
            (Some(Signature), _) => return self.signature(table, length),
            (Some(marker @ (Synthetic | Deprecated)), owner @ (Owner::Class | Owner::Field | Owner::Method)) => {
                let owner = match owner {
                    Owner::Field => "field",
                    Owner::Method => "method",
                    _ => "classfile",
                };
                require!(self.input, length == 0, "Invalid {marker:?} {owner} attribute length {length}");
            }
            // Only reflection checks the contents of annotations.
            (Some(name @ (RuntimeVisibleAnnotations | RuntimeInvisibleAnnotations)), _)
            | (Some(name @ (RuntimeVisibleTypeAnnotations | RuntimeInvisibleTypeAnnotations)), _)
            | (
                Some(name @ (RuntimeVisibleParameterAnnotations | RuntimeInvisibleParameterAnnotations)),
                Owner::Method,
            )
            | (Some(name @ AnnotationDefault), Owner::Method) => self.once(table, name)?,
            _ => {}
        }
        self.input.skip(length)
    }

    fn signature(&mut self, table: &mut Table, length: u32) -> Parsed {
        self.once(table, Known::Signature)?;
        let (before, after) = match table.owner {
            Owner::Class => ("Wrong Signature attribute length", ""),
            Owner::Field => ("Wrong size", " for field's Signature attribute"),
            Owner::RecordComponent => ("Invalid Signature attribute length", " in Record component"),
            Owner::Method | Owner::Code => ("Invalid Signature attribute length", ""),
        };
        require!(self.input, length == 2, "{before} {length}{after}");
        let index = self.input.u16()?;
        if table.owner == Owner::Class {
            require!(self.input, self.is_utf8(index), "Invalid constant pool index {index} in Signature attribute");
        }
        require!(self.input, self.is_utf8(index), "Invalid Signature attribute at constant pool index {index}");
        Ok(())
    }
}
