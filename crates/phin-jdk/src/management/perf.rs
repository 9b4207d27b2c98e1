//! `jdk.internal.perf.Perf`. Its counters live in private memory, as under HotSpot's `-XX:+PerfDisableSharedMem`.

use parking_lot::Mutex;
use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, Thread, errors, natives, vm};

use crate::jni::new_direct_buffer;

const CONSTANT: i32 = 1;
const VARIABLE: i32 = 3;
const STRING_UNITS: i32 = 5;
const LAST_UNITS: i32 = 6;

static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) static NATIVES: NativeTable = natives! { "jdk/internal/perf/Perf";
    leaf "registerNatives" "()V" => || ();
    leaf "highResCounter" "()J" => || vm().started.elapsed().as_nanos() as i64;
    leaf "highResFrequency" "()J" => || 1_000_000_000i64;
    entry "createLong" "(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" => create_long;
    entry "createByteArray" "(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => create_byte_array;
    entry "attach" "(Ljava/lang/String;II)Ljava/nio/ByteBuffer;" => attach;
    entry "attach0" "(I)Ljava/nio/ByteBuffer;" => attach;
};

fn attach(t: &mut Thread) -> JResult<Handle> {
    Err(t.throw(errors::UNSUPPORTED_OPERATION, "phin cannot attach to a VM's performance counters"))
}

fn refuse(t: &mut Thread) -> JResult<Handle> {
    Err(t.throw_with(errors::ILLEGAL_ARGUMENT, None, Handle::NULL))
}

/// A counter lasts for good.
fn create(t: &mut Thread, kind: &str, name: Handle, initial: &[u8], size: usize) -> JResult<Handle> {
    let name = super::text_of(t, name)?;
    let mut names = NAMES.lock();
    if names.contains(&name) {
        drop(names);
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, format!("{kind} name already exists")));
    }
    names.push(name);
    drop(names);
    let mut words = vec![0u64; size.div_ceil(8)];
    for (word, bytes) in words.iter_mut().zip(initial.chunks(8)) {
        *word = u64::from_ne_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)));
    }
    new_direct_buffer(t, words.leak().as_mut_ptr().cast(), size as i32)
}

fn create_long(t: &mut Thread, _: Handle, name: Handle, variability: i32, units: i32, value: i64) -> JResult<Handle> {
    if !(CONSTANT..=VARIABLE).contains(&variability) || !(1..=LAST_UNITS).contains(&units) {
        return refuse(t);
    }
    create(t, "PerfLong", name, &value.to_ne_bytes(), size_of::<i64>())
}

fn create_byte_array(
    t: &mut Thread,
    _: Handle,
    name: Handle,
    variability: i32,
    units: i32,
    value: Handle,
    longest: i32,
) -> JResult<Handle> {
    if value.is_null() {
        return Err(t.throw_null_pointer());
    }
    if ![CONSTANT, VARIABLE].contains(&variability) || units != STRING_UNITS || !(0..i32::MAX).contains(&longest) {
        return refuse(t);
    }
    let text: Vec<u8> = t.get(value).elements().iter().copied().take(longest as usize).collect();
    create(t, "PerfByteArray", name, &text, longest as usize + 1)
}
