//! What the VM relies on without running the code: reference maps, stored maps, and the refusal of malformed code.

use phin_abi::baseline_frame::local;
use phin_baseline::{CodeMap, Compiler, FrameLayout, FrameMaps, Reason};
use phin_classfile::bytecode::opcode::*;
use phin_classfile::writer::{ClassWriter, CodeBuilder};
use phin_classfile::{AccessFlags, ClassFile, ParseOptions};

/// A class whose one method takes a reference and an int.
fn class_with(bytecode: &[u8]) -> ClassFile {
    let (mut class, mut code) =
        (ClassWriter::new(AccessFlags::PUBLIC, "A", "java/lang/Object"), CodeBuilder::new(8, 4));
    code.raw(bytecode);
    class.method(AccessFlags::STATIC, "m", "(Ljava/lang/Object;I)V").code(code);
    ClassFile::parse(class.finish().unwrap(), &ParseOptions::default()).unwrap()
}

fn references_at(class: &ClassFile, bci: usize) -> (FrameLayout, Vec<i32>) {
    let (method, mut offsets) = (class.method(0), Vec::new());
    let code = method.code().unwrap();
    let frame = FrameLayout::of(method, &code);
    FrameMaps::of(method, &code).references(method, &frame, bci, usize::MAX, |offset| offsets.push(offset));
    (frame, offsets)
}

#[test]
fn a_local_whose_paths_disagree_is_dead() {
    // Local 2 is an int, and on one path then a reference.
    let class = class_with(&[ILOAD_1, ISTORE_2, ILOAD_1, IFEQ, 0, 6, ALOAD_0, ASTORE_2, NOP, RETURN]);
    assert_eq!(references_at(&class, 8).1, [local(0), local(2)]);
    assert_eq!(references_at(&class, 9).1, [local(0)]);
}

#[test]
fn the_stack_is_counted_in_values() {
    let class = class_with(&[LCONST_0, ALOAD_0, DUP_X2, RETURN]);
    let (frame, offsets) = references_at(&class, 3);
    assert_eq!(offsets, [local(0), frame.stack(0), frame.stack(2)]);
}

#[test]
fn random_bytes_are_compiled_or_refused_and_get_a_map() {
    let (mut random, mut compiler, mut compiled) = (fastrand::Rng::with_seed(1), Compiler::default(), 0);
    for _ in 0..20_000 {
        let mut bytecode = vec![ALOAD_0, ILOAD_1, ILOAD_1];
        bytecode.extend((0..random.usize(1..8)).map(|_| if random.u8(..4) == 0 { 0 } else { random.u8(..=JSR_W) }));
        bytecode.push(RETURN);
        let class = class_with(&bytecode);
        let Ok(method) = compiler.compile(class.method(0), None) else { continue };
        let map = CodeMap::of(method.to_vec().leak());
        assert_eq!(map.frame, FrameLayout::of(class.method(0), &class.method(0).code().unwrap()));
        let first_site = (0..map.code().len() as u32).find_map(|pc| map.site_at(pc));
        assert_eq!(first_site.map(|site| site.reason()), Some(Reason::Entry));
        compiled += 1;
    }
    assert!((2000..18_000).contains(&compiled), "{compiled}");
}
