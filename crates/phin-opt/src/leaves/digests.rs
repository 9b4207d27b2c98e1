//! One block of a SHA digest.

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
