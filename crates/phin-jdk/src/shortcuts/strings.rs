//! The loops inside `String`, for baseline code. Most are the very functions that optimised code calls.
//!
//! The optimiser cannot inline a method that is built in, so small ones such as `String.charAt` do not belong here.

use phin_vm::execution::NativeTable;
use phin_vm::execution::leaves::{FAILED, arrays, strings};
use phin_vm::{Obj, natives};

use crate::versions::COMPRESS_FAILS_WITH_ZERO;

pub(super) static NATIVES: &[&NativeTable] = &[&LATIN1, &UTF16, &CODING, &ARRAYS];

static LATIN1: NativeTable = natives! { "java/lang/StringLatin1";
    leaf "hashCode" "([B)I" => |text: Obj<'_>| strings::hash_latin1(text.into());
    attempt "equals" "([B[B)Z" => |a: Obj<'_>, b: Obj<'_>| strings::equals(a.into(), b.into());
    attempt "compareTo" "([B[B)I" => |a: Obj<'_>, b: Obj<'_>| strings::compare_latin1(a.into(), b.into());
    attempt "indexOf" "([BII)I" => index_of;
    attempt "indexOf" "([BI[BII)I" => index_of_text;
    attempt "lastIndexOf" "([BII)I" => last_index_of;
    attempt "inflate" "([BI[CII)V" => |source: Obj<'_>, from: i32, target: Obj<'_>, to: i32, count: i32| {
        if count <= 0 { 0 } else { strings::inflate(source.into(), from, target.into(), to, count) }
    };
};

static UTF16: NativeTable = natives! { "java/lang/StringUTF16";
    attempt "compress" "([CI[BII)I" => compress;
};

static CODING: NativeTable = natives! { "java/lang/StringCoding";
    attempt "hasNegatives" "([BII)Z" => |bytes: Obj<'_>, start: i32, count: i32| {
        strings::has_negatives(bytes.into(), start, count)
    };
};

static ARRAYS: NativeTable = natives! { "jdk/internal/util/ArraysSupport";
    leaf "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I"
        => |a: Obj<'_>, a_offset: i64, b: Obj<'_>, b_offset: i64, count: i32, shift: i32| {
            arrays::mismatch(a.into(), a_offset, b.into(), b_offset, count, shift as u32)
        };
};

fn position(found: Option<usize>) -> i32 {
    found.map_or(-1, |index| index as i32)
}

fn index_of(text: Obj<'_>, wanted: i32, from: i32) -> Option<i32> {
    let length = text.non_null()?.length() as i32;
    Some(strings::index_of_latin1(text.into(), wanted, from.clamp(0, length), length))
}

fn index_of_text(text: Obj<'_>, length: i32, wanted: Obj<'_>, wanted_length: i32, from: i32) -> Option<i32> {
    let (text, from) = (text.non_null()?.elements::<u8>().get(..length as usize)?, usize::try_from(from).ok()?);
    let wanted = wanted.non_null()?.elements::<u8>().get(..wanted_length as usize).filter(|text| !text.is_empty())?;
    Some(position(text.get(from..).and_then(|rest| Some(from + memchr::memmem::find(rest, wanted)?))))
}

fn last_index_of(text: Obj<'_>, wanted: i32, from: i32) -> Option<i32> {
    let text = text.non_null()?.elements::<u8>();
    let end = usize::try_from(from).map_or(0, |from| text.len().min(from + 1));
    Some(position(u8::try_from(wanted).ok().and_then(|wanted| memchr::memrchr(wanted, &text[..end]))))
}

/// Gives 0 if some character is not Latin-1, and then callers discard the target.
fn compress(source: Obj<'_>, from: i32, target: Obj<'_>, to: i32, count: i32) -> Option<i32> {
    let has = |array: Obj<'_>, start: i32| {
        start >= 0
            && count >= 0
            && array.non_null().is_some_and(|array| start as usize + count as usize <= array.length())
    };
    let result = strings::compress(source.into(), from, target.into(), to, count);
    if result == FAILED {
        (has(source, from) && has(target, to) && COMPRESS_FAILS_WITH_ZERO.apply()).then_some(0)
    } else {
        Some(result)
    }
}
