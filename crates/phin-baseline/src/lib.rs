//! The baseline compiler: one pass from bytecode to machine code, at a method's first call.
//!
//! The code is a pure function of the class file. It is position-independent and never patched, and reaches everything
//! else through the method's resolution table and the thread. Beside the plain flavour there is a profiling one, with
//! the same frame and the same table, which also counts what it sees for the optimiser.
//!
//! `phin_abi::baseline_frame` gives the frame's layout. Since every bytecode boundary has that one form, the VM can
//! enter profiling code at any of them.
#![forbid(unsafe_code)]

mod effect;
mod emit;
mod frame_map;
mod layout;
pub mod profile;
mod site;

pub use emit::Compiler;
pub use frame_map::FrameMaps;
pub use layout::FrameLayout;
pub use site::{CodeMap, Reason, Site, slot_word};

/// The bytecode breaks a rule that the verifier would have enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed {
    pub bci: usize,
}
