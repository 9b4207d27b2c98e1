//! Turns an allocated graph into x86-64 code.
//!
//! The code is the blocks in layout order, then the slow paths, then the deoptimisation exits, each of which is only
//! a call. `rax` and `xmm15` are scratch within one node.
//!
//! ```text
//! rbp - 4      reserved for the VM
//! below        slots
//! rsp + 8 * n  outgoing words: stack arguments, or the operands of a service
//! ```

mod arithmetic;
mod calls;
mod conditions;
mod describe;
mod jumps;
mod layout;
mod memory;
mod moves;
mod vectors;

use crate::ir::{BlockId, Graph, Node, Op, Service, Ty, Value, span};
use crate::regalloc::{Allocation, Location, Move, Placed, Register, Step};
use crate::runtime::ObjectId;
use crate::sites::{self, Record};
use crate::{Compiled, Options};
use phin_abi::REGISTER_ARGUMENTS;
use phin_asm::{Alu, Assembler, Label, Reg, Size, Xmm};
use rustc_hash::FxHashMap;

const SCRATCH: Reg = Reg::Rax;
const SCRATCH_VECTOR: Xmm = Xmm(15);
/// The most operands of any service but `NewMultiArray`.
const SERVICE_WORDS: usize = 2;

/// Out-of-line code that asks the VM for a service, then goes back.
struct SlowPath<'a> {
    entry: Label,
    back: Label,
    service: Service,
    placed: &'a Placed,
}

struct Emitter<'a> {
    graph: &'a Graph,
    allocation: &'a Allocation,
    options: &'a Options,
    asm: Assembler,
    layout: layout::Layout,
    labels: Vec<Label>,
    jumps: jumps::Jumps,
    /// The block that will follow the current one.
    next: Option<BlockId>,
    slow_paths: Vec<SlowPath<'a>>,
    /// Store checks that the inline test could not pass: entry, way back, and node.
    slow_store_checks: Vec<(Label, Label, &'a Placed)>,
    /// Calls whose landing pads may not have been emitted yet: return address, node and pad.
    caught_calls: Vec<(u32, &'a Placed, BlockId)>,
    exits: Vec<(Label, Record)>,
    exit_labels: FxHashMap<Record, Label>,
    sites: sites::Writer,
    /// For each snapshot, its site once written.
    records: Vec<Option<Record>>,
    objects: Vec<ObjectId>,
    object_uses: Vec<(u32, u32)>,
}

/// A node with its operands and result in place.
#[derive(Clone, Copy)]
struct Operation<'a> {
    placed: &'a Placed,
    node: &'a Node,
    inputs: &'a [Location],
}

impl Operation<'_> {
    fn register(&self, index: usize) -> Register {
        let Location::Register(register) = self.inputs[index] else {
            unreachable!("the constraints ask for a register")
        };
        register
    }

    fn general(&self, index: usize) -> Reg {
        self.register(index).as_general().expect("the operand is not floating-point")
    }

    fn result(&self) -> Register {
        self.placed.output.expect("the node has a result")
    }

    fn general_result(&self) -> Reg {
        self.result().as_general().expect("the result is not floating-point")
    }
}

fn size_of(ty: Ty) -> Size {
    if ty.is_wide() { Size::S64 } else { Size::S32 }
}

pub fn emit(graph: &Graph, allocation: &Allocation, options: &Options) -> Compiled {
    let mut emitter = Emitter {
        graph,
        allocation,
        options,
        layout: layout::Layout::new(graph, allocation),
        labels: Vec::new(),
        jumps: jumps::Jumps::default(),
        asm: Assembler::new(),
        records: vec![None; allocation.snapshots.len()],
        next: None,
        slow_paths: Vec::new(),
        slow_store_checks: Vec::new(),
        caught_calls: Vec::new(),
        exits: Vec::new(),
        exit_labels: FxHashMap::default(),
        sites: sites::Writer::default(),
        objects: Vec::new(),
        object_uses: Vec::new(),
    };
    emitter.everything();
    emitter.jumps = std::mem::take(&mut emitter.jumps).plan(&emitter.asm);
    emitter.everything();
    emitter.place_caught_calls();
    let Emitter { asm, sites, objects, object_uses, .. } = emitter;
    Compiled { code: asm, sites: sites.finish(), objects, object_uses, dependencies: Vec::new(), dump: String::new() }
}

impl<'a> Emitter<'a> {
    fn everything(&mut self) {
        self.asm.clear();
        self.sites.forget_places();
        self.object_uses.clear();
        self.exit_labels.clear();
        self.caught_calls.clear();
        self.labels = self.graph.block_ids().map(|_| self.asm.label()).collect();
        self.prologue();
        for index in 0..self.layout.order.len() {
            self.next = self.layout.order.get(index + 1).copied();
            self.block(self.layout.order[index]);
        }
        self.out_of_line();
    }

    fn prologue(&mut self) {
        let outgoing_words = |node: &Node| match node.op {
            // With the spare word that an adapter may append an argument in.
            Op::Call(_) => (node.args.len() + 1).saturating_sub(REGISTER_ARGUMENTS),
            Op::Leaf(..) => node.args.len().saturating_sub(phin_asm::C_ARGUMENTS.len()),
            Op::NewMultiArray => node.args.len(),
            op if op.is_safepoint() => SERVICE_WORDS,
            _ => 0,
        };
        let nodes = self.graph.blocks.iter().flat_map(|block| &block.nodes);
        let words = nodes.map(|&node| outgoing_words(&self.graph[node])).max().unwrap_or(0);
        self.asm.enter();
        self.asm.alu_imm(
            Alu::Sub,
            Size::S64,
            Reg::Rsp,
            (self.allocation.slot_bytes + 8 * words as u32).next_multiple_of(16) as i32,
        );
    }

