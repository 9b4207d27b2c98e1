//! The intermediate representation: a control-flow graph in SSA form.
//!
//! Invariants:
//! - Every block ends in one terminator. No edge is critical: the successors of a block that has several have one
//!   predecessor each.
//! - A loop header's first predecessor is its preheader, and the others are back edges.
//! - Blocks are numbered in reverse postorder, with each loop's blocks together. A pass that changes edges restores
//!   that with [`Graph::reshape`].
//! - A node that can deoptimise or reach a safepoint has a [`Site`] of its own.

mod bit_set;
mod cfg;
mod dump;
mod fold;
mod liveness;
mod numbering;
mod op;
mod verify;

use crate::runtime::{ClassId, MethodId, ObjectId, Reason};
pub use bit_set::{BitSet, set_bits};
pub use cfg::Loop;
pub use liveness::{Liveness, phi_inputs};
pub use numbering::{Condition, Numbering};
pub use op::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut, Range};

macro_rules! index_type {
    ($name:ident, $item:ty, $field:ident) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

index_type!(Value, Node, nodes);
index_type!(BlockId, Block, blocks);
index_type!(FrameId, Frame, frames);
index_type!(SiteId, Site, sites);
index_type!(LoopId, Loop, loops);

impl Value {
    /// A dead local, or an empty register.
    pub const NONE: Value = Value(u32::MAX);
}

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub args: Args,
    pub site: Option<SiteId>,
    pub block: BlockId,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub preds: SmallVec<[BlockId; 2]>,
    pub succs: SmallVec<[BlockId; 2]>,
    /// Expected executions for each entry of the compiled code.
    pub frequency: f32,
    pub innermost_loop: Option<LoopId>,
    dominator: BlockId,
    /// A further ancestor in the dominator tree, chosen so that searches take logarithmic time.
    far_dominator: BlockId,
    depth: u32,
}

/// The state of one bytecode frame.
#[derive(Clone, Debug)]
pub struct Frame {
    pub caller: Option<FrameId>,
    pub method: MethodId,
    pub bci: u32,
    /// Whether any handler covers the instruction.
    pub has_handlers: bool,
    pub locks: u32,
    pub locals: u32,
    /// In `Graph::frame_values`: the locals, the operand stack, then the locked objects from the outermost.
    pub values: Range<u32>,
}

/// How baseline code carries on from a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// At the start of the instruction, because an assumption failed.
    Trap(Reason),
    /// At the start of the instruction.
    Before,
    /// At the start of the method, whose handlers do not yet apply.
    Entry,
    /// After the invocation, with its result.
    After,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub frame: FrameId,
    pub resume: Resume,
    /// Allocations that were optimised away, but that the frames refer to.
    pub objects: Vec<VirtualObject>,
}

#[derive(Clone, Debug)]
pub struct VirtualObject {
    pub allocation: Value,
    pub class: ClassId,
    pub length: Option<u32>,
    /// For a box, the array of shared ones.
    pub cache: Option<ObjectId>,
    pub fields: Vec<(Access, Value)>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub frames: Vec<Frame>,
    pub frame_values: Vec<Value>,
    pub sites: Vec<Site>,
    /// Each loop comes before those nested in it.
    pub loops: Vec<Loop>,
    /// Indices into a `Switch`'s successors.
    pub jump_tables: Vec<Vec<u32>>,
    pub vector_loops: Vec<VectorLoop>,
    constants: FxHashMap<(Op, Ty), Value>,
    replacements: Vec<Value>,
    has_replacements: bool,
}

impl Graph {
    /// Makes a node, without listing it in its block.
    pub fn add(&mut self, block: BlockId, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = Value(self.nodes.len() as u32);
        self.nodes.push(Node { op, ty, args: Args::from_slice(args), site: None, block });
        self.replacements.push(value);
        value
    }

    pub fn append(&mut self, block: BlockId, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.add(block, op, ty, args);
        self[block].nodes.push(value);
        value
    }

