//! One block of a SHA-2 digest.

use super::{FAILED, Reference};

pub extern "C" fn sha256(state: Reference, input: Reference, offset: i32) -> i32 {
    let state = state.slice_mut::<u32>(0, 8, &[input]).and_then(|state| state.as_mut_array());
    let (Some(state), Some(block)) = (state, input.slice::<u8>(offset, 64)) else { return FAILED };
    sha2::compress256(state, std::slice::from_ref(block.into()));
    0
}

pub extern "C" fn sha512(state: Reference, input: Reference, offset: i32) -> i32 {
    let state = state.slice_mut::<u64>(0, 8, &[input]).and_then(|state| state.as_mut_array());
    let (Some(state), Some(block)) = (state, input.slice::<u8>(offset, 128)) else { return FAILED };
    sha2::compress512(state, std::slice::from_ref(block.into()));
    0
}
