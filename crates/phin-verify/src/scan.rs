//! Finds where instructions start, and checks the operands that the shared decoder leaves alone.

use phin_classfile::bytecode::opcode::*;
use phin_classfile::bytecode::{DecodeError, Switch, decode};

/// Zero where the length depends on the operands, or the opcode is undefined.
const LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut opcode = 0;
    while opcode <= JSR_W {
        lengths[opcode as usize] = match opcode {
            TABLESWITCH | LOOKUPSWITCH | WIDE => 0,
            BIPUSH | LDC | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | NEWARRAY => 2,
            SIPUSH | LDC_W | LDC2_W | IINC | IFEQ..=JSR | GETSTATIC..=INVOKESTATIC | NEW | ANEWARRAY => 3,
            CHECKCAST | INSTANCEOF | IFNULL | IFNONNULL => 3,
            MULTIANEWARRAY => 4,
            INVOKEINTERFACE | INVOKEDYNAMIC | GOTO_W | JSR_W => 5,
            _ => 1,
        };
        opcode += 1;
    }
    lengths
};

/// The bci after the instruction at `bci`. It lies beyond the code if an instruction of fixed length is cut short.
#[inline]
pub(crate) fn next_bci(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    match LENGTHS[usize::from(code[bci])] {
        0 => decode_length(code, bci),
        length => Ok(bci + usize::from(length)),
    }
}

#[inline(never)]
fn decode_length(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    decode(code, bci).map(|(_, next)| next)
}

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
