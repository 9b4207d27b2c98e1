//! A second thread that reads, verifies and resolves what the check will probably need.
//!
//! It has a [`World`] of its own over the same files, and leaves only its successes with them. The check never waits
//! for it, does whatever is not ready, and still loads each class itself. So the scout changes the speed of a check and
//! never its result.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};

use phin_classfile::bytecode::{FieldOp, Instruction, InvokeKind};
use phin_classfile::{Constant, MemberKind, Method};
use phin_link::{FieldUse, Member, Reference};
use rustc_hash::FxHashSet;

use super::class::{Class, MethodId, method_of, slot};
use super::reach::{Clue, is_helper};
use super::reader::{FileId, Parsed};
use super::uses::{Target, Use, Uses};
use super::world::World;
use crate::supply::LoaderId;

/// Waking the scout costs more than most hints save.
const BATCH: usize = 16;
const CACHE_LINE: usize = 64;

/// The code of the method with this index will be read.
pub(super) struct Hint<'w>(pub LoaderId, pub &'w Parsed<'w>, pub usize);

pub(super) struct Hints<'w> {
    sender: Option<Sender<Vec<Hint<'w>>>>,
    batch: Vec<Hint<'w>>,
}

impl<'w> Hints<'w> {
    pub fn new(sender: Sender<Vec<Hint<'w>>>) -> Self {
        Self { sender: Some(sender), batch: Vec::new() }
    }

    pub fn give(&mut self, hint: Hint<'w>) {
        self.batch.push(hint);
        if self.batch.len() == BATCH {
            let batch = std::mem::replace(&mut self.batch, Vec::with_capacity(BATCH));
            // There may be no scout.
            self.sender.take_if(|sender| sender.send(batch).is_err());
        }
    }

    pub fn close(&mut self) {
        self.sender = None;
    }
}

pub(super) struct Scout<'w> {
    world: World<'w>,
    /// By constant: the last class and opcode that used one of this index, and what came of it.
    recent: Vec<Option<(FileId, u8, Option<Use>)>>,
    /// By [`FileId`].
    is_warmed: Vec<bool>,
    /// The method at hand, and those that the search for probes in it will read.
    pending: Vec<MethodId<'w>>,
    /// The fields whose writers have been pending.
    flags: FxHashSet<Member<Class<'w>>>,
}

impl<'w> Scout<'w> {
    pub fn new(world: World<'w>) -> Self {
        Self { world, recent: Vec::new(), is_warmed: Vec::new(), pending: Vec::new(), flags: FxHashSet::default() }
    }

    /// Returns when there are no more hints, or once the check `is_finished`.
    pub fn run(&mut self, hints: Receiver<Vec<Hint<'_>>>, is_finished: &AtomicBool) {
        for Hint(loader, parsed, index) in hints.into_iter().flatten().take_while(|_| !is_finished.load(Relaxed)) {
            if parsed.notes(index).is_read.load(Relaxed) {
                continue;
            }
            let class =
                self.world.defined(parsed.id).or_else(|| self.world.load(Some(loader), parsed.file.name()).ok());
            self.pending
                .extend(class.filter(|class| class.0.parsed.id == parsed.id).map(|class| Member { class, index }));
            while let Some(method) = self.pending.pop().filter(|_| !is_finished.load(Relaxed)) {
                let uses = &method.class.0.parsed.notes(method.index).uses;
                if uses.get().is_none() {
                    _ = uses.set(self.uses_of(method.class, method_of(method)));
                }
            }
        }
    }

