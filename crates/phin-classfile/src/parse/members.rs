//! Fields (JVMS 4.5), methods (JVMS 4.6) and their attributes.

use super::Parser;
use super::attributes::{Owner, Table};
use super::input::{Parsed, format_error};
use crate::descriptor::{Kind, ValueType};
use crate::model::attributes::Known;
use crate::model::member_table::{Member, MemberTable};
use crate::model::pool::tag;
use crate::raw::u16_at;
use crate::{AccessFlags, MemberKey, mutf8};

impl Parser<'_> {
    pub(super) fn fields(&mut self) -> Parsed<MemberTable> {
        self.members("field", Self::field)
    }

    pub(super) fn methods(&mut self) -> Parsed<MemberTable> {
        self.members("method", Self::method)
    }

    /// `member` takes the flags, name and descriptor, reads the attributes, and returns the flags that count and
    /// [`Member::value`].
    fn members(
        &mut self,
        subject: &str,
        member: impl Fn(&mut Self, [u16; 3]) -> Parsed<(AccessFlags, u32)>,
    ) -> Parsed<MemberTable> {
        const SHORTEST_MEMBER: usize = 8;
        let count = usize::from(self.input.u16()?);
        let mut members = Vec::with_capacity(count.min(self.input.rest().len() / SHORTEST_MEMBER));
        for _ in 0..count {
            let offset = self.input.offset();
            self.input.need(SHORTEST_MEMBER)?;
            let header @ [_, name, descriptor] = self.input.row()?;
            let (flags, value) = member(self, header)?;
            let hash = MemberKey::new(self.text(name), self.text(descriptor)).hash_code();
            members.push(Member { offset, hash, value, flags, padding: 0 });
        }
        let table = MemberTable::new(members);
        if self.checked {
            self.check_distinct(subject, &table)?;
        }
        Ok(table)
    }

    fn check_distinct(&self, subject: &str, table: &MemberTable) -> Parsed {
        let key = |index: usize| {
            let info = self.class.at(table.members[index].offset);
            [2, 4].map(|at| self.text(u16_at(info, at)))
        };
        for (index, member) in table.members.iter().enumerate() {
            if table.find(member.hash, |other| other == index || key(other) == key(index)) != Some(index) {
                let [name, descriptor] = key(index).map(mutf8::to_string_lossy);
                let problem = format_args!("Duplicate {subject} name \"{name}\" with signature \"{descriptor}\"");
                return Err(self.input.malformed(problem));
            }
        }
        Ok(())
    }

    fn field(&mut self, [flags, name, descriptor]: [u16; 3]) -> Parsed<(AccessFlags, u32)> {
        let flags = AccessFlags(flags) & AccessFlags::OF_FIELDS;
        if !self.checked {
            let value = self.skip_attributes(b"ConstantValue")?;
            return Ok((flags, if flags.is_static() { value } else { 0 }));
        }
        self.check_field_flags(flags)?;
        require!(self.input, self.is_utf8(name), "Invalid constant pool index {name} for field name");
        self.check_field_name(name)?;
        require!(self.input, self.is_utf8(descriptor), "Invalid constant pool index {descriptor} for field signature");
        self.check_field_descriptor(name, descriptor)?;

        let (mut table, mut value) = (Table::new(Owner::Field), 0);
        for _ in 0..self.input.u16()? {
            match self.attribute_header(&table)? {
                (Some(Known::ConstantValue), length) if flags.is_static() => {
                    require!(self.input, value == 0, "Duplicate ConstantValue attribute");
                    require!(self.input, length == 2, "Invalid ConstantValue field attribute length {length}");
                    value = self.input.offset();
                    self.constant_value(self.text(descriptor))?;
                }
                (name, length) => self.shared_attribute(&mut table, name, length)?,
            }
        }
        Ok((flags, value))
    }

    /// JVMS 4.7.2.
    fn constant_value(&mut self, descriptor: &[u8]) -> Parsed {
        let index = self.input.u16()?;
        let in_range = (1..self.class.constant_count()).contains(&index.into());
        require!(self.input, in_range, "Bad initial value index {index} in ConstantValue attribute");
        require!(self.input, !descriptor.starts_with(b"["), "Unable to set initial value {index}");
        let wanted = match Kind::of(descriptor).value_type() {
            Some(ValueType::Int) => tag::INTEGER,
            Some(ValueType::Long) => tag::LONG,
            Some(ValueType::Float) => tag::FLOAT,
            Some(ValueType::Double) => tag::DOUBLE,
            _ => {
                let fits = self.tag(index) == tag::STRING && descriptor == b"Ljava/lang/String;";
                require!(self.input, fits, "Bad string initial value");
                tag::STRING
            }
        };
        require!(self.input, self.tag(index) == wanted, "Inconsistent constant value type");
        Ok(())
    }

    fn method(&mut self, [flags, name_index, descriptor]: [u16; 3]) -> Parsed<(AccessFlags, u32)> {
        let name = self.text(name_index);
        if self.checked {
            require!(self.input, self.is_utf8(name_index), "Illegal constant pool index {name_index} for method name");
            self.check_method_name(name_index)?;
        }
        require!(self.input, self.is_utf8(descriptor), "Illegal constant pool index {descriptor} for method signature");
        let flags = self.method_flags(AccessFlags(flags), name)?;
        if name == b"<init>" && self.flags.is_interface() {
            let class = self.input.name();
            return Err(format_error(format_args!("Interface cannot have a method named <init>, class file {class}")));
        }
        if !self.checked {
            return Ok((flags, self.skip_attributes(b"Code")?));
        }
        // JVMS 4.3.3.
        let argument_slots =
            self.check_method_descriptor(name, descriptor)?.saturating_add((!flags.is_static()).into());
        require!(self.input, argument_slots <= 255, "Too many arguments in method signature");
        Ok((flags, self.method_attributes(flags, argument_slots)?))
    }

    fn method_flags(&self, flags: AccessFlags, name: &[u8]) -> Parsed<AccessFlags> {
        if name != b"<clinit>" {
            if self.checked {
                self.check_method_flags(flags, name)?;
            }
            return Ok(flags & AccessFlags::OF_METHODS);
        }
        // JVMS 2.9.2, 4.6: a class initialiser's other flags are ignored.
        require!(self.input, flags.is_static() || self.major < 51, "Method <clinit> is not static");
        Ok(AccessFlags::STATIC
            | if (51..61).contains(&self.major) { flags & AccessFlags::STRICT } else { AccessFlags::NONE })
    }

    /// Returns the offset of the body of `Code`, or zero.
    fn method_attributes(&mut self, flags: AccessFlags, argument_slots: u16) -> Parsed<u32> {
        let needs_code = !flags.is_native() && !flags.is_abstract();
        let (mut table, mut code) = (Table::new(Owner::Method), 0);
        for _ in 0..self.input.u16()? {
            match self.attribute_header(&table)? {
                (Some(Known::Code), length) => {
                    require!(self.input, needs_code, "Code attribute in native or abstract methods");
                    self.once(&mut table, Known::Code)?;
                    code = self.input.offset();
                    self.code(length, argument_slots)?;
                }
                (Some(Known::Exceptions), length) => {
                    self.once(&mut table, Known::Exceptions)?;
                    self.exceptions(length)?;
                }
                (Some(Known::MethodParameters), length) => {
                    self.once(&mut table, Known::MethodParameters)?;
                    self.method_parameters(length)?;
                }
                (name, length) => self.shared_attribute(&mut table, name, length)?,
            }
        }
        require!(
            self.input,
            code != 0 || !needs_code,
            "Absent Code attribute in method that is not native or abstract"
        );
        self.check_locals_agree()?;
        Ok(code)
    }

    fn exceptions(&mut self, length: u32) -> Parsed {
        let classes = self.input.table()?;
        let expected_length = 2 + 2 * classes.len();
        for [class] in classes {
            require!(self.input, self.is_class(class), "Exception name has bad type at constant pool {class}");
        }
        require!(self.input, length as usize == expected_length, "Exceptions attribute has wrong length");
        Ok(())
    }

    fn method_parameters(&mut self, length: u32) -> Parsed {
        let rows_length = 4 * u32::from(self.input.u8()?);
        if length != 1 + rows_length {
            let message = format_args!("Invalid MethodParameters method attribute length {length} in class file");
            return Err(format_error(message));
        }
        self.input.skip(rows_length)
    }
}
