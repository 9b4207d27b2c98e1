//! Builds the tables of a [`ClassFile`] and checks its format (JVMS 4.8), in one pass.
//!
//! A file with several faults is refused for the one that HotSpot reports, so the order of the checks matters.
//! Time and memory are linear in the file: what is learnt about a constant is remembered, however often it is used.

/// Refuses the class with a `ClassFormatError` unless the condition holds. The class's name ends the message.
macro_rules! require {
    ($input:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($input.malformed(format_args!($($message)+)));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod header;
mod input;
mod members;
mod modifiers;
mod names;
mod pool;

use std::borrow::Cow;

use self::input::{Input, Parsed};
use self::names::Learnt;
use crate::model::pool::tag;
use crate::{AccessFlags, ClassFile, CpIndex, FormatError};

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions<'a> {
    /// Check little more than the structure, as for the boot loader's classes and under `-Xverify:none`.
    pub trusted: bool,
    /// The name that was asked for, in internal form. A file that defines another class is refused with
    /// `NoClassDefFoundError` ("wrong name").
    pub expected_name: Option<&'a [u8]>,
    /// The class is hidden: `expected_name` only names it in messages.
    pub hidden: bool,
    /// The JDK's feature version, such as 17.
    pub feature_version: u16,
    pub preview_enabled: bool,
}

impl Default for ParseOptions<'_> {
    fn default() -> Self {
        Self { trusted: false, expected_name: None, hidden: false, feature_version: 17, preview_enabled: false }
    }
}

impl ClassFile {
    pub fn parse(bytes: impl Into<Cow<'static, [u8]>>, options: &ParseOptions<'_>) -> Result<Self, FormatError> {
        parse(bytes.into(), options).map_err(|error| *error)
    }
}

fn parse(bytes: Cow<'static, [u8]>, options: &ParseOptions<'_>) -> Parsed<ClassFile> {
    let mut class = ClassFile { bytes, ..ClassFile::default() };
    let mut input = Input::new(&class.bytes, options.expected_name.unwrap_or(b"<Unknown>"));
    class.version = header::version(&mut input, options)?;
    let scan = pool::scan(&mut input, class.version.major, !options.trusted)?;
    class.pool = scan.offsets.into_vec().into();

    let mut parser = Parser {
        class: &class,
        input,
        major: class.version.major,
        checked: !options.trusted,
        flags: AccessFlags::NONE,
        learnt: vec![Learnt::default(); if options.trusted { 0 } else { class.pool.len() }],
        locals: code::Locals::default(),
    };
    // A module descriptor is refused for its flags, whatever its constants.
    if parser.checked && scan.module_tag.is_none() {
        parser.check_constants()?;
    }
    parser.class_flags(scan.module_tag)?;
    let this_class = parser.this_class(options)?;
    let super_class = parser.super_class(this_class)?;
    let interfaces = parser.input.offset();
    let noting_interfaces = |error| header::with_interfaces(error, &class, this_class, interfaces);
    parser.interfaces().map_err(noting_interfaces)?;
    let fields = parser.fields().map_err(noting_interfaces)?;
    let methods = parser.methods().map_err(noting_interfaces)?;
    let attributes = parser.input.offset();
    let tables = parser.class_attributes(scan.bootstrap_methods_needed).map_err(noting_interfaces)?;
    parser.check_whole(this_class, super_class, interfaces).map_err(noting_interfaces)?;

    Ok(ClassFile {
        flags: parser.flags,
        this_class,
        super_class,
        interfaces,
        fields,
        methods,
        attributes,
        inner_classes: tables.inner_classes,
        bootstrap_methods: tables.bootstrap_methods.into(),
        ..class
    })
}

/// The state of a parse once the constant pool is known.
struct Parser<'a> {
    /// Only its version and constants are filled in.
    class: &'a ClassFile,
    input: Input<'a>,
    major: u16,
    checked: bool,
    flags: AccessFlags,
    /// By constant index; empty unless `checked`.
    learnt: Vec<Learnt>,
    locals: code::Locals,
}

impl<'a> Parser<'a> {
    #[inline]
    fn tag(&self, index: u16) -> u8 {
        self.class.tag(CpIndex(index))
    }

    #[inline]
    fn is_utf8(&self, index: u16) -> bool {
        self.tag(index) == tag::UTF8
    }

    #[inline]
    fn is_class(&self, index: u16) -> bool {
        self.tag(index) == tag::CLASS
    }

    #[inline]
    fn text(&self, index: u16) -> &'a [u8] {
        self.class.utf8(CpIndex(index)).unwrap_or_default()
    }

    #[inline]
    fn class_name(&self, index: u16) -> &'a [u8] {
        self.class.class_name(CpIndex(index)).unwrap_or_default()
    }

    fn is_array(&self, class: u16) -> bool {
        self.class_name(class).starts_with(b"[")
    }
}
