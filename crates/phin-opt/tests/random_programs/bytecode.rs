//! Programs as a class file, with a static method `f<n>` for each function.

use crate::program::*;
use phin_classfile::bytecode::opcode::*;
use phin_classfile::bytecode::{BinaryOp, ValueType};
use phin_classfile::writer::{ClassWriter, CodeBuilder, PoolBuilder};
use phin_classfile::{AccessFlags, ClassFile, MemberKind};

/// The array comes first.
const DESCRIPTOR: &str = "([IIJDIIJDI)J";

pub fn class_file(functions: &[Function]) -> ClassFile {
    let mut class = ClassWriter::new(AccessFlags::PUBLIC, "Program", "java/lang/Object");
    for (index, function) in functions.iter().enumerate() {
        let mut writer = Writer { code: CodeBuilder::new(100, slot(TYPES.len() + 2 * DEPTH)), pool: &mut class.pool };
        for (variable, &ty) in TYPES.iter().enumerate().skip(PARAMETERS) {
            writer.code.op([ICONST_0, LCONST_0, FCONST_0, DCONST_0][ty as usize]).store(ty, slot(variable));
        }
        writer.statements(function);
        let code = writer.code;
        class.method(AccessFlags::STATIC, format!("f{index}"), DESCRIPTOR).code(code);
    }
    ClassFile::parse(class.finish().unwrap(), &Default::default()).unwrap()
}

fn type_of(variable: usize) -> ValueType {
    TYPES.get(variable).copied().unwrap_or(ValueType::Int)
}

fn slot(variable: usize) -> u16 {
    1 + (0..variable).map(|earlier| type_of(earlier).slots() as u16).sum::<u16>()
}

struct Writer<'a> {
    code: CodeBuilder,
    pool: &'a mut PoolBuilder,
}

impl Writer<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let (start, end) = (self.code.label(), self.code.label());
        match statement {
            Statement::Assign(variable, value) => _ = self.value(value).store(type_of(*variable), slot(*variable)),
            Statement::Store(index, value) => {
                self.element(index);
                self.value(value).op(IASTORE);
            }
            Statement::If(condition, value, then, otherwise) => {
                self.value(value).branch(IFEQ + *condition as u8, start);
                self.statements(otherwise);
                self.code.branch(GOTO, end).bind(start);
                self.statements(then);
            }
            Statement::Switch(key, width, cases) => {
                let labels: Vec<_> = cases.iter().map(|_| self.code.label()).collect();
                let keys: Vec<_> =
                    (0..width * (cases.len() as i32 - 1)).map(|key| (key, labels[(key / width) as usize])).collect();
                self.value(key).switch(&keys, labels[cases.len() - 1]);
                for (case, label) in cases.iter().zip(labels) {
                    self.code.bind(label);
                    self.statements(case);
                    self.code.branch(GOTO, end);
                }
            }
            Statement::Loop(counter, limit, body) => {
                let (counter, bound, int) = (slot(*counter), slot(counter + DEPTH), ValueType::Int);
                self.value(limit).int(7).op(IAND).store(int, bound).int(0).store(int, counter);
                self.code.bind(start).load(int, counter).load(int, bound).branch(IF_ICMPGE, end);
                self.statements(body);
                self.code.raw(&[IINC, counter as u8, 1]).branch(GOTO, start);
            }
            Statement::Return(value) => _ = self.value(value).op(LRETURN),
        }
        self.code.bind(end);
    }

    fn element(&mut self, index: &Index) {
        self.code.op(ALOAD_0);
        match index {
            Index::Masked(value) => self.value(value).int(ARRAY_LENGTH as i16 - 1).op(IAND),
            Index::Counter(counter, offset) => self.code.load(ValueType::Int, slot(*counter)).int(*offset).op(IADD),
        };
    }

    fn value(&mut self, expression: &Expression) -> &mut CodeBuilder {
        match expression {
            Expression::Constant(Number::Int(number)) => self.code.ldc(self.pool.integer(*number)),
            Expression::Constant(Number::Long(number)) => self.code.op_with(LDC2_W, self.pool.long(*number)),
            Expression::Constant(Number::Double(number)) => self.code.op_with(LDC2_W, self.pool.double(*number)),
            Expression::Variable(variable) => self.code.load(type_of(*variable), slot(*variable)),
            Expression::Binary(op, ty, operands) => {
                operands.iter().for_each(|operand| _ = self.value(operand));
                if matches!(op, BinaryOp::Div | BinaryOp::Rem)
                    && *ty != ValueType::Double
                    && !is_safe_divisor(&operands[1])
                {
                    self.code.op([ICONST_1, LCONST_1][*ty as usize]).op(IOR + *ty as u8);
                }
                self.code
                    .op([IADD, ISUB, IMUL, IDIV, IREM, ISHL, ISHR, IUSHR, IAND, IOR, IXOR][*op as usize] + *ty as u8)
            }
            Expression::Negate(ty, operand) => self.value(operand).op(INEG + *ty as u8),
            Expression::Convert(from, to, operand) => {
                self.value(operand).op(I2L + 3 * *from as u8 + *to as u8 - u8::from(*to as u8 > *from as u8))
            }
            Expression::Compare(ty, operands) => {
                self.value(&operands[0]);
                self.value(&operands[1]).op(if *ty == ValueType::Long { LCMP } else { DCMPL })
            }
            Expression::Element(index) => {
                self.element(index);
                self.code.op(IALOAD)
            }
            Expression::Pair(second, operands) => {
                const T_INT: u8 = 10;
                self.code.int(2).raw(&[NEWARRAY, T_INT]);
                for (index, operand) in (0..).zip(operands.iter()) {
                    self.code.op(DUP).int(index);
                    self.value(operand).op(IASTORE);
                }
                self.code.int((*second).into()).op(IALOAD)
            }
            Expression::Call(function, arguments) => {
                self.code.op(ALOAD_0);
                arguments.iter().for_each(|argument| _ = self.value(argument));
                self.code.op_with(
                    INVOKESTATIC,
                    self.pool.member_ref(MemberKind::Method, "Program", format!("f{function}"), DESCRIPTOR),
                )
            }
        }
    }
}
