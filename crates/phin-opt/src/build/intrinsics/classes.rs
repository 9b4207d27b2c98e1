//! Intrinsics on classes and their `Class` objects.

use super::{Builder, Built, Member, Outcome};
use crate::ir::*;
use crate::runtime::Reason;
use phin_abi::{class, object};

const MIRROR: Access = Access::immutable(Kind::Ref, class::MIRROR);

impl Builder<'_> {
    pub(super) fn class_intrinsic(&mut self, member: Member, args: &[Value]) -> Built<Outcome> {
        let flag = |builder: &mut Self, flag| {
            let class = builder.class_in_mirror(args[0]);
            let is_set = builder.has_flag(class, flag);
            builder.truth(is_set)
        };
        Ok(Outcome::Value(match (member.class, member.name) {
            (b"java/lang/Object", b"getClass") => {
                let class = self.class_of(args[0]);
                match self.as_class(class) {
                    Some(class) => self.mirror(class)?,
                    None => {
                        let mirror = self.load_immutable(class, MIRROR);
                        self.assume_not_null(mirror);
                        mirror
                    }
                }
            }
            (b"jdk/internal/reflect/Reflection", b"getCallerClass") => {
                let [.., caller, asker] = self.scopes.as_slice() else { return Ok(Outcome::Declined) };
                let [caller, asker] = [caller, asker].map(|scope| self.vm.method(scope.method));
                if caller.may_be_glue || asker.system_class.is_none() {
                    return Ok(Outcome::Declined);
                }
                self.mirror(caller.class)?
            }
            (b"java/lang/Class", b"isArray") => flag(self, class::FLAG_ARRAY),
            (b"java/lang/Class", b"isInterface") => flag(self, class::FLAG_INTERFACE),
            (b"java/lang/Class", b"isPrimitive") => flag(self, class::FLAG_PRIMITIVE),
            (b"java/lang/Class", b"isHidden") => flag(self, class::FLAG_HIDDEN),
            (b"java/lang/Class", b"getModifiers") => {
                let class = self.class_in_mirror(args[0]);
                self.class_word(class, class::MODIFIERS)
            }
            (b"java/lang/Class", b"isAssignableFrom") => {
                self.null_check(args[1])?;
                let (supertype, class) = (self.class_in_mirror(args[0]), self.class_in_mirror(args[1]));
                let is_subclass = self.is_subclass(class, supertype);
                self.truth(is_subclass)
            }
            (b"java/lang/reflect/Array", b"getLength") => {
                self.null_check(args[0])?;
                let class = self.class_of(args[0]);
                let is_array = self.has_flag(class, class::FLAG_ARRAY);
                self.guard(is_array, Reason::Exception)?;
                self.length(args[0])
            }
            (b"java/lang/reflect/Array", b"newArray") if matches!(self.graph[args[0]].op, Op::Object(_)) => {
                let component = self.class_in_mirror(args[0]);
                let Some(class) = self.as_class(component).and_then(|component| self.vm.array_of(component)) else {
                    return Ok(Outcome::Declined);
                };
                let class = self.class_constant(class);
                self.new_array(class, args[1])?
            }
            _ => return Ok(Outcome::Declined),
        }))
    }

    /// The class that a `Class` object stands for.
    pub(super) fn class_in_mirror(&mut self, mirror: Value) -> Value {
        if self.graph[mirror].op == Op::Load(MIRROR) {
            return self.graph[mirror].args[0];
        }
        self.load_immutable(mirror, Access::immutable(Kind::Int, object::MIRROR_CLASS))
    }
}
