//! What the writer puts into a class, the views read back.

use phin_classfile::writer::{ClassWriter, WriteError, words};
use phin_classfile::{AccessFlags, ClassFile, Constant, CpIndex, ErrorKind, ParseOptions, descriptor, null_message};

use crate::samples;

fn both_ways(bytes: &[u8]) -> [ClassFile; 2] {
    [false, true]
        .map(|trusted| ClassFile::parse(bytes.to_vec(), &ParseOptions { trusted, ..Default::default() }).unwrap())
}

fn empty_class() -> ClassWriter {
    ClassWriter::new(AccessFlags::PUBLIC, "A", "java/lang/Object")
}

#[test]
fn class_attributes_are_read() {
    for class in both_ways(&samples::valid(61, false)) {
        let name = |index| str::from_utf8(class.class_name(index).unwrap()).unwrap();
        assert_eq!((class.name(), class.super_name()), (&b"Sample"[..], Some(&b"java/lang/Object"[..])));
        assert_eq!(class.interfaces().last().unwrap(), b"java/io/Serializable");
        assert_eq!(class.inner_classes().next().unwrap().flags, AccessFlags::STATIC);
        assert_eq!(class.source_file().unwrap(), b"Sample.java");
        assert_eq!(class.nest_members().map(name).collect::<Vec<_>>(), ["Sample$A", "Sample$A$B"]);
        assert_eq!(
            class.inner_classes().map(|row| name(row.outer.unwrap())).collect::<Vec<_>>(),
            ["Sample", "Sample$A"]
        );
        assert_eq!(class.record_components().unwrap().next().unwrap().signature().unwrap(), b"A");
        let argument = class.bootstrap_method(0).unwrap().arguments().next().unwrap();
        assert_eq!(class.constant(argument), Constant::MethodType(b"(J)V"));
        assert_eq!(class.constant(CpIndex(0)), Constant::Invalid);
        assert!(class.has_annotation(b"LStable;") && !class.has_annotation(b"LAbsent;"));
    }
}

#[test]
fn members_are_read() {
    for class in both_ways(&samples::valid(61, false)) {
        let count = class.field(class.find_field(b"count", b"I").unwrap());
        assert_eq!(class.constant(count.constant_value().unwrap()), Constant::Integer(7));
        let run = class.method(class.find_method(b"run", b"([IJ)V").unwrap());
        assert_eq!((run.argument_slots(), run.checked_exceptions().len()), (4, 1));
        let code = run.code().unwrap();
        assert_eq!([0, 19, 20].map(|bci| code.line_of(bci).unwrap()), [10, 10, 12]);
        assert_eq!(code.handlers().map(|row| (row.start, row.end)).collect::<Vec<_>>(), [(0, 20)]);
        let message = null_message::describe(&class, run.index(), 1).unwrap();
        assert_eq!(message, "Cannot read the array length because \"items\" is null");
    }
}

#[test]
fn attributes_mean_nothing_before_their_version() {
    for major in 45..=61 {
        for class in both_ways(&samples::valid(major, true)) {
            assert_eq!(class.signature().is_some(), major >= 49);
            assert_eq!(class.nest_host().is_some(), major >= 55);
            assert_eq!(class.record_components().is_some(), major >= 60);
            assert_eq!(class.permitted_subclasses().is_some(), major >= 61);
        }
    }
}

#[test]
fn each_of_the_most_fields_possible_is_found() {
    let key = |index: usize| (format!("f{}", index / 256), format!("LT{};", index % 256));
    let mut class = empty_class();
    for (name, descriptor) in (0..0xffff).map(key) {
        class.field(AccessFlags::NONE, name, descriptor);
    }
    let [class, _] = both_ways(&class.finish().unwrap());
    for index in 0..=0xffff {
        let (name, descriptor) = key(index);
        assert_eq!(class.find_field(name.as_bytes(), descriptor.as_bytes()), (index < 0xffff).then_some(index));
    }
}

#[test]
fn classes_that_enclose_each_other_lose_the_attribute() {
    let mut class = empty_class();
    let [a, b] = ["A", "B"].map(|name| class.pool.class(name).0);
    class.attribute("InnerClasses", words([2, a, b, 0, 0, b, a, 0, 0]));
    assert_eq!(both_ways(&class.finish().unwrap())[0].inner_classes().len(), 0);
}

#[test]
fn only_a_hidden_class_may_have_another_name() {
    let parse = |hidden| {
        let options = ParseOptions { expected_name: Some(b"B"), hidden, ..Default::default() };
        ClassFile::parse(empty_class().finish().unwrap(), &options)
    };
    assert_eq!(parse(false).unwrap_err().kind, ErrorKind::NoClassDefFound);
    assert_eq!(parse(true).unwrap().name(), b"A");
}

#[test]
fn the_writer_reports_a_full_pool() {
    let mut class = empty_class();
    (0..0x8000).for_each(|value| _ = class.pool.long(value));
    assert_eq!(class.finish(), Err(WriteError::TooLarge));
}

#[test]
fn descriptors_are_spelled_as_in_java() {
    let method = b"(I[[JLa/B)c;D)[Ljava/lang/String;";
    assert_eq!(descriptor::java_method(b"p/Q", b"m", method), "java.lang.String[] p.Q.m(int, long[][], a.B)c, double)");
    assert_eq!(descriptor::parameter_slots(method), 5);
    assert_eq!(descriptor::return_type(b"()La);"), b"La);");
    assert_eq!(descriptor::return_kind(b"()[I"), descriptor::Kind::Reference);
}
