//! One block of a SHA digest, and CRC-32C.

use super::{Number, Reference, checked};

fn compress<T: Number, const N: usize>(
    state: Reference,
    input: Reference,
    offset: i32,
    length: i32,
    step: impl FnOnce(&mut [T; N], &[u8]),
) -> i32 {
    checked(|| {
        step(state.slice_mut(0, N as i32, &[input])?.as_mut_array()?, input.slice(offset, length)?);
        Some(0)
    })
}

pub extern "C" fn sha1(state: Reference, input: Reference, offset: i32) -> i32 {
    compress(state, input, offset, 64, |state, block| sha1::compress(state, std::slice::from_ref(block.into())))
}

pub extern "C" fn sha256(state: Reference, input: Reference, offset: i32) -> i32 {
    compress(state, input, offset, 64, |state, block| sha2::compress256(state, std::slice::from_ref(block.into())))
}

pub extern "C" fn sha512(state: Reference, input: Reference, offset: i32) -> i32 {
    compress(state, input, offset, 128, |state, block| sha2::compress512(state, std::slice::from_ref(block.into())))
}

/// The JDK keeps the checksum inverted. One that happens to equal `FAILED` is merely computed again by baseline code.
pub extern "C" fn crc32c(sum: u32, bytes: Reference, from: i32, end: i32) -> i32 {
    checked(|| Some(!crc32c::crc32c_append(!sum, bytes.slice(from, end.checked_sub(from)?)?) as i32))
}

/// As [`crc32c`], outside the heap.
pub extern "C" fn crc32c_direct(sum: u32, address: usize, from: i32, end: i32) -> i32 {
    checked(|| {
        let length = usize::try_from(end.checked_sub(from)?).ok().filter(|&length| length > 0);
        // SAFETY: the method is as unchecked as `Unsafe`; its caller in the JDK passes what remains of a live buffer.
        let bytes =
            length.map(|length| unsafe { std::slice::from_raw_parts((address + from as usize) as *const u8, length) });
        Some(!crc32c::crc32c_append(!sum, bytes.unwrap_or_default()) as i32)
    })
}
