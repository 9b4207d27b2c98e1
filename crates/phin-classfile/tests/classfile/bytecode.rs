//! The decoder agrees with the mnemonics, and with the code builder.

use phin_classfile::bytecode::opcode::*;
use phin_classfile::bytecode::{DecodeError, Instruction, Operands, Unordered, ValueType, decode, instructions};
use phin_classfile::writer::{ClassWriter, CodeBuilder};
use phin_classfile::{AccessFlags, ClassFile, ParseOptions};

/// The mnemonic that an instruction's parts spell, for the families whose opcodes the decoder computes.
fn spell(instruction: Instruction<'_>) -> Option<String> {
    use Instruction::*;
    let letter = |kind: &dyn std::fmt::Debug| format!("{kind:?}")[..1].replace('R', "a");
    let text = match instruction {
        Load(value, slot @ 0..4) => format!("{}load_{slot}", letter(&value)),
        Load(value, _) => format!("{}load", letter(&value)),
        Store(value, slot @ 0..4) => format!("{}store_{slot}", letter(&value)),
        Store(value, _) => format!("{}store", letter(&value)),
        ArrayLoad(kind) => format!("{}aload", letter(&kind)),
        ArrayStore(kind) => format!("{}astore", letter(&kind)),
        Binary(op, value) => format!("{}{op:?}", letter(&value)),
        Negate(value) => format!("{}neg", letter(&value)),
        Convert(from, to) => format!("{}2{}", letter(&from), letter(&to)),
        Compare(ValueType::Long, _) => "lcmp".into(),
        Compare(value, nan) => format!("{}cmp{}", letter(&value), if nan == Unordered::Less { 'l' } else { 'g' }),
        If { condition, operands: Operands::Zero, .. } => format!("if{condition:?}"),
        If { condition, operands: Operands::Null, .. } => {
            format!("if{condition:?}null").replace("Eq", "").replace("Ne", "non")
        }
        If { condition, operands, .. } => format!("if_{}cmp{condition:?}", letter(&operands)),
        Return(value) => format!("{}return", value.map_or(String::new(), |value| letter(&value))),
        Field(op, _) => format!("{op:?}"),
        Invoke(kind, _) => format!("invoke{kind:?}"),
        _ => return None,
    };
    Some(text.to_lowercase())
}

#[test]
fn opcodes_decode_to_what_their_mnemonics_say() {
    let mut spelled = 0;
    for opcode in 0..=255 {
        let code = [opcode, 10, 0, 0, 0];
        let decoded = decode(&code, 0);
        assert_eq!(decoded == Err(DecodeError::BadOpcode(opcode)), mnemonic(opcode).is_none());
        if let Some(text) = decoded.ok().and_then(|(instruction, _)| spell(instruction)) {
            assert_eq!(Some(&*text), mnemonic(opcode));
            spelled += 1;
        }
    }
    assert_eq!(spelled, 152);
}

#[test]
fn built_code_decodes_to_the_same() {
    use Instruction::*;
    let mut code = CodeBuilder::new(0, 0);
    let [top, end] = [code.label(), code.label()];
    code.bind(top).int(-1).int(-100).int(-300).load(ValueType::Double, 300).store(ValueType::Long, 4);
    code.raw(&[WIDE, IINC, 1, 0, 0xff, 0xfe]).branch(GOTO_W, top).branch(JSR, top);
    code.switch(&[(-1, top), (0, end)], end).switch(&[(-1, top), (5, end)], end).bind(end);
    let mut class = ClassWriter::new(AccessFlags::PUBLIC, "A", "java/lang/Object");
    class.method(AccessFlags::STATIC, "m", "()V").code(code);
    let class = ClassFile::parse(class.finish().unwrap(), &ParseOptions::default()).unwrap();

    let bytes = class.method(0).code().unwrap().bytes;
    let decoded: Vec<_> = instructions(bytes).map(|decoded| decoded.unwrap().1).collect();
    let [simple @ .., Switch(table), Switch(lookup)] = &decoded[..] else { panic!("{decoded:?}") };
    let locals = [Load(ValueType::Double, 300), Store(ValueType::Long, 4), Increment(256, -2)];
    assert_eq!(simple, [&[Int(-1), Int(-100), Int(-300)][..], &locals, &[Goto(0), Jsr(0)]].concat());
    for (switch, is_table, last_key) in [(table, true, 0), (lookup, false, 5)] {
        assert_eq!((switch.is_table(), switch.default_target()), (is_table, bytes.len()));
        assert_eq!(switch.cases().collect::<Vec<_>>(), [(-1, 0), (last_key, bytes.len())]);
    }
}
