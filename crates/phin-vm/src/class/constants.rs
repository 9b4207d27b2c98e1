//! Resolving a class's symbolic references (JVMS 5.4.3), and remembering the results.
//!
//! Each constant has a word: a class's address; a root cell's address; a field's class with its index above; or two
//! methods, that for `invokespecial` above that for the other calls. A class, dynamic constant or call site that failed
//! with a `LinkageError` fails in the same way for good. Members do so by nature, as their classes cannot change.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use phin_classfile::bytecode::InvokeKind;
use phin_classfile::{ClassFile, Constant, CpIndex, MemberKind, MemberRef};
use phin_link::{FieldUse, Reference};

use super::{ClassRef, FieldRef, MethodRef, Selection};
use crate::exception::{CAUSE, MESSAGE};
use crate::metadata::RootCell;
use crate::{Handle, JResult, Thread, Thrown, Value, errors, vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Constant(CpIndex),
    Call { method: MethodRef, bci: usize },
}

/// The class and message of an error, and those of its cause.
#[derive(Clone)]
pub(super) struct Failure(Vec<(ClassRef, Option<Vec<u8>>)>);

fn file_of<'a>(class: ClassRef) -> &'a ClassFile {
    class.file().expect("a class with constants has a file")
}

impl ClassRef {
    /// An index past the pool has a word too, which stays zero.
    fn constant_word<'a>(self, index: CpIndex) -> &'a AtomicU64 {
        let words = self
            .record()
            .constants
            .get_or_init(|| (0..file_of(self).constant_count()).map(|_| AtomicU64::new(0)).collect());
        words.get(index.index()).unwrap_or(&words[0])
    }

    pub fn resolved_class(self, index: CpIndex) -> Option<ClassRef> {
        if index == file_of(self).this_class() {
            return Some(self);
        }
        let word = if file_of(self).class_name(index).is_some() { self.constant_word(index).load(Acquire) } else { 0 };
        // SAFETY: a class keeps the classes that it has resolved loaded.
        unsafe { ClassRef::from_address(word as u32) }
    }

    /// Some instruction has resolved the field; another may still be refused it.
    pub fn resolved_field(self, index: CpIndex) -> Option<FieldRef> {
        let word = self.constant_word(index).load(Acquire);
        // SAFETY: as above.
        Some(FieldRef { class: unsafe { ClassRef::from_address(word as u32) }?, index: (word >> 32) as usize })
    }

    /// Makes a `CONSTANT_Class` of a generated class mean `class`, whatever its name and whoever may access it.
    pub fn bind_class(self, index: CpIndex, class: ClassRef) {
        self.unit.keep_alive(class.unit);
        self.constant_word(index).store(class.address().into(), Release);
    }

    /// As [`bind_class`](Self::bind_class), for a `Fieldref`.
    pub fn bind_field(self, index: CpIndex, field: FieldRef) {
        self.unit.keep_alive(field.class.unit);
        self.constant_word(index).store(field_word(field), Release);
    }

    /// The record that a call of this `kind` goes through.
    pub fn resolved_method(self, index: CpIndex, kind: InvokeKind) -> Option<MethodRef> {
        let word = self.constant_word(index).load(Acquire) >> method_shift(kind);
        // SAFETY: as above.
        unsafe { MethodRef::from_address(word as u32) }
            .filter(|method| method.flags().is_static() != kind.has_receiver())
    }

    /// The cell of a loadable constant that is neither a number nor a class.
    pub fn resolved_constant(self, index: CpIndex) -> Option<RootCell> {
        Some(RootCell(self.constant_word(index).load(Acquire) as u32)).filter(|cell| cell.address() != 0)
    }
}

impl MethodRef {
    /// What the `invokedynamic` at `bci` is linked to.
    pub fn linked_call_site(self, bci: usize) -> Option<MethodRef> {
        self.class().rare.lock().as_ref()?.call_sites.get(&Site::Call { method: self, bci }).copied()
    }
}

fn field_word(field: FieldRef) -> u64 {
    (field.index as u64) << 32 | u64::from(field.class.address())
}

