//! The instructions of a method that name constants, so that its code is decoded once.

use phin_classfile::bytecode::{FieldOp, Instruction, instructions, opcode};
use phin_classfile::{ClassFile, Constant, CpIndex, MemberRef, Method};
use smallvec::SmallVec;

use super::reach::Clue;
use super::reader::FileId;

/// For most methods this is all that the check looks at: their bytes have long left the processor's caches.
#[derive(Clone, Default)]
pub(super) struct Uses {
    pub list: Box<[Use]>,
    /// Whether a branch tests a static field.
    pub has_switches: bool,
    pub has_handlers: bool,
    pub has_code: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub bci: u16,
    pub index: CpIndex,
    pub opcode: u8,
    pub clue: Option<Clue>,
    /// Set if the scout has found that the constant resolves.
    pub target: Option<Target>,
}

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub named: FileId,
    /// For a member, its class and its index there.
    pub holder: FileId,
    pub member: u16,
}

impl Uses {
    /// `examine` may add a target to each use, or leave it out if it can have no effect.
    pub fn gather<'c>(method: Method<'c>, mut examine: impl FnMut(Use, Instruction<'c>) -> Option<Use>) -> Self {
        let Some(code) = method.code() else { return Self::default() };
        let (mut list, mut has_switches, mut follows_static) = (SmallVec::<[Use; 64]>::new(), false, false);
        for (bci, instruction) in instructions(code.bytes).map_while(Result::ok) {
            has_switches |= follows_static && matches!(instruction, Instruction::If { .. } | Instruction::Switch(_));
            follows_static = matches!(instruction, Instruction::Field(FieldOp::GetStatic, _));
            if let Some(index) = constant_at(&code.bytes[bci..]) {
                let found = Use { bci: bci as u16, index, opcode: code.bytes[bci], clue: None, target: None };
                examine(found, instruction).into_iter().for_each(|found| list.push(found));
            }
        }
        Self { list: list.as_slice().into(), has_switches, has_handlers: code.handlers().len() > 0, has_code: true }
    }
}

impl Use {
    /// Adds the clue. Gives `None` for a number or an ordinary string.
    pub fn of(self, constant: &Constant<'_>) -> Option<Self> {
        use Constant::{Double, Float, Integer, Long, String};
        let clue = Clue::of(self.opcode, constant);
        let is_literal = matches!(constant, Integer(_) | Float(_) | Long(_) | Double(_) | String(_));
        (clue.is_some() || !is_literal).then_some(Self { clue, ..self })
    }
}

/// The constant that the instruction at the start of `code` resolves.
#[inline]
pub(super) fn constant_at(code: &[u8]) -> Option<CpIndex> {
    use opcode::*;
    match *code {
        [LDC, index, ..] => Some(CpIndex(index.into())),
        [LDC_W | LDC2_W | GETSTATIC..=NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY, high, low, ..] => {
            Some(CpIndex(u16::from_be_bytes([high, low])))
        }
        _ => None,
    }
}

/// The index of each field that the class itself writes, with that of a method that does so. Sorted.
pub(super) fn writes_in(file: &ClassFile) -> Box<[(u16, u16)]> {
    let mut writes = Vec::new();
    for method in file.methods() {
        let code = method
            .code()
            .filter(|code| code.bytes.contains(&opcode::PUTFIELD) || code.bytes.contains(&opcode::PUTSTATIC));
        for (_, instruction) in code.into_iter().flat_map(|code| instructions(code.bytes).map_while(Result::ok)) {
            if let Instruction::Field(op, index) = instruction
                && op.is_put()
                && let Some(field) = file.member_ref(index).and_then(|field| own_field(method, field))
            {
                writes.push((field as u16, method.index() as u16));
            }
        }
    }
    writes.sort_unstable();
    writes.dedup();
    writes.into()
}

pub(super) fn own_field(method: Method<'_>, field: MemberRef<'_>) -> Option<usize> {
    let file = method.class_file();
    (field.class_name == file.name()).then(|| file.find_field(field.name, field.descriptor))?
}
