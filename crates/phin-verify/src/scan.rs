//! Finds where instructions start, and checks the operands that the shared decoder leaves alone.

use phin_classfile::bytecode::Switch;
pub(crate) use phin_classfile::bytecode::next_bci;

/// Whether the switch at `bci` is padded with zeros, as it must be before version 51.
pub(crate) fn has_zero_padding(code: &[u8], bci: usize) -> bool {
    code[bci + 1..(bci + 4) & !3].iter().all(|&byte| byte == 0)
}

pub(crate) fn has_rising_keys(switch: Switch<'_>) -> bool {
    switch.is_table() || switch.cases().is_sorted_by(|a, b| a.0 < b.0)
}

/// HotSpot steps over the opcodes that it keeps for itself before it refuses them, so their lengths decide whether a
/// table that points into the code is found at fault first.
pub(crate) fn reserved_length(code: &[u8], bci: usize) -> Option<usize> {
    Some(match code[bci] {
        0xdd..=0xdf | 0xe1 => 4,
        0xcb..=0xdb | 0xe2 | 0xe3 | 0xe7 | 0xe9..=0xeb => 3,
        0xe0 | 0xe6 | 0xed => 2,
        // These are laid out as `lookupswitch` is.
        0xe4 | 0xe5 => {
            let pairs_at = (bci + 12) & !3;
            let pairs = i32::from_be_bytes(*code.get(..pairs_at)?.last_chunk()?);
            pairs_at - bci + 8 * usize::try_from(pairs).ok()?
        }
        ..=0xee => 1,
        _ => return None,
    })
}
