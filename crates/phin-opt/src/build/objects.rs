//! Fields, array elements and allocation.

use super::memory::Place;
use super::{Builder, Built};
use crate::ir::*;
use crate::runtime::{ClassId, Constant, Dependency, Field, Mutability};
use phin_abi::{class, object};
use phin_classfile::CpIndex;
use phin_classfile::bytecode::FieldOp;

/// For a length that is not constant.
const GUESSED_ROWS: i64 = 4;

impl Builder<'_> {
    pub(super) fn mirror(&mut self, class: ClassId) -> Built<Value> {
        self.vm
            .mirror(class)
            .map_or_else(|| super::refuse("a class has no Class object"), |mirror| Ok(self.graph.object(mirror)))
    }

    pub(super) fn access_field(&mut self, op: FieldOp, index: CpIndex) -> Built {
        let field = self.resolved(self.vm.field_at(self.spot()))?;
        let stored = op.is_put().then(|| self.pop()).transpose()?;
        let base = if op.is_static() { self.mirror(field.holder)? } else { self.pop()? };
        self.null_check(base)?;
        let alias = match field.mutability {
            Mutability::Volatile => Alias::ORDERED,
            Mutability::Referent | Mutability::CallSiteTarget => Alias::RAW,
            _ => Alias::field(field.holder, field.offset),
        };
        let (place, lasting) = (
            Place::field(base, Access::new(field.kind, field.offset, alias)),
            field.mutability == Mutability::Constant,
        );
        let Some(value) = stored else {
            let value = self.constant_field(base, field).unwrap_or_else(|| self.load(place, lasting));
            if self.graph[value].op == Op::Load(place.access)
                && self.graph[value].args[0] == base
                && let Some(member) = self.scope().declaration.class_file().member_ref(index)
            {
                self.declare(value, member.descriptor);
            }
            self.push(value);
            return Ok(());
        };
        // JVMS 6.5, `putfield`: a boolean keeps only its low bit.
        let value = if field.kind == Kind::Boolean { self.narrow(value, field.kind) } else { value };
        self.store(place, value, lasting);
        if field.mutability == Mutability::Volatile {
            self.append(Op::Fence(true), Ty::Void, &[base]);
        }
        Ok(())
    }

    fn constant_field(&mut self, base: Value, field: Field) -> Option<Value> {
        let Op::Object(object) = self.graph[base].op else { return None };
        let read = || self.vm.read(object, field.offset, field.kind);
        match field.mutability {
            Mutability::Constant => Some(self.constant(field.kind.ty(), read())),
            Mutability::Stable(dimensions) => self.stable_constant(read(), field.kind, dimensions),
            Mutability::CallSiteTarget => {
                let Constant::Object(target) = read() else { return None };
                self.dependencies.push(Dependency::CallSiteTarget { site: object, target });
                Some(self.graph.object(target))
            }
            _ => None,
        }
    }

    fn stable_constant(&mut self, constant: Constant, kind: Kind, dimensions: u8) -> Option<Value> {
        let value = (constant != Constant::Bits(0)).then(|| self.constant(kind.ty(), constant))?;
        if dimensions > 0 {
            self.stable_arrays.insert(value, dimensions);
        }
        Some(value)
    }

    pub(super) fn length(&mut self, array: Value) -> Value {
        self.load_immutable(array, Access::LENGTH)
    }

    fn pop_element(&mut self, kind: Kind) -> Built<Place> {
        let (index, array) = (self.pop()?, self.pop()?);
        self.null_check(array)?;
        let length = self.length(array);
        self.check(Condition::int(Cond::Below, index, length), Fault::Index, &[index, length])?;
        Ok(self.place(array, index, Access::element(kind)))
    }

    pub(super) fn load_element(&mut self, kind: Kind) -> Built<Value> {
        let place = self.pop_element(kind)?;
        if let (Op::Object(array), Value::NONE) = (self.graph[place.base].op, place.index)
            && let Some(&dimensions) = self.stable_arrays.get(&place.base)
            && let Some(value) =
                self.stable_constant(self.vm.read(array, place.access.offset, kind), kind, dimensions - 1)
        {
            return Ok(value);
        }
        let element = self.load(place, false);
        if kind == Kind::Ref
            && let Some((_, component)) = self.array_type(place.base)
            && self.vm.class_word(component, class::SUPER) != 0
        {
            self.learn_type(element, component, false);
        }
        Ok(element)
    }

    pub(super) fn store_element(&mut self, kind: Kind) -> Built {
        let mut value = self.pop()?;
        let place = self.pop_element(kind)?;
        if kind == Kind::Ref {
            self.check_store(place.base, value)?;
        }
        // JVMS 6.5, `bastore`: an element of a boolean array keeps only its low bit.
        let is_bit = |range: std::ops::RangeInclusive<i64>| *range.start() >= 0 && *range.end() <= 1;
        if kind == Kind::Byte && !is_bit(self.graph.range(value)) {
            let (class, one, all) = (self.class_of(place.base), self.int(1), self.int(-1));
            let is_boolean = self.has_flag(class, class::FLAG_BOOLEAN_ARRAY);
            let mask = self.select(is_boolean, one, all);
            value = self.binary(Binary::And, value, mask);
        }
        self.store(place, value, false);
        Ok(())
    }

    pub(super) fn new_instance(&mut self, class: ClassId) -> Value {
        self.append_at(Op::New(class, self.vm.class_word(class, class::SIZE)), Ty::Ref, &[], Resume::Before)
    }

    pub(super) fn new_array_instruction(&mut self, class: Option<ClassId>) -> Built<Value> {
        let (class, length) = (self.resolved(class)?, self.pop()?);
        let class = self.class_constant(class);
        self.new_array(class, length)
    }

    fn check_length(&mut self, length: Value) -> Built {
        let is_natural = self.compared(Cond::Ge, length, 0);
        self.check(is_natural, Fault::Size, &[length])
    }

    pub(super) fn new_array(&mut self, class: Value, length: Value) -> Built<Value> {
        self.check_length(length)?;
        let (wide, shift) =
            (self.pure(Op::Unary(Unary::ZeroExtend), Ty::Long, &[length]), self.class_word(class, class::SIZE));
        let bytes = self.binary(Binary::Shl, wide, shift);
        let padded = self.binary_with(Binary::Add, bytes, i64::from(object::ARRAY_DATA) + object::ALIGNMENT as i64 - 1);
        let size = self.binary_with(Binary::And, padded, -(object::ALIGNMENT as i64));
        Ok(self.append_at(Op::NewArray, Ty::Ref, &[class, length, size], Resume::Before))
    }

    pub(super) fn new_multi_array(&mut self, dimensions: u8) -> Built<Value> {
        let class = self.resolved(self.vm.class_at(self.spot()))?;
        let mut args = self.pop_many(dimensions.into())?;
        if let [rows, columns] = *args {
            return self.new_matrix(class, rows, columns);
        }
        args.insert_from_slice(0, &[self.class_constant(class), self.int(dimensions.into())]);
        Ok(self.append_at(Op::NewMultiArray, Ty::Ref, &args, Resume::Before))
    }

    /// A loop that allocates each row. Deoptimising within it abandons the matrix, and starts again.
    fn new_matrix(&mut self, class: ClassId, rows: Value, columns: Value) -> Built<Value> {
        [rows, columns].into_iter().try_for_each(|length| self.check_length(length))?;
        let (class, zero) = (self.class_constant(class), self.int(0));
        let (matrix, row_class) = (self.new_array(class, rows)?, self.class_word(class, class::COMPONENT));
        let tests = (self.graph.as_constant(rows).unwrap_or(GUESSED_ROWS) + 1) as f32;
        let header = self.open_loop(tests);
        let index = self.graph.add_phi(header, Ty::Int, &[zero]);
        let [more, done] = self.split(Condition::int(Cond::Lt, index, rows), 1.0 - 1.0 / tests);
        self.follow(more, &mut Vec::new(), |builder| {
            let row = builder.new_array(row_class, columns)?;
            builder.store(builder.place(matrix, index, Access::element(Kind::Ref)), row, false);
            let next = builder.binary_with(Binary::Add, index, 1);
            builder.graph[index].args.push(next);
            builder.close_loop(builder.path.block, header)
        })?;
        self.resume(done).map(|()| matrix)
    }
}
