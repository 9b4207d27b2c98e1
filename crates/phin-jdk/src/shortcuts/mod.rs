//! Doing in Rust what the library would do in Java, or through JNI, with the same results.
//!
//! Nothing here is needed: `--no-intrinsics` turns it all off, and is its oracle. It depends on private parts of the
//! library, so it must be checked against each JDK that phin comes to know.

mod class_path;
mod image_reader;
mod loader_natives;
mod loaders;
mod math;
mod strings;

pub(crate) use loaders::{load_class, note_loaded};
use phin_vm::execution::NativeTable;
use phin_vm::vm;

use crate::zip;

static NATIVES: &[&NativeTable] = &[
    &loader_natives::CLASS,
    &loader_natives::CLASS_LOADER,
    &class_path::JAR_RESOURCE,
    &image_reader::IMAGE_BUFFER,
    &math::MATH,
];

/// `None` if only the library can tell; `Some(None)` if the thing is certainly not there.
pub(crate) type Search<T> = Option<Option<T>>;

fn are_enabled() -> bool {
    let options = &vm().options;
    let is_base_patched = options.patched_modules.iter().any(|patch| patch.0 == "java.base");
    options.switches.intrinsics && crate::versions::ACCELERATED.apply() && !is_base_patched
}

/// The built-in methods of a class that could do without them.
pub(crate) fn natives_of(class_name: &[u8]) -> Option<&'static NativeTable> {
    let mut tables = [NATIVES, strings::NATIVES, zip::NATIVES].into_iter().flatten().copied();
    tables.find(|table| table.class.as_bytes() == class_name).filter(|_| are_enabled())
}
