//! The pass itself. It follows the control flow, so that the depth of the stack is known wherever it emits.
//!
//! Each template leaves its operands untouched until its last chance to call out, so a site sees the frame as it
//! was before the instruction. `rax`, `rcx` and `rdx` are scratch.

mod arithmetic;
mod calls;
mod control;
mod objects;
mod values;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phin_abi::{Stub, baseline_frame};
use phin_asm::Reg::{Rax, Rbx, Rcx};
use phin_asm::Size::S32;
use phin_asm::{Assembler, Condition, Label, Mem, THREAD};
use phin_classfile::bytecode::{Instruction, decode};
use phin_classfile::{ClassFile, Code, CpIndex, Method};
use rustc_hash::FxHashMap;

use crate::effect::{Effect, effect};
use crate::profile::ProfileLayout;
use crate::site::append_map;
use crate::{FrameLayout, FrameMaps, Malformed, Reason, Site};

const UNEMITTED: u32 = u32::MAX;
const LAST_INFERRED_VERSION: u16 = 50;

/// Keeps its buffers from one method to the next.
#[derive(Default)]
pub struct Compiler {
    asm: Assembler,
    work: Work,
    compiled: Vec<u8>,
}

#[derive(Default)]
struct Work {
    /// Whether each stack value is a long or a double.
    stack: Vec<bool>,
    /// By bci: where the instruction's code starts.
    positions: Vec<u32>,
    /// By bci: the label of an instruction that was jumped to before it was emitted.
    labels: Vec<Option<Label>>,
    /// Those instructions, each with the range of `shapes` that holds its stack.
    pending: BinaryHeap<Reverse<(usize, usize, usize)>>,
    shapes: Vec<bool>,
    sites: Vec<Site>,
    slots: FxHashMap<(u8, CpIndex), usize>,
}

struct Emitter<'a> {
    a: &'a mut Assembler,
    work: &'a mut Work,
    class: &'a ClassFile,
    method: Method<'a>,
    code: Code<'a>,
    frame: FrameLayout,
    profile: Option<&'a ProfileLayout>,
    subroutines: Option<FrameMaps>,
    table_words: usize,
    bci: usize,
    /// The number of values on the stack before the current instruction.
    depth: usize,
    malformed: bool,
}

impl Compiler {
    /// Gives the code followed by its [map](crate::CodeMap::of), which last until the next call. With a `profile`, the
    /// code is of the profiling flavour.
    pub fn compile(&mut self, method: Method<'_>, profile: Option<&ProfileLayout>) -> Result<&[u8], Malformed> {
        let code =
            method.code().filter(|code| code.bytes.len() <= usize::from(u16::MAX)).ok_or(Malformed { bci: 0 })?;
        self.asm.clear();
        self.work.reset(code.bytes.len());
        let frame = FrameLayout::of(method, &code);
        let mut emitter = Emitter {
            a: &mut self.asm,
            work: &mut self.work,
            class: method.class_file(),
            method,
            code,
            frame,
            profile,
            subroutines: frame.tagged.then(|| FrameMaps::of(method, &code)),
            table_words: baseline_frame::TABLE_PROFILE as usize / 4 + 1,
            bci: 0,
            depth: 0,
            malformed: false,
        };
        if emitter.run().is_none() || emitter.malformed {
            return Err(Malformed { bci: emitter.bci });
        }
        let (table_words, entries) = (emitter.table_words as u16, emitter.entries());
        self.asm.finish().clone_into(&mut self.compiled);
        append_map(&mut self.compiled, frame, table_words, &self.work.sites, &entries);
        Ok(&self.compiled)
    }
}

impl Work {
    fn reset(&mut self, length: usize) {
        self.stack.clear();
        self.positions.clear();
        self.positions.resize(length, UNEMITTED);
        self.labels.clear();
        self.labels.resize(length, None);
        self.pending.clear();
        self.shapes.clear();
        self.sites.clear();
        self.slots.clear();
        // Clearing costs as much as the capacity, which one huge method must not raise for good.
        self.slots.shrink_to(256);
    }
}

