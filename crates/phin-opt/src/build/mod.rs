//! Builds the graph by abstract interpretation of bytecode, inlining as it goes.
//!
//! The builder follows one [`Path`] at a time and visits each method's nodes in reverse postorder, so it meets a
//! block after all that dominate it. That lets it fold constants, reuse values and drop checks on the spot, which in
//! turn tells it the targets of calls.

mod arithmetic;
mod calls;
mod control;
mod exceptions;
mod flow;
mod instructions;
mod intrinsics;
mod memory;
mod objects;
mod switches;
mod types;

use crate::ir::*;
use crate::runtime::{Constant, Dependency, MethodId, Reason, Runtime, Spot};
use crate::{Entry, Options, Refusal};
use flow::Flow;
use phin_classfile::bytecode::ValueType;
use phin_classfile::{Method, descriptor};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

const LONGEST_METHOD: usize = 24_000;
const MOST_NODES: usize = 40_000;
/// A site has a bit for each lock of a method.
const MOST_LOCKS: usize = u32::BITS as usize;

/// Why the current path goes no further.
enum Stop {
    /// It jumped, returned, threw or deoptimised.
    Ended,
    Refused(Refusal),
}

type Built<T = ()> = Result<T, Stop>;

fn refuse<T>(reason: &'static str) -> Built<T> {
    Err(Stop::Refused(Refusal(reason)))
}

/// The values of one bytecode frame. A `long` or `double` is one stack entry.
#[derive(Clone, Default)]
struct State {
    locals: SmallVec<[Value; 12]>,
    stack: SmallVec<[Value; 6]>,
    /// The locked objects, from the outermost.
    locks: SmallVec<[Value; 4]>,
}

/// An unfinished block, and what is known at its end.
#[derive(Clone)]
struct Path {
    block: BlockId,
    state: State,
    memory: memory::Memory,
}

/// A method being parsed: the root, or one that is being inlined.
struct Scope<'a> {
    method: MethodId,
    declaration: Method<'a>,
    flow: Rc<Flow<'a>>,
    caller: Option<FrameId>,
    node: usize,
    step: usize,
    /// The operand stack before the current instruction, and its frame once one is needed.
    operands: SmallVec<[Value; 6]>,
    frame_before: Option<FrameId>,
    /// While a callee is being inlined, this method's state without the arguments.
    suspended: State,
    /// The paths that wait at each node, by its position.
    waiting: Vec<Vec<Path>>,
    /// The loops that have been entered: the node, its block and the state there.
    headers: Vec<(usize, BlockId, State)>,
    /// Each has only the result, if any, on its stack.
    returns: Vec<Path>,
}

struct Builder<'a> {
    vm: &'a dyn Runtime,
    options: &'a Options,
    graph: Graph,
    numbering: Numbering,
    types: types::Types<'a>,
    /// For constant arrays from `@Stable` fields, how many dimensions are stable.
    stable_arrays: FxHashMap<Value, u8>,
    dependencies: Vec<Dependency>,
    flows: FxHashMap<MethodId, Option<Rc<Flow<'a>>>>,
    scopes: Vec<Scope<'a>>,
    path: Path,
}

pub fn build(
    vm: &dyn Runtime,
    method: MethodId,
    entry: Entry,
    options: &Options,
) -> Result<(Graph, Vec<Dependency>), Refusal> {
    let info = vm.method(method);
    let (declaration, code) =
        info.declaration.and_then(|found| Some((found, found.code()?))).ok_or(Refusal("no bytecode"))?;
    if code.bytes.len() > LONGEST_METHOD {
        return Err(Refusal("too long"));
    }
    let mut graph = Graph::default();
    let block = graph.add_block(&[], 1.0);
    let mut builder = Builder {
        vm,
        options,
        graph,
        numbering: Numbering::default(),
        types: types::Types::default(),
        stable_arrays: FxHashMap::default(),
        dependencies: Vec::new(),
        flows: FxHashMap::default(),
        scopes: Vec::new(),
        path: Path { block, state: State::default(), memory: memory::Memory::default() },
    };
    let loop_header = if let Entry::Loop { bci, .. } = entry { Some(bci) } else { None };
    builder.push_scope(method, declaration, Rc::new(Flow::new(vm, method, code, loop_header)?), None);
    let entered = match entry {
        Entry::Call => builder.enter_by_call(),
        Entry::Loop { locks, .. } => builder.enter_at_loop(locks),
    };
    if let Err(Stop::Refused(refusal)) = entered.and_then(|()| builder.parse_method()) {
        return Err(refusal);
    }
    builder.graph.finish_shape();
    Ok((builder.graph, builder.dependencies))
}

