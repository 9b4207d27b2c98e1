//! Telling this build of phin from every other, since cached machine code depends on all of it.

use std::ffi::{c_int, c_void};
use std::slice;

/// The header of a note of type `NT_GNU_BUILD_ID`, less the length of the id that follows.
const NOTE_TAIL: &[u8] = b"\x03\0\0\0GNU\0";

/// A hash of the id that the linker derived from the executable's contents. `None` if it was linked without one.
pub fn build_id() -> Option<u64> {
    unsafe extern "C" fn search_first_object(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader describes a mapped object, whose notes are mapped too; `found` is the caller's variable.
        unsafe {
            let segments = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let notes = segments.iter().filter(|segment| segment.p_type == libc::PT_NOTE);
            let mut notes = notes
                .map(|s| slice::from_raw_parts(((*object).dlpi_addr + s.p_vaddr) as *const u8, s.p_memsz as usize));
            let with_id = notes.find(|note| note.windows(NOTE_TAIL.len()).any(|window| window == NOTE_TAIL));
            *found.cast::<Option<u64>>() = with_id.map(|note| crate::hash(note, 0));
        }
        1
    }
    let mut found = None::<u64>;
    // SAFETY: the callback writes only `found`. The executable is the first object.
    unsafe { libc::dl_iterate_phdr(Some(search_first_object), (&raw mut found).cast()) };
    found
}
