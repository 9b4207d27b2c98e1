//! The attributes of the class itself (JVMS 4.7).

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use super::attributes::{Owner, Table};
use super::input::{Parsed, format_error};
use crate::AccessFlags;
use crate::model::attributes::Known;
use crate::model::pool::tag;
use crate::raw::rows;

/// Offsets for the [`ClassFile`](crate::ClassFile) fields of the same names.
#[derive(Default)]
pub(super) struct Tables {
    pub inner_classes: u32,
    pub bootstrap_methods: Vec<u32>,
}

/// HotSpot checks these after all others, in this order.
const CHECKED_LAST: [Known; 4] = [Known::InnerClasses, Known::NestMembers, Known::Record, Known::PermittedSubclasses];

impl Parser<'_> {
    pub(super) fn class_attributes(&mut self, bootstrap_methods_needed: usize) -> Parsed<Tables> {
        let (mut table, mut tables) = (Table::new(Owner::Class), Tables::default());
        let mut postponed = [None; CHECKED_LAST.len()];
        for _ in 0..self.input.u16()? {
            let (name, length) = self.attribute_header(&table)?;
            if name == Some(Known::InnerClasses) {
                tables.inner_classes = self.input.offset();
            }
            if name == Some(Known::BootstrapMethods) {
                self.once(&mut table, Known::BootstrapMethods)?;
                tables.bootstrap_methods = self.bootstrap_methods(length, bootstrap_methods_needed)?;
            } else if !self.checked {
                self.input.skip(length)?;
            } else if let Some(rank) = CHECKED_LAST.iter().position(|&late| name == Some(late)) {
                self.admit_postponed(&mut table, CHECKED_LAST[rank])?;
                postponed[rank] = Some((self.input.offset(), length));
                self.input.skip(length)?;
            } else {
                self.class_attribute(&mut table, name, length)?;
            }
        }

        let end = self.input.offset();
        for (name, place) in CHECKED_LAST.into_iter().zip(postponed) {
            if let Some((offset, length)) = place {
                self.input.seek(offset);
                self.postponed_attribute(name, length, &mut tables)?;
            }
        }
        self.input.seek(end);
        let has_bootstraps = bootstrap_methods_needed == 0 || table.has(Known::BootstrapMethods);
        require!(self.input, has_bootstraps, "Missing BootstrapMethods attribute");
        Ok(tables)
    }

    fn class_attribute(&mut self, table: &mut Table, name: Option<Known>, length: u32) -> Parsed {
        match name {
            Some(Known::SourceFile) => {
                require!(self.input, length == 2, "Wrong SourceFile attribute length");
                self.once(table, Known::SourceFile)?;
                let index = self.input.u16()?;
                require!(
                    self.input,
                    self.is_utf8(index),
                    "Invalid SourceFile attribute at constant pool index {index}"
                );
            }
            Some(Known::SourceDebugExtension) => {
                self.once(table, Known::SourceDebugExtension)?;
                self.input.skip(length)?;
            }
            Some(Known::EnclosingMethod) => {
                self.once(table, Known::EnclosingMethod)?;
                self.enclosing_method(length)?;
            }
            Some(Known::NestHost) => {
                self.once(table, Known::NestHost)?;
                require!(self.input, !table.has(Known::NestMembers), "Conflicting NestMembers and NestHost attributes");
                require!(self.input, length == 2, "Wrong NestHost attribute length");
                let host = self.input.u16()?;
                self.check_listed_class("Nest-host", host)?;
            }
            _ => self.shared_attribute(table, name, length)?,
        }
        Ok(())
    }

    fn admit_postponed(&self, table: &mut Table, name: Known) -> Parsed {
        self.once(table, name)?;
        let conflicts = name == Known::NestMembers && table.has(Known::NestHost);
        require!(self.input, !conflicts, "Conflicting NestHost and NestMembers attributes");
        if name == Known::PermittedSubclasses && self.flags.is_final() {
            let class = self.input.name();
            return Err(format_error(format_args!("PermittedSubclasses attribute in final class file {class}")));
        }
        Ok(())
    }

    /// Like HotSpot, trusts the counts inside the attribute, and compares its length afterwards.
    fn postponed_attribute(&mut self, name: Known, length: u32, tables: &mut Tables) -> Parsed {
        let start = self.input.offset();
        match name {
            Known::InnerClasses => {
                if !self.inner_classes()? {
                    tables.inner_classes = 0;
                    return Ok(());
                }
            }
            Known::Record => self.record_components()?,
            _ => {
                let role = if name == Known::NestMembers { "Nest member" } else { "Permitted subclass" };
                self.input.table()?.try_for_each(|[class]| self.check_listed_class(role, class))?;
            }
        }
        let fills = self.input.offset() - start == length;
        require!(self.input, fills || name != Known::Record, "Record attribute has wrong length");
        require!(self.input, fills || self.major < 49, "Wrong {name:?} attribute length");
        Ok(())
    }

    fn check_listed_class(&self, role: &str, index: u16) -> Parsed {
        require!(self.input, self.is_class(index), "{role} class_info_index {index} has bad constant type");
        Ok(())
    }

    /// JVMS 4.7.7.
    fn enclosing_method(&mut self, length: u32) -> Parsed {
        require!(self.input, length == 4, "Wrong EnclosingMethod attribute length {length}");
        let [class, method] = self.input.row()?;
        require!(self.input, class != 0, "Invalid class index in EnclosingMethod attribute");
        require!(self.input, self.is_class(class), "Invalid or out-of-bounds class index in EnclosingMethod attribute");
        let is_method = method == 0 || self.tag(method) == tag::NAME_AND_TYPE;
        require!(self.input, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(())
    }

    /// JVMS 4.7.23. Returns the offset of each row.
    fn bootstrap_methods(&mut self, length: u32, needed: usize) -> Parsed<Vec<u32>> {
        self.input.need(length as usize)?;
        require!(self.input, length >= 2, "Invalid BootstrapMethods attribute length {length}");
        let end = self.input.offset() + length;
        let count = usize::from(self.input.u16()?);
        require!(self.input, needed <= count, "Short length on BootstrapMethods");

        let mut offsets = Vec::with_capacity(count.min(length as usize / 4));
        for _ in 0..count {
            offsets.push(self.input.offset());
            let [method, argument_count] = self.input.row()?;
            let is_handle = self.tag(method) == tag::METHOD_HANDLE;
            require!(self.input, is_handle, "bootstrap_method_index {method} has bad constant type");
            require!(
                self.input,
                self.input.offset() as usize + 2 * usize::from(argument_count) <= end as usize,
                "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value"
            );
            for _ in 0..argument_count {
                let argument = self.input.u16()?;
                let loadable =
                    matches!(self.tag(argument), tag::INTEGER..=tag::STRING | tag::METHOD_HANDLE..=tag::DYNAMIC);
                require!(self.input, loadable, "argument_index {argument} has bad constant type");
            }
        }
        require!(self.input, self.input.offset() == end, "Bad length on BootstrapMethods");
        Ok(offsets)
    }

    /// JVMS 4.7.30.
    fn record_components(&mut self) -> Parsed {
        for _ in 0..self.input.u16()? {
            let [name, descriptor, attribute_count] = self.input.row()?;
            require!(self.input, self.is_utf8(name), "Invalid constant pool index {name} for name in Record attribute");
            self.check_field_name(name)?;
            let is_text = self.is_utf8(descriptor);
            require!(
                self.input,
                is_text,
                "Invalid constant pool index {descriptor} for descriptor in Record attribute"
            );
            self.check_field_descriptor(name, descriptor)?;
            let mut table = Table::new(Owner::RecordComponent);
            for _ in 0..attribute_count {
                let (name, length) = self.attribute_header(&table)?;
                self.shared_attribute(&mut table, name, length)?;
            }
        }
        Ok(())
    }

    /// JVMS 4.7.6. Returns whether the attribute counts: HotSpot ignores one in which a class has two different
    /// rows, or encloses itself.
    fn inner_classes(&mut self) -> Parsed<bool> {
        let table = self.input.rest();
        for [inner, outer, name, flags] in self.input.table()? {
            require!(self.input, self.is_class(inner), "inner_class_info_index {inner} has bad constant type");
            let is_class = outer == 0 || self.is_class(outer);
            require!(self.input, is_class, "outer_class_info_index {outer} has bad constant type");
            require!(self.input, !self.is_array(outer), "Outer class is an array class");
            require!(self.input, name == 0 || self.is_utf8(name), "inner_name_index {name} has bad constant type");
            require!(self.input, inner != outer, "Class is both outer and inner class");
            self.check_class_flags(AccessFlags::of_inner_class(flags, self.major))?;
        }
        let (cycle, namesakes) = (self.first_row_in_cycle(table), first_namesakes(table));
        // The earliest faulty row decides.
        if let Some((position, pair)) = namesakes
            && cycle.is_none_or(|cycle| position < cycle)
        {
            let [first, second] =
                pair.map(|[_, outer, name, flags]| (outer, name, AccessFlags::of_inner_class(flags, self.major)));
            require!(self.input, first != second || self.major < 49, "Duplicate entry in InnerClasses attribute");
        }
        Ok(cycle.is_none() && namesakes.is_none())
    }

    /// The first row of `InnerClasses` from which the chain of outer classes never ends.
    fn first_row_in_cycle(&self, table: &[u8]) -> Option<usize> {
        let links = rows(table).map(|[inner, outer, _, _]| (self.class_name(inner), self.class_name(outer)));
        // Compilers extend the outer name to make the inner one, and names that only shrink cannot come back.
        if links.clone().all(|(inner, outer)| outer.len() < inner.len()) {
            return None;
        }
        let outer_of: FxHashMap<_, _> = links.clone().rev().collect();
        let mut visited_by = FxHashMap::default();
        for (walk, (mut class, _)) in links.enumerate() {
            while let Some(&outer) = outer_of.get(class) {
                match visited_by.entry(class) {
                    Entry::Vacant(entry) => entry.insert(walk),
                    Entry::Occupied(entry) if *entry.get() == walk => return Some(walk),
                    Entry::Occupied(_) => break,
                };
                class = outer;
            }
        }
        None
    }
}

/// The position of the first row of `InnerClasses` whose class has a later row too, and both rows.
fn first_namesakes(table: &[u8]) -> Option<(usize, [[u16; 4]; 2])> {
    let mut sorted: Vec<_> = rows(table).enumerate().collect();
    sorted.sort_unstable_by_key(|&(position, [inner, _, _, _])| (inner, position));
    let pairs = sorted.array_windows().map(|&[(position, first), (_, second)]| (position, [first, second]));
    pairs.filter(|(_, [first, second])| first[0] == second[0]).min()
}
