//! What is known about the classes of references, and the checks that find out more.

use super::control::{TRUSTED_COUNT, UNLIKELY, survivor};
use super::{Builder, Built, Path};
use crate::ir::*;
use crate::runtime::{ClassId, Constant, MethodId, Reason};
use phin_abi::{TypeCounts, class};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// The value is null or an instance of the class.
#[derive(Clone, Copy, PartialEq)]
pub struct Known {
    pub class: ClassId,
    pub exact: bool,
}

#[derive(Default)]
pub struct Types<'a> {
    /// Each fact holds in the blocks that its own block dominates.
    learned: FxHashMap<Value, SmallVec<[(BlockId, Known); 2]>>,
    declared: FxHashMap<Value, Declared<'a>>,
}

/// The type of a parameter, field or result. Few are ever asked about, so the class is looked up only then.
struct Declared<'a> {
    method: MethodId,
    descriptor: &'a [u8],
    known: OnceCell<Option<Known>>,
}

/// The classes that a profile names, most frequent first, and the number of objects that it counted.
pub fn seen_classes(counts: &TypeCounts) -> (SmallVec<[(ClassId, u32); 2]>, u64) {
    let rows = counts.classes.iter().filter(|row| row[0] != 0 && row[1] != 0);
    let mut seen: SmallVec<[_; 2]> = rows.map(|row| (ClassId(row[0]), row[1])).collect();
    seen.sort_by_key(|row| std::cmp::Reverse(row.1));
    let total = seen.iter().map(|row| u64::from(row.1)).sum::<u64>() + u64::from(counts.others);
    (seen, total)
}

impl<'a> Builder<'a> {
    /// Notes the descriptor that the current method has for a value where it is defined.
    pub(super) fn declare(&mut self, value: Value, descriptor: &'a [u8]) {
        if self.graph[value].ty == Ty::Ref {
            let method = self.scope().method;
            self.types.declared.entry(value).or_insert(Declared { method, descriptor, known: OnceCell::new() });
        }
    }

    fn declared_type(&self, value: Value) -> Option<Known> {
        let Declared { method, descriptor, known } = self.types.declared.get(&value)?;
        *known.get_or_init(|| {
            self.vm.declared_class(*method, descriptor).map(|class| Known { class, exact: self.vm.is_final(class) })
        })
    }

    /// The most specific class known for an array, and that of its components.
    pub(super) fn array_type(&self, array: Value) -> Option<(Known, ClassId)> {
        let component = |known: Known| {
            Some(ClassId(self.vm.class_word(known.class, class::COMPONENT))).filter(|class| class.0 != 0)
        };
        self.facts(array, self.path.block).find_map(|known| Some((known, component(known)?)))
    }

    pub(super) fn learn_type(&mut self, value: Value, class: ClassId, exact: bool) {
        let known = Known { class, exact: exact || self.vm.is_final(class) };
        self.types.learned.entry(value).or_default().push((self.path.block, known));
    }

    /// Latest first.
    fn facts(&self, value: Value, block: BlockId) -> impl Iterator<Item = Known> {
        let node = &self.graph[value];
        let inherent = match node.op {
            Op::New(class, _) | Op::Box(Boxing { class, .. }) => Some(class),
            Op::NewArray | Op::NewMultiArray => self.as_class(node.args[0]),
            Op::Object(object) => match self.vm.read(object, Access::CLASS.offset, Kind::Int) {
                Constant::Bits(class) => Some(ClassId(class as u32)),
                Constant::Object(_) => None,
            },
            _ => None,
        };
        let learned = self
            .types
            .learned
            .get(&value)
            .into_iter()
            .flatten()
            .rev()
            .filter(move |fact| self.graph.dominates(fact.0, block));
        inherent
            .map(|class| Known { class, exact: true })
            .into_iter()
            .chain(learned.map(|fact| fact.1))
            .chain(std::iter::once(value).filter_map(|value| self.declared_type(value)))
    }

    pub(super) fn exact_class(&self, value: Value) -> Option<ClassId> {
        self.facts(value, self.path.block).find(|known| known.exact).map(|known| known.class)
    }

    /// The most specific class known for a value that is a `declared`.
    pub(super) fn sharpest_class(&self, value: Value, declared: ClassId) -> ClassId {
        let classes = self.facts(value, self.path.block).map(|known| known.class);
        classes
            .fold(declared, |best, class| if class != best && self.vm.is_subtype(class, best) { class } else { best })
    }

    /// Whether the value is an instance of the class, given that it is not null.
    pub(super) fn known_instance(&self, value: Value, class: ClassId) -> Option<bool> {
        self.facts(value, self.path.block).find_map(|known| {
            let is_subtype = self.vm.is_subtype(known.class, class);
            (is_subtype || known.exact).then_some(is_subtype)
        })
    }

