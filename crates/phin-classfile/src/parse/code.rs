//! The `Code` attribute and its tables (JVMS 4.7.3, 4.7.12 to 4.7.14). Instructions are left to the verifier.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use super::attributes::{Owner, Table};
use super::input::{Parsed, format_error};
use crate::descriptor::Kind;
use crate::model::attributes::Known;
use crate::mutf8;

/// What identifies a local variable: its start, length, name index and slot.
type Variable = [u16; 4];

/// The rows of the current method's local variable tables. The buffers serve one method after another.
#[derive(Default)]
pub(super) struct Locals {
    declared: Vec<Variable>,
    generic: Vec<Variable>,
}

impl Parser<'_> {
    pub(super) fn code(&mut self, length: u32, argument_slots: u16) -> Parsed {
        let start = self.input.offset();
        let ([_max_stack, max_locals], code_length) = (self.input.row()?, self.input.u32()?);
        require!(self.input, argument_slots <= max_locals, "Arguments can't fit into locals");
        require!(self.input, (1..=0xffff).contains(&code_length), "Invalid method Code length {code_length}");
        self.input.skip(code_length)?;
        let code_length = code_length as u16;

        for [start, end, handler, catch_type] in self.input.table()? {
            require!(self.input, start < end && end <= code_length, "Illegal exception table range");
            require!(self.input, handler < code_length, "Illegal exception table handler");
            let catches = catch_type == 0 || self.is_class(catch_type);
            require!(self.input, catches, "Catch type in exception table has bad constant type");
        }

        let mut table = Table::new(Owner::Code);
        for _ in 0..self.input.u16()? {
            match self.attribute_header(&table)? {
                (Some(Known::LineNumberTable), length) => self.line_numbers(length, code_length)?,
                (Some(name @ (Known::LocalVariableTable | Known::LocalVariableTypeTable)), length) => {
                    self.local_variables(name, length, code_length, max_locals)?;
                }
                (name, length) => {
                    if name == Some(Known::StackMapTable) {
                        self.once(&mut table, Known::StackMapTable)?;
                    }
                    self.input.skip(length)?;
                }
            }
        }
        require!(self.input, self.input.offset() - start == length, "Code segment has wrong length");
        Ok(())
    }

    /// Whether the table that comes next, with rows of `row_length` bytes, fills `length` bytes.
    fn table_fills(&self, length: u32, row_length: u32) -> Parsed<bool> {
        self.input.need(2)?;
        Ok(length == 2 + row_length * u32::from(crate::raw::u16_at(self.input.rest(), 0)))
    }

    fn line_numbers(&mut self, length: u32, code_length: u16) -> Parsed {
        require!(self.input, self.table_fills(length, 4)?, "LineNumberTable attribute has wrong length");
        let in_range = self.input.table()?.all(|[start, _line]| start < code_length);
        require!(self.input, in_range, "Invalid pc in LineNumberTable");
        Ok(())
    }

    fn local_variables(&mut self, table: Known, length: u32, code_length: u16, max_locals: u16) -> Parsed {
        require!(self.input, self.table_fills(length, 10)?, "{table:?} has wrong length");
        for [start, length, name, descriptor, slot] in self.input.table()? {
            require!(self.input, start < code_length, "Invalid start_pc {start} in {table:?}");
            require!(self.input, length <= code_length - start, "Invalid length {length} in {table:?}");
            require!(self.input, self.is_utf8(name), "Name index {name} in {table:?} has bad constant type");
            require!(
                self.input,
                self.is_utf8(descriptor),
                "Signature index {descriptor} in {table:?} has bad constant type"
            );
            self.check_field_name(name)?;
            let (rows, slots) = if table == Known::LocalVariableTable {
                self.check_field_descriptor(name, descriptor)?;
                let slots = Kind::of(self.text(descriptor)).slots();
                (&mut self.locals.declared, slots)
            } else {
                (&mut self.locals.generic, 1)
            };
            rows.push([start, length, name, slot]);
            require!(self.input, usize::from(slot) + slots <= max_locals.into(), "Invalid index {slot} in {table:?}");
        }
        Ok(())
    }

    /// No variable is declared twice, and each generic signature belongs to a variable of its own.
    pub(super) fn check_locals_agree(&mut self) -> Parsed {
        let Locals { declared, generic } = &mut self.locals;
        let agree = declared.is_empty() || self.major < 49 || are_few_and_agree(declared, generic);
        if !agree {
            self.find_disagreement()?;
        }
        self.locals.declared.clear();
        self.locals.generic.clear();
        Ok(())
    }

    fn find_disagreement(&self) -> Parsed {
        let name = |&[_, _, name, _]: &Variable| mutf8::to_string_lossy(self.text(name));
        let mut has_signature = FxHashMap::with_capacity_and_hasher(self.locals.declared.len(), Default::default());
        for variable in &self.locals.declared {
            let is_new = has_signature.insert(variable, false).is_none();
            require!(self.input, is_new, "Duplicated LocalVariableTable attribute entry for '{}'", name(variable));
        }
        for variable in &self.locals.generic {
            let Entry::Occupied(mut entry) = has_signature.entry(variable) else {
                let (name, class) = (name(variable), self.input.name());
                let message =
                    format_args!("LVTT entry for '{name}' in class file {class} does not match any LVT entry");
                return Err(format_error(message));
            };
            let is_new = !entry.insert(true);
            require!(self.input, is_new, "Duplicated LocalVariableTypeTable attribute entry for '{}'", name(variable));
        }
        Ok(())
    }
}

/// Passes nearly every method without building a hash table.
fn are_few_and_agree(declared: &[Variable], generic: &[Variable]) -> bool {
    let distinct = |rows: &[Variable]| (1..rows.len()).all(|index| !rows[..index].contains(&rows[index]));
    declared.len().max(generic.len()) <= 24
        && distinct(declared)
        && distinct(generic)
        && generic.iter().all(|variable| declared.contains(variable))
}
