//! Where class bytes come from: the installed JDK, its run-time image, folders and jars.
//!
//! Nothing here knows what a class means. Names are bytes, as they stand in class files and archives. Every input
//! is untrusted: damage gives an [`std::io::Error`], and no resource may exceed [`MAX_RESOURCE_SIZE`].

#![deny(unsafe_code)]

mod bytes;
mod image;
mod inflate;
mod jar;
mod jdk;
mod library;
mod manifest;
mod path;

pub use image::JdkImage;
pub use jar::Jar;
pub use jdk::{Jdk, JdkError};
pub use library::{BootJar, ClassLibrary};
pub use manifest::Manifest;
pub use path::{ClassPathEntry, expand_wildcards};

/// The most bytes that one resource, or one archive's directory, may hold: what a Java array can.
pub const MAX_RESOURCE_SIZE: usize = i32::MAX as usize;
