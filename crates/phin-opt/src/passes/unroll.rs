//! Unrolls small counted loops.
//!
//! A new loop, with one test of the counter and one poll, does several iterations at a time while that many remain.
//! An iteration that would leave by another exit, before it has had any effect, is handed to the old loop to do again.

use super::counted::{Action, CountedLoop};
use crate::ir::{Args, Binary, BlockId, Cond, Condition, Frame, FrameId, Graph, Op, Test, Ty, Value};
use rustc_hash::FxHashMap;

const COPIES: i64 = 4;
const MOST_ACTIONS: usize = 16;
const WORTHWHILE_ITERATIONS: f32 = 24.0;
const LONGEST_STEP: i64 = 1 << 16;

/// Returns whether it did. The new blocks belong just before the loop's header.
pub fn unroll(graph: &mut Graph, found: &CountedLoop) -> bool {
    if !is_worthwhile(graph, found) {
        return false;
    }
    let (before, header) = (found.preheader.block, found.preheader.body.header);
    let (phis, frequency) = (graph[header].phis.clone(), graph[header].frequency / COPIES as f32);
    let (cond, bound) = bound(graph, found);
    graph[before].succs.clear();
    let top = graph.add_block(&[before], frequency);
    let tops: Args = phis.iter().map(|&phi| graph.add_phi(top, graph[phi].ty, &[graph[phi].args[0]])).collect();
    let mut copier = Copier { graph, found, block: top, copies: FxHashMap::default(), exits: Vec::new() };
    copier.copies.extend(phis.iter().copied().zip(tops.iter().copied()));
    found.poll.into_iter().for_each(|poll| _ = copier.copy(poll));
    copier.stay_if(Condition::int(cond, found.counter, bound));
    let mut first_indices = FxHashMap::default();
    for copy in 0..COPIES {
        for &action in &found.actions {
            match action {
                Action::Limit => {}
                Action::Stay(condition) => copier.stay_if(condition),
                Action::Node(node) => {
                    let new = copier.copy(node);
                    copier.share_index(node, new, copy, &mut first_indices);
                }
            }
        }
        let next: Args = phis.iter().map(|&phi| copier.value(copier.graph[phi].args[1])).collect();
        copier.copies.extend(phis.iter().copied().zip(next));
    }
    let Copier { block: latch, copies, exits, .. } = copier;
    phis.iter().zip(&tops).for_each(|(phi, &top)| graph[top].args.push(copies[phi]));
    graph.append(latch, Op::Goto, Ty::Void, &[]);
    graph.add_edge(latch, top);
    enter_old_loop(graph, found, &exits);
    true
}

fn is_worthwhile(graph: &Graph, found: &CountedLoop) -> bool {
    let mut has_effect = false;
    let suits = |action: &Action| match *action {
        Action::Limit => true,
        Action::Stay(_) => !has_effect,
        Action::Node(node) => {
            let op = graph[node].op;
            has_effect |= !op.is_removable() && !matches!(op, Op::Guard(_));
            matches!(op, Op::Lock | Op::Unlock) || !op.is_safepoint() && !matches!(op, Op::Leaf(..) | Op::StoreCheck)
        }
    };
    found.actions.len() <= MOST_ACTIONS
        && found.step.abs() <= LONGEST_STEP
        && found.preheader.iterations(graph) >= WORTHWHILE_ITERATIONS
        && graph[found.preheader.body.header].frequency >= WORTHWHILE_ITERATIONS
        && found.actions.iter().all(suits)
}

/// How the counter must compare with what, for the last copy to be within the limit. Nothing passes if that wraps.
fn bound(graph: &mut Graph, found: &CountedLoop) -> (Cond, Value) {
    let (cond, extreme) = if found.step > 0 { (Cond::Lt, i32::MIN) } else { (Cond::Gt, i32::MAX) };
    let distance = (COPIES - 1) * found.step - i64::from(found.is_inclusive) * found.step.signum();
    let [extreme, edge, distance] =
        [extreme.into(), i64::from(extreme) + distance, distance].map(|number| graph.constant(Ty::Int, number));
    let (block, limit) = (found.preheader.block, found.limit);
    let moved = graph.insert(block, Op::Binary(Binary::Sub), Ty::Int, &[limit, distance]);
    (cond, graph.insert(block, Op::Select(Test::Int(cond)), Ty::Int, &[limit, edge, extreme, moved]))
}

