//! Resolving a class's symbolic references (JVMS 5.4.3), and remembering the results.
//!
//! Each constant has a word, with the address of a class, a method or a cell. A field's cell holds its class and index.
//! A method is tagged if it is for `invokespecial`; where both sorts of call share a constant, the later goes among the
//! call sites. A class, dynamic constant or call site that failed
//! with a `LinkageError` fails in the same way for good. Members do so by nature, as their classes cannot change.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use once_cell::race::OnceBox;
use phin_classfile::bytecode::InvokeKind;
use phin_classfile::{Constant, CpIndex, MemberKind, MemberRef};
use phin_link::{FieldUse, Reference};

use super::{ClassRef, FieldRef, MethodRef, Selection, Version};
use crate::exception::{CAUSE, MESSAGE};
use crate::metadata::RootCell;
use crate::{Handle, JResult, Thread, Thrown, Value, errors, vm};

const SPECIAL: u32 = 1;

/// Most constants are never resolved, so their words are made a group at a time.
const GROUP: usize = 16;
pub(super) type ConstantWords = Box<[OnceBox<[AtomicU32; GROUP]>]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Constant { version: usize, index: CpIndex },
    Call { method: MethodRef, bci: usize },
}

/// The class and message of an error, and those of its cause.
#[derive(Clone)]
pub(super) struct Failure(Vec<(ClassRef, Option<Vec<u8>>)>);

impl ClassRef {
    /// As [`Version::resolved_class`].
    pub fn resolved_class(self, index: CpIndex) -> Option<ClassRef> {
        Version::from(self).resolved_class(index)
    }
}

impl Version {
    fn site(self, index: CpIndex) -> (ClassRef, Site) {
        (self.class, Site::Constant { version: self.id(), index })
    }

    /// Only for a valid index.
    fn constant_word<'a>(self, index: CpIndex) -> &'a AtomicU32 {
        let empty = || (0..self.file().constant_count().div_ceil(GROUP)).map(|_| OnceBox::new()).collect();
        &self.constants().get_or_init(empty)[index.index() / GROUP].get_or_init(Box::default)[index.index() % GROUP]
    }

    /// Zero if the constant is unresolved, or there is none.
    #[inline]
    fn resolution(self, index: CpIndex) -> u32 {
        let group = self.constants().get().and_then(|groups| groups.get(index.index() / GROUP)?.get());
        group.map_or(0, |words| words[index.index() % GROUP].load(Acquire))
    }

    pub fn resolved_class(self, index: CpIndex) -> Option<ClassRef> {
        if index == self.file().this_class() {
            return Some(self.class);
        }
        let word = if self.file().class_name(index).is_some() { self.resolution(index) } else { 0 };
        // SAFETY: a class keeps the classes that it has resolved loaded.
        unsafe { ClassRef::from_address(word) }
    }

    /// Some instruction has resolved the field; another may still be refused it.
    pub fn resolved_field(self, index: CpIndex) -> Option<FieldRef> {
        let word = self.resolved_constant(index)?.word();
        // SAFETY: as above.
        Some(FieldRef { class: unsafe { ClassRef::from_address(word as u32) }?, index: (word >> 32) as usize })
    }

    /// Makes a `CONSTANT_Class` of a generated class mean `class`, whatever its name and whoever may access it.
    pub fn bind_class(self, index: CpIndex, class: ClassRef) {
        self.class.unit.keep_alive(class.unit);
        self.constant_word(index).store(class.address(), Release);
    }

    /// As [`bind_class`](Self::bind_class), for a `Fieldref`.
    pub fn bind_field(self, index: CpIndex, field: FieldRef) {
        self.class.unit.keep_alive(field.class.unit);
        self.remember_field(index, field);
    }

    fn remember_field(self, index: CpIndex, field: FieldRef) {
        if self.resolved_field(index).is_none() {
            let cell = self.class.unit.primitive_cell((field.index as u64) << 32 | u64::from(field.class.address()));
            self.constant_word(index).store(cell.address(), Release);
        }
    }

    /// The record that a call of this `kind` goes through.
    pub fn resolved_method(self, index: CpIndex, kind: InvokeKind) -> Option<MethodRef> {
        let word = self.resolution(index);
        let method = match word & SPECIAL == method_tag(kind) || word == 0 {
            // SAFETY: as above.
            true => unsafe { MethodRef::from_address(word & !SPECIAL) },
            false => self.class.rare.lock().as_ref()?.call_sites.get(&self.site(index).1).copied(),
        };
        method.filter(|method| method.flags().is_static() != kind.has_receiver())
    }

    /// The cell of a loadable constant that is neither a number nor a class.
    pub fn resolved_constant(self, index: CpIndex) -> Option<RootCell> {
        Some(RootCell(self.resolution(index))).filter(|cell| cell.address() != 0)
    }
}

