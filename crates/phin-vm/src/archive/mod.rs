//! Carrying a graph of objects, and the modules among them, from one run to later ones.
//!
//! An archive is read only by the build that wrote it, on the same JDK classes, and its store checks it for damage. So
//! it records field offsets as they are. Which objects are safe to carry over is for the caller to know.

mod capture;
mod restore;
mod words;

pub use capture::{Capture, Unarchivable};
pub use restore::{Image, Restored};
pub use words::{Reader, Words, Writer};
