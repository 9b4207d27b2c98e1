//! Undoes `jlink --compress`: zlib, and the sharing of constant-pool strings through the image's string table.

use std::io;

use super::JdkImage;
use crate::bytes::{Cursor, checked_size, corrupt};
use crate::inflate::{Framing, inflate};

const LAYER_MAGIC: [u8; 4] = 0xCAFE_FAFA_u32.to_le_bytes();
/// jlink has two compressors, and applies each at most once.
const MAX_LAYERS: usize = 2;

const UTF8: u8 = 1;
const SHARED_STRING: u8 = 23;
const SHARED_DESCRIPTOR: u8 = 25;

pub(super) fn resource(image: &JdkImage, stored: &[u8]) -> io::Result<Vec<u8>> {
    let (mut plain, mut is_last) = layer(image, stored)?;
    for _ in 1..MAX_LAYERS {
        if !is_last {
            (plain, is_last) = layer(image, &plain)?;
        }
    }
    if is_last { Ok(plain) } else { Err(corrupt("too many layers of compression")) }
}

/// Removes one layer, and tells whether it was the innermost.
fn layer(image: &JdkImage, packed: &[u8]) -> io::Result<(Vec<u8>, bool)> {
    let mut input = Cursor(packed);
    if input.array()? != LAYER_MAGIC {
        return Err(corrupt("bad header on a compressed resource"));
    }
    let _packed_size = input.u64()?;
    let size = checked_size(input.u64()?)?;
    let compressor = image.string(input.u32()?.into())?;
    let _configuration = input.u32()?;
    let is_last = input.u8()? != 0;
    let plain = match compressor {
        b"zip" => inflate(input.0, Framing::Zlib, size)?,
        b"compact-cp" => restore_strings(image, input, size)?,
        other => return Err(corrupt(&format!("unknown compressor {}", other.escape_ascii()))),
    };
    Ok((plain, is_last))
}

/// Copies a class file of `size` bytes, turning references to shared strings back into constants (JVMS 4.4).
fn restore_strings(image: &JdkImage, mut input: Cursor<'_>, size: usize) -> io::Result<Vec<u8>> {
    let mut class = input.take(8)?.to_vec();
    let count = input.array()?;
    class.extend(count);
    let mut index = 1;
    while index < u32::from(u16::from_be_bytes(count)) && class.len() <= size {
        let tag = input.u8()?;
        match tag {
            SHARED_STRING => push_utf8(&mut class, image.string(packed_number(&mut input)?)?)?,
            SHARED_DESCRIPTOR => push_utf8(&mut class, &descriptor(image, &mut input)?)?,
            UTF8 => {
                let length = input.big_endian(0, 2)?;
                push_utf8(&mut class, input.take(length as usize)?)?;
            }
            _ => {
                class.push(tag);
                class.extend(input.take(constant_size(tag)?)?);
            }
        }
        index += if matches!(tag, 5 | 6) { 2 } else { 1 };
    }
    class.extend(input.0);
    if class.len() == size { Ok(class) } else { Err(corrupt("a restored class has the wrong size")) }
}

fn constant_size(tag: u8) -> io::Result<usize> {
    match tag {
        7 | 8 | 16 | 19 | 20 => Ok(2),
        15 => Ok(3),
        3 | 4 | 9..=12 | 17 | 18 => Ok(4),
        5 | 6 => Ok(8),
        _ => Err(corrupt("unknown constant in a compressed class")),
    }
}

/// A descriptor is stored with its class names cut out, followed by a package and a name for each `L`.
fn descriptor(image: &JdkImage, input: &mut Cursor<'_>) -> io::Result<Vec<u8>> {
    let outline = image.string(packed_number(input)?)?;
    let names_size = packed_number(input)?;
    let mut names = Cursor(input.take(names_size as usize)?);
    let mut text = Vec::new();
    for &byte in outline {
        text.push(byte);
        if byte == b'L' && !names.0.is_empty() && text.len() <= usize::from(u16::MAX) {
            let package = image.string(packed_number(&mut names)?)?;
            if !package.is_empty() {
                text.extend(package);
                text.push(b'/');
            }
            text.extend(image.string(packed_number(&mut names)?)?);
        }
    }
    Ok(text)
}

/// A set top bit means that the next two bits count the number's bytes; otherwise it has four.
fn packed_number(input: &mut Cursor<'_>) -> io::Result<u64> {
    match input.u8()? {
        first @ 0x80.. => input.big_endian(u64::from(first & 0x1F), usize::from(first >> 5 & 3).saturating_sub(1)),
        first => input.big_endian(first.into(), 3),
    }
}

fn push_utf8(class: &mut Vec<u8>, text: &[u8]) -> io::Result<()> {
    let length = u16::try_from(text.len()).map_err(|_| corrupt("a shared string is too long"))?;
    class.push(UTF8);
    class.extend(length.to_be_bytes());
    class.extend(text);
    Ok(())
}
