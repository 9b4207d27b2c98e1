//! Builds a `Code` attribute. Branches name labels, and are patched when the method is complete.

use super::{PoolBuilder, WriteError, narrow, words, write_attributes};
use crate::CpIndex;
use crate::bytecode::ValueType;
use crate::bytecode::opcode::*;

/// A place in the code of the builder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

struct Branch {
    /// The bci of the instruction, from which the offset counts.
    origin: usize,
    /// Where the offset is stored.
    operand: usize,
    is_wide: bool,
    target: Label,
}

#[derive(Default)]
pub struct CodeBuilder {
    pub max_stack: u16,
    pub max_locals: u16,
    bytes: Vec<u8>,
    labels: Vec<Option<usize>>,
    branches: Vec<Branch>,
    handlers: Vec<([Label; 3], Option<CpIndex>)>,
    attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl CodeBuilder {
    pub fn new(max_stack: u16, max_locals: u16) -> Self {
        Self { max_stack, max_locals, ..Self::default() }
    }

    /// Where the next instruction goes.
    pub fn bci(&self) -> usize {
        self.bytes.len()
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend(bytes);
        self
    }

    /// An instruction without operands.
    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.raw(&[opcode])
    }

    /// An instruction whose only operand is a two-byte constant index.
    pub fn op_with(&mut self, opcode: u8, constant: CpIndex) -> &mut Self {
        self.op(opcode).raw(&constant.0.to_be_bytes())
    }

    /// Pushes an int with the shortest instruction. Larger values need [`ldc`](Self::ldc).
    pub fn int(&mut self, value: i16) -> &mut Self {
        match value {
            -1..=5 => self.op(ICONST_M1 + (value + 1) as u8),
            -128..=127 => self.raw(&[BIPUSH, value as u8]),
            _ => self.op(SIPUSH).raw(&value.to_be_bytes()),
        }
    }

    /// Pushes a constant of one slot.
    pub fn ldc(&mut self, constant: CpIndex) -> &mut Self {
        match u8::try_from(constant.0) {
            Ok(index) => self.raw(&[LDC, index]),
            Err(_) => self.op_with(LDC_W, constant),
        }
    }

    pub fn load(&mut self, value: ValueType, slot: u16) -> &mut Self {
        self.local(ILOAD, ILOAD_0, value, slot)
    }

    pub fn store(&mut self, value: ValueType, slot: u16) -> &mut Self {
        self.local(ISTORE, ISTORE_0, value, slot)
    }

    pub fn return_value(&mut self, value: Option<ValueType>) -> &mut Self {
        self.op(value.map_or(RETURN, |value| IRETURN + value as u8))
    }

    /// `argument_slots` includes the receiver.
    pub fn invoke_interface(&mut self, method: CpIndex, argument_slots: u8) -> &mut Self {
        self.op_with(INVOKEINTERFACE, method).raw(&[argument_slots, 0])
    }

    pub fn invoke_dynamic(&mut self, call_site: CpIndex) -> &mut Self {
        self.op_with(INVOKEDYNAMIC, call_site).raw(&[0, 0])
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// Puts `label` at the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.labels[label.0] = Some(self.bci());
        self
    }

    /// Any `if`, `goto` or `jsr`.
    pub fn branch(&mut self, opcode: u8, target: Label) -> &mut Self {
        let origin = self.bci();
        self.op(opcode).offset(origin, matches!(opcode, GOTO_W | JSR_W), target)
    }

    /// A `tableswitch` if the keys are consecutive, else a `lookupswitch` in the order given.
    pub fn switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let origin = self.bci();
        let is_table = !cases.is_empty() && cases.windows(2).all(|pair| pair[0].0.checked_add(1) == Some(pair[1].0));
        self.op(if is_table { TABLESWITCH } else { LOOKUPSWITCH });
        self.bytes.resize(self.bci().next_multiple_of(4), 0);
        self.offset(origin, true, default);
        if is_table {
            self.raw(&cases[0].0.to_be_bytes()).raw(&cases[cases.len() - 1].0.to_be_bytes());
        } else {
            self.raw(&(cases.len() as u32).to_be_bytes());
        }
        for &(key, target) in cases {
            if !is_table {
                self.raw(&key.to_be_bytes());
            }
            self.offset(origin, true, target);
        }
        self
    }

    /// Adds a row to the exception table; without a type it catches everything.
    pub fn handler(&mut self, start: Label, end: Label, handler: Label, catch_type: Option<CpIndex>) -> &mut Self {
        self.handlers.push(([start, end, handler], catch_type));
        self
    }

    pub fn attribute(&mut self, name: impl AsRef<[u8]>, body: impl Into<Vec<u8>>) -> &mut Self {
        self.attributes.push((name.as_ref().to_vec(), body.into()));
        self
    }

    /// The body of the attribute.
    pub(super) fn finish(mut self, pool: &mut PoolBuilder) -> Result<Vec<u8>, WriteError> {
        let bci_of = |label: Label| self.labels.get(label.0).copied().flatten().ok_or(WriteError::UnboundLabel);
        for branch in &self.branches {
            let offset = bci_of(branch.target)? as isize - branch.origin as isize;
            let operand = &mut self.bytes[branch.operand..];
            if branch.is_wide {
                operand[..4].copy_from_slice(&i32::to_be_bytes(narrow(offset)?));
            } else {
                operand[..2].copy_from_slice(&i16::to_be_bytes(narrow(offset)?));
            }
        }
        // The length takes four bytes, but must fit two.
        let mut out = words([self.max_stack, self.max_locals, 0, narrow(self.bytes.len())?]);
        out.extend(&self.bytes);
        out.extend(words([narrow(self.handlers.len())?]));
        for &(labels, catch_type) in &self.handlers {
            for label in labels {
                out.extend(words([narrow(bci_of(label)?)?]));
            }
            out.extend(words([catch_type.unwrap_or_default().0]));
        }
        let attributes: Vec<_> = self.attributes.into_iter().map(|(name, body)| (pool.utf8(name), body)).collect();
        write_attributes(&mut out, &attributes)?;
        Ok(out)
    }

    /// The opcodes are those for an int; the other types follow them in the order of [`ValueType`].
    fn local(&mut self, general: u8, of_slot_zero: u8, value: ValueType, slot: u16) -> &mut Self {
        match slot.to_be_bytes() {
            [0, slot @ 0..4] => self.op(of_slot_zero + 4 * value as u8 + slot),
            [0, slot] => self.raw(&[general + value as u8, slot]),
            [high, low] => self.raw(&[WIDE, general + value as u8, high, low]),
        }
    }

    fn offset(&mut self, origin: usize, is_wide: bool, target: Label) -> &mut Self {
        self.branches.push(Branch { origin, operand: self.bci(), is_wide, target });
        self.raw(if is_wide { &[0; 4] } else { &[0; 2] })
    }
}
