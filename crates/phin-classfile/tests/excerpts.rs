//! A stored class reads the same whichever of its parts have moved into its excerpt.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::{ClassFile, CpIndex, ParseOptions};

#[expect(dead_code, reason = "only the valid samples are needed")]
#[path = "classfile/samples.rs"]
mod samples;

fn describe(class: &ClassFile) -> Vec<String> {
    let mut facts = vec![
        format!("{:?}", (class.interfaces().collect::<Vec<_>>(), class.inner_classes().collect::<Vec<_>>())),
        format!("{:?}", (class.source_flags(), class.source_file(), class.signature(), class.annotations())),
        format!("{:?}", (class.nest_members().collect::<Vec<_>>(), class.enclosing_method(), class.nest_host())),
    ];
    for index in 0..class.constant_count() as u16 {
        let bootstrap = class.bootstrap_method(index).map(|row| (row.method, row.arguments().collect::<Vec<_>>()));
        facts.push(format!("{:?} {bootstrap:?}", class.constant(CpIndex(index))));
    }
    facts.extend(class.fields().map(|field| format!("{field:?} {:?}", (field.constant_value(), field.signature()))));
    for method in class.methods() {
        let code = method.code().map(|code| {
            let debugging = (code.line_numbers().collect::<Vec<_>>(), code.local_variables().collect::<Vec<_>>());
            (code.bytes, code.handlers().collect::<Vec<_>>(), code.stack_map_table(), debugging)
        });
        let exceptions = method.checked_exceptions().collect::<Vec<_>>();
        facts.push(format!("{method:?} {code:?} {exceptions:?} {:?}", method.annotations()));
    }
    facts
}

fn store(class: &ClassFile, mut mark: impl FnMut() -> u8) -> (ClassFile, &'static [AtomicU8]) {
    let marks = &*Vec::from_iter((0..class.bytes().len().div_ceil(16)).map(|_| AtomicU8::new(mark()))).leak();
    (ClassFile::from_tables(class.tables().leak(), class.bytes().to_vec().leak(), marks).unwrap(), marks)
}

fn parsed(major: u16, is_interface: bool) -> ClassFile {
    ClassFile::parse(samples::valid(major, is_interface), &ParseOptions::default()).unwrap()
}

#[test]
fn excerpts_grow_without_changing_what_is_read() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut class = parsed(random.u16(45..=61), random.bool());
        let expected = describe(&class);
        for _ in 0..3 {
            class = store(&class, || random.u8(..)).0.with_marked_parts();
            assert_eq!(describe(&store(&class, || 0).0), expected);
        }
    }
}

#[test]
fn what_was_read_once_is_then_found_in_the_excerpt() {
    let is_marked = |marks: &[AtomicU8]| marks.iter().any(|marks| marks.load(Relaxed) != 0);
    let (class, marks) = store(&parsed(61, false), || 0);
    describe(&class.unwatched());
    assert!(!is_marked(marks));
    describe(&class);
    assert!(is_marked(marks));
    let (class, marks) = store(&class.with_marked_parts(), || 0);
    describe(&class);
    assert!(!is_marked(marks));
}
