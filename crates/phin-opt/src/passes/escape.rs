//! Escape analysis: replaces an object by its fields if the code only ever reads and writes them.
//!
//! Sites may still refer to the object. Each records the fields' values there, so deoptimisation can allocate it.

use crate::ir::{Access, Alias, BlockId, Boxing, Graph, Kind, Op, Ty, Value, VirtualObject};
use crate::runtime::ClassId;
use rustc_hash::FxHashMap;

const LONGEST_ARRAY: i64 = 16;

struct Candidate {
    class: ClassId,
    length: Option<u32>,
    /// Each field that is accessed, and its position in the lists of current values.
    fields: Vec<(Access, usize)>,
}

type Candidates = FxHashMap<Value, Candidate>;

/// Returns whether any allocation went.
pub fn replace_allocations(graph: &mut Graph) -> bool {
    let mut candidates = find_candidates(graph);
    let mut owners = Vec::new();
    for (&allocation, candidate) in &mut candidates {
        for (access, position) in &mut candidate.fields {
            *position = owners.len();
            owners.push((allocation, access.kind.ty()));
        }
    }
    if candidates.is_empty() {
        return false;
    }
    let mut exits: Vec<Vec<Value>> = Vec::with_capacity(graph.blocks.len());
    let mut phis = Vec::new();
    for block in graph.block_ids() {
        let preds = graph[block].preds.clone();
        let mut current =
            preds.first().map_or_else(|| vec![Value::NONE; owners.len()], |pred| exits[pred.index()].clone());
        if preds.len() > 1 {
            for (position, &(allocation, ty)) in owners.iter().enumerate() {
                let home = graph[allocation].block;
                let may_differ =
                    |pred: &BlockId| exits.get(pred.index()).is_none_or(|exit| exit[position] != current[position]);
                if home != block && graph.dominates(home, block) && preds.iter().any(may_differ) {
                    current[position] = graph.add_phi(block, ty, &[]);
                    phis.push((current[position], position));
                }
            }
        }
        rewrite_block(graph, block, &candidates, &mut current);
        exits.push(current);
    }
    for (phi, position) in phis {
        graph[phi].args = graph[graph[phi].block].preds.iter().map(|pred| exits[pred.index()][position]).collect();
    }
    graph.apply_replacements();
    true
}

fn find_candidates(graph: &Graph) -> Candidates {
    let all = || graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes));
    let candidate = |&value: &Value| {
        let node = &graph[value];
        let (class, length) = match node.op {
            Op::New(class, _) | Op::Box(Boxing { class, .. }) => (class, None),
            Op::NewArray => {
                let length = graph.as_constant(node.args[1]).filter(|length| (0..=LONGEST_ARRAY).contains(length))?;
                (ClassId(graph.as_constant(node.args[0])? as u32), Some(length as u32))
            }
            _ => return None,
        };
        let number = |offset: u8| {
            Access::immutable(if graph[node.args[0]].ty == Ty::Long { Kind::Long } else { Kind::Int }, offset.into())
        };
        let fields = if let Op::Box(boxing) = node.op { vec![(number(boxing.offset), 0)] } else { Vec::new() };
        Some((value, Candidate { class, length, fields }))
    };
    let mut candidates: Candidates = all().filter_map(candidate).collect();
    for node in all().map(|&value| &graph[value]) {
        for (index, arg) in node.args.iter().enumerate() {
            if !is_allocation(graph[*arg].op) {
                continue;
            }
            let Some(candidate) = candidates.get_mut(arg) else { continue };
            let stays = match (node.op, index, node.args.len()) {
                (Op::Load(access), 0, 1) | (Op::Store(access), 0, 2) => candidate.add_field(access),
                _ => false,
            };
            if !stays {
                candidates.remove(arg);
            }
        }
    }
    candidates
}

impl Candidate {
    fn add_field(&mut self, access: Access) -> bool {
        let known = self.fields.iter().find(|field| field.0.offset == access.offset).map(|field| field.0.kind);
        if known.is_none() {
            self.fields.push((access, 0));
        }
        // An element beyond the end is reached only through a guard that always fails, but it must not be recorded.
        let fits = |length| access.offset < phin_abi::object::ARRAY_DATA + ((length as i32) << access.kind.shift());
        access.alias.is_tracked()
            && access.alias != Alias::IMMUTABLE
            && known.is_none_or(|kind| kind == access.kind)
            && self.length.is_none_or(fits)
    }

    fn position(&self, access: Access) -> usize {
        self.fields.iter().find(|field| field.0.offset == access.offset).expect("every access was recorded").1
    }
}

fn rewrite_block(graph: &mut Graph, block: BlockId, candidates: &Candidates, current: &mut [Value]) {
    let mut nodes = std::mem::take(&mut graph[block].nodes);
    nodes.retain(|&value| {
        if let Some(candidate) = candidates.get(&value) {
            for &(access, position) in &candidate.fields {
                current[position] = if let Op::Box(_) = graph[value].op {
                    graph[value].args[0]
                } else {
                    graph.constant(access.kind.ty(), 0)
                };
            }
            return false;
        }
        let node = &graph[value];
        match (node.op, node.args.first().and_then(|base| candidates.get(base))) {
            (Op::Load(access), Some(candidate)) => graph.replace(value, current[candidate.position(access)]),
            (Op::Store(access), Some(candidate)) => current[candidate.position(access)] = node.args[1],
            _ => {
                describe_objects(graph, value, candidates, current);
                return true;
            }
        }
        false
    });
    graph[block].nodes = nodes;
}

fn describe_objects(graph: &mut Graph, node: Value, candidates: &Candidates, current: &[Value]) {
    let Some(site) = graph[node].site else { return };
    let mut objects: Vec<VirtualObject> = Vec::new();
    graph.visit_site(node, |allocation| {
        if is_allocation(graph[allocation].op)
            && let Some(Candidate { class, length, fields }) = candidates.get(&allocation)
            && objects.iter().all(|object| object.allocation != allocation)
        {
            let fields = fields.iter().map(|&(access, position)| (access, current[position])).collect();
            let cache = if let Op::Box(boxing) = graph[allocation].op { Some(boxing.cache) } else { None };
            objects.push(VirtualObject { allocation, class: *class, length: *length, cache, fields });
        }
    });
    graph[site].objects.extend(objects);
}

fn is_allocation(op: Op) -> bool {
    matches!(op, Op::New(..) | Op::Box(_) | Op::NewArray)
}