    fn uses_of(&mut self, class: Class<'w>, method: Method<'w>) -> Uses {
        let parsed = class.0.parsed;
        if !std::mem::replace(slot(&mut self.is_warmed, parsed.id.index()), true) {
            // One pass brings the file into the processor's cache much sooner than the scattered reads below would.
            black_box(parsed.file.bytes().iter().step_by(CACHE_LINE).fold(0, |all, byte| all ^ byte));
        }
        self.recent.resize(self.recent.len().max(parsed.file.constant_count()), None);
        Uses::gather(method, |found, instruction| {
            let Use { bci, index, opcode, .. } = found;
            if let Some(&Some((file, known_opcode, known))) = self.recent.get(index.index())
                && (file, known_opcode) == (parsed.id, opcode)
            {
                return known.map(|known| Use { bci, ..known });
            }
            let constant = parsed.file.constant(index);
            let found = found.of(&constant).and_then(|found| {
                match self.resolve(class, method, instruction, constant, found.clue) {
                    Some((_, Effect::None)) if found.clue.is_none() => None,
                    resolved => Some(Use { target: resolved.map(|(target, _)| target), ..found }),
                }
            });
            // Whether a field may be written depends on the method.
            let is_put = matches!(instruction, Instruction::Field(op, _) if op.is_put());
            if let Some(recent) = self.recent.get_mut(index.index()).filter(|_| !is_put) {
                *recent = Some((parsed.id, opcode, found));
            }
            found
        })
    }

    /// `None` leaves the instruction to the check: it fails, or may load more than the class that it names.
    fn resolve(
        &mut self,
        caller: Class<'w>,
        method: Method<'w>,
        instruction: Instruction<'w>,
        constant: Constant<'w>,
        clue: Option<Clue>,
    ) -> Option<(Target, Effect)> {
        let (name, member) = match constant {
            Constant::Class(name) => (name, None),
            Constant::Member(member) => (member.class_name, Some(member)),
            _ => return None,
        };
        let named = self.world.resolve_class(caller, name).ok().filter(|named| named.0.file.is_some())?;
        let target = |holder: Class<'w>, member: usize| Target {
            named: named.0.parsed.id,
            holder: holder.0.parsed.id,
            member: member as u16,
        };
        let is_loaded = named.is_jdk() || named == caller && !named.0.is_contested;
        let effect = |is_inert| if is_loaded && is_inert { Effect::None } else { Effect::Some };
        let Some(member) = member else {
            let creates = matches!(instruction, Instruction::New(_));
            if creates {
                phin_link::check_instantiable(named).ok()?;
                self.world.verify_ahead(named);
            }
            let names_class = !matches!(instruction, Instruction::Field(..) | Instruction::Invoke(..));
            return names_class.then(|| (target(named, 0), effect(!creates || named.is_jdk())));
        };
        let reference =
            Reference { caller: Some(caller), class: named, name: member.name, descriptor: member.descriptor };
        let (found, flags, is_inert) = match instruction {
            Instruction::Field(op, _) => {
                let field_use = FieldUse { op, method: if op.is_put() { method.name() } else { b"" } };
                let field = phin_link::resolve_field(&mut self.world, &reference, Some(field_use)).ok()?;
                if clue.is_some() && !field.class.is_jdk() && self.flags.insert(field) {
                    self.pending
                        .extend(field.class.0.parsed.writers(field.index).map(|index| Member { index, ..field }));
                }
                (field, field.field().flags(), named.is_jdk() || matches!(op, FieldOp::GetField | FieldOp::PutField))
            }
            Instruction::Invoke(kind, _) => {
                let is_interface = member.kind == MemberKind::InterfaceMethod;
                let callee = phin_link::resolve_call(&mut self.world, &reference, kind, is_interface).ok()?;
                if clue == Some(Clue::Outcome) && is_helper(callee, kind.has_receiver()) {
                    self.pending.push(callee);
                }
                let flags = callee.method().flags();
                (callee, flags, named.is_jdk() && (kind == InvokeKind::Static || !flags.is_abstract()))
            }
            _ => return None,
        };
        if flags.is_static() {
            self.world.verify_ahead(found.class);
        }
        // Access to another class's private member loads the hosts of both nests.
        (!flags.is_private() || found.class == caller).then(|| (target(found.class, found.index), effect(is_inert)))
    }
}

/// Whether an instruction that resolves may load, initialise or call anything outside the JDK.
enum Effect {
    None,
    Some,
}
