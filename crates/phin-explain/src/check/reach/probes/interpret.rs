//! Conditional constant propagation over one method, with probes as its source of constants.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use phin_classfile::bytecode::{Condition, FieldOp, Instruction, Operands, decode, instructions};
use phin_classfile::descriptor::{Kind, parameters};
use phin_classfile::{Code, Constant, Handler, MemberRef, Method};
use smallvec::SmallVec;

use super::value::{Frame, Value, Variable};
use super::{
    Flow, Lookup, Probes, Question, helper, is_binary_name, is_member_lookup, looks_like_class_name, own_field,
    resolved, returns_class, tells_outcome,
};
use crate::check::ErrorKind;
use crate::check::class::{Class, method_of};

use crate::check::reach::catches::Catches;
use crate::check::world::World;
use crate::text::internal_name;

/// Beyond this product of bytes and handlers, a method is not evaluated.
const MOST_WORK: usize = 1 << 20;

/// How an instruction ends.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// It throws nothing that a probe's handler is there for.
    Quiet,
    MayThrow,
    Throws,
}

struct Interpreter<'a, 'w> {
    probes: &'a mut Probes<'w>,
    world: &'a mut World<'w>,
    class: Class<'w>,
    method: Method<'w>,
    code: Code<'w>,
    catches: Catches,
    is_caught: bool,
    /// Each handler, and whether its range holds a look-up by name.
    handlers: Vec<(Handler, bool)>,
    /// By bci: one more than an index into `frames`, or zero.
    frame_at: Vec<u32>,
    /// Each with whether it is pending.
    frames: Vec<(Frame<'w>, bool)>,
    pending: BinaryHeap<Reverse<usize>>,
    flow: Flow<'w>,
    has_probed: bool,
}

/// `None` if no probe plays a part.
pub(super) fn run<'w>(probes: &mut Probes<'w>, world: &mut World<'w>, question: &Question<'w>) -> Option<Flow<'w>> {
    let (class, method) = (question.method.class, method_of(question.method));
    let code = method.code().filter(|code| code.bytes.len() * code.handlers().len() <= MOST_WORK)?;
    let mut lookups = Vec::new();
    for (bci, instruction) in instructions(code.bytes).map_while(Result::ok).filter(|_| code.handlers().len() > 0) {
        match instruction {
            Instruction::Jsr(_) => return None,
            Instruction::Invoke(_, index) if is_class_lookup(world, class, method.class_file().member_ref(index)?) => {
                lookups.push(bci)
            }
            _ => {}
        }
    }
    let holds_lookup = |row: &Handler| {
        row.catch_type.is_some()
            && lookups.get(lookups.partition_point(|&bci| bci < row.start)).is_some_and(|&bci| bci < row.end)
    };
    let mut interpreter = Interpreter {
        probes,
        world,
        class,
        method,
        code,
        catches: Catches::of(method.class_file(), &code),
        is_caught: question.is_caught,
        handlers: code.handlers().map(|row| (row, holds_lookup(&row))).collect(),
        frame_at: vec![0; code.bytes.len()],
        frames: Vec::with_capacity(code.bytes.len() / 2),
        pending: BinaryHeap::new(),
        flow: Flow {
            live: Vec::new(),
            decided: Default::default(),
            lookups: Vec::new(),
            returned: None,
            stores: Default::default(),
        },
        has_probed: false,
    };
    interpreter.go_to(0, question.arguments.clone())?;
    while let Some(Reverse(bci)) = interpreter.pending.pop() {
        interpreter.step(bci)?;
    }
    let live = interpreter.frame_at.iter().map(|&at| at != 0);
    interpreter.has_probed.then(|| Flow { live: live.collect(), ..interpreter.flow })
}

