//! A well-formed class gets a verdict. If it is accepted, its transcript replays and all its methods compile.
#![no_main]

use std::convert::Infallible;
use std::hint::black_box;

use phin_baseline::{Compiler, FrameMaps};
use phin_classfile::{ClassFile, Method, ParseOptions};
use phin_verify::{Answer, ClassRef, Oracle, Question, Recorder, replay, verify};

/// Gives every name a place in one binary tree of classes, whose root, 1, is `Object`.
struct Hierarchy;

fn place(class: ClassRef<'_>) -> u32 {
    let named = if class.name == b"java/lang/Object" { 1 } else { 2 + class.name.len() as u32 % 14 };
    named.unbounded_shr(class.height).max(1)
}

fn extends(class: u32, other: u32) -> bool {
    (0..4).any(|height| class >> height == other)
}

impl Oracle for Hierarchy {
    type Error = Infallible;

    fn ask(&mut self, question: Question<'_>) -> Result<Answer, Infallible> {
        Ok(match question {
            Question::IsInterface(class) => (place(class) == 15).into(),
            // The seeds come from the JDK, and would otherwise be refused early.
            Question::IsSubclass(_, other) if other.name.starts_with(b"java/") => Answer::Yes,
            Question::IsSubclass(class, other) => extends(place(class), place(other)).into(),
            Question::CommonSuperclass(class, other) => (0..3)
                .find(|height| place(class) >> height > 1 && extends(place(other), place(class) >> height))
                .map_or(Answer::No, Answer::Height),
            Question::HasSuperclassNamed(name) => name.starts_with(b"java/lang/").into(),
            Question::IsForeignProtected { name, .. } => name.starts_with(b"cl").into(),
        })
    }
}

fn compile(method: Method<'_>) {
    let Some(code) = method.code() else { return };
    Compiler::default().compile(method, None).expect("verified code compiles");
    black_box(FrameMaps::of(method, &code));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The seeds have stack maps. As version 49 they have their types inferred.
    for major in [None, Some(49)] {
        let mut bytes = bytes.to_vec();
        if let (Some(major), Some(byte)) = (major, bytes.get_mut(7)) {
            *byte = major;
        }
        let Ok(class) = ClassFile::parse(bytes, &ParseOptions::default()) else { continue };
        let mut recorder = Recorder::new(Hierarchy);
        if verify(&class, None, &mut recorder).is_ok() {
            assert_eq!(replay(&recorder.into_transcript(), &mut Hierarchy), Ok(true));
            class.methods().for_each(compile);
        }
    }
});
