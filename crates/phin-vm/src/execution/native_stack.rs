//! Looking outwards from native code, by its unwind tables. A leaf has no exit frame, so nothing else finds its caller.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use libc::{REG_R12, REG_R13, REG_R14, REG_R15, REG_RBP, REG_RBX};
use phin_abi::space;

pub(super) const GENERATED_CODE: Range<usize> = space::STUBS.start..space::OPTIMISED_CODE.end;

/// The registers that a C function preserves: the number of each in DWARF, and in a signal's context.
pub(super) const PRESERVED: [(c_int, c_int); 6] =
    [(6, REG_RBP), (3, REG_RBX), (12, REG_R12), (13, REG_R13), (14, REG_R14), (15, REG_R15)];

/// A frame as it will be when its callee has returned.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub pc: usize,
    pub sp: usize,
    pub preserved: [usize; PRESERVED.len()],
}

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int, search: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
}

struct Search {
    function: usize,
    found: Option<Caller>,
}

impl Caller {
    /// The innermost frame that is of generated code, or of the native `function`. The search passes signal handlers.
    pub fn find(function: Option<usize>) -> Option<Caller> {
        extern "C" fn visit(frame: *mut c_void, search: *mut c_void) -> c_int {
            const GO_ON: c_int = 0;
            const STOP: c_int = 4;
            // SAFETY: the unwinder passes the search and a valid frame, and knows where each preserved register is.
            unsafe {
                let (search, pc) = (&mut *search.cast::<Search>(), _Unwind_GetIP(frame));
                if !GENERATED_CODE.contains(&pc) && _Unwind_GetRegionStart(frame) != search.function {
                    return GO_ON;
                }
                let preserved = PRESERVED.map(|(register, _)| _Unwind_GetGR(frame, register));
                search.found = Some(Caller { pc, sp: _Unwind_GetCFA(frame), preserved });
            }
            STOP
        }
        let mut search = Search { function: function.unwrap_or(usize::MAX), found: None };
        // SAFETY: the unwinder only reads the calling thread's stack.
        unsafe { _Unwind_Backtrace(visit, (&raw mut search).cast()) };
        search.found
    }

    pub fn fp(&self) -> usize {
        self.preserved[0]
    }

    /// Whether this is generated code that has called Rust without an exit frame.
    pub fn has_called_leaf(&self) -> bool {
        let stubs = &crate::vm().machine.stubs;
        match space::STUBS.contains(&self.pc) {
            true => self.pc == stubs.call_java_return || stubs.attempts.contains(&self.pc),
            false => GENERATED_CODE.contains(&self.pc),
        }
    }
}
