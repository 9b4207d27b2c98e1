//! `MemberName`: the JDK's name for a field or method, and what the VM records in it.
//!
//! For a method, `vmtarget` is the record that the `linkTo*` stubs enter. For a field, it is zero and `vmindex` is the
//! offset. Either way `vmholder` is a mirror that keeps the member loaded.

use phin_classfile::ReferenceKind;
use phin_vm::class::Selection;
use phin_vm::{ClassRef, FieldRef, Handle, JResult, KnownField, MethodRef, Obj, Reference, Thread, errors};

use crate::reflect;

pub(super) const MEMBER_NAME: &str = "java/lang/invoke/MemberName";

pub(super) static CLASS: KnownField<Reference> = KnownField::new(MEMBER_NAME, "clazz");
pub(super) static NAME: KnownField<Reference> = KnownField::new(MEMBER_NAME, "name");
pub(super) static TYPE: KnownField<Reference> = KnownField::new(MEMBER_NAME, "type");
pub(super) static OFFSET: KnownField<u32> = KnownField::new(MEMBER_NAME, "vmindex");
pub(super) static HOLDER: KnownField<Reference> = KnownField::new(MEMBER_NAME, "vmholder");
static FLAGS: KnownField<u32> = KnownField::new(MEMBER_NAME, "flags");
static TARGET: KnownField<u32> = KnownField::new(MEMBER_NAME, "vmtarget");

pub(super) const IS_METHOD: u32 = 1 << 16;
const IS_CONSTRUCTOR: u32 = 1 << 17;
const IS_FIELD: u32 = 1 << 18;
const CALLER_SENSITIVE: u32 = 1 << 20;
const TRUSTED_FINAL: u32 = 1 << 21;
const KIND_SHIFT: u32 = 24;
/// The access flags of JVMS tables 4.6-A and 4.5-A.
const METHOD_MODIFIERS: u32 = 0x1dff;
const FIELD_MODIFIERS: u32 = 0x50df;

/// A resolved member.
#[derive(Clone, Copy)]
pub(super) enum Member {
    Field {
        field: FieldRef,
        is_setter: bool,
    },
    /// `dispatched_on` is the class or interface that a virtual call names.
    Method {
        method: MethodRef,
        dispatched_on: Option<ClassRef>,
    },
}

impl Member {
    /// The method as reflection calls it: on its receiver, if it can be overridden.
    pub fn declared(method: MethodRef) -> Member {
        Member::Method { method, dispatched_on: Some(method.class()) }
    }

    /// The class that the JDK takes to declare the member.
    pub fn class(self) -> ClassRef {
        match self {
            Member::Field { field, .. } => field.class,
            Member::Method { method, dispatched_on } => entry_of(method, dispatched_on).0,
        }
    }

    pub fn store(self, t: &Thread, name: Obj<'_>) {
        let (class, flags) = match self {
            Member::Field { field, is_setter } => {
                name.set(&OFFSET, field.offset());
                (field.class, field_flags(t, field, is_setter))
            }
            Member::Method { method, dispatched_on } => {
                let (class, target, kind) = entry_of(method, dispatched_on);
                name.set(&TARGET, target.address());
                (class, method_flags(method, kind))
            }
        };
        name.set(&FLAGS, flags);
        name.set_reference(&CLASS, class.mirror(t));
        name.set_reference(&HOLDER, class.mirror(t));
    }
}

/// The class that the JDK is told of, the record to enter, and how.
fn entry_of(method: MethodRef, dispatched_on: Option<ClassRef>) -> (ClassRef, MethodRef, ReferenceKind) {
    let holder = method.class();
    match dispatched_on.filter(|_| !method.is_fixed()) {
        _ if method.flags().is_static() => (holder, method, ReferenceKind::InvokeStatic),
        None => (holder, method, ReferenceKind::InvokeSpecial),
        Some(_) if !holder.is_interface() => (holder, method, ReferenceKind::InvokeVirtual),
        // The handle's own form checks that the receiver implements the named interface.
        Some(named) if named.is_interface() => (holder, method, ReferenceKind::InvokeInterface),
        Some(named) => (named, method.called_through(named, Selection::Virtual), ReferenceKind::InvokeVirtual),
    }
}

/// The flags of a stack frame's method, which are those of a `MemberName` and one more.
pub fn frame_flags(method: MethodRef) -> u32 {
    const HIDDEN: u32 = 1 << 22;
    method_flags(method, ReferenceKind::InvokeSpecial) & ((1 << KIND_SHIFT) - 1)
        | if method.is_hidden() { HIDDEN } else { 0 }
}

fn method_flags(method: MethodRef, kind: ReferenceKind) -> u32 {
    let sort = if method.name() == b"<init>" { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitive = if method.is_caller_sensitive() { CALLER_SENSITIVE } else { 0 };
    u32::from(method.flags().bits()) & METHOD_MODIFIERS | sort | sensitive | (kind as u32) << KIND_SHIFT
}

fn field_flags(t: &Thread, field: FieldRef, is_setter: bool) -> u32 {
    let flags = field.flags();
    let kind = match (flags.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (true, false) => ReferenceKind::GetStatic,
        (false, true) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trusted = if reflect::is_trusted_final(t, field) { TRUSTED_FINAL } else { 0 };
    u32::from(flags.bits()) & FIELD_MODIFIERS | IS_FIELD | trusted | (kind as u32) << KIND_SHIFT
}

pub(super) fn reference_kind(name: Obj<'_>) -> Option<ReferenceKind> {
    ReferenceKind::from_u8((name.get(&FLAGS) >> KIND_SHIFT & 0xf) as u8)
}

/// Makes a blank `MemberName` stand for `method`. The JDK asks for its name and type when it needs them.
pub fn init_member_name(t: &mut Thread, member_name: Handle, method: MethodRef) -> JResult<()> {
    Member::declared(method).store(t, t.get(member_name));
    Ok(())
}

/// The declared method, unless the name is unresolved or a field's.
pub fn method_of_member_name(name: Obj<'_>) -> Option<MethodRef> {
    // SAFETY: only `Member::store` writes the field, and the holder beside it keeps the record loaded.
    unsafe { MethodRef::from_address(name.get(&TARGET)) }.map(MethodRef::declared)
}

pub(super) fn field_of_member_name(name: Obj<'_>) -> Option<FieldRef> {
    let is_static = name.get(&FLAGS) & u32::from(phin_classfile::AccessFlags::STATIC.bits()) != 0;
    let holder = name.reference(&HOLDER).non_null().filter(|_| name.get(&FLAGS) & IS_FIELD != 0)?.mirrored_class();
    holder.fields().find(|field| field.offset() == name.get(&OFFSET) && field.flags().is_static() == is_static)
}

/// Fills in whichever of the class, name and type the JDK has left null.
pub(super) fn expand(t: &mut Thread, member: Handle) -> JResult<()> {
    let method = method_of_member_name(t.get(member));
    let (class, name, descriptor) = match (method, field_of_member_name(t.get(member))) {
        (Some(method), _) => (method.class(), method.name(), method.descriptor()),
        (_, Some(field)) => (field.class, field.declaration().name(), field.declaration().descriptor()),
        _ => return Err(t.throw(errors::INTERNAL, "nothing to expand")),
    };
    if t.get(member).reference(&CLASS).is_null() {
        t.get(member).set_reference(&CLASS, class.mirror(t));
    }
    for (field, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if t.get(member).reference(field).is_null() {
            let text = t.intern(text)?;
            t.get(member).set_reference(field, t.get(text));
        }
    }
    Ok(())
}
