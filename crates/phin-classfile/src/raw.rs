//! Big-endian reads that cannot fail: whatever lies beyond the end reads as zero, or as empty.
//!
//! Views use these so that even a file that was parsed without checks cannot cause a panic.

#[inline]
pub(crate) fn array_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

#[inline]
pub(crate) fn u8_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

#[inline]
pub(crate) fn u16_at(bytes: &[u8], at: usize) -> u16 {
    array_at(bytes, at).map_or(0, u16::from_be_bytes)
}

#[inline]
pub(crate) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    array_at(bytes, at).map_or(0, u32::from_be_bytes)
}

#[inline]
pub(crate) fn u64_at(bytes: &[u8], at: usize) -> u64 {
    array_at(bytes, at).map_or(0, u64::from_be_bytes)
}

#[inline]
pub(crate) fn slice_at(bytes: &[u8], at: usize, length: usize) -> &[u8] {
    tail(bytes, at).get(..length).unwrap_or_default()
}

#[inline]
pub(crate) fn tail(bytes: &[u8], at: usize) -> &[u8] {
    bytes.get(at..).unwrap_or_default()
}

/// The rows of a table that starts with a two-byte count, each row being `N` two-byte columns.
#[inline]
pub(crate) fn rows<const N: usize>(
    table: &[u8],
) -> impl ExactSizeIterator<Item = [u16; N]> + DoubleEndedIterator + Clone {
    let rows = tail(table, 2).chunks_exact(2 * N).take(u16_at(table, 0).into());
    rows.map(|row| std::array::from_fn(|column| u16_at(row, 2 * column)))
}
