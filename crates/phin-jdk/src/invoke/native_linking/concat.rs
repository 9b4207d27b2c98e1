//! `StringConcatFactory`. The code measures the pieces, then fills one array of the exact size from its end, with the
//! same methods of `StringConcatHelper` that the JDK's handles would call.

use phin_classfile::bytecode::opcode::{ACONST_NULL, ARETURN, DUP, IFNONNULL, LDC2_W, POP};
use phin_classfile::descriptor::{self, Kind};
use phin_classfile::{AccessFlags, mutf8};
use phin_vm::{ClassRef, JResult, KnownMethod, MethodRef, Thread, classes};

use super::assembler::{Assembler, Local, STRING, erased};
use super::conversions::is_assignable;
use super::{Site, regular};

const HELPER: &str = "java/lang/StringConcatHelper";
const STRING_TYPE: &str = "Ljava/lang/String;";
/// The tags in a recipe, which modified UTF-8 leaves as single bytes.
const ARGUMENT: u8 = 1;
const CONSTANT: u8 = 2;
/// The factory's limit.
const MOST_SLOTS: usize = 200;
/// The operand stack that [`Assembler::concatenate`] needs.
pub(super) const STACK: usize = 7;

static COPY: KnownMethod = KnownMethod::new(HELPER, "newStringOf", "(Ljava/lang/Object;)Ljava/lang/String;");
static JOIN: KnownMethod =
    KnownMethod::new(HELPER, "simpleConcat", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;");

pub(super) fn link_plain(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let texts = vec![Vec::new(); site.signature.parameters.len() + 1];
    if site.arguments.is_empty() { link(t, site, &texts) } else { Ok(None) }
}

pub(super) fn link_with_recipe(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let strings: Vec<&[u8]> = regular!(site.arguments.iter().map(|&index| site.string(index)).collect());
    let (recipe, constants) = regular!(strings.split_first());
    link(t, site, &regular!(split_recipe(recipe, constants)))
}

/// The texts around the arguments. `None` unless the recipe uses each constant.
fn split_recipe(recipe: &[u8], constants: &[&[u8]]) -> Option<Vec<Vec<u8>>> {
    let mut constants = constants.iter();
    let fill = |text: &[u8]| {
        let mut pieces = text.split(|&byte| byte == CONSTANT);
        let first = pieces.next()?.to_vec();
        pieces.try_fold(first, |mut text, piece| {
            text.extend(constants.next()?.iter().chain(piece));
            Some(text)
        })
    };
    let texts = recipe.split(|&byte| byte == ARGUMENT).map(fill).collect::<Option<_>>()?;
    constants.next().is_none().then_some(texts)
}

fn link(t: &mut Thread, site: &Site<'_>, texts: &[Vec<u8>]) -> JResult<Option<MethodRef>> {
    let (parameters, string) = (&*site.signature.parameters, classes::STRING.load(t)?);
    if texts.len() != parameters.len() + 1
        || descriptor::parameter_slots(site.descriptor) > MOST_SLOTS
        || !is_assignable(string, site.signature.result)
    {
        return Ok(None);
    }
    // The JDK has a method ready for the commonest shapes, so they need no class.
    let only_objects = !parameters.iter().any(|parameter| parameter.is_primitive());
    match (parameters, &*texts.iter().map(Vec::as_slice).collect::<Vec<_>>()) {
        ([_], [[], []]) if only_objects => return COPY.resolve(t).map(Some),
        ([primitive], [[], []]) => {
            return Ok(string.declared_method(b"valueOf", value_of(primitive.kind()).as_bytes()));
        }
        ([_], [[], suffix]) if only_objects => {
            let suffix = t.new_string_from_mutf8(suffix)?;
            return Ok(Some(JOIN.resolve(t)?.adapter(site.caller, 1, false, t.get(suffix))));
        }
        ([_, _], [[], [], []]) if only_objects => return JOIN.resolve(t).map(Some),
        _ => {}
    }
    write(parameters, texts, string).define_helper(t, site.caller)
}

fn write(parameters: &[ClassRef], texts: &[Vec<u8>], string: ClassRef) -> Assembler {
    let mut a = Assembler::new("java/lang/String$$Concat");
    let mut values: Vec<Local> = parameters.iter().map(|parameter| a.local(parameter.kind())).collect();
    for (value, &class) in values.iter_mut().zip(parameters) {
        if matches!(value.kind, Kind::Reference | Kind::Float | Kind::Double) {
            a.get(*value);
            match value.kind {
                Kind::Reference if class == string => a.spell_null(),
                Kind::Reference => a.call_static(HELPER, "stringOf", value_of(Kind::Reference)),
                kind => a.call_static(STRING, "valueOf", value_of(kind)),
            };
            *value = a.local(Kind::Reference);
            a.set(*value);
        }
    }
    a.concatenate(texts, &values);
    let types = parameters.iter().map(|&class| if class == string { STRING_TYPE } else { erased(class.kind()) });
    let signature = format!("({}){STRING_TYPE}", types.collect::<String>());
    a.end_method(AccessFlags::STATIC, "concat", signature, STACK);
    a
}

/// The descriptor of `String.valueOf` for a kind.
pub(super) fn value_of(kind: Kind) -> String {
    format!("({}){STRING_TYPE}", erased(if matches!(kind, Kind::Byte | Kind::Short) { Kind::Int } else { kind }))
}

impl Assembler {
    /// Replaces a null string on the stack with `"null"`.
    pub(super) fn spell_null(&mut self) -> &mut Self {
        let present = self.label();
        self.op(DUP).branch(IFNONNULL, present).op(POP);
        self.string("null").bind(present);
        self
    }

    fn prefix(&mut self, text: &[u8]) {
        if text.is_empty() && crate::versions::NULL_CONCAT_PREFIX.apply() {
            self.op(ACONST_NULL);
        } else {
            self.string(text);
        }
    }

    /// Returns the texts with the values between them. A value is a string that is not null, or an integral primitive.
    /// The class must be in `java.lang`.
    pub(super) fn concatenate(&mut self, texts: &[Vec<u8>], values: &[Local]) {
        let type_of = |value: &Local| match value.kind {
            Kind::Reference => STRING_TYPE,
            Kind::Byte | Kind::Short => "I",
            kind => erased(kind),
        };
        let prepend = |value_type| format!("(J[B{value_type}{STRING_TYPE})J");
        // The helper keeps a length in the low half of a long, and whether UTF-16 is needed above it.
        let units = texts.iter().flat_map(|text| mutf8::units(text));
        let known = self.class.pool.long(units.fold(0, |sum, unit| (sum + 1) | i64::from(unit > 0xff) << 32));
        self.op_with(LDC2_W, known);
        for value in values {
            self.get(*value).call_static(HELPER, "mix", format!("(J{})J", type_of(value)));
        }
        let (cursor, buffer) = (self.local(Kind::Long), self.local(Kind::Reference));
        self.set(cursor).get(cursor).call_static(HELPER, "newArray", "(J)[B").set(buffer).get(buffer).get(cursor);
        if let Some(suffix) = texts.last().filter(|suffix| !suffix.is_empty()) {
            self.get(buffer).string(suffix).prefix(b"");
            self.call_static(HELPER, "prepend", prepend(STRING_TYPE));
        }
        for (value, prefix) in values.iter().zip(texts).rev() {
            self.get(buffer).get(*value).prefix(prefix);
            self.call_static(HELPER, "prepend", prepend(type_of(value)));
        }
        self.call_static(HELPER, "newString", "([BJ)Ljava/lang/String;").op(ARETURN);
    }
}

#[cfg(test)]
mod tests {
    use super::split_recipe;

    #[test]
    fn a_recipe_takes_each_constant_once() {
        let texts = split_recipe(b"a\x02b\x01\x01\x02", &[b"\x01", b"\x02"]).unwrap();
        assert_eq!(texts, [&b"a\x01b"[..], b"", b"\x02"]);
        assert_eq!(split_recipe(b"\x02\x02", &[b"x"]), None);
        assert_eq!(split_recipe(b"\x01", &[b"x"]), None);
    }
}
