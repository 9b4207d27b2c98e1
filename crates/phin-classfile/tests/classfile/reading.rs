//! Reading all of a class, which the fuzzer does too.

use std::hint::black_box;

use phin_classfile::{ClassFile, CpIndex, ParseOptions, descriptor, null_message};

/// Parses `bytes` with and without the format checks, and reads whatever results.
pub fn parse_and_read(bytes: &[u8]) {
    let [checked, trusted] =
        [false, true].map(|trusted| ClassFile::parse(bytes.to_vec(), &ParseOptions { trusted, ..Default::default() }));
    assert!(trusted.is_ok() || checked.is_err(), "only the trusting parse failed: {trusted:?}");
    [checked, trusted].iter().flatten().for_each(read_everything);
}

/// Calls every accessor that decodes something.
fn read_everything(class: &ClassFile) {
    for index in 0..=class.constant_count() {
        black_box((
            class.constant(CpIndex(index as u16)),
            class.bootstrap_method(index as u16).map(|row| row.arguments().last()),
        ));
    }
    black_box((class.super_name(), class.interfaces().last(), class.source_file(), class.signature()));
    black_box((class.inner_classes().last(), class.enclosing_method(), class.nest_host(), class.nest_members().last()));
    black_box((class.permitted_subclasses().map(Iterator::last), class.has_annotation(b"LAbsent;")));
    for component in class.record_components().into_iter().flatten() {
        black_box((component.name(), component.descriptor(), component.signature()));
    }
    for field in class.fields() {
        assert!(class.find_field(field.name(), field.descriptor()).unwrap() <= field.index());
        black_box((
            field.constant_value(),
            field.has_annotation(b"LAbsent;"),
            descriptor::java_type(field.descriptor()),
        ));
    }
    for method in class.methods() {
        assert!(class.find_method(method.name(), method.descriptor()).unwrap() <= method.index());
        black_box(descriptor::java_method(class.name(), method.name(), method.descriptor()));
        black_box((method.checked_exceptions().last(), method.method_parameters().map(Iterator::last)));
        let Some(code) = method.code() else { continue };
        black_box((code.handlers().last(), code.stack_map_table(), code.line_of(3), code.local_variables().last()));
        for bci in 0..code.bytes.len().min(32) {
            black_box(null_message::describe(class, method.index(), bci));
        }
    }
}
