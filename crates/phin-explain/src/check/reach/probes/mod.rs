//! Evaluates probes for optional dependencies, and finds the code that their outcome disables.
//!
//! A probe is a `Class.forName` or the like with a constant name, a `getMethod` on a constant class, or the use of an
//! absent class under a `catch`. Its outcome on this class path is known. Constant propagation carries it through
//! locals, fields and helper methods to the branches that depend on it, so both `if (present)` and its `else` get the
//! right verdict. A method in which no probe plays a part has no [`Flow`], and all of it is live.

mod interpret;
mod value;

use std::rc::Rc;

use phin_classfile::bytecode::{Instruction, instructions, opcode};
use phin_classfile::descriptor::{class_name, return_type};
use phin_classfile::{Constant, MemberKey, MemberRef, Method};
use phin_link::Member;
use rustc_hash::{FxHashMap, FxHashSet};

use self::value::{Frame, Value};
use super::catches::Catches;
use super::sites::constant_of;
use crate::check::ErrorKind;
use crate::check::class::{Class, MethodId, method_of};

use crate::check::world::World;

/// How many helper methods deep a probe is followed.
const DEEPEST: usize = 8;
/// How many helpers one method's evaluation may start.
const MOST_HELPERS: usize = 256;

pub(super) struct Flow<'w> {
    live: Vec<bool>,
    /// The branches that always go one way.
    pub decided: FxHashSet<usize>,
    pub lookups: Vec<Lookup<'w>>,
    /// `None` if the method always throws.
    returned: Option<Value<'w>>,
    /// What it stores in the fields of its class, by index.
    stores: FxHashMap<usize, Value<'w>>,
}

/// A class that is asked for by a constant name.
#[derive(PartialEq)]
pub(super) struct Lookup<'w> {
    pub bci: usize,
    /// With dots.
    pub name: &'w [u8],
    /// Whether this is `Class.forName(String)`, which asks the caller's loader and initialises the class.
    pub is_exact: bool,
}

impl Flow<'_> {
    pub fn is_live(&self, bci: usize) -> bool {
        self.live[bci]
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question<'w> {
    method: MethodId<'w>,
    arguments: Frame<'w>,
    /// Whether a caller is ready for a `NoClassDefFoundError`, so that using an absent class is a probe.
    is_caught: bool,
}

#[derive(Default)]
pub(super) struct Probes<'w> {
    flows: FxHashMap<Question<'w>, Option<Rc<Flow<'w>>>>,
    fields: FxHashMap<Member<Class<'w>>, Value<'w>>,
    /// The methods that write each field of a class, by field index.
    writers: FxHashMap<Class<'w>, FxHashMap<usize, Vec<MethodId<'w>>>>,
    /// By constant: whether it is known to have nothing to do with any probe.
    is_dull: Vec<bool>,
    active: FxHashSet<MethodId<'w>>,
    helpers_started: usize,
    /// Counts the questions left open by a cycle or a limit. What depends on one is not remembered.
    gaps: usize,
}

