//! Escape analysis: replaces an object by its fields if the code only ever reads, writes and locks it.
//!
//! Sites may still refer to the object. Each records the fields' values there, so deoptimisation can allocate it.
//!
//! Allocations that meet in phis form a *family*, which goes or stays as a whole. A phi then stands for an object of
//! its own, whose fields are phis. That is sound if no input is still live beside the phi, as an alias of it.

use crate::ir::{
    Access, Alias, BlockId, Boxing, Cond, Graph, Kind, Liveness, Op, Test, Ty, Unary, Value, VirtualObject, phi_inputs,
};
use crate::runtime::{ClassId, ObjectId};
use phin_abi::object::{ARRAY_DATA, HEADER_SIZE};
use rustc_hash::FxHashMap;

const LONGEST_ARRAY: i64 = 16;

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    class: ClassId,
    length: Option<u32>,
    cache: Option<ObjectId>,
}

struct Family {
    shape: Shape,
    /// Each field that is accessed.
    fields: Vec<Access>,
    escapes: bool,
}

#[derive(Default)]
struct Candidates {
    families: Vec<Family>,
    /// For each allocation or phi, its family, and where its fields start in the lists of current values.
    members: FxHashMap<Value, (usize, usize)>,
}

/// Returns whether any allocation went.
pub fn replace_allocations(graph: &mut Graph) -> bool {
    let mut candidates = Candidates::find(graph);
    let mut owners = Vec::new();
    for (&member, (family, start)) in &mut candidates.members {
        *start = owners.len();
        owners.extend(candidates.families[*family].fields.iter().map(|field| (member, field.kind.ty())));
    }
    if candidates.members.is_empty() {
        return false;
    }
    let mut exits: Vec<Vec<Value>> = Vec::with_capacity(graph.blocks.len());
    let mut phis = Vec::new();
    for block in graph.block_ids() {
        let preds = graph[block].preds.clone();
        let mut current =
            preds.first().map_or_else(|| vec![Value::NONE; owners.len()], |pred| exits[pred.index()].clone());
        for (position, &(member, ty)) in owners.iter().enumerate().filter(|_| preds.len() > 1) {
            let home = graph[member].block;
            let may_differ =
                |pred: &BlockId| exits.get(pred.index()).is_none_or(|exit| exit[position] != current[position]);
            let is_merged = match home == block {
                true => graph[member].op == Op::Phi,
                false => graph.dominates(home, block) && preds.iter().any(may_differ),
            };
            if is_merged {
                current[position] = graph.add_phi(block, ty, &[]);
                phis.push((current[position], position));
            }
        }
        graph[block].phis.retain(|phi| !candidates.members.contains_key(phi));
        candidates.rewrite_block(graph, block, &mut current);
        exits.push(current);
    }
    for (phi, position) in phis {
        let (block, member) = (graph[phi].block, owners[position].0);
        let field = position - candidates.members[&member].1;
        let input = |(edge, pred): (usize, &BlockId)| {
            let source = if graph[member].block == block { graph[member].args[edge] } else { member };
            exits[pred.index()][candidates.members[&source].1 + field]
        };
        graph[phi].args = graph[block].preds.iter().enumerate().map(input).collect();
    }
    graph.apply_replacements();
    true
}