    /// Gives a phi what is true of all its inputs.
    pub(super) fn learn_from_inputs(&mut self, phi: Value) {
        let null = self.null();
        let inputs = || self.graph[phi].args.iter().copied().zip(self.graph[self.path.block].preds.iter().copied());
        let never_null = inputs().all(|(input, pred)| {
            self.numbering.decide(&self.graph, pred, Condition::int(Cond::Ne, input, null)) == Some(true)
        });
        let mut types = inputs().filter(|input| input.0 != null).map(|(input, pred)| self.facts(input, pred).next());
        let common = types.next().flatten().filter(|&first| types.all(|other| other == Some(first)));
        drop(types);
        if let Some(Known { class, exact }) = common {
            self.learn_type(phi, class, exact);
        }
        if never_null {
            self.assume_not_null(phi);
        }
    }

    pub(super) fn assume_not_null(&mut self, value: Value) {
        let condition = self.compared(Cond::Ne, value, 0);
        self.numbering.learn(&self.graph, self.path.block, condition);
    }

    pub(super) fn null_check(&mut self, value: Value) -> Built {
        let condition = self.compared(Cond::Ne, value, 0);
        if self.decide(condition) == Some(true) {
            return Ok(());
        }
        self.check(condition, Fault::Null, &[])
    }

    pub(super) fn class_constant(&mut self, class: ClassId) -> Value {
        self.int(class.0 as i32)
    }

    pub(super) fn as_class(&self, value: Value) -> Option<ClassId> {
        self.graph.as_constant(value).map(|address| ClassId(address as u32))
    }

    pub(super) fn class_of(&mut self, object: Value) -> Value {
        match self.exact_class(object) {
            Some(class) => self.class_constant(class),
            None => self.load_immutable(object, Access::CLASS),
        }
    }

    pub(super) fn class_word(&mut self, class: Value, offset: i32) -> Value {
        match self.as_class(class) {
            Some(class) => self.int(self.vm.class_word(class, offset) as i32),
            None => self.pure(Op::Load(Access::immutable(Kind::Int, offset)), Ty::Int, &[class]),
        }
    }

    pub(super) fn has_flag(&mut self, class: Value, flag: u32) -> Condition {
        let flags = self.class_word(class, class::FLAGS);
        let bit = self.binary_with(Binary::And, flags, flag.into());
        self.compared(Cond::Ne, bit, 0)
    }

    pub(super) fn is_exactly(&mut self, object: Value, class: ClassId) -> Condition {
        let actual = self.class_of(object);
        self.compared(Cond::Eq, actual, class.0.into())
    }

    fn fixed_condition(&mut self, answer: bool) -> Condition {
        let zero = self.int(0);
        Condition::int(if answer { Cond::Eq } else { Cond::Ne }, zero, zero)
    }

    pub(super) fn is_subclass(&mut self, class: Value, supertype: Value) -> Condition {
        match (
            self.as_class(class),
            self.as_class(supertype).map(|known| (known, self.vm.class_word(known, class::DISPLAY_OFFSET))),
        ) {
            (Some(class), Some((supertype, _))) => self.fixed_condition(self.vm.is_subtype(class, supertype)),
            (_, Some((known, _))) if self.vm.is_final(known) => Condition::int(Cond::Eq, class, supertype),
            (_, Some((_, offset @ 1..))) => Condition::int(Cond::Eq, self.class_word(class, offset as i32), supertype),
            (_, known) => {
                let answer = match known {
                    Some((known, _)) => self.pure(Op::HasSecondary(known), Ty::Int, &[class]),
                    None => self.pure(Op::IsSubtype, Ty::Int, &[class, supertype]),
                };
                self.compared(Cond::Ne, answer, 0)
            }
        }
    }

    /// For an object that is not null.
    pub(super) fn is_instance(&mut self, object: Value, class: ClassId) -> Condition {
        if let Some(answer) = self.known_instance(object, class) {
            return self.fixed_condition(answer);
        }
        let (actual, class) = (self.class_of(object), self.class_constant(class));
        self.is_subclass(actual, class)
    }

    /// Carries on with the object not null, and gives the path on which it is, if that has been seen.
    fn split_off_null(
        &mut self,
        object: Value,
        counts: &TypeCounts,
        outcomes: &mut Vec<Path>,
        result: Option<Value>,
    ) -> Built {
        let (is_null, objects) = (self.compared(Cond::Eq, object, 0), seen_classes(counts).1);
        if counts.nulls == 0
            && objects >= TRUSTED_COUNT
            && self.decide(is_null).is_none()
            && !self.has_trapped(Reason::Null)
        {
            return self.guard(is_null.negated(), Reason::Null);
        }
        let [null, other] =
            self.split(is_null, (counts.nulls as f32 + 1.0) / ((objects + u64::from(counts.nulls)) as f32 + 4.0));
        self.follow(null, outcomes, |builder| builder.complete(result))?;
        self.resume(other)
    }

