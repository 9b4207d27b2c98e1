//! Intrinsics on arrays, strings and big integers. Most call a function from `leaves`.

use super::{Builder, Built, Invocation, Member, Outcome, Path};
use crate::ir::*;
use crate::leaves::{arrays, integers, strings};
use crate::runtime::{ClassId, MethodId, Reason};
use phin_abi::{class, object};

/// In rarer code, a copy is not worth the bytes of checks of its own.
const COPY_FREQUENCY: f32 = 0.1;
/// Constant text of up to this many bytes is compared in line.
const SHORT_TEXT: i64 = 24;
/// An array of up to this many elements is cloned one by one.
const SHORT_CLONE: i64 = 4;

pub(super) fn elements_of(kinds: &[Kind]) -> u64 {
    kinds.iter().fold(0, |aliases, &kind| aliases | Alias::element(kind).bit())
}

impl Builder<'_> {
    pub(super) fn array_intrinsic(&mut self, member: Member, args: &[Value], ty: Ty) -> Built<Outcome> {
        let text = elements_of(&[Kind::Byte, Kind::Char]);
        let (function, written) = match (member.class, member.name, member.descriptor) {
            (b"java/lang/System", b"arraycopy", _) => return self.copy_elements(args).map(|()| Outcome::Void),
            (b"java/lang/Object", b"clone", _) => return self.clone_array(args[0]),
            (b"java/util/Arrays", b"copyOf", b"([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;") => {
                let zero = self.int(0);
                return self.copy_of_range(args[0], zero, args[1], args[2]);
            }
            (b"java/util/Arrays", b"copyOfRange", b"([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;") => {
                return self.copy_of_range(args[0], args[1], args[2], args[3]);
            }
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
            (b"jdk/internal/util/ArraysSupport", b"vectorizedHashCode", _) => return self.hash_elements(args),
            (b"java/math/BigInteger", b"implMontgomeryMultiply", _) => return self.montgomery(args),
            (b"java/math/BigInteger", b"implMontgomerySquare", _) => {
                return self.montgomery(&[&args[..1], args].concat());
            }
            (b"java/lang/StringCoding", b"hasNegatives", _) => (strings::has_negatives as *const (), 0),
            (b"jdk/internal/util/ArraysSupport", b"vectorizedMismatch", _) => {
                return Ok(Outcome::Value(self.leaf(arrays::mismatch as *const (), 0, Ty::Int, args)));
            }
            (b"java/math/BigInteger", b"implMultiplyToLen", _) => {
                return self.multiply(args[..4].try_into().expect("four"), args[4]);
            }
            (b"java/math/BigInteger", b"implSquareToLen", _) => {
                return self.multiply([args[0], args[1], args[0], args[1]], args[2]);
            }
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

    /// The class of a value, and of its elements, if it is known to be null or such an array.
    pub(super) fn primitive_array(&self, array: Value) -> Option<(ClassId, Kind)> {
        let class = self.exact_class(array)?;
        let kind = Kind::ALL.into_iter().find(|&kind| kind != Kind::Ref && self.vm.basic_array(kind) == Some(class))?;
        Some((class, kind))
    }

    /// Takes the arguments of `System.arraycopy`.
    fn copy_elements(&mut self, args: &[Value]) -> Built {
        let [source, from, target, to, count] = args.try_into().expect("five arguments");
        let primitive = self.primitive_array(source).or_else(|| self.primitive_array(target));
        let Some((class, kind)) = primitive.filter(|_| self.frequency() >= COPY_FREQUENCY) else {
            let written = primitive.map_or(elements_of(&Kind::ALL), |(_, kind)| elements_of(&[kind]));
            return self.checked_leaf(arrays::copy as *const (), written, args).map(drop);
        };
        let signs = [from, to].into_iter().fold(count, |signs, index| self.binary(Binary::Or, signs, index));
        let are_natural = self.compared(Cond::Ge, signs, 0);
        self.guard(are_natural, Reason::Exception)?;
        for (array, start) in [(source, from), (target, to)] {
            self.null_check(array)?;
            let is_alike = self.is_exactly(array, class);
            self.guard(is_alike, Reason::Exception)?;
            let (end, length) = (self.binary(Binary::Add, start, count), self.length(array));
            self.guard(Condition::int(Cond::BelowEq, end, length), Reason::Exception)?;
        }
        let has_masks = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
        let is_short = self.compared(Cond::Le, count, SHORT_COPY >> kind.shift());
        let [short, long] = if has_masks { self.split(is_short, 0.8) } else { [None, Some(self.take_path())] };
        let (shift, mut paths) = (self.int(kind.shift().into()), Vec::new());
        self.follow(short, &mut paths, |builder| {
            let bytes = builder.binary(Binary::Shl, count, shift);
            builder.append(Op::ShortCopy(kind), Ty::Void, &[source, from, target, to, bytes]);
            Ok(())
        })?;
        self.follow(long, &mut paths, |builder| {
            let args = [source, from, target, to, count, shift];
            builder.leaf(arrays::copy_checked as *const (), elements_of(&[kind]), Ty::Void, &args);
            Ok(())
        })?;
        self.merge(paths, self.scope().step)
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

    fn clone_array(&mut self, array: Value) -> Built<Outcome> {
        let names_array = |class| self.vm.class_word(class, class::FLAGS) & class::FLAG_ARRAY != 0;
        if !self.vm.call_at(self.spot()).and_then(|call| call.receiver_class).is_some_and(names_array) {
            return Ok(Outcome::Declined);
        }
        let (class, zero, length) = (self.class_of(array), self.int(0), self.length(array));
        // Such as the array behind an enum's `values`, whose copy often need not exist.
        let Some(count @ ..=SHORT_CLONE) = self.as_class(class).and(self.graph.as_constant(length)) else {
            return self.new_copy(class, length, array, zero, length);
        };
        let access = Access::element(self.primitive_array(array).map_or(Kind::Ref, |(_, kind)| kind));
        let copy = self.new_array(class, length)?;
        for index in 0..count {
            let index = self.int(index as i32);
            let element = self.load(self.place(array, index, access), false);
            self.store(self.place(copy, index, access), element, false);
        }
        Ok(Outcome::Value(copy))
    }

    fn copy_of_range(&mut self, array: Value, from: Value, to: Value, mirror: Value) -> Built<Outcome> {
        let Some(objects) = self.vm.basic_array(Kind::Ref) else { return Ok(Outcome::Declined) };
        self.null_check(array)?;
        self.null_check(mirror)?;
        let (class, objects, length) = (self.class_in_mirror(mirror), self.class_constant(objects), self.length(array));
        let conditions = [
            self.is_subclass(class, objects),
            Condition::int(Cond::BelowEq, from, length),
            Condition::int(Cond::Le, from, to),
        ];
        conditions.into_iter().try_for_each(|condition| self.guard(condition, Reason::Exception))?;
        let (wanted, available) = (self.binary(Binary::Sub, to, from), self.binary(Binary::Sub, length, from));
        let count = self.select(Condition::int(Cond::Lt, wanted, available), wanted, available);
        self.new_copy(class, wanted, array, from, count)
    }

    fn new_copy(&mut self, class: Value, length: Value, source: Value, from: Value, count: Value) -> Built<Outcome> {
        let (copy, zero) = (self.new_array(class, length)?, self.int(0));
        self.copy_elements(&[source, from, copy, zero, count])?;
        Ok(Outcome::Value(copy))
    }

    /// The product goes in `given` if that is long enough, and otherwise in a new array.
    fn multiply(&mut self, [x, x_length, y, y_length]: [Value; 4], given: Value) -> Built<Outcome> {
        let Some(ints) = self.vm.basic_array(Kind::Int) else { return Ok(Outcome::Declined) };
        let (needed, is_null) = (self.binary(Binary::Add, x_length, y_length), self.compared(Cond::Eq, given, 0));
        let ([null, present], mut paths) = (self.split(is_null, 0.5), Vec::new());
        let allocate = |builder: &mut Self| {
            let class = builder.class_constant(ints);
            let array = builder.new_array(class, needed)?;
            builder.complete(Some(array))
        };
        self.follow(null, &mut paths, allocate)?;
        if let Some(present) = present {
            self.path = present;
            let length = self.length(given);
            let [short, long] = self.split(Condition::int(Cond::Lt, length, needed), 0.1);
            self.follow(short, &mut paths, allocate)?;
            self.follow(long, &mut paths, |builder| builder.complete(Some(given)))?;
        }
        self.merge(paths, self.scope().step)?;
        let product = self.pop()?;
        self.checked_leaf(
            integers::multiply as *const (),
            elements_of(&[Kind::Int]),
            &[x, x_length, y, y_length, product],
        )?;
        Ok(Outcome::Value(product))
    }

    fn montgomery(&mut self, args: &[Value]) -> Built<Outcome> {
        self.checked_leaf(integers::montgomery as *const (), elements_of(&[Kind::Int]), args)
            .map(|_| Outcome::Value(args[5]))
    }

    /// The last argument names the type of the elements as `newarray` does, with `boolean` for unsigned bytes.
    fn hash_elements(&mut self, args: &[Value]) -> Built<Outcome> {
        let function = match self.graph.as_constant(args[4]) {
            Some(4) => arrays::hash::<u8> as *const (),
            Some(5) => arrays::hash::<u16> as *const (),
            Some(8) => arrays::hash::<i8> as *const (),
            Some(9) => arrays::hash::<i16> as *const (),
            Some(10) => arrays::hash::<i32> as *const (),
            _ => return Ok(Outcome::Declined),
        };
        self.checked_leaf(function, 0, &args[..4]).map(Outcome::Value)
    }
}