/// Whether a method takes a class's name and declares `ClassNotFoundException`, as `Class.forName` does.
fn is_class_lookup<'w>(world: &mut World<'w>, caller: Class<'w>, callee: MemberRef<'_>) -> bool {
    returns_class(callee.descriptor)
        && parameters(callee.descriptor).any(|parameter| parameter == b"Ljava/lang/String;")
        && resolved(world, caller, callee).map(method_of).is_some_and(|method| {
            method
                .checked_exceptions()
                .any(|class| method.class_file().class_name(class) == Some(b"java/lang/ClassNotFoundException"))
        })
}

impl<'w> Interpreter<'_, 'w> {
    /// `None`, here and below, means malformed code.
    fn go_to(&mut self, bci: usize, frame: Frame<'w>) -> Option<()> {
        let Some(at) = self.frame_at.get(bci)?.checked_sub(1) else {
            self.frames.push((frame, true));
            self.frame_at[bci] = self.frames.len() as u32;
            self.pending.push(Reverse(bci));
            return Some(());
        };
        let (known, is_pending) = &mut self.frames[at as usize];
        let joined = known.join(&frame);
        if *known != joined {
            *known = joined;
            self.pending.extend((!std::mem::replace(is_pending, true)).then_some(Reverse(bci)));
        }
        Some(())
    }

    fn step(&mut self, bci: usize) -> Option<()> {
        let (instruction, next) = decode(self.code.bytes, bci).ok()?;
        let (known, is_pending) = &mut self.frames[self.frame_at[bci] as usize - 1];
        *is_pending = false;
        let mut frame = known.clone();
        let is_covered = self.handlers.iter().any(|(row, _)| (row.start..row.end).contains(&bci));
        let mut thrown = if is_covered { frame.clone() } else { Frame::default() };
        thrown.forget_stack();
        let mut taken = None;
        let ending = match instruction {
            _ if self.uses_absent_class(bci, &instruction) => Ending::Throws,
            Instruction::Invoke(kind, index) => {
                self.invoke(bci, self.method.class_file().member_ref(index)?, kind.has_receiver(), &mut frame)
            }
            Instruction::Throw => Ending::Throws,
            Instruction::If { condition, operands, .. } => {
                taken = branch(condition, operands, &mut frame);
                _ = if taken.is_some() { self.flow.decided.insert(bci) } else { self.flow.decided.remove(&bci) };
                Ending::Quiet
            }
            _ => self.evaluate(instruction, &mut frame).map(|()| Ending::Quiet)?,
        };
        for index in 0..self.handlers.len() {
            let (row, holds_lookup) = self.handlers[index];
            if (row.start..row.end).contains(&bci) && (ending != Ending::Quiet || !holds_lookup) {
                self.go_to(row.handler, thrown.clone())?;
            }
        }
        let mut successors = SmallVec::<[_; 4]>::new();
        if taken != Some(false) {
            instruction.for_each_target(|target| successors.push(target));
        }
        successors
            .extend((instruction.falls_through() && taken != Some(true) && ending != Ending::Throws).then_some(next));
        let frames = std::iter::repeat_n(frame, successors.len());
        successors.into_iter().zip(frames).try_for_each(|(successor, frame)| self.go_to(successor, frame))
    }

    fn is_caught_at(&self, bci: usize) -> bool {
        self.is_caught || self.catches.at(bci).tolerates(ErrorKind::NoClassDefFound)
    }

    fn uses_absent_class(&mut self, bci: usize, instruction: &Instruction<'_>) -> bool {
        let file = self.method.class_file();
        let name = match *instruction {
            Instruction::Ldc(index) | Instruction::New(index) => file.class_name(index),
            Instruction::Field(_, index) | Instruction::Invoke(_, index) => {
                file.member_ref(index).map(|member| member.class_name)
            }
            _ => None,
        };
        let is_absent = name.filter(|_| self.is_caught_at(bci)).is_some_and(|name| {
            self.world.resolve_class(self.class, name).is_err_and(|fault| fault.error() == ErrorKind::NoClassDefFound)
        });
        self.has_probed |= is_absent;
        is_absent
    }

    fn evaluate(&mut self, instruction: Instruction<'w>, frame: &mut Frame<'w>) -> Option<()> {
        let file = self.method.class_file();
        match instruction {
            Instruction::Null => frame.push(Value::Null),
            Instruction::Int(value) => frame.push(Value::Int(value)),
            Instruction::New(_) => frame.push(Value::Object),
            Instruction::Ldc(index) => frame.push(match file.constant(index) {
                Constant::String(text) => Value::Text(text),
                Constant::Class(name) => {
                    self.world.resolve_class(self.class, name).map_or(Value::Unknown, Value::Class)
                }
                _ => Value::Unknown,
            }),
            Instruction::Load(_, slot) => frame.push(frame.get(Variable::Local(slot))),
            Instruction::Store(_, slot) => {
                let value = frame.pop();
                frame.set(Variable::Local(slot), value);
            }
            Instruction::Increment(slot, _) => frame.set(Variable::Local(slot), Value::Unknown),
            Instruction::Pop => _ = frame.pop(),
            Instruction::Dup => {
                let value = frame.pop();
                frame.push(value);
                frame.push(value);
            }
            // These two carry the parameter types of a `getMethod`.
            Instruction::NewReferenceArray(_) => {
                frame.pop();
                frame.push(Value::Object);
            }
            Instruction::ArrayStore(_) => _ = frame.pop_many(3),
            Instruction::Field(op, index) => self.access(op, file.member_ref(index)?, frame),
            Instruction::Return(_) => {
                let value = frame.pop();
                self.flow.returned = Some(self.flow.returned.map_or(value, |known| known.join(value)));
            }
            Instruction::Nop | Instruction::Goto(_) | Instruction::CheckCast(_) => {}
            Instruction::Jsr(_) | Instruction::Ret(_) => return None,
            _ => frame.forget_stack(),
        }
        Some(())
    }

    fn access(&mut self, op: FieldOp, field: MemberRef<'w>, frame: &mut Frame<'w>) {
        let own = own_field(self.method, field);
        let initialiser: &[u8] = if op.is_static() { b"<clinit>" } else { b"<init>" };
        let tracked = own.filter(|_| self.method.name() == initialiser).map(Variable::Field);
        let stored = op.is_put().then(|| frame.pop());
        frame.pop_many(usize::from(!op.is_static()));
        if let Some(value) = stored {
            own.into_iter().for_each(|index| {
                _ = self.flow.stores.entry(index).and_modify(|known| *known = known.join(value)).or_insert(value)
            });
            tracked.into_iter().for_each(|variable| frame.set(variable, value));
        } else if let Some(variable) = tracked {
            frame.push(frame.get(variable));
        } else {
            let value = self.probes.field_value(self.world, self.class, field, op.is_static());
            self.has_probed |= value != Value::Unknown;
            frame.push(value);
        }
    }

    fn invoke(&mut self, bci: usize, callee: MemberRef<'w>, has_receiver: bool, frame: &mut Frame<'w>) -> Ending {
        let arguments = frame.pop_many(parameters(callee.descriptor).count());
        let receiver = if has_receiver { frame.pop() } else { Value::Unknown };
        let text = arguments.iter().find_map(|value| if let Value::Text(text) = value { Some(*text) } else { None });
        let (ending, result) = match (receiver, text) {
            _ if is_class_lookup(self.world, self.class, callee) => self.look_up_class(bci, callee, text),
            (Value::Class(class), Some(name)) if is_member_lookup(callee.name) => self.look_up_member(class, name),
            _ if callee.class_name.starts_with(b"java/") => {
                let is_reflective = is_member_lookup(callee.name) || matches!(callee.name, b"newInstance" | b"invoke");
                (if is_reflective { Ending::MayThrow } else { Ending::Quiet }, Value::Unknown)
            }
            _ => self.call_helper(bci, callee, has_receiver, &arguments),
        };
        if !callee.descriptor.ends_with(b")V") {
            frame.push(result);
        }
        ending
    }

    fn look_up_class(&mut self, bci: usize, callee: MemberRef<'w>, name: Option<&'w [u8]>) -> (Ending, Value<'w>) {
        let Some(name) = name.filter(|name| is_binary_name(name)) else { return (Ending::MayThrow, Value::Unknown) };
        let is_exact = callee.class_name == b"java/lang/Class" && parameters(callee.descriptor).count() == 1;
        let lookup = Lookup { bci, name, is_exact };
        if !self.flow.lookups.contains(&lookup) {
            self.flow.lookups.push(lookup);
        }
        self.has_probed = true;
        self.world
            .load(self.class.0.loader, &internal_name(name))
            .map_or((Ending::Throws, Value::Unknown), |class| (Ending::Quiet, Value::Class(class)))
    }

    /// Parameter types are not compared, so only a missing name is certain.
    fn look_up_member(&mut self, class: Class<'w>, name: &[u8]) -> (Ending, Value<'w>) {
        let mut files = class.supertypes().filter_map(|supertype| supertype.0.file);
        let exists =
            files.any(|file| file.methods().any(|it| it.name() == name) || file.fields().any(|it| it.name() == name));
        self.has_probed |= !exists;
        (if exists { Ending::MayThrow } else { Ending::Throws }, Value::Object)
    }

    fn call_helper(
        &mut self,
        bci: usize,
        callee: MemberRef<'w>,
        has_receiver: bool,
        values: &[Value<'w>],
    ) -> (Ending, Value<'w>) {
        let (mut arguments, mut slot) = (Frame::default(), u16::from(has_receiver));
        for (&value, parameter) in values.iter().zip(parameters(callee.descriptor)) {
            if matches!(value, Value::Text(text) if looks_like_class_name(text)) {
                arguments.set(Variable::Local(slot), value);
            }
            slot += Kind::of(parameter).slots() as u16;
        }
        // A catch reaches one call down: a helper that only touches the class is a common probe.
        let is_caught = !self.is_caught && self.is_caught_at(bci);
        let is_promising = is_caught || arguments != Frame::default() || tells_outcome(callee.descriptor);
        let method = is_promising.then(|| helper(self.world, self.class, callee, has_receiver)).flatten();
        let has_name = arguments != Frame::default();
        let Some(flow) =
            method.and_then(|method| self.probes.answer(self.world, Question { method, arguments, is_caught }, None))
        else {
            return (Ending::MayThrow, Value::Unknown);
        };
        self.has_probed = true;
        // The helper itself sees only a parameter, so the class counts as asked for here.
        for lookup in flow.lookups.iter().filter(|lookup| has_name && values.contains(&Value::Text(lookup.name))) {
            let lookup = Lookup { bci, name: lookup.name, is_exact: false };
            self.flow.lookups.extend((!self.flow.lookups.contains(&lookup)).then_some(lookup));
        }
        flow.returned.map_or((Ending::Throws, Value::Unknown), |value| (Ending::MayThrow, value))
    }
}

/// Whether the branch is taken, if that is known.
fn branch(condition: Condition, operands: Operands, frame: &mut Frame<'_>) -> Option<bool> {
    let right = if matches!(operands, Operands::Int | Operands::Reference) { frame.pop() } else { Value::Int(0) };
    let is_equal = match (operands, frame.pop(), right) {
        (Operands::Null, value, _) => value.is_null()?,
        (_, Value::Int(left), Value::Int(right)) => left == right,
        // `type == optionalType` is a test for a dependency, and `type` is not null.
        (_, Value::Null, Value::Unknown) | (_, Value::Unknown, Value::Null) => false,
        _ => return None,
    };
    matches!(condition, Condition::Eq | Condition::Ne).then_some(is_equal == (condition == Condition::Eq))
}
