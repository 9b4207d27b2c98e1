//! The optimising compiler: bytecode and profiles in, x86-64 code and its metadata out.
//!
//! ```text
//! build      parses and inlines into SSA form, folding and removing checks as it goes
//! passes     escape analysis, loop optimisations, lowering
//! regalloc   linear scan
//! emit       block layout, machine code, site metadata
//! ```
//!
//! It knows the VM only through [`Runtime`], and never loads or initialises a class. What has not yet run becomes
//! a deoptimisation, and what may stop being true is returned as a [`Dependency`].
#![deny(unsafe_code)]

mod build;
mod emit;
mod ir;
#[allow(unsafe_code)]
pub mod leaves;
mod passes;
mod regalloc;
pub mod runtime;
pub mod sites;

pub use ir::{Callee, Fault, Kind, LEAST_CACHED, Resume, Service};
use runtime::{Dependency, MethodId, ObjectId, Runtime};

/// Where compiled code starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Call,
    /// At a loop header, in place of a baseline frame that holds this many locks and has an empty operand stack.
    /// The one argument is the address of its locals, a word each.
    Loop {
        bci: u32,
        locks: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Saves every register and deoptimises the calling frame.
    pub trap_stub: usize,
    /// Performs the calling site's [`Service`], keeping every register but `rax`.
    pub service_stub: usize,
    pub intrinsics: bool,
    /// Fills in [`Compiled::dump`].
    pub dump: bool,
}

pub struct Compiled {
    /// To be finished at its address, which must be a multiple of [`CODE_ALIGNMENT`].
    pub code: phin_asm::Assembler,
    pub sites: sites::Sites,
    /// The objects that the code and its sites refer to, by their index here.
    pub objects: Vec<ObjectId>,
    /// Where in the code the reference to each of these objects goes, as a `u32`.
    pub object_uses: Vec<(u32, u32)>,
    pub dependencies: Vec<Dependency>,
    /// The optimised IR.
    pub dump: String,
}

pub const CODE_ALIGNMENT: usize = 32;

/// Why a method stays in baseline code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub &'static str);

/// Whether this processor has the instructions that the compiler uses.
pub fn is_supported() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("sse4.1") && has!("popcnt") && has!("lzcnt") && has!("bmi1") && has!("bmi2")
}

/// A compilation that has no more questions for the VM.
pub struct Draft {
    graph: ir::Graph,
    dependencies: Vec<Dependency>,
}

impl Draft {
    pub fn new(vm: &dyn Runtime, method: MethodId, entry: Entry, options: &Options) -> Result<Draft, Refusal> {
        build::build(vm, method, entry, options).map(|(graph, dependencies)| Draft { graph, dependencies })
    }

    pub fn finish(self, options: &Options) -> Compiled {
        let Draft { mut graph, dependencies } = self;
        passes::run(&mut graph);
        let allocation = regalloc::allocate(&graph, sites::RETURN_ADDRESS_SLOT.unsigned_abs());
        let dump = if options.dump { graph.to_string() } else { String::new() };
        Compiled { dependencies, dump, ..emit::emit(&graph, &allocation, options) }
    }
}
