//! Evaluates probes for optional dependencies, and finds the code that their outcome disables.
//!
//! A probe is a `Class.forName` or the like with a constant name, a `getMethod` on a constant class, or the use of an
//! absent class under a `catch`. Its outcome on this class path is known. Constant propagation carries it through
//! locals, fields and helper methods to the branches that depend on it, so both `if (present)` and its `else` get the
//! right verdict. A method in which no probe plays a part has no [`Flow`], and all of it is live.

mod interpret;
mod value;

use std::rc::Rc;

use phin_classfile::bytecode::opcode;
use phin_classfile::descriptor::{class_name, return_type};
use phin_classfile::{Constant, MemberKey, MemberRef};
use phin_link::Member;
use rustc_hash::{FxHashMap, FxHashSet};

use self::value::{Frame, Value};
use super::catches::Catches;
use crate::check::ErrorKind;
use crate::check::class::{Class, MethodId, method_of, number_of, slot};
use crate::check::uses::{Use, Uses, own_field};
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
    /// By the number of a method: whether it is known to have no flow when called in the ordinary way.
    is_plain: Vec<bool>,
    active: Vec<MethodId<'w>>,
    helpers_started: usize,
    /// Counts the questions left open by a cycle or a limit. What depends on one is not remembered.
    gaps: usize,
}

impl<'w> Probes<'w> {
    pub fn flow_of(&mut self, world: &mut World<'w>, method: MethodId<'w>) -> Option<Rc<Flow<'w>>> {
        self.answer(world, Question { method, arguments: Frame::default(), is_caught: false }, None)
    }

    /// For a method whose uses are at hand.
    pub fn flow_with(&mut self, world: &mut World<'w>, method: MethodId<'w>, uses: &Uses) -> Option<Rc<Flow<'w>>> {
        self.answer(world, Question { method, arguments: Frame::default(), is_caught: false }, Some(uses))
    }

    fn answer(&mut self, world: &mut World<'w>, question: Question<'w>, uses: Option<&Uses>) -> Option<Rc<Flow<'w>>> {
        let (method, is_ordinary) = (question.method, !question.is_caught && question.arguments == Frame::default());
        if is_ordinary && *slot(&mut self.is_plain, number_of(method)) {
            return None;
        }
        if let Some(known) = self.flows.get(&question) {
            return known.clone();
        }
        self.helpers_started = if self.active.is_empty() { 0 } else { self.helpers_started + 1 };
        if self.active.len() > DEEPEST || self.helpers_started > MOST_HELPERS || self.active.contains(&method) {
            self.gaps += 1;
            return None;
        }
        self.active.push(method);
        let gaps = self.gaps;
        let is_promising = !is_ordinary
            || match uses {
                Some(uses) => self.may_probe(world, method, uses),
                None => self.may_probe(world, method, &method.class.0.parsed.uses(method.index)),
            };
        let flow = is_promising.then(|| interpret::run(self, world, &question)).flatten().map(Rc::new);
        self.active.pop();
        if gaps == self.gaps || self.active.is_empty() {
            if is_ordinary && flow.is_none() {
                self.is_plain[number_of(method)] = true;
            } else {
                self.flows.insert(question, flow.clone());
            }
        }
        flow
    }

    /// A quick test that spares most methods the interpreter.
    fn may_probe(&mut self, world: &mut World<'w>, id: MethodId<'w>, uses: &Uses) -> bool {
        let code = uses.has_handlers.then(|| method_of(id).code()).flatten();
        let catches = code.map(|code| Catches::of(&id.class.0.parsed.file, &code)).unwrap_or_default();
        if catches.anywhere().tolerates(ErrorKind::NoClassDefFound) {
            return true;
        }
        uses.list.iter().any(|found| found.clue.is_some_and(|clue| self.is_promising(world, id.class, found, clue)))
    }

    fn is_promising(&mut self, world: &mut World<'w>, caller: Class<'w>, found: &Use, clue: Clue) -> bool {
        // What `invokespecial` selects may differ from what it names.
        let target = world.target_of(found).filter(|_| found.opcode != opcode::INVOKESPECIAL).map(|(_, member)| member);
        let named = || caller.0.parsed.file.member_ref(found.index);
        let has_receiver = found.opcode != opcode::INVOKESTATIC;
        match (clue, target) {
            (Clue::Lookup, _) => true,
            (Clue::Flag, Some(field)) => self.value_of(world, field) != Value::Unknown,
            (Clue::Flag, None) => named().is_some_and(|field| {
                self.field_value(world, caller, field, found.opcode == opcode::GETSTATIC) != Value::Unknown
            }),
            (Clue::Outcome, Some(callee)) => is_helper(callee, has_receiver) && self.flow_of(world, callee).is_some(),
            (Clue::Outcome, None) => named()
                .and_then(|callee| helper(world, caller, callee, has_receiver))
                .is_some_and(|helper| self.flow_of(world, helper).is_some()),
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
        let holder = is_flag(&field, is_static).then(|| world.load(accessor.0.loader, field.class_name).ok()).flatten();
        let found =
            holder.and_then(|class| phin_link::lookup_field(class, &MemberKey::new(field.name, field.descriptor)));
        found.map_or(Value::Unknown, |found| self.value_of(world, found))
    }

    fn value_of(&mut self, world: &mut World<'w>, found: Member<Class<'w>>) -> Value<'w> {
        if found.class.is_jdk() {
            return Value::Unknown;
        }
        if let Some(&known) = self.fields.get(&found) {
            return known;
        }
        let (gaps, flags) = (self.gaps, found.field().flags());
        let writers = found.class.0.parsed.writers(found.index);
        let is_own = writers.len() > 0 && (flags.is_final() || !flags.is_public() && !flags.is_protected());
        let flow_of = |index| self.flow_of(world, Member { class: found.class, index });
        let flows: Option<Vec<_>> = is_own.then(|| writers.map(flow_of).collect()).flatten();
        let value = flows.and_then(|flows| {
            let default = (!flags.is_final()).then_some(if found.field().descriptor() == b"Z" {
                Value::Int(0)
            } else {
                Value::Null
            });
            let stored = flows.iter().filter_map(|flow| flow.stores.get(&found.index).copied()).reduce(Value::join);
            // A flag that a successful probe sets is read only afterwards.
            stored.or(default).filter(|_| {
                flags.is_final() || stored.is_none() || stored == default || flags.is_static() && flows.len() == 1
            })
        });
        if gaps == self.gaps {
            self.fields.insert(found, value.unwrap_or_default());
        }
        value.unwrap_or_default()
    }
}

