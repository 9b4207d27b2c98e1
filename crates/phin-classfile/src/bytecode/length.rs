//! Steps over instructions without decoding them.

use super::opcode::*;
use super::{DecodeError, decode};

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
pub fn next_bci(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    match LENGTHS[usize::from(code[bci])] {
        0 => decode_length(code, bci),
        length => Ok(bci + usize::from(length)),
    }
}

#[inline(never)]
fn decode_length(code: &[u8], bci: usize) -> Result<usize, DecodeError> {
    decode(code, bci).map(|(_, next)| next)
}
