//! AES, GHASH and CRC-32C on the processor's own instructions, in the forms in which the JDK keeps their state.
//!
//! Compiled code calls these only if [`is_supported`].

use super::{FAILED, Reference, checked};
use std::arch::x86_64::*;

const BLOCK: i32 = 16;

pub fn is_supported() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("aes") && has!("pclmulqdq") && has!("sse4.2")
}

fn vector(bits: u128) -> __m128i {
    // SAFETY: both types are 16 bytes, and any bits are valid.
    unsafe { std::mem::transmute(bits) }
}

fn bits(vector: __m128i) -> u128 {
    // SAFETY: as above.
    unsafe { std::mem::transmute(vector) }
}

/// `keys` is an `int[]` of round keys. For decryption they are those of FIPS 197's equivalent inverse cipher, with
/// the last one moved to the front.
#[target_feature(enable = "aes,sse4.2")]
pub extern "C" fn aes<const DECRYPT: bool>(
    keys: Reference,
    input: Reference,
    from: i32,
    output: Reference,
    to: i32,
) -> i32 {
    let key = |key: &[u8; 16]| {
        _mm_shuffle_epi8(vector(u128::from_le_bytes(*key)), vector(0x0c0d0e0f_08090a0b_04050607_00010203))
    };
    let (Some([first, second, middle @ .., last]), Some(block)) = (
        keys.whole().map(|keys| keys.as_chunks().0),
        input.slice::<u8>(from, BLOCK).and_then(|block| block.as_array()),
    ) else {
        return FAILED;
    };
    let mut state = _mm_xor_si128(vector(u128::from_le_bytes(*block)), key(if DECRYPT { second } else { first }));
    if DECRYPT {
        middle.iter().chain([last]).for_each(|round| state = _mm_aesdec_si128(state, key(round)));
        state = _mm_aesdeclast_si128(state, key(first));
    } else {
        [second].into_iter().chain(middle).for_each(|round| state = _mm_aesenc_si128(state, key(round)));
        state = _mm_aesenclast_si128(state, key(last));
    }
    checked(|| {
        output
            .slice_mut::<u8>(to, BLOCK, &[])
            .map(|output| output.copy_from_slice(&bits(state).to_le_bytes()))
            .map(|()| 0)
    })
}

/// Multiplies in GHASH's field, whose elements have their bits reversed (NIST SP 800-38D, 6.3).
#[target_feature(enable = "pclmulqdq")]
fn multiply(a: u128, b: u128) -> u128 {
    let (a, b) = (vector(a), vector(b));
    let middle = bits(_mm_clmulepi64_si128::<0x01>(a, b)) ^ bits(_mm_clmulepi64_si128::<0x10>(a, b));
    let (low, high) = (
        bits(_mm_clmulepi64_si128::<0x00>(a, b)) ^ middle << 64,
        bits(_mm_clmulepi64_si128::<0x11>(a, b)) ^ middle >> 64,
    );
    // Reversed, the 255-bit product is one bit short; and its low half is what must be reduced by x^128 + x^7 + x^2 + x + 1.
    let (low, high) = (low << 1, high << 1 | low >> 127);
    let excess = low ^ low << 127 ^ low << 126 ^ low << 121;
    high ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}

/// `state` and `key` are `long[]`, with the high half first.
#[target_feature(enable = "pclmulqdq")]
pub extern "C" fn ghash(data: Reference, from: i32, blocks: i32, state: Reference, key: Reference) -> i32 {
    let join = |halves: &[u64]| u128::from(halves[0]) << 64 | u128::from(halves[1]);
    let data = blocks.checked_mul(BLOCK).and_then(|length| data.slice::<u8>(from, length));
    let (Some(data), Some(key), Some(state)) = (data, key.slice(0, 2).map(join), state.slice_mut::<u64>(0, 2, &[]))
    else {
        return FAILED;
    };
    let hash =
        data.as_chunks().0.iter().fold(join(state), |hash, &block| multiply(hash ^ u128::from_be_bytes(block), key));
    state.copy_from_slice(&[(hash >> 64) as u64, hash as u64]);
    0
}

/// A checksum that happens to equal `FAILED` is merely computed again by baseline code.
#[target_feature(enable = "sse4.2")]
pub extern "C" fn crc32c(crc: u32, bytes: Reference, from: i32, end: i32) -> i32 {
    let Some((words, rest)) = bytes.slice::<u8>(from, end.wrapping_sub(from)).map(<[u8]>::as_chunks) else {
        return FAILED;
    };
    let crc = words.iter().fold(crc.into(), |crc, &word| _mm_crc32_u64(crc, u64::from_le_bytes(word)));
    rest.iter().fold(crc as u32, |crc, &byte| _mm_crc32_u8(crc, byte)) as i32
}
