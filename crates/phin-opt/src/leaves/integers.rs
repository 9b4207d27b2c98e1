//! The inner loops of `BigInteger`, whose magnitudes are `int[]` with the most significant word first.

use super::{FAILED, Reference};
use smallvec::{SmallVec, smallvec};

/// 64-bit limbs, least significant first. `BigInteger` splits numbers before they outgrow this.
type Limbs = SmallVec<[u64; 256]>;

fn limbs(words: &[u32]) -> Limbs {
    words.rchunks(2).map(|pair| pair.iter().fold(0, |limb, &word| limb << 32 | u64::from(word))).collect()
}

/// Writes the `x_length + y_length` words of the product at the start of `product`.
pub extern "C" fn multiply(x: Reference, x_length: i32, y: Reference, y_length: i32, product: Reference) -> i32 {
    let (Some(x), Some(y)) = (x.slice(0, x_length).map(limbs), y.slice(0, y_length).map(limbs)) else { return FAILED };
    let Some(product) = product.slice_mut::<u32>(0, x_length.wrapping_add(y_length), &[]) else { return FAILED };
    let sum = multiply_limbs(&x, &y);
    for (index, word) in product.iter_mut().rev().enumerate() {
        *word = (sum[index / 2] >> (32 * (index % 2))) as u32;
    }
    0
}

fn multiply_limbs(x: &[u64], y: &[u64]) -> Limbs {
    let mut sum: Limbs = smallvec![0; x.len() + y.len()];
    for (row, &factor) in x.iter().enumerate() {
        let mut carry = 0;
        for (limb, &other) in sum[row..].iter_mut().zip(y) {
            (*limb, carry) = factor.carrying_mul_add(other, *limb, carry);
        }
        sum[row + y.len()] = carry;
    }
    sum
}
