//! Intrinsics of `BigInteger`.

use super::arrays::elements_of;
use super::{Builder, Built, Member, Outcome};
use crate::ir::*;
use crate::leaves::integers;

impl Builder<'_> {
    pub(super) fn integer_intrinsic(&mut self, member: Member, args: &[Value]) -> Built<Outcome> {
        match (member.class, member.name, member.descriptor) {
            (b"java/math/BigInteger", b"implMontgomeryMultiply", _) => self.montgomery(args),
            (b"java/math/BigInteger", b"implMontgomerySquare", _) => self.montgomery(&[&args[..1], args].concat()),
            (b"java/math/BigInteger", b"implMultiplyToLen", _) => {
                self.multiply(args[..4].try_into().expect("four"), args[4])
            }
            (b"java/math/BigInteger", b"implSquareToLen", _) => {
                self.multiply([args[0], args[1], args[0], args[1]], args[2])
            }
            _ => Ok(Outcome::Declined),
        }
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
}
