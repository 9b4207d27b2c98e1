//! `SwitchBootstraps`: which case of a pattern switch a value selects (JLS 14.11.3).
//!
//! A site takes the value and the first case to try. It gives the first one from there whose label matches, the number
//! of labels if none does, and -1 for null. As for records, the code lives in the boot loader with its classes bound.

use phin_classfile::bytecode::opcode::*;
use phin_classfile::descriptor::Kind;
use phin_classfile::writer::Label;
use phin_classfile::{AccessFlags, Constant};
use phin_vm::{ClassRef, JResult, MethodRef, Thread};

use super::assembler::{Assembler, Local, STRING};
use super::{Site, regular};

const ENUM: &str = "java/lang/Enum";

pub(super) fn link_on_type(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    link(t, site, None)
}

/// Here a string names a constant, and the only class allowed is the enum itself.
pub(super) fn link_on_enum(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let is_enum = |class: &ClassRef| {
        class.flags().intersects(AccessFlags::ENUM) && class.superclass().is_some_and(|s| s.name() == ENUM.as_bytes())
    };
    link(t, site, Some(regular!(site.signature.parameters.first().copied().filter(is_enum))))
}

fn link(t: &mut Thread, site: &Site<'_>, enumeration: Option<ClassRef>) -> JResult<Option<MethodRef>> {
    let [selector, first_case] = *site.signature.parameters else { return Ok(None) };
    let is_usual =
        !selector.is_primitive() && [first_case, site.signature.result].iter().all(|c| c.kind() == Kind::Int);
    regular!((is_usual && crate::versions::PATTERN_SWITCHES.apply()).then_some(()));
    let count = regular!(i16::try_from(site.arguments.len() + 1).ok()) - 1;

    let mut a = Assembler::new("java/lang/runtime/SwitchBootstraps$$Cases");
    let (value, first_case) = (a.local(Kind::Reference), a.local(Kind::Int));
    let (null, cases) = (a.label(), Vec::from_iter((0..=count).map(|case| (i32::from(case), a.label()))));
    a.get(first_case).int(count + 1);
    a.call_static("java/util/Objects", "checkIndex", "(II)I").get(value).branch(IFNULL, null);
    a.switch(&cases, cases[count as usize].1);

    let mut classes = Vec::new();
    for (case, &label) in site.arguments.iter().enumerate() {
        let next = cases[case + 1].1;
        a.bind(cases[case].1);
        match (site.file.constant(label), enumeration) {
            (Constant::Class(_), _) => {
                let (class, stand_in) = (t.resolve_class(site.version, label)?, a.class.pool.class(format!("C{case}")));
                regular!(enumeration.is_none_or(|only| only == class).then_some(()));
                classes.push((stand_in, class));
                a.get(value).op_with(INSTANCEOF, stand_in).branch(IFEQ, next);
            }
            (Constant::String(text), _) => {
                a.string(text).get(value);
                enumeration
                    .inspect(|_| _ = a.with_class(CHECKCAST, ENUM).call_virtual(ENUM, "name", "()Ljava/lang/String;"));
                a.call_virtual(STRING, "equals", "(Ljava/lang/Object;)Z").branch(IFEQ, next);
            }
            (Constant::Integer(number), None) => skip_unless_number(&mut a, value, number, next),
            _ => return Ok(None),
        }
        a.int(case as i16).op(IRETURN);
    }
    a.bind(cases[count as usize].1).int(count).op(IRETURN).bind(null).op(POP).int(-1).op(IRETURN);
    a.end_method(AccessFlags::STATIC, site.name, "(Ljava/lang/Object;I)I", 2);
    let method = regular!(a.define_helper(t, site.caller)?);
    classes.into_iter().for_each(|(stand_in, class)| method.version().bind_class(stand_in, class));
    Ok(Some(method))
}

/// An integer label matches a character or any number of that value.
fn skip_unless_number(a: &mut Assembler, value: Local, number: i32, next: Label) {
    let (other, compare, wanted) = (a.label(), a.label(), a.class.pool.integer(number));
    a.get(value).with_class(INSTANCEOF, "java/lang/Character").branch(IFEQ, other);
    a.get(value)
        .with_class(CHECKCAST, "java/lang/Character")
        .call_virtual("java/lang/Character", "charValue", "()C")
        .branch(GOTO, compare)
        .bind(other);
    a.get(value).with_class(INSTANCEOF, "java/lang/Number").branch(IFEQ, next);
    a.get(value).with_class(CHECKCAST, "java/lang/Number").call_virtual("java/lang/Number", "intValue", "()I");
    a.bind(compare).ldc(wanted).branch(IF_ICMPNE, next);
}
