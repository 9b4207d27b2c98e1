//! Writes class files, for classes that the VM generates and for tests.
//!
//! It writes what it is told, valid or not, and computes neither stack sizes nor stack maps. Exceeding a limit of
//! the format is remembered, and reported once by [`ClassWriter::finish`].
//!
//! ```
//! use phin_classfile::writer::{ClassWriter, CodeBuilder};
//! use phin_classfile::{AccessFlags, ClassFile, ParseOptions, bytecode::opcode};
//!
//! let mut class = ClassWriter::new(AccessFlags::PUBLIC, "Greeter", "java/lang/Object");
//! let mut code = CodeBuilder::new(1, 0);
//! code.ldc(class.pool.string("hello")).op(opcode::ARETURN);
//! class.method(AccessFlags::STATIC, "greet", "()Ljava/lang/String;").code(code);
//!
//! let class = ClassFile::parse(class.finish()?, &ParseOptions::default())?;
//! assert_eq!(class.find_method(b"greet", b"()Ljava/lang/String;"), Some(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
mod pool;

use std::fmt;

pub use code::{CodeBuilder, Label};
pub use pool::PoolBuilder;

use crate::{AccessFlags, CpIndex, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// A table, text, method or branch is larger than the format allows.
    TooLarge,
    UnboundLabel,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "the class exceeds a limit of the class file format",
            Self::UnboundLabel => "a label was used but never bound",
        })
    }
}

impl std::error::Error for WriteError {}

pub struct ClassWriter {
    pub pool: PoolBuilder,
    /// 49.0 unless changed: the last version that needs no stack maps.
    pub version: Version,
    pub super_class: Option<CpIndex>,
    flags: AccessFlags,
    this_class: CpIndex,
    interfaces: Vec<CpIndex>,
    fields: Vec<Member>,
    methods: Vec<Member>,
    attributes: Vec<RawAttribute>,
}

type RawAttribute = (CpIndex, Vec<u8>);

struct Member {
    flags: AccessFlags,
    name: CpIndex,
    descriptor: CpIndex,
    attributes: Vec<RawAttribute>,
}

/// Adds attributes to the field or method just declared.
pub struct MemberWriter<'a> {
    pool: &'a mut PoolBuilder,
    attributes: &'a mut Vec<RawAttribute>,
}

impl ClassWriter {
    /// All names are in modified UTF-8, which for most text is the same as UTF-8.
    pub fn new(flags: AccessFlags, name: impl AsRef<[u8]>, super_name: impl AsRef<[u8]>) -> Self {
        let mut pool = PoolBuilder::default();
        Self {
            this_class: pool.class(name),
            super_class: Some(pool.class(super_name)),
            pool,
            version: Version { major: 49, minor: 0 },
            flags,
            interfaces: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: Vec::new(),
        }
    }

    pub fn interface(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        self.interfaces.push(self.pool.class(name));
        self
    }

    pub fn field(
        &mut self,
        flags: AccessFlags,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> MemberWriter<'_> {
        MemberWriter::declare(&mut self.pool, &mut self.fields, flags, [name.as_ref(), descriptor.as_ref()])
    }

    pub fn method(
        &mut self,
        flags: AccessFlags,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> MemberWriter<'_> {
        MemberWriter::declare(&mut self.pool, &mut self.methods, flags, [name.as_ref(), descriptor.as_ref()])
    }

    pub fn attribute(&mut self, name: impl AsRef<[u8]>, body: impl Into<Vec<u8>>) -> &mut Self {
        self.attributes.push((self.pool.utf8(name), body.into()));
        self
    }

    pub fn finish(mut self) -> Result<Vec<u8>, WriteError> {
        if let Some(body) = self.pool.bootstrap_methods()? {
            self.attribute("BootstrapMethods", body);
        }
        let mut out = words([0xcafe, 0xbabe, self.version.minor, self.version.major]);
        self.pool.write(&mut out)?;
        let super_class = self.super_class.unwrap_or_default();
        out.extend(words([self.flags.0, self.this_class.0, super_class.0, narrow(self.interfaces.len())?]));
        out.extend(words(self.interfaces.iter().map(|interface| interface.0)));
        for members in [&self.fields, &self.methods] {
            out.extend(words([narrow(members.len())?]));
            for member in members {
                out.extend(words([member.flags.0, member.name.0, member.descriptor.0]));
                write_attributes(&mut out, &member.attributes)?;
            }
        }
        write_attributes(&mut out, &self.attributes)?;
        Ok(out)
    }
}

impl<'a> MemberWriter<'a> {
    fn declare(pool: &'a mut PoolBuilder, members: &'a mut Vec<Member>, flags: AccessFlags, key: [&[u8]; 2]) -> Self {
        let [name, descriptor] = key.map(|text| pool.utf8(text));
        let member = members.push_mut(Member { flags, name, descriptor, attributes: Vec::new() });
        Self { pool, attributes: &mut member.attributes }
    }

    pub fn attribute(&mut self, name: impl AsRef<[u8]>, body: impl Into<Vec<u8>>) -> &mut Self {
        self.attributes.push((self.pool.utf8(name), body.into()));
        self
    }

    pub fn constant_value(&mut self, value: CpIndex) -> &mut Self {
        self.attribute("ConstantValue", words([value.0]))
    }

    pub fn code(&mut self, code: CodeBuilder) -> &mut Self {
        match code.finish(self.pool) {
            Ok(body) => return self.attribute("Code", body),
            Err(error) => self.pool.fail(error),
        }
        self
    }
}

/// Big-endian two-byte values, of which most attribute bodies consist.
pub fn words(values: impl IntoIterator<Item = u16>) -> Vec<u8> {
    values.into_iter().flat_map(u16::to_be_bytes).collect()
}

fn narrow<T: TryInto<U>, U>(value: T) -> Result<U, WriteError> {
    value.try_into().map_err(|_| WriteError::TooLarge)
}

fn write_attributes(out: &mut Vec<u8>, attributes: &[RawAttribute]) -> Result<(), WriteError> {
    out.extend(u16::to_be_bytes(narrow(attributes.len())?));
    for (name, body) in attributes {
        out.extend(name.0.to_be_bytes());
        out.extend(u32::to_be_bytes(narrow(body.len())?));
        out.extend(body);
    }
    Ok(())
}
