//! GHASH (NIST SP 800-38D, 6.4) by carry-less multiplication. Its field's elements have their bits reversed.
//!
//! Compiled code calls this only if [`is_supported`].

use super::aes::{bits, vector};
use super::{Reference, checked};
use std::arch::x86_64::*;

/// So many blocks share one reduction.
const BATCH: usize = 8;

pub fn is_supported() -> bool {
    is_x86_feature_detected!("pclmulqdq")
}

#[inline]
#[target_feature(enable = "pclmulqdq")]
fn sum_of_products<const N: usize>(left: [__m128i; N], right: [__m128i; N]) -> u128 {
    let [mut low, mut middle, mut high] = [_mm_setzero_si128(); 3];
    // The first term is the last to be ready.
    for (a, b) in left.into_iter().zip(right).rev() {
        low = _mm_xor_si128(low, _mm_clmulepi64_si128::<0x00>(a, b));
        middle = _mm_xor_si128(
            middle,
            _mm_xor_si128(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b)),
        );
        high = _mm_xor_si128(high, _mm_clmulepi64_si128::<0x11>(a, b));
    }
    let (low, high) = (bits(low) ^ bits(middle) << 64, bits(high) ^ bits(middle) >> 64);
    // Reversed, the 255-bit product is one bit short; and its low half is what must be reduced by x^128 + x^7 + x^2 + x + 1.
    let (low, high) = (low << 1, high << 1 | low >> 127);
    let excess = low ^ low << 127 ^ low << 126 ^ low << 121;
    high ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}

/// `powers` are those of the key, from the `N`th down.
#[inline]
#[target_feature(enable = "pclmulqdq,sse4.1")]
fn absorb<const N: usize>(mut hash: u128, batches: &[[[u8; 16]; N]], powers: [__m128i; N]) -> u128 {
    for batch in batches {
        let mut terms = [vector(0x00010203_04050607_08090a0b_0c0d0e0f); N];
        for (term, &block) in terms.iter_mut().zip(batch) {
            *term = _mm_shuffle_epi8(vector(u128::from_le_bytes(block)), *term);
        }
        terms[0] = _mm_xor_si128(terms[0], vector(hash));
        hash = sum_of_products(terms, powers);
    }
    hash
}

/// `state` and `key` are `long[]`, with the high half first.
#[target_feature(enable = "pclmulqdq,sse4.1")]
pub extern "C" fn process(data: Reference, from: i32, blocks: i32, state: Reference, key: Reference) -> i32 {
    let join = |halves: &[u64]| u128::from(halves[0]) << 64 | u128::from(halves[1]);
    checked(|| {
        let mut blocks = data.slice::<u8>(from, blocks.checked_mul(16)?)?.as_chunks().0;
        let (key, state) = (vector(join(key.slice(0, 2)?)), state.slice_mut::<u64>(0, 2, &[])?);
        let mut hash = join(state);
        if blocks.len() >= 2 * BATCH {
            let mut powers = [key; BATCH];
            for power in 2..=BATCH {
                let [a, b] = [power / 2, power.div_ceil(2)].map(|half| [powers[BATCH - half]]);
                powers[BATCH - power] = vector(sum_of_products(a, b));
            }
            let batches;
            (batches, blocks) = blocks.as_chunks();
            hash = absorb(hash, batches, powers);
        }
        hash = absorb(hash, blocks.as_chunks().0, [key]);
        state.copy_from_slice(&[(hash >> 64) as u64, hash as u64]);
        Some(0)
    })
}