    /// A test for an interface is slow enough that it pays to guess the class.
    fn guess_class(&mut self, object: Value, class: ClassId, counts: &TypeCounts) -> Built {
        if let (&[(only, count)], total) = (seen_classes(counts).0.as_slice(), seen_classes(counts).1)
            && u64::from(count) == total
            && total >= TRUSTED_COUNT
            && self.vm.class_word(class, class::DISPLAY_OFFSET) == 0
            && self.known_instance(object, class).is_none()
            && !self.has_trapped(Reason::Class)
        {
            let condition = self.is_exactly(object, only);
            self.guard(condition, Reason::Class)?;
            self.learn_type(object, only, true);
        }
        Ok(())
    }

    pub(super) fn check_cast(&mut self) -> Built {
        let (object, counts) = (self.pop()?, self.vm.type_counts(self.spot()));
        self.push(object);
        let is_null = self.compared(Cond::Eq, object, 0);
        let Some(class) = self.vm.class_at(self.spot()) else { return self.guard(is_null, Reason::Unresolved) };
        if self.known_instance(object, class) == Some(true) {
            return Ok(());
        }
        let mut outcomes = Vec::new();
        let checked = self.split_off_null(object, &counts, &mut outcomes, None).and_then(|()| {
            self.guess_class(object, class, &counts)?;
            let is_instance = self.is_instance(object, class);
            let classes = [self.class_of(object), self.class_constant(class)];
            self.check(is_instance, Fault::Cast, &classes)
        });
        outcomes.extend(survivor(checked)?.map(|()| self.take_path()));
        self.merge(outcomes, self.scope().step)?;
        self.learn_type(object, class, false);
        Ok(())
    }

    pub(super) fn instance_of(&mut self) -> Built {
        let (object, counts) = (self.pop()?, self.vm.type_counts(self.spot()));
        let Some(class) = self.vm.class_at(self.spot()) else {
            let (is_null, no) = (self.compared(Cond::Eq, object, 0), self.int(0));
            self.push(no);
            return self.guard(is_null, Reason::Unresolved);
        };
        let (class, mut outcomes) = (self.class_constant(class), Vec::new());
        survivor(self.test_instance(object, class, &counts, &mut outcomes))?;
        self.join(outcomes)
    }

    /// Ends the current path, and adds to `outcomes` those on which the answer has been pushed.
    pub(super) fn test_instance(
        &mut self,
        object: Value,
        class: Value,
        counts: &TypeCounts,
        outcomes: &mut Vec<Path>,
    ) -> Built {
        let (no, yes, known) = (self.int(0), self.int(1), self.as_class(class));
        self.split_off_null(object, counts, outcomes, Some(no))?;
        let (condition, probability) = match known {
            Some(class) => {
                self.guess_class(object, class, counts)?;
                let (seen, total) = seen_classes(counts);
                let passed: f32 =
                    seen.iter().filter(|row| self.vm.is_subtype(row.0, class)).map(|row| row.1 as f32).sum();
                (self.is_instance(object, class), (passed + counts.others as f32 / 2.0 + 0.5) / (total as f32 + 1.0))
            }
            None => {
                let actual = self.class_of(object);
                (self.is_subclass(actual, class), 0.5)
            }
        };
        let [passed, failed] = self.split(condition, probability.clamp(UNLIKELY, 1.0 - UNLIKELY));
        self.follow(passed, outcomes, |builder| {
            known.into_iter().for_each(|class| builder.learn_type(object, class, false));
            builder.complete(Some(yes))
        })?;
        self.follow(failed, outcomes, |builder| builder.complete(Some(no)))
    }

    /// JVMS 6.5, `aastore`.
    pub(super) fn check_store(&mut self, array: Value, value: Value) -> Built {
        // What came out of an array fits back in.
        let is_own_element = matches!(self.graph[value].op, Op::Load(access) if access.alias == Alias::element(Kind::Ref))
            && self.graph[value].args[0] == array;
        if self.graph[value].op == Op::Const(0) || is_own_element {
            return Ok(());
        }
        // An array is seldom of a narrower class than it is declared to be.
        if let Some((known, component)) = self.array_type(array)
            && (self.vm.class_word(component, class::DISPLAY_OFFSET) == class::DISPLAY as u32
                || self.known_instance(value, component) == Some(true))
            && (known.exact || !self.has_trapped(Reason::Class))
        {
            let is_exact = self.is_exactly(array, known.class);
            return self.guard(is_exact, Reason::Class);
        }
        if !self.has_trapped(Reason::Exception) {
            self.append_at(Op::StoreCheck, Ty::Void, &[array, value], Resume::Trap(Reason::Exception));
            return Ok(());
        }
        let (is_null, mut outcomes) = (self.compared(Cond::Eq, value, 0), Vec::new());
        let [null, object] = self.split(is_null, 0.5);
        outcomes.extend(null);
        self.follow(object, &mut outcomes, |builder| {
            let (class, array_class) = (builder.class_of(value), builder.class_of(array));
            let component = builder.class_word(array_class, class::COMPONENT);
            let fits = builder.is_subclass(class, component);
            builder.check(fits, Fault::Store, &[class])
        })?;
        self.merge(outcomes, self.scope().step)
    }
}
