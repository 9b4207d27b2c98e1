//! `ObjectMethods`: a record's `equals`, `hashCode` and `toString`.
//!
//! The code lives in the boot loader, with its references to the record bound beforehand. So it needs no place in the
//! record's nest, whose host may never be loaded.

use phin_classfile::bytecode::opcode::*;
use phin_classfile::descriptor::Kind;
use phin_classfile::{AccessFlags, CpIndex, ReferenceKind};
use phin_vm::{ClassRef, FieldRef, JResult, KnownMethod, MethodRef, Thread};

use super::assembler::{Assembler, Local, STRING, erased};
use super::conversions::wrapper;
use super::{Site, concat, regular};
use crate::invoke::constants::HandleConstant;
use crate::invoke::member_name::Member;
use crate::invoke::types;

const OBJECTS: &str = "java/util/Objects";
/// What the generated class calls the record.
const RECORD: &str = "java/lang/Record";

static SIMPLE_NAME: KnownMethod = KnownMethod::new("java/lang/Class", "getSimpleName", "()Ljava/lang/String;");

/// A field of the record, and the constant that will be bound to it.
type Component = (FieldRef, CpIndex);

pub(super) fn link(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let (record, (&[class, names], getters)) = (site.caller, regular!(site.arguments.split_first_chunk()));
    let names = regular!(site.string(names).filter(|_| class == site.file.this_class()));
    let mut a = Assembler::new("java/lang/Record$$Methods");
    let mut components = Vec::new();
    for &getter in getters {
        let field = regular!(resolve_getter(t, site, getter)?);
        components.push((field, a.field(RECORD, field.index.to_string(), erased(field.kind()))));
    }
    let (this, record_constant) = (a.local(Kind::Reference), a.class.pool.class(RECORD));
    let (&receiver, others) = regular!(site.signature.parameters.split_first());
    let (signature, stack) = match (site.name, others, site.signature.result.name()) {
        _ if receiver != record => return Ok(None),
        (b"equals", [other], b"boolean") if other.name() == b"java/lang/Object" => {
            equals(&mut a, this, &components);
            ("(Ljava/lang/Object;Ljava/lang/Object;)Z", 4)
        }
        (b"hashCode", [], b"int") => {
            hash_code(&mut a, this, &components);
            ("(Ljava/lang/Object;)I", 3)
        }
        (b"toString", [], b"java/lang/String") => {
            let texts = regular!(labels(t, record, names)?.filter(|texts| texts.len() == components.len() + 1));
            to_string(&mut a, this, &components, &texts);
            ("(Ljava/lang/Object;)Ljava/lang/String;", concat::STACK)
        }
        _ => return Ok(None),
    };
    a.end_method(AccessFlags::STATIC, site.name, signature, stack);
    let method = regular!(a.define_helper(t, record)?);
    method.version().bind_class(record_constant, record);
    components.into_iter().for_each(|(field, constant)| method.version().bind_field(constant, field));
    Ok(Some(method))
}

fn resolve_getter(t: &mut Thread, site: &Site<'_>, index: CpIndex) -> JResult<Option<FieldRef>> {
    let getter = HandleConstant::resolve(t, site.version, regular!(site.is_handle(index).then_some(index)))?;
    let (ReferenceKind::GetField, Some(Member::Field { field, .. })) = (getter.kind, getter.member) else {
        return Ok(None);
    };
    types::resolve_type(t, site.caller, getter.reference.descriptor)?;
    Ok((getter.named == site.caller && field.class == site.caller && !field.flags().is_static()).then_some(field))
}

/// The texts around the components' values.
fn labels(t: &mut Thread, record: ClassRef, names: &[u8]) -> JResult<Option<Vec<Vec<u8>>>> {
    let simple_name = SIMPLE_NAME.call(t, &[t.mirror(record).into()])?.object();
    let mut lead = [&*t.get(simple_name).to_mutf8(), b"["].concat();
    // The JDK passes the names through `String.format`, and splits off empty ones.
    if lead.contains(&b'%') || names.contains(&b'%') || names.ends_with(b";") {
        return Ok(None);
    }
    let mut texts = Vec::new();
    for name in names.split(|&byte| byte == b';').filter(|_| !names.is_empty()) {
        texts.push([&*std::mem::replace(&mut lead, b", ".to_vec()), name, b"="].concat());
    }
    texts.push(if texts.is_empty() { [&*lead, b"]"].concat() } else { b"]".to_vec() });
    Ok(Some(texts))
}

fn equals(a: &mut Assembler, this: Local, components: &[Component]) {
    let (other, equal, unequal) = (a.local(Kind::Reference), a.label(), a.label());
    a.get(this).get(other).branch(IF_ACMPEQ, equal);
    a.get(other).with_class(INSTANCEOF, RECORD).branch(IFEQ, unequal);
    a.get(other).with_class(CHECKCAST, RECORD).set(other);
    // The JDK compares the last component first.
    for &(field, constant) in components.iter().rev() {
        a.get(this).op_with(GETFIELD, constant);
        a.get(other).op_with(GETFIELD, constant);
        let differs = match field.kind() {
            Kind::Reference => {
                a.call_static(OBJECTS, "equals", "(Ljava/lang/Object;Ljava/lang/Object;)Z");
                IFEQ
            }
            kind @ (Kind::Float | Kind::Double) => {
                a.call_static(wrapper(kind), "compare", format!("({0}{0})I", erased(kind)));
                IFNE
            }
            Kind::Long => {
                a.op(LCMP);
                IFNE
            }
            _ => IF_ICMPNE,
        };
        a.branch(differs, unequal);
    }
    a.bind(equal).int(1).op(IRETURN).bind(unequal).int(0).op(IRETURN);
}

fn hash_code(a: &mut Assembler, this: Local, components: &[Component]) {
    a.int(0);
    for &(field, constant) in components {
        a.int(31).op(IMUL);
        a.get(this).op_with(GETFIELD, constant);
        match field.kind() {
            Kind::Byte | Kind::Char | Kind::Short | Kind::Int => {}
            Kind::Reference => _ = a.call_static(OBJECTS, "hashCode", "(Ljava/lang/Object;)I"),
            kind => _ = a.call_static(wrapper(kind), "hashCode", format!("({})I", erased(kind))),
        }
        a.op(IADD);
    }
    a.op(IRETURN);
}

fn to_string(a: &mut Assembler, this: Local, components: &[Component], texts: &[Vec<u8>]) {
    let load = |&(field, constant): &Component| {
        a.get(this).op_with(GETFIELD, constant);
        let kind = match field.kind() {
            Kind::Reference => {
                a.call_static(OBJECTS, "toString", concat::value_of(Kind::Reference)).spell_null();
                Kind::Reference
            }
            kind @ (Kind::Float | Kind::Double) => {
                a.call_static(STRING, "valueOf", concat::value_of(kind));
                Kind::Reference
            }
            integral => integral,
        };
        let value = a.local(kind);
        a.set(value);
        value
    };
    let values: Vec<Local> = components.iter().map(load).collect();
    a.concatenate(texts, &values);
}
