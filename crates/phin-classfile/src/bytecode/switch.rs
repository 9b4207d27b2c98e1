//! One view over `tableswitch` and `lookupswitch`.

use super::DecodeError;
use super::decode::operand;
use crate::raw::u32_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    /// The operands after the padding, whole.
    operands: &'a [u8],
    bci: u32,
    is_table: bool,
}

impl<'a> Switch<'a> {
    pub(super) fn decode(code: &'a [u8], bci: usize, is_table: bool) -> Result<(Self, usize), DecodeError> {
        let start = (bci + 4) & !3;
        let word = |index: usize| operand(code, start + 4 * index).map(|bytes| i64::from(i32::from_be_bytes(bytes)));
        let (header, row, count) = if is_table { (12, 4, word(2)? - word(1)? + 1) } else { (8, 8, word(1)?) };
        if count < i64::from(is_table) {
            return Err(DecodeError::BadSwitch);
        }
        let end = start + header + row * count as usize;
        let operands = code.get(start..end).ok_or(DecodeError::Truncated)?;
        Ok((Self { operands, bci: bci as u32, is_table }, end))
    }

    /// Whether the keys are consecutive, as in a `tableswitch`, which has at least one.
    #[inline]
    pub fn is_table(&self) -> bool {
        self.is_table
    }

    #[inline]
    pub fn default_target(&self) -> usize {
        self.target(0)
    }

    /// The number of cases, without the default.
    #[inline]
    pub fn len(&self) -> usize {
        if self.is_table { (self.operands.len() - 12) / 4 } else { (self.operands.len() - 8) / 8 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The key and target of a case below [`len`](Self::len).
    #[inline]
    pub fn case(&self, index: usize) -> (i32, usize) {
        if self.is_table {
            (self.word(1).wrapping_add(index as i32), self.target(3 + index))
        } else {
            (self.word(2 + 2 * index), self.target(3 + 2 * index))
        }
    }

    /// Each key and target. Verified code has them sorted by key.
    #[inline]
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, usize)> + DoubleEndedIterator + Clone + use<'a> {
        (0..self.len()).map(move |index| self.case(index))
    }

    #[inline]
    fn word(&self, index: usize) -> i32 {
        u32_at(self.operands, 4 * index) as i32
    }

    #[inline]
    fn target(&self, word: usize) -> usize {
        (self.bci as usize).wrapping_add_signed(self.word(word) as isize)
    }
}
