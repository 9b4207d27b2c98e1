//! AES and its modes on the processor's own instructions, with the state in the form in which the JDK keeps it.
//!
//! Compiled code calls these only if [`is_supported`]. Input and output may be one array, so each batch is copied.

use super::{Reference, checked};
use std::arch::x86_64::*;

const BLOCK: i32 = 16;
/// So many independent blocks hide the latency of a round.
const BATCH: usize = 8;

/// A block's bytes, read as a little-endian number.
type Block = u128;

pub fn is_supported() -> bool {
    is_x86_feature_detected!("aes")
}

pub(super) fn vector(bits: u128) -> __m128i {
    // SAFETY: both types are 16 bytes, and any bits are valid.
    unsafe { std::mem::transmute(bits) }
}

pub(super) fn bits(vector: __m128i) -> u128 {
    // SAFETY: as above.
    unsafe { std::mem::transmute(vector) }
}

/// An `int[]` of round keys. For decryption they are those of FIPS 197's equivalent inverse cipher, with the last one
/// moved to the front.
#[derive(Clone, Copy)]
struct Keys<'a, const DECRYPT: bool> {
    first: &'a [u8; 16],
    middle: &'a [[u8; 16]],
    last: &'a [u8; 16],
}

impl<const DECRYPT: bool> Keys<'_, DECRYPT> {
    fn of(keys: Reference) -> Option<Self> {
        match keys.whole::<u8>()?.as_chunks().0 {
            [last, first, middle @ ..] if DECRYPT => Some(Keys { first, middle, last }),
            [first, middle @ .., last] => Some(Keys { first, middle, last }),
            _ => None,
        }
    }

    #[inline]
    #[target_feature(enable = "aes,sse4.1")]
    fn apply<const N: usize>(self, blocks: [Block; N]) -> [__m128i; N] {
        let key = |words: &[u8; 16]| {
            _mm_shuffle_epi8(vector(u128::from_le_bytes(*words)), vector(0x0c0d0e0f_08090a0b_04050607_00010203))
        };
        let mut states = [key(self.first); N];
        for (state, block) in states.iter_mut().zip(blocks) {
            *state = _mm_xor_si128(*state, vector(block));
        }
        for round in self.middle.iter().map(key) {
            for state in &mut states {
                *state = if DECRYPT { _mm_aesdec_si128(*state, round) } else { _mm_aesenc_si128(*state, round) };
            }
        }
        let round = key(self.last);
        for state in &mut states {
            *state = if DECRYPT { _mm_aesdeclast_si128(*state, round) } else { _mm_aesenclast_si128(*state, round) };
        }
        states
    }
}

/// The bytes that are yet to be read and written. Both ranges lie within their arrays.
struct Stream {
    input: *const u8,
    output: *mut u8,
    left: usize,
}

impl Stream {
    fn new(input: Reference, from: i32, length: i32, output: Reference, to: i32) -> Option<Stream> {
        let (input, output) = (input.bytes(from, length, 0)?, output.bytes(to, length, 0)?);
        Some(Stream { input: input.as_ptr().cast(), output: output.as_ptr().cast(), left: input.len() })
    }

    /// Converts the next `T`, if there is a whole one. Any bits must be a valid `T`.
    #[inline(always)]
    fn step<T>(&mut self, convert: impl FnOnce(T) -> T) -> bool {
        let Some(left) = self.left.checked_sub(size_of::<T>()) else { return false };
        // SAFETY: both ranges have this many bytes left.
        unsafe {
            self.output.cast::<T>().write_unaligned(convert(self.input.cast::<T>().read_unaligned()));
            (self.input, self.output, self.left) =
                (self.input.add(size_of::<T>()), self.output.add(size_of::<T>()), left);
        }
        true
    }
}

fn block_in<'a>(array: Reference) -> Option<&'a mut [u8; 16]> {
    array.slice_mut(0, BLOCK, &[])?.as_mut_array()
}

