//! Any bytes open as a run-time image or are refused, and every look-up in it gives a result or an error.
#![no_main]

use std::hint::black_box;

use phin_classpath::JdkImage;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // SAFETY: nothing that borrows the bytes outlives this call.
    let bytes: &'static [u8] = unsafe { &*std::ptr::from_ref(bytes) };
    let Ok(image) = JdkImage::from_bytes(bytes) else { return };
    for (module, name) in image.classes().flatten() {
        let package = &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
        _ = black_box((image.class(module, &name), image.resource(module, &name)));
        black_box((image.has_module(module), image.module_of_package(package)));
    }
});
