//! Doing in Rust what the library would do in Java, or through JNI, with the same results.
//!
//! Nothing here is needed: `--no-intrinsics` turns it all off, and is its oracle. It depends on private parts of the
//! library, so it must be checked against each JDK that phin comes to know.

mod class_path;
mod image_reader;
mod loader_natives;
mod loaders;
mod math;
mod native_jar;
mod strings;

pub(crate) use loaders::{load_class, note_loaded};
use phin_vm::execution::NativeTable;
use phin_vm::{Obj, vm};
use smallvec::SmallVec;

use crate::versions::{ACCELERATED, LOADER_SHORTCUTS};
use crate::zip;

static NATIVES: &[&NativeTable] = &[&loader_natives::CLASS, &loader_natives::CLASS_LOADER, &math::MATH];

/// `None` if only the library can tell; `Some(None)` if the thing is certainly not there.
pub(crate) type Search<T> = Option<Option<T>>;

fn are_enabled() -> bool {
    let options = &vm().options;
    let is_base_patched = options.patched_modules.iter().any(|patch| patch.0 == "java.base");
    let is_base_replaced =
        !options.boot_class_path.prepended.is_empty() || options.boot_class_path.replacement.is_some();
    options.switches.intrinsics && !is_base_patched && !is_base_replaced
}

/// The built-in methods of a class that could do without them. `class_name` is its modern name.
pub(crate) fn natives_of(class_name: &[u8]) -> Option<&'static NativeTable> {
    let find =
        |tables: &[&'static NativeTable]| tables.iter().copied().find(|table| table.class.as_bytes() == class_name);
    let accelerated = || [&[&image_reader::IMAGE_BUFFER], strings::NATIVES, zip::NATIVES].into_iter().find_map(find);
    find(NATIVES)
        .or_else(|| find(class_path::JAR_RESOURCES).filter(|_| LOADER_SHORTCUTS.apply()))
        .or_else(|| accelerated().filter(|_| ACCELERATED.apply()))
        .filter(|_| are_enabled())
}

type Name = SmallVec<[u8; 128]>;

/// The characters of a string, if each fits a byte.
fn latin1(string: Obj<'_>) -> Option<Name> {
    string.latin1().map(Name::from_slice).or_else(|| string.units().map(|unit| u8::try_from(unit).ok()).collect())
}
