//! Verdicts, messages and loads for small methods. The expected ones are HotSpot 17's.

#[path = "../../phin-link/tests/support/world.rs"]
mod world;

use std::collections::HashMap;

use expect_test::expect;
use phin_classfile::bytecode::ValueType;
use phin_classfile::bytecode::opcode::*;
use phin_classfile::writer::{ClassWriter, CodeBuilder, PoolBuilder, words};
use phin_classfile::{AccessFlags, ClassFile, MemberKind, ParseOptions};
use phin_verify::{Failure, LoadingOracle, verify};
use world::{Home, TestClass};

const OBJECT: &str = "java/lang/Object";
const HOME: Home = Home { loader: "app", module: None };

fn parse(class: ClassWriter) -> Option<ClassFile> {
    ClassFile::parse(class.finish().unwrap(), &ParseOptions::default()).ok()
}

/// `p/B` and `p/C` extend `p/A`, which has a protected field `f`, and `p/I` is an interface.
fn library() -> HashMap<Vec<u8>, TestClass> {
    let mut classes = HashMap::new();
    let supers = [OBJECT, OBJECT, OBJECT, "p/A", "p/A", OBJECT];
    for (name, superclass) in [OBJECT, "java/lang/Throwable", "p/A", "p/B", "p/C", "p/I"].into_iter().zip(supers) {
        let kind = if name == "p/I" { AccessFlags::INTERFACE | AccessFlags::ABSTRACT } else { AccessFlags::NONE };
        let mut class = ClassWriter::new(AccessFlags::PUBLIC | kind, name, superclass);
        class.super_class = class.super_class.filter(|_| name != OBJECT);
        if name == "p/A" {
            class.field(AccessFlags::PROTECTED, "f", "I");
        }
        let class = TestClass::define(parse(class).unwrap(), HOME, |name| classes.get(name).copied().ok_or(()));
        classes.insert(name.into(), class.unwrap());
    }
    classes
}

/// `Main extends p/A`, with one instance method `name(Lp/B;Lp/C;)V`.
fn main_class(major: u16, name: &str, body: impl FnOnce(&mut CodeBuilder, &mut PoolBuilder)) -> ClassWriter {
    let mut class = ClassWriter::new(AccessFlags::PUBLIC, "Main", "p/A");
    class.version.major = major;
    let mut code = CodeBuilder::new(4, 5);
    body(&mut code, &mut class.pool);
    class.method(AccessFlags::PUBLIC, name, "(Lp/B;Lp/C;)V").code(code);
    class
}

/// The verdict, and the classes of package `p` that were loaded, in order.
fn judge(file: ClassFile, library: &HashMap<Vec<u8>, TestClass>) -> (String, Vec<String>) {
    let find = |name: &[u8]| library.get(name).copied().ok_or_else(|| String::from_utf8_lossy(name).into_owned());
    let class = TestClass::define(file.clone(), HOME, find).unwrap();
    let mut loads = Vec::new();
    let mut oracle = LoadingOracle::new(class, |name: &[u8]| {
        let text = String::from_utf8_lossy(name).into_owned();
        if text.starts_with("p/") && !loads.contains(&text) {
            loads.push(text);
        }
        find(name)
    });
    let verdict = match verify(&file, None, &mut oracle) {
        Ok(()) => "ok".to_owned(),
        Err(Failure::Refused(refusal)) => refusal.to_string(),
        Err(Failure::Oracle(name)) => format!("missing {name}"),
    };
    (verdict, loads)
}

fn verdict(major: u16, body: impl FnOnce(&mut CodeBuilder, &mut PoolBuilder)) -> String {
    judge(parse(main_class(major, "m", body)).unwrap(), &library()).0
}

/// The problem alone, without the error class, the method and the details.
fn problem(verdict: &str) -> &str {
    let line = verdict.lines().next().unwrap();
    line.split_once(")V) ").or_else(|| line.split_once("Error: ")).map_or(line, |(_, problem)| problem)
}

/// What the type checker and type inference say about code that needs no stack map.
fn both(body: impl Fn(&mut CodeBuilder, &mut PoolBuilder)) -> [String; 2] {
    [52, 49].map(|major| problem(&verdict(major, &body)).to_owned())
}

