//! What a method's exception handlers tolerate, and which of its code a static flag switches.

use std::ops::Range;

use phin_classfile::bytecode::{FieldOp, Instruction, decode, instructions};
use phin_classfile::{ClassFile, Code};
use rustc_hash::FxHashSet;

use crate::check::guard::Guard;

/// How far a handler is followed to see whether it recovers. One that goes further is taken to.
const LONGEST_HANDLER: usize = 256;

#[derive(Default)]
pub(super) struct Catches(Vec<(Range<usize>, Guard)>);

impl Catches {
    pub fn of(file: &ClassFile, code: &Code<'_>) -> Self {
        let guards = code.handlers().filter_map(|row| {
            let guard = Guard::of_handler(file.class_name(row.catch_type?)?, || recovers(file, code, row.handler));
            (guard != Guard::NONE).then_some((row.start..row.end, guard))
        });
        Self(guards.collect())
    }

    /// Adds the code that depends on a test of a static field, unless that test `is_decided`.
    pub fn with_switches(mut self, code: &Code<'_>, is_decided: impl Fn(usize) -> bool) -> Self {
        let (mut previous, mut tests, mut after_exits) = (Instruction::Nop, Vec::new(), FxHashSet::default());
        for (bci, instruction) in instructions(code.bytes).map_while(Result::ok) {
            match (previous, instruction) {
                (Instruction::Field(FieldOp::GetStatic, _), Instruction::If { target, .. }) => tests.push(bci..target),
                (Instruction::Field(FieldOp::GetStatic, _), Instruction::Switch(_)) => tests.push(bci..usize::MAX),
                (Instruction::Return(_) | Instruction::Throw, _) if !tests.is_empty() => _ = after_exits.insert(bci),
                _ => {}
            }
            previous = instruction;
        }
        for test in tests.into_iter().filter(|test| !is_decided(test.start)) {
            // After an early exit, all the rest depends on the test.
            let end = if after_exits.contains(&test.end) { usize::MAX } else { test.end };
            self.0.push((test.start..end, Guard::SWITCHED));
        }
        self
    }

    pub fn at(&self, bci: usize) -> Guard {
        self.0.iter().filter(|(range, _)| range.contains(&bci)).fold(Guard::NONE, |all, &(_, guard)| all | guard)
    }

    pub fn anywhere(&self) -> Guard {
        self.0.iter().fold(Guard::NONE, |all, &(_, guard)| all | guard)
    }
}

/// Whether some path from `start` goes on running, rather than throwing or ending the process.
fn recovers(file: &ClassFile, code: &Code<'_>, start: usize) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(bci) = pending.pop() {
        let Some((instruction, next)) = decode(code.bytes, bci).ok().filter(|_| seen.insert(bci)) else { continue };
        match instruction {
            Instruction::Return(_) => return true,
            _ if seen.len() > LONGEST_HANDLER => return true,
            Instruction::Invoke(_, index)
                if file
                    .member_ref(index)
                    .is_some_and(|callee| (callee.class_name, callee.name) == (b"java/lang/System", b"exit")) => {}
            _ => {
                instruction.for_each_target(|target| pending.push(target));
                pending.extend(instruction.falls_through().then_some(next));
            }
        }
    }
    false
}
