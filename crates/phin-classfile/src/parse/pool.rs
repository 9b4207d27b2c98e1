//! Finds the constants, then checks what they refer to and what they say (JVMS 4.4).

use super::Parser;
use super::input::{Input, Parsed, format_error};
use crate::model::pool::tag;
use crate::raw::{u8_at, u16_at};
use crate::{CpIndex, ReferenceKind, mutf8};

pub(super) struct Scan {
    pub offsets: Box<[u32]>,
    /// The first tag that only a module descriptor may use.
    pub module_tag: Option<u8>,
    /// How many rows `BootstrapMethods` must have.
    pub bootstrap_methods_needed: usize,
}

pub(super) fn scan(input: &mut Input<'_>, major: u16, checked: bool) -> Parsed<Scan> {
    input.need(3)?;
    let count = usize::from(input.u16()?);
    require!(input, count >= 1, "Illegal constant pool size {count}");

    let mut scan = Scan { offsets: vec![0; count].into(), module_tag: None, bootstrap_methods_needed: 0 };
    let mut index = 1;
    while index < count {
        scan.offsets[index] = input.offset();
        let tag = input.u8()?;
        let length = match tag {
            tag::UTF8 => {
                let length = input.u16()?.into();
                input.need(length + 1)?;
                let valid = !checked || mutf8::is_valid(&input.rest()[..length], major < 48);
                require!(input, valid, "Illegal UTF8 string in constant pool");
                length
            }
            tag::CLASS | tag::STRING => 2,
            tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD | tag::NAME_AND_TYPE | tag::INTEGER | tag::FLOAT => 4,
            tag::LONG | tag::DOUBLE => {
                require!(input, index + 1 < count, "Invalid constant pool entry {index}");
                index += 1;
                8
            }
            tag::METHOD_HANDLE if major >= 51 => 3,
            tag::METHOD_TYPE if major >= 51 => 2,
            tag::INVOKE_DYNAMIC | tag::DYNAMIC if major >= if tag == tag::DYNAMIC { 55 } else { 51 } => {
                let needed = usize::from(u16_at(input.rest(), 0)) + 1;
                scan.bootstrap_methods_needed = scan.bootstrap_methods_needed.max(needed);
                4
            }
            tag::METHOD_HANDLE..=tag::INVOKE_DYNAMIC => {
                return Err(input.malformed(format_args!("Class file version does not support constant tag {tag}")));
            }
            tag::MODULE | tag::PACKAGE if major >= 53 => {
                scan.module_tag.get_or_insert(tag);
                2
            }
            _ => return Err(input.malformed(format_args!("Unknown constant tag {tag}"))),
        };
        input.take(length)?;
        index += 1;
    }
    input.need(1)?;
    Ok(scan)
}

