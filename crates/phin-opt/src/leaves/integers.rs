//! The inner loops of `BigInteger`, whose magnitudes are `int[]` with the most significant word first.

use super::{Reference, checked};
use smallvec::{SmallVec, smallvec};

/// 64-bit limbs, least significant first. `BigInteger` splits numbers before they outgrow this.
type Limbs = SmallVec<[u64; 256]>;

fn limbs(words: &[u32]) -> Limbs {
    words.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &word| limb << 32 | u64::from(word))).collect()
}

fn write_words(limbs: &[u64], words: &mut [u32]) {
    words
        .iter_mut()
        .rev()
        .enumerate()
        .for_each(|(index, word)| *word = (limbs[index / 2] >> (32 * (index % 2))) as u32);
}

/// Adds `factor * addend` to the start of `sum`, and gives the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], addend: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    sum.iter_mut().zip(addend).for_each(|(limb, &other)| (*limb, carry) = factor.carrying_mul_add(other, *limb, carry));
    carry
}

fn multiply_limbs(x: &[u64], y: &[u64]) -> Limbs {
    let mut sum: Limbs = smallvec![0; x.len() + y.len()];
    for (row, &factor) in x.iter().enumerate() {
        sum[row + y.len()] = add_product(&mut sum[row..], y, factor);
    }
    sum
}

/// Writes the `x_length + y_length` words of the product at the start of `product`.
pub extern "C" fn multiply(x: Reference, x_length: i32, y: Reference, y_length: i32, product: Reference) -> i32 {
    checked(|| {
        let sum = multiply_limbs(&limbs(x.slice(0, x_length)?), &limbs(y.slice(0, y_length)?));
        write_words(&sum, product.slice_mut(0, x_length.checked_add(y_length)?, &[])?);
        Some(0)
    })
}

/// Writes `x * y / 2^(32 * length)` modulo `modulus` at the start of `product`. `length` is even, and `inverse` is
/// `-1 / modulus` modulo 2^64.
pub extern "C" fn montgomery(
    x: Reference,
    y: Reference,
    modulus: Reference,
    length: i32,
    inverse: u64,
    product: Reference,
) -> i32 {
    checked(|| {
        let modulus = limbs(modulus.slice(0, length).filter(|words| words.len() % 2 == 0)?);
        let (mut sum, count, mut overflow) =
            (multiply_limbs(&limbs(x.slice(0, length)?), &limbs(y.slice(0, length)?)), modulus.len(), false);
        for row in 0..count {
            let factor = sum[row].wrapping_mul(inverse);
            let carry = add_product(&mut sum[row..], &modulus, factor);
            (sum[row + count], overflow) = sum[row + count].carrying_add(carry, overflow);
        }
        // Both factors are below the modulus, so one subtraction is enough.
        let result = &mut sum[count..];
        if overflow || result.iter().rev().ge(modulus.iter().rev()) {
            let mut borrow = false;
            result
                .iter_mut()
                .zip(&modulus)
                .for_each(|(limb, &other)| (*limb, borrow) = limb.borrowing_sub(other, borrow));
        }
        write_words(result, product.slice_mut(0, length, &[])?);
        Some(0)
    })
}
