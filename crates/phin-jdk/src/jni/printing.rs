//! The `jio_*` functions: `printf` as the JDK's libraries import it from the VM.

use std::ffi::{c_char, c_int};

use libc::FILE;

use super::abi::VaList;

unsafe extern "C" {
    fn vfprintf(file: *mut FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut FILE, format: *const c_char, arguments: *mut VaList) -> c_int {
    // SAFETY: the caller follows the contract of `vfprintf`.
    unsafe { vfprintf(file, format, arguments) }
}

/// Unlike `vsnprintf`, gives -1 if the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    // SAFETY: the caller follows the contract of `vsnprintf`.
    let length = (size > 0).then(|| unsafe { vsnprintf(buffer, size as usize, format, list) });
    length.filter(|&length| (length as isize) < size).unwrap_or(-1)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, "rdx", jio_vfprintf)
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, "rcx", jio_vsnprintf)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::super::abi::Outgoing;

    /// Goes out through a call built at run time, and comes back in through a variadic entry.
    fn print(size: u64, count: u32) -> (i32, String) {
        let (mut buffer, mut outgoing) = ([0u8; 256], Outgoing::default());
        let format = "%d %.1f ".repeat(count as usize) + "\0";
        [buffer.as_mut_ptr() as u64, size, format.as_ptr() as u64].into_iter().for_each(|w| outgoing.push_integer(w));
        for number in 0..count {
            outgoing.push_integer(number.into());
            outgoing.push_float((f64::from(number) + 0.5).to_bits());
        }
        // SAFETY: the arguments follow the format, and the buffer is at least as large as stated.
        let length = unsafe { outgoing.call(super::jio_snprintf as *const () as usize) }.integer as i32;
        (length, CStr::from_bytes_until_nul(&buffer).unwrap().to_str().unwrap().to_owned())
    }

    #[test]
    fn arguments_spill_from_both_kinds_of_register() {
        for count in 0..14 {
            let expected: String = (0..count).map(|number| format!("{number} {number}.5 ")).collect();
            assert_eq!(print(256, count), (expected.len() as i32, expected));
        }
    }

    #[test]
    fn truncation_is_an_error() {
        assert_eq!(print(6, 1), (-1, "0 0.5".to_owned()));
    }
}
