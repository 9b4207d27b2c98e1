//! The natives of `Inflater`. The "address" that the library keeps for each is that of a boxed [`Stream`].

use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, KnownField, Thread, errors, natives};

use super::stream::{Outcome, Step, Stream};
use super::{array_bytes, direct_bytes};

const CLASS: &str = "java/util/zip/Inflater";
static INPUT_CONSUMED: KnownField<i32> = KnownField::new(CLASS, "inputConsumed");
static OUTPUT_CONSUMED: KnownField<i32> = KnownField::new(CLASS, "outputConsumed");

pub(super) static INFLATER: NativeTable = natives! { CLASS;
    leaf "initIDs" "()V" => || ();
    leaf "init" "(Z)J" => |is_raw: bool| Box::into_raw(Box::new(Stream::new(!is_raw))) as i64;
    // SAFETY: the address came from `init`, and the library ends a stream once.
    leaf "end" "(J)V" => |address: i64| drop(unsafe { Box::from_raw(address as *mut Stream) });
    leaf "reset" "(J)V" => |address: i64| stream(address).reset();
    leaf "getAdler" "(J)I" => |address: i64| stream(address).adler() as i32;
    entry "setDictionary" "(J[BII)V" => |t: &mut Thread, address, array, start, length| {
        set_dictionary(t, address, Buffer::Array(array, start, length))
    };
    entry "setDictionaryBuffer" "(JJI)V" => |t: &mut Thread, address, start, length| {
        set_dictionary(t, address, Buffer::Direct(start, length))
    };
    entry "inflateBytesBytes" "(J[BII[BII)J" => |t: &mut Thread, this, address, input, from, length, output, to, room| {
        inflate(t, this, address, Buffer::Array(input, from, length), Buffer::Array(output, to, room))
    };
    entry "inflateBytesBuffer" "(J[BIIJI)J" => |t: &mut Thread, this, address, input, from, length, to, room| {
        inflate(t, this, address, Buffer::Array(input, from, length), Buffer::Direct(to, room))
    };
    entry "inflateBufferBytes" "(JJI[BII)J" => |t: &mut Thread, this, address, from, length, output, to, room| {
        inflate(t, this, address, Buffer::Direct(from, length), Buffer::Array(output, to, room))
    };
    entry "inflateBufferBuffer" "(JJIJI)J" => |t: &mut Thread, this, address, from, length, to, room| {
        inflate(t, this, address, Buffer::Direct(from, length), Buffer::Direct(to, room))
    };
};

fn stream<'a>(address: i64) -> &'a mut Stream {
    // SAFETY: the library passes only what `init` gave and `end` has not taken, and holds a lock on it meanwhile.
    unsafe { &mut *(address as *mut Stream) }
}

/// A range that the library has checked: where it starts, and its length.
#[derive(Clone, Copy)]
enum Buffer {
    Array(Handle, i32, i32),
    Direct(i64, i32),
}

impl Buffer {
    fn bytes(self, t: &Thread) -> &[u8] {
        match self {
            Buffer::Array(array, start, length) => array_bytes(t.get(array), start, length),
            // SAFETY: the library keeps the buffer reachable until the native method returns.
            Buffer::Direct(address, length) => unsafe { direct_bytes(address, length) },
        }
    }

    fn write(self, t: &Thread, offset: usize, bytes: &[u8]) {
        match self {
            _ if bytes.is_empty() => {}
            Buffer::Array(array, start, _) => t.get(array).write_elements(start as usize + offset, bytes),
            Buffer::Direct(address, length) => {
                assert!(offset + bytes.len() <= length as usize);
                // SAFETY: as in `bytes`, and the range was checked.
                unsafe { (address as *mut u8).add(offset).copy_from(bytes.as_ptr(), bytes.len()) }
            }
        }
    }
}

fn set_dictionary(t: &mut Thread, address: i64, dictionary: Buffer) -> JResult<()> {
    let result = stream(address).set_dictionary(dictionary.bytes(t));
    result.map_err(|message| t.throw_with(errors::ILLEGAL_ARGUMENT, message, Handle::NULL))
}

/// The result packs the two counts, of 31 bits each, and two flags.
fn inflate(t: &mut Thread, this: Handle, address: i64, input: Buffer, output: Buffer) -> JResult<i64> {
    let deliver = |offset, piece: &[u8]| output.write(t, offset, piece);
    let Step { read, written, outcome } = stream(address).inflate(input.bytes(t), output.bytes(t).len(), deliver);
    let flags = match outcome {
        Outcome::Unfinished => 0,
        Outcome::Finished => 1 << 62,
        Outcome::NeedsDictionary => 1 << 63,
        Outcome::Damaged(message) => {
            t.get(this).set(&INPUT_CONSUMED, read as i32);
            t.get(this).set(&OUTPUT_CONSUMED, written as i32);
            return Err(t.throw_with("java/util/zip/DataFormatException", message, Handle::NULL));
        }
    };
    Ok(read as i64 | (written as i64) << 31 | flags)
}