/// Why an instruction may play a part in a probe, as far as its constant tells without loading anything.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::check) enum Clue {
    /// A class's name, or a call that looks up a class or member.
    Lookup,
    Flag,
    /// A call whose result could tell how a probe went.
    Outcome,
}

impl Clue {
    pub fn of(opcode: u8, constant: &Constant<'_>) -> Option<Self> {
        let is_call = matches!(opcode, opcode::INVOKEVIRTUAL..=opcode::INVOKEINTERFACE);
        match (opcode, constant) {
            (opcode::LDC | opcode::LDC_W, Constant::String(text)) => {
                looks_like_class_name(text).then_some(Self::Lookup)
            }
            (_, Constant::Member(callee)) if is_call && is_reflective_lookup(callee) => Some(Self::Lookup),
            (_, Constant::Member(member)) if member.class_name.starts_with(b"java/") => None,
            (_, Constant::Member(callee)) if is_call => tells_outcome(callee.descriptor).then_some(Self::Outcome),
            (opcode::GETSTATIC | opcode::GETFIELD, Constant::Member(field)) => {
                is_flag(field, opcode == opcode::GETSTATIC).then_some(Self::Flag)
            }
            _ => None,
        }
    }
}

fn is_flag(field: &MemberRef<'_>, is_static: bool) -> bool {
    matches!(field.descriptor, b"Z" | b"Ljava/lang/Class;") || is_static && class_name(field.descriptor).is_some()
}

fn is_reflective_lookup(callee: &MemberRef<'_>) -> bool {
    callee.class_name == b"java/lang/Class" && (callee.name == b"forName" || is_member_lookup(callee.name))
        || callee.name == b"loadClass"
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
    is_helper(method, has_receiver).then_some(method)
}

pub(in crate::check) fn is_helper(method: MethodId<'_>, has_receiver: bool) -> bool {
    let flags = method_of(method).flags();
    !method.class.is_jdk()
        && (!has_receiver
            || flags.is_private()
            || flags.is_final()
            || method.class.0.flags.is_final()
            || method_of(method).name() == b"<init>")
}

fn tells_outcome(descriptor: &[u8]) -> bool {
    descriptor.ends_with(b")Z") || returns_class(descriptor)
}

fn returns_class(descriptor: &[u8]) -> bool {
    // The first test is only the quicker one: a class's name may hold a parenthesis.
    descriptor.ends_with(b")Ljava/lang/Class;") && return_type(descriptor) == b"Ljava/lang/Class;"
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