fn method_shift(kind: InvokeKind) -> u32 {
    if kind == InvokeKind::Special { 32 } else { 0 }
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
            let is_kept = |&cause: &crate::Obj<'_>| cause != error && matches!(site, Site::Constant(_));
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

    /// Resolves a `CONSTANT_Class` of `class`.
    pub fn resolve_class(&mut self, class: ClassRef, index: CpIndex) -> JResult<ClassRef> {
        if let Some(resolved) = class.resolved_class(index) {
            return Ok(resolved);
        }
        let name = file_of(class).class_name(index).ok_or_else(|| self.throw_bad_constant(class, index))?;
        let resolved = self.resolve_once(
            (class, Site::Constant(index)),
            || class.resolved_class(index),
            |t| {
                let resolved = t.load_class_for(class, name)?;
                t.obey(phin_link::check_class_access(class, resolved)).map(|()| resolved)
            },
        )?;
        class.constant_word(index).store(resolved.address().into(), Release);
        Ok(resolved)
    }

    fn resolve_reference<'a>(
        &mut self,
        class: ClassRef,
        index: CpIndex,
    ) -> JResult<(MemberRef<'a>, Reference<'a, ClassRef>)> {
        let member = file_of(class).member_ref(index).ok_or_else(|| self.throw_bad_constant(class, index))?;
        let named = self.resolve_class(class, member.class)?;
        Ok((member, Reference { caller: Some(class), class: named, name: member.name, descriptor: member.descriptor }))
    }

    /// Resolves a field for an instruction. Its class is not initialised.
    pub fn resolve_field(&mut self, class: ClassRef, index: CpIndex, instruction: FieldUse<'_>) -> JResult<FieldRef> {
        let suits = |field: &FieldRef| {
            field.flags().is_static() == instruction.op.is_static()
                && !(instruction.op.is_put() && field.flags().is_final())
        };
        if let Some(field) = class.resolved_field(index).filter(suits) {
            return Ok(field);
        }
        let (_, reference) = self.resolve_reference(class, index)?;
        let field = FieldRef::of(phin_link::resolve_field(self, &reference, Some(instruction))?);
        class.constant_word(index).store(field_word(field), Release);
        Ok(field)
    }

    /// Resolves a method to the record that a call of this `kind` goes through. Its class is not initialised.
    pub fn resolve_method(&mut self, class: ClassRef, index: CpIndex, kind: InvokeKind) -> JResult<MethodRef> {
        if let Some(method) = class.resolved_method(index, kind) {
            return Ok(method);
        }
        let (member, reference) = self.resolve_reference(class, index)?;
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
        let shift = method_shift(kind);
        let fill = |word: u64| ((word >> shift) as u32 == 0).then_some(word | u64::from(method.address()) << shift);
        _ = class.constant_word(index).fetch_update(AcqRel, Acquire, fill);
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
    pub(crate) fn resolve_constant_cell(&mut self, class: ClassRef, index: CpIndex) -> JResult<u32> {
        let constant = file_of(class).constant(index);
        if let Constant::Class(_) = constant {
            return Ok(self.resolve_class(class, index)?.mirror_slot() as usize as u32);
        }
        if let Some(cell) = class.resolved_constant(index) {
            return Ok(cell.address());
        }
        let cell = self.resolve_once(
            (class, Site::Constant(index)),
            || class.resolved_constant(index),
            |t| {
                let value = match constant {
                    Constant::String(text) => t.intern(text)?.into(),
                    Constant::MethodType(_) | Constant::MethodHandle { .. } | Constant::Dynamic(_) => {
                        vm().host.create_constant(t, class, index)?
                    }
                    _ => return Err(t.throw_bad_constant(class, index)),
                };
                Ok(match value {
                    Value::Object(object) => class.unit.root(t.get(object)),
                    primitive => class.unit.primitive_cell(t.word_of(primitive)),
                })
            },
        )?;
        let earlier = class.constant_word(index).compare_exchange(0, cell.address().into(), AcqRel, Acquire).err();
        Ok(earlier.map_or(cell.address(), |word| word as u32))
    }

    /// What `ldc` would push.
    pub fn resolve_constant(&mut self, class: ClassRef, index: CpIndex) -> JResult<Value> {
        use phin_classfile::descriptor::Kind;
        let kind = match file_of(class).constant(index) {
            Constant::Integer(value) => return Ok(value.into()),
            Constant::Float(value) => return Ok(value.into()),
            Constant::Long(value) => return Ok(value.into()),
            Constant::Double(value) => return Ok(value.into()),
            Constant::Class(_) => return self.resolve_class(class, index).map(|resolved| self.mirror(resolved).into()),
            Constant::Dynamic(constant) => Kind::of(constant.descriptor),
            _ => Kind::Reference,
        };
        let cell = RootCell(self.resolve_constant_cell(class, index)?);
        // SAFETY: the cell holds a value of the constant's type.
        Ok(unsafe { self.value_of(kind, cell.word()) })
    }
}
