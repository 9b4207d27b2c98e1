//! Any bytes are parsed or refused, with or without the format checks, and what is parsed can be read in full.
#![no_main]

#[path = "../../crates/phin-classfile/tests/classfile/reading.rs"]
mod reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| reading::parse_and_read(bytes));
