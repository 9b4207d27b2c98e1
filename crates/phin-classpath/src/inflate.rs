//! Inflating data whose size is stated beforehand.

use std::io;

use flate2::{Decompress, FlushDecompress, Status};

use crate::bytes::corrupt;

/// Deflate cannot shrink data further than this, so a larger claim is refused before memory is set aside.
const MAX_RATIO: usize = 1032;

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
    let mut stream = Decompress::new(framing == Framing::Zlib);
    match stream.decompress(packed, &mut plain, FlushDecompress::Finish) {
        Ok(Status::StreamEnd) if stream.total_out() == size as u64 => Ok(plain),
        _ => Err(corrupt("damaged deflate stream")),
    }
}
