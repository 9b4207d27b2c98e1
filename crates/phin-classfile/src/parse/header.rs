//! The magic number, the version, and the class's own flags, name and supertypes (JVMS 4.1).

use super::input::{Input, Parsed, error, format_error};
use super::{ParseOptions, Parser};
use crate::raw::u16_at;
use crate::{AccessFlags, ClassFile, CpIndex, ErrorKind, FormatError, Version, mutf8};

const OBJECT: &[u8] = b"java/lang/Object";
const PREVIEW_MINOR: u16 = 0xffff;

pub(super) fn version(input: &mut Input<'_>, options: &ParseOptions<'_>) -> Parsed<Version> {
    input.need(8)?;
    let magic = input.u32()?;
    require!(input, magic == 0xcafe_babe, "Incompatible magic value {magic}");

    let [minor, major] = input.row()?;
    let latest = options.feature_version.saturating_add(44);
    let preview = minor == PREVIEW_MINOR;
    let any_minor_before = match options.feature_version {
        ..=8 => latest,
        9..=11 => 46,
        _ => 56,
    };
    let minor_is_supported =
        major < any_minor_before || minor == 0 || (preview && major == latest && options.preview_enabled);
    if (45..=latest).contains(&major) && minor_is_supported {
        // Up to JDK 13, such a file's code has Oak's narrow sizes, which no compiler of Java has written.
        let is_oak = major == 45 && minor <= 2 && options.feature_version <= 13;
        require!(input, !is_oak, "phin does not read class file version 45.{minor} on this JDK");
        return Ok(Version { major, minor });
    }

    let (name, version) = (input.name(), format!("(class file version {major}.{minor})"));
    // JDK 8 has only one message.
    let is_too_recent = major > latest || options.feature_version <= 8;
    let message = if major < 45 && !is_too_recent {
        format!("{name} {version} was compiled with an invalid major version")
    } else if is_too_recent {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime {version}, \
             this version of the Java Runtime only recognizes class file versions up to {latest}.0"
        )
    } else if !preview {
        format!("{name} {version} was compiled with an invalid non-zero minor version")
    } else if major < latest {
        format!(
            "{name} {version} was compiled with preview features that are unsupported. This version of the \
             Java Runtime only recognizes preview features for class file version {latest}.{PREVIEW_MINOR}"
        )
    } else {
        format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
    };
    Err(error(ErrorKind::UnsupportedClassVersion, format_args!("{message}")))
}

/// Adds to `error` the sound entries at the start of the table of interfaces, which lies at `offset`.
#[cold]
pub(super) fn with_interfaces(
    mut error: Box<FormatError>,
    class: &ClassFile,
    this_class: CpIndex,
    offset: u32,
) -> Box<FormatError> {
    let name_at =
        |index: &[u8; 2]| class.class_name(CpIndex(u16::from_be_bytes(*index))).filter(|name| !name.starts_with(b"["));
    if let Some((count, table)) = class.at(offset).as_chunks().0.split_first() {
        let mut seen = rustc_hash::FxHashSet::default();
        let names = table.iter().take(u16::from_be_bytes(*count).into()).map_while(name_at);
        error.interfaces = names.take_while(|&name| seen.insert(name)).map(<[u8]>::to_vec).collect();
        error.class_name = class.class_name(this_class).unwrap_or_default().to_vec();
    }
    error
}

impl<'a> Parser<'a> {
    pub(super) fn class_flags(&mut self, module_tag: Option<u8>) -> Parsed {
        self.input.need(8)?;
        self.flags = AccessFlags::of_class(self.input.u16()?, self.major);
        self.check_class_flags(self.flags)?;
        module_tag.map_or(Ok(()), |tag| Err(self.input.malformed(format_args!("Unknown constant tag {tag}"))))
    }

    pub(super) fn this_class(&mut self, options: &ParseOptions<'_>) -> Parsed<CpIndex> {
        let index = self.input.u16()?;
        require!(self.input, self.is_class(index), "Invalid this class index {index} in constant pool");
        require!(self.input, !(self.checked && self.is_array(index)), "Bad class name");
        let name = self.class_name(index);
        match options.expected_name {
            None => self.input.class_name = name,
            Some(expected) if expected == name || options.hidden => {}
            Some(_) => {
                let (found, expected) = (mutf8::to_string_lossy(name), self.input.name());
                let message = match options.feature_version {
                    9..=11 => format!("{found} (wrong name: {expected})"),
                    _ => format!("{expected} (wrong name: {found})"),
                };
                return Err(error(ErrorKind::NoClassDefFound, format_args!("{message}")));
            }
        }
        Ok(CpIndex(index))
    }

    pub(super) fn super_class(&mut self, this_class: CpIndex) -> Parsed<CpIndex> {
        let index = self.input.u16()?;
        let valid = if index == 0 { self.class_name(this_class.0) == OBJECT } else { self.is_class(index) };
        require!(self.input, valid, "Invalid superclass index {index}");
        require!(self.input, !self.is_array(index), "Bad superclass name");
        Ok(CpIndex(index))
    }

    pub(super) fn interfaces(&mut self) -> Parsed {
        let table = self.input.rest();
        let count = self.input.u16()?;
        for _ in 0..count {
            let index = self.input.u16()?;
            require!(self.input, self.is_class(index), "Interface name has bad constant pool index {index}");
            require!(self.input, !self.is_array(index), "Bad interface name");
        }
        if self.checked && count > 1 {
            let mut seen = rustc_hash::FxHashSet::default();
            for [index] in crate::raw::rows(table) {
                let name = self.class_name(index);
                require!(
                    self.input,
                    seen.insert(name),
                    "Duplicate interface name \"{}\"",
                    mutf8::to_string_lossy(name)
                );
            }
        }
        Ok(())
    }

    /// The checks that come after the last attribute.
    pub(super) fn check_whole(&self, this_class: CpIndex, super_class: CpIndex, interfaces: u32) -> Parsed {
        if self.input.offset() as usize != self.class.bytes.len() {
            return Err(format_error(format_args!("Extra bytes at the end of class file {}", self.input.name())));
        }
        require!(
            self.input,
            self.class_name(this_class.0) != OBJECT || u16_at(self.class.at(interfaces), 0) == 0,
            "java.lang.Object cannot implement an interface"
        );
        require!(
            self.input,
            !self.flags.is_interface() || super_class.0 == 0 || self.class_name(super_class.0) == OBJECT,
            "Interfaces must have java.lang.Object as superclass"
        );
        Ok(())
    }
}
