//! Intrinsics on arrays. Most call a function from `leaves`.

use super::{Builder, Built, Member, Outcome};
use crate::ir::*;
use crate::leaves::arrays;
use crate::runtime::{ClassId, Reason};
use phin_abi::class;

/// In rarer code, a copy is not worth the bytes of checks of its own.
const COPY_FREQUENCY: f32 = 0.1;
/// An array of up to this many elements is cloned one by one.
const SHORT_CLONE: i64 = 4;

pub(super) fn elements_of(kinds: &[Kind]) -> u64 {
    kinds.iter().fold(0, |aliases, &kind| aliases | Alias::element(kind).bit())
}

impl Builder<'_> {
    pub(super) fn array_intrinsic(&mut self, member: Member, args: &[Value]) -> Built<Outcome> {
        match (member.class, member.name, member.descriptor) {
            (b"java/lang/System", b"arraycopy", _) => self.copy_elements(args).map(|()| Outcome::Void),
            (b"java/lang/Object", b"clone", _) => self.clone_array(args[0]),
            (b"java/util/Arrays", b"copyOf", b"([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;") => {
                let zero = self.int(0);
                self.copy_of_range(args[0], zero, args[1], args[2])
            }
            (b"java/util/Arrays", b"copyOfRange", b"([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;") => {
                self.copy_of_range(args[0], args[1], args[2], args[3])
            }
            (b"jdk/internal/util/ArraysSupport", b"vectorizedHashCode", _) => self.hash_elements(args),
            (b"jdk/internal/util/ArraysSupport", b"vectorizedMismatch", _) => {
                Ok(Outcome::Value(self.leaf(arrays::mismatch as *const (), 0, Ty::Int, args)))
            }
            _ => Ok(Outcome::Declined),
        }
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
