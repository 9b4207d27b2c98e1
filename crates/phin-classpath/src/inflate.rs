//! Inflating data whose size is stated beforehand.

use std::cell::Cell;
use std::io;

use flate2::{Decompress, FlushDecompress, Status};

use crate::bytes::corrupt;

/// Deflate cannot shrink data further than this, so a larger claim is refused before memory is set aside.
const MAX_RATIO: usize = 1032;

thread_local! {
    /// A stream's state is large and aligned. Allocating one for each file takes time, and riddles the heap with holes.
    static IDLE: Cell<Option<Decompress>> = const { Cell::new(None) };
}

#[derive(PartialEq)]
pub(crate) enum Framing {
    Raw,
    Zlib,
}

pub(crate) fn inflate(packed: &[u8], framing: Framing, size: usize) -> io::Result<Vec<u8>> {
    if size / MAX_RATIO > packed.len() {
        return Err(corrupt("impossible inflated size"));
    }
    let mut plain = vec![0; size];
    let has_header = framing == Framing::Zlib;
    let mut stream = IDLE.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Decompress::new(has_header));
    stream.reset(has_header);
    match stream.decompress(packed, &mut plain, FlushDecompress::Finish) {
        Ok(Status::StreamEnd) if stream.total_out() == size as u64 => {
            _ = IDLE.try_with(|idle| idle.set(Some(stream)));
            Ok(plain)
        }
        _ => Err(corrupt("damaged deflate stream")),
    }
}
