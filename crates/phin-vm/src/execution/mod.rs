//! Running Java code: calling it, giving methods their code, serving that code's calls into the VM, and reading and
//! unwinding its frames.

mod call;
mod callbacks;
mod code;
mod crash;
mod decode;
mod faults;
mod frames;
mod machine;
mod native_stack;
mod natives;
mod raw_access;
mod slow;
mod unwind;

pub use call::Value;
pub use callbacks::Outcome;
pub use code::{BaselineCode, MethodCode, Profile};
pub use crash::fatal;
pub(crate) use frames::visit_frames;
pub use frames::{BaselineFrame, Frame, FrameKind, Frames, JavaFrame};
pub use machine::Machine;
pub(crate) use machine::{ENTRY, FORM, TARGET};
pub use natives::{Arguments, EntryFn, FromWord, IntoWord, LeafFn, LeafValue, Native, NativeFn, NativeTable};
pub use phin_opt::leaves;
pub use raw_access::access_raw_memory;