impl Parser<'_> {
    pub(super) fn check_constants(&mut self) -> Parsed {
        let mut indexes = 1..self.class.constant_count() as u16;
        let checked =
            indexes.clone().try_for_each(|index| self.check_references(index).and_then(|()| self.check_meaning(index)));
        // A bad reference anywhere in the pool is reported before a bad meaning.
        checked.or_else(|error| indexes.try_for_each(|index| self.check_references(index)).and(Err(error)))
    }

    /// The two indexes that follow the tag.
    #[inline]
    fn operands(&self, index: u16) -> [u16; 2] {
        let entry = self.class.entry(CpIndex(index));
        [u16_at(entry, 1), u16_at(entry, 3)]
    }

    fn method_handle(&self, index: u16) -> (Option<ReferenceKind>, u16) {
        let entry = self.class.entry(CpIndex(index));
        (ReferenceKind::from_u8(u8_at(entry, 1)), u16_at(entry, 2))
    }

    #[inline]
    fn check_tag(&self, index: u16, tag: u8) -> Parsed {
        require!(self.input, self.tag(index) == tag, "Invalid constant pool index {index}");
        Ok(())
    }

    /// Each index in the constant leads to a constant of the right kind.
    #[inline(always)]
    fn check_references(&self, index: u16) -> Parsed {
        let [first, second] = self.operands(index);
        match self.tag(index) {
            tag::CLASS | tag::STRING | tag::METHOD_TYPE => self.check_tag(first, tag::UTF8),
            tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD => {
                self.check_tag(first, tag::CLASS)?;
                self.check_tag(second, tag::NAME_AND_TYPE)
            }
            tag::NAME_AND_TYPE => {
                self.check_tag(first, tag::UTF8)?;
                self.check_tag(second, tag::UTF8)
            }
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => self.check_tag(second, tag::NAME_AND_TYPE),
            tag::METHOD_HANDLE => self.check_handle_target(index),
            _ => Ok(()),
        }
    }

    /// JVMS 4.4.8.
    fn check_handle_target(&self, index: u16) -> Parsed {
        use ReferenceKind::*;
        let (kind, member) = self.method_handle(index);
        let in_range = (1..self.class.constant_count()).contains(&member.into());
        require!(self.input, in_range, "Invalid constant pool index {member}");
        let Some(kind) = kind else {
            return Err(self.input.malformed(format_args!("Bad method handle kind at constant pool index {index}")));
        };
        let wanted = match (kind, self.tag(member)) {
            (GetField | GetStatic | PutField | PutStatic, tag::FIELD)
            | (InvokeVirtual | NewInvokeSpecial | InvokeStatic | InvokeSpecial, tag::METHOD)
            | (InvokeInterface, tag::INTERFACE_METHOD) => return Ok(()),
            (InvokeStatic | InvokeSpecial, tag::INTERFACE_METHOD) if self.major >= 52 => return Ok(()),
            (InvokeInterface, _) => "an interface method",
            _ if kind.is_field() => "a field",
            _ => "a method",
        };
        let class = self.input.name();
        Err(format_error(format_args!("Invalid constant pool index {member} in class file {class} (not {wanted})")))
    }

    /// The names and descriptors in the constant suit their use.
    #[inline]
    fn check_meaning(&mut self, index: u16) -> Parsed {
        let [first, second] = self.operands(index);
        match self.tag(index) {
            tag::CLASS => self.check_class_name(first),
            tag::NAME_AND_TYPE => self.check_name_and_type(first, second),
            tag::METHOD_TYPE => self.check_method_descriptor(b"type", first).map(drop),
            tag @ (tag::FIELD | tag::METHOD | tag::INTERFACE_METHOD | tag::DYNAMIC | tag::INVOKE_DYNAMIC) => {
                self.check_use_of_name_and_type(tag, second)
            }
            tag::METHOD_HANDLE => self.check_handle_name(index),
            _ => Ok(()),
        }
    }

    fn check_name_and_type(&mut self, name: u16, descriptor: u16) -> Parsed {
        if let Some(empty) = [descriptor, name].into_iter().find(|&index| self.text(index).is_empty()) {
            let class = self.input.name();
            return Err(format_error(format_args!(
                "Illegal zero length constant pool entry at {empty} in class {class}"
            )));
        }
        if self.text(descriptor).starts_with(b"(") {
            self.check_method_name(name)?;
            self.check_method_descriptor(self.text(name), descriptor).map(drop)
        } else {
            self.check_field_name(name)?;
            self.check_field_descriptor(name, descriptor)
        }
    }

    fn check_use_of_name_and_type(&self, user: u8, name_and_type: u16) -> Parsed {
        let [name_index, descriptor] = self.operands(name_and_type);
        let name = self.text(name_index);
        let (subject, wants_method) = match user {
            tag::FIELD => ("Field", false),
            tag::DYNAMIC => ("CONSTANT_Dynamic", false),
            _ => ("Method", true),
        };
        if self.text(descriptor).starts_with(b"(") != wants_method {
            return Err(self.illegal_descriptor(subject, name, descriptor));
        }
        // JVMS 4.4.2.
        let callable = user != tag::METHOD || !name.starts_with(b"<") || name == b"<init>";
        require!(self.input, callable, "Bad method name at constant pool index {name_index}");
        Ok(())
    }

    fn check_handle_name(&self, index: u16) -> Parsed {
        use ReferenceKind::*;
        let (kind, member) = self.method_handle(index);
        let [name, _] = self.operands(self.operands(member)[1]);
        let is_constructor = self.text(name) == b"<init>";
        match kind {
            Some(NewInvokeSpecial) => {
                require!(self.input, is_constructor, "Bad constructor name at constant pool index {name}");
            }
            Some(InvokeVirtual | InvokeStatic | InvokeSpecial) => {
                require!(self.input, !is_constructor, "Bad method name at constant pool index {name}");
            }
            _ => {}
        }
        Ok(())
    }
}
