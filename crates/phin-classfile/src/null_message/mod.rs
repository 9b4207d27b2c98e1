//! The message of a `NullPointerException` that an instruction raised (JEP 358): what failed, and which expression
//! was null. Programs log and compare these texts, so they match HotSpot's even where it is odd.

mod origins;

use self::origins::Origins;
use crate::bytecode::{self, FieldOp, Instruction, Kind, ValueType};
use crate::{ClassFile, Code, CpIndex, Method, descriptor, mutf8};

/// How many dereferences of an expression are spelled out.
const DEPTH: usize = 5;
/// `dup` lets a short method compute an expression whose text is huge.
const MOST_TERMS: usize = 10_000;

/// The message for the instruction at `bci` of the method with index `method`. `None` if that instruction
/// dereferences nothing, or calls a constructor, as when a program makes the exception itself.
pub fn describe(class: &ClassFile, method: usize, bci: usize) -> Option<String> {
    let method = class.methods().nth(method)?;
    let code = method.code()?;
    let (action, depth) = failed_action(class, bytecode::decode(code.bytes, bci).ok()?.0)?;
    let origins = Origins::trace(class, code, bci);
    let Some((_, source)) = origins.source(bci, depth) else { return Some(action) };

    let lead = if matches!(source, Instruction::Invoke(..)) { "because the return value of" } else { "because" };
    let mut speller = Speller { method, code, origins: &origins, terms_left: MOST_TERMS };
    Some(match speller.expression(bci, depth, DEPTH) {
        Some(expression) => format!("{action} {lead} \"{expression}\" is null"),
        // HotSpot has begun the clause by the time it finds that it cannot finish it.
        None => format!("{action} {lead} \""),
    })
}

/// What could not be done, and how many stack slots lie above the null reference.
fn failed_action(class: &ClassFile, instruction: Instruction<'_>) -> Option<(String, usize)> {
    let element = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.name() };
    Some(match instruction {
        Instruction::ArrayLoad(kind) => (format!("Cannot load from {} array", element(kind)), 1),
        Instruction::ArrayStore(kind) => (format!("Cannot store to {} array", element(kind)), 1 + kind.slots()),
        Instruction::ArrayLength => ("Cannot read the array length".into(), 0),
        Instruction::Throw => ("Cannot throw exception".into(), 0),
        Instruction::MonitorEnter => ("Cannot enter synchronized block".into(), 0),
        Instruction::MonitorExit => ("Cannot exit synchronized block".into(), 0),
        Instruction::Field(op, index) if !op.is_static() => {
            let field = class.member_ref(index)?;
            let (verb, depth) = if op.is_put() { ("assign", Kind::of(field.descriptor).slots()) } else { ("read", 0) };
            (format!("Cannot {verb} field \"{}\"", mutf8::to_string_lossy(field.name)), depth)
        }
        Instruction::Invoke(kind, index) if kind.has_receiver() => {
            let callee = class.member_ref(index).filter(|callee| callee.name != b"<init>")?;
            (
                format!("Cannot invoke \"{}\"", method_name(class, index)?),
                descriptor::parameter_slots(callee.descriptor),
            )
        }
        _ => return None,
    })
}

struct Speller<'a> {
    method: Method<'a>,
    code: Code<'a>,
    origins: &'a Origins<'a>,
    terms_left: usize,
}

impl Speller<'_> {
    /// The source text of the operand that lies `depth` slots down at `bci`.
    fn expression(&mut self, mut bci: usize, mut depth: usize, detail: usize) -> Option<String> {
        // Subscripts cost no detail and so nest without limit: `a[b[c[0]]]` is unrolled here instead of recursing.
        let (mut text, mut open_brackets) = (String::new(), 0);
        loop {
            let source = self.origins.source(bci, depth).filter(|_| detail > 0 && self.terms_left > 0);
            self.terms_left = self.terms_left.saturating_sub(1);
            if let Some((origin, Instruction::ArrayLoad(Kind::Int | Kind::Reference))) = source {
                text += self.expression(origin, 1, detail - 1).as_deref().unwrap_or("<array>");
                text.push('[');
                (bci, depth, open_brackets) = (origin, 0, open_brackets + 1);
                continue;
            }
            let term = source.and_then(|(origin, instruction)| self.term(bci, origin, instruction, detail));
            if open_brackets == 0 {
                return term;
            }
            return Some(text + term.as_deref().unwrap_or("...") + &"]".repeat(open_brackets));
        }
    }

    /// The value that `instruction`, at `origin`, pushes for the instruction at `user`.
    fn term(&mut self, user: usize, origin: usize, instruction: Instruction<'_>, detail: usize) -> Option<String> {
        let class = self.method.class_file();
        match instruction {
            Instruction::Null => Some("null".into()),
            // HotSpot reads the operand of `sipush` as unsigned.
            Instruction::Int(value) if self.code.bytes[origin] == bytecode::opcode::SIPUSH => {
                Some((value as u16).to_string())
            }
            Instruction::Int(value) => Some(value.to_string()),
            Instruction::Load(ValueType::Int | ValueType::Reference, slot) => Some(self.local(user, origin, slot)),
            Instruction::Field(FieldOp::GetStatic, index) => member_name(class, index),
            Instruction::Field(FieldOp::GetField, index) => {
                let name = mutf8::to_string_lossy(class.member_ref(index)?.name);
                Some(
                    self.expression(origin, 0, detail - 1)
                        .map_or_else(|| name.to_string(), |of| format!("{of}.{name}")),
                )
            }
            Instruction::Invoke(_, index) => method_name(class, index),
            _ => None,
        }
    }

    fn local(&self, user: usize, load: usize, slot: u16) -> String {
        // HotSpot counts the end of a variable's range as part of it.
        let mut variables = self.code.local_variables();
        if let Some(local) = variables.find(|local| local.slot == slot && (local.start..=local.end).contains(&load)) {
            return mutf8::to_string_lossy(local.name).into_owned();
        }
        if !self.origins.was_assigned(user, slot) {
            let mut end = usize::from(!self.method.flags().is_static());
            if usize::from(slot) < end {
                return "this".into();
            }
            for (number, parameter) in (1..).zip(descriptor::parameters(self.method.descriptor())) {
                end += Kind::of(parameter).slots();
                if usize::from(slot) < end {
                    return format!("<parameter{number}>");
                }
            }
        }
        format!("<local{slot}>")
    }
}

fn member_name(class: &ClassFile, index: CpIndex) -> Option<String> {
    let member = class.member_ref(index)?;
    let holder = match member.class_name {
        b"java/lang/Object" => "Object".into(),
        b"java/lang/String" => "String".into(),
        name => descriptor::external_name(name),
    };
    Some(format!("{holder}.{}", mutf8::to_string_lossy(member.name)))
}

fn method_name(class: &ClassFile, index: CpIndex) -> Option<String> {
    // Among parameters the package also goes from names that merely begin so, such as StringBuilder.
    let shorten = |name: String| match name.strip_prefix("java.lang.") {
        Some(simple) if simple.starts_with("Object") || simple.starts_with("String") => simple.to_owned(),
        _ => name,
    };
    let types = descriptor::parameters(class.member_ref(index)?.descriptor).map(descriptor::java_type);
    Some(format!("{}({})", member_name(class, index)?, types.map(shorten).collect::<Vec<_>>().join(", ")))
}
