//! Where the profiling flavour keeps its counts: an array of 32-bit words, with a record for some instructions.

use phin_abi::TypeCounts;
use phin_classfile::bytecode::{Instruction, Kind, instructions};

/// A conditional branch's record: how often it ran, then how often it fell through.
pub const BRANCH_RUNS: usize = 0;
pub const BRANCH_FALLS: usize = 1;
/// A switch's record counts the default, then each case.
pub const SWITCH_DEFAULT: usize = 0;
pub const SWITCH_CASES: usize = 1;
/// The word that counts entries to the method.
pub const INVOCATIONS: usize = 0;

/// What is counted for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    Branch,
    Switch {
        cases: usize,
    },
    /// One word, for a call without a dynamically selected target.
    Calls,
    /// A `TypeCounts` of the receiver, the object tested, or the value stored.
    Types,
}

impl Record {
    pub fn of(instruction: &Instruction<'_>) -> Option<Record> {
        use phin_classfile::bytecode::InvokeKind::{Interface, Virtual};
        Some(match instruction {
            Instruction::If { .. } => Record::Branch,
            Instruction::Switch(switch) => Record::Switch { cases: switch.len() },
            Instruction::Invoke(Virtual | Interface, _)
            | Instruction::CheckCast(_)
            | Instruction::InstanceOf(_)
            | Instruction::ArrayStore(Kind::Reference) => Record::Types,
            Instruction::Invoke(..) | Instruction::InvokeDynamic(_) => Record::Calls,
            _ => return None,
        })
    }

    pub fn words(self) -> usize {
        match self {
            Record::Branch => 2,
            Record::Switch { cases } => SWITCH_CASES + cases,
            Record::Calls => 1,
            Record::Types => size_of::<TypeCounts>() / 4,
        }
    }
}

#[derive(Debug)]
pub struct ProfileLayout {
    /// `(bci, whether it is a TypeCounts, first word)`, sorted.
    records: Box<[(u16, bool, u32)]>,
    words: usize,
}

impl ProfileLayout {
    pub fn of(code: &[u8]) -> ProfileLayout {
        let mut words = INVOCATIONS + 1;
        let records = instructions(code).flatten().filter_map(|(bci, instruction)| {
            let record = Record::of(&instruction)?;
            words += record.words();
            Some((bci as u16, record == Record::Types, (words - record.words()) as u32))
        });
        ProfileLayout { records: records.collect(), words }
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// The first word of the record for the instruction at `bci`.
    pub fn record_at(&self, bci: usize) -> Option<usize> {
        let index = self.records.binary_search_by_key(&bci, |record| record.0.into()).ok()?;
        Some(self.records[index].2 as usize)
    }

    /// The first word of each `TypeCounts`.
    pub fn type_records(&self) -> impl Iterator<Item = usize> {
        self.records.iter().filter(|record| record.1).map(|record| record.2 as usize)
    }
}
