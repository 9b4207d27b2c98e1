//! The inner loops of `BigInteger`, whose magnitudes are `int[]` with the most significant word first.

use super::{Reference, checked};
use smallvec::{SmallVec, smallvec};

/// 64-bit limbs, least significant first. `BigInteger` splits numbers before they outgrow this.
type Limbs = SmallVec<[u64; 256]>;

fn limbs(words: &[u32]) -> Limbs {
    let (mut limbs, (odd, pairs)): (Limbs, _) = (smallvec![0; words.len().div_ceil(2)], words.as_rchunks());
    let joined = pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low));
    limbs.iter_mut().zip(joined).for_each(|(limb, joined)| *limb = joined);
    odd.iter().for_each(|&word| limbs[pairs.len()] = word.into());
    limbs
}

fn write_words(limbs: &[u64], words: &mut [u32]) {
    let (odd, pairs) = words.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
    odd.iter_mut().for_each(|word| *word = limbs[pairs.len()] as u32);
}

/// A sum of products of limbs, for working out a long product one column at a time.
#[derive(Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, a: u64, b: u64) {
        let (low, carry) = self.low.overflowing_add(u128::from(a) * u128::from(b));
        (self.low, self.high) = (low, self.high + u64::from(carry));
    }

    /// Adds each `x[i] * y[j]` with `i + j == index`.
    #[inline(always)]
    fn add_diagonal(&mut self, x: &[u64], y: &[u64], index: usize) {
        let (x, y) = (&x[(index + 1).saturating_sub(y.len()).min(x.len())..], &y[..y.len().min(index + 1)]);
        x.iter().zip(y.iter().rev()).for_each(|(&a, &b)| self.add(a, b));
    }

    /// Takes the finished limb, and leaves the carry for the next column.
    #[inline(always)]
    fn next(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Column { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

fn multiply_limbs(x: &[u64], y: &[u64]) -> Limbs {
    let (mut product, mut column): (Limbs, _) = (smallvec![0; x.len() + y.len()], Column::default());
    for (index, limb) in product.iter_mut().enumerate() {
        column.add_diagonal(x, y, index);
        *limb = column.next();
    }
    product
}

/// Works out each product of two different limbs once, and doubles their sum.
fn square_limbs(x: &[u64]) -> Limbs {
    let (mut product, mut column): (Limbs, _) = (smallvec![0; 2 * x.len()], Column::default());
    for (index, limb) in product.iter_mut().enumerate() {
        let mut half = Column::default();
        half.add_diagonal(&x[..index.div_ceil(2)], x, index);
        let (low, carry) = column.low.overflowing_add(half.low << 1);
        column = Column { low, high: (half.high << 1 | (half.low >> 127) as u64) + u64::from(carry) };
        if index % 2 == 0 {
            column.add(x[index / 2], x[index / 2]);
        }
        *limb = column.next();
    }
    product
}

fn product_of(x: &[u32], y: &[u32]) -> Limbs {
    if std::ptr::eq(x, y) { square_limbs(&limbs(x)) } else { multiply_limbs(&limbs(x), &limbs(y)) }
}

/// Writes the `x_length + y_length` words of the product at the start of `product`.
pub extern "C" fn multiply(x: Reference, x_length: i32, y: Reference, y_length: i32, product: Reference) -> i32 {
    checked(|| {
        let sum = product_of(x.slice(0, x_length)?, y.slice(0, y_length)?);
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
        let (mut sum, mut column) = (product_of(x.slice(0, length)?, y.slice(0, length)?), Column::default());
        let (sum, modulus, count) = (sum.as_mut_slice(), modulus.as_slice(), modulus.len());
        // The low limbs give way to those of the multiple of the modulus that cancels them.
        for index in 0..2 * count {
            column.add(sum[index], 1);
            column.add_diagonal(&sum[..index.min(count)], modulus, index);
            if index < count {
                sum[index] = (column.low as u64).wrapping_mul(inverse);
                column.add(sum[index], modulus[0]);
                column.next();
            } else {
                sum[index] = column.next();
            }
        }
        // Both factors are below the modulus, so one subtraction is enough.
        let (result, overflow) = (&mut sum[count..], column.low != 0);
        if overflow || result.iter().rev().ge(modulus.iter().rev()) {
            let mut borrow = false;
            result
                .iter_mut()
                .zip(modulus)
                .for_each(|(limb, &other)| (*limb, borrow) = limb.borrowing_sub(other, borrow));
        }
        write_words(result, product.slice_mut(0, length, &[])?);
        Some(0)
    })
}