#[inline(always)]
fn xor<const N: usize>(vectors: [__m128i; N], mut blocks: [Block; N]) -> [Block; N] {
    for (block, other) in blocks.iter_mut().zip(vectors) {
        // SAFETY: every x86-64 processor has SSE2.
        *block = bits(unsafe { _mm_xor_si128(vector(*block), other) });
    }
    blocks
}

/// Each block by itself. Gives `length`.
#[target_feature(enable = "aes,sse4.1")]
pub extern "C" fn codebook<const DECRYPT: bool>(
    keys: Reference,
    input: Reference,
    from: i32,
    length: i32,
    output: Reference,
    to: i32,
) -> i32 {
    checked(|| {
        let (keys, mut stream) = (Keys::<DECRYPT>::of(keys)?, Stream::new(input, from, length, output, to)?);
        (length % BLOCK == 0).then_some(())?;
        while stream.step(|blocks| keys.apply::<BATCH>(blocks).map(bits)) {}
        while stream.step(|blocks| keys.apply::<1>(blocks).map(bits)) {}
        Some(length)
    })
}

/// Cipher block chaining. `chain` holds the last block of ciphertext. Gives `length`.
#[target_feature(enable = "aes,sse4.1")]
pub extern "C" fn chained<const DECRYPT: bool>(
    keys: Reference,
    chain: Reference,
    input: Reference,
    from: i32,
    length: i32,
    output: Reference,
    to: i32,
) -> i32 {
    checked(|| {
        let (keys, mut stream) = (Keys::<DECRYPT>::of(keys)?, Stream::new(input, from, length, output, to)?);
        let chain = block_in(chain).filter(|_| length % BLOCK == 0)?;
        let mut last = Block::from_le_bytes(*chain);
        if DECRYPT {
            let mut shift = |block| std::mem::replace(&mut last, block);
            while stream.step(|blocks| xor(keys.apply::<BATCH>(blocks), blocks.map(&mut shift))) {}
            while stream.step(|blocks| xor(keys.apply::<1>(blocks), blocks.map(&mut shift))) {}
        } else {
            let mut state = [vector(last)];
            while stream.step(|blocks| {
                state = keys.apply(xor(state, blocks));
                state.map(bits)
            }) {}
            last = bits(state[0]);
        }
        *chain = last.to_le_bytes();
        Some(length)
    })
}

/// Counter mode. `used` bytes of the encrypted counter `pad` are spent; gives that number afterwards.
#[target_feature(enable = "aes,sse4.1")]
pub extern "C" fn counted(
    keys: Reference,
    counter: Reference,
    pad: Reference,
    used: i32,
    input: Reference,
    from: i32,
    length: i32,
    output: Reference,
    to: i32,
) -> i32 {
    checked(|| {
        let (keys, mut stream) = (Keys::<false>::of(keys)?, Stream::new(input, from, length, output, to)?);
        let (counter, pad) = (block_in(counter)?, block_in(pad)?);
        let spend =
            |stream: &mut Stream, pad: &[u8]| pad.iter().take_while(|&pad| stream.step(|byte: u8| byte ^ pad)).count();
        let mut used = used as usize + spend(&mut stream, pad.get(used as usize..)?);
        let mut count = u128::from_be_bytes(*counter);
        let mut next = |_| {
            let block = count.swap_bytes();
            count = count.wrapping_add(1);
            block
        };
        while stream.step(|blocks: [Block; BATCH]| xor(keys.apply(blocks.map(&mut next)), blocks)) {}
        while stream.step(|blocks: [Block; 1]| xor(keys.apply(blocks.map(&mut next)), blocks)) {}
        if stream.left > 0 {
            *pad = bits(keys.apply([next(0)])[0]).to_le_bytes();
            used = spend(&mut stream, pad);
        }
        *counter = count.to_be_bytes();
        Some(used as i32)
    })
}