    /// Makes a node just before the block's terminator.
    pub fn insert(&mut self, block: BlockId, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.add(block, op, ty, args);
        self.move_to_end(block, value);
        value
    }

    /// Lists a node just before the block's terminator. The caller takes it off any other list.
    pub fn move_to_end(&mut self, block: BlockId, value: Value) {
        self[value].block = block;
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - 1, value);
    }

    pub fn add_phi(&mut self, block: BlockId, ty: Ty, inputs: &[Value]) -> Value {
        let phi = self.add(block, Op::Phi, ty, inputs);
        self[block].phis.push(phi);
        phi
    }

    pub fn attach(&mut self, node: Value, site: Site) {
        self[node].site = Some(SiteId(self.sites.len() as u32));
        self.sites.push(site);
    }

    pub fn constant(&mut self, ty: Ty, bits: i64) -> Value {
        self.intern(Op::Const(if ty.is_wide() { bits } else { i64::from(bits as i32) }), ty)
    }

    fn existing_constant(&self, ty: Ty, bits: i64) -> Option<Value> {
        self.constants.get(&(Op::Const(bits), ty)).copied()
    }

    pub fn object(&mut self, object: ObjectId) -> Value {
        self.intern(Op::Object(object), Ty::Ref)
    }

    fn intern(&mut self, op: Op, ty: Ty) -> Value {
        if let Some(&value) = self.constants.get(&(op, ty)) {
            return value;
        }
        let value = self.add(BlockId::ENTRY, op, ty, &[]);
        self.constants.insert((op, ty), value);
        value
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn terminator(&self, block: BlockId) -> Value {
        *self[block].nodes.last().expect("a finished block has a terminator")
    }

    /// Which input of the phis in `to` belongs to the edge from `from`.
    pub fn edge_index(&self, from: BlockId, to: BlockId) -> usize {
        self[to].preds.iter().position(|&pred| pred == from).expect("the edge exists")
    }

    /// A frame, and then its callers.
    pub fn frames_from(&self, innermost: FrameId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(innermost), |&frame| self[frame].caller)
    }

    pub fn values_of(&self, frame: FrameId) -> &[Value] {
        span(&self.frame_values, self[frame].values.clone())
    }

    /// Visits every value that deoptimising at the node's site needs, some perhaps twice.
    pub fn visit_site(&self, node: Value, mut visit: impl FnMut(Value)) {
        let Some(site) = self[node].site else { return };
        let objects = &self[site].objects;
        let mut visit_real = |value: Value| {
            if value != Value::NONE && objects.iter().all(|object| object.allocation != value) {
                visit(value);
            }
        };
        for frame in self.frames_from(self[site].frame) {
            self.values_of(frame).iter().copied().for_each(&mut visit_real);
        }
        objects.iter().flat_map(|object| &object.fields).for_each(|field| visit_real(field.1));
    }

    /// Notes that uses of `old` are to become uses of `new`; see [`Graph::apply_replacements`].
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old.index()] = new;
        self.has_replacements = true;
    }

    pub fn resolve(&self, value: Value) -> Value {
        resolve(&self.replacements, value)
    }

    pub fn resolved_args(&self, node: Value) -> Args {
        self[node].args.iter().map(|&arg| self.resolve(arg)).collect()
    }

    pub fn apply_replacements(&mut self) {
        if !std::mem::take(&mut self.has_replacements) {
            return;
        }
        let args = self.nodes.iter_mut().flat_map(|node| &mut node.args);
        let fields = self.sites.iter_mut().flat_map(|site| &mut site.objects).flat_map(|object| &mut object.fields);
        for value in args.chain(&mut self.frame_values).chain(fields.map(|field| &mut field.1)) {
            *value = resolve(&self.replacements, *value);
        }
    }
}

fn resolve(replacements: &[Value], mut value: Value) -> Value {
    while let Some(&next) = replacements.get(value.index())
        && next != value
    {
        value = next;
    }
    value
}

pub fn span<T>(items: &[T], range: Range<u32>) -> &[T] {
    &items[range.start as usize..range.end as usize]
}
