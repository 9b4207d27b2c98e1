//! No input causes a panic, whether or not it is checked.

use std::hint::black_box;

use phin_classfile::{ClassFile, CpIndex, ParseOptions, bytecode, descriptor, mutf8, null_message};

use crate::samples;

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

#[test]
fn faulty_classes_can_be_read_safely() {
    for seed in 0..5_000 {
        let [checked, trusted] = [false, true]
            .map(|trusted| ClassFile::parse(samples::faulty(seed), &ParseOptions { trusted, ..Default::default() }));
        assert!(trusted.is_ok() || checked.is_err(), "seed {seed}: only the trusting parse failed: {trusted:?}");
        [checked, trusted].iter().flatten().for_each(read_everything);
    }
}

#[test]
fn every_prefix_is_truncated() {
    let bytes = samples::valid(61, false);
    for length in 0..bytes.len() {
        for trusted in [false, true] {
            let error = ClassFile::parse(bytes[..length].to_vec(), &ParseOptions { trusted, ..Default::default() });
            assert_eq!(error.unwrap_err().message, "Truncated class file", "{length} bytes");
        }
    }
}

#[test]
fn random_bytes_decode_safely() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let bytes: Vec<_> = (0..rng.usize(..40)).map(|_| [0, 0, 0xff, rng.u8(..)][rng.usize(..4)]).collect();
        for bci in 0..=bytes.len() {
            if let Ok((instruction, next)) = bytecode::decode(&bytes, bci) {
                assert!(bci < next && next <= bytes.len());
                instruction.for_each_target(|target| _ = black_box(target));
            }
        }
        black_box(mutf8::to_string_lossy(&bytes));
        let text: Vec<_> = bytes.iter().map(|_| b"()[L;IVa"[rng.usize(..8)]).collect();
        black_box((descriptor::java_method(&text, &text, &text), descriptor::return_kind(&text)));
    }
}

#[test]
fn any_utf16_survives_encoding() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..2_000 {
        let units: Vec<_> = (0..rng.usize(..12)).map(|_| rng.u16(..) >> rng.u8(..16)).collect();
        let bytes = mutf8::from_utf16(units.iter().copied());
        assert!(mutf8::is_valid(&bytes, false));
        assert_eq!(mutf8::to_utf16(&bytes), units);
        assert_eq!(mutf8::to_string_lossy(&bytes), String::from_utf16_lossy(&units));
    }
}
