//! Register allocation: one linear scan over the blocks, in which a value that loses its register gets a second
//! chance at its next use.
//!
//! Invariants:
//! - A live value is in at most one register. If it is in none, it is in its stack slot, which never changes.
//! - Constants are in registers only for the instruction that needs them.
//! - `rax` and `xmm15` are never allocated: they are the emitter's scratch registers.
//!
//! Stores to a slot are first placed wherever the value leaves a register. If those places turn out to run more
//! often than the definition, a single store after the definition replaces them all.

mod constraints;
mod edges;
mod scan;
mod slots;

use crate::ir::{Graph, Liveness, Value};
use phin_asm::{Reg, Xmm};
use std::ops::Range;

/// General registers by their encoding, then the vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = 32;

    pub const fn general(register: Reg) -> Register {
        Register(register as u8)
    }

    pub const fn vector(register: Xmm) -> Register {
        Register(16 + register.0)
    }

    pub fn as_general(self) -> Option<Reg> {
        Reg::ALL.get(usize::from(self.0)).copied()
    }

    pub fn as_vector(self) -> Xmm {
        Xmm(self.0 - 16)
    }

    const fn bit(self) -> u32 {
        1 << self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// The slot of this value.
    Slot(Value),
    Constant(Value),
    /// A word at the bottom of the frame.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Location,
    pub from: Location,
    pub value: Value,
}

/// What each register holds.
#[derive(Clone, Copy)]
pub struct Registers {
    holders: [Value; Register::COUNT],
    occupied: u32,
    /// The registers whose values are in their slots too.
    stored: u32,
}

impl Registers {
    const EMPTY: Registers = Registers { holders: [Value::NONE; Register::COUNT], occupied: 0, stored: 0 };

    pub fn find(&self, value: Value) -> Option<Register> {
        self.iter().find(|held| held.1 == value).map(|held| held.0)
    }

    pub fn locate(&self, graph: &Graph, value: Value) -> Location {
        match self.find(value) {
            Some(register) => Location::Register(register),
            None if graph[value].op.is_constant() => Location::Constant(value),
            None => Location::Slot(value),
        }
    }

    pub fn is_stored(&self, register: Register) -> bool {
        self.stored & register.bit() != 0
    }

    fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        crate::ir::set_bits(self.occupied.into()).map(|number| (Register(number as u8), self.holders[number]))
    }

    fn set(&mut self, register: Register, value: Value, stored: bool) {
        self.holders[usize::from(register.0)] = value;
        self.occupied |= register.bit();
        self.stored = self.stored & !register.bit() | u32::from(stored) << register.0;
    }

    fn clear(&mut self, register: Register) {
        self.occupied &= !register.bit();
    }
}

pub enum Step {
    Move(Move),
    /// These of `Allocation::moves` happen at once.
    Parallel(Range<u32>),
    /// Stores the value to its slot, unless it was stored at its definition.
    Spill(Value, Register),
    /// Stores the value to its slot, if that is done at its definition.
    Defined(Value, Register),
    Node(Placed),
}

/// A node and the places of its operands.
pub struct Placed {
    pub node: Value,
    /// In `Allocation::inputs`.
    pub inputs: Range<u32>,
    pub output: Option<Register>,
    /// For a node with a site, an index into `Allocation::snapshots`.
    pub snapshot: u32,
}

/// Where values are at a site.
pub struct Snapshot {
    pub registers: Registers,
    /// In `Allocation::roots`: at a safepoint, the live references.
    pub roots: Range<u32>,
}

#[derive(Default)]
pub struct Allocation {
    /// For each block. The last step is its terminator.
    pub steps: Vec<Vec<Step>>,
    pub inputs: Vec<Location>,
    pub moves: Vec<Move>,
    pub snapshots: Vec<Snapshot>,
    pub roots: Vec<Value>,
    /// For each value, the offset of its slot from `rbp`, or 0.
    pub slots: Vec<i32>,
    pub stored_at_definition: Vec<bool>,
    /// The bytes below `rbp` that are taken, the reserved ones included.
    pub slot_bytes: u32,
}

impl Allocation {
    /// Whether a `Spill` or `Defined` step is one that writes the slot.
    pub fn stores(&self, step: &Step) -> bool {
        match *step {
            Step::Spill(value, _) => !self.stored_at_definition[value.index()],
            Step::Defined(value, _) => self.stored_at_definition[value.index()],
            _ => false,
        }
    }
}

/// Slots start `reserved` bytes below `rbp`.
pub fn allocate(graph: &Graph, reserved: u32) -> Allocation {
    let liveness = Liveness::new(graph);
    let (mut allocation, spills) = scan::Scan::new(graph, &liveness).run();
    slots::assign(graph, &liveness, &spills, reserved, &mut allocation);
    allocation
}
