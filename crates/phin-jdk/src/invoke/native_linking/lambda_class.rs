//! The class of a lambda. Reflection finds the same members in it as in one that the JDK has made.

use phin_classfile::bytecode::opcode::*;
use phin_classfile::descriptor::{self, Kind};
use phin_classfile::writer::words;
use phin_classfile::{AccessFlags, CpIndex, MemberKind, ReferenceKind};

use super::Site;
use super::assembler::{Assembler, OBJECT};
use super::lambda::{Implementation, Lambda, MethodType};

/// Method indexes. Only a lambda that captures something has a factory.
pub(super) const CONSTRUCTOR: usize = 0;
pub(super) const FACTORY: usize = 1;

const SERIALIZED_LAMBDA: &str = "java/lang/invoke/SerializedLambda";
const NOT_SERIALIZABLE: &str = "java/io/NotSerializableException";

/// A captured value's field.
type Capture = (Kind, CpIndex);

pub(super) fn write(name: &[u8], site: &Site<'_>, lambda: &Lambda<'_>) -> Assembler {
    let mut a = Assembler::new(name);
    lambda.interfaces.iter().for_each(|interface| _ = a.class.interface(interface.name()));
    let declare = |(descriptor, number): (&[u8], u32)| {
        let field = format!("arg${number}");
        a.class.field(AccessFlags::PRIVATE | AccessFlags::FINAL, &field, descriptor);
        (Kind::of(descriptor), a.field(name, &field, descriptor))
    };
    let captures: Vec<Capture> = descriptor::parameters(site.descriptor).zip(1..).map(declare).collect();
    let parameters = &site.descriptor[..site.descriptor.len() - descriptor::return_type(site.descriptor).len()];
    let constructor = [parameters, b"V"].concat();

    let this = a.local(Kind::Reference);
    a.get(this).call_constructor(OBJECT, "()V");
    for &(kind, field) in &captures {
        let value = a.local(kind);
        a.get(this).get(value).op_with(PUTFIELD, field);
    }
    a.op(RETURN);
    a.end_method(AccessFlags::PRIVATE, "<init>", &constructor, 3);

    if !captures.is_empty() {
        a.with_class(NEW, name).op(DUP);
        for &(kind, _) in &captures {
            let value = a.local(kind);
            a.get(value);
        }
        a.call_constructor(name, &constructor).op(ARETURN);
        // Reflection passes over a name in angle brackets, as it does `<clinit>`.
        let factory = if crate::versions::LAMBDA_FACTORIES.apply() { "get$Lambda" } else { "<new>" };
        let stack = 2 + descriptor::parameter_slots(&constructor);
        a.end_method(AccessFlags::PRIVATE | AccessFlags::STATIC, factory, site.descriptor, stack);
    }
    lambda.methods.iter().for_each(|method| forward(&mut a, site, lambda, &captures, method));
    if lambda.serializable {
        write_replace(&mut a, site, lambda, &captures);
    } else if lambda.inherits_serializable() {
        refuse_serialization(&mut a, "writeObject", "(Ljava/io/ObjectOutputStream;)V");
        refuse_serialization(&mut a, "readObject", "(Ljava/io/ObjectInputStream;)V");
    }
    a
}

fn forward(a: &mut Assembler, site: &Site<'_>, lambda: &Lambda<'_>, captures: &[Capture], method: &MethodType<'_>) {
    let (implementation, this) = (&lambda.implementation, a.local(Kind::Reference));
    if implementation.kind == ReferenceKind::NewInvokeSpecial {
        a.with_class(NEW, implementation.named.name()).op(DUP);
    }
    captures.iter().for_each(|&(_, field)| _ = a.get(this).op_with(GETFIELD, field));
    let checked = method.signature.parameters.iter().zip(&lambda.instantiated.signature.parameters);
    for ((&declared, &checked), &wanted) in checked.zip(&implementation.signature.parameters[captures.len()..]) {
        let argument = a.local(declared.kind());
        a.get(argument).adapt(declared, checked);
        a.adapt(checked, wanted);
    }
    let slots = call(a, implementation);
    a.adapt(implementation.signature.result, method.signature.result);
    a.return_value(method.signature.result.kind().value_type());
    // A new object and its copy may lie below the arguments, and the last may be wider before it is adapted.
    a.end_method(AccessFlags::PUBLIC, site.name, method.descriptor, slots + 3);
}

/// Gives the slots that the arguments take.
fn call(a: &mut Assembler, implementation: &Implementation) -> usize {
    let &Implementation { kind, method, named, .. } = implementation;
    let constant = if named.is_interface() { MemberKind::InterfaceMethod } else { MemberKind::Method };
    let callee = a.class.pool.member_ref(constant, named.name(), method.name(), method.descriptor());
    let slots = descriptor::parameter_slots(method.descriptor()) + usize::from(implementation.has_receiver());
    match kind {
        ReferenceKind::InvokeStatic => a.op_with(INVOKESTATIC, callee),
        ReferenceKind::NewInvokeSpecial => a.op_with(INVOKESPECIAL, callee),
        _ if named.is_interface() => a.invoke_interface(callee, slots as u8),
        _ => a.op_with(INVOKEVIRTUAL, callee),
    };
    slots
}

fn write_replace(a: &mut Assembler, site: &Site<'_>, lambda: &Lambda<'_>, captures: &[Capture]) {
    let &Implementation { kind, method, declaring, .. } = &lambda.implementation;
    let kind = match kind {
        ReferenceKind::InvokeInterface if !declaring.is_interface() => ReferenceKind::InvokeVirtual,
        kind => kind,
    };
    let (this, host) = (a.local(Kind::Reference), a.class.pool.class(site.caller.name()));
    a.with_class(NEW, SERIALIZED_LAMBDA).op(DUP).ldc(host);
    a.string(site.signature.result.name()).string(site.name).string(lambda.methods[0].descriptor).int(kind as i16);
    a.string(declaring.name()).string(method.name()).string(method.descriptor());
    a.string(lambda.instantiated.descriptor).int(captures.len() as i16);
    a.with_class(ANEWARRAY, OBJECT);
    for (&(kind, field), index) in captures.iter().zip(0..) {
        a.op(DUP).int(index);
        a.get(this).op_with(GETFIELD, field);
        a.box_value(kind);
        a.op(AASTORE);
    }
    let constructor = format!("(Ljava/lang/Class;{}I{}[Ljava/lang/Object;)V", strings(3), strings(4));
    a.call_constructor(SERIALIZED_LAMBDA, constructor).op(ARETURN);
    a.end_method(AccessFlags::PRIVATE | AccessFlags::FINAL, "writeReplace", "()Ljava/lang/Object;", 16);
}

fn strings(count: usize) -> String {
    "Ljava/lang/String;".repeat(count)
}

fn refuse_serialization(a: &mut Assembler, name: &str, descriptor: &str) {
    a.with_class(NEW, NOT_SERIALIZABLE).op(DUP);
    a.string("Non-serializable lambda").call_constructor(NOT_SERIALIZABLE, "(Ljava/lang/String;)V").op(ATHROW);
    let exceptions = words([1, a.class.pool.class(NOT_SERIALIZABLE).0]);
    a.end_method(AccessFlags::PRIVATE | AccessFlags::FINAL, name, descriptor, 3).attribute("Exceptions", exceptions);
}
