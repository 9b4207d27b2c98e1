//! The natives of `CRC32` and `Adler32`.

use phin_vm::execution::NativeTable;
use phin_vm::{Obj, natives};
use zlib_rs::adler32::adler32;
use zlib_rs::crc32::crc32;

use super::{array_bytes, direct_bytes};

macro_rules! checksum {
    ($class:literal, $update:ident, $of_array:literal, $of_buffer:literal) => {
        natives! { $class;
            leaf "update" "(II)I" => |sum: i32, byte: i32| $update(sum as u32, &[byte as u8]) as i32;
            leaf $of_array "(I[BII)I" => |sum: i32, array: Obj<'_>, start: i32, length: i32| {
                $update(sum as u32, array_bytes(array, start, length)) as i32
            };
            leaf $of_buffer "(IJII)I" => |sum: i32, address: i64, start: i32, length: i32| {
                // SAFETY: the library passes what remains of a live buffer.
                $update(sum as u32, unsafe { direct_bytes(address + i64::from(start), length) }) as i32
            };
        }
    };
}

pub(super) static CRC32: NativeTable = checksum!("java/util/zip/CRC32", crc32, "updateBytes0", "updateByteBuffer0");
pub(super) static ADLER32: NativeTable = checksum!("java/util/zip/Adler32", adler32, "updateBytes", "updateByteBuffer");