impl MethodRef {
    /// What the `invokedynamic` at `bci` is linked to.
    pub fn linked_call_site(self, bci: usize) -> Option<MethodRef> {
        self.class().rare.lock().as_ref()?.call_sites.get(&Site::Call { method: self, bci }).copied()
    }
}

fn method_tag(kind: InvokeKind) -> u32 {
    if kind == InvokeKind::Special { SPECIAL } else { 0 }
}

impl Thread {
    fn throw_bad_constant(&mut self, class: ClassRef, index: CpIndex) -> Thrown {
        self.throw(errors::VERIFY, format!("Illegal type at constant pool entry {index} in class {class:?}"))
    }

    /// Runs `resolve`, unless the site has failed before, and remembers a `LinkageError` unless the site is `resolved`.
    fn resolve_once<T>(
        &mut self,
        (class, site): (ClassRef, Site),
        resolved: impl Fn() -> Option<T>,
        resolve: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> JResult<T> {
        let known = |_: &Thread| class.rare.lock().as_ref().and_then(|rare| rare.failures.get(&site).cloned());
        self.scope(|t| {
            if let Some(failure) = known(t) {
                return Err(t.throw_again(&failure));
            }
            let thrown = match resolve(t) {
                Ok(result) => return known(t).map_or(Ok(result), |failure| Err(t.throw_again(&failure))),
                Err(thrown) if !t.pending_is(&thrown, errors::LINKAGE) => return Err(thrown),
                Err(thrown) => thrown,
            };
            if let Some(result) = resolved() {
                t.catch(thrown);
                return Ok(result);
            }
            let error = t.pending_exception();
            // HotSpot forgets the cause of a call site's failure.
            let keeps_cause = matches!(site, Site::Constant { .. }) && crate::versions::REMEMBERED_CAUSES.apply();
            let is_kept = |&cause: &crate::Obj<'_>| cause != error && keeps_cause;
            let chain = [Some(error), error.reference(&CAUSE).non_null().filter(is_kept)];
            let describe = |error: crate::Obj<'_>| {
                class.unit.keep_alive(error.class().unit);
                (error.class(), error.reference(&MESSAGE).non_null().map(|message| message.to_mutf8()))
            };
            let failure = Failure(chain.into_iter().flatten().map(describe).collect());
            class.rare().failures.entry(site).or_insert(failure);
            Err(thrown)
        })
    }

    fn throw_again(&mut self, failure: &Failure) -> Thrown {
        self.throw_made(errors::LINKAGE, |t| {
            failure.0.iter().rev().try_fold(Handle::NULL, |cause, (class, message)| {
                let message = message.as_ref().map(|message| t.new_string_from_mutf8(message)).transpose()?;
                t.new_exception(*class, message, cause)
            })
        })
    }

    /// Resolves a `CONSTANT_Class` of a class, or of one of its versions.
    pub fn resolve_class(&mut self, version: impl Into<Version>, index: CpIndex) -> JResult<ClassRef> {
        let version: Version = version.into();
        let class = version.class;
        if let Some(resolved) = version.resolved_class(index) {
            return Ok(resolved);
        }
        let name = version.file().class_name(index).ok_or_else(|| self.throw_bad_constant(class, index))?;
        let resolved = self.resolve_once(
            version.site(index),
            || version.resolved_class(index),
            |t| {
                let resolved = t.load_class_for(class, name)?;
                t.obey(phin_link::check_class_access(class, resolved)).map(|()| resolved)
            },
        )?;
        version.constant_word(index).store(resolved.address(), Release);
        Ok(resolved)
    }

