//! The whole groups of `java.util.Base64`. Padding, line breaks and errors are left to the Java code.

use super::{Reference, checked};
use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

/// Characters decoded at a time.
const CHUNK: usize = 1024;

fn alphabet(is_url: bool) -> &'static Base64 {
    if is_url { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}

/// How many whole groups of this size lie in `from..end`.
fn groups(from: i32, end: i32, size: i32) -> Option<i32> {
    Some(end.checked_sub(from)? / size)
}

pub extern "C" fn encode(source: Reference, from: i32, end: i32, target: Reference, to: i32, is_url: i32) -> i32 {
    checked(|| {
        let count = groups(from, end, 3).filter(|count| from + 3 * count == end)?;
        let text = target.slice_mut::<u8>(to, count.checked_mul(4)?, &[source])?;
        _ = alphabet(is_url != 0).encode(source.slice(from, 3 * count)?, text.as_out());
        Some(0)
    })
}

/// Stops before the first group with a character that is not of the alphabet. Gives the number of bytes written.
pub extern "C" fn decode(source: Reference, from: i32, end: i32, target: Reference, to: i32, is_url: i32) -> i32 {
    let signs = if is_url != 0 { b"-_" } else { b"+/" };
    let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
    checked(|| {
        let (text, mut written) = (source.slice::<u8>(from, 4 * groups(from, end, 4)?)?, 0);
        // The last group may be padded, and then the target has no room for all of it.
        let text = if text.ends_with(b"=") { &text[..text.len() - 4] } else { text };
        // A failure may leave anything in the buffer.
        let mut buffer = [std::mem::MaybeUninit::uninit(); CHUNK / 4 * 3];
        for chunk in text.chunks(CHUNK) {
            let mut copy = |chunk| {
                let bytes = alphabet(is_url != 0).decode(chunk, buffer[..].as_out()).ok()?;
                target.slice_mut(to + written, bytes.len() as i32, &[source])?.copy_from_slice(bytes);
                written += bytes.len() as i32;
                Some(())
            };
            if copy(chunk).is_none() {
                copy(&chunk[..chunk.iter().take_while(is_digit).count() & !3]);
                break;
            }
        }
        Some(written)
    })
}