fn ty_of(value_type: ValueType) -> Ty {
    result_ty(value_type.kind())
}

fn result_ty(kind: descriptor::Kind) -> Ty {
    Kind::of(kind).map_or(Ty::Void, Kind::ty)
}

impl<'a> Builder<'a> {
    fn push_scope(&mut self, method: MethodId, declaration: Method<'a>, flow: Rc<Flow<'a>>, caller: Option<FrameId>) {
        let node = flow.order[0];
        self.path.state = State::default();
        self.path.state.locals.resize(declaration.code().map_or(0, |code| code.max_locals.into()), Value::NONE);
        self.scopes.push(Scope {
            method,
            declaration,
            caller,
            node,
            step: flow.block(node).steps.start,
            operands: SmallVec::new(),
            frame_before: None,
            suspended: State::default(),
            waiting: vec![Vec::new(); flow.order.len()],
            headers: Vec::new(),
            returns: Vec::new(),
            flow,
        });
    }

    fn enter_by_call(&mut self) -> Built {
        let declaration = self.scope().declaration;
        let has_receiver = !declaration.flags().is_static();
        let declared =
            descriptor::parameters(declaration.descriptor()).map(|found| result_ty(descriptor::Kind::of(found)));
        let types = has_receiver.then_some(Ty::Ref).into_iter().chain(declared);
        let args: Args = types.zip(0..).map(|(ty, index)| self.append(Op::Param(index), ty, &[])).collect();
        for (&arg, declared) in
            args[usize::from(has_receiver)..].iter().zip(descriptor::parameters(declaration.descriptor()))
        {
            self.declare(arg, declared);
        }
        if has_receiver {
            self.assume_not_null(args[0]);
            self.learn_type(args[0], self.vm.method(self.scope().method).class, false);
        }
        self.start_method(&args)?;
        self.append_at(Op::Poll, Ty::Void, &[], Resume::Entry);
        self.intrinsic_body(&args)
    }

    fn enter_at_loop(&mut self, locks: u32) -> Built {
        let flow = self.scope().flow.clone();
        let buffer = self.append(Op::Param(0), Ty::Long, &[]);
        for local in flow.steps[self.scope().step].live.iter() {
            let Some(kind) = flow.type_of_local(flow.order[0], local as u16).and_then(|found| Kind::of(found.kind()))
            else {
                return refuse("a live local has no type");
            };
            let access = Access::new(kind, 8 * local as i32, Alias::RAW);
            self.path.state.locals[local] = self.append(Op::Load(access), kind.ty(), &[buffer]);
        }
        (0..locks).rev().try_for_each(|depth| {
            let object = self.append(Op::HeldLock(depth), Ty::Ref, &[]);
            self.hold_lock(object)
        })
    }

    fn hold_lock(&mut self, object: Value) -> Built {
        self.path.state.locks.push(object);
        if self.path.state.locks.len() > MOST_LOCKS { refuse("too many locks") } else { Ok(()) }
    }

    /// Puts the arguments in the new scope's locals, and takes its lock.
    fn start_method(&mut self, args: &[Value]) -> Built {
        let mut local = 0;
        for &arg in args {
            let Some(slot) = self.path.state.locals.get_mut(local) else { return refuse("too many arguments") };
            *slot = arg;
            local += 1 + usize::from(self.graph[arg].ty.is_wide());
        }
        let flags = self.scope().declaration.flags();
        if flags.is_synchronized() {
            let object =
                if flags.is_static() { self.mirror(self.vm.method(self.scope().method).class)? } else { args[0] };
            self.hold_lock(object)?;
            self.append_at(Op::Lock, Ty::Void, &[object], Resume::Entry);
        }
        Ok(())
    }

