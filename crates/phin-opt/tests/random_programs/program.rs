//! Random programs: functions of numbers and one shared `int[]`, which always end and never throw.

use ValueType::{Double, Int, Long};
use fastrand::Rng;
use phin_classfile::bytecode::{BinaryOp, Condition, ValueType};

/// The variables of every function; more than there are registers. The first are its parameters.
pub const TYPES: [ValueType; 20] = [
    Int, Long, Double, Int, Int, Long, Double, Int, Int, Int, Int, Int, Int, Long, Long, Long, Int, Int, Double, Double,
];
pub const PARAMETERS: usize = 8;
pub const ARRAY_LENGTH: usize = 16;
/// Each level of nesting has a loop counter, numbered after the variables.
pub const DEPTH: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i32),
    Long(i64),
    Double(f64),
}

pub enum Expression {
    Constant(Number),
    Variable(usize),
    /// An integer divisor that is not constant is made odd first.
    Binary(BinaryOp, ValueType, Box<[Expression; 2]>),
    Negate(ValueType, Box<Expression>),
    Convert(ValueType, ValueType, Box<Expression>),
    /// An operand of this type each; NaN gives -1.
    Compare(ValueType, Box<[Expression; 2]>),
    Element(Index),
    /// An element of a new array of two that holds the operands.
    Pair(bool, Box<[Expression; 2]>),
    /// Gives a `long`.
    Call(usize, Vec<Expression>),
}

pub enum Index {
    Masked(Box<Expression>),
    /// A loop counter plus 0 or 1.
    Counter(usize, i16),
}

pub enum Statement {
    Assign(usize, Expression),
    Store(Index, Expression),
    /// Compares an `int` with zero.
    If(Condition, Expression, Vec<Statement>, Vec<Statement>),
    /// Each case has this many keys, counting from zero; the last is the default.
    Switch(Expression, i32, Vec<Vec<Statement>>),
    /// Counts from 0 up to the limit's low three bits.
    Loop(usize, Expression, Vec<Statement>),
    Return(Expression),
}

pub type Function = Vec<Statement>;

pub fn number(random: &mut Rng, ty: ValueType) -> Number {
    let bits = match random.u8(..6) {
        0 => random.i64(..),
        1 => [i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into(), 255, -1][random.usize(..6)],
        2 => 1 << random.u8(..40),
        _ => random.i64(-3..40),
    };
    match ty {
        Int => Number::Int(bits as i32),
        Long => Number::Long(bits),
        _ => Number::Double(bits as f64 / 4.0),
    }
}

pub fn generate(random: &mut Rng) -> Vec<Function> {
    let function = |callable| {
        let mut generator = Generator { random: random.fork(), callable, counters: Vec::new() };
        let mut body = generator.block(0);
        let widened = (0..TYPES.len())
            .filter(|_| generator.random.bool())
            .map(|variable| convert(TYPES[variable], Long, Expression::Variable(variable)));
        let result = widened.reduce(|sum, next| Expression::Binary(BinaryOp::Xor, Long, Box::new([sum, next])));
        body.push(Statement::Return(result.unwrap_or(Expression::Variable(1))));
        body
    };
    (0..3).map(function).collect()
}

fn convert(from: ValueType, to: ValueType, operand: Expression) -> Expression {
    if from == to { operand } else { Expression::Convert(from, to, Box::new(operand)) }
}

struct Generator {
    random: Rng,
    /// The functions before this one.
    callable: usize,
    counters: Vec<usize>,
}

impl Generator {
    fn block(&mut self, depth: usize) -> Vec<Statement> {
        (0..self.random.usize(..[10, 5, 3, 3][depth])).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> Statement {
        use Condition::*;
        match self.random.u8(if depth < DEPTH { 0 } else { 5 }..12) {
            0 | 1 => {
                let (condition, mut then) = ([Eq, Ne, Lt, Ge, Gt, Le][self.random.usize(..6)], self.block(depth + 1));
                then.extend((self.random.u8(..12) == 0).then(|| Statement::Return(self.expression(Long, 2))));
                Statement::If(condition, self.expression(Int, 2), then, self.block(depth + 1))
            }
            2 | 3 => {
                let limit = self.expression(Int, 1);
                self.counters.push(TYPES.len() + depth);
                let body = self.block(depth + 1);
                Statement::Loop(self.counters.pop().unwrap(), limit, body)
            }
            4 => {
                let cases = (0..self.random.usize(1..11)).map(|_| self.block(DEPTH)).collect();
                Statement::Switch(self.expression(Int, 1), self.random.i32(1..4), cases)
            }
            5 => Statement::Store(self.index(1), self.expression(Int, 2)),
            _ => {
                let variable = self.random.usize(..TYPES.len());
                Statement::Assign(variable, self.expression(TYPES[variable], 3))
            }
        }
    }

    fn index(&mut self, depth: u8) -> Index {
        match self.random.choice(self.counters.clone()) {
            Some(counter) if self.random.bool() => Index::Counter(counter, self.random.i16(0..2)),
            _ => Index::Masked(Box::new(self.expression(Int, depth))),
        }
    }

    fn expression(&mut self, ty: ValueType, depth: u8) -> Expression {
        use BinaryOp::*;
        let other = [Int, Long, Double][self.random.usize(..3)];
        let pair = |generator: &mut Self, left, right| {
            Box::new([generator.expression(left, depth - 1), generator.expression(right, depth - 1)])
        };
        match self.random.u8(..if depth == 0 { 4 } else { 15 }) {
            0 => Expression::Constant(number(&mut self.random, ty)),
            1..4 => Expression::Variable(
                self.random
                    .choice((0..TYPES.len()).filter(|&variable| TYPES[variable] == ty).collect::<Vec<_>>())
                    .unwrap(),
            ),
            4 => Expression::Negate(ty, Box::new(self.expression(ty, depth - 1))),
            5 => convert(other, ty, self.expression(other, depth - 1)),
            6 => convert(
                Int,
                ty,
                Expression::Compare(if other == Int { Long } else { other }, {
                    let compared = if other == Int { Long } else { other };
                    pair(self, compared, compared)
                }),
            ),
            7 => convert(Int, ty, Expression::Element(self.index(depth - 1))),
            8 if self.random.bool() => convert(Int, ty, Expression::Pair(self.random.bool(), pair(self, Int, Int))),
            8 if self.callable > 0 => {
                let arguments = TYPES[..PARAMETERS].iter().map(|&ty| self.expression(ty, 0)).collect();
                convert(Long, ty, Expression::Call(self.random.usize(..self.callable), arguments))
            }
            _ => {
                let op = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor]
                    [self.random.usize(..if ty == Double { 5 } else { 11 })];
                Expression::Binary(op, ty, pair(self, ty, if op.is_shift() { Int } else { ty }))
            }
        }
    }
}

/// Whether an integer divisor can be used as it is.
pub fn is_safe_divisor(divisor: &Expression) -> bool {
    matches!(divisor, Expression::Constant(Number::Int(..=-1 | 1..) | Number::Long(..=-1 | 1..)))
}
