//! No input causes a panic, whether or not it is checked.

use std::hint::black_box;

use phin_classfile::{ClassFile, ParseOptions, bytecode, descriptor, mutf8};

use crate::{reading, samples};

#[test]
fn faulty_classes_can_be_read_safely() {
    (0..5_000).for_each(|seed| reading::parse_and_read(&samples::faulty(seed)));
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