fn store_as(code: &mut CodeBuilder, pool: &mut PoolBuilder, descriptor: &str) {
    code.op_with(PUTSTATIC, pool.member_ref(MemberKind::Field, "Other", "f", descriptor)).op(RETURN);
}

#[test]
fn operands_and_locals_are_typed() {
    let raw = |bytes: &[u8]| both(|code, _| _ = code.raw(bytes));
    assert_eq!(raw(&[LCONST_0, ICONST_0, DUP_X2, POP, POP2, RETURN]), ["ok", "ok"]);
    assert_eq!(raw(&[POP, RETURN]), ["Operand stack underflow", "Unable to pop operand off an empty stack"]);
    assert_eq!(raw(&[LCONST_0, DUP2, DUP2, RETURN]), ["Operand stack overflow", "Stack size too large"]);
    assert_eq!(raw(&[LCONST_0, POP]), ["Bad type on operand stack", "Attempt to split long or double on the stack"]);
    assert_eq!(
        raw(&[LCONST_0, LSTORE_0, ICONST_0, ISTORE_1, LLOAD_0]),
        ["Bad local variable type", "Register pair 0/1 contains wrong type"]
    );
    assert_eq!(raw(&[NOP]), ["Control flow falls through code end", "Falling off the end of the code"]);
    assert_eq!(raw(&[ICONST_0, NEWARRAY, 3]), ["Illegal newarray instruction", "Bad type passed to newarray"]);
}

#[test]
fn protected_fields_need_an_instance_of_the_current_class() {
    let read = |load| {
        both(|code, pool| {
            _ = code.op(load).op_with(GETFIELD, pool.member_ref(MemberKind::Field, "p/A", "f", "I")).op(RETURN)
        })
    };
    assert_eq!(read(ALOAD_0), ["ok", "ok"]);
    assert_eq!(read(ALOAD_1), ["Bad access to protected data in getfield", "Bad access to protected data"]);
}

#[test]
fn constructors_must_call_their_superclass() {
    for (major, skipped) in
        [(52, "Constructor must call super() or this() before return"), (49, "Constructor must call super() or this()")]
    {
        let construct = |calls: bool| {
            let class = main_class(major, "<init>", |code, pool| {
                if calls {
                    code.op(ALOAD_0)
                        .op_with(INVOKESPECIAL, pool.member_ref(MemberKind::Method, "p/A", "<init>", "()V"));
                }
                code.op(RETURN);
            });
            judge(parse(class).unwrap(), &library()).0
        };
        assert_eq!([problem(&construct(true)), problem(&construct(false))], ["ok", skipped]);
    }
}

