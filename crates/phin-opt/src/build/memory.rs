//! Loads and stores, and the loaded or stored values that a path can still rely on.

use super::Builder;
use crate::ir::*;

const MOST_REMEMBERED: usize = 24;

/// A location: its index is `Value::NONE` if it has none.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub base: Value,
    pub index: Value,
    pub access: Access,
}

impl Place {
    pub fn field(base: Value, access: Access) -> Place {
        Place { base, index: Value::NONE, access }
    }

    pub fn args(self) -> Args {
        [self.base, self.index].into_iter().filter(|&value| value != Value::NONE).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Remembered {
    place: Place,
    value: Value,
    /// Only a constructor's own store can change it.
    lasting: bool,
}

#[derive(Clone, Default)]
pub struct Memory(Vec<Remembered>);

impl Memory {
    pub fn kill(&mut self, aliases: u64) {
        if aliases != 0 {
            self.0.retain(|known| known.lasting || known.place.access.alias.bit() & aliases == 0);
        }
    }

    pub fn intersect(&mut self, other: &Memory) {
        self.0.retain(|known| other.0.contains(known));
    }

    fn remember(&mut self, place: Place, value: Value, lasting: bool) {
        if self.0.len() == MOST_REMEMBERED {
            self.0.remove(self.0.iter().position(|known| !known.lasting).unwrap_or(0));
        }
        self.0.push(Remembered { place, value, lasting });
    }
}

impl Builder<'_> {
    pub(super) fn load_immutable(&mut self, base: Value, access: Access) -> Value {
        match self.graph[base].op {
            Op::Object(object) => self.constant(access.kind.ty(), self.vm.read(object, access.offset, access.kind)),
            _ => self.pure(Op::Load(access), access.kind.ty(), &[base]),
        }
    }

    /// Folds a constant index into the offset.
    pub(super) fn place(&self, base: Value, index: Value, access: Access) -> Place {
        let bytes = self
            .graph
            .as_constant(index)
            .and_then(|index| index.checked_mul(1 << access.shift)?.checked_add(access.offset.into()));
        match bytes.and_then(|bytes| i32::try_from(bytes).ok()) {
            Some(offset) => Place::field(base, Access { offset, shift: 0, ..access }),
            None => Place { base, index, access },
        }
    }

    pub(super) fn load(&mut self, place: Place, lasting: bool) -> Value {
        if matches!(self.graph[place.base].op, Op::Box(_)) && place.access.alias.is_tracked() {
            return self.graph[place.base].args[0];
        }
        if let Some(known) = self.path.memory.0.iter().find(|known| known.place == place) {
            return known.value;
        }
        let value = self.append(Op::Load(place.access), place.access.kind.ty(), &place.args());
        if place.access.alias.is_tracked() {
            self.path.memory.remember(place, value, lasting);
        }
        value
    }

    pub(super) fn store(&mut self, place: Place, value: Value, lasting: bool) {
        let (access, mut args) = (place.access, place.args());
        args.push(value);
        if !access.alias.is_tracked() {
            self.append(Op::Store(access), Ty::Void, &args);
            return;
        }
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(..) | Op::NewArray);
        // An allocation differs from everything that existed before it.
        let differ = |a: Value, b: Value| is_new(a.max(b)) && a != b && self.graph[a.min(b)].op != Op::Phi;
        self.path.memory.0.retain(|Remembered { place: other, .. }| {
            let is_elsewhere =
                (place.index, other.index) == (Value::NONE, Value::NONE) && access.offset != other.access.offset;
            other.access.alias != access.alias || is_elsewhere || differ(place.base, other.base)
        });
        self.graph.append(self.path.block, Op::Store(access), Ty::Void, &args);
        let stored = self.narrow(value, access.kind);
        self.path.memory.remember(place, stored, lasting);
    }
}
