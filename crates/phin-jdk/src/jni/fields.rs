//! Finding, reading and writing fields.

use std::sync::atomic::Ordering::{Acquire, Release};

use phin_classfile::{MemberKey, mutf8};
use phin_vm::object::Scalar;
use phin_vm::{ClassRef, FieldRef, Handle, Obj, Thread, errors};

use super::Answer;
use crate::boundary::{CText, Zero};
use crate::reflect;

/// A `jfieldID`: the declaring class's address, and above it the field's index.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct FieldId(usize);

impl FieldId {
    fn of(field: FieldRef) -> FieldId {
        FieldId(field.index << 32 | field.class.address() as usize)
    }

    #[inline]
    fn get(self) -> FieldRef {
        // SAFETY: C may use an ID only while its class is loaded.
        let class = unsafe { ClassRef::from_address(self.0 as u32) };
        FieldRef { class: class.expect("native code has passed a null jfieldID"), index: self.0 >> 32 }
    }

    /// The object that holds the field, and the offset in it.
    #[inline]
    fn locate<const STATIC: bool>(self, t: &Thread, object: Handle) -> (Obj<'_>, usize) {
        let field = self.get();
        (if STATIC { field.class.mirror(t) } else { t.get(object) }, field.offset() as usize)
    }
}

impl Zero for FieldId {
    const ZERO: FieldId = FieldId(0);
}

impl Answer for FieldId {}

/// A static field does not hide an instance field here, as it does in resolution.
fn find_field(class: ClassRef, name: &[u8], descriptor: &[u8], is_static: bool) -> Option<FieldRef> {
    let key = MemberKey::new(name, descriptor);
    let found = class.lineage().filter_map(|class| class.file().and_then(|_| phin_link::lookup_field(class, &key)));
    found.map(FieldRef::of).find(|field| field.flags().is_static() == is_static)
}

jni! {
    entry fn get_field_id[const STATIC: bool](t, class: Handle, name: CText<'_>, descriptor: CText<'_>) -> FieldId {
        let class = t.class_of_mirror(class);
        let [name, descriptor] = [name, descriptor].map(|text| text.bytes().unwrap_or_default());
        t.initialise(class)?;
        find_field(class, name, descriptor, STATIC).map(FieldId::of).ok_or_else(|| {
            let [name, descriptor] = [name, descriptor].map(mutf8::to_string_lossy);
            t.throw(errors::NO_SUCH_FIELD, if STATIC || !crate::versions::FULL_JNI_NAMES.apply() { name.into() } else { format!("{class:?}.{name} {descriptor}") })
        })
    }

    entry fn from_reflected_field(t, field: Handle) -> FieldId {
        let field = reflect::field_of(t.get(field));
        t.initialise(field.class).map(|()| FieldId::of(field))
    }

    entry fn to_reflected_field(t, _: Handle, field: FieldId, _: u8) -> Handle {
        reflect::new_field(t, field.get())
    }

    leaf fn get_field[T: Scalar + Zero, const STATIC: bool](t, object: Handle, field: FieldId) -> T {
        let (holder, offset) = field.locate::<STATIC>(t, object);
        holder.load(offset, Acquire)
    }

    leaf fn set_field[T: Scalar, const STATIC: bool](t, object: Handle, field: FieldId, value: T) {
        let (holder, offset) = field.locate::<STATIC>(t, object);
        holder.store(offset, value, Release)
    }

    leaf fn set_boolean_field[const STATIC: bool](t, object: Handle, field: FieldId, value: u8) {
        let (holder, offset) = field.locate::<STATIC>(t, object);
        holder.store(offset, value & 1, Release)
    }

    leaf fn get_object_field[const STATIC: bool](t, object: Handle, field: FieldId) -> Handle {
        let (holder, offset) = field.locate::<STATIC>(t, object);
        t.new_local(holder.load_reference(offset, Acquire))
    }

    leaf fn set_object_field[const STATIC: bool](t, object: Handle, field: FieldId, value: Handle) {
        let (holder, offset) = field.locate::<STATIC>(t, object);
        holder.store(offset, t.get(value).raw(), Release)
    }
}