#[test]
fn only_the_classes_that_decide_are_loaded_target_first() {
    let assign = |descriptor| {
        let class = main_class(52, "m", |code, pool| store_as(code.op(ALOAD_1), pool, descriptor));
        let (verdict, loads) = judge(parse(class).unwrap(), &library());
        format!("{} {loads:?}", problem(&verdict))
    };
    assert_eq!(assign("Lp/B;"), "ok []");
    assert_eq!(assign("Ljava/lang/Object;"), "ok []");
    assert_eq!(assign("Lp/I;"), r#"ok ["p/I"]"#);
    assert_eq!(assign("Lp/A;"), r#"ok ["p/A", "p/B"]"#);
    assert_eq!(assign("Lp/C;"), r#"Bad type on operand stack ["p/C", "p/B"]"#);
    assert_eq!(assign("Lp/Gone;"), r#"missing p/Gone ["p/Gone"]"#);
}

#[test]
fn inference_merges_to_the_common_superclass() {
    let merged_as = |descriptor| {
        verdict(49, |code, pool| store_as(code.raw(&[ALOAD_1, ICONST_0, IFEQ, 0, 5, POP, ALOAD_2]), pool, descriptor))
    };
    assert_eq!(merged_as("Lp/A;"), "ok");
    assert_eq!(
        merged_as("Lp/B;"),
        "java.lang.VerifyError: (class: Main, method: m signature: (Lp/B;Lp/C;)V) Bad type in putfield/putstatic"
    );
}

#[test]
fn subroutines_keep_the_locals_that_they_leave_alone() {
    let calls = [ICONST_0, ISTORE_3, JSR, 0, 12, ILOAD_3, POP, FCONST_0, FSTORE_3, JSR, 0, 5, FLOAD_3, RETURN];
    let with =
        |major, subroutine: &[u8]| problem(&verdict(major, |code, _| _ = code.raw(&calls).raw(subroutine))).to_owned();
    assert_eq!(with(49, &[ASTORE_0, RET, 0]), "ok");
    assert_eq!(with(49, &[ASTORE_0, ICONST_0, ISTORE_3, RET, 0]), "Register 3 contains wrong type");
    assert_eq!(with(49, &[ASTORE_0, JSR, 255, 255, RET, 0]), "Recursive call to jsr entry");
    assert_eq!(with(50, &[ASTORE_0, RET, 0]), "ok", "version 50 fails over");
    assert_eq!(with(51, &[ASTORE_0, RET, 0]), "Bad instruction: a8");
}

#[test]
fn a_mismatched_frame_is_reported_in_full() {
    let report = verdict(52, |code, _| {
        code.raw(&[ICONST_0, ISTORE_3, GOTO, 0, 3, RETURN]).attribute("StackMapTable", [0, 1, 252, 0, 5, 2]);
    });
    expect![[r#"
        java.lang.VerifyError: Inconsistent stackmap frames at branch target 5
        Exception Details:
          Location:
            Main.m(Lp/B;Lp/C;)V @5: return
          Reason:
            Type integer (current frame, locals[3]) is not assignable to float (stack map, locals[3])
          Current Frame:
            bci: @2
            flags: { }
            locals: { 'Main', 'p/B', 'p/C', integer }
            stack: { }
          Stackmap Frame:
            bci: @5
            flags: { }
            locals: { 'Main', 'p/B', 'p/C', float }
            stack: { }
          Bytecode:
            0000000: 033e a700 03b1
          Stackmap Table:
            append_frame(@5,Float)
    "#]]
    .assert_eq(&report.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>());
}

#[test]
fn a_hidden_class_is_not_the_class_that_its_file_names() {
    let class = main_class(52, "m", |code, pool| store_as(code.op(ALOAD_0), pool, "LMain;"));
    let (file, library) = (parse(class).unwrap(), library());
    let mut oracle = LoadingOracle::new(library[b"p/B".as_slice()], |name: &[u8]| Err(name.to_vec()));
    assert_eq!(verify(&file, None, &mut oracle), Ok(()));
    assert_eq!(verify(&file, Some(b"Main+0x1"), &mut oracle), Err(Failure::Oracle(b"Main".to_vec())));
}

/// Each store changes one of 65,535 locals, so a copy of them all for each would take gigabytes.
#[test]
fn effort_is_bounded() {
    let stores = |major| {
        let mut class = ClassWriter::new(AccessFlags::PUBLIC, "Main", OBJECT);
        class.version.major = major;
        let mut code = CodeBuilder::new(1, u16::MAX);
        (0..13_000).for_each(|store| _ = code.op(ICONST_0).store(ValueType::Int, u16::MAX - 1 - store));
        code.op(RETURN);
        class.method(AccessFlags::STATIC, "m", "()V").code(code);
        judge(parse(class).unwrap(), &library()).0
    };
    assert_eq!(stores(52), "ok");
    assert_eq!(stores(49), "java.lang.VerifyError: Class Main is too complex to verify");
}

/// Whatever the code, nothing panics, and straight code that the type checker accepts passes inference too.
#[test]
fn random_code_gets_a_verdict() {
    let (library, mut random, mut accepted) = (library(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let byte = |random: &mut fastrand::Rng| if random.bool() { random.u8(..16) } else { random.u8(..=JSR_W + 1) };
        let bytes: Vec<_> = (0..random.usize(..8)).map(|_| byte(&mut random)).chain([RETURN]).collect();
        let map = random.bool().then(|| [words([1]), (0..random.usize(1..5)).map(|_| byte(&mut random)).collect()]);
        let [checked, inferred] = [52, 49].map(|major| {
            let class = main_class(major, "m", |code, pool| {
                pool.member_ref(MemberKind::Method, "p/A", "<init>", "()V");
                code.raw(&bytes);
                map.iter().for_each(|map| _ = code.attribute("StackMapTable", map.concat()));
            });
            judge(parse(class).unwrap(), &library).0 == "ok"
        });
        assert!(inferred || !checked || map.is_some(), "{bytes:?}");
        accepted += usize::from(checked);
    }
    assert!(accepted > 1000);
}