impl Emitter<'_> {
    fn run(&mut self) -> Option<()> {
        self.prologue()?;
        self.work.stack.push(false);
        // Type inference does not check dead code, so a handler of only dead code may hold anything.
        let is_inferred = self.class.version().major <= LAST_INFERRED_VERSION && self.code.handlers().next().is_some();
        let flow = is_inferred.then(|| FrameMaps::of(self.method, &self.code));
        for handler in self.code.handlers().filter(|row| flow.as_ref().is_none_or(|flow| flow.reaches(row.handler))) {
            self.label_of(handler.handler);
        }
        self.work.stack.clear();
        self.straight_line(0)?;
        while let Some(Reverse((bci, start, end))) = self.work.pending.pop() {
            if self.work.positions[bci] == UNEMITTED {
                self.work.stack.clear();
                self.work.stack.extend_from_slice(&self.work.shapes[start..end]);
                self.straight_line(bci)?;
            }
        }
        Some(())
    }

    /// Emits from `bci` until control leaves, or meets code that exists already.
    fn straight_line(&mut self, mut bci: usize) -> Option<()> {
        loop {
            if *self.work.positions.get(bci)? != UNEMITTED {
                let label = self.label_of(bci);
                self.a.jump(label);
                return Some(());
            }
            self.work.positions[bci] = self.a.position();
            if let Some(label) = self.work.labels[bci] {
                self.a.bind(label);
            }
            (self.bci, self.depth) = (bci, self.work.stack.len());
            let (instruction, next) = decode(self.code.bytes, bci).ok()?;
            let widths = self.work.stack.iter().rev().map(|&wide| 1 + usize::from(wide));
            let effect = effect(self.class, &instruction, widths)?;
            effect.apply(&mut self.work.stack, |value| value.slots() == 2)?;
            if self.work.stack.len() > self.code.max_stack.into() {
                return None;
            }
            self.instruction(instruction, effect, next);
            if !instruction.falls_through() {
                return Some(());
            }
            bci = next;
        }
    }

    #[inline(always)]
    fn instruction(&mut self, instruction: Instruction<'_>, effect: Effect, next: usize) {
        use Instruction::*;
        match instruction {
            Nop | Pop | Pop2 => {}
            Null => self.push_constant(0),
            Int(value) => self.push_constant((value as u32).into()),
            Long(value) => self.push_constant(value),
            Float(value) => self.push_constant(value.to_bits().into()),
            Double(value) => self.push_constant(value.to_bits() as i64),
            Ldc(index) | Ldc2(index) => self.load_constant(index),
            Load(value, local) => self.load_local(value, local),
            Store(value, local) => self.store_local(value, local),
            Increment(local, amount) => self.increment(local, amount),
            ArrayLoad(kind) => self.array_load(kind),
            ArrayStore(kind) => self.array_store(kind),
            Dup | DupX1 | DupX2 | Dup2 | Dup2X1 | Dup2X2 | Swap => self.shuffle(effect),
            Binary(op, value) => self.binary(op, value),
            Negate(value) => self.negate(value),
            Convert(from, to) => self.convert(from, to),
            Compare(value, unordered) => self.compare(value, unordered),
            If { condition, operands, target } => self.branch(condition, operands, target),
            Goto(target) => self.go_to(target),
            Jsr(target) => self.call_subroutine(target, next),
            Ret(local) => self.return_from_subroutine(local),
            Switch(switch) => self.switch(switch),
            Return(value) => self.epilogue(value.is_some()),
            Field(op, index) => self.field(op, index),
            Invoke(kind, index) => self.invoke(Some((kind, index)), effect),
            InvokeDynamic(_) => self.invoke(None, effect),
            New(index) => self.new_instance(index),
            NewArray(kind) => self.new_array(CpIndex(kind as u16)),
            NewReferenceArray(index) => self.new_array(index),
            MultiNewArray(index, dimensions) => self.new_multi_array(index, dimensions.into()),
            ArrayLength => self.array_length(),
            Throw => self.call_vm(Reason::Fail),
            CheckCast(index) => self.check_cast(index),
            InstanceOf(index) => self.instance_of(index),
            MonitorEnter => self.monitor(Stub::Lock),
            MonitorExit => self.monitor(Stub::Unlock),
        }
    }

    /// The label of an instruction that is reached with the stack as the current instruction leaves it.
    fn label_of(&mut self, bci: usize) -> Label {
        let work = &mut *self.work;
        match (work.positions.get(bci), work.labels.get(bci)) {
            (_, Some(&Some(label))) => label,
            (Some(&UNEMITTED), _) => {
                let start = work.shapes.len();
                work.shapes.extend_from_slice(&work.stack);
                work.pending.push(Reverse((bci, start, work.shapes.len())));
                *work.labels[bci].insert(self.a.label())
            }
            (Some(&position), _) => self.a.label_at(position),
            (None, _) => {
                self.malformed = true;
                self.a.here()
            }
        }
    }

    fn entries(&self) -> Vec<[u32; 2]> {
        let emitted = |bci: usize| Some([bci as u32, self.work.positions[bci]]).filter(|entry| entry[1] != UNEMITTED);
        let mut entries: Vec<_> = match self.profile {
            Some(_) => (0..self.code.bytes.len()).filter_map(emitted).collect(),
            None => self.code.handlers().filter_map(|handler| emitted(handler.handler)).collect(),
        };
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    fn site(&mut self, reason: Reason, bci: usize, operand: usize) {
        self.work.sites.push(Site::new(self.a.position(), reason, bci, operand));
    }

    fn call_stub(&mut self, stub: Stub) {
        self.a.call(THREAD.at(stub.offset()));
    }

    fn call_vm(&mut self, reason: Reason) {
        self.call_stub(Stub::Slow);
        self.site(reason, self.bci, self.depth);
    }

    fn call_vm_unless(&mut self, condition: Condition, reason: Reason) {
        let fine = self.a.skip_if(condition);
        self.call_vm(reason);
        self.a.land(fine);
    }

    /// Marks the next machine instruction as one that faults on null.
    fn null_check_next(&mut self) {
        self.work.sites.push(Site::new(self.a.position() + 1, Reason::NullCheck, self.bci, self.depth));
    }

    /// Loads the first word of the instruction's slot into `eax`, resolving it if need be, and gives the slot's
    /// address. Instructions with the same opcode and `key` share a slot.
    fn resolve(&mut self, key: Option<CpIndex>, words: usize) -> Mem {
        let fresh = self.table_words;
        let slot = key.map_or(fresh, |key| *self.work.slots.entry((self.code.bytes[self.bci], key)).or_insert(fresh));
        if slot == fresh {
            self.table_words += words;
            self.malformed |= self.table_words > u16::MAX.into();
        }
        let address = Rbx.at(4 * slot as i32);
        self.a.mov(S32, Rax, address);
        self.a.test(S32, Rax, Rax);
        let resolved = self.a.skip_if(Condition::NotEqual);
        self.call_stub(Stub::Slow);
        self.site(Reason::Resolve, self.bci, slot);
        self.a.land(resolved);
        address
    }

    /// In the profiling flavour, the address of a word of the profile. Uses `rcx`.
    fn profile_word(&mut self, word: impl FnOnce(&ProfileLayout) -> Option<usize>) -> Option<Mem> {
        let word = word(self.profile?)?;
        self.a.mov(S32, Rcx, Rbx.at(baseline_frame::TABLE_PROFILE));
        Some(Rcx.at(4 * word as i32))
    }

    /// Counts in a word of the current instruction's record. Changes the flags.
    fn count(&mut self, word: usize) {
        let bci = self.bci;
        if let Some(address) = self.profile_word(|layout| Some(layout.record_at(bci)? + word)) {
            self.a.inc(S32, address);
        }
    }

    fn count_type(&mut self, value: usize) {
        let bci = self.bci;
        if let Some(address) = self.profile_word(|layout| layout.record_at(bci)) {
            self.a.lea(S32, Rcx, address);
            self.copy_to(Rax, value);
            self.call_stub(Stub::ProfileType);
        }
    }
}
