//! Any bytes open as a jar or are refused. Each listed entry is then found, and gives its stated size or an error.
#![no_main]

use std::hint::black_box;

use phin_classpath::{Jar, Manifest};

fn read_everything(jar: &Jar, nesting: usize) {
    _ = black_box((jar.check_first_entry(), jar.manifest().map(|found| found?.get("Main-Class").map(<[u8]>::len))));
    for name in jar.names().into_iter().flatten() {
        _ = black_box(jar.read_packed(name));
        if let Ok(contents) = jar.read(name) {
            let contents = contents.expect("a listed entry is found");
            assert_eq!(jar.size(name).unwrap(), Some(contents.len() as u64));
            _ = black_box(Manifest::sections(&contents));
        }
        if let (1.., Ok(Some(inner))) = (nesting, jar.stored_archive(name)) {
            read_everything(&inner, nesting - 1);
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(jar) = Jar::from_bytes(bytes.to_vec()) {
        read_everything(&jar, 1);
    }
});
