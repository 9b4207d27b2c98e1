//! Intrinsics on the arrays behind strings.

use super::arrays::elements_of;
use super::{Builder, Built, Invocation, Member, Outcome, Path};
use crate::ir::*;
use crate::leaves::strings;
use crate::runtime::MethodId;
use phin_abi::object;

/// Constant text of up to this many bytes is compared in line.
const SHORT_TEXT: i64 = 24;

impl Builder<'_> {
    pub(super) fn string_intrinsic(&mut self, member: Member, args: &[Value], ty: Ty) -> Built<Outcome> {
        let text = elements_of(&[Kind::Byte, Kind::Char]);
        let (function, written) = match (member.class, member.name, member.descriptor) {
            (b"java/lang/StringUTF16", b"getChar" | b"putChar", _) => {
                // Its callers have checked the index.
                let place = self.place(
                    args[0],
                    args[1],
                    Access { alias: Alias::element(Kind::Byte).untracked(), ..Access::element(Kind::Char) },
                );
                let Some(&value) = args.get(2) else { return Ok(Outcome::Value(self.load(place, false))) };
                self.store(place, value, false);
                return Ok(Outcome::Void);
            }
            (b"java/lang/StringLatin1" | b"java/lang/StringUTF16", b"equals", _) => {
                return self.equal_text(args[0], args[1]).map(Outcome::Value);
            }
            (b"java/lang/StringLatin1", b"compareTo", b"([B[B)I") => (strings::compare_latin1 as *const (), 0),
            (b"java/lang/StringLatin1", b"hashCode", _) => (strings::hash_latin1 as *const (), 0),
            (b"java/lang/StringLatin1", b"indexOfChar", b"([BIII)I") => (strings::index_of_latin1 as *const (), 0),
            (b"java/lang/StringLatin1", b"inflate", _) => (strings::inflate as *const (), text),
            (b"java/lang/StringLatin1", b"indexOf", b"([BI[BII)I") => (strings::find_latin1 as *const (), 0),
            (b"java/lang/StringCoding", b"implEncodeAsciiArray", _) => (strings::encode::<0x7f> as *const (), text),
            (b"java/lang/StringCoding" | b"sun/nio/cs/ISO_8859_1$Encoder", b"implEncodeISOArray", _) => {
                (strings::encode::<0xff> as *const (), text)
            }
            (b"java/lang/StringUTF16", b"compareTo", b"([B[B)I") => (strings::compare_utf16 as *const (), 0),
            (b"java/lang/StringUTF16", b"indexOfChar", b"([BIII)I") => (strings::index_of_utf16 as *const (), 0),
            (b"java/lang/StringUTF16", b"indexOf", b"([BI[BII)I") => (strings::find_utf16::<u16> as *const (), 0),
            (b"java/lang/StringUTF16", b"indexOfLatin1", b"([BI[BII)I") => (strings::find_utf16::<u8> as *const (), 0),
            (b"java/lang/StringUTF16", b"getChars", b"([BII[CI)V") => (strings::copy_utf16 as *const (), text),
            (b"java/lang/StringCoding", b"countPositives", _) => (strings::count_positives as *const (), 0),
            (b"java/lang/StringCoding", b"hasNegatives", _) => (strings::has_negatives as *const (), 0),
            _ => return Ok(Outcome::Declined),
        };
        let result = self.checked_leaf(function, written, args)?;
        Ok(if ty == Ty::Void { Outcome::Void } else { Outcome::Value(result) })
    }

    /// JDKs differ in what `compress` gives on meeting a wide character, so that case is left to their own code.
    pub(super) fn compress(&mut self, method: MethodId, call: Invocation, outcomes: &mut Vec<Path>) -> Built {
        let result = self.leaf(strings::compress as *const (), elements_of(&[Kind::Byte]), Ty::Int, call.args);
        let [narrow, wide] = self.split(Condition::int(Cond::Eq, result, call.args[4]), 0.95);
        self.follow(narrow, outcomes, |builder| builder.complete(Some(result)))?;
        self.resume(wide)?;
        self.call(Callee::Direct(method), call, outcomes)
    }

    /// Compares the arrays of two strings. Each is padded with zeros to a whole word.
    fn equal_text(&mut self, a: Value, b: Value) -> Built<Value> {
        [a, b].into_iter().try_for_each(|text| self.null_check(text))?;
        let (lengths, no, mut paths) = ([a, b].map(|text| self.length(text)), self.int(0), Vec::new());
        let known = lengths.into_iter().find_map(|length| self.graph.as_constant(length));
        let [alike, unlike] = self.split(Condition::int(Cond::Eq, lengths[0], lengths[1]), 0.6);
        self.follow(unlike, &mut paths, |builder| builder.complete(Some(no)))?;
        self.follow(alike, &mut paths, |builder| {
            let Some(length) = known.filter(|&length| length <= SHORT_TEXT) else {
                let answer = builder.leaf(strings::equals as *const (), 0, Ty::Int, &[a, b]);
                return builder.complete(Some(answer));
            };
            let mut differences = builder.graph.constant(Ty::Long, 0);
            for offset in (0..length as i32).step_by(8).map(|offset| object::ARRAY_DATA + offset) {
                let [a, b] = [a, b].map(|text| match builder.graph[text].op {
                    Op::Object(_) => builder.load_immutable(text, Access::immutable(Kind::Long, offset)),
                    _ => builder.append(Op::Load(Access::new(Kind::Long, offset, Alias::RAW)), Ty::Long, &[text]),
                });
                let difference = builder.binary(Binary::Xor, a, b);
                differences = builder.binary(Binary::Or, differences, difference);
            }
            let is_equal = builder.compared(Cond::Eq, differences, 0);
            let answer = builder.truth(is_equal);
            builder.complete(Some(answer))
        })?;
        self.merge(paths, self.scope().step)?;
        self.pop()
    }
}