impl<'w> Probes<'w> {
    pub fn flow_of(&mut self, world: &mut World<'w>, method: MethodId<'w>) -> Option<Rc<Flow<'w>>> {
        self.answer(world, Question { method, arguments: Frame::default(), is_caught: false })
    }

    fn answer(&mut self, world: &mut World<'w>, question: Question<'w>) -> Option<Rc<Flow<'w>>> {
        if let Some(known) = self.flows.get(&question) {
            return known.clone();
        }
        self.helpers_started = if self.active.is_empty() { 0 } else { self.helpers_started + 1 };
        if self.active.len() > DEEPEST || self.helpers_started > MOST_HELPERS || !self.active.insert(question.method) {
            self.gaps += 1;
            return None;
        }
        let gaps = self.gaps;
        let is_promising =
            question.is_caught || question.arguments != Frame::default() || self.may_probe(world, question.method);
        let flow = is_promising.then(|| interpret::run(self, world, &question)).flatten().map(Rc::new);
        self.active.remove(&question.method);
        if gaps == self.gaps || self.active.is_empty() {
            self.flows.insert(question, flow.clone());
        }
        flow
    }

    /// A quick test that spares most methods the interpreter.
    fn may_probe(&mut self, world: &mut World<'w>, id: MethodId<'w>) -> bool {
        let (file, Some(code)) = (method_of(id).class_file(), method_of(id).code()) else { return false };
        if Catches::of(file, &code).anywhere().tolerates(ErrorKind::NoClassDefFound) {
            return true;
        }
        instructions(code.bytes).map_while(Result::ok).any(|(_, instruction)| {
            let is_write = matches!(instruction, Instruction::Field(op, _) if op.is_put());
            let Some(index) =
                constant_of(&instruction).filter(|&index| !is_write && !*id.class.slot(&mut self.is_dull, index))
            else {
                return false;
            };
            let gaps = self.gaps;
            let is_promising = self.is_promising(world, id, instruction);
            *id.class.slot(&mut self.is_dull, index) = !is_promising && gaps == self.gaps;
            is_promising
        })
    }

    fn is_promising(&mut self, world: &mut World<'w>, id: MethodId<'w>, instruction: Instruction<'w>) -> bool {
        let file = method_of(id).class_file();
        match instruction {
            Instruction::Ldc(index) => {
                matches!(file.constant(index), Constant::String(text) if looks_like_class_name(text))
            }
            Instruction::Field(op, index) => file
                .member_ref(index)
                .is_some_and(|field| self.field_value(world, id.class, field, op.is_static()) != Value::Unknown),
            Instruction::Invoke(kind, index) => file.member_ref(index).is_some_and(|callee| {
                callee.class_name == b"java/lang/Class" && (callee.name == b"forName" || is_member_lookup(callee.name))
                    || callee.name == b"loadClass"
                    || tells_outcome(callee.descriptor)
                        && helper(world, id.class, callee, kind.has_receiver())
                            .is_some_and(|helper| self.flow_of(world, helper).is_some())
            }),
            _ => false,
        }
    }

    /// The value of a flag that only its own class writes, if a probe decides it.
    fn field_value(
        &mut self,
        world: &mut World<'w>,
        accessor: Class<'w>,
        field: MemberRef<'w>,
        is_static: bool,
    ) -> Value<'w> {
        let is_flag = field.descriptor == b"Z"
            || is_static && class_name(field.descriptor).is_some()
            || field.descriptor == b"Ljava/lang/Class;";
        let holder = is_flag.then(|| world.load(accessor.0.loader, field.class_name).ok()).flatten();
        let found =
            holder.and_then(|class| phin_link::lookup_field(class, &MemberKey::new(field.name, field.descriptor)));
        let Some(found) = found.filter(|found| !found.class.is_jdk()) else { return Value::Unknown };
        if let Some(&known) = self.fields.get(&found) {
            return known;
        }
        let (gaps, flags) = (self.gaps, found.field().flags());
        let writers =
            self.writers.entry(found.class).or_insert_with(|| writers_of(found.class)).get(&found.index).cloned();
        let writers = writers.filter(|_| flags.is_final() || !flags.is_public() && !flags.is_protected());
        let flows: Option<Vec<_>> =
            writers.and_then(|writers| writers.into_iter().map(|writer| self.flow_of(world, writer)).collect());
        let value = flows.and_then(|flows| {
            let default =
                (!flags.is_final()).then_some(if field.descriptor == b"Z" { Value::Int(0) } else { Value::Null });
            let stored = flows.iter().filter_map(|flow| flow.stores.get(&found.index).copied()).reduce(Value::join);
            // A flag that a successful probe sets is read only afterwards.
            stored
                .or(default)
                .filter(|_| flags.is_final() || stored.is_none() || stored == default || is_static && flows.len() == 1)
        });
        if gaps == self.gaps {
            self.fields.insert(found, value.unwrap_or_default());
        }
        value.unwrap_or_default()
    }
}

fn writers_of(class: Class<'_>) -> FxHashMap<usize, Vec<MethodId<'_>>> {
    let mut writers = FxHashMap::<_, Vec<_>>::default();
    for id in class.methods() {
        let method = method_of(id);
        let code = method
            .code()
            .filter(|code| code.bytes.iter().any(|&byte| matches!(byte, opcode::PUTSTATIC | opcode::PUTFIELD)));
        for (_, instruction) in code.into_iter().flat_map(|code| instructions(code.bytes).map_while(Result::ok)) {
            if let Instruction::Field(op, index) = instruction
                && op.is_put()
                && let Some(field) = method.class_file().member_ref(index).and_then(|field| own_field(method, field))
            {
                let writers = writers.entry(field).or_default();
                writers.extend((writers.last() != Some(&id)).then_some(id));
            }
        }
    }
    writers
}

fn own_field(method: Method<'_>, field: MemberRef<'_>) -> Option<usize> {
    let file = method.class_file();
    (field.class_name == file.name()).then(|| file.find_field(field.name, field.descriptor))?
}

fn resolved<'w>(world: &mut World<'w>, caller: Class<'w>, callee: MemberRef<'_>) -> Option<MethodId<'w>> {
    let class = world.load(caller.0.loader, callee.class_name).ok()?;
    phin_link::lookup_method(class, &MemberKey::new(callee.name, callee.descriptor))
}

/// The method that a call runs, if it is outside the JDK and cannot be overridden.
fn helper<'w>(
    world: &mut World<'w>,
    caller: Class<'w>,
    callee: MemberRef<'_>,
    has_receiver: bool,
) -> Option<MethodId<'w>> {
    let method = (!callee.class_name.starts_with(b"java/")).then(|| resolved(world, caller, callee))??;
    let flags = method_of(method).flags();
    let is_fixed = !has_receiver
        || flags.is_private()
        || flags.is_final()
        || callee.name == b"<init>"
        || method_of(method).class_file().flags().is_final();
    (is_fixed && !method.class.is_jdk()).then_some(method)
}

fn tells_outcome(descriptor: &[u8]) -> bool {
    matches!(return_type(descriptor), b"Z" | b"Ljava/lang/Class;")
}

fn is_member_lookup(name: &[u8]) -> bool {
    matches!(name, b"getMethod" | b"getDeclaredMethod" | b"getField" | b"getDeclaredField")
}

fn is_binary_name(text: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    text.split(|&byte| byte == b'.').all(|part| !part.is_empty() && part.iter().all(is_letter))
}

/// By convention: in a package, and capitalised.
fn looks_like_class_name(text: &[u8]) -> bool {
    let simple = text.iter().rposition(|&byte| byte == b'.').and_then(|dot| text.get(dot + 1));
    simple.is_some_and(u8::is_ascii_uppercase) && text[0].is_ascii_lowercase() && is_binary_name(text)
}
