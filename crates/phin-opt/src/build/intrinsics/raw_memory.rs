//! Intrinsics for `Unsafe`. A null base is address zero, so one form of address serves on and off the heap.

use super::{Builder, Built, Member, Outcome};
use crate::build::memory::Place;
use crate::ir::*;

const KINDS: [&[u8]; 9] = [b"Boolean", b"Byte", b"Char", b"Short", b"Int", b"Long", b"Float", b"Double", b"Reference"];

/// The order of the prefixes matters where one extends another.
const VERBS: [(&[u8], Verb); 8] = [
    (b"compareAndSwap", Verb::Atomic(Atomic::CompareAndSet)),
    (b"compareAndSet", Verb::Atomic(Atomic::CompareAndSet)),
    (b"weakCompareAndSet", Verb::Atomic(Atomic::CompareAndSet)),
    (b"compareAndExchange", Verb::Atomic(Atomic::CompareAndExchange)),
    (b"getAndSet", Verb::Atomic(Atomic::Exchange)),
    (b"getAndAdd", Verb::Atomic(Atomic::Add)),
    (b"get", Verb::Get),
    (b"put", Verb::Put),
];

#[derive(Clone, Copy)]
enum Verb {
    Get,
    Put,
    Atomic(Atomic),
}

/// Splits a name such as `getIntVolatile`.
fn parse(name: &[u8]) -> Option<(Verb, Kind, &[u8])> {
    let (verb, rest) = VERBS.iter().find_map(|&(prefix, verb)| Some((verb, name.strip_prefix(prefix)?)))?;
    // JDK 8 has `putOrderedInt` for `putIntRelease`, and up to JDK 11 a `Reference` is an `Object`.
    let (rest, ordered) = rest.strip_prefix(b"Ordered").map_or((rest, None), |rest| (rest, Some(&b"Release"[..])));
    let mut kinds = KINDS.into_iter().zip(Kind::ALL).chain([(&b"Object"[..], Kind::Ref)]);
    kinds.find_map(|(word, kind)| rest.strip_prefix(word).map(|mode| (verb, kind, ordered.unwrap_or(mode))))
}

impl Builder<'_> {
    pub(super) fn unsafe_intrinsic(&mut self, member: Member, args: &[Value]) -> Built<Outcome> {
        match member.name {
            b"loadFence" | b"storeFence" | b"storeStoreFence" | b"fullFence" => {
                self.append(Op::Fence(member.name == b"fullFence"), Ty::Void, &[]);
                Ok(Outcome::Void)
            }
            b"allocateInstance" if matches!(self.graph[args[1]].op, Op::Object(_)) => {
                let class = self.class_in_mirror(args[1]);
                let class = self.as_class(class).filter(|&class| self.vm.can_instantiate(class));
                Ok(class.map_or(Outcome::Declined, |class| Outcome::Value(self.new_instance(class))))
            }
            name if member.descriptor.starts_with(b"(Ljava/lang/Object;J") => Ok(parse(name)
                .and_then(|(verb, kind, mode)| self.raw_access(verb, kind, mode, &args[1..]))
                .unwrap_or(Outcome::Declined)),
            // In JDK 8, the forms that take an address are native.
            name if member.descriptor.starts_with(b"(J") => {
                let args: Args = [self.null()].into_iter().chain(args[1..].iter().copied()).collect();
                let plain = parse(name).filter(|(verb, _, mode)| !matches!(verb, Verb::Atomic(_)) && mode.is_empty());
                Ok(plain
                    .and_then(|(verb, kind, mode)| self.raw_access(verb, kind, mode, &args))
                    .unwrap_or(Outcome::Declined))
            }
            _ => Ok(Outcome::Declined),
        }
    }

    fn raw_access(&mut self, verb: Verb, kind: Kind, mode: &[u8], args: &[Value]) -> Option<Outcome> {
        let (base, offset, operands) = (args[0], args[1], &args[2..]);
        let alias = match mode {
            b"" | b"Unaligned" if self.graph[base].op == Op::Const(0) => Alias::NATIVE,
            b"" | b"Unaligned" => {
                self.primitive_array(base).map_or(Alias::RAW, |(_, kind)| Alias::element(kind).untracked())
            }
            _ => Alias::ORDERED,
        };
        let access = Access::new(kind, 0, alias);
        let place = match (
            self.graph[offset].op,
            self.graph[offset].args.get(1).and_then(|&addend| self.graph.as_constant(addend)),
        ) {
            (Op::Binary(Binary::Add), Some(addend @ 0..0x1000)) => {
                self.place(base, self.graph[offset].args[0], Access { offset: addend as i32, ..access })
            }
            _ => self.place(base, offset, access),
        };
        Some(match (verb, operands) {
            (Verb::Get, []) => {
                let value = self.load(place, false);
                let is_true = (kind == Kind::Boolean).then(|| self.compared(Cond::Ne, value, 0));
                Outcome::Value(is_true.map_or(value, |is_true| self.truth(is_true)))
            }
            (Verb::Put, &[value]) => {
                self.store(place, value, false);
                if mode == b"Volatile" {
                    self.append(Op::Fence(true), Ty::Void, &[]);
                }
                Outcome::Void
            }
            (Verb::Atomic(atomic), _) if matches!(kind, Kind::Int | Kind::Long | Kind::Ref) => {
                let ty = if atomic == Atomic::CompareAndSet { Ty::Int } else { kind.ty() };
                let result = self.append(Op::Atomic(atomic, kind), ty, args);
                if kind == Kind::Ref {
                    self.append(Op::MarkCard(access), Ty::Void, &Place { base, index: offset, access }.args());
                }
                Outcome::Value(result)
            }
            _ => return None,
        })
    }
}
