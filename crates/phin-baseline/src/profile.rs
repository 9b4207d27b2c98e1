//! Where the profiling flavour keeps its counts: an array of 32-bit words, with a record for some instructions.

use std::borrow::Cow;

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

/// Marks a record that is a `TypeCounts`, beside its first word.
const TYPES: u32 = 1 << 31;

/// `[bci, first word]` for each record in order, and then for the end.
#[derive(Debug)]
pub struct ProfileLayout(Cow<'static, [[u32; 2]]>);

impl ProfileLayout {
    pub fn of(code: &[u8]) -> ProfileLayout {
        let (mut words, mut records) = (INVOCATIONS as u32 + 1, Vec::new());
        for (bci, instruction) in instructions(code).flatten() {
            if let Some(record) = Record::of(&instruction) {
                records.push([bci as u32, if record == Record::Types { words | TYPES } else { words }]);
                words += record.words() as u32;
            }
        }
        records.push([u32::MAX, words]);
        ProfileLayout(records.into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    /// Uses in place, if it is aligned, what [`as_bytes`](Self::as_bytes) gave.
    pub fn from_bytes(bytes: &'static [u8]) -> Option<ProfileLayout> {
        bytemuck::try_cast_slice(bytes).ok().map(|records| ProfileLayout(Cow::Borrowed(records)))
    }

    pub fn words(&self) -> usize {
        self.0.last().map_or(0, |end| end[1] as usize)
    }

    /// The first word of the record for the instruction at `bci`.
    pub fn record_at(&self, bci: usize) -> Option<usize> {
        let index = self.0.binary_search_by_key(&bci, |record| record[0] as usize).ok()?;
        Some((self.0[index][1] & !TYPES) as usize)
    }

    /// The first word of each `TypeCounts`.
    pub fn type_records(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter(|record| record[1] & TYPES != 0).map(|record| (record[1] & !TYPES) as usize)
    }
}
