//! Class file parsing, format checks, descriptors and bytecode.
//!
//! A [`ClassFile`] is the file's bytes plus a few flat tables of offsets. Everything else is decoded on demand, and
//! every name is a slice of the file in modified UTF-8. No class file, checked or not, makes this crate panic.
#![forbid(unsafe_code)]

pub mod bytecode;
pub mod descriptor;
mod error;
mod flags;
mod model;
pub mod mutf8;
pub mod null_message;
mod parse;
mod raw;
mod words;
pub mod writer;

pub use error::{ErrorKind, FormatError};
pub use flags::AccessFlags;
pub use model::attributes::{Attribute, Attributes};
pub use model::class::{BootstrapMethod, ClassFile, EnclosingMethod, InnerClass, RecordComponent, Version};
pub use model::code::{Code, Handler, LocalVariable};
pub use model::member_table::MemberKey;
pub use model::members::{Field, Method, MethodParameter};
pub use model::pool::{Constant, CpIndex, DynamicRef, MemberKind, MemberRef, ReferenceKind};
pub use parse::ParseOptions;