impl Candidates {
    fn find(graph: &Graph) -> Candidates {
        let all = || graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)).copied();
        let mut found = Candidates::default();
        for (value, family) in all().filter_map(|value| Some((value, Family::of(graph, value)?))) {
            found.members.insert(value, (found.families.len(), 0));
            found.families.push(family);
        }
        if found.members.is_empty() {
            return found;
        }
        let phis = graph.blocks.iter().flat_map(|block| &block.phis).copied();
        let phis: Vec<_> = phis.filter(|&phi| graph[phi].ty == Ty::Ref).collect();
        while phis.iter().fold(false, |changed, &phi| changed | found.join(graph, phi)) {}
        for value in all() {
            for (index, &arg) in graph[value].args.iter().enumerate().filter(|arg| graph[*arg.1].ty == Ty::Ref) {
                if let Some(&(family, _)) = found.members.get(&arg) {
                    let family = &mut found.families[family];
                    family.escapes |= !family.allows(graph, value, index);
                }
            }
        }
        found.forget_escaping();
        if phis.iter().any(|phi| found.members.contains_key(phi)) {
            found.check_merges(graph);
            found.forget_escaping();
        }
        found
    }

    fn forget_escaping(&mut self) {
        self.members.retain(|_, member| !self.families[member.0].escapes);
    }

    /// Makes one family of a phi and its inputs, so far as they have any. Returns whether that is news.
    fn join(&mut self, graph: &Graph, phi: Value) -> bool {
        let mut changed = false;
        for input in &graph[phi].args {
            let Some(&(other, _)) = self.members.get(input) else { continue };
            changed |= !self.members.contains_key(&phi);
            let own = self.members.entry(phi).or_insert((other, 0)).0;
            if own != other {
                self.families[own].escapes |=
                    self.families[other].escapes || self.families[own].shape != self.families[other].shape;
                self.members.values_mut().filter(|member| member.0 == other).for_each(|member| member.0 = own);
                changed = true;
            }
        }
        changed
    }

    /// A phi must get a member on each edge, and be its only name from there on.
    fn check_merges(&mut self, graph: &Graph) {
        let liveness = Liveness::new(graph);
        for pred in graph.block_ids() {
            for (phi, input) in phi_inputs(graph, pred) {
                let Some(&(family, _)) = self.members.get(&phi) else { continue };
                self.families[family].escapes |= !self.members.contains_key(&input)
                    || liveness.live_in[graph[phi].block.index()].contains(input.index())
                    || phi_inputs(graph, pred).any(|other| other.1 == input && other.0 != phi);
            }
        }
    }

    fn get(&self, value: Value) -> Option<(&Family, usize)> {
        self.members.get(&value).map(|&(family, start)| (&self.families[family], start))
    }

    fn rewrite_block(&self, graph: &mut Graph, block: BlockId, current: &mut [Value]) {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| {
            let stays = self.rewrite(graph, value, current);
            if stays {
                self.describe_objects(graph, value, current);
            }
            stays
        });
        graph[block].nodes = nodes;
    }

    /// Returns whether the node stays.
    fn rewrite(&self, graph: &mut Graph, value: Value, current: &mut [Value]) -> bool {
        if let Some((family, start)) = self.get(value) {
            for (field, current) in family.fields.iter().zip(&mut current[start..]) {
                *current = match family.shape.cache {
                    Some(_) => graph[value].args[0],
                    None => graph.constant(field.kind.ty(), 0),
                };
            }
            return false;
        }
        let Some((family, start)) = graph[value].args.first().and_then(|&base| self.get(base)) else { return true };
        match graph[value].op {
            Op::Load(access) => {
                let loaded = match family.header_word(access) {
                    Some(word) => graph.constant(Ty::Int, word.into()),
                    None => current[start + family.position(access)],
                };
                graph.replace(value, loaded);
                false
            }
            Op::Store(access) => {
                let (node, is_narrow) = (&mut graph[value], access.kind.shift() < 2);
                node.args.remove(0);
                if is_narrow {
                    (node.op, node.ty) = (Op::Unary(Unary::Narrow(access.kind)), Ty::Int);
                }
                current[start + family.position(access)] = if is_narrow { value } else { node.args[0] };
                is_narrow
            }
            Op::Guard(_) | Op::Branch(_) => {
                graph[value].args = [1, 0].into_iter().map(|number| graph.constant(Ty::Int, number)).collect();
                true
            }
            _ => false,
        }
    }

    fn describe_objects(&self, graph: &mut Graph, node: Value, current: &[Value]) {
        let Some(site) = graph[node].site else { return };
        let mut objects: Vec<VirtualObject> = Vec::new();
        graph.visit_site(node, |allocation| {
            if graph[allocation].ty == Ty::Ref
                && let Some((Family { shape, fields, .. }, start)) = self.get(allocation)
                && objects.iter().all(|object| object.allocation != allocation)
            {
                let Shape { class, length, cache } = *shape;
                let fields = fields.iter().copied().zip(current[start..].iter().copied()).collect();
                objects.push(VirtualObject { allocation, class, length, cache, fields });
            }
        });
        graph[site].objects.extend(objects);
    }
}

