//! Decoding just enough of an x86-64 instruction to skip it.

/// An instruction that touches memory.
#[derive(Debug, PartialEq)]
pub(super) struct Access {
    pub(super) length: usize,
    /// The general register that a plain load fills.
    pub(super) loaded: Option<usize>,
}

impl Access {
    /// Takes no more of `code` than the instruction. See Intel's manual, volume 2, chapter 2 and appendix A.
    pub(super) fn decode(mut code: impl Iterator<Item = u8>) -> Option<Access> {
        let mut length = 0;
        let mut next = || code.next().inspect(|_| length += 1);
        let (mut opcode, mut wide_immediate, mut rex) = (next()?, 4, 0);
        while let 0x40..=0x4f | 0x66 | 0xf0 | 0xf2 | 0xf3 = opcode {
            match opcode {
                0x66 => wide_immediate = 2,
                0x40..=0x4f => rex = opcode,
                _ => {}
            }
            opcode = next()?;
        }
        let (map, opcode) = match opcode {
            0x0f => match next()? {
                0x38 => (2, next()?),
                0x3a => (3, next()?),
                opcode => (1, opcode),
            },
            0xc5 => (next().and(Some(1))?, next()?),
            0xc4 => (next()? & 0x1f, next().and(next())?),
            0x62 => (next()? & 7, next().and(next()).and(next())?),
            // String instructions have no operand bytes.
            0xa4..=0xa7 | 0xaa..=0xaf => return Some(Access { length, loaded: None }),
            _ => (0, opcode),
        };
        let operands = next()?;
        let (mode, register) = (operands >> 6, operands >> 3 & 7);
        let base = if operands & 7 == 4 { next()? } else { operands };
        length += match (mode, base & 7) {
            (0, 5) | (2, _) => 4,
            (0, _) => 0,
            (1, _) => 1,
            _ => return None,
        };
        length += match (map, opcode) {
            (0, 0x69 | 0x81 | 0xc7) => wide_immediate,
            (0, 0xf7) if register < 2 => wide_immediate,
            (0, 0xf6) if register < 2 => 1,
            (0, 0x6b | 0x80 | 0x83 | 0xc0 | 0xc1 | 0xc6) => 1,
            (1, 0x70..=0x73 | 0xa4 | 0xac | 0xba | 0xc2 | 0xc4..=0xc6) | (3, _) => 1,
            _ => 0,
        };
        let is_load = matches!((map, opcode), (0, 0x63 | 0x8b) | (1, 0xb6 | 0xb7 | 0xbe | 0xbf));
        Some(Access { length, loaded: is_load.then_some(usize::from(register | (rex & 4) << 1)) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accesses_are_measured() {
        let cases: [(&[u8], Option<usize>); 10] = [
            (b"\x8b\x01", Some(0)),                    // mov eax, [rcx]
            (b"\x44\x0f\xb6\x4c\xc8\x10", Some(9)),    // movzx r9d, byte [rax+rcx*8+16]
            (b"\x48\x8b\x14\xcd\0\0\0\0", Some(2)),    // mov rdx, [rcx*8]
            (b"\x66\xc7\x80\0\x01\0\0\x34\x12", None), // mov word [rax+256], 0x1234
            (b"\xf0\x48\x0f\xb1\x0a", None),           // lock cmpxchg [rdx], rcx
            (b"\xf6\x45\x00\x01", None),               // test byte [rbp], 1
            (b"\xc5\xfe\x6f\x04\x24", None),           // vmovdqu ymm0, [rsp]
            (b"\xc4\xe3\x79\x22\x00\x01", None),       // vpinsrd xmm0, xmm0, [rax], 1
            (b"\x62\xf1\xfe\x48\x7f\x47\x01", None),   // vmovdqu64 [rdi+64], zmm0
            (b"\xf3\xa4", None),                       // rep movsb
        ];
        for (code, loaded) in cases {
            assert_eq!(Access::decode(code.iter().copied()), Some(Access { length: code.len(), loaded }), "{code:x?}");
        }
        assert_eq!(Access::decode(b"\x8b\xc1".iter().copied()), None);
    }
}
