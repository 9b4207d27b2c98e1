//! Reading the raw entries of a `StackMapTable` (JVMS 4.7.4).

use crate::types::Type;
use phin_classfile::CpIndex;

/// How an entry differs from the frame before it. Its types follow in the [`Reader`].
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Same { extended: bool },
    OneStackItem { extended: bool },
    Chop(u8),
    Append(u8),
    Full,
}

/// A `verification_type_info`.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Simple(Type),
    Object(CpIndex),
    Uninitialised(usize),
}

/// Errors are the reason that HotSpot gives.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], &'static str> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("access beyond the end of attribute")?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, &'static str> {
        self.take().map(u16::from_be_bytes)
    }

    /// The next entry and its `offset_delta`.
    #[inline]
    pub fn entry(&mut self) -> Result<(Entry, usize), &'static str> {
        let [tag] = self.take()?;
        let delta = if tag < 128 { u16::from(tag % 64) } else { self.u16()? };
        let entry = match tag {
            0..64 | 251 => Entry::Same { extended: tag == 251 },
            64..128 | 247 => Entry::OneStackItem { extended: tag == 247 },
            128..247 => return Err("reserved frame type"),
            248..251 => Entry::Chop(251 - tag),
            252..255 => Entry::Append(tag - 251),
            255 => Entry::Full,
        };
        Ok((entry, delta.into()))
    }

    #[inline]
    pub fn item(&mut self) -> Result<Item, &'static str> {
        const SIMPLE: [Type; 7] =
            [Type::TOP, Type::INT, Type::FLOAT, Type::DOUBLE, Type::LONG, Type::NULL, Type::UNINITIALISED_THIS];
        Ok(match self.take()? {
            [7] => Item::Object(CpIndex(self.u16()?)),
            [8] => Item::Uninitialised(self.u16()?.into()),
            [tag] => Item::Simple(*SIMPLE.get(usize::from(tag)).ok_or("bad verification type")?),
        })
    }
}