    fn resolve_reference<'a>(
        &mut self,
        version: Version,
        index: CpIndex,
    ) -> JResult<(MemberRef<'a>, Reference<'a, ClassRef>)> {
        let class = version.class;
        let member = version.file().member_ref(index).ok_or_else(|| self.throw_bad_constant(class, index))?;
        let named = self.resolve_class(version, member.class)?;
        Ok((member, Reference { caller: Some(class), class: named, name: member.name, descriptor: member.descriptor }))
    }

    /// Resolves a field for an instruction. Its class is not initialised.
    pub fn resolve_field(&mut self, version: Version, index: CpIndex, instruction: FieldUse<'_>) -> JResult<FieldRef> {
        let suits = |field: &FieldRef| {
            field.flags().is_static() == instruction.op.is_static()
                && !(instruction.op.is_put() && field.flags().is_final())
        };
        if let Some(field) = version.resolved_field(index).filter(suits) {
            return Ok(field);
        }
        let (_, reference) = self.resolve_reference(version, index)?;
        let field = FieldRef::of(phin_link::resolve_field(self, &reference, Some(instruction))?);
        version.remember_field(index, field);
        Ok(field)
    }

    /// Resolves a method to the record that a call of this `kind` goes through. Its class is not initialised.
    pub fn resolve_method(&mut self, version: Version, index: CpIndex, kind: InvokeKind) -> JResult<MethodRef> {
        let class = version.class;
        if let Some(method) = version.resolved_method(index, kind) {
            return Ok(method);
        }
        let (member, reference) = self.resolve_reference(version, index)?;
        let resolved = phin_link::resolve_call(self, &reference, kind, member.kind == MemberKind::InterfaceMethod)?;
        let method = MethodRef::of(resolved);
        let method = match kind {
            _ if method.flags().is_native() && resolved.is_signature_polymorphic() => {
                self.scope(|t| vm().host.link_polymorphic(t, class, method, member.descriptor))?
            }
            InvokeKind::Virtual => method.called_through(reference.class, Selection::Virtual),
            InvokeKind::Interface => method.called_through(reference.class, Selection::Interface),
            InvokeKind::Special if class.is_interface() && member.name != b"<init>" => {
                method.called_through(class, Selection::Special)
            }
            InvokeKind::Special | InvokeKind::Static => method,
        };
        let earlier =
            version.constant_word(index).compare_exchange(0, method.address() | method_tag(kind), AcqRel, Acquire);
        if earlier.is_err_and(|word| word & SPECIAL != method_tag(kind)) {
            version.class.rare().call_sites.entry(version.site(index).1).or_insert(method);
        }
        Ok(method)
    }

    /// Links the `invokedynamic` at `bci`. Of threads that race, the first to finish decides for all.
    pub fn resolve_call_site(&mut self, method: MethodRef, bci: usize, index: CpIndex) -> JResult<MethodRef> {
        if let Some(linked) = method.linked_call_site(bci) {
            return Ok(linked);
        }
        let (class, site) = (method.class(), Site::Call { method, bci });
        let link = |t: &mut Thread| vm().host.link_call_site(t, method, bci, index);
        let linked = self.resolve_once((class, site), || method.linked_call_site(bci), link)?;
        Ok(*class.rare().call_sites.entry(site).or_insert(linked))
    }

    /// The address of a word that holds a loadable constant other than a number.
    pub(crate) fn resolve_constant_cell(&mut self, version: Version, index: CpIndex) -> JResult<u32> {
        let class = version.class;
        let constant = version.file().constant(index);
        if let Constant::Class(_) = constant {
            return Ok(self.resolve_class(version, index)?.mirror_slot() as usize as u32);
        }
        if let Some(cell) = version.resolved_constant(index) {
            return Ok(cell.address());
        }
        let cell = self.resolve_once(
            version.site(index),
            || version.resolved_constant(index),
            |t| {
                let value = match constant {
                    Constant::String(text) => t.intern(text)?.into(),
                    Constant::MethodType(_) | Constant::MethodHandle { .. } | Constant::Dynamic(_) => {
                        vm().host.create_constant(t, version, index)?
                    }
                    _ => return Err(t.throw_bad_constant(class, index)),
                };
                Ok(match value {
                    Value::Object(object) => class.unit.root(t.get(object)),
                    primitive => class.unit.primitive_cell(t.word_of(primitive)),
                })
            },
        )?;
        let earlier = version.constant_word(index).compare_exchange(0, cell.address(), AcqRel, Acquire).err();
        Ok(earlier.unwrap_or(cell.address()))
    }

    /// Has a string constant of a class that has not run stand for `object` instead.
    pub fn patch_string_constant(&self, class: ClassRef, index: CpIndex, object: crate::Obj<'_>) {
        Version::from(class)
            .constant_word(index)
            .store(class.unit.root(object).address(), std::sync::atomic::Ordering::Release);
    }

    /// What `ldc` would push.
    pub fn resolve_constant(&mut self, version: impl Into<Version>, index: CpIndex) -> JResult<Value> {
        let version: Version = version.into();
        use phin_classfile::descriptor::Kind;
        let kind = match version.file().constant(index) {
            Constant::Integer(value) => return Ok(value.into()),
            Constant::Float(value) => return Ok(value.into()),
            Constant::Long(value) => return Ok(value.into()),
            Constant::Double(value) => return Ok(value.into()),
            Constant::Class(_) => {
                return self.resolve_class(version, index).map(|resolved| self.mirror(resolved).into());
            }
            Constant::Dynamic(constant) => Kind::of(constant.descriptor),
            _ => Kind::Reference,
        };
        let cell = RootCell(self.resolve_constant_cell(version, index)?);
        // SAFETY: the cell holds a value of the constant's type.
        Ok(unsafe { self.value_of(kind, cell.word()) })
    }
}