impl Family {
    fn of(graph: &Graph, allocation: Value) -> Option<Family> {
        let node = &graph[allocation];
        let (shape, fields) = match node.op {
            Op::New(class, _) => (Shape { class, length: None, cache: None }, Vec::new()),
            Op::Box(Boxing { class, cache, offset, .. }) => {
                let kind = if graph[node.args[0]].ty == Ty::Long { Kind::Long } else { Kind::Int };
                (Shape { class, length: None, cache: Some(cache) }, vec![Access::immutable(kind, offset.into())])
            }
            Op::NewArray => {
                let length = graph.as_constant(node.args[1]).filter(|length| (0..=LONGEST_ARRAY).contains(length))?;
                let class = ClassId(graph.as_constant(node.args[0])? as u32);
                (Shape { class, length: Some(length as u32), cache: None }, Vec::new())
            }
            _ => return None,
        };
        Some(Family { shape, fields, escapes: false })
    }

    /// Whether a member may be this operand of the node without escaping.
    fn allows(&mut self, graph: &Graph, node: Value, index: usize) -> bool {
        match (graph[node].op, index, graph[node].args.as_slice()) {
            (Op::Phi | Op::Fence(_), ..) => true,
            (Op::Load(access), 0, [_]) if self.header_word(access).is_some() => true,
            (Op::Load(access), 0, [_]) | (Op::Store(access), 0, [_, _]) => self.add_field(access),
            // A box may be a shared one.
            (Op::Lock | Op::Unlock, ..) => self.shape.cache.is_none(),
            (Op::Guard(test) | Op::Branch(test), 0, &[_, other]) => {
                matches!(test, Test::Int(Cond::Eq | Cond::Ne)) && graph[other].op == Op::Const(0)
            }
            _ => false,
        }
    }

    fn header_word(&self, access: Access) -> Option<u32> {
        match access {
            Access::CLASS => Some(self.shape.class.0),
            Access::LENGTH => self.shape.length,
            _ => None,
        }
    }

    fn add_field(&mut self, access: Access) -> bool {
        let bytes = |access: &Access| access.offset..access.offset.saturating_add(1 << access.kind.shift());
        let known = self
            .fields
            .iter()
            .find(|field| bytes(field).contains(&access.offset) || bytes(&access).contains(&field.offset));
        let agrees = known.map(|field| (field.offset, field.kind) == (access.offset, access.kind));
        if agrees.is_none() {
            self.fields.push(access);
        }
        // An access that does not suit the object lies behind a guard that always fails, but must not be recorded.
        let fits =
            |length| (ARRAY_DATA..ARRAY_DATA + ((length as i32) << access.kind.shift())).contains(&access.offset);
        // No other thread sees the object, so volatile means nothing.
        let is_volatile = access.alias == Alias::ORDERED && self.shape.length.is_none() && access.offset >= HEADER_SIZE;
        (access.alias.is_tracked() && access.alias != Alias::IMMUTABLE || is_volatile)
            && agrees.unwrap_or(self.shape.cache.is_none())
            && self.shape.length.is_none_or(fits)
    }

    fn position(&self, access: Access) -> usize {
        self.fields.iter().position(|field| field.offset == access.offset).expect("every access was recorded")
    }
}
