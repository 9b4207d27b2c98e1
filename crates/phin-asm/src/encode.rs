//! The code buffer, and the prefix, ModRM and SIB encoding that all instructions share.

use crate::{Label, Mem, Operand, Size};

#[derive(Default)]
pub struct Assembler {
    pub(crate) code: Vec<u8>,
    /// The position of each label, or `UNBOUND`.
    pub(crate) labels: Vec<u32>,
    /// 32-bit displacements that wait for a label.
    pub(crate) label_uses: Vec<(u32, Label)>,
    /// 32-bit displacements to fixed addresses.
    pub(crate) address_uses: Vec<(u32, usize)>,
}

impl Assembler {
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets the code and labels but keeps the buffers.
    pub fn clear(&mut self) {
        self.code.clear();
        self.labels.clear();
        self.label_uses.clear();
        self.address_uses.clear();
    }

    #[inline]
    pub fn position(&self) -> u32 {
        self.code.len() as u32
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.code.push(byte);
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    #[inline]
    pub fn word(&mut self, word: i32) {
        self.code.extend_from_slice(&word.to_le_bytes());
    }

    pub fn patch_word(&mut self, position: u32, word: i32) {
        self.code[position as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }

    /// Pads with no-ops, as few as possible, to a multiple of `alignment`.
    pub fn align(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        let end = self.code.len().next_multiple_of(alignment);
        while self.code.len() < end {
            self.bytes(NOPS[(end - self.code.len()).min(NOPS.len()) - 1]);
        }
    }

    /// Emits an instruction that has a ModRM byte. `register` is its register field or opcode extension, and
    /// `size` decides the operand-size prefix and REX.W. A mandatory prefix, if any, must be emitted before.
    #[inline(always)]
    pub fn instruction(&mut self, size: Size, opcode: &[u8], register: u8, operand: Operand) {
        if size == Size::S16 {
            self.byte(0x66);
        }
        let (index, base) = operand.index_and_base();
        let rex = u8::from(size == Size::S64) << 3 | (register >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        // Without a REX prefix, byte registers 4 to 7 are ah, ch, dh and bh.
        let low_byte = size == Size::S8 && (register >= 4 || matches!(operand, Operand::Register(4..)));
        if rex != 0 || low_byte {
            self.byte(0x40 | rex);
        }
        self.bytes(opcode);
        self.modrm(register, operand);
    }

    /// Emits the ModRM byte and whatever addressing bytes follow it.
    #[inline(always)]
    pub fn modrm(&mut self, register: u8, operand: Operand) {
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(number) => self.byte(0xc0 | register | number & 7),
            Operand::Memory(mem) => self.address(register, mem),
        }
    }

    #[inline]
    fn address(&mut self, register: u8, mem: Mem) {
        const SIB_FOLLOWS: u8 = 4;
        const NO_INDEX: u8 = 4;
        const NO_BASE: u8 = 5;
        debug_assert!(mem.index != Some(crate::Reg::Rsp) && mem.shift <= 3);
        let scaled_index = mem.shift << 6 | mem.index.map_or(NO_INDEX, |r| r as u8 & 7) << 3;
        let Some(base) = mem.base.map(|r| r as u8 & 7) else {
            self.bytes(&[register | SIB_FOLLOWS, scaled_index | NO_BASE]);
            return self.word(mem.displacement);
        };
        let mode = match mem.displacement {
            0 if base != NO_BASE => 0,
            -128..=127 => 0x40,
            _ => 0x80,
        };
        if mem.index.is_some() || base == SIB_FOLLOWS {
            self.bytes(&[mode | register | SIB_FOLLOWS, scaled_index | base]);
        } else {
            self.byte(mode | register | base);
        }
        match mode {
            0x40 => self.byte(mem.displacement as u8),
            0x80 => self.word(mem.displacement),
            _ => {}
        }
    }
}
