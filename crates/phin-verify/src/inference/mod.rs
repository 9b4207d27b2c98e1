//! Verification by type inference (JVMS 4.10.2), for classes without stack maps.
//!
//! Each instruction has the state that holds before it. Sweeps in code order run the instructions whose state has
//! changed and merge the outcome into their successors, until nothing changes. That order decides which classes get
//! loaded and which error comes first, so it is HotSpot's.

mod effects;
mod flow;
mod lattice;
mod operands;
mod state;
mod subroutines;

use phin_classfile::bytecode::Instruction;
use phin_classfile::mutf8::to_string_lossy as text;
use phin_classfile::{Code, Method};

use crate::ErrorKind;
use crate::context::Context;
use crate::error::{Stop, Verdict};
use crate::types::Type;
use state::{Arena, State};

/// An instruction. Its index in the method is its number.
#[derive(Clone, Copy)]
struct Step<'a> {
    instruction: Instruction<'a>,
    bci: usize,
    /// `None` until control is known to get here.
    state: Option<State>,
    /// In a `jsr`, the number of the `ret` that returns to it.
    returned_from: Option<u32>,
}

/// In instruction numbers.
#[derive(Clone, Copy)]
struct Handler {
    start: usize,
    end: usize,
    target: usize,
    /// Holds just the exception.
    stack: state::Stack,
}

/// The state of verifying one method. Its vectors are kept for the next.
struct Inferrer<'a> {
    cx: Context<'a>,
    method: Method<'a>,
    code: Code<'a>,
    /// `Top` for void.
    result: Type,
    steps: Vec<Step<'a>>,
    /// For each bci, one more than the number of the instruction that starts there, or zero.
    numbers: Vec<u16>,
    handlers: Vec<Handler>,
    /// Each `jsr`, as the bci of its subroutine and its own number, sorted.
    calls: Vec<(usize, usize)>,
    /// One bit for each instruction that must run again.
    changed: Vec<u64>,
    arena: Arena,
    /// Values that have been popped or merged, and await use.
    scratch: Vec<Type>,
}

pub(crate) fn verify(cx: Context<'_>) -> Verdict {
    let mut bodies = cx.bodies().rev().peekable();
    let Some(&(method, code)) = bodies.peek() else { return Ok(()) };
    let mut inferrer = Inferrer {
        cx,
        method,
        code,
        result: Type::TOP,
        steps: Vec::new(),
        numbers: Vec::new(),
        handlers: Vec::new(),
        calls: Vec::new(),
        changed: Vec::new(),
        arena: Arena::default(),
        scratch: Vec::new(),
    };
    inferrer.meet(Type::THROWABLE)?;
    inferrer.meet(Type::OBJECT)?;
    bodies.try_for_each(|body| {
        (inferrer.method, inferrer.code) = body;
        inferrer.arena.reset(inferrer.code.max_locals);
        inferrer.check_structure()?;
        inferrer.infer()
    })
}

impl Inferrer<'_> {
    /// The number of the instruction that starts at `bci`.
    fn number_at(&self, bci: usize) -> Option<usize> {
        usize::from(*self.numbers.get(bci)?).checked_sub(1)
    }

    /// When HotSpot meets the name of a superclass, it loads that name, to learn whether it means the same class.
    fn meet(&mut self, named: Type) -> Verdict<Type> {
        let class = named.with_dimensions(0);
        if self.cx.names_superclass(class)? {
            self.cx.is_interface(class)?;
        }
        Ok(named)
    }

    #[inline]
    fn require(&self, holds: bool, problem: &str) -> Verdict {
        if holds { Ok(()) } else { Err(self.refuse(problem)) }
    }

    #[cold]
    fn refuse(&self, problem: &str) -> Box<Stop> {
        self.stop(ErrorKind::Verify, problem)
    }

    #[cold]
    fn malformed(&self, problem: &str) -> Box<Stop> {
        self.stop(ErrorKind::ClassFormat, problem)
    }

    fn stop(&self, kind: ErrorKind, problem: &str) -> Box<Stop> {
        let [class, name, descriptor] = [self.cx.name(), self.method.name(), self.method.descriptor()].map(text);
        Stop::refused(kind, format!("(class: {class}, method: {name} signature: {descriptor}) {problem}"))
    }
}