    fn block(&mut self, block: BlockId) {
        if self.layout.aligned.contains(&block) {
            self.align();
        }
        self.bind(self.labels[block.index()]);
        for step in &self.allocation.steps[block.index()] {
            match *step {
                Step::Move(step) => self.move_value(step),
                Step::Parallel(ref moves) => self.move_all(span(&self.allocation.moves, moves.clone())),
                Step::Spill(value, from) | Step::Defined(value, from) if self.allocation.stores(step) => {
                    self.move_value(Move { to: Location::Slot(value), from: Location::Register(from), value });
                }
                Step::Spill(..) | Step::Defined(..) => {}
                Step::Node(ref placed) => self.node(self.operation(placed)),
            }
        }
    }

    fn operation(&self, placed: &'a Placed) -> Operation<'a> {
        Operation {
            placed,
            node: &self.graph[placed.node],
            inputs: span(&self.allocation.inputs, placed.inputs.clone()),
        }
    }

    fn node(&mut self, operation: Operation<'a>) {
        match operation.node.op {
            Op::Const(_) | Op::Object(_) | Op::Phi | Op::LoopEntry { .. } => {
                unreachable!("no block lists these by now")
            }
            Op::KeepAlive | Op::Fence(false) => {}
            Op::Fence(true) => self.asm.fence(),
            Op::Param(index) => self.parameter(operation, index.into()),
            Op::Caught => self.take_result(operation),
            Op::Unary(unary) => self.unary(operation, unary),
            Op::Binary(binary) => self.binary(operation, binary),
            Op::Compare(nan) => self.three_way(operation, nan),
            Op::Select(test) => self.select(operation, test),
            Op::Load(access) => self.load(operation, access),
            Op::Store(access) => self.store(operation, access),
            Op::MarkCard(access) => self.mark_card(operation, access),
            Op::Atomic(atomic, kind) => self.atomic(operation, atomic, kind),
            Op::ThreadField(offset) => self.asm.mov(Size::S32, operation.general_result(), phin_asm::THREAD.at(offset)),
            Op::HeldLock(depth) => self.held_lock(operation, depth),
            Op::HasSecondary(supertype) => self.has_secondary(operation, supertype),
            Op::FusedMultiplyAdd => self.fused_multiply_add(operation),
            Op::IsSubtype => self.is_subtype(operation),
            Op::Guard(test) => self.guard(operation, test),
            Op::StoreCheck => self.store_check(operation),
            Op::New(..) | Op::NewArray => self.allocate(operation),
            Op::Box(boxing) => self.box_value(operation, boxing),
            Op::NewMultiArray => self.service(operation, Service::NewMultiArray),
            Op::Fault(fault) => self.service(operation, Service::Fault(fault)),
            Op::Throw => self.service(operation, Service::Throw),
            Op::Lock => self.lock(operation, Service::Lock),
            Op::Unlock => self.lock(operation, Service::Unlock),
            Op::VectorLoop(index) => self.vector_loop(operation, &self.graph.vector_loops[index as usize]),
            Op::ShortCopy(kind) => self.short_copy(operation, kind),
            Op::Poll => self.poll(operation),
            Op::Call(callee) => self.call(operation, callee),
            Op::Leaf(address, _) => self.leaf(operation, address),
            Op::Goto | Op::Landing => self.jump(self.graph[operation.node.block].succs[0]),
            Op::Branch(test) => self.branch(operation, test),
            Op::Switch(table) => self.switch(operation, table),
            Op::Return => self.leave(operation),
            Op::Trap => {
                let record = self.describe(operation.placed, None, None);
                self.call_stub(self.options.trap_stub, record);
            }
        }
    }

    fn out_of_line(&mut self) {
        for SlowPath { entry, back, service, placed } in std::mem::take(&mut self.slow_paths) {
            self.bind(entry);
            self.service(self.operation(placed), service);
            self.go(None, back);
        }
        for (entry, back, placed) in std::mem::take(&mut self.slow_store_checks) {
            self.bind(entry);
            self.slow_store_check(self.operation(placed), back);
        }
        for (label, record) in std::mem::take(&mut self.exits) {
            self.bind(label);
            self.call_stub(self.options.trap_stub, record);
        }
        // So that even the last return address lies inside the code.
        self.asm.trap();
    }

    fn place_caught_calls(&mut self) {
        for (offset, placed, pad) in std::mem::take(&mut self.caught_calls) {
            let record = self.describe(placed, None, self.asm.position_of(self.label_of(pad)));
            self.sites.place(offset, record);
        }
    }

    fn call_stub(&mut self, address: usize, site: Record) {
        self.asm.call_address(address);
        self.sites.place(self.asm.position(), site);
    }

    /// Where to jump to deoptimise at the node's site.
    fn exit(&mut self, placed: &Placed) -> Label {
        let record = self.describe(placed, None, None);
        *self.exit_labels.entry(record).or_insert_with(|| {
            let label = self.asm.label();
            self.exits.push((label, record));
            label
        })
    }

    fn ty(&self, value: Value) -> Ty {
        self.graph[value].ty
    }
}
