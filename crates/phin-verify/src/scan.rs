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
pub(crate) fn reserved_length(opcode: u8) -> Option<usize> {
    Some(match opcode {
        0xdd..=0xdf | 0xe1 => 4,
        0xcb..=0xdb | 0xe2 | 0xe3 | 0xe7 | 0xe9..=0xeb => 3,
        0xe0 | 0xe6 | 0xed => 2,
        ..=0xee => 1,
        _ => return None,
    })
}
