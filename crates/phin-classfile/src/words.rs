//! Searches names eight bytes at a time. They are too short to repay the set-up of a vectorised search.

const ONES: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = ONES << 7;

/// Eight bytes of a text, the first in the lowest place. Each test sets the high bit of the bytes that pass it.
#[derive(Clone, Copy)]
pub(crate) struct Word(u64);

impl Word {
    #[inline]
    pub fn equal(self, byte: u8) -> u64 {
        let difference = self.0 ^ (ONES * u64::from(byte));
        !(((difference & !HIGH_BITS) + !HIGH_BITS) | difference) & HIGH_BITS
    }

    #[inline]
    pub fn beyond_ascii(self) -> u64 {
        self.0 & HIGH_BITS
    }
}

/// The index of the first byte that `test` marks. It sees the words in order, and the last is padded with zeros.
#[inline]
pub(crate) fn position(text: &[u8], mut test: impl FnMut(Word) -> u64) -> Option<usize> {
    let mut first_in = |start: usize, word| match test(Word(word)) {
        0 => None,
        marks => Some(start + marks.trailing_zeros() as usize / 8),
    };
    let (words, rest) = text.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        if let found @ Some(_) = first_in(8 * index, u64::from_le_bytes(word)) {
            return found;
        }
    }
    let last = match text.last_chunk() {
        Some(&last) => u64::from_le_bytes(last) >> 8 >> (56 - 8 * rest.len()),
        None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    first_in(8 * words.len(), last).filter(|&at| at < text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_search_by_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let (length, wanted) = (random.usize(..30), [0, 1, b';', 0x80, 0xff][random.usize(..5)]);
            let text: Vec<_> =
                (0..length).map(|_| wanted.wrapping_add(random.u8(..8)) ^ random.u8(..) & 0x80).collect();
            assert_eq!(position(&text, |word| word.equal(wanted)), text.iter().position(|&byte| byte == wanted));
            assert_eq!(position(&text, Word::beyond_ascii), text.iter().position(|byte| !byte.is_ascii()));
        }
    }
}
