//! How two copies of a class differ. Debug information and the order of constants make no difference.

use std::collections::BTreeMap;

use phin_classfile::bytecode::{Instruction, instructions};
use phin_classfile::descriptor::{external_name, java_parameters, java_type, return_type};
use phin_classfile::{AccessFlags, ClassFile, Code, Constant, CpIndex};

use super::{SearchPath, Supplier};
use crate::text::lossy;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Identical,
    /// The same members and code in different bytes, as from another compiler run.
    Equivalent,
    /// What the second copy has, lacks or changes, each as a phrase whose subject is that copy.
    Changes(Vec<String>),
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Identical => f.write_str("is identical"),
            Self::Equivalent => f.write_str("has the same members and code"),
            Self::Changes(changes) => f.write_str(&crate::text::abridged(changes.iter().cloned(), 8).join("; ")),
        }
    }
}

impl SearchPath {
    /// Compares two copies of a class or resource.
    pub fn difference(&self, first: &Supplier, second: &Supplier) -> Difference {
        let (Ok(a), Ok(b)) = (self.read(first), self.read(second)) else {
            return Difference::Changes(vec!["cannot be compared, since a copy is unreadable".to_owned()]);
        };
        if a == b {
            return Difference::Identical;
        }
        match (self.outline(first), self.outline(second)) {
            (Some(first), Some(second)) => between(&first, &second),
            _ => {
                let same = a.iter().zip(b.iter()).take_while(|(a, b)| a == b);
                Difference::Changes(vec![format!(
                    "differs from line {} on",
                    same.filter(|(byte, _)| **byte == b'\n').count() + 1
                )])
            }
        }
    }
}

pub fn between(first: &ClassFile, second: &ClassFile) -> Difference {
    if first.bytes() == second.bytes() {
        return Difference::Identical;
    }
    let mut changes = Vec::new();
    let [before, after] = [first, second].map(declaration);
    if before != after {
        changes.push(format!("is `{after}`, not `{before}`"));
    }
    let [before, after] = [first, second].map(members);
    changes.extend(after.keys().filter(|member| !before.contains_key(*member)).map(|member| format!("has {member}")));
    changes.extend(before.keys().filter(|member| !after.contains_key(*member)).map(|member| format!("lacks {member}")));
    for (member, old, new) in before.iter().filter_map(|(member, old)| Some((member, old, after.get(member)?))) {
        if old.modifiers != new.modifiers {
            changes.push(format!("makes {member} {}, not {}", new.modifiers, old.modifiers));
        } else if old.value.map(|value| constant(first, value)) != new.value.map(|value| constant(second, value)) {
            changes.push(format!("gives {member} another value"));
        } else if !steps(first, old.code).eq(steps(second, new.code)) {
            changes.push(format!("has other code in {member}"));
        }
    }
    if changes.is_empty() { Difference::Equivalent } else { Difference::Changes(changes) }
}

/// `void run(int)` or `int count`.
pub fn member_text(name: &[u8], descriptor: &[u8]) -> String {
    if descriptor.starts_with(b"(") {
        format!("{} {}({})", java_type(return_type(descriptor)), lossy(name), java_parameters(descriptor))
    } else {
        format!("{} {}", java_type(descriptor), lossy(name))
    }
}

/// The modifiers that linking cares about.
pub fn modifiers(flags: AccessFlags) -> String {
    let words = [
        (flags.is_public(), "public"),
        (flags.is_protected(), "protected"),
        (flags.is_private(), "private"),
        (flags.is_package_private(), "package-private"),
        (flags.is_static(), "static"),
        (flags.is_final(), "final"),
        (flags.is_abstract() && !flags.is_interface(), "abstract"),
    ];
    words.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
}

/// `public class extends a.B implements c.D`.
pub fn declaration(class: &ClassFile) -> String {
    let sealed = if class.permitted_subclasses().is_some() { " sealed" } else { "" };
    let kind = if class.flags().is_interface() { "interface" } else { "class" };
    let mut text = format!("{}{sealed} {kind}", modifiers(class.flags()));
    if let Some(superclass) = class.super_name().filter(|&name| name != b"java/lang/Object") {
        text += &format!(" extends {}", external_name(superclass));
    }
    if class.interfaces().len() > 0 {
        text += &format!(" implements {}", class.interfaces().map(external_name).collect::<Vec<_>>().join(", "));
    }
    text
}

struct Outline<'a> {
    modifiers: String,
    value: Option<CpIndex>,
    code: Option<Code<'a>>,
}

fn members(class: &ClassFile) -> BTreeMap<String, Outline<'_>> {
    let fields =
        class.fields().map(|field| (field.name(), field.descriptor(), field.flags(), field.constant_value(), None));
    let methods =
        class.methods().map(|method| (method.name(), method.descriptor(), method.flags(), None, method.code()));
    let outline = |(name, descriptor, flags, value, code)| {
        (member_text(name, descriptor), Outline { modifiers: modifiers(flags), value, code })
    };
    fields.chain(methods).map(outline).collect()
}

/// Instructions and handlers, with constants spelt out and positions counted in instructions.
fn steps<'a>(class: &'a ClassFile, code: Option<Code<'a>>) -> impl Iterator<Item = String> + 'a {
    let decoded: Vec<_> = code.into_iter().flat_map(|code| instructions(code.bytes).map_while(Result::ok)).collect();
    let starts: Vec<_> = decoded.iter().map(|&(bci, _)| bci).collect();
    let position = move |bci| starts.partition_point(|&start| start < bci);
    let handlers: Vec<_> = (code.into_iter().flat_map(|code| code.handlers()))
        .map(|row| {
            format!(
                "{:?} {:?}",
                [row.start, row.end, row.handler].map(&position),
                row.catch_type.map(|index| constant(class, index))
            )
        })
        .collect();
    let step = move |(bci, instruction): (usize, Instruction<'_>)| {
        use Instruction::*;
        let opcode = code.map_or(0, |code| code.bytes[bci]);
        match instruction {
            Ldc(index) | Ldc2(index) => constant(class, index),
            Field(_, index)
            | Invoke(_, index)
            | InvokeDynamic(index)
            | New(index)
            | NewReferenceArray(index)
            | MultiNewArray(index, _)
            | CheckCast(index)
            | InstanceOf(index) => {
                format!("{opcode} {}", constant(class, index))
            }
            If { target, .. } | Goto(target) | Jsr(target) => format!("{opcode} {}", position(target)),
            Switch(switch) => {
                let cases: Vec<_> = switch.cases().map(|(key, target)| (key, position(target))).collect();
                format!("{cases:?} {}", position(switch.default_target()))
            }
            other => format!("{other:?}"),
        }
    };
    decoded.into_iter().map(step).chain(handlers)
}

fn constant(class: &ClassFile, index: CpIndex) -> String {
    let plain = |index| match class.constant(index) {
        Constant::MethodHandle { member, .. } => {
            format!("{:?}", class.member_ref(member).map(|it| (it.class_name, it.name, it.descriptor)))
        }
        Constant::Member(member) => format!("{:?}", (member.class_name, member.name, member.descriptor)),
        Constant::Dynamic(dynamic) | Constant::InvokeDynamic(dynamic) => {
            format!("{:?}", (dynamic.name, dynamic.descriptor))
        }
        other => format!("{other:?}"),
    };
    let bootstrap = class.invoke_dynamic(index).and_then(|site| class.bootstrap_method(site.bootstrap));
    [index].into_iter().chain(bootstrap.into_iter().flat_map(|bootstrap| bootstrap.arguments())).map(plain).collect()
}
