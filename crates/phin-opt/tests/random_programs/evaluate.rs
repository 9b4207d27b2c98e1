//! What a program means.

use crate::program::*;
use phin_classfile::bytecode::{BinaryOp, ValueType};
use std::ops::ControlFlow;

type Array = [i32; ARRAY_LENGTH];

pub fn call(functions: &[Function], function: usize, arguments: &[Number], array: &mut Array) -> i64 {
    let mut variables: Vec<_> =
        TYPES.iter().map(|&ty| convert(Number::Int(0), ty)).chain([Number::Int(0); DEPTH]).collect();
    variables[..PARAMETERS].copy_from_slice(arguments);
    Frame { functions, variables, array }.run(&functions[function]).break_value().expect("a function ends by returning")
}

fn convert(number: Number, to: ValueType) -> Number {
    match (number, to) {
        (Number::Double(real), ValueType::Int) => Number::Int(real as i32),
        (Number::Double(real), ValueType::Long) => Number::Long(real as i64),
        (_, ValueType::Int) => Number::Int(integer(number) as i32),
        (_, ValueType::Long) => Number::Long(integer(number)),
        _ => Number::Double(integer(number) as f64),
    }
}

fn integer(number: Number) -> i64 {
    match number {
        Number::Int(number) => number.into(),
        Number::Long(number) => number,
        Number::Double(_) => unreachable!("programs are well typed"),
    }
}

fn binary(op: BinaryOp, ty: ValueType, left: Number, right: Number, safe_divisor: bool) -> Number {
    use BinaryOp::*;
    if let (Number::Double(a), Number::Double(b)) = (left, right) {
        return Number::Double([a + b, a - b, a * b, a / b, a % b][op as usize]);
    }
    let (a, b) = (integer(left), integer(right));
    let (divisor, count) = (b | i64::from(!safe_divisor), b & if ty == ValueType::Int { 31 } else { 63 });
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div => a.wrapping_div(divisor),
        Rem => a.wrapping_rem(divisor),
        Shl => a << count,
        Shr => a >> count,
        Ushr if ty == ValueType::Int => (a as u32 >> count).into(),
        Ushr => (a as u64 >> count) as i64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
    };
    convert(Number::Long(result), ty)
}

struct Frame<'a> {
    functions: &'a [Function],
    variables: Vec<Number>,
    array: &'a mut Array,
}

impl Frame<'_> {
    fn run(&mut self, statements: &[Statement]) -> ControlFlow<i64> {
        for statement in statements {
            match statement {
                Statement::Assign(variable, value) => self.variables[*variable] = self.value(value),
                Statement::Store(index, value) => {
                    let index = self.index(index);
                    self.array[index] = self.integer(value) as i32;
                }
                Statement::If(condition, value, then, otherwise) => {
                    let value = self.integer(value);
                    let holds = [value == 0, value != 0, value < 0, value >= 0, value > 0, value <= 0];
                    self.run(if holds[*condition as usize] { then } else { otherwise })?;
                }
                Statement::Switch(key, width, cases) => {
                    let case = self.integer(key).div_euclid((*width).into()) as usize;
                    self.run(&cases[case.min(cases.len() - 1)])?;
                }
                Statement::Loop(counter, limit, body) => {
                    for count in 0..self.integer(limit) & 7 {
                        self.variables[*counter] = Number::Int(count as i32);
                        self.run(body)?;
                    }
                }
                Statement::Return(value) => return ControlFlow::Break(self.integer(value)),
            }
        }
        ControlFlow::Continue(())
    }

    fn integer(&mut self, expression: &Expression) -> i64 {
        integer(self.value(expression))
    }

    fn index(&mut self, index: &Index) -> usize {
        match index {
            Index::Masked(value) => self.integer(value) as usize % ARRAY_LENGTH,
            Index::Counter(counter, offset) => integer(self.variables[*counter]) as usize + *offset as usize,
        }
    }

    fn value(&mut self, expression: &Expression) -> Number {
        match expression {
            Expression::Constant(number) => *number,
            Expression::Variable(variable) => self.variables[*variable],
            Expression::Binary(op, ty, operands) => {
                binary(*op, *ty, self.value(&operands[0]), self.value(&operands[1]), is_safe_divisor(&operands[1]))
            }
            Expression::Negate(ty, operand) => match self.value(operand) {
                Number::Double(real) => Number::Double(-real),
                number => convert(Number::Long(integer(number).wrapping_neg()), *ty),
            },
            Expression::Convert(_, to, operand) => convert(self.value(operand), *to),
            Expression::Compare(_, operands) => {
                Number::Int(match (self.value(&operands[0]), self.value(&operands[1])) {
                    (Number::Double(a), Number::Double(b)) => a.partial_cmp(&b).map_or(-1, |order| order as i32),
                    (a, b) => integer(a).cmp(&integer(b)) as i32,
                })
            }
            Expression::Element(index) => {
                let index = self.index(index);
                Number::Int(self.array[index])
            }
            Expression::Pair(second, operands) => {
                [self.value(&operands[0]), self.value(&operands[1])][usize::from(*second)]
            }
            Expression::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
                Number::Long(call(self.functions, *function, &arguments, self.array))
            }
        }
    }
}