    fn scope(&self) -> &Scope<'a> {
        self.scopes.last().expect("the root scope is never popped")
    }

    fn scope_mut(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the root scope is never popped")
    }

    fn spot(&self) -> Spot {
        let scope = self.scope();
        Spot { method: scope.method, bci: scope.flow.steps[scope.step].bci }
    }

    fn has_trapped(&self, reason: Reason) -> bool {
        self.vm.has_trapped(self.spot(), reason)
    }

    fn frequency(&self) -> f32 {
        self.graph[self.path.block].frequency
    }

    fn push(&mut self, value: Value) {
        self.path.state.stack.push(value);
    }

    /// Ends an instruction by pushing its result, if any.
    fn complete(&mut self, result: Option<Value>) -> Built {
        self.path.state.stack.extend(result);
        Ok(())
    }

    fn pop(&mut self) -> Built<Value> {
        self.path.state.stack.pop().map_or_else(|| refuse("the operand stack underflows"), Ok)
    }

    /// The top `count` values, deepest first.
    fn pop_many(&mut self, count: usize) -> Built<Args> {
        let stack = &mut self.path.state.stack;
        stack
            .len()
            .checked_sub(count)
            .map_or_else(|| refuse("the operand stack underflows"), |kept| Ok(stack.drain(kept..).collect()))
    }

    fn int(&mut self, number: i32) -> Value {
        self.graph.constant(Ty::Int, number.into())
    }

    fn null(&mut self) -> Value {
        self.graph.constant(Ty::Ref, 0)
    }

    fn constant(&mut self, ty: Ty, constant: Constant) -> Value {
        match constant {
            Constant::Bits(bits) => self.graph.constant(ty, bits),
            Constant::Object(object) => self.graph.object(object),
        }
    }

    fn pure(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let block = self.path.block;
        let make = |graph: &mut Graph, op, args: Args| graph.append(block, op, ty, &args);
        self.numbering.number(&mut self.graph, block, (op, ty, Args::from_slice(args)), make)
    }

    fn append(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        self.path.memory.kill(op.kills());
        self.graph.append(self.path.block, op, ty, args)
    }

    /// Appends a node whose site has the operand stack as it was before the instruction, or for `Resume::After`, as
    /// it is now.
    fn append_at(&mut self, op: Op, ty: Ty, args: &[Value], resume: Resume) -> Value {
        let depth = self.scopes.len() - 1;
        let frame = match (resume, self.scope().frame_before) {
            (Resume::After | Resume::Entry, _) => self.frame(depth, &self.path.state.stack.clone()),
            (_, Some(frame)) => frame,
            (_, None) => {
                let frame = self.frame(depth, &self.scope().operands.clone());
                *self.scope_mut().frame_before.insert(frame)
            }
        };
        self.append_in(frame, op, ty, args, resume)
    }

    fn append_in(&mut self, frame: FrameId, op: Op, ty: Ty, args: &[Value], resume: Resume) -> Value {
        let node = self.append(op, ty, args);
        self.graph.attach(node, Site { frame, resume, objects: Vec::new() });
        node
    }

    /// Records the path's live locals, and this stack, as a frame of the scope at `depth`.
    fn frame(&mut self, depth: usize, stack: &[Value]) -> FrameId {
        let (scope, state, values) = (&self.scopes[depth], &self.path.state, &mut self.graph.frame_values);
        let (step, start) = (&scope.flow.steps[scope.step], values.len());
        for local in step.live.iter() {
            values.resize(start + local, Value::NONE);
            values.push(state.locals[local]);
        }
        let locals = (values.len() - start) as u32;
        values.extend(stack.iter().chain(&state.locks));
        let values = start as u32..values.len() as u32;
        let frame = Frame {
            caller: scope.caller,
            method: scope.method,
            bci: step.bci,
            has_handlers: scope.flow.has_handlers(step.bci),
            locks: state.locks.len() as u32,
            locals,
            values,
        };
        self.graph.frames.push(frame);
        FrameId(self.graph.frames.len() as u32 - 1)
    }

    fn decide(&self, condition: Condition) -> Option<bool> {
        self.numbering.decide(&self.graph, self.path.block, condition.canonical(&self.graph))
    }

    /// Carries on only if the condition holds.
    fn guard(&mut self, condition: Condition, reason: Reason) -> Built {
        let condition = condition.canonical(&self.graph);
        match self.numbering.decide(&self.graph, self.path.block, condition) {
            Some(true) => {}
            Some(false) => return self.trap(reason),
            None => {
                self.append_at(Op::Guard(condition.test), Ty::Void, &[condition.a, condition.b], Resume::Trap(reason));
                self.numbering.learn(&self.graph, self.path.block, condition);
            }
        }
        Ok(())
    }

    fn trap<T>(&mut self, reason: Reason) -> Built<T> {
        self.append_at(Op::Trap, Ty::Void, &[], Resume::Trap(reason));
        Err(Stop::Ended)
    }

    /// What the VM answered about the current instruction. With no answer, baseline code must resolve it first.
    fn resolved<T>(&mut self, answer: Option<T>) -> Built<T> {
        answer.map_or_else(|| self.trap(Reason::Unresolved), Ok)
    }
}
