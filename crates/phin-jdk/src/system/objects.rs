//! The natives of `Object`, `String`, the references and the floating-point boxes.

use phin_heap::Kind;
use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, KnownField, Obj, Reference, Thread, natives, vm};

use super::threads::timeout;

static REFERENT: KnownField<Reference> = KnownField::new("java/lang/ref/Reference", "referent");

pub(super) static OBJECT: NativeTable = natives! { "java/lang/Object";
    leaf "getClass" "()Ljava/lang/Class;" => class_of;
    leaf "hashCode" "()I" => |object: Obj<'_>| object.identity_hash() as i32;
    entry "clone" "()Ljava/lang/Object;" => clone;
    entry "notify" "()V" => |t: &mut Thread, object: Handle| t.notify(object, false);
    entry "notifyAll" "()V" => |t: &mut Thread, object: Handle| t.notify(object, true);
    entry "wait" "(J)V" => wait;
    entry "wait0" "(J)V" => wait;
};

pub(super) static STRING: NativeTable = natives! { "java/lang/String";
    entry "intern" "()Ljava/lang/String;" => |t: &mut Thread, string: Handle| Ok(t.handle(t.intern_string(t.get(string))));
};

pub(super) static REFERENCE: NativeTable = natives! { "java/lang/ref/Reference";
    leaf "refersTo0" "(Ljava/lang/Object;)Z" => refers_to;
    leaf "clear0" "()V" => clear;
    leaf "hasReferencePendingList" "()Z" => || vm().heap.has_pending_references();
    entry "getAndClearReferencePendingList" "()Ljava/lang/ref/Reference;" => |t: &mut Thread| Ok(t.take_pending_references());
    entry "waitForReferencePendingList" "()V" => wait_for_pending;
};

pub(super) static PHANTOM_REFERENCE: NativeTable = natives! { "java/lang/ref/PhantomReference";
    leaf "clear0" "()V" => clear;
    leaf "refersTo0" "(Ljava/lang/Object;)Z" => refers_to;
};

pub(super) static FLOAT: NativeTable = natives! { "java/lang/Float";
    leaf "floatToRawIntBits" "(F)I" => |bits: i32| bits;
    leaf "intBitsToFloat" "(I)F" => |bits: i32| bits;
};

pub(super) static DOUBLE: NativeTable = natives! { "java/lang/Double";
    leaf "doubleToRawLongBits" "(D)J" => |bits: i64| bits;
    leaf "longBitsToDouble" "(J)D" => |bits: i64| bits;
};

fn class_of(object: Obj<'_>) -> Obj<'_> {
    object.class_mirror()
}

fn clone(t: &mut Thread, object: Handle) -> JResult<Handle> {
    let class = t.get(object).class();
    if !class.is_cloneable() || matches!(class.shape().kind(), Kind::Reference(_)) {
        return Err(t.throw("java/lang/CloneNotSupportedException", class.external_name()));
    }
    t.clone_object(object)
}

fn wait(t: &mut Thread, object: Handle, millis: i64) -> JResult<()> {
    let timeout = timeout(t, millis)?;
    t.wait(object, (millis > 0).then_some(timeout))
}

fn clear(reference: Obj<'_>) {
    reference.set_reference(&REFERENT, Obj::NULL);
}

fn refers_to(reference: Obj<'_>, object: Obj<'_>) -> bool {
    reference.reference(&REFERENT).raw() == object.raw()
}

fn wait_for_pending(t: &mut Thread) -> JResult<()> {
    t.wait_for_pending_references();
    Ok(())
}
