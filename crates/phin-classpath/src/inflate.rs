//! Inflating data whose size is stated beforehand.

use std::cell::Cell;
use std::io;

use libdeflater::Decompressor;

use crate::bytes::corrupt;

/// Deflate cannot shrink data further than this, so a larger claim is refused before memory is set aside.
const MAX_RATIO: usize = 1032;

thread_local! {
    /// Its tables are large. Allocating one for each file takes time, and riddles the heap with holes.
    static IDLE: Cell<Option<Decompressor>> = const { Cell::new(None) };
}

pub(crate) enum Framing {
    Raw,
    Zlib,
}

pub(crate) fn inflate(packed: &[u8], framing: Framing, size: usize) -> io::Result<Vec<u8>> {
    if size / MAX_RATIO > packed.len() {
        return Err(corrupt("impossible inflated size"));
    }
    let mut plain = vec![0; size];
    let mut inflater = IDLE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let written = match framing {
        Framing::Raw => inflater.deflate_decompress(packed, &mut plain),
        Framing::Zlib => inflater.zlib_decompress(packed, &mut plain),
    };
    _ = IDLE.try_with(|idle| idle.set(Some(inflater)));
    if written == Ok(size) { Ok(plain) } else { Err(corrupt("damaged deflate stream")) }
}