/// Each exit has the values that the old loop's phis are to start with.
fn enter_old_loop(graph: &mut Graph, found: &CountedLoop, exits: &[(BlockId, Args)]) {
    let (before, body) = (found.preheader.block, &found.preheader.body);
    let (frequency, scale) = (graph[before].frequency, COPIES as f32 / 2.0 / found.preheader.iterations(graph));
    let preds: Vec<_> = exits.iter().map(|exit| exit.0).collect();
    preds.iter().for_each(|&exit| graph[exit].frequency = frequency / preds.len() as f32);
    let merge = graph.add_block(&preds, frequency);
    for (index, phi) in graph[body.header].phis.clone().into_iter().enumerate() {
        let inputs: Args = exits.iter().map(|exit| exit.1[index]).collect();
        graph[phi].args[0] = if let [only] = *inputs { only } else { graph.add_phi(merge, graph[phi].ty, &inputs) };
    }
    graph.append(merge, Op::Goto, Ty::Void, &[]);
    graph[merge].succs.push(body.header);
    graph.replace_predecessor(before, merge, body.header);
    body.blocks().for_each(|block| graph[block].frequency *= scale);
}

struct Copier<'a> {
    graph: &'a mut Graph,
    found: &'a CountedLoop<'a>,
    block: BlockId,
    /// What the old loop's values are in the current copy.
    copies: FxHashMap<Value, Value>,
    exits: Vec<(BlockId, Args)>,
}

impl Copier<'_> {
    fn value(&self, old: Value) -> Value {
        self.copies.get(&old).copied().unwrap_or(old)
    }

    fn copy(&mut self, old: Value) -> Value {
        let node = self.graph[old].clone();
        let args: Args = node.args.iter().map(|&arg| self.value(arg)).collect();
        let new = self.graph.append(self.block, node.op, node.ty, &args);
        if let Some(mut site) = node.site.map(|site| self.graph[site].clone()) {
            site.frame = self.copy_frame(site.frame);
            site.objects
                .iter_mut()
                .flat_map(|object| &mut object.fields)
                .for_each(|field| field.1 = self.value(field.1));
            self.graph.attach(new, site);
        }
        self.copies.insert(old, new);
        new
    }

    fn copy_frame(&mut self, old: FrameId) -> FrameId {
        let caller = self.graph[old].caller.map(|caller| self.copy_frame(caller));
        let values: Vec<_> = self.graph.values_of(old).iter().map(|&value| self.value(value)).collect();
        let start = self.graph.frame_values.len() as u32;
        self.graph.frame_values.extend(&values);
        self.graph.frames.push(Frame { caller, values: start..start + values.len() as u32, ..self.graph[old] });
        FrameId(self.graph.frames.len() as u32 - 1)
    }

    /// Has an element that moves with the counter addressed from the first copy's index, which was a valid one.
    fn share_index(&mut self, old: Value, new: Value, copy: i64, first_indices: &mut FxHashMap<Value, Value>) {
        let node = &self.graph[old];
        let is_indexed = node.args.len() == 2 + usize::from(node.ty == Ty::Void);
        if is_indexed
            && matches!(node.op, Op::Load(_) | Op::Store(_))
            && self.found.offset_of(self.graph, node.args[1]).is_some()
            && let (Op::Load(access) | Op::Store(access), args) = {
                let new = &mut self.graph[new];
                (&mut new.op, &mut new.args)
            }
        {
            args[1] = *first_indices.entry(old).or_insert(args[1]);
            access.offset += ((copy * self.found.step) << access.shift) as i32;
        }
    }

    fn stay_if(&mut self, Condition { test, a, b }: Condition) {
        let (args, frequency) = ([self.value(a), self.value(b)], self.graph[self.block].frequency);
        self.graph.append(self.block, Op::Branch(test), Ty::Void, &args);
        let [stay, exit] = [(); 2].map(|()| self.graph.add_block(&[self.block], frequency));
        self.graph.append(exit, Op::Goto, Ty::Void, &[]);
        let phis = &self.graph[self.found.preheader.body.header].phis;
        self.exits.push((exit, phis.iter().map(|&phi| self.value(phi)).collect()));
        self.block = stay;
    }
}
