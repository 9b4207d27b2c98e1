//! Surviving a bus error in an access through `Unsafe`, as when a mapped file has been truncated.
//!
//! The access is given up, the thread goes on, and its next poll throws `InternalError`. Generated code skips the
//! instruction. Native code is left as if it had returned zero, so it must own nothing and hold no lock.

use std::hint::black_box;

use libc::{REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RAX, REG_RBP, REG_RBX, REG_RCX};
use libc::{REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP, c_int};

use super::faults::Registers;
use super::native_stack::{Caller, GENERATED_CODE, PRESERVED};

/// By their numbers in an instruction.
const GENERAL_REGISTERS: [c_int; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11, REG_R12,
    REG_R13, REG_R14, REG_R15,
];

/// Lets an entry touch raw memory as a leaf may: a bus error cuts `access` short.
#[inline(never)]
pub fn access_raw_memory(access: &mut dyn FnMut()) {
    black_box(access)();
    // This frame must be there during the call.
    black_box(());
}

/// Changes `registers` to go on after the faulting access, unless no Java code has asked for it.
pub(super) fn give_up(registers: &mut Registers<'_>) -> Option<()> {
    let pc = registers.get(REG_RIP);
    if GENERATED_CODE.contains(&pc) {
        // SAFETY: the processor has just decoded these bytes.
        let access = Access::decode((pc..).map(|address| unsafe { *(address as *const u8) }))?;
        // The optimiser may rely on the range of a loaded value.
        access.loaded.into_iter().for_each(|register| registers.set(GENERAL_REGISTERS[register], 0));
        registers.set(REG_RIP, pc + access.length);
    } else {
        let caller = Caller::find(Some(access_raw_memory as *const () as usize))?;
        (caller.has_called_leaf() || !GENERATED_CODE.contains(&caller.pc)).then_some(())?;
        PRESERVED.into_iter().zip(caller.preserved).for_each(|((_, register), value)| registers.set(register, value));
        registers.set(REG_RAX, 0);
        registers.set(REG_RSP, caller.sp);
        registers.set(REG_RIP, caller.pc);
    }
    Some(())
}

/// An instruction that touches memory.
#[derive(Debug, PartialEq)]
struct Access {
    length: usize,
    /// The general register that a plain load fills.
    loaded: Option<usize>,
}

impl Access {
    /// Takes no more of `code` than the instruction. See Intel's manual, volume 2, chapter 2 and appendix A.
    fn decode(mut code: impl Iterator<Item = u8>) -> Option<Access> {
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
