//! Value numbering and known conditions: what is true in a block because of the blocks that dominate it.
//!
//! Blocks must be visited after their dominators, and each from top to bottom.

use super::{Args, Binary, BlockId, Cond, Graph, Op, Test, Ty, Unary, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub test: Test,
    pub a: Value,
    pub b: Value,
}

impl Condition {
    pub fn int(cond: Cond, a: Value, b: Value) -> Condition {
        Condition { test: Test::Int(cond), a, b }
    }

    pub fn negated(self) -> Condition {
        Condition { test: self.test.negated(), ..self }
    }

    /// Puts a constant on the right, and looks through comparisons whose result is only tested.
    pub fn canonical(self, graph: &Graph) -> Condition {
        let Condition { test: Test::Int(cond), a, b } = self else { return self };
        let rank = |value: Value| (graph[value].op.is_constant(), value);
        if rank(a) > rank(b) {
            return Condition::int(cond.swapped(), b, a).canonical(graph);
        }
        let operand = |index: usize| graph.resolve(graph[a].args[index]);
        // Testing references any later would keep their objects alive, which a weak reference can tell.
        let can_test_again = || graph[operand(0)].ty != Ty::Ref || graph[graph[a].block].nodes.last() == Some(&a);
        let is_signed = matches!(cond, Cond::Eq | Cond::Ne | Cond::Lt | Cond::Ge | Cond::Le | Cond::Gt);
        match (graph[a].op, graph.as_constant(b)) {
            (Op::Compare(nan), Some(0)) if is_signed && graph[operand(0)].ty.is_float() => {
                let unordered = match cond {
                    Cond::Lt | Cond::Le => nan < 0,
                    Cond::Gt | Cond::Ge => nan > 0,
                    _ => cond == Cond::Ne,
                };
                Condition { test: Test::Float { cond, unordered }, a: operand(0), b: operand(1) }
            }
            (Op::Compare(_), Some(0)) if is_signed => Condition::int(cond, operand(0), operand(1)).canonical(graph),
            (Op::Select(test), Some(against)) if matches!(cond, Cond::Eq | Cond::Ne) && can_test_again() => {
                let inner = Condition { test, a: operand(0), b: operand(1) };
                match (graph.as_constant(operand(2)), graph.as_constant(operand(3))) {
                    (Some(then), Some(otherwise)) if (then == against) != (otherwise == against) => {
                        if (then == against) == (cond == Cond::Eq) { inner } else { inner.negated() }
                    }
                    _ => self,
                }
            }
            _ => self,
        }
    }
}

#[derive(Default)]
pub struct Numbering {
    values: FxHashMap<(Op, Ty, [Value; 4]), SmallVec<[Value; 2]>>,
    conditions: FxHashMap<Condition, SmallVec<[BlockId; 2]>>,
}

impl Numbering {
    /// A value available in `block` that equals the pure operation. Otherwise the operation, perhaps simplified,
    /// is made into a node by `make`.
    pub fn number(
        &mut self,
        graph: &mut Graph,
        block: BlockId,
        (mut op, ty, mut args): (Op, Ty, Args),
        make: impl FnOnce(&mut Graph, Op, Args) -> Value,
    ) -> Value {
        match op {
            Op::Select(test) => {
                let condition = Condition { test, a: args[0], b: args[1] }.canonical(graph);
                if let Some(holds) = self.decide(graph, block, condition) {
                    return args[if holds { 2 } else { 3 }];
                }
                (op, args[0], args[1]) = (Op::Select(condition.test), condition.a, condition.b);
            }
            // A sign extension costs an instruction, whereas an `Int` is kept zero-extended anyway.
            Op::Unary(Unary::Convert)
                if (graph[args[0]].ty, ty) == (Ty::Int, Ty::Long) && *graph.range(args[0]).start() >= 0 =>
            {
                op = Op::Unary(Unary::ZeroExtend)
            }
            Op::Binary(Binary::Or) => {
                if let Some((operand, count)) = rotation(graph, ty, args[0], args[1]) {
                    (op, args[0], args[1]) = (Op::Binary(Binary::RotateLeft), operand, count);
                }
            }
            _ => {}
        }
        if let Some(value) = graph.fold(&mut op, ty, &mut args) {
            return value;
        }
        let mut operands = [Value::NONE; 4];
        operands[..args.len()].copy_from_slice(&args);
        let equals = self.values.entry((op, ty, operands)).or_default();
        if let Some(&value) = equals.iter().rev().find(|&&value| graph.dominates(graph[value].block, block)) {
            return value;
        }
        let value = make(graph, op, args);
        equals.push(value);
        value
    }

    /// The answer to a canonical condition in `block`, if known.
    pub fn decide(&self, graph: &Graph, block: BlockId, condition: Condition) -> Option<bool> {
        graph.fold_test(condition.test, condition.a, condition.b).or_else(|| {
            if self.holds(graph, block, condition) {
                Some(true)
            } else {
                self.holds(graph, block, condition.negated()).then_some(false)
            }
        })
    }

    fn holds(&self, graph: &Graph, block: BlockId, condition: Condition) -> bool {
        let blocks = self.conditions.get(&condition);
        blocks.is_some_and(|blocks| blocks.iter().rev().any(|&known| graph.dominates(known, block)))
    }

    /// Records that a canonical condition, and so what it implies, holds from here to the end of `block` and below.
    pub fn learn(&mut self, graph: &Graph, block: BlockId, condition: Condition) {
        self.conditions.entry(condition).or_default().push(block);
        let Condition { test: Test::Int(cond), a, b } = condition else { return };
        let is_natural = |value: Value| {
            let zero = graph.existing_constant(graph[value].ty, 0);
            *graph.range(value).start() >= 0
                || zero.is_some_and(|zero| self.holds(graph, block, Condition::int(Cond::Ge, value, zero)))
        };
        let implied = match cond {
            Cond::Lt if is_natural(a) => Cond::Below,
            Cond::Gt if is_natural(b) => Cond::Above,
            Cond::Below if is_natural(b) => Cond::Lt,
            Cond::Above if is_natural(a) => Cond::Gt,
            _ => return,
        };
        self.conditions.entry(Condition::int(implied, a, b)).or_default().push(block);
    }
}

/// Recognises `x << n | x >>> (width - n)` for a constant `n`, and gives `x` and `n`.
fn rotation(graph: &Graph, ty: Ty, a: Value, b: Value) -> Option<(Value, Value)> {
    let (left, right) = match (graph[a].op, graph[b].op) {
        (Op::Binary(Binary::Shl), Op::Binary(Binary::Ushr)) => (&graph[a].args, &graph[b].args),
        (Op::Binary(Binary::Ushr), Op::Binary(Binary::Shl)) => (&graph[b].args, &graph[a].args),
        _ => return None,
    };
    let total = graph.as_constant(left[1])? + graph.as_constant(right[1])?;
    (left[0] == right[0] && total % ty.bits() == 0).then(|| (graph.resolve(left[0]), left[1]))
}
